//! Lone tasks for Redis that have the same name and options differ only in their arguments and ids. The rest of their
//! envelope is checked and written once, by the usual code, and then copied.

use std::hash::BuildHasher;

use once_cell::race::OnceBox;
use rustc_hash::FxBuildHasher;
use uuid::Uuid;

use super::description::Parts;
use super::task::{Task, TaskOptions};
use super::{Encoded, Encoding, delivery};
use crate::Result;
use crate::celery::handle::Handle;
use crate::message::{Context, Plan, Transport};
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
    options: TaskOptions,
    list_key: String,
    /// The envelope, as fixed text and what follows each piece of it.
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
        if self.encoder.transport != Transport::Redis || self.reply_to.is_some() {
            return None;
        }
        let stencil = self.stencil(parts.lone_task()?, parts.options.as_ref())?;
        let task = Task {
            args: parts.args.clone(),
            kwargs: parts.kwargs.clone(),
            ..Task::new(String::new(), &stencil.options)
        };
        Some(self.fill(stencil, &task))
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

    /// Writes an envelope with a random mark in each gap, and splits it at the marks.
    #[cold]
    fn cut<'a, S: Source<'a>>(&self, name: &S, options: Option<&S>, subject: &[u8]) -> Option<Box<Stencil>> {
        let (mut trial, mut random) = (self.encoder.begin(), Context::new(None));
        let [body, id, args, kwargs, delivery_tag] = std::array::from_fn(|_| random.id());
        let mut task = trial.task_alone(name, options.cloned()).ok()?;
        task.options.id = None;
        let mut content = trial.content(&task).ok()?;
        (content.body, content.id) = (body.clone().into(), id.clone().into());
        (content.args_shown, content.kwargs_shown) = (args.parse().ok()?, kwargs.parse().ok()?);
        let list_key = trial.list_key(&task.options).ok()?;
        let envelope = String::from_utf8(trial.envelope(&task, &content, &delivery_tag).ok()?).ok()?;
        drop(content);

        // The gaps for text take in the quotes around it.
        let marks = [
            (base64::encode(body.as_bytes()), Gap::Body),
            (id, Gap::Id),
            (format!("\"{args}\""), Gap::ArgsShown),
            (format!("\"{kwargs}\""), Gap::KwargsShown),
            (delivery_tag, Gap::DeliveryTag),
        ];
        let (mut pieces, mut rest) = (Vec::<(Box<[u8]>, Gap)>::new(), &*envelope);
        while let Some(((before, after), gap)) = marks
            .iter()
            .filter_map(|(mark, gap)| Some((rest.split_once(mark)?, *gap)))
            .min_by_key(|((before, _), _)| before.len())
        {
            pieces.push((before.as_bytes().into(), gap));
            rest = after;
        }
        Some(Box::new(Stencil {
            subject: subject.into(),
            process_id: self.context.process_id(),
            options: *task.options,
            list_key,
            pieces,
            end: rest.as_bytes().into(),
            fixed_len: envelope.len(),
        }))
    }

    fn fill<'a, S: Source<'a>>(&mut self, stencil: &Stencil, task: &Task<S, &TaskOptions>) -> Result<Encoded> {
        const ID_LEN: usize = uuid::fmt::Hyphenated::LENGTH;
        let mut content = self.content(task)?;
        let (id, mut buffer) = (std::mem::take(&mut content.id).into_owned(), Uuid::encode_buffer());
        let delivery_tag = self.context.id_in(&mut buffer);
        let shown_len = content.args_shown.len() + content.kwargs_shown.len();
        let mut out = Vec::with_capacity(stencil.fixed_len + base64::encoded_len(content.body.len()) + shown_len);
        for (piece, gap) in &stencil.pieces {
            out.extend_from_slice(piece);
            match gap {
                Gap::Body => base64::append(&content.body, &mut out),
                Gap::Id => out.extend_from_slice(&id.as_bytes()[..ID_LEN]),
                Gap::ArgsShown => write_string(&content.args_shown, &mut out),
                Gap::KwargsShown => write_string(&content.kwargs_shown, &mut out),
                Gap::DeliveryTag => out.extend_from_slice(&delivery_tag.as_bytes()[..ID_LEN]),
            }
        }
        out.extend_from_slice(&stencil.end);
        self.encoder.limits.check_message(out.len())?;
        let handle = Handle::whole(stencil.options.shape(&id));
        Ok(Encoded { plan: Plan { id, steps: vec![delivery::push(stencil.list_key.clone(), out)] }, handle })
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
