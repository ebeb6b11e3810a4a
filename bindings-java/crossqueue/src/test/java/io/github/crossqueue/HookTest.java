package io.github.crossqueue;

import static io.github.crossqueue.Lab.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What frameworks build on: send hooks, health checks and the core's log. */
class HookTest {
    private static final Task ADD = Task.named("tasks.add").args(2, 3);

    private final List<Hold> holds = new ArrayList<>();
    private final SendHook holding = sending -> holds.add(sending.hold());

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("io.github.crossqueue.Lab#workers")
    void aHeldTaskRunsOnceReleased(Lab.Worker worker) {
        try (Celery celery = worker.client().hook(holding).build()) {
            AsyncResult dropped = celery.send(ADD);
            AsyncResult kept = celery.send(ADD);
            holds.get(0).discard();
            holds.forEach(hold -> hold.release().join());

            assertThat(kept.get(PATIENCE)).isEqualTo(5L);
            assertThat(dropped.state().isReady()).isFalse();
            assertThat(celery.checkHealth(PATIENCE)).isTrue();
        }
    }

    @ParameterizedTest(autoCloseArguments = false)
    @MethodSource("io.github.crossqueue.Lab#workers")
    void headersReachEveryTaskThatLacksThem(Lab.Worker worker) {
        Task request = Task.named("tasks.request");
        Canvas workflow = Canvas.group(
                request,
                request.header("tenant", "own"),
                Canvas.chain(ADD, request).header("tenant", "chain's"),
                Canvas.chain(ADD, request));
        try (Celery celery = worker.client()
                .hook(sending -> sending.header("tenant", "hook's"))
                .build()) {
            assertThat(celery.send(workflow).get(List.class, PATIENCE).toArray())
                    .extracting("headers.tenant")
                    .containsExactly("hook's", "own", "chain's", "hook's");
        }
    }

    @Test
    void aSenderGetsAHeldJobOnceAndOnlyWhenReleased() {
        RecordingSender sender = new RecordingSender();
        try (Laravel laravel = Laravel.builder().sender(sender).hook(holding).build()) {
            String id = laravel.dispatch(Job.alias("orders.created"));
            assertThat(sender.plans()).isEmpty();

            holds.get(0).release().join();
            holds.get(0).release().join();
            assertThat(sender.plans()).extracting(Plan::id).containsExactly(id);
        }
    }

    @Test
    void aReleaseAfterCloseFailsTheCallersFuture() {
        CompletableFuture<AsyncResult> sent;
        try (Celery celery = Lab.workers().get(0).client().hook(holding).build()) {
            sent = celery.sendAsync(ADD);
        }
        holds.get(0).release().join();

        assertThatThrownBy(sent::join).hasCauseInstanceOf(ClosedException.class);
    }

    @Test
    void aListenerThatThrowsChangesNoOutcome() {
        List<String> heard = new ArrayList<>();
        SendHook hook = sending -> {
            sending.whenDone((id, failure) -> Integer.parseInt("on purpose"));
            sending.whenDone((id, failure) -> heard.add(sending.name() + " " + id));
        };
        try (Celery celery =
                Celery.builder().sender(new RecordingSender()).hook(hook).build()) {
            String id = celery.send(Canvas.chain(ADD, ADD)).id();

            assertThat(heard).containsExactly("chain " + id);
        }
    }

    @Test
    void aStuckLoggerCostsLinesAndHoldsNoSendUp() throws Exception {
        URI redis = URI.create(Lab.url("redis"));
        String wrongPassword = "redis://:hunter2@" + redis.getHost() + ":" + redis.getPort();
        CompletableFuture<Void> unstuck = new CompletableFuture<>();
        List<String> lines = new CopyOnWriteArrayList<>();
        Handler handler = new Handler() {
            @Override
            public void publish(LogRecord line) {
                unstuck.join();
                lines.add(line.getLevel() + " " + line.getMessage());
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        };
        Logger logger = Logger.getLogger("io.github.crossqueue");
        logger.setUseParentHandlers(false);
        logger.addHandler(handler);
        try (Celery celery =
                Celery.builder().broker(wrongPassword).timeout(PATIENCE).build()) {
            IntStream.range(0, 600)
                    .forEach(i ->
                            assertThatThrownBy(() -> celery.send(ADD)).isInstanceOf(AuthenticationException.class));
            unstuck.complete(null);

            Lab.eventually(() -> lines.stream().anyMatch(line -> line.endsWith("more lines were dropped")));
            assertThat(lines)
                    .hasSizeLessThan(600)
                    .anyMatch(line -> line.startsWith("WARNING") && line.contains(":" + redis.getPort()))
                    .noneMatch(line -> line.contains("hunter2"));
        } finally {
            unstuck.complete(null);
            logger.removeHandler(handler);
            logger.setUseParentHandlers(true);
        }
    }
}
