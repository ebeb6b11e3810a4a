//! Walks a PHP array's storage.

use std::marker::PhantomData;

use crossqueue::value::Key;
use ext_php_rs::ffi;
use ext_php_rs::types::{ZendHashTable, Zval};

use super::type_code;

/// The elements of an array, in order. A packed array stores bare values; any other stores them with their keys.
#[derive(Clone)]
pub struct Elements<'a> {
    next: *const Zval,
    position: i64,
    left: u32,
    packed: bool,
    array: PhantomData<&'a ZendHashTable>,
}

impl<'a> Elements<'a> {
    #[inline]
    pub fn of(array: &'a ZendHashTable) -> Self {
        const PACKED: u32 = 1 << 2;
        // SAFETY: both unions hold plain bits.
        let (next, flags) = unsafe { (array.__bindgen_anon_1.arPacked, array.u.flags) };
        Self { next, position: 0, left: array.nNumOfElements, packed: flags & PACKED != 0, array: PhantomData }
    }

    /// PHP's `array_is_list`.
    #[inline]
    pub fn is_list(array: &ZendHashTable) -> bool {
        let elements = Elements::of(array);
        (elements.packed && array.nNumUsed == array.nNumOfElements)
            || elements.zip(0..).all(|((key, _), position)| matches!(key, Key::Int(index) if index == position))
    }
}

impl<'a> Iterator for Elements<'a> {
    type Item = (Key<'a>, &'a Zval);

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        // SAFETY: the array does not change while it is borrowed, and it has an element at or after `next`.
        unsafe {
            loop {
                let (slot, position) = (self.next, self.position);
                self.next = slot.byte_add(if self.packed { size_of::<Zval>() } else { size_of::<ffi::Bucket>() });
                self.position += 1;
                if type_code(&*slot) == ffi::IS_UNDEF {
                    continue;
                }
                let bucket = slot.cast::<ffi::Bucket>();
                let key = match self.packed {
                    true => Key::Int(position),
                    false if (*bucket).key.is_null() => Key::Int((*bucket).h as i64),
                    false => Key::Utf8(bytes((*bucket).key)),
                };
                return Some((key, &*slot));
            }
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left as usize, Some(self.left as usize))
    }
}

impl ExactSizeIterator for Elements<'_> {}

/// A string's bytes.
///
/// # Safety
/// The string lives for `'a`.
#[inline]
pub unsafe fn bytes<'a>(string: *const ffi::zend_string) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts((&raw const (*string).val).cast(), (*string).len) }
}
