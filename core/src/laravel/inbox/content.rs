//! Tells what a message is.

use std::io::Read;

use flate2::read::{MultiGzDecoder, ZlibDecoder};

use crate::celery::TaskMessage;
use crate::laravel::PHP_JSON_DEPTH;
use crate::message::{Bytes, Message, Property};
use crate::value::json::{Dialect, Document, Node};
use crate::value::{Limits, Value};
use crate::{Error, Result};

pub(super) enum Content {
    /// A Laravel payload: JSON that names a job.
    Payload(Document),
    /// A Celery task.
    Task(Box<TaskMessage>),
    /// Any other JSON.
    Json(Document),
    /// Text or bytes.
    Raw(Bytes),
    /// What cannot be decoded, with the task to answer if it is one.
    Unreadable(Error, Option<Box<TaskMessage>>),
}

impl Content {
    pub fn of(message: &Message, limits: &Limits) -> Self {
        Self::read(message, limits).unwrap_or_else(|error| Self::Unreadable(error, None))
    }

    fn read(message: &Message, limits: &Limits) -> Result<Self> {
        let (properties, headers) = (message.properties()?, message.headers(limits.max_depth)?);
        let from_amqp = |headers: Value| {
            let task = TaskMessage::from_amqp(message.body(), properties.to_value(), headers.clone(), limits);
            Self::task(task, || Ok((properties.to_value(), headers)), limits)
        };
        if ["task", "id"].iter().all(|name| headers.get(name).and_then(Value::as_str).is_some()) {
            return Ok(from_amqp(headers));
        }
        let body = inflate(message.body(), properties.text(Property::ContentEncoding), limits)?;
        let text = body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&body);
        let is_declared_json = properties.text(Property::ContentType).is_some_and(is_json_type);
        // Many clients label JSON as text, or not at all; but the text "007" or "true" is not taken for a value.
        if !is_declared_json && !matches!(text.trim_ascii_start().first(), Some(b'{' | b'[')) {
            return Ok(Self::Raw(body));
        }
        let document = match Document::parse(text, Dialect::Plain, (limits.max_depth + 1).min(PHP_JSON_DEPTH)) {
            Ok(document) => document,
            Err(error) if is_declared_json || mentions_job(text) => return Err(error.within("body")),
            Err(_) => return Ok(Self::Raw(body)),
        };
        let root = document.root();
        Ok(match () {
            () if names_job(root) => Self::Payload(document),
            () if TaskMessage::is_protocol_1(root) => from_amqp(headers),
            () if TaskMessage::is_envelope(root) => {
                let section = |name| root.get(name).map_or(Ok(Value::Null), Node::to_value);
                let sections = section("properties").and_then(|properties| Ok((properties, section("headers")?)));
                Self::task(TaskMessage::from_envelope(document, limits), || sections, limits)
            }
            () => Self::Json(document),
        })
    }

    /// A task whose body cannot be read, a pickled one say, still has a caller who waits for its failure.
    fn task(
        decoded: Result<TaskMessage>,
        properties_and_headers: impl FnOnce() -> Result<(Value, Value)>,
        limits: &Limits,
    ) -> Self {
        let without_body = || {
            let (properties, headers) = properties_and_headers()?;
            let keep = |map: &Value, keys: &[&str]| Value::map(keys.iter().map(|k| (*k, map.get(k).cloned().into())));
            let (properties, headers) = (keep(&properties, &["reply_to"]), keep(&headers, &["task", "id"]));
            TaskMessage::from_amqp(b"[[],{},{}]", properties, headers, limits)
        };
        match decoded {
            Ok(task) => Self::Task(Box::new(task)),
            Err(error) => Self::Unreadable(error, without_body().ok().map(Box::new)),
        }
    }
}

fn is_json_type(content_type: &str) -> bool {
    let essence = content_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    essence.ends_with("/json") || essence.ends_with("+json")
}

/// `{"job": "plumber"}` is data, but with a `data` key or the look of a PHP name it is meant as a Laravel job.
fn names_job(root: Node<'_>) -> bool {
    root.get("job").and_then(Node::as_str).is_some_and(|job| root.get("data").is_some() || job.contains(['@', '\\']))
}

/// A damaged payload must not reach a fallback as if it were text.
fn mentions_job(text: &[u8]) -> bool {
    text.trim_ascii_start().starts_with(b"{") && text.windows(5).any(|window| window == b"\"job\"")
}

fn inflate(body: &Bytes, content_encoding: Option<&str>, limits: &Limits) -> Result<Bytes> {
    const GZIP_START: [u8; 3] = [0x1f, 0x8b, 8];
    let is_encoded_as = |name: &str| content_encoding.is_some_and(|encoding| encoding.to_lowercase().contains(name));
    let decoder: Box<dyn Read> = match () {
        () if body.starts_with(&GZIP_START) => Box::new(MultiGzDecoder::new(&body[..])),
        () if ["gzip", "deflate", "zlib"].into_iter().any(is_encoded_as) => Box::new(ZlibDecoder::new(&body[..])),
        () => return Ok(body.clone()),
    };
    let (mut plain, limit) = (Vec::new(), limits.max_decompressed_bytes);
    let read = decoder.take((limit as u64).saturating_add(1)).read_to_end(&mut plain);
    match read {
        Err(_) => Err(Error::malformed("the compressed stream is damaged or cut short").within("body")),
        Ok(len) if len > limit => {
            Err(Error::malformed(format!("over {limit} bytes after decompression; raise max_decompressed_bytes")))
        }
        Ok(_) => Ok(plain.into()),
    }
}
