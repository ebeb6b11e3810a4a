package io.github.crossqueue;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * A Laravel job, in one of three forms. It is immutable and reusable: every method returns a changed copy, and each
 * dispatch gets a fresh uuid unless you set one.
 */
public abstract sealed class Job permits JobForm {
    final Fields description;

    Job(Fields description) {
        this.description = description;
    }

    /** An ordinary job class, such as {@code "App\\Jobs\\SendInvoice"}. Its constructor does not run. */
    public static ObjectJob of(String jobClass) {
        return new ObjectJob(Fields.of("class", requireNonNull(jobClass, "jobClass")));
    }

    /** A method that takes the job and its data, such as {@code "App\\Jobs\\GatewayJob@handle"}. */
    public static HandlerJob handler(String classAtMethod) {
        return new HandlerJob(Fields.of("handler", requireNonNull(classAtMethod, "classAtMethod")));
    }

    /** A name that the app routes to a class, such as {@code "orders.created"}. It needs Crossqueue's Laravel package. */
    public static AliasJob alias(String name) {
        return new AliasJob(Fields.of("alias", requireNonNull(name, "name")));
    }

    /** The class, handler or alias. */
    public final String name() {
        return String.valueOf(description.first().value);
    }

    /** The job's uuid, in place of a fresh one for each dispatch. */
    public abstract Job id(String id);

    /** The queue, in place of the client's default. */
    public abstract Job queue(String queue);

    /** The RabbitMQ exchange to publish to. */
    public abstract Job exchange(String exchange);

    /** The routing key for {@link #exchange}. */
    public abstract Job routingKey(String routingKey);

    /** Runs it no earlier than this long after the dispatch. */
    public abstract Job delay(Duration delay);

    /** Runs it no earlier than this. */
    public abstract Job delay(Instant due);

    /** How often it may be attempted. */
    public abstract Job tries(int tries);

    /** How long to wait before each retry. The last one repeats. */
    public abstract Job backoff(Duration... waits);

    /** How long an attempt may run. */
    public abstract Job timeout(Duration timeout);

    /** How many exceptions fail it, however many tries are left. */
    public abstract Job maxExceptions(int count);

    /** Whether a timeout fails it at once. */
    public abstract Job failOnTimeout(boolean fail);

    /** Retries it until then, whatever its tries. */
    public abstract Job retryUntil(Instant until);

    /** Its priority on RabbitMQ. */
    public abstract Job priority(int priority);

    /** Sets a RabbitMQ header. */
    public abstract Job header(String name, @Nullable Object value);

    /** Sets an AMQP property by its own name, such as {@code app_id}. */
    public abstract Job messageProperty(String name, Object value);

    /** Shows the name, and no data. */
    @Override
    public final String toString() {
        return "Job[" + name() + "]";
    }
}
