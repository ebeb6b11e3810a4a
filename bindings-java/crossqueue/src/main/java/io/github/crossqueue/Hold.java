package io.github.crossqueue;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A send that is encoded and waits for a transaction to end. Release or discard it after the call that sends has
 * returned; whichever comes first counts. Neither does anything if the work was refused.
 *
 * <p>Until then, the thread that sent it cannot wait for it: that would never end, so it throws instead.
 */
public final class Hold {
    private record Ends(Supplier<CompletableFuture<Void>> release, Runnable discard) {}

    private final Thread owner = Thread.currentThread();
    private final AtomicReference<@Nullable Ends> ends = new AtomicReference<>();

    Hold() {}

    void keep(Supplier<CompletableFuture<Void>> release, Runnable discard) {
        ends.set(new Ends(release, discard));
    }

    /**
     * Sends it. Sends keep the order in which they are released.
     *
     * @return what you must report: the outcome of a blocking send, whose caller has moved on. For an asynchronous
     *     send it is complete already, since the caller has a future of its own.
     */
    public CompletableFuture<Void> release() {
        Ends taken = ends.getAndSet(null);
        return taken == null ? CompletableFuture.completedFuture(null) : taken.release.get();
    }

    /** Drops it unsent, and cancels the caller's future if there is one. */
    public void discard() {
        Ends taken = ends.getAndSet(null);
        if (taken != null) {
            taken.discard.run();
        }
    }

    void checkMayWait() {
        if (ends.get() != null && Thread.currentThread().equals(owner)) {
            throw new IllegalStateException("this is sent when the transaction commits, so a wait inside the"
                    + " transaction would never end; wait after it, or send outside it");
        }
    }

    /** A future that applies {@link #checkMayWait}, as do the stages made from it. */
    final class Guarded<T extends @Nullable Object> extends CompletableFuture<T> {
        @Override
        public <U> CompletableFuture<U> newIncompleteFuture() {
            return new Guarded<>();
        }

        @Override
        public T join() {
            check();
            return super.join();
        }

        @Override
        public T get() throws InterruptedException, ExecutionException {
            check();
            return super.get();
        }

        @Override
        public T get(long timeout, TimeUnit unit) throws InterruptedException, ExecutionException, TimeoutException {
            check();
            return super.get(timeout, unit);
        }

        private void check() {
            if (!isDone()) {
                checkMayWait();
            }
        }
    }
}
