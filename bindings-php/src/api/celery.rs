//! The Celery client.

use std::sync::Arc;

use crossqueue::Result;
use crossqueue::celery::Handle;
use crossqueue::client::{self, Accepted, Completion, Sent};
use ext_php_rs::types::Zval;

use super::encoders::encode_work;
use super::pending::Kind;
use super::{AsyncResult, Pending, descriptions};
use crate::background::Operation;
use crate::connections::Connection;
use crate::engine::Call;
use crate::value::{Loan, to_php};
use crate::wait;

type Shared = Connection<client::Celery>;

pub struct Celery;

impl Celery {
    pub fn construct(call: &Call<'_>) -> Result<Zval> {
        call.construct(Shared::open(call)?)
    }

    pub fn send(call: &Call<'_>) -> Result<Zval> {
        let (done, pending) = Completion::pair();
        let (client, sent) = start(call, done)?;
        wait::until(&pending)?;
        AsyncResult::wrap(client, sent.handle, sent.interest.map(Into::into))
    }

    pub fn send_async(call: &Call<'_>) -> Result<Zval> {
        let (done, operation) = Operation::without_answer();
        let (client, Sent { handle, interest, full }) = start(call, done)?;
        let accepted = Accepted { id: handle.id().into(), full };
        Pending::accepted(accepted, operation, Kind::Send(AsyncResult::wrap(client, handle, interest.map(Into::into))?))
    }

    pub fn encode(call: &Call<'_>) -> Result<Zval> {
        encode_work(Shared::of(call)?.encoder(), call)
    }

    pub fn result(call: &Call<'_>) -> Result<Zval> {
        let handle = Handle::read(&Loan::default().lend(call.argument("handle")))?;
        AsyncResult::wrap(Shared::of(call)?, handle, None)
    }

    pub fn restore_group(call: &Call<'_>) -> Result<Zval> {
        let (client, id) = (Shared::of(call)?, call.read::<String>("id")?);
        let handle = wait::finish(|done| client.restore_group(&id, done))?;
        AsyncResult::wrap(client, handle, None)
    }

    pub fn ping(call: &Call<'_>) -> Result<Zval> {
        let (client, timeout) = (Shared::of(call)?, call.seconds("timeout")?.unwrap_or_default());
        to_php(&wait::finish(|done| client.ping(timeout, done))?)
    }

    pub fn registered(call: &Call<'_>) -> Result<Zval> {
        let (client, timeout) = (Shared::of(call)?, call.seconds("timeout")?.unwrap_or_default());
        to_php(&wait::finish(|done| client.registered(timeout, done))?)
    }

    pub fn close(call: &Call<'_>) -> Result<Zval> {
        Shared::close(call).map(|()| Zval::new())
    }
}

fn start(call: &Call<'_>, done: Completion<()>) -> Result<(Arc<client::Celery>, Sent)> {
    let (client, work) = (Shared::of(call)?, descriptions::work(call.argument("work"))?);
    let sent = client.send(&Loan::default().lend(&work), done)?;
    Ok((client, sent))
}
