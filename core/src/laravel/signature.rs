//! The signature that tells the app's own jobs, and those of a producer that has its key, from anyone else's.
//!
//! It covers what a payload means to PHP, not its bytes, since `queue:retry` decodes and re-encodes the JSON.

use hmac::Mac;

use super::PHP_JSON_DEPTH;
use super::key::{AppKey, HmacSha256};
use crate::value::json::{Dialect, Document, Node};
use crate::value::{Scalar, Source, View, base64};
use crate::{Error, Result};

pub(super) const SIGNATURE_KEY: &str = "crossqueueSignature";

/// The keys that a retry or the driver rewrites. None of them names code or reaches `unserialize`.
const UNSIGNED_KEYS: [&str; 6] = ["uuid", "id", "attempts", "retryUntil", "crossqueue", SIGNATURE_KEY];

/// Adds a signature to a payload.
pub(super) fn sign(mut payload: Vec<u8>, key: &AppKey) -> Result<Vec<u8>> {
    let document = Document::parse(&payload, Dialect::Php, PHP_JSON_DEPTH)?;
    if document.root().get("job").is_none() {
        return Err(Error::input("only a job's payload can be signed"));
    }
    let signature = base64::encode(&digest(document.root(), key).finalize().into_bytes());
    payload.truncate(payload.trim_ascii_end().len() - 1);
    payload.extend_from_slice(format!(r#","{SIGNATURE_KEY}":"{signature}"}}"#).as_bytes());
    Ok(payload)
}

/// Whether a payload was signed with one of `keys`, and has not been changed since.
pub(super) fn verify(payload: Node<'_>, keys: &[AppKey]) -> bool {
    let claimed = payload.get(SIGNATURE_KEY).and_then(|text| base64::decode(text.as_str()?).ok());
    claimed.is_some_and(|claimed| keys.iter().any(|key| digest(payload, key).verify_slice(&claimed).is_ok()))
}

fn digest(payload: Node<'_>, key: &AppKey) -> HmacSha256 {
    let mut mac = key.signer();
    let signed = payload.entries().into_iter().flatten().filter(|(name, _)| !UNSIGNED_KEYS.contains(name));
    feed_entries(signed.collect(), &mut mac);
    mac
}

fn feed_word(tag: u8, word: u64, mac: &mut HmacSha256) {
    let mut bytes = [tag; 9];
    bytes[1..].copy_from_slice(&word.to_be_bytes());
    mac.update(&bytes);
}

fn feed_text(text: &str, mac: &mut HmacSha256) {
    feed_word(b's', text.len() as u64, mac);
    mac.update(text.as_bytes());
}

/// Shorter keys come first, so that a map with the keys 0, 1, 2… reads as the list that PHP takes it for.
fn feed_entries(mut entries: Vec<(&str, Node<'_>)>, mac: &mut HmacSha256) {
    entries.sort_by_key(|(key, _)| (key.len(), *key));
    feed_word(b'a', entries.len() as u64, mac);
    for (key, value) in entries {
        feed_text(key, mac);
        feed(value, mac);
    }
}

fn feed(node: Node<'_>, mac: &mut HmacSha256) {
    const INTEGERS: std::ops::Range<f64> = i64::MIN as f64..i64::MAX as f64;
    match node.view() {
        Ok(View::Map(_)) => feed_entries(node.entries().into_iter().flatten().collect(), mac),
        Ok(View::List(items)) => {
            feed_word(b'a', items.len() as u64, mac);
            for (index, item) in items.enumerate() {
                feed_text(itoa::Buffer::new().format(index), mac);
                feed(item, mac);
            }
        }
        Ok(View::Scalar(Scalar::Text(text))) => feed_text(text, mac),
        Ok(View::Scalar(Scalar::Bool(flag))) => feed_word(b'b', flag.into(), mac),
        Ok(View::Scalar(Scalar::Int(int))) => feed_word(b'i', int as u64, mac),
        // PHP writes 1.0 as 1.
        Ok(View::Scalar(Scalar::Float(float))) if float.fract() == 0.0 && INTEGERS.contains(&float) => {
            feed_word(b'i', float as i64 as u64, mac);
        }
        Ok(View::Scalar(Scalar::Float(float))) => feed_word(b'd', float.to_bits(), mac),
        Ok(View::Scalar(Scalar::BigInt(digits))) => feed_word(b'd', digits.parse().map_or(0, f64::to_bits), mac),
        _ => feed_word(b'N', 0, mac),
    }
}
