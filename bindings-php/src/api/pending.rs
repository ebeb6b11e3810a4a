//! Asynchronous operations, and the stream that tells an event loop about them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::os::fd::IntoRawFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::sync::{Arc, Mutex};

use crossqueue::client::runtime::lock;
use crossqueue::client::{Accepted, Watch};
use crossqueue::value::Limits;
use crossqueue::{Error, Result};
use ext_php_rs::types::Zval;

use super::Message;
use crate::background::{self, Answer, Operation};
use crate::classes::PENDING;
use crate::engine::{Call, Object, guard, sys};
use crate::process::Process;
use crate::value::{boolean, build, list, share, string};

pub struct Pending {
    id: String,
    operation: Rc<Operation>,
    kind: Kind,
}

pub enum Kind {
    /// A send, and what it returns once the broker has it.
    Send(Zval),
    /// A wait for a Celery result. Its `AsyncResult` keeps the `rpc://` replies.
    Result { watch: Watch, _result: Zval },
    /// A request, and the limits on its reply.
    Request(Limits),
}

impl Drop for Kind {
    fn drop(&mut self) {
        if let Self::Result { watch, .. } = self {
            watch.cancel();
        }
    }
}

impl Pending {
    /// The object for an operation that has begun. It waits for one that found the send queue full.
    pub fn accepted(Accepted { id, full }: Accepted, operation: Rc<Operation>, kind: Kind) -> Result<Zval> {
        if matches!(kind, Kind::Send(_)) {
            background::track_send(&id, operation.clone());
        }
        if full {
            operation.settle()?;
        }
        PENDING.wrap(Self { id, operation, kind })
    }

    pub fn id(call: &Call<'_>) -> Result<Zval> {
        string(&call.state::<Self>()?.id)
    }

    pub fn is_done(call: &Call<'_>) -> Result<Zval> {
        call.state::<Self>()?.operation.is_done().map(boolean)
    }

    pub fn wait(call: &Call<'_>) -> Result<Zval> {
        let this = call.state::<Self>()?;
        match (this.operation.wait()?, &this.kind) {
            (Answer::Done, Kind::Send(answer)) => Ok(share(answer)),
            (Answer::Output(output), _) => build(|builder| output.copy_to(builder)),
            (Answer::Reply(reply), Kind::Request(limits)) => Message::wrap((**reply).clone(), limits),
            _ => unreachable!("each kind has its own answer"),
        }
    }
}

pub struct Completions {
    process: Process,
    stream: Zval,
    /// The `Pending` objects that were added and not yet taken, by their handles.
    watched: RefCell<HashMap<u32, Zval>>,
    bell: Arc<Bell>,
}

/// The socket holds one byte while `ended` is not empty.
struct Bell {
    ended: Mutex<Vec<u32>>,
    reader: UnixStream,
    writer: UnixStream,
}

impl Bell {
    /// The bell, and a second descriptor of its reading end, which the user is free to close.
    fn new() -> io::Result<(Self, UnixStream)> {
        let (reader, writer) = UnixStream::pair()?;
        reader.set_nonblocking(true)?;
        writer.set_nonblocking(true)?;
        Ok((Self { ended: Mutex::default(), reader: reader.try_clone()?, writer }, reader))
    }

    fn ring(&self, handle: u32) {
        let mut ended = lock(&self.ended);
        if ended.is_empty() {
            _ = (&self.writer).write(&[1]);
        }
        ended.push(handle);
    }

    fn take(&self) -> Vec<u32> {
        let mut ended = lock(&self.ended);
        _ = (&self.reader).read(&mut [0]);
        std::mem::take(&mut ended)
    }
}

impl Completions {
    pub fn construct(call: &Call<'_>) -> Result<Zval> {
        let (bell, reader) =
            Bell::new().map_err(|error| Error::configuration(format!("cannot open a socket pair: {error}")))?;
        let mut stream = Zval::new();
        guard(|| {
            // SAFETY: the stream takes the descriptor, and the zval takes the stream's one count.
            unsafe {
                let opened = sys::_php_stream_sock_open_from_socket(reader.into_raw_fd(), std::ptr::null());
                stream.set_resource((*opened).res);
            }
            Ok(())
        })?;
        call.construct(Self { process: Process::current(), stream, watched: RefCell::default(), bell: bell.into() })
    }

    fn of<'a>(call: &Call<'a>) -> Result<&'a Self> {
        let this = call.state::<Self>()?;
        this.process.check().map(|()| this)
    }

    pub fn add(call: &Call<'_>) -> Result<Zval> {
        let (this, pending) = (Self::of(call)?, call.argument("pending"));
        let object = Object::of(pending).expect("the stub asks for an object");
        let (bell, handle) = (this.bell.clone(), object.id());
        if !this.watched.borrow().contains_key(&handle) {
            match object.state::<Pending>() {
                Ok(pending) => pending.operation.listen(move || bell.ring(handle))?,
                // A test double has nothing under way.
                Err(_) => bell.ring(handle),
            }
            this.watched.borrow_mut().insert(handle, share(pending));
        }
        Ok(Zval::new())
    }

    pub fn stream(call: &Call<'_>) -> Result<Zval> {
        Ok(share(&Self::of(call)?.stream))
    }

    pub fn take(call: &Call<'_>) -> Result<Zval> {
        let this = Self::of(call)?;
        let ended = this.bell.take();
        list(ended.iter().map(|handle| Ok(this.watched.borrow_mut().remove(handle).unwrap_or_default())))
    }
}
