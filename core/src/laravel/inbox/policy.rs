//! What a producer can reach: `config/crossqueue.php`.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer};
use wildmatch::WildMatch;

use crate::laravel::{AppKey, names, signature};
use crate::message::End;
use crate::value::json::Node;
use crate::value::{Limits, Value, options};
use crate::{Error, Result};

/// What the worker does with a message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    /// Hands a trusted object job to Laravel, which unserializes it.
    Unserialize,
    /// Calls this `Class@method` with the job and its data.
    Call(String),
    /// Builds this job class, with the data as its constructor's arguments.
    Construct(String),
    /// Asks this class for the name of a route, to give to [`Policy::route`].
    Resolve(String),
    /// Fails the job at once, for this reason.
    Reject(String),
    /// Writes the row in `failed_jobs` that could not be written when the job failed with this exception.
    Record(String),
}

impl Action {
    /// The action's name and its one argument, for a binding.
    pub fn parts(&self) -> (&'static str, &str) {
        match self {
            Self::Unserialize => ("unserialize", ""),
            Self::Call(handler) => ("call", handler),
            Self::Construct(class) => ("construct", class),
            Self::Resolve(class) => ("resolve", class),
            Self::Reject(reason) => ("reject", reason),
            Self::Record(exception) => ("record", exception),
        }
    }

    fn for_target(typed: &str) -> Result<Self> {
        if typed.contains('@') {
            let (class, method) = names::handler(typed)?;
            return Ok(Self::Call([class, "@", method].concat()));
        }
        Ok(Self::Construct(names::class(typed)?.into()))
    }
}

/// Reads the target of a route: a job class, or a `Class@method`.
impl<'de> Deserialize<'de> for Action {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::for_target(&String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

/// The rules of one app. With the default, nothing is reachable.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Policy {
    /// The app's key, which signs, and then its previous keys.
    app_keys: Vec<AppKey>,
    /// Whether any Laravel job runs, signed or not, as on a stock driver.
    trust_unsigned: bool,
    routes: Routes,
    allow: OneOrMany<Allowed>,
    queues: HashMap<String, QueueRules>,
    #[serde(skip)]
    pub(super) limits: Limits,
}

/// The rules of one queue.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct QueueRules {
    bind: HashMap<String, OneOrMany<String>>,
    pub(super) route_by: Option<RouteBy>,
    fallback: Option<Action>,
    sources: OneOrMany<RedisSource>,
}

/// More lists that a queue on Redis takes messages from.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct RedisSource {
    /// The name of a Celery queue.
    pub celery: Option<String>,
    /// The whole key of a plain list.
    pub list: Option<String>,
    /// The end of that list to take from; the left by default, which suits a producer that uses `RPUSH`.
    pub end: Option<End>,
}

/// Where a message that names no job has the name of its route.
pub(super) enum RouteBy {
    Json(Vec<String>),
    Type,
    RoutingKey,
    Header(String),
    Resolver(String),
}

impl QueueRules {
    /// Each exchange and routing key that the queue is bound with.
    pub fn bindings(&self) -> impl Iterator<Item = (&str, &str)> {
        self.bind.iter().flat_map(|(exchange, keys)| {
            let everything = keys.0.is_empty().then_some("#");
            keys.0.iter().map(String::as_str).chain(everything).map(move |key| (exchange.as_str(), key))
        })
    }

    /// The queue's other lists.
    pub fn sources(&self) -> &[RedisSource] {
        &self.sources.0
    }
}

impl Policy {
    /// Sets the limits that messages are decoded under.
    pub fn with_limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// The rules of a queue, if it has any.
    pub fn queue(&self, name: &str) -> Option<&QueueRules> {
        self.queues.get(name)
    }

    /// Signs the payload of a job that the app has just created. Without a key it fails, unless no signature is needed.
    pub fn sign(&self, payload: Vec<u8>) -> Result<Vec<u8>> {
        match self.app_keys.first() {
            Some(key) => signature::sign(payload, key),
            None if self.trust_unsigned => Ok(payload),
            None => Err(Error::configuration("the crossqueue driver signs the app's jobs; set APP_KEY")),
        }
    }

    /// What to do with a message on `queue` that names no job, given its `route_by` value.
    pub fn route(&self, queue: &str, name: Option<&str>) -> Action {
        let rules = self.queue(queue);
        let found = name.and_then(|name| self.routes.find(name)).or_else(|| rules?.fallback.as_ref());
        found.cloned().unwrap_or_else(|| {
            let cause = match (name, rules.and_then(|rules| rules.route_by.as_ref())) {
                (Some(name), _) => format!("there is no route for {}", quoted(name)),
                (None, Some(_)) => "the message has no value for the queue's route_by".into(),
                (None, None) => "the message names no job, and the queue has no route_by".into(),
            };
            Action::Reject(format!("{cause}; add a route, or a fallback for the queue, in config/crossqueue.php"))
        })
    }

    /// What to do with an alias job or a Celery task. A message that names its job never goes to a fallback.
    pub(super) fn named(&self, what: &str, name: &str) -> Action {
        self.routes.find(name).cloned().unwrap_or_else(|| {
            Action::Reject(format!(
                "there is no route for the {what} {}; add one in config/crossqueue.php",
                quoted(name)
            ))
        })
    }

    /// What to do with an alias job on any connection.
    pub fn alias(&self, name: &str) -> Action {
        self.named("alias", name)
    }

    /// What to do with a message whose `job` is `named`.
    pub(super) fn handler(&self, named: &str, is_trusted: bool) -> Action {
        let parsed = names::handler(named);
        let handler = parsed.as_ref().map_or_else(|_| named.into(), |(class, method)| [class, "@", method].concat());
        if let Some(route) = self.routes.exact.get(named).or_else(|| self.routes.exact.get(&handler)) {
            return route.clone();
        }
        match parsed {
            _ if is_trusted => Action::Call(handler),
            Err(error) => Action::Reject(error.within("job").to_string()),
            Ok((class, method)) if self.allow.0.iter().any(|entry| entry.admits(class, method)) => {
                Action::Call(handler)
            }
            Ok(_) => Action::Reject(format!(
                "a producer may not name the handler {}; add it to allow in config/crossqueue.php",
                quoted(&handler)
            )),
        }
    }

    pub(super) fn trusts(&self, payload: Node<'_>) -> bool {
        self.trust_unsigned || signature::verify(payload, &self.app_keys)
    }

    pub(super) fn keys(&self) -> &[AppKey] {
        &self.app_keys
    }
}

/// A producer's text, made fit for a log line.
fn quoted(name: &str) -> String {
    let shown: String =
        name.chars().take(200).map(|c| if c.is_control() { char::REPLACEMENT_CHARACTER } else { c }).collect();
    format!("\"{shown}\"")
}

#[derive(Default)]
struct Routes {
    exact: HashMap<String, Action>,
    patterns: Vec<(WildMatch, Action)>,
}

impl Routes {
    fn find(&self, name: &str) -> Option<&Action> {
        let matching = || self.patterns.iter().find(|(pattern, _)| pattern.matches(name)).map(|(_, action)| action);
        self.exact.get(name).or_else(matching)
    }

    fn read(map: Value) -> Result<Self> {
        // PHP makes a list of routes whose names are 0, 1, 2…
        let entries = match map {
            Value::List(items) => items.into_iter().enumerate().map(|(at, item)| (at.to_string(), item)).collect(),
            map => options::into_entries(map)?,
        };
        let mut routes = Self::default();
        for (name, target) in entries {
            let action = options::from_value(target).map_err(|error| error.within(&name))?;
            if name.contains('*') {
                routes.patterns.push((WildMatch::new(&name), action));
            } else {
                routes.exact.insert(name, action);
            }
        }
        Ok(routes)
    }
}

impl<'de> Deserialize<'de> for Routes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        options::convert(deserializer, Self::read)
    }
}

/// One entry of `allow`.
struct Allowed {
    class: WildMatch,
    /// Absent when the entry is a class alone, which stands for its `handle` and `fire`.
    method: Option<WildMatch>,
}

impl Allowed {
    fn admits(&self, class: &str, method: &str) -> bool {
        let is_entry_point = matches!(method, "handle" | "fire");
        // A pattern is never meant to reach a constructor or a destructor.
        let is_magic = method.starts_with("__") && method != "__invoke";
        !is_magic && self.class.matches(class) && self.method.as_ref().map_or(is_entry_point, |m| m.matches(method))
    }
}

impl<'de> Deserialize<'de> for Allowed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let typed = String::deserialize(deserializer)?;
        let pattern = typed.trim().trim_start_matches('\\');
        names::handler(&pattern.replace('*', "x")).map_err(serde::de::Error::custom)?;
        let (class, method) = match pattern.split_once('@') {
            Some((class, method)) => (class, Some(method)),
            None => (pattern, pattern.ends_with('*').then_some("*")),
        };
        Ok(Self { class: WildMatch::new(class), method: method.map(WildMatch::new) })
    }
}

impl<'de> Deserialize<'de> for RouteBy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let typed = String::deserialize(deserializer)?;
        Ok(match typed.trim().split_once(':').unwrap_or((typed.trim(), "")) {
            ("type", "") => Self::Type,
            ("routing_key", "") => Self::RoutingKey,
            ("json", path) if !path.is_empty() => Self::Json(path.trim().split('.').map(Into::into).collect()),
            ("header", name) if !name.is_empty() => Self::Header(name.trim().into()),
            // A class name has a capital or a namespace, which tells it from a misspelt keyword.
            (class, "") if class.contains(|c: char| c == '\\' || c.is_uppercase()) => {
                Self::Resolver(names::class(class).map_err(serde::de::Error::custom)?.into())
            }
            _ => return Err(serde::de::Error::custom("expected json:PATH, type, routing_key, header:NAME or a class")),
        })
    }
}

/// A list, or its only item.
struct OneOrMany<T>(Vec<T>);

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: serde::de::DeserializeOwned> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        options::convert(deserializer, |value| match value {
            Value::List(_) => options::from_value(value).map(Self),
            single => Ok(Self(vec![options::from_value(single)?])),
        })
    }
}
