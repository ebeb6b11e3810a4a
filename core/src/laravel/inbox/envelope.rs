//! The form in which a job waits for its next attempt, or lies in `failed_jobs`. `docs/laravel-envelope.md` has the
//! format. Rows outlive releases, so every version that was ever written must go on opening.

use hmac::Mac;
use serde::Deserialize;

use super::settings::count;
use crate::laravel::key::{AppKey, HmacSha256};
use crate::laravel::signature::SIGNATURE_KEY;
use crate::message::{Bytes, Context, Message, Property};
use crate::value::json::{Dialect, Node, Writer};
use crate::value::{Limits, Sink, Source, Value, base64, copy};
use crate::{Error, Result};

/// It names no class that exists, so an envelope that strays onto a stock connection fails and stays whole.
pub(super) const HANDLER: &str = r"Crossqueue\Laravel\Envelope@open";
const SECTION: &str = "crossqueue";
const VERSION: i64 = 1;

/// A message as its producer sent it.
#[derive(Clone)]
pub struct Original {
    /// The body, properties and headers.
    pub message: Message,
    /// The exchange that it was published to.
    pub exchange: Vec<u8>,
    /// Its routing key; on Redis, the key of its list.
    pub routing_key: Vec<u8>,
}

/// What has happened to a job so far.
#[derive(Clone, Default)]
pub(super) struct History {
    pub uuid: Option<String>,
    /// How many attempts have ended.
    pub attempts: u32,
    pub retry_until: Option<i64>,
    /// How many of the latest attempts in a row their worker died in.
    pub deaths: u32,
    /// It was redelivered once with no way to tell whether it had started, and that was not counted.
    pub suspected: bool,
    /// The exception of a failure that `failed_jobs` has not taken yet, and how often that was tried.
    pub unrecorded: Option<(String, u32)>,
    /// Its `user_id` comes from an envelope that anyone could have written, not from the broker.
    pub unproven: bool,
    /// It came in an envelope that holds its body as a string.
    pub wrapped: bool,
}

/// What PHP has learnt about a job, for its envelope.
#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Amendment {
    /// Another uuid, when `failed_jobs` already has the job's own.
    pub uuid: Option<String>,
    /// The name that the job is shown under.
    pub display_name: Option<String>,
    /// The deadline that a routed class gave at its first attempt, in Unix seconds.
    pub retry_until: Option<i64>,
    /// Whether the worker is dying before the job could be built.
    pub interrupted: bool,
}

fn number(node: Option<Node<'_>>) -> u32 {
    node.and_then(count).map_or(0, |count| count.min(i32::MAX.into()) as u32)
}

/// The history that any Laravel payload has.
pub(super) fn stock_history(payload: Node<'_>) -> History {
    let is_fit = |uuid: &&str| (1..=255).contains(&uuid.len()) && !uuid.contains(char::is_control);
    let uuid = payload.get("uuid").and_then(Node::as_str).filter(is_fit).map(Into::into);
    History { uuid, attempts: number(payload.get("attempts")), ..History::default() }
}

/// Reads the history in a payload, and the original message if the payload is an envelope. `body` is the body of
/// that message when the payload itself is the job.
pub(super) fn open(payload: Node<'_>, body: Option<&Bytes>, keys: &[AppKey]) -> Result<(History, Option<Original>)> {
    let mut history = stock_history(payload);
    let Some(section) = payload.get(SECTION).filter(|section| section.is_map()) else { return Ok((history, None)) };
    if section.get("version").and_then(Node::as_int) != Some(VERSION) {
        return Err(Error::malformed("the envelope is from a later release of Crossqueue; upgrade this worker"));
    }
    let damaged = || Error::malformed("the envelope is damaged");
    let part = |name| read_bytes(section.get(name)).ok_or_else(damaged);
    let body = match body {
        Some(body) => body.clone(),
        None => read_bytes(payload.get("data").and_then(|data| data.get("body"))).ok_or_else(damaged)?.into(),
    };
    let properties = section.get("properties").and_then(|text| base64::decode(text.as_str()?).ok());
    let message = Message::from_wire(body, properties.ok_or_else(damaged)?.into());
    let original = Original { message, exchange: part("exchange")?, routing_key: part("routingKey")? };
    let flag = |name| section.get(name).and_then(Node::as_bool) == Some(true);
    // `queue:retry` zeroes the attempts, and the job then starts afresh.
    history.retry_until = payload.get("retryUntil").and_then(count).filter(|_| history.attempts > 0);
    history.deaths = number(section.get("deaths")).max(flag("interrupted").into());
    history.suspected = flag("suspected");
    history.unrecorded = section
        .get("unrecorded")
        .and_then(|failure| Some((failure.get("exception")?.as_str()?.into(), number(failure.get("tries")))));
    let claimed = section.get("proof").and_then(|text| base64::decode(text.as_str()?).ok()).unwrap_or_default();
    let is_proven = |key| proof(&original, payload, key).verify_slice(&claimed).is_ok();
    history.unproven = has_user_id(&original) && !keys.iter().any(is_proven);
    Ok((history, Some(original)))
}

/// All that an envelope holds.
pub(super) struct Contents<'a> {
    pub original: &'a Original,
    pub history: &'a History,
    pub display_name: &'a str,
    pub key: Option<&'a AppKey>,
}

impl Contents<'_> {
    /// An envelope around any message. Its body is a string in it, which nothing will re-encode or unserialize.
    pub fn wrap(&self) -> Result<Vec<u8>> {
        let own = [
            ("displayName", self.display_name.into()),
            ("job", HANDLER.into()),
            ("data", Value::map([("body", write_bytes(self.original.message.body()))])),
            ("retryUntil", self.history.retry_until.into()),
        ];
        self.write(own.iter().map(|(key, value)| (*key, value)), self.original.message.body())
    }

    /// A trusted object job stays the payload that it is, for `queue:retry` and other tools to read.
    pub fn annotate(&self, payload: Node<'_>) -> Result<Vec<u8>> {
        let entries = payload.entries().into_iter().flatten();
        self.write(entries.filter(|(key, _)| !["uuid", "attempts", SECTION].contains(key)), job_signature(payload))
    }

    fn write<'v, S: Source<'v>>(
        &self,
        entries: impl Iterator<Item = (&'v str, S)>,
        identity: &[u8],
    ) -> Result<Vec<u8>> {
        let (original, history) = (self.original, self.history);
        let unrecorded = history.unrecorded.as_ref();
        let key = self.key.filter(|_| has_user_id(original) && !history.unproven);
        let mut section = vec![
            ("version", VERSION.into()),
            // Redis's sorted sets would fold two equal envelopes into one.
            ("nonce", base64::encode(&Context::new(None).random()[..9]).into()),
            ("exchange", write_bytes(&original.exchange)),
            ("routingKey", write_bytes(&original.routing_key)),
            ("properties", base64::encode(original.message.encoded_properties()).into()),
            ("proof", key.map(|key| base64::encode(&bind(original, identity, key).finalize().into_bytes())).into()),
            ("interrupted", (history.deaths > 0).then_some(true).into()),
            ("deaths", (history.deaths > 1).then_some(history.deaths).into()),
            ("suspected", history.suspected.then_some(true).into()),
            (
                "unrecorded",
                unrecorded
                    .map(|(text, tries)| Value::map([("exception", text.as_str().into()), ("tries", (*tries).into())]))
                    .into(),
            ),
        ];
        section.retain(|(_, value)| !value.is_null());
        let mut out = Writer::new(Dialect::Php, usize::MAX);
        out.begin_map(0)?;
        out.key("uuid")?;
        copy(&&Value::from(history.uuid.clone()), &mut out, 0)?;
        for (key, value) in entries {
            out.key(key)?;
            copy(&value, &mut out, Limits::DEEPEST)?;
        }
        for (key, value) in [("attempts", history.attempts.into()), (SECTION, Value::map(section))] {
            out.key(key)?;
            copy(&&value, &mut out, 2)?;
        }
        out.end_map(0)?;
        Ok(out.finish())
    }
}

fn has_user_id(original: &Original) -> bool {
    original.message.properties().is_ok_and(|properties| properties.has(Property::UserId))
}

fn job_signature(payload: Node<'_>) -> &[u8] {
    payload.get(SIGNATURE_KEY).and_then(Node::as_str).unwrap_or_default().as_bytes()
}

fn proof(original: &Original, payload: Node<'_>, key: &AppKey) -> HmacSha256 {
    let is_wrapped = payload.get("job").and_then(Node::as_str) == Some(HANDLER);
    bind(original, if is_wrapped { original.message.body() } else { job_signature(payload) }, key)
}

/// RabbitMQ vouches for `user_id`, so a handler may rely on it. This ties it to its message inside an envelope.
fn bind(original: &Original, identity: &[u8], key: &AppKey) -> HmacSha256 {
    let properties = original.message.encoded_properties();
    let mac = key.signer().chain_update(b"user").chain_update((properties.len() as u64).to_be_bytes());
    mac.chain_update(properties).chain_update(identity)
}

/// Text stays readable in `failed_jobs`; anything else is `{"base64": …}`.
fn write_bytes(bytes: &[u8]) -> Value {
    simdutf8::basic::from_utf8(bytes)
        .map_or_else(|_| Value::map([("base64", base64::encode(bytes).into())]), Into::into)
}

fn read_bytes(node: Option<Node<'_>>) -> Option<Vec<u8>> {
    node?.as_str().map(Into::into).or_else(|| base64::decode(node?.get("base64")?.as_str()?).ok())
}
