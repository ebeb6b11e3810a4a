//! Short ways to say what the scenarios do.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crossqueue::broker::{Broker, Depth};
use crossqueue::client::{Completion, Consumer, Delivery, Pending, Publisher};
use crossqueue::message::{Plan, Step};
use crossqueue::value::{Value, options};
use crossqueue::{ErrorKind, Outcome, Result};

use crate::support::{PATIENCE, finish, lab, merged, url_of, value};

pub const RABBITS: [&str; 2] = ["rabbitmq3", "rabbitmq4"];

pub fn rabbits() -> [String; 2] {
    RABBITS.map(url_of)
}

pub fn all_brokers() -> [String; 3] {
    ["rabbitmq3", "rabbitmq4", "redis"].map(url_of)
}

/// A description, written as the entries of a JSON object and formatted like `format!`.
macro_rules! map {
    ($($format:tt)*) => {
        $crate::support::value(&format!("{{{}}}", format!($($format)*)))
    };
}
pub(crate) use map;

/// Connection options that a loaded machine cannot make time out, unless `more` says otherwise.
fn settings(url: &str, more: &str) -> Value {
    merged(&map!(r#""broker": "{url}", "timeout": {}"#, PATIENCE.as_secs()), &value(&format!("{{{more}}}")))
}

pub fn broker(url: &str, more: &str) -> Broker {
    Broker::new(&options::from_value(settings(url, more)).unwrap()).unwrap()
}

pub fn publisher(url: &str, more: &str) -> Publisher {
    Publisher::new(&&settings(url, more)).unwrap()
}

pub fn consumer(url: &str, queue: &str, more: &str) -> Consumer {
    Consumer::new(&&merged(&settings(url, more), &map!(r#""queue": "{queue}""#))).unwrap()
}

pub fn declare(publisher: &Publisher, topology: &Value) {
    finish(|done| publisher.declare(&topology, done).unwrap()).unwrap();
}

pub fn start(publisher: &Publisher, message: &Value) -> Pending<()> {
    let (done, pending) = Completion::pair();
    publisher.publish(&message, done).unwrap();
    pending
}

pub fn to(queue: &str, body: impl ToString) -> Value {
    Value::map([("queue", queue.into()), ("body", body.to_string().into())])
}

pub fn send(publisher: &Publisher, queue: &str, body: impl ToString) -> Result<()> {
    start(publisher, &to(queue, body)).wait()
}

/// Sends the numbers below `count`, pipelined.
pub fn fill(publisher: &Publisher, queue: &str, count: usize) {
    let sends: Vec<_> = (0..count).map(|number| start(publisher, &to(queue, number))).collect();
    sends.into_iter().for_each(|send| send.wait().unwrap());
}

pub fn run(broker: &Broker, steps: Vec<Step>) -> Result<()> {
    finish(|done| broker.run(Plan { id: "plan".into(), steps }, done))
}

pub fn receive(consumer: &Consumer) -> Delivery {
    finish(|done| consumer.receive(PATIENCE, done)).unwrap().expect("a message")
}

pub fn poll(consumer: &Consumer) -> Option<Delivery> {
    finish(|done| consumer.receive(Duration::ZERO, done)).unwrap()
}

pub fn body(delivery: &Delivery) -> String {
    String::from_utf8(delivery.message().body().to_vec()).unwrap()
}

pub fn ack(delivery: &Delivery) -> String {
    finish(|done| delivery.ack(done)).unwrap();
    body(delivery)
}

pub fn depth(consumer: &Consumer) -> Depth {
    finish(|done| consumer.depth(done)).unwrap()
}

pub fn close(consumer: &Consumer) {
    finish(|done| consumer.close(done)).unwrap();
}

/// Takes everything that a queue holds now.
pub fn drain(url: &str, queue: &str) -> Vec<String> {
    let consumer = consumer(url, queue, r#""prefetch": 1000"#);
    let bodies = (0..depth(&consumer).ready).map(|_| receive(&consumer)).map(|delivery| {
        delivery.ack(Completion::ignored());
        body(&delivery)
    });
    let bodies = bodies.collect();
    close(&consumer);
    bodies
}

pub fn numbers(range: std::ops::Range<usize>) -> Vec<String> {
    range.map(|number| number.to_string()).collect()
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T>, kind: ErrorKind, outcome: Outcome, words: &str) {
    let error = result.err().expect("a failure");
    assert_eq!((error.kind(), error.outcome()), (kind, outcome), "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, kind: ErrorKind, words: &str) {
    assert_fails(result, kind, Outcome::NotStored, words);
}

/// Runs a Redis command through the `redis` crate's own connection.
pub fn redis<T: redis::FromRedisValue>(url: &str, words: &[&str]) -> T {
    try_redis(url, words).unwrap()
}

pub fn try_redis<T: redis::FromRedisValue>(url: &str, words: &[&str]) -> redis::RedisResult<T> {
    redis::cmd(words[0]).arg(&words[1..]).query(&mut redis::Client::open(url)?.get_connection()?)
}

/// This test again, in a process of its own that finds `argument` in [`child_argument`].
pub fn as_child(argument: &str) -> Command {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args([std::thread::current().name().unwrap(), "--exact", "--nocapture"]).env("TEST_CHILD", argument);
    command
}

pub fn child_argument() -> Option<String> {
    std::env::var("TEST_CHILD").ok()
}

/// A broker that one test may break.
pub struct Private {
    pub url: String,
    lab: Child,
}

impl Private {
    pub fn start(kind: &str, arguments: &[&str]) -> Self {
        let mut command = lab(&["broker", kind]);
        let lab = command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut this = Self { url: String::new(), lab };
        this.url = this.line();
        this
    }

    fn line(&mut self) -> String {
        let mut line = String::new();
        BufReader::new(self.lab.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        line.trim_end().into()
    }

    pub fn order(&mut self, action: &str) {
        writeln!(self.lab.stdin.as_mut().unwrap(), "{action}").unwrap();
        assert_eq!(self.line(), "ok");
    }
}

impl Drop for Private {
    fn drop(&mut self) {
        // This closes its input, which makes the lab stop the server.
        _ = self.lab.wait();
    }
}
