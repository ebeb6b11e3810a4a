use crossqueue::Envelope;
use crossqueue::client::Consumer;
use crossqueue::value::Value;

use crate::setup::{PAIRS, Site, at};
use crate::support::{PATIENCE, Random, finish, value};

/// What `python_client.py` sends as keyword arguments.
const TYPED: &str = r#"{"instant": {"$instant": "2030-01-02T03:04:05.000678Z"}, "naive": {"$datetime": "2030-01-02T00:00"},
    "date": {"$date": "2030-01-02"}, "time": {"$time": "03:04:05"}, "decimal": {"$decimal": "1.10"},
    "uuid": {"$uuid": "00000000-0000-0000-0000-0000000000ff"}, "ascii": {"$bytes": "aGk="}, "binary": {"$bytes": "/wA="},
    "huge": 1180591620717411303424, "infinite": Infinity}"#;

#[test]
fn what_celerys_own_client_writes_decodes_to_what_it_was_given() {
    let mut random = Random(3);
    let options = r#""eta": "2030-01-02T03:04:05+00:00", "time_limit": 30, "soft_time_limit": 20.5, "retries": 2"#;
    for (version, broker) in PAIRS {
        let site = Site::new(version, broker);
        let calls = [(2, ""), (2, r#", "compression": "zlib""#), (1, "")].map(|(protocol, more)| {
            let args = Value::list((0..20).map(|_| random.value(3)));
            Value::map([
                ("protocol", protocol.into()),
                ("args", args),
                ("options", value(&format!("{{{options}{more}}}"))),
            ])
        });
        let ids = site.python("send", &calls);

        let end = (broker == "redis").then_some("right").into();
        let place = [("broker", site.broker.as_str().into()), ("queue", site.queue.as_str().into()), ("end", end)];
        let consumer = Consumer::new(&&Value::map(place)).unwrap();
        for (call, id) in calls.iter().zip(ids) {
            let delivery = finish(|done| consumer.receive(PATIENCE, done)).unwrap().unwrap();
            let message = delivery.message();
            let beside =
                [("properties", message.properties().unwrap().to_value()), ("headers", message.headers(9).unwrap())];
            let envelope = Envelope::validate(message.body(), &&Value::map(beside)).unwrap();
            let Envelope::Celery(task) = &envelope else { panic!("not a task") };

            assert_eq!((task.name(), task.id()), ("tasks.describe", id.as_str()));
            assert_eq!(Some(&task.args().unwrap().to_value().unwrap()), call.get("args"));
            assert_eq!(task.kwargs().unwrap().to_value().unwrap(), value(TYPED));
            let summary = envelope.summary().unwrap();
            let seen = ["protocol", "eta", "timeLimit", "softTimeLimit", "retriesSoFar"].map(|key| at(&summary, key));
            assert_eq!(seen, [&at(call, "protocol"), "\"2030-01-02T03:04:05+00:00\"", "30", "20.5", "2"]);
            finish(|done| delivery.ack(done)).unwrap();
        }
    }
}
