use crossqueue::ErrorKind;
use crossqueue::laravel::Payload;
use crossqueue::message::Plan;
use crossqueue::value::{Limits, ObjectKind, Value};

use crate::support::{Random, text, value};
use crate::{RABBITMQ, REDIS, body, encode, encoder};

fn steps(plan: &Plan, keys: &[&str]) -> Vec<String> {
    let brief = |step: Value| Value::list(keys.iter().filter_map(|key| step.get(key).cloned()));
    plan.steps.iter().map(|step| text(&brief(step.describe().unwrap()))).collect()
}

#[test]
fn redis_has_no_default_prefix() {
    let error = encoder(r#"{"transport": "redis"}"#).err().unwrap();
    assert_eq!((error.kind(), error.path()), (ErrorKind::Configuration, Some("prefix")));
    assert!(error.message().contains("config('database.redis.options.prefix')"));
    assert!(encoder(r#"{"transport": "redis", "prefix": ""}"#).is_ok());
}

#[test]
fn a_queues_name_cannot_be_another_queues_key() {
    let job = |queue| format!(r#"{{"alias": "a", "options": {{"queue": "{queue}"}}}}"#);
    for queue in ["default:notify", "{a}:delayed", "a:b:reserved"] {
        assert_eq!(encode(REDIS, &job(queue)).err().unwrap().path(), Some("options.queue"));
        assert!(encode(RABBITMQ, &job(queue)).is_ok());
    }
    assert!(
        ["notify", "shop:delayed-mail", "reserved:seats"].into_iter().all(|queue| encode(REDIS, &job(queue)).is_ok())
    );
}

#[test]
fn a_delay_on_redis_rounds_up() {
    let due = |delay: &str| {
        let plan = encode(REDIS, &format!(r#"{{"alias": "a", "options": {{"delay": {delay}}}}}"#)).unwrap();
        steps(&plan, &["key", "notify", "due"]).remove(0)
    };
    assert_eq!(due("0.75"), r#"["shop-queues:default:delayed",1000000001]"#);
    assert_eq!(due("1"), r#"["shop-queues:default:delayed",1000000002]"#);
    assert_eq!(due(r#"{"$instant": "2001-09-09T03:46:50+02:00"}"#), r#"["shop-queues:default:delayed",1000000010]"#);
    assert_eq!(due(r#""2000-01-01T00:00:00Z""#), r#"["shop-queues:default","shop-queues:default:notify"]"#);
}

#[test]
fn each_destination_has_a_delay_queue_of_its_own() {
    let job = r#"{"alias": "a", "options": {"delay": 1.5, "exchange": "shop", "routingKey": "order.paid"}}"#;
    let arguments = r#"{"x-dead-letter-exchange":"shop","x-dead-letter-routing-key":"order.paid","x-message-ttl":2000,"x-expires":4000}"#;
    assert_eq!(
        steps(&encode(RABBITMQ, job).unwrap(), &["step", "name", "create", "arguments", "routingKey"]),
        [
            r#"["declareExchange","shop",false,{}]"#.into(),
            format!(r#"["declareQueue","order.paid.delay.2000.via.shop",true,{arguments}]"#),
            r#"["publish","order.paid.delay.2000.via.shop"]"#.into(),
        ]
    );
}

#[test]
fn names_as_people_type_them_give_the_same_bytes() {
    let same = |typed: &str, clean: &str| {
        assert_eq!(body(&encode(REDIS, typed).unwrap()), body(&encode(REDIS, clean).unwrap()));
    };
    same(r#"{"class": " \\App\\A\n", "properties": {"$x": 1}}"#, r#"{"class": "App\\A", "properties": {"x": 1}}"#);
    same(r#"{"class": "A", "properties": []}"#, r#"{"class": "A"}"#);
    same(r#"{"handler": "\\App\\A"}"#, r#"{"handler": "App\\A@fire"}"#);
}

#[test]
fn what_a_worker_would_lose_or_change_is_refused_with_its_path() {
    let link = |options: &str| format!(r#"{{"class": "A", "chain": [{{"class": "B", "options": {options}}}]}}"#);
    let (encrypted_link, link_with_tries) = (link(r#"{"encrypted": true}"#), link(r#"{"tries": 2}"#));
    let cases = [
        (REDIS, r#"{"class": "App/Jobs/A"}"#, "class: PHP separates namespaces with backslashes"),
        (REDIS, r#"{"class": "App\\\\Jobs\\\\A"}"#, "class: the backslashes are doubled"),
        (REDIS, r#"{"class": "App\\A::class"}"#, "class: write the class name alone"),
        (REDIS, r#"{"class": "App\\A@handle"}"#, "class: a class name has no @method"),
        (REDIS, r#"{"handler": "App\\A::handle"}"#, "handler: Laravel joins a class and its method with @"),
        (REDIS, r#"{"handler": "App/A@handle"}"#, "handler: PHP separates namespaces"),
        (REDIS, r#"{"alias": " "}"#, "alias: an alias job needs a name"),
        (REDIS, r#"{"alias": "a", "handler": "A@b"}"#, "exactly one of"),
        (REDIS, r#"{"handler": "A@b", "data": {"id": 100000000000000}}"#, "data.id: Laravel's Redis scripts keep 14"),
        (RABBITMQ, r#"{"handler": "A@b", "data": {"command": "reboot"}}"#, "data.command: Laravel reserves"),
        (RABBITMQ, r#"{"handler": "A@b", "data": {"commandName": "x"}}"#, "data.commandName: Laravel reserves"),
        (RABBITMQ, r#"{"alias": "a", "data": [{"$float": "NaN"}]}"#, "data[0]: PHP's JSON has no NaN"),
        (
            REDIS,
            r#"{"class": "A", "properties": {"a": [{"$bytes": "AA=="}]}}"#,
            "properties.a[0]: a Laravel job cannot",
        ),
        (REDIS, r#"{"class": "A", "properties": {"a": 9223372036854775808}}"#, "properties.a: the integer does not"),
        (REDIS, r#"{"class": "A", "properties": {"order-id": 1}}"#, "properties.order-id: no PHP class can declare"),
        (REDIS, r#"{"class": "A", "properties": {"job": "plumber"}}"#, "properties.job: the worker overwrites"),
        (REDIS, r#"{"class": "A", "properties": {"middleware": "x"}}"#, "properties.middleware: the worker reads"),
        (REDIS, r#"{"class": "A", "properties": {"chained": []}}"#, "properties.chained: Laravel keeps"),
        (REDIS, r#"{"class": "A", "properties": [1]}"#, "properties: expected a map"),
        (REDIS, r#"{"class": "A", "chain": [{"alias": "a"}]}"#, "chain[0]: Laravel chains only ordinary"),
        (REDIS, &encrypted_link, "chain[0].options.encrypted: this job travels inside"),
        (REDIS, &link_with_tries, "chain[0].options.tries: unknown option"),
        (REDIS, r#"{"alias": "a", "options": {"encrypted": true}}"#, "options.encrypted: Laravel decrypts only"),
        (REDIS, r#"{"alias": "a", "options": {"queue": "high,low"}}"#, "options.queue: a job goes to one queue"),
        (REDIS, r#"{"alias": "a", "options": {"priority": 1}}"#, "options.priority: Laravel has no priorities"),
        (REDIS, r#"{"alias": "a", "options": {"headers": {"a": 1}}}"#, "options.headers: exists only on RabbitMQ"),
        (RABBITMQ, r#"{"alias": "a", "options": {"headers": {"laravel": 1}}}"#, "options.headers.laravel: Laravel's"),
        (
            RABBITMQ,
            r#"{"alias": "a", "options": {"delay": 9, "messageProperties": {"expiration": 1}}}"#,
            "options.messageProperties.expiration: would release the job",
        ),
    ];
    for (options, job, expected) in cases {
        let error = encode(options, job).err().unwrap_or_else(|| panic!("{job} was accepted"));
        assert_eq!(error.kind(), ErrorKind::InvalidInput, "{job}");
        assert!(error.to_string().contains(expected), "{job}: {error}");
    }
}

#[test]
fn a_model_inside_an_array_is_refused() {
    let model = Value::Object(ObjectKind::Model, Box::new(value(r#"{"class": "User", "id": 1}"#)));
    let job = Value::map([("class", "A".into()), ("properties", Value::map([("users", Value::list([model]))]))]);
    assert_eq!(encoder(REDIS).unwrap().encode(&&job).err().unwrap().path(), Some("properties.users[0]"));
}

#[test]
fn a_key_that_cannot_be_the_apps_is_refused_and_not_shown() {
    let without_prefix = crate::APP_KEY.trim_start_matches("base64:");
    for (option, given) in [("appKey", without_prefix), ("appKey", "base64:!"), ("cipher", "AES-128-GCM")] {
        let error = encoder(&format!(r#"{{"transport": "rabbitmq", "{option}": "{given}"}}"#)).err().unwrap();
        assert_eq!((error.kind(), error.path()), (ErrorKind::Configuration, Some(option)));
        assert!(!error.to_string().contains(without_prefix));
    }
}

#[test]
fn whatever_is_encoded_passes_the_validator() {
    let (mut random, mut accepted) = (Random(7), 0);
    for encoder in [REDIS, RABBITMQ].map(|options| encoder(options).unwrap()) {
        for _ in 0..300 {
            let forms = [("class", "properties"), ("handler", "data"), ("alias", "data")];
            let ((form, part), data) = (random.pick(&forms), Value::map([("value", random.value(3))]));
            let options = Value::map([("encrypted", (form == "class" && random.below(2) == 0).into())]);
            let job = Value::map([(form, "App\\A".into()), (part, data), ("options", options)]);
            let Ok(plan) = encoder.encode(&&job) else { continue };
            let payload = Payload::parse(body(&plan), &Limits::default()).unwrap();
            payload.validate(Some(encoder.transport())).unwrap();
            accepted += 1;
        }
    }
    assert!(accepted > 550, "only {accepted} jobs were accepted");
}
