//! Decodes and validates a message of either framework, for users who received it with their own client.

use serde::Deserialize;

use crate::celery::{TaskMessage, TaskState};
use crate::laravel::{AppKey, Payload};
use crate::message::Transport;
use crate::value::options::{self, OptionMap};
use crate::value::{Limits, Scalar, Sink, Source, Value, View};
use crate::{Error, ErrorKind, Result};

/// A decoded message.
pub enum Envelope {
    /// A Celery task, as AMQP carries it or in kombu's envelope.
    Celery(TaskMessage),
    /// A Celery worker's report on a task.
    CeleryResult(TaskState),
    /// A Laravel job.
    Laravel(Payload),
}

/// A part of what a message carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// A Laravel job's data or properties, a Celery result's value, or a Celery task's `{args, kwargs}`.
    Data,
    /// A Celery task's positional arguments.
    Args,
    /// A Celery task's keyword arguments.
    Kwargs,
}

/// What came with the body.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Delivered {
    properties: Value,
    headers: Value,
    /// The broker, where the rules depend on it. Properties or headers imply RabbitMQ.
    transport: Option<Transport>,
    /// Laravel's `APP_KEY`, which opens an encrypted job.
    app_key: Option<Box<AppKey>>,
}

impl Envelope {
    /// Decodes `body`. `options` is a map that may hold AMQP's `properties` and `headers`, `transport`,
    /// `appKey` and limits.
    #[inline]
    pub fn decode<'a>(body: &[u8], options: &impl Source<'a>) -> Result<Self> {
        if matches!(options.view(), Ok(View::Scalar(Scalar::Null))) {
            let limits = Limits::default();
            return check_size(body, &limits).and_then(|()| Self::recognize(body, Delivered::default(), &limits));
        }
        Self::read(body, options).map(|(envelope, _)| envelope)
    }

    /// As [`Self::decode`], and fails unless a stock worker would run the message.
    /// The error has the path of the fault, and what the worker would do.
    pub fn validate<'a>(body: &[u8], options: &impl Source<'a>) -> Result<Self> {
        let (envelope, transport) = Self::read(body, options)?;
        match &envelope {
            Self::Celery(task) => task.validate(transport)?,
            Self::CeleryResult(_) => {}
            Self::Laravel(job) => job.validate(transport)?,
        }
        Ok(envelope)
    }

    fn read<'a>(body: &[u8], options: &impl Source<'a>) -> Result<(Self, Option<Transport>)> {
        let mut options = OptionMap::new(options)?;
        let (mut delivered, limits): (Delivered, Limits) = (options.take()?, options.take()?);
        options.finish()?;
        check_size(body, &limits)?;
        for (name, map) in [("properties", &mut delivered.properties), ("headers", &mut delivered.headers)] {
            *map = Value::Map(options::into_entries(std::mem::take(map)).map_err(|error| error.within(name))?);
        }
        let is_amqp = !delivered.properties.entries().is_empty() || !delivered.headers.entries().is_empty();
        let transport = delivered.transport.or(is_amqp.then_some(Transport::RabbitMq));
        Ok((Self::recognize(body, delivered, &limits)?, transport))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn recognize(body: &[u8], delivered: Delivered, limits: &Limits) -> Result<Self> {
        if delivered.headers.get("task").or(delivered.headers.get("compression")).is_some() {
            return TaskMessage::from_amqp(body, delivered.properties, delivered.headers, limits).map(Self::Celery);
        }
        // Python and PHP read JSON differently, so a job that starts in the usual way is spared a second parse.
        if body.starts_with(br#"{"uuid""#) || body.starts_with(br#"{"job""#) {
            return Self::job(body, delivered.app_key, limits);
        }
        Self::recognize_by_keys(body, delivered, limits)
    }

    #[inline]
    fn job(body: &[u8], app_key: Option<Box<AppKey>>, limits: &Limits) -> Result<Self> {
        Ok(Self::Laravel(Payload::parse(body, limits)?.with_key(app_key)))
    }

    fn recognize_by_keys(body: &[u8], delivered: Delivered, limits: &Limits) -> Result<Self> {
        let Delivered { properties, headers, app_key, .. } = delivered;
        let document = TaskMessage::parse_envelope(body, limits).map_err(|error| error.with_consequence(UNREADABLE))?;
        let root = document.root();
        let has = |key| root.get(key).is_some();
        if matches!(root.get_each(["body", "headers"]), [Some(_), Some(_)]) || TaskMessage::is_envelope(root) {
            TaskMessage::from_envelope(document, limits).map(Self::Celery)
        } else if Payload::recognizes(root) {
            Self::job(body, app_key, limits)
        } else if has("status") && has("task_id") {
            TaskState::from_document(document).map(Self::CeleryResult)
        } else if TaskMessage::is_protocol_1(root) {
            TaskMessage::from_amqp(body, properties, headers, limits).map(Self::Celery)
        } else if root.items().is_some_and(|items| items.len() == 3) {
            let why = "is required; this looks like the body of a Celery task, whose name and id travel in headers";
            Err(Error::malformed(why).within("headers.task").with_consequence(UNREADABLE))
        } else {
            let why = "neither a Celery task (no kombu envelope and no task header) nor a Laravel job (no job key)";
            Err(Error::malformed(why).with_consequence(UNREADABLE))
        }
    }

    /// `celery`, `celery-result` or `laravel`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Celery(_) => "celery",
            Self::CeleryResult(_) => "celery-result",
            Self::Laravel(_) => "laravel",
        }
    }

    /// The task's id, or the job's uuid.
    pub fn id(&self) -> Option<&str> {
        match self {
            Self::Celery(task) => task.id(),
            Self::CeleryResult(state) => state.task_id(),
            Self::Laravel(job) => job.id(),
        }
    }

    /// The task's name, or the job's class, handler or alias.
    pub fn name(&self) -> Option<&str> {
        match self {
            Self::Celery(task) => Some(task.name()),
            Self::CeleryResult(state) => state.name(),
            Self::Laravel(job) => job.name(),
        }
    }

    /// Everything but the data, as a map.
    pub fn summary(&self) -> Result<Value> {
        match self {
            Self::Celery(task) => task.summary(),
            Self::CeleryResult(state) => state.to_value(),
            Self::Laravel(job) => Ok(job.summary()),
        }
    }

    /// Streams a part of what the message carries.
    pub fn copy_part(&self, part: Part, sink: &mut impl Sink) -> Result<()> {
        match (self, part) {
            (Self::Celery(task), Part::Data) => task.copy_data(sink),
            (Self::Celery(task), Part::Args) => task.copy_args(sink),
            (Self::Celery(task), Part::Kwargs) => task.copy_kwargs(sink),
            (Self::CeleryResult(state), Part::Data) => state.copy_result(sink),
            (Self::Laravel(job), Part::Data) => job.copy_data(sink),
            _ => Err(Error::input("only a Celery task has args and kwargs; read this message's data")),
        }
    }
}

#[inline]
fn check_size(body: &[u8], limits: &Limits) -> Result<()> {
    limits.check_message(body.len()).map_err(|error| error.with_kind(ErrorKind::InvalidMessage))
}

const UNREADABLE: &str = "a stock worker would lose the message, and a Celery worker on Redis would also exit";
