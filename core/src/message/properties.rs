use std::borrow::Cow;

use arrayvec::ArrayVec;
use serde::{Deserialize, Deserializer};

use super::table::{self, Cursor};
use crate::value::{Scalar, Sink, Value, options, utf8};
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

/// A property's value.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Field<'a> {
    /// Kept as bytes, since other producers need not send UTF-8.
    Text(Cow<'a, [u8]>),
    Number(u64),
}

/// A message's basic properties, other than its headers. As an option it is a map keyed by [`Property::name`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Properties<'a> {
    /// The flags of those that are set.
    flags: u16,
    /// Their values, in wire order. Few are set, and the others cost nothing to make or drop.
    fields: ArrayVec<Field<'a>, { PLACES.len() }>,
}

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
        self.set(property, field);
        Ok(())
    }

    /// Where the property's value is, or would go.
    #[inline]
    fn index(&self, property: Property) -> usize {
        match self.flags & !(u16::MAX >> property as u16) {
            earlier if earlier == self.flags => self.fields.len(),
            earlier => earlier.count_ones() as usize,
        }
    }

    #[inline]
    fn get(&self, property: Property) -> Option<&Field<'a>> {
        self.has(property).then(|| &self.fields[self.index(property)])
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn set(&mut self, property: Property, field: Field<'a>) {
        match self.index(property) {
            index if self.has(property) => self.fields[index] = field,
            index if index == self.fields.len() => self.fields.push(field),
            index => self.fields.insert(index, field),
        }
        self.flags |= property.flag();
    }

    /// Sets a property that holds text.
    #[inline]
    pub fn set_text(&mut self, property: Property, text: impl Into<Cow<'a, [u8]>>) {
        self.set(property, Field::Text(text.into()));
    }

    /// Sets the delivery mode, the priority or the timestamp.
    #[inline]
    pub fn set_number(&mut self, property: Property, number: u64) {
        self.set(property, Field::Number(number));
    }

    /// Unsets a property.
    pub fn remove(&mut self, property: Property) {
        if self.has(property) {
            self.fields.remove(self.index(property));
            self.flags &= !property.flag();
        }
    }

    /// Takes every property that `other` has, in place of ours.
    pub fn overlay(&mut self, other: &Properties<'a>) {
        other.entries().for_each(|(property, field)| self.set(property, field.clone()));
    }

    /// Whether the property is set.
    #[inline]
    pub fn has(&self, property: Property) -> bool {
        self.flags & property.flag() != 0
    }

    /// A text property as it is on the wire.
    pub fn bytes(&self, property: Property) -> Option<&[u8]> {
        if let Some(Field::Text(bytes)) = self.get(property) { Some(bytes) } else { None }
    }

    /// A text property, if it is set and is UTF-8.
    pub fn text(&self, property: Property) -> Option<&str> {
        utf8(self.bytes(property)?).ok()
    }

    /// The delivery mode, the priority or the timestamp.
    pub fn number(&self, property: Property) -> Option<u64> {
        if let Some(Field::Number(number)) = self.get(property) { Some(*number) } else { None }
    }

    /// The properties that are set, in wire order.
    pub fn iter(&self) -> impl Iterator<Item = Property> {
        let mut flags = self.flags;
        std::iter::from_fn(move || {
            let (property, _) = (*PLACES.get(flags.leading_zeros() as usize)?)?;
            flags ^= property.flag();
            Some(property)
        })
    }

    /// The same, with their values.
    #[inline]
    pub(crate) fn entries(&self) -> impl Iterator<Item = (Property, &Field<'a>)> {
        self.iter().zip(&self.fields)
    }

    /// The properties that are set, as a map. The timestamp is an instant, and text that is not UTF-8 is bytes.
    pub fn to_value(&self) -> Value {
        Value::build(|builder| self.copy_to(builder)).expect("a builder takes any scalar")
    }

    /// Streams what [`Self::to_value`] gives.
    pub fn copy_to(&self, sink: &mut impl Sink) -> Result<()> {
        let len = self.iter().count();
        sink.begin_map(len)?;
        for property in self.iter() {
            sink.key(property.name())?;
            sink.scalar(match (property, self.number(property)) {
                (Property::Timestamp, Some(seconds)) => table::timestamp(seconds),
                (_, Some(number)) => Scalar::Int(number as i64),
                (_, None) => Scalar::text_or_bytes(self.bytes(property).unwrap_or_default()),
            })?;
        }
        sink.end_map(len)
    }

    /// The property flags and list of a content header. `headers` is an encoded table, or empty for none.
    pub(super) fn encode(&self, headers: &[u8]) -> Result<Vec<u8>> {
        let size = |(property, field): (_, &Field<'_>)| match field {
            Field::Text(bytes) => 1 + bytes.len(),
            Field::Number(_) if property == Property::Timestamp => size_of::<u64>(),
            Field::Number(_) => 1,
        };
        // With no room to spare, it becomes `Bytes` without another allocation.
        let mut out = Vec::with_capacity(size_of::<u16>() + headers.len() + self.entries().map(size).sum::<usize>());
        out.extend((self.flags | u16::from(!headers.is_empty()) << (15 - HEADERS_PLACE)).to_be_bytes());
        let mut headers = Some(headers);
        for (property, field) in self.entries() {
            if let Some(headers) = headers.take_if(|_| property as usize > HEADERS_PLACE) {
                out.extend_from_slice(headers);
            }
            match field {
                Field::Text(bytes) => {
                    table::write_short_string(bytes, &mut out).map_err(|error| error.within(property.name()))?
                }
                Field::Number(seconds) if property == Property::Timestamp => out.extend(seconds.to_be_bytes()),
                Field::Number(number) => out.push(*number as u8),
            }
        }
        out.extend_from_slice(headers.unwrap_or_default());
        Ok(out)
    }

    /// The reverse of [`Self::encode`].
    pub(super) fn decode(encoded: &'a [u8]) -> Result<(Self, &'a [u8])> {
        let (mut properties, mut headers, mut cursor) = (Self::default(), &[][..], Cursor(encoded));
        let flags = u16::from_be_bytes(cursor.array()?);
        for place in (0..PLACES.len()).filter(|place| flags & (0x8000 >> place) != 0) {
            let Some((property, _)) = PLACES[place] else {
                let from_length = cursor.0;
                headers = &from_length[..4 + cursor.long_string()?.len()];
                continue;
            };
            let field = match property {
                Property::DeliveryMode | Property::Priority => Field::Number(cursor.array::<1>()?[0].into()),
                Property::Timestamp => Field::Number(u64::from_be_bytes(cursor.array()?)),
                _ => Field::Text(cursor.short_string()?.into()),
            };
            properties.set(property, field);
        }
        Ok((properties, headers))
    }
}

impl<'de> Deserialize<'de> for Properties<'_> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        options::convert(deserializer, Self::from_value)
    }
}
