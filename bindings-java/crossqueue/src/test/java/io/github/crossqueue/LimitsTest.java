package io.github.crossqueue;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** Values past the default limits, in a JVM whose heap and native memory are both capped. */
class LimitsTest {
    private static final String NOWHERE = "amqp://127.0.0.1:1";
    private static final String SECRET = "hunter2";

    @Test
    void eachIsRefusedUnderAMemoryCap() throws Exception {
        assertThat(Lab.java(List.of("-Xmx96m", "-XX:+UseSerialGC"), LimitsTest.class.getName()))
                .isEqualTo("done\n");
    }

    @Test
    void aValueThatOutgrowsTheBufferArrivesWhole() {
        Encoder<Work> encoder = Celery.builder().encoder(Transport.REDIS);
        byte[] bytes = new byte[4_500_001];
        new Random(1).nextBytes(bytes);
        // Each padding puts the buffer's end in another part of the nested value.
        for (int padding = (1 << 20) - 110; padding < 1 << 20; padding += 3) {
            assertArrivesWhole(encoder, List.of("x".repeat(padding), Map.of("a", List.of(1L, "é🎉", List.of(2.5)))));
        }
        assertArrivesWhole(encoder, List.of(Collections.nCopies(300_000, List.of(7L)), "a🎉".repeat(800_000)));
        assertThat(decoded(encoder, List.of(bytes, 1L))).containsExactly(bytes, 1L);
    }

    @Test
    void aPlanOfAnySizeAroundTheRoomForAReplyArrivesWhole() {
        Encoder<Work> encoder = Celery.builder().encoder(Transport.REDIS);
        for (int size = 500; size < 1300; size++) {
            assertArrivesWhole(encoder, List.of("x".repeat(size)));
        }
    }

    @Test
    void aMessageThatTheHeapHasNoRoomForWaitsUntilItHas() throws Exception {
        List<String> options = List.of("-Xmx96m", "-XX:+UseSerialGC");

        assertThat(Lab.java(options, FullHeap.class.getName(), Lab.url("redis"), Lab.unique("heap")))
                .endsWith("received 12582912\n");
    }

    static final class FullHeap {
        private static volatile List<byte[]> ballast = new ArrayList<>();

        public static void main(String[] args) throws Exception {
            Thread.setDefaultUncaughtExceptionHandler((thread, error) -> ballast = List.of());
            try (Publisher publisher = Publisher.builder().broker(args[0]).build();
                    Consumer consumer =
                            Consumer.builder().broker(args[0]).queue(args[1]).build()) {
                publisher.publish(Message.of("first").queue(args[1]));
                publisher.publish(Message.of(new byte[12 << 20]).queue(args[1]));
                // The second comes with it, so the next call has its reply at once.
                consumer.receive(Duration.ofMinutes(2)).orElseThrow().ack();
                while (ballast.size() < 86) {
                    ballast.add(new byte[1 << 20]);
                }

                Delivery large = consumer.receive(Duration.ofMinutes(2)).orElseThrow();

                assertThat(ballast).as("the heap had been found full").isEmpty();
                System.out.println("received " + large.message().body().length);
            }
        }
    }

    @Test
    void aPlainMessageOverTheLimitIsRefused() {
        try (Publisher publisher =
                Publisher.builder().broker(NOWHERE).maxMessageBytes(2000).build()) {
            assertThatThrownBy(
                            () -> publisher.publish(Message.of(new byte[2001]).queue("q")))
                    .isInstanceOf(InvalidInputException.class)
                    .hasMessageStartingWith("body:");
        }
    }

    private static void assertArrivesWhole(Encoder<Work> encoder, List<Object> args) {
        assertThat(decoded(encoder, args).equals(args)).isTrue();
    }

    private static List<Object> decoded(Encoder<Work> encoder, List<Object> args) {
        Step step = encoder.encode(Task.named("a").args(args.toArray())).steps().get(0);
        return Envelope.decode(((Step.Push) step).body()).args();
    }

    @SuppressWarnings("ModifyingCollectionWithItself")
    public static void main(String[] args) throws Exception {
        String self = "--pid=" + ProcessHandle.current().pid();
        assertThat(new ProcessBuilder("prlimit", "--data=" + (640 << 20), self)
                        .start()
                        .waitFor())
                .isZero();
        List<Object> cycle = new ArrayList<>(List.of(SECRET));
        cycle.add(cycle);
        cycle.add(cycle);

        assertRefused(cycle, "contains itself");
        assertRefused(wrapped((Object) SECRET, 100_000, List::of), "nested too deeply");
        assertRefused(SECRET.repeat(5_000_000), "bytes");
        assertRefused(wrapped((Object) SECRET, 6, inner -> Collections.nCopies(1000, inner)), "bytes");
        assertRefused(wrapped((Object) 1, 6, inner -> Collections.nCopies(1000, inner)), "bytes");
        Work workflow = wrapped((Work) Task.named("a"), 40, inner -> Canvas.group(List.of(inner, inner)));
        assertThatThrownBy(() -> Celery.builder().encoder(Transport.REDIS).encode(workflow))
                .isInstanceOf(InvalidInputException.class);
        assertThatThrownBy(() -> Envelope.decode("[".repeat(1_000_000).getBytes(StandardCharsets.UTF_8)))
                .isInstanceOf(InvalidMessageException.class);
        assertThatThrownBy(() -> Envelope.decode(new byte[20 << 20])).hasMessageContaining("bytes");
        System.out.println("done");
    }

    private static <T> T wrapped(T value, int times, UnaryOperator<T> wrap) {
        return Stream.iterate(value, wrap).skip(times).findFirst().orElseThrow();
    }

    private static void assertRefused(Object value, String reason) {
        try (Celery celery = Celery.builder().broker(NOWHERE).build();
                Laravel laravel = Laravel.builder().broker(NOWHERE).build();
                Publisher publisher = Publisher.builder().broker(NOWHERE).build()) {
            Stream.<ThrowingCallable>of(
                            () -> celery.send(Task.named("a").arg(value)),
                            () -> laravel.dispatch(Job.of("A").property("x", value)),
                            () -> laravel.dispatch(Job.alias("a").data(value)),
                            () -> publisher.publish(Message.of("").queue("q").header("x", value)))
                    .forEach(send -> assertThatThrownBy(send)
                            .isInstanceOf(InvalidInputException.class)
                            .message()
                            .contains(reason)
                            .doesNotContain(SECRET)
                            .hasSizeLessThan(500));
        }
    }
}
