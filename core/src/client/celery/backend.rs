//! Hears workers' reports: from Redis, woken by pub/sub, or from an `rpc://` reply queue.

use std::sync::{Arc, Mutex};

use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};

use super::reports::{Mailbox, Reports};
use super::{Celery, backend_error, closed};
use crate::broker::{Broker, Notice, ReplyQueue, Subscriber};
use crate::celery::{Backend, TaskState};
use crate::client::Pending;
use crate::client::runtime::{self, lock};
use crate::message::{Context, Message, Property, Step};
use crate::value::Limits;
use crate::{Error, ErrorKind, Result, catch_panic};

/// One process's connection to the results.
pub(super) struct Results {
    pub reports: Arc<Mutex<Reports>>,
    /// Absent once closed.
    feed: Mutex<Option<Feed>>,
    /// Redis: what precedes a task's id in its key. `rpc://`: the reply queue.
    name: String,
    process_id: u32,
}

enum Feed {
    Redis(Subscriber),
    Rpc(ReplyQueue),
}

/// Keeps the `rpc://` replies of one send. They come whether or not anyone is waiting, and only once.
pub struct Interest {
    results: Arc<Results>,
    task_ids: Vec<Arc<str>>,
}

impl Drop for Interest {
    fn drop(&mut self) {
        // In a forked child the lock may be held for ever, and the subscriptions are the parent's.
        if self.results.process_id != crate::process::id() {
            return;
        }
        let (mut reports, feed) = (lock(&self.results.reports), lock(&self.results.feed));
        for id in self.task_ids.iter().filter(|id| reports.release(id)) {
            if let Some(Feed::Redis(subscriber)) = &*feed {
                subscriber.unsubscribe([&self.results.name, &**id].concat());
            }
        }
    }
}

/// The reports on some tasks, as they come.
pub(super) struct Listener {
    // Dropped first, so that the interest finds this listener gone.
    pub mailbox: Arc<Mailbox>,
    pub interest: Interest,
}

impl Listener {
    pub fn trouble(&self) -> Option<Error> {
        lock(&self.interest.results.reports).trouble.clone()
    }
}

impl Celery {
    pub(super) fn results(&self) -> Result<&Arc<Results>> {
        self.check_open()?;
        self.0.results.get_or_init(|| self.open_results().map(Arc::new))?.as_ref().map_err(Error::clone)
    }

    fn open_results(&self) -> Result<Results> {
        let (settings, limits) = (self.0.encoder.settings(), *self.0.encoder.limits());
        let reports = Arc::<Mutex<Reports>>::default();
        let (name, feed) = match (&self.0.store, &settings.backend) {
            (Some(store), _) => {
                let (name, (changes, heard)) = (settings.result_key(""), mpsc::unbounded_channel());
                let reader =
                    Reader { store: store.clone(), reports: reports.clone(), key_prefix: name.clone(), limits };
                runtime::spawn(reader.run(heard));
                let reports = reports.clone();
                (name, Feed::Redis(store.subscriber(move |notice| hear_notice(notice, &changes, &reports))))
            }
            (None, Some(Backend::Rpc)) => {
                let (name, reports) = (Context::new(None).id(), reports.clone());
                let queue =
                    self.broker()?.reply_queue(&name, None, move |reply| hear_reply(&reply, &reports, &limits))?;
                (name, Feed::Rpc(queue))
            }
            _ => {
                let why =
                    "results need a backend; set backend to the workers' result_backend, a redis:// URL or rpc://";
                return Err(Error::configuration(why));
            }
        };
        Ok(Results { reports, feed: Mutex::new(Some(feed)), name, process_id: crate::process::id() })
    }
}

impl Results {
    /// The `rpc://` queue, and the steps that make sure of it.
    pub fn reply_queue(&self) -> Result<(&str, Vec<Step>)> {
        match &*lock(&self.feed) {
            Some(Feed::Rpc(queue)) => Ok((&self.name, queue.steps())),
            _ => Err(closed()),
        }
    }

    pub fn expect(self: &Arc<Self>, task_ids: Vec<Arc<str>>) -> Interest {
        let mut reports = lock(&self.reports);
        for id in &task_ids {
            // The id may be in use again, and the last run's reply is not this one's.
            reports.hold(id, None);
            reports.record(id, Ok(TaskState::PENDING));
        }
        Interest { results: self.clone(), task_ids }
    }

    /// Each task's present state comes first, as soon as it is known.
    pub fn listen(self: &Arc<Self>, task_ids: &[Arc<str>]) -> Result<Listener> {
        let mailbox = Arc::default();
        let (mut reports, feed) = (lock(&self.reports), lock(&self.feed));
        match &*feed {
            None => return Err(closed()),
            Some(Feed::Rpc(_)) if !task_ids.iter().all(|id| reports.is_held(id)) => return Err(not_ours()),
            Some(feed) => {
                for id in task_ids {
                    if let (true, Feed::Redis(subscriber)) = (reports.hold(id, Some(&mailbox)), feed) {
                        subscriber.subscribe([&self.name, &**id].concat());
                    }
                }
            }
        }
        Ok(Listener { mailbox, interest: Interest { results: self.clone(), task_ids: task_ids.to_vec() } })
    }

    pub async fn close(&self) {
        let feed = lock(&self.feed).take();
        lock(&self.reports).fail_all(&closed());
        if let Some(Feed::Rpc(queue)) = feed {
            // A queue that cannot be deleted now expires by itself.
            _ = Pending::of(|done| queue.close(done)).await;
        }
    }
}

pub(super) fn not_ours() -> Error {
    Error::configuration(
        "rpc:// results reach only the process that sent the task, while it keeps the result object; \
         use a Redis backend to look results up by id",
    )
}

fn hear_reply(reply: &Message, reports: &Mutex<Reports>, limits: &Limits) {
    let state = TaskState::decode(reply.body(), limits);
    // A correlation id of the user's own is not the task's, so it serves only for a reply that cannot be read.
    let correlation_id = || Some(reply.properties().ok()?.text(Property::CorrelationId)?.to_owned());
    let task_id = state.as_ref().ok().and_then(|state| state.task_id().map(str::to_owned)).or_else(correlation_id);
    let Some(task_id) = task_id else { return };
    let mut reports = lock(reports);
    // A quick retry can finish before the worker that asked for it has reported RETRY.
    if !reports.latest(&task_id).is_some_and(|latest| latest.is_ok_and(|latest| latest.is_ready())) {
        reports.record(&task_id, state);
    }
}

/// A key to read, and what was published about it.
struct Change {
    key: String,
    published: Option<Vec<u8>>,
}

/// All the databases of a server share its channels, so a publication counts only if this one has the key.
fn hear_notice(notice: Notice<'_>, changes: &UnboundedSender<Change>, reports: &Mutex<Reports>) {
    match notice {
        // Only a read after subscribing cannot miss the result.
        Notice::Subscribed(channel) => _ = changes.send(Change { key: channel.into(), published: None }),
        Notice::Message { channel, body } => {
            _ = changes.send(Change { key: channel.into(), published: Some(body.into()) });
        }
        Notice::Lost(error) if is_passing(error) => lock(reports).trouble = Some(error.clone()),
        Notice::Lost(error) => lock(reports).fail_all(&backend_error(error.clone())),
    }
}

/// Reads result keys when pub/sub says that they have changed.
struct Reader {
    store: Broker,
    reports: Arc<Mutex<Reports>>,
    key_prefix: String,
    limits: Limits,
}

impl Reader {
    /// The keys that change during one read make up the next. It ends with the subscriber.
    async fn run(self, mut heard: UnboundedReceiver<Change>) {
        /// Redis builds a whole reply before it sends any, and results may be large.
        const MOST_KEYS: usize = 256;
        let mut changes = Vec::new();
        while heard.recv_many(&mut changes, MOST_KEYS).await > 0 {
            let mut most = MOST_KEYS;
            // It keeps trying while Redis is out of reach, for the changes that someone still cares about.
            loop {
                changes.retain(|change| lock(&self.reports).is_held(self.task_id(&change.key)));
                let count = changes.len().min(most);
                if count == 0 {
                    break;
                }
                match self.read(&changes[..count]).await {
                    Err(error) if is_passing(&error) => {
                        lock(&self.reports).trouble = Some(error);
                        // So many may be too large to arrive in time.
                        most = count.div_ceil(2);
                    }
                    stored => self.record(changes.drain(..count), stored),
                }
            }
        }
    }

    async fn read(&self, changes: &[Change]) -> Result<Vec<redis::Value>> {
        let get = redis::Cmd::mget(changes.iter().map(|change| &change.key).collect::<Vec<_>>());
        let reply = Pending::of(|done| self.store.query(vec![get], done)).await?.pop();
        Ok(reply.and_then(|values| values.into_sequence().ok()).unwrap_or_default())
    }

    fn record(&self, changes: impl Iterator<Item = Change>, stored: Result<Vec<redis::Value>>) {
        let mut stored = stored.map(Vec::into_iter);
        for Change { key, published } in changes {
            let state = match stored.as_mut().map(Iterator::next) {
                Err(error) => Err(backend_error(error.clone())),
                Ok(Some(redis::Value::BulkString(stored))) => catch_panic(|| self.choose(&key, stored, published)),
                Ok(_) => Ok(TaskState::PENDING),
            };
            let mut reports = lock(&self.reports);
            reports.trouble = None;
            reports.record(self.task_id(&key), state);
        }
    }

    fn task_id<'a>(&self, key: &'a str) -> &'a str {
        key.strip_prefix(&self.key_prefix).unwrap_or_default()
    }

    /// A progress report that has since been overwritten is still passed on; what overwrote it has its own turn.
    /// So is a result under a `RETRY` that has just come, from the worker that asked for the attempt which gave it.
    fn choose(&self, key: &str, stored: Vec<u8>, published: Option<Vec<u8>>) -> Result<TaskState> {
        let overwritten = published.filter(|published| *published != stored);
        let stored = TaskState::decode(stored, &self.limits);
        let is_new_retry = |stored: &TaskState| {
            let latest = lock(&self.reports).latest(self.task_id(key));
            stored.state() == "RETRY" && !matches!(latest, Some(Ok(latest)) if latest.is_same(stored))
        };
        match overwritten.and_then(|published| TaskState::decode(published, &self.limits).ok()) {
            Some(report) if !report.is_ready() || stored.as_ref().is_ok_and(is_new_retry) => Ok(report),
            _ => stored,
        }
    }
}

fn is_passing(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Connection | ErrorKind::Timeout)
}

pub(super) fn first_bytes(replies: Vec<redis::Value>) -> Option<Vec<u8>> {
    match replies.into_iter().next() {
        Some(redis::Value::BulkString(bytes)) => Some(bytes),
        _ => None,
    }
}
