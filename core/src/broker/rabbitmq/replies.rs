//! A queue that takes one client's replies.

use std::sync::{Arc, Mutex};

use amq_protocol::protocol::{AMQPClass, basic, queue};
use tokio::sync::oneshot;
use tokio::time::{sleep_until, timeout};

use super::connection::FAREWELL;
use super::frame::{Content, Event};
use super::{Connection, MAIN};
use crate::broker::Completion;
use crate::broker::options::Settings;
use crate::broker::runtime::{self, lock};
use crate::broker::socket::Backoff;
use crate::message::{Declaration, Message, QueueSettings, Step};
use crate::value::Value;
use crate::{Error, ErrorKind, Result};

/// A durable queue, consumed on a connection of its own, so that replies outlast a reconnection.
///
/// It is deleted when closed or dropped, and expires if the process dies. Keep it in a [`runtime::PerProcess`].
pub struct ReplyQueue {
    declarations: Vec<Declaration>,
    stop: Mutex<Option<oneshot::Sender<Completion<()>>>>,
}

impl ReplyQueue {
    pub(in crate::broker) fn start(
        settings: Arc<Settings>,
        name: &str,
        bound_to: Option<(Declaration, String)>,
        listener: impl FnMut(Message) + Send + 'static,
    ) -> Result<Self> {
        /// How long the queue waits for a client that has lost its connection.
        const EXPIRES_MILLIS: i64 = 30 * 60 * 1000;
        let arguments = Value::map([("x-queue-type", "classic".into()), ("x-expires", EXPIRES_MILLIS.into())]);
        let mut declarations = vec![QueueSettings { arguments, ..QueueSettings::default() }.declaration(name)?];
        if let Some((declaration, routing_key)) = bound_to {
            let Declaration::Exchange { name: exchange, .. } = declaration.clone() else {
                return Err(Error::input("a reply queue can only be bound to an exchange"));
            };
            let binding = Declaration::Binding { queue: name.into(), exchange, routing_key, arguments: vec![0; 4] };
            declarations.extend([declaration, binding]);
        }
        let (stop, stopped) = oneshot::channel();
        let reader =
            Reader { settings, name: name.into(), declarations: declarations.clone(), listener, connection: None };
        runtime::spawn(reader.run(stopped));
        Ok(Self { declarations, stop: Mutex::new(Some(stop)) })
    }

    /// The steps that make the queue exist. A request's plan includes them, so that no reply can come too early.
    pub fn steps(&self) -> Vec<Step> {
        self.declarations.iter().cloned().map(Step::Declare).collect()
    }

    /// Stops listening and deletes the queue.
    pub fn close(&self, done: Completion<()>) {
        let stop = lock(&self.stop).take();
        let unsent = match stop {
            Some(stop) => stop.send(done).err(),
            None => Some(done),
        };
        unsent.into_iter().for_each(|done| done.complete(Ok(())));
    }
}

struct Reader<F> {
    settings: Arc<Settings>,
    name: String,
    declarations: Vec<Declaration>,
    listener: F,
    connection: Option<Connection>,
}

impl<F: FnMut(Message)> Reader<F> {
    async fn run(mut self, stopped: oneshot::Receiver<Completion<()>>) {
        let read_for_ever = async {
            let mut backoff = Backoff::default();
            loop {
                let Err(error) = runtime::unless_panicking(self.read()).await;
                log::warn!("cannot read replies: {error}");
                self.connection = None;
                sleep_until(backoff.next_attempt()).await;
            }
        };
        let done = tokio::select! {
            done = stopped => done,
            never = read_for_ever => never,
        };
        _ = timeout(FAREWELL, self.delete()).await;
        done.into_iter().for_each(|done| done.complete(Ok(())));
    }

    async fn read(&mut self) -> Result<std::convert::Infallible> {
        let connection = Connection::open(&self.settings).await?;
        let connection = self.connection.insert(connection.declared(&self.declarations, self.settings.timeout).await?);
        connection.basic(basic::AMQPMethod::Consume(basic::Consume {
            queue: self.name.as_str().into(),
            ..Default::default()
        }));
        loop {
            let (mut next, mut last_tag) = (Some(connection.next().await?), None);
            while let Some(event) = next {
                match event {
                    Event::Content(Content { tag, message, .. }) => {
                        runtime::tripwire("replies");
                        last_tag = tag;
                        (self.listener)(message);
                    }
                    Event::Closed(MAIN, refusal) => return Err(connection.refused(&refusal)),
                    Event::Method(MAIN, AMQPClass::Basic(basic::AMQPMethod::Cancel(_))) => {
                        return Err(Error::new(ErrorKind::Connection, "the reply queue was deleted"));
                    }
                    _ => {}
                }
                next = connection.buffered()?;
            }
            if let Some(delivery_tag) = last_tag {
                connection.basic(basic::AMQPMethod::Ack(basic::Ack { delivery_tag, multiple: true }));
            }
        }
    }

    async fn delete(self) -> Result<()> {
        let mut connection = match self.connection {
            Some(connection) => connection,
            None => Connection::open(&self.settings).await?,
        };
        let delete = queue::Delete { queue: self.name.as_str().into(), ..Default::default() };
        connection.write(MAIN, AMQPClass::Queue(queue::AMQPMethod::Delete(delete)));
        while !matches!(
            connection.next().await?,
            Event::Method(_, AMQPClass::Queue(queue::AMQPMethod::DeleteOk(_))) | Event::Closed(..)
        ) {}
        connection.close(FAREWELL).await;
        Ok(())
    }
}
