//! The publishes that RabbitMQ has not answered, and what each of them has shown it to accept.

use std::collections::{BTreeMap, HashSet};
use std::sync::LazyLock;

use memchr::memmem::Finder;
use tokio::time::Instant;

use super::frame::Content;
use crate::broker::part::{Part, Work};
use crate::message::{Message, Property, Publish, Step};

pub(super) struct Flight {
    pub part: Part,
    /// Where it ends in the connection's output.
    pub end: u64,
    pub sent_at: Instant,
}

impl Flight {
    pub fn publish(&self) -> &Publish {
        publish_of(&self.part).expect("only publishes are in flight")
    }
}

pub(super) fn publish_of(part: &Part) -> Option<&Publish> {
    if let Work::Step(Step::Publish(publish)) = &part.work { Some(publish) } else { None }
}

/// One channel's unanswered publishes. One that is past its deadline stays, so that its answer is not misread.
#[derive(Default)]
pub(super) struct Confirms {
    flights: BTreeMap<u64, Flight>,
    last_tag: u64,
    last_returned: u64,
    expired: usize,
    /// The tag of a publish that flies alone, because it might close the channel.
    trial: Option<u64>,
    proven: Proven,
}

impl Confirms {
    /// Whether anybody still waits for an answer.
    pub fn is_awaited(&self) -> bool {
        self.flights.len() > self.expired
    }

    /// Whether the broker has some milliseconds of work before it.
    pub fn has_backlog(&self) -> bool {
        self.flights.len() - self.expired > 256
    }

    pub fn is_trial(&self) -> bool {
        self.trial.is_some()
    }

    /// Whether `publish` may be written now.
    ///
    /// RabbitMQ refuses a missing or forbidden exchange, a false `user_id` or too large a body by closing the channel,
    /// which leaves every unconfirmed neighbour in doubt. So the first publish of each kind goes alone.
    pub fn admits(&self, publish: &Publish) -> bool {
        const MOST_IN_FLIGHT: usize = 4096;
        !self.is_awaited() || (!self.is_trial() && self.flights.len() < MOST_IN_FLIGHT && self.proven.covers(publish))
    }

    pub fn add(&mut self, flight: Flight) {
        self.last_tag += 1;
        if !self.is_awaited() {
            self.trial = (!self.proven.covers(flight.publish())).then_some(self.last_tag);
        }
        self.flights.insert(self.last_tag, flight);
    }

    fn remove(&mut self, tag: u64) -> Option<Flight> {
        let flight = self.flights.remove(&tag)?;
        self.expired -= usize::from(flight.part.is_settled());
        if self.trial.take_if(|trial| *trial == tag).is_some() {
            self.proven.add(flight.publish());
        }
        Some(flight)
    }

    /// Takes what an ack or a nack answers.
    pub fn answered(&mut self, tag: u64, multiple: bool) -> impl Iterator<Item = Flight> {
        std::iter::from_fn(move || {
            let first = if multiple { *self.flights.keys().next().filter(|first| **first <= tag)? } else { tag };
            self.remove(first)
        })
    }

    /// Takes the publish that came back. A return has no tag, but returns keep their order and precede their acks.
    pub fn returned(&mut self, content: &Content) -> Option<Flight> {
        let alike = self.flights.range(self.last_returned + 1..).filter(|(_, flight)| {
            let Publish { exchange, routing_key, mandatory, message } = flight.publish();
            *mandatory
                && routing_key.as_bytes() == content.routing_key
                && exchange.as_bytes() == content.exchange
                && message.body() == content.message.body()
        });
        let find = |same: fn(&Message, &Message) -> bool| {
            alike.clone().find(|(_, flight)| same(&flight.publish().message, &content.message))
        };
        self.last_returned = *find(Message::eq).or_else(|| find(survives_in)).or_else(|| find(|_, _| true))?.0;
        self.remove(self.last_returned)
    }

    /// Fails what is past its deadline, and gives when the oldest of those was sent.
    pub fn expire(&mut self, reason: impl Fn() -> String) -> Option<Instant> {
        let (now, mut oldest) = (Instant::now(), None);
        for flight in self.flights.values_mut() {
            if flight.part.expire(now, &reason) {
                self.expired += 1;
                oldest.get_or_insert(flight.sent_at);
            }
        }
        oldest
    }

    /// Whether a publish that was sent by `time` is still unanswered.
    pub fn owes_since(&self, time: Instant) -> bool {
        self.flights.values().next().is_some_and(|flight| flight.sent_at <= time)
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.flights.values().filter(|flight| !flight.part.is_settled()).map(|flight| flight.part.deadline).min()
    }

    /// Takes everything, in order, for a channel that is gone.
    pub fn reset(&mut self) -> Vec<Flight> {
        std::mem::take(self).flights.into_values().collect()
    }
}

/// Whether `returned` could be `sent`, on a broker that is set to add headers or a timestamp.
fn survives_in(sent: &Message, returned: &Message) -> bool {
    const DEPTH: usize = crate::value::Limits::DEEPEST;
    let (Ok(ours), Ok(theirs)) = (sent.properties(), returned.properties()) else { return false };
    let (Ok(our_headers), Ok(their_headers)) = (sent.headers(DEPTH), returned.headers(DEPTH)) else { return false };
    ours.iter().all(|property| ours.bytes(property) == theirs.bytes(property))
        && our_headers.entries().iter().all(|(name, value)| their_headers.get(name) == Some(value))
}

/// What the channel is known to survive.
#[derive(Default)]
struct Proven {
    /// Apart from the others, since it is the usual one, and `memcmp` is slow on an empty string.
    default_exchange: bool,
    exchanges: HashSet<String>,
    users: HashSet<Vec<u8>>,
    largest_body: usize,
}

impl Proven {
    fn covers(&self, Publish { exchange, message, .. }: &Publish) -> bool {
        /// No broker's limit is lower than this.
        const SURELY_SMALL: usize = 4096;
        message.body().len() <= self.largest_body.max(SURELY_SMALL)
            && if exchange.is_empty() { self.default_exchange } else { self.exchanges.contains(exchange) }
            && !may_have_bcc(message)
            && user_of(message).is_none_or(|user| self.users.contains(&user))
    }

    fn add(&mut self, Publish { exchange, message, .. }: &Publish) {
        self.largest_body = self.largest_body.max(message.body().len());
        self.default_exchange |= exchange.is_empty();
        self.exchanges.insert(exchange.clone());
        self.users.extend(user_of(message));
    }
}

/// RabbitMQ routes by this header and strips it, so the return of such a message could pass for a neighbour's.
fn may_have_bcc(message: &Message) -> bool {
    static FINDER: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new(b"\x03BCC"));
    FINDER.find(message.encoded_properties()).is_some()
}

fn user_of(message: &Message) -> Option<Vec<u8>> {
    message.has(Property::UserId).then(|| message.properties().ok()?.bytes(Property::UserId).map(Vec::from))?
}
