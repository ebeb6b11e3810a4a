//! Descriptions and options, which come as JSON text or as a value.

use std::ffi::c_char;
use std::ptr;

use crossqueue::value::json::{Dialect, Document};
use crossqueue::value::{Limits, Value};
use crossqueue::{Error, ErrorKind};

use crate::call::{Result, c_string};
use crate::value::crossqueue_value;

/// Bounds the recursion over what a caller gives. The encoders hold it to `maxDepth`, which is lower.
///
/// cbindgen:ignore
pub const DEEPEST: usize = Limits::DEEPEST + 64;

/// A description or a map of options. Set one of the two fields, as `crossqueue_input_json` and
/// `crossqueue_input_value` do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct crossqueue_input<'a> {
    /// JSON text. As in Python, it may hold `NaN`, `Infinity` and integers of any size.
    json: *const c_char,
    /// A value, which may also hold what JSON lacks.
    value: Option<&'a crossqueue_value>,
}

pub enum Input<'a> {
    Json(Document),
    Value(&'a Value),
}

impl<'a> crossqueue_input<'a> {
    pub(crate) fn read(self, name: &str) -> Result<Input<'a>> {
        match self.value {
            Some(value) if self.json.is_null() => Ok(Input::Value(&value.0)),
            Some(_) => Err(Error::input("set either json or value, not both").within(name).into()),
            None => {
                // SAFETY: only C sets the field, under the header's rule for a `const char *`.
                let json = unsafe { c_string(self.json, name) }?;
                let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
                let parsed = Document::parse(json, Dialect::Plain, DEEPEST);
                Ok(Input::Json(parsed.map_err(|error| error.with_kind(ErrorKind::InvalidInput).within(name))?))
            }
        }
    }

    /// An owned copy, for what is small or read once.
    pub(crate) fn to_value(self, name: &str) -> Result<Value> {
        match self.read(name)? {
            Input::Json(document) => Ok(document.root().to_value()?),
            Input::Value(value) => Ok(value.clone()),
        }
    }
}

/// Evaluates `$body` with the input named `$input` as a `Source`, with no copy in between.
macro_rules! with_source {
    ($input:ident => $body:expr) => {
        match &$input.read(stringify!($input))? {
            $crate::input::Input::Json(document) => {
                let $input = &document.root();
                $body
            }
            $crate::input::Input::Value($input) => $body,
        }
    };
}
pub(crate) use with_source;

/// JSON text as an input. The call that takes the input parses it.
///
/// Ownership: the input borrows `json`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_input_json(json: *const c_char) -> crossqueue_input<'static> {
    crossqueue_input { json, value: None }
}

/// A value as an input.
///
/// Ownership: the input borrows `value`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_input_value(value: Option<&crossqueue_value>) -> crossqueue_input<'_> {
    crossqueue_input { json: ptr::null(), value }
}
