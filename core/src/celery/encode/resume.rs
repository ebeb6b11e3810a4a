//! Sends the signatures that a finished task carried, as a Celery worker would.

use super::Encoding;
use super::flow::{Flow, Stage};
use super::task::{Json, Membership, Task, TaskOptions};
use crate::celery::TaskMessage;
use crate::message::Property;
use crate::value::json::{self, Dialect, Node};
use crate::value::{Limits, Value, options};
use crate::{Error, Result};

/// The options of `apply_async` that mean the same to us, and our names for them.
const SAME_OPTIONS: [(&str, &str); 13] = [
    ("task_id", "id"),
    ("queue", "queue"),
    ("exchange", "exchange"),
    ("routing_key", "routingKey"),
    ("eta", "eta"),
    ("countdown", "countdown"),
    ("priority", "priority"),
    ("time_limit", "timeLimit"),
    ("soft_time_limit", "softTimeLimit"),
    ("ignore_result", "ignoreResult"),
    ("shadow", "shadow"),
    ("retries", "retriesSoFar"),
    ("headers", "headers"),
];

impl Encoding<'_> {
    /// Starts `steps`, which run in turn, with `input` as the result of `parent`.
    pub(in crate::celery) fn resume<'d>(
        &mut self,
        parent: &TaskMessage,
        steps: impl Iterator<Item = Node<'d>>,
        input: &[u8],
    ) -> Result<()> {
        let flow = self.flow_of_all(parent, steps)?;
        self.start(flow, Some(&input.into()))
    }

    fn flow_of_all<'d>(
        &mut self,
        parent: &TaskMessage,
        steps: impl Iterator<Item = Node<'d>>,
    ) -> Result<Flow<Node<'d>>> {
        let mut flow = Flow::empty();
        for step in steps {
            flow.then(self.flow_of(parent, step)?);
        }
        Ok(flow)
    }

    fn flow_of<'d>(&mut self, parent: &TaskMessage, signature: Node<'d>) -> Result<Flow<Node<'d>>> {
        let part = |key| signature.get("kwargs").and_then(|kwargs| kwargs.present(key));
        let option = |key| signature.get("options").and_then(|options| options.present(key));
        let id = option("task_id").and_then(Node::as_str).map(str::to_owned);
        let mut flow = match signature.get("subtask_type").and_then(Node::as_str) {
            None => Flow::of(Stage::Task(self.task_of(parent, signature)?)),
            Some("chain") => self.flow_of_all(parent, signatures(part("tasks")))?,
            Some("group") => self.group_of(parent, id, part("tasks"))?,
            Some("chord") => {
                let mut flow = match part("header").filter(|header| header.is_map()) {
                    Some(group) => self.flow_of(parent, group)?,
                    None => self.group_of(parent, None, part("header"))?,
                };
                flow.then(self.flow_of_all(parent, signatures(part("body")))?);
                flow
            }
            Some(_) => return Err(Error::malformed("the next step is of a kind that only a Celery worker can start")),
        };
        flow.link(signatures(option("link")).map(as_json).collect::<Result<_>>()?);
        flow.link_error(&signatures(option("link_error")).map(as_json).collect::<Result<Vec<_>>>()?);
        if let Some(chord) = option("chord") {
            flow.gather(None);
            let group_id = option("group_id").and_then(Node::as_str).unwrap_or_default().to_owned();
            let index = option("group_index").and_then(Node::as_int).unwrap_or_default();
            if let Some(last) = flow.last_task().filter(|last| last.membership.is_none()) {
                last.membership = Some(Membership { group_id, index, chord: Some(as_json(chord)?) });
            }
        }
        Ok(flow)
    }

    fn group_of<'d>(
        &mut self,
        parent: &TaskMessage,
        id: Option<String>,
        list: Option<Node<'d>>,
    ) -> Result<Flow<Node<'d>>> {
        let mut members = Vec::new();
        for signature in signatures(list) {
            let mut member = self.flow_of(parent, signature)?;
            match member.lone_group() {
                Some(inner) => members.append(inner),
                None => members.push(member),
            }
        }
        Ok(Flow::of(Stage::Group { id, members, queue: self.encoder.settings.default_queue.clone() }))
    }

    fn task_of<'d>(&mut self, parent: &TaskMessage, signature: Node<'d>) -> Result<Task<Node<'d>>> {
        let given = |key: &str| signature.get("options").and_then(|options| options.present(key));
        let read = |key: &str| given(key).map(Node::to_value).transpose().map(Value::from);
        let expires = read("expires")?;
        let is_relative = matches!(expires, Value::Int(_) | Value::Float(_));
        let mut entries = vec![
            (if is_relative { "expiresIn" } else { "expires" }, expires),
            ("properties", Value::map([(Property::ReplyTo.name(), read("reply_to")?)])),
            ("parentId", parent.id().into()),
            ("rootId", parent.text("root_id").or(parent.id()).into()),
            ("immutable", signature.get("immutable").and_then(Node::as_bool).into()),
        ];
        for (theirs, ours) in SAME_OPTIONS {
            entries.push((ours, read(theirs)?));
        }
        // Celery ignores a routing key that comes without an exchange.
        entries.retain(|(key, _)| *key != "routingKey" || given("exchange").is_some());
        let options: TaskOptions = options::from_value(Value::map(entries))?;
        let name = signature.get("task").and_then(Node::as_str).unwrap_or_default().into();
        Ok(Task {
            args: signature.present("args"),
            kwargs: signature.present("kwargs"),
            ..self.task(name, options.into(), None)?
        })
    }
}

/// Celery takes one signature wherever it takes a list of them.
pub(in crate::celery) fn signatures(node: Option<Node<'_>>) -> impl Iterator<Item = Node<'_>> {
    node.and_then(Node::items).into_iter().flatten().chain(node.filter(|node| node.is_map()))
}

fn as_json(signature: Node<'_>) -> Result<Json> {
    let unlimited = Limits { max_depth: usize::MAX, max_message_bytes: usize::MAX, ..Limits::default() };
    json::to_vec(&signature, Dialect::Kombu, &unlimited).map(Json::from)
}
