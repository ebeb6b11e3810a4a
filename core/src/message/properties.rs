use std::borrow::Cow;

use serde::{Deserialize, Deserializer};

use super::table::{self, Cursor};
use crate::value::{Value, options, utf8};
use crate::{Error, Result};

/// One of AMQP's basic properties. Its number is its place on the wire, where the headers take place 2.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "AMQP's own names")]
pub enum Property {
    ContentType = 0,
    ContentEncoding = 1,
    DeliveryMode = 3,
    Priority,
    CorrelationId,
    ReplyTo,
    Expiration,
    MessageId,
    Timestamp,
    Type,
    UserId,
    AppId,
    ClusterId,
}

const HEADERS_PLACE: usize = 2;
const PLACES: [Option<(Property, &str)>; 14] = [
    Some((Property::ContentType, "content_type")),
    Some((Property::ContentEncoding, "content_encoding")),
    None,
    Some((Property::DeliveryMode, "delivery_mode")),
    Some((Property::Priority, "priority")),
    Some((Property::CorrelationId, "correlation_id")),
    Some((Property::ReplyTo, "reply_to")),
    Some((Property::Expiration, "expiration")),
    Some((Property::MessageId, "message_id")),
    Some((Property::Timestamp, "timestamp")),
    Some((Property::Type, "type")),
    Some((Property::UserId, "user_id")),
    Some((Property::AppId, "app_id")),
    Some((Property::ClusterId, "cluster_id")),
];

impl Property {
    /// The name that users see, such as `reply_to`.
    pub fn name(self) -> &'static str {
        PLACES[self as usize].map_or("", |(_, name)| name)
    }

    /// Its bit in the property flags.
    pub(super) fn flag(self) -> u16 {
        0x8000 >> self as u16
    }

    /// The property with this name.
    pub fn named(name: &str) -> Option<Self> {
        PLACES.iter().flatten().find(|(_, known)| *known == name).map(|(property, _)| *property)
    }
}

/// Text is kept as bytes, since other producers need not send UTF-8.
#[derive(Clone, Debug, PartialEq)]
enum Field<'a> {
    Text(Cow<'a, [u8]>),
    Number(u64),
}

/// A message's basic properties, other than its headers. As an option it is a map keyed by [`Property::name`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Properties<'a>([Option<Field<'a>>; 14]);

impl<'a> Properties<'a> {
    /// RabbitMQ closes the channel on a longer time to live: ten years, in milliseconds.
    pub const LONGEST_EXPIRATION: u64 = 315_360_000_000;

    /// Reads what a user gave, refusing what RabbitMQ would close the channel on.
    pub fn from_value(value: Value) -> Result<Self> {
        let mut properties = Self::default();
        for (name, value) in options::into_entries(value)? {
            properties.set_named(&name, value).map_err(|error| error.within(&name))?;
        }
        Ok(properties)
    }

    fn set_named(&mut self, name: &str, value: Value) -> Result<()> {
        let Some(property) = Property::named(name) else {
            let known: Vec<_> = PLACES.iter().flatten().map(|(_, name)| *name).collect();
            return Err(Error::input(format!("unknown property; expected one of {}", known.join(", "))));
        };
        let number = |value: &Value| value.as_int().and_then(|int| u64::try_from(int).ok());
        let refuse = |expected: &str| Error::input(format!("expected {expected}"));
        let field = match (property, value) {
            (_, Value::Null) => return Ok(()),
            (Property::DeliveryMode, value) => Field::Number(
                number(&value).filter(|mode| matches!(mode, 1 | 2)).ok_or_else(|| refuse("1, or 2 for persistent"))?,
            ),
            (Property::Priority, value) => {
                Field::Number(number(&value).filter(|level| *level < 256).ok_or_else(|| refuse("0 to 255"))?)
            }
            (Property::Timestamp, value) => {
                let seconds = if let Value::Instant(instant) = value { instant.unix_seconds().into() } else { value };
                Field::Number(number(&seconds).ok_or_else(|| refuse("an instant from 1970 on, or Unix seconds"))?)
            }
            (Property::Expiration, value) => {
                let millis = number(&value).or_else(|| value.as_str()?.trim().parse().ok());
                let millis = millis.filter(|millis| *millis <= Self::LONGEST_EXPIRATION);
                let millis = millis.ok_or_else(|| refuse("whole milliseconds, from zero to ten years"))?;
                Field::Text(millis.to_string().into_bytes().into())
            }
            (_, Value::Text(text)) => Field::Text(text.into_bytes().into()),
            (_, Value::Bytes(bytes)) => Field::Text(bytes.into()),
            (_, Value::Uuid(uuid)) => Field::Text(uuid.to_string().into_bytes().into()),
            (_, Value::Int(int)) => Field::Text(int.to_string().into_bytes().into()),
            _ => return Err(refuse("text")),
        };
        self.0[property as usize] = Some(field);
        Ok(())
    }

    /// Sets a property that holds text.
    #[inline]
    pub fn set_text(&mut self, property: Property, text: impl Into<Cow<'a, [u8]>>) {
        self.0[property as usize] = Some(Field::Text(text.into()));
    }

    /// Sets the delivery mode, the priority or the timestamp.
    #[inline]
    pub fn set_number(&mut self, property: Property, number: u64) {
        self.0[property as usize] = Some(Field::Number(number));
    }

    /// Unsets a property.
    pub fn remove(&mut self, property: Property) {
        self.0[property as usize] = None;
    }

    /// Takes every property that `other` has, in place of ours.
    pub fn overlay(&mut self, other: &Properties<'a>) {
        for (ours, theirs) in self.0.iter_mut().zip(&other.0).filter(|(_, theirs)| theirs.is_some()) {
            ours.clone_from(theirs);
        }
    }

    /// Whether the property is set.
    pub fn has(&self, property: Property) -> bool {
        self.0[property as usize].is_some()
    }

    /// A text property as it is on the wire.
    pub fn bytes(&self, property: Property) -> Option<&[u8]> {
        if let Some(Field::Text(bytes)) = &self.0[property as usize] { Some(bytes) } else { None }
    }

    /// A text property, if it is set and is UTF-8.
    pub fn text(&self, property: Property) -> Option<&str> {
        utf8(self.bytes(property)?).ok()
    }

    /// The delivery mode, the priority or the timestamp.
    pub fn number(&self, property: Property) -> Option<u64> {
        if let Some(Field::Number(number)) = self.0[property as usize] { Some(number) } else { None }
    }

    /// The properties that are set, in wire order.
    pub fn iter(&self) -> impl Iterator<Item = Property> {
        let mut places = self.0.iter().rev().fold(0u16, |later, field| later << 1 | u16::from(field.is_some()));
        std::iter::from_fn(move || {
            let (property, _) = (*PLACES.get(places.trailing_zeros() as usize)?)?;
            places &= places - 1;
            Some(property)
        })
    }

    /// The properties that are set, as a map. The timestamp is an instant, and text that is not UTF-8 is bytes.
    pub fn to_value(&self) -> Value {
        Value::map(self.iter().map(|property| {
            let value = match (property, self.number(property)) {
                (Property::Timestamp, Some(seconds)) => table::timestamp(seconds),
                (_, Some(number)) => Value::Int(number as i64),
                (_, None) => Value::text_or_bytes(self.bytes(property).unwrap_or_default()),
            };
            (property.name(), value)
        }))
    }

    /// The property flags and list of a content header. `headers` is an encoded table, or empty for none.
    pub(super) fn encode(&self, headers: &[u8]) -> Result<Vec<u8>> {
        let mut out = Vec::with_capacity(headers.len() + 160);
        out.extend_from_slice(&[0, 0]);
        let mut flags = 0u16;
        for (place, field) in self.0.iter().enumerate() {
            match (field, PLACES[place]) {
                (_, None) if !headers.is_empty() => out.extend_from_slice(headers),
                (Some(Field::Text(bytes)), Some((_, name))) => {
                    table::write_short_string(bytes, &mut out).map_err(|error| error.within(name))?;
                }
                (Some(Field::Number(seconds)), Some((Property::Timestamp, _))) => out.extend(seconds.to_be_bytes()),
                (Some(Field::Number(number)), _) => out.push(*number as u8),
                _ => continue,
            }
            flags |= 0x8000 >> place;
        }
        out[..2].copy_from_slice(&flags.to_be_bytes());
        Ok(out)
    }

    /// The reverse of [`Self::encode`].
    pub(super) fn decode(encoded: &'a [u8]) -> Result<(Self, &'a [u8])> {
        let (mut properties, mut headers, mut cursor) = (Self::default(), &[][..], Cursor(encoded));
        let flags = u16::from_be_bytes(cursor.array()?);
        for place in (0..PLACES.len()).filter(|place| flags & (0x8000 >> place) != 0) {
            if place == HEADERS_PLACE {
                let from_length = cursor.0;
                headers = &from_length[..4 + cursor.long_string()?.len()];
                continue;
            }
            properties.0[place] = Some(match PLACES[place] {
                Some((Property::DeliveryMode | Property::Priority, _)) => Field::Number(cursor.array::<1>()?[0].into()),
                Some((Property::Timestamp, _)) => Field::Number(u64::from_be_bytes(cursor.array()?)),
                _ => Field::Text(cursor.short_string()?.into()),
            });
        }
        Ok((properties, headers))
    }
}

impl<'de> Deserialize<'de> for Properties<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        options::convert(deserializer, Self::from_value)
    }
}
