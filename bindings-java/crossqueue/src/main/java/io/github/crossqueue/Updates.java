package io.github.crossqueue;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** A task's states, as they come. Read until one {@linkplain TaskState#isReady is ready}, then close it. */
public final class Updates implements AutoCloseable {
    private final Handle updates;

    Updates(Handle updates) {
        this.updates = updates;
    }

    /**
     * Waits for the next state.
     *
     * @throws DeadlineExceededException if none comes in time; it can be called again
     */
    public TaskState next(Duration timeout) {
        return read(start(timeout).awaitOrAbandon());
    }

    /** As {@link #next}, without blocking. */
    public CompletableFuture<TaskState> nextAsync(Duration timeout) {
        return Futures.start(() -> start(timeout).cancellable(this::read));
    }

    private Pending start(Duration timeout) {
        return updates.start(Native::updatesNext, Fields.seconds(timeout));
    }

    private TaskState read(Reply reply) {
        return new TaskState(reply, updates.conversion());
    }

    /** Stops listening. */
    @Override
    public void close() {
        updates.release();
    }
}
