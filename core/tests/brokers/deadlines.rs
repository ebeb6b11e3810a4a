//! Calls with a timeout of their own keep it on a silent broker, and a late answer loses nothing.

use std::thread::{scope, sleep};
use std::time::{Duration, Instant};

use crossqueue::ErrorKind::{Connection, Timeout};
use crossqueue::client::{Consumer, Driver, Pending, Pulled};

use crate::fixtures::*;
use crate::proxy::Proxy;
use crate::support::{PATIENCE, eventually, finish, unique_name, url_of};

const ON_DEMAND: &str = r#""prefetch": 0, "heartbeat": 0"#;

fn on_each_broker(story: impl Fn(&str, &str, &Proxy) + Sync) {
    scope(|scope| {
        for url in all_brokers() {
            let story = &story;
            scope.spawn(move || story(&url, &unique_name(), &Proxy::to(&url)));
        }
    });
}

/// A consumer whose connection has been made, and has then gone quiet with one message in the queue.
fn stalled(url: &str, queue: &str, proxy: &Proxy) -> Consumer {
    let consumer = consumer(&proxy.url, queue, ON_DEMAND);
    assert_eq!(depth(&consumer).ready, 0);
    proxy.hold_answers();
    send(&publisher(url, ""), queue, "late").unwrap();
    for timeout in [Duration::ZERO, Duration::from_millis(1200)] {
        let start = Instant::now();
        assert_refused(finish(|done| consumer.receive(timeout, done)), Connection, "does not answer");
        assert!((timeout..PATIENCE / 4).contains(&start.elapsed()));
    }
    consumer
}

#[test]
fn a_message_that_comes_too_late_goes_to_the_next_wait() {
    on_each_broker(|url, queue, proxy| {
        let consumer = stalled(url, queue, proxy);
        proxy.resume();
        let delivery = receive(&consumer);
        assert_eq!((ack(&delivery), delivery.redelivered()), ("late".into(), false));
    });
}

#[test]
fn a_message_that_comes_for_nobody_is_handed_back() {
    on_each_broker(|url, queue, proxy| {
        let (_idle, other) = (stalled(url, queue, proxy), consumer(url, queue, r#""prefetch": 0, "lease": 600"#));
        eventually("the message to be taken", || (depth(&other).ready == 0).then_some(()));
        proxy.resume();
        let delivery = finish(|done| other.receive(Consumer::DEFAULT_LEASE / 2, done)).unwrap();
        assert_eq!(ack(&delivery.unwrap()), "late");
    });
}

#[test]
fn laravels_pop_waits_for_a_slow_broker() {
    on_each_broker(|url, queue, proxy| {
        let driver = Driver::new(&&map!(r#""url": "{}", "timeout": {}"#, proxy.url, PATIENCE.as_secs())).unwrap();
        let pop = || Pending::of(|done| driver.pull(queue, Duration::ZERO, done));
        assert!(matches!(pop().wait().unwrap(), Pulled::Empty));
        proxy.hold_answers();
        let key = if url.starts_with("redis") { format!("queues:{queue}") } else { queue.into() };
        send(&publisher(url, ""), &key, "{}").unwrap();
        let popped = pop();
        sleep(Duration::from_secs(2));
        proxy.resume();
        assert!(matches!(popped.wait().unwrap(), Pulled::Job(_)));
    });
}

#[test]
fn a_count_that_waits_behind_a_slow_one_keeps_its_own_deadline() {
    const TIMEOUT: Duration = Duration::from_secs(3);
    on_each_broker(|_, queue, proxy| {
        let consumer = consumer(&proxy.url, queue, &format!(r#"{ON_DEMAND}, "timeout": {}"#, TIMEOUT.as_secs()));
        assert_eq!(depth(&consumer).ready, 0);
        proxy.hold_answers();
        let start = Instant::now();
        let counts = [(); 3].map(|()| Pending::of(|done| consumer.depth(done)));
        let [first, ..] = counts.map(Pending::wait);
        assert!(first.is_err() && start.elapsed() < TIMEOUT * 3 / 2);
    });
}

#[test]
fn a_count_that_is_late_only_for_its_caller_leaves_the_connection_open() {
    let (proxy, queue) = (Proxy::to(&url_of("rabbitmq4")), unique_name());
    let consumer = consumer(&proxy.url, &queue, &format!(r#"{ON_DEMAND}, "timeout": 6"#));
    assert_eq!(depth(&consumer).ready, 0);
    proxy.delay_answers(Duration::from_secs(4));
    let [first, second] = [(); 2].map(|()| Pending::of(|done| consumer.depth(done))).map(Pending::wait);
    assert!(first.is_ok());
    assert_eq!(second.unwrap_err().kind(), Timeout);
    proxy.delay_answers(Duration::ZERO);
    assert_eq!((depth(&consumer).ready, proxy.connections_made()), (0, 1));
}
