package io.github.crossqueue.spring;

import static java.time.temporal.ChronoUnit.SECONDS;

import io.github.crossqueue.DottedQueueNames;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.boot.convert.DurationUnit;

/**
 * The settings of the Celery client. What is not set has Celery's default.
 *
 * @param broker URL of the broker, as Celery reads it. Join several with semicolons to fail over between them.
 * @param backend The workers' result_backend: a Redis URL, or rpc://.
 * @param defaultQueue The workers' task_default_queue.
 * @param routes Queues by task name, as task_routes. An exact name wins, then the first pattern.
 * @param backendKeyPrefix The global_keyprefix of the result backend.
 * @param resultExpires The workers' result_expires.
 * @param plainValues Whether typed values, such as decimals and instants, are sent as text.
 * @param consumerTimeout RabbitMQ's consumer_timeout.
 * @param keyPrefix The global_keyprefix of a Redis broker.
 * @param prioritySteps The workers' priority_steps on Redis.
 * @param prioritySeparator The workers' sep on Redis.
 * @param visibilityTimeout The workers' visibility_timeout on Redis, or how long they keep a lock on Service Bus.
 * @param origin Name that workers log as the sender.
 * @param afterCommit Whether a task sent inside a transaction waits for its commit.
 * @param resultTimeout How long a method of a task interface waits for its result.
 * @param connection How to reach the broker and the backend.
 * @param queueSettings How a missing RabbitMQ queue is created.
 * @param limits Bounds on a message.
 * @param serviceBus Azure Service Bus, in place of a broker URL.
 */
@ConfigurationProperties(CeleryProperties.PREFIX)
public record CeleryProperties(
        @Nullable String broker,
        @Nullable String backend,
        @Nullable String defaultQueue,
        @DefaultValue List<Route> routes,
        @Nullable String backendKeyPrefix,
        @DurationUnit(SECONDS) @Nullable Duration resultExpires,
        @Nullable Boolean plainValues,
        @DurationUnit(SECONDS) @Nullable Duration consumerTimeout,
        @Nullable String keyPrefix,
        @Nullable List<Integer> prioritySteps,
        @Nullable String prioritySeparator,
        @DurationUnit(SECONDS) @Nullable Duration visibilityTimeout,
        @Nullable String origin,
        @DefaultValue("true") boolean afterCommit,
        @DurationUnit(SECONDS) @DefaultValue("5m") Duration resultTimeout,
        @NestedConfigurationProperty @DefaultValue ConnectionProperties connection,
        @NestedConfigurationProperty @DefaultValue QueueProperties queueSettings,
        @NestedConfigurationProperty @DefaultValue LimitProperties limits,
        @DefaultValue ServiceBus serviceBus) {
    static final String PREFIX = "crossqueue.celery";

    /**
     * A list item rather than a map entry, since Spring drops the {@code *} of a map's key.
     *
     * @param task Name of a task, or a pattern with *.
     * @param queue Queue that those tasks go to.
     */
    public record Route(@Nullable String task, @Nullable String queue) {}

    /**
     * Give either a connection string or a namespace.
     *
     * @param connectionString Connection string, which needs only the Send right.
     * @param namespace Host name of the namespace, signed in to with the application's TokenCredential bean.
     * @param queueNamePrefix The workers' queue_name_prefix.
     * @param dottedQueueNames What the workers make of a dot in the name of a queue.
     */
    public record ServiceBus(
            @Nullable String connectionString,
            @Nullable String namespace,
            @Nullable String queueNamePrefix,
            @Nullable DottedQueueNames dottedQueueNames) {
        /** Shows no key. */
        @Override
        public String toString() {
            return "ServiceBus";
        }
    }

    /** Shows no password. */
    @Override
    public String toString() {
        return "CeleryProperties";
    }
}
