package io.github.crossqueue;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A call of a Celery task. Every method returns a changed copy.
 *
 * <pre>{@code Task.named("tasks.add").args(2, 3).kwarg("scale", 10).queue("celery")}</pre>
 */
public final class Task extends Work {
    private Task(Fields description) {
        super(description);
    }

    /** The task that workers know by {@code name}. */
    public static Task named(String name) {
        return new Task(Fields.of("task", requireNonNull(name, "name")));
    }

    /** The task's name. */
    public String name() {
        return String.valueOf(description.get("task"));
    }

    /** Adds positional arguments. A lone array of objects is spread, as always in Java; {@link #arg} passes it whole. */
    public Task args(@Nullable Object @Nullable ... values) {
        return values == null ? arg(null) : new Task(description.withItems("args", values.clone()));
    }

    /** Adds one positional argument. */
    public Task arg(@Nullable Object value) {
        return new Task(description.withItems("args", new Object[] {value}));
    }

    /** Sets a keyword argument. */
    public Task kwarg(String name, @Nullable Object value) {
        return new Task(description.withEntry("kwargs", name, value));
    }

    /** Sets a keyword argument for each entry of a map, a record or an object that the mapper makes a map of. */
    public Task kwargs(Object values) {
        return new Task(description.withEntries("kwargs", values));
    }

    /** The task's id, in place of a fresh one for each send. */
    public Task id(String id) {
        return option("id", id);
    }

    /** The queue, in place of the client's routes and default. */
    public Task queue(String queue) {
        return option("queue", queue);
    }

    /** The RabbitMQ exchange to publish to. */
    public Task exchange(String exchange) {
        return option("exchange", exchange);
    }

    /** The routing key for {@link #exchange}. */
    public Task routingKey(String routingKey) {
        return option("routingKey", routingKey);
    }

    /** Runs it no earlier than this. */
    public Task eta(Instant eta) {
        return option("eta", eta);
    }

    /** Runs it no earlier than this long after the send. */
    public Task countdown(Duration countdown) {
        return option("countdown", Fields.seconds(countdown));
    }

    /** Drops it if it has not started by then. */
    public Task expires(Instant expires) {
        return option("expires", expires);
    }

    /** Drops it if it has not started this long after the send. */
    public Task expires(Duration lifetime) {
        return option("expiresIn", Fields.seconds(lifetime));
    }

    /** As for Python's client: on RabbitMQ higher is sooner, and on Redis lower is. */
    public Task priority(int priority) {
        return option("priority", priority);
    }

    /** How long it may run before the worker kills it. */
    public Task timeLimit(Duration limit) {
        return option("timeLimit", Fields.seconds(limit));
    }

    /** How long it may run before the worker raises {@code SoftTimeLimitExceeded} in it. */
    public Task softTimeLimit(Duration limit) {
        return option("softTimeLimit", Fields.seconds(limit));
    }

    /** Whether the worker stores no result. */
    public Task ignoreResult(boolean ignore) {
        return option("ignoreResult", ignore);
    }

    /** The name to show in logs and monitors. */
    public Task shadow(String name) {
        return option("shadow", name);
    }

    /** The id of the task that called this one. */
    public Task parentId(String id) {
        return option("parentId", id);
    }

    /** The id of the first task of the workflow. */
    public Task rootId(String id) {
        return option("rootId", id);
    }

    /** Celery's {@code retries} header: how often it has been retried already. It is not a limit. */
    public Task retriesSoFar(int retries) {
        return option("retriesSoFar", retries);
    }

    /** Sets a header, which the task sees on its request. */
    @Override
    public Task header(String name, @Nullable Object value) {
        return withOptions(description.group("options").withEntry("headers", name, value));
    }

    /** Sets an AMQP property by its own name, such as {@code app_id}. */
    public Task messageProperty(String name, Object value) {
        return withOptions(description.group("options").withEntry("properties", name, value));
    }

    /** Compresses the body with zlib. */
    public Task compressed() {
        return option("compression", "zlib");
    }

    /** In a workflow, does not take the result of the step before it. */
    public Task immutable() {
        return option("immutable", true);
    }

    @Override
    public Task link(Work next) {
        return new Task(withLink("link", next));
    }

    @Override
    public Task linkError(Work handler) {
        return new Task(withLink("linkError", handler));
    }

    private Task option(String name, Object value) {
        return new Task(description.withIn("options", name, value));
    }

    private Task withOptions(Fields options) {
        return new Task(description.with("options", options));
    }

    /** Shows the name, and no argument. */
    @Override
    public String toString() {
        return "Task[" + name() + "]";
    }
}
