//! Which thread runs the I/O.
//!
//! Waking another thread costs about as much as a round trip to a nearby broker. So while a caller makes one blocking
//! call after another, the I/O thread steps aside, and the caller runs the same tasks as it waits. The I/O thread is
//! back within two [`REST`]s of the last such call, which also bounds the cost of any race here.

use std::future::{Future, poll_fn};
use std::pin::{Pin, pin};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex, OnceLock};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use futures_util::task::AtomicWaker;
use tokio::runtime::{Handle, Runtime};

use super::runtime::{BlockedSignals, lock};

const REST: Duration = Duration::from_millis(1);
/// The longest that a caller keeps its signals waiting. Beside a longer wait, waking a thread costs nothing.
const LONGEST_TURN: Duration = Duration::from_millis(10);

#[derive(Default)]
pub(super) struct Turns {
    /// Whoever holds the lock runs the tasks.
    runtime: Mutex<Option<Runtime>>,
    runner: AtomicWaker,
    io_thread: OnceLock<Thread>,
    /// How many callers sleep until another thread ends their operation.
    sleepers: AtomicUsize,
    io_thread_rests: AtomicBool,
    caller_ran: AtomicBool,
    stopping: AtomicBool,
}

impl Turns {
    pub fn new(runtime: Runtime) -> Self {
        Self { runtime: Mutex::new(Some(runtime)), ..Self::default() }
    }

    /// The life of the I/O thread, until [`Self::stop`].
    pub fn serve(&self) {
        /// How long a shutdown waits for a name lookup, which cannot be cancelled.
        const LOOKUP_GRACE: Duration = Duration::from_secs(2);
        self.io_thread.get_or_init(thread::current);
        let rests = || self.io_thread_rests.load(SeqCst);
        while !self.stopping.load(SeqCst) {
            if let Some(runtime) = &*lock(&self.runtime) {
                self.io_thread_rests.store(false, SeqCst);
                self.run(runtime, poll_fn(|_| if rests() { Poll::Ready(()) } else { Poll::Pending }));
            }
            self.caller_ran.store(true, SeqCst);
            while rests() && self.sleepers.load(SeqCst) == 0 && self.caller_ran.swap(false, SeqCst) {
                thread::park_timeout(REST);
            }
        }
        let runtime = lock(&self.runtime).take();
        runtime.into_iter().for_each(|runtime| runtime.shutdown_timeout(LOOKUP_GRACE));
    }

    pub fn stop(&self) {
        self.stopping.store(true, SeqCst);
        self.runner.wake();
        self.recall();
    }

    /// Ends the I/O thread's rest.
    pub fn recall(&self) {
        if self.io_thread_rests.load(SeqCst) && self.io_thread_rests.swap(false, SeqCst) {
            self.io_thread.get().into_iter().for_each(Thread::unpark);
        }
    }

    /// Runs the tasks until `until` is ready, or until [`Self::stop`].
    fn run<T>(&self, runtime: &Runtime, until: impl Future<Output = T>) -> Option<T> {
        let mut until = pin!(until);
        runtime.block_on(poll_fn(|context| {
            self.runner.register(context.waker());
            if self.stopping.load(SeqCst) { Poll::Ready(None) } else { until.as_mut().poll(context).map(Some) }
        }))
    }

    /// Runs the tasks on this thread for a while or until `operation` ends, if no other thread is running them.
    fn take_turn<T>(&self, operation: impl Future<Output = T>, deadline: Option<Instant>) -> Option<T> {
        // Runtimes do not nest, and a thread that is exiting can enter none.
        Handle::try_current().err().filter(|outside| outside.is_missing_context())?;
        let end = Instant::now() + LONGEST_TURN;
        let end = deadline.map_or(end, |deadline| deadline.min(end));
        let output = {
            // A handler that ran in the middle of a task would stop all I/O, and for good if it called `exit`.
            let _signals = BlockedSignals::new();
            let runtime = self.runtime.try_lock().ok()?;
            self.caller_ran.store(true, SeqCst);
            self.run(runtime.as_ref()?, async { tokio::time::timeout_at(end.into(), operation).await.ok() })
        };
        if self.sleepers.load(SeqCst) > 0 {
            self.recall();
        }
        output?
    }
}

/// Blocks until `operation` ends, or gives nothing at the `deadline`.
pub(super) fn wait<T>(
    turns: Option<&'static Turns>,
    mut operation: impl Future<Output = T> + Unpin,
    deadline: Option<Instant>,
) -> Option<T> {
    if let Some(output) = turns.and_then(|turns| turns.take_turn(&mut operation, deadline)) {
        return Some(output);
    }
    let sleeper = Sleeper::new(turns);
    let waker = Waker::from(sleeper.clone());
    let output = loop {
        if let Poll::Ready(output) = Pin::new(&mut operation).poll(&mut Context::from_waker(&waker)) {
            break Some(output);
        }
        match deadline.map(|deadline| deadline.checked_duration_since(Instant::now())) {
            Some(None) => break None,
            Some(Some(left)) => thread::park_timeout(left),
            None => thread::park(),
        }
    };
    sleeper.leave();
    output
}

struct Sleeper {
    thread: Thread,
    counted_in: Mutex<Option<&'static Turns>>,
}

impl Sleeper {
    fn new(turns: Option<&'static Turns>) -> Arc<Self> {
        if let Some(turns) = turns {
            turns.sleepers.fetch_add(1, SeqCst);
            turns.recall();
        }
        Arc::new(Self { thread: thread::current(), counted_in: Mutex::new(turns) })
    }

    /// Gives the turns if this was their last sleeper.
    fn leave(&self) -> Option<&'static Turns> {
        lock(&self.counted_in).take().filter(|turns| turns.sleepers.fetch_sub(1, SeqCst) == 1)
    }
}

impl Wake for Sleeper {
    fn wake(self: Arc<Self>) {
        if let Some(turns) = self.leave() {
            turns.io_thread_rests.store(true, SeqCst);
            turns.runner.wake();
        }
        self.thread.unpark();
    }
}
