package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.crossqueue.AsyncResult;
import io.github.crossqueue.Celery;
import io.github.crossqueue.Consumer;
import io.github.crossqueue.Task;
import java.io.IOException;
import java.io.Writer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;

/** Tasks of 300 bytes stored a second, from one thread, by Crossqueue and by Celery's own client. */
final class Sending implements AutoCloseable {
    private static final int IN_FLIGHT = 2000;

    private final String queue = "bench-" + UUID.randomUUID();
    private final Map<String, Object> payload = Shape.NESTED.payload(300);
    private final Celery celery;
    private final Consumer cleaner;
    private final Process python;

    Sending(String broker) throws IOException {
        celery = Celery.builder().broker(broker).defaultQueue(queue).build();
        cleaner = Consumer.builder().broker(broker).queue(queue).build();
        python = new ProcessBuilder(
                        System.getenv("LAB"),
                        "python",
                        "5.7",
                        "celery_client.py",
                        broker,
                        queue,
                        JacksonEnvelope.MAPPER.writeValueAsString(payload))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
    }

    double pipelined(int count) {
        Deque<CompletableFuture<AsyncResult>> inFlight = new ArrayDeque<>();
        long start = System.nanoTime();
        for (int i = 0; i < count; i++) {
            if (inFlight.size() == IN_FLIGHT) {
                inFlight.remove().join();
            }
            inFlight.add(celery.sendAsync(task()));
        }
        inFlight.forEach(CompletableFuture::join);
        return checked(count, count * 1e9 / (System.nanoTime() - start));
    }

    double blocking(int count) {
        long start = System.nanoTime();
        for (int i = 0; i < count; i++) {
            celery.send(task());
        }
        return checked(count, count * 1e9 / (System.nanoTime() - start));
    }

    double python(int count) throws IOException {
        Writer input = python.outputWriter(UTF_8);
        input.append(count + "\n").flush();
        return checked(count, Double.parseDouble(python.inputReader(UTF_8).readLine()));
    }

    private Task task() {
        return Task.named("tasks.bench").kwargs(payload);
    }

    /** A rate counts only if the broker really has every message. */
    private double checked(int count, double rate) {
        long stored = cleaner.purge();
        if (stored != count) {
            throw new IllegalStateException("sent " + count + ", but the broker has " + stored);
        }
        return rate;
    }

    @Override
    public void close() {
        python.destroy();
        celery.close();
        cleaner.close();
    }
}
