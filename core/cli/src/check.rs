//! `check`, and how a verdict reads.

use crossqueue::client::inspect::{Copied, Verdict};
use crossqueue::value::Value;
use crossqueue::{Envelope, Error, Result};

use crate::Status;
use crate::arguments::{Check, filled, overlay};
use crate::records::{Records, parse};
use crate::terminal::{Terminal, to_json};

pub fn run(Check { file, transport, app_key, settings }: &Check, terminal: Terminal) -> Result<Status> {
    let options = overlay("--settings", settings.as_deref(), vec![("appKey", filled(app_key.as_deref()))])?;
    let mut all_sound = None;
    for record in Records::open(file)? {
        for mut message in messages(record?.text)? {
            message.transport = transport.map(Into::into).or(message.transport);
            let verdict = Verdict::of(&message, &&options)?;
            *all_sound.get_or_insert(true) &= verdict.problem.is_none();
            terminal.answer(&verdict.to_value(), || lines(&verdict));
        }
    }
    let all_sound = all_sound.ok_or_else(|| Error::configuration("there is no message to check"))?;
    Ok(if all_sound { Status::Yes } else { Status::No })
}

/// The messages in one record of a file.
fn messages(text: Vec<u8>) -> Result<Vec<Copied>> {
    if let Ok(document) = parse(text.clone()) {
        let root = document.root();
        let copies: Vec<_> = root.items().map_or_else(|| vec![root], Iterator::collect);
        if !copies.is_empty() && copies.iter().all(|copy| Copied::recognizes(*copy)) {
            return copies.into_iter().map(Copied::read).collect();
        }
    }
    Ok(vec![Copied { body: unquote_redis_cli(&text).unwrap_or(text), ..Copied::default() }])
}

/// Reads a string as `redis-cli` shows it on a terminal: `1) "{\"name\":\"caf\xc3\xa9\"}"`, with or without the number.
fn unquote_redis_cli(line: &[u8]) -> Option<Vec<u8>> {
    let start = line.iter().position(|byte| !matches!(byte, b'0'..=b'9' | b')' | b' ' | b'\t'))?;
    let mut quoted = line[start..].strip_prefix(b"\"")?.strip_suffix(b"\"")?.iter().copied();
    let mut bytes = Vec::new();
    while let Some(byte) = quoted.next() {
        bytes.push(match (byte == b'\\').then(|| quoted.next()).flatten() {
            None => byte,
            Some(b'x') => u8::from_str_radix(str::from_utf8(&[quoted.next()?, quoted.next()?]).ok()?, 16).ok()?,
            Some(b'n') => b'\n',
            Some(b'r') => b'\r',
            Some(b't') => b'\t',
            Some(b'a') => 7,
            Some(b'b') => 8,
            Some(escaped) => escaped,
        });
    }
    Some(bytes)
}

/// A verdict, for a person: what the message is, and then its indented details.
pub fn lines(verdict: &Verdict) -> Vec<String> {
    const LONGEST_DATA: usize = 500;
    let envelope = verdict.envelope.as_ref();
    let what = match envelope {
        Some(Envelope::Celery(_)) => "Celery task",
        Some(Envelope::CeleryResult(_)) => "Celery result",
        Some(Envelope::Laravel(_)) => "Laravel job",
        None => "Unreadable message",
    };
    let name = envelope.and_then(Envelope::name).map(|name| format!(" {name}")).unwrap_or_default();
    let mut lines = vec![format!("{what}{name}")];
    let mut detail = |label: &str, text: &str| lines.push(format!("  {label:<10} {text}"));

    envelope.and_then(Envelope::id).into_iter().for_each(|id| detail("id", id));
    if let Some(mut data) = verdict.data().as_ref().map(to_json) {
        if let Some((cut, _)) = data.char_indices().nth(LONGEST_DATA) {
            data.replace_range(cut.., "… (--json has it all)");
        }
        detail("data", &data);
    }
    let summary = envelope.and_then(|envelope| envelope.summary().ok()).unwrap_or_default();
    for key in ["state", "eta", "expires", "retryUntil", "attempts", "tries", "encrypted"] {
        let set = summary.get(key).filter(|value| !matches!(value, Value::Int(0) | Value::Bool(false)));
        set.into_iter().for_each(|value| detail(key, to_json(value).trim_matches('"')));
    }

    let broker = verdict.transport.title();
    match (&verdict.problem, envelope) {
        (None, Some(Envelope::CeleryResult(_))) => detail("verdict", "a sound report on a task; it is not work"),
        (None, _) => detail("verdict", &format!("a worker on {broker} that has its code will run it")),
        (Some(problem), _) => {
            detail("verdict", &format!("faulty on {broker}"));
            problem.path().into_iter().for_each(|path| detail("where", path));
            detail("wrong", problem.message());
            problem.consequence().into_iter().for_each(|consequence| detail("so", consequence));
        }
    }
    lines
}
