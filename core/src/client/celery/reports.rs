//! The latest report on each task that someone here cares about, and who is listening to it.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, Weak};

use tokio::sync::Notify;

use crate::celery::TaskState;
use crate::client::runtime::lock;
use crate::{Error, Result};

/// A task's id, and its state or why that cannot be known.
pub(super) type Report = (Arc<str>, Result<TaskState>);

/// One listener's reports. There is one for each wait, and a channel would take over a kilobyte.
#[derive(Default)]
pub(super) struct Mailbox {
    reports: Mutex<VecDeque<Report>>,
    arrival: Notify,
}

impl Mailbox {
    fn put(&self, report: Report) {
        lock(&self.reports).push_back(report);
        self.arrival.notify_one();
    }

    /// It is safe to cancel.
    pub async fn take(&self) -> Report {
        loop {
            if let Some(report) = lock(&self.reports).pop_front() {
                return report;
            }
            self.arrival.notified().await;
        }
    }
}

#[derive(Default)]
pub(super) struct Reports {
    tasks: HashMap<Arc<str>, Entry>,
    /// Why the backend cannot be heard at present.
    pub trouble: Option<Error>,
}

#[derive(Default)]
struct Entry {
    id: Arc<str>,
    /// Those who keep the entry alive: listeners, and holders of an `rpc://` result.
    holders: usize,
    listeners: Vec<Weak<Mailbox>>,
    latest: Option<Result<TaskState>>,
}

impl Entry {
    fn tell(&self, report: &Result<TaskState>) {
        for listener in self.listeners.iter().filter_map(Weak::upgrade) {
            listener.put((self.id.clone(), report.clone()));
        }
    }
}

impl Reports {
    /// Starts keeping reports on a task, and says whether nobody did before. A listener gets the latest at once.
    pub fn hold(&mut self, id: &Arc<str>, listener: Option<&Arc<Mailbox>>) -> bool {
        let entry = self.tasks.entry(id.clone()).or_insert_with(|| Entry { id: id.clone(), ..Entry::default() });
        entry.holders += 1;
        if let Some(listener) = listener {
            _ = entry.latest.clone().map(|latest| listener.put((id.clone(), latest)));
            entry.listeners.push(Arc::downgrade(listener));
        }
        entry.holders == 1
    }

    /// The reverse of [`Self::hold`], once the listener has hung up. Says whether the task is now forgotten.
    pub fn release(&mut self, id: &str) -> bool {
        let Some(entry) = self.tasks.get_mut(id) else { return false };
        entry.holders -= 1;
        // Many waits can share a task, so looking through them at each release would take quadratic time.
        if entry.listeners.len() > entry.holders * 2 {
            entry.listeners.retain(|listener| listener.strong_count() > 0);
        }
        entry.holders == 0 && self.tasks.remove(id).is_some()
    }

    pub fn is_held(&self, id: &str) -> bool {
        self.tasks.contains_key(id)
    }

    pub fn latest(&self, id: &str) -> Option<Result<TaskState>> {
        self.tasks.get(id)?.latest.clone()
    }

    pub fn record(&mut self, id: &str, report: Result<TaskState>) {
        let Some(entry) = self.tasks.get_mut(id) else { return };
        entry.tell(&report);
        entry.latest = Some(report);
    }

    /// Tells every listener that no report will come.
    pub fn fail_all(&self, error: &Error) {
        self.tasks.values().for_each(|entry| entry.tell(&Err(error.clone())));
    }
}
