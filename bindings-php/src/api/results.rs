//! The results of Celery tasks and workflows.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use crossqueue::Result;
use crossqueue::celery::{Handle, TaskState};
use crossqueue::client::{self, Accepted, Completion, Interest, Watch};
use crossqueue::value::Value;
use ext_php_rs::types::Zval;

use super::Pending;
use super::pending::Kind;
use crate::background::{Answer, Operation};
use crate::classes::{ASYNC_RESULT, TASK_STATE, UPDATES};
use crate::engine::Call;
use crate::process::Process;
use crate::value::{Loan, boolean, build, integer, list, string, to_php};
use crate::wait;

pub struct AsyncResult {
    client: Arc<client::Celery>,
    handle: Handle,
    /// Keeps the `rpc://` replies of the whole workflow.
    interest: Option<Rc<Interest>>,
}

impl AsyncResult {
    pub fn wrap(client: Arc<client::Celery>, handle: Handle, interest: Option<Rc<Interest>>) -> Result<Zval> {
        ASYNC_RESULT.wrap(Self { client, handle, interest })
    }

    pub fn id(call: &Call<'_>) -> Result<Zval> {
        string(call.state::<Self>()?.handle.id())
    }

    pub fn kind(call: &Call<'_>) -> Result<Zval> {
        string(call.state::<Self>()?.handle.kind().name())
    }

    pub fn parts(call: &Call<'_>) -> Result<Zval> {
        let Self { client, handle, interest } = call.state()?;
        list(handle.parts().iter().map(|part| Self::wrap(client.clone(), part.clone(), interest.clone())))
    }

    pub fn handle(call: &Call<'_>) -> Result<Zval> {
        to_php(&call.state::<Self>()?.handle.to_value())
    }

    pub fn get(call: &Call<'_>) -> Result<Zval> {
        let (Self { client, handle, .. }, timeout) = (call.state()?, call.seconds("timeout")?);
        let output = watch(|done| client.wait(handle, timeout, done))?;
        build(|builder| output.copy_to(builder))
    }

    pub fn get_async(call: &Call<'_>) -> Result<Zval> {
        let (Self { client, handle, .. }, timeout) = (call.state()?, call.seconds("timeout")?);
        let (done, operation) = Operation::new(|output| Answer::Output(Box::new(output)));
        let watch = client.wait(handle, timeout, done);
        let kind = Kind::Result { watch, _result: crate::value::object(call.this()) };
        Pending::accepted(Accepted { id: handle.id().into(), full: false }, operation, kind)
    }

    pub fn state(call: &Call<'_>) -> Result<Zval> {
        let Self { client, handle, .. } = call.state()?;
        task_state(&wait::finish(|done| client.state(handle.id(), done))?)
    }

    pub fn updates(call: &Call<'_>) -> Result<Zval> {
        let (Self { client, handle, .. }, timeout) = (call.state()?, call.seconds("timeout")?);
        let (updates, process) = (client.watch(handle.id())?, Process::current());
        UPDATES.wrap(Updates { updates, process, timeout, current: RefCell::default(), moves: Cell::new(0) })
    }

    pub fn forget(call: &Call<'_>) -> Result<Zval> {
        let Self { client, handle, .. } = call.state()?;
        wait::finish(|done| client.forget(handle, done)).map(|()| Zval::new())
    }

    pub fn revoke(call: &Call<'_>) -> Result<Zval> {
        let (Self { client, handle, .. }, options) = (call.state()?, call.options(0)?);
        wait::finish(|done| client.revoke(handle, &Loan::default().lend(&options), done)).map(|()| Zval::new())
    }
}

/// Waits for something that need have no deadline, and abandons it if a signal handler throws.
fn watch<T: Send + 'static>(start: impl FnOnce(Completion<T>) -> Watch) -> Result<T> {
    let (process, (done, pending)) = (Process::current(), Completion::pair());
    let watch = start(done);
    let answer = wait::until(&pending);
    if process.is_current() {
        watch.cancel();
    }
    answer
}

fn task_state(state: &TaskState) -> Result<Zval> {
    let report = state.to_value()?;
    let field = |name| to_php(report.get(name).unwrap_or(&Value::Null));
    TASK_STATE.create([field("state")?, field("ready")?, field("result")?, field("traceback")?, field("dateDone")?])
}

pub struct Updates {
    updates: client::Updates,
    process: Process,
    timeout: Option<Duration>,
    current: RefCell<Option<TaskState>>,
    moves: Cell<i64>,
}

impl Updates {
    pub fn rewind(call: &Call<'_>) -> Result<Zval> {
        if call.state::<Self>()?.moves.get() == 0 { Self::next(call) } else { Ok(Zval::new()) }
    }

    pub fn valid(call: &Call<'_>) -> Result<Zval> {
        Ok(boolean(call.state::<Self>()?.current.borrow().is_some()))
    }

    pub fn current(call: &Call<'_>) -> Result<Zval> {
        let current = call.state::<Self>()?.current.borrow().clone();
        current.as_ref().map_or_else(|| Ok(Zval::new()), task_state)
    }

    pub fn key(call: &Call<'_>) -> Result<Zval> {
        Ok(integer(call.state::<Self>()?.moves.get() - 1))
    }

    pub fn next(call: &Call<'_>) -> Result<Zval> {
        let this = call.state::<Self>()?;
        this.process.check()?;
        let has_more = this.current.borrow().as_ref().map_or(this.moves.get() == 0, |state| !state.is_ready());
        let next = has_more.then(|| watch(|done| this.updates.next(this.timeout, done))).transpose()?;
        this.current.replace(next);
        this.moves.update(|moves| moves + 1);
        Ok(Zval::new())
    }
}
