//! RabbitMQ's model: exchanges, priorities, dead letters, and request and reply.

use std::time::Duration;

use crossqueue::ErrorKind::{Closed, InvalidInput, Timeout, Unroutable};
use crossqueue::Outcome;
use crossqueue::client::{Completion, Pending, Publisher};
use crossqueue::message::Message;
use crossqueue::value::Value;

use crate::fixtures::*;
use crate::proxy::Proxy;
use crate::support::{PATIENCE, finish, unique_name};

#[test]
fn every_kind_of_exchange_routes() {
    for url in rabbits() {
        let publisher = publisher(&url, "");
        for (kind, pattern, key, other_key) in
            [("direct", "a.b", "a.b", Some("a.c")), ("topic", "a.*", "a.b", Some("b.a")), ("fanout", "", "any", None)]
        {
            let (queue, exchange) = (unique_name(), unique_name());
            let topology = format!(
                r#""declare": {{"exchanges": [{{"name": "{exchange}", "type": "{kind}"}}],
                    "bindings": [{{"queue": "{queue}", "exchange": "{exchange}", "routingKey": "{pattern}"}}]}}"#
            );
            let consumer = consumer(&url, &queue, &topology);
            assert!(poll(&consumer).is_none());
            let publish = |key| start(&publisher, &map!(r#""exchange": "{exchange}", "routingKey": "{key}""#)).wait();
            publish(key).unwrap();
            other_key.into_iter().for_each(|key| assert_refused(publish(key), Unroutable, key));
            let expected =
                map!(r#""exchange": "{exchange}", "routingKey": "{key}", "redelivered": false, "deliveryCount": 1"#);
            assert_eq!(receive(&consumer).describe(), expected);
            // Declaring it as something else changes nothing.
            declare(
                &publisher,
                &map!(r#""exchanges": [{{"name": "{exchange}", "type": "headers", "durable": false}}]"#),
            );
            publish(key).unwrap();
        }
    }
}

#[test]
fn higher_priorities_come_first() {
    for url in rabbits() {
        let (queue, publisher) = (unique_name(), publisher(&url, r#""queueSettings": {"maxPriority": 9}"#));
        for level in [1, 9, 0, 5] {
            let message = map!(r#""queue": "{queue}", "body": "{level}", "properties": {{"priority": {level}}}"#);
            start(&publisher, &message).wait().unwrap();
        }
        assert_eq!(drain(&url, &queue), ["9", "5", "1", "0"]);
    }
}

#[test]
fn expired_and_rejected_messages_are_dead_lettered() {
    for url in rabbits() {
        let (queue, dead, publisher) = (unique_name(), unique_name(), publisher(&url, ""));
        let topology = map!(
            r#""queues": [{{"name": "{dead}"}},
                          {{"name": "{queue}", "deadLetterExchange": "", "deadLetterRoutingKey": "{dead}"}}]"#
        );
        declare(&publisher, &topology);
        let undertaker = consumer(&url, &dead, "");
        let reason = || {
            let delivery = receive(&undertaker);
            (ack(&delivery), delivery.message().headers(9).unwrap().get("x-first-death-reason").cloned().unwrap())
        };
        start(&publisher, &map!(r#""queue": "{queue}", "body": "old", "properties": {{"expiration": 1}}"#))
            .wait()
            .unwrap();
        assert_eq!(reason(), ("old".into(), "expired".into()));
        send(&publisher, &queue, "bad").unwrap();
        let delivery = receive(&consumer(&url, &queue, ""));
        finish(|done| delivery.reject(done)).unwrap();
        assert_eq!(reason(), ("bad".into(), "rejected".into()));
    }
}

pub fn ask(publisher: &Publisher, message: &Value, timeout: Duration) -> Pending<Message> {
    let (done, reply) = Completion::pair();
    publisher.request(&message, timeout, done).unwrap();
    reply
}

#[test]
fn replies_find_their_requests_in_any_order_and_across_a_reconnection() {
    for url in rabbits() {
        let (queue, proxy) = (unique_name(), Proxy::to(&url));
        let (client, server) = (publisher(&proxy.url, ""), consumer(&url, &queue, r#""prefetch": 200"#));
        let replies: Vec<_> = (0..200).map(|number| ask(&client, &to(&queue, number), PATIENCE)).collect();
        let requests: Vec<_> = (0..200).map(|_| receive(&server)).collect();
        proxy.set_down(true);
        proxy.cut();
        for request in requests.iter().rev() {
            finish(|done| request.reply(&&map!(r#""body": "re {}""#, ack(request)), done).unwrap()).unwrap();
        }
        proxy.set_down(false);
        for (number, reply) in replies.into_iter().enumerate() {
            assert_eq!(reply.wait().unwrap().body(), format!("re {number}").as_bytes());
        }
    }
}

#[test]
fn a_request_ends_when_it_is_unanswered_unroutable_or_closed() {
    for url in rabbits() {
        let (queue, client) = (unique_name(), publisher(&url, ""));
        let named = map!(r#""queue": "{queue}", "properties": {{"correlation_id": "c-1"}}"#);
        assert_fails(ask(&client, &named, Duration::from_millis(100)).wait(), Timeout, Outcome::Unknown, "c-1");
        assert_refused(ask(&client, &map!(r#""routingKey": "no-{queue}""#), PATIENCE).wait(), Unroutable, "no queue");
        let waiting = ask(&client, &named, PATIENCE);
        assert_refused(client.request(&&named, PATIENCE, Completion::ignored()), InvalidInput, "another request");
        finish(|done| client.close(done)).unwrap();
        assert_fails(waiting.wait(), Closed, Outcome::Unknown, "c-1");
        // The reply queue went with the client.
        let request = receive(&consumer(&url, &queue, ""));
        assert_refused(finish(|done| request.reply(&&map!(""), done).unwrap()), Unroutable, "crossqueue.replies");
    }
}
