//! Finds the queues on a Redis server, which has only keys.

use std::collections::BTreeSet;

use futures_util::future::try_join_all;
use redis::{Cmd, FromRedisValue};

use super::{Framework, Shared};
use crate::broker::ListKeys;
use crate::celery::TaskMessage;
use crate::client::Pending;
use crate::laravel::destination::RedisQueue;
use crate::{Error, ErrorKind, Result};

const BINDINGS: &str = "_kombu.binding.";
const CONTROL: &str = "celery.pidbox";

/// A queue, by the name that its workers know.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Queue {
    /// Absent for a list that is neither framework's.
    pub framework: Option<Framework>,
    pub prefix: String,
    pub name: String,
}

impl Queue {
    pub fn laravel_keys(&self) -> Option<RedisQueue> {
        (self.framework == Some(Framework::Laravel)).then(|| RedisQueue::new(&self.prefix, &self.name))
    }

    fn of_laravel_key(key: &str) -> Option<Self> {
        let (prefix, rest) = ListKeys::owner(key).unwrap_or(key).rsplit_once("queues:")?;
        let name = [":notify", ":delayed", ":reserved"].iter().find_map(|end| rest.strip_suffix(end)).unwrap_or(rest);
        Some(Self { framework: Some(Framework::Laravel), prefix: prefix.into(), name: name.into() })
    }

    /// Whether a user would call it `name`. On a cluster, Laravel puts braces around a name.
    pub fn is_called(&self, name: &str) -> bool {
        let bare = self.name.trim_matches(['{', '}']);
        [&self.name, bare].contains(&name) || self.laravel_keys().is_some_and(|keys| keys.list == name)
    }
}

#[derive(Default)]
pub(super) struct Found {
    pub queues: BTreeSet<Queue>,
    /// The `global_keyprefix`es that Celery workers have used here.
    pub celery_prefixes: BTreeSet<String>,
}

impl Shared {
    /// Runs commands whose replies are all of one type. Each goes alone, since on a cluster their nodes may differ.
    pub(super) async fn query<T: FromRedisValue>(&self, commands: impl IntoIterator<Item = Cmd>) -> Result<Vec<T>> {
        let ask = |command| Pending::of(|done| self.broker.query(vec![command], done));
        let replies = try_join_all(commands.into_iter().map(ask)).await?;
        let unexpected = |_| Error::new(ErrorKind::Rejected, "Redis gave a reply of an unexpected type");
        replies.into_iter().flatten().map(|reply| redis::from_redis_value(reply).map_err(unexpected)).collect()
    }

    /// The keys of one type that match `pattern`. Neither framework makes one that is not UTF-8.
    async fn scan(&self, kind: &str, pattern: &str) -> Result<Vec<String>> {
        const KEYS_A_STEP: u32 = 5000;
        let (mut keys, mut cursor) = (Vec::new(), 0);
        loop {
            let mut scan = redis::cmd("SCAN");
            scan.arg(cursor).arg(&["MATCH", pattern, "TYPE", kind, "COUNT"]).arg(KEYS_A_STEP);
            let (next, page): (u64, Vec<Vec<u8>>) = self.query([scan]).await?.pop().unwrap_or_default();
            keys.extend(page.into_iter().filter_map(|key| String::from_utf8(key).ok()));
            cursor = next;
            if cursor == 0 {
                return Ok(keys);
            }
        }
    }

    pub(super) fn celery_queue(&self, name: &str) -> Queue {
        Queue { framework: Some(Framework::Celery), prefix: self.settings().key_prefix.clone(), name: name.into() }
    }

    /// The lists that hold a queue's waiting messages, in the order that workers read them.
    pub(super) fn lists(&self, queue: &Queue) -> Vec<String> {
        match (queue.framework, queue.laravel_keys()) {
            (_, Some(keys)) => vec![keys.list],
            (Some(_), _) => self.settings().list_keys(&queue.name),
            _ => vec![queue.name.clone()],
        }
    }

    /// Every queue that holds a message or that a Celery worker has declared, and those of `named` that are lists.
    pub(super) async fn find_queues(&self, named: &[String]) -> Result<Found> {
        const LISTS_A_STEP: usize = 64;
        let (mut found, settings) = (Found::default(), self.settings());
        for key in self.scan("set", &format!("*{BINDINGS}*")).await? {
            let Some((prefix, exchange)) = key.split_once(BINDINGS) else { continue };
            found.celery_prefixes.insert(prefix.into());
            // By default a queue has an exchange of its own name.
            if prefix == settings.key_prefix && !exchange.ends_with(CONTROL) && exchange != "celeryev" {
                found.queues.insert(self.celery_queue(exchange));
            }
        }

        let (mut laravel, mut others): (Vec<_>, Vec<_>) =
            self.scan("list", "*").await?.into_iter().partition(|key| Queue::of_laravel_key(key).is_some());
        laravel.extend(self.scan("zset", "*queues:*").await?);
        // A scan sees one node of a cluster, but a queue that is named in full needs none.
        laravel
            .extend(self.prefix.iter().flat_map(|prefix| named.iter().map(|name| RedisQueue::new(prefix, name).list)));
        found.queues.extend(laravel.iter().filter_map(|key| Queue::of_laravel_key(key)));

        others.retain(|key| !key.contains(CONTROL) && ListKeys::owner(key).is_none());
        for keys in others.chunks(LISTS_A_STEP) {
            let newest: Vec<Option<Vec<u8>>> = self.query(keys.iter().map(|key| Cmd::lindex(key, 0))).await?;
            for (key, newest) in keys.iter().zip(newest) {
                let base = key.rsplit_once(&settings.priority_separator).filter(|(_, step)| step.parse::<u8>().is_ok());
                let name = base.map_or(key.as_str(), |(base, _)| base).strip_prefix(&settings.key_prefix);
                let is_celery = |name: &&str| {
                    *name == settings.default_queue
                        || found.queues.contains(&self.celery_queue(name))
                        || newest.is_some_and(|body| self.is_kombu_envelope(body))
                };
                if let Some(name) = name.filter(is_celery) {
                    found.queues.insert(self.celery_queue(name));
                } else if named.contains(key) {
                    found.queues.insert(Queue { framework: None, prefix: String::new(), name: key.clone() });
                }
            }
        }
        Ok(found)
    }

    fn is_kombu_envelope(&self, body: Vec<u8>) -> bool {
        let parsed = TaskMessage::parse_envelope(body, self.celery.encoder().limits());
        parsed.is_ok_and(|document| TaskMessage::is_envelope(document.root()))
    }
}
