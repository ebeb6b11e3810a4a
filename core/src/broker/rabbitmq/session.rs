//! One connection of a consumer: subscriptions, fetches and settlements.

use std::collections::VecDeque;
use std::time::Duration;

use amq_protocol::protocol::{AMQPClass, basic, queue};
use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, sleep_until};

use super::consumer::{Consumer, LOST, count, depth};
use super::frame::{Content, Event, Refusal};
use super::{Connection, MAIN};
use crate::broker::inlet::{Errand, Receipt, Received, Verdict, stale};
use crate::broker::wait::ANSWER_TIME;
use crate::broker::{Completion, closed, runtime, socket};
use crate::value::Limits;
use crate::{Error, ErrorKind, Outcome, Result};

/// Serves the consumer until it is closed, or until the connection is lost.
pub(super) async fn serve(consumer: &mut Consumer<'_>, connection: Connection) -> Result<()> {
    let (now, (unflushed, replacing)) = (Instant::now(), Default::default());
    let mut session = Session {
        consumer: &mut *consumer,
        connection,
        call: None,
        is_subscribed: false,
        busy_at: now,
        next_poll: now,
        unflushed,
        replacing,
    };
    let ended = session.run().await;
    let Session { connection, call, unflushed, mut replacing, .. } = session;
    // The broker takes back whatever the connection held.
    consumer.desk.stock.take_all();
    consumer.desk.set_empty(false);
    let Err(error) = ended else {
        connection.close(consumer.broker.timeout()).await;
        return Ok(());
    };
    unflushed.into_iter().for_each(|(_, done)| done.complete(stale(LOST)));
    runtime::spawn(async move {
        while let Some((_, stored, done)) = replacing.next().await {
            done.complete(stored.and_then(|()| stale(LOST).map_err(|error| error.with_outcome(Outcome::Unknown))));
        }
    });
    match call {
        Some((_, Call::Errand(_, mut errand @ Errand::Purge(_)))) => errand.give_up(error.clone()),
        Some((_, Call::Errand(deadline, errand))) => consumer.errands.push_front((deadline, errand)),
        _ => {}
    }
    Err(error)
}

/// A question that the broker has yet to answer. There is one at a time.
enum Call {
    Get,
    Subscribe,
    /// A round trip through the queue, which lets a new subscription's first deliveries arrive. So many are left.
    Barrier(u8),
    /// With the time by which its caller must hear.
    Errand(Instant, Errand),
}

struct Session<'s, 'a> {
    consumer: &'s mut Consumer<'a>,
    connection: Connection,
    call: Option<(Instant, Call)>,
    is_subscribed: bool,
    /// On demand: when the last message came, and when to ask again for those who wait.
    busy_at: Instant,
    next_poll: Instant,
    /// Settlements, each with its end in the output.
    unflushed: VecDeque<(u64, Completion<()>)>,
    /// Deliveries that are acknowledged once their replacement is stored.
    replacing: FuturesUnordered<BoxFuture<'static, Replaced>>,
}

type Replaced = (Receipt, Result<()>, Completion<()>);

impl Session<'_, '_> {
    async fn run(&mut self) -> Result<()> {
        loop {
            self.advance();
            if self.consumer.desk.is_closing() && self.unflushed.is_empty() && self.replacing.is_empty() {
                if let Some((_, Call::Errand(_, errand))) = self.call.take() {
                    errand.fail(closed());
                }
                return Ok(());
            }
            let polls = !self.is_subscribed && !self.consumer.desk.waiters.is_empty();
            let alarm = self.next_deadline().or(polls.then_some(self.next_poll));
            let has_leftovers = !self.is_subscribed && !self.consumer.desk.stock.is_empty();
            tokio::select! {
                biased;
                // Requests come first, so that an ack and the next fetch share one write.
                errand = self.consumer.desk.changed() => errand.into_iter().for_each(|errand| self.accept(errand)),
                event = self.connection.next() => {
                    self.handle(event?)?;
                    while let Some(event) = self.connection.buffered()? {
                        self.handle(event)?;
                    }
                }
                Some((receipt, stored, done)) = self.replacing.next() => match stored {
                    Ok(()) => self.settle(receipt, Verdict::Ack, done),
                    failure => done.complete(failure),
                },
                // Handing back counts as a delivery, so the next wait gets a moment to claim what came too late.
                () = async { sleep_until(self.busy_at + ANSWER_TIME).await }, if has_leftovers => {
                    for Received { receipt, .. } in self.consumer.desk.stock.take_all() {
                        self.settle(receipt, Verdict::Requeue, Completion::ignored());
                    }
                }
                Some(()) = async { sleep_until(alarm?).await; Some(()) } => self.expire()?,
            }
        }
    }

    fn next_deadline(&self) -> Option<Instant> {
        let (silence, call) = self.call.as_ref()?;
        let asked = if let Call::Errand(deadline, _) = call { Some(*deadline) } else { None };
        let queued = self.consumer.errands.front().map(|(deadline, _)| *deadline);
        asked.into_iter().chain(queued).chain([*silence]).min()
    }

    /// Fails the errands that have waited too long behind others. Only a question that has had all its time shows
    /// that the broker is silent.
    fn expire(&mut self) -> Result<()> {
        let (now, peer, timeout) = (Instant::now(), &self.connection.peer, self.consumer.broker.timeout());
        let late = || Error::new(ErrorKind::Timeout, format!("not answered within {timeout:?} by {peer}"));
        match &mut self.call {
            Some((silence, _)) if *silence <= now => return Err(socket::silent(peer)),
            Some((silence, Call::Errand(deadline, errand))) if *deadline <= now => {
                *deadline = *silence;
                errand.give_up(late());
            }
            _ => {}
        }
        let overdue = self.consumer.errands.partition_point(|(deadline, _)| *deadline <= now);
        self.consumer.errands.drain(..overdue).for_each(|(_, errand)| errand.fail(late()));
        Ok(())
    }

    /// Answers whoever can be answered, and asks the broker for what is needed next.
    ///
    /// On demand it polls. A short subscription would wake sooner, but a quorum queue counts a delivery that crosses
    /// the cancel, and so would spend a try of a job that never started.
    fn advance(&mut self) {
        let (now, desk, queue) = (Instant::now(), &mut *self.consumer.desk, self.consumer.queue);
        desk.hand_out();
        let is_fetching = !matches!(self.call, None | Some((_, Call::Errand(..))));
        if self.is_subscribed && !is_fetching {
            desk.set_empty(true);
        }
        desk.expire(now, None);
        if self.call.is_some() || desk.is_closing() {
            return;
        }
        let wants_messages = !self.is_subscribed && !desk.waiters.is_empty();
        if let Some((deadline, errand)) = self.consumer.errands.pop_front() {
            let purge =
                || AMQPClass::Queue(queue::AMQPMethod::Purge(queue::Purge { queue: queue.into(), nowait: false }));
            let method = if matches!(errand, Errand::Purge(_)) { purge() } else { count(queue) };
            self.ask(Call::Errand(deadline, errand), method);
        } else if wants_messages && desk.prefetch > 0 {
            self.is_subscribed = true;
            self.connection.basic(basic::AMQPMethod::Qos(basic::Qos { prefetch_count: desk.prefetch, global: false }));
            let consume = basic::Consume { queue: queue.into(), ..Default::default() };
            self.ask(Call::Subscribe, AMQPClass::Basic(basic::AMQPMethod::Consume(consume)));
        } else if wants_messages && (desk.needs_fetch() || self.next_poll <= now) {
            desk.begin_fetch();
            let get = basic::Get { queue: queue.into(), no_ack: false };
            self.ask(Call::Get, AMQPClass::Basic(basic::AMQPMethod::Get(get)));
        }
    }

    fn ask(&mut self, call: Call, method: AMQPClass) {
        self.connection.write(MAIN, method);
        self.call = Some((Instant::now() + self.consumer.broker.timeout(), call));
    }

    fn accept(&mut self, errand: Errand) {
        match errand {
            Errand::Settle(receipt, _, done) if receipt.connection != self.consumer.desk.serial => {
                done.complete(stale(LOST))
            }
            Errand::Settle(receipt, verdict, done) => self.settle(receipt, verdict, done),
            errand => self.consumer.errands.push_back((Instant::now() + self.consumer.broker.timeout(), errand)),
        }
    }

    fn settle(&mut self, receipt: Receipt, verdict: Verdict, done: Completion<()>) {
        let delivery_tag = receipt.tag;
        self.connection.basic(match verdict {
            Verdict::Ack => basic::AMQPMethod::Ack(basic::Ack { delivery_tag, multiple: false }),
            Verdict::Reject => basic::AMQPMethod::Reject(basic::Reject { delivery_tag, requeue: false }),
            Verdict::Requeue => basic::AMQPMethod::Reject(basic::Reject { delivery_tag, requeue: true }),
            Verdict::Replace(plan) => {
                let (stored, pending) = Completion::pair();
                self.consumer.broker.run(plan, stored);
                return self.replacing.push(Box::pin(async move { (receipt, pending.await, done) }));
            }
        });
        self.unflushed.push_back((self.connection.output.end(), done));
    }

    fn handle(&mut self, event: Event) -> Result<()> {
        use basic::AMQPMethod as Basic;
        match event {
            Event::Flushed => {
                let flushed = self.unflushed.partition_point(|(end, _)| self.connection.output.has_flushed(*end));
                self.unflushed.drain(..flushed).for_each(|(_, done)| done.complete(Ok(())));
            }
            Event::Content(content) => {
                self.consumer.desk.stock.add(received(content, self.consumer.desk.serial));
                if self.call.take_if(|(_, call)| matches!(call, Call::Get)).is_some() {
                    self.consumer.desk.set_empty(false);
                    self.busy_at = Instant::now();
                }
            }
            Event::Method(MAIN, AMQPClass::Basic(Basic::Cancel(_))) => {
                return Err(Error::new(ErrorKind::Connection, "the queue was deleted or moved"));
            }
            Event::Method(MAIN, AMQPClass::Channel(_) | AMQPClass::Basic(Basic::QosOk(_))) => {}
            Event::Method(MAIN, answer) => self.answered(answer),
            // A new connection declares a deleted queue again, and outlives a consumer timeout.
            Event::Closed(MAIN, refusal) => {
                let error = self.connection.refused(&refusal);
                let is_lasting = matches!(refusal.code, Refusal::ACCESS_REFUSED | Refusal::RESOURCE_LOCKED)
                    || (self.call.is_some()
                        && refusal.code != Refusal::NOT_FOUND
                        && !refusal.text.contains("timed out"));
                return Err(if is_lasting { error } else { error.with_kind(ErrorKind::Connection) });
            }
            _ => {}
        }
        Ok(())
    }

    fn answered(&mut self, answer: AMQPClass) {
        /// The first can overtake deliveries that the queue has sent and the channel has not passed on.
        const BARRIERS: u8 = 2;
        /// Polls slow down the longer a queue stays empty.
        const SHORTEST_PAUSE: Duration = Duration::from_millis(2);
        const LONGEST_PAUSE: Duration = Duration::from_millis(200);
        let queue = self.consumer.queue;
        match (self.call.take().map(|(_, call)| call), answer) {
            (Some(Call::Get), _) => {
                self.consumer.desk.fetched_nothing();
                self.next_poll = Instant::now() + (self.busy_at.elapsed() / 16).clamp(SHORTEST_PAUSE, LONGEST_PAUSE);
            }
            (Some(Call::Subscribe), _) => self.ask(Call::Barrier(BARRIERS), count(queue)),
            (Some(Call::Barrier(left @ 2..)), _) => self.ask(Call::Barrier(left - 1), count(queue)),
            (Some(Call::Errand(_, Errand::Depth(done))), AMQPClass::Queue(queue::AMQPMethod::DeclareOk(counts))) => {
                done.complete(Ok(depth(&counts)));
            }
            (Some(Call::Errand(_, Errand::Purge(done))), AMQPClass::Queue(queue::AMQPMethod::PurgeOk(purged))) => {
                done.complete(Ok(purged.message_count.into()));
            }
            _ => {}
        }
    }
}

fn received(Content { tag, redelivered, exchange, routing_key, message }: Content, connection: u64) -> Received {
    // Only a quorum queue counts. Its header is trusted on a redelivery alone, since a producer can set it too.
    let earlier = || {
        message
            .headers(Limits::DEEPEST)
            .ok()?
            .get("x-delivery-count")?
            .as_int()
            .and_then(|count| u32::try_from(count).ok())
    };
    let count = if redelivered { earlier().unwrap_or(1).max(1).saturating_add(1) } else { 1 };
    Received { message, exchange, routing_key, count, receipt: Receipt { connection, tag: tag.unwrap_or_default() } }
}
