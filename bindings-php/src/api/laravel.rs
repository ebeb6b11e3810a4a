//! The Laravel client.

use crossqueue::Result;
use crossqueue::client::{self, Accepted, Completion};
use ext_php_rs::types::Zval;

use super::pending::Kind;
use super::{Pending, descriptions};
use crate::background::Operation;
use crate::connections::Connection;
use crate::engine::Call;
use crate::value::{Loan, string};
use crate::wait;

type Shared = Connection<client::Laravel>;

pub struct Laravel;

impl Laravel {
    pub fn construct(call: &Call<'_>) -> Result<Zval> {
        call.construct(Shared::open(call)?)
    }

    pub fn dispatch(call: &Call<'_>) -> Result<Zval> {
        string(wait::send(|done| start(call, done))?.0)
    }

    pub fn dispatch_async(call: &Call<'_>) -> Result<Zval> {
        let (done, operation) = Operation::without_answer();
        let accepted = start(call, done)?;
        let kind = Kind::Send(string(&accepted.id)?);
        Pending::accepted(accepted, operation, kind)
    }

    pub fn close(call: &Call<'_>) -> Result<Zval> {
        Shared::close(call).map(|()| Zval::new())
    }
}

fn start(call: &Call<'_>, done: Completion<()>) -> Result<Accepted> {
    Shared::of(call)?.dispatch(&Loan::default().lend(&descriptions::job(call.argument("job"))?), done)
}
