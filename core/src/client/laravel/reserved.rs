use std::sync::Arc;
use std::time::Duration;

use super::Driver;
use super::lane::Lane;
use crate::Result;
use crate::celery::{Answer, Exception};
use crate::client::{Completion, Delivery, runtime};
use crate::laravel::inbox::{Action, Adopted, Amendment};
use crate::message::{Draft, Step};
use crate::value::json::{self, Dialect};
use crate::value::options::into_entries;
use crate::value::{Source, Value};

/// A job that a worker holds. Dropped before it is settled, it goes back to its queue.
///
/// A method that returns an error has done nothing, and drops its `done`.
pub struct Reserved {
    driver: Driver,
    lane: Arc<Lane>,
    job: Adopted,
    delivery: Delivery,
}

impl Reserved {
    pub(super) fn new(driver: Driver, lane: Arc<Lane>, job: Adopted, delivery: Delivery) -> Self {
        Self { driver, lane, job, delivery }
    }

    /// The job.
    pub fn job(&self) -> &Adopted {
        &self.job
    }

    /// What to do with the job, now that a resolver has named its route.
    pub fn route(&self, name: Option<&str>) -> Action {
        self.driver.policy().route(&self.lane.name, name)
    }

    /// The job as `failed_jobs` keeps it.
    pub fn envelope(&self, amendment: &Amendment) -> Result<Vec<u8>> {
        self.job.attempted(self.driver.policy(), amendment)
    }

    /// Removes the job from its queue. A later pull follows it on the same connection, so need not wait for it.
    pub fn ack(&self, done: Completion<()>) {
        self.delivery.ack(done);
    }

    /// Puts the message back as it came, without waiting. It counts as a delivery that its worker did not survive.
    pub fn hand_back(&self) {
        self.delivery.requeue(Completion::ignored());
    }

    /// Queues the next attempt, and only then lets go of this one.
    pub fn release(&self, amendment: &Amendment, delay: Duration, done: Completion<()>) -> Result<()> {
        self.replace(self.envelope(amendment)?, delay, done)
    }

    /// Keeps a failed job on the broker. It comes back as an [`Action::Record`], at growing intervals.
    pub fn keep_unrecorded(&self, amendment: &Amendment, exception: &str, done: Completion<()>) -> Result<()> {
        let (envelope, delay) = self.job.unrecorded(self.driver.policy(), amendment, exception)?;
        self.replace(envelope, delay, done)
    }

    fn replace(&self, envelope: Vec<u8>, delay: Duration, done: Completion<()>) -> Result<()> {
        let plan = self.driver.0.keep(&self.lane.name, &self.job, envelope, delay)?;
        // As on Laravel's Redis driver, a job that has deleted itself can still be released.
        if self.delivery.is_settled() {
            self.driver.0.broker.run(plan, done);
        } else {
            self.delivery.replace(plan, done);
        }
        Ok(())
    }

    /// Sends a Celery task's result, and starts the steps after it. Any other job has nobody to answer.
    pub fn answer<'a>(&self, result: &impl Source<'a>, done: Completion<()>) -> Result<()> {
        self.send(self.job.task().map(|task| self.driver.0.celery.answer_success(task, result)), done)
    }

    /// Fails a Celery task, and every step that was waiting for it.
    pub fn answer_failure(&self, exception: Exception<'_>, done: Completion<()>) -> Result<()> {
        self.send(self.job.task().map(|task| self.driver.0.celery.answer_failure(task, exception)), done)
    }

    /// Sends `body` to the original message's `reply_to`: text and bytes as they are, and anything else as JSON.
    pub fn reply(&self, body: Value, properties: Value, headers: Value, done: Completion<()>) -> Result<()> {
        let (limits, mut properties) = (self.delivery.limits(), into_entries(properties)?);
        let body = match body {
            Value::Text(_) | Value::Bytes(_) => body,
            data => {
                properties.insert(0, ("content_type".into(), "application/json".into()));
                Value::Bytes(json::to_vec(&&data, Dialect::Php, limits)?)
            }
        };
        let draft = Value::map([("body", body), ("properties", Value::Map(properties)), ("headers", headers)]);
        let mut plan = Draft::read(&&draft, limits)?.reply_to(&self.job.original().message)?;
        // A caller who has stopped waiting is no reason to fail the job, and do its work again.
        if let [Step::Publish(publish)] = plan.steps.as_mut_slice() {
            publish.mandatory = false;
        }
        self.driver.0.broker.run(plan, done);
        Ok(())
    }

    fn send(&self, answer: Option<Result<Answer>>, done: Completion<()>) -> Result<()> {
        match (answer.transpose()?, self.driver.clone()) {
            (Some(answer), driver) => runtime::complete(done, async move { driver.0.send_answer(answer).await }),
            (None, _) => done.complete(Ok(())),
        }
        Ok(())
    }
}
