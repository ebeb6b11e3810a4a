// Runs each case on standard input, and prints how it ended. Both are in the notation of tests/vectors, except that
// bytes are in hex. So every value goes in through the builder, and comes out through the typed readers.

#define _POSIX_C_SOURCE 200809L
#include "support.h"

static const char *const TAGS[] = {
    [CROSSQUEUE_TYPE_BIG_INT] = "$integer", [CROSSQUEUE_TYPE_FLOAT] = "$float",
    [CROSSQUEUE_TYPE_BYTES] = "$hex",       [CROSSQUEUE_TYPE_DECIMAL] = "$decimal",
    [CROSSQUEUE_TYPE_INSTANT] = "$instant", [CROSSQUEUE_TYPE_DATE] = "$date",
    [CROSSQUEUE_TYPE_TIME] = "$time",       [CROSSQUEUE_TYPE_DATE_TIME] = "$datetime",
    [CROSSQUEUE_TYPE_UUID] = "$uuid",       [CROSSQUEUE_TYPE_PHP_ENUM] = "$enum",
    [CROSSQUEUE_TYPE_PHP_MODEL] = "$model", [CROSSQUEUE_TYPE_PHP_COLLECTION] = "$collection",
};

typedef bool Conversion(const crossqueue_value *, crossqueue_type, crossqueue_builder *);

// Copies a value part by part, except for the parts that `convert` takes on.
static void copy(const crossqueue_value *value, Conversion *convert, crossqueue_builder *to) {
    crossqueue_type type;
    crossqueue_buffer text = {0};
    bool flag;
    int64_t integer;
    double number;
    size_t size;
    OK(crossqueue_value_type(value, &type));
    if (convert(value, type, to)) {
        return;
    } else if (type == CROSSQUEUE_TYPE_NULL) {
        crossqueue_builder_null(to);
    } else if (!crossqueue_value_bool(value, &flag)) {
        crossqueue_builder_bool(to, flag);
    } else if (!crossqueue_value_int(value, &integer)) {
        crossqueue_builder_int(to, integer);
    } else if (!crossqueue_value_float(value, &number)) {
        crossqueue_builder_float(to, number);
    } else if (!crossqueue_value_scalar(value, &text)) {
        crossqueue_builder_scalar(to, type, text.data, text.size);
    } else {
        OK(crossqueue_value_size(value, &size));
        crossqueue_builder_begin(to, type);
        for (size_t i = 0; i < size; i++) {
            const crossqueue_value *item;
            if (!crossqueue_value_key(value, i, &text)) {
                crossqueue_builder_key(to, text.data);
                crossqueue_buffer_free(&text);
            }
            OK(crossqueue_value_item(value, i, &item));
            copy(item, convert, to);
        }
        crossqueue_builder_end(to);
    }
    crossqueue_buffer_free(&text);
}

static bool from_notation(const crossqueue_value *value, crossqueue_type type, crossqueue_builder *to) {
    const crossqueue_value *item;
    crossqueue_buffer text;
    for (type = 0; !TAGS[type] || crossqueue_value_get(value, TAGS[type], &item); type++) {
        if (type == CROSSQUEUE_TYPE_PHP_COLLECTION) {
            return false;
        }
    }
    if (type >= CROSSQUEUE_TYPE_PHP_ENUM) {
        crossqueue_builder_begin(to, type);
        copy(item, from_notation, to);
        crossqueue_builder_end(to);
        return true;
    }
    OK(crossqueue_value_scalar(item, &text));
    size_t size = type == CROSSQUEUE_TYPE_BYTES ? text.size / 2 : text.size;
    for (size_t i = 0; type == CROSSQUEUE_TYPE_BYTES && i < size; i++) {
        text.data[i] = (char)strtol((char[]){text.data[2 * i], text.data[2 * i + 1], 0}, NULL, 16);
    }
    if (type == CROSSQUEUE_TYPE_FLOAT) {
        crossqueue_builder_float(to, strtod(text.data, NULL));
    } else {
        crossqueue_builder_scalar(to, type, text.data, size);
    }
    crossqueue_buffer_free(&text);
    return true;
}

static bool to_notation(const crossqueue_value *value, crossqueue_type type, crossqueue_builder *to) {
    double number;
    crossqueue_buffer text = {0};
    bool is_nan = !crossqueue_value_float(value, &number) && isnan(number);
    if (!is_nan && (!TAGS[type] || crossqueue_value_scalar(value, &text))) {
        return false;
    }
    char *hex = calloc(text.size * 2 + 1, 1);
    for (size_t i = 0; type == CROSSQUEUE_TYPE_BYTES && i < text.size; i++) {
        sprintf(hex + 2 * i, "%02x", (unsigned char)text.data[i]);
    }
    crossqueue_builder_begin(to, CROSSQUEUE_TYPE_MAP);
    crossqueue_builder_key(to, TAGS[type]);
    crossqueue_builder_text(to, is_nan ? "NaN" : type == CROSSQUEUE_TYPE_BYTES ? hex : text.data);
    crossqueue_builder_end(to);
    crossqueue_buffer_free(&text);
    free(hex);
    return true;
}

static void put(crossqueue_builder *outcome, const char *key, crossqueue_value *value) {
    crossqueue_builder_key(outcome, key);
    copy(value, to_notation, outcome);
    crossqueue_value_free(value);
}

static crossqueue_input part(const crossqueue_value *a_case, const char *key) {
    return crossqueue_input_value(get(a_case, key));
}

static bool has(const crossqueue_value *a_case, const char *key) {
    const crossqueue_value *item;
    return !crossqueue_value_get(a_case, key, &item);
}

static crossqueue_code validate(const crossqueue_value *a_case, crossqueue_builder *outcome) {
    crossqueue_buffer body;
    crossqueue_envelope *envelope;
    crossqueue_value *value;
    OK(crossqueue_value_scalar(get(a_case, "body"), &body));
    crossqueue_code code = crossqueue_envelope_validate(body.data, body.size, part(a_case, "options"), &error);
    if (!code) {
        OK(crossqueue_envelope_decode(body.data, body.size, part(a_case, "options"), &envelope, &error));
        OK(crossqueue_envelope_describe(envelope, &value, &error));
        put(outcome, "description", value);
        if (!(code = crossqueue_envelope_data(envelope, &value, &error))) {
            put(outcome, "data", value);
        }
        crossqueue_envelope_free(envelope);
    }
    crossqueue_buffer_free(&body);
    return code;
}

static crossqueue_code encode(const crossqueue_value *a_case, crossqueue_builder *outcome) {
    crossqueue_encoder *encoder = NULL;
    crossqueue_value *plan;
    crossqueue_buffer framework;
    OK(crossqueue_value_scalar(get(a_case, "framework"), &framework));
    crossqueue_code code =
        (strcmp(framework.data, "celery") ? crossqueue_encoder_new_laravel
                                          : crossqueue_encoder_new_celery)(part(a_case, "settings"), &encoder, &error);
    if (!code && !(code = crossqueue_encoder_encode(encoder, part(a_case, "description"), &plan, &error))) {
        put(outcome, "plan", plan);
    }
    crossqueue_buffer_free(&framework);
    crossqueue_encoder_free(encoder);
    return code;
}

static crossqueue_code run_task(const crossqueue_value *a_case, crossqueue_builder *outcome) {
    crossqueue_celery *celery;
    crossqueue_result *result;
    crossqueue_value *value;
    OK(crossqueue_celery_new(part(a_case, "settings"), &celery, &error));
    OK(crossqueue_celery_send(celery, part(a_case, "work"), &result, &error));
    crossqueue_code code = crossqueue_result_wait(result, PATIENCE, &value, &error);
    if (!code) {
        put(outcome, "value", value);
    }
    crossqueue_result_free(result);
    crossqueue_celery_free(celery);
    return code;
}

static crossqueue_code dispatch(const crossqueue_value *a_case, crossqueue_builder *outcome) {
    crossqueue_laravel *laravel;
    crossqueue_buffer id;
    OK(crossqueue_laravel_new(part(a_case, "settings"), &laravel, &error));
    OK(crossqueue_laravel_dispatch(laravel, part(a_case, "job"), &id, &error));
    crossqueue_builder_key(outcome, "id");
    crossqueue_builder_text(outcome, id.data);
    crossqueue_buffer_free(&id);
    OK(crossqueue_laravel_close(laravel, &error));
    FAILS(crossqueue_laravel_dispatch(laravel, part(a_case, "job"), &id, &error), CROSSQUEUE_CLOSED, "closed");
    crossqueue_laravel_free(laravel);
    return CROSSQUEUE_OK;
}

int main(void) {
    char *line = NULL;
    size_t room = 0;
    while (getline(&line, &room, stdin) > 0) {
        crossqueue_value *written = parse(crossqueue_input_json(line)), *value;
        crossqueue_builder *builder = new_builder();
        copy(written, from_notation, builder);
        crossqueue_value *a_case = finish(builder);

        builder = new_builder();
        crossqueue_builder_begin(builder, CROSSQUEUE_TYPE_MAP);
        crossqueue_code code = has(a_case, "body")   ? validate(a_case, builder)
                               : has(a_case, "work") ? run_task(a_case, builder)
                               : has(a_case, "job")  ? dispatch(a_case, builder)
                                                     : encode(a_case, builder);
        crossqueue_builder_key(builder, "code");
        crossqueue_builder_int(builder, code);
        if (code) {
            OK(crossqueue_error_describe(error, &value));
            put(builder, "error", value);
            clear();
        }
        crossqueue_builder_end(builder);

        crossqueue_buffer json;
        OK(crossqueue_value_json(value = finish(builder), &json));
        puts(json.data);
        crossqueue_buffer_free(&json);
        crossqueue_value_free(value);
        crossqueue_value_free(a_case);
        crossqueue_value_free(written);
    }
    free(line);
    return succeed();
}
