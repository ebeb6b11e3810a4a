//! Every parser that we wrote, under libFuzzer. `PARSER` chooses one, so that they share a build.
//! An ordinary build gives it standard input, to replay a finding.
#![cfg_attr(fuzzing, no_main)]
#![allow(clippy::unwrap_used)]

#[expect(dead_code, reason = "no file is opened here")]
#[path = "../../../core/cli/src/records.rs"]
mod records;

use std::sync::LazyLock;

use crossqueue::broker::{Broker, ConnectionOptions};
use crossqueue::celery::{self, Exception, Handle, TaskState};
use crossqueue::client::inspect::{Copied, Verdict};
use crossqueue::laravel::{self, inbox};
use crossqueue::message::{Message, Step, table};
use crossqueue::value::json::{self, Dialect, Document};
use crossqueue::value::{Limits, Value, base64, options, php};
use crossqueue::{Envelope, Part};

type Parser = fn(&[u8]);

const PARSERS: [(&str, Parser); 11] = [
    ("json", json),
    ("php", php),
    ("table", table),
    ("frames", frames),
    ("url", url),
    ("envelope", envelope),
    ("inbox", inbox),
    ("description", description),
    ("report", report),
    ("sealed", sealed),
    ("file", file),
];

static PARSER: LazyLock<Parser> = LazyLock::new(|| {
    let name = std::env::var("PARSER").expect("PARSER names a parser");
    PARSERS.iter().find(|(known, _)| *known == name).expect("PARSER names a parser").1
});

#[cfg(fuzzing)]
libfuzzer_sys::fuzz_target!(|bytes: &[u8]| PARSER(bytes));

#[cfg(not(fuzzing))]
fn main() {
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut std::io::stdin(), &mut bytes).unwrap();
    PARSER(&bytes);
}

const LIMITS: Limits = Limits { max_message_bytes: 1 << 20, max_decompressed_bytes: 1 << 20, max_depth: 100 };

fn read(bytes: &[u8], dialect: Dialect) -> crossqueue::Result<Value> {
    Document::parse(bytes, dialect, LIMITS.max_depth)?.root().to_value()
}

fn settings(text: &str) -> Value {
    read(text.as_bytes(), Dialect::Plain).unwrap()
}

/// Strict JSON is whatever `serde_json` accepts, and means the same to both once we have rewritten it.
fn json(bytes: &[u8]) {
    _ = read(bytes, Dialect::Kombu).map(|value| json::to_vec(&&value, Dialect::KombuPlain, &LIMITS));
    let rewritten = read(bytes, Dialect::Php).and_then(|value| json::to_vec(&&value, Dialect::Plain, &LIMITS));
    match (rewritten, serde_json::from_slice::<serde_json::Value>(bytes)) {
        // Python reads -0 as the integer zero, and serde_json as a float.
        (Ok(_), Ok(_)) if bytes.windows(2).any(|pair| pair == b"-0") => {}
        (Ok(ours), Ok(theirs)) => assert_eq!(serde_json::from_slice::<serde_json::Value>(&ours).unwrap(), theirs),
        (Ok(_), Err(theirs)) => assert!(theirs.to_string().contains("out of range"), "{theirs}"),
        (Err(ours), Ok(_)) => assert!(ours.message().contains("nested too deeply"), "{ours}"),
        (Err(_), Err(_)) => {}
    }
}

fn php(bytes: &[u8]) {
    let rewrite = |command: &str| -> crossqueue::Result<String> {
        let job = serde_json::json!({"job": r"Illuminate\Queue\CallQueuedHandler@call", "data": {"command": command}});
        let mut writer = php::Writer::new(usize::MAX / 2);
        crossqueue::laravel::Payload::parse(job.to_string(), &LIMITS)?.copy_data(&mut writer)?;
        Ok(String::from_utf8(writer.finish()).unwrap().replacen("a:", r#"O:1:"A":"#, 1))
    };
    _ = php::Document::parse(bytes, &LIMITS);
    // An object becomes two maps, so the second reading can be too deep.
    if let Ok(once) = rewrite(&String::from_utf8_lossy(bytes))
        && let Ok(twice) = rewrite(&once)
    {
        assert_eq!(rewrite(&twice).unwrap(), twice);
    }
}

fn table(bytes: &[u8]) {
    let rewrite = |bytes: &[u8]| table::encode(table::decode(bytes, LIMITS.max_depth)?.entries(), LIMITS.max_depth);
    if let Ok(once) = rewrite(bytes) {
        assert_eq!(rewrite(&once).unwrap(), once);
    }
    inspect(&Message::from_wire(Default::default(), bytes.to_vec().into()));
}

fn inspect(message: &Message) {
    _ = message.properties().map(|properties| properties.to_value());
    _ = message.headers(LIMITS.max_depth);
}

/// How the bytes are split between reads makes no difference.
fn frames(bytes: &[u8]) {
    let messages = crossqueue::broker::decode_frames(bytes, usize::MAX);
    assert_eq!(crossqueue::broker::decode_frames(bytes, 3), messages);
    messages.iter().for_each(inspect);
}

/// Building a broker parses its URL, and connects to nothing.
fn url(bytes: &[u8]) {
    let Ok(url) = std::str::from_utf8(bytes) else { return };
    // A TLS URL can name files to read.
    if !url.contains('?') || !url.contains("s:") {
        let options = options::from_value::<ConnectionOptions>(Value::map([("broker", url.into())]));
        _ = options.and_then(|options| Broker::new(&options));
    }
}

static CELERY: LazyLock<[celery::Encoder; 2]> = LazyLock::new(|| {
    ["redis", "rabbitmq"].map(|transport| {
        let options = format!(r#"{{"transport": "{transport}", "backend": "redis://", "maxMessageBytes": 1000000}}"#);
        celery::Encoder::from_options(&&settings(&options)).unwrap()
    })
});

fn envelope(bytes: &[u8]) {
    static BESIDE: LazyLock<[Value; 2]> = LazyLock::new(|| {
        let amqp = r#"{"headers": {"task": "t", "id": "1"}, "properties": {"content_type": "application/json"}}"#;
        [r#"{"transport": "redis", "maxDecompressedBytes": 1000000}"#, amqp].map(settings)
    });
    _ = Handle::from_saved_group(bytes, &LIMITS).map(|handle| handle.to_value());
    for beside in BESIDE.iter() {
        _ = Envelope::validate(bytes, &beside);
        let Ok(envelope) = Envelope::decode(bytes, &beside) else { continue };
        _ = envelope.summary();
        _ = Value::build(|sink| envelope.copy_part(Part::Data, sink));
        if let Envelope::Celery(task) = &envelope {
            _ = CELERY[0].answer_success(task, &&Value::Int(1));
            _ = CELERY[1].answer_failure(task, Exception { name: "E", message: "", traceback: None });
        }
    }
}

/// Whatever a producer sends, nothing is unserialized, only an allowed handler is called, and the job's next attempt
/// has the same bytes.
fn inbox(bytes: &[u8]) {
    static POLICY: LazyLock<inbox::Policy> = LazyLock::new(|| {
        let rules = r#"{"routes": {"*": "A"}, "allow": ["App\\*"], "queues": {"q": {"route_by": "json:a.0"}}}"#;
        options::from_value::<inbox::Policy>(settings(rules)).unwrap().with_limits(LIMITS)
    });
    let adopt = |body: Vec<u8>| {
        let original = inbox::Original { message: Message::bare(body), exchange: Vec::new(), routing_key: Vec::new() };
        POLICY.adopt("q", original)
    };
    let job = adopt(bytes.into());
    match job.action() {
        inbox::Action::Call(handler) => assert!(handler.starts_with("App\\"), "{handler}"),
        other => assert_ne!(*other, inbox::Action::Unserialize),
    }
    _ = Value::build(|sink| job.copy_payload(sink));
    _ = Value::build(|sink| job.copy_data(sink));
    let again = adopt(job.attempted(&POLICY, &inbox::Amendment::default()).unwrap());
    assert_eq!(again.original().message.body(), job.original().message.body());
}

/// Whatever the encoders emit passes validation.
fn description(bytes: &[u8]) {
    static LARAVEL: LazyLock<[laravel::Encoder; 2]> = LazyLock::new(|| {
        [r#"{"transport": "redis", "prefix": "p"}"#, r#"{"transport": "rabbitmq"}"#]
            .map(|options| laravel::Encoder::from_options(&&settings(options)).unwrap())
    });
    let Ok(work) = read(bytes, Dialect::Kombu) else { return };
    let tasks = CELERY.iter().map(|encoder| encoder.encode(&&work).map(|encoded| encoded.plan));
    for plan in tasks.chain(LARAVEL.iter().map(|encoder| encoder.encode(&&work))).flatten() {
        for step in &plan.steps {
            let beside = match step {
                Step::Publish(_) => {
                    let described = step.describe().unwrap();
                    Value::map(["properties", "headers"].map(|key| (key, described.get(key).cloned().into())))
                }
                Step::Push(_) | Step::Schedule { .. } => Value::map([("transport", "redis".into())]),
                _ => continue,
            };
            if let Err(error) = Envelope::validate(step.body(), &&beside) {
                panic!("{error}");
            }
        }
    }
}

/// What workers say: a task's state, or an answer to a control command.
fn report(bytes: &[u8]) {
    CELERY.iter().for_each(|encoder| _ = encoder.control_reply(bytes));
    if let Ok(state) = TaskState::decode(bytes, &LIMITS) {
        _ = (state.failure(), state.to_value(), Value::build(|sink| state.copy_result(sink)));
    }
}

/// Nothing that lacks the key can make an encrypted job that opens.
fn sealed(bytes: &[u8]) {
    static KEYS: LazyLock<[Value; 2]> =
        LazyLock::new(|| [16, 32].map(|length| Value::map([("appKey", "k".repeat(length).into())])));
    _ = laravel::AppKey::parse(&String::from_utf8_lossy(bytes));
    let data = format!(r#"{{"commandName":"A","command":"{}"}}"#, base64::encode(bytes));
    let job = format!(
        r#"{{"job":"Illuminate\\Queue\\CallQueuedHandler@call","uuid":"1","attempts":0,"id":"1","data":{data}}}"#
    );
    KEYS.iter().for_each(|key| assert!(Envelope::validate(job.as_bytes(), &key).is_err()));
}

/// A file that the command is given to send or check. Its records come in order, each once.
fn file(bytes: &[u8]) {
    let mut last_line = 0;
    for record in records::Records::of(String::new(), std::io::Cursor::new(bytes.to_vec())).map(Result::unwrap) {
        assert!(std::mem::replace(&mut last_line, record.line) < record.line);
        if let Ok(copied) = record.parse().and_then(|document| Copied::read(document.root())) {
            _ = Verdict::of(&copied, &&Value::map([("maxDecompressedBytes", Value::Int(1 << 20))]));
        }
    }
}
