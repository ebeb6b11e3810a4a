//! How an operation reports its end, and how a caller waits for that.

use std::future::Future;
use std::pin::Pin;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

use smallbox::space::S2;
use smallbox::{SmallBox, smallbox};

use super::runtime::{self, lock};
use crate::{Error, ErrorKind, Outcome, Result, catch_panic};

/// Takes the result of one operation, exactly once, on any thread.
///
/// Dropped unfinished, it reports an [`ErrorKind::Internal`] error with an unknown outcome, so that no caller hangs.
pub struct Completion<T>(Option<Callback<T>>);

/// A small one lies in line, and so is no allocation for another thread to free.
type Callback<T> = SmallBox<dyn FnMut(Result<T>) + Send, S2>;

impl<T> Completion<T> {
    /// `callback` usually runs on whichever thread is running the I/O, so it must not block.
    pub fn new(callback: impl FnOnce(Result<T>) + Send + 'static) -> Self {
        let mut callback = Some(callback);
        Self(Some(smallbox!(move |result| callback.take().map_or((), |callback| callback(result)))))
    }

    /// A completion for a result that nobody waits for.
    pub fn ignored() -> Self {
        Self(None)
    }

    /// Reports the result. A panic in the callback goes no further.
    pub fn complete(mut self, result: Result<T>) {
        self.call(result);
    }

    /// Takes the completion, and leaves one that is ignored.
    pub(super) fn take(&mut self) -> Self {
        Self(self.0.take())
    }

    /// Passes on a checked description with this completion. If the description was refused, the caller learns of it
    /// from the returned error, and the callback is dropped uncalled.
    pub fn unless_refused<U>(mut self, checked: Result<U>) -> Result<(U, Self)> {
        if checked.is_err() {
            self.0 = None;
        }
        Ok((checked?, self))
    }

    fn call(&mut self, result: Result<T>) {
        let Some(mut callback) = self.0.take() else { return };
        let called = catch_panic(|| {
            callback(result);
            Ok(())
        });
        if let Err(error) = called {
            log::error!("a completion callback failed: {error}");
        }
    }
}

impl<T: Send + 'static> Completion<T> {
    /// A completion, and the means to wait for it.
    pub fn pair() -> (Self, Pending<T>) {
        Self::pair_through(|value| value)
    }

    /// As [`Self::pair`], with a success passed through `convert`.
    pub fn pair_through<U: Send + 'static>(convert: impl FnOnce(T) -> U + Send + 'static) -> (Self, Pending<U>) {
        let slot = Arc::new(Mutex::new(Slot { result: None, waker: None, listeners: Some(Vec::new()) }));
        let pending = Pending(slot.clone());
        let completion = Self::new(move |result| {
            let result = result.map(convert);
            let mut slot = lock(&slot);
            slot.result = Some(result);
            let (waker, listeners) = (slot.waker.take(), slot.listeners.take());
            drop(slot);
            waker.into_iter().for_each(Waker::wake);
            listeners.into_iter().flatten().for_each(|listener| listener());
        });
        (completion, pending)
    }

    /// A completion that passes its success through `convert` to this one, and its failure as it is.
    pub fn adapt<U>(self, convert: impl FnOnce(U) -> Result<T> + Send + 'static) -> Completion<U> {
        Completion::new(move |result| self.complete(result.and_then(convert)))
    }
}

impl<T> Drop for Completion<T> {
    fn drop(&mut self) {
        if self.0.is_some() {
            self.call(Err(abandoned()));
        }
    }
}

pub(super) fn abandoned() -> Error {
    Error::new(ErrorKind::Internal, "the operation was cut short by a shutdown or an internal error in Crossqueue")
        .with_outcome(Outcome::Unknown)
}

struct Slot<T> {
    result: Option<Result<T>>,
    waker: Option<Waker>,
    /// What to call at its end; none once it has ended.
    listeners: Option<Vec<Box<dyn FnOnce() + Send>>>,
}

/// The result of a [`Completion::pair`], to await or to block on. It is given once.
///
/// Never block on it inside a completion callback, which would stall the thread that is to complete it.
pub struct Pending<T>(Arc<Mutex<Slot<T>>>);

impl<T: Send + 'static> Pending<T> {
    /// The result of the operation that `start` hands its completion to.
    pub fn of(start: impl FnOnce(Completion<T>)) -> Self {
        let (done, pending) = Completion::pair();
        start(done);
        pending
    }

    /// Passes the result to `done`, for a caller that will not block on it after all.
    pub fn forward(self, done: Completion<T>) {
        runtime::complete(done, self);
        runtime::recall();
    }
}

impl<T> Pending<T> {
    /// Blocks until the operation ends, which it does by its deadline.
    pub fn wait(self) -> Result<T> {
        self.take().or_else(|| runtime::wait(self, None)).expect("a wait with no deadline has a result")
    }

    /// Blocks for at most `time`. After `None` the operation goes on, and can be waited for again.
    pub fn wait_for(&self, time: Duration) -> Option<Result<T>> {
        match self.take() {
            None if !time.is_zero() => runtime::wait(Self(self.0.clone()), Instant::now().checked_add(time)),
            result => result,
        }
    }

    /// Whether the operation has ended, even if its result was given already.
    pub fn has_ended(&self) -> bool {
        lock(&self.0).listeners.is_none()
    }

    /// Calls `listener` on any thread when the operation ends, or now if it has. It must not block.
    pub fn listen(&self, listener: impl FnOnce() + Send + 'static) {
        if let Some(listeners) = &mut lock(&self.0).listeners {
            return listeners.push(Box::new(listener));
        }
        listener();
    }

    fn take(&self) -> Option<Result<T>> {
        lock(&self.0).result.take()
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        let mut slot = lock(&self.0);
        let result = slot.result.take();
        slot.waker = result.is_none().then(|| context.waker().clone());
        result.map_or(Poll::Pending, Poll::Ready)
    }
}
