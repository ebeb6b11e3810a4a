use std::time::Duration;

use serde::Deserialize;

use super::cipher::{self, Mode};
use super::destination::{self, RedisQueue};
use super::object::{self, Style};
use super::options::{self, JobOptions, whole_seconds};
use super::{ALIAS_HANDLER, AppKey, OBJECT_HANDLER, names, signature, validate};
use crate::message::{Context, Declaration, Fixed, Message, Plan, Property, QueueSettings, Step, Transport, table};
use crate::value::json::{self, Dialect, Writer};
use crate::value::options::{OptionMap, Seconds, into_entries};
use crate::value::{Limits, Scalar, Sink, Source, Value, copy, fields, php};
use crate::{Error, ErrorKind, Result};

pub(super) const JOB_KEYS: [&str; 7] = ["class", "properties", "chain", "options", "handler", "alias", "data"];

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Settings {
    transport: Option<Transport>,
    prefix: Option<String>,
    default_queue: Option<String>,
    queue_settings: QueueSettings,
    app_key: Option<AppKey>,
    cipher: Option<String>,
    date_class: Option<String>,
    fixed: Option<Fixed>,
}

/// Turns the description of a job into the [`Plan`] that hands it to a Laravel worker. It does no I/O, and can be
/// shared among threads.
#[derive(Clone)]
pub struct Encoder {
    transport: Transport,
    prefix: String,
    default_queue: String,
    queue_settings: QueueSettings,
    app_key: Option<AppKey>,
    mode: Mode,
    date_class: String,
    fixed: Option<Fixed>,
    limits: Limits,
}

/// A payload that is being written: its options are known, and `data` comes next.
struct Draft<'a> {
    json: Writer,
    options: &'a JobOptions,
    context: &'a mut Context,
}

impl Encoder {
    /// Reads the options `transport` (`rabbitmq` or `redis`), `prefix` (required on Redis), `defaultQueue`,
    /// `queueSettings`, `appKey`, `cipher`, `dateClass`, `fixed` and the [`Limits`].
    /// A failure is an [`ErrorKind::Configuration`].
    pub fn from_options<'a>(source: &impl Source<'a>) -> Result<Self> {
        let read = OptionMap::new(source).and_then(|options| Self::from_rest(options, None));
        read.map_err(|error| error.with_kind(ErrorKind::Configuration))
    }

    /// Reads the options that a client has left, for the `transport` of its broker.
    pub(crate) fn from_rest(mut options: OptionMap, transport: Option<Transport>) -> Result<Self> {
        let (settings, limits): (Settings, _) = (options.take()?, options.take()?);
        options.finish()?;
        if transport.zip(settings.transport).is_some_and(|(actual, named)| actual != named) {
            return Err(Error::configuration("does not match the broker's URL").within("transport"));
        }
        Self::new(Settings { transport: transport.or(settings.transport), ..settings }, limits)
    }

    fn new(settings: Settings, limits: Limits) -> Result<Self> {
        let Settings { transport, prefix, default_queue, queue_settings, app_key, cipher, date_class, fixed } =
            settings;
        let transport = transport.filter(|transport| *transport != Transport::ServiceBus);
        let transport = transport.ok_or_else(|| Error::input("expected rabbitmq or redis").within("transport"))?;
        if transport == Transport::Redis && prefix.is_none() {
            return Err(Error::input(
                "is required on Redis, since no worker would see a job under the wrong one; print the app's own with \
                 php artisan tinker --execute=\"echo config('database.redis.options.prefix');\"",
            )
            .within("prefix"));
        }
        let default_queue = names::queue(default_queue.as_deref().unwrap_or("default"));
        let default_queue = default_queue.map_err(|error| error.within("defaultQueue"))?.to_owned();
        queue_settings.declaration("default").map_err(|error| error.within("queueSettings"))?;
        let mode = cipher.map(|cipher| Mode::named(&cipher, app_key.as_ref())).transpose();
        let mode = mode.map_err(|error| error.within("cipher"))?.unwrap_or_default();
        let date_class = names::class(date_class.as_deref().unwrap_or(r"Illuminate\Support\Carbon"));
        let date_class = date_class.map_err(|error| error.within("dateClass"))?.to_owned();
        let prefix = prefix.unwrap_or_default().trim().to_owned();
        Ok(Self { transport, prefix, default_queue, queue_settings, app_key, mode, date_class, fixed, limits })
    }

    /// The kind of broker that the plans are for.
    pub fn transport(&self) -> Transport {
        self.transport
    }

    /// The limits that jobs are held to.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Encodes `{class, properties, chain, options}`, `{handler, data, options}` or `{alias, data, options}`.
    /// The plan's id is the job's uuid. What a worker would lose, or receive changed, is refused with its path.
    pub fn encode<'a>(&self, job: &impl Source<'a>) -> Result<Plan> {
        let [class, properties, chain, options, handler, alias, data] = fields(job, JOB_KEYS)?;
        let options: JobOptions = options::read(options)?;
        let in_options = |error: Error| error.within("options");
        let queue = options.queue.as_deref().map_or(Ok(self.default_queue.as_str()), names::queue);
        let queue = queue.map_err(|error| in_options(error.within("queue")))?;
        let mut context = Context::new(self.fixed);
        let id = match &options.id {
            Some(id) => check_id(id).map_err(|error| in_options(error.within("id")))?,
            None => context.id(),
        };
        let mut draft = Draft::begin(&id, &options, &mut context, &self.limits)?;
        let named = |part: &'static str| move |error: Error| error.within(part);
        match (class, handler, alias) {
            (Some(class), None, None) if data.is_none() => {
                let class = names::text(&class).map_err(named("class"))?;
                self.write_object(names::class(&class).map_err(named("class"))?, properties, chain, queue, &mut draft)
            }
            (Some(_), None, None) => Err(Error::input("an ordinary job class takes properties").within("data")),
            (None, ..) if properties.is_some() || chain.is_some() => {
                Err(Error::input("only an ordinary job class has properties and a chain; give its class"))
            }
            (None, ..) if options.encrypted => {
                Err(in_options(Error::input("Laravel decrypts only an ordinary job class").within("encrypted")))
            }
            (None, Some(handler), None) => {
                let handler = names::text(&handler).map_err(named("handler"))?;
                self.write_handler(names::handler(&handler).map_err(named("handler"))?, data, &mut draft)
            }
            (None, None, Some(alias)) => {
                let alias = names::text(&alias).map_err(named("alias"))?;
                self.write_alias(names::alias(&alias).map_err(named("alias"))?, data, &mut draft)
            }
            _ => Err(Error::input("a job needs exactly one of class, handler and alias")),
        }?;
        let mut body = draft.finish(self.transport)?;
        if let Some(key) = &self.app_key {
            body = signature::sign(body, key)?;
        }
        self.limits.check_message(body.len())?;
        let delay = options.delay.map_or(Duration::ZERO, |delay| delay.counted_from(context.now()));
        let steps = match self.transport {
            Transport::Redis => check_for_redis(&options).and_then(|()| {
                RedisQueue::check_name(queue).map_err(|error| error.within("queue"))?;
                Ok(vec![RedisQueue::new(&self.prefix, queue).step(body.into(), delay, context.now())?])
            }),
            _ => self.rabbitmq_steps(&id, queue, body, delay, &options),
        };
        Ok(Plan { id, steps: steps.map_err(in_options)? })
    }

    fn write_object<'a, S: Source<'a>>(
        &self,
        class: &str,
        properties: Option<S>,
        chain: Option<S>,
        queue: &str,
        draft: &mut Draft<'_>,
    ) -> Result<()> {
        let options = draft.options;
        let date_class = options.date_class.as_deref().map_or(Ok(self.date_class.as_str()), names::class);
        let date_class = date_class.map_err(|error| error.within("dateClass").within("options"))?;
        let style = Style { date_class, encrypted: options.encrypted, is_link: false, limits: &self.limits };
        let (mut links, mut queueable) = (object::Links::default(), Vec::new());
        if let Some(chain) = chain {
            object::serialize_chain(&chain, &mut style.clone(), &mut links, self.limits.max_depth)
                .map_err(|error| error.within("chain"))?;
        }
        if !links.jobs.is_empty() {
            // Without `chainQueue`, the later jobs would go to the app's default queue.
            queueable.extend([("chained", Value::List(links.jobs)), ("chainQueue", queue.into())]);
            queueable.extend(options.chain_connection.as_deref().map(|name| ("chainConnection", name.into())));
        }
        let serialize = |php| object::serialize(class, properties, &queueable, style, php);
        let (max_bytes, random) = (self.limits.max_message_bytes, options.encrypted.then(|| draft.context.random()));
        draft.name(class, OBJECT_HANDLER)?;
        draft.json.begin_map(2)?;
        draft.entry("commandName", Scalar::Text(class))?;
        draft.escaped("command", |mut out| {
            let Some(random) = random else { return serialize(php::Writer::inside_json_string(out, max_bytes)) };
            let serialized = serialize(php::Writer::new(max_bytes))?;
            let no_key = || Error::configuration("is required to encrypt a job").within("appKey");
            cipher::encrypt(serialized, self.app_key.as_ref().ok_or_else(no_key)?, self.mode, random, &mut out)?;
            Ok(out)
        })?;
        draft.json.end_map(2)
    }

    fn write_handler<'a>(
        &self,
        (target, method): (&str, &str),
        data: Option<impl Source<'a>>,
        draft: &mut Draft<'_>,
    ) -> Result<()> {
        draft.name(target, &[target, "@", method].concat())?;
        let Some(data) = data else { return draft.json.scalar(Scalar::Null) };
        if self.transport == Transport::Redis {
            draft.json.set_dialect(Dialect::PhpThroughLua);
        }
        validate::check_reserved_keys(&data)
            .and_then(|()| copy(&data, &mut draft.json, self.limits.max_depth))
            .map_err(|error| error.within("data"))
    }

    /// The data travels as JSON text inside a string, which no retry re-encodes.
    fn write_alias<'a>(&self, alias: &str, data: Option<impl Source<'a>>, draft: &mut Draft<'_>) -> Result<()> {
        let encoded = data.map(|data| json::to_vec(&data, Dialect::Php, &self.limits)).transpose();
        let encoded = encoded.map_err(|error| error.within("data"))?;
        let text = encoded.as_deref().map_or(Ok("null"), simdutf8::basic::from_utf8).expect("JSON is UTF-8");
        draft.name(alias, ALIAS_HANDLER)?;
        draft.json.begin_map(2)?;
        draft.entry("alias", Scalar::Text(alias))?;
        draft.entry("json", Scalar::Text(text))?;
        draft.json.end_map(2)
    }

    fn rabbitmq_steps(
        &self,
        id: &str,
        queue: &str,
        body: Vec<u8>,
        delay: Duration,
        options: &JobOptions,
    ) -> Result<Vec<Step>> {
        let exchange = options.exchange.as_deref().unwrap_or_default();
        let routing_key = options.routing_key.as_deref().unwrap_or(queue);
        let target = match exchange {
            "" if options.queue.is_some() && routing_key != queue => {
                Err(Error::input("names another queue unless there is an exchange; give one").within("routingKey"))
            }
            "" => self.queue_settings.declaration(routing_key).map_err(|error| error.within("queue")),
            _ => Declaration::existing_exchange(exchange).map_err(|error| error.within("exchange")),
        }?;
        if !delay.is_zero() && options.message_properties.has(Property::Expiration) {
            let reason = "would release the job from its delay queue early; use retryUntil";
            return Err(Error::input(reason).within("expiration").within("messageProperties"));
        }
        let mut properties = destination::job_properties(id);
        properties.overlay(&options.message_properties);
        if let Some(priority) = options.priority {
            properties.set_number(Property::Priority, priority.into());
        }
        let headers = encode_headers(options.headers.clone(), &self.limits).map_err(|error| error.within("headers"))?;
        destination::rabbitmq_steps(target, (exchange, routing_key), Message::new(body, &properties, &headers)?, delay)
    }
}

impl<'a> Draft<'a> {
    fn begin(id: &str, options: &'a JobOptions, context: &'a mut Context, limits: &Limits) -> Result<Self> {
        let json = Writer::with_buffer(Vec::with_capacity(1024), Dialect::Php, limits.max_message_bytes);
        let mut draft = Self { json, options, context };
        draft.json.begin_map(0)?;
        draft.entry("uuid", Scalar::Text(id))?;
        draft.entry("id", Scalar::Text(id))?;
        Ok(draft)
    }

    /// `key` needs no escaping.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn entry(&mut self, key: &'static str, value: Scalar<'_>) -> Result<()> {
        self.json.literal("\"");
        self.json.literal(key);
        self.json.literal("\":");
        self.json.scalar(value)
    }

    /// Writes all that comes before the data. Laravel's own `delay` key is left out: a worker takes it for the backoff.
    fn name(&mut self, display_name: &str, handler: &str) -> Result<()> {
        let options = self.options;
        let number = |number: Option<i64>| number.map_or(Scalar::Null, Scalar::Int);
        let backoff = options.backoff.as_ref().map(|backoff| backoff.0.as_str()).filter(|waits| !waits.is_empty());
        self.entry("displayName", Scalar::Text(display_name))?;
        self.entry("job", Scalar::Text(handler))?;
        self.entry("maxTries", number(options.tries.map(i64::from)))?;
        self.entry("maxExceptions", number(options.max_exceptions.map(i64::from)))?;
        self.entry("failOnTimeout", Scalar::Bool(options.fail_on_timeout.unwrap_or_default()))?;
        self.entry("backoff", backoff.map_or(Scalar::Null, Scalar::Text))?;
        self.entry("timeout", number(options.timeout.map(|Seconds(timeout)| whole_seconds(timeout))))?;
        self.entry("retryUntil", number(options.retry_until.map(|instant| instant.unix_seconds())))?;
        if let Some(delete) = options.delete_when_missing_models {
            self.entry("deleteWhenMissingModels", Scalar::Bool(delete))?;
        }
        self.entry("createdAt", Scalar::Int(self.context.now().unix_seconds()))?;
        self.json.key("data")
    }

    /// Writes an entry of text, which `append` adds to the JSON so far, already escaped.
    fn escaped(&mut self, key: &str, append: impl FnOnce(Vec<u8>) -> Result<Vec<u8>>) -> Result<()> {
        self.json.key(key)?;
        let mut appended = Ok(());
        let ended = self.json.raw(|out| {
            out.push(b'"');
            appended = append(std::mem::take(out)).map(|longer| *out = longer);
            out.push(b'"');
        });
        appended.and(ended)
    }

    fn finish(mut self, transport: Transport) -> Result<Vec<u8>> {
        if transport == Transport::Redis {
            self.entry("attempts", Scalar::Int(0))?;
        }
        self.json.end_map(0)?;
        Ok(self.json.finish())
    }
}

fn check_id(id: &str) -> Result<String> {
    if id.trim().is_empty() || id.len() > 255 {
        return Err(Error::input("must be 1 to 255 bytes, to fit the uuid column of failed_jobs"));
    }
    Ok(id.to_owned())
}

fn check_for_redis(options: &JobOptions) -> Result<()> {
    if options.priority.is_some() {
        let reason = "Laravel has no priorities on Redis; use a second queue and queue:work --queue=high,default";
        return Err(Error::input(reason).within("priority"));
    }

    let has_headers = !into_entries(options.headers.clone()).is_ok_and(|headers| headers.is_empty());
    let rabbitmq_only = [
        ("exchange", options.exchange.as_ref().is_some_and(|exchange| !exchange.is_empty())),
        ("routingKey", options.routing_key.is_some()),
        ("headers", has_headers),
        ("messageProperties", options.message_properties.iter().next().is_some()),
    ];
    match rabbitmq_only.iter().find(|(_, is_set)| *is_set) {
        Some((name, _)) => Err(Error::input("exists only on RabbitMQ; Redis would drop it").within(name)),
        None => Ok(()),
    }
}

fn encode_headers(headers: Value, limits: &Limits) -> Result<Vec<u8>> {
    let mut headers = into_entries(headers)?;
    if let Some((name, _)) = headers.iter().find(|(name, _)| name == "laravel" || name == "laravel.attempts") {
        return Err(Error::input("Laravel's RabbitMQ driver counts attempts in this header; rename it").within(name));
    }
    headers.push(("laravel".into(), Value::map([("attempts", Value::Int(0))])));
    table::encode(&headers, limits.max_depth)
}
