//! Redis, through the `redis` crate's commands and parser on our own socket, which tells what was never written.

mod batch;
mod connection;
mod consumer;
mod scripts;
mod sender;
mod subscriber;

pub(super) use connection::Connection;
pub(super) use consumer::consume;
pub(crate) use scripts::Keys as ListKeys;
pub(super) use sender::send;
pub use subscriber::{Notice, Subscriber};
