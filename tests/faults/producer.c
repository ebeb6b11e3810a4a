// Obeys the command `send` that producer.py describes, for tasks and jobs, one at a time.
// Its arguments are the options of its two clients, as JSON.

#include <crossqueue.h>
#include <stdio.h>
#include <string.h>

static const char *TASK = "{\"task\": \"tasks.echo\", \"args\": [\"hunter2\"], "
                          "\"options\": {\"id\": \"00000000-0000-4000-8000-%012ld\"}}";
static const char *JOB = "{\"class\": \"RecordJob\", \"properties\": {\"tag\": \"hunter2\"}, "
                         "\"options\": {\"id\": \"00000000-0000-4000-8000-%012ld\"}}";

static void report(long number, crossqueue_code code, crossqueue_error *error) {
    crossqueue_outcome outcome;
    if (code == CROSSQUEUE_OK) {
        printf("%ld stored - 0\n", number);
    } else if (crossqueue_error_outcome(error, &outcome) == CROSSQUEUE_OK) {
        const char *kind = code == CROSSQUEUE_AUTHENTICATION  ? "authentication"
                           : code == CROSSQUEUE_CONFIGURATION ? "configuration"
                                                              : "other";
        fprintf(stderr, "%s\n", crossqueue_error_text(error));
        printf("%ld %s %s 0\n", number, outcome == CROSSQUEUE_UNKNOWN ? "unknown" : "not_stored", kind);
    }
    crossqueue_error_free(error);
    fflush(stdout);
}

int main(int argc, char **argv) {
    crossqueue_celery *celery = NULL;
    crossqueue_laravel *laravel = NULL;
    if (argc != 3 || crossqueue_celery_new(crossqueue_input_json(argv[1]), &celery, NULL) ||
        crossqueue_laravel_new(crossqueue_input_json(argv[2]), &laravel, NULL)) {
        return 1;
    }
    long first, count;
    char form[8], json[256];
    while (scanf(" send %ld %ld %7s %*d", &first, &count, form) == 3) {
        bool is_task = strcmp(form, "task") == 0;
        for (long number = first; number < first + count; number++) {
            snprintf(json, sizeof json, is_task ? TASK : JOB, number);
            crossqueue_input work = crossqueue_input_json(json);
            crossqueue_error *error = NULL;
            crossqueue_result *result = NULL;
            crossqueue_buffer id = {0};
            crossqueue_code code = is_task ? crossqueue_celery_send(celery, work, &result, &error)
                                           : crossqueue_laravel_dispatch(laravel, work, &id, &error);
            report(number, code, error);
            crossqueue_result_free(result);
            crossqueue_buffer_free(&id);
        }
    }
    return 0;
}
