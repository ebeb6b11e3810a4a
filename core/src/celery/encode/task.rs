//! One task: its options, and the rules that hold wherever it stands in a workflow.

use std::ops::Deref;
use std::rc::Rc;
use std::time::Duration;

use serde::Deserialize;

use super::Encoding;
use crate::celery::handle::Shape;
use crate::message::{Context, Properties, Property};
use crate::value::json::{Dialect, Writer};
use crate::value::options::{self, Seconds};
use crate::value::time::Instant;
use crate::value::{Scalar, Sink, Source, Value, View, copy};
use crate::{Error, Result};

/// Finished JSON text that several messages may share.
pub(super) type Json = Rc<[u8]>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct TaskOptions {
    pub id: Option<String>,
    pub queue: Option<String>,
    pub exchange: Option<String>,
    pub routing_key: Option<String>,
    pub eta: Option<Instant>,
    pub countdown: Option<SignedSeconds>,
    pub expires: Option<Instant>,
    pub expires_in: Option<Seconds>,
    pub priority: Option<u8>,
    pub time_limit: Option<Seconds>,
    pub soft_time_limit: Option<Seconds>,
    pub ignore_result: Option<bool>,
    pub shadow: Option<String>,
    pub parent_id: Option<String>,
    pub root_id: Option<String>,
    pub retries_so_far: u32,
    pub headers: Value,
    pub properties: Option<Box<Properties<'static>>>,
    pub compression: Option<Compression>,
    pub immutable: bool,
}

/// A countdown is often computed, and one that has run out means "now".
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
pub(super) struct SignedSeconds(pub Seconds);

impl TryFrom<f64> for SignedSeconds {
    type Error = Error;

    fn try_from(seconds: f64) -> Result<Self> {
        Seconds::new(if seconds < 0.0 { 0.0 } else { seconds }).map(Self)
    }
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Compression {
    #[serde(alias = "gzip")]
    Zlib,
}

/// A task's place in a group.
pub(super) struct Membership {
    pub group_id: String,
    pub index: i64,
    /// The signature to run once the whole group has finished.
    pub chord: Option<Json>,
}

pub(super) struct Task<S, Options = Box<TaskOptions>> {
    pub name: String,
    pub args: Option<S>,
    pub kwargs: Option<S>,
    pub options: Options,
    /// Where the description has it, for errors.
    pub path: String,
    /// The result of the step before it, which goes in front of `args`.
    pub input: Option<Json>,
    pub links: Vec<Json>,
    pub error_links: Vec<Json>,
    /// The signatures of the steps after it, last first.
    pub chain: Vec<Json>,
    pub membership: Option<Membership>,
    /// Whether it is Celery's own `celery.accumulate`, set to return its input.
    pub is_relay: bool,
}

/// Headers that Celery sets itself, or that would overwrite an attribute of the task's request.
#[rustfmt::skip]
const RESERVED_HEADERS: &[&str] = &[
    "lang", "task", "id", "shadow", "eta", "expires", "group", "group_index", "retries", "timelimit", "root_id",
    "parent_id", "argsrepr", "kwargsrepr", "origin", "ignore_result", "compression", "replaced_task_nesting",
    "stamped_headers", "stamps", "args", "kwargs", "callbacks", "errbacks", "chain", "chord", "called_directly",
    "correlation_id", "reply_to", "delivery_info", "properties", "headers", "hostname", "is_eager", "logfile",
    "loglevel", "taskset", "utc", "_children", "_protected", "get", "update", "clear", "children",
    "as_execution_options",
];

impl<S, Options> Task<S, Options> {
    pub fn new(name: String, options: Options) -> Self {
        Self {
            name,
            args: None,
            kwargs: None,
            options,
            path: String::new(),
            input: None,
            links: Vec::new(),
            error_links: Vec::new(),
            chain: Vec::new(),
            membership: None,
            is_relay: false,
        }
    }
}

impl<S> Task<S> {
    /// A step that hands its input on, for where Celery needs a plain task to gather or spread results.
    /// It is routed as `beside` is, or else to `queue`.
    pub fn relay(id: Option<String>, beside: Option<&Self>, queue: String) -> Self {
        let mut options = TaskOptions { id, queue: Some(queue), ..TaskOptions::default() };
        if let Some(route) = beside.map(|task| &task.options) {
            options.queue.clone_from(&route.queue);
            options.exchange.clone_from(&route.exchange);
            options.routing_key.clone_from(&route.routing_key);
        }
        Self { is_relay: true, ..Self::new("celery.accumulate".into(), options.into()) }
    }

    pub fn locate(&self, error: Error) -> Error {
        if self.path.is_empty() { error } else { error.within(&self.path) }
    }
}

impl<'a, S: Source<'a>, Options: Deref<Target = TaskOptions>> Task<S, Options> {
    pub fn write_args(&self, out: &mut Writer, dialect: Dialect, max_depth: usize) -> Result<()> {
        out.begin_list(0)?;
        if let (Some(input), false) = (&self.input, self.options.immutable) {
            out.raw(|out| out.extend_from_slice(input))?;
        }
        out.set_dialect(dialect);
        match self.args.as_ref().map(S::view).transpose()? {
            Some(View::List(items)) => {
                for (index, item) in items.enumerate() {
                    copy(&item, out, max_depth).map_err(|error| error.at_index(index))?;
                }
            }
            Some(View::Map(entries)) if entries.len() == 0 => {}
            Some(_) => return Err(Error::input("expected a list; named arguments go in kwargs")),
            None => {}
        }
        out.set_dialect(Dialect::Kombu);
        out.end_list()
    }

    pub fn write_kwargs(&self, out: &mut Writer, dialect: Dialect, max_depth: usize) -> Result<()> {
        match (&self.kwargs, self.kwargs.as_ref().map(S::view).transpose()?) {
            (Some(kwargs), Some(View::Map(_))) => {
                out.set_dialect(dialect);
                copy(kwargs, out, max_depth + 1)?;
                out.set_dialect(Dialect::Kombu);
                return Ok(());
            }
            // PHP has one empty array, and a worker drops a message whose kwargs are a list.
            (_, Some(View::List(items))) if items.len() == 0 => {}
            (_, Some(_)) => return Err(Error::input("expected a map; positional arguments go in args")),
            (_, None) => {}
        }
        out.begin_map(0)?;
        if self.is_relay {
            out.key("index")?;
            out.scalar(Scalar::Int(0))?;
        }
        out.end_map(0)
    }
}

impl TaskOptions {
    /// How long after the encoding the task is due.
    pub fn wait(&self, context: &Context) -> Duration {
        self.eta
            .map(|eta| eta.since(context.now()))
            .or(self.countdown.map(|countdown| countdown.0.0))
            .unwrap_or_default()
    }

    pub fn queue(&self) -> &str {
        self.queue.as_deref().unwrap_or_default()
    }

    /// The shape of the task's result.
    #[inline]
    pub fn shape(&self, id: &str) -> Shape {
        Shape::Task { id: id.into(), ignores_result: self.ignore_result == Some(true) }
    }

    fn check(&mut self, context: &Context) -> Result<()> {
        let refuse = |option: &str, why: &str| Err(Error::input(why).within(option));
        let names =
            [("id", &self.id), ("queue", &self.queue), ("parentId", &self.parent_id), ("rootId", &self.root_id)];
        for (option, name) in names {
            if name.as_ref().is_some_and(|name| name.is_empty() || has_control_character(name)) {
                return refuse(option, "must not be empty or hold control characters");
            }
        }
        if self.eta.is_some() && self.countdown.is_some() {
            return refuse("countdown", "give either eta or countdown");
        }
        if self.expires.is_some() && self.expires_in.is_some() {
            return refuse("expiresIn", "give either expires or expiresIn");
        }
        let lifetime =
            self.expires.map(|expires| expires.since(context.now())).or(self.expires_in.map(|seconds| seconds.0));
        if lifetime.is_some_and(|lifetime| !self.wait(context).is_zero() && lifetime <= self.wait(context)) {
            return refuse("expires", "the task would expire before it is due, and never run");
        }
        if self.headers.is_null() {
            return Ok(());
        }
        let headers = options::into_entries(std::mem::take(&mut self.headers)).map_err(|e| e.within("headers"))?;
        if let Some((name, _)) = headers.iter().find(|(name, _)| RESERVED_HEADERS.contains(&name.as_str())) {
            return Err(Error::input("Celery uses this name itself; choose another").within(name).within("headers"));
        }
        self.headers = Value::Map(headers);
        Ok(())
    }
}

impl Encoding<'_> {
    /// Checks a task and fills in its route. `queue` is the default of the workflow around it.
    pub(super) fn task<S>(
        &mut self,
        name: String,
        mut options: Box<TaskOptions>,
        queue: Option<&str>,
    ) -> Result<Task<S>> {
        let settings = &self.encoder.settings;
        if name.is_empty() {
            return Err(Error::input("a task needs a name").within("task"));
        }
        if let Some(properties) = &mut options.properties {
            options.priority = options.priority.or(properties.number(Property::Priority).map(|level| level as u8));
            take_own_properties(properties).map_err(|error| error.within("properties"))?;
        }
        let route = settings.routes.find(&name);
        options.priority = options.priority.or(route.and_then(|route| route.priority));
        if options.routing_key.is_some() && options.exchange.is_none() && options.queue.is_none() {
            let alone =
                || Error::input("needs an exchange; to send straight to a queue, set queue").within("routingKey");
            options.exchange = Some(route.and_then(|route| route.exchange.clone()).ok_or_else(alone)?);
        }
        options.exchange.take_if(|exchange| exchange.is_empty());
        if options.exchange.is_none() {
            // The default exchange routes by queue name.
            options.queue = options.queue.or(options.routing_key.take()).or(queue.map(str::to_owned));
            if let (None, Some(route)) = (&options.queue, route.cloned()) {
                (options.queue, options.exchange, options.routing_key) =
                    (route.queue, route.exchange, route.routing_key);
            }
        }
        if options.exchange.is_none() && options.queue.is_none() {
            options.queue = Some(settings.default_queue.clone());
        }
        options.check(&self.context)?;
        self.longest_wait = self.longest_wait.saturating_add(options.wait(&self.context)).min(CENTURY);
        Ok(Task::new(name, options))
    }
}

fn has_control_character(name: &str) -> bool {
    // The fold has no branches, so it compiles to vector instructions.
    let is_printable_ascii = name.bytes().fold(true, |all, byte| all & (b' '..=b'~').contains(&byte));
    !is_printable_ascii && name.contains(char::is_control)
}

const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);

/// Removes the properties that the encoder writes itself, refusing a value that a worker would not accept.
fn take_own_properties(properties: &mut Properties<'_>) -> Result<()> {
    for (property, required) in
        [(Property::ContentType, crate::celery::CONTENT_TYPE), (Property::ContentEncoding, "utf-8")]
    {
        if properties.bytes(property).is_some_and(|given| given != required.as_bytes()) {
            return Err(Error::input(format!("a Celery task is always {required}")).within(property.name()));
        }
        properties.remove(property);
    }
    properties.remove(Property::Priority);
    Ok(())
}
