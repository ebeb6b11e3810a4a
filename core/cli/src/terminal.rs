//! All that the command prints goes through here, so that no control character or password gets out.

use std::fmt::Write as _;
use std::io::{self, ErrorKind, Write};
use std::sync::LazyLock;

use crossqueue::Error;
use crossqueue::value::json::{Dialect, Writer};
use crossqueue::value::{Value, copy};

#[derive(Clone, Copy)]
pub struct Terminal {
    pub json: bool,
}

impl Terminal {
    /// Prints an answer: the value for a program, or the lines for a person.
    pub fn answer<L: IntoIterator<Item = String>>(self, value: &Value, lines: impl FnOnce() -> L) {
        if self.json { print(&to_json(value)) } else { lines().into_iter().for_each(|line| print(&line)) }
    }

    /// Reports the error that ends the command.
    pub fn fail(self, error: &Error) {
        remark(&format!("error: {error}"));
        let traceback = error.failure().and_then(|failure| failure.traceback.as_deref());
        if self.json {
            print(&without_urls(&to_json(&Value::map([("error", error.to_value())]))));
        } else {
            traceback.into_iter().flat_map(str::lines).for_each(remark);
        }
    }
}

/// One line of JSON.
pub fn to_json(value: &Value) -> String {
    let mut writer = Writer::new(Dialect::Plain, usize::MAX);
    copy(&value, &mut writer, usize::MAX).expect("plain JSON refuses nothing that was decoded");
    String::from_utf8_lossy(&writer.finish()).into_owned()
}

fn print(line: &str) {
    match writeln!(io::stdout(), "{}", harmless(line)) {
        // A reader such as `head` has seen enough; the exit status still has to be found.
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            remark(&format!("error: cannot write the output: {error}"));
            std::process::exit(crate::Status::Unusable as i32);
        }
        _ => {}
    }
}

/// Prints a line on standard error.
pub fn remark(line: &str) {
    _ = writeln!(io::stderr(), "{}", harmless(&without_urls(line)));
}

/// Spells out what a terminal would obey, and what would reorder the line. JSON reads the spelling as the character.
pub fn harmless(line: &str) -> String {
    let mut shown = String::with_capacity(line.len());
    for character in line.chars() {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            _ = write!(shown, "\\u{:04x}", character as u32);
        } else {
            shown.push(character);
        }
    }
    shown
}

/// A URL that was typed in the wrong place comes back in the complaint about it. The core's errors never quote one.
fn without_urls(line: &str) -> String {
    static TYPED: LazyLock<Vec<String>> = LazyLock::new(|| {
        let secret = |argument: &str| {
            let (_, rest) = argument.split_once("://")?;
            rest.contains(['@', '?']).then(|| format!("://{rest}"))
        };
        std::env::args_os().filter_map(|argument| secret(&argument.to_string_lossy())).collect()
    });
    TYPED.iter().fold(line.into(), |line, url| line.replace(url, "://…"))
}
