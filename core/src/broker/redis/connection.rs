//! One Redis connection: finding the master, logging in, and replies.

use std::error::Error as StdError;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use redis::{RedisError, RedisResult, ServerError, Value};
use tokio::io::BufReader;
use tokio::time::timeout;

use crate::broker::options::Settings;
use crate::broker::socket::{self, Output};
use crate::broker::url::{Address, Service};
use crate::{Error, ErrorKind, Result};

pub(in crate::broker) struct Connection {
    pub(super) peer: Address,
    pub(super) output: Output,
    pub(super) is_cluster: bool,
    replies: BoxStream<'static, RedisResult<Value>>,
}

impl Connection {
    /// Connects to the first master that answers, asking the Sentinels for it if the URLs name those.
    pub async fn open(settings: &Settings) -> Result<Self> {
        socket::first_to_answer(settings, |address| async move {
            if address.service == Service::Sentinel {
                let master = ask_sentinel(settings, address).await?;
                return Self::open_master(settings, &master).await.map_err(advise_on_names);
            }
            Self::open_master(settings, address).await
        })
        .await
    }

    /// Connects to a node that a cluster named.
    pub(super) async fn open_node(settings: &Settings, address: &Address) -> Result<Self> {
        let opened = timeout(settings.patience(), Self::open_master(settings, address)).await;
        opened.map_err(|_| socket::silent(address))?
    }

    async fn open_master(settings: &Settings, address: &Address) -> Result<Self> {
        let mut this = Self::log_in(address).await?;
        let hello = match this.request(&[b"HELLO", b"2"]).await? {
            Value::Array(fields) => fields,
            Value::ServerError(error) if error.code() == "NOAUTH" => return Err(refusal(address, &error)),
            // Proxies and old servers have no HELLO.
            _ => Vec::new(),
        };
        let says = |name: &[u8], value: &[u8]| {
            hello.chunks_exact(2).any(|pair| bytes(&pair[0]) == Some(name) && bytes(&pair[1]) == Some(value))
        };
        this.is_cluster = says(b"mode", b"cluster");
        if let Some(reason) = settings.cluster_refusal.filter(|_| this.is_cluster) {
            return Err(Error::configuration(format!("{address} is part of a cluster: {reason}")));
        }
        if says(b"role", b"replica") && !this.is_cluster {
            return Err(Error::new(ErrorKind::Connection, format!("{address} is a replica, and takes no writes")));
        }
        if address.database != 0 {
            let selected = this.request(&[b"SELECT", address.database.to_string().as_bytes()]).await?;
            this.check_setup(selected, ErrorKind::Configuration)?;
        }
        Ok(this)
    }

    async fn log_in(address: &Address) -> Result<Self> {
        const READ_BYTES: usize = 256 << 10;
        let (input, output) = socket::open(address).await?;
        // The parser's own buffer starts small, and would take several reads for one message.
        let input = BufReader::with_capacity(READ_BYTES, input);
        let replies = stream::unfold((Default::default(), input), async |(mut decoder, mut input)| {
            Some((redis::parse_redis_value_async(&mut decoder, &mut input).await, (decoder, input)))
        });
        let mut this = Self { peer: address.clone(), output, is_cluster: false, replies: replies.boxed() };
        if let Some(password) = &address.password {
            let words = [Some("AUTH"), address.user.as_deref(), Some(password)];
            let reply = this.request(&words.into_iter().flatten().map(str::as_bytes).collect::<Vec<_>>()).await?;
            this.check_setup(reply, ErrorKind::Authentication)?;
        }
        Ok(this)
    }

    fn check_setup(&self, reply: Value, kind: ErrorKind) -> Result<()> {
        let Value::ServerError(error) = reply else { return Ok(()) };
        Err(refusal(&self.peer, &error).with_kind(if is_passing(&error) { ErrorKind::Connection } else { kind }))
    }

    /// Queues a command, which is written while [`Self::next`] waits.
    pub(super) fn write(&mut self, words: &[&[u8]]) {
        self.write_with(words, std::iter::empty());
    }

    /// Queues a command that ends with many `values`, copying each of them once.
    pub(super) fn write_with<'a>(&mut self, words: &[&'a [u8]], values: impl ExactSizeIterator<Item = &'a [u8]>) {
        let out = &mut self.output.buffer;
        let length = |out: &mut Vec<u8>, mark, length: usize| {
            out.push(mark);
            out.extend_from_slice(itoa::Buffer::new().format(length).as_bytes());
            out.extend_from_slice(b"\r\n");
        };
        length(out, b'*', words.len() + values.len());
        for word in words.iter().copied().chain(values) {
            length(out, b'$', word.len());
            out.extend_from_slice(word);
            out.extend_from_slice(b"\r\n");
        }
    }

    /// The next reply, which may be an error reply. It is safe to cancel.
    pub(super) async fn next(&mut self) -> Result<Value> {
        loop {
            tokio::select! {
                biased;
                // Reading comes first, so that nothing is written to a connection that is known to be closed.
                Some(reply) = self.replies.next() => return reply.map_err(|error| self.lost(&error)),
                flushed = self.output.flush(), if !self.output.is_idle() => {
                    flushed.map_err(|error| socket::lost(&self.peer, &error))?;
                }
            }
        }
    }

    fn lost(&self, error: &RedisError) -> Error {
        let cause = error.source().and_then(|source| source.downcast_ref::<Arc<dyn StdError + Send + Sync>>());
        // The parser's own message can quote what it read.
        let unreadable = io::Error::other("it does not speak RESP; check the port and TLS");
        socket::lost(&self.peer, cause.and_then(|cause| cause.downcast_ref()).unwrap_or(&unreadable))
    }

    /// Runs one command on a connection that has no other under way.
    pub(super) async fn request(&mut self, words: &[&[u8]]) -> Result<Value> {
        self.write(words);
        self.next().await
    }

    /// Runs a command that blocks for up to `wait`, which is its last argument. Follows a cluster's redirection.
    pub(super) async fn block(&mut self, settings: &Settings, words: &[&[u8]], wait: Duration) -> Result<Value> {
        // Zero would mean for ever.
        let seconds = format!("{:.3}", wait.as_secs_f64().max(0.01));
        let words = [words, &[seconds.as_bytes()]].concat();
        loop {
            let reply = timeout(wait + settings.patience(), self.request(&words)).await;
            match reply.map_err(|_| socket::silent(&self.peer))?? {
                Value::ServerError(error) => match moved_to(&self.peer, &error) {
                    Some(node) => *self = Self::open_node(settings, &node).await?,
                    None => return Err(refusal(&self.peer, &error)),
                },
                reply => return Ok(reply),
            }
        }
    }
}

async fn ask_sentinel(settings: &Settings, address: &Address) -> Result<Address> {
    let sentinel = Address { user: None, password: settings.options.sentinel_password.clone(), ..address.clone() };
    let name = settings.options.master_name.as_deref().unwrap_or_default();
    let question: [&[u8]; _] = [b"SENTINEL", b"get-master-addr-by-name", name.as_bytes()];
    let master = match Connection::log_in(&sentinel).await?.request(&question).await? {
        Value::ServerError(error) => return Err(refusal(address, &error)),
        reply => redis::from_redis_value::<(String, u16)>(reply).ok(),
    };
    // As in Celery, the first URL holds the master's credentials.
    let first = &settings.addresses[0];
    let master = master.and_then(|(host, port)| first.redirected(&format!("{host}:{port}")));
    master.ok_or_else(|| Error::configuration(format!("{address} knows no master named {name:?}")).within("masterName"))
}

/// The user does not choose the name by which a master is dialled, so the usual remedy is no help.
fn advise_on_names(error: Error) -> Error {
    let Some((cause, _)) = error.message().rsplit_once("; ").filter(|(cause, _)| cause.contains("not valid for name"))
    else {
        return error;
    };
    let remedy = "have the Sentinels give host names with announce-hostnames, or put that address in the certificate";
    Error::new(error.kind(), format!("{cause}; {remedy}"))
}

pub(super) fn bytes(value: &Value) -> Option<&[u8]> {
    if let Value::BulkString(bytes) = value { Some(bytes) } else { None }
}

/// Whether the command was not run, for a reason that should soon pass.
pub(super) fn is_passing(error: &ServerError) -> bool {
    const CODES: [&str; 10] = [
        "ASK",
        "BUSY",
        "CLUSTERDOWN",
        "LOADING",
        "MASTERDOWN",
        "MOVED",
        "NOREPLICAS",
        "NOSCRIPT",
        "READONLY",
        "TRYAGAIN",
    ];
    CODES.contains(&error.code()) || error.details().is_some_and(|text| text.starts_with("max number of clients"))
}

/// The node of a cluster that has the key.
pub(super) fn moved_to(peer: &Address, error: &ServerError) -> Option<Address> {
    let (_slot, node) = error.details().filter(|_| error.code() == "MOVED")?.split_once(' ')?;
    peer.redirected(node)
}

/// The part of a key that decides its node in a cluster.
pub(super) fn hash_tag(key: &str) -> &str {
    let tag = key.split_once('{').and_then(|(_, rest)| rest.split_once('}'));
    tag.map(|(tag, _)| tag).filter(|tag| !tag.is_empty()).unwrap_or(key)
}

pub(super) fn needs_hash_tag() -> Error {
    Error::configuration(
        "on a Redis Cluster a queue's name needs a hash tag, as in {default}, to keep its keys together",
    )
}

pub(super) fn refusal(peer: &Address, error: &ServerError) -> Error {
    // Redis quotes the arguments of a command that it does not know.
    let details = error.details().unwrap_or_default().split(", with args").next().unwrap_or_default();
    let (kind, details) = match error.code() {
        "NOAUTH" => (ErrorKind::Authentication, "a password is required"),
        "WRONGPASS" => (ErrorKind::Authentication, details),
        "CROSSSLOT" => return needs_hash_tag(),
        _ if is_passing(error) => (ErrorKind::Connection, details),
        _ => (ErrorKind::Rejected, details),
    };
    Error::new(kind, format!("{peer} refused: {} {details}", error.code()))
}
