package io.github.crossqueue.servicebus;

import static java.util.stream.Collectors.groupingBy;

import io.github.crossqueue.DeadlineExceededException;
import io.github.crossqueue.Outcome;
import io.github.crossqueue.Plan;
import io.github.crossqueue.Step;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** One plan on its way, and the one place that decides its outcome. Thread-safe. */
final class Send {
    /** The plan's messages for one queue, in order. */
    record Part(Send send, String queue, List<Step.Enqueue> messages) {}

    private static final Failure LATE =
            Failure.of(DeadlineExceededException::new, "Service Bus did not answer within the timeout");

    private final String id;
    private final long deadline;
    private final List<Part> parts;
    private final CompletableFuture<Void> ending = new CompletableFuture<>();
    private final CompletableFuture<Void> alarm = new CompletableFuture<>();
    private Failure obstacle = LATE;
    private int uncheckedParts;
    private int unstored;
    /** Messages that Service Bus has, or may have. */
    private int written;

    Send(Plan plan, Duration timeout) {
        id = plan.id();
        deadline = System.nanoTime() + timeout.toNanos();
        parts =
                plan.steps().stream()
                        .map(Step.Enqueue.class::cast)
                        .collect(groupingBy(Step.Enqueue::entity))
                        .entrySet()
                        .stream()
                        .map(queue -> new Part(this, queue.getKey(), queue.getValue()))
                        .toList();
        uncheckedParts = parts.size();
        unstored = plan.steps().size();
    }

    /** Starts the clock. The future completes when the send is over, on a thread that must not be held up. */
    CompletableFuture<Void> start() {
        CompletableFuture<Void> unused =
                alarm.orTimeout(remaining().toNanos(), TimeUnit.NANOSECONDS).whenComplete((none, late) -> expire());
        return ending;
    }

    List<Part> parts() {
        return parts;
    }

    long bytes() {
        return parts.stream()
                .flatMap(part -> part.messages().stream())
                .mapToLong(message -> message.body().length)
                .sum();
    }

    Duration remaining() {
        return Duration.ofNanos(Math.max(0, deadline - System.nanoTime()));
    }

    synchronized boolean isOver() {
        return ending.isDone();
    }

    /** One part's queue exists and takes its messages. No part is sent until all have been checked. */
    synchronized void partChecked() {
        uncheckedParts--;
        notifyAll();
    }

    synchronized boolean isChecked() {
        return uncheckedParts == 0;
    }

    synchronized void awaitChecks() throws InterruptedException {
        while (!isChecked() && !isOver()) {
            wait();
        }
    }

    /** Asks to write one message. Once the caller has been told an outcome, the answer is no. */
    synchronized boolean beginWrite() {
        written++;
        obstacle = LATE;
        return !isOver();
    }

    /** A message for which {@link #beginWrite} was called is certainly not stored. */
    synchronized void undoWrite() {
        written--;
    }

    synchronized void stored() {
        unstored--;
        if (unstored == 0) {
            ending.complete(null);
            alarm.complete(null);
        }
    }

    /** Notes why the send is held up, to report that if its deadline comes first. */
    synchronized void heldUpBy(Failure failure) {
        obstacle = failure;
    }

    /** Ends the send, unless it is over. A plan that is partly stored has an unknown outcome. */
    synchronized void fail(Failure failure) {
        if (!isOver()) {
            ending.completeExceptionally(failure.toException(written > 0 ? Outcome.UNKNOWN : Outcome.NOT_STORED, id));
            alarm.complete(null);
            notifyAll();
        }
    }

    private synchronized void expire() {
        fail(obstacle);
    }
}
