//! What a worker needs of a message beyond a name and arguments, and what it does when that is missing.

use super::carrier::{Carrier, Envelope, Section};
use super::{TaskMessage, as_instant};
use crate::celery::CONTENT_TYPE;
use crate::message::{Properties, Transport};
use crate::value::Value;
use crate::value::json::Node;
use crate::{Error, ErrorKind, Result};

pub(super) const EXITS_AND_PUTS_BACK: &str = "the worker would exit and put the message back for the next worker";
pub(super) const EXITS_AND_LOSES: &str = "the worker would exit and the message would be lost";
pub(super) const DROPPED: &str = "the worker would drop the message with only a log line";
pub(super) const RUNS_WRONGLY: &str = "the task would fail or run with the wrong arguments";
const LOST: &str = "the worker would lose the message and its connection";
const NO_RESULT: &str = "the worker would store no result";
const FAILS_ON_RETRY: &str = "the task would fail when it retries";
const FAILS_AFTER_RUNNING: &str = "the task would run and then be marked as failed";
const LOST_AT_SHUTDOWN: &str = "the message would be lost if a worker shut down while holding it";
const REFUSED_BY_BROKER: &str = "RabbitMQ would close the channel";

pub(super) fn fault(path: &str, why: &str, consequence: &'static str) -> Error {
    Error::malformed(why).within(path).with_consequence(consequence)
}

fn require(holds: bool, path: &str, why: &str, consequence: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(fault(path, why, consequence)) }
}

impl TaskMessage {
    /// Fails with the first thing that would stop a stock worker from running the task and reporting on it.
    /// The error has the path and the consequence.
    pub fn validate(&self, transport: Option<Transport>) -> Result<()> {
        match (&self.carrier, transport) {
            (Carrier::Kombu(_), Some(Transport::RabbitMq)) => {
                let why =
                    "kombu's envelope is for Redis and Service Bus; on RabbitMQ send its decoded body and its headers";
                return Err(fault("body", why, DROPPED));
            }
            (Carrier::Amqp { .. }, Some(Transport::Redis | Transport::ServiceBus)) => {
                return Err(fault("body", "must be wrapped in kombu's envelope on this broker", EXITS_AND_LOSES));
            }
            _ => {}
        }
        match &self.carrier {
            Carrier::Kombu(envelope) => {
                if let Some(error) = envelope.document.tag_error() {
                    return Err(error.clone().within("headers").with_consequence(EXITS_AND_LOSES));
                }
                self.validate_envelope(envelope)?;
            }
            Carrier::Amqp { properties, .. } => {
                let expiration = Value::map([("expiration", properties.get("expiration").cloned().into())]);
                Properties::from_value(expiration).map_err(|error| {
                    error.within("properties").with_kind(ErrorKind::InvalidMessage).with_consequence(REFUSED_BY_BROKER)
                })?;
            }
        }
        let (content_type, path) = self.carrier.content_type();
        let consequence = if content_type.is_some() { DROPPED } else { EXITS_AND_PUTS_BACK };
        require(content_type == Some(CONTENT_TYPE), path, "must be exactly application/json", consequence)?;
        self.validate_headers()?;
        self.validate_body()
    }

    fn validate_envelope(&self, envelope: &Envelope) -> Result<()> {
        let properties = envelope.section(Section::Properties).filter(|properties| properties.is_map());
        let properties = properties.ok_or_else(|| fault("properties", "must be a map", LOST))?;

        let (tag, path) = (properties.get("delivery_tag"), "properties.delivery_tag");
        let consequence = if tag.is_some() { EXITS_AND_LOSES } else { LOST };
        require(tag.is_some_and(|tag| !tag.is_null()), path, "must be a fresh UUID", consequence)?;
        let is_task_id = tag.and_then(Node::as_str).is_some_and(|tag| Some(tag) == self.id());
        require(!is_task_id, path, "must differ for every message, so it cannot be the task's id", LOST_AT_SHUTDOWN)?;

        let is_known = properties.present("body_encoding").is_none_or(|name| name.as_str() == Some("base64"));
        require(is_known, "properties.body_encoding", "must be base64", EXITS_AND_LOSES)?;

        let (route, path) = (properties.get("delivery_info"), "properties.delivery_info");
        let has_entries = route.and_then(Node::entries).is_some_and(|entries| entries.len() > 0);
        let expected = "must have an empty exchange and the queue as its routing_key";
        require(has_entries, path, expected, LOST)?;
        // A worker binds each queue to an exchange of the same name. Other bindings cannot be seen from here.
        let text = |key| route.and_then(|route| route.get(key)?.as_str());
        let leads_back = match (text("exchange"), text("routing_key")) {
            (Some(exchange), Some(key)) => !key.is_empty() && (exchange.is_empty() || exchange == key),
            _ => false,
        };
        if !leads_back {
            return Err(fault(path, &format!("{expected}, unless the workers declare that binding"), LOST_AT_SHUTDOWN));
        }

        let is_map = envelope.section(Section::Headers).is_some_and(Node::is_map);
        require(is_map, "headers", "must be a map, even when empty", LOST_AT_SHUTDOWN)
    }

    fn validate_headers(&self) -> Result<()> {
        let require = |holds, key, why, consequence| match holds {
            true => Ok(()),
            false => Err(fault(&self.path(key), why, consequence)),
        };
        if self.id().is_none_or(str::is_empty) {
            let consequence = if self.field("id").is_some() { NO_RESULT } else { EXITS_AND_PUTS_BACK };
            return Err(fault(&self.path("id"), "must be text, not empty", consequence));
        }
        for key in ["eta", "expires"] {
            let Some(time) = self.field(key) else { continue };
            // Java's ZonedDateTime ends with a zone name, which Python does not read.
            let is_time = as_instant(&time).is_some() && !time.as_str().is_some_and(|text| text.contains('['));
            let consequence = if time.as_str() == Some("") { EXITS_AND_PUTS_BACK } else { DROPPED };
            require(is_time, key, "must be null or a time such as 2030-01-02T03:04:05+00:00", consequence)?;
        }
        let is_limit = |limit: &Value| matches!(limit, Value::Null | Value::Int(_) | Value::Float(_));
        let are_limits = match self.field("timelimit") {
            None => true,
            Some(Value::List(limits)) => matches!(limits.len(), 0 | 2) && limits.iter().all(is_limit),
            Some(_) => false,
        };
        require(are_limits, "timelimit", "must be the list [hard, soft], in seconds", EXITS_AND_PUTS_BACK)?;

        let is_given = || match &self.carrier {
            _ if self.protocol() == 1 => self.body.root().get("retries").is_some(),
            Carrier::Amqp { headers, .. } => headers.entries().iter().any(|(name, _)| name == "retries"),
            Carrier::Kombu(envelope) => envelope.section(Section::Headers).and_then(|all| all.get("retries")).is_some(),
        };
        let is_count = self.field("retries").map_or_else(|| !is_given(), |retries| retries.as_int().is_some());
        require(is_count, "retries", "must be an integer, or left out", FAILS_ON_RETRY)
    }

    fn validate_body(&self) -> Result<()> {
        if let Some(error) = self.body.tag_error() {
            return Err(error.clone().within("body").with_consequence(DROPPED));
        }
        require(self.part(1, "kwargs").is_none_or(Node::is_map), "kwargs", "must be a map, even when empty", DROPPED)?;
        let is_empty = |embed: Node<'_>| embed.is_null() || embed.items().is_some_and(|items| items.len() == 0);
        let embed = self.body.root().items().and_then(|mut items| items.nth(2));
        require(
            embed.is_none_or(|embed| embed.is_map() || is_empty(embed)),
            "embed",
            "must be a map or null",
            DROPPED,
        )?;
        for key in ["callbacks", "errbacks", "chain"] {
            let checked = self.embedded(key).map_or(Ok(()), validate_signatures);
            checked.map_err(|error| error.within(key).within("embed"))?;
        }
        self.embedded("chord").map_or(Ok(()), validate_signature).map_err(|error| error.within("embed.chord"))
    }
}

fn validate_signatures(list: Node<'_>) -> Result<()> {
    let not_a_list = || Error::malformed("must be a list of signatures").with_consequence(FAILS_AFTER_RUNNING);
    let mut signatures = list.items().ok_or_else(not_a_list)?.enumerate();
    signatures.try_for_each(|(index, signature)| validate_signature(signature).map_err(|error| error.at_index(index)))
}

fn validate_signature(signature: Node<'_>) -> Result<()> {
    let has = |key, is_right: fn(Node<'_>) -> bool| signature.get(key).is_some_and(is_right);
    let is_whole = has("task", |name| name.as_str().is_some())
        && has("args", |args| args.items().is_some())
        && has("kwargs", |kwargs| kwargs.is_map())
        && has("options", |options| options.is_map());
    if !is_whole {
        let why = "must be a signature, a map with task (text), args (a list), kwargs and options (maps)";
        return Err(Error::malformed(why).with_consequence(FAILS_AFTER_RUNNING));
    }
    let is_canvas = signature.present("subtask_type").is_some();
    for (key, part) in signature.get("kwargs").filter(|_| is_canvas).and_then(Node::entries).into_iter().flatten() {
        let checked = match key {
            "tasks" | "header" if !part.is_map() => validate_signatures(part),
            "header" | "body" if !part.is_null() => validate_signature(part),
            _ => Ok(()),
        };
        checked.map_err(|error| error.within(key).within("kwargs"))?;
    }
    Ok(())
}
