package bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.async.RedisAsyncCommands;
import io.lettuce.core.codec.ByteArrayCodec;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.concurrent.Future;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.ListDirection;

/** Lettuce for what is asynchronous, and Jedis for what blocks. */
final class RedisByHand implements ByHand {
    private final byte[] queue;
    private final byte[] held;
    private final URI server;
    private final RedisClient client;
    private final RedisAsyncCommands<byte[], byte[]> lettuce;
    private final Jedis jedis;

    RedisByHand(String url, String queue) {
        this.queue = queue.getBytes(UTF_8);
        held = (queue + ":held").getBytes(UTF_8);
        server = URI.create(url);
        client = RedisClient.create(url);
        lettuce = client.connect(ByteArrayCodec.INSTANCE).async();
        jedis = new Jedis(server);
    }

    @Override
    public Future<?> sendAsync(Map<String, Object> kwargs) throws IOException {
        return publishAsync(JacksonEnvelope.encode(TASK, kwargs));
    }

    @Override
    public void send(Map<String, Object> kwargs) throws IOException {
        publish(JacksonEnvelope.encode(TASK, kwargs));
    }

    @Override
    public Future<?> publishAsync(byte[] body) {
        return lettuce.lpush(queue, body);
    }

    @Override
    public void publish(byte[] body) {
        jedis.lpush(queue, body);
    }

    /** Redis's pattern of a reliable queue. It leaves out handing back what a dead consumer held. */
    @Override
    public long consume(int count) {
        long bytes = 0;
        try (Jedis own = new Jedis(server)) {
            for (int i = 0; i < count; i++) {
                byte[] body = own.blmove(queue, held, ListDirection.LEFT, ListDirection.LEFT, 60);
                bytes += body.length;
                own.lrem(held, 1, body);
            }
        }
        return bytes;
    }

    @Override
    public void close() {
        client.shutdown();
        jedis.close();
    }
}
