//! The C ABI. The docs of its items become `include/crossqueue.h`, whose opening rules are in `cbindgen.toml`.
//!
//! Pointers arrive as `Option<&T>` and `Option<Box<T>>`, so a NULL cannot be read by mistake.

#![expect(non_camel_case_types, reason = "types have their C names")]

mod builder;
mod call;
mod celery;
mod codec;
mod consumer;
mod error;
mod input;
mod laravel;
mod publisher;
mod receipt;
mod result;
mod value;

use std::ffi::c_char;
use std::sync::OnceLock;
use std::thread::{self, Thread};

use crate::call::run;
use crate::error::crossqueue_code;

/// The version of the library that is loaded. `CROSSQUEUE_VERSION` is that of this header.
///
/// Ownership: static. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Stops the library's I/O thread, for a host that must end with none running. Free the clients first, since what is
/// still under way fails. A later call starts a new thread.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_shutdown() -> crossqueue_code {
    run(None, || {
        // Rust never frees its handle on the main thread, and points into the middle of it. Valgrind calls that
        // "possibly lost" unless something points to its start.
        static CALLER: OnceLock<Thread> = OnceLock::new();
        CALLER.get_or_init(thread::current);
        crossqueue::client::runtime::shutdown();
        Ok(())
    })
}

/// Panics, on the I/O thread or on the caller's, for the tests. Release builds do not have it.
///
/// cbindgen:ignore
#[cfg(debug_assertions)]
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_test_panic(
    on_io_thread: bool,
    error: Option<&mut std::mem::MaybeUninit<Box<error::crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        assert!(on_io_thread, "forced");
        Ok(call::block(|done| crossqueue::client::runtime::complete(done, async { panic!("forced") }))?)
    })
}
