//! Result codes, and the details of a failure.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;

use crossqueue::{Error, ErrorKind, Outcome};

use crate::call::{free, give, require, run};
use crate::value::crossqueue_value;

/// How a call ended.
#[repr(u32)]
#[derive(Clone, Copy)]
#[expect(clippy::enum_variant_names, reason = "C has one namespace")]
pub enum crossqueue_code {
    /// It succeeded. After a send, the broker has the message.
    CrossqueueOk = 0,
    /// A description or value was refused before anything was sent.
    CrossqueueInvalidInput = 1,
    /// A message cannot be decoded, or a worker could not run it.
    CrossqueueInvalidMessage = 2,
    /// The client's options are wrong, or do not allow this call.
    CrossqueueConfiguration = 3,
    /// The broker refused the credentials, or its certificate is not trusted.
    CrossqueueAuthentication = 4,
    /// The broker could not be reached, or the connection was lost.
    CrossqueueConnection = 5,
    /// No queue takes the message.
    CrossqueueUnroutable = 6,
    /// The broker refused the operation.
    CrossqueueRejected = 7,
    /// The deadline passed.
    CrossqueueTimeout = 8,
    /// The task failed or was revoked on the worker.
    CrossqueueTaskFailed = 9,
    /// The client was closed.
    CrossqueueClosed = 10,
    /// A bug in Crossqueue.
    CrossqueueInternal = 11,
    /// A pointer was NULL.
    CrossqueueNullArgument = 12,
    /// The value is not of a type that the function reads.
    CrossqueueWrongType = 13,
    /// There is no such key or index, or no message came.
    CrossqueueNotFound = 14,
}

impl From<ErrorKind> for crossqueue_code {
    fn from(kind: ErrorKind) -> Self {
        match kind {
            ErrorKind::InvalidInput => Self::CrossqueueInvalidInput,
            ErrorKind::InvalidMessage => Self::CrossqueueInvalidMessage,
            ErrorKind::Configuration => Self::CrossqueueConfiguration,
            ErrorKind::Authentication => Self::CrossqueueAuthentication,
            ErrorKind::Connection => Self::CrossqueueConnection,
            ErrorKind::Unroutable => Self::CrossqueueUnroutable,
            ErrorKind::Rejected => Self::CrossqueueRejected,
            ErrorKind::Timeout => Self::CrossqueueTimeout,
            ErrorKind::TaskFailed => Self::CrossqueueTaskFailed,
            ErrorKind::Closed => Self::CrossqueueClosed,
            ErrorKind::Internal => Self::CrossqueueInternal,
        }
    }
}

/// What became of a send that failed.
#[repr(u32)]
pub enum crossqueue_outcome {
    /// The broker does not have the message, so sending it again cannot duplicate it.
    CrossqueueNotStored = 0,
    /// The broker may have the message.
    CrossqueueUnknown = 1,
}

/// The details of a failure.
pub struct crossqueue_error {
    error: Error,
    text: CString,
}

impl From<Error> for crossqueue_error {
    fn from(error: Error) -> Self {
        // A worker's exception, which the text quotes, may hold a NUL.
        let text = CString::new(error.to_string().replace('\0', "\\0")).unwrap_or_default();
        Self { error, text }
    }
}

/// The cause, with its path and its remedy. It holds no password or argument. For NULL it is a text that says so.
///
/// Ownership: borrowed from `error`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_error_text(error: Option<&crossqueue_error>) -> *const c_char {
    error.map_or(c"error: must not be NULL", |error| &error.text).as_ptr()
}

/// Whether the message of the send that failed may have been stored.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_error_outcome(
    error: Option<&crossqueue_error>,
    outcome: Option<&mut MaybeUninit<crossqueue_outcome>>,
) -> crossqueue_code {
    run(None, || {
        require!(error, outcome);
        match error.error.outcome() {
            Outcome::NotStored => give(outcome, crossqueue_outcome::CrossqueueNotStored),
            Outcome::Unknown => give(outcome, crossqueue_outcome::CrossqueueUnknown),
        }
    })
}

/// Everything, as the map `{kind, text, message, path, consequence, outcome, id, retryable, failure}`.
/// A task's `failure` is `{state, type, module, arguments, traceback}`.
///
/// Ownership: the caller frees `*description`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_error_describe(
    error: Option<&crossqueue_error>,
    description: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
) -> crossqueue_code {
    run(None, || {
        require!(error, description);
        give(description, error.error.to_value())
    })
}

/// Frees an error.
///
/// Ownership: takes `error`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_error_free(error: Option<Box<crossqueue_error>>) {
    free(error);
}
