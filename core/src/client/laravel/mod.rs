//! The Laravel client, which dispatches jobs, and the queue driver, which a Laravel worker takes them with.

mod driver;
mod lane;
mod reserved;

use std::sync::Arc;
use std::time::Duration;

pub use self::driver::{Driver, Pulled};
pub use self::reserved::Reserved;
use super::{Accepted, Completion};
use crate::broker::{Broker, ConnectionOptions};
use crate::laravel::Encoder;
use crate::message::Plan;
use crate::value::Source;
use crate::value::options::OptionMap;
use crate::{ErrorKind, Result};

/// Dispatches jobs to Laravel workers.
#[derive(Clone)]
pub struct Laravel {
    encoder: Arc<Encoder>,
    broker: Broker,
}

impl Laravel {
    /// A client from one map of connection options and [the encoder's](Encoder::from_options).
    /// It connects on first use. A failure is an [`ErrorKind::Configuration`].
    pub fn new<'a>(options: &impl Source<'a>) -> Result<Self> {
        let build = || -> Result<Self> {
            let mut options = OptionMap::new(options)?;
            let broker = Broker::new(&options.take::<ConnectionOptions>()?)?;
            Ok(Self { encoder: Arc::new(Encoder::from_rest(options, Some(broker.transport()))?), broker })
        };
        build().map_err(|error| error.with_kind(ErrorKind::Configuration))
    }

    /// The encoder that this client sends with.
    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// Sends the description of a job; see [`Encoder::encode`]. `done` hears when the broker has it.
    /// An error that is returned means that nothing was sent, and `done` is not called.
    pub fn dispatch<'a>(&self, job: &impl Source<'a>, done: Completion<()>) -> Result<Accepted> {
        let (plan, done) = done.unless_refused(self.encoder.encode(job))?;
        Ok(Accepted { id: plan.id.clone(), full: self.broker.run(plan, done) })
    }

    /// Sends a plan that [`Self::encoder`] made earlier, as is wanted after a transaction. Returns whether the send
    /// queue is over its bound.
    pub fn deliver(&self, plan: Plan, done: Completion<()>) -> bool {
        self.broker.run(plan, done)
    }

    /// Asks the broker whether it would take jobs now. See [`Broker::probe`].
    pub fn check_health(&self, timeout: Duration, done: Completion<()>) {
        self.broker.probe(timeout, done);
    }

    /// Refuses new jobs, lets those that are on their way end, and disconnects.
    pub fn close(&self, done: Completion<()>) {
        self.broker.close(done);
    }
}
