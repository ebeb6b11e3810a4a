use std::time::Duration;

use bytes::Bytes;
use serde::Deserialize;

use super::{Declaration, Message, check_name};
use crate::Result;
use crate::value::time::Instant;

/// The kind of broker that a message is encoded for.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Transport {
    /// RabbitMQ, over AMQP 0-9-1.
    RabbitMq,
    /// Redis.
    Redis,
    /// Azure Service Bus.
    ServiceBus,
}

impl Transport {
    /// The name that the option `transport` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::RabbitMq => "rabbitmq",
            Self::Redis => "redis",
            Self::ServiceBus => "servicebus",
        }
    }

    /// The product's name, for messages to users.
    pub fn title(self) -> &'static str {
        match self {
            Self::RabbitMq => "RabbitMQ",
            Self::Redis => "Redis",
            Self::ServiceBus => "Service Bus",
        }
    }
}

/// All that one send does, in order.
#[derive(Clone)]
pub struct Plan {
    /// The id that the send is reported under.
    pub id: String,
    /// The steps. [`Step::Store`]s come first, and finish before anything is published.
    pub steps: Vec<Step>,
}

/// One thing to do on a broker.
#[derive(Clone)]
pub enum Step {
    /// RabbitMQ: make sure that something exists.
    Declare(Declaration),
    /// RabbitMQ: publish, and wait for the confirmation.
    Publish(Publish),
    /// Redis: add to a list.
    Push(Push),
    /// Redis: add to a sorted set.
    Schedule {
        /// The set.
        key: String,
        /// The score: when the message is due, in Unix seconds.
        due: i64,
        /// The member.
        body: Bytes,
    },
    /// Redis: publish to whoever is listening.
    Broadcast {
        /// The channel.
        channel: String,
        /// The message.
        body: Bytes,
    },
    /// Redis, as a result backend: set a key.
    Store {
        /// The key.
        key: String,
        /// Its value.
        body: Bytes,
        /// How long it lives; for ever when absent.
        time_to_live: Option<Duration>,
    },
    /// Service Bus: send to a queue.
    Enqueue {
        /// The queue.
        entity: String,
        /// The Service Bus message id.
        message_id: String,
        /// When the message becomes visible; at once when absent.
        scheduled_at: Option<Instant>,
        /// The message's one data section.
        body: Bytes,
    },
}

/// A message on its way to a RabbitMQ exchange.
#[derive(Clone)]
pub struct Publish {
    /// The exchange; the empty one routes by queue name.
    pub exchange: String,
    /// The routing key.
    pub routing_key: String,
    /// Whether reaching no queue is an error.
    pub mandatory: bool,
    /// The message.
    pub message: Message,
}

impl Publish {
    /// A mandatory publish. Refuses names that AMQP cannot carry.
    pub fn new(exchange: &str, routing_key: &str, message: Message) -> Result<Self> {
        check_name(exchange).map_err(|error| error.within("exchange"))?;
        check_name(routing_key).map_err(|error| error.within("routingKey"))?;
        Ok(Self { exchange: exchange.into(), routing_key: routing_key.into(), mandatory: true, message })
    }
}

/// An end of a Redis list.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum End {
    /// The head: `LPUSH` and `LPOP`.
    Left,
    /// The tail: `RPUSH` and `RPOP`.
    Right,
}

/// A message on its way to a Redis list.
#[derive(Clone)]
pub struct Push {
    /// The list.
    pub key: String,
    /// The end to add at.
    pub end: End,
    /// A second list that gets a `1` for each message, atomically with it, to wake a blocked worker.
    pub notify: Option<String>,
    /// The message.
    pub body: Bytes,
}

impl Step {
    /// What it declares, if it is a declaration.
    pub fn declaration(&self) -> Option<&Declaration> {
        if let Self::Declare(declaration) = self { Some(declaration) } else { None }
    }

    /// The bytes that the step carries; none for a declaration.
    pub fn body(&self) -> &[u8] {
        match self {
            Self::Declare(_) => &[],
            Self::Publish(publish) => publish.message.body(),
            Self::Push(Push { body, .. })
            | Self::Schedule { body, .. }
            | Self::Broadcast { body, .. }
            | Self::Store { body, .. }
            | Self::Enqueue { body, .. } => body,
        }
    }
}
