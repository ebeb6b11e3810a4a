//! What every export does: refuse NULL, catch a panic, and turn the result into a code.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::time::Duration;

use crossqueue::client::{Completion, Pending};
use crossqueue::value::options::Seconds;
use crossqueue::{Error, catch_panic};

use crate::error::{crossqueue_code, crossqueue_error};

/// A failed call. Some codes are the ABI's own, so the core's error does not always imply one.
pub struct Failure(pub crossqueue_code, pub Error);

pub type Result<T> = std::result::Result<T, Failure>;

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error.kind().into(), error)
    }
}

/// The body of every export that can fail.
pub fn run(
    details: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
    body: impl FnOnce() -> Result<()>,
) -> crossqueue_code {
    let Err(Failure(code, error)) = catch_panic(|| Ok(body())).unwrap_or_else(|panic| Err(panic.into())) else {
        return crossqueue_code::CrossqueueOk;
    };
    if let Some(details) = details {
        details.write(Box::new(error.into()));
    }
    code
}

/// The body of every export that frees.
pub fn free<T>(handle: Option<Box<T>>) {
    run(None, || {
        drop(handle);
        Ok(())
    });
}

/// Unwraps the named pointers, or returns the error for the first that is NULL.
macro_rules! require {
    ($($pointer:ident),+) => {
        $(let $pointer = $pointer.ok_or_else(|| $crate::call::null(stringify!($pointer)))?;)+
    };
}
pub(crate) use require;

pub fn null(name: &str) -> Failure {
    Failure(crossqueue_code::CrossqueueNullArgument, Error::input("must not be NULL").within(name))
}

/// Writes an output. It is the last thing that an export does.
#[expect(clippy::unnecessary_wraps, reason = "so that it can end an export's body")]
pub fn give<T>(out: &mut MaybeUninit<T>, value: impl Into<T>) -> Result<()> {
    out.write(value.into());
    Ok(())
}

/// `string` must be NULL or end with a NUL.
pub unsafe fn c_string<'a>(string: *const c_char, name: &str) -> Result<&'a [u8]> {
    // SAFETY: it is not NULL, and the caller vouches for the rest.
    if string.is_null() { Err(null(name)) } else { Ok(unsafe { CStr::from_ptr(string) }.to_bytes()) }
}

/// `data` must be NULL or point to `size` bytes.
pub unsafe fn c_bytes<'a>(data: *const c_void, size: usize, name: &str) -> Result<&'a [u8]> {
    // SAFETY: it is not NULL, and the caller vouches for the rest.
    if data.is_null() { Err(null(name)) } else { Ok(unsafe { std::slice::from_raw_parts(data.cast(), size) }) }
}

pub fn utf8(bytes: &[u8]) -> crossqueue::Result<&str> {
    str::from_utf8(bytes).map_err(|_| Error::input("the text is not valid UTF-8; convert it, or send it as bytes"))
}

pub fn seconds(timeout: f64) -> Result<Duration> {
    Ok(Seconds::new(timeout).map_err(|error| error.within("timeout"))?.0)
}

/// Starts an operation and waits for its end.
pub fn block<T: Send + 'static>(start: impl FnOnce(Completion<T>)) -> crossqueue::Result<T> {
    Pending::of(start).wait()
}

/// As [`block`], for an operation that may refuse to start.
pub fn try_block<T: Send + 'static, U>(
    start: impl FnOnce(Completion<T>) -> crossqueue::Result<U>,
) -> crossqueue::Result<T> {
    let (done, pending) = Completion::pair();
    start(done)?;
    pending.wait()
}
