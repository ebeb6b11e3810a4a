use crossqueue::ErrorKind;
use crossqueue::celery::Handle;
use crossqueue::client::Sent;
use crossqueue::value::Value;

use crate::setup::{Client, Site, at};
use crate::support::{Random, finish, text, unique_name, value};

const DEPTH: usize = 3;

/// Builds workflows of `tasks.trace`, whose result is its label and its inputs.
struct Builder {
    random: Random,
    labels: usize,
    /// Leaves out what Python's client gets wrong: it may unwrap a group of one, reverse a group in a group, or go on
    /// past a chord whose body is a group without waiting for that group.
    for_python: bool,
}

impl Builder {
    fn work(&mut self, depth: usize, no_bare_group: bool) -> Value {
        let smallest_group = if self.for_python { 2 } else { 0 };
        match if depth == 0 { 0 } else { self.random.below(5) } {
            1 | 2 => Value::map([("chain", self.parts(2, depth, false))]),
            3 if !(no_bare_group && self.for_python) => {
                Value::map([("group", self.parts(smallest_group, depth, true))])
            }
            4 => Value::map([
                ("chord", self.parts(smallest_group, depth, true)),
                ("body", self.work(depth - 1, depth < DEPTH)),
            ]),
            _ => {
                self.labels += 1;
                let kwargs = Value::map([("label", format!("t{}", self.labels).into())]);
                let options = Value::map([("immutable", (self.random.below(6) == 0).into())]);
                Value::map([("task", "tasks.trace".into()), ("kwargs", kwargs), ("options", options)])
            }
        }
    }

    fn parts(&mut self, fewest: usize, depth: usize, no_bare_group: bool) -> Value {
        Value::List((0..fewest + self.random.below(4 - fewest)).map(|_| self.work(depth - 1, no_bare_group)).collect())
    }
}

/// What the documented rules say that `work` returns.
fn expected(work: &Value, input: Option<&Value>) -> Value {
    let members = |list: &Value| {
        let results = list.items().iter().flat_map(|member| match (member.get("group"), expected(member, input)) {
            (Some(_), Value::List(dissolved)) => dissolved,
            (_, result) => vec![result],
        });
        Value::List(results.collect())
    };
    match (work.get("chain"), work.get("group"), work.get("chord")) {
        (Some(steps), ..) => {
            steps.items().iter().fold(input.cloned(), |input, step| Some(expected(step, input.as_ref()))).into()
        }
        (_, Some(group), _) => members(group),
        (.., Some(header)) => expected(work.get("body").unwrap(), Some(&members(header))),
        _ => {
            let input = input.filter(|_| at(work, "options.immutable") != "true").map(text).unwrap_or_default();
            format!("{}({input})", at(work, "kwargs.label")).replace('"', "").into()
        }
    }
}

fn random_workflows(seed: u64, for_python: bool) -> Vec<Value> {
    let count = std::env::var("WORKFLOWS").map_or(20, |count| count.parse().unwrap());
    let mut builder = Builder { random: Random(seed), labels: 0, for_python };
    (0..count).map(|_| builder.work(DEPTH, false)).collect()
}

fn run_all(client: &Client, works: &[Value]) -> Vec<Value> {
    let run =
        |work| client.get(&client.try_send(work).unwrap().handle).unwrap_or_else(|e| panic!("{e}: {}", text(work)));
    works.iter().map(run).collect()
}

#[test]
fn random_workflows_give_what_celerys_own_client_gets() {
    let site = Site::new("5.7", "redis");
    let (_worker, client) = site.start();
    let works = random_workflows(4, true);
    for ((work, ours), theirs) in works.iter().zip(run_all(&client, &works)).zip(site.python("run", &works)) {
        assert_eq!(text(&ours), text(&theirs), "{}", text(work));
    }
}

#[test]
fn random_workflows_follow_the_same_rules_on_every_worker_whatever_the_size_of_a_group() {
    for (seed, site) in [(5, Site::new("5.3", "redis")), (6, Site::new("5.7", "rabbitmq4"))] {
        let (_worker, client) = site.start();
        let works = random_workflows(seed, false);
        for (work, ours) in works.iter().zip(run_all(&client, &works)) {
            assert_eq!(text(&ours), text(&expected(work, None)), "Celery {}: {}", site.version, text(work));
        }
    }
}

const ECHO: &str = r#"{"task": "tasks.echo", "args": [1], "options": {"immutable": true}}"#;

/// A task of one argument: Celery calls an error link of more than that in place, and stores no result for it.
fn echo_input(id: &str) -> String {
    format!(r#"{{"task": "tasks.echo", "options": {{"id": "{id}"}}}}"#)
}

#[test]
fn a_failed_or_unregistered_step_fails_whoever_waits_behind_it() {
    for site in [Site::new("5.3", "redis"), Site::new("5.7", "rabbitmq4")] {
        let (_worker, client) = site.start();
        for (task, exception) in [("tasks.fail", "ValueError"), ("tasks.misspelt", "NotRegistered")] {
            let bad = format!(r#"{{"task": "{task}", "options": {{"immutable": true}}}}"#);
            for work in [
                format!(r#"{{"chain": [{ECHO}, {bad}, {ECHO}, {{"group": [{ECHO}, {ECHO}]}}]}}"#),
                format!(r#"{{"chord": [{{"chain": [{bad}, {ECHO}]}}, {ECHO}], "body": {ECHO}}}"#),
            ] {
                let Sent { handle, .. } = client.send(&work);
                let last_step = Handle::read(&&handle.parts().pop().unwrap().to_value()).unwrap();
                for handle in [handle, last_step] {
                    assert_eq!(client.get(&handle).unwrap_err().failure().unwrap().exception_type, exception, "{work}");
                }
            }
        }
    }
}

#[test]
fn a_failure_that_no_step_would_report_still_fails_the_waiter() {
    for site in [Site::new("5.3", "redis"), Site::new("5.7", "rabbitmq4")] {
        let (_worker, client) = site.start();
        let quiet = r#"{"task": "tasks.fail", "options": {"ignoreResult": true}}"#;
        let takes_no_input = r#"{"task": "tasks.odd_values"}"#;
        for (steps, exception) in [
            (format!("{quiet}, {ECHO}"), "ValueError"),
            (format!(r#"{{"group": [{ECHO}, {ECHO}]}}, {{"group": [{takes_no_input}, {ECHO}]}}"#), "TypeError"),
        ] {
            let error = client.call(&format!(r#"{{"chain": [{steps}]}}"#)).unwrap_err();
            assert_eq!(error.failure().map(|failure| &*failure.exception_type), Some(exception), "{steps}");
        }
    }
}

#[test]
fn an_error_link_of_any_form_hears_of_a_failure_at_any_depth() {
    for site in [Site::new("5.3", "redis"), Site::new("5.7", "rabbitmq4")] {
        let (_worker, client) = site.start();
        let fail = r#"{"task": "tasks.fail", "options": {"immutable": true}}"#;
        let (sound, failing) =
            (format!(r#"{{"group": [{ECHO}, {ECHO}]}}"#), format!(r#"{{"group": [{fail}, {ECHO}]}}"#));
        let in_a_chord = |member: String| format!(r#""chord": [{{"chain": [{member}]}}, {ECHO}], "body": {ECHO}"#);
        for work in [
            format!(r#""chain": [{fail}, {sound}, {sound}]"#),
            format!(r#""chain": [{failing}, {sound}]"#),
            in_a_chord(failing.clone()),
            in_a_chord(format!("{failing}, {ECHO}")),
            in_a_chord(format!("{fail}, {sound}, {ECHO}")),
        ] {
            let id = unique_name();
            let link = format!(r#"{{"chain": [{{"task": "tasks.echo"}}, {}]}}"#, echo_input(&id));
            client.send(&format!(r#"{{{work}, "linkError": [{link}]}}"#));
            let failed_id = client.get(&Handle::task(&id)).unwrap_or_else(|error| panic!("{error}: {work}"));
            let failure = client.get(&Handle::task(failed_id.as_str().unwrap())).unwrap_err();
            assert_eq!(failure.kind(), ErrorKind::TaskFailed, "{work}");
        }
    }
}

#[test]
fn links_run_after_success_and_error_links_after_failure() {
    for site in [Site::new("5.3", "redis"), Site::new("5.7", "rabbitmq4")] {
        let (_worker, client) = site.start();
        let failing = |id: &str| format!(r#"{{"task": "tasks.fail", "options": {{"id": "{id}", "immutable": true}}}}"#);
        let [failed, member, body] = [(); 3].map(|()| unique_name());
        let cases = [
            (r#""task": "tasks.add", "args": [1, 2], "link""#.into(), "3".into()),
            (format!(r#""chain": [{ECHO}, {{"task": "tasks.add", "args": [4]}}], "link""#), "5".into()),
            (format!(r#""group": [{ECHO}, {ECHO}], "link""#), "[1,1]".into()),
            (format!(r#""chain": [{ECHO}, {}, {ECHO}], "linkError""#, failing(&failed)), failed),
            (format!(r#""chord": [{}, {ECHO}], "body": {}, "linkError""#, failing(&member), echo_input(&body)), body),
        ];
        for (work, input) in cases {
            let ids = [unique_name(), unique_name()];
            client.send(&format!("{{{work}: [{}, {}]}}", echo_input(&ids[0]), echo_input(&ids[1])));
            for id in ids {
                assert_eq!(text(&client.get(&Handle::task(&id)).unwrap()).trim_matches('"'), input, "{work}");
            }
        }
    }
}

#[test]
fn each_step_has_its_own_queue_and_result_also_over_rpc() {
    let site = Site::new("5.7", "rabbitmq4").with_rpc();
    let other = Site { queue: unique_name(), ..site.clone() };
    let ((_first, client), _second) = (site.start(), other.worker("{}"));
    let elsewhere =
        format!(r#"{{"group": [{{"task": "tasks.request"}}, {ECHO}], "options": {{"queue": "{}"}}}}"#, other.queue);
    let sent = client.send(&format!(r#"{{"chain": [{{"task": "tasks.add", "args": [1, 2]}}, {elsewhere}]}}"#));

    assert_eq!(at(&client.get(&sent.handle).unwrap(), "0.delivery_info.routing_key"), format!("\"{}\"", other.queue));
    let steps = sent.handle.parts();
    assert_eq!([&steps[0], &steps[1].parts()[1]].map(|step| client.get(step).unwrap()), [3.into(), 1.into()]);

    let chord = value(&format!(r#"{{"chain": [{ECHO}, {{"group": [{ECHO}]}}, {ECHO}]}}"#));
    let refusal = client.try_send(&chord).err().unwrap();
    assert_eq!(refusal.kind(), ErrorKind::Configuration);
    assert!(refusal.message().contains("needs a Redis backend"), "{refusal}");
}

#[test]
fn each_client_restores_the_others_groups() {
    let site = Site::new("5.7", "redis");
    let (_worker, client) = site.start();
    let group = format!(
        r#"{{"group": [{ECHO}, {{"chain": [{ECHO}, {{"group": [{ECHO}, {{"task": "tasks.add", "args": [2]}}]}}]}}]}}"#
    );
    let chord = client.send(&format!(r#"{{"chord": [{ECHO}, {ECHO}], "body": {{"task": "tasks.sum"}}}}"#)).handle;
    let ids = [client.send(&group).handle.id().into(), chord.parts()[0].id().into()];
    assert_eq!(site.python("restore", &ids), [value("[1, [1, 3]]"), value("[1, 1]")]);

    let saved = site.python("save", &[value(&group)]).remove(0);
    let restored = finish(|done| client.0.restore_group(saved.as_str().unwrap(), done)).unwrap();
    assert_eq!(client.get(&restored).unwrap(), value("[1, [1, 3]]"));
}
