//! The operations of `Envelope`.

use crossqueue::value::{Scalar, Sink, Value};
use crossqueue::{Envelope, Part, Result};

use crate::call::Call;
use crate::request::Node;

pub fn decode(call: Call<'_>) -> Result<()> {
    read(call, Envelope::decode)
}

pub fn validate(call: Call<'_>) -> Result<()> {
    read(call, Envelope::validate)
}

fn read<'a>(call: Call<'a>, read: fn(&[u8], &Node<'a>) -> Result<Envelope>) -> Result<()> {
    let [body, options, summary] = call.request.items();
    let envelope = read(body.bytes(), &options)?;
    call.reply.text(envelope.kind())?;
    for text in [envelope.id(), envelope.name()] {
        call.reply.scalar(text.map_or(Scalar::Null, Scalar::Text))?;
    }
    call.reply.value(&if summary.is_true() { envelope.summary()? } else { Value::Null })?;
    call.reply.or_error(|reply| envelope.copy_part(Part::Data, reply));
    Ok(())
}
