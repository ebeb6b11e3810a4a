use std::time::Duration;

use serde::{Deserialize, Deserializer};
use wildmatch::WildMatch;

use crate::message::{Fixed, QueueSettings, Transport};
use crate::value::Value;
use crate::value::options::{self, Seconds};
use crate::{Error, Result};

/// What a producer has to know about its workers. The defaults are Celery's.
#[derive(Clone, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// The workers' `task_default_queue`.
    pub default_queue: String,
    /// Queues by task name, as `task_routes`: a map from a name or a `*` pattern to a queue, or to a map of `queue`,
    /// `exchange`, `routingKey` and `priority`.
    pub routes: Routes,
    /// Whether typed values are sent as text, for tasks that expect strings.
    pub plain_values: bool,
    /// The workers' `result_backend`.
    pub backend: Option<Backend>,
    /// The `global_keyprefix` of the result backend.
    pub backend_key_prefix: String,
    /// The workers' `result_expires`; zero keeps results for ever.
    pub result_expires: Seconds,
    /// RabbitMQ: how a missing queue is created.
    pub queue_settings: QueueSettings,
    /// RabbitMQ's `consumer_timeout`.
    pub consumer_timeout: Seconds,
    /// Redis: the broker's `global_keyprefix`.
    pub key_prefix: String,
    /// Redis: the workers' `priority_steps`.
    pub priority_steps: Vec<u8>,
    /// Redis: the workers' `sep`.
    pub priority_separator: String,
    /// Redis: the workers' `visibility_timeout`, an hour. Service Bus: how long they keep a lock, a minute.
    pub visibility_timeout: Option<Seconds>,
    /// Service Bus: the workers' `queue_name_prefix`.
    pub queue_name_prefix: String,
    /// Service Bus: what the workers make of a dot in a queue's name.
    pub dotted_queue_names: Option<DottedNames>,
    /// The name that workers log as the sender.
    pub origin: Option<String>,
    /// The queue for `rpc://` results, when the caller consumes it.
    pub reply_to: Option<String>,
    /// A fixed clock and ids.
    pub fixed: Option<Fixed>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default_queue: "celery".into(),
            routes: Routes::default(),
            plain_values: false,
            backend: None,
            backend_key_prefix: String::new(),
            result_expires: Seconds::whole(86_400),
            queue_settings: QueueSettings::default(),
            consumer_timeout: Seconds::whole(1800),
            key_prefix: String::new(),
            priority_steps: vec![0, 3, 6, 9],
            priority_separator: "\x06\x16".into(),
            visibility_timeout: None,
            queue_name_prefix: String::new(),
            dotted_queue_names: None,
            origin: None,
            reply_to: None,
            fixed: None,
        }
    }
}

impl Settings {
    /// The Redis key, and the channel, of a task's result.
    pub fn result_key(&self, task_id: &str) -> String {
        self.backend_key("celery-task-meta-", task_id)
    }

    /// The Redis key of a saved group.
    pub fn group_key(&self, group_id: &str) -> String {
        self.backend_key("celery-taskset-meta-", group_id)
    }

    fn backend_key(&self, kind: &str, id: &str) -> String {
        let prefix = &self.backend_key_prefix;
        // The backend, unlike the broker, adds a separator to a prefix that lacks one.
        let separator = if prefix.is_empty() || prefix.ends_with([':', '_', '-', '.']) { "" } else { "_" };
        [prefix, separator, kind, id].concat()
    }

    /// The Redis list that holds a queue's tasks of one priority.
    pub fn list_key(&self, queue: &str, priority: u8) -> String {
        const LEAST_URGENT: u8 = 9;
        let steps = &self.priority_steps;
        match steps.iter().rfind(|step| **step <= priority.min(LEAST_URGENT)).or(steps.last()) {
            None | Some(0) => [&self.key_prefix, queue].concat(),
            Some(step) => format!("{}{queue}{}{step}", self.key_prefix, self.priority_separator),
        }
    }

    /// All the Redis lists of a queue, in the order that workers read them: the most urgent first.
    pub fn list_keys(&self, queue: &str) -> Vec<String> {
        self.priority_steps.iter().map(|step| self.list_key(queue, *step)).collect()
    }

    /// How long a backend key lives when what it describes starts `wait` from now.
    pub(super) fn result_lifetime(&self, wait: Duration) -> Option<Duration> {
        (!self.result_expires.0.is_zero()).then(|| Duration::from_secs((self.result_expires.0 + wait).as_secs() + 1))
    }

    pub(super) fn has_redis_backend(&self) -> bool {
        matches!(self.backend, Some(Backend::Redis(_)))
    }

    /// How long a worker can hold a message before the broker takes it back.
    pub(super) fn longest_hold(&self, transport: Transport) -> Duration {
        match transport {
            Transport::RabbitMq => self.consumer_timeout.0,
            Transport::Redis => self.visibility_timeout.unwrap_or(Seconds::whole(3600)).0,
            Transport::ServiceBus => self.visibility_timeout.unwrap_or(Seconds::whole(60)).0,
        }
    }

    pub(super) fn check(&self, transport: Transport) -> Result<()> {
        if self.backend == Some(Backend::Rpc) && transport != Transport::RabbitMq {
            return Err(Error::configuration("rpc:// results need RabbitMQ as the broker; use a Redis backend"));
        }
        if self.priority_steps.is_empty() || !self.priority_steps.is_sorted() {
            return Err(Error::configuration("expected the workers' steps, in rising order").within("prioritySteps"));
        }
        Ok(())
    }
}

/// Where workers put results. As an option it is Celery's `result_backend` URL.
#[derive(Clone, PartialEq, Eq)]
pub enum Backend {
    /// Keys on the Redis server at this URL.
    Redis(String),
    /// Messages to a reply queue on the broker.
    Rpc,
}

impl<'de> Deserialize<'de> for Backend {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let url = String::deserialize(deserializer)?;
        match url.trim().split(':').next().unwrap_or_default().to_ascii_lowercase().as_str() {
            "redis" | "rediss" | "redis+socket" | "socket" | "valkey" | "valkeys" | "sentinel" => Ok(Self::Redis(url)),
            "rpc" => Ok(Self::Rpc),
            _ => Err(serde::de::Error::custom("expected a redis://, rediss://, sentinel:// or rpc:// URL")),
        }
    }
}

/// What kombu makes of a dot in the name of a Service Bus queue.
#[derive(Clone, Copy, Debug, Deserialize, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum DottedNames {
    /// It stays, from kombu 5.7.
    Keep,
    /// It becomes a dash, up to kombu 5.6.
    Dash,
}

/// The defaults for the tasks that one entry of [`Settings::routes`] matches.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Route {
    pub queue: Option<String>,
    pub exchange: Option<String>,
    pub routing_key: Option<String>,
    pub priority: Option<u8>,
}

/// See [`Settings::routes`].
#[derive(Clone, Default)]
pub struct Routes(Vec<(String, Option<WildMatch>, Route)>);

impl Routes {
    /// As in Celery, an exact name wins, and then the first pattern that matches.
    pub(super) fn find(&self, task: &str) -> Option<&Route> {
        let exact = self.0.iter().find(|(name, ..)| name == task);
        let matching = || self.0.iter().find(|(_, pattern, _)| pattern.as_ref().is_some_and(|glob| glob.matches(task)));
        exact.or_else(matching).map(|(.., route)| route)
    }
}

impl<'de> Deserialize<'de> for Routes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let entry = |(name, target): (String, Value)| {
            let route = match target {
                Value::Text(queue) => Route { queue: Some(queue), ..Route::default() },
                other => options::from_value(other).map_err(|error| error.within(&name))?,
            };
            let pattern = name.contains('*').then(|| WildMatch::new(&name));
            Ok((name, pattern, route))
        };
        options::convert(deserializer, |map| {
            options::into_entries(map)?.into_iter().map(entry).collect::<Result<_>>().map(Self)
        })
    }
}
