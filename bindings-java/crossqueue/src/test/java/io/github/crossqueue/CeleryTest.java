package io.github.crossqueue;

import static io.github.crossqueue.Lab.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.JsonNode;
import io.github.crossqueue.Lab.Worker;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class CeleryTest {
    private static final String WORKERS = "io.github.crossqueue.Lab#workers";
    private static final Task ADD = Task.named("tasks.add");

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource(WORKERS)
    void everyValueArrivesAsTheTableSaysAlsoAfterARetry(Worker worker) {
        try (Celery celery = worker.client().build()) {
            for (String name : List.of("tasks.describe", "tasks.describe_after_retry")) {
                Task task = Task.named(name);
                for (ValueRow row : ValueRow.all()) {
                    task = task.arg(row.java()).kwarg(row.name(), row.java());
                }
                JsonNode seen = Lab.JSON.valueToTree(celery.send(task).get(PATIENCE));

                assertThat(seen.get("retries").asInt()).isEqualTo(name.endsWith("retry") ? 1 : 0);
                Iterator<JsonNode> args = seen.get("args").iterator();
                for (ValueRow row : ValueRow.all()) {
                    assertThat(args.next().get("repr").asText()).as(row.name()).isEqualTo(row.python());
                    assertThat(seen.get("kwargs").get(row.name()).get("repr").asText())
                            .isEqualTo(row.python());
                }
            }
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource(WORKERS)
    void everyValueComesBackAsAResult(Worker worker) {
        try (Celery celery = worker.client().build()) {
            for (ValueRow row : ValueRow.all()) {
                assertThat(celery.send(Task.named("tasks.echo").arg(row.java())).get(PATIENCE))
                        .as(row.name())
                        .isEqualTo(row.back());
            }
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource(WORKERS)
    void aFailureHasThePythonTypeAndTraceback(Worker worker) {
        try (Celery celery = worker.client().build()) {
            AsyncResult result = celery.send(Task.named("tasks.fail").arg("no stock"));

            var failure = catchThrowableOfType(TaskFailedException.class, () -> result.get(PATIENCE));

            assertThat(failure.exceptionType()).isEqualTo("ValueError");
            assertThat(failure.exceptionModule()).hasValue("builtins");
            assertThat(failure.arguments()).containsExactly("no stock");
            assertThat(failure.traceback().orElseThrow()).contains("raise ValueError(message)");
            assertThat(failure.id()).hasValue(result.id());
            assertThatThrownBy(result.getAsync(PATIENCE)::join).hasCauseInstanceOf(TaskFailedException.class);
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource(WORKERS)
    void optionsReachTheWorker(Worker worker) {
        String id = Lab.unique("id");
        Task task = Task.named("tasks.request")
                .id(id)
                .queue(worker.queue())
                .eta(Instant.parse("2020-01-02T03:04:05Z"))
                .expires(Instant.parse("2030-01-01T00:00:00Z"))
                .priority(3)
                .timeLimit(Duration.ofMinutes(5))
                .softTimeLimit(Duration.ofMillis(200_500))
                .shadow("shown")
                .parentId("parent")
                .rootId("root")
                .retriesSoFar(2)
                .header("tenant", "acme")
                .compressed();
        try (Celery celery = worker.client().origin("shop").build()) {
            JsonNode request = Lab.JSON.valueToTree(celery.send(task).get(PATIENCE));

            assertThat(Stream.of(
                                    "/id",
                                    "/shadow",
                                    "/parent_id",
                                    "/root_id",
                                    "/retries",
                                    "/origin",
                                    "/headers/tenant",
                                    "/delivery_info/priority",
                                    "/timelimit/0",
                                    "/timelimit/1",
                                    "/eta",
                                    "/expires")
                            .map(path -> request.at(path).asText()))
                    .containsExactly(
                            id,
                            "shown",
                            "parent",
                            "root",
                            "2",
                            "shop",
                            "acme",
                            "3",
                            "300",
                            "200.5",
                            "2020-01-02T03:04:05+00:00",
                            "2030-01-01T00:00:00+00:00");
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1})
    void thousandsOfResultsAreAwaitedAtOnce(int onRedisOrRpc) {
        try (Celery celery = Lab.workers().get(onRedisOrRpc).client().build()) {
            List<CompletableFuture<Integer>> sums = IntStream.range(0, 2000)
                    .mapToObj(i -> celery.sendAsync(ADD.args(i, 1))
                            .thenCompose(sent -> sent.getAsync(Integer.class, PATIENCE.multipliedBy(3))))
                    .toList();

            assertThat(sums.stream().map(CompletableFuture::join))
                    .isEqualTo(IntStream.rangeClosed(1, 2000).boxed().toList());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis", "rabbitmq4"})
    void aTaskSentBeforeAnyWorkerRunsWhenOneStarts(String broker) {
        String queue = Lab.unique("early");
        try (Celery celery = Celery.builder()
                .broker(Lab.url(broker))
                .backend(Lab.url("redis"))
                .route("tasks.*", queue)
                .build()) {
            AsyncResult result = celery.send(ADD.args(2, 3));
            assertThat(result.state().name()).isEqualTo("PENDING");
            assertThatThrownBy(() -> result.get(Duration.ofMillis(50))).isInstanceOf(DeadlineExceededException.class);

            try (Worker unused = Worker.start("5.7", Lab.url(broker), Lab.url("redis"), queue)) {
                assertThat(result.get(PATIENCE)).isEqualTo(5L);
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"rabbitmq3", "rabbitmq4"})
    void anUnroutableSendFailsAloneAmongThousands(String broker) {
        QueueSettings shortLived = QueueSettings.classic().argument("x-expires", 60_000);
        try (Celery celery = Celery.builder()
                .broker(Lab.url(broker))
                .defaultQueue(Lab.unique("many"))
                .queueSettings(shortLived)
                .timeout(PATIENCE)
                .build()) {
            Task lost = ADD.id("lost").exchange("amq.direct").routingKey(Lab.unique("nowhere"));

            List<CompletableFuture<Throwable>> outcomes = IntStream.range(0, 5000)
                    .mapToObj(i ->
                            celery.sendAsync(i == 2500 ? lost : ADD.args(i, i)).handle((sent, failure) -> failure))
                    .toList();

            assertThat(IntStream.range(0, 5000).filter(i -> outcomes.get(i).join() != null))
                    .containsExactly(2500);
            assertThat(outcomes.get(2500).join()).isInstanceOfSatisfying(UnroutableException.class, failure -> {
                assertThat(failure.id()).hasValue("lost");
                assertThat(failure.outcome()).isEqualTo(Outcome.NOT_STORED);
            });
        }
    }

    @Test
    void whatPythonsClientWroteDecodesToWhatItWasGiven() throws Exception {
        String queue = Lab.unique("python");
        Lab.run("python", "5.7", "-c", """
                import sys, datetime, decimal, celery
                celery.Celery(broker=sys.argv[1]).send_task("orders.ship", args=[2**70, "订单"], queue=sys.argv[2], task_id="t1",
                    kwargs={"total": decimal.Decimal("1.10"), "on": datetime.date(2030, 1, 2)})
                """, Lab.url("rabbitmq4"), queue);

        try (Consumer consumer =
                Consumer.builder().broker(Lab.url("rabbitmq4")).queue(queue).build()) {
            Envelope envelope =
                    Envelope.decode(consumer.receive(PATIENCE).orElseThrow().message());

            assertThat(envelope.kind()).isEqualTo(Envelope.Kind.CELERY);
            assertThat(envelope.name()).isEqualTo("orders.ship");
            assertThat(envelope.id()).hasValue("t1");
            assertThat(envelope.args()).containsExactly(BigInteger.TWO.pow(70), "订单");
            assertThat(envelope.kwargs())
                    .isEqualTo(Map.of("total", new BigDecimal("1.10"), "on", LocalDate.of(2030, 1, 2)));
        }
    }
}
