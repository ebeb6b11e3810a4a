//! Runs plans on one RabbitMQ connection: confirmed, mandatory and pipelined.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use amq_protocol::protocol::{AMQPClass, basic, confirm, connection};
use tokio::time::Instant;

use super::confirms::{Confirms, Flight, publish_of};
use super::connection::FAREWELL;
use super::declare::Declaring;
use super::frame::{self, Event, Refusal};
use super::{Connection, MAIN};
use crate::broker::outbox::Outbox;
use crate::broker::part::{Part, Report};
use crate::broker::socket;
use crate::broker::wait::ANSWER_TIME;
use crate::message::{Declaration, Publish};
use crate::{Error, ErrorKind, Result};

/// Empties `outbox` until it is finished, or until the connection is lost.
pub(in crate::broker) async fn send(connection: Connection, outbox: &mut Outbox) -> Result<()> {
    outbox.set_obstacle(None);
    let mut sender = Sender {
        connection,
        outbox,
        confirms: Confirms::default(),
        declared: HashMap::new(),
        declaring: None,
        progress: Progress::default(),
        blocked: None,
        doubt: None,
    };
    match sender.run().await {
        Ok(()) => sender.connection.close(FAREWELL).await,
        Err(error) => return Err(sender.abandon(error)),
    }
    Ok(())
}

struct Sender<'a> {
    connection: Connection,
    outbox: &'a mut Outbox,
    confirms: Confirms,
    /// When each thing was last seen to exist.
    declared: HashMap<Declaration, Instant>,
    declaring: Option<Declaring>,
    progress: Progress,
    /// Why the broker has stopped reading publishes, if it has.
    blocked: Option<String>,
    doubt: Option<Doubt>,
}

/// A publish has timed out, though the broker is heard from. A channel that outlives a quorum queue can stay like
/// that for good, so the connection is replaced. Writing stops first, to let the sends to other queues be confirmed.
struct Doubt {
    sent_at: Instant,
    until: Instant,
}

/// How far the declarations of the send at the front have been checked, so that its parts do not each check them all.
#[derive(Default)]
struct Progress {
    report: Weak<Report>,
    checked: usize,
    finished_at: Option<Instant>,
}

impl Progress {
    fn is_of(&self, part: &Part) -> bool {
        self.report.as_ptr() == Arc::as_ptr(&part.report)
    }

    /// The next thing to declare before `part` can go.
    fn missing<'p>(
        &mut self,
        part: &'p Part,
        declared: &HashMap<Declaration, Instant>,
        now: Instant,
    ) -> Option<&'p Declaration> {
        /// A long send checks again this often, since a queue that it needs may expire.
        const RECHECK: Duration = Duration::from_millis(100);
        if !self.is_of(part) || self.finished_at.is_some_and(|at| now > at + RECHECK) {
            *self = Self { report: Arc::downgrade(&part.report), checked: 0, finished_at: None };
        }
        // A plan that only declares has no return to reveal a deletion, so it always asks.
        let trusts_memory = publish_of(part).is_some();
        for declaration in &part.report.declarations[self.checked..] {
            let lifetime = if let Declaration::Queue { renew_after, .. } = declaration { *renew_after } else { None };
            let is_fresh = |at: &Instant| lifetime.is_none_or(|lifetime| now < *at + lifetime);
            if !(trusts_memory && declared.get(declaration).is_some_and(is_fresh)) {
                return Some(declaration);
            }
            self.checked += 1;
        }
        self.finished_at.get_or_insert(now);
        None
    }
}

impl Sender<'_> {
    async fn run(&mut self) -> Result<()> {
        self.select_confirms();
        loop {
            self.resolve_doubt()?;
            self.write_waiting();
            if self.outbox.is_finished() && !self.confirms.is_awaited() {
                return Ok(());
            }
            tokio::select! {
                event = self.connection.next() => {
                    self.handle(event?);
                    while let Some(event) = self.connection.buffered()? {
                        self.handle(event);
                    }
                }
                alarm = self.outbox.gathered(self.confirms.has_backlog()) => if alarm {
                    self.expire()?;
                }
            }
        }
    }

    fn select_confirms(&mut self) {
        self.connection.write(MAIN, AMQPClass::Confirm(confirm::AMQPMethod::Select(confirm::Select { nowait: true })));
    }

    fn resolve_doubt(&mut self) -> Result<()> {
        self.doubt.take_if(|doubt| self.blocked.is_some() || !self.confirms.owes_since(doubt.sent_at));
        let Some(Doubt { until, .. }) = self.doubt else { return Ok(()) };
        if self.confirms.is_awaited() && Instant::now() < until {
            self.outbox.wake_by(until);
            return Ok(());
        }
        Err(Error::new(ErrorKind::Connection, format!("{} has stopped confirming for a queue", self.connection.peer)))
    }

    fn write_waiting(&mut self) {
        if self.doubt.is_some() {
            return;
        }
        let now = Instant::now();
        while self.blocked.is_none() && self.declaring.is_none() && self.connection.output.has_room() {
            let Some(part) = self.outbox.front() else { return };
            if let Some(declaration) = self.progress.missing(part, &self.declared, now) {
                self.declaring = Some(Declaring::start(&mut self.connection, declaration.clone()));
                return;
            }
            let Connection { output, frame_max, peer, .. } = &mut self.connection;
            match publish_of(part) {
                None => self.outbox.take_front().succeed(),
                Some(publish) if !frame::fits(&publish.message, *frame_max) => {
                    let reason = format!(
                        "the headers and properties are over the frame of {frame_max} bytes that {peer} allows"
                    );
                    self.outbox.take_front().fail(Error::input(reason));
                }
                Some(publish) if self.confirms.admits(publish) => {
                    frame::write_publish(&mut output.buffer, MAIN, publish, *frame_max);
                    self.confirms.add(Flight { part: self.outbox.take_front(), end: output.end(), sent_at: now });
                }
                Some(_) => return,
            }
        }
    }

    fn handle(&mut self, event: Event) {
        if let Some(result) = self.declaring.as_mut().and_then(|it| it.advance(&mut self.connection, &event)) {
            return self.end_declaration(result);
        }
        match event {
            Event::Method(MAIN, AMQPClass::Basic(basic::AMQPMethod::Ack(ack))) => {
                self.confirms.answered(ack.delivery_tag, ack.multiple).for_each(|mut flight| flight.part.succeed());
            }
            Event::Method(MAIN, AMQPClass::Basic(basic::AMQPMethod::Nack(nack))) => {
                let reason =
                    format!("{} did not accept the message; a queue is full or unavailable", self.connection.peer);
                for mut flight in self.confirms.answered(nack.delivery_tag, nack.multiple) {
                    flight.part.fail_as_unknown(Error::new(ErrorKind::Rejected, &reason));
                }
            }
            Event::Content(content) => {
                if let Some(flight) = self.confirms.returned(&content) {
                    let error = unroutable(flight.publish());
                    self.found_nothing(flight, error);
                }
            }
            Event::Closed(MAIN, refusal) => self.channel_closed(&refusal),
            Event::Method(0, AMQPClass::Connection(method)) => {
                self.blocked = match method {
                    connection::AMQPMethod::Blocked(blocked) => {
                        Some(format!("{} is blocking publishers: {}", self.connection.peer, blocked.reason))
                    }
                    _ => None,
                };
                self.blocked.iter().for_each(|reason| log::warn!("{reason}"));
                self.outbox.set_obstacle(self.blocked.as_ref().map(|reason| Error::new(ErrorKind::Timeout, reason)));
            }
            _ => {}
        }
    }

    fn end_declaration(&mut self, result: Result<()>) {
        /// Delay queues come in endless variety, and forgetting one only costs a round trip.
        const MOST_REMEMBERED: usize = 16_384;
        let Some(Declaring { declaration, .. }) = self.declaring.take() else { return };
        let is_awaited = self.outbox.front().is_some_and(|part| {
            self.progress.is_of(part) && part.report.declarations.get(self.progress.checked) == Some(&declaration)
        });
        match result {
            Ok(()) => {
                if self.declared.len() >= MOST_REMEMBERED {
                    self.declared.clear();
                }
                self.declared.insert(declaration, Instant::now());
                self.progress.checked += usize::from(is_awaited);
            }
            Err(error) if is_awaited => {
                let mut part = self.outbox.take_front();
                self.forget(&part, Instant::now());
                part.fail(error);
            }
            Err(_) => {}
        }
    }

    /// Forgets what `part` needs, unless it has been seen to exist since `time`.
    fn forget(&mut self, part: &Part, time: Instant) {
        for declaration in part.report.declarations.iter() {
            if self.declared.get(declaration).is_some_and(|at| *at <= time) {
                self.declared.remove(declaration);
            }
        }
        self.progress = Progress::default();
    }

    /// What the plan declares may have been deleted since, so it gets one more try.
    fn found_nothing(&mut self, Flight { mut part, sent_at, .. }: Flight, error: Error) {
        if part.returned || part.report.declarations.is_empty() {
            return part.fail(error);
        }
        part.returned = true;
        self.forget(&part, sent_at);
        self.outbox.retry(part);
    }

    /// RabbitMQ drops the publish that it refuses and all later ones, and never confirms the earlier ones.
    fn channel_closed(&mut self, refusal: &Refusal) {
        let (error, was_trial) = (self.connection.refused(refusal), self.confirms.is_trial());
        let mut flights = self.confirms.reset();
        self.select_confirms();
        if let Some(mut flight) = flights.pop_if(|_| was_trial) {
            if refusal.code == Refusal::NOT_FOUND {
                self.found_nothing(flight, error)
            } else {
                flight.part.fail(error)
            }
            return;
        }
        // The refused publish is no later than the last suspect. Sent again, it goes alone and gets its own verdict.
        let written = flights.partition_point(|flight| flight.end <= self.connection.output.written());
        let is_named = |flight: &Flight| refusal.text.contains(&format!("exchange '{}'", flight.publish().exchange));
        let last_suspect = flights[..written].iter().rposition(is_named).unwrap_or(written.saturating_sub(1));
        let dropped = flights.split_off(last_suspect);
        flights.into_iter().for_each(|flight| self.outbox.unanswered(flight.part, &error));
        dropped.into_iter().rev().for_each(|flight| self.outbox.retry(flight.part));
    }

    fn expire(&mut self) -> Result<()> {
        let (peer, timeout) = (&self.connection.peer, self.outbox.settings.timeout);
        let oldest = self.confirms.expire(|| match &self.blocked {
            Some(reason) => format!("not confirmed within {timeout:?}: {reason}"),
            None => format!("not confirmed within {timeout:?} by {peer}"),
        });
        self.confirms.next_deadline().into_iter().for_each(|deadline| self.outbox.wake_by(deadline));
        let overdue = oldest.filter(|sent| sent.elapsed() >= timeout / 2);
        let is_silent = overdue.is_some_and(|sent| self.connection.heard_at <= sent);
        let until = Instant::now() + ANSWER_TIME.min(timeout / 4);
        self.doubt = self.doubt.take().or(overdue.map(|sent_at| Doubt { sent_at, until }));
        // A node that is cut off from its cluster still sends heartbeats, but finishes no declaration.
        let limit = self.declaring.as_ref().filter(|_| self.blocked.is_none()).map(|it| it.started_at + timeout);
        limit.into_iter().for_each(|limit| self.outbox.wake_by(limit));
        let is_stuck = limit.is_some_and(|limit| limit <= Instant::now());
        if is_stuck || (is_silent && self.blocked.is_none()) { Err(socket::silent(peer)) } else { Ok(()) }
    }

    /// Accounts for everything on a lost connection.
    fn abandon(&mut self, error: Error) -> Error {
        // Some declarations, such as a transient queue where those are banned, close the whole connection.
        if error.kind() == ErrorKind::Rejected {
            self.end_declaration(Err(error.clone()));
        }
        let error = error.with_kind(ErrorKind::Connection);
        for Flight { part, end, .. } in self.confirms.reset().into_iter().rev() {
            if end > self.connection.output.written() {
                self.outbox.retry(part)
            } else {
                self.outbox.unanswered(part, &error)
            }
        }
        error
    }
}

fn unroutable(Publish { exchange, routing_key, .. }: &Publish) -> Error {
    let reason = match exchange.as_str() {
        "" => format!("there is no queue {routing_key:?}; declare it first"),
        _ => format!("the exchange {exchange:?} routes {routing_key:?} to no queue; bind one first"),
    };
    Error::new(ErrorKind::Unroutable, reason)
}
