import io.github.crossqueue.Consumer;
import io.github.crossqueue.Delivery;
import io.github.crossqueue.ExchangeType;
import io.github.crossqueue.Message;
import io.github.crossqueue.Publisher;
import io.github.crossqueue.QueueSettings;
import io.github.crossqueue.Topology;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** Publishes through a topic exchange, consumes, and answers a request. Argument: the URL of RabbitMQ. */
public final class PlainMessaging {
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private PlainMessaging() {}

    public static void main(String[] args) {
        Topology topology = Topology.create()
                .exchange("warehouse", ExchangeType.TOPIC)
                .queue("picking", QueueSettings.classic().maxPriority(9))
                .bind("picking", "warehouse", "order.*");

        try (Publisher publisher = Publisher.builder().broker(args[0]).build();
                Consumer consumer = Consumer.builder()
                        .broker(args[0])
                        .queue("picking")
                        .declare(topology)
                        .build()) {
            publisher.declare(topology);
            publisher.publish(Message.of("{\"orderId\":42}")
                    .exchange("warehouse", "order.paid")
                    .contentType("application/json")
                    .header("tenant", "acme"));

            try (Delivery delivery = consumer.receive(PATIENCE).orElseThrow()) {
                Message message = delivery.message();
                System.out.println(delivery.routingKey() + " " + message.text() + " " + message.headers());
                delivery.ack();
            }

            CompletableFuture<Message> answer =
                    publisher.requestAsync(Message.of("stock?").queue("picking"), PATIENCE);
            try (Delivery request = consumer.receive(PATIENCE).orElseThrow()) {
                request.reply(Message.of("7 left"));
                request.ack();
            }
            System.out.println(answer.join().text());
        }
    }
}
