package io.github.crossqueue;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Sends plain messages to RabbitMQ or Redis. It is thread-safe, connects when first used, and reconnects by itself. */
public final class Publisher implements AutoCloseable {
    private final Handle client;

    private Publisher(Handle client) {
        this.client = client;
    }

    /** Starts on a publisher's settings. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Sends a message, and returns its id once the broker has stored it.
     *
     * @throws CrossqueueException if it was not stored, or may not have been: see {@link CrossqueueException#outcome}
     */
    public String publish(Message message) {
        return begin(message, true).awaitStored();
    }

    /** As {@link #publish}, but many can be in flight. It blocks only while the send queue is full. */
    public CompletableFuture<String> publishAsync(Message message) {
        return Futures.start(() -> begin(message, false).whenStored());
    }

    private Pending begin(Message message, boolean blocking) {
        Fields description = message.description();
        if (!(description.get("body") instanceof byte[] body)) {
            return client.start(Native::publisherPublish, description, blocking);
        }
        return client.start(
                (handle, token, request, length, room) ->
                        Native.publisherPublishBody(handle, token, request, length, room, body),
                description.with("body", null),
                blocking);
    }

    /**
     * Sends a message on RabbitMQ, and waits for the {@linkplain Delivery#reply reply} with its correlation id.
     *
     * @throws DeadlineExceededException if none comes in time
     */
    public Message request(Message message, Duration timeout) {
        Pending pending = ask(message, timeout, true);
        return Message.read(pending.awaitSend(pending.accepted().text()));
    }

    /** As {@link #request}, but many can be in flight. It blocks only while the send queue is full. */
    public CompletableFuture<Message> requestAsync(Message message, Duration timeout) {
        return Futures.start(() -> {
            Pending pending = ask(message, timeout, false);
            pending.acceptedId();
            return pending.future(Message::read);
        });
    }

    private Pending ask(Message message, Duration timeout, boolean blocking) {
        return client.start(
                Native::publisherRequest,
                Fields.of("message", message.description()).with("timeout", Fields.seconds(timeout)),
                blocking);
    }

    /** Creates whatever is missing of the topology. */
    public void declare(Topology topology) {
        client.run(Native::publisherDeclare, topology.fields).await();
    }

    /** Waits for the messages in flight, then disconnects. Later calls fail with {@link ClosedException}. */
    @Override
    public void close() {
        client.close(Native::publisherClose);
    }

    /** The settings of a {@link Publisher}. */
    public static final class Builder extends ClientBuilder<Builder> {
        private Builder() {}

        /**
         * Makes the publisher, without connecting.
         *
         * @throws ConfigurationException if a setting is wrong
         */
        public Publisher build() {
            return new Publisher(Handle.open(Native::publisherOpen, options, mapper));
        }
    }
}
