//! Sends a file, many messages at a time, and accounts for every one.

use std::io::{self, IsTerminal};
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{process, thread};

use crossqueue::client::Completion;
use crossqueue::client::runtime::lock;
use crossqueue::value::Value;
use crossqueue::value::json::Node;
use crossqueue::{Error, ErrorKind, Outcome, Result};

use crate::Status;
use crate::records::Records;
use crate::terminal::{Terminal, remark};

enum Event {
    /// The send of what is on this line has ended.
    Ended(usize, Result<()>),
    /// No more will start, for this reason if the file is not at its end.
    Stopped(Option<Error>),
}

/// How far the reading has come. Its lock keeps a send from starting after an interrupt has been counted.
#[derive(Default)]
struct Reading {
    started: usize,
    line: usize,
    /// The item of that line's list, if it holds one.
    index: Option<usize>,
    is_stopped: bool,
}

impl Reading {
    /// Counts a send that is about to start, unless the reading has been stopped.
    fn advance(&mut self, line: usize, index: Option<usize>) -> bool {
        if !self.is_stopped {
            (self.line, self.index, self.started) = (line, index, self.started + 1);
        }
        !self.is_stopped
    }
}

#[derive(Default)]
struct Tally {
    stored: usize,
    not_stored: usize,
    unknown: usize,
    failures: Vec<Value>,
}

impl Tally {
    fn text(&self) -> String {
        format!("{} stored, {} not stored, {} unknown", self.stored, self.not_stored, self.unknown)
    }
}

/// Hands each description in `file` to `send`, which starts it and says whether the send queue is now full.
/// As with the core's clients, its completion is not called when it returns an error.
pub fn run(
    file: &Path,
    terminal: Terminal,
    send: impl Fn(Node<'_>, Completion<()>) -> Result<bool> + Send + 'static,
) -> Result<Status> {
    let (records, (events, inbox)) = (Records::open(file)?, mpsc::channel());
    let reading = Arc::new(Mutex::new(Reading::default()));
    stop_on_interrupt(reading.clone(), events.clone())?;
    let reader = Reader { reading: reading.clone(), events, send };
    // It has a thread of its own, since standard input may stay silent while sends end.
    thread::spawn(move || {
        let ended = crossqueue::catch_panic(|| reader.send_all(records));
        _ = reader.events.send(Event::Stopped(ended.err()));
    });

    let (mut tally, mut progress, mut stopped) = (Tally::default(), Progress::new(), None);
    while stopped.is_none() || tally.stored + tally.not_stored + tally.unknown < lock(&reading).started {
        match inbox.recv_timeout(progress.interval) {
            Ok(Event::Ended(_, Ok(()))) => tally.stored += 1,
            Ok(Event::Ended(line, Err(error))) => {
                let is_unknown = error.outcome() == Outcome::Unknown;
                let (count, outcome) =
                    if is_unknown { (&mut tally.unknown, "unknown") } else { (&mut tally.not_stored, "not stored") };
                *count += 1;
                progress.erase();
                remark(&format!("line {line}: {outcome}: {error}"));
                tally.failures.extend(terminal.json.then(|| failure(line, &error)));
            }
            Ok(Event::Stopped(reason)) => _ = stopped.get_or_insert(reason),
            Err(_) => {}
        }
        progress.show(&tally);
    }
    progress.erase();
    Ok(report(tally, stopped.flatten(), terminal))
}

fn failure(line: usize, error: &Error) -> Value {
    Value::map([("line", Value::Int(line as i64)), ("error", error.to_value())])
}

fn report(mut tally: Tally, cut_short: Option<Error>, terminal: Terminal) -> Status {
    cut_short.iter().for_each(|error| remark(&format!("error: {error}")));
    tally.failures.sort_by_key(|failure| failure.get("line").and_then(Value::as_int));
    let summary = Value::map([
        ("stored", Value::Int(tally.stored as i64)),
        ("notStored", Value::Int(tally.not_stored as i64)),
        ("unknown", Value::Int(tally.unknown as i64)),
        ("failures", std::mem::take(&mut tally.failures).into()),
        ("error", cut_short.as_ref().map(Error::to_value).into()),
    ]);
    terminal.answer(&summary, || [tally.text()]);
    match cut_short {
        _ if tally.unknown > 0 => Status::Unknown,
        Some(error) => (&error).into(),
        None if tally.not_stored > 0 => Status::No,
        None => Status::Yes,
    }
}

/// The first interrupt lets the sends under way end, so that the count is true. The second does not wait.
fn stop_on_interrupt(reading: Arc<Mutex<Reading>>, events: Sender<Event>) -> Result<()> {
    const INTERRUPTED: i32 = 130;
    let handler = move || {
        let mut reading = lock(&reading);
        if std::mem::replace(&mut reading.is_stopped, true) {
            process::exit(INTERRUPTED);
        }
        let item = reading.index.map(|index| format!("item [{index}] of the list at ")).unwrap_or_default();
        let why = format!("interrupted; nothing after {item}line {} was sent", reading.line);
        _ = events.send(Event::Stopped(Some(Error::new(ErrorKind::Closed, why))));
    };
    ctrlc::set_handler(handler).map_err(|error| Error::new(ErrorKind::Internal, error.to_string()))
}

struct Reader<F> {
    reading: Arc<Mutex<Reading>>,
    events: Sender<Event>,
    send: F,
}

impl<F: Fn(Node<'_>, Completion<()>) -> Result<bool>> Reader<F> {
    fn send_all(&self, records: Records) -> Result<()> {
        for record in records {
            let record = record?;
            let (line, document) = (record.line, record.parse());
            let descriptions = match &document {
                Ok(document) => {
                    let root = document.root();
                    let list = root.items().filter(|items| items.clone().all(Node::is_map));
                    list.map_or_else(|| vec![Ok(root)], |items| items.map(Ok).collect())
                }
                Err(error) => vec![Err(error.clone())],
            };
            let is_list = descriptions.len() > 1;
            for (index, description) in descriptions.into_iter().enumerate() {
                let index = is_list.then_some(index);
                if !lock(&self.reading).advance(line, index) {
                    return Ok(());
                }
                self.send_one(line, index, description);
            }
        }
        Ok(())
    }

    fn send_one(&self, line: usize, index: Option<usize>, description: Result<Node<'_>>) {
        let ended = move |result: Result<()>| {
            Event::Ended(line, result.map_err(|error| index.into_iter().fold(error, Error::at_index)))
        };
        let (events, is_done) = (self.events.clone(), Arc::new(OnceLock::new()));
        let room = is_done.clone();
        let done = Completion::new(move |result| {
            _ = events.send(ended(result));
            _ = is_done.set(());
        });
        match done.unless_refused(description).and_then(|(description, done)| (self.send)(description, done)) {
            Ok(is_full) => _ = is_full.then(|| room.wait()),
            Err(error) => _ = self.events.send(ended(Err(error))),
        }
    }
}

/// The count so far, on standard error: one line that is rewritten on a terminal, and a line now and then in a log.
struct Progress {
    is_terminal: bool,
    interval: Duration,
    shown: Instant,
}

impl Progress {
    fn new() -> Self {
        let is_terminal = io::stderr().is_terminal();
        Self {
            is_terminal,
            interval: Duration::from_millis(if is_terminal { 100 } else { 2000 }),
            shown: Instant::now(),
        }
    }

    fn show(&mut self, tally: &Tally) {
        if self.shown.elapsed() >= self.interval {
            self.shown = Instant::now();
            self.erase();
            write(&format!("so far {}{}", tally.text(), if self.is_terminal { "" } else { "\n" }));
        }
    }

    fn erase(&self) {
        if self.is_terminal {
            write("\r\x1b[K");
        }
    }
}

fn write(own_text: &str) {
    _ = io::Write::write_all(&mut io::stderr(), own_text.as_bytes());
}
