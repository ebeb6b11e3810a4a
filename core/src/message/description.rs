//! Steps as maps, for users who carry a plan with their own client. Java reads the entries by their order.

use super::{Declaration, End, Publish, Push, Step, WhenMissing, table};
use crate::Result;
use crate::value::Scalar::{self, Bool, Int, Null, Text};
use crate::value::{Limits, Sink, Value};

impl Step {
    /// All of the step but its [body](Self::body), as a map whose `step` names the kind.
    pub fn describe(&self) -> Result<Value> {
        Value::build(|builder| self.describe_to(builder))
    }

    /// Streams what [`Self::describe`] gives.
    pub fn describe_to(&self, sink: &mut impl Sink) -> Result<()> {
        let len = match self {
            Self::Declare(declaration) => return declaration.describe_to(sink),
            Self::Publish(Publish { exchange, routing_key, mandatory, message }) => {
                let route =
                    [("exchange", Text(exchange)), ("routingKey", Text(routing_key)), ("mandatory", Bool(*mandatory))];
                let len = begin(sink, "publish", route, 2)?;
                sink.key("properties")?;
                message.properties()?.copy_to(sink)?;
                sink.key("headers")?;
                message.copy_headers(sink, Limits::DEEPEST)?;
                len
            }
            Self::Push(Push { key, end, notify, .. }) => {
                let (end, notify) = (if *end == End::Left { "left" } else { "right" }, notify.as_deref());
                begin(sink, "push", [("key", Text(key)), ("end", Text(end)), ("notify", notify.map_or(Null, Text))], 0)?
            }
            Self::Schedule { key, due, .. } => begin(sink, "schedule", [("key", Text(key)), ("due", Int(*due))], 0)?,
            Self::Broadcast { channel, .. } => begin(sink, "broadcast", [("channel", Text(channel))], 0)?,
            Self::Store { key, time_to_live, .. } => {
                let seconds = time_to_live.map_or(Null, |time| Int(time.as_secs() as i64));
                begin(sink, "store", [("key", Text(key)), ("timeToLive", seconds)], 0)?
            }
            Self::Enqueue { entity, message_id, scheduled_at, .. } => {
                let time = scheduled_at.map_or(Null, Scalar::Instant);
                let entries = [("entity", Text(entity)), ("messageId", Text(message_id)), ("scheduledAt", time)];
                begin(sink, "enqueue", entries, 0)?
            }
        };
        sink.end_map(len)
    }
}

impl Declaration {
    fn describe_to(&self, sink: &mut impl Sink) -> Result<()> {
        let create = |when_missing: &WhenMissing| ("create", Bool(*when_missing == WhenMissing::Create));
        let (len, arguments) = match self {
            Self::Exchange { name, kind, durable, auto_delete, arguments, when_missing } => {
                let entries = [
                    ("name", Text(name)),
                    ("type", Text(kind.name())),
                    ("durable", Bool(*durable)),
                    ("autoDelete", Bool(*auto_delete)),
                    create(when_missing),
                ];
                (begin(sink, "declareExchange", entries, 1)?, arguments)
            }
            Self::Queue { name, durable, arguments, when_missing, .. } => {
                let entries = [("name", Text(name)), ("durable", Bool(*durable)), create(when_missing)];
                (begin(sink, "declareQueue", entries, 1)?, arguments)
            }
            Self::Binding { queue, exchange, routing_key, arguments } => {
                let entries = [("queue", Text(queue)), ("exchange", Text(exchange)), ("routingKey", Text(routing_key))];
                (begin(sink, "bind", entries, 1)?, arguments)
            }
        };
        sink.key("arguments")?;
        table::copy_to(arguments, sink, Limits::DEEPEST)?;
        sink.end_map(len)
    }
}

/// Begins a step's map, which is to get `more` entries besides these, and gives its length.
fn begin<const N: usize>(
    sink: &mut impl Sink,
    step: &str,
    entries: [(&str, Scalar<'_>); N],
    more: usize,
) -> Result<usize> {
    let len = 1 + N + more;
    sink.begin_map(len)?;
    sink.key("step")?;
    sink.text(step)?;
    for (key, value) in entries {
        sink.key(key)?;
        sink.scalar(value)?;
    }
    Ok(len)
}
