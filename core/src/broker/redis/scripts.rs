//! The commands of a consumer. `lists.lua` describes the keys; each command is safe to repeat.

use std::time::Duration;

use redis::Cmd;

use crate::broker::inlet::List;
use crate::message::{End, Plan, Push, Step};
use crate::value::time::Instant;
use crate::{Error, Result};

const TAKE: &str = concat!(include_str!("lists.lua"), include_str!("take.lua"));
const SETTLE: &str = concat!(include_str!("lists.lua"), include_str!("settle.lua"));
const RENEW: &str = concat!(include_str!("lists.lua"), include_str!("renew.lua"));
const PURGE: &str = include_str!("purge.lua");

/// The script that runs for every message is called by its hash, and the executor loads it when Redis lacks it.
pub(super) const LOADED_ON_DEMAND: &str = TAKE;
static TAKE_SCRIPT: std::sync::LazyLock<redis::Script> = std::sync::LazyLock::new(|| redis::Script::new(TAKE));

/// Between a list's key and the name of one that we add.
const OWN: &str = ":crossqueue:";

/// One list's keys, in the order that the scripts expect.
pub(crate) struct Keys {
    all: [String; 7],
    side: &'static str,
}

impl Keys {
    pub fn new(List { key, end, notify, delayed }: &List) -> Self {
        let [leases, held, counts, parked] =
            ["leases", "held", "counts", "parked"].map(|name| [key, OWN, name].concat());
        let [notify, delayed] = [notify, delayed].map(|other| other.as_ref().unwrap_or(key).clone());
        Self { all: [key.clone(), leases, held, counts, notify, delayed, parked], side: side(*end) }
    }

    /// The list that `key` belongs to, if it is one of the sorted sets or lists that a consumer adds.
    pub fn owner(key: &str) -> Option<&str> {
        let (list, name) = key.rsplit_once(OWN)?;
        (matches!(name, "leases" | "parked") || name.starts_with("parked:")).then_some(list)
    }

    /// The sorted sets that have a member for each reserved message.
    pub fn lease_sets(list: &str) -> [String; 2] {
        let keys = Self::new(&List { key: list.into(), end: End::Left, notify: None, delayed: None });
        [false, true].map(|are_parked| keys.leases(are_parked).into())
    }

    pub fn list(&self) -> &str {
        &self.all[0]
    }

    fn leases(&self, is_parked: bool) -> &str {
        &self.all[if is_parked { 6 } else { 1 }]
    }

    /// As in `lists.lua`, which must find the place of a lapsed token by itself.
    fn parking_place(&self, token: &str) -> String {
        format!("{}:{token}", self.leases(true))
    }

    pub fn read_parked(&self, token: &str) -> Cmd {
        command("LINDEX", (self.parking_place(token), 0))
    }

    /// The first reply is zero if the lease had lapsed.
    pub fn ack(&self, token: &str, is_parked: bool) -> [Cmd; 2] {
        let delete = match is_parked {
            true => command("DEL", self.parking_place(token)),
            false => command("HDEL", (&self.all[2], token, [token, "#"].concat())),
        };
        [delete, command("ZREM", (self.leases(is_parked), token))]
    }

    /// `deliveries` is one for a message that a caller saw, and zero for one that was only fetched.
    pub fn hand_back(&self, token: &str, deliveries: u8) -> Cmd {
        self.settle(token, &[], ("back", deliveries))
    }

    pub fn move_to(&self, token: &str, key: &str) -> Cmd {
        self.settle(token, &[key], "move")
    }

    pub fn replace(&self, token: &str, plan: &Plan) -> Result<Cmd> {
        let mut writes = Vec::new();
        for step in &plan.steps {
            match step {
                Step::Push(Push { key, end, notify, body }) => {
                    writes.push((key.as_str(), (format!("{}PUSH", side(*end)), String::new(), &body[..])));
                    writes.extend(notify.as_deref().map(|key| (key, ("RPUSH".into(), String::new(), &b"1"[..]))));
                }
                Step::Schedule { key, due, body } => writes.push((key, ("ZADD".into(), due.to_string(), body))),
                _ => {
                    return Err(Error::input(
                        "on Redis a delivery can only be replaced by pushed or scheduled messages",
                    ));
                }
            }
        }
        let (keys, commands): (Vec<_>, Vec<_>) = writes.into_iter().unzip();
        Ok(self.settle(token, &keys, ("replace", commands)))
    }

    fn settle(&self, token: &str, more_keys: &[&str], action: impl redis::ToRedisArgs) -> Cmd {
        command("EVAL", (SETTLE, self.all.len() + more_keys.len(), &self.all, more_keys, token, self.side, action))
    }

    pub fn renew(&self, lease: Duration, tokens: &[&str], are_parked: bool) -> Cmd {
        command("EVAL", (RENEW, 1, self.leases(are_parked), lease.as_millis() as u64, tokens))
    }

    /// Counts what is ready, held, parked and delayed.
    pub fn count(&self) -> [Cmd; 4] {
        let [list, leases, .., delayed, parked] = &self.all;
        // Where there is no delayed set, an empty range keeps its place in the replies.
        let delayed = if delayed == list { command("ZCOUNT", (leases, 1, 0)) } else { command("ZCARD", delayed) };
        [command("LLEN", list), command("ZCARD", leases), command("ZCARD", parked), delayed]
    }

    pub fn purge(&self) -> Cmd {
        command("EVAL", (PURGE, self.all.len(), &self.all))
    }
}

/// The token of each message is `prefix` and its place in the first reply. See `take.lua` for `is_hasty`.
///
/// If the list at `parking` is to park its messages, the later replies have their bodies.
pub(super) fn take(
    lists: &[Keys],
    prefix: &str,
    wanted: usize,
    lease: Duration,
    is_hasty: bool,
    parking: Option<usize>,
) -> Vec<Cmd> {
    /// The script cannot tell how many bytes it has parked.
    const MOST_PARKED: usize = 4;
    let keys: Vec<_> = lists.iter().flat_map(|keys| &keys.all).collect();
    let sides: String = lists.iter().map(|keys| keys.side).collect();
    let (wanted, number) = parking.map_or((wanted, 0), |index| (wanted.min(MOST_PARKED), index + 1));
    let arguments = (prefix, wanted, lease.as_millis() as u64, Instant::now().unix_seconds(), sides, is_hasty, number);
    let mut commands = vec![command("EVALSHA", (TAKE_SCRIPT.get_hash(), keys.len(), keys, arguments))];
    if let Some(index) = parking {
        commands.extend((0..wanted).map(|place| lists[index].read_parked(&token(prefix, place))));
    }
    commands
}

pub(super) fn token(prefix: &str, place: usize) -> String {
    format!("{prefix}{place:04x}")
}

fn side(end: End) -> &'static str {
    if end == End::Left { "L" } else { "R" }
}

fn command(name: &str, arguments: impl redis::ToRedisArgs) -> Cmd {
    let mut command = Cmd::with_capacity(16, 1024);
    command.arg(name).arg(arguments);
    command
}
