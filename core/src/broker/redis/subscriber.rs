//! Redis pub/sub, for any number of channels on one connection.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use redis::Value;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::{Instant, sleep_until};

use super::connection::{Connection, bytes, refusal};
use crate::broker::options::Settings;
use crate::broker::runtime;
use crate::broker::socket::{self, Backoff};
use crate::{Error, ErrorKind, Result};

/// What a [`Subscriber`] reports.
pub enum Notice<'a> {
    /// Messages on this channel are heard from now on. It comes again after a reconnection, which may have missed some.
    Subscribed(&'a str),
    /// Something was published.
    Message {
        /// Where.
        channel: &'a str,
        /// What.
        body: &'a [u8],
    },
    /// The connection was lost or could not be made. The subscriber keeps trying while it has channels.
    Lost(&'a Error),
}

/// A pub/sub connection, which is closed when this is dropped. Keep it in a [`runtime::PerProcess`].
pub struct Subscriber(UnboundedSender<Change>);

enum Change {
    Add(String),
    Remove(String),
}

impl Change {
    fn command(&self) -> &'static [u8] {
        if matches!(self, Self::Add(_)) { b"SUBSCRIBE" } else { b"UNSUBSCRIBE" }
    }

    fn channel(&self) -> &[u8] {
        let (Self::Add(channel) | Self::Remove(channel)) = self;
        channel.as_bytes()
    }
}

impl Subscriber {
    pub(in crate::broker) fn start(settings: Arc<Settings>, listener: impl FnMut(Notice<'_>) + Send + 'static) -> Self {
        let (sender, changes) = mpsc::unbounded_channel();
        runtime::spawn(
            async move { _ = Listening { changes, channels: HashSet::new(), listener }.run(&settings).await },
        );
        Self(sender)
    }

    /// Starts listening. A [`Notice::Subscribed`] follows, also for a channel that it already has.
    pub fn subscribe(&self, channel: String) {
        _ = self.0.send(Change::Add(channel));
    }

    /// Stops listening. Notices that were already on their way may still come.
    pub fn unsubscribe(&self, channel: String) {
        _ = self.0.send(Change::Remove(channel));
    }
}

struct Listening<F> {
    changes: UnboundedReceiver<Change>,
    channels: HashSet<String>,
    listener: F,
}

impl<F: FnMut(Notice<'_>)> Listening<F> {
    /// Returns once the subscriber is dropped, as every `None` here means.
    async fn run(mut self, settings: &Settings) -> Option<()> {
        let mut backoff = Backoff::default();
        loop {
            while self.channels.is_empty() {
                let change = self.changes.recv().await?;
                self.apply(change);
            }
            let error = match self.meanwhile(Connection::open(settings)).await? {
                Ok(connection) => runtime::unless_panicking(self.listen(connection, settings)).await.err()?,
                Err(error) => error,
            };
            log::warn!("cannot listen for results: {error}");
            (self.listener)(Notice::Lost(&error));
            self.meanwhile(sleep_until(backoff.next_attempt())).await?;
        }
    }

    async fn meanwhile<T>(&mut self, task: impl Future<Output = T>) -> Option<T> {
        let mut task = pin!(task);
        loop {
            tokio::select! {
                output = &mut task => return Some(output),
                change = self.changes.recv() => self.apply(change?),
            }
        }
    }

    fn apply(&mut self, change: Change) {
        match change {
            Change::Add(channel) => self.channels.insert(channel),
            Change::Remove(channel) => self.channels.remove(&channel),
        };
    }

    async fn listen(&mut self, mut connection: Connection, settings: &Settings) -> Result<()> {
        self.channels.iter().for_each(|channel| connection.write(&[b"SUBSCRIBE", channel.as_bytes()]));
        let period = Duration::from_secs(settings.heartbeat.into());
        let mut pulse = pin!(sleep_until(Instant::now() + period));
        let (mut heard, mut changes) = (true, Vec::new());
        loop {
            tokio::select! {
                reply = connection.next() => {
                    heard = true;
                    self.report(&connection, reply?)?;
                }
                count = self.changes.recv_many(&mut changes, 4096) => {
                    if count == 0 {
                        return Ok(());
                    }
                    for alike in changes.chunk_by(|one, next| one.command() == next.command()) {
                        connection.write_with(&[alike[0].command()], alike.iter().map(Change::channel));
                    }
                    changes.drain(..).for_each(|change| self.apply(change));
                }
                () = &mut pulse, if !period.is_zero() => {
                    if !std::mem::take(&mut heard) {
                        return Err(socket::silent(&connection.peer));
                    }
                    connection.write(&[b"PING"]);
                    pulse.as_mut().reset(Instant::now() + period);
                }
            }
        }
    }

    fn report(&mut self, connection: &Connection, reply: Value) -> Result<()> {
        runtime::tripwire("subscriber");
        let fields = match reply {
            Value::Array(fields) => fields,
            // A user who may not ping has shown the connection to be alive all the same.
            Value::ServerError(error) if error.details().is_some_and(|text| text.contains("'ping'")) => return Ok(()),
            Value::ServerError(error) if error.code() == "NOPERM" => {
                return Err(refusal(&connection.peer, &error).with_kind(ErrorKind::Authentication));
            }
            Value::ServerError(error) => return Err(refusal(&connection.peer, &error)),
            _ => return Ok(()),
        };
        let field = |index| fields.get(index).and_then(bytes);
        match (field(0), field(1).and_then(|channel| str::from_utf8(channel).ok()), field(2)) {
            (Some(b"subscribe"), Some(channel), _) => (self.listener)(Notice::Subscribed(channel)),
            (Some(b"message"), Some(channel), Some(body)) => (self.listener)(Notice::Message { channel, body }),
            _ => {}
        }
        Ok(())
    }
}
