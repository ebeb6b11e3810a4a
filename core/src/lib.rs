//! Hand work to unmodified Celery and Laravel workers.
//!
//! The codecs are pure: they take a description, a time and ids, and return an error or a [`message::Plan`].
//! The `client` feature adds the connections that run plans.

#[cfg(feature = "client")]
pub mod broker;
pub mod celery;
#[cfg(feature = "client")]
pub mod client;
mod envelope;
mod error;
pub mod laravel;
pub mod message;
pub mod process;
pub mod value;

pub use envelope::{Envelope, Part};
pub use error::{Error, ErrorKind, Outcome, Result, TaskFailure, catch_panic};
