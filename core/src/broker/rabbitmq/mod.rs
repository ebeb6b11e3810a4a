//! Our own AMQP 0-9-1 connection, since the Rust clients lose track of returns and die on odd messages.

mod confirms;
mod connection;
mod consumer;
mod declare;
mod frame;
mod replies;
mod sender;
mod session;

pub(super) use connection::{Connection, FAREWELL};
pub(super) use consumer::{consume, look};
pub use replies::ReplyQueue;
pub(super) use sender::send;

/// For the fuzzer: the messages in `bytes`, when they arrive in pieces of `piece` bytes.
pub fn decode_frames(bytes: &[u8], piece: usize) -> Vec<crate::message::Message> {
    let (mut decoder, mut unread, mut messages) = (frame::Decoder::default(), bytes::BytesMut::new(), Vec::new());
    for piece in bytes.chunks(piece) {
        unread.extend_from_slice(piece);
        loop {
            match decoder.next(&mut unread) {
                Ok(Some(frame::Event::Content(content))) => messages.push(content.message),
                Ok(Some(_)) => {}
                Ok(None) => break,
                Err(_) => return messages,
            }
        }
    }
    messages
}

/// The channel that carries messages.
const MAIN: u16 = 1;
/// The channel for declarations. RabbitMQ closes it to say "not found", which must not touch any message.
const ADMIN: u16 = 2;
