package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.lang.reflect.Type;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** Real brokers and workers, from tests/lab. The shared workers end with this JVM. */
final class Lab {
    static final Duration PATIENCE = Duration.ofMinutes(2);
    static final Path ROOT = Path.of(System.getProperty("repository.root")).normalize();
    static final ObjectMapper JSON = new ObjectMapper();

    private static List<Worker> workers;

    private Lab() {}

    static String url(String broker) {
        String name = "LAB_" + broker.toUpperCase(Locale.ROOT) + "_URL";
        return requireNonNull(System.getenv(name), name + " is not set; run the tests with `make test-java`");
    }

    static String unique(String stem) {
        return "java-" + stem + "-" + UUID.randomUUID();
    }

    /** A Celery worker on a queue of its own. */
    record Worker(String version, String broker, String backend, String queue, Process process)
            implements AutoCloseable {
        static Worker start(String version, String broker, String backend, String queue) {
            return new Worker(
                    version,
                    broker,
                    backend,
                    queue,
                    Lab.start("celery", version, "--broker", broker, "--backend", backend, "--queues", queue));
        }

        Celery.Builder client() {
            return Celery.builder()
                    .broker(broker)
                    .backend(backend)
                    .defaultQueue(queue)
                    .timeout(PATIENCE);
        }

        @Override
        public void close() {
            process.destroy();
        }

        @Override
        public String toString() {
            return "Celery " + version + " on " + URI.create(broker).getScheme() + " with results on "
                    + backend.split(":", 2)[0];
        }
    }

    /** Both versions on both brokers, with both backends among them. */
    static synchronized List<Worker> workers() {
        if (workers == null) {
            String redis = url("redis");
            workers = List.of(
                    Worker.start("5.7", redis, redis, unique("tasks")),
                    Worker.start("5.7", url("rabbitmq4"), "rpc://", unique("tasks")),
                    Worker.start("5.3", redis, redis, unique("tasks")),
                    Worker.start("5.3", url("rabbitmq3"), redis, unique("tasks")));
            workers.forEach(worker -> assertThat(firstLine(worker.process())).isEqualTo("ready"));
        }
        return workers;
    }

    static Process start(String... arguments) {
        File log = ROOT.resolve("bindings-java/crossqueue/target/lab.log").toFile();
        try {
            return new ProcessBuilder(command(arguments))
                    .redirectError(ProcessBuilder.Redirect.appendTo(log))
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String firstLine(Process process) {
        try {
            return new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8)).readLine();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Runs a lab command to its successful end, and returns what it printed. */
    static String run(String... arguments) throws Exception {
        return output(command(arguments));
    }

    static String artisan(String version, Path state, String... arguments) throws Exception {
        return run(Stream.concat(Stream.of("artisan", version, "--state", state.toString()), Stream.of(arguments))
                .toArray(String[]::new));
    }

    /** Runs a main class or a source file in a JVM that checks every JNI call, and returns what it printed. */
    static String java(List<String> options, String mainClass, String... arguments) throws Exception {
        return java(System.getProperty("java.home"), options, mainClass, arguments);
    }

    static String java(String home, List<String> options, String mainClass, String... arguments) throws Exception {
        return java(home, "", options, mainClass, arguments);
    }

    /** As above, with the debug library set to panic once in {@code panicIn}. */
    static String java(String home, String panicIn, List<String> options, String mainClass, String... arguments)
            throws Exception {
        List<String> command = new ArrayList<>(List.of(
                "env",
                "CROSSQUEUE_PANIC_IN=" + panicIn,
                Path.of(home, "bin", "java").toString(),
                "-Xcheck:jni",
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED",
                "-cp",
                System.getProperty("java.class.path")));
        command.addAll(options);
        command.add(mainClass);
        command.addAll(List.of(arguments));
        String printed = output(command);
        assertThat(printed).doesNotContainIgnoringCase("warning");
        return printed;
    }

    private static List<String> command(String... arguments) {
        return Stream.concat(Stream.of(ROOT.resolve("tests/lab/lab").toString()), Stream.of(arguments))
                .toList();
    }

    private static String output(List<String> command) throws Exception {
        Path file = Files.createTempFile("crossqueue-test", ".txt");
        Process process = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .redirectOutput(file.toFile())
                .start();
        try {
            boolean ended = process.waitFor(10, TimeUnit.MINUTES);
            String printed = Files.readString(file);
            assertThat(ended && process.exitValue() == 0)
                    .as("a clean end, after printing:%n%s", printed)
                    .isTrue();
            return printed;
        } finally {
            process.destroyForcibly();
            Files.delete(file);
        }
    }

    static void eventually(Callable<Boolean> condition) throws Exception {
        Instant deadline = Instant.now().plus(PATIENCE);
        while (!condition.call()) {
            assertThat(Instant.now())
                    .as("the time, while waiting for a condition")
                    .isBefore(deadline);
            Thread.sleep(20);
        }
    }

    /** Converts {@code value} as if a task had returned it. */
    static Object convert(Object value, Type type, ValueMapper mapper) {
        Plan plan =
                Celery.builder().encoder(Transport.REDIS).encode(Task.named("a").kwarg("result", value));
        Object[] request = {((Step.Push) plan.steps().get(0)).body(), null, false};
        Reply reply = Handle.NONE.call(Native::envelopeDecode, request);
        Stream.of("kind", "id", "name", "summary").forEach(part -> reply.skip());
        return Conversion.with(mapper).to(type, reply.member("kwargs").member("result"), "result");
    }
}
