//! Input past the limits is refused, in bounded memory.
#![allow(clippy::unwrap_used)]

#[path = "../support/memory.rs"]
mod memory;
#[path = "../support/mod.rs"]
mod support;

use std::io::Write;
use std::iter::{Copied, RepeatN, repeat_n};

use crossqueue::value::{Key, ObjectKind, Scalar, Source, Value, View};
use crossqueue::{Envelope, Part, Result, celery, laravel};

use crate::support::{merged, value};

fn assert_refused<T>(cause: &str, most_mib: usize, work: impl FnOnce() -> Result<T>) {
    let (error, peak) = memory::peak_of(|| work().err());
    let error = error.unwrap_or_else(|| panic!("accepted, in place of: {cause}"));
    assert!(error.message().contains(cause), "{error}");
    assert!(error.to_string().len() < 500, "{error}");
    assert!(peak >> 20 < most_mib, "held {} MiB before: {error}", peak >> 20);
}

/// A value as Java and PHP can have it, in which one part appears many times over.
#[derive(Clone, Copy)]
enum Shared<'a> {
    Text(&'a str),
    Map(&'a [(Key<'a>, Shared<'a>)]),
    /// A list that holds one value this many times.
    Times(usize, &'a Shared<'a>),
    Collection(&'a Shared<'a>),
    /// A list that holds itself.
    Cycle,
}

impl<'a> Source<'a> for Shared<'a> {
    type Items = RepeatN<Self>;
    type Entries = Copied<std::slice::Iter<'a, (Key<'a>, Self)>>;

    fn view(&self) -> Result<View<'a, Self>> {
        Ok(match *self {
            Self::Text(text) => View::Scalar(Scalar::Text(text)),
            Self::Map(entries) => View::Map(entries.iter().copied()),
            Self::Times(count, item) => View::List(repeat_n(*item, count)),
            Self::Collection(items) => View::Object(ObjectKind::Collection, *items),
            Self::Cycle => View::List(repeat_n(Self::Cycle, 1)),
        })
    }
}

fn map<const N: usize>(entries: [(&'static str, Shared<'static>); N]) -> Shared<'static> {
    Shared::Map(entries.map(|(key, value)| (Key::Text(key), value)).to_vec().leak())
}

/// A thousand times a thousand times… of `leaf`, each level passed through `wrap`.
fn multiplied(leaf: Shared<'static>, wrap: impl Fn(Shared<'static>) -> Shared<'static>) -> Shared<'static> {
    (0..6).fold(leaf, |inner, _| wrap(Shared::Times(1000, Box::leak(Box::new(inner)))))
}

fn encode_task(work: Shared<'_>) -> Result<celery::Encoded> {
    celery::Encoder::from_options(&&value(r#"{"transport": "redis", "maxMessageBytes": 1000000}"#))?.encode(&work)
}

fn encode_job(job: Shared<'_>) -> Result<crossqueue::message::Plan> {
    laravel::Encoder::from_options(&&value(r#"{"transport": "rabbitmq", "maxMessageBytes": 1000000}"#))?.encode(&job)
}

const NAME: Shared<'static> = Shared::Text("A");

#[test]
fn a_cycle_or_a_value_that_multiplies_is_refused_wherever_it_is() {
    let text = Shared::Text("a hundred bytes ".repeat(6).leak());
    for (hostile, cause) in [(Shared::Cycle, "contains itself"), (multiplied(text, |list| list), "bytes")] {
        let named = map([("x", hostile)]);
        for part in [("kwargs", named), ("options", map([("headers", named)]))] {
            assert_refused(cause, 128, || encode_task(map([("task", NAME), part])));
        }
        for form in [
            [("class", NAME), ("properties", named)],
            [("handler", NAME), ("data", named)],
            [("alias", NAME), ("data", named)],
        ] {
            assert_refused(cause, 128, || encode_job(map(form)));
        }
    }
    let collections = map([("x", multiplied(text, |list| Shared::Collection(Box::leak(Box::new(list)))))]);
    assert_refused("bytes", 128, || encode_job(map([("class", NAME), ("properties", collections)])));
    assert_refused("bytes", 128, || encode_task(map([("task", NAME), ("options", collections)])));
}

#[test]
fn a_workflow_or_chain_that_multiplies_is_refused() {
    let groups = multiplied(map([("task", NAME)]), |members| map([("group", members)]));
    assert_refused("the workflow is over", 64, || encode_task(groups));
    let chains = multiplied(map([("class", NAME)]), |jobs| map([("class", NAME), ("chain", jobs)]));
    assert_refused("bytes", 16, || encode_job(chains));
}

#[test]
fn a_message_that_expands_is_refused() {
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    (0..200).for_each(|_| zlib.write_all(&[b' '; 1 << 20]).unwrap());
    let compressed = value(r#"{"headers": {"task": "t", "compression": "application/x-gzip"}}"#);
    assert_refused("after decompression", 160, || Envelope::decode(&zlib.finish().unwrap(), &&compressed));

    // Each array refers twice to the one before it.
    let doubling: String = (2..60).map(|n| format!("i:{n};a:2:{{i:0;R:{n};i:1;R:{n};}}")).collect();
    let command = format!(r#"O:1:"A":59:{{i:1;a:0:{{}}{doubling}}}"#);
    let job = value(r#"{"job": "Illuminate\\Queue\\CallQueuedHandler@call"}"#);
    let job = support::text(&merged(&job, &Value::map([("data", Value::map([("command", command.into())]))])));
    let envelope = Envelope::decode(job.as_bytes(), &&Value::Null).unwrap();
    assert_refused("expand", 160, || Value::build(|sink| envelope.copy_part(Part::Data, sink)));
}

#[test]
fn a_message_that_is_too_deep_too_long_or_too_large_is_refused() {
    let payload = |data: String| [r#"{"job": "A", "data": "#, &data, "}"].concat();
    let job = |data| Envelope::decode(payload(data).as_bytes(), &&Value::Null);
    assert_refused("nested too deeply", 40, || job("[".repeat(10 << 20)));
    assert_refused("4300 digits", 40, || job("9".repeat(10 << 20)));
    assert_refused("over 16777216 bytes", 80, || job(" ".repeat(17 << 20)));
}
