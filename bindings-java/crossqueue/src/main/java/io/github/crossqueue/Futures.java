package io.github.crossqueue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The ways in which this package makes and waits for futures. */
final class Futures {
    private Futures() {}

    /** Reports a failure to start in the future too, so that callers have one place to look. */
    static <T extends @Nullable Object> CompletableFuture<T> start(Supplier<CompletableFuture<T>> operation) {
        try {
            return operation.get();
        } catch (CrossqueueException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    /** Waits for a future that fails only with a {@link CrossqueueException}. */
    static <T extends @Nullable Object> T await(
            CompletableFuture<T> future, Outcome ifInterrupted, @Nullable String id) {
        try {
            return future.get();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("interrupted while waiting for the broker", ifInterrupted, id, e);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof CrossqueueException failure
                    ? failure
                    : new InternalException("a future failed; see the cause", Outcome.UNKNOWN, id, e);
        }
    }

    /** Marks a stage whose action reports its own failures. */
    static void ignore(@SuppressWarnings("unused") CompletableFuture<?> stage) {}
}
