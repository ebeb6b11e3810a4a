//! Consumes one RabbitMQ queue, on a connection of its own, which no blocked publisher can hold up.

use std::collections::VecDeque;
use std::pin::pin;

use amq_protocol::protocol::{AMQPClass, queue};
use tokio::time::{Instant, sleep_until, timeout_at};

use super::connection::FAREWELL;
use super::frame::{Event, Refusal};
use super::{Connection, MAIN, session};
use crate::broker::inlet::{Depth, Desk, Errand, stale};
use crate::broker::options::Settings;
use crate::broker::socket::{self, Backoff};
use crate::broker::{Broker, closed};
use crate::message::Declaration;
use crate::{Error, ErrorKind, Result};

pub(super) const LOST: &str = "the connection that brought it was lost";

/// Serves `desk` until it is closed. It connects only when somebody asks for something.
pub(in crate::broker) async fn consume(broker: &Broker, queue: &str, declarations: &[Declaration], desk: &mut Desk) {
    let mut consumer = Consumer { broker, queue, desk, errands: VecDeque::new(), outage: None };
    let mut backoff = Backoff::default();
    while !consumer.desk.is_closing() {
        if !consumer.has_work() {
            consumer.wait_offline().await;
            continue;
        }
        let error = match consumer.connect(declarations).await {
            None => continue,
            Some(Err(error)) => error,
            Some(Ok(connection)) => match consumer.online(connection).await {
                Ok(()) => break,
                Err(error) => error,
            },
        };
        log::warn!("cannot consume {queue:?}: {error}");
        if error.kind() == ErrorKind::Connection {
            consumer.outage = Some(error);
            let next_attempt = backoff.next_attempt();
            // A wait that begins after all the others have ended tries at once.
            while consumer.has_work() && timeout_at(next_attempt, consumer.wait_offline()).await.is_ok() {}
        } else {
            consumer.desk.fail_all(&error);
            consumer.errands.drain(..).for_each(|(_, errand)| errand.fail(error.clone()));
        }
    }
    consumer.errands.into_iter().for_each(|(_, errand)| errand.fail(closed()));
}

/// What the queue holds, or nothing if there is no such queue.
pub(in crate::broker) async fn look(settings: &Settings, queue: &str) -> Result<Option<Depth>> {
    let mut connection = Connection::open(settings).await?;
    connection.write(MAIN, count(queue));
    let depth = loop {
        match connection.next().await? {
            Event::Method(MAIN, AMQPClass::Queue(queue::AMQPMethod::DeclareOk(counts))) => break Some(depth(&counts)),
            Event::Closed(MAIN, refusal) if refusal.code == Refusal::NOT_FOUND => break None,
            Event::Closed(MAIN, refusal) => return Err(connection.refused(&refusal)),
            _ => {}
        }
    };
    connection.close(FAREWELL).await;
    Ok(depth)
}

pub(super) fn count(queue: &str) -> AMQPClass {
    AMQPClass::Queue(queue::AMQPMethod::Declare(queue::Declare {
        queue: queue.into(),
        passive: true,
        ..Default::default()
    }))
}

pub(super) fn depth(counts: &queue::DeclareOk) -> Depth {
    Depth { ready: counts.message_count.into(), consumers: counts.consumer_count.into(), ..Depth::default() }
}

pub(super) struct Consumer<'a> {
    pub broker: &'a Broker,
    pub queue: &'a str,
    pub desk: &'a mut Desk,
    /// Counts and purges that have not been asked for yet, with their deadlines.
    pub errands: VecDeque<(Instant, Errand)>,
    outage: Option<Error>,
}

impl Consumer<'_> {
    fn has_work(&self) -> bool {
        let is_idle = self.desk.waiters.is_empty() && self.errands.is_empty();
        !(is_idle || self.desk.is_closing())
    }

    async fn connect(&mut self, declarations: &[Declaration]) -> Option<Result<Connection>> {
        let broker = self.broker;
        let connection = match self.offline(Connection::open(&broker.settings)).await? {
            Ok(connection) => connection,
            Err(error) => return Some(Err(error)),
        };
        self.desk.waiters.iter_mut().for_each(|waiter| waiter.wait.allow_setup());
        self.offline(connection.declared(declarations, broker.timeout())).await
    }

    /// Awaits `task` without a connection, unless the desk closes. It goes on when nobody waits, or else short waits
    /// would never get through to a slow broker.
    async fn offline<T>(&mut self, task: impl Future<Output = T>) -> Option<T> {
        let mut task = pin!(task);
        while !self.desk.is_closing() {
            tokio::select! {
                output = &mut task => return Some(output),
                () = self.wait_offline() => {}
            }
        }
        None
    }

    async fn wait_offline(&mut self) {
        if !self.has_work() {
            self.outage = None;
        }
        let next_deadline = self.errands.front().map(|(deadline, _)| *deadline);
        tokio::select! {
            errand = self.desk.changed() => match errand {
                Some(Errand::Settle(.., done)) => done.complete(stale(LOST)),
                Some(errand) => self.errands.push_back((Instant::now() + self.broker.timeout(), errand)),
                None => {}
            },
            Some(()) = async { sleep_until(next_deadline?).await; Some(()) } => {
                let error = self.outage.clone().unwrap_or_else(|| socket::silent(&self.broker.settings.addresses[0]));
                self.errands.pop_front().into_iter().for_each(|(_, errand)| errand.fail(error.clone()));
            }
        }
        self.desk.expire(Instant::now(), self.outage.as_ref());
    }

    async fn online(&mut self, connection: Connection) -> Result<()> {
        (self.outage, self.desk.serial) = (None, self.desk.serial + 1);
        session::serve(self, connection).await
    }
}
