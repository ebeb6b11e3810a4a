use std::time::Duration;

use crossqueue::ErrorKind;
use crossqueue::celery::Handle;
use crossqueue::client::{Celery, Completion};
use crossqueue::value::Value;

use crate::proxy::Proxy;
use crate::setup::{Site, at};
use crate::support::{PATIENCE, finish, text, unique_name, url_of, value};

fn both_backends() -> [Site; 2] {
    [Site::new("5.3", "redis"), Site::new("5.7", "rabbitmq4").with_rpc()]
}

#[test]
fn every_kind_of_result_comes_back() {
    for site in both_backends() {
        let (_worker, client) = site.start();
        let odd = client.call(r#"{"task": "tasks.odd_values"}"#).unwrap();
        assert_eq!(text(&odd), r#"[NaN,-Infinity,1180591620717411303424,{"1":"/w=="}]"#);
        assert_eq!(odd.items()[3].get("1"), Some(&Value::Bytes(vec![0xff])));

        let error = client.call(r#"{"task": "tasks.fail", "args": ["boom"]}"#).unwrap_err();
        let failure = error.failure().unwrap();
        assert_eq!(
            (failure.exception_type.as_str(), failure.exception_module.as_deref()),
            ("ValueError", Some("builtins"))
        );
        assert_eq!(failure.arguments, ["boom".into()]);
        assert!(failure.traceback.as_ref().unwrap().contains("raise ValueError"));

        let error = client.call(r#"{"task": "tasks.misspelt"}"#).unwrap_err();
        assert!(error.message().ends_with("NotRegistered: the worker has no task tasks.misspelt"), "{error}");
        assert_eq!(at(&client.call(r#"{"task": "tasks.describe_after_retry"}"#).unwrap(), "retries"), "1");
    }
}

#[test]
fn progress_comes_in_order_and_ends_with_the_result() {
    for site in both_backends() {
        let client = site.client("{}");
        let sent = client.send(r#"{"task": "tasks.progress", "args": [20, 0]}"#);
        let updates = client.0.watch(sent.handle.id()).unwrap();
        assert_eq!(finish(|done| client.0.state(sent.handle.id(), done)).unwrap().state(), "PENDING");
        let _worker = site.worker(r#"{"task_track_started": true}"#);

        let next = || finish(|done| updates.next(PATIENCE, done)).unwrap().to_value().unwrap();
        assert_eq!(at(&next(), "state"), "\"STARTED\"");
        for done in 1..=20 {
            assert_eq!(at(&next(), "result.done"), done.to_string());
        }
        assert_eq!([at(&next(), "result"), at(&next(), "result")], ["20", "20"]);
    }
}

#[test]
fn a_stored_result_is_found_by_id_until_it_is_forgotten() {
    let site = Site::new("5.7", "redis");
    let (_worker, sender) = site.start();
    let sent = sender.send(r#"{"task": "tasks.add", "args": [2, 3]}"#);
    sender.get(&sent.handle).unwrap();

    let (other, handle) = (site.client("{}"), Handle::task(sent.handle.id()));
    let at_once = finish(|done| other.0.wait(&handle, Some(Duration::ZERO), done));
    assert_eq!(at_once.unwrap().to_value().unwrap(), 5.into());
    finish(|done| other.0.forget(&handle, done)).unwrap();
    assert_eq!(finish(|done| sender.0.state(handle.id(), done)).unwrap().state(), "PENDING");
}

#[test]
fn a_result_in_another_database_of_the_same_server_is_not_ours() {
    let site = Site::new("5.7", "redis");
    let (_worker, client) = site.start();
    let server = url_of("redis").trim_end_matches("/0").to_owned();
    let (elsewhere, id) = (Site { backend: server + "/7", ..site.clone() }.client("{}"), unique_name());
    let updates = elsewhere.0.watch(&id).unwrap();
    let next = |seconds| finish(|done| updates.next(Duration::from_secs_f64(seconds), done)).err().map(|e| e.kind());
    assert_eq!(next(0.0), Some(ErrorKind::Timeout));

    client.call(&format!(r#"{{"task": "tasks.progress", "args": [2, 0], "options": {{"id": "{id}"}}}}"#)).unwrap();
    assert_eq!(next(0.5), Some(ErrorKind::Timeout));
}

#[test]
fn a_result_is_heard_although_a_late_retry_overwrites_it_at_once() {
    let site = Site::new("5.7", "redis");
    let (_worker, client) = site.start();
    let mut redis = redis::Client::open(&*site.backend).unwrap();
    let sent = client.send(r#"{"task": "tasks.add", "args": [2, 3]}"#);
    client.get(&sent.handle).unwrap();
    let success: String = redis::Cmd::get(format!("celery-task-meta-{}", sent.handle.id())).query(&mut redis).unwrap();
    let (id, retry) = (unique_name(), success.replace("SUCCESS", "RETRY"));
    let (key, updates) = (format!("celery-task-meta-{id}"), client.0.watch(&id).unwrap());
    let next = |timeout| finish(|done| updates.next(timeout, done)).map(|state| state.state().to_owned()).ok();
    assert_eq!(next(Duration::ZERO), None);
    let mut store = |reports: &[&str]| {
        let mut commands = redis::pipe();
        reports.iter().for_each(|report| _ = commands.atomic().set(&key, report).publish(&key, report));
        commands.exec(&mut redis).unwrap();
    };

    store(&[&retry]);
    assert_eq!(next(PATIENCE).unwrap(), "RETRY");
    // This is all that is heard of a result in another database.
    redis::Cmd::publish(&key, &success).exec(&mut redis::Client::open(&*site.backend).unwrap()).unwrap();
    assert_eq!(next(Duration::from_millis(500)), None);
    store(&[&success, &retry.replace("null", "\"again\"")]);
    assert_eq!(next(PATIENCE).unwrap(), "SUCCESS");
}

#[test]
fn a_second_wait_for_the_next_state_keeps_its_own_deadline() {
    let client = Site::new("5.7", "redis").client("{}");
    let updates = client.0.watch(&unique_name()).unwrap();
    let endless = updates.next(None, Completion::ignored());
    let second = finish(|done| updates.next(Duration::from_millis(100), done));
    assert_eq!(second.err().map(|error| error.kind()), Some(ErrorKind::Timeout));
    endless.cancel();
}

#[test]
fn a_wait_that_could_never_end_fails_at_once() {
    let site = Site::new("5.7", "rabbitmq4");
    let task = r#"{"task": "tasks.echo", "args": [1]}"#;
    let ignoring = r#"{"task": "tasks.echo", "args": [1], "options": {"ignoreResult": true}}"#;
    let rpc = site.clone().with_rpc().client("{}");
    let dropped = rpc.send(task).handle;
    for (error, cause) in [
        (site.client(r#"{"backend": null}"#).call(task).unwrap_err(), "results need a backend"),
        (site.client("{}").call(ignoring).unwrap_err(), "ignoreResult"),
        (rpc.get(&dropped).unwrap_err(), "rpc:// results reach only the process that sent"),
    ] {
        assert_eq!(error.kind(), ErrorKind::Configuration);
        assert!(error.message().contains(cause), "{error}");
    }
    let rpc_on_redis = Value::map([("broker", url_of("redis").into()), ("backend", "rpc://".into())]);
    assert!(Celery::new(&&rpc_on_redis).err().unwrap().message().contains("need RabbitMQ"));
}

#[test]
fn closing_flushes_workflows_and_ends_the_waits() {
    let site = Site::new("5.7", "redis");
    let client = site.client("{}");
    let chord = value(
        r#"{"chord": [{"task": "tasks.echo", "args": [1]}, {"task": "tasks.echo", "args": [2]}], "body": {"task": "tasks.sum"}}"#,
    );
    let sent = client.0.send(&&chord, Completion::ignored()).unwrap();
    let (done, waiting) = Completion::pair();
    client.0.wait(&sent.handle, None, done);
    finish(|done| client.0.close(done)).unwrap();

    assert_eq!(waiting.wait().err().unwrap().kind(), ErrorKind::Closed);
    assert_eq!(client.try_send(&chord).err().unwrap().kind(), ErrorKind::Closed);
    let (_worker, next) = site.start();
    assert_eq!(next.get(&sent.handle).unwrap(), 3.into());
}

#[test]
fn results_that_are_too_large_to_read_together_in_time_are_read_in_parts() {
    const TASKS: usize = 64;
    let (site, result) = (Site::new("5.7", "redis"), "x".repeat(64 << 10));
    let group = format!(r#"{{"group": [{}]}}"#, [r#"{"task": "tasks.echo"}"#; TASKS].join(","));
    let sent = site.client("{}").send(&group);
    let mut backend = redis::Client::open(&*site.backend).unwrap().get_connection().unwrap();
    for id in sent.handle.task_ids() {
        let report = format!(r#"{{"status": "SUCCESS", "result": "{result}", "task_id": "{id}"}}"#);
        redis::Cmd::set_ex(format!("celery-task-meta-{id}"), report, 600).exec(&mut backend).unwrap();
    }
    let proxy = Proxy::to(&site.backend);
    proxy.delay_answers(Duration::from_millis(40));

    let client = Site { backend: proxy.url.clone(), ..site }.client(r#"{"timeout": 1}"#);

    assert!(client.get(&sent.handle).unwrap() == Value::list([&*result; TASKS]));
}
