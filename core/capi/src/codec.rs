//! Encoding and decoding alone, for callers who bring their own broker client.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use crossqueue::message::{Plan, Step};
use crossqueue::value::options::into_entries;
use crossqueue::value::{Source, Value};
use crossqueue::{Envelope, Part, celery, laravel};

use crate::call::{c_bytes, free, give, require, run};
use crate::error::{crossqueue_code, crossqueue_error};
use crate::input::{crossqueue_input, with_source};
use crate::value::crossqueue_value;

/// Turns descriptions into messages, with no I/O.
pub enum crossqueue_encoder {
    Celery(Box<celery::Encoder>),
    Laravel(Box<laravel::Encoder>),
}

impl crossqueue_encoder {
    fn encode<'a>(&self, description: &impl Source<'a>) -> crossqueue::Result<Value> {
        let (Plan { id, steps }, handle) = match self {
            Self::Celery(encoder) => encoder.encode(description).map(|work| (work.plan, work.handle.to_value()))?,
            Self::Laravel(encoder) => (encoder.encode(description)?, Value::Null),
        };
        let with_body = |step: &Step| {
            let body = ("body".to_owned(), Value::Bytes(step.body().into()));
            Ok(Value::map(into_entries(step.describe()?)?.into_iter().chain([body])))
        };
        let steps = steps.iter().map(with_body).collect::<crossqueue::Result<_>>()?;
        Ok(Value::map([("id", id.into()), ("steps", Value::List(steps)), ("handle", handle)]))
    }
}

/// A decoded Celery task, Celery result or Laravel job.
pub struct crossqueue_envelope(Envelope);

/// Makes an encoder of Celery tasks and workflows. `options` must name the `transport`.
///
/// Ownership: the caller frees `*encoder`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_encoder_new_celery(
    options: crossqueue_input<'_>,
    encoder: Option<&mut MaybeUninit<Box<crossqueue_encoder>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(encoder);
        let made = celery::Encoder::from_options(&&options.to_value("options")?)?;
        give(encoder, crossqueue_encoder::Celery(made.into()))
    })
}

/// Makes an encoder of Laravel jobs. `options` must name the `transport`, and on Redis the `prefix`.
///
/// Ownership: the caller frees `*encoder`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_encoder_new_laravel(
    options: crossqueue_input<'_>,
    encoder: Option<&mut MaybeUninit<Box<crossqueue_encoder>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(encoder);
        let made = laravel::Encoder::from_options(&&options.to_value("options")?)?;
        give(encoder, crossqueue_encoder::Laravel(made.into()))
    })
}

/// Gives the map `{id, steps, handle}`. Each step is a map whose `step` says what to do on the broker, and whose `body`
/// is bytes. `handle` is for `crossqueue_celery_result`.
///
/// Ownership: the caller frees `*plan`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_encoder_encode(
    encoder: Option<&crossqueue_encoder>,
    description: crossqueue_input<'_>,
    plan: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(encoder, plan);
        give(plan, with_source!(description => encoder.encode(description))?)
    })
}

/// Frees an encoder.
///
/// Ownership: takes `encoder`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_encoder_free(encoder: Option<Box<crossqueue_encoder>>) {
    free(encoder);
}

/// Decodes the `size` bytes of a message's body. `options` may hold AMQP's `properties` and `headers`, the `transport`,
/// an `appKey` and limits.
///
/// Ownership: the caller frees `*envelope`. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crossqueue_envelope_decode(
    body: *const c_void,
    size: usize,
    options: crossqueue_input<'_>,
    envelope: Option<&mut MaybeUninit<Box<crossqueue_envelope>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(envelope);
        // SAFETY: the caller gives the size of its body.
        let body = unsafe { c_bytes(body, size, "body") }?;
        give(envelope, crossqueue_envelope(Envelope::decode(body, &&options.to_value("options")?)?))
    })
}

/// Takes what `crossqueue_envelope_decode` takes, and fails unless a stock worker would run the message.
/// The error says what is wrong, where, and what the worker would do.
///
/// Ownership: none. Threads: any.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn crossqueue_envelope_validate(
    body: *const c_void,
    size: usize,
    options: crossqueue_input<'_>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        // SAFETY: the caller gives the size of its body.
        let body = unsafe { c_bytes(body, size, "body") }?;
        Envelope::validate(body, &&options.to_value("options")?)?;
        Ok(())
    })
}

/// Gives the map `{kind, id, name, summary}`. `kind` is `celery`, `celery-result` or `laravel`.
///
/// Ownership: the caller frees `*description`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_envelope_describe(
    envelope: Option<&crossqueue_envelope>,
    description: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(envelope, description);
        let crossqueue_envelope(message) = envelope;
        let (kind, id, name) = (message.kind().into(), message.id().into(), message.name().into());
        give(description, Value::map([("kind", kind), ("id", id), ("name", name), ("summary", message.summary()?)]))
    })
}

/// Gives a task's `{args, kwargs}`, a result's value, or a job's data or properties.
///
/// Ownership: the caller frees `*data`. Threads: any.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_envelope_data(
    envelope: Option<&crossqueue_envelope>,
    data: Option<&mut MaybeUninit<Box<crossqueue_value>>>,
    error: Option<&mut MaybeUninit<Box<crossqueue_error>>>,
) -> crossqueue_code {
    run(error, || {
        require!(envelope, data);
        give(data, Value::build(|sink| envelope.0.copy_part(Part::Data, sink))?)
    })
}

/// Frees an envelope.
///
/// Ownership: takes `envelope`. Threads: any one.
#[unsafe(no_mangle)]
pub extern "C" fn crossqueue_envelope_free(envelope: Option<Box<crossqueue_envelope>>) {
    free(envelope);
}
