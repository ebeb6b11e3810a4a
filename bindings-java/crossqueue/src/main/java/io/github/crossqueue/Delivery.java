package io.github.crossqueue;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A received message, to be settled once, on any thread, with {@link #ack}, {@link #reject} or {@link #requeue}. One from
 * before a reconnection cannot be settled: that throws {@link ConnectionException}, and the message comes again.
 */
public final class Delivery implements AutoCloseable {
    private final Handle delivery;
    private final Received route;
    private final Message message;

    Delivery(Handle delivery, Reply reply) {
        this.delivery = delivery;
        this.route = reply.fields();
        this.message = Message.read(reply);
    }

    /** The message. */
    public Message message() {
        return message;
    }

    /** The exchange that it was published to; empty for the default one, and on Redis. */
    public String exchange() {
        return name("exchange");
    }

    /** Its routing key, or the Redis list. Bytes that are not UTF-8 are replaced. */
    public String routingKey() {
        return name("routingKey");
    }

    private String name(String key) {
        return route.get(key) instanceof byte[] bytes ? new String(bytes, UTF_8) : route.text(key);
    }

    /** Whether it may have been delivered before. */
    public boolean isRedelivered() {
        return route.flag("redelivered");
    }

    /** One the first time. It is exact on Redis and quorum queues; a classic queue counts no higher than two. */
    public long deliveryCount() {
        return route.number("deliveryCount");
    }

    /** Removes it from the queue. */
    public void ack() {
        delivery.run(Native::deliveryAck, null).await();
    }

    /** As {@link #ack}, without blocking. */
    public CompletableFuture<@Nullable Void> ackAsync() {
        return Futures.start(() -> delivery.start(Native::deliveryAck, null).future(settled -> null));
    }

    /** Gives up on it: it goes to the queue's dead-letter exchange if there is one, or to Redis's list of rejects. */
    public void reject() {
        delivery.run(Native::deliveryReject, null).await();
    }

    /** Puts it back, to be delivered again. */
    public void requeue() {
        delivery.run(Native::deliveryRequeue, null).await();
    }

    /** Answers at its {@code reply_to}, with its correlation id. This does not settle it. */
    public void reply(Message reply) {
        delivery.run(Native::deliveryReply, reply.description()).awaitSend(null);
    }

    /** Hands it back if it is not settled, and frees it. Garbage collection does the same, but later. */
    @Override
    public void close() {
        delivery.release();
    }
}
