// Calls a Celery task and prints its result.
//
//   cc celery.c $(pkg-config --cflags --libs crossqueue) -o celery
//   ./celery '{"broker": "redis://localhost", "backend": "redis://localhost"}'

#include <crossqueue.h>
#include <stdio.h>

int main(int argc, char **argv) {
    const char *options = argc == 2 ? argv[1] : "{}";
    const char *task = "{\"task\": \"tasks.add\", \"args\": [2, 3], \"kwargs\": {\"scale\": 10}}";

    crossqueue_celery *celery = NULL;
    crossqueue_result *result = NULL;
    crossqueue_value *value = NULL;
    crossqueue_error *error = NULL;
    int64_t sum;

    bool failed = crossqueue_celery_new(crossqueue_input_json(options), &celery, &error) ||
                  crossqueue_celery_send(celery, crossqueue_input_json(task), &result, &error) ||
                  crossqueue_result_wait(result, 60, &value, &error) || crossqueue_value_int(value, &sum);
    if (failed) {
        fprintf(stderr, "%s\n", error ? crossqueue_error_text(error) : "the result is not an integer");
    } else {
        printf("%lld\n", (long long)sum);
    }

    crossqueue_error_free(error);
    crossqueue_value_free(value);
    crossqueue_result_free(result);
    crossqueue_celery_free(celery);
    crossqueue_shutdown();
    return failed;
}
