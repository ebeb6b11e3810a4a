package bench;

import bench.Rounds.Cost;
import io.github.crossqueue.Consumer;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.Future;

/** A fresh queue with no worker. Its rounds count only if the broker then holds every message. */
final class Queue implements AutoCloseable {
    enum Broker {
        REDIS("Redis", "LAB_REDIS_URL", "Lettuce", "Jedis"),
        RABBITMQ("RabbitMQ", "LAB_RABBITMQ4_URL", "amqp-client", "amqp-client");

        final String title;
        final String url;
        final String asyncPeer;
        final String blockingPeer;

        Broker(String title, String variable, String asyncPeer, String blockingPeer) {
            this.title = title;
            this.url = System.getenv(variable);
            this.asyncPeer = asyncPeer;
            this.blockingPeer = blockingPeer;
        }
    }

    final String name = "bench-" + UUID.randomUUID();
    final ByHand byHand;
    final Consumer reader;

    Queue(Broker broker) throws Exception {
        byHand = broker == Broker.REDIS ? new RedisByHand(broker.url, name) : new RabbitByHand(broker.url, name);
        reader = Consumer.builder().broker(broker.url).queue(name).prefetch(0).build();
    }

    Cost pipelined(int count, int bytes, Callable<Future<?>> send) throws Exception {
        // Few enough to fit in Crossqueue's send queue, so that both sides have as many.
        int mostInFlight = Math.min(2000, (8 << 20) / bytes);
        Deque<Future<?>> inFlight = new ArrayDeque<>();
        return stored(count, Rounds.whole(count, () -> {
            for (int i = 0; i < count; i++) {
                if (inFlight.size() == mostInFlight) {
                    inFlight.remove().get();
                }
                inFlight.add(send.call());
            }
            for (Future<?> last : inFlight) {
                last.get();
            }
        }));
    }

    Cost oneByOne(int count, Rounds.Work send) throws Exception {
        return stored(count, Rounds.each(count, send));
    }

    Cost stored(long count, Cost cost) {
        Rounds.check("messages stored", count, reader.purge());
        return cost;
    }

    @Override
    public void close() throws IOException {
        reader.close();
        byHand.close();
    }
}
