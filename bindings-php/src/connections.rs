//! Clients outlive the request that made them, so that PHP-FPM does not connect anew for each one.

use std::any::Any;
use std::cell::RefCell;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossqueue::client::runtime::{self, lock};
use crossqueue::client::{self, Completion};
use crossqueue::value::{Limits, Value};
use crossqueue::{Error, ErrorKind, Result};

use crate::engine::Call;
use crate::value::Loan;
use crate::{background, wait};

/// How many clients that no object uses stay connected. An app with settings for each tenant would have no end of them.
const MOST_IDLE: usize = 32;

/// Each client with its options, the least recently taken first. They reconnect by themselves in a forked child.
static KEPT: Mutex<Vec<(Value, Arc<dyn Client>)>> = Mutex::new(Vec::new());

/// A client that can be shared.
pub trait Client: Any + Send + Sync {
    fn new(options: &Value) -> Result<Self>
    where
        Self: Sized;

    fn close(&self, done: Completion<()>);
}

macro_rules! clients {
    ($($client:ty),*) => {$(
        impl Client for $client {
            fn new(options: &Value) -> Result<Self> {
                Self::new(&options)
            }

            fn close(&self, done: Completion<()>) {
                self.close(done);
            }
        }
    )*};
}
clients!(client::Celery, client::Laravel, client::Publisher);

/// One PHP object's share of a client, which all objects with the same options use.
pub struct Connection<C>(RefCell<Option<Arc<C>>>);

impl<C: Client> Connection<C> {
    /// The client for a constructor's arguments.
    pub fn open(call: &Call<'_>) -> Result<Self> {
        let options = Value::collect(&Loan::default().lend(&call.options(0)?), Limits::DEEPEST);
        let options = options.map_err(|error| error.with_kind(ErrorKind::Configuration))?;
        let mut kept = lock(&KEPT);
        let same = kept.iter().enumerate().filter(|(_, (theirs, _))| *theirs == options);
        let found = same.into_iter().find_map(|(index, (_, client))| {
            Some((index, (client.clone() as Arc<dyn Any + Send + Sync>).downcast::<C>().ok()?))
        });
        let client = match found {
            Some((index, client)) => {
                kept.remove(index);
                client
            }
            None => Arc::new(C::new(&options)?),
        };
        kept.push((options, client.clone()));
        let mut idle = kept.iter().enumerate().filter(|(_, (_, client))| Arc::strong_count(client) == 1);
        if let (Some((oldest, _)), true) = (idle.next(), idle.count() >= MOST_IDLE) {
            kept.remove(oldest).1.close(Completion::ignored());
        }
        Ok(Self(RefCell::new(Some(client))))
    }

    /// The client of `$this`.
    pub fn of(call: &Call<'_>) -> Result<Arc<C>> {
        call.state::<Self>()?.client()
    }

    /// The client, unless this share of it was closed.
    pub fn client(&self) -> Result<Arc<C>> {
        let client = self.0.borrow().clone();
        client.ok_or_else(|| Error::new(ErrorKind::Closed, "the client is closed; make a new one"))
    }

    /// Finishes the asynchronous sends, and disconnects unless another object uses the client.
    pub fn close(call: &Call<'_>) -> Result<()> {
        let Some(client) = call.state::<Self>()?.0.take() else { return Ok(()) };
        background::finish_sends()?;
        let mut kept = lock(&KEPT);
        if Arc::strong_count(&client) > 2 {
            return Ok(());
        }
        kept.retain(|(_, other)| !std::ptr::addr_eq(Arc::as_ptr(other), Arc::as_ptr(&client)));
        drop(kept);
        wait::finish(|done| client.close(done))
    }
}

/// Says goodbye to the brokers and stops the I/O thread, at module shutdown. Every send has ended by then.
pub fn close_all() {
    const PATIENCE: Duration = Duration::from_secs(1);
    let start = std::time::Instant::now();
    let close = |(_, client): (Value, Arc<dyn Client>)| {
        let (done, pending) = Completion::pair();
        client.close(done);
        pending
    };
    let kept = std::mem::take(&mut *lock(&KEPT));
    for pending in kept.into_iter().map(close).collect::<Vec<_>>() {
        _ = pending.wait_for(PATIENCE.saturating_sub(start.elapsed()));
    }
    runtime::shutdown();
}
