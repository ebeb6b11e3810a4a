//! The end of a send, which a pipelined caller looks at later.

use std::mem::MaybeUninit;
use std::sync::OnceLock;
use std::time::Duration;

use crossqueue::client::{Accepted, Completion, Pending};

use crate::call::{free, give, require, run};
use crate::error::{crossqueue_code, crossqueue_error};
use crate::value::crossqueue_buffer;

/// A send that is on its way. The function that gives one waits only while the send queue is full.
pub struct crossqueue_receipt {
    id: String,
    pending: Pending<()>,
    end: OnceLock<crossqueue::Result<()>>,
}

impl crossqueue_receipt {
    pub(crate) fn of(send: impl FnOnce(Completion<()>) -> crossqueue::Result<Accepted>) -> crossqueue::Result<Self> {
        let (done, pending) = Completion::pair();
        let Accepted { id, full } = send(done)?;
        let receipt = Self { id, pending, end: OnceLock::new() };
        if full {
            _ = receipt.wait();
        }
        Ok(receipt)
    }

    fn wait(&self) -> crossqueue::Result<()> {
        self.end.get_or_init(|| self.pending.wait_for(Duration::MAX).expect("a send ends by its deadline")).clone()
    }

    /// The id, once the broker has the message.
    pub(crate) fn stored(self) -> crossqueue::Result<String> {
        self.wait().map(|()| self.id)
    }
}

/// The id of the task, job or message.
///
/// Ownership: the caller frees `*id`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_receipt_id(
    receipt: Option<&crossqueue_receipt>,
    id: Option<&mut MaybeUninit<crossqueue_buffer>>,
) -> crossqueue_code {
    run(None, || {
        require!(receipt, id);
        give(id, receipt.id.clone())
    })
}

/// Whether the send has ended, so that `crossqueue_receipt_wait` would not block.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_receipt_is_done(
    receipt: Option<&crossqueue_receipt>,
    is_done: Option<&mut MaybeUninit<bool>>,
) -> crossqueue_code {
    run(None, || {
        require!(receipt, is_done);
        give(is_done, receipt.pending.has_ended())
    })
}

/// Waits until the broker has the message or the send has failed. Every call gives the same answer.
///
/// Ownership: the caller still frees `receipt`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_receipt_wait(
    receipt: Option<&crossqueue_receipt>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(receipt);
        Ok(receipt.wait()?)
    })
}

/// Frees a receipt. The send goes on, and nobody hears if it fails.
///
/// Ownership: takes `receipt`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_receipt_free(receipt: Option<Box<crossqueue_receipt>>) {
    free(receipt);
}
