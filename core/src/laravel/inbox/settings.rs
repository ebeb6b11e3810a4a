//! A payload's retry settings, in the only types that a worker survives.

use crate::value::json::Node;
use crate::value::{Scalar, Source, Value, View};
use crate::{Error, Result};

#[derive(Default)]
pub(super) struct Settings {
    max_tries: Option<i64>,
    max_exceptions: Option<i64>,
    pub timeout: Option<i64>,
    retry_until: Option<i64>,
    backoff: Value,
    fail_on_timeout: bool,
}

impl Settings {
    /// Reads `"3"` and `3.0` as 3, and a list of waits as Laravel's text.
    pub fn read(payload: Node<'_>) -> Result<Self> {
        let flag = |node: Node<'_>| node.as_bool().or_else(|| Some(count(node)? != 0));
        const KEYS: [&str; 6] = ["maxTries", "maxExceptions", "timeout", "retryUntil", "backoff", "failOnTimeout"];
        let found = payload.get_each(KEYS);
        let [tries, exceptions, timeout, until, backoff, fails] = std::array::from_fn(|at| (KEYS[at], found[at]));
        Ok(Self {
            max_tries: setting(tries, count)?,
            max_exceptions: setting(exceptions, count)?,
            timeout: setting(timeout, count)?,
            retry_until: setting(until, count)?,
            backoff: setting(backoff, waits)?.into(),
            fail_on_timeout: setting(fails, flag)?.unwrap_or_default(),
        })
    }

    /// The settings under their keys in a payload. `retry_until` stands where the payload itself has none.
    pub fn entries(&self, retry_until: Option<i64>) -> [(&'static str, Value); 6] {
        [
            ("maxTries", self.max_tries.into()),
            ("maxExceptions", self.max_exceptions.into()),
            ("timeout", self.timeout.into()),
            ("retryUntil", self.retry_until.or(retry_until).into()),
            ("backoff", self.backoff.clone()),
            ("failOnTimeout", self.fail_on_timeout.into()),
        ]
    }
}

fn setting<T>((key, node): (&str, Option<Node<'_>>), read: impl Fn(Node<'_>) -> Option<T>) -> Result<Option<T>> {
    let Some(node) = node.filter(|node| !node.is_null() && node.as_str() != Some("")) else { return Ok(None) };
    read(node).map(Some).ok_or_else(|| Error::malformed("must be a number, or null").within(key))
}

/// A whole number, zero or more.
pub(super) fn count(node: Node<'_>) -> Option<i64> {
    match node.view().ok()? {
        View::Scalar(Scalar::Int(int)) => Some(int.max(0)),
        View::Scalar(Scalar::Float(float)) => whole(float),
        View::Scalar(Scalar::Text(text)) => whole(text.trim().parse().ok()?),
        _ => None,
    }
}

fn whole(float: f64) -> Option<i64> {
    float.is_finite().then(|| float.max(0.0).ceil() as i64)
}

fn waits(node: Node<'_>) -> Option<Value> {
    let waits: Option<Vec<_>> = match (node.items(), node.as_str()) {
        (Some(items), _) => items.map(count).collect(),
        (_, Some(text)) => text.split(',').map(|wait| whole(wait.trim().parse().ok()?)).collect(),
        _ => count(node).map(|wait| vec![wait]),
    };
    let waits: Vec<_> = waits?.iter().map(i64::to_string).collect();
    Some((!waits.is_empty()).then(|| waits.join(",")).into())
}
