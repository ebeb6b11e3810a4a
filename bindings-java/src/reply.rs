//! Writes what Java's `Reply` reads.

use crossqueue::client::Accepted;
use crossqueue::message::{End, Plan, Push, Step};
use crossqueue::value::time::{Date, DateTime, Time};
use crossqueue::value::{Scalar, Sink, Value, copy};
use crossqueue::{Error, Outcome, Result, TaskFailure, catch_panic};

use crate::{arrays, tag};

/// Values one after another, or an error.
pub struct Reply {
    bytes: Vec<u8>,
    /// The step whose body ends the reply, when that goes to Java as an array of its own.
    apart: Option<Step>,
    /// Where the size of the innermost open list or map goes. Until that ends, the place holds the one before it.
    open: u32,
}

impl Reply {
    /// The size of the array that Java's `RequestBuffer` lends for a small reply.
    pub const ROOM_BYTES: usize = 2048;

    /// Adds to `bytes` what `write` writes, or else its error or panic. Gives them, and the step whose body is left out.
    #[inline]
    pub fn build(bytes: Vec<u8>, write: impl FnOnce(&mut Self) -> Result<()>) -> (Vec<u8>, Option<Step>) {
        let (start, mut reply) = (bytes.len(), Self { bytes, apart: None, open: 0 });
        reply.or_error(write);
        if reply.bytes.len() == start {
            reply.bytes.push(tag::NULL);
        }
        (reply.bytes, reply.apart)
    }

    /// Adds what `write` writes, or in its place the error.
    pub fn or_error(&mut self, write: impl FnOnce(&mut Self) -> Result<()>) {
        let (start, open) = (self.bytes.len(), self.open);
        if let Err(error) = catch_panic(|| write(self)) {
            self.bytes.truncate(start);
            self.open = open;
            self.error(&error);
        }
    }

    fn error(&mut self, error: &Error) {
        let failure = |failure: &TaskFailure| {
            Value::map([
                ("state", failure.state.as_str().into()),
                ("type", failure.exception_type.as_str().into()),
                ("module", failure.exception_module.clone().into()),
                ("arguments", failure.arguments.clone().into()),
                ("traceback", failure.traceback.clone().into()),
            ])
        };
        let fields = Value::map([
            ("kind", error.kind().name().into()),
            ("text", error.to_string().into()),
            ("path", error.path().into()),
            ("id", error.id().into()),
            ("unknown", (error.outcome() == Outcome::Unknown).into()),
            ("consequence", error.consequence().into()),
            ("failure", error.failure().map(failure).into()),
        ]);
        self.bytes.push(tag::ERROR);
        self.value(&fields).expect("an error holds only values that were checked");
    }

    /// Adds a message's body, with room after it, so that what follows does not make it move.
    pub fn body(&mut self, body: &[u8]) {
        self.bytes.reserve(body.len() + Self::ROOM_BYTES);
        self.run(tag::BYTES, body);
    }

    /// Adds a reply that was built elsewhere.
    pub fn append(&mut self, reply: &[u8]) {
        self.bytes.extend_from_slice(reply);
    }

    pub fn value(&mut self, value: &Value) -> Result<()> {
        copy(&value, self, usize::MAX)
    }

    pub fn text(&mut self, text: &str) -> Result<()> {
        self.run(tag::TEXT, text.as_bytes());
        Ok(())
    }

    pub fn int(&mut self, int: i64) -> Result<()> {
        self.scalar(Scalar::Int(int))
    }

    pub fn flag(&mut self, flag: bool) -> Result<()> {
        self.scalar(Scalar::Bool(flag))
    }

    pub fn accepted(&mut self, accepted: &Accepted) -> Result<()> {
        self.text(&accepted.id)?;
        self.flag(accepted.full)
    }

    /// A plan must end the reply to a call that is over when it returns.
    pub fn plan(&mut self, plan: Plan) -> Result<()> {
        self.text(&plan.id)?;
        self.int(plan.steps.len() as i64)?;
        let mut steps = plan.steps.into_iter();
        while let Some(step) = steps.next() {
            // The usual step on Redis goes without its keys, which would be a good part of a small task's encoding.
            if let Step::Push(Push { key, end, notify, .. }) = &step {
                self.text(key)?;
                self.flag(*end == End::Left)?;
                self.scalar(notify.as_deref().map_or(Scalar::Null, Scalar::Text))?;
            } else {
                step.describe_to(self)?;
            }
            let spare = Self::ROOM_BYTES.checked_sub(self.bytes.len() + size_of::<u8>() + size_of::<u32>());
            if steps.len() == 0 && spare.is_some_and(|spare| step.body().len() > spare) {
                self.bytes.push(tag::BODY_APART);
                self.apart = Some(step);
            } else {
                self.run(tag::BYTES, step.body());
            }
        }
        Ok(())
    }

    #[inline]
    fn tagged(&mut self, tag: u8, bytes: &[u8]) {
        self.bytes.push(tag);
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    fn run(&mut self, tag: u8, bytes: &[u8]) {
        self.tagged(tag, &length(bytes.len()));
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    fn begin(&mut self, tag: u8, len: usize) -> Result<()> {
        let outer = std::mem::replace(&mut self.open, self.bytes.len() as u32 + 1);
        self.tagged(tag, [outer.to_le_bytes(), length(len)].as_flattened());
        Ok(())
    }

    #[inline]
    fn end(&mut self) -> Result<()> {
        let (size, contents) = self.bytes[self.open as usize..].split_first_chunk_mut().expect("something is open");
        self.open = u32::from_le_bytes(std::mem::replace(size, length(contents.len())));
        Ok(())
    }

    #[inline(never)]
    fn typed(&mut self, scalar: Scalar<'_>) {
        match scalar {
            Scalar::BigInt(digits) => self.run(tag::BIG_INT, digits.as_bytes()),
            Scalar::Decimal(text) => self.run(tag::DECIMAL, text.as_bytes()),
            Scalar::Bytes(bytes) => self.run(tag::BYTES, bytes),
            Scalar::Date(date) => self.date_time(tag::DATE, date.to_datetime(Time::MIN)),
            Scalar::Time(time) => self.date_time(tag::TIME, Date::ZERO.to_datetime(time)),
            Scalar::DateTime(local) => self.date_time(tag::DATE_TIME, local),
            Scalar::Instant(instant) => {
                self.date_time(tag::INSTANT, instant.local());
                self.bytes.extend(instant.offset_seconds().to_le_bytes());
            }
            Scalar::Uuid(uuid) => {
                let (high, low) = uuid.as_u64_pair();
                self.tagged(tag::UUID, [high.to_le_bytes(), low.to_le_bytes()].as_flattened());
            }
            _ => unreachable!("JSON's own values are written in line"),
        }
    }

    fn date_time(&mut self, tag: u8, local: DateTime) {
        self.tagged(tag, &local.year().to_le_bytes());
        self.bytes
            .extend([local.month(), local.day(), local.hour(), local.minute(), local.second()].map(|part| part as u8));
        self.bytes.extend(local.subsec_nanosecond().to_le_bytes());
    }
}

pub fn length(len: usize) -> [u8; 4] {
    arrays::length(len).to_le_bytes()
}

impl Sink for Reply {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn scalar(&mut self, scalar: Scalar<'_>) -> Result<()> {
        match scalar {
            Scalar::Null => self.bytes.push(tag::NULL),
            Scalar::Bool(flag) => self.bytes.push(if flag { tag::TRUE } else { tag::FALSE }),
            Scalar::Int(int) => self.tagged(tag::INT, &int.to_le_bytes()),
            Scalar::Float(float) => self.tagged(tag::FLOAT, &float.to_le_bytes()),
            Scalar::Text(text) => return Self::text(self, text),
            typed => self.typed(typed),
        }
        Ok(())
    }

    #[inline]
    fn begin_list(&mut self, len: usize) -> Result<()> {
        self.begin(tag::LIST, len)
    }

    #[inline]
    fn end_list(&mut self) -> Result<()> {
        self.end()
    }

    #[inline]
    fn begin_map(&mut self, len: usize) -> Result<()> {
        self.begin(tag::MAP, len)
    }

    #[inline]
    fn key(&mut self, key: &str) -> Result<()> {
        self.bytes.extend(length(key.len()));
        self.bytes.extend_from_slice(key.as_bytes());
        Ok(())
    }

    #[inline]
    fn end_map(&mut self, _len: usize) -> Result<()> {
        self.end()
    }
}
