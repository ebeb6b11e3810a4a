//! Plain messages, which belong to no framework.

use bytes::Bytes;
use serde::Deserialize;

use super::{End, Message, Plan, Properties, Property, Publish, Push, QueueSettings, Step, Transport, table};
use crate::value::{Limits, Scalar, Source, Value, View, copy, fields, options, text};
use crate::{Error, Result};

/// A body with the properties and headers that a user gave it, to which more properties can be added.
pub struct Draft {
    body: Bytes,
    /// The properties. The delivery mode is persistent unless the user chose.
    pub properties: Properties<'static>,
    headers: Vec<u8>,
    is_bare: bool,
}

impl Draft {
    /// Reads `{body, properties, headers}`. The body is bytes or text.
    pub fn read<'a>(description: &impl Source<'a>, limits: &Limits) -> Result<Self> {
        Self::from_parts(fields(description, ["body", "properties", "headers"])?, limits)
    }

    fn from_parts<'a>([body, properties, headers]: [Option<impl Source<'a>>; 3], limits: &Limits) -> Result<Self> {
        const PERSISTENT: u64 = 2;
        let body = part("body", body, |body| read_body(body, limits))?.unwrap_or_default();
        let read_properties = |properties: &_| Properties::from_value(Value::collect(properties, limits.max_depth)?);
        let mut properties = part("properties", properties, read_properties)?.unwrap_or_default();
        let headers = part("headers", headers, |headers| read_headers(headers, limits))?.unwrap_or_default();
        let is_bare = headers.is_empty() && properties.iter().next().is_none();
        if !properties.has(Property::DeliveryMode) {
            properties.set_number(Property::DeliveryMode, PERSISTENT);
        }
        Ok(Self { body, properties, headers, is_bare })
    }

    fn message(&self) -> Result<Message> {
        Message::new(self.body.clone(), &self.properties, &self.headers)
    }

    /// The message id, or else the correlation id, or else nothing.
    fn id(&self) -> String {
        let id = self.properties.text(Property::MessageId).or(self.properties.text(Property::CorrelationId));
        id.unwrap_or_default().into()
    }

    /// The plan that sends this as the answer to `request`, under its correlation id.
    pub fn reply_to(mut self, request: &Message) -> Result<Plan> {
        /// RabbitMQ may return a direct reply although it delivers it.
        const DIRECT_REPLY: &str = "amq.rabbitmq.reply-to";
        let asked = request.properties()?;
        let queue = asked.text(Property::ReplyTo).filter(|queue| !queue.is_empty());
        let queue = queue.ok_or_else(|| Error::input("the message has no reply_to, so it cannot be answered"))?;
        if let Some(id) = asked.bytes(Property::CorrelationId).filter(|_| !self.properties.has(Property::CorrelationId))
        {
            self.properties.set_text(Property::CorrelationId, id.to_vec());
        }
        let publish =
            Publish { mandatory: !queue.starts_with(DIRECT_REPLY), ..Publish::new("", queue, self.message()?)? };
        Ok(Plan { id: self.id(), steps: vec![Step::Publish(publish)] })
    }
}

fn part<S, T>(name: &str, source: Option<S>, read: impl FnOnce(&S) -> Result<T>) -> Result<Option<T>> {
    source.as_ref().map(read).transpose().map_err(|error| error.within(name))
}

fn read_body<'a>(body: &impl Source<'a>, limits: &Limits) -> Result<Bytes> {
    let checked = |bytes: &[u8]| limits.check_message(bytes.len()).map(|()| Bytes::copy_from_slice(bytes));
    match body.view()? {
        View::Utf8(bytes) | View::Scalar(Scalar::Bytes(bytes)) => checked(bytes),
        View::Scalar(Scalar::Text(text)) => checked(text.as_bytes()),
        View::Utf16(_) => {
            let text = text(body)?.unwrap_or_default();
            limits.check_message(text.len()).map(|()| text.into())
        }
        _ => Err(Error::input("expected bytes or text; encode other values first, for example as JSON")),
    }
}

fn read_headers<'a>(headers: &impl Source<'a>, limits: &Limits) -> Result<Vec<u8>> {
    match headers.view()? {
        View::Map(entries) if entries.len() > 0 => {
            let mut writer = table::Writer::default();
            copy(headers, &mut writer, limits.max_depth)?;
            Ok(writer.finish())
        }
        _ => options::into_entries(Value::collect(headers, limits.max_depth)?).map(|_| Vec::new()),
    }
}

/// A plain message and where it goes.
pub struct Outgoing {
    /// The message.
    pub draft: Draft,
    queue: Option<String>,
    exchange: Option<String>,
    routing_key: Option<String>,
    end: Option<End>,
    mandatory: Option<bool>,
}

impl Outgoing {
    /// Reads `{body, properties, headers, queue | exchange and routingKey, end, mandatory}`.
    pub fn read<'a>(description: &impl Source<'a>, limits: &Limits) -> Result<Self> {
        fn option<'a, T: for<'de> Deserialize<'de>>(name: &str, source: Option<impl Source<'a>>) -> Result<Option<T>> {
            part(name, source, options::read)
        }
        let name = |name, source| part(name, source, |source| text(source)?.map_or_else(|| options::read(source), Ok));
        let names = ["body", "properties", "headers", "queue", "exchange", "routingKey", "end", "mandatory"];
        let [body, properties, headers, queue, exchange, routing_key, end, mandatory] = fields(description, names)?;
        Ok(Self {
            draft: Draft::from_parts([body, properties, headers], limits)?,
            queue: name("queue", queue)?,
            exchange: name("exchange", exchange)?,
            routing_key: name("routingKey", routing_key)?,
            end: option("end", end)?,
            mandatory: option("mandatory", mandatory)?,
        })
    }

    /// The same message, with another body.
    pub fn with_body(mut self, body: Vec<u8>, limits: &Limits) -> Result<Self> {
        limits.check_message(body.len()).map_err(|error| error.within("body"))?;
        self.draft.body = body.into();
        Ok(self)
    }

    /// The plan of the send. On RabbitMQ a `queue` is declared with `settings`; an exchange must exist already.
    pub fn plan(self, transport: Transport, settings: &QueueSettings) -> Result<Plan> {
        if self.queue.as_deref() == Some("") {
            return Err(Error::input("a queue needs a name").within("queue"));
        }
        let id = self.draft.id();
        let steps = match transport {
            Transport::RabbitMq => self.publish(settings)?,
            Transport::Redis => vec![self.push()?],
            Transport::ServiceBus => return Err(Error::configuration("plain messages go to RabbitMQ or Redis")),
        };
        Ok(Plan { id, steps })
    }

    fn publish(self, settings: &QueueSettings) -> Result<Vec<Step>> {
        let mut steps = Vec::with_capacity(2);
        let (exchange, routing_key) = match (self.queue, self.exchange, self.routing_key) {
            (Some(queue), None, None) => {
                steps.push(Step::Declare(settings.declaration(&queue).map_err(|error| error.within("queue"))?));
                (String::new(), queue)
            }
            (Some(_), ..) | (None, None, None) => {
                return Err(Error::input("name either a queue, or an exchange and a routingKey"));
            }
            (None, exchange, routing_key) => (exchange.unwrap_or_default(), routing_key.unwrap_or_default()),
        };
        let publish = Publish::new(&exchange, &routing_key, self.draft.message()?)?;
        steps.push(Step::Publish(Publish { mandatory: self.mandatory.unwrap_or(true), ..publish }));
        Ok(steps)
    }

    fn push(self) -> Result<Step> {
        if !self.draft.is_bare {
            return Err(Error::input("a Redis list holds bodies alone; move the properties and headers into the body"));
        }
        let (Some(key), None, None) = (self.queue, self.exchange, self.routing_key) else {
            return Err(Error::input("Redis has no exchanges; name the list as the queue"));
        };
        Ok(Step::Push(Push { key, end: self.end.unwrap_or(End::Right), notify: None, body: self.draft.body }))
    }
}
