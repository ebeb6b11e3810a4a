package io.github.crossqueue;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Sends tasks to Celery workers, and reads their results. Make one for the application and share it between threads.
 * It connects when first used, and reconnects by itself.
 *
 * <pre>{@code
 * try (Celery celery = Celery.builder().broker("amqp://localhost").backend("redis://localhost").build()) {
 *     Object sum = celery.send(Task.named("tasks.add").args(2, 3)).get(Duration.ofSeconds(10));
 * }
 * }</pre>
 */
public final class Celery implements AutoCloseable {
    private final Handle client;
    private final @Nullable Carrier carrier;
    private final List<SendHook> hooks;

    private Celery(Handle client, @Nullable Carrier carrier, List<SendHook> hooks) {
        this.hooks = List.copyOf(hooks);
        this.client = client;
        this.carrier = carrier;
    }

    /** Starts on a client's settings. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Sends a task or workflow, and returns once the broker has stored it.
     *
     * @throws CrossqueueException if it was not stored, or may not have been: see {@link CrossqueueException#outcome}
     */
    public AsyncResult send(Work work) {
        return hooks.isEmpty() ? sendNow(work) : new Hooked(work).send(hooks);
    }

    private AsyncResult sendNow(Work work) {
        Pending pending = begin(work, true);
        AsyncResult result = AsyncResult.read(client, pending.accepted());
        if (carrier == null) {
            pending.awaitSend(result.id());
        } else {
            carrier.send(prepared(pending));
        }
        return result;
    }

    /**
     * As {@link #send}, with the same guarantee, but many can be in flight. The values are read before it returns. It
     * blocks only while the send queue is full, or to store a workflow's backend keys ahead of a {@link Sender}.
     * Cancelling the future does not take the send back.
     */
    public CompletableFuture<AsyncResult> sendAsync(Work work) {
        return hooks.isEmpty() ? sendNowAsync(work) : new Hooked(work).sendAsync(hooks);
    }

    private CompletableFuture<AsyncResult> sendNowAsync(Work work) {
        return Futures.start(() -> {
            Pending pending = begin(work, false);
            AsyncResult result = AsyncResult.read(client, pending.accepted());
            if (carrier != null) {
                return carrier.sendAsync(prepared(pending), result);
            }
            pending.pauseIf(pending.accepted().flag());
            return pending.future(stored -> result);
        });
    }

    private Pending begin(Work work, boolean blocking) {
        return client.start(carrier == null ? Native::celerySend : Native::celeryPrepare, work.description, blocking);
    }

    private static Plan prepared(Pending pending) {
        pending.await();
        return Plans.read(pending.accepted());
    }

    /**
     * Implements an interface whose methods are marked {@link CeleryTask}.
     *
     * @param resultTimeout how long a method waits for its task's result, unless it sets its own
     * @throws ConfigurationException if a method cannot stand for a task
     */
    public <T> T proxy(Class<T> tasks, Duration resultTimeout) {
        return TaskProxy.create(this, tasks, resultTimeout);
    }

    /**
     * Logs in to the broker and the Redis backend, each on a new connection, and sends nothing.
     *
     * @return whether the broker was asked, which it is not through a {@link Sender}
     * @throws CrossqueueException if either would not take work now
     */
    public boolean checkHealth(Duration timeout) {
        client.run(Native::celeryCheckHealth, Fields.seconds(timeout)).await();
        return carrier == null;
    }

    /** The result of the task with this id, whoever sent it. */
    public AsyncResult result(String taskId) {
        return new AsyncResult(client, requireNonNull(taskId, "taskId"), taskId);
    }

    /** The result of a group that Crossqueue sent, or that Python saved with {@code GroupResult.save}. */
    public AsyncResult groupResult(String groupId) {
        return AsyncResult.read(
                client, client.run(Native::celeryRestoreGroup, groupId).await());
    }

    /** The names of the workers that answer within {@code window}, which is waited out in full. */
    public List<String> ping(Duration window) {
        return names(ask(Native::celeryPing, window));
    }

    /** The task names of each worker that answers within {@code window}, which is waited out in full. */
    public Map<String, List<String>> registered(Duration window) {
        Map<String, List<String>> tasks = new LinkedHashMap<>();
        Received.asMap(ask(Native::celeryRegistered, window))
                .forEach((worker, names) -> tasks.put(worker, names(names)));
        return tasks;
    }

    private @Nullable Object ask(Native.Operation command, Duration window) {
        return client.start(command, Fields.seconds(window)).await().value();
    }

    private static List<String> names(@Nullable Object list) {
        return Received.asList(list).stream().map(String::valueOf).toList();
    }

    /**
     * Waits for the sends in flight, then disconnects. Waits for results, and later calls, fail with
     * {@link ClosedException}. A JVM can exit without it, but sends that have not completed are then lost.
     */
    @Override
    public void close() {
        try (carrier) {
            client.close(Native::celeryClose);
        }
    }

    private final class Hooked extends HookedSend<AsyncResult> {
        private final Work work;

        Hooked(Work work) {
            super("celery", work instanceof Task task ? task.name() : work.description.first().name, AsyncResult::id);
            this.work = work;
        }

        @Override
        AsyncResult now() {
            return sendNow(withHeaders(work));
        }

        @Override
        CompletableFuture<AsyncResult> nowAsync() {
            return sendNowAsync(withHeaders(work));
        }

        @Override
        Encoded<AsyncResult> encode(Hold hold) {
            Reply reply = client.call(Native::celeryHold, withHeaders(work).description);
            AsyncResult result = AsyncResult.read(client, reply).heldBy(hold);
            Handle plan = client.adopt(reply.number());
            return carrier == null
                    ? Encoded.inCore(result, client, Native::celeryDeliver, plan)
                    : new Encoded<>(
                            result,
                            () -> carrier.sendAsync(prepared(client.start(Native::celeryPrepareHeld, plan)), result),
                            plan::release);
        }
    }

    /** The settings of a {@link Celery} client. They must agree with the workers', and have Celery's defaults. */
    public static final class Builder extends ProducerBuilder<Builder> {
        private Builder() {}

        /** The workers' {@code result_backend}: a Redis URL, or {@code rpc://}. */
        public Builder backend(String url) {
            return option("backend", url);
        }

        /** The {@code global_keyprefix} of the result backend. */
        public Builder backendKeyPrefix(String prefix) {
            return option("backendKeyPrefix", prefix);
        }

        /** The workers' {@code result_expires}. */
        public Builder resultExpires(Duration lifetime) {
            return option("resultExpires", lifetime);
        }

        /** Whether typed values, such as decimals and instants, are sent as text, for tasks that expect strings. */
        public Builder plainValues(boolean plain) {
            return option("plainValues", plain);
        }

        /** RabbitMQ's {@code consumer_timeout}, which no worker may hold an eta past. */
        public Builder consumerTimeout(Duration timeout) {
            return option("consumerTimeout", timeout);
        }

        /** The {@code global_keyprefix} of a Redis broker. */
        public Builder keyPrefix(String prefix) {
            return option("keyPrefix", prefix);
        }

        /** The workers' {@code priority_steps} on Redis. */
        public Builder prioritySteps(int... steps) {
            return option("prioritySteps", steps.clone());
        }

        /** The workers' {@code sep} on Redis. */
        public Builder prioritySeparator(String separator) {
            return option("prioritySeparator", separator);
        }

        /** The workers' {@code visibility_timeout} on Redis, or how long they keep a lock on Service Bus. */
        public Builder visibilityTimeout(Duration timeout) {
            return option("visibilityTimeout", timeout);
        }

        /** The workers' {@code queue_name_prefix} on Service Bus. */
        public Builder queueNamePrefix(String prefix) {
            return option("queueNamePrefix", prefix);
        }

        /** What the workers make of a dot in the name of a Service Bus queue. */
        public Builder dottedQueueNames(DottedQueueNames rule) {
            return option("dottedQueueNames", rule.name().toLowerCase(Locale.ROOT));
        }

        /** The name that workers log as the sender. */
        public Builder origin(String name) {
            return option("origin", name);
        }

        /** For an {@link #encoder}: the queue, which you consume, for {@code rpc://} results. */
        public Builder replyTo(String queue) {
            return option("replyTo", queue);
        }

        /** Sends the tasks that match a name or a {@code *} pattern to a queue, as {@code task_routes} does. */
        public Builder route(String taskPattern, String queue) {
            options = options.withEntry("routes", taskPattern, queue);
            return this;
        }

        /**
         * Makes the client, without connecting.
         *
         * @throws ConfigurationException if a setting is wrong
         */
        public Celery build() {
            return sender == null
                    ? new Celery(Handle.open(Native::celeryOpen, options, mapper), null, hooks)
                    : new Celery(open(Native::celeryOpen, sender.transport()), new Carrier(sender), hooks);
        }

        /** Makes an encoder, for sending with a client of your own. It takes no connection settings. */
        public Encoder<Work> encoder(Transport transport) {
            return new Encoder<>(
                    open(Native::celeryEncoderOpen, transport), Native::celeryEncode, work -> work.description);
        }
    }
}
