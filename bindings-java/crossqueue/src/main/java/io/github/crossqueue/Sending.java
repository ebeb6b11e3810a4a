package io.github.crossqueue;

import java.util.concurrent.CancellationException;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** One send, as a {@link SendHook} sees it. Use it only during the hook's call. */
public sealed interface Sending permits HookedSend {
    /** {@code celery} or {@code laravel}. */
    String framework();

    /** The name of the task or job, or else {@code chain}, {@code group} or {@code chord}. */
    String name();

    /** Adds a header to each Celery task that has none of that name. A Laravel job is left as it is. */
    void header(String name, String value);

    /**
     * Calls {@code listener} once, with the id if the send was stored and otherwise with the failure, before the caller
     * learns of it. A discarded send fails with {@link CancellationException}. What the listener throws is logged.
     */
    void whenDone(BiConsumer<@Nullable String, @Nullable Throwable> listener);

    /**
     * Has the work encoded and checked now, and sent only when the hold is released. The call that sends it returns
     * without waiting for the broker.
     *
     * @throws IllegalStateException if another hook holds it already
     */
    Hold hold();
}
