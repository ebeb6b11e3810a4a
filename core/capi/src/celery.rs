//! The Celery client.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use crossqueue::celery::Handle;
use crossqueue::client::{Accepted, Celery};

use crate::call::{Result, block, c_string, free, give, require, run, seconds, utf8};
use crate::error::{crossqueue_code, crossqueue_error};
use crate::input::{crossqueue_input, with_source};
use crate::receipt::crossqueue_receipt;
use crate::result::crossqueue_result;
use crate::value::crossqueue_value;

/// Sends tasks and workflows to Celery workers.
pub struct crossqueue_celery(Celery);

impl crossqueue_celery {
    fn start(&self, work: crossqueue_input<'_>) -> Result<(crossqueue_result, crossqueue_receipt)> {
        let mut result = None;
        let receipt = with_source!(work => crossqueue_receipt::of(|done| {
            let sent = self.0.send(work, done)?;
            let id = sent.handle.id().into();
            result = Some(crossqueue_result::new(&self.0, sent.handle, sent.interest));
            Ok(Accepted { id, full: sent.full })
        }))?;
        Ok((result.expect("a send that is accepted has a result"), receipt))
    }
}

/// Makes a client, which connects on first use. `options` must name the `broker`, and a `backend` for results.
///
/// Ownership: the caller frees `*celery`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_celery_new(
    options: crossqueue_input<'_>,
    celery: Option<&mut MaybeUninit<Box<crossqueue_celery>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(celery);
        give(celery, crossqueue_celery(Celery::new(&&options.to_value("options")?)?))
    })
}

/// Sends `{task, args, kwargs, options}`, `{chain}`, `{group}` or `{chord, body}`, and waits until the broker has it.
///
/// Ownership: the caller frees `*result`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_celery_send(
    celery: Option<&crossqueue_celery>,
    work: crossqueue_input<'_>,
    result: Option<&mut MaybeUninit<Box<crossqueue_result>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(celery, result);
        let (awaited, receipt) = celery.start(work)?;
        receipt.stored()?;
        give(result, awaited)
    })
}

/// As `crossqueue_celery_send`, but the receipt says whether the broker has it.
///
/// Ownership: the caller frees `*result` and `*receipt`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_celery_send_pipelined(
    celery: Option<&crossqueue_celery>,
    work: crossqueue_input<'_>,
    result: Option<&mut MaybeUninit<Box<crossqueue_result>>>,
    receipt: Option<&mut MaybeUninit<Box<crossqueue_receipt>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(celery, result, receipt);
        let started = celery.start(work)?;
        give(result, started.0).and(give(receipt, started.1))
    })
}

/// The result of work that anyone sent. `handle` is a task's id as text, or what `crossqueue_result_handle` gave.
///
/// Ownership: the caller frees `*result`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_celery_result(
    celery: Option<&crossqueue_celery>,
    handle: crossqueue_input<'_>,
    result: Option<&mut MaybeUninit<Box<crossqueue_result>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(celery, result);
        give(result, crossqueue_result::new(&celery.0, Handle::read(&&handle.to_value("handle")?)?, None))
    })
}

/// The result of a group that any client saved on the backend.
///
/// Ownership: the caller frees `*result`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crossqueue_celery_restore_group(
    celery: Option<&crossqueue_celery>,
    group_id: *const c_char,
    result: Option<&mut MaybeUninit<Box<crossqueue_result>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(celery, result);
        // SAFETY: the header's rule for a `const char *`.
        let id = utf8(unsafe { c_string(group_id, "group_id") }?)?;
        give(result, crossqueue_result::new(&celery.0, block(|done| celery.0.restore_group(id, done))?, None))
    })
}

/// The names of the workers that answer within `timeout`, as a list. It always takes that long.
///
/// Ownership: the caller frees `*workers`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_celery_ping(
    celery: Option<&crossqueue_celery>,
    timeout: f64,
    workers: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(celery, workers);
        let timeout = seconds(timeout)?;
        give(workers, block(|done| celery.0.ping(timeout, done))?)
    })
}

/// A map from each worker that answers within `timeout` to the names of its tasks. It always takes that long.
///
/// Ownership: the caller frees `*tasks`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_celery_registered(
    celery: Option<&crossqueue_celery>,
    timeout: f64,
    tasks: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(celery, tasks);
        let timeout = seconds(timeout)?;
        give(tasks, block(|done| celery.0.registered(timeout, done))?)
    })
}

/// Finishes the sends under way, ends the waits for results, and disconnects.
/// Later calls fail with `CROSSQUEUE_CLOSED`.
///
/// Ownership: the caller still frees `celery`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_celery_close(
    celery: Option<&crossqueue_celery>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(celery);
        Ok(block(|done| celery.0.close(done))?)
    })
}

/// Closes as `crossqueue_celery_close` does, and frees.
///
/// Ownership: takes `celery`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_celery_free(celery: Option<Box<crossqueue_celery>>) {
    crossqueue_celery_close(celery.as_deref(), None);
    free(celery);
}
