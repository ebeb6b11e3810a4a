//! Consuming plain messages.

use std::mem::MaybeUninit;

use crossqueue::client::{Completion, Consumer, Delivery};
use crossqueue::value::Value;
use crossqueue::value::options::into_entries;

use crate::call::{block, free, give, require, run, seconds, try_block};
use crate::error::{crossqueue_code, crossqueue_error};
use crate::input::crossqueue_input;
use crate::publisher::properties_and_headers;
use crate::value::{crossqueue_buffer, crossqueue_value, found};

/// Takes messages from a RabbitMQ queue or a Redis list.
pub struct crossqueue_consumer(Consumer);

/// A received message. It is settled once: by an ack, a reject or a requeue.
pub struct crossqueue_delivery(Delivery);

/// Makes a consumer, which connects on first use. `options` must name the `broker` and the `queue`.
///
/// Ownership: the caller frees `*consumer`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_consumer_new(
    options: crossqueue_input<'_>,
    consumer: Option<&mut MaybeUninit<Box<crossqueue_consumer>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(consumer);
        give(consumer, crossqueue_consumer(Consumer::new(&&options.to_value("options")?)?))
    })
}

/// Waits for a message. `CROSSQUEUE_NOT_FOUND` means that the broker had none in time, or that the wait was interrupted.
///
/// Ownership: the caller frees `*delivery`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_consumer_receive(
    consumer: Option<&crossqueue_consumer>,
    timeout: f64,
    delivery: Option<&mut MaybeUninit<Box<crossqueue_delivery>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(consumer, delivery);
        let timeout = seconds(timeout)?;
        let received = block(|done| consumer.0.receive(timeout, done))?;
        give(delivery, crossqueue_delivery(found(received, "no message came")?))
    })
}

/// Ends the receives that are waiting now.
///
/// Ownership: none. Threads: any, but not in a signal handler.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_consumer_interrupt(consumer: Option<&crossqueue_consumer>) -> crossqueue_code {
    run(None, || {
        require!(consumer);
        consumer.0.interrupt();
        Ok(())
    })
}

/// Counts the queue's messages, as the map `{ready, delayed, reserved}`.
///
/// Ownership: the caller frees `*depth`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_consumer_depth(
    consumer: Option<&crossqueue_consumer>,
    depth: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(consumer, depth);
        let counted = block(|done| consumer.0.depth(done))?;
        let counts = [("ready", counted.ready), ("delayed", counted.delayed), ("reserved", counted.reserved)];
        give(depth, Value::map(counts.map(|(name, count)| (name, Value::Int(count.cast_signed())))))
    })
}

/// Deletes the queue's messages, and gives their number.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_consumer_purge(
    consumer: Option<&crossqueue_consumer>,
    count: Option<&mut MaybeUninit<u64>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(consumer, count);
        give(count, block(|done| consumer.0.purge(done))?)
    })
}

/// Hands back the messages that are not settled, and disconnects.
/// Later calls fail with `CROSSQUEUE_CLOSED`.
///
/// Ownership: the caller still frees `consumer`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_consumer_close(
    consumer: Option<&crossqueue_consumer>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(consumer);
        Ok(block(|done| consumer.0.close(done))?)
    })
}

/// Closes as `crossqueue_consumer_close` does, and frees.
///
/// Ownership: takes `consumer`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_consumer_free(consumer: Option<Box<crossqueue_consumer>>) {
    crossqueue_consumer_close(consumer.as_deref(), None);
    free(consumer);
}

/// The message's body.
///
/// Ownership: the caller frees `*body`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_delivery_body(
    delivery: Option<&crossqueue_delivery>,
    body: Option<&mut MaybeUninit<crossqueue_buffer>>,
) -> crossqueue_code {
    run(None, || {
        require!(delivery, body);
        give(body, delivery.0.message().body().to_vec())
    })
}

/// Gives the map `{exchange, routingKey, redelivered, deliveryCount, properties, headers}`.
///
/// Ownership: the caller frees `*description`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_delivery_describe(
    delivery: Option<&crossqueue_delivery>,
    description: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(delivery, description);
        let route = into_entries(delivery.0.describe())?;
        give(description, Value::map(route.into_iter().chain(properties_and_headers(delivery.0.message())?)))
    })
}

fn settle(
    delivery: Option<&crossqueue_delivery>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
    how: fn(&Delivery, Completion<()>),
) -> crossqueue_code {
    run(error, || {
        require!(delivery);
        Ok(block(|done| how(&delivery.0, done))?)
    })
}

/// Removes the message from its queue.
///
/// Ownership: the caller still frees `delivery`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_delivery_ack(
    delivery: Option<&crossqueue_delivery>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    settle(delivery, error, Delivery::ack)
}

/// Refuses the message. It goes to RabbitMQ's dead-letter exchange, or to the Redis list `rejectTo`.
///
/// Ownership: the caller still frees `delivery`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_delivery_reject(
    delivery: Option<&crossqueue_delivery>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    settle(delivery, error, Delivery::reject)
}

/// Hands the message back, to be delivered again.
///
/// Ownership: the caller still frees `delivery`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_delivery_requeue(
    delivery: Option<&crossqueue_delivery>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    settle(delivery, error, Delivery::requeue)
}

/// RabbitMQ: sends `{body, properties, headers}` to the message's `reply_to`. It does not settle the delivery.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_delivery_reply(
    delivery: Option<&crossqueue_delivery>,
    reply: crossqueue_input<'_>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(delivery);
        let reply = reply.to_value("reply")?;
        Ok(try_block(|done| delivery.0.reply(&&reply, done))?)
    })
}

/// Frees a delivery. One that is not settled is handed back.
///
/// Ownership: takes `delivery`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_delivery_free(delivery: Option<Box<crossqueue_delivery>>) {
    free(delivery);
}
