//! Signatures: the steps that a worker sends later, as they travel inside an earlier task's message.

use super::Encoding;
use super::flow::{Flow, Stage};
use super::task::{Json, Task};
use crate::Result;
use crate::message::{Properties, Property, Transport, table};
use crate::value::json::{Dialect, Writer};
use crate::value::{Scalar, Sink, Source, Value, copy};

pub(super) fn write_list(out: &mut Writer, signatures: &[Json]) -> Result<()> {
    out.begin_list(signatures.len())?;
    signatures.iter().try_for_each(|signature| out.raw(|out| out.extend_from_slice(signature)))?;
    out.end_list()
}

pub(super) fn write_entry(out: &mut impl Sink, key: &str, value: Scalar<'_>) -> Result<()> {
    out.key(key)?;
    out.scalar(value)
}

impl Encoding<'_> {
    fn signature(&self, write: impl FnOnce(&mut Writer) -> Result<()>) -> Result<Json> {
        let mut out = Writer::new(Dialect::Kombu, self.encoder.limits.max_decompressed_bytes);
        write(&mut out)?;
        self.spend(out.written().len())?;
        Ok(out.finish().into())
    }

    pub(super) fn task_signature<'a, S: Source<'a>>(&self, task: &Task<S>) -> Result<Json> {
        self.signature(|out| self.write_task(out, task))
    }

    pub(super) fn stage_signature<'a, S: Source<'a>>(&self, stage: &Stage<S>) -> Result<Json> {
        self.signature(|out| self.write_stage(out, stage))
    }

    pub(super) fn flow_signature<'a, S: Source<'a>>(&self, flow: &Flow<S>) -> Result<Json> {
        self.signature(|out| self.write_flow(out, flow))
    }

    fn write_flow<'a, S: Source<'a>>(&self, out: &mut Writer, flow: &Flow<S>) -> Result<()> {
        match flow.stages() {
            [stage] => self.write_stage(out, stage),
            stages => write_canvas(out, "chain", None, |out| {
                out.key("tasks")?;
                out.begin_list(stages.len())?;
                stages.iter().try_for_each(|stage| self.write_stage(out, stage))?;
                out.end_list()
            }),
        }
    }

    fn write_stage<'a, S: Source<'a>>(&self, out: &mut Writer, stage: &Stage<S>) -> Result<()> {
        match stage {
            Stage::Task(task) => self.write_task(out, task),
            Stage::Group { id, members, .. } => self.write_group(out, id.as_deref(), members),
            // The chord has its body's id, so that an earlier step's failure is written under it.
            Stage::Chord { id, members, body } => write_canvas(out, "chord", body.options.id.as_deref(), |out| {
                self.check_chords()?;
                out.key("kwargs")?;
                out.raw(|out| out.extend_from_slice(b"{}"))?;
                out.key("header")?;
                self.write_group(out, id.as_deref(), members)?;
                out.key("body")?;
                self.write_task(out, body)
            }),
        }
    }

    fn write_group<'a, S: Source<'a>>(&self, out: &mut Writer, id: Option<&str>, members: &[Flow<S>]) -> Result<()> {
        write_canvas(out, "group", id, |out| {
            out.key("tasks")?;
            out.begin_list(members.len())?;
            members.iter().try_for_each(|member| self.write_flow(out, member))?;
            out.end_list()
        })
    }

    fn write_task<'a, S: Source<'a>>(&self, out: &mut Writer, task: &Task<S>) -> Result<()> {
        let (dialect, max_depth) = (self.encoder.value_dialect(), self.encoder.limits.max_depth);
        let mut write = || {
            self.check_later_step(&task.options)?;
            out.begin_map(0)?;
            write_entry(out, "task", Scalar::Text(&task.name))?;
            out.key("args")?;
            task.write_args(out, dialect, max_depth).map_err(|error| error.within("args"))?;
            out.key("kwargs")?;
            task.write_kwargs(out, dialect, max_depth).map_err(|error| error.within("kwargs"))?;
            out.key("options")?;
            self.write_options(out, task)?;
            write_entry(out, "subtask_type", Scalar::Null)?;
            write_entry(out, "immutable", Scalar::Bool(task.options.immutable))?;
            out.end_map(0)
        };
        write().map_err(|error| task.locate(error))
    }

    /// The keyword arguments of the worker's `apply_async`.
    fn write_options<S>(&self, out: &mut Writer, task: &Task<S>) -> Result<()> {
        let options = &task.options;
        let text = |text: &Option<String>| Value::from(text.as_deref());
        let through_exchange = options.exchange.is_some() && self.encoder.transport == Transport::RabbitMq;
        let routing_key = through_exchange.then(|| options.routing_key.as_deref().unwrap_or(options.queue()));
        let mut entries = vec![
            ("task_id", text(&options.id)),
            ("queue", text(&options.queue)),
            ("exchange", options.exchange.as_deref().filter(|_| through_exchange).into()),
            ("routing_key", routing_key.into()),
            // Celery drops the exchange of a task with an empty routing key, unless it is told that it is not direct.
            ("exchange_type", (routing_key == Some("")).then_some("fanout").into()),
            ("eta", options.eta.into()),
            ("countdown", options.countdown.map(|countdown| countdown.0).into()),
            ("expires", options.expires.map_or_else(|| options.expires_in.into(), Value::from)),
            ("priority", options.priority.into()),
            ("time_limit", options.time_limit.into()),
            ("soft_time_limit", options.soft_time_limit.into()),
            ("ignore_result", options.ignore_result.into()),
            ("shadow", text(&options.shadow)),
            ("parent_id", text(&options.parent_id)),
            ("root_id", text(&options.root_id)),
            ("retries", (options.retries_so_far > 0).then_some(options.retries_so_far).into()),
            ("compression", options.compression.map(|_| "zlib").into()),
            ("group_id", task.membership.as_ref().map(|member| member.group_id.as_str()).into()),
            ("group_index", task.membership.as_ref().map(|member| member.index).into()),
        ];
        let properties = self.given_properties(options);
        entries.extend(properties.iter().filter_map(|property| option_for(&properties, property)));
        out.begin_map(0)?;
        for (key, value) in entries.iter().filter(|(_, value)| !value.is_null()) {
            out.key(key)?;
            copy(&value, out, 0)?;
        }
        if !options.headers.entries().is_empty() {
            out.key("headers")?;
            self.write_later_headers(out, &options.headers).map_err(|error| error.within("headers"))?;
        }
        for (key, signatures) in [("link", &task.links), ("link_error", &task.error_links), ("chain", &task.chain)] {
            if !signatures.is_empty() {
                out.key(key)?;
                write_list(out, signatures)?;
            }
        }
        if let Some(chord) = task.membership.as_ref().and_then(|member| member.chord.as_ref()) {
            out.key("chord")?;
            out.raw(|out| out.extend_from_slice(chord))?;
        }
        out.end_map(0)
    }

    /// On RabbitMQ the worker puts these in a field table, and fails the step before on a value that cannot go there.
    fn write_later_headers(&self, out: &mut Writer, headers: &Value) -> Result<()> {
        let max_depth = self.encoder.limits.max_depth;
        if self.encoder.transport != Transport::RabbitMq {
            out.set_dialect(self.encoder.value_dialect());
            copy(&headers, out, max_depth)?;
            out.set_dialect(Dialect::Kombu);
            return Ok(());
        }
        let table = table::encode(headers.entries(), max_depth)?;
        copy(&&table::decode(&table, max_depth)?, out, max_depth + 1)
    }
}

fn write_canvas(
    out: &mut Writer,
    kind: &str,
    id: Option<&str>,
    write_kwargs: impl FnOnce(&mut Writer) -> Result<()>,
) -> Result<()> {
    out.begin_map(0)?;
    write_entry(out, "task", Scalar::Text(&format!("celery.{kind}")))?;
    out.key("args")?;
    write_list(out, &[])?;
    out.key("kwargs")?;
    out.begin_map(0)?;
    write_kwargs(out)?;
    out.end_map(0)?;
    out.key("options")?;
    out.begin_map(0)?;
    id.map_or(Ok(()), |id| write_entry(out, "task_id", Scalar::Text(id)))?;
    out.end_map(0)?;
    write_entry(out, "subtask_type", Scalar::Text(kind))?;
    write_entry(out, "immutable", Scalar::Bool(false))?;
    out.end_map(0)
}

/// `apply_async` passes an option that it does not know on as a message property.
fn option_for(properties: &Properties<'_>, property: Property) -> Option<(&'static str, Value)> {
    let value = match (property, properties.number(property)) {
        (Property::Expiration, _) => Value::Float(properties.text(property)?.parse::<f64>().ok()? / 1000.0),
        (_, Some(number)) => Value::Int(number as i64),
        (_, None) => properties.text(property).into(),
    };
    Some((property.name(), value))
}
