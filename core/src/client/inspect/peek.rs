//! Copies the messages that wait in a queue.

use redis::Cmd;

use super::redis::Queue;
use super::{Copied, Framework, Inspector, Shared, Verdict};
use crate::broker::{Inlet, Origin};
use crate::client::{Completion, Consumer, Pending, runtime};
use crate::message::Transport;
use crate::value::Value;
use crate::value::time::Instant;
use crate::{Error, ErrorKind, Result};

/// Which messages to look at.
pub struct Peek {
    /// A queue's name, or on Redis a list's key. Without it, Redis gives every queue.
    pub queue: Option<String>,
    /// The most messages to give from one queue.
    pub limit: usize,
    /// RabbitMQ: whether messages may be taken and put back, which is the only way to see them.
    pub requeue: bool,
}

/// Where in its queue a message is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A worker can take it now.
    Ready,
    /// Laravel on Redis: it becomes ready at this time.
    Delayed(Instant),
    /// Laravel on Redis: a worker has it, and loses it at this time.
    Reserved(Instant),
}

impl Place {
    /// `ready`, `delayed` or `reserved`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Delayed(_) => "delayed",
            Self::Reserved(_) => "reserved",
        }
    }

    /// When the message leaves this place by itself.
    pub fn until(self) -> Option<Instant> {
        match self {
            Self::Ready => None,
            Self::Delayed(until) | Self::Reserved(until) => Some(until),
        }
    }
}

/// A message in a queue.
pub struct Waiting {
    /// The queue, as its workers name it.
    pub queue: String,
    /// Redis: the prefix of the queue's keys.
    pub prefix: String,
    /// Where in the queue it is.
    pub place: Place,
    /// The message as the broker has it.
    pub message: Copied,
    /// What a worker would make of it.
    pub verdict: Verdict,
}

impl Waiting {
    /// `{queue, prefix, state, until}`, with the entries of [`Verdict::to_value`] and [`Copied::to_value`].
    pub fn to_value(&self) -> Value {
        let place = Value::map([
            ("queue", self.queue.as_str().into()),
            ("prefix", self.prefix.as_str().into()),
            ("state", self.place.name().into()),
            ("until", self.place.until().into()),
        ]);
        Value::Map([place, self.verdict.to_value(), self.message.to_value()].each_ref().map(Value::entries).concat())
    }
}

impl Inspector {
    /// The first messages of each queue, in the order that workers would take them.
    pub fn peek(&self, which: Peek, done: Completion<Vec<Waiting>>) {
        let shared = self.0.clone();
        runtime::complete(done, async move {
            match shared.broker.transport() {
                Transport::RabbitMq => shared.peek_rabbitmq(which).await,
                _ => shared.peek_redis(which).await,
            }
        });
    }
}

impl Shared {
    async fn peek_redis(&self, Peek { queue: wanted, limit, .. }: Peek) -> Result<Vec<Waiting>> {
        let mut waiting = Vec::new();
        for queue in self.find_queues(wanted.as_slice()).await?.queues {
            let is_other_app = self.prefix.as_ref().is_some_and(|prefix| *prefix != queue.prefix);
            if wanted.as_ref().is_some_and(|name| !queue.is_called(name)) || is_other_app {
                continue;
            }
            for (place, body) in self.first_messages(&queue, limit).await? {
                let message = Copied { body, transport: Some(Transport::Redis), ..Copied::default() };
                // A job that is running has already been counted among its attempts.
                let judge = if let Place::Reserved(_) = place { Verdict::of_form } else { Verdict::of };
                let verdict = judge(&message, &&self.decoding)?.in_queue_of(queue.framework);
                waiting.push(Waiting {
                    queue: queue.name.clone(),
                    prefix: queue.prefix.clone(),
                    place,
                    message,
                    verdict,
                });
            }
        }
        Ok(waiting)
    }

    async fn first_messages(&self, queue: &Queue, limit: usize) -> Result<Vec<(Place, Vec<u8>)>> {
        let mut messages = Vec::new();
        let room =
            |taken: usize| isize::try_from(limit - taken).map_or(Some(isize::MAX), |room| (room > 0).then_some(room));
        let pops_right = queue.framework == Some(Framework::Celery);
        for list in self.lists(queue) {
            let Some(room) = room(messages.len()) else { break };
            let range = if pops_right { Cmd::lrange(list, -room, -1) } else { Cmd::lrange(list, 0, room - 1) };
            let mut bodies: Vec<Vec<u8>> = self.query([range]).await?.pop().unwrap_or_default();
            if pops_right {
                bodies.reverse();
            }
            messages.extend(bodies.into_iter().map(|body| (Place::Ready, body)));
        }
        let Some(keys) = queue.laravel_keys() else { return Ok(messages) };
        let sets = [(keys.delayed(), Place::Delayed as fn(_) -> _), (keys.reserved(), Place::Reserved)];
        for (set, place) in sets {
            let Some(room) = room(messages.len()) else { break };
            let range = Cmd::zrange_withscores(set, 0, room - 1);
            let members: Vec<(Vec<u8>, f64)> = self.query([range]).await?.pop().unwrap_or_default();
            for (body, score) in members {
                // A producer that scores in milliseconds has put its job off for thousands of years.
                const LAST_SECOND: f64 = 253_402_300_799.0;
                messages.push((place(Instant::from_unix(score.clamp(0.0, LAST_SECOND) as i64, 0, 0)?), body));
            }
        }
        Ok(messages)
    }

    async fn peek_rabbitmq(&self, Peek { queue, limit, requeue }: Peek) -> Result<Vec<Waiting>> {
        let name = queue.ok_or_else(|| Error::configuration("RabbitMQ cannot list its queues; name one"))?;
        if !requeue {
            return Err(Error::configuration(
                "RabbitMQ shows a message only by delivering it, and putting it back counts toward a quorum queue's \
                 delivery limit; pass --requeue to accept that",
            ));
        }
        let Some(depth) = Pending::of(|done| self.broker.look(&name, done)).await? else {
            return Err(Error::new(ErrorKind::Unroutable, "there is no queue of that name in this virtual host"));
        };
        let inlet = Inlet { origin: Origin::Queue { name: name.clone(), declarations: Vec::new() }, prefetch: 0 };
        let consumer = Consumer::on(&self.broker, inlet, *self.celery.encoder().limits())?;
        // All are held until the last is seen, since one that went back would come again.
        let mut held = Vec::new();
        while held.len() < limit.min(depth.ready as usize) {
            let Some(delivery) = Pending::of(|done| consumer.pull(Default::default(), done)).await? else { break };
            held.push(delivery);
        }
        let requeued: Vec<_> = held.iter().map(|delivery| Pending::of(|done| delivery.requeue(done))).collect();
        for pending in requeued {
            pending.await?;
        }
        let copy = |message| {
            let message = Copied::from_rabbitmq(message)?;
            let verdict = Verdict::of(&message, &&self.decoding)?;
            Ok(Waiting { queue: name.clone(), prefix: String::new(), place: Place::Ready, message, verdict })
        };
        held.iter().map(|delivery| copy(delivery.message())).collect()
    }
}
