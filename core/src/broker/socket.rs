//! What both brokers need of the network: TCP, TLS, failover and backoff.

use std::future::Future;
use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, RootCertStore};
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, ReadBuf, ReadHalf, WriteHalf};
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout};
use tokio_rustls::TlsConnector;

use super::options::Settings;
use super::url::{Address, TlsFiles};
use crate::{Error, ErrorKind, Result};

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Sync + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin> Stream for T {}

pub(super) type Input = ReadHalf<Box<dyn Stream>>;

/// The bytes on their way to a broker. It counts them, to tell a message that was never written from one that was.
pub(super) struct Output {
    writer: WriteHalf<Box<dyn Stream>>,
    pub buffer: Vec<u8>,
    /// Where the unwritten part of the buffer starts.
    start: usize,
    written: u64,
    flushed: u64,
}

impl Output {
    /// Senders stop adding at this much, so that a stalled connection leaves little in doubt.
    const HIGH_WATER: usize = 256 << 10;

    /// How many bytes the socket has taken.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// How many bytes the socket will have taken once all that is here now is written.
    pub fn end(&self) -> u64 {
        self.written + (self.buffer.len() - self.start) as u64
    }

    pub fn has_flushed(&self, end: u64) -> bool {
        self.flushed >= end
    }

    pub fn is_idle(&self) -> bool {
        self.has_flushed(self.end())
    }

    pub fn has_room(&self) -> bool {
        self.buffer.len() < Self::HIGH_WATER
    }

    /// Writes everything. It is safe to cancel.
    pub async fn flush(&mut self) -> io::Result<()> {
        while self.start < self.buffer.len() {
            let count = self.writer.write(&self.buffer[self.start..]).await?;
            if count == 0 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            self.start += count;
            self.written += count as u64;
        }
        self.writer.flush().await?;
        self.buffer.clear();
        self.buffer.shrink_to(4 * Self::HIGH_WATER);
        (self.start, self.flushed) = (0, self.written);
        Ok(())
    }
}

pub(super) async fn open(address: &Address) -> Result<(Input, Output)> {
    let unreachable = |error| io_failure(&format!("cannot connect to {address}"), &error);
    let tls = address.tls.as_ref().map(tls_config).transpose()?;
    let mut stream = connect(address).await.map_err(unreachable)?;
    if let Some(config) = tls {
        let name = ServerName::try_from(address.host.clone())
            .map_err(|_| Error::configuration(format!("{address} has no name that a certificate could hold")))?;
        stream = Box::new(TlsConnector::from(Arc::new(config)).connect(name, stream).await.map_err(unreachable)?);
    }
    let (input, writer) = tokio::io::split(stream);
    Ok((input, Output { writer, buffer: Vec::new(), start: 0, written: 0, flushed: 0 }))
}

async fn connect(address: &Address) -> io::Result<Box<dyn Stream>> {
    let stream = match address.port {
        Some(port) => {
            let stream = TcpStream::connect((address.host.as_str(), port)).await?;
            stream.set_nodelay(true)?;
            stream
        }
        #[cfg(unix)]
        None => {
            let socket = tokio::net::UnixStream::connect(&address.host).await?.into_std()?;
            TcpStream::from_std(std::os::fd::OwnedFd::from(socket).into())?
        }
        #[cfg(not(unix))]
        None => return Err(io::ErrorKind::Unsupported.into()),
    };
    Ok(Box::new(WithoutSigpipe(stream)))
}

/// A write on the host's own thread must not raise `SIGPIPE`, which would end it. The standard library prevents that
/// only in the plain `write` of a `TcpStream`, so every socket is made one, and has no vectored write.
struct WithoutSigpipe(TcpStream);

impl AsyncRead for WithoutSigpipe {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context<'_>, into: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_read(context, into)
    }
}

impl AsyncWrite for WithoutSigpipe {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.0).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(context)
    }
}

/// The files are read for each connection, so that renewed certificates are picked up.
fn tls_config(files: &TlsFiles) -> Result<ClientConfig> {
    let unusable = |path: &str, reason: &dyn std::fmt::Display| {
        Error::configuration(format!("cannot use the TLS file {path}: {reason}"))
    };
    let certificates = |path: &str| match CertificateDer::pem_file_iter(path).and_then(Iterator::collect) {
        Ok::<Vec<_>, _>(found) if found.is_empty() => Err(unusable(path, &"it holds no PEM certificate")),
        found => found.map_err(|error| unusable(path, &error)),
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match &files.authority {
        Some(path) => certificates(path)?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds anywhere with only a C compiler")]
    let provider = rustls::crypto::ring::default_provider();
    let builder = ClientConfig::builder_with_provider(Arc::new(provider))
        .with_safe_default_protocol_versions()
        .expect("ring supports the default versions")
        .with_root_certificates(roots);
    let Some(certificate) = &files.certificate else { return Ok(builder.with_no_client_auth()) };
    let key_path = files.key.as_ref().unwrap_or(certificate);
    // The parser's own error can quote a line of the key.
    let key = PrivateKeyDer::from_pem_file(key_path)
        .map_err(|_| unusable(key_path, &"it must be readable and hold an unencrypted PEM key"))?;
    builder.with_client_auth_cert(certificates(certificate)?, key).map_err(|error| unusable(key_path, &error))
}

/// A network failure. One over a certificate is an authentication failure, which no retry will cure.
pub(super) fn io_failure(context: &str, error: &io::Error) -> Error {
    let (kind, remedy) = match error.get_ref().and_then(|inner| inner.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(_)) => {
            (ErrorKind::Authentication, "; use the host name in its certificate, and name a private CA in caFile")
        }
        Some(rustls::Error::AlertReceived(_)) => (ErrorKind::Authentication, "; check certFile and keyFile"),
        Some(rustls::Error::InvalidMessage(_)) => (ErrorKind::Connection, "; does that port speak TLS?"),
        _ => (ErrorKind::Connection, ""),
    };
    Error::new(kind, format!("{context}: {error}{remedy}"))
}

pub(super) fn lost(peer: &Address, error: &io::Error) -> Error {
    io_failure(&format!("lost the connection to {peer}"), error)
}

pub(super) fn silent(peer: &Address) -> Error {
    Error::new(ErrorKind::Connection, format!("{peer} does not answer"))
}

/// Whether connecting again would fail in the same way.
pub(super) fn is_lasting(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::Authentication | ErrorKind::Configuration)
}

/// Runs `handshake` on each address in turn, and gives the first success.
pub(super) async fn first_to_answer<'a, T, F: Future<Output = Result<T>>>(
    settings: &'a Settings,
    handshake: impl Fn(&'a Address) -> F,
) -> Result<T> {
    // Every address gets its turn within one operation's deadline.
    let share = settings.timeout / settings.addresses.len() as u32;
    let limit = share.clamp(Duration::from_secs(1), Duration::from_secs(10));
    let mut failure = None;
    for address in &settings.addresses {
        match timeout(limit, handshake(address)).await.unwrap_or_else(|_| Err(silent(address))) {
            Ok(connection) => return Ok(connection),
            Err(error) => failure = failure.filter(is_lasting).or(Some(error)),
        }
    }
    Err(failure.expect("there is at least one address"))
}

/// The pauses between attempts. The first is empty, and they start over after a good spell.
#[derive(Default)]
pub(super) struct Backoff {
    next: Duration,
    last_ended: Option<Instant>,
}

impl Backoff {
    const SHORTEST: Duration = Duration::from_millis(25);
    const LONGEST: Duration = Duration::from_secs(1);

    /// When to try again after a failure.
    pub fn next_attempt(&mut self) -> Instant {
        let now = Instant::now();
        if self.last_ended.is_some_and(|ended| now > ended + 2 * Self::LONGEST) {
            self.next = Duration::ZERO;
        }
        // Clients that lost one broker together should not all come back together.
        let noise = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().subsec_micros() % 500;
        let at = now + self.next * (500 + noise) / 1000;
        (self.next, self.last_ended) = ((self.next * 2).clamp(Self::SHORTEST, Self::LONGEST), Some(at));
        at
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::io::IoSlice;

    use super::*;

    /// TLS writes in pieces, as this does. A blocked signal stays pending, where it can be seen.
    #[tokio::test]
    async fn a_write_to_a_closed_socket_raises_no_signal() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let mut stream = WithoutSigpipe(TcpStream::connect(listener.local_addr().unwrap()).await.unwrap());
        drop(listener.accept());
        // SAFETY: a zeroed set is valid, and each pointer is to a live local.
        let is_pending = unsafe {
            let mut signals = std::mem::zeroed();
            libc::sigaddset(&mut signals, libc::SIGPIPE);
            libc::pthread_sigmask(libc::SIG_BLOCK, &signals, std::ptr::null_mut());
            let pieces = [IoSlice::new(b"a"), IoSlice::new(b"b")];
            while !stream.write_vectored(&pieces).await.is_err_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {}
            libc::sigpending(&mut signals);
            libc::sigismember(&signals, libc::SIGPIPE) == 1
        };
        assert!(!is_pending);
    }
}
