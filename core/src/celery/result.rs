//! What workers report about tasks, and how those reports add up to the result of a workflow.

use std::collections::HashMap;
use std::sync::Arc;

use super::Settings;
use super::handle::{Handle, HandleKind, Shape};
use crate::value::json::{Dialect, Document, Node};
use crate::value::{Limits, Scalar, Sink, Value};
use crate::{Error, ErrorKind, Result, TaskFailure};

/// One report on a task. It is cheap to clone.
#[derive(Clone)]
pub struct TaskState(Option<Arc<Document>>);

impl TaskState {
    /// The state of a task that no worker has reported on: queued, unknown, expired and dropped tasks look alike.
    pub const PENDING: Self = Self(None);

    /// Decodes what a worker stored or replied.
    pub fn decode(bytes: impl AsRef<[u8]>, limits: &Limits) -> Result<Self> {
        let document = Document::parse(bytes, Dialect::Kombu, super::decode::wire_depth(limits)).map_err(|error| {
            Error::malformed(format!("the result cannot be read ({error}); its result_serializer must be json"))
        })?;
        Self::from_document(document)
    }

    pub(crate) fn from_document(document: Document) -> Result<Self> {
        if document.root().get("status").and_then(Node::as_str).is_none() {
            return Err(Error::malformed("a Celery result has its state as text here").within("status"));
        }
        Ok(Self(Some(Arc::new(document))))
    }

    fn field(&self, key: &str) -> Option<Node<'_>> {
        self.0.as_ref()?.root().present(key)
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.field(key)?.as_str()
    }

    /// `PENDING`, `STARTED`, `RETRY`, `SUCCESS`, `FAILURE`, `REVOKED`, or a state of the task's own.
    pub fn state(&self) -> &str {
        self.text("status").unwrap_or("PENDING")
    }

    /// The task that the report is about.
    pub fn task_id(&self) -> Option<&str> {
        self.text("task_id")
    }

    /// The task's name, which workers report only with `result_extended`.
    pub fn name(&self) -> Option<&str> {
        self.text("name")
    }

    /// Whether the state is final.
    pub fn is_ready(&self) -> bool {
        matches!(self.state(), "SUCCESS" | "FAILURE" | "REVOKED")
    }

    /// Whether two reports say the same.
    pub fn is_same(&self, other: &Self) -> bool {
        self.0.as_ref().map(|document| document.text()) == other.0.as_ref().map(|document| document.text())
    }

    /// The bytes that the report takes.
    pub fn size(&self) -> usize {
        self.0.as_ref().map_or(0, |document| document.text().len())
    }

    /// Streams the return value, the progress report or the exception, whichever the state has.
    pub fn copy_result(&self, sink: &mut impl Sink) -> Result<()> {
        match self.field("result") {
            Some(result) => result.copy_to(sink),
            None => sink.scalar(Scalar::Null),
        }
    }

    /// The exception of a task that failed, was revoked or is to be retried.
    pub fn failure(&self) -> Option<TaskFailure> {
        if !matches!(self.state(), "FAILURE" | "REVOKED" | "RETRY") {
            return None;
        }
        // A task can set one of these states itself, with any value for the exception.
        let exception = self.field("result").and_then(|result| result.to_value().ok()).unwrap_or_default();
        let text = |key| exception.get(key).and_then(Value::as_str).map(str::to_owned);
        let arguments = match text("exc_type").map_or(Some(&exception), |_| exception.get("exc_message")) {
            Some(Value::List(arguments)) => arguments.clone(),
            None | Some(Value::Null) => Vec::new(),
            Some(other) => vec![other.clone()],
        };
        Some(TaskFailure {
            state: self.state().into(),
            exception_type: text("exc_type").unwrap_or_else(|| "Exception".into()),
            exception_module: text("exc_module"),
            arguments,
            traceback: self.text("traceback").map(str::to_owned),
        })
    }

    /// The report as a map: `state`, `ready`, `result`, `traceback`, `dateDone` and `taskId`.
    pub fn to_value(&self) -> Result<Value> {
        let date_done = self.text("date_done").and_then(super::decode::parse_utc_by_default);
        Ok(Value::map([
            ("state", self.state().into()),
            ("ready", self.is_ready().into()),
            ("result", self.field("result").map(Node::to_value).transpose()?.into()),
            ("traceback", self.text("traceback").into()),
            ("dateDone", date_done.into()),
            ("taskId", self.task_id().into()),
        ]))
    }

    fn error(&self, task_id: &str) -> Option<Error> {
        const LONGEST_REASON: usize = 300;
        let failure = self.failure().filter(|_| self.is_ready())?;
        let reason = failure.arguments.first().and_then(Value::as_str).unwrap_or_default();
        let reason: String = reason.chars().take(LONGEST_REASON).collect();
        let message = match (failure.state.as_str(), failure.exception_type.as_str()) {
            ("REVOKED", _) => format!("task {task_id} was revoked: {reason}"),
            (_, "NotRegistered") => format!("task {task_id} failed: NotRegistered: the worker has no task {reason}"),
            (_, exception) => format!("task {task_id} failed: {exception}: {reason}"),
        };
        let message = message.trim_end_matches([':', ' ']);
        Some(Error::new(ErrorKind::TaskFailed, message).with_id(task_id).with_failure(failure))
    }
}

impl Handle {
    /// Reads a group as Python's `GroupResult.save` and our own sends store it.
    pub fn from_saved_group(bytes: impl AsRef<[u8]>, limits: &Limits) -> Result<Self> {
        let document = Document::parse(bytes, Dialect::Plain, super::decode::wire_depth(limits))?;
        let shape = document.root().get("result").and_then(Shape::from_result_tuple);
        shape.map(Self::whole).ok_or_else(|| Error::malformed("not a saved Celery group"))
    }
}

/// The value that a task or workflow returned.
#[derive(Clone)]
pub enum Output {
    /// A task's final report.
    Task(TaskState),
    /// The outputs of a group's members.
    Group(Vec<Output>),
}

impl Output {
    /// Streams the value.
    pub fn copy_to(&self, sink: &mut impl Sink) -> Result<()> {
        match self {
            Self::Task(state) => state.copy_result(sink),
            Self::Group(members) => {
                sink.begin_list(members.len())?;
                members.iter().try_for_each(|member| member.copy_to(sink))?;
                sink.end_list()
            }
        }
    }

    /// An owned copy of the value.
    pub fn to_value(&self) -> Result<Value> {
        match self {
            Self::Task(state) => Ok(state.field("result").map(Node::to_value).transpose()?.into()),
            Self::Group(members) => members.iter().map(Self::to_value).collect::<Result<_>>().map(Value::List),
        }
    }
}

/// Adds up reports until a [`Handle`]'s work has succeeded or any step on the way has failed.
pub struct Progress {
    shape: Shape,
    watched: Vec<Arc<str>>,
    /// The tasks whose results make up the output.
    needed: HashMap<Arc<str>, Option<TaskState>>,
    missing: usize,
}

impl Progress {
    /// Fails when the output needs a result that a task was told not to store.
    pub fn new(handle: &Handle, settings: &Settings) -> Result<Self> {
        let mut watched = Vec::new();
        for shape in handle.earlier_steps().chain([&handle.shape]) {
            shape.collect_ids(HandleKind::Task, &mut watched);
        }
        // A relay fails when the step after it cannot be sent. Only chords have one, and those need Redis.
        if settings.has_redis_backend() {
            watched.extend(handle.earlier_steps().chain([&handle.shape]).flat_map(Shape::relay_ids));
        }
        let mut needed = HashMap::new();
        collect_needed(&handle.shape, &mut needed)?;
        Ok(Self { shape: handle.shape.clone(), watched, missing: needed.len(), needed })
    }

    /// Every task to listen to. An unregistered or revoked step fails alone, and leaves later ones pending for ever.
    pub fn watched(&self) -> &[Arc<str>] {
        &self.watched
    }

    /// Takes a report on a watched task, and fails if that task has.
    pub fn record(&mut self, task_id: &str, state: &TaskState) -> Result<()> {
        if let Some(error) = state.error(task_id) {
            return Err(error);
        }
        if let Some(slot @ None) = self.needed.get_mut(task_id).filter(|_| state.is_ready()) {
            *slot = Some(state.clone());
            self.missing -= 1;
        }
        Ok(())
    }

    /// The output, once every result that it needs is in.
    pub fn output(&self) -> Option<Output> {
        if self.missing == 0 { self.output_of(&self.shape) } else { None }
    }

    fn output_of(&self, shape: &Shape) -> Option<Output> {
        match shape.last() {
            Shape::Task { id, .. } => self.needed.get(id)?.clone().map(Output::Task),
            group => {
                group.parts().iter().map(|member| self.output_of(member)).collect::<Option<_>>().map(Output::Group)
            }
        }
    }
}

fn collect_needed(shape: &Shape, needed: &mut HashMap<Arc<str>, Option<TaskState>>) -> Result<()> {
    match shape.last() {
        Shape::Task { id, ignores_result: true } => {
            Err(Error::configuration("the task was sent with ignoreResult, so it stores no result").with_id(&**id))
        }
        Shape::Task { id, .. } => {
            needed.insert(id.clone(), None);
            Ok(())
        }
        group => group.parts().iter().try_for_each(|member| collect_needed(member, needed)),
    }
}
