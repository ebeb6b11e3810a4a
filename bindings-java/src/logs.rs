//! The core's log lines, which wait here for Java to take them.

use std::sync::Mutex;
use std::time::Instant;

use crossqueue::Result;
use crossqueue::client::runtime::lock;
use log::{Level, LevelFilter, Log, Metadata, Record};

use crate::call::Call;
use crate::completions;

/// Tells Java's poller that there are lines. No operation has this token.
const TOKEN: i64 = 0;
/// A slow logger costs lines, and never memory or a send.
const MOST_LINES: usize = 256;

struct Backlog {
    lines: Vec<(Level, Instant, String)>,
    dropped: i64,
}

static BACKLOG: Mutex<Backlog> = Mutex::new(Backlog { lines: Vec::new(), dropped: 0 });

struct ToJava;

impl Log for ToJava {
    /// Only our own lines are known to hold no secrets.
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("crossqueue")
    }

    fn log(&self, record: &Record<'_>) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let line = (record.level(), Instant::now(), record.args().to_string());
        let mut backlog = lock(&BACKLOG);
        let is_first = backlog.lines.is_empty();
        if backlog.lines.len() < MOST_LINES {
            backlog.lines.push(line);
        } else {
            backlog.dropped += 1;
        }
        drop(backlog);
        if is_first {
            completions::report(TOKEN, |(), _| Ok(())).complete(Ok(()));
        }
    }

    fn flush(&self) {}
}

/// Only the first call has an effect.
pub fn install() {
    if log::set_logger(&ToJava).is_ok() {
        log::set_max_level(LevelFilter::Info);
    }
}

pub fn are_waiting() -> bool {
    !lock(&BACKLOG).lines.is_empty()
}

/// Answers with how many lines were dropped and how many follow, then each one's level, age in seconds and text.
pub fn take(call: Call<'_>) -> Result<()> {
    let Backlog { lines, dropped } = std::mem::replace(&mut *lock(&BACKLOG), Backlog { lines: Vec::new(), dropped: 0 });
    call.reply.int(dropped)?;
    call.reply.int(lines.len() as i64)?;
    lines.iter().try_for_each(|(level, written, text)| {
        call.reply.text(level.as_str())?;
        call.reply.int(written.elapsed().as_secs() as i64)?;
        call.reply.text(text)
    })
}
