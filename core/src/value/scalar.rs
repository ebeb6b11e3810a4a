use std::borrow::Cow;

use uuid::Uuid;

use super::time::{self, Date, DateTime, Instant, Time};
use super::{Value, base64, number};
use crate::Result;

/// A value that holds no other.
// A tag of one byte is written alone and then read as part of a word, which stalls the processor.
#[derive(Clone, PartialEq)]
#[repr(u64)]
pub enum Scalar<'a> {
    /// Null, or Python's `None`.
    Null,
    /// True or false.
    Bool(bool),
    /// An integer that fits 64 bits.
    Int(i64),
    /// An integer in decimal digits. A sink sees only those that do not fit 64 bits.
    BigInt(Cow<'a, str>),
    /// A double, finite or not.
    Float(f64),
    /// Unicode text.
    Text(&'a str),
    /// An exact decimal number, such as `1.10` or `1E+3`.
    Decimal(Cow<'a, str>),
    /// A point in time, with its offset from UTC.
    Instant(Instant),
    /// A calendar date.
    Date(Date),
    /// A time of day.
    Time(Time),
    /// A date and time with no zone.
    DateTime(DateTime),
    /// A UUID.
    Uuid(Uuid),
    /// Bytes that are not text.
    Bytes(&'a [u8]),
}

impl Scalar<'_> {
    /// Checks what a binding cannot know to be well formed, and gives each value its one spelling.
    #[inline]
    pub(super) fn checked(self) -> Result<Self> {
        match &self {
            Self::BigInt(digits) => return number::integer(digits),
            Self::Decimal(text) => number::check_decimal(text)?,
            Self::Instant(instant) => time::check_year(instant.local().date())?,
            Self::DateTime(local) => time::check_year(local.date())?,
            Self::Date(date) => time::check_year(*date)?,
            _ => {}
        }
        Ok(self)
    }

    /// The text that stands for a typed value where only text can go: ISO 8601, plain digits, or base64.
    /// Null, booleans and floats have none.
    pub fn as_text(&self) -> Result<Option<Cow<'_, str>>> {
        Ok(Some(match self {
            Self::Null | Self::Bool(_) | Self::Float(_) => return Ok(None),
            Self::Int(int) => int.to_string().into(),
            Self::Text(text) => Cow::Borrowed(*text),
            Self::BigInt(digits) => Cow::Borrowed(&**digits),
            Self::Decimal(text) => number::plain_decimal(text)?,
            Self::Instant(instant) => instant.to_string().into(),
            Self::Date(date) => date.to_string().into(),
            Self::Time(time) => time::iso_time(*time).into(),
            Self::DateTime(local) => time::iso_date_time(*local).into(),
            Self::Uuid(uuid) => uuid.to_string().into(),
            Self::Bytes(bytes) => base64::encode(bytes).into(),
        }))
    }
}

impl From<Scalar<'_>> for Value {
    fn from(scalar: Scalar<'_>) -> Self {
        match scalar {
            Scalar::Null => Self::Null,
            Scalar::Bool(flag) => Self::Bool(flag),
            Scalar::Int(int) => Self::Int(int),
            Scalar::BigInt(digits) => Self::BigInt(digits.into_owned()),
            Scalar::Float(float) => Self::Float(float),
            Scalar::Text(text) => Self::Text(text.to_owned()),
            Scalar::Decimal(text) => Self::Decimal(text.into_owned()),
            Scalar::Instant(instant) => Self::Instant(instant),
            Scalar::Date(date) => Self::Date(date),
            Scalar::Time(time) => Self::Time(time),
            Scalar::DateTime(local) => Self::DateTime(local),
            Scalar::Uuid(uuid) => Self::Uuid(uuid),
            Scalar::Bytes(bytes) => Self::Bytes(bytes.to_vec()),
        }
    }
}
