//! What a send reports, on brokers that are well.

use std::time::Duration;

use crossqueue::ErrorKind::{Closed, Configuration, InvalidInput, Rejected, Unroutable};
use crossqueue::Outcome;
use crossqueue::client::Completion;
use crossqueue::message::{Declaration, End, Message, Publish, Push, QueueSettings, Step};
use crossqueue::value::Value;

use crate::fixtures::*;
use crate::proxy::Proxy;
use crate::support::{eventually, finish, merged, unique_name, url_of};

#[test]
fn sends_wait_in_order_for_a_consumer_that_does_not_exist_yet() {
    for url in all_brokers() {
        let queue = unique_name();
        fill(&publisher(&url, ""), &queue, 3000);
        assert_eq!(drain(&url, &queue), numbers(0..3000));
    }
}

#[test]
fn bodies_of_any_size_arrive_whole() {
    for url in all_brokers() {
        let (queue, publisher) = (unique_name(), publisher(&url, ""));
        let consumer = consumer(&url, &queue, "");
        for size in [0, 1, 131_064, 131_065, 3 << 20] {
            let bytes: Vec<u8> = (0..size).map(|index| (index % 251) as u8).collect();
            let message = Value::map([("queue", queue.as_str().into()), ("body", Value::Bytes(bytes.clone()))]);
            start(&publisher, &message).wait().unwrap();
            let delivery = receive(&consumer);
            assert!(delivery.message().body() == &bytes, "{size} bytes");
            finish(|done| delivery.ack(done)).unwrap();
        }
    }
}

#[test]
fn small_bodies_that_wait_together_stay_apart() {
    let (url, queue) = (url_of("redis"), unique_name());
    let publisher = publisher(&url, "");
    let bodies: Vec<_> = (0..300).map(|index| format!("{index:07}").repeat(index)).collect();
    let sends: Vec<_> = bodies.iter().map(|body| start(&publisher, &to(&queue, body))).collect();
    sends.into_iter().for_each(|send| send.wait().unwrap());
    assert_eq!(drain(&url, &queue), bodies);
}

#[test]
fn threads_that_share_a_client_and_change_queues_reach_each_in_order() {
    const EACH: usize = 1500;
    // Runs of uneven length, so that a send's route both differs from and repeats the one before.
    let place = |number: usize| number * number / 7 % 3;
    for url in all_brokers() {
        let (publisher, queues) = (publisher(&url, ""), [(); 3].map(|()| unique_name()));
        let send_all = |thread| {
            let send = |number| start(&publisher, &to(&queues[place(number)], thread * EACH + number));
            let sends: Vec<_> = (0..EACH).map(send).collect();
            sends.into_iter().for_each(|send| send.wait().unwrap());
        };
        std::thread::scope(|scope| (0..4).for_each(|thread| _ = scope.spawn(move || send_all(thread))));
        for (index, queue) in queues.iter().enumerate() {
            let mut arrived: Vec<usize> = drain(&url, queue).iter().map(|body| body.parse().unwrap()).collect();
            arrived.sort_by_key(|number| number / EACH);
            let expected: Vec<_> = (0..4 * EACH).filter(|number| place(number % EACH) == index).collect();
            assert_eq!(arrived, expected);
        }
    }
}

#[test]
fn a_send_that_differs_from_the_one_before_in_one_option_keeps_it() {
    let (url, queue) = (url_of("redis"), unique_name());
    let lists = publisher(&url, "");
    for (body, end) in [("2", "left"), ("3", "right"), ("1", "left")] {
        start(&lists, &map!(r#""queue": "{queue}", "body": "{body}", "end": "{end}""#)).wait().unwrap();
    }
    assert_eq!(redis::<Vec<String>>(&url, &["LRANGE", &queue, "0", "-1"]), numbers(1..4));

    let rabbit = publisher(&url_of("rabbitmq4"), "");
    let send = |exchange, mandatory| {
        start(&rabbit, &map!(r#""exchange": "{exchange}", "routingKey": "{queue}", "mandatory": {mandatory}"#)).wait()
    };
    send("amq.direct", false).unwrap();
    assert_refused(send("amq.direct", true), Unroutable, "amq.direct");
    assert_refused(send("amq.topic", true), Unroutable, "amq.topic");
}

#[test]
fn exactly_the_unroutable_sends_fail_among_thousands() {
    for url in rabbits() {
        let (queue, exchange, publisher) = (unique_name(), unique_name(), publisher(&url, ""));
        let topology = map!(
            r#""exchanges": [{{"name": "{exchange}", "type": "headers"}}], "queues": [{{"name": "{queue}"}}],
               "bindings": [{{"queue": "{queue}", "exchange": "{exchange}", "arguments": {{"good": true}}}}]"#
        );
        declare(&publisher, &topology);
        // Only a header tells them apart, and RabbitMQ strips BCC from what it returns.
        let is_good = |number| number % 7 != 3;
        let message = |number| {
            let bcc = if number % 500 < 7 { r#", "BCC": ["x"]"# } else { "" };
            map!(r#""exchange": "{exchange}", "body": "same", "headers": {{"good": {}{bcc}}}"#, is_good(number))
        };
        let sends: Vec<_> = (0..5000).map(|number| start(&publisher, &message(number))).collect();
        for (number, send) in sends.into_iter().enumerate() {
            if is_good(number) { send.wait().unwrap() } else { assert_refused(send.wait(), Unroutable, &exchange) }
        }
        assert_eq!(drain(&url, &queue).len(), (0..5000).filter(|number| is_good(*number)).count());
    }
}

#[test]
fn a_send_that_closes_the_channel_fails_alone() {
    for url in rabbits() {
        let (queue, publisher) = (unique_name(), publisher(&url, ""));
        let culprit = |number| match number % 200 {
            50 => Some((map!(r#""exchange": "missing-{queue}""#), Unroutable, "NOT_FOUND")),
            100 => Some((map!(r#""queue": "{queue}", "properties": {{"user_id": "eve"}}"#), Rejected, "user_id")),
            150 => Some((map!(r#""exchange": "amq.rabbitmq.trace""#), Rejected, "internal exchange")),
            _ => None,
        };
        let message = |number| culprit(number).map_or_else(|| to(&queue, number), |(message, ..)| message);
        let sends: Vec<_> = (0..1000).map(|number| start(&publisher, &message(number))).collect();
        let mut stored = Vec::new();
        for (number, send) in sends.into_iter().enumerate() {
            match culprit(number) {
                Some((_, kind, words)) => assert_refused(send.wait(), kind, words),
                None => stored.push(send.wait().map(|()| number.to_string()).unwrap()),
            }
        }
        assert_eq!(drain(&url, &queue), stored);
    }
}

#[test]
fn what_would_close_the_channel_is_refused_before_sending() {
    let (publisher, long) = (publisher("amqp://127.0.0.1", ""), "x".repeat(256));
    let cases = [
        (map!(r#""properties": {{"message_id": "{long}"}}"#), "properties.message_id"),
        (map!(r#""properties": {{"expiration": "1.5"}}"#), "properties.expiration"),
        (map!(r#""headers": {{"big": "{}"}}"#, "x".repeat(140_000)), "headers.big"),
        (map!(r#""headers": {{"CC": "other"}}"#), "headers.CC"),
        (map!(r#""queue": "{long}""#), "queue"),
        (map!(r#""body": {{"a": 1}}"#), "body"),
    ];
    for (fault, path) in cases {
        let error = publisher.publish(&&merged(&to("q", ""), &fault), Completion::ignored()).unwrap_err();
        assert_eq!((error.kind(), error.path()), (InvalidInput, Some(path)));
    }
    let on_redis = crate::fixtures::publisher("redis://127.0.0.1", "");
    let with_headers = merged(&to("q", ""), &map!(r#""headers": {{"a": 1}}"#));
    assert_refused(on_redis.publish(&&with_headers, Completion::ignored()), InvalidInput, "bodies alone");
}

#[test]
fn an_existing_queue_is_used_as_it_is_and_a_missing_one_is_created_only_if_allowed() {
    for url in rabbits() {
        let (queue, careful) = (unique_name(), publisher(&url, r#""queueSettings": {"create": false}"#));
        assert_refused(send(&careful, &queue, 0), Unroutable, "does not exist");
        assert_eq!(finish(|done| broker(&url, "").look(&queue, done)).unwrap(), None);
        send(&publisher(&url, r#""queueSettings": {"quorum": true}"#), &queue, 0).unwrap();
        send(&publisher(&url, r#""queueSettings": {"maxPriority": 5}"#), &queue, 1).unwrap();
        send(&careful, &queue, 2).unwrap();
        assert_eq!(finish(|done| broker(&url, "").look(&queue, done)).unwrap().unwrap().ready, 3);
    }
}

#[test]
fn a_queue_deleted_in_mid_run_is_declared_again() {
    for url in rabbits() {
        let (queue, publisher) = (unique_name(), publisher(&url, ""));
        send(&publisher, &queue, "deleted").unwrap();
        crate::interop::peer(&["delete", &url, "queue", &queue]);
        fill(&publisher, &queue, 500);
        let mut bodies = drain(&url, &queue);
        bodies.sort_by_key(|body| body.parse::<usize>().unwrap());
        assert_eq!(bodies, numbers(0..500));
    }
}

#[test]
fn a_full_queue_that_rejects_is_reported_under_the_id() {
    for url in rabbits() {
        let settings = r#""queueSettings": {"arguments": {"x-max-length": 1, "x-overflow": "reject-publish"}}"#;
        let (queue, publisher) = (unique_name(), publisher(&url, settings));
        send(&publisher, &queue, 0).unwrap();
        let second = start(&publisher, &map!(r#""queue": "{queue}", "properties": {{"message_id": "m-2"}}"#));
        assert_fails(second.wait(), Rejected, Outcome::Unknown, "m-2");
    }
}

fn publish(queue: &str, body: impl ToString) -> Step {
    Step::Publish(Publish::new("", queue, Message::bare(body.to_string())).unwrap())
}

#[test]
fn a_plan_that_is_stored_in_part_is_unknown() {
    for url in rabbits() {
        let (queue, broker) = (unique_name(), broker(&url, ""));
        let declare = Step::Declare(QueueSettings::default().declaration(&queue).unwrap());
        let result = run(&broker, vec![declare, publish(&queue, 0), publish(&unique_name(), 1)]);
        assert_fails(result, Unroutable, Outcome::Unknown, "plan");
        assert_eq!(drain(&url, &queue), ["0"]);
    }
}

#[test]
fn a_delay_queue_is_renewed_for_as_long_as_it_is_used() {
    for url in rabbits() {
        let (queue, broker) = (unique_name(), broker(&url, ""));
        let (consumer, holding) = (consumer(&url, &queue, ""), format!("{queue}.delay"));
        assert!(poll(&consumer).is_none());
        // The queue would expire as the second message fell due.
        let delay = Declaration::delay_queue(holding.clone(), "", &queue, Duration::from_secs(2)).unwrap();
        for number in 0..3 {
            run(&broker, vec![Step::Declare(delay.clone()), publish(&holding, number)]).unwrap();
            assert_eq!(ack(&receive(&consumer)), number.to_string());
        }
    }
}

#[test]
fn close_flushes_and_then_refuses() {
    for url in all_brokers() {
        let (queue, publisher) = (unique_name(), publisher(&url, ""));
        let sends: Vec<_> = (0..2000).map(|number| start(&publisher, &to(&queue, number))).collect();
        finish(|done| publisher.close(done)).unwrap();
        assert!(sends.iter().all(|send| matches!(send.wait_for(Duration::ZERO), Some(Ok(())))));
        assert_refused(send(&publisher, &queue, "late"), Closed, "closed");
        finish(|done| publisher.close(done)).unwrap();
        assert_eq!(drain(&url, &queue), numbers(0..2000));
    }
}

#[test]
fn dropping_the_last_handle_flushes_and_disconnects() {
    for url in all_brokers() {
        let (queue, proxy) = (unique_name(), Proxy::to(&url));
        let pending = start(&publisher(&proxy.url, ""), &to(&queue, 0));
        pending.wait().unwrap();
        assert_eq!(ack(&receive(&consumer(&proxy.url, &queue, ""))), "0");
        eventually("the connections to close", || proxy.is_unused().then_some(()));
    }
}

#[test]
fn the_queue_says_when_it_is_full_and_drains_once_the_broker_is_up() {
    for url in all_brokers() {
        let (queue, proxy) = (unique_name(), Proxy::to(&url));
        proxy.set_down(true);
        let publisher = publisher(&proxy.url, r#""maxQueuedBytes": 25000"#);
        let publish = || {
            let (done, pending) = Completion::pair();
            (publisher.publish(&&to(&queue, "x".repeat(10_000)), done).unwrap().full, pending)
        };
        let sends = [publish(), publish(), publish()];
        assert_eq!(sends.each_ref().map(|(full, _)| *full), [false, false, true]);
        proxy.set_down(false);
        sends.into_iter().for_each(|(_, pending)| pending.wait().unwrap());
        assert!(!publish().0);
        finish(|done| publisher.close(done)).unwrap();
        assert_eq!(drain(&url, &queue).len(), 4);
    }
}

pub fn push(key: &str, notify: Option<&str>, body: impl ToString) -> Step {
    Step::Push(Push { key: key.into(), end: End::Right, notify: notify.map(Into::into), body: body.to_string().into() })
}

#[test]
fn waiting_pushes_share_one_command_for_each_list() {
    let server = Private::start("redis", &[]);
    let steps =
        (0..1000).map(|number| push(["even", "odd"][number % 2], (number % 2 == 1).then_some("notify"), number));
    run(&broker(&server.url, ""), steps.collect()).unwrap();
    let statistics: String = redis(&server.url, &["INFO", "commandstats"]);
    assert!(statistics.contains("cmdstat_rpush:calls=3,"), "{statistics}");
    let odd: Vec<usize> = redis(&server.url, &["LRANGE", "odd", "0", "-1"]);
    assert_eq!(odd, (1..1000).step_by(2).collect::<Vec<_>>());
    assert_eq!(redis::<usize>(&server.url, &["LLEN", "notify"]), 500);
}

#[test]
fn a_key_of_the_wrong_type_fails_only_its_own_sends() {
    let (url, good, bad) = (url_of("redis"), unique_name(), unique_name());
    redis::<()>(&url, &["SET", &bad, "text"]);
    let publisher = publisher(&url, "");
    let sends: Vec<_> = (0..400).map(|number| start(&publisher, &to([&good, &bad][number % 2], number / 2))).collect();
    for (number, send) in sends.into_iter().enumerate() {
        if number % 2 == 0 { send.wait().unwrap() } else { assert_refused(send.wait(), Rejected, "WRONGTYPE") }
    }
    assert_eq!(drain(&url, &good), numbers(0..200));
    assert_refused(run(&broker(&url, ""), vec![push(&bad, Some(&good), 0)]), Rejected, "WRONGTYPE");
}

#[test]
fn nothing_is_published_after_a_store_that_failed() {
    let server = Private::start("redis", &["--config", "user default on nopass ~queue* ~kept &* +@all"]);
    let store =
        |key: &str| Step::Store { key: key.into(), body: "2".into(), time_to_live: Some(Duration::from_secs(900)) };
    let broker = broker(&server.url, "");
    assert_refused(run(&broker, vec![store("forbidden"), push("queue", None, 0)]), Rejected, "NOPERM");
    run(&broker, vec![store("kept"), push("queue", None, 1)]).unwrap();
    assert_eq!(drain(&server.url, "queue"), ["1"]);
    assert!(redis::<i64>(&server.url, &["TTL", "kept"]) > 0);
}

#[test]
fn a_plan_for_another_broker_is_refused() {
    let error = run(&broker("amqp://127.0.0.1", ""), vec![push("q", None, 0)]).unwrap_err();
    assert_eq!((error.kind(), error.id()), (Configuration, Some("plan")));
}
