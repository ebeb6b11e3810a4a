package io.github.crossqueue;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/**
 * RabbitMQ exchanges, queues and bindings that must exist. One that exists with other settings is used as it is. Every
 * method returns a changed copy.
 */
public final class Topology {
    final Fields fields;

    private Topology(Fields fields) {
        this.fields = fields;
    }

    /** A topology with nothing in it yet. */
    public static Topology create() {
        return new Topology(Fields.NONE);
    }

    /** Adds a durable exchange. */
    public Topology exchange(String name, ExchangeType type) {
        return add("exchanges", exchangeFields(name, type));
    }

    /** Adds an exchange, with arguments such as {@code alternate-exchange}. */
    public Topology exchange(
            String name, ExchangeType type, boolean durable, boolean autoDelete, Map<String, ?> arguments) {
        return add(
                "exchanges",
                exchangeFields(name, type)
                        .with("durable", durable)
                        .with("autoDelete", autoDelete)
                        .with("arguments", new LinkedHashMap<>(arguments)));
    }

    private static Fields exchangeFields(String name, ExchangeType type) {
        return Fields.of("name", name).with("type", type.name().toLowerCase(Locale.ROOT));
    }

    /** Adds a durable classic queue. */
    public Topology queue(String name) {
        return queue(name, QueueSettings.classic());
    }

    /** Adds a queue. */
    public Topology queue(String name, QueueSettings settings) {
        return add("queues", settings.fields.with("name", name));
    }

    /** Routes the messages that match a routing key from an exchange to a queue. */
    public Topology bind(String queue, String exchange, String routingKey) {
        return bind(queue, exchange, routingKey, Map.of());
    }

    /** As {@link #bind(String, String, String)}, with arguments, which a headers exchange matches on. */
    public Topology bind(String queue, String exchange, String routingKey, Map<String, ?> arguments) {
        return add(
                "bindings",
                Fields.of("queue", queue)
                        .with("exchange", exchange)
                        .with("routingKey", routingKey)
                        .with("arguments", new LinkedHashMap<>(arguments)));
    }

    private Topology add(String kind, Fields item) {
        return new Topology(fields.withItems(kind, new Object[] {item}));
    }
}
