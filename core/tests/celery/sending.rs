use std::time::Duration;

use crossqueue::ErrorKind;
use crossqueue::client::{Consumer, Publisher};
use crossqueue::value::time::Instant;
use crossqueue::value::{Value, options};

use crate::setup::{PAIRS, Site, at};
use crate::support::{eventually, finish, unique_name, value};

#[test]
fn every_option_reaches_the_task_directly_and_as_a_later_step() {
    for (version, broker) in PAIRS {
        let (_worker, client) = Site::new(version, broker).start();
        let request = |id: &str| {
            format!(
                r#"{{"task": "tasks.request", "options": {{"id": "{id}", "priority": 5, "timeLimit": 300,
                "softTimeLimit": 200.5, "shadow": "shown", "retriesSoFar": 2, "compression": "zlib",
                "eta": "2020-01-02T03:04:05.000678Z", "expires": "2030-01-02T03:04:05Z",
                "headers": {{"tenant": "é", "big": -1099511627776, "tags": [1.5, null]}},
                "properties": {{"app_id": "shop", "message_id": "m1"}}}}}}"#
            )
        };
        let (direct, later) = (unique_name(), unique_name());
        let chain = format!(r#"{{"chain": [{{"task": "tasks.add", "args": [1, 2]}}, {}]}}"#, request(&later));
        for (id, work) in [(&direct, request(&direct)), (&later, chain)] {
            let seen = client.call(&work).unwrap();
            let expected = [
                ("id", format!("\"{id}\"")),
                ("delivery_info.priority", "5".into()),
                ("timelimit", "[300,200.5]".into()),
                ("shadow", "\"shown\"".into()),
                ("retries", "2".into()),
                ("eta", "\"2020-01-02T03:04:05.000678+00:00\"".into()),
                ("expires", "\"2030-01-02T03:04:05+00:00\"".into()),
                ("headers.tenant", "\"é\"".into()),
                ("headers.big", "-1099511627776".into()),
                ("headers.tags", "[1.5,null]".into()),
                ("properties.app_id", "\"shop\"".into()),
            ];
            for (path, expected) in expected {
                assert_eq!(at(&seen, path), expected, "{path} on Celery {version} with {broker}");
            }
        }
        let seen =
            client.call(r#"{"task": "tasks.request", "args": [2, "x"], "options": {"parentId": "p", "rootId": "r"}}"#);
        let seen = seen.unwrap();
        assert_eq!([at(&seen, "parent_id"), at(&seen, "root_id")], ["\"p\"", "\"r\""]);
        assert_eq!(seen.get("argsrepr"), Some(&"(2,'x')".into()));
    }
}

#[test]
fn plain_values_arrive_as_text() {
    let site = Site::new("5.7", "redis");
    let (_worker, client) = (site.worker("{}"), site.client(r#"{"plainValues": true}"#));
    let typed = r#"[{"$decimal": "1E+3"}, {"$instant": "2030-01-02T03:04:05Z"}, {"$date": "2030-01-02"}]"#;
    let echoed = client.call(&format!(r#"{{"task": "tasks.echo", "args": [{typed}]}}"#)).unwrap();
    assert_eq!(echoed, value(r#"["1000", "2030-01-02T03:04:05+00:00", "2030-01-02"]"#));
}

#[test]
fn on_redis_zero_is_most_urgent_under_the_workers_prefixes_and_steps() {
    let (site, prefix) = (Site::new("5.7", "redis"), unique_name());
    let client = site.client(&format!(
        r#"{{"keyPrefix": "{prefix}:", "backendKeyPrefix": "{prefix}", "prioritySteps": [0, 1, 5], "prioritySeparator": ":"}}"#
    ));
    let send = |priority| {
        client.send(&format!(r#"{{"task": "tasks.echo", "args": [1], "options": {{"priority": {priority}}}}}"#))
    };
    let sent = [200, 2, 0].map(send);
    let _worker = site.worker(&format!(
        r#"{{"broker_transport_options": {{"global_keyprefix": "{prefix}:", "priority_steps": [0, 1, 5], "sep": ":"}},
        "result_backend_transport_options": {{"global_keyprefix": "{prefix}"}},
        "worker_prefetch_multiplier": 1, "task_acks_late": true}}"#
    ));
    let finished = sent.map(|sent| {
        client.get(&sent.handle).unwrap();
        at(&finish(|done| client.0.state(sent.handle.id(), done)).unwrap().to_value().unwrap(), "dateDone")
    });
    assert!(finished[2] < finished[1] && finished[1] < finished[0], "{finished:?}");
}

#[test]
fn routes_choose_the_queue_by_exact_name_and_then_by_pattern() {
    let site = Site::new("5.7", "redis");
    let (_worker, queue) = (site.worker("{}"), &site.queue);
    let routes = format!(
        r#"{{"tasks.a*": "{queue}", "tasks.*": "{queue}-unread", "tasks.request": {{"queue": "{queue}", "priority": 3}}}}"#
    );
    let client = site.client(&format!(r#"{{"defaultQueue": "{queue}-unread", "routes": {routes}}}"#));
    let seen = client.call(r#"{"chain": [{"task": "tasks.add", "args": [1, 2]}, {"task": "tasks.request"}]}"#).unwrap();
    assert_eq!(at(&seen, "delivery_info.priority"), "3");
}

#[test]
fn a_task_goes_through_any_exchange_and_an_unbound_key_is_an_error() {
    let site = Site::new("5.7", "rabbitmq4");
    let ((_worker, client), queue) = (site.start(), &site.queue);
    let topology = value(&format!(
        r#"{{"exchanges": [{{"name": "{queue}-x", "type": "topic"}}],
        "bindings": [{{"queue": "{queue}", "exchange": "{queue}-x", "routingKey": "order.*"}}]}}"#
    ));
    let publisher = Publisher::new(&&Value::map([("broker", site.broker.as_str().into())])).unwrap();
    finish(|done| publisher.declare(&&topology, done)).unwrap();
    let task =
        |key| format!(r#"{{"task": "tasks.request", "options": {{"exchange": "{queue}-x", "routingKey": "{key}"}}}}"#);

    for work in [task("order.paid"), format!(r#"{{"chain": [{0}, {0}]}}"#, task("order.paid"))] {
        assert_eq!(at(&client.call(&work).unwrap(), "delivery_info.routing_key"), "\"order.paid\"");
    }
    assert_eq!(client.call(&task("user.left")).unwrap_err().kind(), ErrorKind::Unroutable);

    let far =
        format!(r#"{{"task": "tasks.request", "options": {{"exchange": "{queue}-misspelt", "countdown": 600}}}}"#);
    assert_eq!(client.call(&far).unwrap_err().kind(), ErrorKind::Unroutable);
    let key_alone = r#"{"task": "tasks.request", "options": {"routingKey": "order.paid"}}"#;
    assert_eq!(client.call(key_alone).unwrap_err().path(), Some("routingKey"));
}

#[test]
fn a_far_eta_waits_on_rabbitmq_and_not_in_the_worker() {
    for (version, broker) in [("5.7", "rabbitmq4"), ("5.3", "rabbitmq3")] {
        let site = Site::new(version, broker);
        let (_worker, client) = (site.worker("{}"), site.client(r#"{"consumerTimeout": 12}"#));
        let due = Instant::now().after(Duration::from_millis(4900)).unwrap();
        let sent =
            client.send(r#"{"task": "tasks.describe_after_retry", "options": {"countdown": 4.9, "expiresIn": 600}}"#);
        let traced = client.send(r#"{"task": "tasks.request", "options": {"countdown": 4.9}}"#);

        assert_eq!(at(&client.get(&sent.handle).unwrap(), "retries"), "1");
        assert!(due.since(Instant::now()).is_zero(), "it ran early");
        let waited_in = at(&client.get(&traced.handle).unwrap(), "headers.x-first-death-queue");
        assert_eq!(waited_in, format!("\"{}.delay.4000\"", site.queue));
    }
}

#[test]
fn an_expired_task_is_revoked_and_an_unread_one_leaves_the_queue() {
    let site = Site::new("5.7", "rabbitmq4");
    let client = site.client("{}");
    client.send(r#"{"task": "tasks.echo", "args": [1], "options": {"expiresIn": 0.2}}"#);
    let options = Value::map([("broker", site.broker.as_str().into()), ("queue", site.queue.as_str().into())]);
    let consumer = Consumer::new(&&options).unwrap();
    eventually("the expiry", || (finish(|done| consumer.depth(done)).unwrap().ready == 0).then_some(()));
    finish(|done| consumer.close(done)).unwrap();

    let late = client.send(r#"{"task": "tasks.echo", "args": [1], "options": {"expires": "2020-01-02T03:04:05Z"}}"#);
    let _worker = site.worker("{}");
    let error = client.get(&late.handle).unwrap_err();
    assert_eq!(error.to_string(), format!("task {} was revoked: expired", late.handle.id()));
}

#[test]
fn a_worker_that_shuts_down_puts_back_every_task_that_it_holds() {
    let site = Site::new("5.7", "redis");
    let (mut worker, client) = site.start();
    let held = [1, 2, 3]
        .map(|n| client.send(&format!(r#"{{"task": "tasks.echo", "args": [{n}], "options": {{"countdown": 4}}}}"#)));
    // Once a later task has run, the worker has taken those before it.
    client.call(r#"{"task": "tasks.echo", "args": [0]}"#).unwrap();
    std::process::Command::new("kill").arg(worker.0.id().to_string()).status().unwrap();
    worker.0.wait().unwrap();

    let _next = site.worker("{}");
    assert_eq!(held.map(|sent| options::from_value::<i64>(client.get(&sent.handle).unwrap()).unwrap()), [1, 2, 3]);
}
