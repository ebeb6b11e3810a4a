//! One Laravel queue on a broker.
//!
//! A classic RabbitMQ queue marks a message as redelivered both when its worker died and when the broker restarted,
//! so the mark proves nothing. Such a message is moved to a side queue and taken from there at once. Nothing waits
//! on that queue, so a redelivery from it does mean that the job had started.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::driver::Shared;
use crate::broker::{Depth, Inlet, List, Origin};
use crate::client::{Consumer, Delivery, Pending, runtime};
use crate::laravel::destination::RedisQueue;
use crate::laravel::inbox::{Adopted, QueueRules, RedisSource};
use crate::message::{
    Declaration, End, ExchangeKind, Plan, QueueSettings, Step, Transport, WhenMissing, check_name, table,
};
use crate::value::{Limits, Value};
use crate::{Error, ErrorKind, Result};

/// How often a busy worker looks at the side queue.
const SIDE_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Lane {
    pub name: String,
    main: Consumer,
    side: Option<Side>,
    /// Redis: the same list, refilled with the jobs that a stock worker reserved and never finished.
    stranded: Option<Consumer>,
}

struct Side {
    name: String,
    declaration: Declaration,
    consumer: Consumer,
    state: Mutex<SideState>,
}

#[derive(Clone, Copy)]
enum SideState {
    Unknown,
    EmptyAt(Instant),
    /// The broker does not let us have the queue.
    Refused,
}

impl Lane {
    pub fn new(shared: &Shared, name: &str) -> Result<Self> {
        let (rules, settings) = (shared.policy.queue(name), &shared.settings);
        let consume = |origin| Consumer::on(&shared.broker, Inlet { origin, prefetch: 0 }, *shared.celery.limits());
        let in_rules = |key: &'static str| move |error: Error| error.within(key).within(name).within("queues");
        if shared.broker.transport() == Transport::Redis {
            let lists = lists(shared, name, rules).map_err(in_rules("sources"))?;
            let lease = settings.retry_after.map_or(Consumer::DEFAULT_LEASE, |lease| lease.0);
            let stock = List { delayed: Some(RedisQueue::new(&settings.prefix, name).reserved()), ..lists[0].clone() };
            let [main, stranded] =
                [lists, vec![stock]].map(|lists| consume(Origin::Lists { lists, lease, reject_to: None }));
            return Ok(Self { name: name.into(), main: main?, side: None, stranded: Some(stranded?) });
        }
        let mut declarations = vec![settings.queue_settings.declaration(name)?];
        for (exchange, routing_key) in rules.into_iter().flat_map(QueueRules::bindings) {
            declarations.extend(binding(name, exchange, routing_key).map_err(in_rules("bind"))?);
        }
        let main = consume(Origin::Queue { name: name.into(), declarations })?;
        // A length limit or a time to live, which the main queue may have, would lose a message here.
        let (create, quorum) = (settings.queue_settings.create, settings.queue_settings.quorum);
        let side_name = format!("{name}.redelivered");
        let declaration = QueueSettings { create, quorum, ..QueueSettings::default() }.declaration(&side_name)?;
        let consumer = consume(Origin::Queue { name: side_name.clone(), declarations: vec![declaration.clone()] })?;
        let side = Side { name: side_name, declaration, consumer, state: Mutex::new(SideState::Unknown) };
        Ok(Self { name: name.into(), main, side: Some(side), stranded: None })
    }

    /// Asks for the next message at once, unless the side queue comes first. The request so shares a write with the
    /// acknowledgement before it.
    pub fn ask(&self, wait: Duration) -> Option<Asked> {
        (!self.side.as_ref().is_some_and(Side::is_due)).then(|| pull(&self.main, wait))
    }

    /// The next message, and whether it comes from the side queue.
    pub async fn next(&self, asked: Option<Asked>, wait: Duration) -> Result<Option<(Delivery, bool)>> {
        if let Some(side) = self.side.as_ref().filter(|_| asked.is_none()) {
            let taken = side.unless_refused(pull(&side.consumer, Duration::ZERO).await)?;
            match taken {
                Some(Some(delivery)) => return Ok(Some((delivery, true))),
                Some(None) => side.set(SideState::EmptyAt(Instant::now())),
                None => {}
            }
        }
        let taken = match (asked.unwrap_or_else(|| pull(&self.main, wait)).await?, &self.stranded) {
            (None, Some(stranded)) => pull(stranded, Duration::ZERO).await?,
            (taken, _) => taken,
        };
        Ok(taken.map(|delivery| (delivery, false)))
    }

    /// Charges a job for the workers that died on it. True if it has been moved to the side queue.
    pub async fn account_for_redelivery(
        &self,
        shared: &Shared,
        job: &mut Adopted,
        delivery: &Delivery,
        is_watched: bool,
    ) -> Result<bool> {
        let deaths = delivery.delivery_count().saturating_sub(1).max(1);
        let Some(side) = self.usable_side() else {
            job.count_interruptions(deaths);
            return Ok(false);
        };
        let headers = delivery.message().headers(Limits::DEEPEST).unwrap_or(Value::Null);
        if is_watched || headers.get("x-delivery-count").is_some() {
            job.count_interruptions(deaths);
        } else {
            job.suspect();
        }
        // RabbitMQ cannot change a message in its place, so the count is kept by publishing it anew.
        let Plan { id, mut steps } = shared.keep(&side.name, job, job.unattempted(&shared.policy)?, Duration::ZERO)?;
        steps[0] = Step::Declare(side.declaration.clone());
        match Pending::of(|done| delivery.replace(Plan { id, steps }, done)).await {
            Ok(()) => side.set(SideState::Unknown),
            Err(error) if is_refusal(&error) => {
                log::warn!("{} did not take a redelivered job, which runs uncounted: {error}", side.name);
                return Ok(false);
            }
            Err(error) => return Err(error),
        }
        Ok(true)
    }

    pub async fn depth(&self) -> Result<Depth> {
        let mut depth = Pending::of(|done| self.main.depth(done)).await?;
        if let Some(side) = self.usable_side() {
            let more = side.unless_refused(Pending::of(|done| side.consumer.depth(done)).await)?;
            depth.ready += more.map_or(0, |more| more.ready);
        }
        Ok(depth)
    }

    pub async fn clear(&self) -> Result<u64> {
        let mut cleared = Pending::of(|done| self.main.purge(done)).await?;
        if let Some(side) = self.usable_side() {
            cleared += side.unless_refused(Pending::of(|done| side.consumer.purge(done)).await)?.unwrap_or(0);
        }
        Ok(cleared)
    }

    pub fn consumers(&self) -> impl Iterator<Item = &Consumer> {
        [&self.main].into_iter().chain(self.side.as_ref().map(|side| &side.consumer)).chain(&self.stranded)
    }

    fn usable_side(&self) -> Option<&Side> {
        self.side.as_ref().filter(|side| !matches!(*runtime::lock(&side.state), SideState::Refused))
    }
}

impl Side {
    fn is_due(&self) -> bool {
        match *runtime::lock(&self.state) {
            SideState::Unknown => true,
            SideState::EmptyAt(then) => then.elapsed() >= SIDE_INTERVAL,
            SideState::Refused => false,
        }
    }

    fn set(&self, state: SideState) {
        *runtime::lock(&self.state) = state;
    }

    /// An account that may only read its one queue must still be able to work.
    fn unless_refused<T>(&self, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if is_refusal(&error) => {
                self.set(SideState::Refused);
                Ok(None)
            }
            result => result.map(Some),
        }
    }
}

type Asked = Pending<Option<Delivery>>;

fn pull(consumer: &Consumer, wait: Duration) -> Asked {
    Pending::of(|done| consumer.pull(wait, done))
}

fn is_refusal(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Rejected | ErrorKind::Unroutable)
}

/// An exchange that does not exist yet is created as a topic exchange.
fn binding(queue: &str, exchange: &str, routing_key: &str) -> Result<[Declaration; 2]> {
    [exchange, routing_key].into_iter().try_for_each(check_name)?;
    let (arguments, kind, when_missing) = (table::encode(&[], 1)?, ExchangeKind::Topic, WhenMissing::Create);
    let (name, durable, auto_delete) = (exchange.to_owned(), true, false);
    Ok([
        Declaration::Exchange { name, kind, durable, auto_delete, arguments: arguments.clone(), when_missing },
        Declaration::Binding {
            queue: queue.into(),
            exchange: exchange.into(),
            routing_key: routing_key.into(),
            arguments,
        },
    ])
}

fn lists(shared: &Shared, name: &str, rules: Option<&QueueRules>) -> Result<Vec<List>> {
    let own = RedisQueue::new(&shared.settings.prefix, name);
    let mut lists =
        vec![List { notify: Some(own.notify()), delayed: Some(own.delayed()), key: own.list, end: End::Left }];
    let plain = |key, end| List { key, end, notify: None, delayed: None };
    for (index, source) in rules.map(QueueRules::sources).unwrap_or_default().iter().enumerate() {
        match source {
            RedisSource { celery: Some(queue), list: None, end: None } => {
                lists.extend(shared.celery.settings().list_keys(queue).into_iter().map(|key| plain(key, End::Right)));
            }
            RedisSource { celery: None, list: Some(key), end } => {
                lists.push(plain(key.clone(), end.unwrap_or(End::Left)))
            }
            _ => return Err(Error::input("expected either celery, or list with an optional end").at_index(index)),
        }
    }
    Ok(lists)
}
