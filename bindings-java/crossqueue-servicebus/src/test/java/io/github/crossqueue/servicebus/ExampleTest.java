package io.github.crossqueue.servicebus;

import static io.github.crossqueue.servicebus.StandIn.PATIENCE;
import static io.github.crossqueue.servicebus.StandIn.history;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.crossqueue.AsyncResult;
import io.github.crossqueue.Canvas;
import io.github.crossqueue.Celery;
import io.github.crossqueue.Plan;
import io.github.crossqueue.Step;
import io.github.crossqueue.Task;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;

/** The programs in examples/service-bus. */
@Timeout(300)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ExampleTest {
    private static final int LOCK_SECONDS = 6;
    private static Worker worker;

    @BeforeAll
    static void start() throws Exception {
        StandIn.requireIsolation();
        StandIn.queue("reports", Map.of("lockSeconds", LOCK_SECONDS));
        worker = Worker.launch("service-bus", "5.7", "--app", "report_worker", "--queues", "reports");
        worker.awaitReady();
    }

    @AfterAll
    static void stop() throws Exception {
        worker.close();
    }

    @Test
    void theServiceGetsItsReportAndExits() throws Exception {
        String java = Path.of(System.getProperty("java.home"), "bin/java").toString();
        ProcessBuilder service =
                new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), "ReportService");
        service.environment().put("SERVICE_BUS_CONNECTION_STRING", StandIn.CONNECTION_STRING);
        service.environment().put("CELERY_RESULT_BACKEND", Worker.BACKEND);

        Process process = service.redirectErrorStream(true).start();

        assertThat(new String(process.getInputStream().readAllBytes(), UTF_8)).endsWith("reports/acme/2026-03.pdf\n");
        assertThat(process.waitFor()).isZero();
    }

    /** A chain's later step is sent by the worker, as a retry is, and so is not scheduled. */
    @Test
    void theWorkerRenewsTheLockOfAMessageThatItHolds() {
        Task report = Task.named("tasks.generate_report")
                .args("acme", LocalDate.of(2026, 4, 1))
                .queue("reports")
                .immutable();
        try (Celery celery = Celery.builder()
                .sender(StandIn.sender().build())
                .backend(Worker.BACKEND)
                .build()) {
            AsyncResult result =
                    celery.send(Canvas.chain(report, report.countdown(Duration.ofSeconds(LOCK_SECONDS + 1))));

            assertThat(result.get(PATIENCE)).isEqualTo("reports/acme/2026-04.pdf");
        }
        assertThat(history("reports").messages()).last().satisfies(held -> {
            assertThat(held.scheduledAt()).isNull();
            assertThat(held.renewals()).isPositive();
            assertThat(held.deliveredAt()).hasSize(1);
        });
    }

    /** Backs what docs/service-bus.md says of the common recipe. */
    @Test
    @Order(Integer.MAX_VALUE)
    void aBareBase64BodyEndsTheWorker() throws Exception {
        byte[] body = Base64.getEncoder().encode("[[], {}, {}]".getBytes(UTF_8));
        try (ServiceBusSender sender = StandIn.sender().build()) {
            sender.send(new Plan("recipe", List.of(new Step.Enqueue("reports", "recipe", null, body))))
                    .join();
        }

        StandIn.await("the worker to exit", () -> !worker.process().isAlive());

        assertThat(Files.readString(worker.log())).contains("JSONDecodeError");
        assertThat(history("reports").of("recipe").completed()).isFalse();
    }
}
