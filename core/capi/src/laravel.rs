//! The Laravel client.

use std::mem::MaybeUninit;

use crossqueue::client::Laravel;

use crate::call::{Result, block, free, give, require, run};
use crate::error::{crossqueue_code, crossqueue_error};
use crate::input::{crossqueue_input, with_source};
use crate::receipt::crossqueue_receipt;
use crate::value::crossqueue_buffer;

/// Dispatches jobs to Laravel workers.
pub struct crossqueue_laravel(Laravel);

impl crossqueue_laravel {
    fn start(&self, job: crossqueue_input<'_>) -> Result<crossqueue_receipt> {
        Ok(with_source!(job => crossqueue_receipt::of(|done| self.0.dispatch(job, done)))?)
    }
}

/// Makes a client, which connects on first use. `options` must name the `broker`, and on Redis the `prefix`.
///
/// Ownership: the caller frees `*laravel`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_laravel_new(
    options: crossqueue_input<'_>,
    laravel: Option<&mut MaybeUninit<Box<crossqueue_laravel>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(laravel);
        give(laravel, crossqueue_laravel(Laravel::new(&&options.to_value("options")?)?))
    })
}

/// Dispatches `{class, properties, chain, options}`, `{handler, data, options}` or `{alias, data, options}`, waits
/// until the broker has it, and gives its uuid.
///
/// Ownership: the caller frees `*id`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_laravel_dispatch(
    laravel: Option<&crossqueue_laravel>,
    job: crossqueue_input<'_>,
    id: Option<&mut MaybeUninit<crossqueue_buffer>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(laravel, id);
        give(id, laravel.start(job)?.stored()?)
    })
}

/// As `crossqueue_laravel_dispatch`, but the receipt says whether the broker has it.
///
/// Ownership: the caller frees `*receipt`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_laravel_dispatch_pipelined(
    laravel: Option<&crossqueue_laravel>,
    job: crossqueue_input<'_>,
    receipt: Option<&mut MaybeUninit<Box<crossqueue_receipt>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(laravel, receipt);
        give(receipt, laravel.start(job)?)
    })
}

/// Finishes the sends under way, and disconnects.
/// Later calls fail with `CROSSQUEUE_CLOSED`.
///
/// Ownership: the caller still frees `laravel`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_laravel_close(
    laravel: Option<&crossqueue_laravel>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(laravel);
        Ok(block(|done| laravel.0.close(done))?)
    })
}

/// Closes as `crossqueue_laravel_close` does, and frees.
///
/// Ownership: takes `laravel`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_laravel_free(laravel: Option<Box<crossqueue_laravel>>) {
    crossqueue_laravel_close(laravel.as_deref(), None);
    free(laravel);
}
