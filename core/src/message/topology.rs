use std::time::Duration;

use serde::Deserialize;

use super::{Properties, table};
use crate::value::{Limits, Value, options};
use crate::{Error, Result};

/// Refuses an exchange name, queue name or routing key that AMQP cannot carry.
pub fn check_name(name: &str) -> Result<()> {
    table::short_string_len(name.as_bytes()).map(drop)
}

/// How an exchange routes.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq, Hash)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "AMQP's own names")]
pub enum ExchangeKind {
    #[default]
    Direct,
    Topic,
    Fanout,
    Headers,
}

impl ExchangeKind {
    /// The name on the wire.
    pub fn name(self) -> &'static str {
        match self {
            Self::Direct => "direct",
            Self::Topic => "topic",
            Self::Fanout => "fanout",
            Self::Headers => "headers",
        }
    }
}

/// What a declaration does about something that does not exist. What exists is always used as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WhenMissing {
    /// Creates it.
    Create,
    /// Fails as unroutable.
    Fail,
}

/// Something that must exist on RabbitMQ. `arguments` are encoded [`table`]s.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the fields have AMQP's own names")]
pub enum Declaration {
    /// An exchange.
    Exchange {
        name: String,
        kind: ExchangeKind,
        durable: bool,
        auto_delete: bool,
        arguments: Vec<u8>,
        when_missing: WhenMissing,
    },
    /// A queue.
    Queue {
        name: String,
        durable: bool,
        arguments: Vec<u8>,
        when_missing: WhenMissing,
        /// For a queue that expires: how long one declaration may stand for later sends.
        renew_after: Option<Duration>,
    },
    /// A route from an exchange to a queue.
    Binding { queue: String, exchange: String, routing_key: String, arguments: Vec<u8> },
}

impl Declaration {
    /// A check that fails a send to a missing exchange, and no other send with it.
    pub fn existing_exchange(name: &str) -> Result<Self> {
        check_name(name)?;
        let (kind, arguments, when_missing) = (ExchangeKind::Direct, table::encode(&[], 0)?, WhenMissing::Fail);
        Ok(Self::Exchange { name: name.into(), kind, durable: true, auto_delete: false, arguments, when_missing })
    }

    /// A queue whose messages go on to `exchange` with `routing_key` after `delay`. Its arguments are exactly those
    /// of Laravel's RabbitMQ driver, which declares the same queues and fails on any difference.
    pub fn delay_queue(name: String, exchange: &str, routing_key: &str, delay: Duration) -> Result<Self> {
        check_name(&name)?;
        if delay.as_millis() * 2 > Properties::LONGEST_EXPIRATION.into() {
            return Err(Error::input("RabbitMQ cannot hold a message back for more than five years"));
        }
        let millis = delay.as_millis() as i64;
        let arguments = Value::map([
            ("x-dead-letter-exchange", exchange.into()),
            ("x-dead-letter-routing-key", routing_key.into()),
            ("x-message-ttl", millis.into()),
            ("x-expires", (millis * 2).into()),
        ]);
        let arguments = table::encode(arguments.entries(), 1)?;
        // The queue outlives a declaration by twice the delay, so a send in the first quarter has time to spare.
        let renew_after = Some(delay / 4);
        Ok(Self::Queue { name, durable: true, arguments, when_missing: WhenMissing::Create, renew_after })
    }
}

/// How a missing RabbitMQ queue is created. A worker that declares the same queue with other settings fails to start.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct QueueSettings {
    /// Whether to create a missing queue at all. True by default.
    pub create: bool,
    /// Whether the queue survives a restart of the broker. True by default.
    pub durable: bool,
    /// Whether it is a quorum queue.
    pub quorum: bool,
    /// The highest priority that it tells apart.
    pub max_priority: Option<u8>,
    /// The exchange that takes its rejected and expired messages.
    pub dead_letter_exchange: Option<String>,
    /// The routing key that those messages get.
    pub dead_letter_routing_key: Option<String>,
    /// Any other arguments, as a map.
    pub arguments: Value,
}

impl Default for QueueSettings {
    fn default() -> Self {
        Self {
            create: true,
            durable: true,
            quorum: false,
            max_priority: None,
            dead_letter_exchange: None,
            dead_letter_routing_key: None,
            arguments: Value::Null,
        }
    }
}

impl QueueSettings {
    /// The declaration of the queue `name` with these settings.
    pub fn declaration(&self, name: &str) -> Result<Declaration> {
        check_name(name)?;
        if name.is_empty() {
            return Err(Error::input("a queue needs a name"));
        }
        if self.quorum && (self.max_priority.is_some() || !self.durable) {
            return Err(Error::input("a quorum queue is always durable, and takes no maxPriority"));
        }
        let named: [(_, Value); 4] = [
            ("x-queue-type", self.quorum.then_some("quorum").into()),
            ("x-max-priority", self.max_priority.into()),
            ("x-dead-letter-exchange", self.dead_letter_exchange.clone().into()),
            ("x-dead-letter-routing-key", self.dead_letter_routing_key.clone().into()),
        ];
        let mut entries = options::into_entries(self.arguments.clone()).map_err(|error| error.within("arguments"))?;
        for (key, value) in named.into_iter().filter(|(_, value)| !value.is_null()) {
            entries.retain(|(name, _)| name != key);
            entries.push((key.into(), value));
        }
        let arguments = table::encode(&entries, Limits::DEEPEST).map_err(|error| error.within("arguments"))?;
        let when_missing = if self.create { WhenMissing::Create } else { WhenMissing::Fail };
        Ok(Declaration::Queue { name: name.into(), durable: self.durable, arguments, when_missing, renew_after: None })
    }
}

/// Exchanges, queues and bindings that should exist on RabbitMQ.
///
/// An exchange is `{name, type, durable, autoDelete, arguments}`, a queue is a `name` with [`QueueSettings`], and a
/// binding is `{queue, exchange, routingKey, arguments}`.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Topology {
    exchanges: Vec<Exchange>,
    queues: Vec<Value>,
    bindings: Vec<Binding>,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exchange {
    name: String,
    #[serde(default, rename = "type")]
    kind: ExchangeKind,
    durable: Option<bool>,
    #[serde(default)]
    auto_delete: bool,
    #[serde(default)]
    arguments: Value,
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Binding {
    queue: String,
    exchange: String,
    #[serde(default)]
    routing_key: String,
    #[serde(default)]
    arguments: Value,
}

impl Topology {
    /// The exchanges, then the queues, then the bindings.
    pub fn declarations(&self) -> Result<Vec<Declaration>> {
        fn each<T>(name: &str, items: &[T], declare: fn(&T) -> Result<Declaration>) -> Result<Vec<Declaration>> {
            let located = |(index, item)| declare(item).map_err(|error| error.at_index(index).within(name));
            items.iter().enumerate().map(located).collect()
        }
        let exchanges = each("exchanges", &self.exchanges, |exchange| {
            Ok(Declaration::Exchange {
                name: named("name", &exchange.name)?,
                kind: exchange.kind,
                durable: exchange.durable.unwrap_or(true),
                auto_delete: exchange.auto_delete,
                arguments: encode_arguments(&exchange.arguments)?,
                when_missing: WhenMissing::Create,
            })
        })?;
        let queues = each("queues", &self.queues, |queue| {
            let mut options = options::OptionMap::new(&queue)?;
            let (settings, name) = (options.take::<QueueSettings>()?, options.take::<Named>()?.name);
            options.finish().and_then(|()| settings.declaration(&name))
        })?;
        let bindings = each("bindings", &self.bindings, |Binding { queue, exchange, routing_key, arguments }| {
            check_name(routing_key).map_err(|error| error.within("routingKey"))?;
            Ok(Declaration::Binding {
                queue: named("queue", queue)?,
                exchange: named("exchange", exchange)?,
                routing_key: routing_key.clone(),
                arguments: encode_arguments(arguments)?,
            })
        })?;
        Ok([exchanges, queues, bindings].concat())
    }
}

fn named(option: &str, name: &str) -> Result<String> {
    let checked = if name.is_empty() { Err(Error::input("must not be empty")) } else { check_name(name) };
    checked.map(|()| name.into()).map_err(|error| error.within(option))
}

fn encode_arguments(arguments: &Value) -> Result<Vec<u8>> {
    let encoded = options::into_entries(arguments.clone()).and_then(|entries| table::encode(&entries, Limits::DEEPEST));
    encoded.map_err(|error| error.within("arguments"))
}
