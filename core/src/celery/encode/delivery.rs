//! How a task reaches its queue on each kind of broker.

use std::borrow::Cow;
use std::time::Duration;

use uuid::Uuid;

use super::protocol::Content;
use super::task::{Task, TaskOptions};
use super::{Encoding, kombu};
use crate::celery::{CONTENT_TYPE, DottedNames};
use crate::message::{
    Declaration, End, Message, Properties, Property, Publish, Push, Step, Transport, check_name, table,
};
use crate::value::Source;
use crate::value::json::Writer;
use crate::{Error, Result};

const PERSISTENT: u64 = 2;

impl<'e> Encoding<'e> {
    pub(super) fn send<'a, S: Source<'a>>(&mut self, task: &Task<S>) -> Result<()> {
        let id = task.options.id.as_deref().map_or_else(|| self.context.id().into(), Cow::from);
        let sent = self.content(task, &id).and_then(|content| match self.encoder.transport {
            Transport::RabbitMq => {
                self.header_table(task, &content).and_then(|headers| self.publish(&task.options, &content, &headers))
            }
            Transport::Redis => self.push(task, &content),
            Transport::ServiceBus => self.enqueue(task, &content),
        });
        sent.map_err(|error| task.locate(error))?;
        self.spend(self.sends.last().map_or(0, |step| step.body().len()))
    }

    /// The properties that the user gave, and where the result goes.
    #[inline]
    pub(super) fn given_properties<'p>(&self, options: &TaskOptions) -> Properties<'p>
    where
        'e: 'p,
    {
        let mut properties: Properties<'p> = options.properties.as_deref().cloned().unwrap_or_default();
        let wants_reply = options.id.is_some() && !properties.has(Property::ReplyTo);
        if let Some(queue) = self.reply_to.filter(|_| wants_reply) {
            properties.set_text(Property::ReplyTo, queue.as_bytes());
        }
        properties
    }

    #[inline]
    fn properties<'p>(&self, options: &TaskOptions, id: &'p str) -> Properties<'p>
    where
        'e: 'p,
    {
        let mut properties = self.given_properties(options);
        properties.set_text(Property::ContentType, CONTENT_TYPE.as_bytes());
        properties.set_text(Property::ContentEncoding, &b"utf-8"[..]);
        if !properties.has(Property::DeliveryMode) {
            properties.set_number(Property::DeliveryMode, PERSISTENT);
        }
        properties.set_number(Property::Priority, options.priority.unwrap_or(0).into());
        if !properties.has(Property::CorrelationId) {
            properties.set_text(Property::CorrelationId, id.as_bytes());
        }
        properties
    }

    /// A worker sends a later step straight to its queue, where the next worker holds it until it is due.
    pub(super) fn check_later_step(&self, options: &TaskOptions) -> Result<()> {
        match self.encoder.transport {
            Transport::RabbitMq => check_name(options.queue()).map_err(|error| error.within("queue"))?,
            Transport::Redis => check_has_queue(options)?,
            Transport::ServiceBus => self.entity(options).map(drop)?,
        }
        self.check_hold(options)
    }

    fn check_hold(&self, options: &TaskOptions) -> Result<()> {
        let longest = self.encoder.settings.longest_hold(self.encoder.transport);
        if options.wait(&self.context) < longest {
            return Ok(());
        }
        let (theirs, ours) = match self.encoder.transport {
            Transport::RabbitMq => ("RabbitMQ's consumer_timeout", "consumerTimeout"),
            Transport::Redis => ("the workers' visibility_timeout", "visibilityTimeout"),
            Transport::ServiceBus => ("the workers' max_lock_renewal_duration", "visibilityTimeout"),
        };
        let seconds = longest.as_secs_f64();
        let why = format!(
            "a task that a worker holds for {seconds} s or more is delivered again and can run twice; \
             raise {theirs} and set {ours} to match"
        );
        Err(Error::input(why).within(if options.eta.is_some() { "eta" } else { "countdown" }))
    }

    pub(super) fn header_table<S>(&self, task: &Task<S>, content: &Content<'_>) -> Result<Vec<u8>> {
        let mut headers = table::Writer::with_buffer(Vec::with_capacity(512));
        self.write_headers(&mut headers, task, content).map(|()| headers.finish())
    }

    pub(super) fn publish(&mut self, options: &TaskOptions, content: &Content<'_>, headers: &[u8]) -> Result<()> {
        let exchange = options.exchange.as_deref().unwrap_or_default();
        let routing_key = options.routing_key.as_deref().filter(|_| !exchange.is_empty()).unwrap_or(options.queue());
        if let Some(queue) = &options.queue {
            self.declare(self.encoder.settings.queue_settings.declaration(queue).map_err(|e| e.within("queue"))?);
        }
        let mut properties = self.properties(options, content.id);

        let delay = self.coarse_delay(options.wait(&self.context));
        let delay_queue = (!delay.is_zero()).then(|| {
            let separator = if exchange.is_empty() { "" } else { "." };
            format!("{exchange}{separator}{routing_key}.delay.{}", delay.as_millis())
        });
        // In a delay queue, expiry would forward the message early. Past it, the worker reports the task as revoked.
        let lifetime =
            content.expires.filter(|_| delay.is_zero()).map(|expires| expires.since(self.context.now()).as_millis());
        if let Some(millis) = lifetime.filter(|millis| (1..=Properties::LONGEST_EXPIRATION.into()).contains(millis)) {
            properties.set_text(Property::Expiration, millis.to_string().into_bytes());
        }
        self.encoder.limits.check_message(content.body.len())?;
        let message = Message::new(content.body.clone(), &properties, headers)?;
        let publish = match delay_queue {
            Some(queue) => {
                if !exchange.is_empty() {
                    self.declare(Declaration::existing_exchange(exchange).map_err(|error| error.within("exchange"))?);
                }
                let declaration = Declaration::delay_queue(queue.clone(), exchange, routing_key, delay);
                self.declare(declaration.map_err(|error| error.within("eta"))?);
                Publish::new("", &queue, message)?
            }
            None => Publish::new(exchange, routing_key, message)?,
        };
        self.sends.push(Step::Publish(publish));
        Ok(())
    }

    /// The part of `wait` to spend on the broker. Coarse steps keep the delay queues few; the worker holds the task
    /// for the rest, which leaves it most of the consumer timeout to run in.
    fn coarse_delay(&self, wait: Duration) -> Duration {
        let step = (self.encoder.settings.consumer_timeout.0.as_secs() / 6).max(1);
        Duration::from_secs(wait.as_secs() / step * step)
    }

    /// The members of a large group mostly share a queue, and one declaration serves a run of them.
    fn declare(&mut self, declaration: Declaration) {
        if self.declared.as_ref() != Some(&declaration) {
            self.declared = (!self.sends.is_empty()).then(|| declaration.clone());
            self.sends.push(Step::Declare(declaration));
        }
    }

    pub(super) fn envelope<S>(&self, task: &Task<S>, content: &Content<'_>, delivery_tag: &str) -> Result<Vec<u8>> {
        let write_headers = |out: &mut Writer| {
            out.set_dialect(self.encoder.value_dialect());
            self.write_headers(out, task, content)
        };
        let properties = self.properties(&task.options, content.id);
        let route = ("", task.options.queue());
        kombu::envelope(&content.body, write_headers, &properties, route, delivery_tag, &self.encoder.limits)
    }

    fn tagged_envelope<S>(&mut self, task: &Task<S>, content: &Content<'_>) -> Result<Vec<u8>> {
        let mut buffer = Uuid::encode_buffer();
        let delivery_tag = self.context.id_in(&mut buffer);
        self.envelope(task, content, delivery_tag)
    }

    /// The Redis list that a task goes to.
    pub(super) fn list_key(&self, options: &TaskOptions) -> Result<String> {
        check_has_queue(options)?;
        self.check_hold(options)?;
        Ok(self.encoder.settings.list_key(options.queue(), options.priority.unwrap_or(0)))
    }

    fn push<S>(&mut self, task: &Task<S>, content: &Content<'_>) -> Result<()> {
        let step = push(self.list_key(&task.options)?, self.tagged_envelope(task, content)?);
        self.sends.push(step);
        Ok(())
    }

    fn enqueue<S>(&mut self, task: &Task<S>, content: &Content<'_>) -> Result<()> {
        const LONGEST_MESSAGE_ID: usize = 128;
        if content.id.encode_utf16().count() > LONGEST_MESSAGE_ID {
            return Err(Error::input(format!("Service Bus allows {LONGEST_MESSAGE_ID} characters")).within("id"));
        }
        let scheduled_at = content.eta.filter(|eta| !eta.since(self.context.now()).is_zero());
        let (entity, body) = (self.entity(&task.options)?, self.tagged_envelope(task, content)?.into());
        self.sends.push(Step::Enqueue { entity, message_id: content.id.to_string(), scheduled_at, body });
        Ok(())
    }

    /// The Service Bus queue that kombu uses for a Celery queue.
    fn entity(&self, options: &TaskOptions) -> Result<String> {
        check_has_queue(options)?;
        let settings = &self.encoder.settings;
        let spell = |character: char| match (character, settings.dotted_queue_names) {
            ('.', Some(DottedNames::Keep)) => Ok('.'),
            ('.', Some(DottedNames::Dash)) | ('-', _) => Ok('-'),
            ('.', None) => Err(Error::configuration(
                "kombu 5.7 keeps a dot in a Service Bus queue's name, and earlier versions make it a dash; \
                 set dottedQueueNames to keep or dash, to match the workers",
            )
            .within("queue")),
            _ if character.is_ascii_punctuation() => Ok('_'),
            _ => Ok(character),
        };
        settings.queue_name_prefix.chars().chain(options.queue().chars()).map(spell).collect()
    }
}

#[inline]
pub(super) fn push(key: String, envelope: Vec<u8>) -> Step {
    Step::Push(Push { key, end: End::Left, notify: None, body: envelope.into() })
}

/// A list under one of these keys stops every worker, or spoils a result.
fn is_celerys_own_key(queue: &str) -> bool {
    matches!(queue, "unacked" | "unacked_index" | "unacked_mutex")
        || ["_kombu.binding.", "celery-task-meta-", "celery-taskset-meta-"].iter().any(|it| queue.starts_with(it))
}

fn check_has_queue(options: &TaskOptions) -> Result<()> {
    match options.queue {
        Some(_) if is_celerys_own_key(options.queue()) => {
            Err(Error::input("on Redis this name is a key of Celery's own; rename the queue").within("queue"))
        }
        Some(_) => Ok(()),
        None => Err(Error::input("only RabbitMQ routes through exchanges; name the queue too").within("exchange")),
    }
}
