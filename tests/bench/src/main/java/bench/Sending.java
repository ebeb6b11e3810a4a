package bench;

import bench.Queue.Broker;
import bench.Rounds.Cost;
import io.github.crossqueue.Canvas;
import io.github.crossqueue.Celery;
import io.github.crossqueue.Delivery;
import io.github.crossqueue.Envelope;
import io.github.crossqueue.Task;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Celery tasks, from Java values to stored by the broker, from one thread. */
final class Sending implements AutoCloseable {
    private final Broker broker;
    private final int bytes;
    private final Map<String, Object> payload;
    private final Queue queue;
    private final Celery celery;

    private Sending(Broker broker, int bytes) throws Exception {
        this.broker = broker;
        this.bytes = bytes;
        payload = Shape.NESTED.payload(bytes);
        queue = new Queue(broker);
        celery = Celery.builder().broker(broker.url).defaultQueue(queue.name).build();
        celery.send(task());
        queue.byHand.send(payload);
        Rounds.check("both tasks' data", takeData(), takeData());
    }

    static void pipelined() throws Exception {
        Table.begin("`sendAsync`, 300 B");
        for (Broker broker : Broker.values()) {
            try (Sending sending = new Sending(broker, 300);
                    Python python = new Python(broker.url, "")) {
                // The JVM counts its CPU time in steps of 10 ms, so a round must use many of them.
                sending.besidePython(python, broker == Broker.REDIS ? 150_000 : 60_000);
            }
        }
    }

    static void blocking() throws Exception {
        Table.begin("One blocking `send`, 300 B");
        for (Broker broker : Broker.values()) {
            try (Sending sending = new Sending(broker, 300)) {
                List<Cost> costs = sending.oneByOne(broker == Broker.REDIS ? 6000 : 1000);
                String peer = "Jackson, " + broker.blockingPeer;
                Table.times(
                        broker.title + ", median",
                        costs.get(0).median(),
                        peer,
                        costs.get(1).median());
                Table.times(
                        broker.title + ", p99",
                        costs.get(0).p99(),
                        peer,
                        costs.get(1).p99());
            }
        }
    }

    static void large() throws Exception {
        Table.begin("Larger tasks");
        for (Broker broker : Broker.values()) {
            for (int bytes : new int[] {4 << 10, 256 << 10}) {
                try (Sending sending = new Sending(broker, bytes)) {
                    sending.bothWays((broker == Broker.REDIS ? 24 << 20 : 12 << 20) / bytes);
                }
            }
        }
    }

    static void group() throws Exception {
        for (Broker broker : Broker.values()) {
            try (Sending sending = new Sending(broker, 300)) {
                sending.group(10_000);
            }
        }
    }

    /** The peer's tasks are loose ones, which lack only the group's two headers. */
    private void group(int count) throws Exception {
        Rounds.Work send = () -> celery.send(
                Canvas.group(Stream.generate(this::task).limit(count).toList()));
        List<Cost> costs = Rounds.race(() -> queue.stored(count, Rounds.whole(count, send)), () -> byHand(count));
        Table.times(
                "A group of 10,000 tasks to " + broker.title,
                costs.get(0).time() * count,
                "Jackson, " + broker.asyncPeer,
                costs.get(1).time() * count);
    }

    private void besidePython(Python python, int count) throws Exception {
        List<Cost> costs = Rounds.race(
                () -> ours(count),
                () -> byHand(count),
                () -> queue.stored(500, python.round("send", queue.name, payload, 500)));
        Cost ours = costs.get(0);
        String peer = "Jackson, " + broker.asyncPeer;
        Table.rates("To " + broker.title, ours.time(), Python.NAME, costs.get(2).time());
        Table.rates("To " + broker.title, ours.time(), peer, costs.get(1).time());
        Table.times(
                "To " + broker.title + ", CPU a message",
                ours.processor(),
                peer,
                costs.get(1).processor());
    }

    private void bothWays(int count) throws Exception {
        String what = " to " + broker.title + ", " + Table.size(bytes);
        List<Cost> many = Rounds.race(() -> ours(count), () -> byHand(count));
        Table.rates(
                "`sendAsync`" + what,
                many.get(0).time(),
                "Jackson, " + broker.asyncPeer,
                many.get(1).time());
        List<Cost> one = oneByOne(Math.min(count / 2, 300));
        Table.times(
                "`send`" + what,
                one.get(0).median(),
                "Jackson, " + broker.blockingPeer,
                one.get(1).median());
    }

    private Cost ours(int count) throws Exception {
        return queue.pipelined(count, bytes, () -> celery.sendAsync(task()));
    }

    private Cost byHand(int count) throws Exception {
        return queue.pipelined(count, bytes, () -> queue.byHand.sendAsync(payload));
    }

    private List<Cost> oneByOne(int count) throws Exception {
        return Rounds.race(
                () -> queue.oneByOne(count, () -> celery.send(task())),
                () -> queue.oneByOne(count, () -> queue.byHand.send(payload)));
    }

    private Task task() {
        return Task.named(ByHand.TASK).kwargs(payload);
    }

    private Map<String, Object> takeData() {
        try (Delivery delivery = queue.reader.receive(Duration.ofMinutes(1)).orElseThrow()) {
            delivery.ack();
            return Envelope.decode(delivery.message()).kwargs();
        }
    }

    @Override
    public void close() throws IOException {
        celery.close();
        queue.close();
    }
}
