//! The worker's side of a task, for a worker that is not Celery: its result, and the steps that follow it.

use std::collections::HashSet;
use std::time::Duration;

use super::encode::signatures;
use super::{Backend, CONTENT_TYPE, Encoder, TaskMessage};
use crate::message::{Bytes, Message, Plan, Properties, Property, Publish, Step};
use crate::value::json::{self, Dialect, Node, Writer};
use crate::value::time::Instant;
use crate::value::{Scalar, Sink, Source, Value, copy};
use crate::{Error, Result};

/// What a task raised. Python's client raises a class of the same name, with the message as its argument.
#[derive(Clone, Copy)]
pub struct Exception<'a> {
    /// The class, such as `RuntimeException`.
    pub name: &'a str,
    /// The message.
    pub message: &'a str,
    /// The stack trace, if it may be shared.
    pub traceback: Option<&'a str>,
}

/// What to send once a task has ended. The broker's plan goes first, as on a Celery worker, so that a stored result
/// means that the steps after it are queued.
pub struct Answer {
    /// For the Redis backend, before the broker's plan: the counts of the chords that it starts.
    pub before: Plan,
    /// For the broker: the next steps, and `rpc://` replies.
    pub broker: Plan,
    /// For the Redis backend, after the broker's plan: the results.
    pub after: Plan,
}

/// The report on one task.
struct Report<'a> {
    task_id: &'a str,
    reply_to: Option<&'a str>,
}

impl TaskMessage {
    /// Fails for a task that only a Celery worker can finish. Ask before running it, and answer with the failure.
    pub fn check_answerable(&self) -> Result<()> {
        match self.embedded("chord") {
            None => Ok(()),
            Some(_) => Err(Error::malformed(
                "this task ends a member of a chord, which only a Celery worker can count; \
                 chain a Celery task after it, such as celery.accumulate with index=0",
            )),
        }
    }

    fn own_report(&self) -> Option<Report<'_>> {
        Some(Report { task_id: self.id()?, reply_to: self.reply_to() })
    }
}

impl Encoder {
    /// The answer of a task that returned `result`: its links and the next step of its chain start with that result.
    /// When this fails, answer with [`Self::answer_failure`] instead.
    pub fn answer_success<'a>(&self, task: &TaskMessage, result: &impl Source<'a>) -> Result<Answer> {
        task.check_answerable()?;
        let result = json::to_vec(result, Dialect::Kombu, self.limits()).map_err(|error| error.within("result"))?;
        let mut encoding = self.begin();
        for link in signatures(task.embedded("callbacks")) {
            encoding.resume(task, [link].into_iter(), &result).map_err(|error| error.within("link"))?;
        }
        let chain: Vec<_> = signatures(task.embedded("chain")).collect();
        encoding.resume(task, chain.into_iter().rev(), &result).map_err(|error| error.within("chain"))?;
        let reports = task.own_report().filter(|_| !task.ignores_result());
        self.answer(task, encoding.context.now(), encoding.finish(), reports, ("SUCCESS", &result, None))
    }

    /// The answer of a task that failed for good. Every step that now cannot run fails with it, so that nobody waits
    /// for one, and its error links start with its id.
    pub fn answer_failure(&self, task: &TaskMessage, exception: Exception<'_>) -> Result<Answer> {
        let id = json::to_vec(&&Value::from(task.id()), Dialect::Kombu, self.limits())?;
        let chord_links = task.embedded("chord").and_then(|body| body.get("options")?.present("link_error"));
        let mut encoding = self.begin();
        for link in signatures(task.embedded("errbacks")).chain(signatures(chord_links)) {
            // An error link that cannot be sent must not hide the failure itself.
            _ = encoding.resume(task, [link].into_iter(), &id);
        }
        let raised = self.exception(exception.name, None, exception.message)?;
        let state = ("FAILURE", raised.as_slice(), exception.traceback);
        self.answer(task, encoding.context.now(), encoding.finish(), doomed(task), state)
    }

    /// The answer of a task that was not run because it had expired.
    pub fn answer_expired(&self, task: &TaskMessage) -> Result<Answer> {
        let raised = self.exception("TaskRevokedError", Some("celery.exceptions"), "expired")?;
        self.answer(task, self.begin().context.now(), Vec::new(), doomed(task), ("REVOKED", &raised, None))
    }

    fn exception(&self, name: &str, module: Option<&str>, message: &str) -> Result<Vec<u8>> {
        let exception =
            [("exc_type", name.into()), ("exc_message", Value::list([message])), ("exc_module", module.into())];
        json::to_vec(&&Value::map(exception), Dialect::Kombu, self.limits())
    }

    fn answer<'r>(
        &self,
        task: &TaskMessage,
        now: Instant,
        next_steps: Vec<Step>,
        reports: impl IntoIterator<Item = Report<'r>>,
        (status, result, traceback): (&str, &[u8], Option<&str>),
    ) -> Result<Answer> {
        let (before, mut broker) = next_steps.into_iter().partition::<Vec<_>, _>(|s| matches!(s, Step::Store { .. }));
        let mut after = Vec::new();
        for Report { task_id, reply_to } in reports {
            let mut out = Writer::new(Dialect::Kombu, usize::MAX);
            out.begin_map(0)?;
            let entries = [
                ("status", status.into()),
                ("traceback", traceback.into()),
                ("children", Value::List(Vec::new())),
                ("date_done", now.to_string().into()),
            ];
            for (key, value) in &entries {
                out.key(key)?;
                copy(&value, &mut out, 1)?;
            }
            out.key("result")?;
            out.raw(|out| out.extend_from_slice(result))?;
            out.key("task_id")?;
            out.scalar(Scalar::Text(task_id))?;
            out.end_map(0)?;
            let body = Bytes::from(out.finish());
            match (&self.settings().backend, reply_to) {
                (Some(Backend::Redis(_)), _) => {
                    let (key, time_to_live) =
                        (self.settings().result_key(task_id), self.settings().result_lifetime(Duration::ZERO));
                    after.push(Step::Store { key: key.clone(), body: body.clone(), time_to_live });
                    after.push(Step::Broadcast { channel: key, body });
                }
                (Some(Backend::Rpc), Some(queue)) => broker.push(reply(queue, task_id, body)?),
                _ => {}
            }
        }
        let plan = |steps| Plan { id: task.id().unwrap_or_default().into(), steps };
        Ok(Answer { before: plan(before), broker: plan(broker), after: plan(after) })
    }
}

fn reply(queue: &str, task_id: &str, body: Bytes) -> Result<Step> {
    let mut properties = Properties::default();
    properties.set_text(Property::ContentType, CONTENT_TYPE.as_bytes());
    properties.set_text(Property::ContentEncoding, &b"utf-8"[..]);
    properties.set_text(Property::CorrelationId, task_id.as_bytes());
    let publish = Publish::new("", queue, Message::new(body, &properties, &[])?)?;
    // The caller may have gone, and its queue with it.
    Ok(Step::Publish(Publish { mandatory: false, ..publish }))
}

/// The task itself, and every task that was waiting for it.
fn doomed(task: &TaskMessage) -> Vec<Report<'_>> {
    let mut reports: Vec<_> = task.own_report().filter(|_| !task.ignores_result()).into_iter().collect();
    for key in ["chain", "chord"] {
        collect_waiting(task.embedded(key), &mut reports);
    }
    let mut seen = HashSet::new();
    reports.retain(|report| seen.insert(report.task_id));
    reports
}

fn collect_waiting<'a>(steps: Option<Node<'a>>, reports: &mut Vec<Report<'a>>) {
    for step in signatures(steps) {
        let option = |key| step.get("options").and_then(|options| options.present(key));
        if step.present("subtask_type").is_some() {
            for key in ["tasks", "header", "body"] {
                collect_waiting(step.get("kwargs").and_then(|kwargs| kwargs.get(key)), reports);
            }
        } else if let Some(task_id) = option("task_id").and_then(Node::as_str) {
            reports.push(Report { task_id, reply_to: option("reply_to").and_then(Node::as_str) });
        }
        for key in ["chain", "chord"] {
            collect_waiting(option(key), reports);
        }
    }
}
