//! Redis, through the `redis` crate's commands and parser on our own socket, which tells what was never written.

mod batch;
mod connection;
mod sender;
mod subscriber;

pub(super) use connection::{Connection, pop};
pub(super) use sender::send;
pub use subscriber::{Notice, Subscriber};
