//! The sends that are not written yet, and the loop that keeps a connection for them.

use std::collections::VecDeque;
use std::future::Future;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{Instant, Sleep, sleep_until};

use super::backlog::Ended;
use super::options::Settings;
use super::parcel::{Parcel, Route};
use super::part::{Part, Work, naming};
use super::runtime::{lock, unless_panicking};
use super::socket::{Backoff, is_lasting};
use super::{Completion, closed, rabbitmq, redis};
use crate::message::{Plan, Transport};
use crate::{Error, ErrorKind};

pub(super) enum Request {
    Run { plan: Plan, done: Completion<()>, bytes: u64, deadline: Instant },
    Lone { parcel: Parcel, done: Completion<()>, bytes: u64, deadline: Instant },
    Query { commands: Vec<::redis::Cmd>, done: Completion<Vec<::redis::Value>>, deadline: Instant },
    Close(Completion<()>),
}

impl Request {
    /// Answers a request that came after the close.
    pub fn refuse(self) {
        match self {
            Self::Run { plan, done, .. } => done.complete(Err(naming(closed(), plan.id.as_bytes()))),
            Self::Lone { parcel, done, .. } => done.complete(Err(naming(closed(), &parcel.id))),
            Self::Query { done, .. } => done.complete(Err(closed())),
            Self::Close(done) => done.complete(Ok(())),
        }
    }
}

/// Why the broker takes nothing just now, if it does not.
pub(super) type Obstacle = Arc<Mutex<Option<Error>>>;

pub(super) struct Outbox {
    pub settings: Arc<Settings>,
    requests: UnboundedReceiver<Request>,
    /// In the order of sending.
    waiting: VecDeque<Part>,
    sequence: u64,
    /// That of the latest parcel.
    route: Option<Arc<Route>>,
    ended: Ended,
    obstacle: Obstacle,
    alarm: Pin<Box<Sleep>>,
    alarm_is_set: bool,
    /// When requests were last taken.
    looked_at: Instant,
    closers: Vec<Completion<()>>,
    /// Whether every handle was dropped, which closes it too.
    orphaned: bool,
}

/// Serves `requests` until it is closed and all of them are answered.
pub(super) async fn serve(
    settings: Arc<Settings>,
    requests: UnboundedReceiver<Request>,
    obstacle: Obstacle,
    ended: Ended,
) {
    let (waiting, alarm, closers) = (VecDeque::new(), Box::pin(sleep_until(Instant::now())), Vec::new());
    let mut outbox = Outbox {
        settings,
        requests,
        waiting,
        sequence: 0,
        route: None,
        ended,
        obstacle,
        alarm,
        alarm_is_set: false,
        looked_at: Instant::now(),
        closers,
        orphaned: false,
    };
    let mut backoff = Backoff::default();
    while !outbox.is_finished() {
        if outbox.waiting.is_empty() {
            outbox.set_obstacle(None);
            outbox.changed().await;
            continue;
        }
        let Err(error) = unless_panicking(outbox.connect_and_send()).await else { continue };
        log::warn!("{error}");
        if is_lasting(&error) {
            outbox.waiting.drain(..).for_each(|mut part| part.fail(error.clone()));
        } else {
            outbox.set_obstacle(Some(error));
            outbox.meanwhile(sleep_until(backoff.next_attempt())).await;
        }
    }
    outbox.requests.close();
    while let Some(request) = outbox.requests.recv().await {
        request.refuse();
    }
    outbox.closers.into_iter().for_each(|done| done.complete(Ok(())));
}

impl Outbox {
    /// Returns when the outbox is finished or the connection is lost.
    async fn connect_and_send(&mut self) -> Result<(), Error> {
        let settings = self.settings.clone();
        if settings.addresses[0].transport() == Transport::RabbitMq {
            let Some(connection) = self.meanwhile(rabbitmq::Connection::open(&settings)).await else { return Ok(()) };
            rabbitmq::send(connection?, self).await
        } else {
            let Some(connection) = self.meanwhile(redis::Connection::open(&settings)).await else { return Ok(()) };
            redis::send(connection?, self).await
        }
    }

    /// Awaits `task` while taking requests and keeping deadlines. Gives up once the outbox is finished.
    pub async fn meanwhile<T>(&mut self, task: impl Future<Output = T>) -> Option<T> {
        let mut task = pin!(task);
        while !self.is_finished() {
            tokio::select! {
                output = &mut task => return Some(output),
                _ = self.changed() => {}
            }
        }
        None
    }

    /// Waits for requests or for the alarm. After the alarm, which gives `true`, the caller expires what it has
    /// written and calls [`Self::wake_by`] for the rest. It is safe to cancel.
    pub async fn changed(&mut self) -> bool {
        const MOST_AT_ONCE: usize = 4096;
        tokio::select! {
            biased;
            () = &mut self.alarm, if self.alarm_is_set => {
                self.expire();
                return true;
            }
            request = self.requests.recv(), if !self.orphaned => match request {
                Some(request) => self.accept(request),
                None => self.orphaned = true,
            },
            else => std::future::pending().await,
        }
        self.looked_at = Instant::now();
        // Lets the sockets be looked at first: nobody may have done so since the broker closed this one.
        tokio::task::yield_now().await;
        for _ in 1..MOST_AT_ONCE {
            let Ok(request) = self.requests.try_recv() else { break };
            self.accept(request);
        }
        false
    }

    /// As [`Self::changed`]. While the broker `is_busy` with earlier sends, requests gather for a moment first, which
    /// delays none of them, and spares their callers waking this thread for each.
    pub async fn gathered(&mut self, is_busy: bool) -> bool {
        const MOMENT: Duration = Duration::from_millis(1);
        if is_busy {
            sleep_until(self.looked_at + MOMENT).await;
        }
        self.changed().await
    }

    fn accept(&mut self, request: Request) {
        match request {
            Request::Close(done) => self.closers.push(done),
            late if !self.closers.is_empty() => late.refuse(),
            Request::Run { plan, done, bytes, deadline } => {
                Part::split(plan, done, self.ended.charge(bytes), deadline).for_each(|part| self.push(part));
            }
            Request::Lone { parcel, done, bytes, deadline } => {
                let contents = parcel.open(&mut self.route);
                self.push(Part::lone(contents, done, self.ended.charge(bytes), deadline));
            }
            Request::Query { commands, done, deadline } => self.push(Part::query(commands, done, deadline)),
        }
    }

    fn push(&mut self, mut part: Part) {
        self.sequence += 1;
        part.sequence = self.sequence;
        self.wake_by(part.deadline);
        self.waiting.push_back(part);
    }

    /// Makes sure that the alarm rings at about `deadline`, or before.
    pub fn wake_by(&mut self, deadline: Instant) {
        /// Deadlines that are close together share one ring.
        const GRAIN: Duration = Duration::from_millis(25);
        if !self.alarm_is_set || deadline + GRAIN < self.alarm.deadline() {
            self.alarm.as_mut().reset(deadline.max(Instant::now() + GRAIN));
            self.alarm_is_set = true;
        }
    }

    fn expire(&mut self) {
        self.alarm_is_set = false;
        let now = Instant::now();
        let late = format!("not sent within {:?}", self.settings.timeout);
        let error = match &*lock(&self.obstacle) {
            Some(obstacle) => Error::new(obstacle.kind(), format!("{late}: {}", obstacle.message())),
            None => Error::new(ErrorKind::Timeout, format!("{late}: {} is slow or silent", self.settings.addresses[0])),
        };
        self.waiting.iter_mut().filter(|part| part.deadline <= now).for_each(|part| part.fail(error.clone()));
        // They nearly always expire from the front, where removing them moves nothing.
        self.waiting.drain(..self.waiting.iter().take_while(|part| part.is_settled()).count());
        self.waiting.retain(|part| !part.is_settled());
        if let Some(next) = self.waiting.iter().map(|part| part.deadline).min() {
            self.wake_by(next);
        }
    }

    pub fn set_obstacle(&self, obstacle: Option<Error>) {
        *lock(&self.obstacle) = obstacle;
    }

    /// Whether it is closed and nothing waits.
    pub fn is_finished(&self) -> bool {
        self.waiting.is_empty() && (self.orphaned || !self.closers.is_empty())
    }

    /// The next part to write. Those whose send has already failed are dropped unwritten.
    pub fn front(&mut self) -> Option<&Part> {
        while let Some(failure) = self.waiting.front()?.failure_of_send() {
            self.take_front().fail(failure);
        }
        self.waiting.front()
    }

    /// Takes what [`Self::front`] gave.
    pub fn take_front(&mut self) -> Part {
        self.waiting.pop_front().expect("a part is waiting")
    }

    /// Takes back a part that the broker is known not to have, in its old place.
    pub fn retry(&mut self, part: Part) {
        if !part.is_settled() {
            self.wake_by(part.deadline);
            self.waiting.insert(self.waiting.partition_point(|other| other.sequence < part.sequence), part);
        }
    }

    /// Takes back a part that was written and will never be answered.
    pub fn unanswered(&mut self, mut part: Part, error: &Error) {
        part.mark_unknown();
        if self.settings.options.resend_unknown || matches!(part.work, Work::Query(_)) {
            self.retry(part);
        } else {
            part.fail(error.clone());
        }
    }
}
