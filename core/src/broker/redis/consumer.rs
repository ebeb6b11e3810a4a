//! Consumes Redis lists. A message is set aside under a lease, which is renewed while the consumer lives.

use std::collections::BTreeMap;
use std::pin::pin;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::{BoxFuture, OptionFuture};
use futures_util::stream::FuturesUnordered;
use redis::{Cmd, FromRedisValue, Value};
use tokio::time::{Instant, sleep, sleep_until};

use super::Connection;
use super::scripts::{self, Keys};
use crate::broker::inlet::{Depth, Desk, Errand, List, Receipt, Received, Verdict, stale};
use crate::broker::options::Settings;
use crate::broker::{Broker, Completion, Pending};
use crate::message::{Context, Message};
use crate::{Error, ErrorKind, Result};

const LAPSED: &str = "its lease ran out";

/// How often a consumer whose list never runs empty looks for lapsed leases and delayed messages.
const REFILL_INTERVAL: Duration = Duration::from_millis(10);

/// After messages this large, the next are parked. Lua would take longer over each than the extra commands do.
const WORTH_PARKING: usize = 16 << 10;

/// Serves `desk` until it is closed. Commands go through `broker`, in order with its sends.
pub(in crate::broker) async fn consume(
    broker: &Broker,
    lists: &[List],
    lease: Duration,
    reject_to: Option<String>,
    desk: &mut Desk,
) {
    let lists: Vec<_> = lists.iter().map(Keys::new).collect();
    let mut consumer = Consumer {
        broker,
        lists: &lists,
        lease,
        reject_to,
        desk,
        id: Context::new(None).id(),
        held: BTreeMap::new(),
        taking: None,
        unanswered: None,
        parking: None,
        next_refill: Instant::now(),
        may_have_more: false,
        idle_watchers: (0..lists.len()).map(|index| (index, None)).collect(),
        watching: FuturesUnordered::new(),
        settling: FuturesUnordered::new(),
    };
    consumer.run().await;
    consumer.hand_everything_back().await;
}

struct Held {
    list: usize,
    token: String,
    is_parked: bool,
}

/// A list's number, and the connection that waits on it.
type Watcher = (usize, Option<Connection>);

struct Consumer<'a> {
    broker: &'a Broker,
    lists: &'a [Keys],
    lease: Duration,
    reject_to: Option<String>,
    desk: &'a mut Desk,
    id: String,
    /// By tag, which is the order of arrival.
    held: BTreeMap<u64, Held>,
    /// The prefix of the tokens that are being reserved, and the reply.
    taking: Option<(String, Pending<Vec<Value>>)>,
    /// The prefix of a take that Redis may have run without our hearing. The next take finds its messages by it.
    unanswered: Option<String>,
    /// The list whose messages were large last time. A take that is repeated must find it unchanged.
    parking: Option<usize>,
    next_refill: Instant,
    /// Whether something may have come since the last look.
    may_have_more: bool,
    idle_watchers: Vec<Watcher>,
    watching: FuturesUnordered<BoxFuture<'a, Watcher>>,
    settling: FuturesUnordered<BoxFuture<'a, Settled>>,
}

struct Settled {
    result: Result<()>,
    done: Completion<()>,
    /// What is still ours, after a replacement that failed.
    kept: Option<(u64, Held)>,
}

impl Consumer<'_> {
    async fn run(&mut self) {
        let renewal_period = self.lease / 3;
        let mut renewal = pin!(sleep(renewal_period));
        let mut recheck = pin!(sleep_until(next_second()));
        loop {
            self.advance();
            if self.desk.is_closing() && self.taking.is_none() && self.settling.is_empty() {
                return;
            }
            if self.held.is_empty() && renewal.deadline() < Instant::now() + renewal_period / 2 {
                renewal.as_mut().reset(Instant::now() + renewal_period);
            }
            let is_waiting = !self.desk.waiters.is_empty() && self.taking.is_none();
            tokio::select! {
                biased;
                () = &mut renewal, if !self.held.is_empty() => {
                    self.renew();
                    renewal.as_mut().reset(Instant::now() + renewal_period);
                }
                Some(reply) = OptionFuture::from(self.taking.as_mut().map(|(_, reply)| reply)) => self.took(reply),
                Some(Settled { result, done, kept }) = self.settling.next() => {
                    self.held.extend(kept);
                    done.complete(result);
                }
                errand = self.desk.changed() => errand.into_iter().for_each(|errand| self.accept(errand)),
                Some(watcher) = self.watching.next() => {
                    self.idle_watchers.push(watcher);
                    self.may_have_more = true;
                }
                // Nothing announces a lease that lapses or a delayed message that falls due.
                () = &mut recheck, if is_waiting => {
                    recheck.as_mut().reset(next_second());
                    self.may_have_more = true;
                }
            }
        }
    }

    fn advance(&mut self) {
        self.desk.hand_out();
        let room = match usize::from(self.desk.prefetch) {
            0 => self.desk.waiters.len(),
            prefetch => prefetch.saturating_sub(self.held.len()),
        };
        if self.desk.prefetch == 0 {
            self.return_stock();
        } else if room == 0 {
            self.desk.set_empty(true);
            self.may_have_more = true;
        }
        let outage = self.taking.as_ref().and_then(|_| self.broker.obstacle());
        let now = Instant::now();
        self.desk.expire(now, outage.as_ref());
        if self.desk.waiters.is_empty() || self.taking.is_some() || room == 0 {
            return;
        }
        if std::mem::take(&mut self.may_have_more) || self.desk.needs_fetch() {
            self.desk.begin_fetch();
            self.desk.serial += 1;
            let is_hasty = now < self.next_refill;
            if !is_hasty {
                self.next_refill = now + REFILL_INTERVAL;
            }
            let prefix = self.unanswered.take().unwrap_or_else(|| format!("{}:{:08x}", self.id, self.desk.serial));
            let reply = self.query(scripts::take(self.lists, &prefix, room, self.lease, is_hasty, self.parking));
            self.taking = Some((prefix, reply));
        } else {
            for watcher in self.idle_watchers.drain(..) {
                self.watching.push(Box::pin(watch(&self.broker.settings, self.lists[watcher.0].list(), watcher)));
            }
        }
    }

    fn query(&self, commands: Vec<Cmd>) -> Pending<Vec<Value>> {
        let (done, reply) = Completion::pair();
        self.broker.query(commands, done);
        reply
    }

    fn took(&mut self, reply: Result<Vec<Value>>) {
        let Some((prefix, _)) = self.taking.take() else { return };
        let (number, messages) = match reply.and_then(taken) {
            Ok(taken) => taken,
            // A wait outlasts an outage, if it is long enough.
            Err(error) if matches!(error.kind(), ErrorKind::Connection | ErrorKind::Timeout) => {
                self.unanswered = Some(prefix);
                return self.desk.expire(Instant::now(), Some(&error.with_outcome(Default::default())));
            }
            Err(error) => {
                self.parking = None;
                return self.desk.fail_all(&error);
            }
        };
        let Some(list) = number.checked_sub(1) else { return self.desk.fetched_nothing() };
        let bytes: usize = messages.iter().flat_map(|taken| &taken.body).map(Vec::len).sum();
        self.parking = (bytes >= WORTH_PARKING * messages.len()).then_some(list);
        for (place, Taken { earlier, body, is_parked }) in messages.into_iter().enumerate() {
            let Some(body) = body else { continue };
            self.desk.serial += 1;
            self.held.insert(self.desk.serial, Held { list, token: scripts::token(&prefix, place), is_parked });
            self.desk.stock.add(Received {
                message: Message::bare(body),
                exchange: Vec::new(),
                routing_key: self.lists[list].list().into(),
                count: earlier.saturating_add(1),
                receipt: Receipt { connection: 0, tag: self.desk.serial },
            });
        }
    }

    fn accept(&mut self, errand: Errand) {
        match errand {
            Errand::Settle(Receipt { tag, .. }, verdict, done) => self.settle(tag, &verdict, done),
            Errand::Depth(done) => {
                let depth = |replies: Vec<Value>| {
                    let counts = numbers(replies)?;
                    let total = |at| counts.iter().skip(at).step_by(4).sum::<u64>();
                    Ok(Depth { ready: total(0), reserved: total(1) + total(2), delayed: total(3), consumers: 0 })
                };
                self.broker.query(self.lists.iter().flat_map(Keys::count).collect(), done.adapt(depth));
            }
            Errand::Purge(done) => {
                let total = |replies| Ok(numbers(replies)?.iter().sum());
                self.broker.query(self.lists.iter().map(Keys::purge).collect(), done.adapt(total));
            }
        }
    }

    fn settle(&mut self, tag: u64, verdict: &Verdict, done: Completion<()>) {
        let Some(held) = self.held.remove(&tag) else { return done.complete(stale(LAPSED)) };
        let (keys, token) = (&self.lists[held.list], &held.token);
        let commands = match (verdict, &self.reject_to) {
            (Verdict::Ack, _) | (Verdict::Reject, None) => Ok(keys.ack(token, held.is_parked).into()),
            (Verdict::Reject, Some(list)) => Ok(vec![keys.move_to(token, list)]),
            (Verdict::Requeue, _) => Ok(vec![keys.hand_back(token, 1)]),
            (Verdict::Replace(plan), _) => keys.replace(token, plan).map(|command| vec![command]),
        };
        let reply = commands.map(|commands| self.query(commands));
        let kept = matches!(verdict, Verdict::Replace(_)).then_some((tag, held));
        self.settling.push(Box::pin(async move {
            match async { first::<u8>(reply?.await?) }.await {
                Ok(0) => Settled { result: stale(LAPSED), done, kept: None },
                Ok(_) => Settled { result: Ok(()), done, kept: None },
                Err(error) => Settled { result: Err(error), done, kept },
            }
        }));
    }

    fn renew(&self) {
        for (index, keys) in self.lists.iter().enumerate() {
            for are_parked in [false, true] {
                let alike = self.held.values().filter(|held| (held.list, held.is_parked) == (index, are_parked));
                let tokens: Vec<_> = alike.map(|held| &*held.token).collect();
                if !tokens.is_empty() {
                    self.broker.query(vec![keys.renew(self.lease, &tokens, are_parked)], Completion::ignored());
                }
            }
        }
    }

    /// Hands back, uncounted, what no caller has seen. The last goes first, which keeps their order.
    fn return_stock(&mut self) -> Option<Pending<Vec<Value>>> {
        let unseen =
            self.desk.stock.take_all().into_iter().rev().filter_map(|received| self.held.remove(&received.receipt.tag));
        let commands: Vec<_> = unseen.map(|held| self.lists[held.list].hand_back(&held.token, 0)).collect();
        (!commands.is_empty()).then(|| self.query(commands))
    }

    async fn hand_everything_back(mut self) {
        let unseen = self.return_stock();
        let seen: Vec<_> =
            self.held.values().rev().map(|held| self.lists[held.list].hand_back(&held.token, 1)).collect();
        let seen = (!seen.is_empty()).then(|| self.query(seen));
        for reply in [unseen, seen].into_iter().flatten() {
            if let Err(error) = reply.await {
                log::warn!("messages go back to their list only when their lease runs out: {error}");
            }
        }
    }
}

/// Ends when the list may have something. Moving its head onto itself blocks like a pop, but takes nothing.
async fn watch(settings: &Settings, list: &str, (index, connection): Watcher) -> Watcher {
    const LONGEST_BLOCK: Duration = Duration::from_secs(10);
    const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(250);
    let command = [b"BLMOVE", list.as_bytes(), list.as_bytes(), b"LEFT", b"LEFT"];
    let mut connection = match connection {
        Some(connection) => Some(connection),
        None => Connection::open(settings).await.ok(),
    };
    let failure = match &mut connection {
        Some(connection) => connection.block(settings, &command, LONGEST_BLOCK).await.err().map(|error| error.kind()),
        None => Some(ErrorKind::Connection),
    };
    if failure.is_some() {
        sleep(PAUSE_AFTER_FAILURE).await;
    }
    (index, connection.filter(|_| matches!(failure, None | Some(ErrorKind::Rejected))))
}

/// Delayed messages fall due on whole seconds.
fn next_second() -> Instant {
    let into_second = crate::value::time::Instant::now().unix_micros().rem_euclid(1_000_000);
    Instant::now() + Duration::from_micros(1_000_000 - into_second as u64)
}

fn parse<T: FromRedisValue>(reply: Value) -> Result<T> {
    redis::from_redis_value(reply).map_err(|_| Error::new(ErrorKind::Internal, "Redis gave an unexpected reply"))
}

fn first<T: FromRedisValue>(replies: Vec<Value>) -> Result<T> {
    parse(replies.into_iter().next().unwrap_or(Value::Nil))
}

struct Taken {
    /// How often it was delivered before.
    earlier: u32,
    /// Absent if it was parked, and its lease lapsed before it was read.
    body: Option<Vec<u8>>,
    is_parked: bool,
}

/// A list's number, and its messages.
fn taken(replies: Vec<Value>) -> Result<(usize, Vec<Taken>)> {
    let mut replies = replies.into_iter();
    let mut words = parse::<Vec<Value>>(replies.next().unwrap_or(Value::Nil))?.into_iter();
    let number = parse(words.next().unwrap_or(Value::Nil))?;
    let messages = std::iter::from_fn(|| words.next().zip(words.next())).map(|(earlier, body)| {
        let (parked, is_parked) = (replies.next().unwrap_or(Value::Nil), body == Value::Nil);
        Ok(Taken { earlier: parse(earlier)?, body: parse(if is_parked { parked } else { body })?, is_parked })
    });
    Ok((number, messages.collect::<Result<_>>()?))
}

fn numbers(replies: Vec<Value>) -> Result<Vec<u64>> {
    replies.into_iter().map(parse).collect()
}
