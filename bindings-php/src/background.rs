//! Operations that go on while PHP does something else. A request does not end before its sends have, and a failed
//! send that nobody asked about is logged, so that none is lost in silence.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::ffi::CString;
use std::rc::Rc;
use std::time::Duration;

use crossqueue::client::{Completion, Pending, runtime};
use crossqueue::message::Message;
use crossqueue::{Result, celery};

use crate::engine::sys;
use crate::process::Process;
use crate::wait;

/// What an operation ends with.
pub enum Answer {
    Done,
    // Boxed, so that each of many sends takes little memory.
    Output(Box<celery::Output>),
    Reply(Box<Message>),
}

/// An operation that is under way or has ended.
pub struct Operation {
    process: Process,
    pending: Pending<Answer>,
    answer: OnceCell<Result<Answer>>,
    /// Whether its caller knows how it ended.
    heard: Cell<bool>,
}

thread_local!(static SENDS: RefCell<VecDeque<(String, Rc<Operation>)>> = RefCell::default());

impl Operation {
    /// An operation, and the completion that ends it with what `wrap` makes an answer of.
    pub fn new<T: Send + 'static>(wrap: fn(T) -> Answer) -> (Completion<T>, Rc<Self>) {
        let (done, pending) = Completion::pair_through(wrap);
        (done, Rc::new(Self { process: Process::current(), pending, answer: OnceCell::new(), heard: Cell::new(false) }))
    }

    /// The same, for an operation that has no answer but its end.
    pub fn without_answer() -> (Completion<()>, Rc<Self>) {
        Self::new(|()| Answer::Done)
    }

    /// Whether it has ended.
    pub fn is_done(&self) -> Result<bool> {
        self.process.check()?;
        Ok(self.answer_within(Duration::ZERO).is_some())
    }

    /// Waits for its end, and leaves the answer for [`Self::wait`].
    pub fn settle(&self) -> Result<&Result<Answer>> {
        self.process.check()?;
        wait::in_slices(|slice| self.answer_within(slice).map(Ok))
    }

    /// Waits for its answer.
    pub fn wait(&self) -> Result<&Answer> {
        let answer = self.settle()?;
        self.heard.set(true);
        answer.as_ref().map_err(Clone::clone)
    }

    /// Calls `listener` when it has ended, on any thread.
    pub fn listen(&self, listener: impl FnOnce() + Send + 'static) -> Result<()> {
        self.process.check()?;
        self.pending.listen(listener);
        Ok(())
    }

    fn answer_within(&self, time: Duration) -> Option<&Result<Answer>> {
        self.answer.get().or_else(|| self.pending.wait_for(time).map(|answer| self.answer.get_or_init(|| answer)))
    }

    fn has_unheard_failure(&self) -> bool {
        !self.heard.get() && matches!(self.answer.get(), Some(Err(_)))
    }

    fn log_unheard_failure(&self, id: &str) {
        if let (Some(Err(error)), false) = (self.answer.get(), self.heard.replace(true)) {
            let line = format!("Crossqueue: a send failed, and nothing called wait() on it: {error} (id: {id})");
            let line = CString::new(line.replace('\0', "\\0")).unwrap_or_default();
            // SAFETY: the line is a C string.
            unsafe { sys::php_log_err_with_severity(line.as_ptr(), libc::LOG_ERR) };
        }
    }
}

/// Sees to it that the request outlasts a send.
pub fn track_send(id: &str, operation: Rc<Operation>) {
    // Looking at two for each one that is added keeps the list short in a script that never ends.
    for _ in 0..2 {
        let Some((id, earlier)) = next_send() else { break };
        let is_under_way = earlier.answer_within(Duration::ZERO).is_none();
        if is_under_way {
            // This caller does not wait for each send, so the I/O should run beside it.
            runtime::recall();
        }
        if is_under_way || (earlier.has_unheard_failure() && Rc::strong_count(&earlier) > 1) {
            SENDS.with_borrow_mut(|sends| sends.push_back((id, earlier)));
        } else {
            earlier.log_unheard_failure(&id);
        }
    }
    SENDS.with_borrow_mut(|sends| sends.push_back((id.to_owned(), operation)));
}

/// Sees to it that the request outlasts some cleaning up, whose failure loses nothing.
pub fn track_cleanup(operation: Rc<Operation>) {
    operation.heard.set(true);
    track_send("", operation);
}

fn next_send() -> Option<(String, Rc<Operation>)> {
    loop {
        match SENDS.with_borrow_mut(VecDeque::pop_front)? {
            (_, inherited) if !inherited.process.is_current() => std::mem::forget(inherited),
            own => return Some(own),
        }
    }
}

/// Waits for the sends under way, letting signals through.
pub fn finish_sends() -> Result<()> {
    let sends: Vec<_> = SENDS.with_borrow(|sends| sends.iter().map(|(_, send)| send.clone()).collect());
    sends.iter().filter(|send| send.process.is_current()).try_for_each(|send| send.settle().map(drop))
}

/// Waits for everything that is tracked, each of which ends by its deadline. No PHP code can run any more.
pub fn end_request() {
    while let Some((id, send)) = next_send() {
        while send.answer_within(Duration::from_secs(1)).is_none() {}
        send.log_unheard_failure(&id);
    }
}
