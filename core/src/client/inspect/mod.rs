//! Looking at brokers and messages, for the person who asks why a job did not run.

mod doctor;
mod peek;
mod redis;
mod verdict;

use std::sync::Arc;

use serde::Deserialize;

pub use self::doctor::{QueueReport, Report, Worker};
pub use self::peek::{Peek, Place, Waiting};
pub use self::verdict::{Copied, Verdict};
use super::{Celery, Completion};
use crate::broker::{Broker, ConnectionOptions};
use crate::celery::Settings;
use crate::value::options::{OptionMap, into_entries};
use crate::value::{Limits, Source, Value};
use crate::{ErrorKind, Result};

/// The framework whose workers read a queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Framework {
    /// Celery.
    Celery,
    /// Laravel.
    Laravel,
}

impl Framework {
    /// `celery` or `laravel`, as [`crate::Envelope::kind`] has them.
    pub fn name(self) -> &'static str {
        match self {
            Self::Celery => "celery",
            Self::Laravel => "laravel",
        }
    }
}

/// Reports on a broker's queues and on the messages in them. It creates no queue and removes no message.
#[derive(Clone)]
pub struct Inspector(Arc<Shared>);

struct Shared {
    broker: Broker,
    celery: Celery,
    /// The one Laravel app to look at; all of them when absent.
    prefix: Option<String>,
    /// The options that messages are decoded with.
    decoding: Value,
}

impl Inspector {
    /// An inspector from the options of [`Celery::new`], and Laravel's `prefix` and `appKey`. It connects on first use.
    pub fn new<'a>(options: &impl Source<'a>) -> Result<Self> {
        Self::build(options).map_err(|error| error.with_kind(ErrorKind::Configuration))
    }

    fn build<'a>(options: &impl Source<'a>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Laravel {
            prefix: Option<String>,
        }
        let mut map = OptionMap::new(options)?;
        let (connection, Laravel { prefix }): (ConnectionOptions, _) = (map.take()?, map.take()?);
        let entries = into_entries(Value::collect(options, Limits::DEEPEST)?)?;
        let chosen = |wanted: fn(&str) -> bool| Value::map(entries.iter().filter(|(name, _)| wanted(name)).cloned());
        let celery = Celery::new(&&chosen(|name| !matches!(name, "prefix" | "appKey")))?;
        let decoding =
            chosen(|name| matches!(name, "appKey" | "maxMessageBytes" | "maxDecompressedBytes" | "maxDepth"));
        Ok(Self(Arc::new(Shared { broker: Broker::new(&connection)?, celery, prefix, decoding })))
    }

    /// Disconnects.
    pub fn close(&self, done: Completion<()>) {
        let broker = self.0.broker.clone();
        self.0.celery.close(Completion::new(move |_| broker.close(done)));
    }
}

impl Shared {
    fn settings(&self) -> &Settings {
        self.celery.encoder().settings()
    }
}
