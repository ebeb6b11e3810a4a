//! The operations of `Celery`, `AsyncResult` and `Updates`.

use std::sync::Arc;

use crossqueue::Result;
use crossqueue::celery::{Encoder, Handle, HandleKind, Output, TaskState};
use crossqueue::client::{Celery, Completion, Interest, Updates, Watch};
use crossqueue::value::{Scalar, Sink};

use crate::call::Call;
use crate::handles;
use crate::reply::Reply;
use crate::request::Node;

/// What an `AsyncResult` stands for.
#[derive(Clone)]
struct Receipt {
    handle: Handle,
    /// Shared by the parts of a workflow, any one of which keeps its `rpc://` replies.
    interest: Option<Arc<Interest>>,
}

impl Receipt {
    fn new(handle: Handle) -> Self {
        Self { handle, interest: None }
    }

    /// Java gets the id, and then what to name it by. A lone task needs nothing kept here.
    fn write(self, reply: &mut Reply) -> Result<()> {
        if self.handle.kind() != HandleKind::Task || self.interest.is_some() {
            return self.hold(reply);
        }
        reply.text(self.handle.id())?;
        if self.handle.is_only_an_id() { reply.scalar(Scalar::Null) } else { reply.value(&self.handle.to_value()) }
    }

    fn hold(self, reply: &mut Reply) -> Result<()> {
        reply.text(self.handle.id())?;
        reply.int(handles::insert(self))
    }

    fn read(reference: Node<'_>) -> Result<Arc<Self>> {
        reference.handle().map_or_else(|| Handle::read(&reference).map(Self::new).map(Arc::new), handles::get)
    }
}

/// A wait that ends when Java releases it.
struct Waiting(Watch);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

pub fn open_encoder(call: Call<'_>) -> Result<()> {
    call.open(Encoder::from_options)
}

pub fn encode(call: Call<'_>) -> Result<()> {
    call.reply.plan(call.target::<Encoder>()?.encode(&call.request)?.plan)
}

pub fn open(call: Call<'_>) -> Result<()> {
    call.open(Celery::new)
}

pub fn send(call: Call<'_>) -> Result<()> {
    let sent = call.target::<Celery>()?.send(&call.request, call.done())?;
    Receipt { handle: sent.handle, interest: sent.interest.map(Arc::new) }.write(call.reply)?;
    call.reply.flag(sent.full)
}

pub fn prepare(call: Call<'_>) -> Result<()> {
    let encoded = call.target::<Celery>()?.prepare(&call.request, call.done())?;
    Receipt::new(encoded.handle).write(call.reply)?;
    call.reply.plan(encoded.plan)
}

pub fn hold(mut call: Call<'_>) -> Result<()> {
    let (encoded, interest) = call.target::<Celery>()?.hold(&call.request)?;
    Receipt { handle: encoded.handle, interest: interest.map(Arc::new) }.write(call.reply)?;
    call.hold(encoded.plan)
}

pub fn deliver(call: Call<'_>) -> Result<()> {
    call.reply.flag(call.target::<Celery>()?.deliver(call.held_plan()?, call.done())?)
}

pub fn prepare_held(call: Call<'_>) -> Result<()> {
    let mut plan = call.held_plan()?;
    call.target::<Celery>()?.store_ahead(&mut plan, call.done());
    call.reply.plan(plan)
}

pub fn check_health(call: Call<'_>) -> Result<()> {
    call.target::<Celery>()?.check_health(call.request.timeout()?, call.done());
    Ok(())
}

pub fn parts(call: Call<'_>) -> Result<()> {
    let whole = Receipt::read(call.request)?;
    let parts = whole.handle.parts();
    call.reply.int(parts.len() as i64)?;
    parts.into_iter().try_for_each(|handle| Receipt { handle, interest: whole.interest.clone() }.hold(call.reply))
}

pub fn wait(mut call: Call<'_>) -> Result<()> {
    let [result, timeout] = call.request.fields(["result", "timeout"])?;
    let (client, receipt, timeout) = (call.target::<Celery>()?, Receipt::read(result)?, timeout.timeout()?);
    let done = call.done_with(|output: Output, reply| output.copy_to(reply));
    call.hold(Waiting(client.wait(&receipt.handle, Some(timeout), done)))
}

fn state_done(call: &Call<'_>) -> Completion<TaskState> {
    call.done_with(|state: TaskState, reply| reply.value(&state.to_value()?))
}

pub fn state(call: Call<'_>) -> Result<()> {
    call.target::<Celery>()?.state(&call.request.text()?, state_done(&call));
    Ok(())
}

pub fn watch(mut call: Call<'_>) -> Result<()> {
    call.hold(call.target::<Celery>()?.watch(&call.request.text()?)?)
}

pub fn next_update(mut call: Call<'_>) -> Result<()> {
    call.hold(Waiting(call.target::<Updates>()?.next(call.request.timeout()?, state_done(&call))))
}

pub fn restore_group(call: Call<'_>) -> Result<()> {
    let done = call.done_with(|handle, reply| Receipt::new(handle).write(reply));
    call.target::<Celery>()?.restore_group(&call.request.text()?, done);
    Ok(())
}

pub fn forget(call: Call<'_>) -> Result<()> {
    call.target::<Celery>()?.forget(&Receipt::read(call.request)?.handle, call.done());
    Ok(())
}

pub fn revoke(call: Call<'_>) -> Result<()> {
    let [result, options] = call.request.fields(["result", "options"])?;
    call.target::<Celery>()?.revoke(&Receipt::read(result)?.handle, &options, call.done());
    Ok(())
}

pub fn ping(call: Call<'_>) -> Result<()> {
    call.target::<Celery>()?.ping(call.request.timeout()?, call.done_with(|names, reply| reply.value(&names)));
    Ok(())
}

pub fn registered(call: Call<'_>) -> Result<()> {
    call.target::<Celery>()?.registered(call.request.timeout()?, call.done_with(|tasks, reply| reply.value(&tasks)));
    Ok(())
}

pub fn close(call: Call<'_>) -> Result<()> {
    handles::take::<Celery>(call.handle)?.close(call.done());
    Ok(())
}
