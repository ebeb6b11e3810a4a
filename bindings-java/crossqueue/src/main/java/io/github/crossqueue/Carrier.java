package io.github.crossqueue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** Holds a user's {@link Sender} to the promises of a client: our exceptions, our threads, and one close. */
final class Carrier implements AutoCloseable {
    private final Sender sender;
    private final AtomicBoolean closed = new AtomicBoolean();

    Carrier(Sender sender) {
        this.sender = sender;
    }

    void send(Plan plan) {
        CrossqueueException failure = Futures.await(start(plan), Outcome.UNKNOWN, plan.id());
        if (failure != null) {
            throw failure;
        }
    }

    <T> CompletableFuture<T> sendAsync(Plan plan, T result) {
        CompletableFuture<@Nullable CrossqueueException> sent = start(plan);
        CompletableFuture<T> future = new CompletableFuture<>();
        // The sender's own I/O thread must not run the user's continuations either.
        Executor executor = sent.isDone() ? Runnable::run : Callbacks.POOL;
        Futures.ignore(sent.thenApplyAsync(
                failure -> failure == null ? future.complete(result) : future.completeExceptionally(failure),
                executor));
        return future;
    }

    /** Completes with the failure, or with null once the plan is stored. */
    private CompletableFuture<@Nullable CrossqueueException> start(Plan plan) {
        try {
            return sender.send(plan).handle((stored, thrown) -> thrown == null ? null : failure(thrown, plan));
        } catch (RuntimeException e) {
            return CompletableFuture.completedFuture(failure(e, plan));
        }
    }

    private static CrossqueueException failure(Throwable thrown, Plan plan) {
        Throwable cause = thrown instanceof CompletionException ? thrown.getCause() : thrown;
        return cause instanceof CrossqueueException own
                ? own
                : new ConnectionException(
                        "the sender failed, and may or may not have stored " + plan.id() + "; see the cause",
                        Outcome.UNKNOWN,
                        plan.id(),
                        cause);
    }

    @Override
    public void close() {
        if (closed.compareAndSet(false, true)) {
            sender.close();
        }
    }
}
