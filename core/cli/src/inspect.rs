//! `peek` and `doctor`.

use crossqueue::Result;
use crossqueue::client::inspect::{self, Framework, Inspector, QueueReport, Report, Waiting};
use crossqueue::client::{Completion, Pending};
use crossqueue::message::Transport;

use crate::arguments::{Doctor, Inspection, Peek};
use crate::send::seconds;
use crate::terminal::{Terminal, harmless, remark};
use crate::{Status, check};

/// Connects, asks one question, and disconnects.
fn ask<T: Send + 'static>(inspection: &Inspection, question: impl FnOnce(&Inspector, Completion<T>)) -> Result<T> {
    let mut entries = inspection.app.entries();
    entries.push(("keyPrefix", inspection.keys.key_prefix.clone().into()));
    let inspector = Inspector::new(&&inspection.connection.options(entries)?)?;
    let answer = Pending::of(|done| question(&inspector, done)).wait()?;
    _ = Pending::of(|done| inspector.close(done)).wait();
    Ok(answer)
}

pub fn peek(Peek { queue, limit, requeue, inspection }: &Peek, terminal: Terminal) -> Result<Status> {
    let which = inspect::Peek { queue: queue.clone(), limit: *limit as usize, requeue: *requeue };
    let messages = ask(inspection, |inspector, done| inspector.peek(which, done))?;
    for waiting in &messages {
        terminal.answer(&waiting.to_value(), || message_lines(waiting));
    }
    if messages.is_empty() {
        remark("No message is waiting.");
    }
    Ok(Status::Yes)
}

fn message_lines(Waiting { queue, prefix, place, verdict, .. }: &Waiting) -> Vec<String> {
    let prefix = if prefix.is_empty() { String::new() } else { format!(" (prefix {prefix})") };
    let until = place.until().map(|until| format!(" until {until}")).unwrap_or_default();
    let mut lines = check::lines(verdict);
    lines.insert(1, format!("  {:<10} {queue}{prefix}, {}{until}", "queue", place.name()));
    lines
}

pub fn doctor(Doctor { queues, wait, inspection }: &Doctor, terminal: Terminal) -> Result<Status> {
    let patience = seconds(*wait)?;
    let report = ask(inspection, |inspector, done| inspector.doctor(queues.clone(), patience, done))?;
    terminal.answer(&report.to_value(), || report_lines(&report));
    Ok(Status::Yes)
}

fn report_lines(report: &Report) -> Vec<String> {
    let mut lines = vec![format!("Connected to {}.", report.transport.title())];
    let mut section = |title: &str, body: Vec<String>| {
        lines.extend([String::new(), format!("{title}:{}", if body.is_empty() { " none" } else { "" })]);
        lines.extend(body.iter().map(|line| format!("  {line}")));
    };
    section("Queues", if report.queues.is_empty() { Vec::new() } else { table(&report.queues) });
    let workers = report.workers.iter().map(|worker| format!("{} reads {}", worker.name, worker.queues.join(", ")));
    section("Celery workers that answered", workers.collect());
    if report.transport == Transport::Redis {
        section("Laravel prefixes", report.laravel_prefixes.iter().map(|prefix| format!("\"{prefix}\"")).collect());
    }
    section("Notes", report.notes.clone());
    lines
}

fn table(queues: &[QueueReport]) -> Vec<String> {
    let cell = |text: Option<String>| harmless(text.as_deref().filter(|text| !text.is_empty()).unwrap_or("-"));
    let row = |queue: &QueueReport| {
        let names = [Some(queue.name.as_str()), queue.framework.map(Framework::name), Some(&queue.prefix)];
        let counts = [Some(queue.ready), queue.delayed, queue.reserved, queue.consumers];
        let texts = names.into_iter().map(|name| name.map(String::from));
        texts.chain(counts.map(|count| count.map(|count| count.to_string()))).map(cell).collect::<Vec<_>>()
    };
    let heading = ["QUEUE", "FRAMEWORK", "PREFIX", "READY", "DELAYED", "RESERVED", "CONSUMERS"].map(String::from);
    let rows: Vec<_> = [heading.to_vec()].into_iter().chain(queues.iter().map(row)).collect();
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..heading.len()).map(width).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:<width$}"));
        cells.collect::<Vec<_>>().join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}
