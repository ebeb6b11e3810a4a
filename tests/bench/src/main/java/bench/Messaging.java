package bench;

import bench.Queue.Broker;
import bench.Rounds.Cost;
import io.github.crossqueue.Consumer;
import io.github.crossqueue.Delivery;
import io.github.crossqueue.Message;
import io.github.crossqueue.Publisher;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;

/** Plain messages: published with confirmation, then taken and acknowledged one by one. */
final class Messaging {
    private final Broker broker;
    private final Queue queue;
    private final Publisher publisher;
    private final byte[] body;

    private Messaging(Broker broker, Queue queue, Publisher publisher, int bytes) {
        this.broker = broker;
        this.queue = queue;
        this.publisher = publisher;
        body = new byte[bytes];
        new Random(bytes).nextBytes(body);
    }

    static void report() throws Exception {
        for (Broker broker : Broker.values()) {
            try (Queue queue = new Queue(broker);
                    Publisher publisher = Publisher.builder().broker(broker.url).build()) {
                new Messaging(broker, queue, publisher, 300).report(broker == Broker.REDIS ? 50_000 : 10_000, 1500);
                new Messaging(broker, queue, publisher, 256 << 10).report(100, 50);
            }
        }
    }

    private void report(int toPublish, int toConsume) throws Exception {
        String what = broker.title + ", " + Table.size(body.length);
        List<Cost> sent = Rounds.race(
                () -> publish(toPublish),
                () -> queue.pipelined(toPublish, body.length, () -> queue.byHand.publishAsync(body)));
        Table.rates(
                "`publishAsync` to " + what,
                sent.get(0).time(),
                broker.asyncPeer,
                sent.get(1).time());
        List<Cost> taken = Rounds.race(
                () -> drain(toConsume, () -> consume(toConsume)),
                () -> drain(toConsume, () -> queue.byHand.consume(toConsume)));
        Table.rates(
                "`receive` and `ack` from " + what,
                taken.get(0).time(),
                broker.blockingPeer,
                taken.get(1).time());
    }

    private Cost publish(int count) throws Exception {
        return queue.pipelined(count, body.length, () -> publisher.publishAsync(message()));
    }

    private Message message() {
        return Message.of(body).queue(queue.name);
    }

    private Cost drain(int count, Callable<Long> consume) throws Exception {
        for (int i = 1; i < count; i++) {
            var unused = publisher.publishAsync(message());
        }
        publisher.publish(message());
        long bytes = (long) count * body.length;
        return queue.stored(0, Rounds.whole(count, () -> Rounds.check("bytes taken", bytes, consume.call())));
    }

    /** An open consumer would go on taking messages ahead, so each round makes one. The peer connects too. */
    private long consume(int count) {
        long bytes = 0;
        try (Consumer consumer =
                Consumer.builder().broker(broker.url).queue(queue.name).build()) {
            for (int i = 0; i < count; i++) {
                try (Delivery delivery = consumer.receive(Duration.ofMinutes(1)).orElseThrow()) {
                    bytes += delivery.message().body().length;
                    delivery.ack();
                }
            }
        }
        return bytes;
    }
}
