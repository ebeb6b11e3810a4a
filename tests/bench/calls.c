// One round of a benchmark: makes a call once to warm up, then COUNT times, and prints the nanoseconds of each.
//
//   calls NAME COUNT FILE OPTIONS
//
// A peer's OPTIONS are "PORT QUEUE", and the FILE of its sends holds the keyword arguments alone.

#define _GNU_SOURCE
#include <crossqueue.h>
#include <hiredis/hiredis.h>
#include <jansson.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))
#define OK(call) CHECK((call) == CROSSQUEUE_OK)

static char *text;
static size_t text_size;
static const char *options;

static crossqueue_celery *celery(void) {
    static crossqueue_celery *client;
    CHECK(client || !crossqueue_celery_new(crossqueue_input_json(options), &client, NULL));
    return client;
}

static void send_each(int count) {
    for (int i = 0; i < count; i++) {
        crossqueue_result *result;
        OK(crossqueue_celery_send(celery(), crossqueue_input_json(text), &result, NULL));
        crossqueue_result_free(result);
    }
}

static void wait_for_all(crossqueue_receipt **receipts, int count) {
    for (int i = 0; i < count; i++) {
        OK(crossqueue_receipt_wait(receipts[i], NULL));
        crossqueue_receipt_free(receipts[i]);
    }
}

static void send_pipelined(int count) {
    crossqueue_receipt *receipts[count];
    for (int i = 0; i < count; i++) {
        crossqueue_result *result;
        OK(crossqueue_celery_send_pipelined(celery(), crossqueue_input_json(text), &result, &receipts[i], NULL));
        crossqueue_result_free(result);
    }
    wait_for_all(receipts, count);
}

static void publish_pipelined(int count) {
    static crossqueue_publisher *publisher;
    CHECK(publisher || !crossqueue_publisher_new(crossqueue_input_json(options), &publisher, NULL));
    crossqueue_receipt *receipts[count];
    for (int i = 0; i < count; i++) {
        OK(crossqueue_publisher_publish_pipelined(publisher, crossqueue_input_json(text), &receipts[i], NULL));
    }
    wait_for_all(receipts, count);
}

static void consume(int count) {
    static crossqueue_consumer *consumer;
    CHECK(consumer || !crossqueue_consumer_new(crossqueue_input_json(options), &consumer, NULL));
    for (int i = 0; i < count; i++) {
        crossqueue_delivery *delivery;
        crossqueue_buffer body;
        OK(crossqueue_consumer_receive(consumer, 60, &delivery, NULL));
        OK(crossqueue_delivery_body(delivery, &body));
        CHECK(body.size == text_size);
        OK(crossqueue_delivery_ack(delivery, NULL));
        crossqueue_buffer_free(&body);
        crossqueue_delivery_free(delivery);
    }
}

static void encode_job(int count) {
    static crossqueue_encoder *encoder;
    CHECK(encoder || !crossqueue_encoder_new_laravel(crossqueue_input_json(options), &encoder, NULL));
    for (int i = 0; i < count; i++) {
        crossqueue_value *plan;
        OK(crossqueue_encoder_encode(encoder, crossqueue_input_json(text), &plan, NULL));
        crossqueue_value_free(plan);
    }
}

static void validate(int count) {
    for (int i = 0; i < count; i++) {
        OK(crossqueue_envelope_validate(text, text_size, crossqueue_input_json(options), NULL));
    }
}

static void decode(int count) {
    for (int i = 0; i < count; i++) {
        crossqueue_envelope *envelope;
        crossqueue_value *data;
        const crossqueue_value *part;
        OK(crossqueue_envelope_decode(text, text_size, crossqueue_input_json(options), &envelope, NULL));
        OK(crossqueue_envelope_data(envelope, &data, NULL));
        CHECK(!crossqueue_value_get(data, "kwargs", &part) && !crossqueue_value_get(part, "items", &part));
        crossqueue_value_free(data);
        crossqueue_envelope_free(envelope);
    }
}

static void decode_by_hand(int count) {
    for (int i = 0; i < count; i++) {
        json_t *envelope = json_loadb(text, text_size, 0, NULL), *base64 = json_object_get(envelope, "body");
        unsigned char *body = malloc(json_string_length(base64));
        int size = EVP_DecodeBlock(body, (const unsigned char *)json_string_value(base64), json_string_length(base64));
        json_t *data = json_loadb((char *)body, size, JSON_DISABLE_EOF_CHECK, NULL);
        CHECK(json_object_get(json_array_get(data, 1), "items"));
        json_decref(data);
        json_decref(envelope);
        free(body);
    }
}

static redisContext *redis(void) {
    static redisContext *connection;
    CHECK(connection || (connection = redisConnect("127.0.0.1", atoi(options))));
    return connection;
}

static const char *queue(void) { return strchr(options, ' ') + 1; }

static void read_replies(int count) {
    for (int i = 0; i < count; i++) {
        redisReply *reply;
        CHECK(redisGetReply(redis(), (void **)&reply) == REDIS_OK && reply->type == REDIS_REPLY_INTEGER);
        freeReplyObject(reply);
    }
}

static void uuid(char out[37]) {
    unsigned short r[8];
    CHECK(getrandom(r, sizeof r, 0) == sizeof r);
    sprintf(out, "%04x%04x-%04x-4%03x-%04x-%04x%04x%04x", r[0], r[1], r[2], r[3] & 0xfff, (r[4] & 0x3fff) | 0x8000,
            r[5], r[6], r[7]);
}

// It does less than Crossqueue: the arguments are spliced in, unread.
static void append_task(void) {
    char id[37], tag[37], *body, *envelope;
    uuid(id);
    uuid(tag);
    int size = asprintf(&body, "[[],%s,{\"callbacks\":null,\"errbacks\":null,\"chain\":null,\"chord\":null}]", text);
    unsigned char *base64 = malloc(size / 3 * 4 + 5);
    EVP_EncodeBlock(base64, (unsigned char *)body, size);
    size = asprintf(&envelope,
                    "{\"body\":\"%s\",\"content-encoding\":\"utf-8\",\"content-type\":\"application/json\","
                    "\"headers\":{\"lang\":\"py\",\"task\":\"tasks.bench\",\"id\":\"%s\",\"root_id\":\"%s\","
                    "\"origin\":\"gen1@host\",\"retries\":0},\"properties\":{\"delivery_mode\":2,\"priority\":0,"
                    "\"correlation_id\":\"%s\",\"delivery_info\":{\"exchange\":\"\",\"routing_key\":\"%s\"},"
                    "\"body_encoding\":\"base64\",\"delivery_tag\":\"%s\"}}",
                    base64, id, id, id, queue(), tag);
    redisAppendCommand(redis(), "LPUSH %s %b", queue(), envelope, (size_t)size);
    free(body);
    free(base64);
    free(envelope);
}

static void send_pipelined_by_hand(int count) {
    for (int i = 0; i < count; i++) {
        append_task();
    }
    read_replies(count);
}

static void send_each_by_hand(int count) {
    for (int i = 0; i < count; i++) {
        send_pipelined_by_hand(1);
    }
}

static void publish_pipelined_by_hand(int count) {
    for (int i = 0; i < count; i++) {
        redisAppendCommand(redis(), "RPUSH %s %b", queue(), text, text_size);
    }
    read_replies(count);
}

// Redis's pattern of a reliable queue. It leaves out handing back what a dead consumer held.
static void consume_by_hand(int count) {
    for (int i = 0; i < count; i++) {
        redisReply *body = redisCommand(redis(), "BLMOVE %s %s:held LEFT LEFT 60", queue(), queue());
        CHECK(body && body->len == text_size);
        redisAppendCommand(redis(), "LREM %s:held 1 %b", queue(), body->str, body->len);
        read_replies(1);
        freeReplyObject(body);
    }
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

#define CALL(function) {#function, function}
#define BOTH(function) CALL(function), CALL(function##_by_hand)

static const struct {
    const char *name;
    void (*run)(int count);
} CALLS[] = {BOTH(send_each), BOTH(send_pipelined), BOTH(publish_pipelined), BOTH(consume),
             BOTH(decode),    CALL(validate),       CALL(encode_job)};

int main(int argc, char **argv) {
    CHECK(argc == 5);
    FILE *file = fopen(argv[3], "r");
    size_t capacity = 0;
    CHECK(file);
    text_size = getdelim(&text, &capacity, '\0', file);
    options = argv[4];
    for (size_t i = 0; i < sizeof CALLS / sizeof *CALLS; i++) {
        if (strcmp(CALLS[i].name, argv[1]) == 0) {
            CALLS[i].run(1);
            double start = now();
            CALLS[i].run(atoi(argv[2]));
            printf("%f\n", (now() - start) / atoi(argv[2]));
            return 0;
        }
    }
    return 1;
}
