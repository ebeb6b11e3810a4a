package bench;

import io.github.crossqueue.Celery;
import io.github.crossqueue.Consumer;
import io.github.crossqueue.Task;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import redis.clients.jedis.Jedis;

/** A new JVM that does one thing, says so, and idles until its input closes. Arguments: what, a queue, the brokers. */
public final class Fresh {
    /** A client that is collected is closed. */
    private static final List<Object> OPEN = new ArrayList<>();

    private Fresh() {}

    public static void main(String[] args) throws IOException {
        String queue = args[1];
        Map<String, Object> kwargs = Map.of("id", 42);
        for (String broker : List.of(args).subList(2, args.length)) {
            if (args[0].equals("jedis")) {
                Jedis jedis = new Jedis(URI.create(broker));
                jedis.lpush(queue.getBytes(StandardCharsets.UTF_8), JacksonEnvelope.encode(ByHand.TASK, kwargs));
            } else if (!args[0].equals("nothing")) {
                Celery celery =
                        Celery.builder().broker(broker).defaultQueue(queue).build();
                celery.send(Task.named(ByHand.TASK).kwargs(kwargs));
                OPEN.add(celery);
            }
            if (args[0].equals("idle")) {
                Consumer consumer =
                        Consumer.builder().broker(broker).queue(queue).build();
                consumer.receive(Duration.ofMinutes(1)).orElseThrow().ack();
                OPEN.add(consumer);
            }
        }
        System.out.println("ready");
        System.in.readAllBytes();
    }
}
