use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::Completion;
use super::consumer::Shared;
use crate::broker::inlet::{Errand, Intake, Receipt, Received, Request, Verdict};
use crate::message::{Draft, Message, Plan};
use crate::value::{Limits, Source, Value};
use crate::{Error, ErrorKind, Result};

/// A message that a [`Consumer`](super::Consumer) holds until it is settled, once. Dropped unsettled, it is handed back.
///
/// After a lost RabbitMQ connection or a lapsed Redis lease, the broker has taken it back, and settling it fails with
/// an [`ErrorKind::Connection`] error. So it does in a forked child, where dropping it does nothing.
pub struct Delivery {
    received: Received,
    claim: Arc<Claim>,
}

/// The right to settle a delivery. A replacement that is under way shares it, and gives it back if it fails.
struct Claim {
    consumer: Arc<Shared>,
    /// The address of the intake that made the delivery. It is only compared, and stays allocated with `consumer`.
    intake: usize,
    receipt: Receipt,
    settled: AtomicBool,
}

fn address(intake: &Intake) -> usize {
    std::ptr::from_ref(intake).addr()
}

impl Claim {
    fn intake(&self) -> Option<&Intake> {
        self.consumer.intake.get().filter(|intake| address(intake) == self.intake)
    }

    fn take(&self) -> Result<&Intake> {
        let foreign = || Error::new(ErrorKind::Connection, "the delivery belongs to the process that received it");
        let intake = self.intake().ok_or_else(foreign)?;
        if self.settled.swap(true, Ordering::AcqRel) {
            return Err(Error::input("the delivery is already settled"));
        }
        Ok(intake)
    }

    fn send(&self, intake: &Intake, verdict: Verdict, done: Completion<()>) {
        intake.submit(Request::Errand(Errand::Settle(self.receipt, verdict, done)));
    }

    fn settle(&self, verdict: Verdict, done: Completion<()>) {
        match self.take() {
            Ok(intake) => self.send(intake, verdict, done),
            Err(error) => done.complete(Err(error)),
        }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !*self.settled.get_mut() {
            self.settle(Verdict::Requeue, Completion::ignored());
        }
    }
}

impl Delivery {
    pub(super) fn new(consumer: Arc<Shared>, received: Received) -> Self {
        let intake = consumer.intake.get().map_or(0, address);
        Self { claim: Arc::new(Claim { consumer, intake, receipt: received.receipt, settled: false.into() }), received }
    }

    /// The body, properties and headers.
    pub fn message(&self) -> &Message {
        &self.received.message
    }

    /// The consumer's bounds, for decoding the message.
    pub fn limits(&self) -> &Limits {
        &self.claim.consumer.limits
    }

    /// The exchange that it was published to; empty on Redis.
    pub fn exchange(&self) -> &[u8] {
        &self.received.exchange
    }

    /// The routing key, or the key of its Redis list. Other producers need not use UTF-8.
    pub fn routing_key(&self) -> &[u8] {
        &self.received.routing_key
    }

    /// Whether it may have been delivered before.
    pub fn redelivered(&self) -> bool {
        self.received.count > 1
    }

    /// Which delivery this is, from one. A classic RabbitMQ queue does not count, and says two for any redelivery.
    pub fn delivery_count(&self) -> u32 {
        self.received.count
    }

    /// Whether it has been acknowledged, rejected, requeued or replaced.
    pub fn is_settled(&self) -> bool {
        self.claim.settled.load(Ordering::Acquire)
    }

    /// All but the message, as the map `{exchange, routingKey, redelivered, deliveryCount}`.
    pub fn describe(&self) -> Value {
        Value::map([
            ("exchange", Value::text_or_bytes(self.exchange())),
            ("routingKey", Value::text_or_bytes(self.routing_key())),
            ("redelivered", self.redelivered().into()),
            ("deliveryCount", self.delivery_count().into()),
        ])
    }

    /// Removes the message for good. `done` is called once that is written to RabbitMQ, or answered by Redis.
    pub fn ack(&self, done: Completion<()>) {
        self.claim.settle(Verdict::Ack, done);
    }

    /// Gives up on the message. RabbitMQ dead-letters or discards it; on Redis it moves to the list for rejections.
    pub fn reject(&self, done: Completion<()>) {
        self.claim.settle(Verdict::Reject, done);
    }

    /// Hands the message back, to be delivered again.
    pub fn requeue(&self, done: Completion<()>) {
        self.claim.settle(Verdict::Requeue, done);
    }

    /// Stores `plan` and acknowledges: atomically on Redis, and in that order on RabbitMQ.
    /// If it fails, the delivery is still unsettled.
    pub fn replace(&self, plan: Plan, done: Completion<()>) {
        let intake = match self.claim.take() {
            Ok(intake) => intake,
            Err(error) => return done.complete(Err(error)),
        };
        let claim = self.claim.clone();
        let done = Completion::new(move |result| {
            if result.is_err() {
                claim.settled.store(false, Ordering::Release);
            }
            done.complete(result);
        });
        self.claim.send(intake, Verdict::Replace(plan), done);
    }

    /// RabbitMQ: sends a [`Draft`] to the message's `reply_to`, under its correlation id. It does not settle.
    ///
    /// `done` fails as unroutable if the requester's queue is gone. After an error returned here, it is not called.
    pub fn reply<'a>(&self, reply: &impl Source<'a>, done: Completion<()>) -> Result<()> {
        let plan = Draft::read(reply, self.limits()).and_then(|draft| draft.reply_to(self.message()));
        let (plan, done) = done.unless_refused(plan)?;
        self.claim.consumer.broker.run(plan, done);
        Ok(())
    }
}

impl fmt::Debug for Delivery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Delivery({:?})", self.message())
    }
}
