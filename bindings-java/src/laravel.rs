//! The operations of `Laravel`.

use crossqueue::Result;
use crossqueue::client::Laravel;
use crossqueue::laravel::Encoder;

use crate::call::Call;
use crate::handles;

pub fn open_encoder(call: Call<'_>) -> Result<()> {
    call.open(Encoder::from_options)
}

pub fn encode(call: Call<'_>) -> Result<()> {
    call.reply.plan(&call.target::<Encoder>()?.encode(&call.request)?)
}

pub fn open(call: Call<'_>) -> Result<()> {
    call.open(Laravel::new)
}

pub fn dispatch(call: Call<'_>) -> Result<()> {
    call.reply.accepted(&call.target::<Laravel>()?.dispatch(&call.request, call.done())?)
}

pub fn close(call: Call<'_>) -> Result<()> {
    handles::take::<Laravel>(call.handle)?.close(call.done());
    Ok(())
}
