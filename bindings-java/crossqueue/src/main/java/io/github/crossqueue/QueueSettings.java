package io.github.crossqueue;

/**
 * How a missing RabbitMQ queue is created; one that exists is used as it is. A worker that declares the same queue with
 * other settings fails to start. Every method returns a changed copy.
 */
public final class QueueSettings {
    final Fields fields;

    private QueueSettings(Fields fields) {
        this.fields = fields;
    }

    private QueueSettings with(String name, Object value) {
        return new QueueSettings(fields.with(name, value));
    }

    /** A durable classic queue, which is the default. */
    public static QueueSettings classic() {
        return new QueueSettings(Fields.NONE);
    }

    /** A quorum queue. */
    public static QueueSettings quorum() {
        return classic().with("quorum", true);
    }

    /** Never creates a queue: a send to a missing one fails as unroutable. */
    public static QueueSettings existingOnly() {
        return classic().with("create", false);
    }

    /** Whether the queue survives a restart of the broker. */
    public QueueSettings durable(boolean durable) {
        return with("durable", durable);
    }

    /** The highest priority that it tells apart. */
    public QueueSettings maxPriority(int priority) {
        return with("maxPriority", priority);
    }

    /** The exchange that takes its rejected and expired messages. */
    public QueueSettings deadLetterExchange(String exchange) {
        return with("deadLetterExchange", exchange);
    }

    /** The routing key that those messages get. */
    public QueueSettings deadLetterRoutingKey(String routingKey) {
        return with("deadLetterRoutingKey", routingKey);
    }

    /** Sets any other argument, such as {@code x-max-length}. */
    public QueueSettings argument(String name, Object value) {
        return new QueueSettings(fields.withEntry("arguments", name, value));
    }
}
