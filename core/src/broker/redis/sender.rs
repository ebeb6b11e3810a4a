//! Runs plans and queries on Redis.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use redis::{ServerError, Value};
use tokio::time::{Instant, timeout};

use super::batch::Batch;
use super::connection::{Connection, moved_to, refusal};
use super::scripts::LOADED_ON_DEMAND;
use crate::broker::outbox::Outbox;
use crate::broker::socket;
use crate::{Error, ErrorKind, Result};

/// Empties `outbox` until it is finished, or until the connection is lost or the server cannot take writes.
pub(in crate::broker) async fn send(connection: Connection, outbox: &mut Outbox) -> Result<()> {
    let (batches, nodes) = (VecDeque::new(), HashMap::new());
    let mut sender = Sender { connection, outbox, batches, nodes, heard_at: Instant::now(), passing: None };
    let Err(error) = sender.run().await else { return Ok(()) };
    let error = if sender.batches.is_empty() { error } else { error.with_kind(ErrorKind::Connection) };
    for batch in sender.batches.into_iter().rev() {
        batch.abandon(sender.connection.output.written(), sender.outbox, &error);
    }
    Err(error)
}

struct Sender<'a> {
    connection: Connection,
    outbox: &'a mut Outbox,
    batches: VecDeque<Batch>,
    /// Idle connections to the other nodes of a cluster.
    nodes: HashMap<String, Connection>,
    heard_at: Instant,
    /// A refusal to act on once every batch is answered.
    passing: Option<ServerError>,
}

impl Sender<'_> {
    async fn run(&mut self) -> Result<()> {
        let mut redirections = 0;
        loop {
            self.settle_answered();
            if self.batches.is_empty() {
                if let Some(error) = self.passing.take() {
                    redirections += 1;
                    self.follow(&error, redirections).await?;
                    continue;
                }
                self.check_if_idle().await?;
            }
            if self.write_waiting() {
                continue;
            }
            if self.outbox.is_finished() && self.batches.iter_mut().flat_map(Batch::parts).all(|part| part.is_settled())
            {
                return Ok(());
            }
            let is_busy = self.is_window_full();
            tokio::select! {
                reply = self.connection.next() => {
                    let reply = reply?;
                    if matches!(reply, Value::Int(_) | Value::Array(_)) {
                        redirections = 0;
                    }
                    self.heard_at = Instant::now();
                    let unasked = || Error::new(ErrorKind::Connection, format!("{} spoke out of turn", self.connection.peer));
                    self.batches.front_mut().ok_or_else(unasked)?.add_reply(reply);
                }
                alarm = self.outbox.gathered(is_busy) => if alarm {
                    self.expire()?;
                }
            }
        }
    }

    /// Sends gather while earlier ones are in flight. A second batch keeps the server busy meanwhile, except on a
    /// cluster, where it could overtake a redirected one.
    fn is_window_full(&self) -> bool {
        self.batches.len() >= if self.connection.is_cluster { 1 } else { 2 }
    }

    fn write_waiting(&mut self) -> bool {
        if self.is_window_full() || self.passing.is_some() {
            return false;
        }
        let Some(batch) = Batch::write(&mut self.connection, self.outbox) else { return false };
        self.outbox.wake_by(batch.sent_at + self.outbox.settings.patience());
        self.batches.push_back(batch);
        true
    }

    fn settle_answered(&mut self) {
        while self.batches.front().is_some_and(Batch::is_answered)
            && let Some(batch) = self.batches.pop_front()
        {
            let passing = batch.settle(&self.connection.peer, self.outbox);
            self.passing = self.passing.take().or(passing);
            if self.passing.is_none() {
                self.outbox.set_obstacle(None);
            }
        }
    }

    /// Loads a missing script, or turns to the node of a cluster that has the key.
    /// Any other refusal is met by connecting afresh.
    async fn follow(&mut self, error: &ServerError, redirections: u32) -> Result<()> {
        /// Nodes that disagree can send a client round in circles.
        const MOST_REDIRECTIONS: u32 = 8;
        if error.code() == "NOSCRIPT" && redirections <= MOST_REDIRECTIONS {
            return match self
                .ask(&[b"SCRIPT", b"LOAD", LOADED_ON_DEMAND.as_bytes()], self.outbox.settings.patience())
                .await?
            {
                Value::ServerError(error) => Err(refusal(&self.connection.peer, &error)),
                _ => Ok(()),
            };
        }
        let peer = &self.connection.peer;
        let Some(node) = moved_to(peer, error).filter(|_| redirections <= MOST_REDIRECTIONS) else {
            return Err(refusal(peer, error));
        };
        let settings = self.outbox.settings.clone();
        let connection = match self.nodes.remove(&node.to_string()) {
            Some(connection) => connection,
            None => match self.outbox.meanwhile(Connection::open_node(&settings, &node)).await {
                Some(connection) => connection?,
                None => return Ok(()),
            },
        };
        let previous = std::mem::replace(&mut self.connection, connection);
        self.nodes.insert(previous.peer.to_string(), previous);
        // Nothing watched that connection while it was idle.
        self.ping().await
    }

    /// A firewall may have dropped a connection that lay idle. Finding out first keeps the next send out of doubt.
    async fn check_if_idle(&mut self) -> Result<()> {
        let heartbeat = Duration::from_secs(self.outbox.settings.heartbeat.into());
        let is_due = !heartbeat.is_zero() && self.outbox.front().is_some() && self.heard_at.elapsed() > heartbeat;
        if is_due { self.ping().await } else { Ok(()) }
    }

    async fn ping(&mut self) -> Result<()> {
        self.ask(&[b"PING"], self.outbox.settings.patience() / 4).await.map(drop)
    }

    /// Runs a command of our own between batches. It gives nil if the outbox is finished first.
    async fn ask(&mut self, words: &[&[u8]], limit: Duration) -> Result<Value> {
        let reply = self.outbox.meanwhile(timeout(limit, self.connection.request(words))).await;
        self.heard_at = Instant::now();
        reply.map_or(Ok(Value::Nil), |reply| reply.map_err(|_| socket::silent(&self.connection.peer))?)
    }

    fn expire(&mut self) -> Result<()> {
        let (now, peer, timeout) = (Instant::now(), &self.connection.peer, self.outbox.settings.timeout);
        for part in self.batches.iter_mut().flat_map(Batch::parts) {
            part.expire(now, || format!("not answered within {timeout:?} by {peer}"));
            if !part.is_settled() {
                self.outbox.wake_by(part.deadline);
            }
        }
        let Some(oldest) = self.batches.front() else { return Ok(()) };
        let limit = oldest.sent_at.max(self.heard_at) + self.outbox.settings.patience();
        self.outbox.wake_by(limit);
        if now < limit { Ok(()) } else { Err(socket::silent(peer)) }
    }
}
