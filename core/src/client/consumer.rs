use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use serde::Deserialize;

use super::runtime::PerProcess;
use super::{Completion, Delivery};
use crate::broker::inlet::{Errand, Intake, Request};
use crate::broker::wait::{Wait, close_within};
use crate::broker::{self, Broker, Depth, Inlet, List, Origin};
use crate::message::{Declaration, End, QueueSettings, Topology, Transport, check_name};
use crate::value::options::{OptionMap, Seconds};
use crate::value::{Limits, Source};
use crate::{Error, Result};

/// Takes messages from one RabbitMQ queue, or from Redis lists, and loses none: whatever is not settled goes back.
///
/// Heartbeats and leases are kept up on the I/O thread, however long the caller is busy. Dropping it closes it, once
/// its deliveries are dropped too.
#[derive(Clone)]
pub struct Consumer(Arc<Shared>);

pub(super) struct Shared {
    pub broker: Broker,
    pub limits: Limits,
    pub intake: PerProcess<Intake>,
    inlet: Inlet,
    owns_broker: bool,
    closed: AtomicBool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ConsumerOptions {
    queue: String,
    prefetch: Option<u16>,
    #[serde(default)]
    queue_settings: QueueSettings,
    #[serde(default)]
    declare: Topology,
    end: Option<End>,
    lease: Option<Seconds>,
    reject_to: Option<String>,
    #[serde(default)]
    discard_rejected: bool,
}

impl ConsumerOptions {
    fn into_inlet(self, transport: Transport) -> Result<Inlet> {
        const DEFAULT_PREFETCH: u16 = 16;
        let Self { queue, prefetch, queue_settings, declare, end, lease, reject_to, discard_rejected } = self;
        let mut declarations = declare.declarations().map_err(|error| error.within("declare"))?;
        let origin = if transport == Transport::RabbitMq {
            if reject_to.is_some() {
                return Err(Error::input("on RabbitMQ, give the queue a deadLetterExchange").within("rejectTo"));
            }
            // After the topology's own queues, whose settings come first, and before the bindings that need it.
            let place = declarations.partition_point(|it| !matches!(it, Declaration::Binding { .. }));
            declarations.insert(place, queue_settings.declaration(&queue).map_err(|error| error.within("queue"))?);
            Origin::Queue { name: queue, declarations }
        } else {
            if !declarations.is_empty() {
                return Err(Error::input("Redis has no exchanges or bindings").within("declare"));
            }
            let reject_to = (!discard_rejected).then(|| reject_to.unwrap_or_else(|| format!("{queue}:rejected")));
            let lists = vec![List { key: queue, end: end.unwrap_or(End::Left), notify: None, delayed: None }];
            Origin::Lists { lists, lease: lease.map_or(Consumer::DEFAULT_LEASE, |lease| lease.0), reject_to }
        };
        Ok(Inlet { origin, prefetch: prefetch.unwrap_or(DEFAULT_PREFETCH) })
    }
}

impl Consumer {
    /// How long a dead consumer's Redis messages stay reserved, unless the user says.
    pub const DEFAULT_LEASE: Duration = Duration::from_secs(30);

    /// Takes the [connection options](broker::ConnectionOptions), the [`Limits`], `queue` and `prefetch`; for RabbitMQ
    /// `queueSettings` and `declare`, a [`Topology`]; for Redis `end`, `lease`, `rejectTo` and `discardRejected`.
    pub fn new<'a>(options: &impl Source<'a>) -> Result<Self> {
        let mut options = OptionMap::new(options)?;
        let (connection, limits, own) = (options.take()?, options.take()?, options.take::<ConsumerOptions>());
        options.finish()?;
        let broker = Broker::new(&connection)?;
        let inlet = own?.into_inlet(broker.transport())?;
        Self::build(broker, inlet, limits, true)
    }

    /// A consumer that shares `broker`, and leaves it open when it closes. Close the consumer first.
    pub fn on(broker: &Broker, inlet: Inlet, limits: Limits) -> Result<Self> {
        Self::build(broker.clone(), inlet, limits, false)
    }

    fn build(broker: Broker, inlet: Inlet, limits: Limits, owns_broker: bool) -> Result<Self> {
        const SHORTEST_LEASE: Duration = Duration::from_millis(100);
        broker.require(inlet.origin.transport())?;
        match &inlet.origin {
            Origin::Queue { name, .. } => check_name(name).map_err(|error| error.within("queue"))?,
            Origin::Lists { lists, .. } if lists.is_empty() || lists.iter().any(|list| list.key.is_empty()) => {
                return Err(Error::input("a queue needs a name").within("queue"));
            }
            Origin::Lists { lease, .. } if *lease < SHORTEST_LEASE => {
                return Err(Error::input("must be at least 0.1 seconds").within("lease"));
            }
            Origin::Lists { .. } => {}
        }
        let (intake, closed) = Default::default();
        Ok(Self(Arc::new(Shared { broker, limits, intake, inlet, owns_broker, closed })))
    }

    /// The bounds for decoding what it receives.
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    fn submit<T>(&self, done: Completion<T>, request: impl FnOnce(Completion<T>) -> Request) {
        let intake = self.0.intake.get_or_init(|| Intake::start(self.0.broker.clone(), self.0.inlet.clone()));
        match intake
            .and_then(|intake| if self.0.closed.load(Ordering::SeqCst) { Err(broker::closed()) } else { Ok(intake) })
        {
            Ok(intake) => intake.submit(request(done)),
            Err(error) => done.complete(Err(error)),
        }
    }

    /// Waits up to `timeout` for a message. However short that is, the broker is asked and has a second to answer.
    ///
    /// `None` means that the broker was reached and had nothing to give. If it is down or silent when the time is up,
    /// the wait fails with a retryable error. A message that comes too late goes to the next wait or is handed back,
    /// as is a delivery that nobody takes from `done`.
    pub fn receive(&self, timeout: Duration, done: Completion<Option<Delivery>>) {
        self.await_delivery(Wait::punctual(timeout), done);
    }

    /// Like [`Self::receive`], but a slow broker has the connection's timeout on top, and `None` is its last word.
    pub(super) fn pull(&self, timeout: Duration, done: Completion<Option<Delivery>>) {
        self.await_delivery(Wait::patient(timeout, self.0.broker.timeout()), done);
    }

    fn await_delivery(&self, wait: Wait, done: Completion<Option<Delivery>>) {
        let shared = self.0.clone();
        let done = done.adapt(move |received: Option<_>| Ok(received.map(|received| Delivery::new(shared, received))));
        self.submit(done, |done| Request::Receive(wait, done));
    }

    /// Ends the waits that are under way, as if their time were up.
    pub fn interrupt(&self) {
        self.0.intake.get().into_iter().for_each(|intake| intake.submit(Request::Interrupt));
    }

    /// Counts what the queue holds.
    pub fn depth(&self, done: Completion<Depth>) {
        self.submit(done, |done| Request::Errand(Errand::Depth(done)));
    }

    /// Deletes the messages that no consumer holds, and gives their number.
    pub fn purge(&self, done: Completion<u64>) {
        self.submit(done, |done| Request::Errand(Errand::Purge(done)));
    }

    /// Finishes the settlements under way, hands back every other message, and disconnects. Waits fail as closed.
    pub fn close(&self, done: Completion<()>) {
        self.0.closed.store(true, Ordering::SeqCst);
        let intake = self.0.intake.get();
        let done = if intake.is_some() { close_within(self.0.broker.timeout(), done) } else { done };
        let owned = self.0.owns_broker.then(|| self.0.broker.clone());
        let done = Completion::new(move |result| match owned {
            Some(broker) => broker.close(done),
            None => done.complete(result),
        });
        match intake {
            Some(intake) => intake.submit(Request::Close(done)),
            None => done.complete(Ok(())),
        }
    }
}
