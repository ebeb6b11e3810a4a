// Values, errors and panics: all that needs no broker.

#include "support.h"

crossqueue_code crossqueue_test_panic(bool on_io_thread, crossqueue_error **error);

static void a_panic_is_an_error_code(void) {
    FAILS(crossqueue_test_panic(false, &error), CROSSQUEUE_INTERNAL, "internal error in Crossqueue: forced");
    FAILS(crossqueue_test_panic(true, &error), CROSSQUEUE_INTERNAL, "internal error");
    CHECK(crossqueue_test_panic(false, NULL) == CROSSQUEUE_INTERNAL);
}

static void a_reader_refuses_what_is_not_there_and_leaves_its_output_alone(void) {
    crossqueue_value *list = parse(JSON([ 9007199254740993, 3, "x", {"a" : null} ]));
    const crossqueue_value *item = NULL;
    double number = -1;
    size_t size = 7;
    CHECK(crossqueue_value_item(list, 4, &item) == CROSSQUEUE_NOT_FOUND && item == NULL);
    CHECK(crossqueue_value_get(list, "a", &item) == CROSSQUEUE_WRONG_TYPE && item == NULL);
    OK(crossqueue_value_item(list, 0, &item));
    CHECK(crossqueue_value_float(item, &number) == CROSSQUEUE_WRONG_TYPE && number == -1);
    OK(crossqueue_value_item(list, 1, &item));
    CHECK(crossqueue_value_float(item, &number) == CROSSQUEUE_OK && number == 3);
    OK(crossqueue_value_item(list, 2, &item));
    CHECK(crossqueue_value_size(item, &size) == CROSSQUEUE_WRONG_TYPE && size == 7);
    OK(crossqueue_value_item(list, 3, &item));
    IS_JSON(get(item, "a"), null);
    CHECK(crossqueue_value_get(item, "b", &item) == CROSSQUEUE_NOT_FOUND);
    crossqueue_value_free(list);
}

static void text_keeps_its_nuls(void) {
    crossqueue_builder *builder = new_builder();
    crossqueue_builder_scalar(builder, CROSSQUEUE_TYPE_TEXT, "a\0b", 3);
    crossqueue_value *text = finish(builder);
    crossqueue_buffer read;
    OK(crossqueue_value_scalar(text, &read));
    CHECK(read.size == 3 && memcmp(read.data, "a\0b", 4) == 0);
    crossqueue_buffer_free(&read);
    crossqueue_buffer_free(&read);
    crossqueue_value_free(text);
}

static void a_builder_keeps_its_first_mistake_and_is_then_as_new(void) {
    crossqueue_builder *builder = new_builder();
    crossqueue_value *value = NULL;
#define REFUSED(part) FAILS(crossqueue_builder_finish(builder, &value, &error), CROSSQUEUE_INVALID_INPUT, part)
    crossqueue_builder_begin(builder, CROSSQUEUE_TYPE_MAP);
    crossqueue_builder_key(builder, "args");
    crossqueue_builder_begin(builder, CROSSQUEUE_TYPE_LIST);
    crossqueue_builder_null(builder);
    CHECK(crossqueue_builder_text(builder, "\xff") == CROSSQUEUE_INVALID_INPUT);
    CHECK(crossqueue_builder_end(builder) == CROSSQUEUE_INVALID_INPUT);
    REFUSED("args[1]: the text is not valid UTF-8");

    REFUSED("nothing was added");
    crossqueue_builder_end(builder);
    REFUSED("has no crossqueue_builder_begin");
    crossqueue_builder_begin(builder, CROSSQUEUE_TYPE_LIST);
    REFUSED("has no crossqueue_builder_end");
    crossqueue_builder_begin(builder, CROSSQUEUE_TYPE_MAP);
    crossqueue_builder_int(builder, 1);
    REFUSED("needs crossqueue_builder_key");
    crossqueue_builder_key(builder, "a");
    REFUSED("a key goes in a map");
    crossqueue_builder_int(builder, 1);
    crossqueue_builder_int(builder, 2);
    REFUSED("only one value");
    crossqueue_builder_begin(builder, 4000000000u);
    REFUSED("takes a list, a map");
    crossqueue_builder_scalar(builder, CROSSQUEUE_TYPE_INSTANT, "2030-01-02T03:04:05", 19);
    REFUSED("an instant has a zone");
    crossqueue_builder_scalar(builder, CROSSQUEUE_TYPE_DATE, "2030-01-02T03:04:05", 19);
    REFUSED("a date such as");
    crossqueue_builder_scalar(builder, CROSSQUEUE_TYPE_DECIMAL, "1,5", 3);
    REFUSED("not a decimal");
    crossqueue_builder_add(builder, crossqueue_input_json("{'a': 1}"));
    REFUSED("JSON");
    for (int i = 0; i < 100000; i++) {
        crossqueue_builder_begin(builder, CROSSQUEUE_TYPE_LIST);
    }
    REFUSED("nested too deeply");

    CHECK(value == NULL);
    crossqueue_builder_float(builder, -INFINITY);
    value = finish(builder);
    IS_JSON(value, -Infinity);
    crossqueue_value_free(value);
}

static void a_broker_out_of_reach_is_an_error_with_no_password(const char *options) {
    crossqueue_celery *celery;
    crossqueue_result *result = NULL;
    crossqueue_outcome outcome;
    crossqueue_value *details;
    OK(crossqueue_celery_new(crossqueue_input_json(options), &celery, &error));
    CHECK(crossqueue_celery_send(celery, JSON({"task" : "tasks.add"}), &result, &error) != CROSSQUEUE_OK);
    CHECK(result == NULL && !strstr(crossqueue_error_text(error), "hunter2"));
    OK(crossqueue_error_outcome(error, &outcome));
    CHECK(outcome == CROSSQUEUE_NOT_STORED);
    OK(crossqueue_error_describe(error, &details));
    IS_JSON(get(details, "retryable"), true);
    crossqueue_value_free(details);
    clear();
    crossqueue_celery_free(celery);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && strcmp(crossqueue_version(), CROSSQUEUE_VERSION) == 0);
    a_panic_is_an_error_code();
    a_reader_refuses_what_is_not_there_and_leaves_its_output_alone();
    text_keeps_its_nuls();
    a_builder_keeps_its_first_mistake_and_is_then_as_new();
    a_broker_out_of_reach_is_an_error_with_no_password(argv[1]);
    return succeed();
}
