//! What a user can say about one job.

use std::time::Duration;

use serde::{Deserialize, Deserializer};

use crate::message::Properties;
use crate::value::options::{self, Seconds};
use crate::value::time::Instant;
use crate::value::{Source, Value};
use crate::{Error, Result};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct JobOptions {
    pub id: Option<String>,
    pub queue: Option<String>,
    pub exchange: Option<String>,
    pub routing_key: Option<String>,
    pub delay: Option<Delay>,
    pub tries: Option<u32>,
    pub backoff: Option<Backoff>,
    pub timeout: Option<Seconds>,
    pub max_exceptions: Option<u32>,
    pub fail_on_timeout: Option<bool>,
    pub retry_until: Option<Instant>,
    pub priority: Option<u8>,
    pub encrypted: bool,
    pub date_class: Option<String>,
    pub delete_when_missing_models: Option<bool>,
    pub chain_connection: Option<String>,
    pub headers: Value,
    pub message_properties: Properties<'static>,
}

/// What a later job of a chain can say. PHP dispatches that job, and takes every other setting from its class.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct LinkOptions {
    pub queue: Option<String>,
    pub delay: Option<Delay>,
    pub encrypted: bool,
    pub date_class: Option<String>,
}

/// Reads the `options` part of a description.
pub(super) fn read<'a, T: Default + serde::de::DeserializeOwned>(source: Option<impl Source<'a>>) -> Result<T> {
    source.map_or_else(|| Ok(T::default()), |source| options::read(&source).map_err(|error| error.within("options")))
}

/// Laravel counts in whole seconds, and takes zero for "none", so a fraction rounds up.
pub(super) fn whole_seconds(duration: Duration) -> i64 {
    duration.as_secs() as i64 + i64::from(duration.subsec_nanos() > 0)
}

/// When a job becomes available: after some seconds, or at an instant.
#[derive(Clone, Copy)]
pub(super) enum Delay {
    For(Duration),
    Until(Instant),
}

impl Delay {
    pub fn counted_from(self, now: Instant) -> Duration {
        match self {
            Self::For(duration) => duration,
            Self::Until(instant) => instant.since(now),
        }
    }
}

impl<'de> Deserialize<'de> for Delay {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        options::convert(deserializer, |value| match value {
            Value::Int(_) | Value::Float(_) => options::from_value(value).map(|Seconds(delay)| Self::For(delay)),
            Value::Instant(_) | Value::Text(_) => options::from_value(value).map(Self::Until),
            other => Err(Error::input(format!("expected seconds or an instant, not {}", other.kind()))),
        })
    }
}

/// The seconds to wait before each retry, joined by commas: a worker fails on a list.
pub(super) struct Backoff(pub String);

impl<'de> Deserialize<'de> for Backoff {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        options::convert(deserializer, |value| {
            let waits: Vec<Seconds> = match value {
                Value::List(_) => options::from_value(value)?,
                single => vec![options::from_value(single)?],
            };
            let waits: Vec<_> = waits.iter().map(|Seconds(wait)| whole_seconds(*wait).to_string()).collect();
            Ok(Self(waits.join(",")))
        })
    }
}
