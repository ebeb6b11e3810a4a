//! What a message is, and whether a stock worker would run it now.

use super::Framework;
use crate::message::{Message, Transport};
use crate::value::json::Node;
use crate::value::options::into_entries;
use crate::value::time::Instant;
use crate::value::{Limits, Source, Value, base64};
use crate::{Envelope, Error, ErrorKind, Part, Result};

/// A message outside its broker. As JSON it has the form that RabbitMQ's management API gives it.
#[derive(Clone, Default)]
pub struct Copied {
    /// The body.
    pub body: Vec<u8>,
    /// AMQP's properties, as a map.
    pub properties: Value,
    /// AMQP's headers, as a map.
    pub headers: Value,
    /// The broker that it comes from, if that is known.
    pub transport: Option<Transport>,
}

impl Copied {
    pub(super) fn from_rabbitmq(message: &Message) -> Result<Self> {
        let (properties, headers) = (message.properties()?.to_value(), message.headers(Limits::DEEPEST)?);
        Ok(Self { body: message.body().to_vec(), properties, headers, transport: Some(Transport::RabbitMq) })
    }

    /// Whether JSON has the look of [`Self::to_value`].
    pub fn recognizes(root: Node<'_>) -> bool {
        ["payload", "payload_encoding"].iter().all(|key| root.get(key).and_then(Node::as_str).is_some())
    }

    /// The reverse of [`Self::to_value`].
    pub fn read(root: Node<'_>) -> Result<Self> {
        let text = |key| root.get(key).and_then(Node::as_str);
        let payload = text("payload").unwrap_or_default();
        let body = match text("payload_encoding") {
            Some("base64") => base64::decode(payload).map_err(|error| error.within("payload"))?,
            _ => payload.into(),
        };
        let mut properties = into_entries(root.get("properties").map(Node::to_value).transpose()?.into())
            .map_err(|error| error.within("properties"))?;
        let headers = properties.extract_if(.., |(name, _)| name == "headers").last().map(|(_, headers)| headers);
        let transport = if text("transport") == Some("redis") { Transport::Redis } else { Transport::RabbitMq };
        Ok(Self { body, properties: Value::Map(properties), headers: headers.into(), transport: Some(transport) })
    }

    /// The map `{transport, payload, payload_encoding, properties}`, with the headers among the properties.
    pub fn to_value(&self) -> Value {
        let (payload, encoding) = match str::from_utf8(&self.body) {
            Ok(text) => (text.into(), "string"),
            Err(_) => (base64::encode(&self.body).into(), "base64"),
        };
        let headers = (!self.headers.is_null()).then(|| ("headers".to_owned(), self.headers.clone()));
        Value::map([
            ("transport", self.transport.map(Transport::name).into()),
            ("payload", payload),
            ("payload_encoding", encoding.into()),
            ("properties", Value::map(self.properties.entries().iter().cloned().chain(headers))),
        ])
    }
}

/// The judgement on one message.
pub struct Verdict {
    /// The broker whose rules were applied.
    pub transport: Transport,
    /// The message, if it can be decoded.
    pub envelope: Option<Envelope>,
    /// What is wrong, where, and what a worker would do; nothing when a worker would run it.
    pub problem: Option<Error>,
}

impl Verdict {
    /// Judges a message. `options` may hold `appKey` and limits; only a fault in them is an error.
    /// A body that comes with no word of its broker is held to Redis's rules, which are the stricter.
    pub fn of<'a>(message: &Copied, options: &impl Source<'a>) -> Result<Self> {
        let mut verdict = Self::of_form(message, options)?;
        verdict.problem = verdict.problem.or_else(|| verdict.envelope.as_ref().and_then(too_late));
        Ok(verdict)
    }

    /// As [`Self::of`], without asking whether the message has had its time.
    pub(super) fn of_form<'a>(message: &Copied, options: &impl Source<'a>) -> Result<Self> {
        let transport = message.transport.unwrap_or(Transport::Redis);
        let mut options = into_entries(Value::collect(options, Limits::DEEPEST)?)?;
        options.extend([
            ("transport".into(), transport.name().into()),
            ("properties".into(), message.properties.clone()),
            ("headers".into(), message.headers.clone()),
        ]);
        let options = &Value::Map(options);
        let (envelope, problem) = match Envelope::validate(&message.body, &options) {
            Ok(envelope) => (Some(envelope), None),
            Err(error) if error.kind() == ErrorKind::InvalidMessage => {
                (Envelope::decode(&message.body, &options).ok(), Some(error))
            }
            Err(error) => return Err(error),
        };
        Ok(Self { transport, envelope, problem })
    }

    /// Finds fault with a message in the other framework's queue.
    pub(super) fn in_queue_of(mut self, framework: Option<Framework>) -> Self {
        if let Some((framework, envelope)) = framework.zip(self.envelope.as_ref())
            && framework.name() != envelope.kind()
        {
            let why = format!("a {} message in a queue that {} workers read", envelope.kind(), framework.name());
            self.problem = Some(Error::malformed(why).with_consequence("a stock worker would lose the message"));
        }
        self
    }

    /// What the message carries; nothing when it cannot be read, as an encrypted job cannot without its key.
    pub fn data(&self) -> Option<Value> {
        let envelope = self.envelope.as_ref()?;
        Value::build(|sink| envelope.copy_part(Part::Data, sink)).ok()
    }

    /// The map `{ok, problem, kind, id, name, data, summary}`.
    pub fn to_value(&self) -> Value {
        let envelope = self.envelope.as_ref();
        Value::map([
            ("ok", self.problem.is_none().into()),
            ("problem", self.problem.as_ref().map(Error::to_value).into()),
            ("kind", envelope.map(Envelope::kind).into()),
            ("id", envelope.and_then(Envelope::id).into()),
            ("name", envelope.and_then(Envelope::name).into()),
            ("data", self.data().into()),
            ("summary", envelope.and_then(|envelope| envelope.summary().ok()).into()),
        ])
    }
}

/// Why a worker would turn down a message that is well formed.
fn too_late(envelope: &Envelope) -> Option<Error> {
    const FAILS: &str = "the worker would fail the job without running it";
    let now = Instant::now().unix_micros();
    let fault = |path, why: String, consequence| Error::malformed(why).within(path).with_consequence(consequence);
    match envelope {
        Envelope::Celery(task) => {
            let expired = task.expires().filter(|expires| expires.unix_micros() < now)?;
            Some(fault("headers.expires", format!("passed at {expired}"), "the worker would revoke the task"))
        }
        Envelope::Laravel(job) => {
            let summary = job.summary();
            if let Some(Value::Instant(until)) = summary.get("retryUntil") {
                return (until.unix_micros() < now).then(|| fault("retryUntil", format!("passed at {until}"), FAILS));
            }
            let (attempts, tries) = (summary.get("attempts")?.as_int()?, summary.get("tries")?.as_int()?);
            (tries > 0 && attempts >= tries).then(|| fault("attempts", format!("has reached maxTries, {tries}"), FAILS))
        }
        Envelope::CeleryResult(_) => None,
    }
}
