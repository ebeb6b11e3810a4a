//! Publishes plain messages.

use crossqueue::Result;
use crossqueue::client::{self, Accepted, Completion};
use crossqueue::message;
use ext_php_rs::types::Zval;

use super::pending::Kind;
use super::{Message, Pending};
use crate::background::{Answer, Operation};
use crate::connections::Connection;
use crate::engine::Call;
use crate::value::{Loan, map};
use crate::wait;

type Shared = Connection<client::Publisher>;

pub struct Publisher;

impl Publisher {
    pub fn construct(call: &Call<'_>) -> Result<Zval> {
        call.construct(Shared::open(call)?)
    }

    pub fn publish(call: &Call<'_>) -> Result<Zval> {
        wait::send(|done| publish(call, done)).map(|_| Zval::new())
    }

    pub fn publish_async(call: &Call<'_>) -> Result<Zval> {
        let (done, operation) = Operation::without_answer();
        Pending::accepted(publish(call, done)?, operation, Kind::Send(Zval::new()))
    }

    pub fn request(call: &Call<'_>) -> Result<Zval> {
        let limits = *Shared::of(call)?.limits();
        Message::wrap(wait::send(|done| request(call, done))?.1, &limits)
    }

    pub fn request_async(call: &Call<'_>) -> Result<Zval> {
        let (kind, (done, operation)) =
            (Kind::Request(*Shared::of(call)?.limits()), Operation::new(|reply| Answer::Reply(Box::new(reply))));
        Pending::accepted(request(call, done)?, operation, kind)
    }

    pub fn declare(call: &Call<'_>) -> Result<Zval> {
        let (done, pending) = Completion::pair();
        Shared::of(call)?.declare(&Loan::default().lend(&call.options(0)?), done)?;
        wait::until(&pending).map(|()| Zval::new())
    }

    pub fn close(call: &Call<'_>) -> Result<Zval> {
        Shared::close(call).map(|()| Zval::new())
    }
}

fn publish(call: &Call<'_>, done: Completion<()>) -> Result<Accepted> {
    Shared::of(call)?.publish(&Loan::default().lend(&outgoing(call, 1)?), done)
}

fn request(call: &Call<'_>, done: Completion<message::Message>) -> Result<Accepted> {
    let timeout = call.seconds("timeout")?.unwrap_or_default();
    Shared::of(call)?.request(&Loan::default().lend(&outgoing(call, 2)?), timeout, done)
}

/// The description of a message: `$body`, which need not be text, and the arguments from `first_option` on.
pub fn outgoing(call: &Call<'_>, first_option: usize) -> Result<Zval> {
    map([("body", call.argument("body"))].into_iter().chain(call.named().skip(first_option)))
}
