package starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static starter.Lab.redis;
import static starter.Lab.small;
import static starter.Lab.unique;

import io.github.crossqueue.Celery;
import io.github.crossqueue.ConfigurationException;
import io.github.crossqueue.Consumer;
import io.github.crossqueue.InvalidInputException;
import io.github.crossqueue.Job;
import io.github.crossqueue.Laravel;
import io.github.crossqueue.RecordingSender;
import io.github.crossqueue.Task;
import io.github.crossqueue.UnroutableException;
import io.github.crossqueue.spring.CeleryCustomizer;
import io.github.crossqueue.spring.CeleryProperties;
import io.github.crossqueue.spring.LaravelProperties;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.springframework.boot.SpringBootVersion;
import org.springframework.boot.json.JsonParserFactory;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import starter.app.Tasks;
import starter.empty.EmptyApp;

class BeansTest {
    @Test
    void thisModuleRunsTheBootThatItIsNamedFor() {
        assertThat(System.getProperty("basedir"))
                .endsWith("boot" + SpringBootVersion.getVersion().charAt(0));
    }

    @Test
    void anInterfaceIsABeanThatReachesAWorker() {
        Tasks tasks = Lab.shared().getBean(Tasks.class);

        assertThat(tasks.add(2, 3).join()).isEqualTo(5);
        assertThat(tasks.addByName(2, 3, 10)).isEqualTo(50);
    }

    @Test
    void theApplicationsJacksonMapperConvertsBothWays() {
        Tasks tasks = Lab.shared().getBean(Tasks.class);
        var order = new Tasks.Order(42, new BigDecimal("19.90"), Instant.parse("2030-01-02T03:04:05Z"));

        assertThat(tasks.asSeen(order))
                .isEqualTo(Map.of(
                        "order_id", 42L, "total_price", new BigDecimal("19.90"), "placed_at", "2030-01-02T03:04:05Z"));
        assertThat(tasks.echo(List.of(order))).containsExactly(order);
    }

    @Test
    void aClientWithoutPropertiesHasNoBean() {
        try (var app = small()) {
            assertThat(app.getBeanNamesForType(Celery.class)).isEmpty();
            assertThat(app.getBeanNamesForType(Laravel.class)).isEmpty();
        }
    }

    @Test
    void environmentVariablesAreEnough() {
        var variables = Map.<String, Object>of("CROSSQUEUE_LARAVEL_BROKER", redis(), "CROSSQUEUE_LARAVEL_PREFIX", "");
        String queue = unique();
        try (var app = Lab.app(EmptyApp.class)
                .initializers(context -> context.getEnvironment()
                        .getPropertySources()
                        .addFirst(new SystemEnvironmentPropertySource("test-systemEnvironment", variables)))
                .run()) {
            app.getBean(Laravel.class).dispatch(Job.alias("orders.created").queue(queue));
        }
        assertThat(Lab.count(redis(), "queues:" + queue)).isOne();
    }

    @Test
    void propertiesDecideWhereATaskGoes() {
        String prefix = unique();
        try (var app = small(
                "crossqueue.celery.broker=" + redis(),
                "crossqueue.celery.backend=",
                "crossqueue.celery.key-prefix=" + prefix,
                "crossqueue.celery.priority-steps=0,5",
                "crossqueue.celery.priority-separator=/",
                "crossqueue.celery.routes[0].task=big_reports.*",
                "crossqueue.celery.routes[0].queue=slow",
                "crossqueue.celery.visibility-timeout=60",
                "crossqueue.celery.limits.max-message-bytes=4KB")) {
            Celery celery = app.getBean(Celery.class);
            Task task = Task.named("big_reports.monthly").priority(7);
            celery.send(task.countdown(Duration.ofSeconds(30)));

            assertThat(Lab.count(redis(), prefix + "slow/5")).isOne();
            assertThatThrownBy(() -> celery.send(task.countdown(Duration.ofSeconds(90))))
                    .isInstanceOf(InvalidInputException.class);
            assertThatThrownBy(() -> celery.send(task.arg("x".repeat(5000)))).hasMessageContaining("4096");
        }
    }

    @Test
    void queueSettingsReachRabbitMq() {
        try (var app = small(
                "crossqueue.celery.broker=" + Lab.variable("LAB_RABBITMQ4_TLS_URL"),
                "crossqueue.celery.connection.ca-file=" + Lab.variable("LAB_CA_FILE"),
                "crossqueue.celery.queue-settings.create=false")) {
            assertThatThrownBy(
                            () -> app.getBean(Celery.class).send(Task.named("a").queue(unique())))
                    .isInstanceOf(UnroutableException.class);
        }
    }

    @Test
    void closingTheContextFlushesItsSends() {
        String queue = unique();
        try (var app = small("crossqueue.celery.broker=" + redis())) {
            Celery celery = app.getBean(Celery.class);
            var sends = IntStream.range(0, 500)
                    .mapToObj(i -> celery.sendAsync(Task.named("a").queue(queue)))
                    .toList();
            assertThat(sends).hasSize(500);
        }
        try (var consumer = Consumer.builder().broker(redis()).queue(queue).build()) {
            assertThat(consumer.purge()).isEqualTo(500);
        }
    }

    @Test
    void wrongSettingsStopTheStartAndShowNoSecret() {
        assertThatThrownBy(() -> small("crossqueue.celery.borker=" + redis()))
                .rootCause()
                .isInstanceOf(ConfigurationException.class)
                .hasMessageContainingAll("crossqueue.celery", "broker", "required");
        assertThatThrownBy(() -> small("crossqueue.laravel.broker=" + redis()))
                .rootCause()
                .hasMessageContainingAll("crossqueue.laravel", "prefix");
        assertThatThrownBy(() -> small("crossqueue.celery.broker=http://me:hunter2@localhost"))
                .hasMessageNotContaining("hunter2");
        assertThatThrownBy(() -> small("crossqueue.celery.service-bus.namespace=localhost"))
                .rootCause()
                .hasMessageContaining("crossqueue-servicebus");
    }

    @Test
    void propertyBeansShowNoSecret() {
        try (var app = small(
                "crossqueue.celery.broker=" + redis().replace("//", "//:hunter2@"),
                "crossqueue.celery.connection.sentinel-password=hunter2")) {
            CeleryProperties celery = app.getBean(CeleryProperties.class);

            assertThat(List.of(celery, celery.connection(), app.getBean(LaravelProperties.class))
                            .toString())
                    .doesNotContain("hunter2");
        }
    }

    @Test
    void aSenderBeanTakesThePlaceOfBothBrokers() {
        RecordingSender sender = new RecordingSender();
        String queue = unique();
        CeleryCustomizer customizer = builder -> builder.defaultQueue(queue);
        var app = Lab.withBean(Lab.app(EmptyApp.class), RecordingSender.class, sender)
                .properties("crossqueue.celery.broker=" + redis(), "crossqueue.laravel.broker=" + redis());
        try (var context = Lab.withBean(app, CeleryCustomizer.class, customizer).run()) {
            context.getBean(Celery.class).send(Task.named("tasks.add"));
            context.getBean(Laravel.class).dispatch(Job.alias("orders.created"));

            assertThat(sender.sent()).hasSize(2);
            assertThat(sender.plans().get(0).steps().toString()).contains(queue);
            assertThat(Lab.read(context.getBean("celeryHealthIndicator"), "health().status.code"))
                    .isEqualTo("UNKNOWN");
        }
    }

    @Test
    void theApplicationsOwnBeansWin() {
        Celery own = Celery.builder().sender(new RecordingSender()).build();
        try (var app = Lab.withBean(Lab.app(EmptyApp.class), Celery.class, own)
                .properties("crossqueue.celery.broker=" + redis())
                .run()) {
            assertThat(app.getBean(Celery.class)).isSameAs(own);
        }
    }

    @Test
    void everyPropertyIsDescribedForIdes() throws IOException {
        var jar =
                Collections.list(
                                getClass().getClassLoader().getResources("META-INF/spring-configuration-metadata.json"))
                        .stream()
                        .filter(url -> url.getPath().contains("crossqueue-spring-boot-starter"))
                        .findFirst();
        try (InputStream in = jar.orElseThrow().openStream()) {
            String json = new String(in.readAllBytes(), StandardCharsets.UTF_8);
            List<?> properties =
                    (List<?>) JsonParserFactory.getJsonParser().parseMap(json).get("properties");

            assertThat(properties).extracting("description").doesNotContainNull();
            assertThat(properties)
                    .extracting("name")
                    .contains(
                            "crossqueue.celery.broker",
                            "crossqueue.celery.service-bus.namespace",
                            "crossqueue.celery.connection.timeout",
                            "crossqueue.laravel.queue-settings.quorum",
                            "management.health.crossqueue.enabled");
        }
    }
}
