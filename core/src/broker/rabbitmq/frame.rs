//! AMQP frames. `amq-protocol` handles the methods, except those that carry a producer's bytes, which need not be UTF-8.

use amq_protocol::frame::{AMQPFrame, WriteContext, gen_frame};
use amq_protocol::protocol::{AMQPClass, parse_class};
use bytes::{Buf, Bytes, BytesMut};

use crate::message::table::Cursor;
use crate::message::{Message, Publish};
use crate::{Error, Result};

const METHOD: u8 = 1;
const HEADER: u8 = 2;
const BODY: u8 = 3;
const HEARTBEAT: u8 = 8;
const END: u8 = 0xCE;
/// The type, channel and length before a frame's payload.
const PREFIX_BYTES: usize = 7;
const OVERHEAD_BYTES: usize = PREFIX_BYTES + 1;
/// The class, weight and body size before a message's properties.
const CONTENT_HEADER_BYTES: usize = 12;

const CONNECTION: u16 = 10;
const CHANNEL: u16 = 20;
const BASIC: u16 = 60;

/// Why the broker closed a channel or the connection.
pub(super) struct Refusal {
    pub code: u16,
    pub text: String,
}

impl Refusal {
    pub const CONNECTION_FORCED: u16 = 320;
    pub const ACCESS_REFUSED: u16 = 403;
    pub const NOT_FOUND: u16 = 404;
    pub const RESOURCE_LOCKED: u16 = 405;
    pub const NOT_ALLOWED: u16 = 530;
}

/// A message that was delivered or returned.
pub(super) struct Content {
    /// The delivery tag; absent for a return.
    pub tag: Option<u64>,
    pub redelivered: bool,
    pub exchange: Vec<u8>,
    pub routing_key: Vec<u8>,
    pub message: Message,
}

pub(super) enum Event {
    Method(u16, AMQPClass),
    Content(Content),
    /// The broker closed this channel; channel zero is the connection.
    Closed(u16, Refusal),
    /// All output was written.
    Flushed,
}

/// Turns bytes into events. We only ever take content on one channel, so one message is under way at a time.
#[derive(Default)]
pub(super) struct Decoder {
    content: Option<Content>,
    /// The properties and body size, once the content header has come.
    header: Option<(Bytes, u64)>,
    body: Vec<u8>,
}

impl Decoder {
    /// Takes whole frames from `input` until they make an event.
    pub fn next(&mut self, input: &mut BytesMut) -> Result<Option<Event>> {
        while let Some(&[kind, channel_high, channel_low, a, b, c, d]) = input.first_chunk() {
            if !matches!(kind, METHOD | HEADER | BODY | HEARTBEAT) {
                return Err(unexpected());
            }
            // RabbitMQ itself can overstep the agreed frame size, when it adds headers to a large set of them.
            let end = PREFIX_BYTES.saturating_add(u32::from_be_bytes([a, b, c, d]) as usize);
            match input.get(end) {
                None => break,
                Some(&END) => {}
                Some(_) => return Err(unexpected()),
            }
            let payload = &input[PREFIX_BYTES..end];
            let event = match kind {
                METHOD => self.method(u16::from_be_bytes([channel_high, channel_low]), payload)?,
                HEARTBEAT => None,
                _ => self.content(kind, payload)?,
            };
            input.advance(end + 1);
            if event.is_some() {
                return Ok(event);
            }
        }
        Ok(None)
    }

    fn method(&mut self, channel: u16, payload: &[u8]) -> Result<Option<Event>> {
        const CONNECTION_CLOSE: (u16, u16) = (CONNECTION, 50);
        const CHANNEL_CLOSE: (u16, u16) = (CHANNEL, 40);
        const RETURN: (u16, u16) = (BASIC, 50);
        const DELIVER: (u16, u16) = (BASIC, 60);
        const GET_OK: (u16, u16) = (BASIC, 71);
        let mut fields = Cursor(payload);
        let method = (u16::from_be_bytes(fields.array()?), u16::from_be_bytes(fields.array()?));
        let (tag, redelivered) = match method {
            CONNECTION_CLOSE | CHANNEL_CLOSE | RETURN => {
                let (code, text) = (u16::from_be_bytes(fields.array()?), fields.short_string()?);
                if method != RETURN {
                    return Ok(Some(Event::Closed(
                        channel,
                        Refusal { code, text: String::from_utf8_lossy(text).into() },
                    )));
                }
                (None, false)
            }
            DELIVER | GET_OK => {
                if method == DELIVER {
                    let _consumer_tag = fields.short_string()?;
                }
                (Some(u64::from_be_bytes(fields.array()?)), fields.array()? != [0])
            }
            _ => return Ok(Some(Event::Method(channel, parse_class(payload).map_err(|_| unexpected())?.1))),
        };
        let (exchange, routing_key) = (fields.short_string()?.into(), fields.short_string()?.into());
        let content = Content { tag, redelivered, exchange, routing_key, message: Message::bare(Bytes::new()) };
        *self = Self { content: Some(content), ..Self::default() };
        Ok(None)
    }

    fn content(&mut self, kind: u8, payload: &[u8]) -> Result<Option<Event>> {
        /// A size is only a claim until the bytes come.
        const LARGEST_RESERVATION: u64 = 16 << 20;
        match (kind, &self.content, &self.header) {
            (HEADER, Some(_), None) => {
                let mut fields = Cursor(payload);
                let (_class_and_weight, size) = (fields.take(4)?, u64::from_be_bytes(fields.array()?));
                self.body = Vec::with_capacity(size.min(LARGEST_RESERVATION) as usize);
                self.header = Some((Bytes::copy_from_slice(fields.0), size));
            }
            (BODY, _, Some(_)) => self.body.extend_from_slice(payload),
            _ => return Err(unexpected()),
        }
        let Some((properties, _)) = self.header.take_if(|(_, size)| self.body.len() as u64 >= *size) else {
            return Ok(None);
        };
        let message = Message::from_wire(std::mem::take(&mut self.body).into(), properties);
        Ok(self.content.take().map(|content| Event::Content(Content { message, ..content })))
    }
}

fn unexpected() -> Error {
    Error::malformed("unexpected AMQP frame")
}

/// Appends a method. `arguments`, unless empty, is the encoded table that takes the place of its last field.
pub(super) fn write_method(out: &mut Vec<u8>, channel: u16, method: AMQPClass, arguments: &[u8]) {
    const EMPTY_TABLE_BYTES: usize = 4;
    let frame = AMQPFrame::Method(channel, method);
    let frame = gen_frame(&frame)(WriteContext::from(Vec::with_capacity(64))).expect("a vector has room").write;
    let replaced = if arguments.is_empty() { 0 } else { EMPTY_TABLE_BYTES };
    write_frame(out, METHOD, channel, &[&frame[PREFIX_BYTES..frame.len() - 1 - replaced], arguments]);
}

pub(super) fn write_heartbeat(out: &mut Vec<u8>) {
    write_frame(out, HEARTBEAT, 0, &[]);
}

/// Whether the message's properties fit one frame, as they must.
pub(super) fn fits(message: &Message, frame_max: usize) -> bool {
    OVERHEAD_BYTES + CONTENT_HEADER_BYTES + message.encoded_properties().len() <= frame_max
}

/// Appends a whole message, without allocating.
pub(super) fn write_publish(out: &mut Vec<u8>, channel: u16, publish: &Publish, frame_max: usize) {
    const PUBLISH: [u8; 6] = [0, BASIC as u8, 0, 40, 0, 0];
    const CLASS_AND_WEIGHT: [u8; 4] = [0, BASIC as u8, 0, 0];
    let Publish { exchange, routing_key, mandatory, message } = publish;
    let (exchange, key, body) = (exchange.as_bytes(), routing_key.as_bytes(), message.body());
    let method: [&[u8]; _] =
        [&PUBLISH, &[exchange.len() as u8], exchange, &[key.len() as u8], key, &[(*mandatory).into()]];
    write_frame(out, METHOD, channel, &method);
    let size = (body.len() as u64).to_be_bytes();
    write_frame(out, HEADER, channel, &[&CLASS_AND_WEIGHT, &size, message.encoded_properties()]);
    for chunk in body.chunks(frame_max - OVERHEAD_BYTES) {
        write_frame(out, BODY, channel, &[chunk]);
    }
}

#[inline]
fn write_frame(out: &mut Vec<u8>, kind: u8, channel: u16, payload: &[&[u8]]) {
    out.push(kind);
    out.extend(channel.to_be_bytes());
    out.extend((payload.iter().map(|piece| piece.len()).sum::<usize>() as u32).to_be_bytes());
    payload.iter().for_each(|piece| out.extend_from_slice(piece));
    out.push(END);
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A delivery in two body frames, between a heartbeat and an ack.
    fn conversation() -> Vec<u8> {
        let mut out = Vec::new();
        write_heartbeat(&mut out);
        write_frame(&mut out, METHOD, 1, &[b"\0\x3c\0\x3c\x01c", &7u64.to_be_bytes(), b"\x01\x01e\x01\xff"]);
        write_frame(&mut out, HEADER, 1, &[b"\0\x3c\0\0", &4u64.to_be_bytes(), b"\x20\0\0\0\0\x04\x01kt\x01"]);
        write_frame(&mut out, BODY, 1, &[b"bo"]);
        write_frame(&mut out, BODY, 1, &[b"dy"]);
        write_frame(&mut out, METHOD, 1, &[b"\0\x3c\0\x50", &[0; 9]]);
        out
    }

    fn decode(bytes: &[u8], chunk: usize) -> Result<Vec<Event>> {
        let (mut decoder, mut input, mut events) = (Decoder::default(), BytesMut::new(), Vec::new());
        for chunk in bytes.chunks(chunk) {
            input.extend_from_slice(chunk);
            while let Some(event) = decoder.next(&mut input)? {
                events.push(event);
            }
        }
        Ok(events)
    }

    #[test]
    fn frames_may_arrive_in_any_pieces() {
        for chunk in 1..=conversation().len() {
            let events = decode(&conversation(), chunk).unwrap();
            let [Event::Content(content), Event::Method(1, _)] = &events[..] else { panic!("in pieces of {chunk}") };
            assert_eq!((content.tag, content.redelivered, &content.routing_key[..]), (Some(7), true, &b"\xff"[..]));
            assert_eq!(content.message.body(), "body");
        }
    }

    #[test]
    fn any_damaged_byte_gives_an_error_or_no_more_events() {
        for at in 0..conversation().len() {
            for byte in 0..=u8::MAX {
                let mut damaged = conversation();
                damaged[at] = byte;
                assert!(decode(&damaged, 64).map_or(true, |events| events.len() <= 2));
            }
        }
    }
}
