package io.github.crossqueue;

import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * Takes plain messages from a RabbitMQ queue or a Redis list, and loses none: what is not settled comes back. It is
 * thread-safe, connects when first used, and reconnects by itself.
 */
public final class Consumer implements AutoCloseable {
    private final Handle client;

    private Consumer(Handle client) {
        this.client = client;
    }

    /** Starts on a consumer's settings. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Waits for a message, and returns none if the queue stays empty.
     *
     * @throws ConnectionException if the broker is out of reach when the time is up; it can be called again
     */
    public Optional<Delivery> receive(Duration timeout) {
        Pending pending = start(timeout, true);
        try {
            return read(pending.await());
        } catch (WaitInterruptedException e) {
            Futures.ignore(pending.future(this::read).thenAccept(Consumer::handBack));
            throw e;
        }
    }

    /** As {@link #receive}, without blocking. A message that comes for a cancelled future is handed back. */
    public CompletableFuture<Optional<Delivery>> receiveAsync(Duration timeout) {
        return Futures.start(() -> {
            CompletableFuture<Optional<Delivery>> received =
                    start(timeout, false).future(this::read);
            CompletableFuture<Optional<Delivery>> future = new CompletableFuture<>();
            Futures.ignore(received.whenComplete((delivery, failure) -> {
                if (failure != null) {
                    future.completeExceptionally(failure);
                } else if (!future.complete(delivery)) {
                    handBack(delivery);
                }
            }));
            return future;
        });
    }

    private Pending start(Duration timeout, boolean blocking) {
        return client.start(Native::consumerReceive, Fields.seconds(timeout), blocking);
    }

    private Optional<Delivery> read(Reply reply) {
        return reply.value() instanceof Long id ? Optional.of(new Delivery(client.adopt(id), reply)) : Optional.empty();
    }

    private static void handBack(Optional<Delivery> unwanted) {
        unwanted.ifPresent(Delivery::close);
    }

    /** How many messages are waiting. */
    public long count() {
        return client.run(Native::consumerCount, null).await().number();
    }

    /** Deletes the messages that are waiting, and returns how many there were. */
    public long purge() {
        return client.run(Native::consumerPurge, null).await().number();
    }

    /** Hands back what is not settled, then disconnects. Later calls fail with {@link ClosedException}. */
    @Override
    public void close() {
        client.close(Native::consumerClose);
    }

    /** The settings of a {@link Consumer}. */
    public static final class Builder extends ClientBuilder<Builder> {
        private Builder() {}

        /** The RabbitMQ queue or Redis list. */
        public Builder queue(String queue) {
            return option("queue", queue);
        }

        /** What must exist on RabbitMQ first. It is declared again after each reconnection. */
        public Builder declare(Topology topology) {
            return option("declare", topology.fields);
        }

        /** How many messages it may hold unsettled. Zero takes each one only when it is asked for. */
        public Builder prefetch(int count) {
            return option("prefetch", count);
        }

        /** The end of the Redis list to take from; the left one by default. */
        public Builder end(ListEnd end) {
            return option("end", end.name().toLowerCase(Locale.ROOT));
        }

        /** On Redis, how long after this process dies its unsettled messages come back. */
        public Builder lease(Duration lease) {
            return option("lease", lease);
        }

        /** The Redis list for rejected messages, in place of {@code QUEUE:rejected}. */
        public Builder rejectTo(String list) {
            return option("rejectTo", list);
        }

        /** Whether rejected messages are deleted on Redis. */
        public Builder discardRejected(boolean discard) {
            return option("discardRejected", discard);
        }

        /**
         * Makes the consumer, without connecting.
         *
         * @throws ConfigurationException if a setting is wrong
         */
        public Consumer build() {
            return new Consumer(Handle.open(Native::consumerOpen, options, mapper));
        }
    }
}
