//! The clients that bindings call. They are `Clone + Send + Sync`, never block, and do no I/O when built.
//!
//! An operation that waits reports to a [`Completion`], by its deadline.

mod celery;
pub mod inspect;
mod laravel;

pub use self::celery::{Celery, Interest, Sent, Updates, Watch};
pub use self::laravel::{Driver, Laravel, Pulled, Reserved};
mod consumer;
mod delivery;
mod publisher;

pub use consumer::Consumer;
pub use delivery::Delivery;
pub use publisher::Publisher;

pub use crate::broker::{Completion, Pending, runtime};

/// A send that is on its way.
#[derive(Clone, Debug)]
pub struct Accepted {
    /// The id that the send is reported under.
    pub id: String,
    /// Whether the send queue is over its bound. The caller must then wait for this send before it makes another.
    pub full: bool,
}
