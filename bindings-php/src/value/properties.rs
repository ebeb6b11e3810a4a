//! An object's public properties, in a table that no user's code can change.

use std::mem::{self, ManuallyDrop};

use crossqueue::Result;
use ext_php_rs::ffi;
use ext_php_rs::types::{ZendHashTable, Zval};

use super::{free, is_counted, object, raw, share};
use crate::classes::STD_CLASS;
use crate::engine::{Object, call_function, guard};

/// A share of the table. PHP copies a shared one before it writes to it.
pub struct Properties(Zval);

impl Properties {
    #[inline]
    pub fn of(owner: Object<'_>) -> Result<Self> {
        // SAFETY: the object is alive, and so is its table if it has one. Each arm gives an array.
        unsafe {
            let shared = Self(match (*owner.as_ptr()).properties {
                // A plain object declares nothing, so its table is all there is.
                table if STD_CLASS.is(owner) && !table.is_null() => share(&ManuallyDrop::new(array(table))),
                _ => call_function("get_object_vars", &[object(owner)])?,
            });
            // A `foreach` by reference that is under way writes in place, whoever shares the table.
            if (*shared.table()).u.v.nIteratorsCount == 0 {
                return Ok(shared);
            }
            guard(|| Ok(array(ffi::zend_array_dup(shared.table())))).map(Self)
        }
    }

    pub fn table(&self) -> *mut ZendHashTable {
        // SAFETY: it holds an array.
        unsafe { self.0.value.arr }
    }

    /// Lets go of it in the middle of a call.
    #[inline]
    pub fn release(mut self) -> Result<()> {
        if self.is_shared() { Ok(()) } else { free(&mut self.0) }
    }

    fn is_shared(&self) -> bool {
        // SAFETY: a counted value is the table, which is alive.
        is_counted(&self.0) && unsafe { (*self.table()).gc.refcount } > 1
    }
}

/// Takes over one count of a live array.
unsafe fn array(arr: *mut ZendHashTable) -> Zval {
    const IMMUTABLE: u32 = 1 << 6;
    // SAFETY: the caller's promise.
    let is_counted = unsafe { (*arr).gc.u.type_info } & IMMUTABLE == 0;
    raw(if is_counted { ffi::IS_ARRAY_EX } else { ffi::IS_ARRAY }, ffi::zend_value { arr })
}

/// A plain drop would offer the table to the cycle collector, which would then run again and again over a large value.
/// It need not hear of this one: the table's other owner is the object, which is let go of later.
impl Drop for Properties {
    fn drop(&mut self) {
        if self.is_shared() {
            // SAFETY: the table is alive, and stays so while it has another owner.
            unsafe { (*self.table()).gc.refcount -= 1 };
            mem::forget(mem::take(&mut self.0));
        }
    }
}
