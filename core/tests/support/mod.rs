//! What the test binaries share: a notation for values, and the lab.
#![allow(dead_code, reason = "each test binary uses a part")]

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crossqueue::value::json::{self, Dialect, Document};
use crossqueue::value::{Limits, Uuid, Value, base64, number, time};

/// Long enough for a loaded machine. Only a failing test waits it out.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// JSON text as a value. A map with one key such as `$decimal` is a typed value; see `tests/vectors/README.md`.
pub fn value(text: &str) -> Value {
    let document = Document::parse(text, Dialect::Plain, 1000).unwrap_or_else(|error| panic!("{error}: {text}"));
    typed(document.root().to_value().unwrap())
}

/// Resolves the notation of [`value`] in parsed JSON.
pub fn typed(plain: Value) -> Value {
    match plain {
        Value::List(items) => Value::List(items.into_iter().map(typed).collect()),
        Value::Map(entries) => {
            if let [(tag, Value::Text(text))] = entries.as_slice() {
                match tag.as_str() {
                    "$integer" => return number::integer(text).unwrap().into(),
                    "$float" => return Value::Float(text.parse().unwrap()),
                    "$decimal" => return Value::Decimal(text.clone()),
                    "$instant" | "$datetime" => return time::parse_date_time(text).unwrap().into(),
                    "$date" => return Value::Date(text.parse().unwrap()),
                    "$time" => return Value::Time(text.parse().unwrap()),
                    "$uuid" => return Value::Uuid(text.parse().unwrap()),
                    "$bytes" => return Value::Bytes(base64::decode(text).unwrap()),
                    _ => {}
                }
            }
            Value::Map(entries.into_iter().map(|(key, value)| (key, typed(value))).collect())
        }
        scalar => scalar,
    }
}

/// A value as compact JSON, with typed values as text.
pub fn text(value: &Value) -> String {
    let limits = Limits { max_depth: 1000, max_message_bytes: usize::MAX, ..Limits::default() };
    String::from_utf8(json::to_vec(&value, Dialect::Plain, &limits).unwrap()).unwrap()
}

/// The map `base` with the entries of `more` added, or replaced.
pub fn merged(base: &Value, more: &Value) -> Value {
    let is_kept = |(key, _): &&(String, Value)| more.entries().iter().all(|(other, _)| other != key);
    Value::Map(base.entries().iter().filter(is_kept).chain(more.entries()).cloned().collect())
}

/// A queue name or key prefix that no other test uses.
pub fn unique_name() -> String {
    format!("t{}", &Uuid::new_v4().simple().to_string()[..12])
}

/// The URL of the shared `redis`, `rabbitmq3` or `rabbitmq4`.
pub fn url_of(broker: &str) -> String {
    let name = format!("LAB_{}_URL", broker.to_uppercase());
    std::env::var(&name).unwrap_or_else(|_| panic!("{name} is not set; run the tests with `make test-rust`"))
}

/// A path from the root of the repository.
pub fn project_path(path: &str) -> String {
    format!("{}/../{path}", env!("CARGO_MANIFEST_DIR"))
}

/// The lab, with these arguments.
pub fn lab(arguments: &[&str]) -> Command {
    let mut command = Command::new(project_path("tests/lab/lab"));
    command.args(arguments);
    command
}

/// What `command` prints when it is given `input`. It must succeed.
pub fn output(command: &mut Command, input: &str) -> String {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input.as_bytes()));
        child.wait_with_output().unwrap()
    });
    assert!(output.status.success(), "{command:?} failed");
    String::from_utf8(output.stdout).unwrap()
}

/// A background process, which is killed when this is dropped.
pub struct Running(pub Child);

impl Running {
    /// Starts `command` and waits for the first line that it prints.
    pub fn start(command: &mut Command) -> (Self, String) {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(!line.is_empty(), "{command:?} exited");
        (Self(child), line.trim_end().into())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

/// Waits until `probe` finds something.
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = probe() {
            return found;
        }
        assert!(start.elapsed() < PATIENCE, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Starts an operation and blocks until it ends.
#[cfg(feature = "client")]
pub fn finish<T: Send + 'static, R>(
    start: impl FnOnce(crossqueue::client::Completion<T>) -> R,
) -> crossqueue::Result<T> {
    let (done, pending) = crossqueue::client::Completion::pair();
    let _started = start(done);
    pending.wait()
}

/// A seeded generator (SplitMix64), so that a failing case can be run again.
pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        (self.bits() % bound as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// Text with the characters that codecs get wrong, in runs of any length.
    pub fn text(&mut self) -> String {
        let pieces = ["a", "\"", "\\", "/", "\n", "\0", "\u{1f}", "\u{7f}", "é", "订单", "😀", "\u{2028}", "\";}", " "];
        (0..self.below(6)).map(|_| self.pick(&pieces).repeat(self.pick(&[1, 1, 1, 7, 31, 70]))).collect()
    }

    /// A value that any JSON can hold, nested up to `depth`.
    pub fn value(&mut self, depth: usize) -> Value {
        match self.below(if depth == 0 { 7 } else { 10 }) {
            0 => self.pick(&[None, Some(true), Some(false)]).into(),
            1 => Value::Int(self.bits() as i64 >> self.below(64)),
            2 => Some(f64::from_bits(self.bits())).filter(|float| float.is_finite()).into(),
            3 => Value::Float(self.below(1_000_000) as f64 / 100.0 * self.pick(&[1.0, -1.0, 1.15, 0.001])),
            4..=6 => self.text().into(),
            7 => Value::List((0..self.below(5)).map(|_| self.value(depth - 1)).collect()),
            _ => Value::Map(
                (0..self.below(5)).map(|n| (format!("k{}{n}", self.text()), self.value(depth - 1))).collect(),
            ),
        }
    }
}
