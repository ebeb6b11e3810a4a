//! Broker URLs, read as Celery reads them. No error here quotes a URL, which may hold a password.

use std::fmt;

use percent_encoding::percent_decode_str;

use crate::message::{Transport, check_name};
use crate::{Error, Result};

/// What answers at an address.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Service {
    RabbitMq,
    Redis,
    Sentinel,
}

/// The files of a TLS connection, in PEM.
#[derive(Clone, Default)]
pub(super) struct TlsFiles {
    pub authority: Option<String>,
    pub certificate: Option<String>,
    pub key: Option<String>,
}

/// One broker URL. It displays as the host and port alone.
#[derive(Clone)]
pub(super) struct Address {
    pub service: Service,
    /// A name, an IP address, or the path of a Unix socket.
    pub host: String,
    /// Absent for a Unix socket.
    pub port: Option<u16>,
    pub tls: Option<TlsFiles>,
    pub user: Option<String>,
    pub password: Option<String>,
    pub virtual_host: String,
    pub database: u32,
    pub heartbeat: Option<u16>,
}

const ESCAPE_HINT: &str = "percent-encode any of / ? # ; @ in the password";

impl Address {
    pub fn parse(url: &str) -> Result<Self> {
        let refuse = |reason: &str| Error::configuration(format!("the URL {reason}"));
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let (service, port, tls) = match scheme.to_ascii_lowercase().as_str() {
            "amqp" | "pyamqp" | "librabbitmq" => (Service::RabbitMq, Some(5672), false),
            "amqps" => (Service::RabbitMq, Some(5671), true),
            "redis" | "valkey" => (Service::Redis, Some(6379), false),
            "rediss" | "valkeys" => (Service::Redis, Some(6379), true),
            "redis+socket" | "socket" => (Service::Redis, None, false),
            "sentinel" => (Service::Sentinel, Some(26379), false),
            "azureservicebus" => return Err(refuse("names Service Bus, which is reached through a sender")),
            _ => return Err(refuse("must start with amqp://, amqps://, redis://, rediss:// or sentinel://")),
        };
        let (authority, tail) = rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len()));
        if authority.contains(':') && tail.contains('@') {
            return Err(refuse(&format!("has an @ after its host; {ESCAPE_HINT}")));
        }
        let (credentials, server) = authority.rsplit_once('@').unwrap_or(("", authority));
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let tail = tail.split('#').next().unwrap_or_default();
        let (path, query) = tail.split_once('?').unwrap_or((tail, ""));
        let mut address = Self {
            service,
            host: String::new(),
            port,
            tls: tls.then(TlsFiles::default),
            user: unescape(user)?,
            password: unescape(password)?,
            virtual_host: "/".into(),
            database: 0,
            heartbeat: None,
        };
        if port.is_some() {
            address.set_server(server).ok_or_else(|| refuse(&format!("has no valid port; {ESCAPE_HINT}")))?;
            address.set_path(unescape(path.strip_prefix('/').unwrap_or(path))?)?;
        } else {
            address.host = unescape(path)?.ok_or_else(|| refuse("names no socket"))?;
        }
        for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            address.set_parameter(name, unescape(value)?)?;
        }
        Ok(address)
    }

    /// Takes `host`, `host:port` or `[ipv6]:port`.
    fn set_server(&mut self, server: &str) -> Option<()> {
        let (host, port) = match server.rsplit_once(':') {
            Some((host, port)) if !server.ends_with(']') => (host, port),
            _ => (server, ""),
        };
        if !port.is_empty() {
            self.port = Some(port.parse().ok()?);
        }
        self.host = if host.is_empty() { "localhost" } else { host.trim_matches(['[', ']']) }.into();
        Some(())
    }

    fn set_path(&mut self, path: Option<String>) -> Result<()> {
        let Some(path) = path else { return Ok(()) };
        if self.service == Service::RabbitMq {
            check_name(&path).map_err(|_| Error::configuration("the URL's virtual host is over 255 bytes"))?;
            self.virtual_host = path;
        } else if path != "/" {
            let number = path.trim_matches('/').parse();
            self.database = number.map_err(|_| Error::configuration("the URL's path must be a database number"))?;
        }
        Ok(())
    }

    /// Parameters that only tune Python's clients are passed over, so that one URL serves both.
    fn set_parameter(&mut self, name: &str, value: Option<String>) -> Result<()> {
        let text = value.as_deref().unwrap_or_default().to_ascii_lowercase();
        match name {
            "db" | "virtual_host" => self.set_path(value)?,
            "heartbeat" => {
                let refusal = |_| Error::configuration("the URL's heartbeat must be a whole number of seconds");
                self.heartbeat = Some(text.parse().map_err(refusal)?);
            }
            "ssl" if matches!(text.as_str(), "1" | "true") => _ = self.tls.get_or_insert_default(),
            "ssl_ca_certs" => self.tls.get_or_insert_default().authority = value,
            "ssl_certfile" => self.tls.get_or_insert_default().certificate = value,
            "ssl_keyfile" => self.tls.get_or_insert_default().key = value,
            "ssl_cert_reqs" if text.ends_with("none") => {
                return Err(Error::configuration(
                    "certificates are always verified; remove ssl_cert_reqs from the URL, and name the CA in caFile",
                ));
            }
            "ssl_cert_reqs" => _ = self.tls.get_or_insert_default(),
            _ => {}
        }
        Ok(())
    }

    /// The same credentials and settings at another `host:port`, as a Sentinel or a cluster names it.
    pub fn redirected(&self, server: &str) -> Option<Self> {
        let (host, port) = server.rsplit_once(':')?;
        let host = if host.is_empty() { &self.host } else { host };
        Some(Self { service: Service::Redis, host: host.into(), port: Some(port.parse().ok()?), ..self.clone() })
    }

    pub fn transport(&self) -> Transport {
        if self.service == Service::RabbitMq { Transport::RabbitMq } else { Transport::Redis }
    }
}

fn unescape(text: &str) -> Result<Option<String>> {
    let decoded = percent_decode_str(text).decode_utf8();
    let decoded =
        decoded.map_err(|_| Error::configuration("the URL has an escape that is not UTF-8; write % as %25"))?;
    Ok((!decoded.is_empty()).then(|| decoded.into_owned()))
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let service = match self.service {
            Service::RabbitMq => "RabbitMQ",
            Service::Redis => "Redis",
            Service::Sentinel => "Redis Sentinel",
        };
        write!(f, "{service} at {}", self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn virtual_hosts_are_spelt_as_in_kombu() {
        let spellings =
            [("", "/"), ("/", "/"), ("//", "/"), ("/%2F", "/"), ("/a", "a"), ("//a", "/a"), ("/a/b", "a/b")];
        for (path, virtual_host) in spellings {
            assert_eq!(Address::parse(&format!("pyamqp://h{path}")).unwrap().virtual_host, virtual_host);
        }
    }

    #[test]
    fn credentials_servers_and_databases() {
        let address =
            Address::parse("rediss://:a+b%2F@c@[::1]:7000/3?ssl_ca_certs=%2Fca.pem&socket_timeout=2").unwrap();
        assert_eq!((address.user, address.password.unwrap().as_str()), (None, "a+b/@c"));
        assert_eq!((address.host.as_str(), address.port, address.database), ("::1", Some(7000), 3));
        assert_eq!(address.tls.unwrap().authority.unwrap(), "/ca.pem");
        assert_eq!(Address::parse("amqp://").unwrap().to_string(), "RabbitMQ at localhost:5672");
        let socket = Address::parse("redis+socket:///run/redis.sock?virtual_host=2").unwrap();
        assert_eq!((socket.to_string().as_str(), socket.database), ("Redis at /run/redis.sock", 2));
    }

    #[test]
    fn refusals_never_quote_the_password() {
        for url in ["amqp://u:secret/x@h", "amqp://u:1#secret@h", "redis://u:secret", "u:secret@h", "redis://h/secret"]
        {
            let refusal = Address::parse(url).err().unwrap().to_string();
            assert!(!refusal.contains("secret"), "{refusal}");
        }
    }
}
