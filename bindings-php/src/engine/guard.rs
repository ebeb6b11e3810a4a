//! A fatal error, such as passing `memory_limit`, makes PHP jump over every frame up to its own, and so over Rust's
//! destructors. Here the jump is stopped and turned into an error; [`super::dispatch`] resumes it once they have run.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, resume_unwind};
use std::ptr;
use std::sync::atomic::{AtomicBool, Ordering};

use crossqueue::{Error, ErrorKind, Result};
use ext_php_rs::ffi;
use ext_php_rs::types::Zval;
use ext_php_rs::zend::{CatchError, bailout, try_catch};

use super::{Object, sys};

thread_local!(static BAILED_OUT: Cell<bool> = const { Cell::new(false) });

/// Runs code that allocates PHP values or calls PHP. What it owns itself leaks on a fatal error, so let it borrow.
/// It fails when PHP throws; that exception, not the error, is what reaches the user.
#[inline]
pub fn guard<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    if is_interrupted() {
        return Err(interrupted());
    }
    match try_catch(AssertUnwindSafe(body)) {
        Ok(_) if is_interrupted() => Err(interrupted()),
        Ok(result) => result,
        Err(CatchError::Bailout) => {
            BAILED_OUT.set(true);
            Err(interrupted())
        }
        Err(panic) => resume_unwind(Box::new(panic.to_string())),
    }
}

/// Carries on with a fatal error that [`guard`] stopped. No frame above the caller may own anything.
#[inline]
pub(super) fn resume_bailout() {
    if BAILED_OUT.take() {
        // SAFETY: PHP was already bailing out, to the same place.
        unsafe { bailout() }
    }
}

/// Whether PHP is throwing, exiting or dying.
#[inline]
pub(super) fn is_interrupted() -> bool {
    // SAFETY: the globals exist throughout a request.
    BAILED_OUT.get() || !unsafe { (*ffi::ext_php_rs_executor_globals()).exception }.is_null()
}

#[cold]
pub(super) fn interrupted() -> Error {
    Error::new(ErrorKind::Internal, "PHP interrupted the call")
}

/// Calls one of PHP's own functions.
pub fn call_function(name: &str, arguments: &[Zval]) -> Result<Zval> {
    // SAFETY: the name is valid for its length.
    let entry = unsafe { ffi::zend_fetch_function_str(name.as_ptr().cast(), name.len()) };
    if entry.is_null() {
        return Err(Error::configuration(format!("PHP's {name} is needed here; take it out of disable_functions")));
    }
    Function(entry).call(None, arguments)
}

/// A function or method, which lasts as long as the request.
#[derive(Clone, Copy)]
pub struct Function(*mut ffi::zend_function);

impl Function {
    /// A method that the class of `object` is known to have.
    pub fn method(object: Object<'_>, name: &str) -> Self {
        // SAFETY: the class outlives its object, and the name is valid for its length.
        let entry = unsafe {
            ffi::zend_hash_str_find_ptr_lc(
                &raw const (*object.class()).function_table,
                name.as_ptr().cast(),
                name.len(),
            )
        };
        assert!(!entry.is_null(), "the class implements its interface");
        Self(entry.cast())
    }

    /// `this` is an object of the class that the method was found in.
    pub fn call(self, this: Option<Object<'_>>, arguments: &[Zval]) -> Result<Zval> {
        let mut answer = Zval::new();
        self.call_then(&mut answer, this, arguments, |_| Ok(())).map(|()| answer)
    }

    /// As [`Self::call`], into an `answer` that is null, since moving a value that was just written stalls the processor.
    /// If the call returns, `then` runs under the same guard.
    #[inline]
    pub fn call_then<T>(
        self,
        answer: &mut Zval,
        this: Option<Object<'_>>,
        arguments: &[Zval],
        then: impl FnOnce(&mut Zval) -> Result<T>,
    ) -> Result<T> {
        let (object, class) = this.map_or((ptr::null_mut(), ptr::null_mut()), |this| (this.as_ptr(), this.class()));
        let (count, arguments) = (arguments.len() as u32, arguments.as_ptr().cast_mut());
        guard(|| {
            // SAFETY: the function belongs to `class`, and the engine only copies the arguments.
            unsafe {
                ffi::zend_call_known_function(self.0, object, class, answer, count, arguments, ptr::null_mut());
            }
            if is_interrupted() { Err(interrupted()) } else { then(answer) }
        })
    }
}

/// Does what PHP does between two instructions: runs signal handlers and enforces `max_execution_time`.
/// Handlers can call this extension, so hold no lock.
pub fn run_interrupts() -> Result<()> {
    if is_interrupted() {
        return Err(interrupted());
    }
    // SAFETY: the globals exist throughout a request, and the engine treats both flags as atomics.
    unsafe {
        let globals = ffi::ext_php_rs_executor_globals();
        if !AtomicBool::from_ptr((&raw mut (*globals).vm_interrupt).cast()).swap(false, Ordering::SeqCst) {
            return Ok(());
        }
        guard(|| {
            if AtomicBool::from_ptr((&raw mut (*globals).timed_out).cast()).load(Ordering::SeqCst) {
                sys::zend_timeout();
            }
            if let Some(interrupt) = ffi::zend_interrupt_function {
                interrupt((*globals).current_execute_data);
            }
            Ok(())
        })
    }
}
