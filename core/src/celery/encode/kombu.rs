//! kombu's envelope, which stands in for AMQP on Redis and Service Bus.

use crate::message::{Properties, Property};
use crate::value::json::{Dialect, Writer};
use crate::value::{Limits, Scalar, Sink, base64};
use crate::{Error, Result};

/// Wraps `body`. A worker that has to put the message back sends it to `exchange` and `routing_key`, and keeps only
/// one of the messages that share a `delivery_tag`.
pub(in crate::celery) fn envelope(
    body: &[u8],
    write_headers: impl FnOnce(&mut Writer) -> Result<()>,
    properties: &Properties<'_>,
    (exchange, routing_key): (&str, &str),
    delivery_tag: &str,
    limits: &Limits,
) -> Result<Vec<u8>> {
    let buffer = Vec::with_capacity(base64::encoded_len(body.len()) + 900);
    let mut out = Writer::with_buffer(buffer, Dialect::Kombu, limits.max_message_bytes);
    out.begin_map(5)?;
    out.literal(r#""body":"#);
    out.raw(|out| {
        out.push(b'"');
        base64::append(body, out);
        out.push(b'"');
    })?;
    out.literal(r#""content-encoding":"utf-8","content-type":"application/json","headers":"#);
    write_headers(&mut out)?;
    out.literal(r#""properties":"#);
    out.begin_map(0)?;
    for property in properties.iter().filter(|p| !matches!(p, Property::ContentType | Property::ContentEncoding)) {
        let not_text = || Error::input("must be text on this broker").within(property.name()).within("properties");
        out.key(property.name())?;
        match properties.number(property) {
            Some(number) => out.scalar(Scalar::Int(number as i64))?,
            None => out.text(properties.text(property).ok_or_else(not_text)?)?,
        }
    }
    out.literal(r#""delivery_info":"#);
    out.begin_map(2)?;
    out.literal(r#""exchange":"#);
    out.text(exchange)?;
    out.literal(r#""routing_key":"#);
    out.text(routing_key)?;
    out.end_map(2)?;
    out.literal(r#""body_encoding":"base64","delivery_tag":"#);
    out.text(delivery_tag)?;
    out.end_map(0)?;
    out.end_map(5)?;
    Ok(out.finish())
}
