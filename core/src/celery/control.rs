//! Remote control: commands broadcast to every worker, and their replies.

use std::sync::Arc;

use serde::Deserialize;

use super::encode::envelope;
use super::{CONTENT_TYPE, Encoder, TaskMessage};
use crate::message::{Declaration, ExchangeKind, Message, Plan, Properties, Property, Publish, Step, Transport};
use crate::message::{WhenMissing, table};
use crate::value::json::{self, Dialect, Document, Node, Writer};
use crate::value::{Sink, Value, base64};
use crate::{Error, Result};

const COMMAND_EXCHANGE: &str = "celery.pidbox";
const REPLY_EXCHANGE: &str = "reply.celery.pidbox";

/// How to revoke a task.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Revoke {
    /// Whether to kill the process that is running it, if it has started.
    pub terminate: bool,
    /// The signal to kill it with; `SIGTERM` by default.
    pub signal: Option<String>,
}

/// Something to tell or ask every worker.
pub enum Command {
    /// Do not run these tasks. Workers remember that in memory only.
    Revoke(Vec<Arc<str>>, Revoke),
    /// Say that you are alive.
    Ping,
    /// List your tasks.
    Registered,
    /// List the queues that you read.
    ActiveQueues,
}

/// An encoded [`Command`].
pub struct ControlRequest {
    /// The broadcast.
    pub plan: Plan,
    /// RabbitMQ: the queue to read replies from. Redis: the list.
    pub reply_queue: String,
    /// RabbitMQ: the exchange to bind that queue to, with the plan's id as the routing key.
    pub reply_exchange: Declaration,
    /// Redis: the set that must hold this member while replies are awaited, as `(key, member)`.
    pub reply_binding: (String, String),
}

fn exchange(name: &str, kind: ExchangeKind) -> Result<Declaration> {
    let (name, arguments) = (name.into(), table::encode(&[], 0)?);
    Ok(Declaration::Exchange {
        name,
        kind,
        durable: false,
        auto_delete: false,
        arguments,
        when_missing: WhenMissing::Create,
    })
}

impl Encoder {
    /// Encodes a command. Redis channels are shared by all databases, so their name holds the broker's `database`.
    pub fn control(&self, command: Command, database: u32) -> Result<ControlRequest> {
        let mut context = self.begin().context;
        let (ticket, settings) = (context.id(), self.settings());
        let reply_to = Value::map([("exchange", REPLY_EXCHANGE.into()), ("routing_key", ticket.as_str().into())]);
        let (method, arguments, reply_to) = match command {
            Command::Ping => ("ping", Vec::new(), Some(reply_to)),
            Command::Registered => ("registered", Vec::new(), Some(reply_to)),
            Command::ActiveQueues => ("active_queues", Vec::new(), Some(reply_to)),
            Command::Revoke(ids, Revoke { terminate, signal }) => {
                let ids = Value::list(ids.iter().map(|id| &**id));
                let signal = signal.as_deref().unwrap_or("SIGTERM").into();
                ("revoke", vec![("task_id", ids), ("terminate", terminate.into()), ("signal", signal)], None)
            }
        };
        let mut entries = vec![("method", method.into()), ("arguments", Value::map(arguments))];
        entries.extend(reply_to.into_iter().flat_map(|to| [("ticket", ticket.as_str().into()), ("reply_to", to)]));
        let body = json::to_vec(&&Value::map(entries), Dialect::Kombu, self.limits())?;

        let mut properties = Properties::default();
        properties.set_text(Property::ContentType, CONTENT_TYPE.as_bytes());
        properties.set_text(Property::ContentEncoding, &b"utf-8"[..]);
        let steps = match self.transport() {
            Transport::RabbitMq => {
                let publish =
                    Publish::new(COMMAND_EXCHANGE, "", Message::new(body, &properties, &table::encode(&[], 0)?)?)?;
                let declare = Step::Declare(exchange(COMMAND_EXCHANGE, ExchangeKind::Fanout)?);
                // With no worker running, nobody is listening, and that is no error.
                vec![declare, Step::Publish(Publish { mandatory: false, ..publish })]
            }
            Transport::Redis => {
                let no_headers = |out: &mut Writer| out.begin_map(0).and_then(|()| out.end_map(0));
                let body =
                    envelope(&body, no_headers, &properties, (COMMAND_EXCHANGE, ""), &context.id(), self.limits())?;
                let channel = format!("{}/{database}.{COMMAND_EXCHANGE}", settings.key_prefix);
                vec![Step::Broadcast { channel, body: body.into() }]
            }
            Transport::ServiceBus => {
                return Err(Error::configuration(
                    "Service Bus cannot broadcast, so its workers take no revoke, ping or other remote control",
                ));
            }
        };
        let queue = format!("{ticket}.{REPLY_EXCHANGE}");
        let separator = &settings.priority_separator;
        Ok(ControlRequest {
            reply_exchange: exchange(REPLY_EXCHANGE, ExchangeKind::Direct)?,
            reply_binding: (
                format!("{}_kombu.binding.{REPLY_EXCHANGE}", settings.key_prefix),
                format!("{ticket}{separator}{separator}{queue}"),
            ),
            reply_queue: if self.transport() == Transport::Redis { settings.list_key(&queue, 0) } else { queue },
            plan: Plan { id: ticket, steps },
        })
    }

    /// Decodes one worker's reply: its name, and the names of its tasks or queues if they were asked for.
    pub fn control_reply(&self, reply: &[u8]) -> Result<(String, Vec<String>)> {
        let body = match self.transport() {
            Transport::RabbitMq => reply.to_vec(),
            _ => {
                let envelope = TaskMessage::parse_envelope(reply, self.limits())?;
                base64::decode(envelope.root().get("body").and_then(Node::as_str).unwrap_or_default())?
            }
        };
        let reply = Document::parse(body, Dialect::Kombu, self.limits().max_depth)?;
        let first = reply.root().entries().and_then(|mut entries| entries.next());
        let (worker, said) =
            first.ok_or_else(|| Error::malformed("a worker's reply is a map with its name as the key"))?;
        // A task with a rate limit or route is listed as "name [rate_limit=10/s]".
        let items = said.items().into_iter().flatten().map(|item| item.get("name").unwrap_or(item));
        let tasks = items.filter_map(|name| name.as_str()?.split(" [").next());
        Ok((worker.into(), tasks.map(str::to_owned).collect()))
    }
}
