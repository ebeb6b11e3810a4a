//! Celery's task message, protocol 2: a body of `[args, kwargs, embed]`, and the rest in headers.

use std::cell::Cell;
use std::io::Write;

use flate2::write::ZlibEncoder;

use super::Encoding;
use super::signature::{write_entry, write_list};
use super::task::Task;
use crate::Result;
use crate::celery::ZLIB;
use crate::value::json::{Dialect, Writer};
use crate::value::time::Instant;
use crate::value::{Scalar, Sink, Source, Value, copy};

/// A task's encoded body, and the headers that are worked out rather than given.
pub(super) struct Content {
    pub id: String,
    pub body: Vec<u8>,
    pub eta: Option<Instant>,
    pub expires: Option<Instant>,
    args_shown: String,
    kwargs_shown: String,
}

// Growing a fresh buffer for each body costs copies, and for a large one page faults too.
thread_local!(static SPARE_BODY: Cell<Vec<u8>> = const { Cell::new(Vec::new()) });

impl Drop for Content {
    fn drop(&mut self) {
        const LARGEST_KEPT: usize = 1 << 20;
        if self.body.capacity() <= LARGEST_KEPT {
            self.body.clear();
            _ = SPARE_BODY.try_with(|spare| spare.set(std::mem::take(&mut self.body)));
        }
    }
}

impl Encoding<'_> {
    pub(super) fn content<'a, S: Source<'a>>(&mut self, task: &Task<S>) -> Result<Content> {
        let (limits, dialect, options) = (&self.encoder.limits, self.encoder.value_dialect(), &task.options);
        let max_bytes = options.compression.map_or(limits.max_message_bytes, |_| limits.max_decompressed_bytes);
        let mut out =
            Writer::with_buffer(SPARE_BODY.try_with(Cell::take).unwrap_or_default(), Dialect::Kombu, max_bytes);
        out.begin_list(3)?;
        task.write_args(&mut out, dialect, limits.max_depth).map_err(|error| error.within("args"))?;
        let args_end = out.written().len();
        let args_shown = shown(b'(', &out.written()[2..args_end - 2], b')');
        task.write_kwargs(&mut out, dialect, limits.max_depth).map_err(|error| error.within("kwargs"))?;
        let kwargs_shown = shown(b'{', &out.written()[args_end + 1..out.written().len() - 2], b'}');
        write_embed(&mut out, task)?;
        out.end_list()?;

        let now = self.context.now();
        let after =
            |given: Option<Instant>, delay: Option<_>| given.map(Ok).or(delay.map(|d| now.after(d))).transpose();
        Ok(Content {
            id: options.id.clone().unwrap_or_else(|| self.context.id()),
            body: if options.compression.is_some() { compress(&out.finish()) } else { out.finish() },
            eta: after(options.eta, options.countdown.map(|countdown| countdown.0.0).filter(|wait| !wait.is_zero()))?,
            expires: after(options.expires, options.expires_in.map(|seconds| seconds.0))?,
            args_shown,
            kwargs_shown,
        })
    }

    /// Writes the headers as a map. One that is unset is left out, which a worker reads as Python's null.
    pub(super) fn write_headers<S>(&self, out: &mut impl Sink, task: &Task<S>, content: &Content) -> Result<()> {
        let (options, membership) = (&task.options, task.membership.as_ref());
        let iso = |instant: Option<Instant>| instant.map(|instant| instant.to_string());
        let (eta, expires) = (iso(content.eta), iso(content.expires));
        let own_origin =
            ["gen", itoa::Buffer::new().format(self.context.process_id()), "@", &self.encoder.host].concat();
        let texts = [
            ("lang", Some("py")),
            ("task", Some(&task.name)),
            ("id", Some(&content.id)),
            ("root_id", options.root_id.as_deref().or(Some(&content.id))),
            ("parent_id", options.parent_id.as_deref()),
            ("shadow", options.shadow.as_deref()),
            ("eta", eta.as_deref()),
            ("expires", expires.as_deref()),
            ("group", membership.map(|member| member.group_id.as_str())),
            ("argsrepr", Some(&content.args_shown)),
            ("kwargsrepr", Some(&content.kwargs_shown)),
            ("origin", self.encoder.settings.origin.as_deref().or(Some(&own_origin))),
            ("compression", options.compression.map(|_| ZLIB)),
        ];
        out.begin_map(0)?;
        for (key, text) in texts {
            text.map_or(Ok(()), |text| write_entry(out, key, Scalar::Text(text)))?;
        }
        write_entry(out, "retries", Scalar::Int(options.retries_so_far.into()))?;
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

fn write_embed<S>(out: &mut Writer, task: &Task<S>) -> Result<()> {
    out.begin_map(4)?;
    let lists = [(r#""callbacks":"#, &task.links), (r#""errbacks":"#, &task.error_links), (r#""chain":"#, &task.chain)];
    for (key, signatures) in lists {
        out.literal(key);
        if signatures.is_empty() { out.scalar(Scalar::Null) } else { write_list(out, signatures) }?;
    }
    out.literal(r#""chord":"#);
    let chord = task.membership.as_ref().and_then(|member| member.chord.as_deref());
    out.raw(|out| out.extend_from_slice(chord.unwrap_or(b"null")))?;
    out.end_map(4)
}

/// The start of the arguments, for workers' logs and events. Its quotes are single, as Python's are.
fn shown(open: u8, json: &[u8], close: u8) -> String {
    const LONGEST: usize = 128;
    let is_inside_a_character = |at: &usize| json.get(*at).is_some_and(|byte| byte & 0xc0 == 0x80);
    let end = (0..=json.len().min(LONGEST)).rfind(|at| !is_inside_a_character(at)).unwrap_or_default();
    let mut shown = Vec::with_capacity(end + 5);
    shown.push(open);
    shown.extend(json[..end].iter().map(|byte| if *byte == b'"' { b'\'' } else { *byte }));
    shown.extend_from_slice(if end < json.len() { b"..." } else { b"" });
    shown.push(close);
    String::from_utf8(shown).expect("JSON is UTF-8, and was cut between characters")
}

fn compress(body: &[u8]) -> Vec<u8> {
    let mut zlib = ZlibEncoder::new(Vec::new(), flate2::Compression::default());
    zlib.write_all(body).and_then(|()| zlib.finish()).expect("writing to memory cannot fail")
}
