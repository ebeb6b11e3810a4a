package io.github.crossqueue.servicebus;

import static io.github.crossqueue.DottedQueueNames.DASH;
import static io.github.crossqueue.DottedQueueNames.KEEP;
import static io.github.crossqueue.servicebus.StandIn.PATIENCE;
import static io.github.crossqueue.servicebus.StandIn.await;
import static io.github.crossqueue.servicebus.StandIn.history;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.crossqueue.AsyncResult;
import io.github.crossqueue.Canvas;
import io.github.crossqueue.Celery;
import io.github.crossqueue.ConfigurationException;
import io.github.crossqueue.ConnectionException;
import io.github.crossqueue.DottedQueueNames;
import io.github.crossqueue.InvalidInputException;
import io.github.crossqueue.Outcome;
import io.github.crossqueue.Task;
import io.github.crossqueue.TaskFailedException;
import io.github.crossqueue.UnroutableException;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Two stock workers on one Celery queue, which Celery 5.7 and 5.3 look for in different Service Bus queues. */
class WorkerTest {
    private static final String QUEUE = "eu.reports:daily";
    private static final Map<DottedQueueNames, String> ENTITIES =
            Map.of(KEEP, "shop_eu.reports_daily", DASH, "shop_eu-reports_daily");
    private static final String CONFIG = """
            {"broker_transport_options": {"queue_name_prefix": "shop/", "wait_time_seconds": 1, "polling_interval": 0},
             "imports": ["dynamic_tasks"], "dynamic_packages": ["jobs"]}""";

    private static Map<DottedQueueNames, Worker> workers;
    private static Map<DottedQueueNames, Celery> clients;

    @BeforeAll
    static void start() throws Exception {
        StandIn.requireIsolation();
        workers = Map.of(KEEP, launch("5.7"), DASH, launch("5.3"));
        clients = Map.of(
                KEEP, builder().dottedQueueNames(KEEP).build(),
                DASH, builder().dottedQueueNames(DASH).build());
        for (Worker worker : workers.values()) {
            worker.awaitReady();
        }
    }

    @AfterAll
    static void stop() throws Exception {
        clients.values().forEach(Celery::close);
        for (Worker worker : workers.values()) {
            worker.close();
        }
    }

    @ParameterizedTest
    @EnumSource
    void eachSpellingReachesItsOwnWorker(DottedQueueNames rule) {
        AsyncResult result = clients.get(rule).send(Task.named("tasks.request"));

        assertThat(map(result).get("hostname")).isEqualTo(rule == KEEP ? "v5.7@lab" : "v5.3@lab");
        await(
                "the message, under the task's id, to be completed",
                () -> history(ENTITIES.get(rule)).of(result.id()).completed());
    }

    @ParameterizedTest
    @EnumSource
    void typedKeywordArgumentsSurviveARetry(DottedQueueNames rule) {
        List<Object> value = List.of(new BigDecimal("1.10"), Instant.parse("2026-03-01T10:00:00Z"), "Zoë 🙂");

        AsyncResult result =
                clients.get(rule).send(Task.named("tasks.describe_after_retry").kwarg("value", value));

        assertThat(map(result).toString())
                .contains("[Decimal('1.10'), datetime.datetime(2026, 3, 1, 10, 0, tzinfo=", "'Zoë 🙂']", "retries=1");
    }

    @ParameterizedTest
    @EnumSource
    void workflowsRun(DottedQueueNames rule) {
        Celery celery = clients.get(rule);
        List<Task> members = IntStream.range(0, 10).mapToObj(n -> add(n, 0)).toList();
        Task sum = Task.named("tasks.sum");
        Task plusOne = Task.named("tasks.add").args(1);

        AsyncResult chord = celery.send(Canvas.chord(members, sum));
        AsyncResult group = celery.send(Canvas.group(add(1, 1), Canvas.chain(add(2, 2), plusOne)));
        AsyncResult chain = celery.send(Canvas.chain(add(1, 2), Canvas.group(plusOne, plusOne), sum));
        celery.send(add(3, 3).link(plusOne.id("linked-" + rule)));

        assertThat(chord.get(Long.class, PATIENCE)).isEqualTo(45);
        assertThat(group.get(long[].class, PATIENCE)).containsExactly(2, 5);
        assertThat(celery.groupResult(group.id()).get(long[].class, PATIENCE)).containsExactly(2, 5);
        assertThat(chain.get(Long.class, PATIENCE)).isEqualTo(8);
        assertThat(celery.result("linked-" + rule).get(Long.class, PATIENCE)).isEqualTo(7);
        List<String> header =
                chord.parts().get(0).parts().stream().map(AsyncResult::id).toList();
        assertThat(history(ENTITIES.get(rule)).transfers()).as("one batch").contains(header);
    }

    @ParameterizedTest
    @EnumSource
    void aFailedStepFailsTheWaiter(DottedQueueNames rule) {
        AsyncResult result = clients.get(rule).send(Canvas.chain(Task.named("tasks.fail"), add(1, 1)));

        assertThatExceptionOfType(TaskFailedException.class)
                .isThrownBy(() -> result.get(PATIENCE))
                .matches(error -> error.exceptionType().equals("ValueError"));
    }

    @Test
    void anEtaIsSpentInTheQueueAndNotUnderALock() {
        Instant soon = Instant.now().plusSeconds(2).truncatedTo(ChronoUnit.MILLIS);
        Instant nextYear = soon.plus(Duration.ofDays(365));

        AsyncResult far = clients.get(KEEP).send(add(0, 0).eta(nextYear));
        AsyncResult near = clients.get(KEEP).send(add(1, 2).eta(soon));

        assertThat(near.get(Long.class, PATIENCE)).isEqualTo(3);
        StandIn.History history = history(ENTITIES.get(KEEP));
        assertThat(history.of(near.id()).deliveredAt()).singleElement().matches(time -> !time.isBefore(soon));
        assertThat(history.of(far.id()).scheduledAt()).isEqualTo(nextYear);
        assertThat(history.of(far.id()).deliveredAt()).isEmpty();
    }

    @Test
    void aSeriesRepeatsOverServiceBus() {
        Celery celery = clients.get(KEEP);
        Task repeat = Task.named("dynamic.repeat").args("prices", "jobs.prices.with_tax", 0.5, List.of(50));

        Object prefix = map(celery.send(repeat)).get("run_prefix");

        assertThat(celery.result(prefix + "2").get(Long.class, PATIENCE)).isEqualTo(60);
        assertThat(map(celery.send(Task.named("dynamic.cancel").args("prices"))).get("active"))
                .isEqualTo(false);
    }

    @Test
    void anUnknownOutcomeCarriesTheTaskId() {
        Task task = add(1, 1).id("in-doubt").queue("cut");
        StandIn.queue("shop_cut", Map.of("faults", List.of("cut")));

        try (Celery celery = builder().build()) {
            assertThatExceptionOfType(ConnectionException.class)
                    .isThrownBy(() -> celery.send(task))
                    .matches(error -> error.outcome() == Outcome.UNKNOWN)
                    .matches(error -> error.id().orElseThrow().equals("in-doubt"));
        }
        assertThat(history("shop_cut").ids()).containsExactly("in-doubt");
    }

    @Test
    void whatServiceBusCannotDoIsSaidClearly() {
        Celery celery = clients.get(KEEP);

        assertThatExceptionOfType(InvalidInputException.class)
                .isThrownBy(() -> celery.send(Task.named("tasks.echo").args("secret".repeat(50_000))))
                .withMessageContaining("limit of 262144")
                .withMessageNotContaining("secret");
        assertThatExceptionOfType(UnroutableException.class)
                .isThrownBy(() -> celery.send(add(1, 1).queue("nobody")))
                .withMessageContaining("no queue \"shop_nobody\"");
        assertThatExceptionOfType(ConfigurationException.class)
                .isThrownBy(() -> celery.result("any").revoke())
                .withMessageContainingAll("Service Bus", "revoke");
        assertThatExceptionOfType(ConfigurationException.class)
                .isThrownBy(() -> builder().backend("rpc://").build())
                .withMessageContainingAll("rpc://", "Redis");
        try (Celery undecided = builder().build()) {
            assertThatExceptionOfType(ConfigurationException.class)
                    .isThrownBy(() -> undecided.send(add(1, 1)))
                    .withMessageContaining("dottedQueueNames");
        }
    }

    private static Worker launch(String version) throws Exception {
        String name = "--option=--hostname=v" + version + "@lab";
        return Worker.launch("dynamic-tasks/site", version, "--queues", QUEUE, "--config", CONFIG, name);
    }

    private static Celery.Builder builder() {
        return Celery.builder()
                .sender(StandIn.sender().build())
                .backend(Worker.BACKEND)
                .queueNamePrefix("shop/")
                .defaultQueue(QUEUE);
    }

    private static Task add(int x, int y) {
        return Task.named("tasks.add").args(x, y);
    }

    private static Map<?, ?> map(AsyncResult result) {
        return (Map<?, ?>) result.get(PATIENCE);
    }
}
