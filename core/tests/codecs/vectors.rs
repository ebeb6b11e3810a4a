use crossqueue::message::{Plan, Step};
use crossqueue::value::json::{Dialect, Document, Writer};
use crossqueue::value::{Value, base64};
use crossqueue::{Envelope, Error, Part, Result, celery, laravel};

use crate::support::{merged, project_path, text, typed};

/// The reverse of [`typed`].
fn notation(value: Value) -> Value {
    let (tag, text) = match value {
        Value::List(items) => return Value::List(items.into_iter().map(notation).collect()),
        Value::Map(entries) => return Value::map(entries.into_iter().map(|(key, value)| (key, notation(value)))),
        Value::BigInt(digits) => ("$integer", digits),
        Value::Float(float) if float.is_nan() => ("$float", "NaN".into()),
        Value::Decimal(text) => ("$decimal", text),
        Value::Instant(instant) => ("$instant", instant.to_string()),
        Value::Uuid(uuid) => ("$uuid", uuid.to_string()),
        Value::Bytes(bytes) => ("$bytes", base64::encode(&bytes)),
        plain => return plain,
    };
    Value::map([(tag, text.into())])
}

fn run_cases(file: &str, run: impl Fn(&Value) -> Result<Value>) {
    let path = project_path(&format!("tests/vectors/{file}"));
    let failed = |error: Error| {
        let error =
            [("kind", error.kind().name().into()), ("path", error.path().into()), ("text", error.to_string().into())];
        Value::map([("error", Value::map(error))])
    };
    let rerun = |line: &str| {
        let case = Document::parse(line, Dialect::Plain, 100).unwrap().root().to_value().unwrap();
        let outcome = notation(run(&typed(case.clone())).unwrap_or_else(failed));
        text(&merged(&case, &Value::map([("expected", outcome)])))
    };
    let cases = std::fs::read_to_string(&path).unwrap();
    if std::env::var_os("BLESS").is_some() {
        return std::fs::write(&path, cases.lines().map(|line| rerun(line) + "\n").collect::<String>()).unwrap();
    }
    cases.lines().for_each(|line| assert_eq!(rerun(line), line));
}

#[test]
fn encoding_gives_the_shared_bytes_and_errors() {
    run_cases("encode.jsonl", |case| {
        let (settings, description) = (case.get("settings").unwrap(), case.get("description").unwrap());
        let Plan { id, steps } = match case.get("framework").and_then(Value::as_str) {
            Some("celery") => celery::Encoder::from_options(&settings)?.encode(&description)?.plan,
            _ => laravel::Encoder::from_options(&settings)?.encode(&description)?,
        };
        let whole =
            |step: &Step| merged(&step.describe().unwrap(), &Value::map([("body", Value::text_or_bytes(step.body()))]));
        Ok(Value::map([("id", id.into()), ("steps", Value::list(steps.iter().map(whole)))]))
    });
}

#[test]
fn validating_gives_the_shared_data_and_errors() {
    run_cases("validate.jsonl", |case| {
        let body = case.get("body").and_then(Value::as_str).unwrap();
        let envelope = Envelope::validate(body.as_ref(), &case.get("options").unwrap())?;
        let mut data = Writer::new(Dialect::Kombu, usize::MAX);
        envelope.copy_part(Part::Data, &mut data)?;
        let data = Document::parse(data.finish(), Dialect::Kombu, 100)?.root().to_value()?;
        let names = [("kind", envelope.kind().into()), ("id", envelope.id().into()), ("name", envelope.name().into())];
        Ok(Value::map(names.into_iter().chain([("data", data)])))
    });
}
