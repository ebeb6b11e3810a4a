package starter;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static starter.Lab.PATIENCE;
import static starter.Lab.read;
import static starter.Lab.redis;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.AppenderBase;
import io.github.crossqueue.AsyncResult;
import io.github.crossqueue.Canvas;
import io.github.crossqueue.Celery;
import io.github.crossqueue.CrossqueueException;
import io.github.crossqueue.InvalidInputException;
import io.github.crossqueue.Job;
import io.github.crossqueue.Laravel;
import io.github.crossqueue.Task;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.api.trace.SpanContext;
import io.opentelemetry.api.trace.TraceFlags;
import io.opentelemetry.api.trace.TraceState;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;
import org.springframework.transaction.support.TransactionTemplate;
import starter.app.Tasks;

class ObservabilityTest {
    private static final String TRACE_ID = "0af7651916cd43dd8448eb211c80319c";
    private static final String SPAN_ID = "b7ad6b7169203331";

    private final Celery celery = Lab.shared().getBean(Celery.class);
    private final Task span = Lab.shared().getBean(Tasks.class).span();

    private record Traced(String traceId, AsyncResult result) {}

    private static Traced inNewTrace(Supplier<AsyncResult> send) {
        Tracer tracer = Lab.shared().getBean(Tracer.class);
        return Observation.createNotStarted("request", Lab.shared().getBean(ObservationRegistry.class))
                .observe(() -> new Traced(tracer.currentSpan().context().traceId(), send.get()));
    }

    private static Map<?, ?> workersSpan(AsyncResult result) {
        return result.get(Map.class, PATIENCE);
    }

    @Test
    void theWorkersSpanContinuesTheTrace() {
        Traced traced = inNewTrace(() -> celery.send(span));

        assertThat(traced.traceId()).matches("[0-9a-f]{32}");
        assertThat(workersSpan(traced.result()).get("name")).isEqualTo("run/tasks.span");
        assertThat(workersSpan(traced.result()).get("trace_id")).isEqualTo(traced.traceId());
        assertThat(workersSpan(celery.send(span)).get("trace_id")).isNotEqualTo(traced.traceId());
    }

    @Test
    void everyStepOfAWorkflowSentAfterACommitContinuesIt() {
        TransactionTemplate transaction = Lab.shared().getBean(TransactionTemplate.class);
        Traced traced = inNewTrace(() ->
                transaction.execute(status -> celery.send(Canvas.group(span, Canvas.chain(span, span)))));

        assertThat(traced.result().parts())
                .extracting(part -> (String) workersSpan(part).get("trace_id"))
                .containsExactly(traced.traceId(), traced.traceId());
    }

    @Test
    void aTasksOwnTraceparentWins() {
        Task own = span.header("traceparent", "00-" + TRACE_ID + "-" + SPAN_ID + "-01");

        assertThat(workersSpan(inNewTrace(() -> celery.send(own)).result()).get("trace_id"))
                .isEqualTo(TRACE_ID);
    }

    @Test
    void openTelemetryAloneIsEnough() {
        var context = SpanContext.create(TRACE_ID, SPAN_ID, TraceFlags.getSampled(), TraceState.getDefault());
        try (var app = Lab.small("crossqueue.celery.broker=" + redis(), "crossqueue.celery.backend=" + redis());
                var unused = Span.wrap(context).makeCurrent()) {
            Map<?, ?> seen = workersSpan(app.getBean(Celery.class).send(span.queue(Lab.QUEUE)));

            assertThat(seen.get("trace_id")).isEqualTo(TRACE_ID);
            assertThat(seen.get("parent_id")).isEqualTo(SPAN_ID);
        }
    }

    @Test
    void sendsAreTimedByNameAndOutcome() {
        String name = Lab.unique();
        Task task = Task.named(name).queue(name);
        celery.send(task);
        celery.sendAsync(task).join();
        assertThatThrownBy(() -> celery.send(task.arg("\ud800"))).isInstanceOf(InvalidInputException.class);
        Lab.shared().getBean(TransactionTemplate.class).executeWithoutResult(status -> {
            celery.send(task);
            status.setRollbackOnly();
        });
        Lab.shared().getBean(Laravel.class).dispatch(Job.alias(name).queue(name));

        assertThat(Lab.shared()
                        .getBean(MeterRegistry.class)
                        .get("crossqueue.send")
                        .tag("name", name)
                        .timers())
                .extracting(timer -> String.join(
                        " ",
                        timer.getId().getTag("framework"),
                        timer.getId().getTag("outcome"),
                        timer.getId().getTag("error"),
                        String.valueOf(timer.count())))
                .containsExactlyInAnyOrder(
                        "celery stored none 2",
                        "celery not_stored InvalidInputException 1",
                        "celery discarded none 1",
                        "laravel stored none 1");
    }

    @Test
    void theHealthEndpointHasBothClients() {
        Object endpoint = Lab.shared().getBean("healthEndpoint");

        assertThat(read(endpoint, "healthForPath('celery').status.code")).isEqualTo("UP");
        assertThat(read(endpoint, "healthForPath('laravel').status.code")).isEqualTo("UP");
        try (var app = Lab.small("crossqueue.celery.broker=" + redis(), "management.health.crossqueue.enabled=false")) {
            assertThat(app.containsBean("celeryHealthIndicator")).isFalse();
        }
    }

    @Test
    void healthFollowsTheBackendDownAndUp() throws Exception {
        try (var backend = new Lab.OwnRedis();
                var app = Lab.small(
                        "crossqueue.celery.broker=" + Lab.variable("LAB_RABBITMQ4_URL"),
                        "crossqueue.celery.backend=" + backend.url,
                        "crossqueue.celery.connection.health-timeout=2m")) {
            Object indicator = app.getBean("celeryHealthIndicator");
            backend.order("stop");
            assertThat(read(indicator, "health().status.code")).isEqualTo("DOWN");
            assertThat(read(indicator, "health().details['error']")).contains("backend");

            backend.order("start");
            assertThat(read(indicator, "health().status.code")).isEqualTo("UP");
        }
    }

    @Test
    void aWrongPasswordIsDownAndLoggedWithoutShowingIt() {
        URI rabbitMq = URI.create(Lab.variable("LAB_RABBITMQ4_URL"));
        String url = "amqp://nobody:hunter2@" + rabbitMq.getHost() + ":" + rabbitMq.getPort();
        CompletableFuture<ILoggingEvent> logged = new CompletableFuture<>();
        var appender = new AppenderBase<ILoggingEvent>() {
            @Override
            protected void append(ILoggingEvent event) {
                logged.complete(event);
            }
        };
        try (var app = Lab.small(
                "crossqueue.laravel.broker=" + url,
                "crossqueue.laravel.connection.health-timeout=2m",
                "logging.level.io.github.crossqueue=warn")) {
            appender.start();
            ((Logger) LoggerFactory.getLogger("io.github.crossqueue")).addAppender(appender);

            assertThat(read(app.getBean("laravelHealthIndicator"), "health().toString()"))
                    .contains("DOWN", "authentication")
                    .doesNotContain("hunter2");
            assertThatThrownBy(() -> app.getBean(Laravel.class).dispatch(Job.alias("a")))
                    .isInstanceOf(CrossqueueException.class);
            assertThat(logged).succeedsWithin(PATIENCE).satisfies(event -> {
                assertThat(event.getLevel()).isEqualTo(Level.WARN);
                assertThat(event.getMessage())
                        .contains(":" + rabbitMq.getPort())
                        .doesNotContain("hunter2");
            });
        }
    }
}
