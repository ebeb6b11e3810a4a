//! Walks and fills a PHP array's storage.

use std::marker::PhantomData;

use crossqueue::value::Key;
use ext_php_rs::ffi;
use ext_php_rs::types::{ZendHashTable, Zval};

use super::{store, type_code};
use crate::engine::sys;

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

/// Makes an array a packed list of `len` nulls, and gives the first.
///
/// # Safety
/// `list` is new, and was made with room for `len` elements.
#[cfg_attr(not(debug_assertions), inline(always))]
pub unsafe fn fill_with_nulls(list: *mut ZendHashTable, len: u32) -> *mut Zval {
    // SAFETY: the caller's promise.
    unsafe {
        sys::zend_hash_real_init_packed(list);
        let first = (*list).__bindgen_anon_1.arPacked;
        (0..len as usize).for_each(|index| first.add(index).write(Zval::new()));
        ((*list).nNumUsed, (*list).nNumOfElements, (*list).nNextFreeElement) = (len, len, len.into());
        first
    }
}

/// Adds a null element, as the inline `_zend_hash_append` of the engine's headers does. It declines when the map is
/// full or may have the key.
///
/// # Safety
/// `map` is initialized, not packed, and has no other owner. `key` is a live string with its hash, which PHP takes
/// for no integer.
#[cfg_attr(not(debug_assertions), inline(always))]
pub unsafe fn append(map: *mut ZendHashTable, key: *mut ffi::zend_string) -> Option<*mut Zval> {
    // Elsewhere a chain's links are not indexes.
    const { assert!(usize::BITS == 64) };
    const INTERNED: u32 = 1 << 6;
    const STATIC_KEYS: u32 = 1 << 4;
    // SAFETY: the caller's promise. The heads of the hash chains lie before the buckets, and the mask is negative.
    unsafe {
        let (buckets, used, hash) = ((*map).__bindgen_anon_1.arData, (*map).nNumUsed, (*key).h);
        if used == (*map).nTableSize {
            return None;
        }
        let head = buckets.cast::<u32>().offset((hash as u32 | (*map).nTableMask) as i32 as isize);
        let mut link = *head;
        while link != u32::MAX {
            let other = &*buckets.add(link as usize);
            if other.h == hash {
                return None;
            }
            link = other.val.u2.next;
        }
        if (*key).gc.u.type_info & INTERNED == 0 {
            (*key).gc.refcount += 1;
            (*map).u.flags &= !STATIC_KEYS;
        }
        let bucket = buckets.add(used as usize);
        store(&raw mut (*bucket).val, Zval::new());
        ((*bucket).key, (*bucket).h, (*bucket).val.u2.next) = (key, hash, head.replace(used));
        (*map).nNumUsed += 1;
        (*map).nNumOfElements += 1;
        Some(&raw mut (*bucket).val)
    }
}

/// A string's bytes.
///
/// # Safety
/// The string lives for `'a`.
#[inline]
pub unsafe fn bytes<'a>(string: *const ffi::zend_string) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts((&raw const (*string).val).cast(), (*string).len) }
}
