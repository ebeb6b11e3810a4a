use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;

use super::Reserved;
use super::lane::Lane;
use crate::broker::wait::close_within;
use crate::broker::{Broker, ConnectionOptions, Depth};
use crate::celery::{self, Backend};
use crate::client::{Completion, Delivery, Pending, runtime};
use crate::laravel::Payload;
use crate::laravel::destination::{self, RedisQueue};
use crate::laravel::inbox::{Adopted, Original, Policy};
use crate::message::{Message, Plan, Property, QueueSettings, Transport};
use crate::value::options::{self, OptionMap, Seconds};
use crate::value::time::Instant;
use crate::value::{Limits, Source, Value};
use crate::{Error, ErrorKind, Result};

/// The broker's side of the `crossqueue` queue driver. It holds no message but those that it has handed out.
#[derive(Clone)]
pub struct Driver(pub(super) Arc<Shared>);

pub(super) struct Shared {
    pub broker: Broker,
    pub policy: Policy,
    pub settings: Settings,
    /// Writes the answers to Celery tasks.
    pub celery: celery::Encoder,
    /// Celery's Redis backend.
    pub results: Option<Broker>,
    lanes: Mutex<HashMap<String, Arc<Lane>>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Settings {
    url: Value,
    pub prefix: String,
    pub queue_settings: QueueSettings,
    /// Redis: how soon the job of a dead worker is handed out again.
    pub retry_after: Option<Seconds>,
    celery: Value,
}

/// The outcome of one pull.
pub enum Pulled {
    /// A job to run.
    Job(Box<Reserved>),
    /// A message that is not to run now has been dealt with. There may be more.
    Skipped,
    /// The queue is empty.
    Empty,
}

impl Driver {
    /// A driver from one map of `url`, the other connection options, `prefix`, `queueSettings`, `retryAfter`, `celery`,
    /// the [`Policy`] and the limits. It connects on first use. A failure is an [`ErrorKind::Configuration`].
    pub fn new<'a>(options: &impl Source<'a>) -> Result<Self> {
        Self::build(options).map_err(|error| error.with_kind(ErrorKind::Configuration))
    }

    fn build<'a>(options: &impl Source<'a>) -> Result<Self> {
        let mut options = OptionMap::new(options)?;
        let (mut connection, settings): (ConnectionOptions, Settings) = (options.take()?, options.take()?);
        let (policy, limits): (Policy, Limits) = (options.take()?, options.take()?);
        options.finish()?;
        if settings.url.is_null() {
            return Err(Error::configuration("is required, such as amqp://localhost").within("url"));
        }
        connection.broker = options::from_value(settings.url.clone()).map_err(|e| e.within("url"))?;
        let broker = Broker::new(&connection)?;
        let answers = || -> Result<_> {
            // The rest of this section is for sending tasks.
            let mut celery: celery::Settings = OptionMap::new(&&settings.celery)?.take()?;
            let results = match (&celery.backend, broker.transport()) {
                (Some(Backend::Redis(url)), _) => Some(Broker::new(&connection.with_url(url))?),
                (None, Transport::Redis) => Some(broker.clone()),
                _ => None,
            };
            celery.backend.get_or_insert(if results.is_some() { Backend::Redis(String::new()) } else { Backend::Rpc });
            // An app may send its own tasks through RabbitMQ, and take others from Redis.
            celery.backend.take_if(|backend| *backend == Backend::Rpc && broker.transport() == Transport::Redis);
            Ok((celery::Encoder::new(broker.transport(), celery, limits)?, results))
        };
        let (celery, results) = answers().map_err(|error| error.within("celery"))?;
        let (policy, lanes) = (policy.with_limits(limits), Mutex::default());
        Ok(Self(Arc::new(Shared { broker, policy, settings, celery, results, lanes })))
    }

    /// The app's rules.
    pub fn policy(&self) -> &Policy {
        &self.0.policy
    }

    /// Adds a payload to a queue as it is, and returns its uuid. `done` hears when the broker has it.
    pub fn push(&self, queue: &str, payload: Vec<u8>, delay: Duration, done: Completion<()>) -> Result<Option<String>> {
        let id = Payload::parse(&payload, self.0.celery.limits()).ok().and_then(|job| job.id().map(Into::into));
        let plan = self.0.plan(id.as_deref().unwrap_or_default(), queue, payload, None, delay)?;
        self.0.broker.run(plan, done);
        Ok(id)
    }

    /// Takes the next message of a queue, waiting up to `wait` for one.
    pub fn pull(&self, queue: &str, wait: Duration, done: Completion<Pulled>) {
        let lane = match self.lane(queue) {
            Ok(lane) => lane,
            Err(error) => return done.complete(Err(error)),
        };
        let (driver, asked) = (self.clone(), lane.ask(wait));
        runtime::complete(done, async move {
            let Some((delivery, is_watched)) = lane.next(asked, wait).await? else { return Ok(Pulled::Empty) };
            driver.admit(lane, delivery, is_watched).await
        });
    }

    async fn admit(self, lane: Arc<Lane>, delivery: Delivery, is_watched: bool) -> Result<Pulled> {
        let (exchange, routing_key) = (delivery.exchange().into(), delivery.routing_key().into());
        let original = Original { message: delivery.message().clone(), exchange, routing_key };
        let mut job = self.0.policy.adopt(&lane.name, original);
        match self.0.set_aside(&lane, &mut job, &delivery, is_watched).await {
            Ok(true) => return Ok(Pulled::Skipped),
            Ok(false) => {}
            Err(error) if is_outage(&error) || delivery.is_settled() => return Err(error),
            // Handed back, it would be the next message again, and block the queue for ever.
            Err(error) => job.reject(format!("the message cannot be kept for later: {error}")),
        }
        Ok(Pulled::Job(Box::new(Reserved::new(self, lane, job, delivery))))
    }

    /// Counts a queue's messages. On RabbitMQ, only those that are ready.
    pub fn depth(&self, queue: &str, done: Completion<Depth>) {
        let lane = self.lane(queue);
        runtime::complete(done, async move { lane?.depth().await });
    }

    /// Deletes what [`Self::depth`] counts, and says how many that was.
    pub fn clear(&self, queue: &str, done: Completion<u64>) {
        let lane = self.lane(queue);
        runtime::complete(done, async move { lane?.clear().await });
    }

    /// Hands back the jobs that are still held, and disconnects.
    pub fn close(&self, done: Completion<()>) {
        let (driver, lanes) = (self.clone(), std::mem::take(&mut *runtime::lock(&self.0.lanes)));
        runtime::complete(close_within(self.0.broker.timeout(), done), async move {
            let consumers = lanes.values().flat_map(|lane| lane.consumers());
            let closing: Vec<_> = consumers.map(|consumer| Pending::of(|done| consumer.close(done))).collect();
            futures_util::future::join_all(closing).await;
            for broker in driver.0.results.iter().chain([&driver.0.broker]) {
                Pending::of(|done| broker.close(done)).await?;
            }
            Ok(())
        });
    }

    fn lane(&self, queue: &str) -> Result<Arc<Lane>> {
        let mut lanes = runtime::lock(&self.0.lanes);
        if let Some(lane) = lanes.get(queue) {
            return Ok(lane.clone());
        }
        let lane = Lane::new(&self.0, queue).map_err(|error| error.with_kind(ErrorKind::Configuration))?;
        Ok(lanes.entry(queue.into()).or_insert(Arc::new(lane)).clone())
    }
}

fn is_outage(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Connection | ErrorKind::Timeout | ErrorKind::Authentication | ErrorKind::Closed)
}

impl Shared {
    /// Settles a message that is not to run now. False if it is to run.
    async fn set_aside(&self, lane: &Lane, job: &mut Adopted, delivery: &Delivery, is_watched: bool) -> Result<bool> {
        // What few jobs need is boxed, since its large state would otherwise be copied for every job.
        if delivery.redelivered() && Box::pin(lane.account_for_redelivery(self, job, delivery, is_watched)).await? {
            return Ok(true);
        }
        let Some(task) = job.task().filter(|_| job.is_runnable()) else { return Ok(false) };
        let now = Instant::now();
        if task.expires().is_some_and(|expires| expires.since(now).is_zero()) {
            if let Err(error) = Box::pin(async { self.send_answer(self.celery.answer_expired(task)?).await }).await {
                log::warn!("an expired task on {} is dropped without an answer: {error}", lane.name);
            }
            return Pending::of(|done| delivery.ack(done)).await.map(|()| true);
        }
        let Some(wait) = task.eta().map(|eta| eta.since(now)).filter(|wait| !wait.is_zero()) else { return Ok(false) };
        let plan = self.keep(&lane.name, job, job.unattempted(&self.policy)?, self.step_towards(wait))?;
        Pending::of(|done| delivery.replace(plan, done)).await.map(|()| true)
    }

    /// The plan that puts a job's envelope on `queue`.
    pub fn keep(&self, queue: &str, job: &Adopted, envelope: Vec<u8>, delay: Duration) -> Result<Plan> {
        let priority = job.original().message.properties().ok().and_then(|all| all.number(Property::Priority));
        self.plan(job.uuid(), queue, envelope, priority, delay)
    }

    fn plan(&self, id: &str, queue: &str, body: Vec<u8>, priority: Option<u64>, delay: Duration) -> Result<Plan> {
        if self.broker.transport() == Transport::Redis {
            let step = RedisQueue::new(&self.settings.prefix, queue).step(body.into(), delay, Instant::now())?;
            return Ok(Plan { id: id.into(), steps: vec![step] });
        }
        let mut properties = destination::job_properties(id);
        if let Some(priority) = priority {
            properties.set_number(Property::Priority, priority);
        }
        let (target, message) =
            (self.settings.queue_settings.declaration(queue)?, Message::new(body, &properties, &[])?);
        Ok(Plan { id: id.into(), steps: destination::rabbitmq_steps(target, ("", queue), message, delay)? })
    }

    /// A far eta is approached in steps, since its due time may be out of range. RabbitMQ needs a queue for each
    /// length of delay, so there they are powers of two.
    fn step_towards(&self, wait: Duration) -> Duration {
        const LONGEST_STEP: Duration = Duration::from_secs(1 << 20);
        let wait = wait.min(LONGEST_STEP);
        match (self.broker.transport(), wait.as_secs()) {
            (Transport::RabbitMq, seconds @ 8..) => Duration::from_secs(1 << seconds.ilog2()),
            _ => wait,
        }
    }

    pub async fn send_answer(&self, answer: celery::Answer) -> Result<()> {
        let results = self.results.as_ref().unwrap_or(&self.broker);
        for (broker, plan) in [(results, answer.before), (&self.broker, answer.broker), (results, answer.after)] {
            if !plan.steps.is_empty() {
                Pending::of(|done| _ = broker.run(plan, done)).await?;
            }
        }
        Ok(())
    }
}
