//! The operations of `Envelope`.

use crossqueue::value::{Value, options};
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
    let [body, options, summary] = call.request.fields(["body", "options", "summary"])?;
    let envelope = read(body.bytes(), &options)?;
    call.reply.text(envelope.kind())?;
    call.reply.value(&envelope.id().into())?;
    call.reply.value(&envelope.name().into())?;
    call.reply.value(&if options::read(&summary)? { envelope.summary()? } else { Value::Null })?;
    call.reply.or_error(|reply| envelope.copy_part(Part::Data, reply));
    Ok(())
}
