//! RabbitMQ and Redis: connect, run a plan, consume. Nothing here knows Celery or Laravel.

mod backlog;
mod completion;
pub(crate) mod inlet;
mod options;
mod outbox;
mod parcel;
mod part;
mod rabbitmq;
mod redis;
pub mod runtime;
mod socket;
mod turns;
mod url;
pub(crate) mod wait;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::mpsc::{self, UnboundedSender};
use tokio::time::Instant;

use self::backlog::Backlog;
pub use self::completion::{Completion, Pending};
pub use self::inlet::{Depth, Inlet, List, Origin};
use self::options::Settings;
pub use self::options::{ConnectionOptions, Urls};
use self::outbox::{Obstacle, Request};
use self::parcel::Packer;
use self::part::naming;
pub use self::rabbitmq::ReplyQueue;
#[doc(hidden)]
pub use self::rabbitmq::decode_frames;
pub(crate) use self::redis::ListKeys;
pub use self::redis::{Notice, Subscriber};
use self::runtime::PerProcess;
use crate::message::{Declaration, Message, Plan, Step, Transport, check_name};
use crate::{Error, ErrorKind, Result};

/// A RabbitMQ or Redis server, and the one executor of plans.
///
/// It connects on first use, and again whenever there is work after a loss or a fork. Clones share a connection, which
/// is flushed and closed when the last of them is dropped.
#[derive(Clone)]
pub struct Broker {
    settings: Arc<Settings>,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    closed: AtomicBool,
    executor: PerProcess<Executor>,
}

struct Executor {
    requests: UnboundedSender<Request>,
    packer: Mutex<Packer>,
    backlog: Backlog,
    obstacle: Obstacle,
}

impl Executor {
    /// The packer stays locked until its parcel is queued, which keeps their order. Nobody waits for it.
    fn run(&self, mut plan: Plan, done: Completion<()>, bytes: u64, deadline: Instant) {
        let mut packer = self.packer.try_lock().ok();
        self.submit(match packer.as_mut().and_then(|packer| packer.pack(&mut plan)) {
            Some(parcel) => Request::Lone { parcel, done, bytes, deadline },
            None => Request::Run { plan, done, bytes, deadline },
        });
    }

    fn submit(&self, request: Request) {
        if let Err(refused) = self.requests.send(request) {
            refused.0.refuse();
        }
    }
}

impl Broker {
    /// Checks the options. It does no I/O, so the broker may be down.
    pub fn new(options: &ConnectionOptions) -> Result<Self> {
        Ok(Self { settings: Arc::new(Settings::new(options)?), shared: Arc::default() })
    }

    /// Makes every operation fail with `reason` if the server turns out to be a Redis Cluster. Call it before any use.
    pub fn refuse_cluster(mut self, reason: &'static str) -> Self {
        Arc::make_mut(&mut self.settings).cluster_refusal = Some(reason);
        self
    }

    /// The kind of broker.
    pub fn transport(&self) -> Transport {
        self.settings.addresses[0].transport()
    }

    /// The Redis database number; zero on RabbitMQ.
    pub fn database(&self) -> u32 {
        self.settings.addresses[0].database
    }

    /// How long one operation may take.
    pub fn timeout(&self) -> Duration {
        self.settings.timeout
    }

    fn executor(&self) -> Result<&Executor> {
        let executor = self.shared.executor.get_or_init(|| {
            let ((requests, inbox), obstacle, backlog) =
                (mpsc::unbounded_channel(), Obstacle::default(), Backlog::default());
            runtime::spawn(outbox::serve(self.settings.clone(), inbox, obstacle.clone(), backlog.ended.clone()));
            Executor { requests, packer: Mutex::default(), backlog, obstacle }
        });
        // Checked second, so that a racing `close` either sees this executor or is seen here.
        self.check_open().and(executor)
    }

    /// Fails once the broker is closed.
    pub fn check_open(&self) -> Result<()> {
        if self.shared.closed.load(Ordering::SeqCst) { Err(closed()) } else { Ok(()) }
    }

    /// Why what is queued cannot be sent just now, if it cannot.
    fn obstacle(&self) -> Option<Error> {
        runtime::lock(&self.shared.executor.get()?.obstacle).clone()
    }

    /// The error for an answer that did not come in time.
    pub(crate) fn unanswered(&self) -> Error {
        self.obstacle().unwrap_or_else(|| socket::silent(&self.settings.addresses[0]))
    }

    /// Queues `plan` behind the earlier ones, and returns whether the queue is now over its bound.
    ///
    /// `done` succeeds once the broker has every step. A failure's [`Error::outcome`] says whether it may have any.
    pub fn run(&self, plan: Plan, done: Completion<()>) -> bool {
        self.run_since(Instant::now().into(), plan, done)
    }

    /// Like [`Self::run`], for the later half of an operation whose time has been running since `start`.
    pub fn run_since(&self, start: std::time::Instant, plan: Plan, done: Completion<()>) -> bool {
        let executor = match self.check(&plan).and_then(|()| self.executor()) {
            Ok(executor) => executor,
            Err(error) => {
                done.complete(Err(naming(error, plan.id.as_bytes())));
                return false;
            }
        };
        if plan.steps.is_empty() {
            done.complete(Ok(()));
            return false;
        }
        let (bytes, is_full) = executor.backlog.add(&plan, self.settings.options.max_queued_bytes);
        executor.run(plan, done, bytes, (start + self.timeout()).into());
        is_full
    }

    fn check(&self, plan: &Plan) -> Result<()> {
        plan.steps.iter().try_for_each(|step| {
            self.require(match step {
                Step::Declare(_) | Step::Publish(_) => Transport::RabbitMq,
                Step::Push(_) | Step::Schedule { .. } | Step::Broadcast { .. } | Step::Store { .. } => Transport::Redis,
                Step::Enqueue { .. } => Transport::ServiceBus,
            })
        })
    }

    /// Fails unless this is the kind of broker that an operation needs.
    pub fn require(&self, needed: Transport) -> Result<()> {
        if needed == self.transport() {
            return Ok(());
        }
        Err(Error::configuration(format!(
            "this needs {}, but the broker is {}",
            needed.title(),
            self.transport().title()
        )))
    }

    /// Redis: runs `commands` in order with the sends, and gives a reply for each. The first error reply fails it.
    ///
    /// They are sent again after a lost connection, so they must be safe to repeat. None of them may block.
    pub fn query(&self, commands: Vec<::redis::Cmd>, done: Completion<Vec<::redis::Value>>) {
        match self.require(Transport::Redis).and_then(|()| self.executor()) {
            Ok(executor) => {
                executor.submit(Request::Query { commands, done, deadline: Instant::now() + self.timeout() })
            }
            Err(error) => done.complete(Err(error)),
        }
    }

    /// Redis: a pub/sub connection that reports to `listener`, which must not block.
    pub fn subscriber(&self, listener: impl FnMut(Notice<'_>) + Send + 'static) -> Subscriber {
        Subscriber::start(self.settings.clone(), listener)
    }

    /// RabbitMQ: a queue for replies, optionally bound to an exchange with a routing key. `listener` gets each message,
    /// must not block, and may get one twice after a lost connection.
    pub fn reply_queue(
        &self,
        name: &str,
        bound_to: Option<(Declaration, String)>,
        listener: impl FnMut(Message) + Send + 'static,
    ) -> Result<ReplyQueue> {
        self.require(Transport::RabbitMq)?;
        ReplyQueue::start(self.settings.clone(), name, bound_to, listener)
    }

    /// RabbitMQ: what a queue holds, or nothing if there is no such queue. It creates nothing.
    pub fn look(&self, queue: &str, done: Completion<Option<Depth>>) {
        let (this, queue) = (self.clone(), queue.to_owned());
        runtime::complete(done, async move {
            this.require(Transport::RabbitMq).and(this.check_open()).and(check_name(&queue))?;
            let looked = tokio::time::timeout(this.timeout(), rabbitmq::look(&this.settings, &queue)).await;
            looked.map_err(|_| socket::silent(&this.settings.addresses[0]))?
        });
    }

    /// Logs in on a new connection, once, so that a broker that is down is reported at once. It also fails while
    /// something holds this client's sends up, such as a resource alarm.
    pub fn probe(&self, timeout: Duration, done: Completion<()>) {
        let this = self.clone();
        runtime::complete(done, async move {
            this.check_open()?;
            let log_in = async {
                if this.transport() == Transport::RabbitMq {
                    rabbitmq::Connection::open(&this.settings).await?.close(rabbitmq::FAREWELL).await;
                    return Ok(());
                }
                redis::Connection::open(&this.settings).await.map(drop)
            };
            tokio::time::timeout(timeout, log_in).await.map_err(|_| socket::silent(&this.settings.addresses[0]))??;
            this.obstacle().map_or(Ok(()), Err)
        });
    }

    /// Refuses new work, lets what is queued end, and disconnects. It may be called more than once.
    pub fn close(&self, done: Completion<()>) {
        self.shared.closed.store(true, Ordering::SeqCst);
        match self.shared.executor.get() {
            Some(executor) => executor.submit(Request::Close(wait::close_within(self.timeout(), done))),
            None => done.complete(Ok(())),
        }
    }
}

/// The error of an operation on a client that was closed.
pub fn closed() -> Error {
    Error::new(ErrorKind::Closed, "the client is closed")
}
