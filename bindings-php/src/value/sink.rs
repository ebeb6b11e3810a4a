//! Builds PHP values from the core's.

use std::ptr;

use crossqueue::Result;
use crossqueue::value::{Limits, Scalar, Sink, Source, copy};
use ext_php_rs::ffi;
use ext_php_rs::types::{ZendHashTable, Zval};

use super::keys::{KEYS, Keys};
use super::{boolean, integer, is_counted, raw, share, store, type_code};
use crate::classes::{BIG_INTEGER, BYTES, DECIMAL, TYPED_VALUE, UUID};
use crate::engine::{Class, Literal, Object, call_function, guard, sys};

/// A [`Sink`] that makes arrays as `json_decode` does, each allocated once at its full size.
pub struct Builder<'a> {
    /// It owns all that was built so far, so an error frees it all.
    root: Zval,
    /// The innermost open array, or null, and those around it.
    open: *mut ZendHashTable,
    outer: Vec<*mut ZendHashTable>,
    /// Where the next value goes, when a key has said so.
    keyed: *mut Zval,
    keys: &'a Keys,
}

/// The value that `write` streams.
pub fn build(write: impl FnOnce(&mut Builder<'_>) -> Result<()>) -> Result<Zval> {
    KEYS.with(|keys| {
        let (open, keyed) = (ptr::null_mut(), ptr::null_mut());
        let mut builder = Builder { root: Zval::new(), open, outer: Vec::new(), keyed, keys };
        guard(|| write(&mut builder))?;
        Ok(builder.root)
    })
}

/// A copy of any source, such as a `&Value` or a JSON node.
pub fn to_php<'a>(source: impl Source<'a>) -> Result<Zval> {
    // A decoder has applied the user's limit; this one leaves room for an envelope around the value.
    build(|builder| copy(&source, builder, Limits::DEEPEST * 2))
}

/// A PHP array of the entries that are not null.
pub fn map<'k, 'v>(entries: impl IntoIterator<Item = (&'k str, &'v Zval)>) -> Result<Zval> {
    let mut entries = entries.into_iter().filter(|(_, value)| type_code(value) > ffi::IS_NULL).peekable();
    if entries.peek().is_none() {
        return Ok(Literal::EmptyArray.value());
    }
    build(|builder| {
        builder.begin_map(1)?;
        for (key, value) in entries {
            builder.key(key)?;
            builder.add(share(value));
        }
        Ok(())
    })
}

/// A PHP list.
pub fn list(items: impl ExactSizeIterator<Item = Result<Zval>>) -> Result<Zval> {
    build(|builder| {
        builder.begin_list(items.len())?;
        items.into_iter().try_for_each(|item| item.map(|item| builder.add(item)))
    })
}

impl Builder<'_> {
    /// Takes a finished PHP value.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn add(&mut self, value: Zval) {
        // SAFETY: `keyed` was just looked up in the open map. Otherwise what is open is a packed list of ours.
        unsafe {
            if !self.keyed.is_null() {
                store(std::mem::take(&mut self.keyed), value);
            } else if let Some(list) = self.open.as_mut() {
                assert!(list.nNumUsed < list.nTableSize, "a list has as many items as it announced");
                store(list.__bindgen_anon_1.arPacked.add(list.nNumUsed as usize), value);
                list.nNumUsed += 1;
                list.nNumOfElements += 1;
                list.nNextFreeElement = list.nNumUsed.into();
            } else {
                self.root = value;
            }
        }
    }

    #[inline]
    fn begin(&mut self, len: usize, initialize: unsafe extern "C" fn(*mut ZendHashTable)) -> Result<()> {
        let mut array = ptr::null_mut();
        if len == 0 {
            self.add(Literal::EmptyArray.value());
        } else {
            // SAFETY: the new array is ours, and belongs to the root before anything else can fail.
            unsafe {
                array = ffi::_zend_new_array(len as u32);
                self.add(raw(ffi::IS_ARRAY_EX, ffi::zend_value { arr: array }));
                initialize(array);
            }
        }
        if !self.open.is_null() {
            self.outer.push(self.open);
        }
        self.open = array;
        Ok(())
    }

    /// Dates and times with no zone stay ISO 8601 text, as PHP has no type for them.
    #[inline(never)]
    fn typed(scalar: &Scalar<'_>) -> Result<Zval> {
        if let Scalar::Bytes(bytes) = scalar {
            return typed_value(&BYTES, super::string(bytes)?);
        }
        let text = match scalar {
            Scalar::Decimal(text) => super::string(text.as_bytes())?,
            _ => super::string(scalar.as_text()?.unwrap_or_default().as_bytes())?,
        };
        match scalar {
            Scalar::BigInt(_) => typed_value(&BIG_INTEGER, text),
            Scalar::Decimal(_) => typed_value(&DECIMAL, text),
            Scalar::Uuid(_) => typed_value(&UUID, text),
            Scalar::Instant(_) => call_function("date_create_immutable", &[text]),
            _ => Ok(text),
        }
    }
}

/// A `Crossqueue\TypedValue` of the given class.
pub fn typed_value(class: &Class, string: Zval) -> Result<Zval> {
    let created = class.create([])?;
    TYPED_VALUE.fill(Object::of(&created).expect("the class is concrete"), [string]);
    Ok(created)
}

/// Like [`super::string`], for code that is already guarded.
#[inline]
fn string(bytes: &[u8]) -> Zval {
    // SAFETY: the bytes are valid for their length.
    let string = unsafe { ffi::ext_php_rs_zend_string_init(bytes.as_ptr().cast(), bytes.len(), false) };
    // PHP keeps one uncounted copy of each string of under two bytes.
    raw(if bytes.len() < 2 { ffi::IS_INTERNED_STRING_EX } else { ffi::IS_STRING_EX }, ffi::zend_value { str_: string })
}

impl Sink for Builder<'_> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scalar(&mut self, scalar: Scalar<'_>) -> Result<()> {
        self.add(match scalar {
            Scalar::Null => Zval::new(),
            Scalar::Bool(flag) => boolean(flag),
            Scalar::Int(int) => integer(int),
            Scalar::Float(dval) => raw(ffi::IS_DOUBLE, ffi::zend_value { dval }),
            Scalar::Text(text) => string(text.as_bytes()),
            typed => Self::typed(&typed)?,
        });
        Ok(())
    }

    #[inline]
    fn begin_list(&mut self, len: usize) -> Result<()> {
        self.begin(len, sys::zend_hash_real_init_packed)
    }

    #[inline]
    fn end_list(&mut self) -> Result<()> {
        self.open = self.outer.pop().unwrap_or_default();
        Ok(())
    }

    #[inline]
    fn begin_map(&mut self, len: usize) -> Result<()> {
        self.begin(len, sys::zend_hash_real_init_mixed)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key(&mut self, key: &str) -> Result<()> {
        assert!(!self.open.is_null(), "a key belongs to a map that announced entries");
        // SAFETY: the open array is ours alone.
        unsafe {
            self.keyed = self.keys.element(self.open, key.as_bytes());
            // The last of two equal keys wins.
            if is_counted(&*self.keyed) {
                let earlier = self.keyed.read();
                store(self.keyed, Zval::new());
                drop(earlier);
            }
        }
        Ok(())
    }

    #[inline]
    fn end_map(&mut self, _len: usize) -> Result<()> {
        self.end_list()
    }
}
