package io.github.crossqueue;

import static io.github.crossqueue.Lab.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class TaskProxyTest {
    record Line(String sku, int count) {}

    record Operands(int x, int y) {}

    interface Tasks {
        @CeleryTask("tasks.add")
        CompletableFuture<Integer> add(int a, int b);

        @CeleryTask("tasks.add")
        long scaled(@Kwarg("scale") int factor, int a, int b);

        @CeleryTask("tasks.add")
        AsyncResult spread(@Kwargs Operands operands, @Kwarg("scale") int scale);

        @CeleryTask("tasks.add")
        CompletableFuture<AsyncResult> addAll(int... numbers);

        @CeleryTask("tasks.add")
        Task step(int addend);

        @CeleryTask("tasks.echo")
        CompletionStage<List<Line>> echo(Line[] lines);

        @CeleryTask("tasks.echo")
        Optional<String> maybe(String text);

        @CeleryTask("tasks.fail")
        CompletableFuture<Void> fail();

        @CeleryTask("tasks.fail")
        String failBlocking();

        @CeleryTask(value = "orders.ship", queue = "shipping")
        void ship(@Kwarg("order_id") long orderId, @Kwargs Map<String, ?> more);

        default int twice(int number) {
            return add(number, number).join();
        }
    }

    public interface Impatient {
        @CeleryTask(value = "tasks.add", timeoutSeconds = 1)
        int add(int a, int b);

        default int addOne(int a) {
            return add(a, 1);
        }
    }

    private final Celery celery = Lab.workers().get(0).client().build();
    private final Tasks tasks = celery.proxy(Tasks.class, PATIENCE);

    @AfterEach
    void close() {
        celery.close();
    }

    @Test
    void argumentsArePositionalOrKeywords() {
        assertThat(tasks.add(2, 3).join()).isEqualTo(5);
        assertThat(tasks.scaled(10, 2, 3)).isEqualTo(50);
        assertThat(tasks.spread(new Operands(2, 3), 4).get(PATIENCE)).isEqualTo(20L);
        assertThat(tasks.addAll(2, 3, 5).join().get(PATIENCE)).isEqualTo(25L);
        assertThat(tasks.twice(4)).isEqualTo(8);
    }

    @Test
    void resultsTakeTheMethodsGenericType() {
        Line line = new Line("pen", 2);

        assertThat(tasks.echo(new Line[] {line}).toCompletableFuture().join()).containsExactly(line);
        assertThat(tasks.maybe("hi")).contains("hi");
        assertThat(tasks.maybe(null)).isEmpty();
    }

    @Test
    void aMethodCanDescribeAStepOfAWorkflow() {
        Canvas chain = Canvas.chain(tasks.step(1).arg(2), tasks.step(10));

        assertThat(celery.send(chain).get(PATIENCE)).isEqualTo(13L);
    }

    @Test
    void aTasksFailureArrivesUnwrapped() {
        assertThatThrownBy(tasks::failBlocking).isInstanceOf(TaskFailedException.class);
        assertThatThrownBy(tasks.fail()::join).hasCauseInstanceOf(TaskFailedException.class);
    }

    @Test
    void aMethodsOwnTimeoutWins() {
        try (Celery unheard =
                Lab.workers().get(0).client().defaultQueue(Lab.unique("nobody")).build()) {
            Impatient impatient = unheard.proxy(Impatient.class, PATIENCE.multipliedBy(1000));

            assertThatThrownBy(() -> impatient.addOne(1)).isInstanceOf(DeadlineExceededException.class);
        }
    }

    @Test
    void aVoidMethodOnlySends() {
        RecordingSender sender = new RecordingSender(Transport.REDIS);
        try (Celery recorded = Celery.builder().sender(sender).build()) {
            recorded.proxy(Tasks.class, PATIENCE).ship(42, Map.of("express", true));
        }

        assertThat(sender.sent().get(0).kwargs()).isEqualTo(Map.of("order_id", 42L, "express", true));
        assertThat(((Step.Push) sender.plans().get(0).steps().get(0)).key()).isEqualTo("shipping");
    }

    @Test
    void objectsOwnMethodsSendNothing() {
        assertThat(tasks.toString()).contains("Tasks");
        assertThat(Map.of(tasks, 1)).containsKey(tasks).doesNotContainKey(celery.proxy(Tasks.class, PATIENCE));
    }

    interface Unmarked {
        int add(int a);
    }

    interface Nameless {
        @CeleryTask(value = "tasks.add", keywords = true)
        int add(int x);
    }

    interface Repeated {
        @CeleryTask("tasks.add")
        int add(@Kwarg("x") int a, @Kwarg("x") int b);
    }

    interface OddFuture {
        @CeleryTask("tasks.add")
        FutureTask<Integer> add();
    }

    @Test
    void anInterfaceThatCannotWorkIsRefusedUpFront() {
        Map.of(
                        Unmarked.class, "Unmarked.add names no task",
                        Nameless.class, "-parameters",
                        Repeated.class, "two keyword arguments named x",
                        OddFuture.class, "return a CompletableFuture",
                        String.class, "not an interface")
                .forEach((type, reason) -> assertThatThrownBy(() -> celery.proxy(type, PATIENCE))
                        .isInstanceOf(ConfigurationException.class)
                        .hasMessageContaining(reason));
    }
}
