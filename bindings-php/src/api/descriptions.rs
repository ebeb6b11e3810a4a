//! Tasks, workflows and jobs. They are plain readonly objects, which become the core's maps when they are sent.

use std::collections::BTreeMap;

use crossqueue::value::Limits;
use crossqueue::{Error, Result};
use ext_php_rs::types::Zval;

use crate::classes::{CANVAS, JOB, TASK};
use crate::engine::{Call, Object};
use crate::value::{Elements, is_absent, list, map, share, string};

pub struct Canvas;

impl Canvas {
    pub fn chain(call: &Call<'_>) -> Result<Zval> {
        Self::create("chain", Zval::new(), call)
    }

    pub fn group(call: &Call<'_>) -> Result<Zval> {
        Self::create("group", Zval::new(), call)
    }

    pub fn chord(call: &Call<'_>) -> Result<Zval> {
        Self::create("chord", share(call.argument("body")), call)
    }

    fn create(kind: &str, body: Zval, call: &Call<'_>) -> Result<Zval> {
        let [parts, id, queue, link, link_error, headers] =
            ["parts", "id", "queue", "link", "linkError", "headers"].map(|name| share(call.argument(name)));
        CANVAS.create([string(kind)?, parts, body, id, queue, link, link_error, headers])
    }
}

pub struct Job;

impl Job {
    pub fn of(call: &Call<'_>) -> Result<Zval> {
        let [class, properties, chain] = ["class", "properties", "chain"].map(|name| share(call.argument(name)));
        let properties = if properties.is_null() { map([])? } else { properties };
        JOB.create([string("class")?, class, properties, call.options(3)?, chain])
    }

    pub fn handler(call: &Call<'_>) -> Result<Zval> {
        Self::with_data("handler", call)
    }

    pub fn alias(call: &Call<'_>) -> Result<Zval> {
        Self::with_data("alias", call)
    }

    fn with_data(form: &str, call: &Call<'_>) -> Result<Zval> {
        let [name, data] = [form, "data"].map(|name| share(call.argument(name)));
        JOB.create([string(form)?, name, data, call.options(2)?, Zval::new()])
    }
}

/// The description of a `Task` or a `Canvas`.
pub fn work(work: &Zval) -> Result<Zval> {
    describe_work(work, Limits::DEEPEST, &mut Described::new())
}

/// The description of a `Job`.
pub fn job(job: &Zval) -> Result<Zval> {
    describe_job(job, Limits::DEEPEST, &mut Described::new())
}

/// By object id. A part that appears many times over is described once, and the core's limits then bound the whole.
type Described = BTreeMap<u32, Zval>;

type Describe = fn(&Zval, usize, &mut Described) -> Result<Zval>;

fn describe_work(work: &Zval, depth_left: usize, described: &mut Described) -> Result<Zval> {
    match Object::of(work) {
        Some(task) if TASK.is(task) => {
            let [name, args, kwargs, options @ .., link, link_error] = TASK.slots(task) else {
                unreachable!("see the stub")
            };
            // The core need not read what is not there.
            let options = match options.iter().all(is_absent) {
                true => Zval::new(),
                false => map(TASK.fields(task).skip(3).take(options.len()))?,
            };
            let mut nested = |key, works| describe_each(key, works, depth_left, described, describe_work);
            let (link, link_error) = (nested("link", link)?, nested("linkError", link_error)?);
            let absent = Zval::new();
            let [args, kwargs] = [args, kwargs]
                .map(|given| if given.array().is_some_and(|all| all.is_empty()) { &absent } else { given });
            map([
                ("task", name),
                ("args", args),
                ("kwargs", kwargs),
                ("options", &options),
                ("link", &link),
                ("linkError", &link_error),
            ])
        }
        Some(canvas) if CANVAS.is(canvas) => {
            let [kind, parts, body, id, queue, link, link_error, headers] = CANVAS.slots(canvas) else {
                unreachable!("see the stub")
            };
            let kind = kind.str().unwrap_or_default();
            let body = match body.is_object() {
                true => {
                    describe_part(body, depth_left, described, describe_work).map_err(|error| error.within("body"))?
                }
                false => Zval::new(),
            };
            let mut nested = |key, works| describe_each(key, works, depth_left, described, describe_work);
            map([
                (kind, &nested(kind, parts)?),
                ("body", &body),
                ("options", &map([("id", id), ("queue", queue), ("headers", headers)])?),
                ("link", &nested("link", link)?),
                ("linkError", &nested("linkError", link_error)?),
            ])
        }
        _ => Err(Error::input("expected a Crossqueue\\Task or a Crossqueue\\Canvas")),
    }
}

fn describe_job(job: &Zval, depth_left: usize, described: &mut Described) -> Result<Zval> {
    let job = Object::of(job).filter(|job| JOB.is(*job)).ok_or_else(|| Error::input("expected a Crossqueue\\Job"))?;
    let [form, name, data, options, chain] = JOB.slots(job) else { unreachable!("see the stub") };
    let form = form.str().unwrap_or_default();
    let chain = describe_each("chain", chain, depth_left, described, describe_job)?;
    let data_key = if form == "class" { "properties" } else { "data" };
    map([(form, name), (data_key, data), ("options", options), ("chain", &chain)])
}

/// The keys of `items` do not matter, so that the result of `array_filter` will do.
#[inline]
fn describe_each(
    key: &str,
    items: &Zval,
    depth_left: usize,
    described: &mut Described,
    describe: Describe,
) -> Result<Zval> {
    let Some(items) = items.array() else { return Ok(Zval::new()) };
    let describe = |(index, (_, item))| {
        describe_part(&share(item), depth_left, described, describe)
            .map_err(|error: Error| error.at_index(index).within(key))
    };
    list(Elements::of(items).enumerate().map(describe))
}

fn describe_part(part: &Zval, depth_left: usize, described: &mut Described, describe: Describe) -> Result<Zval> {
    let id = Object::of(part).map(|object| object.id());
    if let Some(known) = id.and_then(|id| described.get(&id)) {
        return Ok(share(known));
    }
    let description = describe(part, depth_left.checked_sub(1).ok_or_else(Limits::too_deep)?, described)?;
    described.extend(id.map(|id| (id, share(&description))));
    Ok(description)
}
