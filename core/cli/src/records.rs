//! Cuts a file into JSON values: one a line, or each indented over several. A broken one costs no other.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::iter;
use std::path::Path;

use crossqueue::value::Limits;
use crossqueue::value::json::{Dialect, Document};
use crossqueue::{Error, ErrorKind, Result};
use encoding_rs_io::DecodeReaderBytesBuilder;

/// Parses JSON that a user wrote. The encoders hold it to their own limit on nesting, which is lower.
pub fn parse(text: Vec<u8>) -> Result<Document> {
    Document::parse(text, Dialect::Plain, Limits::DEEPEST + 64)
        .map_err(|error| error.with_kind(ErrorKind::InvalidInput))
}

/// One value, or one line that starts none.
pub struct Record {
    /// The line that it starts on.
    pub line: usize,
    pub text: Vec<u8>,
}

impl Record {
    /// Parses the record. An error gives its place in the file, where the parser knows only its place in the record.
    pub fn parse(self) -> Result<Document> {
        let more_lines = self.text.iter().filter(|byte| **byte == b'\n').count();
        parse(self.text).map_err(|error| {
            let moved = error.message().split_once(" at line ").and_then(|(what, place)| {
                let (line, column) = place.split_once(',')?;
                Some(format!("{what} at line {},{column}", self.line + line.parse::<usize>().ok()? - 1))
            });
            let extent = (more_lines > 0).then(|| format!("; this costs all up to line {}", self.line + more_lines));
            Error::input(moved.unwrap_or_else(|| error.message().into()) + &extent.unwrap_or_default())
        })
    }

    /// Lines that were cut out of a JSON list end with a comma.
    fn without_comma(mut self) -> Self {
        self.text.truncate(self.text.len() - usize::from(self.text.ends_with(b"},")));
        self
    }

    fn followed_by(mut self, (next, lines_on): (Self, usize)) -> Self {
        self.text.extend(iter::repeat_n(b'\n', lines_on).chain(next.text));
        self
    }

    fn indent(&self) -> usize {
        self.text.len() - self.text.trim_ascii_start().len()
    }

    fn starts_with(&self, bracket: u8) -> bool {
        self.text.trim_ascii_start().first() == Some(&bracket)
    }
}

pub struct Records {
    name: String,
    input: Box<dyn BufRead + Send>,
    lines_read: usize,
    /// Lines that were read too early.
    ahead: VecDeque<Record>,
    ready: VecDeque<Record>,
}

impl Records {
    /// Opens a file, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self> {
        let (name, input): (_, io::Result<Box<dyn Read + Send>>) = match path.to_str() {
            Some("-") => ("standard input".into(), Ok(Box::new(io::stdin()))),
            _ => (path.display().to_string(), File::open(path).map(|file| Box::new(file) as _)),
        };
        let input = input.map_err(|error| unreadable(&name, &error))?;
        Ok(Self::of(name, input))
    }

    /// Reads `input`, which errors call `name`.
    pub fn of(name: String, input: impl Read + Send + 'static) -> Self {
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input);
        let (ahead, ready) = Default::default();
        Self { name, input: Box::new(BufReader::with_capacity(1 << 16, text)), lines_read: 0, ahead, ready }
    }

    /// The next line that is not blank, a comment, or the fence of a Markdown block. No line of JSON looks like those.
    fn line(&mut self) -> io::Result<Option<Record>> {
        while self.ahead.is_empty() {
            let mut read = Vec::new();
            if self.input.read_until(b'\n', &mut read)? == 0 {
                break;
            }
            // Files that were joined have a byte order mark each.
            let read = read.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&read).trim_ascii_end();
            for text in read.split(|byte| *byte == b'\r') {
                self.lines_read += 1;
                let start = text.trim_ascii_start();
                if !start.is_empty() && !["#", "//", "```"].iter().any(|mark| start.starts_with(mark.as_bytes())) {
                    self.ahead.push_back(Record { line: self.lines_read, text: text.into() });
                }
            }
        }
        Ok(self.ahead.pop_front())
    }

    /// Reads lines until a value ends, and puts it in `ready`.
    fn fill(&mut self) -> io::Result<()> {
        let Some(first) = self.line()? else { return Ok(()) };
        let mut nesting = Nesting::default();
        if first.starts_with(b'{') || first.starts_with(b'[') {
            nesting.read(&first.text);
        }
        let (indent, mut lines) = (first.indent(), vec![first]);
        while nesting.depth > 0 {
            let Some(line) = self.line()? else { break };
            nesting.is_broken |= line.starts_with(b'{') && !nesting.awaits_value;
            if nesting.is_broken && line.starts_with(b'{') && line.indent() <= indent {
                self.ahead.push_front(line);
                break;
            }
            // The rest of a broken value is not read, so that no part of it can pass for a value of its own.
            if !nesting.is_broken {
                nesting.read(&line.text);
            }
            lines.push(line);
        }
        // A line that was cut short would otherwise take the lines after it for its own.
        if nesting.depth > 0 && lines.iter().all(|line| line.starts_with(b'{') && !line.text.ends_with(b"},")) {
            self.ready.extend(lines);
        } else {
            let gaps: Vec<_> = lines.windows(2).map(|pair| pair[1].line - pair[0].line).collect();
            let first = lines.remove(0);
            self.ready.push_back(lines.into_iter().zip(gaps).fold(first, Record::followed_by));
        }
        Ok(())
    }
}

impl Iterator for Records {
    type Item = Result<Record>;

    fn next(&mut self) -> Option<Result<Record>> {
        if self.ready.is_empty()
            && let Err(error) = self.fill()
        {
            return Some(Err(unreadable(&self.name, &error)));
        }
        self.ready.pop_front().map(Record::without_comma).map(Ok)
    }
}

fn unreadable(name: &str, error: &io::Error) -> Error {
    Error::configuration(format!("cannot read {name}: {error}"))
}

/// How far into a JSON value the lines so far have led.
#[derive(Default)]
struct Nesting {
    depth: isize,
    awaits_value: bool,
    is_broken: bool,
}

impl Nesting {
    fn read(&mut self, line: &[u8]) {
        let (mut bytes, mut in_string) = (line.iter(), false);
        while let Some(byte) = bytes.next() {
            match (byte, in_string) {
                (b'\\', true) => _ = bytes.next(),
                (b'"', _) => in_string = !in_string,
                (b'{' | b'[', false) => self.depth += 1,
                (b'}' | b']', false) => self.depth -= 1,
                _ => {}
            }
        }
        // No JSON string runs past the end of its line.
        self.is_broken = in_string;
        self.awaits_value = matches!(line.trim_ascii_end().last(), Some(b'[' | b',' | b':'));
    }
}
