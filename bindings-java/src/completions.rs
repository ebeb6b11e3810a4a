//! Results that wait for Java's poller thread to take them.

use std::sync::{Condvar, Mutex, PoisonError};
use std::time::Duration;

use crossqueue::Result;
use crossqueue::client::Completion;
use crossqueue::client::runtime::lock;

use crate::reply::{self, Reply};

/// Each reply follows its token and its length.
static FINISHED: Mutex<Vec<Vec<u8>>> = Mutex::new(Vec::new());
static ARRIVED: Condvar = Condvar::new();

/// A completion whose result reaches Java under `token`, as `write` writes it.
pub fn report<T>(token: i64, write: impl FnOnce(T, &mut Reply) -> Result<()> + Send + 'static) -> Completion<T> {
    Completion::new(move |result| {
        let reply = Reply::build(Vec::new(), |reply| write(result?, reply));
        let framed = [&token.to_le_bytes()[..], &reply::length(reply.len()), &reply].concat();
        let mut finished = lock(&FINISHED);
        finished.push(framed);
        let poller_may_sleep = finished.len() == 1;
        drop(finished);
        if poller_may_sleep {
            ARRIVED.notify_one();
        }
    })
}

/// Waits for a result, and gives as many as make one array of a modest size to `deliver`.
/// They stay queued if that fails, as it does when the Java heap is full.
pub fn poll<T, E>(timeout: Duration, deliver: impl FnOnce(&[u8]) -> Result<T, E>) -> Result<T, E> {
    const BATCH_BYTES: usize = 1 << 20;
    let waited = ARRIVED.wait_timeout_while(lock(&FINISHED), timeout, |finished| finished.is_empty());
    let (mut finished, _) = waited.unwrap_or_else(PoisonError::into_inner);
    let mut bytes = 0;
    let fits = |reply: &&Vec<u8>| {
        let had_room = bytes < BATCH_BYTES;
        bytes += reply.len();
        had_room
    };
    let count = finished.iter().take_while(fits).count();
    let batch: Vec<_> = finished.drain(..count).collect();
    drop(finished);
    deliver(&batch.concat()).inspect_err(|_| drop(lock(&FINISHED).splice(..0, batch)))
}
