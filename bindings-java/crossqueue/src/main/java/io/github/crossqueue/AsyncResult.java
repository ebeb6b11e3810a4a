package io.github.crossqueue;

import java.lang.reflect.Type;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The result of a task or workflow, now or to come. It is thread-safe, and works while its client is open.
 *
 * <p>Untyped, a result is made of {@code Boolean}, {@code Long}, {@code BigInteger}, {@code Double}, {@code String},
 * {@code List}, {@code Map}, {@code BigDecimal}, {@code OffsetDateTime}, {@code LocalDate}, {@code LocalTime},
 * {@code LocalDateTime}, {@code UUID}, {@code byte[]} and null.
 */
public final class AsyncResult {
    private final Handle client;
    private final String id;

    /** What names it to the core: plain data for a task, or a handle on a workflow or on an rpc:// reply. */
    private final Object reference;

    private final @Nullable Hold hold;

    AsyncResult(Handle client, String id, Object reference) {
        this(client, id, reference, null);
    }

    private AsyncResult(Handle client, String id, Object reference, @Nullable Hold hold) {
        this.hold = hold;
        this.client = client;
        this.id = id;
        this.reference = reference;
    }

    static AsyncResult read(Handle client, Reply reply) {
        String id = reply.text();
        Object reference = reply.value();
        return new AsyncResult(
                client, id, reference instanceof Long held ? client.adopt(held) : reference == null ? id : reference);
    }

    /** The same result, of a send that is held back. */
    AsyncResult heldBy(Hold hold) {
        return new AsyncResult(client, id, reference, hold);
    }

    /** The id of the task or group, or of the last step of a chain or chord. */
    public String id() {
        return id;
    }

    /** The results of a chain's steps, of a group's members, or of a chord's group and body. A task has none. */
    public List<AsyncResult> parts() {
        Reply reply = client.call(Native::celeryParts, reference);
        return Stream.generate(() -> read(client, reply)).limit(reply.number()).toList();
    }

    /**
     * Waits for the return value. That of a group is the list of its members'.
     *
     * @throws TaskFailedException as soon as the task, or any step on the way to it, has failed or been revoked
     * @throws DeadlineExceededException if it has not finished in time; it can be waited for again
     * @throws ConfigurationException at once, if the client has no backend
     */
    public @Nullable Object get(Duration timeout) {
        return await(timeout).value();
    }

    private Reply await(Duration timeout) {
        if (hold != null) {
            hold.checkMayWait();
        }
        return watch(timeout, true).awaitOrAbandon();
    }

    /**
     * As {@link #get(Duration)}, converted to {@code type}: a number, a time, an enum, an array, a record (whose
     * {@code orderId} also takes {@code order_id}) or, with a mapper, a class of your own.
     *
     * @throws InvalidMessageException if the value does not convert exactly
     */
    public <T> @Nullable T get(Class<T> type, Duration timeout) {
        return client.conversion().to(type, await(timeout), "result");
    }

    @Nullable
    Object getAs(Type type, Duration timeout) {
        return client.conversion().to(type, await(timeout), "result");
    }

    /** As {@link #get(Duration)}, without blocking. Cancelling the future ends the wait, and not the task. */
    public CompletableFuture<@Nullable Object> getAsync(Duration timeout) {
        return getAsync(Object.class, timeout);
    }

    /** As {@link #get(Class, Duration)}, without blocking. */
    public <T> CompletableFuture<@Nullable T> getAsync(Class<T> type, Duration timeout) {
        return whenReady(timeout, reply -> client.conversion().to(type, reply, "result"));
    }

    /** As {@link #getAsync(Class, Duration)}, for a generic type that reflection gave, such as {@code List<Order>}. */
    public CompletableFuture<@Nullable Object> getAsync(Type type, Duration timeout) {
        return whenReady(timeout, reply -> client.conversion().to(type, reply, "result"));
    }

    private <T extends @Nullable Object> CompletableFuture<T> whenReady(Duration timeout, Function<Reply, T> read) {
        return Futures.start(() -> watch(timeout, false).cancellable(read));
    }

    private Pending watch(Duration timeout, boolean blocking) {
        return client.start(
                Native::celeryWait, Fields.of("result", reference).with("timeout", Fields.seconds(timeout)), blocking);
    }

    /** What workers last reported on the task {@link #id()}, without waiting for it to finish. */
    public TaskState state() {
        return new TaskState(client.run(Native::celeryState, id).await(), client.conversion());
    }

    /** Starts listening for each state of the task {@link #id()}, such as its progress. */
    public Updates updates() {
        return new Updates(client.adopt(client.call(Native::celeryWatch, id).number()));
    }

    /** Deletes the stored results of all of it. */
    public void forget() {
        client.run(Native::celeryForget, reference).await();
    }

    /** Tells the running workers not to start any of it. They remember that in memory only. */
    public void revoke() {
        revoke(Fields.NONE);
    }

    /** As {@link #revoke()}, and also ends what has started, with {@code SIGTERM}. */
    public void terminate() {
        revoke(Fields.of("terminate", true));
    }

    /** As {@link #terminate()}, with a signal such as {@code SIGKILL}. */
    public void terminate(String signal) {
        revoke(Fields.of("terminate", true).with("signal", signal));
    }

    private void revoke(Fields options) {
        client.run(Native::celeryRevoke, Fields.of("result", reference).with("options", options))
                .awaitSend(id);
    }

    @Override
    public String toString() {
        return "AsyncResult[" + id + "]";
    }
}
