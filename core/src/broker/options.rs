use std::fmt;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

use super::url::{Address, Service};
use crate::value::Value;
use crate::value::options::{self, Seconds};
use crate::{Error, Result};

/// One URL, or several to fail over between: a list, or text joined with `;`.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Urls(Vec<String>);

impl Urls {
    /// The URLs, without the white space around them.
    pub fn as_slice(&self) -> &[String] {
        &self.0
    }
}

impl From<&str> for Urls {
    fn from(joined: &str) -> Self {
        Self(joined.split(';').map(str::trim).filter(|url| !url.is_empty()).map(str::to_owned).collect())
    }
}

impl<'de> Deserialize<'de> for Urls {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        options::convert(deserializer, |value| {
            let items = if let Value::List(items) = value { items } else { vec![value] };
            let texts: Option<Vec<_>> = items.iter().map(Value::as_str).collect();
            Ok(texts.ok_or_else(|| Error::input("expected a URL or a list of URLs"))?.join(";").as_str().into())
        })
    }
}

impl fmt::Debug for Urls {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Urls({})", self.0.len())
    }
}

/// How to reach a broker.
#[derive(Clone, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ConnectionOptions {
    /// Where it is.
    pub broker: Urls,
    /// How long one operation may take, connecting included. 30 seconds.
    pub timeout: Seconds,
    /// A PEM file of the authorities to trust, in place of the system's.
    pub ca_file: Option<String>,
    /// A PEM file with the client's certificate chain.
    pub cert_file: Option<String>,
    /// A PEM file with the client's key, unless `cert_file` holds it.
    pub key_file: Option<String>,
    /// A connection that is silent for twice this long is replaced. 15 seconds; zero turns the check off.
    pub heartbeat: Option<Seconds>,
    /// How much may wait to be confirmed before senders are made to wait. 16 MiB.
    pub max_queued_bytes: usize,
    /// Whether to send again what a lost connection left unconfirmed, which can duplicate it.
    pub resend_unknown: bool,
    /// The master that `sentinel://` URLs are asked for.
    pub master_name: Option<String>,
    /// The password of the Sentinels themselves. The one in the URL is the master's.
    pub sentinel_password: Option<String>,
    /// How many Redis replicas must have a message before it counts as stored.
    pub wait_replicas: u16,
}

impl Default for ConnectionOptions {
    fn default() -> Self {
        Self {
            broker: Urls::default(),
            timeout: Seconds::whole(30),
            ca_file: None,
            cert_file: None,
            key_file: None,
            heartbeat: None,
            max_queued_bytes: 16 << 20,
            resend_unknown: false,
            master_name: None,
            sentinel_password: None,
            wait_replicas: 0,
        }
    }
}

impl ConnectionOptions {
    /// Whether a URL was given.
    pub fn has_broker(&self) -> bool {
        !self.broker.0.is_empty()
    }

    /// The same settings for another server, such as a result backend.
    pub fn with_url(&self, url: &str) -> Self {
        Self { broker: url.into(), ..self.clone() }
    }
}

/// [`ConnectionOptions`], checked.
#[derive(Clone)]
pub(super) struct Settings {
    /// Never empty, and all of one service.
    pub addresses: Vec<Address>,
    pub timeout: Duration,
    /// Whole seconds, as AMQP has it; zero for none.
    pub heartbeat: u16,
    pub options: ConnectionOptions,
    /// Why a Redis Cluster will not do, if it will not.
    pub cluster_refusal: Option<&'static str>,
}

impl Settings {
    pub fn new(options: &ConnectionOptions) -> Result<Self> {
        const DEFAULT_HEARTBEAT: u16 = 15;
        let refuse = |option, reason| Err(Error::configuration(reason).within(option));
        let addresses: Result<Vec<_>> = options.broker.0.iter().map(|url| Address::parse(url)).collect();
        let mut addresses = addresses.map_err(|error| error.within("broker"))?;
        let Some(&Address { service, heartbeat, database, .. }) = addresses.first() else {
            return refuse("broker", "is required: a URL such as amqp://localhost or redis://localhost");
        };
        if addresses.iter().any(|address| address.service != service) {
            return refuse("broker", "failover URLs must all name the same kind of broker");
        }
        if service == Service::Sentinel && options.master_name.is_none() {
            return refuse("masterName", "is required with sentinel:// URLs");
        }
        if options.timeout.0.is_zero() {
            return refuse("timeout", "must be more than zero");
        }
        for address in &mut addresses {
            // As in Celery, the first Sentinel's URL speaks for the master.
            if service == Service::Sentinel {
                address.database = database;
            }
            let Some(files) = &mut address.tls else { continue };
            files.authority = options.ca_file.clone().or(files.authority.take());
            files.certificate = options.cert_file.clone().or(files.certificate.take());
            files.key = options.key_file.clone().or(files.key.take());
            if files.key.is_some() && files.certificate.is_none() {
                return refuse("certFile", "is required with keyFile");
            }
        }
        let chosen = options.heartbeat.map(|Seconds(time)| time.as_secs_f64().ceil() as u16);
        let heartbeat = chosen.or(heartbeat).unwrap_or(DEFAULT_HEARTBEAT);
        Ok(Self { addresses, timeout: options.timeout.0, heartbeat, options: options.clone(), cluster_refusal: None })
    }

    /// How long a connection may owe an answer before it is taken for dead.
    pub fn patience(&self) -> Duration {
        if self.heartbeat == 0 {
            self.timeout
        } else {
            self.timeout.min(Duration::from_secs(2) * self.heartbeat.into())
        }
    }
}
