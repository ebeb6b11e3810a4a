//! Reads a user's description of work into a flow, and the shape of its results.

use std::collections::HashSet;

use serde::Deserialize;

use super::Encoding;
use super::flow::{Flow, Stage};
use super::task::{Json, Task, TaskOptions};
use crate::celery::handle::{HandleKind, Shape};
use crate::value::{Limits, Source, Value, View, fields, options, text};
use crate::{Error, Result};

#[derive(Default, Deserialize)]
struct WorkflowOptions {
    /// The id of a group, or of the last step of a chain or chord.
    id: Option<String>,
    /// The queue of every task in it that names none.
    queue: Option<String>,
    /// Headers for every task in it that has none of the same name.
    #[serde(default)]
    headers: Value,
}

/// A description, one level deep.
pub(super) struct Parts<S> {
    task: Option<S>,
    pub args: Option<S>,
    pub kwargs: Option<S>,
    pub options: Option<S>,
    link: Option<S>,
    link_error: Option<S>,
    chain: Option<S>,
    group: Option<S>,
    chord: Option<S>,
    body: Option<S>,
}

impl<'a, S: Source<'a>> Parts<S> {
    #[inline]
    pub fn of(work: &S) -> Result<Self> {
        let keys = ["task", "args", "kwargs", "options", "link", "linkError", "chain", "group", "chord", "body"];
        let [task, args, kwargs, options, link, link_error, chain, group, chord, body] = fields(work, keys)?;
        Ok(Self { task, args, kwargs, options, link, link_error, chain, group, chord, body })
    }

    /// The task's name, if this is one task that leads to no other.
    #[inline]
    pub fn lone_task(&self) -> Option<&S> {
        let others = [&self.link, &self.link_error, &self.chain, &self.group, &self.chord, &self.body];
        self.task.as_ref().filter(|_| others.iter().all(|part| part.is_none()))
    }
}

/// What a part of a description takes from the work around it.
#[derive(Clone, Default)]
struct Scope<'s> {
    path: String,
    queue: Option<&'s str>,
    headers: &'s [(String, Value)],
    id: Option<String>,
    in_link: bool,
    depth: usize,
}

impl Scope<'_> {
    fn child(&self, segment: &str) -> Self {
        // An error cuts its path short anyway, and a deep one would otherwise be copied for every task.
        let separator = if self.path.is_empty() { "" } else { "." };
        let path = if self.path.len() < 200 { [&self.path, separator, segment].concat() } else { self.path.clone() };
        Self { path, id: None, depth: self.depth + 1, ..*self }
    }

    fn locate(&self, error: Error) -> Error {
        if self.path.is_empty() { error } else { error.within(&self.path) }
    }

    /// A part's own headers, and those from around it that it does not set.
    fn inherit(&self, own: Value) -> Result<Vec<(String, Value)>> {
        let own = options::into_entries(own).map_err(|error| error.within("headers"))?;
        let names: HashSet<_> = own.iter().map(|(name, _)| name).collect();
        let inherited = self.headers.iter().filter(|(name, _)| !names.contains(name)).cloned().collect();
        Ok([own, inherited].concat())
    }

    /// The items of the list under `key`, each with its own scope.
    fn list<'a, S: Source<'a>>(&self, key: &str, list: &S) -> Result<Vec<(S, Self)>> {
        let View::List(items) = list.view().map_err(|error| self.locate(error.within(key)))? else {
            return Err(self.locate(Error::input("expected a list of tasks or workflows").within(key)));
        };
        Ok(items.enumerate().map(|(index, item)| (item, self.child(&format!("{key}[{index}]")))).collect())
    }
}

impl Encoding<'_> {
    pub(super) fn read<'a, S: Source<'a>>(&mut self, parts: Parts<S>) -> Result<(Flow<S>, Shape)> {
        let (flow, shape) = self.parts(parts, &Scope::default())?;
        if !shape.parts().is_empty() {
            let (mut ids, mut seen) = (Vec::new(), HashSet::new());
            shape.collect_ids(HandleKind::Task, &mut ids);
            shape.collect_ids(HandleKind::Group, &mut ids);
            if let Some(id) = ids.iter().find(|id| !seen.insert(*id)) {
                let why = "two steps of the workflow have the same id, and Celery keeps one result for each id";
                return Err(Error::input(why).with_id(&**id));
            }
        }
        Ok((flow, shape))
    }

    fn work<'a, S: Source<'a>>(&mut self, work: &S, scope: &Scope<'_>) -> Result<(Flow<S>, Shape)> {
        if scope.depth > self.encoder.limits.max_depth {
            return Err(scope.locate(Limits::too_deep()));
        }
        self.parts(Parts::of(work).map_err(|error| scope.locate(error))?, scope)
    }

    fn parts<'a, S: Source<'a>>(&mut self, parts: Parts<S>, scope: &Scope<'_>) -> Result<(Flow<S>, Shape)> {
        /// About what a step takes in memory, beside its arguments.
        const BYTES_A_STEP: usize = 1024;
        self.spend(BYTES_A_STEP)?;
        let Parts { task, args, kwargs, options, link, link_error, chain, group, chord, body } = parts;
        let (mut flow, shape) = match (task, chain, group, chord, body) {
            (Some(name), None, None, None, None) => {
                let (mut task, shape) =
                    self.described_task(&name, options, scope).map_err(|error| scope.locate(error))?;
                (task.args, task.kwargs, task.path) = (args, kwargs, scope.path.clone());
                (Flow::of(Stage::Task(task)), shape)
            }
            (None, chain, group, chord, body) if args.is_none() && kwargs.is_none() => {
                let own: Option<WorkflowOptions> =
                    options.as_ref().map(options::read).transpose().map_err(|error| scope.locate(error))?;
                let WorkflowOptions { id, queue, headers } = own.unwrap_or_default();
                let headers = &scope.inherit(headers).map_err(|error| scope.locate(error))?;
                let (queue, id) = (queue.as_deref().or(scope.queue), id.or(scope.id.clone()));
                let scope = Scope { queue, headers, id, ..scope.clone() };
                match (chain, group, chord, body) {
                    (Some(steps), None, None, None) => self.chain(scope.list("chain", &steps)?, &scope)?,
                    (None, Some(members), None, None) => self.group("group", &members, &scope)?,
                    (None, None, Some(members), Some(body)) => self.chord(&members, &body, &scope)?,
                    _ => return Err(scope.locate(not_one_kind())),
                }
            }
            _ => return Err(scope.locate(not_one_kind())),
        };
        if let Some(list) = link {
            flow.link(self.links("link", list, scope)?);
        }
        if let Some(list) = link_error {
            flow.link_error(&self.links("linkError", list, scope)?);
        }
        Ok((flow, shape))
    }

    /// A task with no arguments, outside any workflow.
    pub(super) fn task_alone<'a, S: Source<'a>>(&mut self, name: &S, options: Option<S>) -> Result<Task<S>> {
        Ok(self.described_task(name, options, &Scope::default())?.0)
    }

    fn described_task<'a, S: Source<'a>>(
        &mut self,
        name: &S,
        options: Option<S>,
        scope: &Scope<'_>,
    ) -> Result<(Task<S>, Shape)> {
        let Some(name) = text(name).map_err(|error| error.within("task"))? else {
            return Err(Error::input("expected the task's name").within("task"));
        };
        let mut options: Box<TaskOptions> = options.as_ref().map(options::read).transpose()?.unwrap_or_default();
        options.id = self.id(options.id, scope);
        if !scope.headers.is_empty() {
            options.headers = Value::Map(scope.inherit(options.headers)?);
        }
        let shape = options.shape(options.id.as_deref().unwrap_or_default());
        Ok((self.task(name, options, scope.queue)?, shape))
    }

    fn id(&mut self, own: Option<String>, scope: &Scope<'_>) -> Option<String> {
        own.or_else(|| scope.id.clone()).or_else(|| (!scope.in_link).then(|| self.context.id()))
    }

    fn chain<'a, S: Source<'a>>(
        &mut self,
        mut steps: Vec<(S, Scope<'_>)>,
        scope: &Scope<'_>,
    ) -> Result<(Flow<S>, Shape)> {
        let Some((_, last)) = steps.last_mut() else {
            return Err(scope.locate(Error::input("a chain needs at least one step").within("chain")));
        };
        last.id.clone_from(&scope.id);
        let (mut flow, mut shapes) = (Flow::empty(), Vec::new());
        for (step, scope) in &steps {
            let (next, shape) = self.work(step, scope)?;
            flow.then(next);
            shapes.push(shape);
        }
        Ok((flow, Shape::Chain(shapes.into())))
    }

    fn group<'a, S: Source<'a>>(&mut self, key: &str, list: &S, scope: &Scope<'_>) -> Result<(Flow<S>, Shape)> {
        let id = self.id(None, scope);
        let (mut members, mut shapes) = (Vec::new(), Vec::new());
        for (member, scope) in scope.list(key, list)? {
            let (mut flow, shape) = self.work(&member, &scope)?;
            // As in Celery, a group directly inside a group dissolves into it.
            if let (Some(inner), Shape::Group { .. }) = (flow.lone_group(), &shape) {
                members.append(inner);
                shapes.extend_from_slice(shape.parts());
            } else {
                members.push(flow);
                shapes.push(shape);
            }
        }
        let shape = Shape::Group { id: id.as_deref().unwrap_or_default().into(), members: shapes.into() };
        let queue = scope.queue.unwrap_or(&self.encoder.settings.default_queue).into();
        Ok((Flow::of(Stage::Group { id, members, queue }), shape))
    }

    fn chord<'a, S: Source<'a>>(&mut self, members: &S, body: &S, scope: &Scope<'_>) -> Result<(Flow<S>, Shape)> {
        let (mut flow, header) = self.group("chord", members, &Scope { id: None, ..scope.clone() })?;
        let (next, body) = self.work(body, &Scope { id: scope.id.clone(), ..scope.child("body") })?;
        flow.then(next);
        Ok((flow, Shape::Chain([header, body].into())))
    }

    fn links<'a, S: Source<'a>>(&mut self, key: &str, list: S, scope: &Scope<'_>) -> Result<Vec<Json>> {
        let signature = |(link, scope): (S, Scope<'_>)| {
            let (flow, _) = self.work(&link, &Scope { in_link: true, ..scope })?;
            self.flow_signature(&if key == "linkError" { flow.into_error_link() } else { flow })
        };
        scope.list(key, &list)?.into_iter().map(signature).collect()
    }
}

fn not_one_kind() -> Error {
    Error::input("expected exactly one of: task (with args and kwargs), chain, group, or chord with body")
}
