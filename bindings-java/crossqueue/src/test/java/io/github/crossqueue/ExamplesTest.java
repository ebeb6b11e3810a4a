package io.github.crossqueue;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.crossqueue.Lab.Worker;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the programs in examples/java. They use the default queues, so they get a Redis of their own. */
class ExamplesTest {
    private static Process redis;
    private static String url;
    private static Worker worker;

    @BeforeAll
    static void start() {
        redis = Lab.start("broker", "redis");
        url = Lab.firstLine(redis);
        worker = Worker.start("5.7", url, url, "celery");
    }

    @AfterAll
    static void stop() throws Exception {
        worker.close();
        worker.process().waitFor();
        redis.getOutputStream().close();
        redis.waitFor();
    }

    private static String run(String example, String... arguments) throws Exception {
        return Lab.java(
                List.of(),
                Lab.ROOT.resolve("examples/java/" + example + ".java").toString(),
                arguments);
    }

    @Test
    void callCelery() throws Exception {
        assertThat(run("CallCelery", url, url)).contains("returned 50\n", "ValueError[out of stock]");
    }

    @Test
    void runWorkflows() throws Exception {
        assertThat(run("RunWorkflows", url, url)).startsWith("async: 3\nchain: 3 then 13\nchord: 10\n");
    }

    @Test
    void dispatchLaravel(@TempDir Path state) throws Exception {
        run("DispatchLaravel", url);

        assertThat(Lab.artisan("10", state, "--redis", url, "queue:work", "--once"))
                .contains("Sent the invoice for order 42");
    }

    @Test
    void encodeOnly() throws Exception {
        assertThat(run("EncodeOnly")).isEqualTo("LPUSH celery: tasks.add[2, 3]\n");
    }

    @Test
    void recordSends() throws Exception {
        assertThat(run("RecordSends")).isEqualTo("orders.ship {id=42, total=19.90}\n");
    }

    @Test
    void plainMessaging() throws Exception {
        assertThat(run("PlainMessaging", Lab.url("rabbitmq4")))
                .isEqualTo("order.paid {\"orderId\":42} {tenant=acme}\n7 left\n");
    }
}
