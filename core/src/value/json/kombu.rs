//! kombu's typed values: a map with exactly the keys `__type__` and `__value__`.

use uuid::Uuid;

use super::{Node, write_string};
use crate::value::{Iso, Scalar, Value, base64, number, time};
use crate::{Error, Result};

pub(super) const TYPE_KEY: &str = "__type__";
pub(super) const VALUE_KEY: &str = "__value__";

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn is_tag_key(key: &str) -> bool {
    key == TYPE_KEY || key == VALUE_KEY
}

pub(super) fn write(scalar: &Scalar<'_>, out: &mut Vec<u8>) -> Result<()> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin(tag: &str, out: &mut Vec<u8>) {
        // Not a loop, which would lose the lengths that the compiler knows.
        out.extend_from_slice(br#"{""#);
        out.extend_from_slice(TYPE_KEY.as_bytes());
        out.extend_from_slice(br#"":""#);
        out.extend_from_slice(tag.as_bytes());
        out.extend_from_slice(br#"",""#);
        out.extend_from_slice(VALUE_KEY.as_bytes());
        out.extend_from_slice(br#"":"#);
    }
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn tagged(tag: &str, text: &str, out: &mut Vec<u8>) {
        begin(tag, out);
        write_string(text, out);
    }
    match scalar {
        Scalar::Decimal(text) => tagged("decimal", text, out),
        Scalar::Date(date) => tagged("date", &Iso::date(*date), out),
        Scalar::Time(time) => tagged("time", &Iso::time(*time), out),
        Scalar::Uuid(uuid) => {
            begin("uuid", out);
            out.extend_from_slice(br#"{"hex":"#);
            write_string(uuid.simple().encode_lower(&mut Uuid::encode_buffer()), out);
            out.push(b'}');
        }
        Scalar::Bytes(bytes) => {
            begin("base64", out);
            base64::append_quoted(bytes, out);
        }
        _ => tagged("datetime", &scalar.as_text()?.unwrap_or_default(), out),
    }
    out.push(b'}');
    Ok(())
}

pub(super) fn read(tag: Node<'_>, value: Node<'_>) -> Result<Value> {
    let text = value.as_str();
    let (name, typed) = match tag.as_str() {
        Some(name @ "datetime") => (name, text.and_then(|text| time::parse_date_time(text).ok()).map(Value::from)),
        Some(name @ "date") => (name, text.and_then(|text| text.parse().ok()).map(Value::Date)),
        Some(name @ "time") => (name, text.and_then(read_time)),
        Some(name @ "decimal") => {
            (name, text.filter(|text| number::check_decimal(text).is_ok()).map(|text| Value::Decimal(text.into())))
        }
        Some(name @ "uuid") => {
            (name, value.get("hex").and_then(|hex| Uuid::try_parse(hex.as_str()?).ok()).map(Value::Uuid))
        }
        Some(name @ "bytes") => (name, text.map(|text| Value::Bytes(text.into()))),
        Some(name @ "base64") => (name, text.and_then(|text| base64::decode(text).ok()).map(Value::Bytes)),
        _ => return Err(Error::malformed("a __type__ map names a type that kombu does not know by default")),
    };
    typed.ok_or_else(|| Error::malformed(format!("a __type__ map of type {name} has an ill-formed __value__")))
}

/// Python's `time` can carry an offset, which ours cannot; that one stays text, so that the offset is not lost.
fn read_time(text: &str) -> Option<Value> {
    let time = text.parse().ok()?;
    Some(if text.contains(['+', '-']) { text.into() } else { Value::Time(time) })
}
