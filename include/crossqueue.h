/*
 * Crossqueue: hand work to unmodified Celery and Laravel workers.
 * Generated from core/capi by `make format`. docs/c.md is the manual.
 *
 * These rules hold for every function.
 *
 * Order      The receiver comes first, then inputs, then outputs, then `error`.
 * Results    A function that can fail returns a crossqueue_code. Codes keep their numbers for ever.
 *            Outputs are written only on CROSSQUEUE_OK.
 * Errors     On any other code `*error` gets the details, to free with crossqueue_error_free.
 *            Pass NULL for `error` to get the code alone.
 * NULL       Any other NULL is CROSSQUEUE_NULL_ARGUMENT, and nothing is done. Freeing NULL does nothing.
 * Inputs     They are borrowed for the call and never kept. A `const char *` is UTF-8 and ends with a NUL.
 * Threads    "Any" means that calls on one handle may overlap, on any threads. No call may overlap a handle's free.
 * Time       Durations are seconds. A `timeout` may be INFINITY. A call that reaches a broker and takes no `timeout`
 *            blocks for at most the client's `timeout` option.
 * Panics     A bug in the library is CROSSQUEUE_INTERNAL. It does not end the process.
 */

#ifndef CROSSQUEUE_H
#define CROSSQUEUE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CROSSQUEUE_VERSION "0.1.0"

// How a call ended.
enum crossqueue_code
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // It succeeded. After a send, the broker has the message.
  CROSSQUEUE_OK = 0,
  // A description or value was refused before anything was sent.
  CROSSQUEUE_INVALID_INPUT = 1,
  // A message cannot be decoded, or a worker could not run it.
  CROSSQUEUE_INVALID_MESSAGE = 2,
  // The client's options are wrong, or do not allow this call.
  CROSSQUEUE_CONFIGURATION = 3,
  // The broker refused the credentials, or its certificate is not trusted.
  CROSSQUEUE_AUTHENTICATION = 4,
  // The broker could not be reached, or the connection was lost.
  CROSSQUEUE_CONNECTION = 5,
  // No queue takes the message.
  CROSSQUEUE_UNROUTABLE = 6,
  // The broker refused the operation.
  CROSSQUEUE_REJECTED = 7,
  // The deadline passed.
  CROSSQUEUE_TIMEOUT = 8,
  // The task failed or was revoked on the worker.
  CROSSQUEUE_TASK_FAILED = 9,
  // The client was closed.
  CROSSQUEUE_CLOSED = 10,
  // A bug in Crossqueue.
  CROSSQUEUE_INTERNAL = 11,
  // A pointer was NULL.
  CROSSQUEUE_NULL_ARGUMENT = 12,
  // The value is not of a type that the function reads.
  CROSSQUEUE_WRONG_TYPE = 13,
  // There is no such key or index, or no message came.
  CROSSQUEUE_NOT_FOUND = 14,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum crossqueue_code crossqueue_code;
#else
typedef uint32_t crossqueue_code;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What became of a send that failed.
enum crossqueue_outcome
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The broker does not have the message, so sending it again cannot duplicate it.
  CROSSQUEUE_NOT_STORED = 0,
  // The broker may have the message.
  CROSSQUEUE_UNKNOWN = 1,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum crossqueue_outcome crossqueue_outcome;
#else
typedef uint32_t crossqueue_outcome;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The type of a value. In a parameter it is a plain number, and is checked.
enum crossqueue_type
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Null, or Python's `None`.
  CROSSQUEUE_TYPE_NULL = 0,
  // True or false.
  CROSSQUEUE_TYPE_BOOL = 1,
  // An integer that fits 64 bits.
  CROSSQUEUE_TYPE_INT = 2,
  // An integer that does not, in decimal digits.
  CROSSQUEUE_TYPE_BIG_INT = 3,
  // A double, finite or not.
  CROSSQUEUE_TYPE_FLOAT = 4,
  // UTF-8 text.
  CROSSQUEUE_TYPE_TEXT = 5,
  // Bytes that are not text.
  CROSSQUEUE_TYPE_BYTES = 6,
  // An exact decimal, such as `1.10`.
  CROSSQUEUE_TYPE_DECIMAL = 7,
  // A point in time, such as `2030-01-02T03:04:05.000678+09:00`.
  CROSSQUEUE_TYPE_INSTANT = 8,
  // A date, such as `2030-01-02`.
  CROSSQUEUE_TYPE_DATE = 9,
  // A time of day, such as `03:04:05`.
  CROSSQUEUE_TYPE_TIME = 10,
  // A date and time with no zone, such as `2030-01-02T03:04:05`.
  CROSSQUEUE_TYPE_DATE_TIME = 11,
  // A UUID.
  CROSSQUEUE_TYPE_UUID = 12,
  // A list.
  CROSSQUEUE_TYPE_LIST = 13,
  // A map with text keys, in order.
  CROSSQUEUE_TYPE_MAP = 14,
  // A PHP enum case, described by the map `{class, case}`.
  CROSSQUEUE_TYPE_PHP_ENUM = 15,
  // An Eloquent model, described by the map `{class, id, connection}`. A list of ids gives a collection of models.
  CROSSQUEUE_TYPE_PHP_MODEL = 16,
  // A Laravel collection, described by a list or a map.
  CROSSQUEUE_TYPE_PHP_COLLECTION = 17,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum crossqueue_type crossqueue_type;
#else
typedef uint32_t crossqueue_type;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Builds a value from its parts, in order. It keeps its first mistake for `crossqueue_builder_finish`, so the codes of
// the calls before that need no checking.
typedef struct crossqueue_builder crossqueue_builder;

// Sends tasks and workflows to Celery workers.
typedef struct crossqueue_celery crossqueue_celery;

// Takes messages from a RabbitMQ queue or a Redis list.
typedef struct crossqueue_consumer crossqueue_consumer;

// A received message. It is settled once: by an ack, a reject or a requeue.
typedef struct crossqueue_delivery crossqueue_delivery;

// Turns descriptions into messages, with no I/O.
typedef struct crossqueue_encoder crossqueue_encoder;

// A decoded Celery task, Celery result or Laravel job.
typedef struct crossqueue_envelope crossqueue_envelope;

// The details of a failure.
typedef struct crossqueue_error crossqueue_error;

// Dispatches jobs to Laravel workers.
typedef struct crossqueue_laravel crossqueue_laravel;

// Publishes plain messages to RabbitMQ or a Redis list.
typedef struct crossqueue_publisher crossqueue_publisher;

// A send that is on its way. The function that gives one waits only while the send queue is full.
typedef struct crossqueue_receipt crossqueue_receipt;

// Where the outcome of a task or workflow will be. It may outlive its client, and then fails as closed.
typedef struct crossqueue_result crossqueue_result;

// A value. It never changes.
typedef struct crossqueue_value crossqueue_value;

// A description or a map of options. Set one of the two fields, as `crossqueue_input_json` and
// `crossqueue_input_value` do.
typedef struct {
  // JSON text. As in Python, it may hold `NaN`, `Infinity` and integers of any size.
  const char *json;
  // A value, which may also hold what JSON lacks.
  const crossqueue_value *value;
} crossqueue_input;

// Bytes that the caller owns. A NUL follows them, so text with no NUL of its own is also a C string.
typedef struct {
  // The bytes.
  char *data;
  // Their number, without the NUL that follows.
  size_t size;
} crossqueue_buffer;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The version of the library that is loaded. `CROSSQUEUE_VERSION` is that of this header.
//
// Ownership: static. Threads: any.
const char *crossqueue_version(void);

// Stops the library's I/O thread, for a host that must end with none running. Free the clients first, since what is
// still under way fails. A later call starts a new thread.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_shutdown(void);

// Makes an empty builder.
//
// Ownership: the caller frees `*builder`. Threads: any.
crossqueue_code crossqueue_builder_new(crossqueue_builder **builder);

// Begins a list, a map, or a PHP object. The last takes one value, which describes it. `kind` is a `crossqueue_type`.
//
// Ownership: none. Threads: one at a time.
crossqueue_code crossqueue_builder_begin(crossqueue_builder *builder, uint32_t kind);

// Ends what was begun last.
//
// Ownership: none. Threads: one at a time.
crossqueue_code crossqueue_builder_end(crossqueue_builder *builder);

// Gives the key of a map's next value.
//
// Ownership: copies `key`. Threads: one at a time.
crossqueue_code crossqueue_builder_key(crossqueue_builder *builder, const char *key);

// Adds null.
//
// Ownership: none. Threads: one at a time.
crossqueue_code crossqueue_builder_null(crossqueue_builder *builder);

// Adds a boolean.
//
// Ownership: none. Threads: one at a time.
crossqueue_code crossqueue_builder_bool(crossqueue_builder *builder, bool flag);

// Adds an integer.
//
// Ownership: none. Threads: one at a time.
crossqueue_code crossqueue_builder_int(crossqueue_builder *builder, int64_t number);

// Adds a float.
//
// Ownership: none. Threads: one at a time.
crossqueue_code crossqueue_builder_float(crossqueue_builder *builder, double number);

// Adds a C string as text.
//
// Ownership: copies `text`. Threads: one at a time.
crossqueue_code crossqueue_builder_text(crossqueue_builder *builder, const char *text);

// Adds `size` bytes as text or bytes, or as the integer, decimal, time or UUID that they spell.
// `kind` is a `crossqueue_type`, whose docs give the spellings.
//
// Ownership: copies `data`. Threads: one at a time.
crossqueue_code crossqueue_builder_scalar(crossqueue_builder *builder, uint32_t kind, const void *data, size_t size);

// Adds a whole value, from JSON text or another value.
//
// Ownership: copies `input`. Threads: one at a time.
crossqueue_code crossqueue_builder_add(crossqueue_builder *builder, crossqueue_input input);

// Gives the value, or the first mistake and its path. Either way the builder is then empty, and can be used again.
//
// Ownership: the caller frees `*value`. Threads: one at a time.
crossqueue_code crossqueue_builder_finish(crossqueue_builder *builder,
                                          crossqueue_value **value,
                                          crossqueue_error **error);

// Frees a builder.
//
// Ownership: takes `builder`. Threads: any one.
void crossqueue_builder_free(crossqueue_builder *builder);

// Makes a client, which connects on first use. `options` must name the `broker`, and a `backend` for results.
//
// Ownership: the caller frees `*celery`. Threads: any.
crossqueue_code crossqueue_celery_new(crossqueue_input options, crossqueue_celery **celery, crossqueue_error **error);

// Sends `{task, args, kwargs, options}`, `{chain}`, `{group}` or `{chord, body}`, and waits until the broker has it.
//
// Ownership: the caller frees `*result`. Threads: any.
crossqueue_code crossqueue_celery_send(const crossqueue_celery *celery,
                                       crossqueue_input work,
                                       crossqueue_result **result,
                                       crossqueue_error **error);

// As `crossqueue_celery_send`, but the receipt says whether the broker has it.
//
// Ownership: the caller frees `*result` and `*receipt`. Threads: any.
crossqueue_code crossqueue_celery_send_pipelined(const crossqueue_celery *celery,
                                                 crossqueue_input work,
                                                 crossqueue_result **result,
                                                 crossqueue_receipt **receipt,
                                                 crossqueue_error **error);

// The result of work that anyone sent. `handle` is a task's id as text, or what `crossqueue_result_handle` gave.
//
// Ownership: the caller frees `*result`. Threads: any.
crossqueue_code crossqueue_celery_result(const crossqueue_celery *celery,
                                         crossqueue_input handle,
                                         crossqueue_result **result,
                                         crossqueue_error **error);

// The result of a group that any client saved on the backend.
//
// Ownership: the caller frees `*result`. Threads: any.
crossqueue_code crossqueue_celery_restore_group(const crossqueue_celery *celery,
                                                const char *group_id,
                                                crossqueue_result **result,
                                                crossqueue_error **error);

// The names of the workers that answer within `timeout`, as a list. It always takes that long.
//
// Ownership: the caller frees `*workers`. Threads: any.
crossqueue_code crossqueue_celery_ping(const crossqueue_celery *celery,
                                       double timeout,
                                       crossqueue_value **workers,
                                       crossqueue_error **error);

// A map from each worker that answers within `timeout` to the names of its tasks. It always takes that long.
//
// Ownership: the caller frees `*tasks`. Threads: any.
crossqueue_code crossqueue_celery_registered(const crossqueue_celery *celery,
                                             double timeout,
                                             crossqueue_value **tasks,
                                             crossqueue_error **error);

// Finishes the sends under way, ends the waits for results, and disconnects.
// Later calls fail with `CROSSQUEUE_CLOSED`.
//
// Ownership: the caller still frees `celery`. Threads: any.
crossqueue_code crossqueue_celery_close(const crossqueue_celery *celery, crossqueue_error **error);

// Closes as `crossqueue_celery_close` does, and frees.
//
// Ownership: takes `celery`. Threads: any one.
void crossqueue_celery_free(crossqueue_celery *celery);

// Makes an encoder of Celery tasks and workflows. `options` must name the `transport`.
//
// Ownership: the caller frees `*encoder`. Threads: any.
crossqueue_code crossqueue_encoder_new_celery(crossqueue_input options,
                                              crossqueue_encoder **encoder,
                                              crossqueue_error **error);

// Makes an encoder of Laravel jobs. `options` must name the `transport`, and on Redis the `prefix`.
//
// Ownership: the caller frees `*encoder`. Threads: any.
crossqueue_code crossqueue_encoder_new_laravel(crossqueue_input options,
                                               crossqueue_encoder **encoder,
                                               crossqueue_error **error);

// Gives the map `{id, steps, handle}`. Each step is a map whose `step` says what to do on the broker, and whose `body`
// is bytes. `handle` is for `crossqueue_celery_result`.
//
// Ownership: the caller frees `*plan`. Threads: any.
crossqueue_code crossqueue_encoder_encode(const crossqueue_encoder *encoder,
                                          crossqueue_input description,
                                          crossqueue_value **plan,
                                          crossqueue_error **error);

// Frees an encoder.
//
// Ownership: takes `encoder`. Threads: any one.
void crossqueue_encoder_free(crossqueue_encoder *encoder);

// Decodes the `size` bytes of a message's body. `options` may hold AMQP's `properties` and `headers`, the `transport`,
// an `appKey` and limits.
//
// Ownership: the caller frees `*envelope`. Threads: any.
crossqueue_code crossqueue_envelope_decode(const void *body,
                                           size_t size,
                                           crossqueue_input options,
                                           crossqueue_envelope **envelope,
                                           crossqueue_error **error);

// Takes what `crossqueue_envelope_decode` takes, and fails unless a stock worker would run the message.
// The error says what is wrong, where, and what the worker would do.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_envelope_validate(const void *body,
                                             size_t size,
                                             crossqueue_input options,
                                             crossqueue_error **error);

// Gives the map `{kind, id, name, summary}`. `kind` is `celery`, `celery-result` or `laravel`.
//
// Ownership: the caller frees `*description`. Threads: any.
crossqueue_code crossqueue_envelope_describe(const crossqueue_envelope *envelope,
                                             crossqueue_value **description,
                                             crossqueue_error **error);

// Gives a task's `{args, kwargs}`, a result's value, or a job's data or properties.
//
// Ownership: the caller frees `*data`. Threads: any.
crossqueue_code crossqueue_envelope_data(const crossqueue_envelope *envelope,
                                         crossqueue_value **data,
                                         crossqueue_error **error);

// Frees an envelope.
//
// Ownership: takes `envelope`. Threads: any one.
void crossqueue_envelope_free(crossqueue_envelope *envelope);

// Makes a consumer, which connects on first use. `options` must name the `broker` and the `queue`.
//
// Ownership: the caller frees `*consumer`. Threads: any.
crossqueue_code crossqueue_consumer_new(crossqueue_input options,
                                        crossqueue_consumer **consumer,
                                        crossqueue_error **error);

// Waits for a message. `CROSSQUEUE_NOT_FOUND` means that the broker had none in time, or that the wait was interrupted.
//
// Ownership: the caller frees `*delivery`. Threads: any.
crossqueue_code crossqueue_consumer_receive(const crossqueue_consumer *consumer,
                                            double timeout,
                                            crossqueue_delivery **delivery,
                                            crossqueue_error **error);

// Ends the receives that are waiting now.
//
// Ownership: none. Threads: any, but not in a signal handler.
crossqueue_code crossqueue_consumer_interrupt(const crossqueue_consumer *consumer);

// Counts the queue's messages, as the map `{ready, delayed, reserved}`.
//
// Ownership: the caller frees `*depth`. Threads: any.
crossqueue_code crossqueue_consumer_depth(const crossqueue_consumer *consumer,
                                          crossqueue_value **depth,
                                          crossqueue_error **error);

// Deletes the queue's messages, and gives their number.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_consumer_purge(const crossqueue_consumer *consumer,
                                          uint64_t *count,
                                          crossqueue_error **error);

// Hands back the messages that are not settled, and disconnects.
// Later calls fail with `CROSSQUEUE_CLOSED`.
//
// Ownership: the caller still frees `consumer`. Threads: any.
crossqueue_code crossqueue_consumer_close(const crossqueue_consumer *consumer, crossqueue_error **error);

// Closes as `crossqueue_consumer_close` does, and frees.
//
// Ownership: takes `consumer`. Threads: any one.
void crossqueue_consumer_free(crossqueue_consumer *consumer);

// The message's body.
//
// Ownership: the caller frees `*body`. Threads: any.
crossqueue_code crossqueue_delivery_body(const crossqueue_delivery *delivery, crossqueue_buffer *body);

// Gives the map `{exchange, routingKey, redelivered, deliveryCount, properties, headers}`.
//
// Ownership: the caller frees `*description`. Threads: any.
crossqueue_code crossqueue_delivery_describe(const crossqueue_delivery *delivery,
                                             crossqueue_value **description,
                                             crossqueue_error **error);

// Removes the message from its queue.
//
// Ownership: the caller still frees `delivery`. Threads: any.
crossqueue_code crossqueue_delivery_ack(const crossqueue_delivery *delivery, crossqueue_error **error);

// Refuses the message. It goes to RabbitMQ's dead-letter exchange, or to the Redis list `rejectTo`.
//
// Ownership: the caller still frees `delivery`. Threads: any.
crossqueue_code crossqueue_delivery_reject(const crossqueue_delivery *delivery, crossqueue_error **error);

// Hands the message back, to be delivered again.
//
// Ownership: the caller still frees `delivery`. Threads: any.
crossqueue_code crossqueue_delivery_requeue(const crossqueue_delivery *delivery, crossqueue_error **error);

// RabbitMQ: sends `{body, properties, headers}` to the message's `reply_to`. It does not settle the delivery.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_delivery_reply(const crossqueue_delivery *delivery,
                                          crossqueue_input reply,
                                          crossqueue_error **error);

// Frees a delivery. One that is not settled is handed back.
//
// Ownership: takes `delivery`. Threads: any one.
void crossqueue_delivery_free(crossqueue_delivery *delivery);

// The cause, with its path and its remedy. It holds no password or argument. For NULL it is a text that says so.
//
// Ownership: borrowed from `error`. Threads: any.
const char *crossqueue_error_text(const crossqueue_error *error);

// Whether the message of the send that failed may have been stored.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_error_outcome(const crossqueue_error *error, crossqueue_outcome *outcome);

// Everything, as the map `{kind, text, message, path, consequence, outcome, id, retryable, failure}`.
// A task's `failure` is `{state, type, module, arguments, traceback}`.
//
// Ownership: the caller frees `*description`. Threads: any.
crossqueue_code crossqueue_error_describe(const crossqueue_error *error, crossqueue_value **description);

// Frees an error.
//
// Ownership: takes `error`. Threads: any one.
void crossqueue_error_free(crossqueue_error *error);

// JSON text as an input. The call that takes the input parses it.
//
// Ownership: the input borrows `json`. Threads: any.
crossqueue_input crossqueue_input_json(const char *json);

// A value as an input.
//
// Ownership: the input borrows `value`. Threads: any.
crossqueue_input crossqueue_input_value(const crossqueue_value *value);

// Makes a client, which connects on first use. `options` must name the `broker`, and on Redis the `prefix`.
//
// Ownership: the caller frees `*laravel`. Threads: any.
crossqueue_code crossqueue_laravel_new(crossqueue_input options,
                                       crossqueue_laravel **laravel,
                                       crossqueue_error **error);

// Dispatches `{class, properties, chain, options}`, `{handler, data, options}` or `{alias, data, options}`, waits
// until the broker has it, and gives its uuid.
//
// Ownership: the caller frees `*id`. Threads: any.
crossqueue_code crossqueue_laravel_dispatch(const crossqueue_laravel *laravel,
                                            crossqueue_input job,
                                            crossqueue_buffer *id,
                                            crossqueue_error **error);

// As `crossqueue_laravel_dispatch`, but the receipt says whether the broker has it.
//
// Ownership: the caller frees `*receipt`. Threads: any.
crossqueue_code crossqueue_laravel_dispatch_pipelined(const crossqueue_laravel *laravel,
                                                      crossqueue_input job,
                                                      crossqueue_receipt **receipt,
                                                      crossqueue_error **error);

// Finishes the sends under way, and disconnects.
// Later calls fail with `CROSSQUEUE_CLOSED`.
//
// Ownership: the caller still frees `laravel`. Threads: any.
crossqueue_code crossqueue_laravel_close(const crossqueue_laravel *laravel, crossqueue_error **error);

// Closes as `crossqueue_laravel_close` does, and frees.
//
// Ownership: takes `laravel`. Threads: any one.
void crossqueue_laravel_free(crossqueue_laravel *laravel);

// Makes a publisher, which connects on first use. `options` must name the `broker`.
//
// Ownership: the caller frees `*publisher`. Threads: any.
crossqueue_code crossqueue_publisher_new(crossqueue_input options,
                                         crossqueue_publisher **publisher,
                                         crossqueue_error **error);

// Publishes `{body, properties, headers}` to its `queue`, or to its `exchange` and `routingKey`, and waits until the
// broker has it. The body is text or bytes.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_publisher_publish(const crossqueue_publisher *publisher,
                                             crossqueue_input message,
                                             crossqueue_error **error);

// As `crossqueue_publisher_publish`, but the receipt says whether the broker has it.
//
// Ownership: the caller frees `*receipt`. Threads: any.
crossqueue_code crossqueue_publisher_publish_pipelined(const crossqueue_publisher *publisher,
                                                       crossqueue_input message,
                                                       crossqueue_receipt **receipt,
                                                       crossqueue_error **error);

// RabbitMQ: publishes a message and waits for the reply, the map `{body, properties, headers}` with bytes for a body.
//
// Ownership: the caller frees `*reply`. Threads: any.
crossqueue_code crossqueue_publisher_request(const crossqueue_publisher *publisher,
                                             crossqueue_input message,
                                             double timeout,
                                             crossqueue_value **reply,
                                             crossqueue_error **error);

// RabbitMQ: creates what is missing of `{exchanges, queues, bindings}`.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_publisher_declare(const crossqueue_publisher *publisher,
                                             crossqueue_input topology,
                                             crossqueue_error **error);

// Finishes the sends under way, and disconnects.
// Later calls fail with `CROSSQUEUE_CLOSED`.
//
// Ownership: the caller still frees `publisher`. Threads: any.
crossqueue_code crossqueue_publisher_close(const crossqueue_publisher *publisher, crossqueue_error **error);

// Closes as `crossqueue_publisher_close` does, and frees.
//
// Ownership: takes `publisher`. Threads: any one.
void crossqueue_publisher_free(crossqueue_publisher *publisher);

// The id of the task, job or message.
//
// Ownership: the caller frees `*id`. Threads: any.
crossqueue_code crossqueue_receipt_id(const crossqueue_receipt *receipt, crossqueue_buffer *id);

// Whether the send has ended, so that `crossqueue_receipt_wait` would not block.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_receipt_is_done(const crossqueue_receipt *receipt, bool *is_done);

// Waits until the broker has the message or the send has failed. Every call gives the same answer.
//
// Ownership: the caller still frees `receipt`. Threads: any.
crossqueue_code crossqueue_receipt_wait(const crossqueue_receipt *receipt, crossqueue_error **error);

// Frees a receipt. The send goes on, and nobody hears if it fails.
//
// Ownership: takes `receipt`. Threads: any one.
void crossqueue_receipt_free(crossqueue_receipt *receipt);

// The id of the task or group, or of a chain's last step.
//
// Ownership: the caller frees `*id`. Threads: any.
crossqueue_code crossqueue_result_id(const crossqueue_result *result, crossqueue_buffer *id);

// Plain data from which `crossqueue_celery_result` makes this result again, in any process.
//
// Ownership: the caller frees `*handle`. Threads: any.
crossqueue_code crossqueue_result_handle(const crossqueue_result *result, crossqueue_value **handle);

// A step of a chain, or a member of a group. A chord is a chain of its group and its body.
// Past the last part, the code is `CROSSQUEUE_NOT_FOUND`.
//
// Ownership: the caller frees `*part`, before or after `result`. Threads: any.
crossqueue_code crossqueue_result_part(const crossqueue_result *result, size_t index, crossqueue_result **part);

// Waits for the return value; a group's is a list. `CROSSQUEUE_TASK_FAILED` comes as soon as any step fails.
// After `CROSSQUEUE_TIMEOUT` the work goes on, and can be waited for again.
//
// Ownership: the caller frees `*value`. Threads: any.
crossqueue_code crossqueue_result_wait(const crossqueue_result *result,
                                       double timeout,
                                       crossqueue_value **value,
                                       crossqueue_error **error);

// A task's present state, as the map `{state, ready, result, traceback, dateDone, taskId}`.
//
// Ownership: the caller frees `*state`. Threads: any.
crossqueue_code crossqueue_result_state(const crossqueue_result *result,
                                        crossqueue_value **state,
                                        crossqueue_error **error);

// Waits for a task's next state, such as a progress report. After a final state, it gives that again.
//
// Ownership: the caller frees `*state`. Threads: any; each state but a final one goes to one caller.
crossqueue_code crossqueue_result_next_state(const crossqueue_result *result,
                                             double timeout,
                                             crossqueue_value **state,
                                             crossqueue_error **error);

// Tells the running workers not to run any of this work. `options` may hold `terminate` and `signal`.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_result_revoke(const crossqueue_result *result,
                                         crossqueue_input options,
                                         crossqueue_error **error);

// Deletes what the backend holds of this work, which then looks pending.
//
// Ownership: the caller still frees `result`. Threads: any.
crossqueue_code crossqueue_result_forget(const crossqueue_result *result, crossqueue_error **error);

// Frees a result. The work is not affected.
//
// Ownership: takes `result`. Threads: any one.
void crossqueue_result_free(crossqueue_result *result);

// Frees a buffer's bytes and sets both fields to zero. A buffer that is all zeros is left alone.
//
// Ownership: takes `buffer->data`. Threads: any one.
void crossqueue_buffer_free(crossqueue_buffer *buffer);

// The value as JSON text. Decimals, times and UUIDs become text, and bytes become base64. `NaN`, `Infinity` and large
// integers are written bare, as Python writes them. A PHP object has no JSON.
//
// Ownership: the caller frees `*json`. Threads: any.
crossqueue_code crossqueue_value_json(const crossqueue_value *value, crossqueue_buffer *json);

// The value's type.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_value_type(const crossqueue_value *value, crossqueue_type *kind);

// Reads a boolean.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_value_bool(const crossqueue_value *value, bool *flag);

// Reads an integer that fits 64 bits.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_value_int(const crossqueue_value *value, int64_t *number);

// Reads a float, or an integer that a double holds exactly.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_value_float(const crossqueue_value *value, double *number);

// Reads text or bytes as they are, and an integer, decimal, time or UUID as `crossqueue_builder_scalar` takes it.
//
// Ownership: the caller frees `*data`. Threads: any.
crossqueue_code crossqueue_value_scalar(const crossqueue_value *value, crossqueue_buffer *data);

// The number of items in a list, or of entries in a map.
//
// Ownership: none. Threads: any.
crossqueue_code crossqueue_value_size(const crossqueue_value *value, size_t *size);

// A list's item, or the value of a map's entry, by its place.
//
// Ownership: `*item` is borrowed from `value`. Threads: any.
crossqueue_code crossqueue_value_item(const crossqueue_value *value, size_t index, const crossqueue_value **item);

// The key of a map's entry, by its place.
//
// Ownership: the caller frees `*key`. Threads: any.
crossqueue_code crossqueue_value_key(const crossqueue_value *value, size_t index, crossqueue_buffer *key);

// A map's value for `key`.
//
// Ownership: `*item` is borrowed from `value`. Threads: any.
crossqueue_code crossqueue_value_get(const crossqueue_value *value, const char *key, const crossqueue_value **item);

// Frees a value, which ends every borrow of its parts.
//
// Ownership: takes `value`. Threads: any one.
void crossqueue_value_free(crossqueue_value *value);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* CROSSQUEUE_H */
