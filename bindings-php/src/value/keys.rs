//! Map keys repeat, within a message and from one to the next. Sharing them saves an allocation and a hash each.

use std::cell::Cell;
use std::ptr;

use ext_php_rs::ffi;
use ext_php_rs::types::{ZendHashTable, Zval};

use super::array::bytes;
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
    /// The element of `array` at `key`, added as null if it is new. As in PHP, `"1"` is the integer key 1.
    ///
    /// # Safety
    /// Nothing else owns `array`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn element(&self, array: *mut ZendHashTable, key: &[u8]) -> *mut Zval {
        let slot = &self.0[if key.len() <= LONGEST_KEY { slot_of(key) } else { 0 }];
        // SAFETY: a slot holds a live string or null, and the array takes a count of its own.
        unsafe {
            if slot.get().is_null() || !is_same(bytes(slot.get()), key) {
                replace(slot, ffi::ext_php_rs_zend_string_init(key.as_ptr().cast(), key.len(), false));
            }
            let (string, mut index) = (slot.get(), 0);
            // The engine's function takes the first digit on trust.
            if matches!(key, [b'0'..=b'9', ..] | [b'-', b'0'..=b'9', ..])
                && sys::_zend_handle_numeric_str_ex((*string).val.as_ptr(), key.len(), &raw mut index)
            {
                return sys::zend_hash_index_lookup(array, index);
            }
            sys::zend_hash_lookup(array, string)
        }
    }
}

/// Spares the usual short key a call to `memcmp`.
#[inline]
fn is_same(known: &[u8], key: &[u8]) -> bool {
    known.len() == key.len() && if key.len() <= 8 { ends(known) == ends(key) } else { known == key }
}

/// The first and last four bytes, which are all of a key of up to eight.
#[inline]
fn ends(key: &[u8]) -> u64 {
    match (key.first_chunk::<4>(), key.last_chunk::<4>()) {
        (Some(first), Some(last)) => u64::from(u32::from_le_bytes(*first)) << 32 | u64::from(u32::from_le_bytes(*last)),
        _ => key.iter().fold(0, |ends, byte| ends << 8 | u64::from(*byte)),
    }
}

/// Looks only at the ends of the key. Two keys that meet merely cost an allocation.
#[inline]
fn slot_of(key: &[u8]) -> usize {
    ((ends(key) ^ (key.len() as u64) << 27).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOT_BITS)) as usize
}
