//! Which process this is, without a system call.

use std::sync::atomic::{AtomicU32, Ordering};

/// Zero until it is known, and again in a forked child.
static ID: AtomicU32 = AtomicU32::new(0);

/// The id of this process. A child of `fork` gets its own.
#[inline]
pub fn id() -> u32 {
    match ID.load(Ordering::Relaxed) {
        0 => look_up(),
        id => id,
    }
}

#[cold]
fn look_up() -> u32 {
    let id = std::process::id();
    if hears_of_forks() {
        ID.store(id, Ordering::Relaxed);
    }
    id
}

#[cfg(unix)]
fn hears_of_forks() -> bool {
    use std::sync::atomic::AtomicBool;

    // Not a `Once`, which a fork could copy while it runs. Threads that race register twice, to no harm.
    static REGISTERED: AtomicBool = AtomicBool::new(false);
    extern "C" fn forget() {
        ID.store(0, Ordering::Relaxed);
    }
    // SAFETY: the handler only stores to a static, and libc drops it when the library is unloaded.
    if !REGISTERED.load(Ordering::Acquire) && unsafe { libc::pthread_atfork(None, None, Some(forget)) } == 0 {
        REGISTERED.store(true, Ordering::Release);
    }
    REGISTERED.load(Ordering::Acquire)
}

#[cfg(not(unix))]
fn hears_of_forks() -> bool {
    true
}
