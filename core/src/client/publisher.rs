use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Deserialize;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use super::runtime::{self, PerProcess, lock};
use super::{Accepted, Completion};
use crate::broker::wait::{LONGEST_WAIT, close_within};
use crate::broker::{self, Broker, ReplyQueue};
use crate::message::{Context, Message, Outgoing, Plan, Property, QueueSettings, Step, Topology, Transport};
use crate::value::options::{self, OptionMap};
use crate::value::{Limits, Source};
use crate::{Error, ErrorKind, Outcome, Result};

/// Sends plain messages, declares where they go, and makes requests.
#[derive(Clone)]
pub struct Publisher(Arc<Shared>);

struct Shared {
    broker: Broker,
    limits: Limits,
    queue_settings: QueueSettings,
    replies: PerProcess<Result<Replies>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PublisherOptions {
    #[serde(default)]
    queue_settings: QueueSettings,
}

/// The requests that wait for a reply, by correlation id. Nothing is left once the publisher is closed.
type Awaited = Arc<Mutex<Option<HashMap<Vec<u8>, oneshot::Sender<Message>>>>>;

struct Replies {
    name: String,
    queue: ReplyQueue,
    awaited: Awaited,
}

impl Replies {
    fn start(broker: &Broker) -> Result<Self> {
        let name = format!("crossqueue.replies.{}", Context::new(None).id());
        let awaited = Arc::new(Mutex::new(Some(HashMap::new())));
        let shared: Awaited = awaited.clone();
        let queue = broker.reply_queue(&name, None, move |reply| {
            let request = || lock(&shared).as_mut()?.remove(reply.properties().ok()?.bytes(Property::CorrelationId)?);
            if let Some(request) = request() {
                _ = request.send(reply);
            }
        })?;
        Ok(Self { name, queue, awaited })
    }

    fn expect(&self, id: &[u8]) -> Result<oneshot::Receiver<Message>> {
        let mut awaited = lock(&self.awaited);
        let awaited = awaited.as_mut().ok_or_else(broker::closed)?;
        if awaited.contains_key(id) {
            return Err(Error::input("another request waits under this id")
                .within("correlation_id")
                .within("properties"));
        }
        let (sender, reply) = oneshot::channel();
        awaited.insert(id.into(), sender);
        Ok(reply)
    }

    /// Forgets a request whose receiver was dropped, but not a later one under the same id.
    fn forget(&self, id: &[u8]) {
        if let Some(awaited) = lock(&self.awaited).as_mut().filter(|all| all.get(id).is_some_and(|it| it.is_closed())) {
            awaited.remove(id);
        }
    }
}

impl Publisher {
    /// Takes the [connection options](broker::ConnectionOptions), the [`Limits`], and `queueSettings` for the queues
    /// that a send creates.
    pub fn new<'a>(options: &impl Source<'a>) -> Result<Self> {
        let mut options = OptionMap::new(options)?;
        let (connection, limits, PublisherOptions { queue_settings }) =
            (options.take()?, options.take()?, options.take()?);
        options.finish()?;
        let broker = Broker::new(&connection)?;
        Ok(Self(Arc::new(Shared { broker, limits, queue_settings, replies: PerProcess::default() })))
    }

    /// The bounds on what it sends, which also suit decoding a reply's headers.
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// Sends an [`Outgoing`] message. `done` succeeds once the broker has it.
    ///
    /// An error returned here means that nothing was sent, and `done` is not called.
    pub fn publish<'a>(&self, message: &impl Source<'a>, done: Completion<()>) -> Result<Accepted> {
        self.send(Outgoing::read(message, &self.0.limits), done)
    }

    /// As [`Self::publish`], with a body that is handed over, which spares a copy.
    pub fn publish_body<'a>(&self, body: Vec<u8>, rest: &impl Source<'a>, done: Completion<()>) -> Result<Accepted> {
        let limits = &self.0.limits;
        self.send(Outgoing::read(rest, limits).and_then(|outgoing| outgoing.with_body(body, limits)), done)
    }

    fn send(&self, outgoing: Result<Outgoing>, done: Completion<()>) -> Result<Accepted> {
        let (plan, done) = done.unless_refused(outgoing.and_then(|outgoing| self.plan(outgoing)))?;
        Ok(Accepted { id: plan.id.clone(), full: self.0.broker.run(plan, done) })
    }

    fn plan(&self, outgoing: Outgoing) -> Result<Plan> {
        outgoing.plan(self.0.broker.transport(), &self.0.queue_settings)
    }

    /// RabbitMQ: sends an [`Outgoing`] message with a `reply_to` and, unless it has one, a fresh `correlation_id`.
    /// `done` gets the first reply under that id, or a timeout.
    pub fn request<'a>(
        &self,
        message: &impl Source<'a>,
        timeout: Duration,
        done: Completion<Message>,
    ) -> Result<Accepted> {
        let ((plan, correlation_id, reply), done) = done.unless_refused(self.prepare_request(message))?;
        let (id, deadline, this) = (plan.id.clone(), Instant::now() + timeout.min(LONGEST_WAIT), self.clone());
        let (sent, confirmed) = Completion::pair();
        let accepted = Accepted { id: id.clone(), full: self.0.broker.run(plan, sent) };
        runtime::complete(done, async move {
            let answer = timeout_at(deadline, async {
                tokio::select! {
                    reply = reply => reply.map_err(|_| broker::closed().with_outcome(Outcome::Unknown)),
                    // A request that may have been stored may still be answered.
                    Some(error) = async { confirmed.await.err().filter(|it| it.outcome() == Outcome::NotStored) } => Err(error),
                }
            });
            let answer = answer.await;
            if let Some(Ok(replies)) = this.0.replies.get() {
                replies.forget(&correlation_id);
            }
            let late = || {
                Error::new(ErrorKind::Timeout, format!("no reply within {timeout:?}")).with_outcome(Outcome::Unknown)
            };
            answer.unwrap_or_else(|_| Err(late())).map_err(|error| error.with_id(id))
        });
        Ok(accepted)
    }

    fn prepare_request<'a>(&self, message: &impl Source<'a>) -> Result<(Plan, Vec<u8>, oneshot::Receiver<Message>)> {
        self.0.broker.require(Transport::RabbitMq)?;
        self.0.broker.check_open()?;
        let mut outgoing = Outgoing::read(message, &self.0.limits)?;
        let properties = &mut outgoing.draft.properties;
        if properties.has(Property::ReplyTo) {
            return Err(Error::input("a request sets this itself; leave it out")
                .within("reply_to")
                .within("properties"));
        }
        let replies = self.0.replies.get_or_init(|| Replies::start(&self.0.broker))?.as_ref().map_err(Error::clone)?;
        let id = properties.bytes(Property::CorrelationId).map_or_else(|| Context::new(None).id().into(), Vec::from);
        properties.set_text(Property::CorrelationId, id.clone());
        properties.set_text(Property::ReplyTo, replies.name.clone().into_bytes());
        let mut plan = self.plan(outgoing)?;
        plan.steps.splice(..0, replies.queue.steps());
        let reply = replies.expect(&id)?;
        Ok((plan, id, reply))
    }

    /// RabbitMQ: makes a [`Topology`] exist. What exists already is left as it is.
    pub fn declare<'a>(&self, topology: &impl Source<'a>, done: Completion<()>) -> Result<()> {
        let topology = self.0.broker.require(Transport::RabbitMq).and_then(|()| options::read::<Topology>(topology));
        let (declarations, done) = done.unless_refused(topology.and_then(|topology| topology.declarations()))?;
        self.0
            .broker
            .run(Plan { id: String::new(), steps: declarations.into_iter().map(Step::Declare).collect() }, done);
        Ok(())
    }

    /// Lets the queued sends end, fails the requests that still wait, and disconnects.
    pub fn close(&self, done: Completion<()>) {
        let this = self.clone();
        let done = if self.0.replies.get().is_some() { close_within(self.0.broker.timeout(), done) } else { done };
        self.0.broker.close(Completion::new(move |flushed| match this.0.replies.get() {
            Some(Ok(replies)) => {
                lock(&replies.awaited).take();
                replies.queue.close(done);
            }
            _ => done.complete(flushed),
        }));
    }
}
