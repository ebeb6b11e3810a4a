use super::cipher::Sealed;
use super::{ALIAS_HANDLER, AppKey, OBJECT_HANDLER, PHP_JSON_DEPTH, instances, validate};
use crate::message::Transport;
use crate::value::json::{Bookmark, Dialect, Document, Node};
use crate::value::time::Instant;
use crate::value::{Limits, Sink, Value, copy, php};
use crate::{Error, ErrorKind, Result};

/// A job as Laravel stores it. Decoding instantiates nothing and runs nothing.
#[derive(Clone)]
pub struct Payload {
    document: Document,
    job: Bookmark,
    data: Option<Bookmark>,
    limits: Limits,
    app_key: Option<Box<AppKey>>,
}

/// The three forms of a job, each with what it carries.
pub(super) enum Form<'a> {
    /// `Class@method`, with any JSON as its data.
    Handler(Option<Node<'a>>),
    /// An ordinary job class, serialized or encrypted.
    Object(Option<&'a str>),
    /// An alias, with JSON text.
    Alias { alias: Option<&'a str>, json: Option<&'a str> },
}

impl<'a> Form<'a> {
    pub fn of(payload: Node<'a>) -> Self {
        let [job, data] = payload.get_each(["job", "data"]);
        Self::of_parts(job, data)
    }

    #[inline]
    fn of_parts(job: Option<Node<'a>>, data: Option<Node<'a>>) -> Self {
        let part = |key| data?.get(key)?.as_str();
        match job.and_then(Node::as_str).map(|job| job.trim_start_matches('\\')) {
            Some(OBJECT_HANDLER) => Self::Object(part("command")),
            Some(ALIAS_HANDLER) => Self::Alias { alias: part("alias"), json: part("json") },
            _ => Self::Handler(data),
        }
    }
}

impl Payload {
    /// Whether this JSON is meant as a Laravel job, be it a sound one or not.
    pub fn recognizes(root: Node<'_>) -> bool {
        root.get("job").is_some() || (root.get("data").is_some() && root.get("uuid").or(root.get("attempts")).is_some())
    }

    /// Parses a message's body as a worker would. A failure is an [`ErrorKind::InvalidMessage`].
    #[inline]
    pub fn parse(body: impl AsRef<[u8]>, limits: &Limits) -> Result<Self> {
        // The payload is one level around the data, which is what the limit is for.
        let document = Document::parse(body, Dialect::Php, (limits.max_depth + 1).min(PHP_JSON_DEPTH));
        Self::decode(document.map_err(|error| error.with_consequence(validate::DESTROYED))?, limits)
    }

    /// Takes JSON that is already parsed. Fails unless it is a map that names a job.
    #[inline]
    pub fn decode(document: Document, limits: &Limits) -> Result<Self> {
        let [job, data] = document.root().get_each(["job", "data"]);
        let Some(job) = job.filter(|job| job.as_str().is_some_and(|name| !name.is_empty())) else {
            let error = Error::malformed("is required, as text such as App\\Jobs\\GatewayJob@handle");
            return Err(error.within("job").with_consequence(validate::DESTROYED));
        };
        let (job, data) = (job.bookmark(), data.map(Node::bookmark));
        Ok(Self { document, job, data, limits: *limits, app_key: None })
    }

    /// Gives the key that opens an encrypted job.
    #[inline]
    pub fn with_key(self, app_key: Option<Box<AppKey>>) -> Self {
        Self { app_key, ..self }
    }

    /// Fails, with the path and the consequence, if a stock worker would lose this job, stop on it or get it changed.
    /// What is true of one transport alone is checked only when that one is given.
    pub fn validate(&self, transport: Option<Transport>) -> Result<()> {
        validate::payload(self, transport).map_err(|error| error.with_kind(ErrorKind::InvalidMessage))
    }

    /// The job's uuid.
    pub fn id(&self) -> Option<&str> {
        self.text("uuid").or_else(|| self.text("id"))
    }

    /// The job's class, its `Class@method` or its alias.
    pub fn name(&self) -> Option<&str> {
        match self.form() {
            Form::Handler(_) => self.text("job"),
            Form::Alias { alias, .. } => alias,
            Form::Object(command) => command
                .filter(|command| command.starts_with("O:"))
                .and_then(|command| command.split('"').nth(1))
                .or_else(|| self.root().get("data")?.get("commandName")?.as_str())
                .or_else(|| self.text("displayName")),
        }
    }

    /// All but the data, under the names of the encoder's options: `id`, `form` (`class`, `handler` or `alias`),
    /// `name`, `displayName`, `encrypted`, `attempts`, `tries`, `backoff`, `timeout`, `maxExceptions`,
    /// `failOnTimeout`, `retryUntil` and `createdAt`. What is not set is null.
    pub fn summary(&self) -> Value {
        let value = |key| self.root().get(key).and_then(|node| node.to_value().ok()).unwrap_or_default();
        let instant = |key| value(key).as_int().and_then(|seconds| Instant::from_unix(seconds, 0, 0).ok()).into();
        let backoff = match value("backoff") {
            Value::Text(waits) => Value::list(waits.split(',').filter_map(|wait| wait.trim().parse::<i64>().ok())),
            Value::Int(wait) => Value::list([wait]),
            other => other,
        };
        let (form, encrypted) = match self.form() {
            Form::Handler(_) => ("handler", false),
            Form::Alias { .. } => ("alias", false),
            Form::Object(command) => ("class", command.is_some_and(|command| !command.starts_with("O:"))),
        };
        Value::map([
            ("id", self.id().into()),
            ("form", form.into()),
            ("name", self.name().into()),
            ("displayName", value("displayName")),
            ("encrypted", encrypted.into()),
            ("attempts", value("attempts")),
            ("tries", value("maxTries")),
            ("backoff", backoff),
            ("timeout", value("timeout")),
            ("maxExceptions", value("maxExceptions")),
            ("failOnTimeout", value("failOnTimeout")),
            ("retryUntil", instant("retryUntil")),
            ("createdAt", instant("createdAt")),
        ])
    }

    /// Streams the data of a handler or alias job, or the properties of an ordinary job class. Among those, a date is
    /// an instant, a collection is its items, an enum is `{class, case}`, a model is `{class, id, connection}`, and
    /// any other object is `{class, properties}`. An encrypted job needs [its key](Self::with_key).
    pub fn copy_data(&self, sink: &mut impl Sink) -> Result<()> {
        let depth = Limits::DEEPEST * 2;
        match self.form() {
            Form::Handler(Some(data)) => data.copy_to(sink),
            Form::Handler(None) => copy(&&Value::Null, sink, depth),
            Form::Alias { json, .. } => alias_data(json, &self.limits)?.root().copy_to(sink),
            Form::Object(command) => {
                let sealed = || Error::configuration("is required to read an encrypted job").within("appKey");
                self.copy_command(command, sink)?.map(drop).ok_or_else(sealed)
            }
        }
    }

    /// Streams the properties of the job that `data.command` holds, and gives its class.
    /// There is none when it is encrypted and we have no key.
    pub(super) fn copy_command(&self, text: Option<&str>, sink: &mut impl Sink) -> Result<Option<String>> {
        let mut read = || {
            let text = text.ok_or_else(|| Error::malformed("is required, as text"))?;
            if text.starts_with("O:") {
                return instances::copy_job(text.as_bytes(), &self.limits, sink).map(Some);
            }
            let (sealed, Some(key)) = (Sealed::parse(text)?, &self.app_key) else { return Ok(None) };
            let plain = sealed.open(key).ok_or_else(|| Error::malformed("was not encrypted with this appKey"))?;
            let wrapped = php::Document::parse(&plain, &self.limits)?;
            let serialized = wrapped.root().as_bytes();
            let serialized = serialized.ok_or_else(|| Error::malformed("must be serialized twice, then encrypted"))?;
            instances::copy_job(serialized, &self.limits, sink).map(Some)
        };
        read().map_err(|error| error.within("command").within("data"))
    }

    pub(super) fn root(&self) -> Node<'_> {
        self.document.root()
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.limits
    }

    #[inline]
    pub(super) fn form(&self) -> Form<'_> {
        Form::of_parts(Some(self.document.at(self.job)), self.data.map(|data| self.document.at(data)))
    }

    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.root().get(key)?.as_str()
    }
}

/// Parses the JSON text that an alias job carries.
pub(super) fn alias_data(json: Option<&str>, limits: &Limits) -> Result<Document> {
    json.ok_or_else(|| Error::malformed("is required, as JSON text"))
        .and_then(|json| Document::parse(json, Dialect::Php, limits.max_depth))
        .map_err(|error| error.within("json").within("data"))
}
