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
    call.reply.plan(call.target::<Encoder>()?.encode(&call.request)?)
}

pub fn open(call: Call<'_>) -> Result<()> {
    call.open(Laravel::new)
}

pub fn dispatch(call: Call<'_>) -> Result<()> {
    call.reply.accepted(&call.target::<Laravel>()?.dispatch(&call.request, call.done())?)
}

pub fn hold(mut call: Call<'_>) -> Result<()> {
    let plan = call.target::<Laravel>()?.encoder().encode(&call.request)?;
    call.reply.text(&plan.id)?;
    call.hold(plan)
}

pub fn deliver(call: Call<'_>) -> Result<()> {
    call.reply.flag(call.target::<Laravel>()?.deliver(call.held_plan()?, call.done()))
}

pub fn check_health(call: Call<'_>) -> Result<()> {
    call.target::<Laravel>()?.check_health(call.request.timeout()?, call.done());
    Ok(())
}

pub fn close(call: Call<'_>) -> Result<()> {
    handles::take::<Laravel>(call.handle)?.close(call.done());
    Ok(())
}
