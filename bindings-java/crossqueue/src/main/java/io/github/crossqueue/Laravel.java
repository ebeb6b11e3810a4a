package io.github.crossqueue;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Dispatches jobs to Laravel's workers. Make one for the application and share it between threads. It connects when
 * first used, and reconnects by itself.
 *
 * <pre>{@code
 * try (Laravel laravel = Laravel.builder().broker("redis://localhost").prefix("shop-database-").build()) {
 *     laravel.dispatch(Job.of("App\\Jobs\\SendInvoice").property("orderId", 42).tries(3));
 * }
 * }</pre>
 */
public final class Laravel implements AutoCloseable {
    /** The core's client, or only its encoder when there is a carrier. */
    private final Handle core;

    private final @Nullable Carrier carrier;
    private final List<SendHook> hooks;

    private Laravel(Handle core, @Nullable Carrier carrier, List<SendHook> hooks) {
        this.hooks = List.copyOf(hooks);
        this.core = core;
        this.carrier = carrier;
    }

    /** Starts on a client's settings. */
    public static Builder builder() {
        return new Builder();
    }

    /**
     * Dispatches a job, and returns its uuid once the broker has stored it.
     *
     * @throws CrossqueueException if it was not stored, or may not have been: see {@link CrossqueueException#outcome}
     */
    public String dispatch(Job job) {
        return hooks.isEmpty() ? dispatchNow(job) : new Hooked(job).send(hooks);
    }

    private String dispatchNow(Job job) {
        if (carrier == null) {
            return core.run(Native::laravelDispatch, job.description).awaitStored();
        }
        Plan plan = encode(job);
        carrier.send(plan);
        return plan.id();
    }

    /**
     * As {@link #dispatch}, with the same guarantee, but many can be in flight. The values are read before it returns.
     * It blocks only while the send queue is full. Cancelling the future does not take the job back.
     */
    public CompletableFuture<String> dispatchAsync(Job job) {
        return hooks.isEmpty() ? dispatchNowAsync(job) : new Hooked(job).sendAsync(hooks);
    }

    private CompletableFuture<String> dispatchNowAsync(Job job) {
        return Futures.start(() -> {
            if (carrier == null) {
                return core.start(Native::laravelDispatch, job.description).whenStored();
            }
            Plan plan = encode(job);
            return carrier.sendAsync(plan, plan.id());
        });
    }

    /**
     * Logs in to the broker on a new connection, and sends nothing.
     *
     * @return whether the broker was asked, which it is not through a {@link Sender}
     * @throws CrossqueueException if it would not take jobs now
     */
    public boolean checkHealth(Duration timeout) {
        if (carrier == null) {
            core.run(Native::laravelCheckHealth, Fields.seconds(timeout)).await();
        }
        return carrier == null;
    }

    private Plan encode(Job job) {
        return core.call(Native::laravelEncode, 0, job.description, Plans::read);
    }

    /**
     * Waits for the dispatches in flight, then disconnects. Later calls fail with {@link ClosedException}. A JVM can
     * exit without it, but dispatches that have not completed are then lost.
     */
    @Override
    public void close() {
        if (carrier == null) {
            core.close(Native::laravelClose);
        } else {
            core.release();
            carrier.close();
        }
    }

    private final class Hooked extends HookedSend<String> {
        private final Job job;

        Hooked(Job job) {
            super("laravel", job.name(), id -> id);
            this.job = job;
        }

        @Override
        String now() {
            return dispatchNow(job);
        }

        @Override
        CompletableFuture<String> nowAsync() {
            return dispatchNowAsync(job);
        }

        @Override
        Encoded<String> encode(Hold hold) {
            if (carrier == null) {
                Reply reply = core.call(Native::laravelHold, job.description);
                return Encoded.inCore(reply.text(), core, Native::laravelDeliver, core.adopt(reply.number()));
            }
            Plan plan = Laravel.this.encode(job);
            return new Encoded<>(plan.id(), () -> carrier.sendAsync(plan, plan.id()), () -> {});
        }
    }

    /** The settings of a {@link Laravel} client. They must agree with the app's. */
    public static final class Builder extends ProducerBuilder<Builder> {
        private Builder() {}

        /** The app's {@code database.redis.options.prefix}. Redis needs it, even when it is empty: a wrong guess is silent. */
        public Builder prefix(String prefix) {
            return option("prefix", prefix);
        }

        /** The app's {@code APP_KEY}, which encrypts and signs jobs. */
        public Builder appKey(String key) {
            return option("appKey", key);
        }

        /** The app's {@code app.cipher}, such as {@code aes-256-gcm}. */
        public Builder cipher(String cipher) {
            return option("cipher", cipher);
        }

        /** The PHP class of the instants in an {@link ObjectJob}. */
        public Builder dateClass(String phpClass) {
            return option("dateClass", phpClass);
        }

        /**
         * Makes the client, without connecting.
         *
         * @throws ConfigurationException if a setting is wrong
         */
        public Laravel build() {
            return sender == null
                    ? new Laravel(Handle.open(Native::laravelOpen, options, mapper), null, hooks)
                    : new Laravel(open(Native::laravelEncoderOpen, sender.transport()), new Carrier(sender), hooks);
        }

        /** Makes an encoder, for sending with a client of your own. It takes no connection settings. */
        public Encoder<Job> encoder(Transport transport) {
            return new Encoder<>(
                    open(Native::laravelEncoderOpen, transport), Native::laravelEncode, job -> job.description);
        }
    }
}
