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

/** Lettuce for what is asynchronous, and Jedis for what blocks. */
final class RedisByHand implements ByHand {
    private final byte[] queue;
    private final RedisClient client;
    private final RedisAsyncCommands<byte[], byte[]> lettuce;
    private final Jedis jedis;

    RedisByHand(String url, String queue) {
        this.queue = queue.getBytes(UTF_8);
        client = RedisClient.create(url);
        lettuce = client.connect(ByteArrayCodec.INSTANCE).async();
        jedis = new Jedis(URI.create(url));
    }

    @Override
    public Future<?> sendAsync(Map<String, Object> kwargs) throws IOException {
        return lettuce.lpush(queue, JacksonEnvelope.encode(TASK, kwargs));
    }

    @Override
    public void send(Map<String, Object> kwargs) throws IOException {
        jedis.lpush(queue, JacksonEnvelope.encode(TASK, kwargs));
    }

    @Override
    public void close() {
        client.shutdown();
        jedis.close();
    }
}
