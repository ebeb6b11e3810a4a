//! Where Laravel's drivers keep a queue, and the steps that put a payload there.

use std::time::Duration;

use super::options::whole_seconds;
use crate::message::{Bytes, Declaration, End, Message, Properties, Property, Publish, Push, Step};
use crate::value::time::Instant;
use crate::{Error, Result};

/// The keys of one queue on Redis.
pub(crate) struct RedisQueue {
    pub list: String,
}

impl RedisQueue {
    pub fn new(prefix: &str, queue: &str) -> Self {
        Self { list: [prefix, "queues:", queue].concat() }
    }

    /// Refuses a name whose list would be one of another queue's keys. Its jobs would be thrown away there, or make
    /// every pop from that queue fail.
    pub fn check_name(queue: &str) -> Result<()> {
        let Some((_, end @ ("notify" | "delayed" | "reserved"))) = queue.rsplit_once(':') else { return Ok(()) };
        Err(Error::input(format!("on Redis a name that ends in :{end} is a key of another queue; rename the queue")))
    }

    /// The list that wakes a worker which blocks.
    pub fn notify(&self) -> String {
        [&self.list, ":notify"].concat()
    }

    /// The sorted set of jobs that are not due yet.
    pub fn delayed(&self) -> String {
        [&self.list, ":delayed"].concat()
    }

    /// The sorted set in which a stock worker keeps the jobs that it is running, by when it gives them up.
    #[cfg(feature = "client")]
    pub fn reserved(&self) -> String {
        [&self.list, ":reserved"].concat()
    }

    /// Adds `body` to the queue, to run once `delay` has passed.
    pub fn step(self, body: Bytes, delay: Duration, now: Instant) -> Result<Step> {
        if delay.is_zero() {
            return Ok(Step::Push(Push { notify: Some(self.notify()), key: self.list, end: End::Right, body }));
        }
        // Workers compare the score with a clock cut to seconds, so rounding down would run the job early.
        let due = now.after(delay + Duration::from_micros(999_999))?.unix_seconds();
        Ok(Step::Schedule { key: self.delayed(), due, body })
    }
}

/// The properties that Laravel's RabbitMQ driver gives a job.
pub(crate) fn job_properties(id: &str) -> Properties<'_> {
    let mut properties = Properties::default();
    properties.set_text(Property::ContentType, b"application/json");
    properties.set_number(Property::DeliveryMode, 2);
    properties.set_text(Property::CorrelationId, id.as_bytes());
    properties
}

/// Publishes `message` on RabbitMQ once `target` exists, by way of a delay queue when there is a `delay`.
pub(crate) fn rabbitmq_steps(
    target: Declaration,
    (exchange, routing_key): (&str, &str),
    message: Message,
    delay: Duration,
) -> Result<Vec<Step>> {
    if delay.is_zero() {
        return Ok(vec![Step::Declare(target), Step::Publish(Publish::new(exchange, routing_key, message)?)]);
    }
    let delay = Duration::from_secs(whole_seconds(delay).unsigned_abs());
    // A delay queue that exists is used as it is, so its name must say where its messages go.
    let via = if exchange.is_empty() { "" } else { ".via." };
    let name = format!("{routing_key}.delay.{}{via}{exchange}", delay.as_millis());
    let in_delay = |error: Error| error.within("delay");
    let publish = Publish::new("", &name, message).map_err(in_delay)?;
    let waiting_room = Declaration::delay_queue(name, exchange, routing_key, delay).map_err(in_delay)?;
    Ok(vec![Step::Declare(target), Step::Declare(waiting_room), Step::Publish(publish)])
}
