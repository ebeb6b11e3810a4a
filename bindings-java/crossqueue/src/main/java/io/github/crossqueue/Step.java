package io.github.crossqueue;

import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One thing to do on a broker. A body belongs to whoever got the step, and is never printed by {@code toString}. */
@SuppressWarnings("ArrayRecordComponent") // Every broker client takes an array, and a copy would double the cost.
public sealed interface Step {
    /** A step that carries bytes. */
    sealed interface Carrying extends Step {
        /** The bytes to hand to the broker, exactly as they are. */
        byte[] body();
    }

    /** RabbitMQ: use the exchange if it exists; if not, create it when {@code create} is set, or else fail. */
    record DeclareExchange(
            String name,
            String type,
            boolean durable,
            boolean autoDelete,
            boolean create,
            Map<String, @Nullable Object> arguments)
            implements Step {}

    /** RabbitMQ: use the queue if it exists; if not, create it when {@code create} is set, or else fail. */
    record DeclareQueue(String name, boolean durable, boolean create, Map<String, @Nullable Object> arguments)
            implements Step {}

    /** RabbitMQ: bind a queue to an exchange. */
    record Bind(String queue, String exchange, String routingKey, Map<String, @Nullable Object> arguments)
            implements Step {}

    /** RabbitMQ: publish, and wait for the confirmation. Properties have AMQP's names, such as {@code reply_to}. */
    record Publish(
            String exchange,
            String routingKey,
            boolean mandatory,
            Map<String, @Nullable Object> properties,
            Map<String, @Nullable Object> headers,
            byte[] body)
            implements Carrying {
        /** Leaves out the headers, which may quote a task's arguments. */
        @Override
        public String toString() {
            return "Publish[exchange=" + exchange + ", routingKey=" + routingKey + "]";
        }
    }

    /** Redis: add to the list {@code key}, and atomically {@code RPUSH} a {@code 1} to {@code notifyKey} if there is one. */
    record Push(String key, ListEnd end, @Nullable String notifyKey, byte[] body) implements Carrying {}

    /** Redis: {@code ZADD} to {@code key}, with {@code due}, in Unix seconds, as the score. */
    record Schedule(String key, long due, byte[] body) implements Carrying {}

    /** Redis: {@code PUBLISH} to a channel. */
    record Broadcast(String channel, byte[] body) implements Carrying {}

    /** Redis, as a result backend: {@code SET} a key, before anything is published. A {@link Sender} never gets one. */
    record Store(String key, @Nullable Duration timeToLive, byte[] body) implements Carrying {}

    /** Service Bus: send to the queue {@code entity}, with the body as the one data section; at once unless scheduled. */
    record Enqueue(
            String entity, String messageId, @Nullable Instant scheduledAt, byte[] body) implements Carrying {}
}
