package io.github.crossqueue.servicebus;

import com.azure.core.credential.TokenCredential;
import com.azure.messaging.servicebus.ServiceBusClientBuilder;
import io.github.crossqueue.ClosedException;
import io.github.crossqueue.ConfigurationException;
import io.github.crossqueue.DeadlineExceededException;
import io.github.crossqueue.Outcome;
import io.github.crossqueue.Plan;
import io.github.crossqueue.Sender;
import io.github.crossqueue.Transport;
import io.github.crossqueue.WaitInterruptedException;
import java.net.URI;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;

/**
 * Carries a Celery client's tasks to workers on {@code azureservicebus://}, through Microsoft's SDK.
 *
 * <p>Messages for one queue keep their order, and those that wait together go in one batch. Only a message that was
 * never written, or that Service Bus refused as too busy, is tried again. It is thread-safe, connects on first use, and
 * is closed by the client that it is given to.
 */
public final class ServiceBusSender implements Sender {
    private final Namespace namespace;
    private final Duration timeout;
    private final boolean resendUnknown;
    private final int maxQueuedBytes;
    private final Semaphore room;
    private final Executor threads = Executors.newCachedThreadPool(ServiceBusSender::daemon);
    private final Map<String, Lane> lanes = new HashMap<>();
    private final Map<Send, CompletableFuture<Void>> unfinished = new ConcurrentHashMap<>();
    private boolean closed;

    private ServiceBusSender(Builder builder) {
        namespace = new Namespace(builder.clients, builder.timeout);
        timeout = builder.timeout;
        resendUnknown = builder.resendUnknown;
        maxQueuedBytes = builder.maxQueuedBytes;
        room = new Semaphore(maxQueuedBytes, true);
    }

    /**
     * Signs in with a connection string, which needs only the Send right.
     *
     * @throws ConfigurationException if it cannot be read
     */
    public static Builder connectionString(String connectionString) {
        try {
            return clientBuilder(new ServiceBusClientBuilder().connectionString(connectionString.strip()));
        } catch (IllegalArgumentException quotingTheKey) {
            throw misconfigured("the connection string must read "
                    + "Endpoint=sb://NAME.servicebus.windows.net/;SharedAccessKeyName=POLICY;SharedAccessKey=KEY");
        }
    }

    /**
     * Signs in with Microsoft Entra ID.
     *
     * @param namespace such as {@code shop.servicebus.windows.net}, or its endpoint's URL
     * @throws ConfigurationException if that names no host
     */
    public static Builder credential(String namespace, TokenCredential credential) {
        try {
            String name = namespace.strip();
            String host =
                    URI.create(name.contains("://") ? name : "sb://" + name).getHost();
            return clientBuilder(new ServiceBusClientBuilder().credential(host == null ? "" : host, credential));
        } catch (IllegalArgumentException unreadable) {
            throw misconfigured("the namespace must be a host name, such as NAME.servicebus.windows.net");
        }
    }

    /**
     * Uses your own builder, for WebSockets, a proxy or a custom endpoint. The sender takes it over and turns its
     * retries off, so build no other client from it.
     */
    public static Builder clientBuilder(ServiceBusClientBuilder clients) {
        return new Builder(clients);
    }

    @Override
    public Transport transport() {
        return Transport.SERVICE_BUS;
    }

    /** Waits, up to the timeout, while {@link Builder#maxQueuedBytes} are on their way. */
    @Override
    public CompletableFuture<Void> send(Plan plan) {
        if (plan.steps().isEmpty()) {
            return CompletableFuture.completedFuture(null);
        }
        Send send = new Send(plan, timeout);
        // A plan that is larger than the whole queue goes alone.
        int bytes = (int) Math.min(send.bytes(), maxQueuedBytes);
        try {
            if (!room.tryAcquire(bytes, send.remaining().toNanos(), TimeUnit.NANOSECONDS)) {
                String message = "the send queue stayed full: Service Bus is not keeping up";
                return CompletableFuture.failedFuture(
                        new DeadlineExceededException(message, Outcome.NOT_STORED, plan.id(), null));
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            String message = "interrupted while the send queue was full";
            return CompletableFuture.failedFuture(
                    new WaitInterruptedException(message, Outcome.NOT_STORED, plan.id(), interrupted));
        }
        return enqueue(send, bytes);
    }

    /** One lock gives every lane the same order of sends, which they rely on when they wait for each other. */
    private synchronized CompletableFuture<Void> enqueue(Send send, int bytes) {
        // A caller's continuation may block, so it runs on a thread of its own, with the room given back.
        CompletableFuture<Void> result = send.start()
                .whenComplete((none, failure) -> room.release(bytes))
                .whenCompleteAsync((none, failure) -> {}, threads);
        if (closed) {
            send.fail(Failure.of(ClosedException::new, "the Service Bus sender is closed"));
            return result;
        }
        unfinished.put(send, result);
        CompletableFuture<Void> unused = result.whenComplete((none, failure) -> unfinished.remove(send));
        for (Send.Part part : send.parts()) {
            lanes.computeIfAbsent(part.queue(), queue -> new Lane(queue, namespace, threads, resendUnknown))
                    .add(part);
        }
        return result;
    }

    /** Waits until each send has its outcome, which takes no longer than the timeout, then disconnects. */
    @Override
    public void close() {
        synchronized (this) {
            closed = true;
        }
        for (CompletableFuture<Void> result : unfinished.values()) {
            result.handle((none, failure) -> null).join();
        }
        namespace.close();
    }

    private static Thread daemon(Runnable work) {
        Thread thread = new Thread(work, "crossqueue-servicebus");
        thread.setDaemon(true);
        return thread;
    }

    private static ConfigurationException misconfigured(String message) {
        return new ConfigurationException(message, Outcome.NOT_STORED, null, null);
    }

    /** The settings of a sender. Not thread-safe. */
    public static final class Builder {
        private final ServiceBusClientBuilder clients;
        private Duration timeout = Duration.ofSeconds(30);
        private int maxQueuedBytes = 64 << 20;
        private boolean resendUnknown;

        private Builder(ServiceBusClientBuilder clients) {
            this.clients = clients;
        }

        /** How long a send may take, with connecting and waiting in line. The default is 30 seconds. */
        public Builder timeout(Duration timeout) {
            if (timeout.compareTo(Duration.ZERO) <= 0 || timeout.toDays() > 365) {
                throw misconfigured("timeout must be more than zero, and at most a year");
            }
            this.timeout = timeout;
            return this;
        }

        /** How much may be on its way before callers wait. The default is 64 MiB. */
        public Builder maxQueuedBytes(int maxQueuedBytes) {
            if (maxQueuedBytes <= 0) {
                throw misconfigured("maxQueuedBytes must be more than zero");
            }
            this.maxQueuedBytes = maxQueuedBytes;
            return this;
        }

        /**
         * Sends a message again when an error leaves its outcome unknown. The task may then run twice, unless the queue
         * has duplicate detection. Off by default.
         */
        public Builder resendUnknown(boolean resendUnknown) {
            this.resendUnknown = resendUnknown;
            return this;
        }

        /** Makes the sender, without connecting. */
        public ServiceBusSender build() {
            return new ServiceBusSender(this);
        }
    }
}
