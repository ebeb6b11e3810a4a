//! The Celery client: sends work, waits for results and controls workers.

mod backend;
mod control;
mod reports;
mod results;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::future::OptionFuture;
use serde::Deserialize;

use self::backend::Results;
use super::runtime::{self, PerProcess};
use super::{Completion, Pending};
use crate::broker::wait::close_within;
use crate::broker::{Broker, ConnectionOptions, closed};
use crate::celery::{Backend, Encoded, Encoder, Handle, Settings};
use crate::message::{Plan, Step, Transport};
use crate::value::Source;
use crate::value::options::OptionMap;
use crate::{Error, ErrorKind, Outcome, Result};

pub use backend::Interest;
pub use results::{Updates, Watch};

/// Sends tasks and workflows to Celery workers.
#[derive(Clone)]
pub struct Celery(Arc<Shared>);

struct Shared {
    encoder: Encoder,
    /// Absent when the user's own sender carries the messages.
    broker: Option<Broker>,
    /// The Redis backend.
    store: Option<Broker>,
    results: PerProcess<Result<Arc<Results>>>,
    /// The bytes of the workflows that are waiting for the backend, and so are in no broker's queue yet.
    staged_bytes: AtomicUsize,
    closed: AtomicBool,
}

/// A task or workflow that is on its way.
pub struct Sent {
    /// Where its results will be.
    pub handle: Handle,
    /// With `rpc://`, its replies are kept for as long as this is.
    pub interest: Option<Interest>,
    /// Whether the send queue is over its bound. The caller must then wait for this send before it makes another.
    pub full: bool,
}

const NO_CLUSTER: &str = "Celery does not support Redis Cluster; use a single server or Sentinel";

impl Celery {
    /// A client from one map of connection options, [`Settings`] and limits. It connects on first use.
    /// With `transport` in place of `broker`, it leaves the messages to the caller; see [`Self::prepare`].
    pub fn new<'a>(options: &impl Source<'a>) -> Result<Self> {
        Self::build(options).map_err(|error| error.with_kind(ErrorKind::Configuration))
    }

    fn build<'a>(options: &impl Source<'a>) -> Result<Self> {
        #[derive(Deserialize)]
        struct OwnSender {
            transport: Option<Transport>,
        }
        let mut options = OptionMap::new(options)?;
        let (connection, OwnSender { transport }): (ConnectionOptions, _) = (options.take()?, options.take()?);
        let (settings, limits): (Settings, _) = (options.take()?, options.take()?);
        options.finish()?;

        let connect = |options: &ConnectionOptions| Ok::<_, Error>(Broker::new(options)?.refuse_cluster(NO_CLUSTER));
        let broker = connection.has_broker().then(|| connect(&connection)).transpose()?;
        let (transport, has_broker) = match (&broker, transport) {
            (Some(broker), None) => (broker.transport(), true),
            (None, Some(transport)) => (transport, false),
            (Some(_), Some(_)) => return Err(Error::configuration("give either a broker or a sender, not both")),
            (None, None) => return Err(Error::configuration("is required, such as amqp://localhost").within("broker")),
        };
        let store = match &settings.backend {
            Some(Backend::Redis(url)) => Some(connect(&connection.with_url(url)).map_err(backend_error)?),
            Some(Backend::Rpc) if !has_broker && transport == Transport::RabbitMq => {
                return Err(Error::configuration(
                    "rpc:// results cannot come back through a sender; use a Redis backend",
                ));
            }
            _ => None,
        };
        let encoder = Encoder::new(transport, settings, limits)?;
        let (results, staged_bytes, closed) = Default::default();
        Ok(Self(Arc::new(Shared { encoder, broker, store, results, staged_bytes, closed })))
    }

    /// The encoder that this client sends with.
    pub fn encoder(&self) -> &Encoder {
        &self.0.encoder
    }

    /// Sends a description of work; see [`Encoder::encode`]. `done` hears when the broker has all of it.
    /// An error that is returned means that nothing was sent, and `done` is not called.
    pub fn send<'a>(&self, work: &impl Source<'a>, done: Completion<()>) -> Result<Sent> {
        let encoded = self.broker().and_then(|broker| Ok((broker, self.encode_for_results(work)?)));
        let ((broker, (Encoded { plan, handle }, interest)), done) = done.unless_refused(encoded)?;
        Ok(Sent { handle, interest, full: self.run(broker, plan, done) })
    }

    /// Encodes and checks work without sending it, as is wanted inside a transaction. Pass the plan to
    /// [`Self::deliver`] later, or with a sender to [`Self::store_ahead`]; dropping it leaves no trace.
    pub fn hold<'a>(&self, work: &impl Source<'a>) -> Result<(Encoded, Option<Interest>)> {
        self.check_open()?;
        if self.0.broker.is_some() { self.encode_for_results(work) } else { Ok((self.0.encoder.encode(work)?, None)) }
    }

    /// Sends a plan from [`Self::hold`], as [`Self::send`] would have. Returns whether the send queue is over its bound.
    pub fn deliver(&self, plan: Plan, done: Completion<()>) -> Result<bool> {
        let (broker, done) = done.unless_refused(self.broker())?;
        Ok(self.run(broker, plan, done))
    }

    fn run(&self, broker: &Broker, mut plan: Plan, done: Completion<()>) -> bool {
        match take_stores(&mut plan) {
            None => broker.run(plan, done),
            Some(stores) => {
                const MOST_STAGED_BYTES: usize = 8 << 20;
                let bytes = plan.steps.iter().map(|step| step.body().len() + 512).sum::<usize>();
                let staged = self.0.staged_bytes.fetch_add(bytes, Ordering::Relaxed) + bytes;
                let (client, broker, start) = (self.clone(), broker.clone(), std::time::Instant::now());
                let done = Completion::new(move |sent| {
                    client.0.staged_bytes.fetch_sub(bytes, Ordering::Relaxed);
                    done.complete(sent);
                });
                let then_publish = Completion::new(move |stored| match stored {
                    Ok(()) => drop(broker.run_since(start, plan, done)),
                    Err(error) => done.complete(Err(error)),
                });
                self.store(stores, then_publish) || staged > MOST_STAGED_BYTES
            }
        }
    }

    /// Encodes work for the caller's own sender. The plan's backend steps are taken out and run, and the sender must
    /// wait for `done` before it carries the rest.
    pub fn prepare<'a>(&self, work: &impl Source<'a>, done: Completion<()>) -> Result<Encoded> {
        let (mut encoded, done) = done.unless_refused(self.check_open().and_then(|()| self.0.encoder.encode(work)))?;
        self.store_ahead(&mut encoded.plan, done);
        Ok(encoded)
    }

    /// The second half of [`Self::prepare`], for a plan from [`Self::hold`].
    pub fn store_ahead(&self, plan: &mut Plan, done: Completion<()>) {
        match take_stores(plan) {
            Some(stores) => drop(self.store(stores, done)),
            None => done.complete(Ok(())),
        }
    }

    /// Asks the broker and the Redis backend, whichever of them it has, whether they would take work now.
    /// See [`Broker::probe`].
    pub fn check_health(&self, timeout: Duration, done: Completion<()>) {
        let probe =
            |broker: &Option<Broker>| broker.as_ref().map(|broker| Pending::of(|done| broker.probe(timeout, done)));
        let (open, broker, store) = (self.check_open(), probe(&self.0.broker), probe(&self.0.store));
        runtime::complete(done, async move {
            open?;
            OptionFuture::from(broker).await.transpose()?;
            OptionFuture::from(store).await.transpose().map(drop).map_err(backend_error)
        });
    }

    fn encode_for_results<'a>(&self, work: &impl Source<'a>) -> Result<(Encoded, Option<Interest>)> {
        let settings = self.0.encoder.settings();
        if settings.backend != Some(Backend::Rpc) || settings.reply_to.is_some() {
            return Ok((self.0.encoder.encode(work)?, None));
        }
        let results = self.results()?;
        let (queue, declare_queue) = results.reply_queue()?;
        let mut encoded = self.0.encoder.encode_replying_to(work, Some(queue))?;
        encoded.plan.steps.splice(..0, declare_queue);
        let interest = results.expect(encoded.handle.task_ids());
        Ok((encoded, Some(interest)))
    }

    fn store(&self, stores: Plan, done: Completion<()>) -> bool {
        let store = self.0.store.as_ref().expect("a plan has backend steps only with a Redis backend");
        // Whatever became of the keys, no task has been sent.
        let not_sent = |error| backend_error(error).with_outcome(Outcome::NotStored);
        store.run(stores, Completion::new(move |stored| done.complete(stored.map_err(not_sent))))
    }

    /// Finishes the sends under way, fails the waits for results, and disconnects. Later calls fail as closed.
    pub fn close(&self, done: Completion<()>) {
        self.0.closed.store(true, Ordering::Release);
        let client = self.0.clone();
        let limit = client.broker.iter().chain(&client.store).next().map_or(Duration::ZERO, Broker::timeout);
        runtime::complete(close_within(limit, done), async move {
            let close = async |broker: &Option<Broker>| match broker {
                Some(broker) => Pending::of(|done| broker.close(done)).await,
                None => Ok(()),
            };
            if let Some(Ok(results)) = client.results.get() {
                results.close().await;
            }
            // Workflows pass from the backend to the broker, so the backend is flushed first.
            let stored = close(&client.store).await;
            close(&client.broker).await.and(stored)
        });
    }

    fn check_open(&self) -> Result<()> {
        if self.0.closed.load(Ordering::Acquire) { Err(closed()) } else { Ok(()) }
    }

    fn broker(&self) -> Result<&Broker> {
        self.check_open()?;
        let no_broker = || Error::configuration("this needs Crossqueue's own connection to the broker, not a sender");
        self.0.broker.as_ref().ok_or_else(no_broker)
    }
}

fn take_stores(plan: &mut Plan) -> Option<Plan> {
    let count = plan.steps.iter().take_while(|step| matches!(step, Step::Store { .. })).count();
    (count > 0).then(|| Plan { id: plan.id.clone(), steps: plan.steps.drain(..count).collect() })
}

fn backend_error(error: Error) -> Error {
    error.within("backend")
}
