package io.github.crossqueue.servicebus;

import com.azure.messaging.servicebus.ServiceBusMessage;
import com.azure.messaging.servicebus.ServiceBusMessageBatch;
import com.azure.messaging.servicebus.ServiceBusSenderAsyncClient;
import io.github.crossqueue.InternalException;
import io.github.crossqueue.InvalidInputException;
import io.github.crossqueue.Step;
import io.github.crossqueue.servicebus.Failure.Nature;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The messages that wait for one queue. One thread at a time sends them, a batch at a time, so they stay in order. */
final class Lane {
    /** Every tier takes a batch of this size. Premium takes larger messages, but only alone. */
    private static final int BATCH_BYTES = 256 * 1024;
    /** Enough for AMQP's framing, the message id, the scheduled time and a trace context. */
    private static final int MESSAGE_OVERHEAD = 768;

    private static final long FIRST_PAUSE_MILLIS = 50;
    private static final long LONGEST_PAUSE_MILLIS = 2000;

    private final String queue;
    private final Namespace namespace;
    private final Executor threads;
    private final boolean resendUnknown;

    private final Deque<Item> waiting = new ArrayDeque<>();
    private boolean draining;

    // Only the draining thread uses these.
    private long pauseMillis = FIRST_PAUSE_MILLIS;
    private int sendAlone;

    private static final class Item {
        final Send send;
        final Step.Enqueue message;
        /** On the first message of a part, until the part has been checked. */
        Send.@Nullable Part unchecked;

        Item(Send send, Step.Enqueue message, Send.@Nullable Part unchecked) {
            this.send = send;
            this.message = message;
            this.unchecked = unchecked;
        }
    }

    Lane(String queue, Namespace namespace, Executor threads, boolean resendUnknown) {
        this.queue = queue;
        this.namespace = namespace;
        this.threads = threads;
        this.resendUnknown = resendUnknown;
    }

    synchronized void add(Send.Part part) {
        for (int index = 0; index < part.messages().size(); index++) {
            waiting.add(new Item(part.send(), part.messages().get(index), index == 0 ? part : null));
        }
        if (!draining) {
            draining = true;
            threads.execute(this::drain);
        }
    }

    private void drain() {
        for (Item first = nextOrStop(); first != null; first = nextOrStop()) {
            try {
                advance(first.send);
            } catch (InterruptedException | RuntimeException | LinkageError unexpected) {
                String message = "the Service Bus sender failed: " + unexpected;
                first.send.fail(new Failure(InternalException::new, message, Nature.BROKEN, unexpected));
            }
        }
    }

    /** Opens the link apart from sending, as only then is a failure known to have written nothing. */
    private void advance(Send first) throws InterruptedException {
        ServiceBusSenderAsyncClient client;
        try {
            client = namespace.client(queue);
        } catch (IllegalArgumentException | IllegalStateException error) {
            first.fail(Failure.misconfigured(error, queue));
            return;
        }
        ServiceBusMessageBatch batch;
        try {
            batch = client.createMessageBatch()
                    .timeout(first.remaining())
                    .blockOptional()
                    .orElseThrow();
        } catch (RuntimeException error) {
            cannotOpen(Failure.from(error, queue));
            return;
        }
        List<Item> items = fill(batch);
        if (!items.isEmpty()) {
            transfer(client, batch, items);
        }
    }

    private void cannotOpen(Failure failure) throws InterruptedException {
        if (!failure.nature().isPassing()) {
            everyWaiting().forEach(item -> item.send.fail(failure));
        } else if (failure.cause() != null) {
            // One with no cause is our own deadline, which says less than an earlier failure did.
            everyWaiting().forEach(item -> item.send.heldUpBy(failure));
            pause();
        }
    }

    private List<Item> fill(ServiceBusMessageBatch batch) throws InterruptedException {
        int capacity = batch.getMaxSizeInBytes() - batch.getSizeInBytes() - MESSAGE_OVERHEAD;
        List<Item> items = new ArrayList<>();
        long bytes = 0;
        for (Item item = next(); item != null; item = next()) {
            if (item.unchecked != null) {
                check(item.unchecked, capacity, batch.getMaxSizeInBytes());
                item.unchecked = null;
                continue;
            }
            bytes += item.message.body().length + MESSAGE_OVERHEAD;
            if (items.isEmpty()) {
                item.send.awaitChecks();
            } else if (sendAlone > 0 || bytes > Math.min(capacity, BATCH_BYTES) || !mayJoin(items.get(0), item)) {
                break;
            }
            if (!item.send.beginWrite()) {
                continue;
            }
            if (!batch.tryAddMessage(toMessage(item.message))) {
                throw new IllegalStateException("the SDK found no room for a message in its batch");
            }
            items.add(take());
        }
        return items;
    }

    /** The SDK copies the first message's scheduled time onto the whole batch. */
    private static boolean mayJoin(Item first, Item item) {
        return item.send.isChecked() && (first.message.scheduledAt() == null || item.message.scheduledAt() != null);
    }

    private void check(Send.Part part, int capacity, int limit) {
        int largest = part.messages().stream()
                .mapToInt(message -> message.body().length)
                .max()
                .orElse(0);
        if (largest <= capacity) {
            part.send().partChecked();
            return;
        }
        String message = "the message has " + largest + " bytes, and the queue \"" + queue + "\" takes " + capacity
                + " (its limit of " + limit + ", less framing): compress it, or send a reference to the data";
        part.send().fail(Failure.of(InvalidInputException::new, message));
    }

    private static ServiceBusMessage toMessage(Step.Enqueue step) {
        ServiceBusMessage message = new ServiceBusMessage(step.body()).setMessageId(step.messageId());
        Instant due = step.scheduledAt();
        return due == null ? message : message.setScheduledEnqueueTime(due.atOffset(ZoneOffset.UTC));
    }

    private void transfer(ServiceBusSenderAsyncClient client, ServiceBusMessageBatch batch, List<Item> items)
            throws InterruptedException {
        Duration longest = Collections.max(
                items.stream().map(item -> item.send.remaining()).toList());
        sendAlone = Math.max(0, sendAlone - 1);
        try {
            client.sendMessages(batch).timeout(longest).block();
        } catch (RuntimeException error) {
            // The SDK reports its timeout as the link's last refusal, so an error past the deadline proves nothing.
            if (items.stream().anyMatch(item -> !item.send.remaining().isZero())) {
                notAccepted(items, Failure.from(error, queue));
            }
            return;
        }
        pauseMillis = FIRST_PAUSE_MILLIS;
        items.forEach(item -> item.send.stored());
    }

    private void notAccepted(List<Item> items, Failure failure) throws InterruptedException {
        Nature nature = failure.nature();
        if (!nature.leavesDoubt()) {
            items.forEach(item -> item.send.undoWrite());
        }
        if (nature == Nature.REFUSED_AS_BATCH && items.size() > 1) {
            // One message may be at fault, or the queue is partitioned by message id and takes no batches.
            sendAlone = items.size();
            putBack(items);
        } else if (nature == Nature.BUSY || (nature == Nature.INTERRUPTED && resendUnknown)) {
            putBack(items);
            everyWaiting().forEach(item -> item.send.heldUpBy(failure));
            pause();
        } else {
            items.forEach(item -> item.send.fail(failure));
        }
    }

    private void pause() throws InterruptedException {
        Thread.sleep(pauseMillis);
        pauseMillis = Math.min(2 * pauseMillis, LONGEST_PAUSE_MILLIS);
    }

    /** The first message that someone still waits for. */
    private synchronized @Nullable Item next() {
        while (!waiting.isEmpty() && waiting.element().send.isOver()) {
            waiting.remove();
        }
        return waiting.peek();
    }

    private synchronized @Nullable Item nextOrStop() {
        Item item = next();
        draining = item != null;
        return item;
    }

    private synchronized Item take() {
        return waiting.remove();
    }

    private synchronized void putBack(List<Item> items) {
        for (int index = items.size() - 1; index >= 0; index--) {
            waiting.addFirst(items.get(index));
        }
    }

    private synchronized List<Item> everyWaiting() {
        return List.copyOf(waiting);
    }
}
