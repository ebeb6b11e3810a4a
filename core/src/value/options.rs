//! Reads options with serde, so that a new one is a field in the core and nothing else.
//!
//! An unknown key is an error, a null counts as absent, and an empty list counts as an empty map, since PHP has only
//! one empty array. A field may be a [`Value`], an [`Instant`] or [`Seconds`].

use std::cell::Cell;
use std::fmt;
use std::time::Duration;

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

use super::time::{self, Instant};
use super::{Limits, Scalar, Source, Value};
use crate::{Error, Result};

/// Reads one options struct from a map.
pub fn read<'a, T: DeserializeOwned>(source: &impl Source<'a>) -> Result<T> {
    from_value(Value::collect(source, Limits::DEEPEST)?)
}

/// Reads one options struct from a map that is already owned.
pub fn from_value<T: DeserializeOwned>(value: Value) -> Result<T> {
    T::deserialize(Reader(value))
}

/// One flat map of options, shared out among several structs.
pub struct OptionMap {
    entries: Vec<(String, Value)>,
    known: Vec<&'static str>,
}

impl OptionMap {
    /// Takes a map of options; null stands for none.
    pub fn new<'a>(source: &impl Source<'a>) -> Result<Self> {
        Self::from_value(Value::collect(source, Limits::DEEPEST)?)
    }

    fn from_value(value: Value) -> Result<Self> {
        let mut entries = into_entries(value)?;
        entries.retain(|(_, value)| !value.is_null());
        Ok(Self { entries, known: Vec::new() })
    }

    /// Reads the struct `T` from the options that it names.
    pub fn take<T: DeserializeOwned>(&mut self) -> Result<T> {
        T::deserialize(self)
    }

    /// Fails if an option is left that no struct took.
    pub fn finish(self) -> Result<()> {
        self.entries.first().map_or(Ok(()), |(unknown, _)| Err(unknown_option(unknown, &self.known)))
    }
}

fn unknown_option(name: &str, known: &[&str]) -> Error {
    Error::input(format!("unknown option; expected one of {}", known.join(", "))).within(name)
}

/// The entries of a map, of PHP's empty array, or of null.
pub fn into_entries(value: Value) -> Result<Vec<(String, Value)>> {
    match value {
        Value::Map(entries) => Ok(entries),
        Value::List(items) if items.is_empty() => Ok(Vec::new()),
        Value::Null => Ok(Vec::new()),
        other => Err(Error::input(format!("expected a map, not {}", other.kind()))),
    }
}

impl<'de> Deserializer<'de> for &mut OptionMap {
    type Error = Error;

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, names: &'static [&'static str], to: V) -> Result<V::Value> {
        self.known.extend(names);
        let taken = self.entries.extract_if(.., |(key, _)| names.contains(&key.as_str()));
        to.visit_map(Entries { rest: taken, current: None })
    }

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value> {
        Err(Error::new(crate::ErrorKind::Internal, "options are taken as structs"))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl de::Error for Error {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self::input(message.to_string())
    }

    // Serde's own wording quotes the value, which may be a password.
    fn invalid_type(_: Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        let expected = match expected.to_string().as_str() {
            "u8" => "a whole number from 0 to 255".into(),
            "u16" | "u32" | "u64" | "usize" => "a whole number, zero or more".into(),
            "i32" | "i64" => "a whole number".into(),
            "f64" => "a number".into(),
            "a string" => "text".into(),
            "a sequence" => "a list".into(),
            other => other.to_owned(),
        };
        Self::input(format!("expected {expected}"))
    }

    fn invalid_value(unexpected: Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::invalid_type(unexpected, expected)
    }

    fn missing_field(name: &'static str) -> Self {
        Self::input("is required").within(name)
    }
}

// Serde's data model has no place for typed values, so a whole `Value` is handed to its visitor on the side.
const WHOLE_VALUE: &str = "$crossqueue::Value";
thread_local!(static HANDED_OVER: Cell<Value> = const { Cell::new(Value::Null) });

struct Reader(Value);

impl<'de> Deserializer<'de> for Reader {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, to: V) -> Result<V::Value> {
        match self.0 {
            Value::Null => to.visit_unit(),
            Value::Bool(flag) => to.visit_bool(flag),
            Value::Int(int) => to.visit_i64(int),
            // Spreadsheets and data frames write 3 as 3.0. A field that takes a float takes an integer too.
            Value::Float(float) if float.fract() == 0.0 && float.abs() < 1e15 => to.visit_i64(float as i64),
            Value::Float(float) => to.visit_f64(float),
            Value::Text(text) => to.visit_string(text),
            Value::Uuid(uuid) => to.visit_string(uuid.to_string()),
            Value::List(items) => to.visit_seq(Items(items.into_iter().enumerate())),
            Value::Map(entries) => to.visit_map(Entries { rest: entries.into_iter(), current: None }),
            other => Err(de::Error::invalid_type(Unexpected::Other(other.kind()), &to)),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, to: V) -> Result<V::Value> {
        if self.0.is_null() { to.visit_none() } else { to.visit_some(self) }
    }

    fn deserialize_map<V: Visitor<'de>>(self, to: V) -> Result<V::Value> {
        Reader(Value::Map(into_entries(self.0)?)).deserialize_any(to)
    }

    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, names: &'static [&'static str], to: V) -> Result<V::Value> {
        let OptionMap { entries, .. } = OptionMap::from_value(self.0)?;
        // A misspelt key explains a missing one, so it is reported first.
        if let Some((unknown, _)) = entries.iter().find(|(key, _)| !names.contains(&key.as_str())) {
            return Err(unknown_option(unknown, names));
        }
        to.visit_map(Entries { rest: entries.into_iter(), current: None })
    }

    fn deserialize_enum<V: Visitor<'de>>(self, _: &str, variants: &'static [&'static str], to: V) -> Result<V::Value> {
        match self.0 {
            Value::Text(name) => to.visit_enum(StrDeserializer::new(&name)),
            Value::Map(entries) if entries.len() == 1 => {
                to.visit_enum(MapAccessDeserializer::new(Entries { rest: entries.into_iter(), current: None }))
            }
            _ => Err(Error::input(format!("expected one of {}", variants.join(", ")))),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, to: V) -> Result<V::Value> {
        if name != WHOLE_VALUE {
            return to.visit_newtype_struct(self);
        }
        HANDED_OVER.set(self.0);
        to.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct identifier ignored_any
    }
}

struct Items(std::iter::Enumerate<std::vec::IntoIter<Value>>);

impl<'de> de::SeqAccess<'de> for Items {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let read = |(index, item)| seed.deserialize(Reader(item)).map_err(|error| error.at_index(index));
        self.0.next().map(read).transpose()
    }
}

struct Entries<I> {
    rest: I,
    current: Option<(String, Value)>,
}

impl<'de, I: Iterator<Item = (String, Value)>> de::MapAccess<'de> for Entries<I> {
    type Error = Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.current = self.rest.next();
        self.current.as_ref().map(|(key, _)| seed.deserialize(StrDeserializer::new(key))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        let (key, value) = self.current.take().unwrap_or_default();
        seed.deserialize(Reader(value)).map_err(|error| error.within(&key))
    }
}

/// Works with this module's reader only.
impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Whole;
        impl Visitor<'_> for Whole {
            type Value = Value;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a Crossqueue value")
            }

            fn visit_unit<E>(self) -> Result<Value, E> {
                Ok(HANDED_OVER.take())
            }
        }
        deserializer.deserialize_newtype_struct(WHOLE_VALUE, Whole)
    }
}

/// Deserializes a field through a conversion from its [`Value`].
pub fn convert<'de, D: Deserializer<'de>, T>(from: D, to: impl FnOnce(Value) -> Result<T>) -> Result<T, D::Error> {
    to(Value::deserialize(from)?).map_err(de::Error::custom)
}

/// Takes an instant, or ISO 8601 text with an offset.
impl<'de> Deserialize<'de> for Instant {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        convert(deserializer, |value| match value {
            Value::Instant(instant) => Ok(instant),
            Value::Text(text) => match time::parse_date_time(text.trim())? {
                Scalar::Instant(instant) => Ok(instant),
                _ => Err(Error::input("the time has no zone; add an offset such as Z or +02:00")),
            },
            other => Err(Error::input(format!("expected an instant, not {}", other.kind()))),
        })
    }
}

/// A duration, given as a number of seconds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Seconds(pub Duration);

impl Seconds {
    /// A whole number of seconds.
    pub const fn whole(seconds: u64) -> Self {
        Self(Duration::from_secs(seconds))
    }

    /// Refuses a negative duration. One too long to matter is cut to a century, so that clocks can add it.
    pub fn new(seconds: f64) -> Result<Self> {
        const CENTURY: f64 = 3_155_760_000.0;
        if seconds >= 0.0 {
            return Ok(Self(Duration::from_micros((seconds.min(CENTURY) * 1e6).round() as u64)));
        }
        Err(Error::input("expected a number of seconds, zero or more"))
    }
}

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::new(f64::deserialize(deserializer)?).map_err(de::Error::custom)
    }
}

impl From<Seconds> for Value {
    fn from(Seconds(duration): Seconds) -> Self {
        if duration.subsec_nanos() == 0 { Self::Int(duration.as_secs() as i64) } else { duration.as_secs_f64().into() }
    }
}
