use crossqueue::laravel::Payload;
use crossqueue::message::Transport;
use crossqueue::value::Limits;
use crossqueue::{Error, ErrorKind};

use crate::support::{merged, text, value};

const SOUND: &str = r#"{"uuid": "u", "displayName": "A", "job": "A@b", "data": {}, "attempts": 0}"#;

fn fault(body: impl AsRef<[u8]>, transport: Transport) -> Option<Error> {
    Payload::parse(body, &Limits::default()).and_then(|payload| payload.validate(Some(transport))).err()
}

fn changed(change: &str) -> String {
    text(&merged(&value(SOUND), &value(change)))
}

fn object(data: &str) -> String {
    changed(&format!(r#"{{"job": "Illuminate\\Queue\\CallQueuedHandler@call", "data": {data}}}"#))
}

#[test]
fn each_payload_that_a_worker_loses_or_stops_on_is_caught() {
    let (redis, rabbitmq) = (Transport::Redis, Transport::RabbitMq);
    let with_data = |data: &str| SOUND.replace("{}", data);
    let cases = [
        ("not json".into(), redis, None, "destroy"),
        (with_data(r#""\ud800""#), redis, None, "destroy"),
        (with_data(&format!("{}{}", "[".repeat(512), "]".repeat(512))), redis, None, "destroy"),
        (with_data("[1e400]"), redis, Some("data[0]"), "destroy"),
        (changed(r#"{"job": null}"#), rabbitmq, Some("job"), "destroy"),
        (changed(r#"{"attempts": null}"#), redis, Some("attempts"), "destroy"),
        (changed(r#"{"uuid": null}"#), rabbitmq, Some("uuid"), "never reach failed_jobs"),
        (changed(r#"{"displayName": null}"#), redis, Some("displayName"), "Horizon"),
        (SOUND.replace("data", "other"), redis, Some("data"), "fail without running"),
        (changed(r#"{"backoff": [1, 5]}"#), redis, Some("backoff"), "stay reserved"),
        (changed(r#"{"maxTries": "0"}"#), redis, Some("maxTries"), "fail without running"),
        (changed(r#"{"timeout": "abc"}"#), redis, Some("timeout"), "stay reserved"),
        (with_data(r#"{"command": "reboot"}"#), redis, Some("data.command"), "queue:retry would abort"),
        (with_data(r#"{"id": 123456789012345}"#), redis, Some("data.id"), "not get the number"),
        (with_data("[18446744073709551615]"), rabbitmq, Some("data[0]"), "not get the number"),
        (
            changed(r#"{"illuminate:log:context": {"data": {"trace": "abc"}}}"#),
            redis,
            Some("illuminate:log:context.data.trace"),
            "fail without running",
        ),
        (object(r#"{"command": "O:2:\"A\":0:{}"}"#), redis, Some("data.command"), "fail without running"),
        (object(r#"{"command": "neither"}"#), redis, Some("data.command"), "fail without running"),
        (object(r#"{"command": "O:1:\"A\":0:{}"}"#), rabbitmq, Some("data.commandName"), "could not release"),
        (
            object(r#"{"command": "O:1:\"A\":0:{}", "commandName": "a.b"}"#),
            redis,
            Some("data.commandName"),
            "timed out",
        ),
    ];
    for (body, transport, path, consequence) in cases {
        let error = fault(body.as_str(), transport).unwrap_or_else(|| panic!("{body} passed"));
        assert_eq!((error.kind(), error.path()), (ErrorKind::InvalidMessage, path), "{body}");
        assert!(error.consequence().unwrap().contains(consequence), "{body}: {error}");
    }
    assert!(fault(b"{\"job\":\"\xff\"}", redis).unwrap().consequence().unwrap().contains("destroy"));
}

#[test]
fn what_only_redis_loses_passes_for_rabbitmq() {
    assert!(fault(SOUND, Transport::Redis).is_none());
    assert!(fault(changed(r#"{"attempts": null, "data": [123456789012345]}"#), Transport::RabbitMq).is_none());
}
