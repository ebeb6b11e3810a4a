//! A lone task is copied from a stencil, and one with a `link`, even an empty one, is written in full.

use crossqueue::celery::Encoder;
use crossqueue::value::Value;

use crate::support::{Random, merged, text, value};

fn encoder(settings: &str) -> Encoder {
    let fixed = value(r#"{"transport": "redis", "fixed": {"now": "2030-01-01T00:00:00Z"}}"#);
    Encoder::from_options(&&merged(&fixed, &value(settings))).unwrap()
}

/// Gives whether the task was accepted.
fn is_the_same_both_ways(encoder: &Encoder, task: &Value) -> bool {
    let outcome = |task: &Value| {
        let encoded = encoder.encode(&task).map_err(|error| error.to_string())?;
        let steps = encoded.plan.steps.iter().map(|step| (text(&step.describe().unwrap()), step.body().to_vec()));
        Ok::<_, String>((steps.collect::<Vec<_>>(), encoded.plan.id, text(&encoded.handle.to_value())))
    };
    let in_full = outcome(&merged(task, &value(r#"{"link": []}"#)));
    assert_eq!([outcome(task), outcome(task)], [in_full.clone(), in_full.clone()], "{}", text(task));
    in_full.is_ok()
}

#[test]
fn more_kinds_of_task_than_there_are_stencils_each_get_their_own_envelope() {
    each_gets_its_own(r#"{"keyPrefix": "app:", "routes": {"routed.*": {"queue": "routed", "priority": 6}}}"#);
}

#[test]
fn more_kinds_of_task_than_there_are_stencils_each_get_their_own_headers() {
    let routes = r#"{"routed.*": {"exchange": "work", "routingKey": "a.b", "priority": 6}}"#;
    each_gets_its_own(&format!(r#"{{"transport": "rabbitmq", "routes": {routes}}}"#));
    each_gets_its_own(r#"{"transport": "rabbitmq", "backend": "rpc://", "replyTo": "answers"}"#);
}

fn each_gets_its_own(settings: &str) {
    let encoder = encoder(settings);
    let options = [
        "null",
        "{}",
        r#"{"queue": "a", "priority": 3}"#,
        r#"{"queue": "b \"é\"", "ignoreResult": true}"#,
        r#"{"timeLimit": 1.5, "softTimeLimit": 1, "compression": "zlib"}"#,
        r#"{"queue": "a", "countdown": 5}"#,
        r#"{"id": "mine", "headers": {"a": 1}}"#,
    ];
    let (mut random, mut accepted) = (Random(3), 0);
    for _ in 0..3000 {
        let name = format!("{}{}", random.pick(&["tasks.", "routed.", "\"\\订"]), random.below(40));
        let task = Value::map([
            ("task", name.into()),
            ("args", Value::list([random.value(2)])),
            ("kwargs", Value::map([("text", random.text().into())])),
            ("options", value(random.pick(&options))),
        ]);
        accepted += usize::from(is_the_same_both_ways(&encoder, &task));
    }
    assert!(accepted > 2900);
}

#[test]
fn what_is_refused_is_refused_alike() {
    let encoder = encoder("{}");
    for task in [
        r#"{"task": ""}"#,
        r#"{"task": 7}"#,
        r#"{"task": "a", "args": {"b": 1}}"#,
        r#"{"task": "a", "kwargs": [1]}"#,
        r#"{"task": "a", "options": {"queue": "unacked"}}"#,
        r#"{"task": "a", "options": {"priority": 256}}"#,
        r#"{"task": "a", "options": {"qeueu": "b"}}"#,
    ] {
        assert!(!is_the_same_both_ways(&encoder, &value(task)));
    }
}

#[test]
fn the_size_limit_falls_on_the_same_byte() {
    let task = Value::map([("task", "a".into()), ("args", Value::list(["x".repeat(1000)]))]);
    let len = encoder("{}").encode(&&task).unwrap().plan.steps[0].body().len();
    let fits = |limit| is_the_same_both_ways(&encoder(&format!(r#"{{"maxMessageBytes": {limit}}}"#)), &task);
    assert_eq!([len, len - 1].map(fits), [true, false]);
}
