//! On Redis, the messages after a large one are reserved in keys of their own. Nothing else about them differs.

use std::time::Duration;

use crossqueue::ErrorKind::Connection;
use crossqueue::broker::{Depth, Inlet, List, Origin};
use crossqueue::client::inspect::{Inspector, Peek};
use crossqueue::client::{Consumer, Delivery};
use crossqueue::message::{End, Plan};
use crossqueue::value::Limits;

use crate::fixtures::*;
use crate::proxy::Proxy;
use crate::sending::push;
use crate::support::{PATIENCE, eventually, finish, unique_name, url_of};

const WIDTH: usize = 60_000;

pub fn large(number: usize) -> String {
    format!("{number:WIDTH$}")
}

fn filled(url: &str, count: usize) -> String {
    let (queue, publisher) = (unique_name(), publisher(url, ""));
    (0..count).for_each(|number| send(&publisher, &queue, large(number)).unwrap());
    queue
}

fn number(body: &str) -> usize {
    assert_eq!(body.len(), WIDTH);
    body.trim().parse().unwrap()
}

/// Gives its number and its count of deliveries.
fn finished(delivery: Delivery) -> (usize, u32) {
    (number(&ack(&delivery)), delivery.delivery_count())
}

fn listed(url: &str, key: &str) -> Vec<usize> {
    redis::<Vec<String>>(url, &["LRANGE", key, "0", "-1"]).iter().map(|body| number(body)).collect()
}

fn count_keys(url: &str, pattern: &str) -> usize {
    redis::<Vec<String>>(url, &["KEYS", pattern]).len()
}

pub fn parked(url: &str, queue: &str) -> usize {
    count_keys(url, &format!("{queue}:crossqueue:parked:*"))
}

#[test]
fn runs_of_large_and_small_messages_come_whole_and_in_order_from_either_end() {
    let url = url_of("redis");
    for end in ["left", "right"] {
        let (queue, publisher) = (unique_name(), publisher(&url, ""));
        let mut bodies: Vec<_> = (0..90).map(|at| if at % 30 < 17 { large(at) } else { "x".repeat(at % 3) }).collect();
        bodies.iter().for_each(|body| send(&publisher, &queue, body).unwrap());
        if end == "right" {
            bodies.reverse();
        }
        let (consumer, mut most_parked) = (consumer(&url, &queue, &format!(r#""end": "{end}", "prefetch": 6"#)), 0);
        for body in &bodies {
            let delivery = receive(&consumer);
            most_parked = most_parked.max(parked(&url, &queue));
            assert!(ack(&delivery) == *body);
        }
        assert_eq!((most_parked, count_keys(&url, &format!("{queue}*"))), (4, 0));
    }
}

#[test]
fn a_parked_message_is_counted_rejected_and_handed_back_like_any_other() {
    let url = url_of("redis");
    let queue = filled(&url, 5);
    let consumer = consumer(&url, &queue, r#""prefetch": 0"#);
    let [first, rejected, requeued, _left_open] = [(); 4].map(|()| receive(&consumer));
    assert_eq!((parked(&url, &queue), depth(&consumer)), (3, Depth { ready: 1, reserved: 4, ..Depth::default() }));
    ack(&first);
    finish(|done| rejected.reject(done)).unwrap();
    finish(|done| requeued.requeue(done)).unwrap();
    assert_eq!(finished(receive(&consumer)), (2, 2));
    close(&consumer);
    assert_eq!([listed(&url, &queue), listed(&url, &format!("{queue}:rejected"))], [vec![3, 4], vec![1]]);
    assert_eq!(count_keys(&url, &format!("{queue}:crossqueue:parked*")), 0);
}

#[test]
fn a_parked_message_is_kept_while_its_consumer_lives_and_no_longer() {
    let url = url_of("redis");
    let (queue, proxy) = (filled(&url, 2), Proxy::to(&url));
    let (holder, other) = (consumer(&proxy.url, &queue, r#""prefetch": 0, "lease": 1"#), consumer(&url, &queue, ""));
    ack(&receive(&holder));
    let lost = receive(&holder);
    assert!(finish(|done| other.receive(Duration::from_secs(3), done)).unwrap().is_none());
    assert_eq!(parked(&url, &queue), 1);
    proxy.set_down(true);
    proxy.cut();
    let taken_over = receive(&other);
    proxy.set_down(false);
    assert_refused(finish(|done| lost.ack(done)), Connection, "stale");
    assert_eq!((finished(taken_over), count_keys(&url, &format!("{queue}*"))), ((1, 2), 0));
}

#[test]
fn what_a_dead_consumer_held_and_parked_comes_back_in_order() {
    let url = url_of("redis");
    let (queue, proxy) = (filled(&url, 2), Proxy::to(&url));
    fill(&publisher(&url, ""), &queue, 3);
    let holder = consumer(&proxy.url, &queue, r#""prefetch": 0, "lease": 1"#);
    let held = [(); 5].map(|()| receive(&holder));
    assert_eq!(parked(&url, &queue), 2);
    proxy.set_down(true);
    proxy.cut();
    std::thread::sleep(Duration::from_millis(1500));
    let next = consumer(&url, &queue, "");
    assert!(held.iter().all(|lost| ack(&receive(&next)) == body(lost)));
}

#[test]
fn the_keys_of_reserved_jobs_are_not_taken_for_queues() {
    let server = Private::start("redis", &[]);
    let envelope = format!(r#"{{"body": "{}", "headers": {{"task": "a"}}}}"#, large(0));
    let _held = ["app-queues:default", "tasks"].map(|list| {
        redis::<()>(&server.url, &["RPUSH", list, &envelope, &envelope, &envelope]);
        let consumer = consumer(&server.url, list, r#""prefetch": 0"#);
        ([receive(&consumer), receive(&consumer)], consumer)
    });
    let inspector = Inspector::new(&&map!(r#""broker": "{}""#, server.url)).unwrap();
    let report = finish(|done| inspector.doctor(Vec::new(), Duration::ZERO, done)).unwrap();
    let rows: Vec<_> = report.queues.iter().map(|queue| (&*queue.name, queue.ready, queue.reserved)).collect();
    assert_eq!(rows, [("tasks", 1, None), ("default", 1, Some(2))]);
    let waiting = finish(|done| inspector.peek(Peek { queue: None, limit: 9, requeue: false }, done)).unwrap();
    assert_eq!(waiting.iter().map(|message| &*message.queue).collect::<Vec<_>>(), ["tasks", "default"]);
}

#[test]
fn a_fetch_whose_answer_is_lost_parks_nothing_more_when_repeated() {
    let url = url_of("redis");
    let (queue, proxy) = (filled(&url, 3), Proxy::to(&url));
    let consumer = consumer(&proxy.url, &queue, r#""prefetch": 0, "lease": 1000"#);
    ack(&receive(&consumer));
    proxy.hold_answers();
    std::thread::scope(|scope| {
        let second = scope.spawn(|| receive(&consumer));
        eventually("the fetch to run", || (parked(&url, &queue) == 1).then_some(()));
        proxy.cut();
        assert_eq!(finished(second.join().unwrap()), (1, 1));
    });
    assert_eq!(depth(&consumer), Depth { ready: 1, ..Depth::default() });
}

#[test]
fn parking_keeps_the_order_of_lists_and_their_notify_lists() {
    let (url, high, low) = (url_of("redis"), unique_name(), unique_name());
    let (broker, notify) = (broker(&url, ""), format!("{low}:notify"));
    let list = |key: &String, notify| List { key: key.clone(), end: End::Left, notify, delayed: None };
    let lists = vec![list(&high, None), list(&low, Some(notify.clone()))];
    let origin = Origin::Lists { lists, lease: PATIENCE, reject_to: None };
    let consumer = Consumer::on(&broker, Inlet { origin, prefetch: 0 }, Limits::default()).unwrap();
    let job = |number| push(&low, Some(&notify), large(number));
    run(&broker, (0..3).map(job).collect()).unwrap();
    let [_first, second] = [receive(&consumer), receive(&consumer)];
    assert_eq!((parked(&url, &low), redis(&url, &["LLEN", &notify])), (1, 1));
    finish(|done| second.replace(Plan { id: String::new(), steps: vec![job(3)] }, done)).unwrap();
    run(&broker, vec![push(&high, None, large(9))]).unwrap();
    assert_eq!([(); 3].map(|()| finished(receive(&consumer)).0), [9, 2, 3]);
    assert_eq!((parked(&url, &low), redis(&url, &["LLEN", &notify])), (0, 0));
}

#[test]
fn a_server_that_refuses_to_park_is_drained_all_the_same() {
    let server = Private::start("redis", &[]);
    let rights = "on >secret ~* +@list +@hash +@sortedset +@scripting +@keyspace +time";
    for (user, more, parks) in [("documented", "", 1), ("cautious", "-@dangerous", 0)] {
        let order = format!("ACL SETUSER {user} {rights} {more}");
        redis::<()>(&server.url, &order.split_whitespace().collect::<Vec<_>>());
        let (queue, url) = (filled(&server.url, 2), server.url.replace("//", &format!("//{user}:secret@")));
        let consumer = consumer(&url, &queue, r#""prefetch": 0"#);
        let held = [receive(&consumer), receive(&consumer)];
        assert_eq!((parked(&server.url, &queue), held.map(finished)), (parks, [(0, 1), (1, 1)]));
    }
    let queue = filled(&server.url, 3);
    redis::<()>(&server.url, &["CONFIG", "SET", "maxmemory", "1"]);
    let consumer = consumer(&server.url, &queue, r#""prefetch": 0"#);
    assert_eq!([(); 3].map(|()| finished(receive(&consumer)).0), [0, 1, 2]);
}
