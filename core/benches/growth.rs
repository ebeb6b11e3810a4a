//! Prints the time and memory that each codec takes for a byte of message, at three sizes. Linear growth is a flat row.
#![allow(clippy::unwrap_used)]

#[path = "../tests/support/memory.rs"]
mod memory;
#[path = "../tests/support/mod.rs"]
mod support;

use std::time::Instant;

use crossqueue::message::Plan;
use crossqueue::value::Value;
use crossqueue::value::json::{Dialect, Writer};
use crossqueue::{Envelope, Part, celery, laravel};

use crate::support::{text, value};

const SIZES: [usize; 3] = [100 << 10, 1 << 20, 10 << 20];

type Make = fn(usize) -> Value;

/// Data that is about `bytes` long as JSON, in shapes that are hard on a parser or a writer.
const SHAPES: [(&str, Make); 5] = [
    ("escapes", |bytes| "\"\n\0".repeat(bytes / 10).into()),
    ("one-digit numbers", |bytes| Value::list((0..bytes / 2).map(|n| (n % 10) as i64))),
    ("one wide map", |bytes| Value::map((0..bytes / 14).map(|n| (format!("k{n:08}"), 1.into())))),
    ("190 levels", |bytes| {
        let deep = (0..190).fold(Value::Null, |inner, _| Value::map([("a", inner)]));
        Value::List(vec![deep; bytes / 1145])
    }),
    ("almost typed", |bytes| Value::List(vec![value(r#"{"__type__": 1, "__value__": 1, "x": 1}"#); bytes / 35])),
];

/// Nanoseconds and bytes of memory for each of `bytes`, at best.
fn cost<T>(bytes: usize, work: impl Fn() -> T) -> String {
    let run = |_| {
        let start = Instant::now();
        let (_, peak) = memory::peak_of(&work);
        (start.elapsed(), peak)
    };
    let (time, peak) = (0..5).map(run).min().unwrap();
    format!("{:.1} ns, {:.1} B", time.as_nanos() as f64 / bytes as f64, peak as f64 / bytes as f64)
}

fn main() {
    let tasks = celery::Encoder::from_options(&&value(r#"{"transport": "redis"}"#)).unwrap();
    let jobs = laravel::Encoder::from_options(&&value(r#"{"transport": "redis", "prefix": "p"}"#)).unwrap();
    let encode = |work: &Value| -> Plan {
        if work.get("task").is_some() { tasks.encode(&work).unwrap().plan } else { jobs.encode(&work).unwrap() }
    };
    let decode = |body: &[u8]| {
        let envelope = Envelope::validate(body, &&Value::Null).unwrap();
        envelope.copy_part(Part::Data, &mut Writer::new(Dialect::Plain, usize::MAX)).unwrap();
    };

    println!("\n| For each byte | 0.1 MiB | 1 MiB | 10 MiB |\n|---|---|---|---|");
    for (form, data_key) in [("task", "kwargs"), ("class", "properties"), ("alias", "data")] {
        for (shape, make) in SHAPES {
            let work = |size| Value::map([(form, "A".into()), (data_key, Value::map([("x", make(size))]))]);
            // Each form wraps its data differently, and it is the message that has the size.
            let wrapped = encode(&work(SIZES[0])).steps[0].body().len();
            let costs = SIZES.map(|size| {
                let work = work(size * SIZES[0] / wrapped);
                let plan = encode(&work);
                let body = plan.steps[0].body();
                (cost(body.len(), || encode(&work)), cost(body.len(), || decode(body)))
            });
            let (encoding, decoding): (Vec<_>, Vec<_>) = costs.into_iter().unzip();
            println!("| Encode {form}: {shape} | {} |", encoding.join(" | "));
            println!("| Validate and decode {form}: {shape} | {} |", decoding.join(" | "));
        }
    }

    let task = value(r#"{"task": "tasks.add", "args": [1, 2]}"#);
    for kind in ["group", "chain"] {
        let costs = SIZES.map(|size| {
            let work = Value::map([(kind, Value::List(vec![task.clone(); size / 200]))]);
            cost(text(&work).len(), || tasks.encode(&&work).unwrap())
        });
        println!("| Encode a {kind} of small tasks | {} |", costs.join(" | "));
    }
}
