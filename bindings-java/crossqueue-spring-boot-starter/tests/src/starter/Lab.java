package starter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.crossqueue.Consumer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import starter.app.WholeApp;
import starter.empty.EmptyApp;

/** Applications, and the real brokers and workers of tests/lab. What is shared ends with this JVM. */
final class Lab {
    static final Duration PATIENCE = Duration.ofMinutes(2);
    static final Path ROOT = Path.of(System.getProperty("repository.root")).normalize();
    static final String QUEUE = unique();
    static final String PREFIX = "shop-database-";

    private static ConfigurableApplicationContext shared;

    private Lab() {}

    static String variable(String name) {
        return requireNonNull(System.getenv(name), name + " is not set; run the tests with `make test-java`");
    }

    static String redis() {
        return variable("LAB_REDIS_URL");
    }

    static String unique() {
        return "spring-" + UUID.randomUUID();
    }

    /** The whole application on Redis, and a traced worker on {@link #QUEUE}. */
    static synchronized ConfigurableApplicationContext shared() {
        if (shared == null) {
            ProcessBuilder traced = worker(redis(), redis(), QUEUE, "--app", "traced");
            traced.environment()
                    .put("PYTHONPATH", output("path", "opentelemetry").strip());
            Process worker = start(traced);
            shared = app(WholeApp.class)
                    .properties(
                            "crossqueue.celery.broker=" + redis(),
                            "crossqueue.celery.backend=" + redis(),
                            "crossqueue.celery.default-queue=" + QUEUE,
                            "crossqueue.celery.connection.health-timeout=2m",
                            "crossqueue.laravel.broker=" + redis(),
                            "crossqueue.laravel.prefix=" + PREFIX,
                            "crossqueue.laravel.connection.health-timeout=2m",
                            "spring.jackson.property-naming-strategy=SNAKE_CASE",
                            "management.tracing.sampling.probability=1")
                    .run();
            assertThat(line(worker)).isEqualTo("ready");
        }
        return shared;
    }

    static SpringApplicationBuilder app(Class<?> source) {
        return new SpringApplicationBuilder(source)
                .properties("spring.main.banner-mode=off", "logging.level.root=error", "logging.level.org=off");
    }

    static ConfigurableApplicationContext small(String... properties) {
        return app(EmptyApp.class).properties(properties).run();
    }

    static <T> SpringApplicationBuilder withBean(SpringApplicationBuilder app, Class<T> type, T bean) {
        return app.initializers(context -> ((GenericApplicationContext) context).registerBean(type, () -> bean));
    }

    /** Reads through the health API, whose types differ between the two Boots. */
    static String read(Object bean, String expression) {
        return new SpelExpressionParser().parseExpression(expression).getValue(bean, String.class);
    }

    /** How many messages wait in a queue or list. */
    static long count(String broker, String queue) {
        try (Consumer consumer = Consumer.builder().broker(broker).queue(queue).build()) {
            return consumer.count();
        }
    }

    static ProcessBuilder worker(String broker, String backend, String queue, String... options) {
        ProcessBuilder worker = lab("celery", "5.7", "--broker", broker, "--backend", backend, "--queues", queue);
        worker.command().addAll(List.of(options));
        return worker;
    }

    static ProcessBuilder lab(String... arguments) {
        String lab = ROOT.resolve("tests/lab/lab").toString();
        return new ProcessBuilder(new ArrayList<>(
                        Stream.concat(Stream.of(lab), Stream.of(arguments)).toList()))
                .redirectError(ProcessBuilder.Redirect.appendTo(
                        Path.of("target/lab.log").toFile()));
    }

    static Process start(ProcessBuilder command) {
        try {
            return command.start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String line(Process process) {
        return process.inputReader(UTF_8).lines().findFirst().orElse("nothing; see target/lab.log");
    }

    static String output(String... arguments) {
        return String.join(
                "\n", start(lab(arguments)).inputReader(UTF_8).lines().toList());
    }

    /** A Redis of the test's own, which it may stop. */
    static final class OwnRedis implements AutoCloseable {
        private final Process process = start(lab("broker", "redis"));
        final String url = line(process);

        void order(String command) {
            try {
                process.getOutputStream().write((command + "\n").getBytes(UTF_8));
                process.getOutputStream().flush();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            assertThat(line(process)).isEqualTo("ok");
        }

        @Override
        public void close() throws IOException {
            process.getOutputStream().close();
        }
    }
}
