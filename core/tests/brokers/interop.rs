//! Messages to and from pika and py-amqp, and the odd messages that break other clients.

use crossqueue::ErrorKind::InvalidMessage;
use crossqueue::message::{Message, Publish, Step};
use crossqueue::value::Value;

use crate::fixtures::*;
use crate::routing::ask;
use crate::support::{PATIENCE, finish, lab, merged, output, project_path, unique_name, value};

pub fn peer(arguments: &[&str]) -> String {
    output(lab(&["python", "5.7", &project_path("core/tests/brokers/peer.py")]).args(arguments), "")
}

const PROPERTIES: &str = r#"{
    "content_type": "application/octet-stream", "content_encoding": "binary", "delivery_mode": 2, "priority": 7,
    "correlation_id": "订单-1", "reply_to": "replies", "expiration": "600000", "message_id": "m-1",
    "timestamp": {"$instant": "2023-11-14T22:13:20Z"}, "type": "order.created", "user_id": "guest", "app_id": "shop",
    "cluster_id": "c-1"}"#;
const HEADERS: &str = r#"{
    "void": null, "flag": true, "small": -5, "large": 1099511627776, "negative": -1099511627776, "text": "héllo 😀",
    "decimal": {"$decimal": "12.34"}, "time": {"$instant": "2023-11-14T22:13:20Z"},
    "list": [1, "two", [null], {"k": false}], "table": {"inner": {"deep": 1}}}"#;

fn sorted(map: &Value) -> Vec<(String, Value)> {
    let mut entries = map.entries().to_vec();
    entries.sort_by(|a, b| a.0.cmp(&b.0));
    entries
}

#[test]
fn every_property_and_header_type_goes_both_ways() {
    let bytes: Vec<u8> = (0..=255).collect();
    for url in rabbits() {
        for (client, extra) in [("pika", r#"{"bytes": {"$bytes": "AP8="}}"#), ("py-amqp", r#"{"float": 0.1}"#)] {
            let (queue, headers) = (unique_name(), merged(&value(HEADERS), &value(extra)));
            let message = Value::map([
                ("queue", queue.as_str().into()),
                ("body", Value::Bytes(bytes.clone())),
                ("properties", value(PROPERTIES)),
                ("headers", headers.clone()),
            ]);
            start(&publisher(&url, ""), &message).wait().unwrap();
            peer(&["check", &url, &queue, client]);

            peer(&["publish", &url, &queue, client]);
            let delivery = receive(&consumer(&url, &queue, ""));
            assert_eq!(delivery.message().body(), &bytes);
            assert_eq!(delivery.message().properties().unwrap().to_value(), value(PROPERTIES));
            assert_eq!(sorted(&delivery.message().headers(9).unwrap()), sorted(&headers));
        }
    }
}

#[test]
fn requests_and_replies_work_with_pika_on_either_side() {
    for url in rabbits() {
        let (queue, publisher) = (unique_name(), publisher(&url, ""));
        declare(&publisher, &map!(r#""queues": [{{"name": "{queue}"}}]"#));
        let reply = ask(&publisher, &to(&queue, "ping"), PATIENCE);
        peer(&["answer", &url, &queue]);
        assert_eq!(reply.wait().unwrap().body(), "PING");

        std::thread::scope(|scope| {
            let asker = scope.spawn(|| peer(&["ask", &url, &queue]));
            let request = receive(&consumer(&url, &queue, ""));
            finish(|done| request.reply(&&map!(r#""body": "pong""#), done).unwrap()).unwrap();
            assert_eq!(asker.join().unwrap(), "c-9 pong\n");
        });
    }
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_be_bytes(), bytes].concat()
}

/// A message whose only property is a table with these fields, as they are on the wire.
fn with_headers(fields: &[u8]) -> Message {
    Message::from_wire("odd".into(), [&[0x20, 0][..], &sized(fields)].concat().into())
}

#[test]
fn no_odd_message_breaks_the_connection_or_harms_its_neighbours() {
    let nested = (0..20_000).fold(b"V".to_vec(), |inner, _| [&b"A"[..], &sized(&inner)].concat());
    let rare_numbers = b"\x01bb\xff\x01BB\xff\x01ss\xff\xfe\x01uu\xff\xfe\x01ii\xff\xff\xff\xff\x01ff\x3f\xc0\0\0";
    let odd = [
        with_headers(b"\x01vS\0\0\0\x02\xff\xfe"),
        with_headers(b"\x02\xff\xfet\x01"),
        with_headers(rare_numbers),
        with_headers(&[&b"\x01n"[..], &nested].concat()),
        Message::from_wire("odd".into(), b"\x80\0\x02\xff\xfe"[..].into()),
    ];
    for url in rabbits() {
        let (queue, exchange, proxy) = (unique_name(), unique_name(), crate::proxy::Proxy::to(&url));
        let topology = format!(
            r#""queueSettings": {{"quorum": true}}, "declare": {{"exchanges": [{{"name": "{exchange}", "type": "fanout"}}],
               "bindings": [{{"queue": "{queue}", "exchange": "{exchange}"}}]}}"#
        );
        let consumer = consumer(&proxy.url, &queue, &topology);
        assert_eq!(depth(&consumer).ready, 0);
        let messages = odd.iter().flat_map(|message| [message.clone(), Message::bare("good")]);
        let steps = messages.map(|message| Step::Publish(Publish::new(&exchange, "", message).unwrap()));
        run(&broker(&url, ""), steps.collect()).unwrap();
        peer(&["publish_odd_key", &url, &exchange]);

        let next = || {
            let (odd, neighbour) = (receive(&consumer), receive(&consumer));
            assert_eq!((ack(&odd), ack(&neighbour), neighbour.delivery_count()), ("odd".into(), "good".into(), 1));
            odd.message().clone()
        };
        assert_eq!(next().headers(9).unwrap().get("v"), Some(&Value::Bytes(vec![0xff, 0xfe])));
        assert_eq!(next().headers(9).unwrap().get(r"\xff\xfe"), Some(&true.into()));
        let numbers = next().headers(9).unwrap();
        let expected = map!(r#""b": -1, "B": 255, "s": -2, "u": 65534, "i": 4294967295, "f": 1.5"#);
        assert!(expected.entries().iter().all(|(name, number)| numbers.get(name) == Some(number)), "{numbers:?}");
        assert_refused(next().headers(200), InvalidMessage, "nested too deeply");
        assert_eq!(next().properties().unwrap().to_value(), map!(r#""content_type": {{"$bytes": "//4="}}"#));
        assert_eq!(receive(&consumer).routing_key(), b"\xff\xfe");
        assert_eq!(proxy.connections_made(), 1);
    }
}
