//! One AMQP connection: the handshake, heartbeats and events. Every wait on it is safe to cancel.

use std::io;
use std::time::Duration;

use amq_protocol::protocol::{AMQPClass, basic, channel, connection};
use amq_protocol::types::{AMQPValue, FieldTable};
use bytes::BytesMut;
use tokio::io::AsyncReadExt;
use tokio::time::{Instant, Interval, MissedTickBehavior, interval_at, timeout};

use super::frame::{self, Decoder, Event, Refusal};
use super::{ADMIN, MAIN};
use crate::broker::options::Settings;
use crate::broker::socket::{self, Input, Output};
use crate::broker::url::Address;
use crate::{Error, ErrorKind, Result};

/// How long a goodbye may take. Nothing depends on it, since the broker also notices a closed socket.
pub(in crate::broker) const FAREWELL: Duration = Duration::from_secs(2);

pub(in crate::broker) struct Connection {
    pub(super) peer: Address,
    pub(super) output: Output,
    pub(super) frame_max: usize,
    /// When the broker last sent anything.
    pub(super) heard_at: Instant,
    input: Input,
    unread: BytesMut,
    decoder: Decoder,
    /// Ticks twice in each heartbeat period.
    pulse: Option<Interval>,
    silent_ticks: u8,
}

impl Connection {
    /// Connects to the first broker that answers, and opens both channels.
    pub async fn open(settings: &Settings) -> Result<Self> {
        socket::first_to_answer(settings, |address| Self::handshake(address, settings.heartbeat)).await
    }

    async fn handshake(address: &Address, heartbeat: u16) -> Result<Self> {
        const FRAME_SIZES: (u32, u32) = (4096, 131_072);
        let (input, output) = socket::open(address).await?;
        let mut this = Self {
            peer: address.clone(),
            output,
            frame_max: 0,
            heard_at: Instant::now(),
            input,
            unread: BytesMut::new(),
            decoder: Decoder::default(),
            pulse: None,
            silent_ticks: 0,
        };
        this.output.buffer.extend_from_slice(b"AMQP\0\0\x09\x01");
        loop {
            let Event::Method(0, AMQPClass::Connection(method)) = this.next().await? else { continue };
            match method {
                connection::AMQPMethod::Start(start) => {
                    this.control(connection::AMQPMethod::StartOk(login(address, &start)?))
                }
                connection::AMQPMethod::Tune(tune) => {
                    let (least, most) = FRAME_SIZES;
                    let frame_max = if tune.frame_max == 0 { most } else { tune.frame_max.clamp(least, most) };
                    this.frame_max = frame_max as usize;
                    this.control(connection::AMQPMethod::TuneOk(connection::TuneOk {
                        channel_max: ADMIN,
                        frame_max,
                        heartbeat,
                    }));
                    let virtual_host = address.virtual_host.as_str().into();
                    this.control(connection::AMQPMethod::Open(connection::Open { virtual_host }));
                }
                connection::AMQPMethod::OpenOk(_) => break,
                _ => {}
            }
        }
        this.pulse = (heartbeat > 0).then(|| {
            let half = Duration::from_millis(500) * heartbeat.into();
            let mut pulse = interval_at(Instant::now() + half, half);
            // A process that was suspended must not take its own silence for the broker's.
            pulse.set_missed_tick_behavior(MissedTickBehavior::Delay);
            pulse
        });
        this.open_channel(MAIN);
        this.open_channel(ADMIN);
        Ok(this)
    }

    /// RabbitMQ takes a channel's methods in order, so nothing needs to wait for its answer.
    fn open_channel(&mut self, number: u16) {
        self.write(number, AMQPClass::Channel(channel::AMQPMethod::Open(channel::Open {})));
    }

    fn control(&mut self, method: connection::AMQPMethod) {
        self.write(0, AMQPClass::Connection(method));
    }

    /// Queues a method, which is written while [`Self::next`] waits.
    pub(super) fn write(&mut self, channel: u16, method: AMQPClass) {
        frame::write_method(&mut self.output.buffer, channel, method, &[]);
    }

    /// Queues a method of the class `basic` on the main channel.
    pub(super) fn basic(&mut self, method: basic::AMQPMethod) {
        self.write(MAIN, AMQPClass::Basic(method));
    }

    /// The next event. A channel that the broker closes is opened again at once.
    pub(super) async fn next(&mut self) -> Result<Event> {
        const READ_BYTES: usize = 64 << 10;
        const TICKS_IN_TWO_HEARTBEATS: u8 = 4;
        loop {
            if let Some(event) = self.buffered()? {
                return Ok(event);
            }
            self.unread.reserve(READ_BYTES);
            tokio::select! {
                biased;
                // Reading comes first, so that nothing is written to a connection that is known to be closed.
                read = self.input.read_buf(&mut self.unread) => match read {
                    Ok(0) => return Err(socket::lost(&self.peer, &io::ErrorKind::UnexpectedEof.into())),
                    Ok(_) => (self.heard_at, self.silent_ticks) = (Instant::now(), 0),
                    Err(error) => return Err(socket::lost(&self.peer, &error)),
                },
                flushed = self.output.flush(), if !self.output.is_idle() => {
                    return flushed.map(|()| Event::Flushed).map_err(|error| socket::lost(&self.peer, &error));
                }
                Some(_) = async { Some(self.pulse.as_mut()?.tick().await) } => {
                    self.silent_ticks += 1;
                    if self.silent_ticks > TICKS_IN_TWO_HEARTBEATS {
                        return Err(socket::silent(&self.peer));
                    }
                    if self.output.is_idle() {
                        frame::write_heartbeat(&mut self.output.buffer);
                    }
                }
            }
        }
    }

    /// The next event, if it has already been read.
    pub(super) fn buffered(&mut self) -> Result<Option<Event>> {
        let event = self.decoder.next(&mut self.unread).map_err(|_| {
            Error::new(
                ErrorKind::Connection,
                format!("{} does not speak AMQP 0-9-1; check the port and TLS", self.peer),
            )
        })?;
        match &event {
            Some(Event::Closed(0, refusal)) => return Err(self.closed_by_broker(refusal)),
            Some(Event::Closed(number, _)) => {
                self.write(*number, AMQPClass::Channel(channel::AMQPMethod::CloseOk(channel::CloseOk {})));
                self.open_channel(*number);
            }
            _ => {}
        }
        Ok(event)
    }

    fn closed_by_broker(&self, Refusal { code, text }: &Refusal) -> Error {
        let kind = match *code {
            Refusal::ACCESS_REFUSED => ErrorKind::Authentication,
            Refusal::NOT_ALLOWED if text.contains("limit") => ErrorKind::Connection,
            Refusal::NOT_ALLOWED if text.contains("refused") => ErrorKind::Authentication,
            Refusal::NOT_ALLOWED => ErrorKind::Configuration,
            Refusal::CONNECTION_FORCED => ErrorKind::Connection,
            _ => ErrorKind::Rejected,
        };
        Error::new(kind, format!("{} closed the connection: {text}", self.peer))
    }

    /// The error for a channel that the broker closed.
    pub(super) fn refused(&self, Refusal { code, text }: &Refusal) -> Error {
        let kind = if *code == Refusal::NOT_FOUND { ErrorKind::Unroutable } else { ErrorKind::Rejected };
        Error::new(kind, format!("{} refused: {text}", self.peer))
    }

    /// Says goodbye. The main channel goes first, so that the broker has acted on all that was written to it.
    pub(in crate::broker) async fn close(mut self, limit: Duration) {
        const SUCCESS: u16 = 200;
        let goodbye = channel::Close { reply_code: SUCCESS, ..Default::default() };
        self.write(MAIN, AMQPClass::Channel(channel::AMQPMethod::Close(goodbye)));
        let farewell = async {
            while let Ok(event) = self.next().await {
                match event {
                    Event::Method(MAIN, AMQPClass::Channel(channel::AMQPMethod::CloseOk(_)))
                    | Event::Closed(MAIN, _) => {
                        let goodbye = connection::Close { reply_code: SUCCESS, ..Default::default() };
                        self.control(connection::AMQPMethod::Close(goodbye));
                    }
                    Event::Method(0, AMQPClass::Connection(connection::AMQPMethod::CloseOk(_))) => break,
                    _ => {}
                }
            }
        };
        _ = timeout(limit, farewell).await;
    }
}

fn login(address: &Address, start: &connection::Start) -> Result<connection::StartOk> {
    let (mechanism, response) = credentials(address, start.mechanisms.as_bytes())?;
    let mut capabilities = FieldTable::default();
    for name in ["authentication_failure_close", "basic.nack", "connection.blocked", "consumer_cancel_notify"] {
        capabilities.insert(name.into(), AMQPValue::Boolean(true));
    }
    let mut client_properties = FieldTable::default();
    client_properties.insert("product".into(), AMQPValue::LongString("Crossqueue".into()));
    client_properties.insert("version".into(), AMQPValue::LongString(env!("CARGO_PKG_VERSION").into()));
    client_properties.insert("capabilities".into(), AMQPValue::FieldTable(capabilities));
    Ok(connection::StartOk {
        client_properties,
        mechanism: mechanism.into(),
        response: response.into(),
        locale: "en_US".into(),
    })
}

/// The mechanism and its response. RabbitMQ hangs up without a reason on a mechanism that it has not `offered`.
fn credentials(address: &Address, offered: &[u8]) -> Result<(&'static str, String)> {
    let offers = |mechanism: &[u8]| offered.split(|byte| *byte == b' ').any(|name| name == mechanism);
    let has_certificate = address.tls.as_ref().is_some_and(|files| files.certificate.is_some());
    if has_certificate && offers(b"EXTERNAL") && (address.user.is_none() || !offers(b"PLAIN")) {
        return Ok(("EXTERNAL", String::new()));
    }
    if !offers(b"PLAIN") {
        let remedy = "use amqps:// with certFile and keyFile, or have it offer PLAIN";
        return Err(Error::new(ErrorKind::Authentication, format!("{address} takes no password as a login; {remedy}")));
    }
    let [user, password] = [&address.user, &address.password].map(|given| given.as_deref().unwrap_or("guest"));
    Ok(("PLAIN", format!("\0{user}\0{password}")))
}
