// What the C tests share. A check that fails ends the program.

#include <crossqueue.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// Long enough for a loaded machine under Valgrind. Only a failing test waits it out.
#define PATIENCE 120.0

#define JSON(...) crossqueue_input_json(#__VA_ARGS__)
#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == CROSSQUEUE_OK)
// Checks a call's code, and that the text of the `error` that it wrote holds `part`.
#define FAILS(call, code, part) (CHECK((call) == (code)), CHECK(strstr(crossqueue_error_text(error), part)), clear())
#define IS_JSON(value, ...) CHECK(is_json(value, #__VA_ARGS__))

static crossqueue_error *error;

static inline void check(bool holds, const char *source, const char *file, int line) {
    if (!holds) {
        fprintf(stderr, "%s:%d: %s\n%s\n", file, line, source, error ? crossqueue_error_text(error) : "");
        exit(1);
    }
}

static inline void clear(void) {
    crossqueue_error_free(error);
    error = NULL;
}

static inline crossqueue_value *finish(crossqueue_builder *builder) {
    crossqueue_value *value;
    OK(crossqueue_builder_finish(builder, &value, &error));
    crossqueue_builder_free(builder);
    return value;
}

static inline crossqueue_builder *new_builder(void) {
    crossqueue_builder *builder;
    OK(crossqueue_builder_new(&builder));
    return builder;
}

static inline crossqueue_value *parse(crossqueue_input input) {
    crossqueue_builder *builder = new_builder();
    crossqueue_builder_add(builder, input);
    return finish(builder);
}

static inline const crossqueue_value *get(const crossqueue_value *map, const char *key) {
    const crossqueue_value *item;
    OK(crossqueue_value_get(map, key, &item));
    return item;
}

// Whether a buffer, which this frees, holds `expected`. Spaces are ignored, since the formatter puts them in macros.
static inline bool holds(crossqueue_buffer *buffer, const char *expected) {
    const char *seen = buffer->data;
    do {
        seen += strspn(seen, " ");
        expected += strspn(expected, " ");
    } while (*seen == *expected && *seen && seen++ && expected++);
    bool is_same = *seen == *expected;
    if (!is_same) {
        fprintf(stderr, "saw %s\n", buffer->data);
    }
    crossqueue_buffer_free(buffer);
    return is_same;
}

static inline bool is_json(const crossqueue_value *value, const char *expected) {
    crossqueue_buffer json;
    OK(crossqueue_value_json(value, &json));
    return holds(&json, expected);
}

static inline int succeed(void) {
    OK(crossqueue_shutdown());
    return 0;
}
