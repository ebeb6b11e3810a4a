// Dispatches a Laravel job for each of three orders, without waiting for one before it sends the next.
//
//   cc laravel.c $(pkg-config --cflags --libs crossqueue) -o laravel
//   ./laravel '{"broker": "redis://localhost", "prefix": "shop-database-"}'

#include <crossqueue.h>
#include <stdio.h>

#define ORDERS 3

static crossqueue_code describe_invoice(int64_t order, crossqueue_value **job, crossqueue_error **error) {
    crossqueue_builder *builder = NULL;
    crossqueue_builder_new(&builder);
    crossqueue_builder_begin(builder, CROSSQUEUE_TYPE_MAP);
    crossqueue_builder_key(builder, "class");
    crossqueue_builder_text(builder, "App\\Jobs\\SendInvoice");
    crossqueue_builder_key(builder, "properties");
    crossqueue_builder_begin(builder, CROSSQUEUE_TYPE_MAP);
    crossqueue_builder_key(builder, "orderId");
    crossqueue_builder_int(builder, order);
    crossqueue_builder_end(builder);
    crossqueue_builder_end(builder);
    crossqueue_code code = crossqueue_builder_finish(builder, job, error);
    crossqueue_builder_free(builder);
    return code;
}

int main(int argc, char **argv) {
    crossqueue_laravel *laravel = NULL;
    crossqueue_receipt *receipts[ORDERS] = {NULL};
    crossqueue_error *error = NULL;

    bool failed = crossqueue_laravel_new(crossqueue_input_json(argc == 2 ? argv[1] : "{}"), &laravel, &error);
    for (int i = 0; i < ORDERS && !failed; i++) {
        crossqueue_value *job = NULL;
        failed = describe_invoice(42 + i, &job, &error) ||
                 crossqueue_laravel_dispatch_pipelined(laravel, crossqueue_input_value(job), &receipts[i], &error);
        crossqueue_value_free(job);
    }
    for (int i = 0; i < ORDERS; i++) {
        failed = failed || crossqueue_receipt_wait(receipts[i], &error);
        crossqueue_receipt_free(receipts[i]);
    }
    if (failed) {
        fprintf(stderr, "%s\n", crossqueue_error_text(error));
    }

    crossqueue_error_free(error);
    crossqueue_laravel_free(laravel);
    crossqueue_shutdown();
    return failed;
}
