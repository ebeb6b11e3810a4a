package io.github.crossqueue;

import static io.github.crossqueue.Lab.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClientTest {
    private static final Task TASK = Task.named("tasks.add").args(1, 2);

    private static Celery.Builder idle(String broker) {
        return Celery.builder()
                .broker(Lab.url(broker))
                .backend(Lab.url("redis"))
                .defaultQueue(Lab.unique("idle"));
    }

    @Test
    void wrongSettingsFailAtBuildAndAMissingBackendAtOnce() {
        assertThatThrownBy(() -> Celery.builder().build())
                .isInstanceOf(ConfigurationException.class)
                .hasMessageStartingWith("broker");
        assertThatThrownBy(() -> Laravel.builder().broker(Lab.url("redis")).build())
                .isInstanceOf(ConfigurationException.class)
                .hasMessageStartingWith("prefix");
        try (Celery celery = idle("redis").option("backend", null).build()) {
            assertThatThrownBy(() -> celery.send(TASK).get(PATIENCE)).isInstanceOf(ConfigurationException.class);
        }
    }

    @Test
    void aWrongPasswordIsNamedAndNotShown() {
        try (Celery celery = idle("redis")
                .broker(Lab.url("rabbitmq4").replace(":guest@", ":hunter2@"))
                .build()) {
            assertThatThrownBy(() -> celery.send(TASK))
                    .isInstanceOf(AuthenticationException.class)
                    .hasMessageNotContaining("hunter2");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis_tls", "rabbitmq4_tls"})
    void tlsTrustsOnlyTheGivenAuthority(String broker) {
        try (Celery trusting = idle(broker)
                        .caFile(Path.of(System.getenv("LAB_CA_FILE")))
                        .build();
                Celery wary = idle(broker).build()) {
            assertThat(trusting.send(TASK.id("over-tls")).id()).isEqualTo("over-tls");
            assertThatThrownBy(() -> wary.send(TASK)).isInstanceOf(AuthenticationException.class);
        }
    }

    @Test
    void aBrokerThatDoesNotAnswerGivesARetryableFailureAndHoldsBackTheProducer() throws IOException {
        try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Celery celery = Celery.builder()
                        .broker("amqp://127.0.0.1:" + silent.getLocalPort())
                        .timeout(Duration.ofMillis(300))
                        .maxQueuedBytes(1000)
                        .build()) {
            long start = System.nanoTime();
            CompletableFuture<AsyncResult> overTheBound =
                    celery.sendAsync(TASK.id("big").arg("x".repeat(5000)));

            assertThat(Duration.ofNanos(System.nanoTime() - start)).isGreaterThan(Duration.ofMillis(250));
            assertThat(overTheBound.handle((sent, failure) -> failure).join())
                    .isInstanceOfSatisfying(CrossqueueException.class, failure -> {
                        assertThat(failure.isRetryable()).isTrue();
                        assertThat(failure.id()).hasValue("big");
                    });
        }
    }

    @Test
    void aFullQueueRejects() {
        QueueSettings full =
                QueueSettings.classic().argument("x-max-length", 0).argument("x-overflow", "reject-publish");
        try (Celery celery = idle("rabbitmq4").queueSettings(full).build()) {
            assertThatThrownBy(() -> celery.send(TASK)).isInstanceOf(RejectedException.class);
        }
    }

    @Test
    void closeFlushesSendsFailsWaitsAndRefusesLaterCalls() {
        Celery celery = idle("redis").build();
        AsyncResult result = celery.send(TASK);
        CompletableFuture<Object> waiting = result.getAsync(PATIENCE);
        List<CompletableFuture<AsyncResult>> sends =
                Stream.generate(() -> celery.sendAsync(TASK)).limit(500).toList();

        celery.close();
        celery.close();

        assertThat(sends.stream().map(sent -> sent.join().id())).doesNotHaveDuplicates();
        assertThatThrownBy(waiting::join).hasCauseInstanceOf(ClosedException.class);
        assertThatThrownBy(() -> celery.send(TASK)).isInstanceOf(ClosedException.class);
        assertThatThrownBy(celery.sendAsync(TASK)::join).hasCauseInstanceOf(ClosedException.class);
        assertThatThrownBy(result::state).isInstanceOf(ClosedException.class);
    }

    @Test
    void continuationsThatBlockStallNothing() throws Exception {
        try (Celery celery = idle("redis").build()) {
            List<CompletableFuture<String>> nested = Stream.generate(
                            () -> celery.sendAsync(TASK).thenApply(sent -> {
                                celery.sendAsync(TASK).join();
                                celery.send(TASK);
                                return Thread.currentThread().getName();
                            }))
                    .limit(50)
                    .toList();

            for (CompletableFuture<String> thread : nested) {
                assertThat(thread.get(2, TimeUnit.MINUTES)).isNotEqualTo("crossqueue-poller");
            }
        }
    }

    @Test
    void anInterruptEndsAWaitAndKeepsTheFlag() {
        try (Celery celery = idle("redis").build()) {
            AsyncResult result = celery.send(TASK);
            Thread.currentThread().interrupt();

            assertThatThrownBy(() -> result.get(PATIENCE)).isInstanceOf(WaitInterruptedException.class);
        }
        assertThat(Thread.interrupted()).isTrue();
    }

    @Test
    void aSendersFailuresKeepTheirOutcomeOrCountAsUnknown() {
        RecordingSender recording = new RecordingSender(Transport.REDIS);
        Sender broken = new Sender() {
            @Override
            public Transport transport() {
                return Transport.REDIS;
            }

            @Override
            public CompletableFuture<Void> send(Plan plan) {
                throw new IllegalStateException();
            }
        };
        Job job = Job.alias("orders.created").data(Map.of("orderId", 42));
        try (Laravel laravel = Laravel.builder().sender(recording).prefix("").build();
                Celery celery = Celery.builder().sender(broken).build()) {
            String uuid = laravel.dispatch(job);
            var down = new ConnectionException("down", Outcome.NOT_STORED, null, null);
            recording.failWith(down);

            assertThatThrownBy(laravel.dispatchAsync(job)::join).cause().isSameAs(down);
            assertThat(recording.sent()).singleElement().satisfies(sent -> {
                assertThat(sent.id()).hasValue(uuid);
                assertThat(sent.name()).isEqualTo("orders.created");
                assertThat(sent.data()).isEqualTo(Map.of("orderId", 42L));
            });
            assertThat(catchThrowableOfType(ConnectionException.class, () -> celery.send(TASK))
                            .outcome())
                    .isEqualTo(Outcome.UNKNOWN);
        }
    }
}
