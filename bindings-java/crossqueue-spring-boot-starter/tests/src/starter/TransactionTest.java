package starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NESTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_NOT_SUPPORTED;
import static org.springframework.transaction.TransactionDefinition.PROPAGATION_REQUIRES_NEW;
import static starter.Lab.PATIENCE;
import static starter.Lab.redis;

import io.github.crossqueue.AsyncResult;
import io.github.crossqueue.Canvas;
import io.github.crossqueue.Celery;
import io.github.crossqueue.Consumer;
import io.github.crossqueue.Delivery;
import io.github.crossqueue.Envelope;
import io.github.crossqueue.InvalidInputException;
import io.github.crossqueue.Job;
import io.github.crossqueue.Laravel;
import io.github.crossqueue.ListEnd;
import io.github.crossqueue.Task;
import io.github.crossqueue.UnroutableException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;
import starter.app.Tasks;

/** Boot's own JDBC transaction manager, on H2. */
class TransactionTest {
    private final Celery celery = Lab.shared().getBean(Celery.class);
    private final Laravel laravel = Lab.shared().getBean(Laravel.class);
    private final JdbcTemplate database = Lab.shared().getBean(JdbcTemplate.class);
    private final TransactionTemplate transaction = Lab.shared().getBean(TransactionTemplate.class);
    private final String queue = Lab.unique();

    private void send(String name) {
        celery.send(Task.named(name).queue(queue));
    }

    /** The names of the tasks that Redis has, oldest first. Sends keep their order, so none is still on its way. */
    private List<String> taken() {
        celery.send(Task.named("later").queue(queue + "-later"));
        try (var consumer = Consumer.builder()
                .broker(redis())
                .queue(queue)
                .end(ListEnd.RIGHT)
                .build()) {
            return LongStream.range(0, consumer.count())
                    .mapToObj(i -> {
                        Delivery delivery = consumer.receive(PATIENCE).orElseThrow();
                        delivery.ack();
                        return Envelope.decode(delivery.message().body()).name();
                    })
                    .toList();
        }
    }

    private long jobs() {
        return Lab.count(redis(), Lab.PREFIX + "queues:" + queue);
    }

    private static TransactionTemplate inner(int propagation) {
        var template = new TransactionTemplate(Lab.shared().getBean(PlatformTransactionManager.class));
        template.setPropagationBehavior(propagation);
        return template;
    }

    @Test
    void aCommitSendsInOrderAndNothingLeavesBeforeIt() {
        transaction.executeWithoutResult(status -> {
            send("first");
            send("second");
            laravel.dispatch(Job.alias("orders.created").queue(queue));

            inner(PROPAGATION_NOT_SUPPORTED).executeWithoutResult(outside -> {
                laravel.dispatch(Job.alias("orders.viewed").queue(queue));
                assertThat(jobs()).isOne();
                assertThat(taken()).isEmpty();
            });
        });

        assertThat(jobs()).isEqualTo(2);
        assertThat(taken()).containsExactly("first", "second");
    }

    @Test
    void aRollbackSendsNothing() {
        var future = transaction.execute(status -> {
            send("dropped");
            status.setRollbackOnly();
            return laravel.dispatchAsync(Job.alias("orders.created").queue(queue));
        });
        laravel.dispatch(Job.alias("orders.viewed").queue(queue));

        assertThat(future).isCancelled();
        assertThat(jobs()).isOne();
        assertThat(taken()).isEmpty();
    }

    @Test
    void aRefusedValueFailsInsideTheTransactionAndRollsItBack() {
        database.execute("create table refused (id int)");
        Task unsendable = Task.named("a").kwarg("note", "\ud800").queue(queue);
        for (Runnable refused : List.<Runnable>of(
                () -> celery.send(unsendable),
                () -> assertThat(celery.sendAsync(unsendable)).isNotNull())) {
            assertThatThrownBy(() -> transaction.executeWithoutResult(status -> {
                        database.update("insert into refused values (1)");
                        send("before");
                        refused.run();
                    }))
                    .isInstanceOf(InvalidInputException.class)
                    .hasMessageContaining("kwargs.note");
        }

        assertThat(database.queryForList("select id from refused")).isEmpty();
        assertThat(taken()).isEmpty();
    }

    @Test
    void theWorkerGetsTheValuesAndIdOfTheMomentOfTheCall() {
        List<Integer> numbers = new ArrayList<>(List.of(1, 2));
        AsyncResult result = transaction.execute(status -> {
            Task sum = Task.named("tasks.sum");
            AsyncResult held = celery.send(Canvas.chord(List.of(sum.arg(numbers), sum.arg(numbers)), sum));
            numbers.add(100);
            return held;
        });

        assertThat(result.get(PATIENCE)).isEqualTo(6L);
    }

    @Test
    void waitingInsideTheTransactionFailsAtOnce() {
        Tasks tasks = Lab.shared().getBean(Tasks.class);
        var sum = transaction.execute(status -> {
            var future = tasks.add(2, 3);
            assertThatThrownBy(future::join).isInstanceOf(IllegalStateException.class);
            assertThatThrownBy(() -> tasks.addByName(1, 2, 3)).hasMessageContaining("when the transaction commits");
            return future;
        });

        assertThat(sum.join()).isEqualTo(5);
    }

    @Test
    void innerTransactionsAndSavepointsHaveTheirOwnFate() {
        transaction.executeWithoutResult(status -> {
            inner(PROPAGATION_NESTED).executeWithoutResult(nested -> {
                send("undone first");
                nested.setRollbackOnly();
            });
            send("outer");
            inner(PROPAGATION_NESTED).executeWithoutResult(nested -> send("nested"));
            inner(PROPAGATION_NESTED).executeWithoutResult(nested -> {
                send("undone later");
                nested.setRollbackOnly();
            });
            inner(PROPAGATION_REQUIRES_NEW).executeWithoutResult(own -> send("independent"));
        });

        assertThat(taken()).containsExactly("independent", "outer", "nested");
    }

    @Test
    void sendsFromOtherCallbacksOfTheCommitAreNotLost() {
        transaction.executeWithoutResult(
                status -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        send("after commit");
                    }

                    @Override
                    public void afterCompletion(int outcome) {
                        send("after completion");
                    }
                }));

        assertThat(taken()).containsExactlyInAnyOrder("after commit", "after completion");
    }

    @Test
    void aSendThatFailsAfterTheCommitIsThrownAndSparesTheOthers() {
        database.execute("create table committed (id int)");
        try (var app = Lab.small(
                "crossqueue.celery.broker=" + Lab.variable("LAB_RABBITMQ4_URL"),
                "crossqueue.celery.queue-settings.create=false")) {
            assertThatThrownBy(() -> transaction.executeWithoutResult(status -> {
                        database.update("insert into committed values (1)");
                        app.getBean(Celery.class).send(Task.named("a").queue(queue));
                        send("spared");
                    }))
                    .isInstanceOf(UnroutableException.class);
        }

        assertThat(database.queryForList("select id from committed")).hasSize(1);
        assertThat(taken()).containsExactly("spared");
    }

    @Test
    void itCanBeTurnedOff() {
        try (var app = Lab.small("crossqueue.celery.broker=" + redis(), "crossqueue.celery.after-commit=false")) {
            transaction.executeWithoutResult(status -> {
                app.getBean(Celery.class).send(Task.named("at once").queue(queue));
                status.setRollbackOnly();
            });
        }

        assertThat(taken()).containsExactly("at once");
    }
}
