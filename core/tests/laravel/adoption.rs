use crossqueue::laravel::inbox::{Action, Adopted, Amendment, Original, Policy};
use crossqueue::message::Message;
use crossqueue::value::{Value, options};

use crate::support::{merged, project_path, text, value};
use crate::{APP_KEY, RABBITMQ, body, encode};

fn policy(rules: &str) -> Policy {
    options::from_value(merged(&Value::map([("appKeys", Value::list([APP_KEY]))]), &value(rules))).unwrap()
}

fn adopt(policy: &Policy, body: impl Into<Vec<u8>>) -> Adopted {
    policy.adopt("q", Original { message: Message::bare(body.into()), exchange: Vec::new(), routing_key: Vec::new() })
}

fn data(job: &Adopted) -> Value {
    Value::build(|sink| job.copy_data(sink)).unwrap()
}

/// Rows of `failed_jobs` that real workers wrote. Never change or remove one: users' tables hold the like.
fn stored(name: &str) -> String {
    std::fs::read_to_string(project_path(&format!("core/tests/laravel/envelopes/{name}.json"))).unwrap()
}

#[test]
fn the_envelopes_of_version_1_open() {
    let policy =
        policy(r#"{"routes": {"orders.import": "A"}, "allow": "App\\*", "queues": {"q": {"fallback": "B@c"}}}"#);
    let open = |name: &str| {
        let envelope = stored(&format!("version-1-{name}"));
        let job = adopt(&policy, envelope.as_str());
        assert_eq!(value(&envelope).get("uuid"), Some(&job.uuid().into()));
        assert_eq!(job.original().routing_key, b"orders-fixture");
        job
    };

    let handler = open("handler");
    assert_eq!((handler.action(), handler.attempt()), (&Action::Call(r"App\Jobs\Gateway\Mirror@handle".into()), 2));
    assert_eq!(text(&data(&handler)), r#"{"text":"订单","id":9223372036854775807,"failTimes":1}"#);
    assert_eq!(text(&handler.headers().unwrap()), r#"{"trace":"abc"}"#);
    assert_eq!(
        text(&handler.properties().unwrap()),
        r#"{"content_type":"application/json","delivery_mode":2,"reply_to":"replies","user_id":"guest"}"#
    );

    let bytes = open("bytes");
    assert_eq!((bytes.action(), data(&bytes)), (&Action::Call("B@c".into()), Value::Bytes(vec![0xff, 0, 0xfe])));

    let task = open("task");
    assert_eq!((task.action(), task.attempt()), (&Action::Construct("A".into()), 4));
    assert_eq!((task.task().unwrap().id(), text(&data(&task)).as_str()), (Some("task-1"), r#"{"0":7,"fail_times":9}"#));

    assert_eq!(open("object").action(), &Action::Unserialize);
}

#[test]
fn an_envelope_of_a_later_version_fails_whole() {
    let later = stored("version-1-handler").replace(r#""version":1"#, r#""version":2"#);
    let policy = policy(r#"{"allow": "*"}"#);
    let job = adopt(&policy, later.as_str());
    assert!(job.action().parts().1.contains("later release"));
    let kept = value(std::str::from_utf8(&job.attempted(&policy, &Amendment::default()).unwrap()).unwrap());
    assert_eq!(kept.get("data").unwrap().get("body"), Some(&later.into()));
}

#[test]
fn an_edited_envelope_reaches_nothing_more_and_loses_its_user_id() {
    let policy = policy(r#"{"allow": "App\\Jobs\\Gateway\\*@handle"}"#);
    let renamed = adopt(&policy, stored("version-1-handler").replace("Gateway", "Other"));
    assert!(renamed.action().parts().1.contains("may not name"));

    let edited = adopt(&policy, stored("version-1-handler").replace("807", "806"));
    assert!(edited.is_runnable());
    assert_eq!(edited.properties().unwrap().get("user_id"), None);
    let retried = adopt(&policy, edited.attempted(&policy, &Amendment::default()).unwrap());
    assert_eq!(retried.properties().unwrap().get("user_id"), None);
}

#[test]
fn allow_admits_only_what_it_names() {
    let policy = policy(r#"{"allow": ["App\\Gateway\\*@handle", "\\App\\Alone", "App\\Any\\*"]}"#);
    let cases = [
        (r"App\Gateway\Chat@handle", true),
        (r"\App\Gateway\Chat@handle", true),
        (r"App\Gateway\Chat@other", false),
        (r"App\Gateway\..\Admin@handle", false),
        (r"App\Gateway\Chat@wipe@handle", false),
        (r"App\Alone", true),
        (r"App\Alone@handle", true),
        (r"App\Alone@failed", false),
        (r"App\Any\A@run", true),
        (r"App\Any\A@__destruct", false),
    ];
    for (handler, is_admitted) in cases {
        let job = adopt(&policy, text(&Value::map([("job", handler.into()), ("data", Value::Null)])));
        assert_eq!(job.is_runnable(), is_admitted, "{handler}");
    }
}

#[test]
fn a_signature_survives_what_queue_retry_and_redis_do_to_a_payload() {
    let job = r#"{"handler": "A@b", "data": {"one": 1.0, "none": {}, "keyed": {"1": "b", "0": "a"}, "url": "/"}}"#;
    let signed = value(std::str::from_utf8(&body(&encode(RABBITMQ, job).unwrap())).unwrap());
    let runs_with = |change: &str| adopt(&policy("{}"), text(&merged(&signed, &value(change)))).is_runnable();
    assert!(runs_with(r#"{"data": {"url": "\/", "keyed": ["a", "b"], "none": [], "one": 1}, "attempts": 3}"#));
    assert!(!runs_with(r#"{"data": {"url": "/", "keyed": ["b", "a"], "none": [], "one": 1}}"#));
    assert!(!runs_with(r#"{"job": "A@c"}"#));
    assert!(!runs_with(r#"{"tenant": 2}"#));
}

#[test]
fn equal_messages_get_distinct_envelopes() {
    let policy = policy(r#"{"allow": "A"}"#);
    let envelope = || {
        let job = adopt(&policy, r#"{"uuid": "same", "job": "A", "data": 1}"#);
        job.attempted(&policy, &Amendment::default()).unwrap()
    };
    assert_ne!(envelope(), envelope());
}
