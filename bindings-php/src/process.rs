//! Tells a forked child from its parent. Threads do not survive a fork, so a child must not touch what it inherits.

use crossqueue::{Error, ErrorKind, Result};

/// The process that something was made in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Process(u32);

impl Process {
    /// The running process.
    pub fn current() -> Self {
        Self(crossqueue::process::id())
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
