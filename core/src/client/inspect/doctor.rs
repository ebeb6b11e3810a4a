//! A report on a broker: its queues, who reads them, and what looks wrong.

use std::collections::BTreeSet;
use std::time::Duration;

use redis::Cmd;

use super::redis::Queue;
use super::{Framework, Inspector, Shared};
use crate::Result;
use crate::broker::ListKeys;
use crate::client::{Completion, Pending, runtime};
use crate::message::Transport;
use crate::value::Value;

/// The state of a broker.
pub struct Report {
    /// The kind of broker.
    pub transport: Transport,
    /// The queues that were found.
    pub queues: Vec<QueueReport>,
    /// The Celery workers that answered.
    pub workers: Vec<Worker>,
    /// Redis: the key prefixes under which there are Laravel queues.
    pub laravel_prefixes: BTreeSet<String>,
    /// What may keep a job from running, or the report from being whole.
    pub notes: Vec<String>,
}

/// The state of one queue. A count is absent where the broker does not tell.
#[derive(Default)]
pub struct QueueReport {
    /// The name that workers know it by.
    pub name: String,
    /// Whose it is, if that shows.
    pub framework: Option<Framework>,
    /// Redis: the prefix of its keys.
    pub prefix: String,
    /// The messages that a worker can take now.
    pub ready: u64,
    /// Laravel on Redis: the jobs that are not due yet.
    pub delayed: Option<u64>,
    /// Laravel on Redis: the jobs that workers have.
    pub reserved: Option<u64>,
    /// RabbitMQ's consumers, or on Redis the Celery workers that say they read it.
    pub consumers: Option<u64>,
}

/// A Celery worker that answered.
pub struct Worker {
    /// Its node name.
    pub name: String,
    /// The queues that it reads.
    pub queues: Vec<String>,
}

impl Report {
    /// The map `{transport, queues, celeryWorkers, laravelPrefixes, notes}`.
    pub fn to_value(&self) -> Value {
        let count = |count: Option<u64>| count.map(u64::cast_signed).into();
        let queue = |queue: &QueueReport| {
            Value::map([
                ("name", queue.name.as_str().into()),
                ("framework", queue.framework.map(Framework::name).into()),
                ("prefix", queue.prefix.as_str().into()),
                ("ready", count(Some(queue.ready))),
                ("delayed", count(queue.delayed)),
                ("reserved", count(queue.reserved)),
                ("consumers", count(queue.consumers)),
            ])
        };
        let worker = |Worker { name, queues }: &Worker| {
            Value::map([("name", name.as_str().into()), ("queues", Value::list(queues.clone()))])
        };
        Value::map([
            ("transport", self.transport.name().into()),
            ("queues", Value::list(self.queues.iter().map(queue))),
            ("celeryWorkers", Value::list(self.workers.iter().map(worker))),
            ("laravelPrefixes", Value::list(self.laravel_prefixes.clone())),
            ("notes", Value::list(self.notes.clone())),
        ])
    }

    fn readers(&self, queue: &str) -> u64 {
        self.workers.iter().filter(|worker| worker.queues.iter().any(|name| name == queue)).count() as u64
    }

    fn queues_of_workers(&self) -> impl Iterator<Item = &String> {
        self.workers.iter().flat_map(|worker| &worker.queues)
    }
}

impl QueueReport {
    fn note(&self, transport: Transport) -> Option<String> {
        let Self { name, prefix, ready, .. } = self;
        let why = match (self.framework, self.consumers, self.reserved) {
            _ if *ready == 0 => return None,
            (Some(Framework::Laravel), _, Some(0)) => {
                format!("none is running; check that a worker has --queue={name} and the prefix \"{prefix}\"")
            }
            (_, Some(0), _) if transport == Transport::RabbitMq => {
                "it has no consumer, though a worker that polls, as Laravel's queue:work does, never counts".into()
            }
            (_, Some(0), _) => format!("no Celery worker that answered reads it; start one with --queues {name}"),
            _ => return None,
        };
        Some(format!("{name} has {ready} waiting, and {why}"))
    }
}

impl Inspector {
    /// Reports on the broker, giving Celery's workers `patience` to answer.
    ///
    /// RabbitMQ cannot list its queues, so there it covers the frameworks' defaults, those that the workers read, and
    /// those in `named`.
    pub fn doctor(&self, named: Vec<String>, patience: Duration, done: Completion<Report>) {
        let shared = self.0.clone();
        runtime::complete(done, async move {
            let (transport, (queues, workers, laravel_prefixes, notes)) = (shared.broker.transport(), <_>::default());
            let mut report = Report { transport, queues, workers, laravel_prefixes, notes };
            match transport {
                Transport::RabbitMq => shared.examine_rabbitmq(&named, patience, &mut report).await?,
                _ => shared.examine_redis(&named, patience, &mut report).await?,
            }
            report.notes.extend(report.queues.iter().filter_map(|queue| queue.note(transport)));
            Ok(report)
        });
    }
}

impl Shared {
    /// The queues are worth reporting even when the workers cannot be asked.
    async fn ask_workers(&self, patience: Duration, report: &mut Report) {
        match self.celery.active_queues(patience).await {
            Ok(answers) => report.workers.extend(answers.into_iter().map(|(name, queues)| Worker { name, queues })),
            Err(error) => report.notes.push(format!("Celery's workers could not be asked: {error}")),
        }
    }

    async fn examine_rabbitmq(&self, named: &[String], patience: Duration, report: &mut Report) -> Result<()> {
        let look = |name| Pending::of(|done| self.broker.look(name, done));
        // A broker that is out of reach fails here, and costs one timeout.
        look(&self.settings().default_queue).await?;
        self.ask_workers(patience, report).await;
        let defaults = [self.settings().default_queue.clone(), "default".into()];
        let names: BTreeSet<_> = defaults.iter().chain(named).chain(report.queues_of_workers()).cloned().collect();
        for name in &names {
            match look(name).await? {
                Some(depth) => report.queues.push(QueueReport {
                    name: name.clone(),
                    framework: (report.readers(name) > 0).then_some(Framework::Celery),
                    ready: depth.ready,
                    consumers: Some(depth.consumers),
                    ..QueueReport::default()
                }),
                None if named.contains(name) => report.notes.push(format!("this virtual host has no queue {name}")),
                None => {}
            }
        }
        if named.is_empty() {
            report.notes.push("RabbitMQ cannot list its queues; name any that is missing here".into());
        }
        Ok(())
    }

    async fn examine_redis(&self, named: &[String], patience: Duration, report: &mut Report) -> Result<()> {
        let mut found = self.find_queues(named).await?;
        self.ask_workers(patience, report).await;
        found.queues.extend(report.queues_of_workers().map(|name| self.celery_queue(name)));
        let mut unseen = named.to_vec();
        for queue in &found.queues {
            let counted = self.count(queue, report).await?;
            if queue.framework == Some(Framework::Laravel) {
                // Laravel leaves no key behind an empty queue, so this one was only named.
                if counted.ready == 0 && counted.delayed == Some(0) && counted.reserved == Some(0) {
                    continue;
                }
                report.laravel_prefixes.insert(queue.prefix.clone());
            }
            unseen.retain(|name| !queue.is_called(name));
            report.queues.push(counted);
        }
        for name in unseen {
            report.notes.push(format!("database {} has nothing in a queue {name}", self.broker.database()));
        }
        for prefix in found.celery_prefixes.iter().filter(|prefix| **prefix != self.settings().key_prefix) {
            report
                .notes
                .push(format!("Celery also uses the key prefix \"{prefix}\" here; give it to see those workers"));
        }
        let Some(ours) = &self.prefix else { return Ok(()) };
        for prefix in report.laravel_prefixes.iter().filter(|prefix| *prefix != ours) {
            report.notes.push(format!("there are jobs under \"{prefix}\", which workers with \"{ours}\" never see"));
        }
        Ok(())
    }

    async fn count(&self, queue: &Queue, report: &Report) -> Result<QueueReport> {
        let sets = queue
            .laravel_keys()
            .into_iter()
            .flat_map(|keys| [keys.delayed(), keys.reserved()].into_iter().chain(ListKeys::lease_sets(&keys.list)));
        let in_sets: Vec<u64> = self.query(sets.map(Cmd::zcard)).await?;
        Ok(QueueReport {
            name: queue.name.clone(),
            framework: queue.framework,
            prefix: queue.prefix.clone(),
            ready: self.query::<u64>(self.lists(queue).into_iter().map(Cmd::llen)).await?.iter().sum(),
            delayed: in_sets.first().copied(),
            reserved: in_sets.get(1..).map(|reserved| reserved.iter().sum()),
            consumers: (queue.framework == Some(Framework::Celery)).then(|| report.readers(&queue.name)),
        })
    }
}
