//! From the description of a task or workflow to the plan that starts it.

mod delivery;
mod description;
mod flow;
mod kombu;
mod protocol;
mod resume;
mod signature;
mod stencil;
mod task;

use std::borrow::Cow;
use std::cell::Cell;
use std::time::Duration;

use serde::Deserialize;

use self::description::Parts;
use self::flow::{Flow, Stage};
use self::stencil::Stencils;
use self::task::{Json, Membership, Task};
use super::handle::{Handle, Shape};
use super::{Backend, Settings};
use crate::message::{Context, Declaration, Plan, Step, Transport};
use crate::value::json::{self, Dialect};
use crate::value::options::OptionMap;
use crate::value::{Limits, Source, Value};
use crate::{Error, ErrorKind, Result};

pub(super) use kombu::envelope;
pub(super) use resume::signatures;

/// Encodes tasks and workflows for one kind of broker. It does no I/O, and can be shared between threads.
pub struct Encoder {
    transport: Transport,
    settings: Settings,
    limits: Limits,
    /// The default `origin` header, and the process that it names.
    origin: (u32, String),
    stencils: Box<Stencils>,
}

/// A task or workflow, ready to send.
pub struct Encoded {
    /// What to do on the backend and the broker.
    pub plan: Plan,
    /// Where its results will be.
    pub handle: Handle,
}

impl Encoder {
    /// An encoder for workers on `transport`.
    pub fn new(transport: Transport, settings: Settings, limits: Limits) -> Result<Self> {
        settings.check(transport)?;
        let process_id = Context::new(settings.fixed).process_id();
        let host = match settings.fixed {
            Some(_) => "localhost".into(),
            None => gethostname::gethostname().to_string_lossy().into_owned(),
        };
        let origin = (process_id, format!("gen{process_id}@{host}"));
        Ok(Self { transport, settings, limits, origin, stencils: Box::default() })
    }

    /// An encoder from one map that holds `transport`, the [`Settings`] and the [`Limits`].
    pub fn from_options<'a>(options: &impl Source<'a>) -> Result<Self> {
        #[derive(Deserialize)]
        struct Target {
            transport: Transport,
        }
        let read = || {
            let mut options = OptionMap::new(options)?;
            let (Target { transport }, settings, limits) = (options.take()?, options.take()?, options.take()?);
            options.finish()?;
            Self::new(transport, settings, limits)
        };
        read().map_err(|error| error.with_kind(ErrorKind::Configuration))
    }

    /// The kind of broker.
    pub fn transport(&self) -> Transport {
        self.transport
    }

    /// The settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The limits.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Encodes a description of work, which is one of these maps:
    ///
    /// - `{task: name, args: [..], kwargs: {..}}`
    /// - `{chain: [work]}`
    /// - `{group: [work]}`
    /// - `{chord: [work], body: work}`
    ///
    /// Each may also have `options`, and lists of work under `link` and `linkError`.
    /// Whatever a worker could not run as described is refused, with its path.
    pub fn encode<'a>(&self, work: &impl Source<'a>) -> Result<Encoded> {
        self.encode_replying_to(work, self.settings.reply_to.as_deref())
    }

    /// As [`Self::encode`], with `rpc://` results going to the queue `reply_to`.
    pub fn encode_replying_to<'a>(&self, work: &impl Source<'a>, reply_to: Option<&str>) -> Result<Encoded> {
        let (mut encoding, parts) = (Encoding { reply_to, ..self.begin() }, Parts::of(work)?);
        if let Some(encoded) = encoding.through_stencil(&parts) {
            return encoded;
        }
        let (flow, shape) = encoding.read(parts)?;
        encoding.start(flow, None)?;
        encoding.save_groups(&shape)?;
        let handle = Handle::whole(shape);
        Ok(Encoded { plan: Plan { id: handle.id().into(), steps: encoding.finish() }, handle })
    }

    pub(super) fn begin(&self) -> Encoding<'_> {
        let (context, longest_wait) = (Context::new(self.settings.fixed), Duration::ZERO);
        Encoding {
            encoder: self,
            context,
            reply_to: None,
            stores: Vec::new(),
            sends: Vec::new(),
            declared: None,
            spent: Cell::new(0),
            longest_wait,
        }
    }

    /// Who workers are told sent a task. A forked child names itself.
    fn origin(&self, process_id: u32) -> Cow<'_, str> {
        match (&self.settings.origin, &self.origin) {
            (Some(given), _) => given.into(),
            (None, (named, origin)) if *named == process_id => origin.into(),
            (None, (named, origin)) => origin.replacen(&named.to_string(), &process_id.to_string(), 1).into(),
        }
    }

    fn value_dialect(&self) -> Dialect {
        if self.settings.plain_values { Dialect::KombuPlain } else { Dialect::Kombu }
    }
}

/// One encoding under way.
pub(super) struct Encoding<'e> {
    encoder: &'e Encoder,
    pub context: Context,
    reply_to: Option<&'e str>,
    stores: Vec<Step>,
    sends: Vec<Step>,
    declared: Option<Declaration>,
    spent: Cell<usize>,
    /// The sum of the etas so far, which the workflow's backend keys have to outlive.
    longest_wait: Duration,
}

impl Encoding<'_> {
    pub fn finish(mut self) -> Vec<Step> {
        if self.stores.is_empty() {
            return self.sends;
        }
        self.stores.append(&mut self.sends);
        self.stores
    }

    /// Bounds a workflow, which is held whole until it is sent, and can name the same part any number of times.
    fn spend(&self, bytes: usize) -> Result<()> {
        let most = self.encoder.limits.max_message_bytes.max(1 << 20).saturating_mul(16);
        self.spent.set(self.spent.get() + bytes);
        if self.spent.get() <= most {
            return Ok(());
        }
        Err(Error::input(format!("the workflow is over {most} bytes; send it in parts, or raise maxMessageBytes")))
    }

    /// Sends the tasks that `flow` starts with; they carry the rest. `input` is the result of the step before it.
    fn start<'a, S: Source<'a>>(&mut self, flow: Flow<S>, input: Option<&Json>) -> Result<()> {
        let mut stages = flow.into_stages();
        let Some(mut first) = stages.next() else { return Ok(()) };
        let mut rest = Vec::with_capacity(stages.len());
        for stage in stages.rev() {
            rest.push(self.stage_signature(&stage)?);
        }
        match first {
            Stage::Task(ref mut task) => {
                (task.input, task.chain) = (input.cloned(), rest);
                self.send(task)
            }
            Stage::Group { id, members, .. } => self.start_members(members, id, None, input),
            Stage::Chord { members, body, .. } if members.is_empty() => {
                self.check_chords()?;
                self.send(&Task { input: Some(Json::from(&b"[]"[..])), chain: rest, ..body })
            }
            Stage::Chord { id, members, body } => {
                self.check_chords()?;
                let id = id.unwrap_or_else(|| self.context.id());
                // Without this count the members run and the body silently never does.
                self.store(self.encoder.settings.group_key(&id) + ".s", members.len().to_string().into_bytes());
                let body = self.task_signature(&Task { chain: rest, ..body })?;
                self.start_members(members, Some(id), Some(body), input)
            }
        }
    }

    fn start_members<'a, S: Source<'a>>(
        &mut self,
        members: Vec<Flow<S>>,
        group_id: Option<String>,
        chord: Option<Json>,
        input: Option<&Json>,
    ) -> Result<()> {
        let group_id = group_id.unwrap_or_else(|| self.context.id());
        for (index, mut member) in (0..).zip(members) {
            if let Some(last) = member.last_task() {
                last.membership = Some(Membership { group_id: group_id.clone(), index, chord: chord.clone() });
            }
            self.start(member, input)?;
        }
        Ok(())
    }

    fn check_chords(&self) -> Result<()> {
        let why = match self.encoder.settings.backend {
            Some(Backend::Redis(_)) => return Ok(()),
            Some(Backend::Rpc) => "rpc:// cannot tell when a group has finished",
            None => "no backend is set",
        };
        Err(Error::configuration(format!("a chord, or a step or link after a group, needs a Redis backend: {why}")))
    }

    /// Saves each group as Python's `GroupResult.save` would.
    fn save_groups(&mut self, shape: &Shape) -> Result<()> {
        if let (Shape::Group { id, .. }, true) = (shape, self.encoder.settings.has_redis_backend()) {
            let saved = Value::map([("result", shape.to_result_tuple())]);
            let limits = Limits { max_depth: Limits::DEEPEST, ..self.encoder.limits };
            self.store(self.encoder.settings.group_key(id), json::to_vec(&&saved, Dialect::Plain, &limits)?);
        }
        shape.parts().iter().try_for_each(|part| self.save_groups(part))
    }

    pub fn store(&mut self, key: String, body: Vec<u8>) {
        let time_to_live = self.encoder.settings.result_lifetime(self.longest_wait);
        self.stores.push(Step::Store { key, body: body.into(), time_to_live });
    }
}
