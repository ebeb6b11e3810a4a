//! Waits without shutting out signals. PHP runs their handlers only when it has control, so a wait comes in slices.

use std::time::Duration;

use crossqueue::Result;
use crossqueue::client::{Accepted, Completion, Pending};

use crate::engine::run_interrupts;
use crate::process::Process;

/// The longest that a signal handler or `max_execution_time` is kept waiting.
const SLICE: Duration = Duration::from_millis(50);

/// Calls `slice`, which may block for the time it is given, until it has an answer. No lock may outlast a slice.
/// Fails as soon as a signal handler throws or exits, and the caller's destructors then run as usual.
pub fn in_slices<T>(mut slice: impl FnMut(Duration) -> Option<Result<T>>) -> Result<T> {
    let process = Process::current();
    loop {
        if let Some(answer) = slice(SLICE) {
            return answer;
        }
        run_interrupts()?;
        process.check()?;
    }
}

/// Waits for an operation that is under way.
pub fn until<T>(pending: &Pending<T>) -> Result<T> {
    in_slices(|slice| pending.wait_for(slice))
}

/// Starts an operation and waits for it.
pub fn finish<T: Send + 'static>(start: impl FnOnce(Completion<T>)) -> Result<T> {
    let (done, pending) = Completion::pair();
    start(done);
    until(&pending)
}

/// Starts a send, and returns its id and its answer once it has ended.
pub fn send<T: Send + 'static>(start: impl FnOnce(Completion<T>) -> Result<Accepted>) -> Result<(String, T)> {
    let (done, pending) = Completion::pair();
    Ok((start(done)?.id, until(&pending)?))
}
