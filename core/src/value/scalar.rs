use std::borrow::Cow;
use std::ops::Deref;

use uuid::Uuid;
use uuid::fmt::Hyphenated;

use super::time::{self, Date, DateTime, Instant, Time};
use super::{Iso, Value, base64, number, utf8};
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

impl<'a> Scalar<'a> {
    /// Text when `bytes` are UTF-8, and bytes when they are not.
    #[inline]
    pub fn text_or_bytes(bytes: &'a [u8]) -> Self {
        super::utf8(bytes).map_or(Self::Bytes(bytes), Self::Text)
    }

    /// Checks what a binding cannot know to be well formed, and gives each value its one spelling.
    #[inline]
    pub(super) fn checked(self) -> Result<Self> {
        match &self {
            Self::BigInt(digits) => return number::integer(digits),
            Self::Decimal(text) => number::check_decimal(text)?,
            Self::Instant(instant) => instant.check_year()?,
            Self::DateTime(local) => time::check_year(local.date())?,
            Self::Date(date) => time::check_year(*date)?,
            _ => {}
        }
        Ok(self)
    }

    /// The text that stands for a typed value where only text can go: ISO 8601, plain digits, or base64.
    /// Null, booleans and floats have none.
    #[inline]
    pub fn as_text(&self) -> Result<Option<Spelling<'_>>> {
        Ok(Some(Spelling(match self {
            Self::Null | Self::Bool(_) | Self::Float(_) => return Ok(None),
            Self::Int(int) => Letters::Any(int.to_string().into()),
            Self::Text(text) => Letters::Any(Cow::Borrowed(*text)),
            Self::BigInt(digits) => Letters::Any(Cow::Borrowed(&**digits)),
            Self::Decimal(text) => Letters::Any(number::plain_decimal(text)?),
            Self::Instant(instant) => Letters::Iso(Iso::instant(*instant)),
            Self::Date(date) => Letters::Iso(Iso::date(*date)),
            Self::Time(time) => Letters::Iso(Iso::time(*time)),
            Self::DateTime(local) => Letters::Iso(Iso::date_time(*local)),
            Self::Uuid(uuid) => {
                let mut letters = [0; Hyphenated::LENGTH];
                uuid.hyphenated().encode_lower(&mut letters);
                Letters::Uuid(letters)
            }
            Self::Bytes(bytes) => Letters::Any(base64::encode(bytes).into()),
        })))
    }
}

/// The text of a [`Scalar`], which for most takes no allocation.
pub struct Spelling<'a>(Letters<'a>);

enum Letters<'a> {
    Any(Cow<'a, str>),
    Iso(Iso),
    Uuid([u8; Hyphenated::LENGTH]),
}

impl Default for Spelling<'_> {
    fn default() -> Self {
        Self(Letters::Any(Cow::default()))
    }
}

impl Deref for Spelling<'_> {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        match &self.0 {
            Letters::Any(text) => text,
            Letters::Iso(text) => text,
            Letters::Uuid(letters) => utf8(letters).expect("a UUID is spelled in ASCII"),
        }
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
