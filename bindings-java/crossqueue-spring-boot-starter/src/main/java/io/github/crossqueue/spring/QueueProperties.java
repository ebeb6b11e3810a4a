package io.github.crossqueue.spring;

import io.github.crossqueue.ClientBuilder;
import org.jspecify.annotations.Nullable;

/**
 * How a missing RabbitMQ queue is created. It must be how the workers declare it.
 *
 * @param create Whether a missing queue is created. If not, a send to it fails.
 * @param durable Whether the queue survives a restart of the broker.
 * @param quorum Whether it is a quorum queue.
 * @param maxPriority Highest priority that it tells apart.
 * @param deadLetterExchange Exchange that takes its rejected and expired messages.
 * @param deadLetterRoutingKey Routing key that those messages get.
 */
public record QueueProperties(
        @Nullable Boolean create,
        @Nullable Boolean durable,
        @Nullable Boolean quorum,
        @Nullable Integer maxPriority,
        @Nullable String deadLetterExchange,
        @Nullable String deadLetterRoutingKey) {
    /** The components have the names of the core's options. */
    void applyTo(ClientBuilder<?> builder) {
        builder.option("queueSettings", this);
    }
}
