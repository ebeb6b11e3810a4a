//! Publishing plain messages.

use std::mem::MaybeUninit;

use crossqueue::client::Publisher;
use crossqueue::message::Message;
use crossqueue::value::{Limits, Value};

use crate::call::{Result, block, free, give, require, run, seconds, try_block};
use crate::error::{crossqueue_code, crossqueue_error};
use crate::input::{crossqueue_input, with_source};
use crate::receipt::crossqueue_receipt;
use crate::value::crossqueue_value;

/// Publishes plain messages to RabbitMQ or a Redis list.
pub struct crossqueue_publisher(Publisher);

impl crossqueue_publisher {
    fn start(&self, message: crossqueue_input<'_>) -> Result<crossqueue_receipt> {
        Ok(with_source!(message => crossqueue_receipt::of(|done| self.0.publish(message, done)))?)
    }
}

/// What came with a message's body, as the entries of a map.
pub fn properties_and_headers(message: &Message) -> Result<[(String, Value); 2]> {
    let (properties, headers) = (message.properties()?.to_value(), message.headers(Limits::DEEPEST)?);
    Ok([("properties".into(), properties), ("headers".into(), headers)])
}

/// Makes a publisher, which connects on first use. `options` must name the `broker`.
///
/// Ownership: the caller frees `*publisher`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_publisher_new(
    options: crossqueue_input<'_>,
    publisher: Option<&mut MaybeUninit<Box<crossqueue_publisher>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(publisher);
        give(publisher, crossqueue_publisher(Publisher::new(&&options.to_value("options")?)?))
    })
}

/// Publishes `{body, properties, headers}` to its `queue`, or to its `exchange` and `routingKey`, and waits until the
/// broker has it. The body is text or bytes.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_publisher_publish(
    publisher: Option<&crossqueue_publisher>,
    message: crossqueue_input<'_>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(publisher);
        Ok(publisher.start(message)?.stored().map(drop)?)
    })
}

/// As `crossqueue_publisher_publish`, but the receipt says whether the broker has it.
///
/// Ownership: the caller frees `*receipt`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_publisher_publish_pipelined(
    publisher: Option<&crossqueue_publisher>,
    message: crossqueue_input<'_>,
    receipt: Option<&mut MaybeUninit<Box<crossqueue_receipt>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(publisher, receipt);
        give(receipt, publisher.start(message)?)
    })
}

/// RabbitMQ: publishes a message and waits for the reply, the map `{body, properties, headers}` with bytes for a body.
///
/// Ownership: the caller frees `*reply`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_publisher_request(
    publisher: Option<&crossqueue_publisher>,
    message: crossqueue_input<'_>,
    timeout: f64,
    reply: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(publisher, reply);
        let timeout = seconds(timeout)?;
        let answer = with_source!(message => try_block(|done| publisher.0.request(message, timeout, done)))?;
        let body = ("body".to_owned(), Value::Bytes(answer.body().to_vec()));
        give(reply, Value::map([body].into_iter().chain(properties_and_headers(&answer)?)))
    })
}

/// RabbitMQ: creates what is missing of `{exchanges, queues, bindings}`.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_publisher_declare(
    publisher: Option<&crossqueue_publisher>,
    topology: crossqueue_input<'_>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(publisher);
        let topology = topology.to_value("topology")?;
        Ok(try_block(|done| publisher.0.declare(&&topology, done))?)
    })
}

/// Finishes the sends under way, and disconnects.
/// Later calls fail with `CROSSQUEUE_CLOSED`.
///
/// Ownership: the caller still frees `publisher`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_publisher_close(
    publisher: Option<&crossqueue_publisher>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(publisher);
        Ok(block(|done| publisher.0.close(done))?)
    })
}

/// Closes as `crossqueue_publisher_close` does, and frees.
///
/// Ownership: takes `publisher`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_publisher_free(publisher: Option<Box<crossqueue_publisher>>) {
    crossqueue_publisher_close(publisher.as_deref(), None);
    free(publisher);
}
