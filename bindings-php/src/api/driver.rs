//! The classes that the Laravel package stands on.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use crossqueue::Result;
use crossqueue::celery::Exception;
use crossqueue::client::{Completion, Driver, Pending, Pulled, Reserved};
use crossqueue::laravel::inbox::{Action, Adopted, Policy};
use crossqueue::value::options::{self, Seconds};
use crossqueue::value::{Scalar, Sink, Value};
use ext_php_rs::types::Zval;

use crate::classes::RESERVED_JOB;
use crate::connections::{Client, Connection};
use crate::engine::{Call, run_interrupts};
use crate::process::Process;
use crate::value::{Builder, Loan, boolean, build, list, optional_string, string, to_php};
use crate::wait::{finish, until};

/// The acknowledgements that nobody has waited for yet, each with the process that can.
type Acks = Rc<RefCell<Vec<(Process, Pending<()>)>>>;

pub struct QueueDriver {
    driver: Connection<Driver>,
    acks: Acks,
}

pub struct ReservedJob {
    reserved: Box<Reserved>,
    acks: Acks,
}

pub struct AliasRoutes(Policy);

fn seconds(call: &Call<'_>, name: &str) -> Result<Duration> {
    Ok(call.read::<Option<Seconds>>(name)?.unwrap_or_default().0)
}

/// Waits for an operation, unless it is refused before it starts.
fn attempt(start: impl FnOnce(Completion<()>) -> Result<()>) -> Result<Zval> {
    let (done, pending) = Completion::pair();
    start(done)?;
    until(&pending).map(|()| Zval::new())
}

fn action(action: &Action) -> Result<Zval> {
    let (name, argument) = action.parts();
    list([name, argument].into_iter().map(string))
}

impl Client for Driver {
    fn new(arguments: &Value) -> Result<Self> {
        Self::new(&arguments.get("options").unwrap_or(&Value::Null))
    }

    fn close(&self, done: Completion<()>) {
        self.close(done);
    }
}

fn driver(call: &Call<'_>) -> Result<Arc<Driver>> {
    call.state::<QueueDriver>()?.driver.client()
}

impl QueueDriver {
    pub fn construct(call: &Call<'_>) -> Result<Zval> {
        call.construct(Self { driver: Connection::open(call)?, acks: Acks::default() })
    }

    pub fn sign(call: &Call<'_>) -> Result<Zval> {
        string(driver(call)?.policy().sign(call.bytes("payload").into())?)
    }

    pub fn push(call: &Call<'_>) -> Result<Zval> {
        let (queue, (done, pending)) = (call.read::<String>("queue")?, Completion::pair());
        let id = driver(call)?.push(&queue, call.bytes("payload").into(), seconds(call, "delay")?, done)?;
        until(&pending).and_then(|()| optional_string(id))
    }

    pub fn pop(call: &Call<'_>) -> Result<Zval> {
        let (driver, queue, wait) = (driver(call)?, call.read::<String>("queue")?, seconds(call, "wait")?);
        let acks = call.state::<Self>()?.acks.clone();
        loop {
            match finish(|done| driver.pull(&queue, wait, done))? {
                Pulled::Job(reserved) => return RESERVED_JOB.wrap(ReservedJob { reserved, acks }),
                Pulled::Skipped => run_interrupts()?,
                Pulled::Empty => return Ok(Zval::new()),
            }
        }
    }

    pub fn flush(call: &Call<'_>) -> Result<Zval> {
        // Taken out first: a signal handler that runs during a wait may come back in here.
        let acks = call.state::<Self>()?.acks.take();
        let ours = acks.iter().filter(|(process, _)| process.is_current());
        ours.map(|(_, pending)| until(pending)).fold(Ok(()), Result::and).map(|()| Zval::new())
    }

    pub fn depth(call: &Call<'_>) -> Result<Zval> {
        let (driver, queue) = (driver(call)?, call.read::<String>("queue")?);
        let depth = finish(|done| driver.depth(&queue, done))?;
        let counts = [("ready", depth.ready), ("delayed", depth.delayed), ("reserved", depth.reserved)];
        to_php(&Value::map(counts.map(|(name, count)| (name, Value::Int(count as i64)))))
    }

    pub fn clear(call: &Call<'_>) -> Result<Zval> {
        let (driver, queue) = (driver(call)?, call.read::<String>("queue")?);
        to_php(&Value::Int(finish(|done| driver.clear(&queue, done))? as i64))
    }
}

fn reserved<'a>(call: &Call<'a>) -> Result<&'a Reserved> {
    Ok(&call.state::<ReservedJob>()?.reserved)
}

fn job<'a>(call: &Call<'a>) -> Result<&'a Adopted> {
    Ok(reserved(call)?.job())
}

impl ReservedJob {
    pub fn action(call: &Call<'_>) -> Result<Zval> {
        action(job(call)?.action())
    }

    pub fn route(call: &Call<'_>) -> Result<Zval> {
        action(&reserved(call)?.route(call.read::<Option<String>>("name")?.as_deref()))
    }

    pub fn payload(call: &Call<'_>) -> Result<Zval> {
        build(|builder| job(call)?.copy_payload(&mut Untyped(builder)))
    }

    pub fn data(call: &Call<'_>) -> Result<Zval> {
        build(|builder| job(call)?.copy_data(&mut Untyped(builder)))
    }

    pub fn was_interrupted(call: &Call<'_>) -> Result<Zval> {
        Ok(boolean(job(call)?.was_interrupted()))
    }

    pub fn was_interrupted_repeatedly(call: &Call<'_>) -> Result<Zval> {
        Ok(boolean(job(call)?.was_interrupted_repeatedly()))
    }

    pub fn is_task(call: &Call<'_>) -> Result<Zval> {
        Ok(boolean(job(call)?.task().is_some()))
    }

    pub fn body(call: &Call<'_>) -> Result<Zval> {
        string(job(call)?.original().message.body())
    }

    pub fn properties(call: &Call<'_>) -> Result<Zval> {
        to_php(&job(call)?.properties()?)
    }

    pub fn headers(call: &Call<'_>) -> Result<Zval> {
        to_php(&job(call)?.headers()?)
    }

    pub fn exchange(call: &Call<'_>) -> Result<Zval> {
        string(&job(call)?.original().exchange)
    }

    pub fn routing_key(call: &Call<'_>) -> Result<Zval> {
        string(&job(call)?.original().routing_key)
    }

    pub fn envelope(call: &Call<'_>) -> Result<Zval> {
        string(reserved(call)?.envelope(&call.read("amendment")?)?)
    }

    pub fn ack(call: &Call<'_>) -> Result<Zval> {
        let (this, (done, pending)) = (call.state::<Self>()?, Completion::pair());
        this.reserved.ack(done);
        this.acks.borrow_mut().push((Process::current(), pending));
        Ok(Zval::new())
    }

    pub fn hand_back(call: &Call<'_>) -> Result<Zval> {
        reserved(call)?.hand_back();
        Ok(Zval::new())
    }

    pub fn release(call: &Call<'_>) -> Result<Zval> {
        attempt(|done| reserved(call)?.release(&call.read("amendment")?, seconds(call, "delay")?, done))
    }

    pub fn keep_unrecorded(call: &Call<'_>) -> Result<Zval> {
        let exception: String = call.read("exception")?;
        attempt(|done| reserved(call)?.keep_unrecorded(&call.read("amendment")?, &exception, done))
    }

    pub fn answer(call: &Call<'_>) -> Result<Zval> {
        attempt(|done| reserved(call)?.answer(&Loan::default().lend(call.argument("result")), done))
    }

    pub fn answer_failure(call: &Call<'_>) -> Result<Zval> {
        let [name, message, location] =
            ["name", "message", "location"].map(|name| String::from_utf8_lossy(call.bytes(name)));
        let traceback = format!("{name}: {message}\n  in {location}");
        let exception = Exception { name: &name, message: &message, traceback: Some(&traceback) };
        attempt(|done| reserved(call)?.answer_failure(exception, done))
    }

    pub fn reply(call: &Call<'_>) -> Result<Zval> {
        let body = if call.argument("body").is_string() {
            Value::Bytes(call.bytes("body").into())
        } else {
            call.read("body")?
        };
        attempt(|done| reserved(call)?.reply(body, call.read("properties")?, call.read("headers")?, done))
    }
}

impl AliasRoutes {
    pub fn construct(call: &Call<'_>) -> Result<Zval> {
        call.construct(Self(options::read(&Loan::default().lend(&call.options(0)?))?))
    }

    pub fn action(call: &Call<'_>) -> Result<Zval> {
        action(&call.state::<Self>()?.0.alias(&call.read::<String>("alias")?))
    }
}

/// Gives a job only PHP's own types, as the value table promises: a typed value is its text, and bytes are a string.
struct Untyped<'s, 'b>(&'s mut Builder<'b>);

impl Sink for Untyped<'_, '_> {
    #[inline]
    fn scalar(&mut self, scalar: Scalar<'_>) -> Result<()> {
        match scalar {
            Scalar::Null | Scalar::Bool(_) | Scalar::Int(_) | Scalar::Float(_) | Scalar::Text(_) => {
                self.0.scalar(scalar)
            }
            Scalar::Bytes(bytes) => string(bytes).map(|bytes| self.0.add(bytes)),
            typed => self.0.scalar(Scalar::Text(&typed.as_text()?.unwrap_or_default())),
        }
    }

    #[inline]
    fn begin_list(&mut self, len: usize) -> Result<()> {
        self.0.begin_list(len)
    }

    #[inline]
    fn end_list(&mut self) -> Result<()> {
        self.0.end_list()
    }

    #[inline]
    fn begin_map(&mut self, len: usize) -> Result<()> {
        self.0.begin_map(len)
    }

    #[inline]
    fn key(&mut self, key: &str) -> Result<()> {
        self.0.key(key)
    }

    #[inline]
    fn end_map(&mut self, len: usize) -> Result<()> {
        self.0.end_map(len)
    }
}
