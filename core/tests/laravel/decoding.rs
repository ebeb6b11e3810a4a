use crossqueue::ErrorKind;
use crossqueue::laravel::{AppKey, Payload};
use crossqueue::message::Transport;
use crossqueue::value::{Limits, Value};

use crate::APP_KEY;
use crate::support::{lab, output, text, unique_name, url_of, value};

/// Dispatches with Laravel's own Redis driver, and returns what that stored.
const DISPATCH: &str = r#"
    use App\Jobs\{RecordJob, RecordModelsJob, SecretJob};
    $shared = new stdClass();
    $shared->name = '订单 ";}';
    $queue = app('queue');
    $queue->push(new RecordJob(
        public: [PHP_INT_MIN, 0.1 + 0.2, 1.0, true, null, 7 => 'seven'],
        protected: [$shared, $shared, App\Status::Paid, collect(['a' => [1]])],
        private: [
            Illuminate\Support\Carbon::parse('2030-07-02 03:04:05.000006', 'Europe/Paris'),
            new DateTimeImmutable('1969-07-20T20:17:40-03:30'),
        ],
    ));
    $first = new RecordModelsJob(private: App\Models\User::find(2));
    $queue->push($first->chain([new RecordJob(tag: 'next')]));
    $queue->push(new SecretJob(private: "\xff\0"));
    $queue->push('App\Jobs\RecordHandler@handle', ['text' => '你好/', 'list' => [1.5]]);
    return app('redis')->connection()->lrange('queues:default', 0, -1);
"#;

fn data(payload: &Payload) -> Value {
    Value::build(|sink| payload.copy_data(sink)).unwrap()
}

fn dispatched_by(version: &str, cipher: &str) -> Vec<Payload> {
    let (name, config) = (unique_name(), format!(r#"{{"app.cipher": "{cipher}"}}"#));
    let state = format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"));
    let classes = crate::support::project_path("tests/laravel/app");
    let mut artisan = lab(&["artisan", version, "--state", &state, "--redis", &url_of("redis"), "--prefix", &name]);
    let printed = output(artisan.args(["--classes", &classes, "--config", &config, "lab:eval", DISPATCH]), "");
    std::fs::remove_dir_all(state).unwrap();
    let parse = |body: &Value| Payload::parse(body.as_str().unwrap(), &Limits::default()).unwrap();
    value(printed.lines().last().unwrap()).items().iter().map(parse).collect()
}

#[test]
fn what_laravel_dispatches_decodes_to_what_it_was_given() {
    for (version, cipher) in [("8", "AES-256-CBC"), ("10", "AES-256-GCM"), ("13", "AES-256-CBC")] {
        let payloads = dispatched_by(version, cipher);
        payloads.iter().for_each(|payload| payload.validate(Some(Transport::Redis)).unwrap());
        let [plain, chained, secret, handler] = payloads.as_slice() else { panic!("expected four jobs") };

        assert_eq!(plain.name(), Some(r"App\Jobs\RecordJob"));
        let expected = value(
            r#"{
            "public": {"0": -9223372036854775808, "1": 0.30000000000000004, "2": 1.0, "3": true, "4": null, "7": "seven"},
            "protected": [{"name": "订单 \";}"}, {"name": "订单 \";}"}, {"class": "App\\Status", "case": "Paid"}, {"a": [1]}],
            "private": [{"$instant": "2030-07-02T03:04:05.000006+02:00"}, {"$instant": "1969-07-20T20:17:40-03:30"}]
        }"#,
        );
        for (name, expected) in expected.entries() {
            assert_eq!(data(plain).get(name), Some(expected), "{name} on Laravel {version}");
        }

        let names: Vec<_> = data(plain).entries().iter().map(|(name, _)| name.clone()).collect();
        assert_eq!(names, ["public", "protected", "private", "tag", "failTimes", "sleep"], "Laravel {version}");

        let model = r#"{"class":"App\\Models\\User","id":2,"connection":"sqlite"}"#;
        let properties = data(chained);
        assert_eq!(text(properties.get("private").unwrap()), model);
        let next = &properties.get("chained").unwrap().items()[0];
        assert_eq!(next.get("properties").unwrap().get("tag"), Some(&"next".into()));

        assert_eq!(secret.summary().get("encrypted"), Some(&true.into()));
        assert_eq!(Value::build(|sink| secret.copy_data(sink)).unwrap_err().kind(), ErrorKind::Configuration);
        let with_key = |key: &str| secret.clone().with_key(Some(AppKey::parse(key).unwrap().into()));
        assert_eq!(data(&with_key(APP_KEY)).get("private"), Some(&Value::Bytes(vec![0xff, 0])));
        assert!(with_key(&"x".repeat(32)).validate(None).unwrap_err().message().contains("not encrypted with this"));

        assert_eq!(handler.name(), Some(r"App\Jobs\RecordHandler@handle"));
        assert_eq!(text(&data(handler)), r#"{"text":"你好/","list":[1.5]}"#);
    }
}

fn object_job(command: &str) -> Payload {
    let data = Value::map([("command", command.into())]);
    let payload = Value::map([("job", r"Illuminate\Queue\CallQueuedHandler@call".into()), ("data", data)]);
    let limits = Limits { max_decompressed_bytes: 1 << 20, ..Limits::default() };
    Payload::parse(text(&payload), &limits).unwrap()
}

#[test]
fn references_can_neither_loop_nor_expand_without_bound() {
    let looping = object_job(r#"O:1:"A":1:{s:4:"self";r:1;}"#);
    assert_eq!(text(&data(&looping)), r#"{"self":{"recursion":true}}"#);

    let doubling: String = (2..60).map(|slot| format!("i:{slot};a:2:{{i:0;R:{slot};i:1;R:{slot};}}")).collect();
    let expanding = object_job(&format!(r#"O:1:"A":59:{{i:0;a:0:{{}}{doubling}}}"#));
    assert!(Value::build(|sink| expanding.copy_data(sink)).unwrap_err().message().contains("expand past"));
}

#[test]
fn a_reference_costs_no_budget_if_it_takes_the_place_of_what_it_names() {
    let large = format!(r#"a:1:{{i:0;s:2000000:"{}";}}"#, "z".repeat(2_000_000));
    let with_key = |key| object_job(&format!(r#"O:1:"A":2:{{s:1:"a";a:1:{{i:0;{large}}}s:1:"{key}";R:3;}}"#));

    assert!(data(&with_key("a")) == Value::map([("a", Value::list(["z".repeat(2_000_000)]))]));
    assert!(Value::build(|sink| with_key("b").copy_data(sink)).unwrap_err().message().contains("expand past"));
}

#[test]
fn a_job_that_holds_an_array_three_times_gives_it_once() {
    let array = format!(r#"a:1:{{i:0;s:200:"{}";}}"#, "z".repeat(200));
    let job = object_job(&format!("O:1:\"A\":3:{{s:1:\"a\";{array}s:4:\"\0*\0a\";{array}s:4:\"\0A\0a\";{array}}}"));

    assert_eq!(data(&job), Value::map([("a", Value::list(["z".repeat(200)]))]));
}

#[test]
fn references_cannot_nest_without_bound() {
    let links: String = (2..1000).map(|slot| format!("i:{slot};a:1:{{i:0;R:{slot};}}")).collect();
    let nested = object_job(&format!(r#"O:1:"A":999:{{i:0;a:0:{{}}{links}}}"#));
    assert_eq!(Value::build(|sink| nested.copy_data(sink)).unwrap_err().kind(), ErrorKind::InvalidMessage);
}

#[test]
fn references_nest_no_deeper_than_max_depth_allows() {
    let links: String = (2..100).map(|slot| format!("i:{slot};a:1:{{i:0;R:{slot};}}")).collect();
    let data = Value::map([("command", format!(r#"O:1:"A":99:{{i:0;a:0:{{}}{links}}}"#).into())]);
    let body = text(&Value::map([("job", r"Illuminate\Queue\CallQueuedHandler@call".into()), ("data", data)]));
    let read = |max_depth| {
        let payload = Payload::parse(&body, &Limits { max_depth, ..Limits::default() }).unwrap();
        Value::build(|sink| payload.copy_data(sink)).is_ok()
    };
    assert_eq!((read(100), read(10)), (true, false));
}
