// Plain messages. The arguments are a broker's URL and a queue, where Python has put the body "\xff\0python".
// It leaves one message there for Python to find.

#include "support.h"
#include <pthread.h>

static crossqueue_publisher *publisher;
static crossqueue_consumer *consumer;
static const char *queue;

// JSON in which each %s is the queue's name. It lasts until the next call.
static crossqueue_input about_queue(const char *format) {
    static char json[512];
    snprintf(json, sizeof json, format, queue, queue, queue);
    return crossqueue_input_json(json);
}
#define ABOUT_QUEUE(...) about_queue(#__VA_ARGS__)

static crossqueue_delivery *receive(const char *expected, size_t size) {
    crossqueue_delivery *delivery;
    crossqueue_buffer body;
    OK(crossqueue_consumer_receive(consumer, PATIENCE, &delivery, &error));
    OK(crossqueue_delivery_body(delivery, &body));
    CHECK(body.size == size && memcmp(body.data, expected, size) == 0);
    crossqueue_buffer_free(&body);
    return delivery;
}

static void a_message_comes_again_until_it_is_settled(void) {
    crossqueue_value *description;
    crossqueue_delivery_free(receive("\xff\0python", 8));
    crossqueue_delivery *delivery = receive("\xff\0python", 8);
    OK(crossqueue_delivery_requeue(delivery, &error));
    crossqueue_delivery_free(delivery);

    delivery = receive("\xff\0python", 8);
    OK(crossqueue_delivery_describe(delivery, &description, &error));
    IS_JSON(get(description, "redelivered"), true);
    crossqueue_value_free(description);
    OK(crossqueue_delivery_ack(delivery, &error));
    FAILS(crossqueue_delivery_reject(delivery, &error), CROSSQUEUE_INVALID_INPUT, "settled");
    crossqueue_delivery_free(delivery);
    FAILS(crossqueue_consumer_receive(consumer, 0, &delivery, &error), CROSSQUEUE_NOT_FOUND, "no message");
}

static void messages_are_counted_rejected_and_purged(void) {
    crossqueue_receipt *receipt;
    crossqueue_value *depth;
    uint64_t purged;
    OK(crossqueue_publisher_publish_pipelined(publisher, ABOUT_QUEUE({"queue" : "%s", "body" : "1"}), &receipt,
                                              &error));
    OK(crossqueue_publisher_publish(publisher, ABOUT_QUEUE({"queue" : "%s", "body" : "2"}), &error));
    OK(crossqueue_receipt_wait(receipt, &error));
    crossqueue_receipt_free(receipt);
    OK(crossqueue_consumer_depth(consumer, &depth, &error));
    IS_JSON(get(depth, "ready"), 2);
    crossqueue_value_free(depth);

    crossqueue_delivery *delivery = receive("1", 1);
    OK(crossqueue_delivery_reject(delivery, &error));
    crossqueue_delivery_free(delivery);
    CHECK(crossqueue_consumer_purge(consumer, &purged, &error) == CROSSQUEUE_OK && purged == 1);
}

static void *answer(void *unused) {
    crossqueue_delivery *request = receive("ping", 4);
    OK(crossqueue_delivery_reply(request, JSON({"body" : "pong", "headers" : {"n" : 1}}), NULL));
    OK(crossqueue_delivery_ack(request, NULL));
    crossqueue_delivery_free(request);
    return unused;
}

static void a_request_goes_through_an_exchange_and_is_answered(void) {
    pthread_t server;
    crossqueue_value *reply;
    crossqueue_buffer body;
    OK(crossqueue_publisher_declare(publisher, ABOUT_QUEUE({
                                        "exchanges" : [ {"name" : "%s", "type" : "topic"} ],
                                        "bindings" : [ {"queue" : "%s", "exchange" : "%s", "routingKey" : "a.*"} ]
                                    }),
                                    &error));
    crossqueue_input astray = ABOUT_QUEUE({"exchange" : "%s", "routingKey" : "b", "body" : ""});
    FAILS(crossqueue_publisher_publish(publisher, astray, &error), CROSSQUEUE_UNROUTABLE, "");

    CHECK(pthread_create(&server, NULL, answer, NULL) == 0);
    crossqueue_input request = ABOUT_QUEUE({"exchange" : "%s", "routingKey" : "a.b", "body" : "ping"});
    OK(crossqueue_publisher_request(publisher, request, PATIENCE, &reply, &error));
    CHECK(pthread_join(server, NULL) == 0);
    OK(crossqueue_value_scalar(get(reply, "body"), &body));
    CHECK(holds(&body, "pong"));
    IS_JSON(get(reply, "headers"), {"n" : 1});
    crossqueue_value_free(reply);
}

int main(int argc, char **argv) {
    char options[512];
    CHECK(argc == 3);
    queue = argv[2];
    snprintf(options, sizeof options, "{\"broker\": \"%s\"}", argv[1]);
    OK(crossqueue_publisher_new(crossqueue_input_json(options), &publisher, &error));
    snprintf(options, sizeof options, "{\"broker\": \"%s\", \"queue\": \"%s\", \"prefetch\": 0}", argv[1], queue);
    OK(crossqueue_consumer_new(crossqueue_input_json(options), &consumer, &error));

    a_message_comes_again_until_it_is_settled();
    messages_are_counted_rejected_and_purged();
    if (strncmp(argv[1], "amqp", 4) == 0) {
        a_request_goes_through_an_exchange_and_is_answered();
    }
    OK(crossqueue_consumer_interrupt(consumer));
    OK(crossqueue_consumer_close(consumer, &error));
    OK(crossqueue_publisher_publish(publisher, ABOUT_QUEUE({"queue" : "%s", "body" : "from C"}), &error));
    OK(crossqueue_publisher_close(publisher, &error));
    crossqueue_consumer_free(consumer);
    crossqueue_publisher_free(publisher);
    return succeed();
}
