use std::fmt;

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Deserializer};
use sha2::Sha256;

use crate::value::base64;
use crate::{Error, Result};

pub(super) type HmacSha256 = Hmac<Sha256>;

/// A Laravel app's `APP_KEY`, which encrypts jobs, and the key derived from it, which signs them.
#[derive(Clone)]
pub struct AppKey {
    bytes: Vec<u8>,
    authenticator: HmacSha256,
    signer: HmacSha256,
}

impl AppKey {
    /// Reads the key as `.env` holds it: `base64:…`, or the bytes themselves.
    pub fn parse(typed: &str) -> Result<Self> {
        let text = typed.trim();
        let text = ['"', '\''].iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(text);
        let bytes = match text.strip_prefix("base64:") {
            Some(encoded) => base64::decode(encoded).unwrap_or_default(),
            // The value with its variable's name, or without its prefix, would sign every job wrongly.
            None if text.starts_with("APP_KEY=") || (text.len() == 44 && text.ends_with('=')) => Vec::new(),
            None => text.into(),
        };
        if bytes.is_empty() {
            return Err(Error::configuration("expected the whole value of the app's APP_KEY, from base64: on"));
        }
        let derived = hmac(&bytes).chain_update(b"crossqueue job signature, version 1").finalize().into_bytes();
        Ok(Self { authenticator: hmac(&bytes), signer: hmac(&derived), bytes })
    }

    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// For the `mac` of an encrypted value.
    pub(super) fn authenticator(&self) -> HmacSha256 {
        self.authenticator.clone()
    }

    pub(super) fn signer(&self) -> HmacSha256 {
        self.signer.clone()
    }
}

fn hmac(key: &[u8]) -> HmacSha256 {
    HmacSha256::new_from_slice(key).expect("HMAC takes a key of any length")
}

impl fmt::Debug for AppKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("AppKey")
    }
}

impl<'de> Deserialize<'de> for AppKey {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}
