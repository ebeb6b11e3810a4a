//! Results on their way to Java: to its poller thread, or straight to a caller that blocks.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crossqueue::Result;
use crossqueue::client::runtime::{self, lock};
use crossqueue::client::{Completion, Pending};

use crate::call::Call;
use crate::logs;
use crate::reply::{self, Reply};

/// In place of a token: the caller goes on to [`await_briefly`].
const BLOCKING: i64 = -1;

/// Batches of a modest size, in which each reply follows its token and its length.
static FINISHED: Mutex<VecDeque<Vec<u8>>> = Mutex::new(VecDeque::new());
static ARRIVED: Condvar = Condvar::new();

thread_local!(static AWAITED: Cell<Option<Pending<Vec<u8>>>> = const { Cell::new(None) });

/// A completion whose result reaches Java under `token`, as `write` writes it.
pub fn report<T>(token: i64, write: impl FnOnce(T, &mut Reply) -> Result<()> + Send + 'static) -> Completion<T> {
    let reply = |result: Result<T>| Reply::build(Vec::new(), |reply| write(result?, reply)).0;
    if token == BLOCKING {
        let (done, pending) = Completion::pair();
        AWAITED.set(Some(pending));
        return Completion::new(move |result| done.complete(Ok(reply(result))));
    }
    runtime::recall();
    Completion::new(move |result| queue(token, &reply(result)))
}

fn queue(token: i64, reply: &[u8]) {
    const BATCH_BYTES: usize = 1 << 20;
    let parts = [&token.to_le_bytes()[..], &reply::length(reply.len()), reply];
    let mut finished = lock(&FINISHED);
    let poller_may_sleep = finished.is_empty();
    match finished.back_mut().filter(|batch| batch.len() < BATCH_BYTES) {
        Some(batch) => parts.iter().for_each(|part| batch.extend_from_slice(part)),
        None => finished.push_back(parts.concat()),
    }
    drop(finished);
    if poller_may_sleep {
        ARRIVED.notify_one();
    }
}

fn awaited() -> Pending<Vec<u8>> {
    AWAITED.take().expect("this thread has just begun a blocking operation")
}

/// Waits for the operation that this thread just began, and gives its reply to `deliver`, or an empty one if it has not
/// ended. Then, or if that fails, Java goes on to [`report_later`].
pub fn await_briefly<T>(deliver: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
    /// The longest that an interrupt goes unnoticed. Beside a longer wait, the poller's cost is nothing.
    const BRIEF: Duration = Duration::from_millis(10);
    let pending = awaited();
    let ended = pending.wait_for(BRIEF);
    // Only the poller takes log lines, so it has to be started when there are some.
    let reply = ended.as_ref().and_then(|ended| ended.as_deref().ok()).filter(|_| !logs::are_waiting());
    let (has_reply, delivered) = (reply.is_some(), deliver(reply.unwrap_or_default()));
    match ended {
        _ if has_reply && delivered.is_some() => {}
        Some(ended) => AWAITED.set(Some(Pending::of(|done| done.complete(ended)))),
        None => AWAITED.set(Some(pending)),
    }
    delivered
}

pub fn report_later(call: Call<'_>) -> Result<()> {
    let done = call.done_with(|reply: Vec<u8>, out| {
        out.append(&reply);
        Ok(())
    });
    awaited().forward(done);
    Ok(())
}

/// Waits for a result, and gives a batch of them to `deliver`.
/// They stay queued if that fails, as it does when the Java heap is full.
pub fn poll<T>(timeout: Duration, deliver: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
    runtime::tripwire("poll");
    let waited = ARRIVED.wait_timeout_while(lock(&FINISHED), timeout, |finished| finished.is_empty());
    let batch = waited.unwrap_or_else(PoisonError::into_inner).0.pop_front().unwrap_or_default();
    let delivered = deliver(&batch);
    if delivered.is_none() && !batch.is_empty() {
        lock(&FINISHED).push_front(batch);
    }
    delivered
}
