//! Celery's task message, protocol 2: a body of `[args, kwargs, embed]`, and the rest in headers.

use std::cell::Cell;
use std::io::Write;
use std::ops::Deref;

use arrayvec::ArrayString;
use flate2::write::ZlibEncoder;

use super::Encoding;
use super::signature::{write_entry, write_list};
use super::task::{Json, Task, TaskOptions};
use crate::Result;
use crate::celery::ZLIB;
use crate::value::json::{Dialect, Writer};
use crate::value::time::Instant;
use crate::value::{Iso, Scalar, Sink, Source, Value, copy};

/// A task's encoded body, and the headers that are worked out rather than given.
pub(super) struct Content<'t> {
    pub id: &'t str,
    pub body: Vec<u8>,
    pub eta: Option<Instant>,
    pub expires: Option<Instant>,
    pub args_shown: Shown,
    pub kwargs_shown: Shown,
}

// Growing a fresh buffer for each body costs copies, and for a large one page faults too.
thread_local!(static SPARE_BODY: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });

impl Drop for Content<'_> {
    fn drop(&mut self) {
        const LARGEST_KEPT: usize = 1 << 20;
        if self.body.capacity() <= LARGEST_KEPT {
            self.body.clear();
            _ = SPARE_BODY.try_with(|spare| spare.set(std::mem::take(&mut self.body)));
        }
    }
}

impl Encoding<'_> {
    pub(super) fn content<'a, 't, S: Source<'a>>(
        &self,
        task: &Task<S, impl Deref<Target = TaskOptions>>,
        id: &'t str,
    ) -> Result<Content<'t>> {
        let (limits, dialect, options) = (&self.encoder.limits, self.encoder.value_dialect(), &task.options);
        let max_bytes = options.compression.map_or(limits.max_message_bytes, |_| limits.max_decompressed_bytes);
        let mut out =
            Writer::with_buffer(SPARE_BODY.try_with(Cell::take).unwrap_or_default(), Dialect::Kombu, max_bytes);
        out.begin_list(3)?;
        task.write_args(&mut out, dialect, limits.max_depth).map_err(|error| error.within("args"))?;
        let args_end = out.written().len();
        let args_shown = shown('(', &out.written()[2..args_end - 2], ')');
        task.write_kwargs(&mut out, dialect, limits.max_depth).map_err(|error| error.within("kwargs"))?;
        let kwargs_shown = shown('{', &out.written()[args_end + 1..out.written().len() - 2], '}');
        write_embed(&mut out, task)?;
        out.end_list()?;

        let after = |given: Option<Instant>, delay: Option<_>| {
            given.map(Ok).or_else(|| delay.map(|delay| self.context.now().after(delay))).transpose()
        };
        Ok(Content {
            id,
            body: if options.compression.is_some() { compress(&out.finish()) } else { out.finish() },
            eta: after(options.eta, options.countdown.map(|countdown| countdown.0.0).filter(|wait| !wait.is_zero()))?,
            expires: after(options.expires, options.expires_in.map(|seconds| seconds.0))?,
            args_shown,
            kwargs_shown,
        })
    }

    /// Writes the headers as a map. One that is unset is left out, which a worker reads as Python's null.
    pub(super) fn write_headers<S>(&self, out: &mut impl Sink, task: &Task<S>, content: &Content<'_>) -> Result<()> {
        let (options, membership) = (&task.options, task.membership.as_ref());
        let iso = |instant: Option<Instant>| instant.map(Iso::instant);
        out.begin_map(0)?;
        write_text(out, "lang", Some("py"))?;
        write_text(out, "task", Some(&task.name))?;
        write_text(out, "id", Some(content.id))?;
        write_text(out, "root_id", options.root_id.as_deref().or(Some(content.id)))?;
        write_text(out, "parent_id", options.parent_id.as_deref())?;
        write_text(out, "shadow", options.shadow.as_deref())?;
        write_text(out, "eta", iso(content.eta).as_deref())?;
        write_text(out, "expires", iso(content.expires).as_deref())?;
        write_text(out, "group", membership.map(|member| member.group_id.as_str()))?;
        write_text(out, "argsrepr", Some(&content.args_shown))?;
        write_text(out, "kwargsrepr", Some(&content.kwargs_shown))?;
        write_text(out, "origin", Some(&self.encoder.origin(self.context.process_id())))?;
        write_text(out, "compression", options.compression.map(|_| ZLIB))?;
        out.key("retries")?;
        out.scalar(Scalar::Int(options.retries_so_far.into()))?;
        membership.map_or(Ok(()), |member| write_entry(out, "group_index", Scalar::Int(member.index)))?;
        options.ignore_result.map_or(Ok(()), |ignore| write_entry(out, "ignore_result", Scalar::Bool(ignore)))?;
        if options.time_limit.is_some() || options.soft_time_limit.is_some() {
            out.key("timelimit")?;
            copy(&&Value::list([options.time_limit, options.soft_time_limit]), out, 1)?;
        }
        for (name, value) in options.headers.entries() {
            let written = out.key(name).and_then(|()| copy(&value, out, self.encoder.limits.max_depth));
            written.map_err(|error| error.within(name).within("headers"))?;
        }
        out.end_map(0)
    }
}

/// Inlined, so that each key is checked and quoted by the compiler.
#[cfg_attr(not(debug_assertions), inline(always))]
fn write_text(out: &mut impl Sink, key: &str, text: Option<&str>) -> Result<()> {
    let Some(text) = text else { return Ok(()) };
    out.key(key)?;
    out.text(text)
}

fn write_embed<S, Options>(out: &mut Writer, task: &Task<S, Options>) -> Result<()> {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_steps(out: &mut Writer, steps: &[Json]) -> Result<()> {
        if steps.is_empty() { out.scalar(Scalar::Null) } else { write_list(out, steps) }
    }
    out.literal(r#"{"callbacks":"#);
    write_steps(out, &task.links)?;
    out.literal(r#""errbacks":"#);
    write_steps(out, &task.error_links)?;
    out.literal(r#""chain":"#);
    write_steps(out, &task.chain)?;
    out.literal(r#""chord":"#);
    match task.membership.as_ref().and_then(|member| member.chord.as_deref()) {
        Some(chord) => out.raw(|out| out.extend_from_slice(chord))?,
        None => out.scalar(Scalar::Null)?,
    }
    out.close(b'}')
}

const LONGEST_SHOWN: usize = 128;
type Shown = ArrayString<{ LONGEST_SHOWN + "(...)".len() }>;

/// The start of the arguments, for workers' logs and events. Its quotes are single, as Python's are.
fn shown(open: char, json: &[u8], close: char) -> Shown {
    let is_inside_a_character = |at: &usize| json.get(*at).is_some_and(|byte| byte & 0xc0 == 0x80);
    let end = (0..=json.len().min(LONGEST_SHOWN)).rfind(|at| !is_inside_a_character(at)).unwrap_or_default();
    let mut shown = Shown::new();
    shown.push(open);
    // SAFETY: JSON is UTF-8 and was cut between characters, and one ASCII byte is put for another.
    unsafe {
        shown.push_str(std::str::from_utf8_unchecked(&json[..end]));
        shown.as_bytes_mut().iter_mut().for_each(|byte| *byte = if *byte == b'"' { b'\'' } else { *byte });
    }
    if end < json.len() {
        shown.push_str("...");
    }
    shown.push(close);
    shown
}

fn compress(body: &[u8]) -> Vec<u8> {
    let mut zlib = ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    zlib.write_all(body).and_then(|()| zlib.finish()).expect("writing to memory cannot fail")
}
