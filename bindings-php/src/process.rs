//! Tells a forked child from its parent. Threads do not survive a fork, so a child must not touch what it inherits.

use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use crossqueue::{Error, ErrorKind, Result};

static FORKS: AtomicU32 = AtomicU32::new(0);

/// The process that something was made in. It is cheaper to check than a process id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Process(u32);

impl Process {
    /// The running process.
    pub fn current() -> Self {
        Self(FORKS.load(Ordering::Relaxed))
    }

    /// False in a child that was forked since.
    pub fn is_current(self) -> bool {
        self == Self::current()
    }

    /// Fails in a child that was forked since.
    pub fn check(self) -> Result<()> {
        let why = "this belongs to the process that forked this one, which alone can finish it";
        if self.is_current() { Ok(()) } else { Err(Error::new(ErrorKind::Closed, why)) }
    }
}

pub fn count_forks() {
    extern "C" fn in_child() {
        FORKS.fetch_add(1, Ordering::Relaxed);
    }
    static REGISTERED: Once = Once::new();
    // SAFETY: the handler only changes an atomic, which is allowed after a fork.
    REGISTERED.call_once(|| _ = unsafe { libc::pthread_atfork(None, None, Some(in_child)) });
}
