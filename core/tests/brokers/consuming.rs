//! The consumer's promises, which are the same on both brokers.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use crossqueue::ErrorKind::{Closed, Connection, InvalidInput, Rejected, Unroutable};
use crossqueue::client::{Completion, Consumer, Delivery, Pending};
use crossqueue::message::{Message, Plan, Publish, Step};

use crate::fixtures::*;
use crate::proxy::Proxy;
use crate::sending::push;
use crate::support::{PATIENCE, Running, eventually, finish, unique_name, url_of};

const ON_DEMAND: &str = r#""prefetch": 0"#;
const QUORUM: &str = r#""queueSettings": {"quorum": true}"#;

/// Every broker, and on RabbitMQ both kinds of queue, as a URL and a publisher's options.
fn queues() -> Vec<(String, &'static str)> {
    all_brokers().map(|url| (url, "")).into_iter().chain(rabbits().map(|url| (url, QUORUM))).collect()
}

fn filled(url: &str, options: &str, count: usize) -> String {
    let (queue, publisher) = (unique_name(), publisher(url, options));
    fill(&publisher, &queue, count.max(1));
    if count == 0 {
        drain(url, &queue);
    }
    queue
}

fn wait(consumer: &Consumer, timeout: Duration) -> Pending<Option<Delivery>> {
    let (done, pending) = Completion::pair();
    consumer.receive(timeout, done);
    pending
}

fn await_ready(consumer: &Consumer, count: u64) {
    eventually("the queue to hold what it should", || (depth(consumer).ready == count).then_some(()));
}

#[test]
fn prefetch_bounds_what_is_held_and_close_hands_it_all_back() {
    for (url, options) in queues() {
        let queue = filled(&url, options, 10);
        let (first, observer) = (consumer(&url, &queue, r#""prefetch": 3"#), consumer(&url, &queue, ""));
        let held = [poll(&first).unwrap(), receive(&first), receive(&first)];
        assert!(poll(&first).is_none());
        await_ready(&observer, 7);
        assert_eq!((ack(&held[0]), body(&receive(&first))), ("0".into(), "3".into()));
        close(&first);
        assert_refused(finish(|done| held[1].ack(done)), Closed, "closed");
        assert_refused(wait(&first, PATIENCE).wait(), Closed, "closed");
        await_ready(&observer, 9);
        let mut rest = drain(&url, &queue);
        rest.sort();
        assert_eq!(rest, numbers(1..10));
    }
}

#[test]
fn a_delivery_settles_once_and_goes_back_if_dropped() {
    for (url, options) in queues() {
        let consumer = consumer(&url, &filled(&url, options, 1), "");
        let first = receive(&consumer);
        assert_eq!((first.redelivered(), first.delivery_count()), (false, 1));
        finish(|done| first.requeue(done)).unwrap();
        assert_refused(finish(|done| first.ack(done)), InvalidInput, "already settled");
        assert_eq!(receive(&consumer).delivery_count(), 2);
        // Nobody takes this one from its completion.
        drop(wait(&consumer, PATIENCE));
        let counts = url.starts_with("redis") || options == QUORUM;
        let last = receive(&consumer);
        assert_eq!(
            (ack(&last), last.redelivered(), last.delivery_count()),
            ("0".into(), true, if counts { 4 } else { 2 })
        );
    }
}

#[test]
fn on_demand_a_consumer_holds_only_what_it_handed_out() {
    for (url, options) in queues() {
        let queue = filled(&url, options, 0);
        let (idle, other) = (consumer(&url, &queue, ON_DEMAND), consumer(&url, &queue, ON_DEMAND));
        let publisher = publisher(&url, options);
        assert!(poll(&idle).is_none());
        assert!(wait(&idle, Duration::from_millis(50)).wait().unwrap().is_none());
        let interrupted = wait(&idle, PATIENCE * 2);
        assert!(interrupted.wait_for(Duration::from_millis(50)).is_none());
        idle.interrupt();
        assert!(interrupted.wait_for(PATIENCE).unwrap().unwrap().is_none());
        for _ in 0..3 {
            let blocked = wait(&idle, PATIENCE);
            assert!(blocked.wait_for(Duration::from_millis(50)).is_none());
            fill(&publisher, &queue, 5);
            assert_eq!(ack(&blocked.wait().unwrap().unwrap()), "0");
            let rest: Vec<_> = std::iter::from_fn(|| poll(&other)).map(|it| (ack(&it), it.delivery_count())).collect();
            assert_eq!(rest, numbers(1..5).into_iter().map(|body| (body, 1)).collect::<Vec<_>>());
        }
    }
}

#[test]
fn short_waits_that_race_with_sends_neither_lose_nor_redeliver() {
    for (url, options) in queues() {
        let queue = filled(&url, options, 0);
        let (consumer, publisher) = (consumer(&url, &queue, ON_DEMAND), publisher(&url, options));
        std::thread::scope(|scope| {
            scope.spawn(|| {
                for number in 0..100 {
                    send(&publisher, &queue, number).unwrap();
                    sleep(Duration::from_micros(number * 40));
                }
            });
            let (start, mut bodies) = (std::time::Instant::now(), Vec::new());
            while bodies.len() < 100 && start.elapsed() < PATIENCE {
                if let Some(delivery) = wait(&consumer, Duration::from_millis(2)).wait().unwrap() {
                    assert_eq!(delivery.delivery_count(), 1, "{url} {options}");
                    bodies.push(ack(&delivery));
                }
            }
            assert_eq!(bodies, numbers(0..100));
        });
    }
}

#[test]
fn a_consumer_killed_outright_loses_nothing() {
    const OPTIONS: &str = r#""prefetch": 5, "lease": 1"#;
    if let Some(argument) = child_argument() {
        let (url, queue) = argument.split_once(' ').unwrap();
        let consumer = consumer(url, queue, OPTIONS);
        let _held = [receive(&consumer), receive(&consumer)];
        println!("holding");
        return sleep(PATIENCE);
    }
    for (url, options) in queues() {
        let queue = filled(&url, options, 8);
        let mut victim = Running(as_child(&format!("{url} {queue}")).stdout(Stdio::piped()).spawn().unwrap());
        assert!(BufReader::new(victim.0.stdout.take().unwrap()).lines().any(|line| line.unwrap().ends_with("holding")));
        drop(victim);
        let survivor = consumer(&url, &queue, OPTIONS);
        let mut seen: Vec<_> = (0..8).map(|_| receive(&survivor)).map(|it| (ack(&it), it.redelivered())).collect();
        seen.sort();
        assert_eq!(seen.iter().map(|(body, _)| body.clone()).collect::<Vec<_>>(), numbers(0..8));
        assert!(seen[0].1 && seen[1].1 && !seen[7].1);
    }
}

#[test]
fn a_busy_caller_keeps_its_delivery_through_many_heartbeats_and_leases() {
    let held = all_brokers().map(|url| {
        let queue = filled(&url, "", 1);
        (receive(&consumer(&url, &queue, r#""heartbeat": 1, "lease": 2"#)), consumer(&url, &queue, ""))
    });
    let rivals = held.each_ref().map(|(_, rival)| wait(rival, Duration::from_secs(5)));
    assert!(rivals.into_iter().all(|rival| rival.wait().unwrap().is_none()));
    assert!(held.iter().all(|(delivery, _)| ack(delivery) == "0"));
}

#[test]
fn a_delivery_from_before_a_reconnection_cannot_acknowledge_another() {
    for url in rabbits() {
        let (queue, proxy) = (filled(&url, "", 1), Proxy::to(&url));
        let consumer = consumer(&proxy.url, &queue, "");
        let before = receive(&consumer);
        proxy.cut();
        // Each is the first of its connection, so their tags are equal.
        let after = receive(&consumer);
        assert_refused(finish(|done| before.ack(done)), Connection, "stale");
        close(&consumer);
        drop(after);
        assert_eq!(ack(&receive(&crate::fixtures::consumer(&url, &queue, ""))), "0");
    }
}

#[test]
fn an_outage_is_an_error_and_never_an_empty_queue() {
    for url in all_brokers() {
        let (queue, proxy) = (filled(&url, "", 1), Proxy::to(&url));
        proxy.set_down(true);
        let consumer = consumer(&proxy.url, &queue, ON_DEMAND);
        assert!(wait(&consumer, Duration::ZERO).wait().unwrap_err().is_retryable());
        let patient = wait(&consumer, PATIENCE);
        proxy.set_down(false);
        assert_eq!(ack(&patient.wait().unwrap().unwrap()), "0");
    }
}

#[test]
fn a_consumer_outlives_the_deletion_of_its_queue() {
    for url in rabbits() {
        for mode in ["", ON_DEMAND] {
            let queue = filled(&url, "", 1);
            let consumer = consumer(&url, &queue, mode);
            ack(&receive(&consumer));
            let waiting = wait(&consumer, PATIENCE);
            crate::interop::peer(&["delete", &url, "queue", &queue]);
            send(&publisher(&url, ""), &queue, "again").unwrap();
            assert_eq!(ack(&waiting.wait().unwrap().unwrap()), "again");
        }
        let careful = consumer(&url, &unique_name(), r#""queueSettings": {"create": false}"#);
        assert_refused(wait(&careful, PATIENCE).wait(), Unroutable, "does not exist");
    }
}

#[test]
fn a_replacement_is_stored_before_the_original_goes() {
    let text_key = unique_name();
    redis::<()>(&url_of("redis"), &["SET", &text_key, "text"]);
    for url in all_brokers() {
        let (queue, on_redis) = (filled(&url, "", 1), url.starts_with("redis"));
        let plan = |queue: &str| {
            let publish = Step::Publish(Publish::new("", queue, Message::bare("next")).unwrap());
            Plan { id: "plan".into(), steps: vec![if on_redis { push(queue, None, "next") } else { publish }] }
        };
        let consumer = consumer(&url, &queue, ON_DEMAND);
        let delivery = receive(&consumer);
        assert_refused(
            finish(|done| delivery.replace(plan(&text_key), done)),
            if on_redis { Rejected } else { Unroutable },
            "",
        );
        assert!(!delivery.is_settled());
        finish(|done| delivery.replace(plan(&queue), done)).unwrap();
        close(&consumer);
        assert_eq!(drain(&url, &queue), ["next"]);
    }
}

#[test]
fn purge_spares_what_is_held() {
    for (url, options) in queues() {
        let consumer = consumer(&url, &filled(&url, options, 4), ON_DEMAND);
        let held = receive(&consumer);
        assert_eq!(finish(|done| consumer.purge(done)).unwrap(), 3);
        assert!(poll(&consumer).is_none());
        drop(held);
        assert_eq!(ack(&receive(&consumer)), "0");
    }
}
