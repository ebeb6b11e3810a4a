//! `celery send`, `celery result` and `laravel send`.

use std::time::Duration;

use crossqueue::celery::{Backend, Handle};
use crossqueue::client::{Celery, Completion, Laravel, Pending};
use crossqueue::value::Value;
use crossqueue::value::json::Node;
use crossqueue::value::options::{self, Seconds, into_entries};
use crossqueue::{Error, ErrorKind, Result};

use crate::arguments::{CeleryResult, CelerySend, LaravelSend, filled, json};
use crate::terminal::{Terminal, remark, to_json};
use crate::{Status, bulk};

pub fn seconds(wait: f64) -> Result<Duration> {
    Ok(Seconds::new(wait).map_err(|error| error.with_kind(ErrorKind::Configuration).within("--wait"))?.0)
}

fn no_backend() -> Error {
    Error::configuration("no result backend; pass --backend URL, or set CELERY_RESULT_BACKEND")
}

/// What the command line says of every line in a file. A line's own word wins.
struct Defaults {
    /// The entry that names the task or job.
    name: Option<(&'static str, String)>,
    /// The keys with which a line names its own.
    naming_keys: &'static [&'static str],
    options: Value,
}

impl Defaults {
    fn apply(&self, description: Node<'_>) -> Result<Value> {
        let mut entries = into_entries(description.to_value()?)?;
        let is_named = self.naming_keys.iter().any(|key| description.present(key).is_some());
        entries.extend(self.name.iter().filter(|_| !is_named).map(|(key, name)| ((*key).into(), name.as_str().into())));
        let own = entries.extract_if(.., |(key, _)| key == "options").last().map(|(_, own)| own).unwrap_or_default();
        let unset = self.options.entries().iter().filter(|(name, _)| own.get(name).is_none());
        let mut options: Vec<_> = unset.cloned().collect();
        options.extend(into_entries(own).map_err(|error| error.within("options"))?);
        entries.push(("options".into(), Value::Map(options)));
        Ok(Value::Map(entries))
    }

    /// The function that [`bulk::run`] takes, from one that sends a description.
    fn before(
        self,
        send: impl Fn(&Value, Completion<()>) -> Result<bool>,
    ) -> impl Fn(Node<'_>, Completion<()>) -> Result<bool> {
        move |description, done| {
            let (description, done) = done.unless_refused(self.apply(description))?;
            send(&description, done)
        }
    }
}

pub fn celery(arguments: &CelerySend, terminal: Terminal) -> Result<Status> {
    let CelerySend { task, args, kwargs, countdown, eta, wait, sending, backend, keys, connection } = arguments;
    let wait = wait.map(seconds).transpose()?;
    // Workflows need a Redis backend. Any other is the workers' affair, unless a result is awaited.
    let is_needed = |url: &Value| wait.is_some() || matches!(options::from_value(url.clone()), Ok(Backend::Redis(_)));
    let backend = Some(filled(backend.backend.as_deref())).filter(is_needed);
    let settings =
        connection.options(vec![("backend", backend.into()), ("keyPrefix", keys.key_prefix.clone().into())])?;
    if wait.is_some() && settings.get("backend").is_none() {
        return Err(no_backend());
    }
    let client = Celery::new(&&settings)?;
    let options = sending.options(vec![("countdown", (*countdown).into()), ("eta", eta.clone().into())])?;
    if let Some(file) = &sending.file {
        let name = task.clone().map(|task| ("task", task));
        let defaults = Defaults { name, naming_keys: &["task", "chain", "group", "chord"], options };
        return bulk::run(file, terminal, defaults.before(move |work, done| Ok(client.send(&work, done)?.full)));
    }

    let (args, kwargs) = (json("--args", args.as_deref())?, json("--kwargs", kwargs.as_deref())?);
    let work = Value::map([("task", task.clone().into()), ("args", args), ("kwargs", kwargs), ("options", options)]);
    let (done, stored) = Completion::pair();
    let sent = client.send(&&work, done)?;
    stored.wait()?;
    let status = match wait {
        Some(wait) => await_result(&client, &sent.handle, wait, terminal),
        None => Ok(announce(sent.handle.id(), terminal)),
    };
    // The reply queue of `rpc://` goes with the client.
    _ = Pending::of(|done| client.close(done)).wait();
    status
}

fn announce(id: &str, terminal: Terminal) -> Status {
    terminal.answer(&Value::map([("id", id.into())]), || [id.into()]);
    Status::Yes
}

fn await_result(client: &Celery, handle: &Handle, wait: Duration, terminal: Terminal) -> Result<Status> {
    let result = match Pending::of(|done| _ = client.wait(handle, Some(wait), done)).wait() {
        Err(error) if error.kind() == ErrorKind::Timeout => {
            terminal.fail(&error);
            return Ok(Status::Unknown);
        }
        output => output?.to_value()?,
    };
    let answer = Value::map([("id", handle.id().into()), ("state", "SUCCESS".into()), ("result", result.clone())]);
    terminal.answer(&answer, || [to_json(&result)]);
    Ok(Status::Yes)
}

pub fn celery_result(arguments: &CeleryResult, terminal: Terminal) -> Result<Status> {
    let CeleryResult { id, wait, backend, connection } = arguments;
    // Only the backend is read, so the client needs no broker.
    let backend = filled(backend.backend.as_deref());
    if matches!(options::from_value(backend.clone()), Ok(Backend::Rpc)) {
        return Err(Error::configuration("rpc:// results reach only the sender; use celery send --wait"));
    }
    let settings = connection.settings(vec![("transport", "redis".into()), ("backend", backend)])?;
    settings.get("backend").ok_or_else(no_backend)?;
    let (client, handle) = (Celery::new(&&settings)?, Handle::read(&&Value::from(id.trim()))?);
    if let Some(wait) = *wait {
        return await_result(&client, &handle, seconds(wait)?, terminal);
    }
    let state = Pending::of(|done| client.state(handle.id(), done)).wait()?;
    if state.is_ready() {
        return await_result(&client, &handle, Duration::ZERO, terminal);
    }
    let progress = Value::build(|sink| state.copy_result(sink))?;
    let line =
        if progress.is_null() { state.state().into() } else { format!("{} {}", state.state(), to_json(&progress)) };
    let answer = Value::map([("id", handle.id().into()), ("state", state.state().into()), ("result", progress)]);
    terminal.answer(&answer, || [line]);
    if state.state() == "PENDING" {
        remark("No worker has reported on it: it may be queued, running, lost or expired. Try peek and doctor.");
    }
    Ok(Status::Unknown)
}

pub fn laravel(arguments: &LaravelSend, terminal: Terminal) -> Result<Status> {
    let LaravelSend { job, alias, data, delay, tries, sending, app, connection } = arguments;
    let client = Laravel::new(&&connection.options(app.entries())?)?;
    let options = sending.options(vec![("delay", (*delay).into()), ("tries", (*tries).into())])?;
    let (form, carries) = match job {
        _ if *alias => ("alias", "data"),
        Some(job) if job.contains('@') => ("handler", "data"),
        _ => ("class", "properties"),
    };
    if let Some(file) = &sending.file {
        let name = job.clone().map(|job| (form, job));
        let defaults = Defaults { name, naming_keys: &["class", "handler", "alias"], options };
        return bulk::run(file, terminal, defaults.before(move |job, done| Ok(client.dispatch(&job, done)?.full)));
    }

    let job =
        Value::map([(form, job.clone().into()), (carries, json("--data", data.as_deref())?), ("options", options)]);
    let (done, stored) = Completion::pair();
    let accepted = client.dispatch(&&job, done)?;
    stored.wait()?;
    _ = Pending::of(|done| client.close(done)).wait();
    Ok(announce(&accepted.id, terminal))
}
