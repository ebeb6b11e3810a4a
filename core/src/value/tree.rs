use std::{iter, slice};

use uuid::Uuid;

use super::time::{Date, DateTime, Instant, Time};
use super::{Key, Limits, ObjectKind, Scalar, Sink, Source, View, copy};
use crate::Result;

/// An owned value. The variants mean what those of [`Scalar`] and [`View`] mean.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "documented on Scalar and View")]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    BigInt(String),
    Float(f64),
    Text(String),
    Decimal(String),
    Instant(Instant),
    Date(Date),
    Time(Time),
    DateTime(DateTime),
    Uuid(Uuid),
    Bytes(Vec<u8>),
    List(Vec<Value>),
    Map(Vec<(String, Value)>),
    Object(ObjectKind, Box<Value>),
}

impl Value {
    /// Copies a user's source, with the checks of [`copy`]. It stops at 64 MiB, since a small value that holds the same
    /// list many times over can expand without end.
    pub fn collect<'a>(source: &impl Source<'a>, max_depth: usize) -> Result<Self> {
        let mut builder = Builder { most_bytes: Some(64 << 20), ..Builder::default() };
        copy(source, &mut builder, max_depth)?;
        Ok(builder.finished)
    }

    /// The value that `write` streams.
    pub fn build(write: impl FnOnce(&mut Builder) -> Result<()>) -> Result<Self> {
        let mut builder = Builder::default();
        write(&mut builder)?;
        Ok(builder.finished)
    }

    /// A map of the given entries, in order.
    pub fn map<K: Into<String>>(entries: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    /// A list of the given items.
    pub fn list(items: impl IntoIterator<Item = impl Into<Value>>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    /// Text when `bytes` are UTF-8, and bytes when they are not.
    pub fn text_or_bytes(bytes: &[u8]) -> Self {
        Scalar::text_or_bytes(bytes).into()
    }

    /// A map's value for `key`, unless it is absent or null. As in JSON, the last of two equal keys wins.
    pub fn get(&self, key: &str) -> Option<&Value> {
        self.entries().iter().rfind(|(name, _)| name == key).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    /// The entries of a map; none for anything else.
    pub fn entries(&self) -> &[(String, Value)] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> &[Value] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// Whether this is null.
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The text, if this is text.
    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    /// The integer, if this is one that fits 64 bits.
    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(int) = self { Some(*int) } else { None }
    }

    /// What kind of value this is, for error messages: "a list", "text".
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::BigInt(_) => "an integer",
            Self::Float(_) => "a float",
            Self::Text(_) => "text",
            Self::Decimal(_) => "a decimal",
            Self::Instant(_) => "an instant",
            Self::Date(_) | Self::Time(_) | Self::DateTime(_) => "a date or time with no zone",
            Self::Uuid(_) => "a UUID",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
            Self::Object(..) => "a PHP object",
        }
    }
}

macro_rules! value_from {
    ($($from:ty => $variant:ident),*) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}
value_from!(bool => Bool, u8 => Int, i32 => Int, u32 => Int, i64 => Int, f64 => Float, &str => Text, String => Text);
value_from!(Instant => Instant, Uuid => Uuid, Vec<Value> => List);

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

type Entry = (String, Value);

fn keyed((key, value): &Entry) -> (Key<'_>, &Value) {
    (Key::Text(key), value)
}

impl<'a> Source<'a> for &'a Value {
    type Items = slice::Iter<'a, Value>;
    type Entries = iter::Map<slice::Iter<'a, Entry>, fn(&'a Entry) -> (Key<'a>, &'a Value)>;

    fn view(&self) -> Result<View<'a, Self>> {
        Ok(View::Scalar(match *self {
            Value::List(items) => return Ok(View::List(items.iter())),
            Value::Map(entries) => return Ok(View::Map(entries.iter().map(keyed as fn(_) -> _))),
            Value::Object(kind, description) => return Ok(View::Object(*kind, description)),
            Value::Null => Scalar::Null,
            Value::Bool(flag) => Scalar::Bool(*flag),
            Value::Int(int) => Scalar::Int(*int),
            Value::BigInt(digits) => Scalar::BigInt(digits.into()),
            Value::Float(float) => Scalar::Float(*float),
            Value::Text(text) => Scalar::Text(text),
            Value::Decimal(text) => Scalar::Decimal(text.into()),
            Value::Instant(instant) => Scalar::Instant(*instant),
            Value::Date(date) => Scalar::Date(*date),
            Value::Time(time) => Scalar::Time(*time),
            Value::DateTime(local) => Scalar::DateTime(*local),
            Value::Uuid(uuid) => Scalar::Uuid(*uuid),
            Value::Bytes(bytes) => Scalar::Bytes(bytes),
        }))
    }
}

/// The [`Sink`] of [`Value::build`].
#[derive(Default)]
pub struct Builder {
    open: Vec<Value>,
    finished: Value,
    bytes: usize,
    most_bytes: Option<usize>,
}

impl Builder {
    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.bytes += size_of::<Value>() + bytes;
        self.most_bytes.filter(|most| self.bytes > *most).map_or(Ok(()), |most| Err(Limits::too_large(most)))
    }

    fn add(&mut self, value: Value) -> Result<()> {
        self.charge(match &value {
            Value::Text(text) | Value::BigInt(text) | Value::Decimal(text) => text.len(),
            Value::Bytes(bytes) => bytes.len(),
            _ => 0,
        })?;
        match self.open.last_mut() {
            Some(Value::List(items)) => items.push(value),
            Some(Value::Map(entries)) => entries.last_mut().expect("a key comes before its value").1 = value,
            _ => self.finished = value,
        }
        Ok(())
    }
}

impl Sink for Builder {
    fn scalar(&mut self, scalar: Scalar<'_>) -> Result<()> {
        self.add(scalar.into())
    }

    fn begin_list(&mut self, len: usize) -> Result<()> {
        self.open.push(Value::List(Vec::with_capacity(len)));
        Ok(())
    }

    fn end_list(&mut self) -> Result<()> {
        let ended = self.open.pop().unwrap_or_default();
        self.add(ended)
    }

    fn begin_map(&mut self, len: usize) -> Result<()> {
        self.open.push(Value::Map(Vec::with_capacity(len)));
        Ok(())
    }

    fn key(&mut self, key: &str) -> Result<()> {
        if let Some(Value::Map(entries)) = self.open.last_mut() {
            entries.push((key.to_owned(), Value::Null));
        }
        self.charge(key.len())
    }

    fn end_map(&mut self, _len: usize) -> Result<()> {
        self.end_list()
    }

    fn object<'a>(&mut self, kind: ObjectKind, description: &impl Source<'a>, max_depth: usize) -> Result<()> {
        let around = std::mem::take(&mut self.open);
        copy(description, self, max_depth)?;
        self.open = around;
        let description = std::mem::take(&mut self.finished);
        self.add(Value::Object(kind, Box::new(description)))
    }
}
