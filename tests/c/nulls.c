// Makes one live handle of each type, for the calls that the test writes from the header into null_calls.h.
// The arguments are a client's options and a consumer's, whose queue holds a message.

#include "support.h"

int main(int argc, char **argv) {
    CHECK(argc == 3);
    crossqueue_input options = crossqueue_input_json(argv[1]);
    crossqueue_builder *live_builder = new_builder();
    crossqueue_value *live_value = parse(JSON({}));
    crossqueue_celery *live_celery;
    crossqueue_result *live_result;
    crossqueue_receipt *live_receipt;
    crossqueue_laravel *live_laravel;
    crossqueue_publisher *live_publisher;
    crossqueue_consumer *live_consumer;
    crossqueue_delivery *live_delivery;
    crossqueue_encoder *live_encoder;
    crossqueue_envelope *live_envelope;
    crossqueue_error *live_error;
    const char *job = "{\"job\": \"A@b\"}";
    crossqueue_input task = JSON({"group" : []});
    OK(crossqueue_celery_new(options, &live_celery, &error));
    OK(crossqueue_celery_send_pipelined(live_celery, task, &live_result, &live_receipt, &error));
    OK(crossqueue_laravel_new(options, &live_laravel, &error));
    OK(crossqueue_publisher_new(options, &live_publisher, &error));
    OK(crossqueue_consumer_new(crossqueue_input_json(argv[2]), &live_consumer, &error));
    OK(crossqueue_consumer_receive(live_consumer, PATIENCE, &live_delivery, &error));
    OK(crossqueue_encoder_new_celery(JSON({"transport" : "redis"}), &live_encoder, &error));
    OK(crossqueue_envelope_decode(job, strlen(job), JSON({}), &live_envelope, &error));
    CHECK(crossqueue_celery_close(NULL, &live_error) == CROSSQUEUE_NULL_ARGUMENT);

#include "null_calls.h"

    CHECK(strstr(crossqueue_error_text(NULL), "NULL"));
    // None of those calls has settled it.
    OK(crossqueue_delivery_ack(live_delivery, &error));
    crossqueue_error_free(live_error);
    crossqueue_envelope_free(live_envelope);
    crossqueue_encoder_free(live_encoder);
    crossqueue_delivery_free(live_delivery);
    crossqueue_consumer_free(live_consumer);
    crossqueue_publisher_free(live_publisher);
    crossqueue_laravel_free(live_laravel);
    crossqueue_receipt_free(live_receipt);
    crossqueue_result_free(live_result);
    crossqueue_celery_free(live_celery);
    crossqueue_value_free(live_value);
    crossqueue_builder_free(live_builder);
    return succeed();
}
