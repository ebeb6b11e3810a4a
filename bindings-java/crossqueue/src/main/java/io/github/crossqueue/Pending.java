package io.github.crossqueue;

import java.lang.ref.Reference;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An operation that the core has begun, and will complete exactly once. */
final class Pending {
    /** The token that tells the core to keep the result for this thread. */
    private static final long BLOCKING = -1;

    /** Only this class waits on it, so the poller may complete it. */
    private final CompletableFuture<Reply> completion = new CompletableFuture<>();

    /** Keeps the handles in use from being cleaned while the operation runs. */
    private final Handle owner;

    private final @Nullable Object request;

    private final Reply accepted;

    Pending(Handle owner, Native.Operation operation, @Nullable Object request, boolean blocking) {
        this.owner = owner;
        this.request = request;
        if (blocking && mayBlockInTheCore(Thread.currentThread())) {
            accepted = owner.call(operation, BLOCKING, request, Reply::detached);
            awaitBriefly();
        } else {
            accepted = begin(owner, operation, request);
        }
    }

    /** A virtual thread would pin its carrier there. Java 17 has no {@code isVirtual}. */
    private static boolean mayBlockInTheCore(Thread thread) {
        return !thread.isInterrupted() && !thread.getClass().getName().endsWith("VirtualThread");
    }

    /** Spares a quick operation the way through the poller. */
    private void awaitBriefly() {
        byte[] reply;
        try {
            reply = Native.awaitBriefly();
        } catch (OutOfMemoryError e) {
            // The core has kept the reply, and the poller asks until the heap has room.
            reply = null;
        }
        if (reply == null || reply.length == 0) {
            begin(Handle.NONE, Native::reportLater, null);
        } else {
            complete(new Reply(reply, 0));
        }
    }

    private Reply begin(Handle target, Native.Operation operation, @Nullable Object description) {
        long token = Completions.expect(this);
        try {
            return target.call(operation, token, description, Reply::detached);
        } catch (RuntimeException | Error e) {
            Completions.forget(token);
            throw e;
        }
    }

    /** What the core answered at once. */
    Reply accepted() {
        return accepted;
    }

    void complete(Reply reply) {
        try {
            completion.complete(reply);
        } finally {
            Reference.reachabilityFence(owner);
            Reference.reachabilityFence(request);
        }
    }

    /** Waits in Java, so that a virtual thread is not pinned, and throws on this thread, so that the trace is of use. */
    Reply await() {
        return Futures.await(completion, Outcome.NOT_STORED, null).checked();
    }

    /** As {@link #await}, for a send, which goes on if the wait is interrupted. */
    Reply awaitSend(@Nullable String id) {
        return Futures.await(completion, Outcome.UNKNOWN, id).checked();
    }

    /** For a send that answered with its id and whether the queue is full: waits until it is stored. */
    String awaitStored() {
        String id = accepted.text();
        awaitSend(id);
        return id;
    }

    /** As {@link #awaitStored}, but it waits only if the queue is full. */
    CompletableFuture<String> whenStored() {
        String id = acceptedId();
        return future(stored -> id);
    }

    /** The id of such a send, once there is room for another. */
    String acceptedId() {
        String id = accepted.text();
        pauseIf(accepted.flag());
        return id;
    }

    /** For a wait that answered with an id, whose release ends it: an interrupt leaves nothing behind. */
    Reply awaitOrAbandon() {
        try {
            return await();
        } finally {
            Native.release(accepted.number());
        }
    }

    /** The future of such a wait, which ends when the future is cancelled. */
    <T extends @Nullable Object> CompletableFuture<T> cancellable(Function<Reply, T> read) {
        long wait = accepted.number();
        CompletableFuture<T> future = future(read);
        Futures.ignore(future.whenComplete((value, failure) -> Native.release(wait)));
        return future;
    }

    /** Holds the caller back while the send queue is over its bound. The future reports the outcome either way. */
    void pauseIf(boolean queueIsFull) {
        if (queueIsFull) {
            // Not even an interrupt lets it past, or an interrupted loop would fill memory. The deadline bounds it.
            completion.join();
        }
    }

    /** A future for the user, which completes on a callback thread. */
    <T extends @Nullable Object> CompletableFuture<T> future(Function<Reply, T> read) {
        CompletableFuture<T> future = new CompletableFuture<>();
        Futures.ignore(completion.thenAccept(reply -> Completions.callBack(() -> {
            try {
                future.complete(read.apply(reply.checked()));
            } catch (RuntimeException | Error e) {
                future.completeExceptionally(e);
            }
        })));
        return future;
    }
}
