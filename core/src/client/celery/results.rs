//! Waiting for results, and looking them up.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{Mutex, Notify};
use tokio::time::{Instant, sleep_until};

use super::backend::{Listener, first_bytes, not_ours};
use super::{Celery, backend_error};
use crate::broker::Broker;
use crate::broker::wait::ANSWER_TIME;
use crate::celery::{Handle, Output, Progress, TaskState};
use crate::client::runtime::{self, lock};
use crate::client::{Completion, Pending};
use crate::{Error, ErrorKind, Result};

/// A wait that is under way. Dropping this does not end it.
#[derive(Clone, Default)]
pub struct Watch(Arc<Notify>);

impl Watch {
    /// Ends the wait now, as if its time were up. The task is not affected.
    pub fn cancel(&self) {
        self.0.notify_one();
    }
}

/// The states of one task, as they come. Dropping it stops the listening.
pub struct Updates {
    id: Arc<str>,
    following: Arc<Mutex<Following>>,
}

struct Following {
    listener: Listener,
    last: Option<TaskState>,
}

/// When a wait gives up.
struct Patience {
    start: Instant,
    timeout: Option<Duration>,
    watch: Watch,
}

impl Patience {
    fn new(timeout: Option<Duration>) -> Self {
        Self { start: Instant::now(), timeout, watch: Watch::default() }
    }

    /// The next report on any of the listener's tasks.
    async fn next(&self, listener: &Listener, has_read_all: bool, id: &str) -> Result<(Arc<str>, TaskState)> {
        let why = tokio::select! {
            biased;
            (id, state) = listener.mailbox.take() => {
                return state.map(|state| (id.clone(), state)).map_err(|error| error.with_id(&*id));
            }
            abandoned = self.runs_out(has_read_all) => match listener.trouble() {
                _ if abandoned => "the wait was abandoned".into(),
                Some(trouble) => format!("the backend cannot be reached: {trouble}"),
                None => "it may be queued or running, or the workers may use another result backend".into(),
            }
        };
        Err(self.failure(id, &why))
    }

    /// Ends when the time is up, or with true when the wait is cancelled.
    async fn runs_out(&self, has_read_all: bool) -> bool {
        let allowed = self.timeout.map(|timeout| if has_read_all { timeout } else { timeout.max(ANSWER_TIME) });
        let deadline = allowed.and_then(|allowed| self.start.checked_add(allowed));
        tokio::select! {
            biased;
            () = self.watch.0.notified() => true,
            Some(()) = async { sleep_until(deadline?).await; Some(()) } => false,
        }
    }

    fn failure(&self, id: &str, why: &str) -> Error {
        let seconds = self.timeout.unwrap_or_default().min(self.start.elapsed()).as_secs_f64();
        Error::new(ErrorKind::Timeout, format!("no result for {id} after {seconds:.1} s; {why}")).with_id(id)
    }
}

impl Celery {
    /// Waits for the result of a task or workflow, for ever when there is no `timeout`.
    /// It fails at once when there is no backend, and as soon as any step on the way to the result fails.
    pub fn wait(&self, handle: &Handle, timeout: Option<Duration>, done: Completion<Output>) -> Watch {
        let (patience, handle) = (Patience::new(timeout), handle.clone());
        let watch = patience.watch.clone();
        let listening = self.results().and_then(|results| {
            let progress = Progress::new(&handle, self.0.encoder.settings())?;
            Ok((results.listen(progress.watched())?, progress))
        });
        runtime::complete(done, async move {
            let (listener, mut progress) = listening?;
            let mut unread: HashSet<_> = progress.watched().iter().cloned().collect();
            loop {
                if let Some(output) = progress.output() {
                    return Ok(output);
                }
                let (id, state) = patience.next(&listener, unread.is_empty(), handle.id()).await?;
                unread.remove(&id);
                progress.record(&id, &state)?;
            }
        });
        watch
    }

    /// Follows a task. Reports that workers made before this call are gone, except the latest.
    pub fn watch(&self, task_id: &str) -> Result<Updates> {
        let id: Arc<str> = task_id.into();
        let listener = self.results()?.listen(std::slice::from_ref(&id))?;
        Ok(Updates { id, following: Arc::new(Mutex::new(Following { listener, last: None })) })
    }

    /// A task's present state, without waiting for it to change.
    pub fn state(&self, task_id: &str, done: Completion<TaskState>) {
        let (client, task_id) = (self.clone(), task_id.to_owned());
        runtime::complete(done, async move {
            if client.0.store.is_none() {
                return lock(&client.results()?.reports).latest(&task_id).unwrap_or_else(|| Err(not_ours()));
            }
            match client.read(client.0.encoder.settings().result_key(&task_id)).await? {
                Some(stored) => TaskState::decode(stored, client.0.encoder.limits()),
                None => Ok(TaskState::PENDING),
            }
        });
    }

    /// The handle of a group that this or any other client saved.
    pub fn restore_group(&self, group_id: &str, done: Completion<Handle>) {
        let (client, group_id) = (self.clone(), group_id.to_owned());
        runtime::complete(done, async move {
            let saved = client.read(client.0.encoder.settings().group_key(&group_id)).await?;
            let missing = || Error::input("no group is saved under this id; it may have expired").with_id(&group_id);
            Handle::from_saved_group(saved.ok_or_else(missing)?, client.0.encoder.limits())
        });
    }

    /// Deletes the stored results of a task or workflow, which then looks pending.
    pub fn forget(&self, handle: &Handle, done: Completion<()>) {
        let (client, handle) = (self.clone(), handle.clone());
        runtime::complete(done, async move {
            let (settings, task_ids) = (client.0.encoder.settings(), handle.task_ids());
            if client.0.store.is_some() {
                let groups = handle.group_ids().into_iter().map(|id| settings.group_key(&id));
                let relay_ids = handle.relay_ids();
                let keys: Vec<_> =
                    task_ids.iter().chain(&relay_ids).map(|id| settings.result_key(id)).chain(groups).collect();
                let store = client.redis_backend()?;
                Pending::of(|done| store.query(vec![redis::Cmd::del(keys)], done)).await.map_err(backend_error)?;
            }
            let mut reports = lock(&client.results()?.reports);
            task_ids.iter().for_each(|id| reports.record(id, Ok(TaskState::PENDING)));
            Ok(())
        });
    }

    fn redis_backend(&self) -> Result<&Broker> {
        self.check_open()?;
        self.0.store.as_ref().ok_or_else(|| Error::configuration("groups are saved only on a Redis backend"))
    }

    async fn read(&self, key: String) -> Result<Option<Vec<u8>>> {
        let store = self.redis_backend()?;
        Pending::of(|done| store.query(vec![redis::Cmd::get(key)], done)).await.map(first_bytes).map_err(backend_error)
    }
}

impl Updates {
    /// Waits for the next state other than `PENDING`. After a final one, it gives that again.
    pub fn next(&self, timeout: impl Into<Option<Duration>>, done: Completion<TaskState>) -> Watch {
        let (patience, id, following) = (Patience::new(timeout.into()), self.id.clone(), self.following.clone());
        let watch = patience.watch.clone();
        runtime::complete(done, async move {
            let Following { listener, last } = &mut *tokio::select! {
                biased;
                following = following.lock() => following,
                _ = patience.runs_out(true) => return Err(patience.failure(&id, "an earlier call waits for the next state")),
            };
            if let Some(last) = last.as_ref().filter(|last| last.is_ready()) {
                return Ok(last.clone());
            }
            loop {
                let (_, state) = patience.next(listener, last.is_some(), &id).await?;
                let is_news = last.replace(state.clone()).is_none_or(|before| !before.is_same(&state));
                if is_news && !state.is_same(&TaskState::PENDING) {
                    return Ok(state);
                }
            }
        });
        watch
    }
}
