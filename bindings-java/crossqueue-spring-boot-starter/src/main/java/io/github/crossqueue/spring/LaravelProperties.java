package io.github.crossqueue.spring;

import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.NestedConfigurationProperty;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The settings of the Laravel client. What is not set has Laravel's default.
 *
 * @param broker URL of the broker. Join several with semicolons to fail over between them.
 * @param prefix The app's database.redis.options.prefix. Redis needs it, even when it is empty.
 * @param defaultQueue Queue for jobs that name none.
 * @param appKey The app's APP_KEY, which encrypts and signs jobs.
 * @param cipher The app's cipher, such as aes-256-gcm.
 * @param dateClass PHP class of the instants in a job's properties.
 * @param afterCommit Whether a job dispatched inside a transaction waits for its commit.
 * @param connection How to reach the broker.
 * @param queueSettings How a missing RabbitMQ queue is created.
 * @param limits Bounds on a message.
 */
@ConfigurationProperties(LaravelProperties.PREFIX)
public record LaravelProperties(
        @Nullable String broker,
        @Nullable String prefix,
        @Nullable String defaultQueue,
        @Nullable String appKey,
        @Nullable String cipher,
        @Nullable String dateClass,
        @DefaultValue("true") boolean afterCommit,
        @NestedConfigurationProperty @DefaultValue ConnectionProperties connection,
        @NestedConfigurationProperty @DefaultValue QueueProperties queueSettings,
        @NestedConfigurationProperty @DefaultValue LimitProperties limits) {
    static final String PREFIX = "crossqueue.laravel";

    /** Shows no password or key. */
    @Override
    public String toString() {
        return "LaravelProperties";
    }
}
