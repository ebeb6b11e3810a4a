//! PHP values to the core and back, with no tree in between.

mod array;
mod form;
mod keys;
mod properties;
mod sink;
mod source;

use std::mem::ManuallyDrop;

pub use array::Elements;
use crossqueue::Result;
use ext_php_rs::ffi;
use ext_php_rs::types::{ZendStr, Zval};
pub use keys::release_keys;
pub use sink::{Builder, build, list, map, to_php};
pub use source::Loan;

use crate::engine::{Object, guard};

/// A PHP string.
pub fn string(bytes: impl AsRef<[u8]>) -> Result<Zval> {
    let mut string = Zval::new();
    guard(|| {
        string.set_zend_string(ZendStr::new(&bytes, false));
        Ok(())
    })?;
    Ok(string)
}

/// A PHP string, or null.
pub fn optional_string(text: Option<impl AsRef<[u8]>>) -> Result<Zval> {
    text.map_or_else(|| Ok(Zval::new()), string)
}

/// The bytes of a string; none for anything else.
#[inline]
pub fn bytes_of(value: &Zval) -> &[u8] {
    // SAFETY: the type code says which field is set, and `value` keeps the string.
    if type_code(value) == ffi::IS_STRING { unsafe { array::bytes(value.value.str_) } } else { &[] }
}

/// A PHP integer.
#[inline]
pub fn integer(lval: i64) -> Zval {
    raw(ffi::IS_LONG, ffi::zend_value { lval })
}

/// A PHP boolean.
#[inline]
pub fn boolean(flag: bool) -> Zval {
    raw(if flag { ffi::IS_TRUE } else { ffi::IS_FALSE }, ffi::zend_value { lval: 0 })
}

/// One more owner of an object.
pub fn object(object: Object<'_>) -> Zval {
    share(&ManuallyDrop::new(raw(ffi::IS_OBJECT_EX, ffi::zend_value { obj: object.as_ptr() })))
}

/// One more owner of a value, as PHP's assignment makes. An unset property gives null.
#[inline]
pub fn share(value: &Zval) -> Zval {
    // SAFETY: a counted value starts with its count, and a reference always holds a value that is none itself.
    unsafe {
        let value = if type_code(value) == ffi::IS_REFERENCE { &(*value.value.ref_).val } else { value };
        match type_code(value) {
            ffi::IS_UNDEF => return Zval::new(),
            _ if is_counted(value) => (*value.value.counted).gc.refcount += 1,
            _ => {}
        }
        raw(value.u1.type_info, value.value)
    }
}

/// Whether a value is null or unset.
#[inline]
pub fn is_absent(value: &Zval) -> bool {
    type_code(value) <= ffi::IS_NULL
}

/// Has `slot` let go of what it owns, if anything, which leaves it null.
///
/// # Safety
/// `slot` is writable, and nothing borrows it.
#[inline]
pub unsafe fn clear(slot: *mut Zval) {
    // SAFETY: the caller's promise.
    unsafe {
        if is_counted(&*slot) {
            let earlier = slot.read();
            store(slot, Zval::new());
            drop(earlier);
        }
    }
}

/// As [`clear`], in the middle of a call, which a destructor may end.
#[inline]
fn free(value: &mut Zval) -> Result<()> {
    guard(|| {
        // SAFETY: nothing else borrows it.
        unsafe { clear(value) };
        Ok(())
    })
}

/// The engine's `IS_*` code.
#[inline]
pub fn type_code(value: &Zval) -> u32 {
    // SAFETY: every variant of the union is plain bits.
    unsafe { value.u1.type_info & 0xff }
}

#[inline]
fn is_counted(value: &Zval) -> bool {
    // SAFETY: every variant of the union is plain bits.
    unsafe { value.u1.type_info & (ffi::IS_TYPE_REFCOUNTED << ffi::Z_TYPE_FLAGS_SHIFT) != 0 }
}

#[inline]
fn raw(type_info: u32, value: ffi::zend_value) -> Zval {
    Zval { value, u1: ffi::_zval_struct__bindgen_ty_1 { type_info }, u2: ffi::_zval_struct__bindgen_ty_2 { next: 0 } }
}

/// Moves `value` into `slot`, keeping the slot's last word, where an array has its hash chain.
///
/// # Safety
/// `slot` is writable and owns nothing.
#[inline]
pub unsafe fn store(slot: *mut Zval, value: Zval) {
    let value = ManuallyDrop::new(value);
    // SAFETY: the caller's promise.
    unsafe {
        (*slot).value = value.value;
        (*slot).u1 = value.u1;
    }
}
