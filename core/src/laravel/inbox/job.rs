use std::time::Duration;

use super::content::Content;
use super::envelope::{self, Amendment, Contents, History, Original};
use super::policy::{Action, Policy, RouteBy};
use super::settings::Settings;
use crate::celery::TaskMessage;
use crate::laravel::payload::{self, Form};
use crate::message::{Context, Property};
use crate::value::json::{Document, Node};
use crate::value::{Limits, Scalar, Sink, Value, copy};
use crate::{Error, Result};

const UNSIGNED: &str = "this object job is not signed with the app's key, so it was not unserialized; give its \
    producer the key (appKey), list an old key in APP_PREVIOUS_KEYS, or set trust_unsigned in config/crossqueue.php \
    while you drain an existing queue";

/// Any message, as a job that a Laravel worker can run, retry and fail.
pub struct Adopted {
    original: Original,
    history: History,
    content: Content,
    /// The JSON inside an alias job.
    alias_data: Option<Document>,
    settings: Settings,
    /// Whether the whole payload may reach Laravel, which unserializes parts of it.
    is_trusted: bool,
    action: Action,
}

impl Policy {
    /// Adopts a message that arrived on `queue`. It never fails: what cannot be run has an [`Action::Reject`].
    /// An envelope is opened, and the message in it is judged afresh, so a forged one gains nothing.
    pub fn adopt(&self, queue: &str, arrived: Original) -> Adopted {
        let mut job = Adopted {
            content: Content::of(&arrived.message, &self.limits),
            original: arrived,
            history: History::default(),
            alias_data: None,
            settings: Settings::default(),
            is_trusted: false,
            action: Action::Unserialize,
        };
        let action = job.open(self).and_then(|()| job.decide(self, queue)).unwrap_or_else(|error| {
            let path = error.path().map(|path| format!("{path}: ")).unwrap_or_default();
            Action::Reject(format!("the message cannot be decoded: {path}{}", error.message()))
        });
        // A producer's uuid could be one that `failed_jobs` already has.
        if job.history.uuid.is_none() || (matches!(action, Action::Reject(_)) && !job.history.wrapped) {
            job.history.uuid = Some(Context::new(None).id());
        }
        job.action = job.history.unrecorded.as_ref().map_or(action, |(exception, _)| Action::Record(exception.clone()));
        job
    }
}

impl Adopted {
    /// Takes the job's history from its envelope, or from the marks of a stock driver.
    fn open(&mut self, policy: &Policy) -> Result<()> {
        let Content::Payload(document) = &self.content else { return Ok(()) };
        let root = document.root();
        if root.get("job").and_then(Node::as_str) == Some(envelope::HANDLER) {
            let (history, original) = envelope::open(root, None, policy.keys())?;
            self.original = original.ok_or_else(|| Error::malformed("the envelope is damaged"))?;
            self.history = History { wrapped: true, ..history };
            self.content = Content::of(&self.original.message, &policy.limits);
            self.is_trusted = matches!(&self.content, Content::Payload(inner) if policy.trusts(inner.root()));
            return Ok(());
        }
        self.is_trusted = policy.trusts(root);
        let (history, original) = match Form::of(root) {
            Form::Object(_) if self.is_trusted => {
                envelope::open(root, Some(self.original.message.body()), policy.keys())?
            }
            _ => (envelope::stock_history(root), None),
        };
        let headers = self.original.message.headers(policy.limits.max_depth)?;
        let counted =
            headers.get("laravel").and_then(|table| table.get("attempts")).or(headers.get("laravel.attempts"));
        let counted = counted.and_then(Value::as_int).map_or(0, |attempts| attempts.clamp(0, i32::MAX.into()) as u32);
        self.history = History { attempts: history.attempts.max(counted), ..history };
        if let Some(original) = original {
            self.original = original;
        }
        Ok(())
    }

    fn decide(&mut self, policy: &Policy, queue: &str) -> Result<Action> {
        let root = match &self.content {
            Content::Unreadable(error, _) => return Err(error.clone()),
            Content::Payload(document) => document.root(),
            Content::Task(task) => {
                if let Err(error) = task.check_answerable() {
                    return Ok(Action::Reject(error.to_string()));
                }
                self.settings.timeout = time_limit(task)?;
                return Ok(policy.named("Celery task", task.name()));
            }
            Content::Json(_) | Content::Raw(_) => {
                return match policy.queue(queue).and_then(|rules| rules.route_by.as_ref()) {
                    Some(RouteBy::Resolver(class)) => Ok(Action::Resolve(class.clone())),
                    Some(route_by) => Ok(policy.route(queue, self.route_name(route_by, &policy.limits)?.as_deref())),
                    None => Ok(policy.route(queue, None)),
                };
            }
        };
        self.settings = Settings::read(root)?;
        Ok(match (Form::of(root), root.get("job").and_then(Node::as_str).unwrap_or_default()) {
            (_, envelope::HANDLER) => return Err(Error::malformed("it is an envelope that this release cannot open")),
            (Form::Object(Some(_)), _) if self.is_trusted => Action::Unserialize,
            (Form::Object(None), _) => return Err(Error::malformed("is required").within("command").within("data")),
            (Form::Object(_), _) => Action::Reject(UNSIGNED.into()),
            (Form::Alias { alias, json }, _) => {
                self.alias_data = Some(payload::alias_data(json, &policy.limits)?);
                policy.alias(alias.unwrap_or_default())
            }
            (Form::Handler(_), named) => policy.handler(named, self.is_trusted),
        })
    }

    fn route_name(&self, route_by: &RouteBy, limits: &Limits) -> Result<Option<String>> {
        let found = match (route_by, &self.content) {
            (RouteBy::Json(path), Content::Json(document)) => {
                let leaf = path.iter().try_fold(document.root(), |node, key| {
                    node.get(key).or_else(|| node.items()?.nth(key.parse().ok()?))
                });
                leaf.and_then(|leaf| leaf.as_str().map(Value::from).or(leaf.as_int().map(Value::Int)))
            }
            (RouteBy::Type, _) => self.original.message.properties()?.text(Property::Type).map(Value::from),
            (RouteBy::RoutingKey, _) => Some(Value::text_or_bytes(&self.original.routing_key)),
            (RouteBy::Header(name), _) => self.original.message.headers(limits.max_depth)?.get(name).cloned(),
            _ => None,
        };
        Ok(match found {
            Some(Value::Text(name)) => Some(name),
            Some(Value::Int(number)) => Some(number.to_string()),
            // .NET clients send header text as bytes.
            Some(Value::Bytes(bytes)) => String::from_utf8(bytes).ok(),
            _ => None,
        })
    }

    /// What the worker does with the job.
    pub fn action(&self) -> &Action {
        &self.action
    }

    /// Whether there is anything to run, and not just a failure to record.
    pub fn is_runnable(&self) -> bool {
        !matches!(self.action, Action::Reject(_) | Action::Record(_))
    }

    /// The job's uuid, the same at every attempt.
    pub fn uuid(&self) -> &str {
        self.history.uuid.as_deref().unwrap_or_default()
    }

    /// The number of this attempt, from 1.
    pub fn attempt(&self) -> u32 {
        self.history.attempts + 1
    }

    /// Whether the worker died in the attempt before this one.
    pub fn was_interrupted(&self) -> bool {
        self.history.deaths > 0
    }

    /// Whether workers keep dying on the job, so that merely building it may be what kills them.
    pub fn was_interrupted_repeatedly(&self) -> bool {
        self.history.deaths > 1
    }

    /// The message as its producer sent it.
    pub fn original(&self) -> &Original {
        &self.original
    }

    /// The Celery task that this is, whose caller may be waiting for an answer.
    pub fn task(&self) -> Option<&TaskMessage> {
        match &self.content {
            Content::Task(task) | Content::Unreadable(_, Some(task)) => Some(task),
            _ => None,
        }
    }

    /// The message's properties, as a map. Those of a Celery task on Redis come from kombu's envelope.
    pub fn properties(&self) -> Result<Value> {
        let properties = match &self.content {
            Content::Task(task) => task.properties()?,
            _ => self.original.message.properties()?.to_value(),
        };
        Ok(without(properties, |name| self.history.unproven && name == Property::UserId.name()))
    }

    /// The message's headers, as a map, less the counts that a quorum queue adds at a redelivery.
    pub fn headers(&self) -> Result<Value> {
        let headers = match &self.content {
            Content::Task(task) => task.headers()?,
            _ => self.original.message.headers(Limits::DEEPEST)?,
        };
        Ok(without(headers, |name| matches!(name, "x-delivery-count" | "x-acquired-count")))
    }

    /// Streams the payload for Laravel. Of an untrusted one, only the retry settings are in it. Only an object job
    /// has its `data` here; for the rest see [`Self::copy_data`].
    pub fn copy_payload(&self, sink: &mut impl Sink) -> Result<()> {
        let is_runnable = self.is_runnable();
        let id = self.task().and_then(TaskMessage::id).unwrap_or(self.uuid());
        let mut ours =
            vec![("uuid", self.uuid().into()), ("id", id.into()), ("attempts", self.history.attempts.into())];
        let mut theirs = Vec::new();
        if is_runnable {
            ours.extend(self.settings.entries(self.history.retry_until));
        }
        if let (Content::Payload(document), true) = (&self.content, self.is_trusted && is_runnable) {
            let is_ours = |key: &str| key == "crossqueue" || ours.iter().any(|(name, _)| *name == key);
            let is_kept = |key: &str| !is_ours(key) && (key != "data" || self.action == Action::Unserialize);
            theirs.extend(document.root().entries().into_iter().flatten().filter(|(key, _)| is_kept(key)));
        }
        sink.begin_map(theirs.len() + ours.len())?;
        for (key, value) in &theirs {
            sink.key(key)?;
            value.copy_to(sink)?;
        }
        for (key, value) in &ours {
            sink.key(key)?;
            copy(&value, sink, 0)?;
        }
        sink.end_map(theirs.len() + ours.len())
    }

    /// Streams the data: a job's `data`, the whole of other JSON, or the body as bytes. That of a Celery task is its
    /// arguments by position, and then by name.
    pub fn copy_data(&self, sink: &mut impl Sink) -> Result<()> {
        let data = match (&self.alias_data, &self.content) {
            (Some(document), _) | (_, Content::Json(document)) => Some(document.root()),
            (_, Content::Payload(document)) => document.root().get("data"),
            (_, Content::Task(task)) => return copy_arguments(task, sink),
            (_, Content::Raw(bytes)) => return sink.scalar(Scalar::Bytes(bytes)),
            (_, Content::Unreadable(..)) => None,
        };
        match data {
            Some(data) => data.copy_to(sink),
            None => sink.scalar(Scalar::Null),
        }
    }

    /// Counts `times` deliveries that the job is known to have been started in, and that its worker did not survive.
    pub fn count_interruptions(&mut self, times: u32) {
        // A job that has now killed a worker is taken to have killed the one that it was suspected of, too.
        let suspected = std::mem::take(&mut self.history.suspected);
        self.history.attempts = self.history.attempts.saturating_add(times).min(i32::MAX as u32) + u32::from(suspected);
        self.history.deaths = self.history.deaths.saturating_add(times).saturating_add(suspected.into());
    }

    /// Has the job fail without running, unless it has failed already.
    pub fn reject(&mut self, reason: String) {
        if self.is_runnable() {
            self.action = Action::Reject(reason);
        }
    }

    /// Notes a redelivery that may be no fault of the job's: a broker that restarts marks every message so.
    pub fn suspect(&mut self) {
        self.history.suspected = true;
    }

    /// The envelope of a job that has not been attempted since it was adopted.
    pub fn unattempted(&self, policy: &Policy) -> Result<Vec<u8>> {
        self.envelope(policy, &self.history, None)
    }

    /// The envelope after this attempt, for the next one or for `failed_jobs`.
    pub fn attempted(&self, policy: &Policy, amendment: &Amendment) -> Result<Vec<u8>> {
        self.envelope(policy, &self.amended(amendment), amendment.display_name.as_deref())
    }

    /// The envelope of a failed job that `failed_jobs` did not take, and how long to wait before trying that again.
    pub fn unrecorded(&self, policy: &Policy, amendment: &Amendment, exception: &str) -> Result<(Vec<u8>, Duration)> {
        const LONGEST_WAIT_EXPONENT: u32 = 6;
        let tries = self.history.unrecorded.as_ref().map_or(0, |(_, tries)| *tries) + 1;
        let history = History { unrecorded: Some((exception.into(), tries)), ..self.amended(amendment) };
        let wait = Duration::from_secs(1 << tries.min(LONGEST_WAIT_EXPONENT));
        Ok((self.envelope(policy, &history, amendment.display_name.as_deref())?, wait))
    }

    fn amended(&self, amendment: &Amendment) -> History {
        let is_attempt = self.history.unrecorded.is_none();
        History {
            uuid: amendment.uuid.clone().or_else(|| self.history.uuid.clone()),
            attempts: self.history.attempts + u32::from(is_attempt),
            retry_until: amendment.retry_until.or(self.history.retry_until),
            deaths: if is_attempt && amendment.interrupted { self.history.deaths.saturating_add(1) } else { 0 },
            suspected: false,
            unrecorded: None,
            ..self.history
        }
    }

    fn envelope(&self, policy: &Policy, history: &History, display_name: Option<&str>) -> Result<Vec<u8>> {
        let display_name = display_name.unwrap_or(envelope::HANDLER);
        let contents = Contents { original: &self.original, history, display_name, key: policy.keys().first() };
        match &self.content {
            Content::Payload(document)
                if self.is_trusted
                    && !matches!(self.action, Action::Reject(_))
                    && matches!(Form::of(document.root()), Form::Object(Some(_))) =>
            {
                contents.annotate(document.root()).or_else(|_| contents.wrap())
            }
            _ => contents.wrap(),
        }
    }
}

fn without(map: Value, is_hidden: impl Fn(&str) -> bool) -> Value {
    let Value::Map(mut entries) = map else { return map };
    entries.retain(|(name, _)| !is_hidden(name));
    Value::Map(entries)
}

/// The task's hard time limit, or else its soft one.
fn time_limit(task: &TaskMessage) -> Result<Option<i64>> {
    let headers = task.headers()?;
    let limits = headers.get("timelimit").map(Value::items).unwrap_or_default();
    Ok(limits.iter().find_map(|limit| match limit {
        Value::Int(seconds) => Some(*seconds),
        Value::Float(seconds) => Some(seconds.ceil() as i64),
        _ => None,
    }))
}

fn copy_arguments(task: &TaskMessage, sink: &mut impl Sink) -> Result<()> {
    let Some(named) = task.kwargs().and_then(Node::entries).filter(|named| named.len() > 0) else {
        return task.copy_args(sink);
    };
    let positional = task.args().and_then(Node::items);
    let len = positional.as_ref().map_or(0, ExactSizeIterator::len) + named.len();
    sink.begin_map(len)?;
    for (index, value) in positional.into_iter().flatten().enumerate() {
        sink.key(itoa::Buffer::new().format(index))?;
        value.copy_to(sink)?;
    }
    for (name, value) in named {
        sink.key(name)?;
        value.copy_to(sink)?;
    }
    sink.end_map(len)
}
