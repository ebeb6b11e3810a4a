//! The one I/O thread of the process. It starts on first use, and again in a forked child.

use std::future::Future;
use std::marker::PhantomData;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Instant;
use std::{env, ptr};

use futures_util::FutureExt;
use tokio::runtime::{Builder, Handle};

use super::Completion;
use super::completion::abandoned;
use super::turns::{self, Turns};
use crate::{Error, ErrorKind, Result, process};

/// No lock guards this, since a fork could copy one that is held. What it points to is never freed.
static CURRENT: AtomicPtr<Runtime> = AtomicPtr::new(ptr::null_mut());

struct Runtime {
    process_id: u32,
    handle: Handle,
    turns: Arc<Turns>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Runtime {
    /// What `CURRENT` holds, and the runtime there if it is this process's own.
    fn load() -> (*mut Self, Option<&'static Self>) {
        let seen = CURRENT.load(Ordering::Acquire);
        // SAFETY: `CURRENT` is null or comes from a leaked box.
        (seen, unsafe { seen.as_ref() }.filter(|runtime| runtime.process_id == process::id()))
    }

    fn current() -> Result<&'static Self> {
        loop {
            let seen = match Self::load() {
                (_, Some(runtime)) => return Ok(runtime),
                (seen, None) => seen,
            };
            let started: &Self = Box::leak(Box::new(Self::start().map_err(|error| {
                Error::new(ErrorKind::Internal, format!("cannot start Crossqueue's I/O thread: {error}"))
            })?));
            let pointer = ptr::from_ref(started).cast_mut();
            if CURRENT.compare_exchange(seen, pointer, Ordering::AcqRel, Ordering::Acquire).is_err() {
                started.stop();
            }
        }
    }

    fn start() -> std::io::Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().thread_name("crossqueue-dns").build()?;
        let (handle, turns) = (runtime.handle().clone(), Arc::new(Turns::new(runtime)));
        let (served, _signals) = (turns.clone(), BlockedSignals::new());
        let thread = thread::Builder::new().name("crossqueue-io".into()).spawn(move || served.serve())?;
        Ok(Self { process_id: process::id(), handle, turns, thread: Mutex::new(Some(thread)) })
    }

    fn stop(&'static self) {
        /// State may still point to a stopped runtime, so it stays, where a leak checker can see that it is meant to.
        static STOPPED: Mutex<Vec<&Runtime>> = Mutex::new(Vec::new());
        _ = STOPPED.try_lock().map(|mut stopped| stopped.push(self));
        let Some(thread) = lock(&self.thread).take() else { return };
        self.turns.stop();
        if thread.thread().id() != thread::current().id() {
            _ = thread.join();
        }
    }
}

/// Holds the host's signals back from this thread until it is dropped. A thread that starts meanwhile inherits the mask,
/// so a signal such as PHP's job timeout never lands on one of ours.
pub(super) struct BlockedSignals(#[cfg(unix)] libc::sigset_t);

impl BlockedSignals {
    #[cfg(unix)]
    pub fn new() -> Self {
        // SAFETY: a zeroed `sigset_t` is valid, and each pointer is to a live local.
        unsafe {
            let (mut blocked, mut before) = (std::mem::zeroed(), std::mem::zeroed());
            libc::sigfillset(&mut blocked);
            for fault in [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE, libc::SIGILL] {
                libc::sigdelset(&mut blocked, fault);
            }
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked, &mut before);
            Self(before)
        }
    }

    #[cfg(not(unix))]
    pub fn new() -> Self {
        Self()
    }
}

#[cfg(unix)]
impl Drop for BlockedSignals {
    fn drop(&mut self) {
        // SAFETY: the set is the one that the system gave.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &self.0, ptr::null_mut()) };
    }
}

/// Runs `task` on the I/O thread. If it panics or cannot start, it is dropped, which fails the completions it holds.
pub fn spawn(task: impl Future<Output = ()> + Send + 'static) {
    match Runtime::current() {
        Ok(runtime) => drop(runtime.handle.spawn(async {
            if AssertUnwindSafe(task).catch_unwind().await.is_err() {
                log::error!("a background task of Crossqueue panicked");
            }
        })),
        Err(error) => log::error!("{error}"),
    }
}

/// Runs `task` on the I/O thread and reports its result to `done`.
pub fn complete<T: Send + 'static>(done: Completion<T>, task: impl Future<Output = Result<T>> + Send + 'static) {
    spawn(async {
        tripwire("operation");
        done.complete(task.await);
    });
}

/// Has the I/O thread take up its work at once, for an operation that no thread will block on.
pub fn recall() {
    Runtime::load().1.into_iter().for_each(|runtime| runtime.turns.recall());
}

/// Blocks until `operation` ends, or gives nothing at the `deadline`. This thread may run the I/O meanwhile.
pub(super) fn wait<T>(operation: impl Future<Output = T> + Unpin, deadline: Option<Instant>) -> Option<T> {
    turns::wait(Runtime::load().1.map(|runtime| &*runtime.turns), operation, deadline)
}

/// Makes an error of a panic in `task`, so that the loop around it can fail its callers and begin again.
pub(super) async fn unless_panicking<T>(task: impl Future<Output = Result<T>>) -> Result<T> {
    AssertUnwindSafe(task).catch_unwind().await.unwrap_or_else(|_| Err(abandoned()))
}

/// For the tests: a debug build panics here, once, if `CROSSQUEUE_PANIC_IN` names this `task`.
#[doc(hidden)]
pub fn tripwire(task: &str) {
    static NAMED: LazyLock<Option<String>> = LazyLock::new(|| env::var("CROSSQUEUE_PANIC_IN").ok());
    static SPRUNG: AtomicBool = AtomicBool::new(false);
    if cfg!(debug_assertions) && NAMED.as_deref() == Some(task) {
        assert!(SPRUNG.swap(true, Ordering::Relaxed), "forced by a test");
    }
}

/// Stops this process's I/O thread and waits for it, for a host that unloads the library.
///
/// Operations still under way fail, so close the clients first. A later call into the library starts a new thread.
pub fn shutdown() {
    if let (seen, Some(runtime)) = Runtime::load()
        && CURRENT.compare_exchange(seen, ptr::null_mut(), Ordering::AcqRel, Ordering::Acquire).is_ok()
    {
        runtime.stop();
    }
}

/// Locks a mutex whose data stays usable after a panic.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// State that is tied to the I/O thread. It is built on first use, and afresh after a fork or a [`shutdown`].
///
/// A forked child leaks the parent's state, since dropping it would wake the parent's thread or write to its sockets.
pub struct PerProcess<T>(AtomicPtr<Node<T>>, PhantomData<T>);

struct Node<T> {
    runtime: &'static Runtime,
    value: T,
    /// The state that this one replaced, which may still be borrowed.
    older: *mut Node<T>,
}

impl<T> Default for PerProcess<T> {
    fn default() -> Self {
        Self(AtomicPtr::default(), PhantomData)
    }
}

impl<T: Send + Sync> PerProcess<T> {
    /// The state, if this process has built it.
    pub fn get(&self) -> Option<&T> {
        Self::if_built_on(Runtime::load().1?, self.0.load(Ordering::Acquire)).map(|node| &node.value)
    }

    /// The state, from `build` if need be. When threads race, several may build and all but one result is dropped.
    pub fn get_or_init(&self, build: impl Fn() -> T) -> Result<&T> {
        loop {
            let (runtime, older) = (Runtime::current()?, self.0.load(Ordering::Acquire));
            if let Some(node) = Self::if_built_on(runtime, older) {
                return Ok(&node.value);
            }
            let node = Box::into_raw(Box::new(Node { runtime, value: build(), older }));
            if self.0.compare_exchange(older, node, Ordering::AcqRel, Ordering::Acquire).is_err() {
                // SAFETY: the box was never shared.
                drop(unsafe { Box::from_raw(node) });
            }
        }
    }

    fn if_built_on<'a>(runtime: &Runtime, node: *mut Node<T>) -> Option<&'a Node<T>> {
        // SAFETY: callers pass what their own pointer held, and nodes are freed only when that is dropped.
        unsafe { node.as_ref() }.filter(|node| ptr::eq(node.runtime, runtime))
    }
}

impl<T> Drop for PerProcess<T> {
    fn drop(&mut self) {
        let mut next = *self.0.get_mut();
        // SAFETY: each node comes from a box, is linked once, and can no longer be borrowed.
        unsafe {
            while !next.is_null() && (*next).runtime.process_id == process::id() {
                next = Box::from_raw(next).older;
            }
        }
    }
}
