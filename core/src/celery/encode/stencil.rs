//! Lone tasks that have the same name and options differ only in their arguments and ids. The rest of their Redis
//! envelope, or of their RabbitMQ headers, is checked and written once, by the usual code, and then copied.

use std::hash::BuildHasher;

use once_cell::race::OnceBox;
use rustc_hash::FxBuildHasher;
use uuid::Uuid;

use super::description::Parts;
use super::protocol::Content;
use super::task::{Task, TaskOptions};
use super::{Encoded, Encoding, delivery};
use crate::Result;
use crate::celery::handle::Handle;
use crate::message::{Context, Plan, Transport, table};
use crate::value::json::{Dialect, Writer, write_string};
use crate::value::{Source, View, base64, copy};

/// The options that depend on no clock, and that do not differ from one task to the next as ids and headers do.
const STEADY_OPTIONS: [&str; 6] = ["queue", "priority", "ignoreResult", "timeLimit", "softTimeLimit", "compression"];

const SLOTS: usize = 256;
const SLOTS_TRIED: usize = 4;

/// A slot is filled once, so threads share them with no lock. A task that finds no room is written in full.
pub(super) struct Stencils([OnceBox<Stencil>; SLOTS]);

impl Default for Stencils {
    fn default() -> Self {
        Self([const { OnceBox::new() }; _])
    }
}

struct Stencil {
    /// The name and options that it is for.
    subject: Vec<u8>,
    /// The `origin` header names it.
    process_id: u32,
    /// Its `id` is the trial's, and says only that a reply is wanted.
    options: TaskOptions,
    /// Only on Redis.
    list_key: Option<String>,
    /// Fixed bytes, and what follows each piece of them.
    pieces: Vec<(Box<[u8]>, Gap)>,
    end: Box<[u8]>,
    /// About how long it is, without the body and the arguments that it shows.
    fixed_len: usize,
}

#[derive(Clone, Copy)]
enum Gap {
    Body,
    Id,
    ArgsShown,
    KwargsShown,
    DeliveryTag,
}

impl<'e> Encoding<'e> {
    /// Encodes `parts` if a stencil suits them.
    #[inline]
    pub(super) fn through_stencil<'a, S: Source<'a>>(&mut self, parts: &Parts<S>) -> Option<Result<Encoded>> {
        match (self.encoder.transport, self.reply_to) {
            (Transport::RabbitMq, _) | (Transport::Redis, None) => {}
            _ => return None,
        }
        let stencil = self.stencil(parts.lone_task()?, parts.options.as_ref())?;
        let task = Task {
            args: parts.args.clone(),
            kwargs: parts.kwargs.clone(),
            ..Task::new(String::new(), &stencil.options)
        };
        Some(self.print(stencil, &task))
    }

    fn stencil<'a, S: Source<'a>>(&self, name: &S, options: Option<&S>) -> Option<&'e Stencil> {
        let (subject, process_id) = (subject(name, options)?, self.context.process_id());
        let first = FxBuildHasher.hash_one((&subject, process_id)) as usize;
        for slot in (0..SLOTS_TRIED).map(|tried| &self.encoder.stencils.0[first.wrapping_add(tried) % SLOTS]) {
            // What is refused here is refused again on the usual way, which reports it.
            let stencil = slot.get_or_try_init(|| self.cut(name, options, &subject).ok_or(())).ok()?;
            if stencil.subject == subject && stencil.process_id == process_id {
                return Some(stencil);
            }
        }
        None
    }

    /// Writes a task with a random mark in each gap, and splits it at the marks.
    #[cold]
    fn cut<'a, S: Source<'a>>(&self, name: &S, options: Option<&S>, subject: &[u8]) -> Option<Box<Stencil>> {
        let (mut trial, mut random) = (self.encoder.begin(), Context::new(None));
        let [body, id, args, kwargs, delivery_tag] = std::array::from_fn(|_| random.id());
        let task = trial.task_alone(name, options.cloned()).ok()?;
        let mut content = trial.content(&task, &id).ok()?;
        (content.body, content.args_shown, content.kwargs_shown) =
            (body.into(), args.parse().ok()?, kwargs.parse().ok()?);
        let (list_key, written) = match self.encoder.transport {
            Transport::RabbitMq => (None, trial.header_table(&task, &content).ok()?),
            _ => (Some(trial.list_key(&task.options).ok()?), trial.envelope(&task, &content, &delivery_tag).ok()?),
        };
        let mut stencil = Stencil {
            subject: subject.into(),
            process_id: self.context.process_id(),
            options: *task.options,
            list_key,
            pieces: Vec::new(),
            end: Box::default(),
            fixed_len: written.len(),
        };
        let marks = [Gap::Body, Gap::Id, Gap::ArgsShown, Gap::KwargsShown, Gap::DeliveryTag].map(|gap| {
            let mut mark = Vec::new();
            stencil.fill(gap, &content, &delivery_tag, &mut mark);
            (mark, gap)
        });
        let mut rest = &written[..];
        while let Some((at, (mark, gap))) =
            (0..rest.len()).find_map(|at| Some((at, marks.iter().find(|(mark, _)| rest[at..].starts_with(mark))?)))
        {
            stencil.pieces.push((rest[..at].into(), *gap));
            rest = &rest[at + mark.len()..];
        }
        Some(Box::new(Stencil { end: rest.into(), ..stencil }))
    }

    fn print<'a, S: Source<'a>>(&mut self, stencil: &Stencil, task: &Task<S, &TaskOptions>) -> Result<Encoded> {
        let id = self.context.id();
        let content = self.content(task, &id)?;
        let steps = match &stencil.list_key {
            Some(list_key) => {
                let envelope = stencil.print(&content, self.context.id_in(&mut Uuid::encode_buffer()));
                self.encoder.limits.check_message(envelope.len())?;
                vec![delivery::push(list_key.clone(), envelope)]
            }
            None => {
                self.publish(&stencil.options, &content, &table::measured(stencil.print(&content, "")))?;
                std::mem::take(&mut self.sends)
            }
        };
        drop(content);
        Ok(Encoded { handle: Handle::whole(stencil.options.shape(&id)), plan: Plan { id, steps } })
    }
}

impl Stencil {
    fn print(&self, content: &Content<'_>, delivery_tag: &str) -> Vec<u8> {
        let body_len = self.list_key.as_ref().map_or(0, |_| base64::encoded_len(content.body.len()));
        let mut out =
            Vec::with_capacity(self.fixed_len + body_len + content.args_shown.len() + content.kwargs_shown.len());
        for (piece, gap) in &self.pieces {
            out.extend_from_slice(piece);
            self.fill(*gap, content, delivery_tag, &mut out);
        }
        out.extend_from_slice(&self.end);
        out
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn fill(&self, gap: Gap, content: &Content<'_>, delivery_tag: &str, out: &mut Vec<u8>) {
        const ID_LEN: usize = uuid::fmt::Hyphenated::LENGTH;
        let mut show = |text| {
            if self.list_key.is_some() {
                write_string(text, out)
            } else {
                table::append_long_string(text.as_bytes(), out)
            }
        };
        match gap {
            Gap::ArgsShown => show(&content.args_shown),
            Gap::KwargsShown => show(&content.kwargs_shown),
            Gap::Body => base64::append(&content.body, out),
            Gap::Id => out.extend_from_slice(&content.id.as_bytes()[..ID_LEN]),
            Gap::DeliveryTag => out.extend_from_slice(&delivery_tag.as_bytes()[..ID_LEN]),
        }
    }
}

/// A task's name and options as text, unless they are long or an option is not steady.
#[inline]
fn subject<'a, S: Source<'a>>(name: &S, options: Option<&S>) -> Option<Vec<u8>> {
    const LONGEST: usize = 1024;
    let mut out = Writer::with_buffer(Vec::with_capacity(256), Dialect::Kombu, LONGEST);
    copy(name, &mut out, 0).ok()?;
    if let Some(options) = options {
        let View::Map(mut entries) = options.view().ok()? else { return None };
        if !entries.all(|(key, _)| STEADY_OPTIONS.iter().any(|steady| key.is(steady))) {
            return None;
        }
        copy(options, &mut out, 1).ok()?;
    }
    Some(out.finish())
}
