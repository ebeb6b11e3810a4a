use std::time::Duration;

use crossqueue::value::Value;

use crate::proxy::Proxy;
use crate::setup::{PAIRS, Site};
use crate::support::{PATIENCE, eventually, finish, value};

#[test]
fn workers_answer_and_obey_on_both_brokers() {
    for (version, broker) in PAIRS {
        let site = Site::new(version, broker);
        let (_worker, client) = (site.worker(r#"{"task_track_started": true}"#), site.client("{}"));
        let name = client.call(r#"{"task": "tasks.request"}"#).unwrap().get("hostname").unwrap().clone();
        let a_while = Duration::from_millis(300);

        // Other tests' workers share the broker, and answer too.
        eventually("a pong", || {
            finish(|done| client.0.ping(a_while, done)).unwrap().items().contains(&name).then_some(())
        });
        let registered = || finish(|done| client.0.registered(a_while, done)).unwrap().get(name.as_str()?).cloned();
        assert!(eventually("the task names", registered).items().contains(&"tasks.add".into()));

        let running = client.send(r#"{"task": "tasks.sleep", "args": [600]}"#);
        let updates = client.0.watch(running.handle.id()).unwrap();
        assert_eq!(finish(|done| updates.next(PATIENCE, done)).unwrap().state(), "STARTED");
        let waiting = client.send(r#"{"task": "tasks.echo", "args": [1], "options": {"countdown": 2}}"#);
        for (sent, how) in [(&waiting, Value::Null), (&running, value(r#"{"terminate": true}"#))] {
            finish(|done| client.0.revoke(&sent.handle, &&how, done)).unwrap();
        }
        for sent in [waiting, running] {
            assert_eq!(client.get(&sent.handle).unwrap_err().failure().unwrap().state, "REVOKED");
        }
    }
}

#[test]
fn a_short_ping_through_a_slow_redis_still_hears_the_worker() {
    let site = Site::new("5.7", "redis");
    let ((_worker, direct), proxy) = (site.start(), Proxy::to(&site.broker));
    let name = direct.call(r#"{"task": "tasks.request"}"#).unwrap().get("hostname").unwrap().clone();
    let client = Site { broker: proxy.url.clone(), ..site }.client("{}");
    proxy.delay_answers(Duration::from_millis(200));

    eventually("a pong", || {
        let names = finish(|done| client.0.ping(Duration::from_millis(100), done)).ok()?;
        names.items().contains(&name).then_some(())
    });
}
