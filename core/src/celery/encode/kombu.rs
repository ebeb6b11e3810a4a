//! kombu's envelope, which stands in for AMQP on Redis and Service Bus.

use crate::message::{Field, Properties, Property};
use crate::value::json::{Dialect, Writer};
use crate::value::{Limits, Scalar, Sink, base64, utf8};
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
    out.literal(r#"{"body":"#);
    out.raw(|out| base64::append_quoted(body, out))?;
    out.literal(r#""content-encoding":"utf-8","content-type":"application/json","headers":"#);
    write_headers(&mut out)?;
    out.literal(r#""properties":{"#);
    for (property, field) in properties.entries() {
        // The usual names are spelled out, which spares checking and quoting them.
        match property {
            Property::ContentType | Property::ContentEncoding => continue,
            Property::DeliveryMode => out.literal(r#""delivery_mode":"#),
            Property::Priority => out.literal(r#""priority":"#),
            Property::CorrelationId => out.literal(r#""correlation_id":"#),
            _ => out.key(property.name())?,
        }
        let not_text = |_| Error::input("must be text on this broker").within(property.name()).within("properties");
        match field {
            Field::Number(number) => out.scalar(Scalar::Int(*number as i64))?,
            Field::Text(bytes) => out.text(utf8(bytes).map_err(not_text)?)?,
        }
    }
    out.literal(r#""delivery_info":{"exchange":"#);
    out.text(exchange)?;
    out.literal(r#""routing_key":"#);
    out.text(routing_key)?;
    out.close(b'}')?;
    out.literal(r#""body_encoding":"base64","delivery_tag":"#);
    out.text(delivery_tag)?;
    out.close(b'}')?;
    out.close(b'}')?;
    Ok(out.finish())
}
