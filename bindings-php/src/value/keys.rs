//! Map keys repeat, within a message and from one to the next. Sharing them saves an allocation and a hash each.

use std::cell::Cell;
use std::ptr;

use ext_php_rs::ffi;
use ext_php_rs::types::{ZendHashTable, Zval};

use super::array::{append, bytes};
use super::clear;
use crate::engine::sys;

const SLOT_BITS: u32 = 10;
const LONGEST_KEY: usize = 64;

/// The latest key for each hash. They are in the request's memory, so they last until it ends.
pub struct Keys([Cell<*mut ffi::zend_string>; 1 << SLOT_BITS]);

thread_local!(pub static KEYS: Keys = const { Keys([const { Cell::new(ptr::null_mut()) }; 1 << SLOT_BITS]) });

/// Called when a request ends.
pub fn release_keys() {
    KEYS.with(|keys| keys.0.iter().for_each(|slot| replace(slot, ptr::null_mut())));
}

fn replace(slot: &Cell<*mut ffi::zend_string>, key: *mut ffi::zend_string) {
    let old = slot.replace(key);
    if !old.is_null() {
        // SAFETY: the slot owned one count.
        unsafe { ffi::ext_php_rs_zend_string_release(old) };
    }
}

impl Keys {
    /// The element of `array` at `key`, which owns nothing. As in PHP, `"1"` is the integer key 1.
    ///
    /// # Safety
    /// `array` is an initialized map that nothing else owns.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn element(&self, array: *mut ZendHashTable, key: &[u8]) -> *mut Zval {
        // SAFETY: the caller's promise. A slot holds a live string or null, and the array takes a count of its own.
        unsafe {
            let mut index = 0;
            // The engine's function takes the first digit on trust.
            let element = if key.first().is_some_and(|first| *first <= b'9')
                && matches!(key, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..])
                && sys::_zend_handle_numeric_str_ex(key.as_ptr().cast(), key.len(), &raw mut index)
            {
                sys::zend_hash_index_lookup(array, index)
            } else {
                let slot = &self.0[if key.len() <= LONGEST_KEY { slot_of(key) } else { 0 }];
                if slot.get().is_null() || !is_same(bytes(slot.get()), key) {
                    learn(slot, key);
                }
                if let Some(added) = append(array, slot.get()) {
                    return added;
                }
                sys::zend_hash_lookup(array, slot.get())
            };
            // The last of two equal keys wins.
            clear(element);
            element
        }
    }
}

#[inline(never)]
fn learn(slot: &Cell<*mut ffi::zend_string>, key: &[u8]) {
    // SAFETY: the bytes are valid for their length, and the string is new or one of PHP's own, which have their hash.
    unsafe {
        replace(slot, ffi::ext_php_rs_zend_string_init(key.as_ptr().cast(), key.len(), false));
        if (*slot.get()).h == 0 {
            sys::zend_string_hash_func(slot.get());
        }
    }
}

/// Spares the usual short key a call to `memcmp`.
#[inline]
fn is_same(known: &[u8], key: &[u8]) -> bool {
    known.len() == key.len()
        && match key.len() {
            ..=8 => ends(known) == ends(key),
            9..=16 => known.first_chunk::<8>() == key.first_chunk() && known.last_chunk::<8>() == key.last_chunk(),
            _ => known == key,
        }
}

/// The first and last four bytes, which are all of a key of up to eight.
#[inline]
fn ends(key: &[u8]) -> u64 {
    match (key.first_chunk::<4>(), key.last_chunk::<4>(), key) {
        (Some(first), Some(last), _) => {
            u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last))
        }
        (.., []) => 0,
        _ => u64::from(key[0]) << 16 | u64::from(key[key.len() / 2]) << 8 | u64::from(key[key.len() - 1]),
    }
}

/// Looks only at the ends of the key. Two keys that meet merely cost an allocation.
#[inline]
fn slot_of(key: &[u8]) -> usize {
    ((ends(key) ^ (key.len() as u64) << 27).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize
}
