//! The latest report on each task that someone here cares about, and who is listening to it.

use std::collections::HashMap;
use std::sync::Arc;

use tokio::sync::mpsc::UnboundedSender;

use crate::celery::TaskState;
use crate::{Error, Result};

/// A task's id, and its state or why that cannot be known.
pub(super) type Report = (Arc<str>, Result<TaskState>);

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
    listeners: Vec<UnboundedSender<Report>>,
    latest: Option<Result<TaskState>>,
}

impl Reports {
    /// Starts keeping reports on a task, and says whether nobody did before. A listener gets the latest at once.
    pub fn hold(&mut self, id: &Arc<str>, listener: Option<&UnboundedSender<Report>>) -> bool {
        let entry = self.tasks.entry(id.clone()).or_insert_with(|| Entry { id: id.clone(), ..Entry::default() });
        entry.holders += 1;
        if let Some(listener) = listener {
            _ = entry.latest.clone().map(|latest| listener.send((id.clone(), latest)));
            entry.listeners.push(listener.clone());
        }
        entry.holders == 1
    }

    /// The reverse of [`Self::hold`], once the listener has hung up. Says whether the task is now forgotten.
    pub fn release(&mut self, id: &str) -> bool {
        let Some(entry) = self.tasks.get_mut(id) else { return false };
        entry.holders -= 1;
        entry.listeners.retain(|listener| !listener.is_closed());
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
        for listener in &entry.listeners {
            _ = listener.send((entry.id.clone(), report.clone()));
        }
        entry.latest = Some(report);
    }

    /// Tells every listener that no report will come.
    pub fn fail_all(&self, error: &Error) {
        for (id, entry) in &self.tasks {
            entry.listeners.iter().for_each(|listener| _ = listener.send((id.clone(), Err(error.clone()))));
        }
    }
}
