//! What a consumer reads from, and the requests that it serves on either broker.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::FutureExt;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, sleep_until};

use super::runtime::{self, lock};
use super::socket::{self, Backoff};
use super::wait::{ANSWER_TIME, GRACE, Wait};
use super::{Broker, Completion, closed, rabbitmq, redis};
use crate::message::{Declaration, End, Message, Plan, Transport};
use crate::{Error, ErrorKind, Outcome, Result};

/// What to consume, and how eagerly.
#[derive(Clone)]
pub struct Inlet {
    /// Where the messages are.
    pub origin: Origin,
    /// The most messages held at once, settled ones aside. Zero fetches each one on demand, with no limit, so that
    /// the consumer holds only what it has handed out, and for a moment what came too late for a wait.
    pub prefetch: u16,
}

/// Where a consumer's messages are.
#[derive(Clone)]
pub enum Origin {
    /// A RabbitMQ queue.
    Queue {
        /// Its name.
        name: String,
        /// What to declare on each connection, before consuming.
        declarations: Vec<Declaration>,
    },
    /// Redis lists.
    Lists {
        /// The lists; a later one is read only when the earlier ones are empty.
        lists: Vec<List>,
        /// How long a dead consumer's messages stay reserved.
        lease: Duration,
        /// The list that takes rejected messages. Without one they are discarded.
        reject_to: Option<String>,
    },
}

impl Origin {
    /// The kind of broker that has such an origin.
    pub fn transport(&self) -> Transport {
        if matches!(self, Self::Queue { .. }) { Transport::RabbitMq } else { Transport::Redis }
    }
}

/// A Redis list to consume.
#[derive(Clone)]
pub struct List {
    /// Its key.
    pub key: String,
    /// The end to take from.
    pub end: End,
    /// A list that holds one entry for each message, and is kept in step.
    pub notify: Option<String>,
    /// A sorted set whose members join the list at the Unix second of their score.
    pub delayed: Option<String>,
}

/// How much a queue holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Depth {
    /// Messages that wait for a consumer.
    pub ready: u64,
    /// Redis: messages that are not due yet.
    pub delayed: u64,
    /// Redis: messages that consumers hold.
    pub reserved: u64,
    /// RabbitMQ: subscribed consumers.
    pub consumers: u64,
}

/// Names one delivery to the task that made it.
#[derive(Clone, Copy)]
pub(crate) struct Receipt {
    /// RabbitMQ: which connection brought it, since every connection counts its tags from one.
    pub(super) connection: u64,
    pub(super) tag: u64,
}

pub(crate) struct Received {
    pub message: Message,
    pub exchange: Vec<u8>,
    pub routing_key: Vec<u8>,
    pub count: u32,
    pub receipt: Receipt,
}

pub(crate) enum Verdict {
    Ack,
    Reject,
    Requeue,
    /// An ack, provided that the plan is stored.
    Replace(Plan),
}

pub(crate) enum Errand {
    Settle(Receipt, Verdict, Completion<()>),
    Depth(Completion<Depth>),
    Purge(Completion<u64>),
}

impl Errand {
    pub(super) fn fail(self, error: Error) {
        match self {
            Self::Settle(.., done) => done.complete(Err(error)),
            Self::Depth(done) => done.complete(Err(error)),
            Self::Purge(done) => done.complete(Err(error)),
        }
    }

    /// Fails one that the broker has been asked for, and may yet answer.
    pub(super) fn give_up(&mut self, error: Error) {
        match self {
            Self::Settle(.., done) => done.take().complete(Err(error.with_outcome(Outcome::Unknown))),
            Self::Depth(done) => done.take().complete(Err(error)),
            Self::Purge(done) => done.take().complete(Err(error.with_outcome(Outcome::Unknown))),
        }
    }
}

pub(crate) enum Request {
    Receive(Wait, Completion<Option<Received>>),
    Interrupt,
    Errand(Errand),
    Close(Completion<()>),
}

impl Request {
    /// Answers a request that came after the close.
    fn refuse(self) {
        match self {
            Self::Receive(_, done) => done.complete(Err(closed())),
            Self::Interrupt => {}
            Self::Errand(errand) => errand.fail(closed()),
            Self::Close(done) => done.complete(Ok(())),
        }
    }
}

/// The way to a consumer's task, which hands everything back and ends when this is dropped.
pub(crate) struct Intake {
    requests: UnboundedSender<Request>,
    /// Absent on demand, where whatever is fetched is meant for somebody who waits.
    prefetched: Option<Stock>,
}

/// Messages that wait for a caller, who can take one without waking the I/O thread.
#[derive(Clone, Default)]
pub(super) struct Stock(Arc<Mutex<VecDeque<Received>>>);

impl Stock {
    pub fn add(&self, received: Received) {
        runtime::tripwire("consumer");
        lock(&self.0).push_back(received);
    }

    fn take(&self) -> Option<Received> {
        lock(&self.0).pop_front()
    }

    pub fn is_empty(&self) -> bool {
        lock(&self.0).is_empty()
    }

    pub fn take_all(&self) -> VecDeque<Received> {
        std::mem::take(&mut lock(&self.0))
    }
}

impl Intake {
    pub fn start(broker: Broker, Inlet { origin, prefetch }: Inlet) -> Self {
        let (sender, requests) = mpsc::unbounded_channel();
        let stock = Stock::default();
        let prefetched = (prefetch > 0).then(|| stock.clone());
        runtime::spawn(async move {
            let (waiters, silence) = (VecDeque::new(), socket::silent(&broker.settings.addresses[0]));
            let mut desk =
                Desk { requests, prefetch, waiters, stock, closer: None, serial: 0, asked_at: Instant::now(), silence };
            let mut backoff = Backoff::default();
            while let Err(error) = runtime::unless_panicking(desk.serve(&broker, &origin).map(Ok)).await {
                log::error!("cannot consume: {error}");
                // The broker delivers again whatever was held.
                desk.stock.take_all();
                desk.fail_all(&error);
                if desk.is_closing() {
                    break;
                }
                sleep_until(backoff.next_attempt()).await;
            }
            desk.requests.close();
            while let Some(request) = desk.requests.recv().await {
                request.refuse();
            }
            desk.closer.into_iter().for_each(|done| done.complete(Ok(())));
        });
        Self { requests: sender, prefetched }
    }

    pub fn submit(&self, request: Request) {
        let is_receive = matches!(request, Request::Receive(..));
        match (self.prefetched.as_ref().filter(|_| is_receive).and_then(Stock::take), request) {
            (Some(received), Request::Receive(_, done)) => done.complete(Ok(Some(received))),
            (_, request) => self.requests.send(request).unwrap_or_else(|refused| refused.0.refuse()),
        }
    }
}

pub(super) struct Waiter {
    pub wait: Wait,
    /// Whether the broker was empty when last asked for it.
    found_empty: bool,
    /// Whether the broker has been found empty at all since it came.
    was_empty: bool,
    /// Whether the fetch that is under way began after it came.
    is_asked_for: bool,
    interrupted: bool,
    done: Completion<Option<Received>>,
}

/// The callers who wait for a message, and the messages that wait for a caller.
pub(super) struct Desk {
    requests: UnboundedReceiver<Request>,
    pub prefetch: u16,
    pub waiters: VecDeque<Waiter>,
    pub stock: Stock,
    closer: Option<Completion<()>>,
    /// Numbers RabbitMQ's connections, or Redis's deliveries. It outlasts a panic, so that no receipt is ever reused.
    pub serial: u64,
    /// When the last fetch began.
    asked_at: Instant,
    silence: Error,
}

impl Desk {
    async fn serve(&mut self, broker: &Broker, origin: &Origin) {
        match origin {
            Origin::Queue { name, declarations } => rabbitmq::consume(broker, name, declarations, self).await,
            Origin::Lists { lists, lease, reject_to } => {
                redis::consume(broker, lists, *lease, reject_to.clone(), self).await
            }
        }
    }

    pub fn is_closing(&self) -> bool {
        self.closer.is_some()
    }

    /// Waits for a request or the next deadline, and gives what the desk cannot do itself. It is safe to cancel.
    pub async fn changed(&mut self) -> Option<Errand> {
        let now = Instant::now();
        // A waiter that is overdue is waiting for the broker's answer, and an outage is noticed at this pace.
        let wake = |Waiter { wait, .. }: &Waiter| {
            if wait.deadline > now { wait.deadline } else { wait.limit.min(now + Duration::from_millis(50)) }
        };
        let alarm = self.waiters.iter().map(wake).min();
        let request = tokio::select! {
            biased;
            request = self.requests.recv(), if self.closer.is_none() => request,
            () = async { sleep_until(alarm.unwrap_or(now)).await }, if alarm.is_some() => return None,
            else => std::future::pending().await,
        };
        match request.unwrap_or_else(|| Request::Close(Completion::ignored())) {
            Request::Receive(wait, done) => {
                self.waiters.push_back(Waiter {
                    wait,
                    found_empty: false,
                    was_empty: false,
                    is_asked_for: false,
                    interrupted: false,
                    done,
                });
            }
            Request::Interrupt => {
                let now = Instant::now();
                for Waiter { wait, interrupted, .. } in &mut self.waiters {
                    (wait.deadline, wait.limit, *interrupted) = (now, now + GRACE, true);
                }
            }
            Request::Errand(errand) => return Some(errand),
            Request::Close(done) => {
                self.closer = Some(done);
                self.fail_all(&closed());
            }
        }
        None
    }

    /// Gives the stock to the waiters, oldest first.
    pub fn hand_out(&mut self) {
        while !self.waiters.is_empty()
            && let Some(received) = self.stock.take()
            && let Some(waiter) = self.waiters.pop_front()
        {
            waiter.done.complete(Ok(Some(received)));
        }
    }

    /// Whether somebody waits for whom the broker has not been asked.
    pub fn needs_fetch(&self) -> bool {
        self.waiters.iter().any(|waiter| !waiter.found_empty)
    }

    pub fn begin_fetch(&mut self) {
        self.asked_at = Instant::now();
        self.set_empty(false);
        self.waiters.iter_mut().for_each(|waiter| waiter.is_asked_for = true);
    }

    pub fn fetched_nothing(&mut self) {
        for waiter in self.waiters.iter_mut().filter(|waiter| waiter.is_asked_for) {
            (waiter.found_empty, waiter.was_empty) = (true, true);
        }
    }

    /// Says whether the broker is known to have nothing for anyone who waits now.
    pub fn set_empty(&mut self, is_empty: bool) {
        self.waiters.iter_mut().for_each(|waiter| waiter.found_empty = is_empty);
    }

    /// Ends the overdue waits: with nothing if the broker was found empty, with the `outage` that keeps it from being
    /// asked, or at their limit. What a fetch brings after that goes to the stock.
    pub fn expire(&mut self, now: Instant, outage: Option<&Error>) {
        let is_answer_due = now >= self.asked_at + ANSWER_TIME;
        for _ in 0..self.waiters.len() {
            let Some(waiter) = self.waiters.pop_front() else { return };
            match outage {
                _ if waiter.wait.deadline > now => self.waiters.push_back(waiter),
                _ if waiter.found_empty => waiter.done.complete(Ok(None)),
                None if waiter.wait.limit > now => self.waiters.push_back(waiter),
                _ if waiter.interrupted => waiter.done.complete(Ok(None)),
                // A look that happened to begin just before the deadline is no sign of trouble.
                None if waiter.was_empty && !waiter.wait.is_patient && !is_answer_due => waiter.done.complete(Ok(None)),
                _ => waiter.done.complete(Err(outage.unwrap_or(&self.silence).clone())),
            }
        }
    }

    pub fn fail_all(&mut self, error: &Error) {
        self.waiters.drain(..).for_each(|waiter| waiter.done.complete(Err(error.clone())));
    }
}

/// The error for settling a delivery that the broker has already taken back.
pub(super) fn stale<T>(cause: &str) -> Result<T> {
    Err(Error::new(
        ErrorKind::Connection,
        format!("the delivery is stale, since {cause}; the broker delivers it again"),
    ))
}
