//! When a call with a timeout of its own gives up on a broker that owes it an answer.

use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::{Completion, runtime};

/// However short a timeout is, the broker gets this long to answer. One that takes longer counts as silent.
pub(crate) const ANSWER_TIME: Duration = Duration::from_secs(1);

/// How long past a deadline an answer that is on its way is waited for.
pub(crate) const GRACE: Duration = Duration::from_millis(100);

/// A longer wait is cut to this century, which a clock can add.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(3_155_760_000);

/// The times of one wait.
#[derive(Clone, Copy)]
pub(crate) struct Wait {
    /// When it ends, if the broker has answered.
    pub deadline: Instant,
    /// When it ends regardless.
    pub limit: Instant,
    /// Whether only the answer to its last question shows that there is nothing.
    pub is_patient: bool,
    is_poll: bool,
}

impl Wait {
    /// A wait that ends on time whatever the broker does.
    pub fn punctual(timeout: Duration) -> Self {
        let (now, timeout) = (Instant::now(), timeout.min(LONGEST_WAIT));
        let (limit, is_poll) = (now + ANSWER_TIME.max(timeout + GRACE), timeout < ANSWER_TIME);
        Self { deadline: now + timeout, limit, is_patient: false, is_poll }
    }

    /// A wait that gives a slow broker `patience` beyond its timeout.
    pub fn patient(timeout: Duration, patience: Duration) -> Self {
        let wait = Self::punctual(timeout);
        Self { limit: wait.deadline + patience.min(LONGEST_WAIT), is_patient: true, is_poll: false, ..wait }
    }

    /// Lets a poll see through the making of its queue, which takes a healthy broker far longer than an answer.
    pub fn allow_setup(&mut self) {
        const SETUP_TIME: Duration = Duration::from_secs(5);
        if std::mem::take(&mut self.is_poll) {
            self.limit = self.deadline + SETUP_TIME;
        }
    }
}

/// Lets a `close` return after `limit`, by when every send has ended. Only its goodbyes to a silent broker can be
/// left then, and nothing depends on those: the broker takes back what a lost consumer held.
pub(crate) fn close_within(limit: Duration, done: Completion<()>) -> Completion<()> {
    let (closing, closed) = Completion::pair();
    runtime::spawn(async move { done.complete(timeout(limit.saturating_add(GRACE), closed).await.unwrap_or(Ok(()))) });
    closing
}
