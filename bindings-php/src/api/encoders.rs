//! Encoding alone, for users who send with a client of their own.

use crossqueue::message::{self, Step};
use crossqueue::{Error, Result, celery, laravel};
use ext_php_rs::types::Zval;

use super::descriptions;
use crate::classes::PLAN;
use crate::engine::{Call, guard};
use crate::value::{Loan, build, list, string};

pub struct CeleryEncoder;

impl CeleryEncoder {
    pub fn construct(call: &Call<'_>) -> Result<Zval> {
        call.construct(celery::Encoder::from_options(&Loan::default().hold(call.options(0)?))?)
    }

    pub fn encode(call: &Call<'_>) -> Result<Zval> {
        encode_work(call.state()?, call)
    }
}

pub fn encode_work(encoder: &celery::Encoder, call: &Call<'_>) -> Result<Zval> {
    let work = descriptions::work(call.argument("work"))?;
    PLAN.wrap(encoder.encode(&Loan::default().lend(&work))?.plan)
}

pub struct LaravelEncoder;

impl LaravelEncoder {
    pub fn construct(call: &Call<'_>) -> Result<Zval> {
        call.construct(laravel::Encoder::from_options(&Loan::default().hold(call.options(0)?))?)
    }

    pub fn encode(call: &Call<'_>) -> Result<Zval> {
        let job = descriptions::job(call.argument("job"))?;
        PLAN.wrap(call.state::<laravel::Encoder>()?.encode(&Loan::default().lend(&job))?)
    }
}

pub struct Plan;

impl Plan {
    pub fn id(call: &Call<'_>) -> Result<Zval> {
        string(&call.state::<message::Plan>()?.id)
    }

    pub fn steps(call: &Call<'_>) -> Result<Zval> {
        list(call.state::<message::Plan>()?.steps.iter().map(describe))
    }

    pub fn body(call: &Call<'_>) -> Result<Zval> {
        let steps = &call.state::<message::Plan>()?.steps;
        let mut messages = steps.iter().filter(|step| !matches!(step, Step::Declare(_) | Step::Store { .. }));
        match (messages.next(), messages.next()) {
            (Some(only), None) => string(only.body()),
            _ => Err(Error::input("the plan does not have exactly one message; read its steps()")),
        }
    }
}

fn describe(step: &Step) -> Result<Zval> {
    let mut description = build(|builder| step.describe_to(builder))?;
    if let (Some(entries), false) = (description.array_mut(), matches!(step, Step::Declare(_))) {
        guard(|| string(step.body()).map(|body| entries.insert("body", body).expect("a map takes any value")))?;
    }
    Ok(description)
}
