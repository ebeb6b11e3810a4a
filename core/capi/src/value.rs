//! Reading values: as JSON text, or part by part with their exact types.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr;

use crossqueue::Error;
use crossqueue::value::json::{Dialect, Writer};
use crossqueue::value::{ObjectKind, Scalar, Source, Value, View, copy};

use crate::call::{Failure, Result, c_string, free, give, require, run};
use crate::error::crossqueue_code;

/// The type of a value. In a parameter it is a plain number, and is checked.
#[repr(u32)]
#[derive(Clone, Copy)]
#[expect(clippy::enum_variant_names, reason = "C has one namespace")]
pub enum crossqueue_type {
    /// Null, or Python's `None`.
    CrossqueueTypeNull = 0,
    /// True or false.
    CrossqueueTypeBool = 1,
    /// An integer that fits 64 bits.
    CrossqueueTypeInt = 2,
    /// An integer that does not, in decimal digits.
    CrossqueueTypeBigInt = 3,
    /// A double, finite or not.
    CrossqueueTypeFloat = 4,
    /// UTF-8 text.
    CrossqueueTypeText = 5,
    /// Bytes that are not text.
    CrossqueueTypeBytes = 6,
    /// An exact decimal, such as `1.10`.
    CrossqueueTypeDecimal = 7,
    /// A point in time, such as `2030-01-02T03:04:05.000678+09:00`.
    CrossqueueTypeInstant = 8,
    /// A date, such as `2030-01-02`.
    CrossqueueTypeDate = 9,
    /// A time of day, such as `03:04:05`.
    CrossqueueTypeTime = 10,
    /// A date and time with no zone, such as `2030-01-02T03:04:05`.
    CrossqueueTypeDateTime = 11,
    /// A UUID.
    CrossqueueTypeUuid = 12,
    /// A list.
    CrossqueueTypeList = 13,
    /// A map with text keys, in order.
    CrossqueueTypeMap = 14,
    /// A PHP enum case, described by the map `{class, case}`.
    CrossqueueTypePhpEnum = 15,
    /// An Eloquent model, described by the map `{class, id, connection}`. A list of ids gives a collection of models.
    CrossqueueTypePhpModel = 16,
    /// A Laravel collection, described by a list or a map.
    CrossqueueTypePhpCollection = 17,
}

impl crossqueue_type {
    fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::CrossqueueTypeNull,
            Value::Bool(_) => Self::CrossqueueTypeBool,
            Value::Int(_) => Self::CrossqueueTypeInt,
            Value::BigInt(_) => Self::CrossqueueTypeBigInt,
            Value::Float(_) => Self::CrossqueueTypeFloat,
            Value::Text(_) => Self::CrossqueueTypeText,
            Value::Bytes(_) => Self::CrossqueueTypeBytes,
            Value::Decimal(_) => Self::CrossqueueTypeDecimal,
            Value::Instant(_) => Self::CrossqueueTypeInstant,
            Value::Date(_) => Self::CrossqueueTypeDate,
            Value::Time(_) => Self::CrossqueueTypeTime,
            Value::DateTime(_) => Self::CrossqueueTypeDateTime,
            Value::Uuid(_) => Self::CrossqueueTypeUuid,
            Value::List(_) => Self::CrossqueueTypeList,
            Value::Map(_) => Self::CrossqueueTypeMap,
            Value::Object(ObjectKind::Enum, _) => Self::CrossqueueTypePhpEnum,
            Value::Object(ObjectKind::Model, _) => Self::CrossqueueTypePhpModel,
            Value::Object(ObjectKind::Collection, _) => Self::CrossqueueTypePhpCollection,
        }
    }
}

/// A value. It never changes.
#[cfg_attr(all(), repr(transparent))] // Hidden from cbindgen, which would otherwise show the field's type.
pub struct crossqueue_value(pub(crate) Value);

impl From<Value> for Box<crossqueue_value> {
    fn from(value: Value) -> Self {
        Self::new(crossqueue_value(value))
    }
}

impl crossqueue_value {
    fn borrow(value: &Value) -> *const Self {
        ptr::from_ref(value).cast()
    }

    /// The value, or the description of a PHP object.
    fn contents(&self) -> &Value {
        if let Value::Object(_, description) = &self.0 { description } else { &self.0 }
    }
}

/// Bytes that the caller owns. A NUL follows them, so text with no NUL of its own is also a C string.
#[repr(C)]
pub struct crossqueue_buffer {
    /// The bytes.
    data: *mut c_char,
    /// Their number, without the NUL that follows.
    size: usize,
}

impl From<Vec<u8>> for crossqueue_buffer {
    fn from(mut bytes: Vec<u8>) -> Self {
        let size = bytes.len();
        bytes.reserve_exact(1);
        bytes.push(0);
        Self { data: Box::into_raw(bytes.into_boxed_slice()).cast(), size }
    }
}

impl From<String> for crossqueue_buffer {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

fn wrong_type<T>() -> Result<T> {
    Err(Failure(crossqueue_code::CrossqueueWrongType, Error::input("the value is of another type")))
}

pub fn found<T>(part: Option<T>, why_not: &str) -> Result<T> {
    part.ok_or_else(|| Failure(crossqueue_code::CrossqueueNotFound, Error::input(why_not)))
}

/// Frees a buffer's bytes and sets both fields to zero. A buffer that is all zeros is left alone.
///
/// Ownership: takes `buffer->data`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_buffer_free(buffer: Option<&mut crossqueue_buffer>) {
    let Some(buffer) = buffer.filter(|buffer| !buffer.data.is_null()) else { return };
    // SAFETY: only `from` fills a buffer, with a box of this length.
    drop(unsafe { Box::from_raw(ptr::slice_from_raw_parts_mut(buffer.data.cast::<u8>(), buffer.size + 1)) });
    *buffer = crossqueue_buffer { data: ptr::null_mut(), size: 0 };
}

/// The value as JSON text. Decimals, times and UUIDs become text, and bytes become base64. `NaN`, `Infinity` and large
/// integers are written bare, as Python writes them. A PHP object has no JSON.
///
/// Ownership: the caller frees `*json`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_value_json(
    value: Option<&crossqueue_value>,
    json: Option<&mut MaybeUninit<crossqueue_buffer>>,
) -> crossqueue_code {
    run(None, || {
        require!(value, json);
        let mut writer = Writer::new(Dialect::Plain, usize::MAX);
        copy(&&value.0, &mut writer, usize::MAX).or_else(|_| wrong_type())?;
        give(json, writer.finish())
    })
}

/// The value's type.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_value_type(
    value: Option<&crossqueue_value>,
    kind: Option<&mut MaybeUninit<crossqueue_type>>,
) -> crossqueue_code {
    run(None, || {
        require!(value, kind);
        give(kind, crossqueue_type::of(&value.0))
    })
}

/// Reads a boolean.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_value_bool(
    value: Option<&crossqueue_value>,
    flag: Option<&mut MaybeUninit<bool>>,
) -> crossqueue_code {
    run(None, || {
        require!(value, flag);
        if let Value::Bool(held) = value.0 { give(flag, held) } else { wrong_type() }
    })
}

/// Reads an integer that fits 64 bits.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_value_int(
    value: Option<&crossqueue_value>,
    number: Option<&mut MaybeUninit<i64>>,
) -> crossqueue_code {
    run(None, || {
        require!(value, number);
        if let Value::Int(held) = value.0 { give(number, held) } else { wrong_type() }
    })
}

/// Reads a float, or an integer that a double holds exactly.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_value_float(
    value: Option<&crossqueue_value>,
    number: Option<&mut MaybeUninit<f64>>,
) -> crossqueue_code {
    run(None, || {
        require!(value, number);
        match value.0 {
            Value::Float(held) => give(number, held),
            Value::Int(held) if held as f64 as i128 == held.into() => give(number, held as f64),
            _ => wrong_type(),
        }
    })
}

/// Reads text or bytes as they are, and an integer, decimal, time or UUID as `crossqueue_builder_scalar` takes it.
///
/// Ownership: the caller frees `*data`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_value_scalar(
    value: Option<&crossqueue_value>,
    data: Option<&mut MaybeUninit<crossqueue_buffer>>,
) -> crossqueue_code {
    run(None, || {
        require!(value, data);
        match (&value.0).view()? {
            View::Scalar(Scalar::Bytes(bytes)) => give(data, bytes.to_vec()),
            View::Scalar(Scalar::Decimal(text)) => give(data, text.into_owned()),
            View::Scalar(scalar) => scalar.as_text()?.map_or_else(wrong_type, |text| give(data, text.to_owned())),
            _ => wrong_type(),
        }
    })
}

/// The number of items in a list, or of entries in a map.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_value_size(
    value: Option<&crossqueue_value>,
    size: Option<&mut MaybeUninit<usize>>,
) -> crossqueue_code {
    run(None, || {
        require!(value, size);
        match value.contents() {
            Value::List(items) => give(size, items.len()),
            Value::Map(entries) => give(size, entries.len()),
            _ => wrong_type(),
        }
    })
}

/// A list's item, or the value of a map's entry, by its place.
///
/// Ownership: `*item` is borrowed from `value`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_value_item(
    value: Option<&crossqueue_value>,
    index: usize,
    item: Option<&mut MaybeUninit<*const crossqueue_value>>,
) -> crossqueue_code {
    run(None, || {
        require!(value, item);
        let part = match value.contents() {
            Value::List(items) => items.get(index),
            Value::Map(entries) => entries.get(index).map(|(_, part)| part),
            _ => return wrong_type(),
        };
        give(item, crossqueue_value::borrow(found(part, "no such index")?))
    })
}

/// The key of a map's entry, by its place.
///
/// Ownership: the caller frees `*key`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_value_key(
    value: Option<&crossqueue_value>,
    index: usize,
    key: Option<&mut MaybeUninit<crossqueue_buffer>>,
) -> crossqueue_code {
    run(None, || {
        require!(value, key);
        let Value::Map(entries) = value.contents() else { return wrong_type() };
        give(key, found(entries.get(index), "no such index")?.0.clone())
    })
}

/// A map's value for `key`.
///
/// Ownership: `*item` is borrowed from `value`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crossqueue_value_get(
    value: Option<&crossqueue_value>,
    key: *const c_char,
    item: Option<&mut MaybeUninit<*const crossqueue_value>>,
) -> crossqueue_code {
    run(None, || {
        require!(value, item);
        // SAFETY: the header's rule for a `const char *`.
        let key = unsafe { c_string(key, "key") }?;
        let Value::Map(entries) = value.contents() else { return wrong_type() };
        let entry = entries.iter().rfind(|(name, _)| name.as_bytes() == key);
        give(item, crossqueue_value::borrow(&found(entry, "no such key")?.1))
    })
}

/// Frees a value, which ends every borrow of its parts.
///
/// Ownership: takes `value`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_value_free(value: Option<Box<crossqueue_value>>) {
    free(value);
}
