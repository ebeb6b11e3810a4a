package io.github.crossqueue;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A {@link Sender} for unit tests, which keeps what is sent and needs no broker. Everything is encoded and checked as
 * it would be in production. It is thread-safe.
 */
public final class RecordingSender implements Sender {
    private final Transport transport;
    private final List<Plan> plans = Collections.synchronizedList(new ArrayList<>());
    private volatile @Nullable CrossqueueException failure;

    /** Records messages for RabbitMQ, which needs no other setting. */
    public RecordingSender() {
        this(Transport.RABBITMQ);
    }

    /** Records messages for the broker that production uses, so that its rules apply. */
    public RecordingSender(Transport transport) {
        this.transport = transport;
    }

    @Override
    public Transport transport() {
        return transport;
    }

    @Override
    public CompletableFuture<Void> send(Plan plan) {
        CrossqueueException failing = failure;
        if (failing != null) {
            return CompletableFuture.failedFuture(failing);
        }
        plans.add(plan);
        return CompletableFuture.completedFuture(null);
    }

    /** Makes later sends fail, unrecorded, until it is called with null. */
    public void failWith(@Nullable CrossqueueException failure) {
        this.failure = failure;
    }

    /** The sends so far, in order. */
    public List<Plan> plans() {
        return List.copyOf(plans);
    }

    /** The tasks and jobs sent so far, decoded as a worker would get them. */
    public List<Envelope> sent() {
        return plans().stream()
                .flatMap(plan -> plan.steps().stream())
                .flatMap(step -> step instanceof Step.Carrying message ? Stream.of(Envelope.decode(message)) : null)
                .toList();
    }

    /** Forgets the sends so far. */
    public void clear() {
        plans.clear();
    }
}
