//! Our own AMQP 0-9-1 connection, since the Rust clients lose track of returns and die on odd messages.

mod confirms;
mod connection;
mod consumer;
mod declare;
mod frame;
mod replies;
mod sender;

pub(super) use connection::Connection;
pub(super) use consumer::{consume, look};
pub use replies::ReplyQueue;
pub(super) use sender::send;

/// The channel that carries messages.
const MAIN: u16 = 1;
/// The channel for declarations. RabbitMQ closes it to say "not found", which must not touch any message.
const ADMIN: u16 = 2;
