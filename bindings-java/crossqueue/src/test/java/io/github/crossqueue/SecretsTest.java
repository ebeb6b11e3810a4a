package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

class SecretsTest {
    private static final String SECRET = "hunter2";
    private static final String URL = "redis://user:" + SECRET + "@127.0.0.1:1";
    private static final Task TASK =
            Task.named("a").arg(SECRET).kwarg("key", SECRET).header("key", SECRET);

    @Test
    void noToStringShowsAPasswordOrAnArgument() {
        Job job = Job.of("A").property("key", SECRET).header("key", SECRET);
        Celery.Builder builder = Celery.builder().broker(URL).backend(URL).sentinelPassword(SECRET);
        List<Object> objects = new ArrayList<>(List.of(TASK, Canvas.chain(TASK, TASK), job, builder));
        objects.add(List.of(Job.alias("a").data(SECRET), Message.of(SECRET).header("key", SECRET)));
        objects.add(List.of(Php.collection(List.of(SECRET)), Php.model("A", SECRET)));
        for (Transport transport : Transport.values()) {
            objects.add(Celery.builder().encoder(transport).encode(TASK));
        }
        RecordingSender sender = new RecordingSender(Transport.RABBITMQ);
        try (Celery celery = builder.build();
                Celery recording = Celery.builder().sender(sender).build();
                Laravel laravel = Laravel.builder().sender(sender).build()) {
            objects.add(List.of(celery, laravel, recording.send(TASK), laravel.dispatch(job)));
            objects.add(List.of(sender, sender.plans(), sender.sent()));
        }

        assertThat(objects.toString()).contains("Task[a]", "Envelope[").doesNotContain(SECRET);
    }

    @Test
    void noStackTraceShowsAPasswordAKeyOrAnArgument() {
        Encoder<Work> encoder = Celery.builder().encoder(Transport.REDIS);
        Stream.<ThrowingCallable>of(
                        () -> Celery.builder().broker("x" + URL).build(),
                        () -> Celery.builder().broker(URL).backend(URL + "/x").build(),
                        () -> Celery.builder()
                                .broker("redis://:" + SECRET + "/x@host")
                                .build(),
                        () -> Celery.builder().broker("amqp://user:" + SECRET).build(),
                        () -> Celery.builder()
                                .broker("amqp://user:x;" + SECRET + "@host")
                                .build(),
                        () -> Laravel.builder()
                                .broker(URL)
                                .prefix("")
                                .appKey(SECRET)
                                .cipher("x")
                                .build(),
                        () -> Celery.builder()
                                .broker(URL)
                                .option("timeout", SECRET)
                                .build(),
                        () -> encoder.encode(TASK.arg(Map.of("__type__", SECRET, "__value__", SECRET))),
                        () -> encoder.encode(TASK.arg(new StringWriter().append(SECRET))),
                        () -> Envelope.decode(("{\"job\": " + SECRET).getBytes(UTF_8)))
                .forEach(call -> {
                    StringWriter trace = new StringWriter();
                    Throwable thrown = catchThrowable(call);
                    assertThat(thrown).isInstanceOf(CrossqueueException.class);
                    thrown.printStackTrace(new PrintWriter(trace));
                    assertThat(trace.toString()).doesNotContain(SECRET);
                });
    }
}
