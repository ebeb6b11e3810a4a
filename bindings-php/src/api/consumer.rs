//! Consumes plain messages.

use std::rc::Rc;

use crossqueue::client::{self, Completion};
use crossqueue::value::{Limits, Value};
use crossqueue::{Result, message};
use ext_php_rs::types::Zval;

use super::publisher::outgoing;
use crate::background::{self, Operation};
use crate::classes::{DELIVERY, MESSAGE};
use crate::engine::Call;
use crate::process::Process;
use crate::value::{Loan, boolean, build, integer, string, to_php};
use crate::wait;

/// Shared by the PHP object and its deliveries, so that `(new Consumer(...))->receive(...)` can be acknowledged.
pub struct Consumer(client::Consumer);

impl Drop for Consumer {
    fn drop(&mut self) {
        let (done, operation) = Operation::without_answer();
        self.0.close(done);
        background::track_cleanup(operation);
    }
}

impl Consumer {
    pub fn construct(call: &Call<'_>) -> Result<Zval> {
        call.construct(Rc::new(Self(client::Consumer::new(&Loan::default().lend(&call.options(0)?))?)))
    }

    fn of<'a>(call: &Call<'a>) -> Result<&'a client::Consumer> {
        Ok(&call.state::<Rc<Self>>()?.0)
    }

    pub fn receive(call: &Call<'_>) -> Result<Zval> {
        let (consumer, process) = (call.state::<Rc<Self>>()?, Process::current());
        let timeout = call.seconds("timeout")?.unwrap_or_default();
        match wait::finish(|done| consumer.0.receive(timeout, done)) {
            Ok(Some(delivery)) => DELIVERY.wrap(Delivery { delivery, process, consumer: consumer.clone() }),
            Ok(None) => Ok(Zval::new()),
            Err(error) => {
                // After a signal handler has thrown, the wait must not go on and take a message for nobody.
                consumer.0.interrupt();
                Err(error)
            }
        }
    }

    pub fn depth(call: &Call<'_>) -> Result<Zval> {
        let consumer = Self::of(call)?;
        let depth = wait::finish(|done| consumer.depth(done))?;
        let counts = [("ready", depth.ready), ("delayed", depth.delayed), ("reserved", depth.reserved)];
        to_php(&Value::map(counts.map(|(name, count)| (name, Value::Int(count as i64)))))
    }

    pub fn purge(call: &Call<'_>) -> Result<Zval> {
        let consumer = Self::of(call)?;
        Ok(integer(wait::finish(|done| consumer.purge(done))? as i64))
    }

    pub fn close(call: &Call<'_>) -> Result<Zval> {
        let consumer = Self::of(call)?;
        wait::finish(|done| consumer.close(done)).map(|()| Zval::new())
    }
}

pub struct Delivery {
    /// It comes first so that it is handed back before its consumer closes.
    delivery: client::Delivery,
    process: Process,
    consumer: Rc<Consumer>,
}

impl Delivery {
    fn of<'a>(call: &Call<'a>) -> Result<&'a client::Delivery> {
        Ok(&call.state::<Self>()?.delivery)
    }

    pub fn message(call: &Call<'_>) -> Result<Zval> {
        let Self { delivery, consumer, .. } = call.state()?;
        Message::wrap(delivery.message().clone(), consumer.0.limits())
    }

    pub fn exchange(call: &Call<'_>) -> Result<Zval> {
        string(Self::of(call)?.exchange())
    }

    pub fn routing_key(call: &Call<'_>) -> Result<Zval> {
        string(Self::of(call)?.routing_key())
    }

    pub fn is_redelivered(call: &Call<'_>) -> Result<Zval> {
        Ok(boolean(Self::of(call)?.redelivered()))
    }

    pub fn delivery_count(call: &Call<'_>) -> Result<Zval> {
        Ok(integer(Self::of(call)?.delivery_count().into()))
    }

    pub fn ack(call: &Call<'_>) -> Result<Zval> {
        Self::settle(call, client::Delivery::ack)
    }

    pub fn reject(call: &Call<'_>) -> Result<Zval> {
        Self::settle(call, client::Delivery::reject)
    }

    pub fn requeue(call: &Call<'_>) -> Result<Zval> {
        Self::settle(call, client::Delivery::requeue)
    }

    fn settle(call: &Call<'_>, how: fn(&client::Delivery, Completion<()>)) -> Result<Zval> {
        let Self { delivery, process, .. } = call.state()?;
        process.check()?;
        wait::finish(|done| how(delivery, done)).map(|()| Zval::new())
    }

    pub fn reply(call: &Call<'_>) -> Result<Zval> {
        let (done, pending) = Completion::pair();
        Self::of(call)?.reply(&Loan::default().lend(&outgoing(call, 1)?), done)?;
        wait::until(&pending).map(|()| Zval::new())
    }
}

pub struct Message {
    message: message::Message,
    max_depth: usize,
}

impl Message {
    pub fn wrap(message: message::Message, limits: &Limits) -> Result<Zval> {
        MESSAGE.wrap(Self { message, max_depth: limits.max_depth })
    }

    pub fn body(call: &Call<'_>) -> Result<Zval> {
        string(call.state::<Self>()?.message.body())
    }

    pub fn properties(call: &Call<'_>) -> Result<Zval> {
        let properties = call.state::<Self>()?.message.properties()?;
        build(|builder| properties.copy_to(builder))
    }

    pub fn headers(call: &Call<'_>) -> Result<Zval> {
        let Self { message, max_depth } = call.state()?;
        build(|builder| message.copy_headers(builder, *max_depth))
    }
}
