//! Reads Celery task messages: protocols 1 and 2, as AMQP carries them or in kombu's envelope.

mod carrier;
mod validate;

use std::io::Read;

use flate2::read::ZlibDecoder;

use super::{CONTENT_TYPE, ZLIB};
use crate::value::json::{Buffer, Dialect, Document, Node};
use crate::value::time::{self, Instant};
use crate::value::{Limits, Sink, Value, base64, copy};
use crate::{Error, ErrorKind, Result};

use carrier::{Carrier, Envelope, Section};
use validate::{DROPPED, EXITS_AND_LOSES, EXITS_AND_PUTS_BACK, RUNS_WRONGLY, fault};

/// The nesting to allow in a whole message: that of a value, plus what the protocol wraps around one.
pub(super) fn wire_depth(limits: &Limits) -> usize {
    limits.max_depth + 64
}

/// Reads an ISO 8601 time as workers do, for whom one with no offset is in UTC.
pub(super) fn parse_utc_by_default(text: &str) -> Option<Instant> {
    as_instant(&time::parse_date_time(text).ok()?.into())
}

fn as_instant(value: &Value) -> Option<Instant> {
    match value {
        Value::Instant(instant) => Some(*instant),
        Value::DateTime(local) => Instant::from_local(*local, 0).ok(),
        Value::Text(text) => parse_utc_by_default(text),
        _ => None,
    }
}

/// A decoded task message. Decoding is lenient about all but the name and the arguments; [`Self::validate`] is not.
pub struct TaskMessage {
    carrier: Carrier,
    body: Document,
}

impl TaskMessage {
    /// Whether parsed JSON has the look of kombu's envelope.
    pub fn is_envelope(root: Node<'_>) -> bool {
        let [body, headers, properties] = root.get_each(["body", "headers", "properties"]);
        let has = |section: Option<Node<'_>>, key| section.and_then(|section| section.get(key)).is_some();
        body.is_some() && (has(headers, "task") || has(properties, "delivery_tag") || has(properties, "body_encoding"))
    }

    /// Whether parsed JSON has the look of a body in protocol 1.
    pub fn is_protocol_1(root: Node<'_>) -> bool {
        ["task", "id"].iter().all(|key| root.get(key).is_some()) && (root.get("args").or(root.get("kwargs"))).is_some()
    }

    /// Parses text that may be kombu's envelope, for [`Self::from_envelope`].
    pub fn parse_envelope(bytes: impl AsRef<[u8]>, limits: &Limits) -> Result<Document> {
        Document::parse(bytes, Dialect::Kombu, wire_depth(limits)).map_err(|e| e.with_consequence(EXITS_AND_LOSES))
    }

    /// Decodes a message from Redis or Service Bus.
    pub fn from_envelope(envelope: Document, limits: &Limits) -> Result<Self> {
        let envelope = Envelope::new(envelope);
        let Some(text) = envelope.body() else {
            return Err(fault("body", "kombu's envelope is a map with the task's body as text here", EXITS_AND_LOSES));
        };
        let body = match envelope.section(Section::Properties).and_then(|all| all.get("body_encoding")?.as_str()) {
            Some("base64") => {
                let mut body = Buffer::with_capacity(text.len() / 4 * 3);
                base64::append_decoded(text.as_bytes(), body.bytes())
                    .map_err(|error| error.within("body").with_consequence(EXITS_AND_LOSES))?;
                body
            }
            _ if !text.trim_start().starts_with(['[', '{']) && base64::decode(text).is_ok() => {
                return Err(fault("properties.body_encoding", "must be base64, since the body is", DROPPED));
            }
            _ => Buffer::copy_of(text.as_bytes()),
        };
        Self::new(Carrier::Kombu(envelope), body, limits)
    }

    /// Decodes a message from RabbitMQ. `properties` and `headers` are maps.
    pub fn from_amqp(body: &[u8], properties: Value, headers: Value, limits: &Limits) -> Result<Self> {
        Self::new(Carrier::Amqp { headers, properties }, Buffer::copy_of(body), limits)
    }

    fn new(carrier: Carrier, mut body: Buffer, limits: &Limits) -> Result<Self> {
        if let (Some(other), path) = carrier.content_type()
            && !other.starts_with(CONTENT_TYPE)
        {
            return Err(fault(path, "only application/json is read, and accepted by a default worker", DROPPED));
        }
        let body = match carrier.get(Section::Headers, "compression").as_ref().map(Value::as_str) {
            None => body,
            Some(Some(ZLIB)) => decompress(body.bytes(), limits).map_err(|error| error.within("body"))?,
            Some(Some("application/x-bz2" | "application/x-lzma" | "application/x-brotli" | "application/zstd")) => {
                return Err(Error::malformed("Crossqueue reads only zlib compression").within("headers.compression"));
            }
            Some(_) => return Err(fault("headers.compression", "not a compression that kombu knows", DROPPED)),
        };
        let body = body.parse(Dialect::Kombu, wire_depth(limits));
        let message = Self { carrier, body: body.map_err(|error| error.within("body").with_consequence(DROPPED))? };
        message.check_shape()?;
        Ok(message)
    }

    fn check_shape(&self) -> Result<()> {
        let root = self.body.root();
        let is_keyed = root.is_map() && (self.protocol() == 1 || root.get("args").is_some());
        if !is_keyed && root.items().is_none_or(|items| items.len() != 3) {
            return Err(fault("body", "must be the list [args, kwargs, embed]", EXITS_AND_PUTS_BACK));
        }
        if self.text("task").is_none() {
            let consequence = if self.field("task").is_some() { EXITS_AND_PUTS_BACK } else { DROPPED };
            return Err(fault(&self.path("task"), "must be the task's name, as text", consequence));
        }
        if self.part(0, "args").is_some_and(|args| args.items().is_none()) {
            return Err(fault("args", "must be a list", RUNS_WRONGLY));
        }
        let is_empty_list = |kwargs: Node<'_>| kwargs.items().is_some_and(|items| items.len() == 0);
        if self.part(1, "kwargs").is_some_and(|kwargs| !kwargs.is_map() && !kwargs.is_null() && !is_empty_list(kwargs))
        {
            return Err(fault("kwargs", "must be a map", DROPPED));
        }
        Ok(())
    }

    /// 2 when the task's name is in the headers, and 1 when everything is in the body.
    pub fn protocol(&self) -> u8 {
        if self.body.root().is_map() && self.carrier.get(Section::Headers, "task").is_none() { 1 } else { 2 }
    }

    fn part(&self, index: usize, key: &str) -> Option<Node<'_>> {
        let root = self.body.root();
        root.items().map_or_else(|| root.get(key), |mut items| items.nth(index))
    }

    /// A header, or in protocol 1 the same key of the body.
    fn field(&self, key: &str) -> Option<Value> {
        self.carrier.get(Section::Headers, key).or_else(|| self.body.root().present(key)?.to_value().ok())
    }

    /// The text of a header such as `root_id`, wherever this protocol keeps it.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.carrier.text(Section::Headers, key).or_else(|| self.body.root().get(key)?.as_str())
    }

    fn path(&self, key: &str) -> String {
        format!("{}.{key}", if self.protocol() == 1 { "body" } else { "headers" })
    }

    /// `callbacks`, `errbacks`, `chain` or `chord`.
    pub(super) fn embedded(&self, key: &str) -> Option<Node<'_>> {
        let root = self.body.root();
        root.items().map_or(Some(root), |mut items| items.nth(2))?.present(key)
    }

    /// The task's name.
    pub fn name(&self) -> &str {
        self.text("task").unwrap_or_default()
    }

    /// The task's id.
    pub fn id(&self) -> Option<&str> {
        self.text("id")
    }

    /// The positional arguments, a list; absent for none.
    pub fn args(&self) -> Option<Node<'_>> {
        self.part(0, "args")
    }

    /// The keyword arguments, a map; absent for none.
    pub fn kwargs(&self) -> Option<Node<'_>> {
        self.part(1, "kwargs").filter(|kwargs| kwargs.is_map())
    }

    /// Streams the positional arguments, as a list.
    pub fn copy_args(&self, sink: &mut impl Sink) -> Result<()> {
        match self.args() {
            Some(args) => args.copy_to(sink),
            None => copy(&&Value::List(Vec::new()), sink, 1),
        }
    }

    /// Streams the keyword arguments, as a map.
    pub fn copy_kwargs(&self, sink: &mut impl Sink) -> Result<()> {
        match self.kwargs() {
            Some(kwargs) => kwargs.copy_to(sink),
            None => copy(&&Value::Map(Vec::new()), sink, 1),
        }
    }

    /// When the task is due.
    pub fn eta(&self) -> Option<Instant> {
        as_instant(&self.field("eta")?)
    }

    /// When the task is no longer wanted.
    pub fn expires(&self) -> Option<Instant> {
        as_instant(&self.field("expires")?)
    }

    /// Whether the sender asked for no result to be stored.
    pub fn ignores_result(&self) -> bool {
        self.field("ignore_result") == Some(Value::Bool(true))
    }

    /// The queue for `rpc://` results.
    pub fn reply_to(&self) -> Option<&str> {
        self.carrier.text(Section::Properties, "reply_to")
    }

    /// All the headers, as a map.
    pub fn headers(&self) -> Result<Value> {
        self.carrier.section(Section::Headers)
    }

    /// All the properties, as a map.
    pub fn properties(&self) -> Result<Value> {
        self.carrier.section(Section::Properties)
    }

    /// Everything but the arguments, as a map.
    pub fn summary(&self) -> Result<Value> {
        let limits = self.field("timelimit").unwrap_or_default();
        let route = self.carrier.get(Section::Properties, "delivery_info").unwrap_or_default();
        let mut entries = vec![
            ("protocol", self.protocol().into()),
            ("task", self.name().into()),
            ("id", self.field("id").into()),
            ("eta", self.eta().into()),
            ("expires", self.expires().into()),
            ("priority", self.carrier.get(Section::Properties, "priority").into()),
            ("timeLimit", limits.items().first().cloned().into()),
            ("softTimeLimit", limits.items().get(1).cloned().into()),
            ("ignoreResult", self.ignores_result().into()),
            ("retriesSoFar", self.field("retries").unwrap_or(0.into())),
            ("shadow", self.field("shadow").into()),
            ("parentId", self.field("parent_id").into()),
            ("rootId", self.field("root_id").into()),
            ("groupId", self.field("group").or_else(|| self.field("taskset")).into()),
            ("groupIndex", self.field("group_index").into()),
            ("exchange", route.get("exchange").cloned().into()),
            ("routingKey", route.get("routing_key").cloned().into()),
        ];
        for (name, key) in [("link", "callbacks"), ("linkError", "errbacks"), ("chain", "chain"), ("chord", "chord")] {
            entries.push((name, self.embedded(key).map(Node::to_value).transpose()?.into()));
        }
        entries.extend([("headers", self.headers()?), ("properties", self.properties()?)]);
        Ok(Value::map(entries))
    }

    /// Streams the map `{args, kwargs}`.
    pub fn copy_data(&self, sink: &mut impl Sink) -> Result<()> {
        sink.begin_map(2)?;
        sink.key("args")?;
        self.copy_args(sink)?;
        sink.key("kwargs")?;
        self.copy_kwargs(sink)?;
        sink.end_map(2)
    }
}

fn decompress(body: &[u8], limits: &Limits) -> Result<Buffer> {
    let (mut plain, limit) = (Buffer::with_capacity(body.len()), limits.max_decompressed_bytes);
    ZlibDecoder::new(body).take(limit as u64 + 1).read_to_end(plain.bytes()).map_err(|_| {
        Error::malformed("not a zlib stream, which is what Celery means by application/x-gzip")
            .with_consequence(DROPPED)
    })?;
    if plain.bytes().len() > limit {
        let why = format!("over {limit} bytes after decompression; raise maxDecompressedBytes");
        return Err(Error::new(ErrorKind::InvalidMessage, why));
    }
    Ok(plain)
}
