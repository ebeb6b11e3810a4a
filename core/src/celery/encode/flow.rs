//! Workflows in the few forms that every supported worker expands alike.
//!
//! Celery's own nesting rules differ between versions. Here a chord's body is always one plain task, and a member of
//! a chord always ends in one; where the description has none, a relay stands in.

use super::task::{Json, Task};
use crate::celery::handle::relay_id;

/// Stages that run in turn. Only the last can be a [`Stage::Group`].
pub(super) struct Flow<S>(Vec<Stage<S>>);

/// Ids are absent in links, which can run more than once, so the worker chooses them.
pub(super) enum Stage<S> {
    Task(Task<S>),
    /// `queue` is for the relay of a group with no members.
    Group {
        id: Option<String>,
        members: Vec<Flow<S>>,
        queue: String,
    },
    Chord {
        id: Option<String>,
        members: Vec<Flow<S>>,
        body: Task<S>,
    },
}

impl<S> Flow<S> {
    pub fn empty() -> Self {
        Self(Vec::new())
    }

    pub fn of(stage: Stage<S>) -> Self {
        Self(vec![stage])
    }

    pub fn stages(&self) -> &[Stage<S>] {
        &self.0
    }

    pub fn into_stages(self) -> std::vec::IntoIter<Stage<S>> {
        self.0.into_iter()
    }

    /// The members, if this flow is one group and nothing else.
    pub fn lone_group(&mut self) -> Option<&mut Vec<Self>> {
        if let [Stage::Group { members, .. }] = self.0.as_mut_slice() { Some(members) } else { None }
    }

    /// The task that the flow ends with; none when it ends with a group.
    pub fn last_task(&mut self) -> Option<&mut Task<S>> {
        match self.0.last_mut()? {
            Stage::Task(task) | Stage::Chord { body: task, .. } => Some(task),
            Stage::Group { .. } => None,
        }
    }

    /// Runs `next` after this flow.
    pub fn then(&mut self, next: Self) {
        // Celery 5.7 reports no failure of a task that ignores its result, nor of the steps that then cannot run.
        if let Some(ignores_result) = self.last_task().and_then(|task| task.options.ignore_result.as_mut()) {
            *ignores_result = false;
        }
        let mut next = next.0.into_iter().peekable();
        if let Some(Stage::Group { .. }) = self.0.last() {
            match next.next_if(|stage| matches!(stage, Stage::Task(_))) {
                Some(Stage::Task(body)) => self.gather(Some(body)),
                _ => self.gather(None),
            }
        }
        self.0.extend(next);
    }

    /// Turns a group at the end into a chord, with `body` or else a relay.
    pub fn gather(&mut self, body: Option<Task<S>>) {
        let Some(Stage::Group { id, mut members, queue }) = self.0.pop_if(|stage| matches!(stage, Stage::Group { .. }))
        else {
            return;
        };
        members.iter_mut().for_each(|member| member.gather(None));
        // Whichever worker ends a member of a chord is a Celery worker, so it has the relay task.
        let beside = members.first_mut().and_then(Self::last_task);
        let body = body.unwrap_or_else(|| Task::relay(id.as_deref().map(relay_id), beside.as_deref(), queue));
        // Workers wait for a chord slowly, with a timeout, when its id is that of a saved group.
        self.0.push(Stage::Chord { id: id.map(|id| id + ".chord"), members, body });
    }

    /// Runs `links` with the flow's result once all of it has succeeded.
    pub fn link(&mut self, links: Vec<Json>) {
        if !links.is_empty() {
            self.gather(None);
            self.last_task().expect("a gathered flow ends with a task").links.extend(links);
        }
    }

    /// Runs `links` when a step fails.
    pub fn link_error(&mut self, links: &[Json]) {
        if !links.is_empty() {
            link_error(&mut self.0, links);
        }
    }

    /// A worker calls an error link in place unless it is a task of one argument or a group.
    pub fn into_error_link(self) -> Self {
        match self.stages() {
            [Stage::Task(_) | Stage::Group { .. }] => self,
            _ => Self::of(Stage::Group { id: None, members: vec![self], queue: String::new() }),
        }
    }
}

fn link_error<S>(stages: &mut [Stage<S>], links: &[Json]) {
    for stage in stages {
        match stage {
            Stage::Task(task) => task.error_links.extend_from_slice(links),
            Stage::Group { members, .. } => members.iter_mut().for_each(|member| member.link_error(links)),
            Stage::Chord { members, body, .. } => {
                // A body fails with any member and speaks for it, but no failure gets past a chord inside the member.
                body.error_links.extend_from_slice(links);
                for Flow(member) in members {
                    let unheard = member.iter().rposition(|stage| matches!(stage, Stage::Chord { .. }));
                    link_error(&mut member[..unheard.map_or(0, |last| last + 1)], links);
                }
            }
        }
    }
}
