//! A send, split into the parts that a broker confirms one by one, and the single report that they add up to.

use std::sync::{Arc, Mutex};

use bytes::Bytes;
use tokio::time::Instant;

use super::Completion;
use super::backlog::Charge;
use super::parcel::Contents;
use super::runtime::{lock, tripwire};
use crate::message::{Declaration, Plan, Step};
use crate::{Error, ErrorKind, Outcome};

pub(super) enum Work {
    Step(Step),
    /// A plan that only declares.
    Declarations,
    /// Redis commands that are safe to repeat.
    Query(Vec<redis::Cmd>),
}

enum Done {
    Send(Completion<()>),
    Query(Completion<Vec<redis::Value>>),
}

/// What the parts of one send share.
pub(super) struct Report {
    id: Bytes,
    /// What must exist before any part is published.
    pub declarations: Arc<[Declaration]>,
    tally: Mutex<Tally>,
    _charge: Option<Charge>,
}

#[derive(Default)]
struct Tally {
    done: Option<Done>,
    parts_left: usize,
    stores_left: usize,
    maybe_stored: bool,
    failure: Option<Error>,
}

impl Tally {
    fn of_one(done: Done) -> Self {
        Self { done: Some(done), parts_left: 1, ..Self::default() }
    }
}

pub(super) struct Part {
    pub work: Work,
    pub report: Arc<Report>,
    pub deadline: Instant,
    /// Its place in the order of sending, which the outbox sets.
    pub sequence: u64,
    /// Whether it found its queue gone once already.
    pub returned: bool,
    settled: bool,
}

impl Part {
    /// The parts of `plan`, in order.
    pub fn split(plan: Plan, done: Completion<()>, charge: Charge, deadline: Instant) -> impl Iterator<Item = Self> {
        let Plan { id, mut steps } = plan;
        let declarations = steps.extract_if(.., |step| matches!(step, Step::Declare(_)));
        let declarations =
            declarations.filter_map(|step| if let Step::Declare(what) = step { Some(what) } else { None }).collect();
        let stores_left = steps.iter().take_while(|step| matches!(step, Step::Store { .. })).count();
        let tally = Tally { parts_left: steps.len().max(1), stores_left, ..Tally::of_one(Done::Send(done)) }.into();
        let report = Arc::new(Report { id: id.into(), declarations, tally, _charge: Some(charge) });
        let declarations_only = steps.is_empty().then_some(Work::Declarations);
        steps
            .into_iter()
            .map(Work::Step)
            .chain(declarations_only)
            .map(move |work| Self::new(work, report.clone(), deadline))
    }

    /// The one part of an opened parcel.
    pub fn lone((id, declarations, step): Contents, done: Completion<()>, charge: Charge, deadline: Instant) -> Self {
        let report = Report { id, declarations, tally: Tally::of_one(Done::Send(done)).into(), _charge: Some(charge) };
        Self::new(Work::Step(step), report.into(), deadline)
    }

    pub fn query(commands: Vec<redis::Cmd>, done: Completion<Vec<redis::Value>>, deadline: Instant) -> Self {
        let tally = Tally::of_one(Done::Query(done)).into();
        let report = Report { id: Bytes::new(), declarations: Arc::default(), tally, _charge: None };
        Self::new(Work::Query(commands), report.into(), deadline)
    }

    fn new(work: Work, report: Arc<Report>, deadline: Instant) -> Self {
        Self { work, report, deadline, sequence: 0, returned: false, settled: false }
    }

    fn is_store(&self) -> bool {
        matches!(self.work, Work::Step(Step::Store { .. }))
    }

    pub fn is_settled(&self) -> bool {
        self.settled
    }

    /// Whether it must wait for its plan's `Store` steps.
    pub fn awaits_stores(&self) -> bool {
        !self.is_store() && lock(&self.report.tally).stores_left > 0
    }

    /// The failure of another part of its send, which makes this one pointless.
    pub fn failure_of_send(&self) -> Option<Error> {
        lock(&self.report.tally).failure.clone()
    }

    /// Notes that the broker may have it, whatever becomes of another attempt.
    pub fn mark_unknown(&self) {
        lock(&self.report.tally).maybe_stored |= !self.is_store();
    }

    pub fn succeed(&mut self) {
        self.settle(Ok(Vec::new()));
    }

    pub fn fail(&mut self, error: Error) {
        self.settle(Err(error));
    }

    pub fn fail_as_unknown(&mut self, error: Error) {
        self.mark_unknown();
        self.fail(error);
    }

    /// Fails a part that was written and is past its deadline. Says whether it did.
    pub fn expire(&mut self, now: Instant, reason: impl FnOnce() -> String) -> bool {
        let expired = !self.settled && self.deadline <= now;
        if expired {
            self.fail_as_unknown(Error::new(ErrorKind::Timeout, reason()));
        }
        expired
    }

    /// Only the first call counts. The last part to settle reports for the whole send.
    pub fn settle(&mut self, result: Result<Vec<redis::Value>, Error>) {
        tripwire("sender");
        if std::mem::replace(&mut self.settled, true) {
            return;
        }
        let mut tally = lock(&self.report.tally);
        tally.parts_left -= 1;
        tally.stores_left = tally.stores_left.saturating_sub(self.is_store().into());
        tally.maybe_stored |= result.is_ok() && !self.is_store();
        let replies = result.unwrap_or_else(|error| {
            tally.failure.get_or_insert(error);
            Vec::new()
        });
        if tally.parts_left > 0 {
            return;
        }
        let Tally { done, maybe_stored, failure, .. } = std::mem::take(&mut *tally);
        drop(tally);
        let outcome = if maybe_stored { Outcome::Unknown } else { Outcome::NotStored };
        let result = failure.map_or(Ok(replies), |error| Err(naming(error.with_outcome(outcome), &self.report.id)));
        match done {
            Some(Done::Send(done)) => done.complete(result.map(drop)),
            Some(Done::Query(done)) => done.complete(result),
            None => {}
        }
    }
}

/// A plain message need not have an id.
pub(super) fn naming(error: Error, id: &[u8]) -> Error {
    if id.is_empty() { error } else { error.with_id(String::from_utf8_lossy(id)) }
}
