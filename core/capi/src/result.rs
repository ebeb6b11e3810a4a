//! The results of Celery tasks and workflows.

use std::mem::MaybeUninit;
use std::sync::{Arc, OnceLock};

use crossqueue::Error;
use crossqueue::celery::Handle;
use crossqueue::client::{Celery, Interest, Updates};

use crate::call::{block, free, give, require, run, seconds};
use crate::error::{crossqueue_code, crossqueue_error};
use crate::input::crossqueue_input;
use crate::value::{crossqueue_buffer, crossqueue_value, found};

/// Where the outcome of a task or workflow will be. It may outlive its client, and then fails as closed.
pub struct crossqueue_result {
    client: Celery,
    handle: Handle,
    /// Keeps `rpc://` replies for as long as the whole or any part of it is held.
    interest: Option<Arc<Interest>>,
    parts: OnceLock<Vec<Handle>>,
    updates: OnceLock<crossqueue::Result<Updates>>,
}

impl crossqueue_result {
    pub(crate) fn new(client: &Celery, handle: Handle, interest: Option<Interest>) -> Self {
        let (parts, updates) = Default::default();
        Self { client: client.clone(), handle, interest: interest.map(Arc::new), parts, updates }
    }
}

/// The id of the task or group, or of a chain's last step.
///
/// Ownership: the caller frees `*id`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_result_id(
    result: Option<&crossqueue_result>,
    id: Option<&mut MaybeUninit<crossqueue_buffer>>,
) -> crossqueue_code {
    run(None, || {
        require!(result, id);
        give(id, result.handle.id().to_owned())
    })
}

/// Plain data from which `crossqueue_celery_result` makes this result again, in any process.
///
/// Ownership: the caller frees `*handle`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_result_handle(
    result: Option<&crossqueue_result>,
    handle: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
) -> crossqueue_code {
    run(None, || {
        require!(result, handle);
        give(handle, result.handle.to_value())
    })
}

/// A step of a chain, or a member of a group. A chord is a chain of its group and its body.
/// Past the last part, the code is `CROSSQUEUE_NOT_FOUND`.
///
/// Ownership: the caller frees `*part`, before or after `result`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_result_part(
    result: Option<&crossqueue_result>,
    index: usize,
    part: Option<&mut MaybeUninit<Box<crossqueue_result>>>,
) -> crossqueue_code {
    run(None, || {
        require!(result, part);
        let handle = found(result.parts.get_or_init(|| result.handle.parts()).get(index), "no such part")?;
        let made = crossqueue_result::new(&result.client, handle.clone(), None);
        give(part, crossqueue_result { interest: result.interest.clone(), ..made })
    })
}

/// Waits for the return value; a group's is a list. `CROSSQUEUE_TASK_FAILED` comes as soon as any step fails.
/// After `CROSSQUEUE_TIMEOUT` the work goes on, and can be waited for again.
///
/// Ownership: the caller frees `*value`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_result_wait(
    result: Option<&crossqueue_result>,
    timeout: f64,
    value: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(result, value);
        let timeout = Some(seconds(timeout)?);
        give(value, block(|done| _ = result.client.wait(&result.handle, timeout, done))?.to_value()?)
    })
}

/// A task's present state, as the map `{state, ready, result, traceback, dateDone, taskId}`.
///
/// Ownership: the caller frees `*state`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_result_state(
    result: Option<&crossqueue_result>,
    state: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(result, state);
        give(state, block(|done| result.client.state(result.handle.id(), done))?.to_value()?)
    })
}

/// Waits for a task's next state, such as a progress report. After a final state, it gives that again.
///
/// Ownership: the caller frees `*state`. Threads: any; each state but a final one goes to one caller.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_result_next_state(
    result: Option<&crossqueue_result>,
    timeout: f64,
    state: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(result, state);
        let timeout = seconds(timeout)?;
        let updates = result.updates.get_or_init(|| result.client.watch(result.handle.id()));
        let updates = updates.as_ref().map_err(Error::clone)?;
        give(state, block(|done| _ = updates.next(timeout, done))?.to_value()?)
    })
}

/// Tells the running workers not to run any of this work. `options` may hold `terminate` and `signal`.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_result_revoke(
    result: Option<&crossqueue_result>,
    options: crossqueue_input<'_>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(result);
        let options = options.to_value("options")?;
        Ok(block(|done| result.client.revoke(&result.handle, &&options, done))?)
    })
}

/// Deletes what the backend holds of this work, which then looks pending.
///
/// Ownership: the caller still frees `result`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_result_forget(
    result: Option<&crossqueue_result>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(result);
        Ok(block(|done| result.client.forget(&result.handle, done))?)
    })
}

/// Frees a result. The work is not affected.
///
/// Ownership: takes `result`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_result_free(result: Option<Box<crossqueue_result>>) {
    free(result);
}
