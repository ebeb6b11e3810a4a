//! Builds a value call by call. A C caller can get the order wrong, so every call is checked.

use std::ffi::{c_char, c_void};
use std::mem::{self, MaybeUninit};

use crossqueue::Error;
use crossqueue::value::{ObjectKind, Scalar, Uuid, Value, number, time};

use crate::call::{Failure, Result, c_bytes, c_string, free, give, require, run, utf8};
use crate::error::{crossqueue_code, crossqueue_error};
use crate::input::{DEEPEST, crossqueue_input};
use crate::value::crossqueue_type::*;
use crate::value::crossqueue_value;

/// Builds a value from its parts, in order. It keeps its first mistake for `crossqueue_builder_finish`, so the codes of
/// the calls before that need no checking.
#[derive(Default)]
pub struct crossqueue_builder {
    open: Vec<Open>,
    finished: Option<Value>,
    mistake: Option<Failure>,
}

enum Open {
    List(Vec<Value>),
    /// With the key that awaits its value.
    Map(Vec<(String, Value)>, Option<String>),
    /// With its description, once that is given.
    Object(ObjectKind, Option<Value>),
}

fn refuse<T>(why: &str) -> Result<T> {
    Err(Error::input(why).into())
}

impl crossqueue_builder {
    fn add(&mut self, value: Value) -> Result<()> {
        match (self.open.last_mut(), &mut self.finished) {
            (Some(Open::List(items)), _) => items.push(value),
            (Some(Open::Map(entries, key)), _) => match key.take() {
                Some(key) => entries.push((key, value)),
                None => return refuse("a value in a map needs crossqueue_builder_key first"),
            },
            (Some(Open::Object(_, slot @ None)), _) | (None, slot @ None) => *slot = Some(value),
            _ => return refuse("only one value can go here; begin a list or a map for more"),
        }
        Ok(())
    }

    fn begin(&mut self, kind: u32) -> Result<()> {
        let is = |known| kind == known as u32;
        let begun = match () {
            () if self.open.len() == DEEPEST => return refuse("the value is nested too deeply; flatten it"),
            () if is(CrossqueueTypeList) => Open::List(Vec::new()),
            () if is(CrossqueueTypeMap) => Open::Map(Vec::new(), None),
            () if is(CrossqueueTypePhpEnum) => Open::Object(ObjectKind::Enum, None),
            () if is(CrossqueueTypePhpModel) => Open::Object(ObjectKind::Model, None),
            () if is(CrossqueueTypePhpCollection) => Open::Object(ObjectKind::Collection, None),
            () => return refuse("crossqueue_builder_begin takes a list, a map or a PHP object"),
        };
        self.open.push(begun);
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        let ended = match self.open.pop() {
            Some(Open::List(items)) => Value::List(items),
            Some(Open::Map(entries, None)) => Value::Map(entries),
            Some(Open::Map(_, Some(key))) => return Err(Error::input("the key has no value").within(&key).into()),
            Some(Open::Object(kind, Some(description))) => Value::Object(kind, Box::new(description)),
            Some(Open::Object(_, None)) => return refuse("a PHP object needs the value that describes it"),
            None => return refuse("crossqueue_builder_end has no crossqueue_builder_begin"),
        };
        self.add(ended)
    }

    fn finish(self) -> Result<Value> {
        match (self.mistake, self.finished) {
            (Some(mistake), _) => Err(mistake),
            _ if !self.open.is_empty() => refuse("crossqueue_builder_begin has no crossqueue_builder_end"),
            (None, Some(value)) => Ok(Value::collect(&&value, DEEPEST)?),
            (None, None) => refuse("nothing was added to the builder"),
        }
    }

    /// Gives an error the path of the value that comes next.
    fn locate(&self, error: Error) -> Error {
        self.open.iter().rfold(error, |error, open| match open {
            Open::List(items) => error.at_index(items.len()),
            Open::Map(_, Some(key)) => error.within(key),
            _ => error,
        })
    }
}

/// The body of every export that adds to a builder.
fn step(
    builder: Option<&mut crossqueue_builder>,
    body: impl FnOnce(&mut crossqueue_builder) -> Result<()>,
) -> crossqueue_code {
    run(None, || {
        require!(builder);
        if builder.mistake.is_none() {
            builder.mistake = body(builder).err().map(|Failure(code, error)| Failure(code, builder.locate(error)));
        }
        builder.mistake.as_ref().map_or(Ok(()), |Failure(code, error)| Err(Failure(*code, error.clone())))
    })
}

fn scalar(kind: u32, data: &[u8]) -> crossqueue::Result<Value> {
    let is = |known| kind == known as u32;
    if is(CrossqueueTypeBytes) {
        return Ok(Value::Bytes(data.into()));
    }
    let text = utf8(data)?;
    let expected = |what: &str| Error::input(format!("expected {what}"));
    match () {
        () if is(CrossqueueTypeText) => Ok(text.into()),
        () if is(CrossqueueTypeInt) || is(CrossqueueTypeBigInt) => Ok(number::integer(text)?.into()),
        () if is(CrossqueueTypeDecimal) => Ok(Value::Decimal(text.into())),
        () if is(CrossqueueTypeUuid) => Uuid::try_parse(text).map(Value::Uuid).map_err(|_| expected("a UUID")),
        // The parsers would take a whole instant, and drop the rest of it.
        () if is(CrossqueueTypeDate) => {
            let date = text.parse().ok().filter(|_| !text.contains(['T', 't', ' ']));
            date.map(Value::Date).ok_or_else(|| expected("a date such as 2030-01-02"))
        }
        () if is(CrossqueueTypeTime) => {
            let time = text.parse().ok().filter(|_| !text.contains(['+', '-']));
            time.map(Value::Time).ok_or_else(|| expected("a time of day with no offset, such as 03:04:05"))
        }
        () if is(CrossqueueTypeInstant) => match time::parse_date_time(text)? {
            Scalar::Instant(instant) => Ok(instant.into()),
            _ => Err(expected("an offset, such as Z or +02:00, since an instant has a zone")),
        },
        () if is(CrossqueueTypeDateTime) => match time::parse_date_time(text)? {
            Scalar::DateTime(local) => Ok(Value::DateTime(local)),
            _ => Err(expected("no offset; a time that has one is an instant")),
        },
        () => Err(Error::input("crossqueue_builder_scalar takes text, bytes, an integer, a decimal, a time or a UUID")),
    }
}

/// Makes an empty builder.
///
/// Ownership: the caller frees `*builder`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_builder_new(
    builder: Option<&mut MaybeUninit<Box<crossqueue_builder>>>,
) -> crossqueue_code {
    run(None, || {
        require!(builder);
        give(builder, crossqueue_builder::default())
    })
}

/// Begins a list, a map, or a PHP object. The last takes one value, which describes it. `kind` is a `crossqueue_type`.
///
/// Ownership: none. Threads: one at a time.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_builder_begin(builder: Option<&mut crossqueue_builder>, kind: u32) -> crossqueue_code {
    step(builder, |builder| builder.begin(kind))
}

/// Ends what was begun last.
///
/// Ownership: none. Threads: one at a time.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_builder_end(builder: Option<&mut crossqueue_builder>) -> crossqueue_code {
    step(builder, crossqueue_builder::end)
}

/// Gives the key of a map's next value.
///
/// Ownership: copies `key`. Threads: one at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crossqueue_builder_key(
    builder: Option<&mut crossqueue_builder>,
    key: *const c_char,
) -> crossqueue_code {
    step(builder, |builder| {
        // SAFETY: the header's rule for a `const char *`.
        let key = utf8(unsafe { c_string(key, "key") }?)?;
        let Some(Open::Map(_, awaited @ None)) = builder.open.last_mut() else {
            return refuse("a key goes in a map, once before each value");
        };
        *awaited = Some(key.into());
        Ok(())
    })
}

/// Adds null.
///
/// Ownership: none. Threads: one at a time.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_builder_null(builder: Option<&mut crossqueue_builder>) -> crossqueue_code {
    step(builder, |builder| builder.add(Value::Null))
}

/// Adds a boolean.
///
/// Ownership: none. Threads: one at a time.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_builder_bool(builder: Option<&mut crossqueue_builder>, flag: bool) -> crossqueue_code {
    step(builder, |builder| builder.add(flag.into()))
}

/// Adds an integer.
///
/// Ownership: none. Threads: one at a time.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_builder_int(builder: Option<&mut crossqueue_builder>, number: i64) -> crossqueue_code {
    step(builder, |builder| builder.add(number.into()))
}

/// Adds a float.
///
/// Ownership: none. Threads: one at a time.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_builder_float(builder: Option<&mut crossqueue_builder>, number: f64) -> crossqueue_code {
    step(builder, |builder| builder.add(number.into()))
}

/// Adds a C string as text.
///
/// Ownership: copies `text`. Threads: one at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crossqueue_builder_text(
    builder: Option<&mut crossqueue_builder>,
    text: *const c_char,
) -> crossqueue_code {
    // SAFETY: the header's rule for a `const char *`.
    step(builder, |builder| builder.add(utf8(unsafe { c_string(text, "text") }?)?.into()))
}

/// Adds `size` bytes as text or bytes, or as the integer, decimal, time or UUID that they spell.
/// `kind` is a `crossqueue_type`, whose docs give the spellings.
///
/// Ownership: copies `data`. Threads: one at a time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crossqueue_builder_scalar(
    builder: Option<&mut crossqueue_builder>,
    kind: u32,
    data: *const c_void,
    size: usize,
) -> crossqueue_code {
    // SAFETY: the caller gives the size of its data.
    step(builder, |builder| builder.add(scalar(kind, unsafe { c_bytes(data, size, "data") }?)?))
}

/// Adds a whole value, from JSON text or another value.
///
/// Ownership: copies `input`. Threads: one at a time.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_builder_add(
    builder: Option<&mut crossqueue_builder>,
    input: crossqueue_input<'_>,
) -> crossqueue_code {
    step(builder, |builder| builder.add(input.to_value("input")?))
}

/// Gives the value, or the first mistake and its path. Either way the builder is then empty, and can be used again.
///
/// Ownership: the caller frees `*value`. Threads: one at a time.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_builder_finish(
    builder: Option<&mut crossqueue_builder>,
    value: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(builder, value);
        give(value, mem::take(builder).finish()?)
    })
}

/// Frees a builder.
///
/// Ownership: takes `builder`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_builder_free(builder: Option<Box<crossqueue_builder>>) {
    free(builder);
}
