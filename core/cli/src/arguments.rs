//! The command line, and how it becomes the core's options. Every default is the core's.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};
use crossqueue::message::Transport;
use crossqueue::value::Value;
use crossqueue::value::options::into_entries;
use crossqueue::{Error, ErrorKind, Result};

use crate::records::parse;

const EXAMPLES: &str = "\
Examples:
  export CELERY_BROKER_URL=redis://localhost CELERY_RESULT_BACKEND=redis://localhost
  crossqueue celery send tasks.add --args '[2, 3]' --wait 10
  crossqueue doctor
  crossqueue peek celery
  crossqueue check message.json

Exit status:
  0  it worked
  1  it did not: a message is faulty or was not stored, a task failed, or the broker is out of reach
  2  the command, its settings or its file cannot be used
  3  it is not known: a task has no result yet, or the broker may or may not have a message";

const CELERY_SEND_EXAMPLES: &str = r#"Examples:
  crossqueue celery send tasks.add --args '[2, 3]' --kwargs '{"scale": 10}' --wait 10
  crossqueue celery send tasks.add --args '[2, 3]' --queue reports --countdown 60
  crossqueue celery send --file tasks.jsonl
  echo '{"args": [2, 3]}' | crossqueue celery send tasks.add --file -"#;

const CELERY_RESULT_EXAMPLES: &str = "\
Examples:
  crossqueue celery result 0b0e4a3c-6c1e-4f0e-9d55-3f6f0c2a7b11
  crossqueue celery result 0b0e4a3c-6c1e-4f0e-9d55-3f6f0c2a7b11 --wait 30 --json";

const LARAVEL_SEND_EXAMPLES: &str = r#"Examples:
  crossqueue laravel send 'App\Jobs\SendInvoice' --data '{"orderId": 42}' --prefix shop-database-
  crossqueue laravel send 'App\Jobs\GatewayJob@handle' --data '{"text": "hi"}' --prefix shop-database-
  crossqueue laravel send orders.created --alias --data '{"orderId": 42}' --broker amqp://localhost
  crossqueue laravel send --file jobs.jsonl --prefix shop-database-"#;

const CHECK_EXAMPLES: &str = "\
Examples:
  crossqueue check message.json
  redis-cli lrange celery 0 -1 | crossqueue check -
  crossqueue check job.json --transport rabbitmq";

const PEEK_EXAMPLES: &str = "\
Examples:
  crossqueue peek --broker redis://localhost
  crossqueue peek default --prefix shop-database- --limit 100 --json
  crossqueue peek celery --broker amqp://localhost --requeue";

const DOCTOR_EXAMPLES: &str = "\
Examples:
  crossqueue doctor --broker redis://localhost
  crossqueue doctor reports invoices --broker amqp://localhost";

/// Send Celery tasks and Laravel jobs, and find out why one did not run.
#[derive(Parser)]
#[command(name = "crossqueue", version, after_help = EXAMPLES)]
pub struct Arguments {
    /// Print JSON, one value a line
    #[arg(long, global = true, display_order = 100)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Send tasks to Celery workers, and read their results
    #[command(subcommand, after_help = CELERY_SEND_EXAMPLES)]
    Celery(CeleryCommand),
    /// Send jobs to Laravel workers
    #[command(subcommand, after_help = LARAVEL_SEND_EXAMPLES)]
    Laravel(LaravelCommand),
    /// Say what a message is, and whether a worker will run it
    #[command(after_help = CHECK_EXAMPLES)]
    Check(Check),
    /// Show the messages that are waiting, decoded
    #[command(after_help = PEEK_EXAMPLES)]
    Peek(Peek),
    /// Report a broker's queues, consumers, Celery workers and Laravel prefixes
    #[command(after_help = DOCTOR_EXAMPLES)]
    Doctor(Doctor),
}

#[derive(Subcommand)]
pub enum CeleryCommand {
    /// Send a task, or a file of tasks and workflows
    #[command(after_help = CELERY_SEND_EXAMPLES)]
    Send(Box<CelerySend>),
    /// Show a task's state and result
    #[command(after_help = CELERY_RESULT_EXAMPLES)]
    Result(CeleryResult),
}

#[derive(Subcommand)]
pub enum LaravelCommand {
    /// Send a job, or a file of jobs
    #[command(after_help = LARAVEL_SEND_EXAMPLES)]
    Send(LaravelSend),
}

#[derive(Args)]
pub struct CelerySend {
    /// The task's name; with --file, that of the lines which name none
    #[arg(required_unless_present = "file")]
    pub task: Option<String>,
    /// The positional arguments, a JSON list
    #[arg(long, value_name = "JSON", conflicts_with = "file")]
    pub args: Option<String>,
    /// The keyword arguments, a JSON map
    #[arg(long, value_name = "JSON", conflicts_with = "file")]
    pub kwargs: Option<String>,
    /// Run it this much later
    #[arg(long, value_name = "SECONDS")]
    pub countdown: Option<f64>,
    /// Run it at this time, such as 2030-01-02T03:04:05Z
    #[arg(long, value_name = "TIME")]
    pub eta: Option<String>,
    /// Wait this long for the result, and print it
    #[arg(long, value_name = "SECONDS", conflicts_with = "file")]
    pub wait: Option<f64>,
    #[command(flatten)]
    pub sending: Sending,
    #[command(flatten)]
    pub backend: Backend,
    #[command(flatten)]
    pub keys: CeleryKeys,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
pub struct CeleryResult {
    /// The task's id
    pub id: String,
    /// Wait this long for the task to end
    #[arg(long, value_name = "SECONDS")]
    pub wait: Option<f64>,
    #[command(flatten)]
    pub backend: Backend,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
pub struct LaravelSend {
    /// A job class, Class@method or an alias; with --file, that of the lines which name none
    #[arg(required_unless_present = "file")]
    pub job: Option<String>,
    /// JOB is an alias, which Crossqueue's Laravel package maps to a class
    #[arg(long, requires = "job")]
    pub alias: bool,
    /// The class's properties, or the data of a handler or alias, as JSON
    #[arg(long, value_name = "JSON", visible_alias = "properties", conflicts_with = "file")]
    pub data: Option<String>,
    /// Run it this much later
    #[arg(long, value_name = "SECONDS")]
    pub delay: Option<f64>,
    /// How many times it may be attempted
    #[arg(long, value_name = "COUNT")]
    pub tries: Option<u32>,
    #[command(flatten)]
    pub sending: Sending,
    #[command(flatten)]
    pub app: LaravelApp,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
pub struct Sending {
    /// Send each line of this JSON Lines file; - is standard input
    #[arg(long, short)]
    pub file: Option<PathBuf>,
    /// The queue
    #[arg(long, short)]
    pub queue: Option<String>,
    /// The id, in place of a fresh one
    #[arg(long, conflicts_with = "file")]
    pub id: Option<String>,
    /// The priority, as the framework's own client means it on this broker
    #[arg(long)]
    pub priority: Option<u8>,
    /// Any other options of the task or job, a JSON map
    #[arg(long, value_name = "JSON")]
    pub options: Option<String>,
}

#[derive(Args)]
pub struct Check {
    /// One or more messages: as they are, or as peek --json, redis-cli or RabbitMQ's management API print them;
    /// - is standard input
    pub file: PathBuf,
    /// The broker that a bare message is for [default: redis]
    #[arg(long)]
    pub transport: Option<Broker>,
    /// The app's key, which opens encrypted jobs
    #[arg(long, env = "APP_KEY", hide_env_values = true, value_name = "KEY")]
    pub app_key: Option<String>,
    /// Limits, a JSON map such as {"maxMessageBytes": 67108864}
    #[arg(long, value_name = "JSON")]
    pub settings: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Broker {
    Redis,
    Rabbitmq,
    Servicebus,
}

impl From<Broker> for Transport {
    fn from(broker: Broker) -> Self {
        match broker {
            Broker::Redis => Self::Redis,
            Broker::Rabbitmq => Self::RabbitMq,
            Broker::Servicebus => Self::ServiceBus,
        }
    }
}

#[derive(Args)]
pub struct Peek {
    /// A queue's name, or a Redis list's key [default on Redis: every queue]
    #[arg(value_parser = queue_name)]
    pub queue: Option<String>,
    /// The most messages to show from one queue
    #[arg(long, short = 'n', value_name = "COUNT", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    pub limit: u32,
    /// RabbitMQ: take the messages and put them back, which counts toward a quorum queue's delivery limit
    #[arg(long)]
    pub requeue: bool,
    #[command(flatten)]
    pub inspection: Inspection,
}

#[derive(Args)]
pub struct Doctor {
    /// More queues to report on. RabbitMQ cannot list them
    #[arg(value_parser = queue_name)]
    pub queues: Vec<String>,
    /// How long Celery's workers get to answer
    #[arg(long, value_name = "SECONDS", default_value_t = 1.0)]
    pub wait: f64,
    #[command(flatten)]
    pub inspection: Inspection,
}

fn queue_name(name: &str) -> std::result::Result<String, &'static str> {
    if name.contains("://") { Err("expected a queue; a URL goes after --broker") } else { Ok(name.into()) }
}

#[derive(Args)]
pub struct Inspection {
    #[command(flatten)]
    pub keys: CeleryKeys,
    #[command(flatten)]
    pub app: LaravelApp,
    #[command(flatten)]
    pub connection: Connection,
}

#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// The broker: amqp(s)://, redis(s):// or sentinel://
    #[arg(long, short, env = "CELERY_BROKER_URL", hide_env_values = true, value_name = "URL")]
    pub broker: Option<String>,
    /// How long one operation on the broker may take
    #[arg(long, value_name = "SECONDS")]
    pub timeout: Option<f64>,
    /// A PEM file of the authorities to trust
    #[arg(long, value_name = "FILE")]
    pub ca_file: Option<String>,
    /// Any other options of the client, a JSON map
    #[arg(long, value_name = "JSON")]
    pub settings: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub struct Backend {
    /// The workers' result backend: redis(s):// or rpc://
    #[arg(long, env = "CELERY_RESULT_BACKEND", hide_env_values = true, value_name = "URL")]
    pub backend: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub struct CeleryKeys {
    /// Redis: Celery's global_keyprefix
    #[arg(long, value_name = "TEXT")]
    pub key_prefix: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Connection")]
pub struct LaravelApp {
    /// Redis: the Laravel app's key prefix
    #[arg(long, value_name = "TEXT")]
    pub prefix: Option<String>,
    /// The Laravel app's key, for encrypted jobs
    #[arg(long, env = "APP_KEY", hide_env_values = true, value_name = "KEY")]
    pub app_key: Option<String>,
}

pub type Entries = Vec<(&'static str, Value)>;

/// The value of a flag that holds JSON; null when it was not given.
pub fn json(flag: &str, text: Option<&str>) -> Result<Value> {
    let read = |text: &str| parse(text.trim_start_matches('\u{feff}').into())?.root().to_value();
    text.map_or(Ok(Value::Null), read).map_err(|error| error.with_kind(ErrorKind::Configuration).within(flag))
}

/// The map in a flag that holds JSON, with the flags that were given in place of its own entries.
pub fn overlay(flag: &str, text: Option<&str>, mut flags: Entries) -> Result<Value> {
    let mut entries =
        into_entries(json(flag, text)?).map_err(|error| error.with_kind(ErrorKind::Configuration).within(flag))?;
    flags.retain(|(_, value)| !value.is_null());
    entries.retain(|(name, _)| flags.iter().all(|(flag, _)| flag != name));
    Ok(Value::map(entries.into_iter().chain(flags.into_iter().map(|(name, value)| (name.into(), value)))))
}

/// A variable that is set to nothing is not set.
pub fn filled(text: Option<&str>) -> Value {
    text.filter(|text| !text.trim().is_empty()).into()
}

impl Connection {
    /// The client's options, without the broker.
    pub fn settings(&self, mut more: Entries) -> Result<Value> {
        more.extend([("timeout", self.timeout.into()), ("caFile", self.ca_file.clone().into())]);
        overlay("--settings", self.settings.as_deref(), more)
    }

    /// The client's options.
    pub fn options(&self, mut more: Entries) -> Result<Value> {
        more.push(("broker", filled(self.broker.as_deref())));
        let options = self.settings(more)?;
        let no_broker = || Error::configuration("no broker; pass --broker URL, or set CELERY_BROKER_URL");
        options.get("broker").ok_or_else(no_broker)?;
        Ok(options)
    }
}

impl Sending {
    /// The options of the task or job.
    pub fn options(&self, mut more: Entries) -> Result<Value> {
        let (queue, id) = (self.queue.clone().into(), self.id.clone().into());
        more.extend([("queue", queue), ("id", id), ("priority", self.priority.into())]);
        overlay("--options", self.options.as_deref(), more)
    }
}

impl LaravelApp {
    pub fn entries(&self) -> Entries {
        vec![("prefix", self.prefix.clone().into()), ("appKey", filled(self.app_key.as_deref()))]
    }
}
