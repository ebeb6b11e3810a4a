//! What a send reports when the network or the broker fails.

use std::collections::HashSet;
use std::time::Duration;

use crossqueue::ErrorKind::{Authentication, Configuration, Connection, InvalidInput, Rejected, Timeout, Unroutable};
use crossqueue::Outcome::{NotStored, Unknown};
use crossqueue::Result;
use crossqueue::client::{Completion, Laravel, Pending};

use crate::fixtures::*;
use crate::proxy::Proxy;
use crate::support::{eventually, lab, output, unique_name, url_of, value};

/// Checks the report of each numbered send against what the queue holds.
fn audit(reports: &[Result<()>], bodies: &[String]) {
    let present: HashSet<usize> = bodies.iter().map(|body| body.trim().parse().unwrap()).collect();
    assert_eq!(present.len(), bodies.len(), "a message was duplicated");
    for (number, report) in reports.iter().enumerate() {
        match report {
            Ok(()) => assert!(present.contains(&number), "{number} was reported stored"),
            Err(error) => assert!(error.outcome() == Unknown || !present.contains(&number), "{number}: {error}"),
        }
    }
}

#[test]
fn every_report_is_true_while_the_connection_is_cut_again_and_again() {
    for url in all_brokers() {
        let (queue, proxy) = (unique_name(), Proxy::to(&url));
        let (publisher, mut reports) = (publisher(&proxy.url, ""), Vec::new());
        let other = unique_name();
        for round in 0..6 {
            eventually("a new connection", || send(&publisher, &other, "").ok());
            let mut sends =
                (0..1000).map(|n| start(&publisher, &to(&queue, round * 1000 + n))).collect::<Vec<_>>().into_iter();
            reports.extend(sends.by_ref().take(10).map(|send| send.wait()));
            proxy.cut();
            reports.extend(sends.map(|send| send.wait()));
        }
        assert!(proxy.connections_made() >= 6 && reports.iter().any(Result::is_ok));
        audit(&reports, &drain(&url, &queue));
    }
}

#[test]
fn a_send_whose_confirmation_is_lost_is_unknown_and_resent_only_by_option() {
    for url in all_brokers() {
        for resend in [false, true] {
            let (queue, proxy) = (unique_name(), Proxy::to(&url));
            let publisher = publisher(&proxy.url, &format!(r#""resendUnknown": {resend}"#));
            send(&publisher, &queue, 0).unwrap();
            proxy.hold_answers();
            let (doubtful, observer) = (start(&publisher, &to(&queue, 1)), consumer(&url, &queue, ""));
            eventually("the message to arrive", || (depth(&observer).ready == 2).then_some(()));
            proxy.cut();
            if resend {
                doubtful.wait().unwrap()
            } else {
                assert_fails(doubtful.wait(), Connection, Unknown, "lost")
            }
            send(&publisher, &queue, 2).unwrap();
            assert_eq!(drain(&url, &queue).join(""), if resend { "0112" } else { "012" });
        }
    }
}

#[test]
fn a_silent_peer_with_full_buffers_is_replaced_and_the_unwritten_sends_go_on() {
    std::thread::scope(|scope| {
        for url in all_brokers() {
            scope.spawn(move || {
                let (queue, proxy) = (unique_name(), Proxy::to(&url));
                let publisher = publisher(&proxy.url, r#""heartbeat": 2"#);
                let padded = |number| to(&queue, format!("{number}{}", " ".repeat(200_000)));
                let mut reports = vec![start(&publisher, &padded(0)).wait()];
                proxy.silence();
                let sends: Vec<_> = (1..100).map(|number| start(&publisher, &padded(number))).collect();
                reports.extend(sends.into_iter().map(|send| send.wait()));
                assert_fails(reports[1].clone(), Connection, Unknown, "does not answer");
                assert!(reports[99].is_ok());
                audit(&reports, &drain(&url, &queue));
            });
        }
    });
}

#[test]
fn sends_end_by_their_deadline_without_heartbeats_and_the_client_recovers() {
    for url in all_brokers() {
        let (queue, proxy) = (unique_name(), Proxy::to(&url));
        let publisher = publisher(&proxy.url, r#""timeout": 1, "heartbeat": 0"#);
        let recover = || eventually("a send to succeed", || send(&publisher, &queue, "").ok());
        proxy.set_down(true);
        let error = send(&publisher, &queue, "never").unwrap_err();
        assert!(error.is_retryable() && error.to_string().contains("127.0.0.1"), "{error}");
        proxy.set_down(false);
        recover();
        proxy.silence();
        assert_fails(send(&publisher, &queue, "never"), Timeout, Unknown, "within 1s");
        recover();
        assert!(!drain(&url, &queue).contains(&"never".into()));
    }
}

#[test]
fn redis_keeps_what_it_confirmed_through_a_crash() {
    let mut server = Private::start("redis", &["--config", "appendfsync always"]);
    let (publisher, consumer) = (publisher(&server.url, ""), consumer(&server.url, "q", r#""prefetch": 0"#));
    fill(&publisher, "q", 100);
    let held = receive(&consumer);
    server.order("kill");
    let during = start(&publisher, &to("q", 100));
    server.order("start");
    during.wait().unwrap();
    assert_eq!([ack(&held), ack(&receive(&consumer))], ["0", "1"]);
    assert_eq!(drain(&server.url, "q"), numbers(2..101));
}

/// One broker serves several stories, since it takes long to boot.
fn rabbitmq_of_our_own(kind: &str) {
    let mut server = Private::start(kind, &["--config", "max_message_size = 100000", "--config", "frame_max = 8192"]);
    let url = server.url.clone();
    let control = |arguments: &str| output(lab(&["rabbitmqctl", &url]).args(arguments.split(' ')), "");
    let (patient, hasty) = (publisher(&url, ""), publisher(&url, r#""timeout": 2"#));

    // The broker's own limits fail one send each.
    let oversized = |number| match number {
        100 => to("limits", "x".repeat(100_001)),
        200 => map!(r#""queue": "limits", "headers": {{"big": "{}"}}"#, "x".repeat(9000)),
        _ => to("limits", format!("{number:20000}")),
    };
    let sends: Vec<_> = (0..300).map(|number| start(&patient, &oversized(number))).collect();
    let reports: Vec<_> = sends.into_iter().map(|send| send.wait()).collect();
    assert_refused(reports[100].clone(), Rejected, "larger than");
    assert_refused(reports[200].clone(), InvalidInput, "8192 bytes");
    assert_eq!(reports.iter().filter(|report| report.is_ok()).count(), 298);
    audit(&reports, &drain(&url, "limits"));

    // Any virtual host can be named, and a closed one is refused at once.
    control("add_vhost a/b");
    let in_vhost = publisher(&format!("{url}/a%2Fb"), "");
    assert_refused(send(&in_vhost, "q", 0), Authentication, "refused for user");
    assert_refused(send(&publisher(&format!("{url}/none"), ""), "q", 0), Configuration, "not found");
    control("set_permissions -p a/b guest .* .* .*");
    send(&in_vhost, "q", 0).unwrap();
    assert_eq!((drain(&format!("{url}/a/b"), "q").len(), drain(&url, "q").len()), (1, 0));

    // A connection that talks, but no longer confirms for one queue, is replaced.
    let proxy = Proxy::to(&url);
    let wedged = publisher(&proxy.url, r#""timeout": 4"#);
    ["stuck", "sound"].into_iter().for_each(|queue| eventually("a send", || send(&wedged, queue, 0).ok()));
    let process = r#"amqqueue:get_pid(element(2,rabbit_amqqueue:lookup({resource,<<"/">>,queue,<<"stuck">>})))"#;
    control(&format!("eval sys:suspend({process})."));
    let (connections, stuck) = (proxy.connections_made(), start(&wedged, &to("stuck", 1)));
    eventually("a new connection", || {
        send(&wedged, "sound", "").unwrap();
        (proxy.connections_made() > connections).then_some(())
    });
    assert_fails(stuck.wait(), Timeout, Unknown, "not confirmed");
    control(&format!("eval sys:resume({process})."));

    // Under a memory alarm sends say why they fail, and consumers go on.
    fill(&patient, "alarm", 1);
    control("set_vm_memory_high_watermark 0.000001");
    let blocked = eventually("the alarm", || {
        send(&hasty, "other", "")
            .err()
            .filter(|error| error.outcome() == NotStored && error.message().contains("blocking"))
    });
    assert_refused(Err::<(), _>(blocked), Timeout, "low on memory");
    let waiting = start(&patient, &to("alarm", 1));
    assert_eq!(drain(&url, "alarm"), ["0"]);
    assert!(waiting.wait_for(Duration::ZERO).is_none());
    let laravel = Laravel::new(&&value(&format!(r#"{{"broker": "{url}"}}"#))).unwrap();
    let health = || Pending::of(|done| laravel.check_health(Duration::from_secs(60), done)).wait();
    laravel.dispatch(&&value(r#"{"alias": "a"}"#), Completion::ignored()).unwrap();
    assert_refused(Err::<(), _>(eventually("bad health", || health().err())), Timeout, "low on memory");
    control("set_vm_memory_high_watermark 0.9");
    waiting.wait().unwrap();
    eventually("good health", || health().ok());

    // What was confirmed outlasts a restart, and the same clients carry on.
    let quorum = publisher(&url, r#""queueSettings": {"quorum": true}"#);
    fill(&patient, "classic", 100);
    fill(&quorum, "quorum", 100);
    let consumer = consumer(&url, "classic", r#""prefetch": 0"#);
    let held = receive(&consumer);
    server.order("stop");
    let during = [start(&patient, &to("classic", 100)), start(&quorum, &to("quorum", 100))];
    server.order("start");
    during.into_iter().for_each(|send| send.wait().unwrap());
    assert_refused(crate::support::finish(|done| held.ack(done)), Connection, "stale");
    assert_eq!(ack(&receive(&consumer)), "0");
    close(&consumer);
    assert_eq!((drain(&url, "classic"), drain(&url, "quorum")), (numbers(1..101), numbers(0..101)));
}

#[test]
fn rabbitmq3_limits_virtual_hosts_alarm_and_restart() {
    rabbitmq_of_our_own("rabbitmq3");
}

#[test]
fn rabbitmq4_limits_virtual_hosts_alarm_and_restart() {
    rabbitmq_of_our_own("rabbitmq4");
}

#[test]
fn an_exchange_deleted_in_mid_run_leaves_every_report_true() {
    for url in rabbits() {
        let (queue, exchange, publisher) = (unique_name(), unique_name(), publisher(&url, ""));
        declare(&publisher, &map!(r#""exchanges": [{{"name": "{exchange}"}}]"#));
        let doomed = map!(r#""exchange": "{exchange}", "mandatory": false"#);
        start(&publisher, &doomed).wait().unwrap();
        send(&publisher, &queue, 0).unwrap();
        crate::interop::peer(&["delete", &url, "exchange", &exchange]);
        let message = |number| if number == 100 { doomed.clone() } else { to(&queue, number) };
        let sends: Vec<_> = (1..1000).map(|number| start(&publisher, &message(number))).collect();
        let reports: Vec<_> = [Ok(())].into_iter().chain(sends.into_iter().map(|send| send.wait())).collect();
        assert_refused(reports[100].clone(), Unroutable, "NOT_FOUND");
        assert!(reports[101..].iter().all(Result::is_ok));
        audit(&reports, &drain(&url, &queue));
    }
}

#[test]
fn a_redis_connection_that_was_dropped_while_idle_puts_no_send_in_doubt() {
    let (url, queue) = (url_of("redis"), unique_name());
    let proxy = Proxy::to(&url);
    let publisher = publisher(&proxy.url, r#""heartbeat": 2"#);
    send(&publisher, &queue, 0).unwrap();
    proxy.silence();
    std::thread::sleep(Duration::from_millis(2100));
    send(&publisher, &queue, 1).unwrap();
    assert_eq!(drain(&url, &queue), ["0", "1"]);
}
