// Results, workflows and control, against a real worker. The argument is the client's options.

#include "support.h"
#include <pthread.h>

#define ADD JSON({"task" : "tasks.add", "args" : [ 2, 3 ]})

static crossqueue_celery *celery;

static crossqueue_result *sent(crossqueue_input work) {
    crossqueue_result *result;
    OK(crossqueue_celery_send(celery, work, &result, &error));
    return result;
}

// Waits for a result, and frees it.
static bool returns(crossqueue_result *result, const char *expected) {
    crossqueue_value *value;
    OK(crossqueue_result_wait(result, PATIENCE, &value, &error));
    bool is_expected = is_json(value, expected);
    crossqueue_value_free(value);
    crossqueue_result_free(result);
    return is_expected;
}

static void a_chord_has_parts_that_outlive_it(void) {
    crossqueue_result *chord = sent(JSON({
        "chord" : [ {"task" : "tasks.add", "args" : [ 1, 2 ]}, {"task" : "tasks.add", "args" : [ 3, 4 ]} ],
        "body" : {"task" : "tasks.sum"}
    }));
    crossqueue_result *group, *again, *none = NULL;
    crossqueue_value *handle;
    OK(crossqueue_result_part(chord, 0, &group));
    CHECK(crossqueue_result_part(chord, 2, &none) == CROSSQUEUE_NOT_FOUND && none == NULL);
    OK(crossqueue_result_handle(chord, &handle));
    crossqueue_result_free(chord);
    OK(crossqueue_celery_result(celery, crossqueue_input_value(handle), &again, &error));
    crossqueue_value_free(handle);
    CHECK(returns(again, "10"));
    CHECK(returns(group, "[3,7]"));
}

static void a_group_is_restored_by_its_id(void) {
    crossqueue_result *group = sent(JSON({"group" : [ {"task" : "tasks.echo", "args" : ["a"]} ]})), *restored;
    crossqueue_buffer id;
    OK(crossqueue_result_id(group, &id));
    OK(crossqueue_celery_restore_group(celery, id.data, &restored, &error));
    CHECK(returns(restored, "[\"a\"]"));
    crossqueue_buffer_free(&id);
    crossqueue_result_free(group);
}

static void progress_ends_in_a_state_that_can_be_forgotten(void) {
    crossqueue_result *result = sent(JSON({"task" : "tasks.progress", "args" : [2]}));
    crossqueue_value *state = NULL;
    for (bool is_ready = false; !is_ready;) {
        crossqueue_value_free(state);
        OK(crossqueue_result_next_state(result, PATIENCE, &state, &error));
        OK(crossqueue_value_bool(get(state, "ready"), &is_ready));
    }
    IS_JSON(get(state, "result"), 2);
    crossqueue_value_free(state);
    OK(crossqueue_result_forget(result, &error));
    OK(crossqueue_result_state(result, &state, &error));
    IS_JSON(get(state, "state"), "PENDING");
    crossqueue_value_free(state);
    crossqueue_result_free(result);
}

static void a_wait_times_out_and_a_revoked_task_fails(void) {
    crossqueue_result *result = sent(JSON({"task" : "tasks.sleep", "args" : [600]}));
    crossqueue_value *value = NULL;
    FAILS(crossqueue_result_wait(result, 0.1, &value, &error), CROSSQUEUE_TIMEOUT, "no result");
    FAILS(crossqueue_result_wait(result, NAN, &value, &error), CROSSQUEUE_INVALID_INPUT, "timeout");
    OK(crossqueue_result_revoke(result, JSON({"terminate" : true}), &error));
    FAILS(crossqueue_result_wait(result, INFINITY, &value, &error), CROSSQUEUE_TASK_FAILED, "revoked");
    crossqueue_result_free(result);
}

static void the_worker_answers(void) {
    size_t workers = 0, listings = 0;
    for (double wait = 0.5; !workers || !listings; wait *= 2) {
        crossqueue_value *names, *tasks;
        CHECK(wait < PATIENCE);
        OK(crossqueue_celery_ping(celery, wait, &names, &error));
        OK(crossqueue_celery_registered(celery, wait, &tasks, &error));
        OK(crossqueue_value_size(names, &workers));
        OK(crossqueue_value_size(tasks, &listings));
        crossqueue_value_free(names);
        crossqueue_value_free(tasks);
    }
}

static void *send_many(void *unused) {
    enum { TASKS = 10 };
    crossqueue_result *results[TASKS];
    crossqueue_receipt *receipts[TASKS];
    for (int i = 0; i < TASKS; i++) {
        OK(crossqueue_celery_send_pipelined(celery, ADD, &results[i], &receipts[i], NULL));
    }
    for (int i = 0; i < TASKS; i++) {
        bool is_done;
        crossqueue_buffer sent_as, awaited_as;
        OK(crossqueue_receipt_wait(receipts[i], NULL));
        CHECK(crossqueue_receipt_is_done(receipts[i], &is_done) == CROSSQUEUE_OK && is_done);
        OK(crossqueue_receipt_id(receipts[i], &sent_as));
        OK(crossqueue_result_id(results[i], &awaited_as));
        CHECK(holds(&sent_as, awaited_as.data));
        crossqueue_buffer_free(&awaited_as);
        crossqueue_receipt_free(receipts[i]);
        CHECK(returns(results[i], "5"));
    }
    return unused;
}

static void threads_share_a_client(void) {
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) {
        CHECK(pthread_create(&threads[i], NULL, send_many, NULL) == 0);
    }
    for (int i = 0; i < 3; i++) {
        CHECK(pthread_join(threads[i], NULL) == 0);
    }
}

static void freeing_a_client_finishes_its_sends(const char *options) {
    crossqueue_result *result;
    crossqueue_receipt *receipt;
    crossqueue_value *value;
    OK(crossqueue_celery_send_pipelined(celery, ADD, &result, &receipt, &error));
    crossqueue_receipt_free(receipt);
    crossqueue_celery_free(celery);
    FAILS(crossqueue_result_wait(result, PATIENCE, &value, &error), CROSSQUEUE_CLOSED, "closed");
    OK(crossqueue_result_handle(result, &value));
    crossqueue_result_free(result);
    OK(crossqueue_shutdown());

    OK(crossqueue_celery_new(crossqueue_input_json(options), &celery, &error));
    OK(crossqueue_celery_result(celery, crossqueue_input_value(value), &result, &error));
    CHECK(returns(result, "5"));
    crossqueue_value_free(value);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    OK(crossqueue_celery_new(crossqueue_input_json(argv[1]), &celery, &error));
    a_chord_has_parts_that_outlive_it();
    a_group_is_restored_by_its_id();
    progress_ends_in_a_state_that_can_be_forgotten();
    the_worker_answers();
    threads_share_a_client();
    freeing_a_client_finishes_its_sends(argv[1]);
    a_wait_times_out_and_a_revoked_task_fails();
    crossqueue_celery_free(celery);
    return succeed();
}
