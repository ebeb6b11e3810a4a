//! Whatever is waiting, written as few Redis commands as possible.

use std::collections::HashMap;
use std::iter::repeat_n;

use redis::{ServerError, Value};
use tokio::time::Instant;

use super::connection::{Connection, hash_tag, is_passing, needs_hash_tag, refusal};
use crate::broker::outbox::Outbox;
use crate::broker::part::{Part, Work};
use crate::broker::url::Address;
use crate::message::{End, Push, Step};
use crate::{Error, ErrorKind};

/// Parts that succeed or fail together: the pushes to one list, or a single other part.
struct Group {
    parts: Vec<Part>,
    /// How many replies it gets.
    replies: usize,
    /// Where it ends in the connection's output.
    end: u64,
}

/// One write, and its replies so far.
pub(super) struct Batch {
    groups: Vec<Group>,
    replies: Vec<Value>,
    expected: usize,
    /// How many replicas its last command waits for, if any.
    replicas: u16,
    pub sent_at: Instant,
}

fn push_of(part: &Part) -> Option<&Push> {
    if let Work::Step(Step::Push(push)) = &part.work { Some(push) } else { None }
}

impl Batch {
    /// Writes what is waiting, if anything is. It never lingers for more.
    pub fn write(connection: &mut Connection, outbox: &mut Outbox) -> Option<Self> {
        let mut groups = gather(outbox, connection.is_cluster);
        let deadline = groups.first()?.parts[0].deadline;
        for group in &mut groups {
            group.replies = write_group(connection, &group.parts);
            group.end = connection.output.end();
        }
        let stores_messages = groups.iter().any(|group| matches!(group.parts[0].work, Work::Step(_)));
        let replicas = if stores_messages { outbox.settings.options.wait_replicas } else { 0 };
        let sent_at = Instant::now();
        if replicas > 0 {
            // It must end in time to be reported, and before the connection is taken for dead.
            let millis = (deadline - sent_at).min(outbox.settings.patience()).as_millis() / 2;
            connection.write(&[b"WAIT", replicas.to_string().as_bytes(), millis.max(1).to_string().as_bytes()]);
        }
        let expected = groups.iter().map(|group| group.replies).sum::<usize>() + usize::from(replicas > 0);
        Some(Self { groups, replies: Vec::new(), expected, replicas, sent_at })
    }

    pub fn add_reply(&mut self, reply: Value) {
        self.replies.push(reply);
    }

    pub fn is_answered(&self) -> bool {
        self.replies.len() >= self.expected
    }

    pub fn parts(&mut self) -> impl Iterator<Item = &mut Part> {
        self.groups.iter_mut().flat_map(|group| &mut group.parts)
    }

    /// Settles every part. Those refused for a passing reason go back to `outbox`, and that reason is returned.
    pub fn settle(mut self, peer: &Address, outbox: &mut Outbox) -> Option<ServerError> {
        let copies = (self.replicas > 0).then(|| self.replies.pop()).flatten();
        let is_replicated = copies.is_none_or(|count| matches!(count, Value::Int(n) if n >= self.replicas.into()));
        let (mut replies, mut passing) = (self.replies.into_iter(), None);
        for Group { parts, replies: count, .. } in self.groups {
            let mut replies: Vec<_> = replies.by_ref().take(count).collect();
            let is_query = matches!(parts[0].work, Work::Query(_));
            let error = first_error(&replies, is_query).cloned();
            for mut part in parts {
                match &error {
                    Some(error) if is_passing(error) => outbox.retry(part),
                    Some(error) => part.fail(refusal(peer, error)),
                    None if is_query => part.settle(Ok(std::mem::take(&mut replies))),
                    None if is_replicated => part.succeed(),
                    None => part.fail_as_unknown(Error::new(
                        ErrorKind::Timeout,
                        format!("{peer} has the message, but fewer than {} replicas confirmed it", self.replicas),
                    )),
                }
            }
            passing = passing.or(error.filter(is_passing));
        }
        passing
    }

    /// Accounts for a batch on a lost connection. Redis runs no command, and no transaction, that it has only in part.
    pub fn abandon(self, written: u64, outbox: &mut Outbox, error: &Error) {
        for Group { parts, end, .. } in self.groups.into_iter().rev() {
            for part in parts.into_iter().rev() {
                if end > written { outbox.retry(part) } else { outbox.unanswered(part, error) }
            }
        }
    }
}

/// In a transaction only the first command counts: a message whose notify entry failed is stored all the same.
fn first_error(replies: &[Value], is_query: bool) -> Option<&ServerError> {
    let pushed = match replies.last() {
        Some(Value::Array(results)) if !is_query => results.first(),
        _ => None,
    };
    replies
        .iter()
        .chain(pushed)
        .find_map(|reply| if let Value::ServerError(error) = reply { Some(error) } else { None })
}

fn gather(outbox: &mut Outbox, is_cluster: bool) -> Vec<Group> {
    const MOST_PARTS: usize = 2048;
    const MOST_BYTES: usize = 512 << 10;
    let mut groups: Vec<Group> = Vec::new();
    // The latest group of each list, made only once a batch holds several.
    let mut lists: HashMap<String, usize> = HashMap::new();
    let (mut count, mut bytes) = (0, 0);
    while count < MOST_PARTS && bytes < MOST_BYTES && outbox.front().is_some_and(|part| !part.awaits_stores()) {
        let mut part = outbox.take_front();
        let spans_nodes = |push: &Push| push.notify.as_ref().is_some_and(|key| hash_tag(key) != hash_tag(&push.key));
        if is_cluster && push_of(&part).is_some_and(spans_nodes) {
            part.fail(needs_hash_tag());
            continue;
        }
        count += 1;
        bytes += if let Work::Step(step) = &part.work { step.body().len() } else { 0 };
        let joined = push_of(&part).and_then(|push| {
            let takes = |index: &usize| {
                push_of(&groups[*index].parts[0])
                    .is_some_and(|first| (&first.key, first.end, &first.notify) == (&push.key, push.end, &push.notify))
            };
            groups.len().checked_sub(1).filter(takes).or_else(|| lists.get(&push.key).copied().filter(takes))
        });
        if let Some(index) = joined {
            groups[index].parts.push(part);
            continue;
        }
        if let Some(previous) = groups.last().and_then(|group| push_of(&group.parts[0])) {
            lists.insert(previous.key.clone(), groups.len() - 1);
        }
        match push_of(&part) {
            Some(push) => _ = lists.remove(&push.key),
            // No push may overtake a command of another kind.
            None => lists.clear(),
        }
        groups.push(Group { parts: vec![part], replies: 0, end: 0 });
    }
    groups
}

/// Returns how many replies will come.
fn write_group(connection: &mut Connection, parts: &[Part]) -> usize {
    let step = match &parts[0].work {
        Work::Step(step) => step,
        Work::Declarations => return 0,
        Work::Query(commands) => {
            commands.iter().for_each(|command| command.write_packed_command(&mut connection.output.buffer));
            return commands.len();
        }
    };
    match step {
        Step::Push(Push { key, end, notify, .. }) => {
            let command: [&[u8]; _] = [if *end == End::Left { b"LPUSH" } else { b"RPUSH" }, key.as_bytes()];
            let bodies = parts.iter().map(|part| &push_of(part).expect("a push is grouped with pushes").body[..]);
            let Some(notify) = notify else {
                connection.write_with(&command, bodies);
                return 1;
            };
            connection.write(&[b"MULTI"]);
            connection.write_with(&command, bodies);
            connection.write_with(&[b"RPUSH", notify.as_bytes()], repeat_n(&b"1"[..], parts.len()));
            connection.write(&[b"EXEC"]);
            return 4;
        }
        Step::Schedule { key, due, body } => {
            connection.write(&[b"ZADD", key.as_bytes(), due.to_string().as_bytes(), body])
        }
        Step::Broadcast { channel, body } => connection.write(&[b"PUBLISH", channel.as_bytes(), body]),
        Step::Store { key, body, time_to_live: None } => connection.write(&[b"SET", key.as_bytes(), body]),
        Step::Store { key, body, time_to_live: Some(time) } => {
            connection.write(&[b"SET", key.as_bytes(), body, b"PX", time.as_millis().max(1).to_string().as_bytes()]);
        }
        Step::Declare(_) | Step::Publish(_) | Step::Enqueue { .. } => unreachable!("the plan was checked for Redis"),
    }
    1
}
