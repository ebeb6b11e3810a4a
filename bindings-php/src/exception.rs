//! Throws the core's errors.

use std::ffi::CString;

use crossqueue::value::Value;
use crossqueue::{Error, ErrorKind, Outcome, Result, TaskFailure};
use ext_php_rs::ffi;
use ext_php_rs::types::Zval;

use crate::classes;
use crate::engine::{Class, Object, guard, run_interrupts};
use crate::value::{boolean, optional_string, string, to_php};

fn class_of(kind: ErrorKind) -> &'static Class {
    match kind {
        ErrorKind::InvalidInput => &classes::INVALID_INPUT_EXCEPTION,
        ErrorKind::InvalidMessage => &classes::INVALID_MESSAGE_EXCEPTION,
        ErrorKind::Configuration => &classes::CONFIGURATION_EXCEPTION,
        ErrorKind::Authentication => &classes::AUTHENTICATION_EXCEPTION,
        ErrorKind::Connection => &classes::CONNECTION_EXCEPTION,
        ErrorKind::Unroutable => &classes::UNROUTABLE_EXCEPTION,
        ErrorKind::Rejected => &classes::REJECTED_EXCEPTION,
        ErrorKind::Timeout => &classes::TIMEOUT_EXCEPTION,
        ErrorKind::TaskFailed => &classes::TASK_FAILED_EXCEPTION,
        ErrorKind::Closed => &classes::CLOSED_EXCEPTION,
        ErrorKind::Internal => &classes::INTERNAL_EXCEPTION,
    }
}

/// Throws `error`, unless PHP is already throwing or dying.
pub fn throw(error: &Error) -> Result<()> {
    let details = [
        string(error.kind().name())?,
        string(error.message())?,
        classes::OUTCOME.case(if error.outcome() == Outcome::Unknown { "Unknown" } else { "NotStored" })?,
        optional_string(error.id())?,
        optional_string(error.path())?,
        optional_string(error.consequence())?,
        boolean(error.is_retryable()),
    ];
    let remote = error.failure().filter(|_| error.kind() == ErrorKind::TaskFailed).map(remote).transpose()?;
    let message = CString::new(error.to_string().replace('\0', "\\0")).unwrap_or_default();
    // PHP drops a signal whose handler falls due while an exception is on its way to a `catch`.
    run_interrupts()?;
    guard(|| {
        // SAFETY: the class is a registered exception, and the engine keeps the object that it returns.
        let thrown =
            unsafe { Object::from_raw(ffi::zend_throw_exception(class_of(error.kind()).entry(), message.as_ptr(), 0)) };
        classes::CROSSQUEUE_EXCEPTION.fill(thrown, details);
        if let Some(remote) = remote {
            classes::TASK_FAILED_EXCEPTION.fill(thrown, remote);
        }
        Ok(())
    })
}

fn remote(failure: &TaskFailure) -> Result<[Zval; 5]> {
    Ok([
        string(&failure.state)?,
        string(&failure.exception_type)?,
        optional_string(failure.exception_module.as_ref())?,
        to_php(&Value::List(failure.arguments.clone()))?,
        optional_string(failure.traceback.as_ref())?,
    ])
}
