package io.github.crossqueue;

import static io.github.crossqueue.Lab.PATIENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.time.Duration;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MessagingTest {
    private final String queue = Lab.unique("plain");

    private static Publisher publisher(String broker) {
        return Publisher.builder().broker(Lab.url(broker)).build();
    }

    private Consumer.Builder consumer(String broker) {
        return Consumer.builder().broker(Lab.url(broker)).queue(queue);
    }

    private static Delivery next(Consumer consumer) {
        return consumer.receive(PATIENCE).orElseThrow();
    }

    @ParameterizedTest
    @ValueSource(strings = {"rabbitmq3", "rabbitmq4"})
    void everyPropertyAndHeaderTypeSurvivesATripThroughPika(String broker) throws Exception {
        OffsetDateTime time = OffsetDateTime.parse("2030-01-02T03:04:05Z");
        Map<String, Object> headers = Map.of(
                "text",
                "订单",
                "flag",
                true,
                "small",
                -1L,
                "large",
                1L << 40,
                "decimal",
                new BigDecimal("1.25"),
                "time",
                time,
                "nested",
                Map.of("list", Arrays.asList(1L, null, "a")));
        Message message = Message.of(new byte[] {-1, 0, 1})
                .queue(queue + "-in")
                .contentType("a/b")
                .contentEncoding("gzip")
                .persistent(true)
                .priority(3)
                .correlationId("c")
                .replyTo(queue)
                .expiration(Duration.ofMinutes(10))
                .messageId("m")
                .timestamp(time.toInstant())
                .type("t")
                .userId("guest")
                .appId("shop")
                .property("cluster_id", "x")
                .header("bytes", new byte[] {-1});
        for (var header : headers.entrySet()) {
            message = message.header(header.getKey(), header.getValue());
        }
        try (Publisher publisher = publisher(broker);
                Consumer consumer = consumer(broker).build()) {
            publisher.declare(Topology.create().queue(queue));
            publisher.publish(message);
            Lab.run("python", "5.7", "-c", """
                    import sys, decimal, pika
                    channel = pika.BlockingConnection(pika.URLParameters(sys.argv[1])).channel()
                    channel.confirm_delivery()
                    _, properties, body = channel.basic_get(sys.argv[2], auto_ack=True)
                    assert (properties.app_id, properties.headers["decimal"]) == ("shop", decimal.Decimal("1.25"))
                    channel.basic_publish("", properties.reply_to, body, properties)
                    """, Lab.url(broker), queue + "-in");

            Message back = next(consumer).message();

            assertThat(back.body()).containsExactly(-1, 0, 1);
            assertThat(back.headers()).containsAllEntriesOf(headers).containsEntry("bytes", new byte[] {-1});
            assertThat(back.properties())
                    .isEqualTo(ValueRow.ordered(
                            "content_type",
                            "a/b",
                            "content_encoding",
                            "gzip",
                            "delivery_mode",
                            2L,
                            "priority",
                            3L,
                            "correlation_id",
                            "c",
                            "reply_to",
                            queue,
                            "expiration",
                            "600000",
                            "message_id",
                            "m",
                            "timestamp",
                            time,
                            "type",
                            "t",
                            "user_id",
                            "guest",
                            "app_id",
                            "shop",
                            "cluster_id",
                            "x"));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis", "rabbitmq4"})
    void whatIsNotAcknowledgedComesBack(String broker) {
        try (Publisher publisher = publisher(broker);
                Consumer consumer = consumer(broker).prefetch(0).build()) {
            publisher.publishAsync(Message.of("订单").queue(queue)).join();
            assertThat(consumer.count()).isEqualTo(1);

            Delivery first = next(consumer);
            assertThat(first.isRedelivered()).isFalse();
            assertThat(first.deliveryCount()).isEqualTo(1);
            assertThat(first.routingKey()).isEqualTo(queue);
            first.requeue();
            next(consumer).close();
            Delivery third = consumer.receiveAsync(PATIENCE).join().orElseThrow();
            third.ackAsync().join();

            assertThat(third.message().text()).isEqualTo("订单");
            assertThatThrownBy(third::ack).isInstanceOf(InvalidInputException.class);
            assertThat(consumer.receive(Duration.ZERO)).isEmpty();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis", "rabbitmq4"})
    void aMessageForAnAbandonedWaitIsHandedBack(String broker) {
        try (Publisher publisher = publisher(broker);
                Consumer consumer = consumer(broker).build()) {
            consumer.receiveAsync(PATIENCE).cancel(false);
            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> consumer.receive(PATIENCE)).isInstanceOf(WaitInterruptedException.class);
            assertThat(Thread.interrupted()).isTrue();

            publisher.publish(Message.of("kept").queue(queue));

            assertThat(next(consumer).message().text()).isEqualTo("kept");
        }
    }

    @Test
    void priorityOrdersAndARejectIsDeadLettered() {
        String exchange = Lab.unique("headers");
        String dead = queue + "-dead";
        Topology topology = Topology.create()
                .exchange(exchange, ExchangeType.HEADERS, false, true, Map.of())
                .queue(dead, QueueSettings.quorum())
                .queue(
                        queue,
                        QueueSettings.classic()
                                .maxPriority(9)
                                .deadLetterExchange("")
                                .deadLetterRoutingKey(dead))
                .bind(queue, exchange, "", Map.of("kind", "order"));
        try (Publisher publisher = publisher("rabbitmq4");
                Consumer consumer = consumer("rabbitmq4").build();
                Consumer letters = consumer("rabbitmq4").queue(dead).build()) {
            publisher.declare(topology);
            for (int priority : new int[] {1, 9}) {
                publisher.publish(Message.of("p" + priority)
                        .exchange(exchange, "")
                        .header("kind", "order")
                        .priority(priority));
            }
            assertThatThrownBy(() -> publisher.publish(Message.of("other").exchange(exchange, "")))
                    .isInstanceOf(UnroutableException.class);

            Delivery urgent = next(consumer);
            urgent.reject();

            assertThat(urgent.exchange()).isEqualTo(exchange);
            assertThat(next(letters).message().text()).isEqualTo("p9");
        }
    }

    @Test
    void eachRequestGetsItsOwnReplyOrTimesOut() {
        try (Publisher publisher = publisher("rabbitmq4");
                Consumer consumer = consumer("rabbitmq4").build()) {
            List<CompletableFuture<Message>> answers = Stream.of("a", "b")
                    .map(text -> publisher.requestAsync(Message.of(text).queue(queue), PATIENCE))
                    .toList();
            Delivery first = next(consumer);
            for (Delivery request : List.of(next(consumer), first)) {
                request.reply(Message.of("re " + request.message().text()));
                request.ack();
            }

            assertThat(answers.stream().map(answer -> answer.join().text())).containsExactly("re a", "re b");
            assertThatThrownBy(() -> publisher.request(Message.of("c").queue(queue), Duration.ofMillis(100)))
                    .isInstanceOf(DeadlineExceededException.class);
        }
    }

    @Test
    void headersPastTheLimitDoNotCostTheMessage() {
        try (Publisher publisher = publisher("rabbitmq4");
                Consumer consumer = consumer("rabbitmq4").maxDepth(2).build()) {
            publisher.publish(Message.of("body").queue(queue).type("t").header("deep", new int[][][][] {{{{1}}}}));

            Delivery delivery = next(consumer);

            assertThat(delivery.message().text()).isEqualTo("body");
            assertThat(delivery.message().properties()).containsEntry("type", "t");
            assertThatThrownBy(delivery.message()::headers).isInstanceOf(InvalidMessageException.class);
            delivery.ack();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"redis", "rabbitmq4"})
    void aConsumerThatDiesLosesNothing(String broker) throws Exception {
        try (Publisher publisher = publisher(broker);
                Consumer consumer = consumer(broker).build()) {
            publisher.publish(Message.of("held").queue(queue));

            assertThat(Lab.java(List.of(), DiesHoldingAMessage.class.getName(), Lab.url(broker), queue))
                    .startsWith("held");

            assertThat(next(consumer).isRedelivered()).isTrue();
        }
    }

    static final class DiesHoldingAMessage {
        public static void main(String[] args) {
            Consumer.Builder builder = Consumer.builder().broker(args[0]).queue(args[1]);
            Consumer consumer = (args[0].startsWith("redis") ? builder.lease(Duration.ofSeconds(1)) : builder).build();
            try (Delivery delivery = consumer.receive(Duration.ofMinutes(2)).orElseThrow()) {
                System.out.println(delivery.message().text());
                Runtime.getRuntime().halt(0);
            }
        }
    }
}
