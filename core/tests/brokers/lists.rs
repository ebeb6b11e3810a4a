//! What is particular to consuming and listening on Redis.

use std::sync::mpsc;
use std::time::Duration;

use crossqueue::ErrorKind::{Connection, Rejected};
use crossqueue::broker::{Depth, Inlet, List, Notice, Origin};
use crossqueue::client::Consumer;
use crossqueue::message::{End, Plan, Step};
use crossqueue::value::Limits;
use crossqueue::value::time::Instant;

use crate::fixtures::*;
use crate::proxy::Proxy;
use crate::sending::push;
use crate::support::{PATIENCE, eventually, finish, unique_name, url_of};

fn list(url: &str, key: &str) -> Vec<String> {
    redis(url, &["LRANGE", key, "0", "-1"])
}

#[test]
fn either_end_is_read_and_what_is_handed_back_keeps_its_place() {
    let url = url_of("redis");
    for (end, first, left) in [("left", "0", 1..5), ("right", "4", 0..4)] {
        let queue = unique_name();
        fill(&publisher(&url, ""), &queue, 5);
        let consumer = consumer(&url, &queue, &format!(r#""end": "{end}""#));
        assert_eq!(ack(&receive(&consumer)), first);
        let _seen = receive(&consumer);
        close(&consumer);
        assert_eq!(list(&url, &queue), numbers(left));
        // Only the one that a caller saw is counted, and nothing is left behind.
        let next = crate::fixtures::consumer(&url, &queue, &format!(r#""end": "{end}""#));
        let counts = (0..4).map(|_| receive(&next)).map(|delivery| (ack(&delivery), delivery.delivery_count()).1);
        assert_eq!(counts.collect::<Vec<_>>(), [2, 1, 1, 1]);
        assert_eq!(redis::<Vec<String>>(&url, &["KEYS", &format!("{queue}*")]), [""; 0]);
    }
}

#[test]
fn identical_messages_stay_apart_and_no_body_is_rewritten() {
    const BODY: &str = r#"{"z":1234567890123456789,"a":[],"f":1.0,"s":"\ud800/"}"#;
    let (url, queue) = (url_of("redis"), unique_name());
    redis::<()>(&url, &["RPUSH", &queue, BODY, BODY, BODY]);
    let consumer = consumer(&url, &queue, r#""prefetch": 0"#);
    let held = [receive(&consumer), receive(&consumer), receive(&consumer)];
    assert_eq!(depth(&consumer), Depth { reserved: 3, ..Depth::default() });
    ack(&held[1]);
    drop(held);
    let again = [receive(&consumer), receive(&consumer)];
    assert_eq!(again.map(|delivery| (ack(&delivery), delivery.delivery_count())), [(BODY.into(), 2), (BODY.into(), 2)]);
    assert!(poll(&consumer).is_none());
}

#[test]
fn a_rejected_message_is_kept_unless_the_user_says() {
    let url = url_of("redis");
    let reject = |options: &str| {
        let queue = unique_name();
        send(&publisher(&url, ""), &queue, "bad").unwrap();
        let delivery = receive(&consumer(&url, &queue, &options.replace("QUEUE", &queue)));
        finish(|done| delivery.reject(done)).unwrap();
        let keys: Vec<String> = redis(&url, &["KEYS", &format!("{queue}*")]);
        keys.iter().map(|key| format!("{} {:?}", &key[queue.len()..], list(&url, key))).collect::<String>()
    };
    assert_eq!(reject(""), r#":rejected ["bad"]"#);
    assert_eq!(reject(r#""rejectTo": "QUEUE.dead""#), r#".dead ["bad"]"#);
    assert_eq!(reject(r#""discardRejected": true"#), "");
}

#[test]
fn a_lease_survives_a_reconnection_but_not_a_long_outage() {
    let (url, queue) = (url_of("redis"), unique_name());
    let proxy = Proxy::to(&url);
    fill(&publisher(&url, ""), &queue, 2);
    let first = receive(&consumer(&proxy.url, &queue, r#""prefetch": 0"#));
    proxy.cut();
    assert_eq!(ack(&first), "0");
    let lost = receive(&consumer(&proxy.url, &queue, r#""prefetch": 0, "lease": 0.3"#));
    proxy.set_down(true);
    proxy.cut();
    let taken_over = receive(&consumer(&url, &queue, ""));
    proxy.set_down(false);
    assert_refused(finish(|done| lost.ack(done)), Connection, "stale");
    assert_eq!((ack(&taken_over), taken_over.delivery_count()), ("1".into(), 2));
}

#[test]
fn a_fetch_whose_answer_is_lost_takes_nothing_more_when_repeated() {
    let (url, queue) = (url_of("redis"), unique_name());
    let proxy = Proxy::to(&url);
    fill(&publisher(&url, ""), &queue, 3);
    let consumer = consumer(&proxy.url, &queue, r#""prefetch": 0, "lease": 1000"#);
    ack(&receive(&consumer));
    proxy.hold_answers();
    std::thread::scope(|scope| {
        let second = scope.spawn(|| receive(&consumer));
        eventually("the fetch to run", || (list(&url, &queue).len() == 1).then_some(()));
        proxy.cut();
        let second = second.join().unwrap();
        assert_eq!((ack(&second), second.delivery_count()), ("1".into(), 1));
    });
    assert_eq!(depth(&consumer), Depth { ready: 1, ..Depth::default() });
}

#[test]
fn lists_are_read_by_priority_with_their_notify_lists_and_delayed_sets() {
    let (url, high, low) = (url_of("redis"), unique_name(), unique_name());
    let (broker, notify, delayed) = (broker(&url, ""), format!("{low}:notify"), format!("{low}:delayed"));
    let lists = vec![
        List { key: high.clone(), end: End::Right, notify: None, delayed: None },
        List { key: low.clone(), end: End::Left, notify: Some(notify.clone()), delayed: Some(delayed.clone()) },
    ];
    let origin = Origin::Lists { lists, lease: PATIENCE, reject_to: None };
    let consumer = Consumer::on(&broker, Inlet { origin, prefetch: 0 }, Limits::default()).unwrap();
    let schedule = |delay, body: &'static str| Step::Schedule {
        key: delayed.clone(),
        due: Instant::now().unix_seconds() + delay,
        body: body.into(),
    };
    let steps =
        vec![schedule(-1, "due"), schedule(9000, "far"), push(&low, Some(&notify), "low"), push(&high, None, "high")];
    run(&broker, steps).unwrap();
    assert_eq!(depth(&consumer), Depth { ready: 2, delayed: 2, ..Depth::default() });
    let first = receive(&consumer);
    assert_eq!((ack(&first), first.routing_key()), ("high".into(), high.as_bytes()));
    assert_eq!(ack(&receive(&consumer)), "low");
    assert_eq!(list(&url, &notify), ["1"]);
    let due = receive(&consumer);
    finish(|done| due.replace(Plan { id: String::new(), steps: vec![schedule(1, "soon")] }, done)).unwrap();
    assert_eq!(ack(&receive(&consumer)), "soon");
    assert_eq!(finish(|done| consumer.purge(done)).unwrap(), 1);
    assert_eq!(redis::<Vec<String>>(&url, &["KEYS", &format!("{low}*")]), [""; 0]);
}

#[test]
fn a_delayed_message_joins_a_list_that_never_runs_empty() {
    let (url, key, delayed) = (url_of("redis"), unique_name(), unique_name());
    let lists = vec![List { key: key.clone(), end: End::Left, notify: None, delayed: Some(delayed.clone()) }];
    let inlet = Inlet { origin: Origin::Lists { lists, lease: PATIENCE, reject_to: None }, prefetch: 0 };
    let consumer = Consumer::on(&broker(&url, ""), inlet, Limits::default()).unwrap();
    let take_one_of_two = || {
        redis::<()>(&url, &["RPUSH", &key, "other", "other"]);
        ack(&receive(&consumer))
    };
    take_one_of_two();
    redis::<()>(&url, &["ZADD", &delayed, "1", "due"]);
    eventually("the delayed message", || (take_one_of_two() == "due").then_some(()));
}

#[test]
fn a_server_that_is_out_of_memory_refuses_sends_and_can_still_be_drained() {
    let server = Private::start("redis", &[]);
    let (publisher, consumer) = (publisher(&server.url, ""), consumer(&server.url, "q", ""));
    fill(&publisher, "q", 2);
    redis::<()>(&server.url, &["CONFIG", "SET", "maxmemory", "1"]);
    assert_refused(send(&publisher, "q", 2), Rejected, "OOM");
    assert_refused(run(&broker(&server.url, ""), vec![push("q", Some("notify"), 2)]), Rejected, "OOM");
    let first = receive(&consumer);
    finish(|done| first.requeue(done)).unwrap();
    assert_eq!([ack(&receive(&consumer)), ack(&receive(&consumer))], ["1", "0"]);
}

#[test]
fn a_subscriber_confirms_thousands_of_channels_and_again_after_a_loss() {
    let (url, prefix) = (url_of("redis"), unique_name());
    let (proxy, (sender, notices)) = (Proxy::to(&url), mpsc::channel());
    let subscriber = broker(&proxy.url, "").subscriber(move |notice| {
        _ = sender.send(match notice {
            Notice::Subscribed(_) => "subscribed".into(),
            Notice::Message { channel, body } => format!("{channel} {}", body.escape_ascii()),
            Notice::Lost(_) => "lost".into(),
        });
    });
    let expect =
        |count, notice: &str| (0..count).for_each(|_| assert_eq!(notices.recv_timeout(PATIENCE).unwrap(), notice));
    (0..5000).for_each(|number| subscriber.subscribe(format!("{prefix}{number}")));
    expect(5000, "subscribed");
    subscriber.unsubscribe(format!("{prefix}0"));
    proxy.cut();
    expect(1, "lost");
    expect(4999, "subscribed");
    let broadcast = |number| Step::Broadcast { channel: format!("{prefix}{number}"), body: "hi".into() };
    run(&broker(&url, ""), vec![broadcast(0), broadcast(7)]).unwrap();
    expect(1, &format!("{prefix}7 hi"));
    drop(subscriber);
    assert_eq!(notices.recv_timeout(Duration::MAX), Err(mpsc::RecvTimeoutError::Disconnected));
}
