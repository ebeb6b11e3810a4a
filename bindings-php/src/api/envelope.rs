//! Decoding and validation alone, for users who receive with a client of their own.

use crossqueue::{Part, Result};
use ext_php_rs::types::Zval;

use crate::classes::ENVELOPE;
use crate::engine::Call;
use crate::value::{Loan, build, optional_string, string, to_php};

type Decoded = crossqueue::Envelope;

pub struct Envelope;

impl Envelope {
    pub fn decode(call: &Call<'_>) -> Result<Zval> {
        ENVELOPE.wrap(Decoded::decode(call.bytes("body"), &Loan::default().lend(&call.options_if_any(1)?))?)
    }

    pub fn validate(call: &Call<'_>) -> Result<Zval> {
        ENVELOPE.wrap(Decoded::validate(call.bytes("body"), &Loan::default().lend(&call.options_if_any(1)?))?)
    }

    pub fn kind(call: &Call<'_>) -> Result<Zval> {
        string(call.state::<Decoded>()?.kind())
    }

    pub fn id(call: &Call<'_>) -> Result<Zval> {
        optional_string(call.state::<Decoded>()?.id())
    }

    pub fn name(call: &Call<'_>) -> Result<Zval> {
        optional_string(call.state::<Decoded>()?.name())
    }

    pub fn data(call: &Call<'_>) -> Result<Zval> {
        part(call, Part::Data)
    }

    pub fn args(call: &Call<'_>) -> Result<Zval> {
        part(call, Part::Args)
    }

    pub fn kwargs(call: &Call<'_>) -> Result<Zval> {
        part(call, Part::Kwargs)
    }

    pub fn summary(call: &Call<'_>) -> Result<Zval> {
        to_php(&call.state::<Decoded>()?.summary()?)
    }
}

fn part(call: &Call<'_>, part: Part) -> Result<Zval> {
    let envelope = call.state::<Decoded>()?;
    build(|builder| envelope.copy_part(part, builder))
}
