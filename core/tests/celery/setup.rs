use crossqueue::Result;
use crossqueue::celery::Handle;
use crossqueue::client::{Celery, Completion, Sent};
use crossqueue::value::Value;

use crate::support::{PATIENCE, Running, finish, lab, merged, output, project_path, text, unique_name, url_of, value};

/// Each Celery and each broker at least once.
pub const PAIRS: [(&str, &str); 4] = [("5.7", "redis"), ("5.3", "redis"), ("5.7", "rabbitmq4"), ("5.3", "rabbitmq3")];

/// A queue of its own on a shared broker, with results in the shared Redis.
#[derive(Clone)]
pub struct Site {
    pub version: &'static str,
    pub broker: String,
    pub backend: String,
    pub queue: String,
}

impl Site {
    pub fn new(version: &'static str, broker: &str) -> Self {
        Self { version, broker: url_of(broker), backend: url_of("redis"), queue: unique_name() }
    }

    pub fn with_rpc(self) -> Self {
        Self { backend: "rpc://".into(), ..self }
    }

    /// A stock worker with these Celery settings.
    pub fn worker(&self, config: &str) -> Running {
        let place = ["--broker", &self.broker, "--backend", &self.backend, "--queues", &self.queue];
        Running::start(
            lab(&[
                "celery",
                self.version,
                "--config",
                config,
                "--option=--loglevel=critical",
                "--option=--concurrency=1",
            ])
            .args(place),
        )
        .0
    }

    pub fn client(&self, options: &str) -> Client {
        let own = [("broker", &self.broker), ("backend", &self.backend), ("defaultQueue", &self.queue)];
        let own = Value::map(own.map(|(name, text)| (name, text.as_str().into())));
        Client(Celery::new(&&merged(&own, &value(options))).unwrap())
    }

    /// A worker and a client, both with default settings.
    pub fn start(&self) -> (Running, Client) {
        (self.worker("{}"), self.client("{}"))
    }

    /// Runs a command of Celery's own client on each of `inputs`.
    pub fn python(&self, command: &str, inputs: &[Value]) -> Vec<Value> {
        let mut python =
            lab(&["python", self.version, &project_path("tests/celery/python_client.py"), command, &self.queue]);
        python.env("CELERY_BROKER_URL", &self.broker).env("CELERY_RESULT_BACKEND", &self.backend);
        output(&mut python, &inputs.iter().map(|input| text(input) + "\n").collect::<String>())
            .lines()
            .map(value)
            .collect()
    }
}

pub struct Client(pub Celery);

impl Client {
    pub fn try_send(&self, work: &Value) -> Result<Sent> {
        let (done, stored) = Completion::pair();
        let sent = self.0.send(&work, done)?;
        stored.wait().map(|()| sent)
    }

    pub fn send(&self, work: &str) -> Sent {
        self.try_send(&value(work)).unwrap()
    }

    pub fn get(&self, handle: &Handle) -> Result<Value> {
        finish(|done| self.0.wait(handle, Some(PATIENCE), done))?.to_value()
    }

    pub fn call(&self, work: &str) -> Result<Value> {
        let sent = self.try_send(&value(work))?;
        self.get(&sent.handle)
    }
}

/// The value at a dotted path, as JSON.
pub fn at(value: &Value, path: &str) -> String {
    let step =
        |value: &Value, key: &str| key.parse().map_or(value.get(key), |index: usize| value.items().get(index)).cloned();
    text(&path.split('.').fold(value.clone(), |value, key| step(&value, key).unwrap_or_default()))
}
