package bench;

import com.rabbitmq.client.AMQP.BasicProperties;
import com.rabbitmq.client.Channel;
import com.rabbitmq.client.Connection;
import com.rabbitmq.client.ConnectionFactory;
import com.rabbitmq.client.DeliverCallback;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;

/** RabbitMQ's own client. Messages are persistent and mandatory, and each is confirmed. */
final class RabbitByHand implements ByHand {
    private static final int CROSSQUEUES_PREFETCH = 16;

    private final String queue;
    private final ConnectionFactory factory = new ConnectionFactory();
    private final Connection connection;
    private final Channel channel;
    private final ConcurrentNavigableMap<Long, CompletableFuture<Void>> unconfirmed = new ConcurrentSkipListMap<>();

    /** A return comes before its confirmation. Finding which send it belongs to would cost only when one came. */
    private volatile boolean anyReturned;

    RabbitByHand(String url, String queue) throws Exception {
        this.queue = queue;
        factory.setUri(url);
        connection = factory.newConnection();
        channel = connection.createChannel();
        channel.queueDeclare(queue, true, false, false, Map.of());
        channel.confirmSelect();
        channel.addReturnListener(returned -> anyReturned = true);
        channel.addConfirmListener(
                (tag, multiple) -> settle(tag, multiple, !anyReturned),
                (tag, multiple) -> settle(tag, multiple, false));
    }

    private void settle(long tag, boolean multiple, boolean stored) {
        var settled = unconfirmed.subMap(multiple ? 0 : tag, true, tag, true);
        for (var send = settled.pollFirstEntry(); send != null; send = settled.pollFirstEntry()) {
            if (stored) {
                send.getValue().complete(null);
            } else {
                send.getValue().completeExceptionally(new IOException("not stored"));
            }
        }
    }

    @Override
    public Future<?> sendAsync(Map<String, Object> kwargs) throws IOException {
        return publish(taskProperties(), taskBody(kwargs));
    }

    static byte[] taskBody(Map<String, Object> kwargs) throws IOException {
        return JacksonEnvelope.MAPPER.writeValueAsBytes(List.of(List.of(), kwargs, JacksonEnvelope.EMBED));
    }

    static BasicProperties.Builder taskProperties() {
        String id = UUID.randomUUID().toString();
        return new BasicProperties.Builder()
                .contentType("application/json")
                .contentEncoding("utf-8")
                .correlationId(id)
                .priority(0)
                .headers(Map.of(
                        "lang",
                        "py",
                        "task",
                        TASK,
                        "id",
                        id,
                        "root_id",
                        id,
                        "origin",
                        "gen1234@localhost",
                        "retries",
                        0));
    }

    @Override
    public void send(Map<String, Object> kwargs) throws Exception {
        sendAsync(kwargs).get();
    }

    @Override
    public Future<?> publishAsync(byte[] body) throws IOException {
        return publish(new BasicProperties.Builder(), body);
    }

    @Override
    public void publish(byte[] body) throws Exception {
        publishAsync(body).get();
    }

    @Override
    public long consume(int count) throws Exception {
        AtomicLong bytes = new AtomicLong();
        CountDownLatch left = new CountDownLatch(count);
        try (Connection own = factory.newConnection()) {
            Channel taking = own.createChannel();
            taking.basicQos(CROSSQUEUES_PREFETCH);
            DeliverCallback take = (tag, delivery) -> {
                bytes.addAndGet(delivery.getBody().length);
                taking.basicAck(delivery.getEnvelope().getDeliveryTag(), false);
                left.countDown();
            };
            taking.basicConsume(queue, false, take, tag -> {});
            left.await();
        }
        return bytes.get();
    }

    private Future<?> publish(BasicProperties.Builder properties, byte[] body) throws IOException {
        CompletableFuture<Void> confirmed = new CompletableFuture<>();
        unconfirmed.put(channel.getNextPublishSeqNo(), confirmed);
        channel.basicPublish("", queue, true, properties.deliveryMode(2).build(), body);
        return confirmed;
    }

    @Override
    public void close() throws IOException {
        channel.queueDelete(queue);
        connection.close();
    }
}
