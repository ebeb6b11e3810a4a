//! Builds PHP values from the core's.

use std::ptr;

use crossqueue::Result;
use crossqueue::value::{Limits, Scalar, Sink, Source, copy};
use ext_php_rs::ffi;
use ext_php_rs::types::{ZendHashTable, Zval};
use smallvec::SmallVec;

use super::array::fill_with_nulls;
use super::keys::{KEYS, Keys};
use super::{boolean, integer, is_absent, raw, share, store};
use crate::classes::{BIG_INTEGER, BYTES, DECIMAL, TYPED_VALUE, UUID};
use crate::engine::{Class, Literal, Object, call_function, guard, sys};

/// A [`Sink`] that makes arrays as `json_decode` does, each allocated once at its full size.
///
/// Each value goes straight to its place in the root, which so owns all that was built, and frees it on an error.
pub struct Builder<'a> {
    place: Place,
    /// Where to go on when each open array ends.
    outer: SmallVec<[Saved; 8]>,
    keys: &'a Keys,
}

/// The slots from `next` to `end` own nothing, and take the coming values: the root, a list's items, or the element of a key.
#[derive(Clone, Copy)]
struct Place {
    next: *mut Zval,
    end: *mut Zval,
    /// The innermost open array if it is a map with entries, or else null.
    map: *mut ZendHashTable,
}

impl Place {
    #[inline]
    fn new(first: *mut Zval, len: usize, map: *mut ZendHashTable) -> Self {
        Self { next: first, end: first.wrapping_add(len), map }
    }

    #[inline]
    fn save(self) -> Saved {
        if self.map.is_null() { (self.next, self.end) } else { (ptr::null_mut(), self.map.cast()) }
    }

    #[inline]
    fn restore((next, end): Saved) -> Self {
        if next.is_null() { Self::new(next, 0, end.cast()) } else { Self { next, end, map: ptr::null_mut() } }
    }
}

/// A place between two values, in two words that stay in registers: a list's slots, or null and a map.
type Saved = (*mut Zval, *mut Zval);

/// The value that `write` streams.
#[inline]
pub fn build(write: impl FnOnce(&mut Builder<'_>) -> Result<()>) -> Result<Zval> {
    let mut root = Zval::new();
    KEYS.with(|keys| {
        let mut builder =
            Builder { place: Place::new(&raw mut root, 1, ptr::null_mut()), outer: SmallVec::new(), keys };
        guard(|| write(&mut builder))
    })?;
    Ok(root)
}

/// A copy of any source, such as a `&Value` or a JSON node.
pub fn to_php<'a>(source: impl Source<'a>) -> Result<Zval> {
    // A decoder has applied the user's limit; this one leaves room for an envelope around the value.
    build(|builder| copy(&source, builder, Limits::DEEPEST * 2))
}

/// A PHP array of the entries that are not null.
pub fn map<'k, 'v>(entries: impl IntoIterator<Item = (&'k str, &'v Zval)>) -> Result<Zval> {
    let mut entries = entries.into_iter().filter(|(_, value)| !is_absent(value)).peekable();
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
        assert!(self.place.next != self.place.end, "a value has a key, or a list that announced it");
        // SAFETY: the slot owns nothing, and its array does not move before the next key.
        unsafe {
            store(self.place.next, value);
            self.place.next = self.place.next.add(1);
        }
    }

    /// Adds an array with room for `len` elements, and opens it. If that is none, it gives null.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin(&mut self, len: usize) -> *mut ZendHashTable {
        let mut array = ptr::null_mut();
        if len == 0 {
            self.add(Literal::EmptyArray.value());
        } else {
            // SAFETY: the new array belongs to the root before anything else can fail.
            array = unsafe { ffi::_zend_new_array(u32::try_from(len).unwrap_or(u32::MAX)) };
            self.add(raw(ffi::IS_ARRAY_EX, ffi::zend_value { arr: array }));
        }
        self.outer.push(self.place.save());
        self.place = Place::new(ptr::null_mut(), 0, ptr::null_mut());
        array
    }

    /// Dates and times with no zone stay ISO 8601 text, as PHP has no type for them.
    #[inline(never)]
    fn typed(scalar: Scalar<'_>) -> Result<Zval> {
        if let Scalar::Bytes(bytes) = scalar {
            return typed_value(&BYTES, super::string(bytes)?);
        }
        let text = match &scalar {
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
fn typed_value(class: &Class, string: Zval) -> Result<Zval> {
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
            typed => Self::typed(typed)?,
        });
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin_list(&mut self, len: usize) -> Result<()> {
        let list = self.begin(len);
        if !list.is_null() {
            // SAFETY: the array is new, and has room for `len` items.
            self.place = Place::new(unsafe { fill_with_nulls(list, len as u32) }, len, ptr::null_mut());
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_list(&mut self) -> Result<()> {
        self.place = Place::restore(self.outer.pop().expect("an array is open"));
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn begin_map(&mut self, len: usize) -> Result<()> {
        self.place.map = self.begin(len);
        if !self.place.map.is_null() {
            // SAFETY: the array is new.
            unsafe { sys::zend_hash_real_init_mixed(self.place.map) };
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn key(&mut self, key: &str) -> Result<()> {
        let map = self.place.map;
        assert!(!map.is_null(), "a key belongs to a map that announced entries");
        // SAFETY: the open map is ours alone.
        self.place = Place::new(unsafe { self.keys.element(map, key.as_bytes()) }, 1, map);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn end_map(&mut self, _len: usize) -> Result<()> {
        self.end_list()
    }
}
