package io.github.crossqueue;

import java.util.concurrent.CompletableFuture;

/**
 * Carries a client's messages in place of its own connection: to Azure Service Bus, through a connection that you
 * already have, or into a {@link RecordingSender}. It is called from many threads.
 */
public interface Sender extends AutoCloseable {
    /** The kind of broker that plans are encoded for. */
    Transport transport();

    /**
     * Starts on the plan's steps, which must take effect in order. It may block while its own queue is full.
     *
     * @return a future that completes once the broker has stored everything, and always completes by some deadline. It
     *     fails with a {@link CrossqueueException} that gives the {@link Outcome}; any other failure counts as unknown.
     */
    CompletableFuture<Void> send(Plan plan);

    /** Finishes what was started and frees the connection. Closing the client calls it, once. */
    @Override
    default void close() {}
}
