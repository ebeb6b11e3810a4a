//! The payloads that a stock worker loses, stops on, or hands to a job changed.

use super::payload::{self, Form, Payload};
use super::{instances, names};
use crate::message::Transport;
use crate::value::json::{Dialect, Node, Writer};
use crate::value::{Limits, Scalar, Source, View, copy, php};
use crate::{Error, Result};

pub(super) const DESTROYED: &str = "the worker would destroy the message, and record nothing in failed_jobs";
const FAILS: &str = "the job would fail without running";
const STAYS_RESERVED: &str = "the worker would throw or exit, and the job would stay reserved";
const CHANGED: &str = "the job would not get the number that was sent";
const CONTEXT_KEY: &str = "illuminate:log:context";

fn fault(key: &str, message: &str, consequence: &'static str) -> Error {
    Error::malformed(message).within(key).with_consequence(consequence)
}

pub(super) fn payload(payload: &Payload, transport: Option<Transport>) -> Result<()> {
    let root = payload.root();
    check_finite(root)?;
    if transport == Some(Transport::Redis) && root.get("attempts").and_then(Node::as_int).is_none() {
        return Err(fault("attempts", "is required on Redis, as a whole number that starts at 0", DESTROYED));
    }
    if payload.text("uuid").is_none_or(str::is_empty) {
        let lost = "if the job failed, it would be deleted and never reach failed_jobs";
        return Err(fault("uuid", "is required, as text that no other job has", lost));
    }
    if root.get("data").is_none() {
        return Err(fault("data", "is required, though it may be null", FAILS));
    }
    check_settings(root)?;
    check_context(root, payload.limits()).map_err(|error| error.within(CONTEXT_KEY).with_consequence(FAILS))?;
    match payload.form() {
        Form::Handler(data) => check_handler(payload.text("job").unwrap_or_default(), data, transport)?,
        Form::Object(command) => check_object(payload, command, transport)?,
        Form::Alias { alias: None, .. } => return Err(fault("alias", "is required, as text", FAILS).within("data")),
        Form::Alias { json, .. } => {
            payload::alias_data(json, payload.limits()).map_err(|error| error.with_consequence(FAILS))?;
        }
    }
    if transport == Some(Transport::Redis) && payload.text("displayName").is_none() {
        let lost = "if the job failed under Horizon, it would never reach failed_jobs";
        return Err(fault("displayName", "is required on Redis, as text", lost));
    }
    Ok(())
}

/// `1e400` is valid JSON, but Redis's Lua cannot write it back, and it fails once the job has been popped.
fn check_finite(node: Node<'_>) -> Result<()> {
    match node.view()? {
        View::Scalar(Scalar::Float(float)) if !float.is_finite() => {
            Err(Error::malformed("the number is not finite").with_consequence(DESTROYED))
        }
        View::List(items) => {
            items.enumerate().try_for_each(|(at, item)| check_finite(item).map_err(|e| e.at_index(at)))
        }
        _ => (node.entries().into_iter().flatten())
            .try_for_each(|(key, value)| check_finite(value).map_err(|error| error.within(key))),
    }
}

/// The retry settings, whose types a worker does not check.
fn check_settings(root: Node<'_>) -> Result<()> {
    let is_count = |node: Node<'_>| node.as_int().is_some_and(|int| int >= 0);
    for (key, consequence) in
        [("maxTries", FAILS), ("maxExceptions", FAILS), ("timeout", STAYS_RESERVED), ("retryUntil", FAILS)]
    {
        if root.present(key).is_some_and(|node| !is_count(node)) {
            return Err(fault(key, "must be a whole number, zero or more, or null", consequence));
        }
    }
    // A worker falls back on `delay` when there is no backoff.
    match ["backoff", "delay"].into_iter().find_map(|key| Some((key, root.present(key)?))) {
        Some((key, waits)) if waits.is_map() || waits.items().is_some() => {
            Err(fault(key, "must be seconds joined by commas, such as \"1,5\"", STAYS_RESERVED))
        }
        _ => Ok(()),
    }
}

fn check_context(root: Node<'_>, limits: &Limits) -> Result<()> {
    for part in ["data", "hidden"] {
        let entries = root.get(CONTEXT_KEY).and_then(|context| context.get(part)?.entries());
        for (key, value) in entries.into_iter().flatten() {
            if value.as_str().is_none_or(|text| php::Document::parse(text.as_bytes(), limits).is_err()) {
                return Err(Error::malformed("must be a serialized PHP value").within(key).within(part));
            }
        }
    }
    Ok(())
}

fn check_handler(job: &str, data: Option<Node<'_>>, transport: Option<Transport>) -> Result<()> {
    names::handler(job).map_err(|error| error.within("job").with_consequence(FAILS))?;
    let Some(data) = data else { return Ok(()) };
    let dialect = if transport == Some(Transport::Redis) { Dialect::PhpThroughLua } else { Dialect::Php };
    let check_numbers = || copy(&data, &mut Writer::new(dialect, usize::MAX), Limits::DEEPEST * 2);
    check_reserved_keys(&data)
        .and_then(|()| check_numbers().map_err(|error| error.with_consequence(CHANGED)))
        .map_err(|error| error.within("data"))
}

/// Laravel looks for an object job's two keys in the data of every job.
pub(super) fn check_reserved_keys<'a>(data: &impl Source<'a>) -> Result<()> {
    const RESERVED: [(&str, &str); 2] = [
        ("command", "queue:retry would abort on the job, and the RabbitMQ driver could not release it"),
        ("commandName", "if the job timed out, it would stay reserved and never reach failed_jobs"),
    ];
    let View::Map(entries) = data.view()? else { return Ok(()) };
    for (key, value) in entries {
        if let Some((name, consequence)) = RESERVED.iter().find(|(name, _)| key.is(name))
            && !matches!(value.view(), Ok(View::Scalar(Scalar::Null)))
        {
            let reason = "Laravel reserves this key; rename it, nest the data one level down, or send an alias job";
            return Err(Error::input(reason).within(name).with_consequence(consequence));
        }
    }
    Ok(())
}

fn check_object(payload: &Payload, command: Option<&str>, transport: Option<Transport>) -> Result<()> {
    let class =
        payload.copy_command(command, &mut instances::Discard).map_err(|error| error.with_consequence(FAILS))?;
    let Some(name) = payload.root().get("data").and_then(|data| data.present("commandName")) else {
        let stuck = "the RabbitMQ driver could not release the job, and would redeliver it as its first attempt";
        let missing = fault("commandName", "is required on RabbitMQ", stuck).within("data");
        return if transport == Some(Transport::RabbitMq) { Err(missing) } else { Ok(()) };
    };
    let name = name.as_str().and_then(|name| names::class(name).ok());
    if name.is_none_or(|name| class.is_some_and(|class| !class.eq_ignore_ascii_case(name))) {
        let stuck = "if the job timed out, it would stay reserved and never reach failed_jobs";
        return Err(fault("commandName", "must be the job's class", stuck).within("data"));
    }
    Ok(())
}
