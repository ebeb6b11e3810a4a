//! The one error type, which each binding maps once.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::value::Value;

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, in terms that a caller can act on. Bindings match on it exhaustively.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A description or value was refused before anything was sent.
    InvalidInput,
    /// A received message cannot be decoded, or a worker could not run it.
    InvalidMessage,
    /// The client's settings are wrong, or do not allow this call.
    Configuration,
    /// The broker refused the credentials, or its certificate is not trusted.
    Authentication,
    /// The broker could not be reached, or the connection was lost.
    Connection,
    /// No queue takes the message.
    Unroutable,
    /// The broker refused the operation.
    Rejected,
    /// The deadline passed.
    Timeout,
    /// The task failed or was revoked on the worker; see [`Error::failure`].
    TaskFailed,
    /// The client was closed.
    Closed,
    /// A bug in Crossqueue.
    Internal,
}

impl ErrorKind {
    /// The stable name of this kind, the same in every language.
    pub fn name(self) -> &'static str {
        match self {
            Self::InvalidInput => "invalid_input",
            Self::InvalidMessage => "invalid_message",
            Self::Configuration => "configuration",
            Self::Authentication => "authentication",
            Self::Connection => "connection",
            Self::Unroutable => "unroutable",
            Self::Rejected => "rejected",
            Self::Timeout => "timeout",
            Self::TaskFailed => "task_failed",
            Self::Closed => "closed",
            Self::Internal => "internal",
        }
    }
}

/// What became of a send that failed. A send that succeeds is stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    /// The broker does not have the message, so sending it again cannot duplicate it.
    #[default]
    NotStored,
    /// The broker may have the message.
    Unknown,
}

/// An exception raised by a task on a worker.
#[derive(Clone, PartialEq)]
pub struct TaskFailure {
    /// `FAILURE`, `REVOKED` or `RETRY`.
    pub state: String,
    /// The exception's class, such as `ValueError`.
    pub exception_type: String,
    /// The module that defines the class.
    pub exception_module: Option<String>,
    /// The exception's arguments.
    pub arguments: Vec<Value>,
    /// The worker's traceback.
    pub traceback: Option<String>,
}

/// A failure. Its text never holds credentials or task arguments.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    path: String,
    outcome: Outcome,
    id: Option<String>,
    consequence: Option<&'static str>,
    failure: Option<TaskFailure>,
}

impl Error {
    /// An error of the given kind. The message names the cause and, where there is one, the remedy.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let (message, path, outcome) = (message.into(), String::new(), Outcome::NotStored);
        Self(Box::new(Details { kind, message, path, outcome, id: None, consequence: None, failure: None }))
    }

    /// An [`ErrorKind::InvalidInput`] error.
    pub fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    /// An [`ErrorKind::InvalidMessage`] error.
    pub fn malformed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidMessage, message)
    }

    /// An [`ErrorKind::Configuration`] error.
    pub fn configuration(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Configuration, message)
    }

    /// Puts a map key or option name in front of the path.
    #[cold]
    pub fn within(mut self, key: &str) -> Self {
        const LONGEST_KEY: usize = 64;
        let key: String = key.chars().take(LONGEST_KEY).flat_map(char::escape_debug).collect();
        self.prepend(&key);
        self
    }

    /// Puts a list index in front of the path.
    #[cold]
    pub fn at_index(mut self, index: usize) -> Self {
        self.prepend(&format!("[{index}]"));
        self
    }

    fn prepend(&mut self, segment: &str) {
        // A cycle's path is as long as the nesting limit; its start says enough.
        const LONGEST_PATH: usize = 160;
        let path = &mut self.0.path;
        if !path.is_empty() && !path.starts_with('[') {
            path.insert(0, '.');
        }
        path.insert_str(0, segment);
        if let Some((cut, _)) = path.char_indices().nth(LONGEST_PATH) {
            path.replace_range(cut.., "…");
        }
    }

    /// Changes the kind, for a rule that serves both what we send and what we receive.
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// Says what became of the send.
    pub fn with_outcome(mut self, outcome: Outcome) -> Self {
        self.0.outcome = outcome;
        self
    }

    /// Names the task, job or message concerned.
    pub fn with_id(mut self, id: impl Into<String>) -> Self {
        self.0.id = Some(id.into());
        self
    }

    /// Says what a worker would do with the message, as a clause such as "the worker would exit".
    pub fn with_consequence(mut self, consequence: &'static str) -> Self {
        self.0.consequence = Some(consequence);
        self
    }

    /// Attaches the worker's exception.
    pub fn with_failure(mut self, failure: TaskFailure) -> Self {
        self.0.failure = Some(failure);
        self
    }

    /// The kind of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause alone, without the path and the consequence that `Display` adds.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where the offending value is, such as `kwargs.order.lines[2]`.
    pub fn path(&self) -> Option<&str> {
        Some(self.0.path.as_str()).filter(|path| !path.is_empty())
    }

    /// What became of the message, when the error comes from a send.
    pub fn outcome(&self) -> Outcome {
        self.0.outcome
    }

    /// The id of the task, job or message concerned.
    pub fn id(&self) -> Option<&str> {
        self.0.id.as_deref()
    }

    /// What a worker would do with a message that failed validation.
    pub fn consequence(&self) -> Option<&'static str> {
        self.0.consequence
    }

    /// The worker's exception, for [`ErrorKind::TaskFailed`].
    pub fn failure(&self) -> Option<&TaskFailure> {
        self.0.failure.as_ref()
    }

    /// Whether the same call may succeed later without duplicating a message.
    pub fn is_retryable(&self) -> bool {
        matches!(self.0.kind, ErrorKind::Connection | ErrorKind::Timeout) && self.0.outcome == Outcome::NotStored
    }

    /// All of the error as a map: `kind`, `text`, `message`, `path`, `consequence`, `outcome`, `id`, `retryable` and
    /// `failure`, which is `{state, type, module, arguments, traceback}`. What does not apply is null.
    pub fn to_value(&self) -> Value {
        let failure = self.0.failure.clone().map(|failure| {
            Value::map([
                ("state", failure.state.into()),
                ("type", failure.exception_type.into()),
                ("module", failure.exception_module.into()),
                ("arguments", failure.arguments.into()),
                ("traceback", failure.traceback.into()),
            ])
        });
        Value::map([
            ("kind", self.kind().name().into()),
            ("text", self.to_string().into()),
            ("message", self.message().into()),
            ("path", self.path().into()),
            ("consequence", self.consequence().into()),
            ("outcome", if self.outcome() == Outcome::Unknown { "unknown" } else { "not_stored" }.into()),
            ("id", self.id().into()),
            ("retryable", self.is_retryable().into()),
            ("failure", failure.into()),
        ])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = self.path() {
            write!(f, "{path}: ")?;
        }
        f.write_str(&self.0.message)?;
        if let Some(consequence) = self.0.consequence {
            write!(f, " ({consequence})")?;
        }
        match (self.0.outcome, self.id()) {
            (Outcome::NotStored, _) => Ok(()),
            (Outcome::Unknown, Some(id)) => write!(f, " (the broker may or may not have stored {id})"),
            (Outcome::Unknown, None) => f.write_str(" (the broker may or may not have stored it)"),
        }
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {self}", self.0.kind)
    }
}

impl std::error::Error for Error {}

/// Runs `body` and turns a panic into an [`ErrorKind::Internal`] error. Every export of a binding goes through it.
#[inline]
pub fn catch_panic<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        // A formatted panic message could quote a user's data; a literal one cannot.
        let reason = panic.downcast_ref::<&str>().unwrap_or(&"a panic");
        Err(Error::new(ErrorKind::Internal, format!("internal error in Crossqueue: {reason}")))
    })
}
