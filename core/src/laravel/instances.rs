//! The plain values that stand for the objects in a serialized job.

use jiff::tz::TimeZone;

use super::object::{COLLECTION_CLASS, MODEL_CLASS};
use crate::value::php::{self, Instance};
use crate::value::time::{self, DateTime, Instant};
use crate::value::{Limits, Scalar, Value};
use crate::{Error, Result};

/// The properties of Laravel's own traits. Laravel may write them even when they are not set.
const FRAMEWORK_PROPERTIES: [&str; 16] = [
    "job",
    "connection",
    "queue",
    "chainConnection",
    "chainQueue",
    "chainCatchCallbacks",
    "delay",
    "afterCommit",
    "middleware",
    "chained",
    "batchId",
    "fakeBatch",
    "messageGroup",
    "deduplicator",
    "debounceOwner",
    "uniqueLockOwner",
];

/// A serialized job, read without instantiating anything.
pub(super) struct Command {
    pub class: String,
    pub properties: Vec<(String, Value)>,
}

impl Command {
    /// The jobs in `chained` become `{class, properties}`.
    pub fn read(serialized: &[u8], limits: &Limits) -> Result<Self> {
        let mut command = Self::read_alone(serialized, limits)?;
        if let Some((_, Value::List(links))) = command.properties.iter_mut().find(|(name, _)| name == "chained") {
            for (index, link) in links.iter_mut().enumerate() {
                let Some(serialized) = as_bytes(link) else { continue };
                let job = Self::read_alone(serialized, limits).map_err(|e| e.at_index(index).within("chained"))?;
                *link = object(&job.class, job.properties);
            }
        }
        Ok(command)
    }

    fn read_alone(serialized: &[u8], limits: &Limits) -> Result<Self> {
        let (true, Value::Map(mut parts)) = (serialized.starts_with(b"O:"), php::read(serialized, limits, &stand_in)?)
        else {
            return Err(Error::malformed("is not a serialized job"));
        };
        let (Some((_, Value::Map(mut properties))), Some((_, Value::Text(class)))) = (parts.pop(), parts.pop()) else {
            return Err(Error::malformed("is not a serialized job"));
        };
        properties.retain(|(name, value)| {
            let is_unset = value.is_null()
                || value.as_str() == Some("")
                || matches!(value, Value::List(items) if items.is_empty());
            !(is_unset && FRAMEWORK_PROPERTIES.contains(&name.as_str()))
        });
        Ok(Self { class, properties })
    }
}

/// The bytes of a PHP string.
pub(super) fn as_bytes(value: &Value) -> Option<&[u8]> {
    if let Value::Bytes(bytes) = value { Some(bytes) } else { value.as_str().map(str::as_bytes) }
}

pub(super) fn stand_in(instance: Instance<'_>) -> Value {
    match instance {
        Instance::Enum { class, case } => Value::map([("class", class.into()), ("case", case.into())]),
        Instance::Opaque { class, data } => Value::map([("class", class.into()), ("data", Value::text_or_bytes(data))]),
        Instance::Recursion => Value::map([("recursion", true.into())]),
        Instance::Object { class: "stdClass", properties } => Value::Map(properties),
        Instance::Object { class: MODEL_CLASS, mut properties } => {
            properties
                .retain(|(name, value)| ["class", "id", "connection"].contains(&name.as_str()) && !value.is_null());
            Value::Map(properties)
        }
        Instance::Object { class: COLLECTION_CLASS, properties } => {
            properties.into_iter().find(|(name, _)| name == "items").map(|(_, items)| items).unwrap_or_default()
        }
        Instance::Object { class, properties } => {
            date(&properties).map_or_else(|| object(class, properties), Value::Instant)
        }
    }
}

fn object(class: &str, properties: Vec<(String, Value)>) -> Value {
    Value::map([("class", class.into()), ("properties", Value::Map(properties))])
}

/// Any `DateTimeInterface` has these three properties, whatever its class.
fn date(properties: &[(String, Value)]) -> Option<Instant> {
    let get = |key: &str| properties.iter().find(|(name, _)| name == key).map(|(_, value)| value);
    let (zone_type, local, zone) =
        (get("timezone_type")?.as_int()?, get("date")?.as_str()?, get("timezone")?.as_str()?);
    if zone_type == 1 {
        let Scalar::Instant(instant) = time::parse_date_time(&[local, zone].concat()).ok()? else { return None };
        return Some(instant);
    }
    let local: DateTime = local.parse().ok().filter(|local: &DateTime| local.year() > 0)?;
    let offset = match zone {
        "UTC" | "Z" => 0,
        named => TimeZone::get(named).ok()?.to_zoned_datetime(local).ok()?.offset().seconds(),
    };
    Instant::from_local(local, offset).ok()
}
