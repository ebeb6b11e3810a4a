//! Laravel's wire rules. The tests in `tests/laravel` put the same rules to real workers.
#![allow(clippy::unwrap_used)]

mod adoption;
mod decoding;
mod encoding;
#[path = "../support/mod.rs"]
mod support;
mod validation;

use crossqueue::Result;
use crossqueue::laravel::Encoder;
use crossqueue::message::Plan;
use support::{merged, value};

/// The key of the lab's app.
const APP_KEY: &str = "base64:Y3Jvc3NxdWV1ZS1sYWIta2V5LTAxMjM0NTY3ODlhYmM=";
const REDIS: &str = r#"{"transport": "redis", "prefix": "shop-"}"#;
const RABBITMQ: &str = r#"{"transport": "rabbitmq"}"#;

/// An encoder whose clock stands at 1,000,000,000.25.
fn encoder(options: &str) -> Result<Encoder> {
    let fixed = value(&format!(r#"{{"appKey": "{APP_KEY}", "fixed": {{"now": "2001-09-09T01:46:40.25Z"}}}}"#));
    Encoder::from_options(&&merged(&fixed, &value(options)))
}

fn encode(options: &str, job: &str) -> Result<Plan> {
    encoder(options)?.encode(&&value(job))
}

fn body(plan: &Plan) -> Vec<u8> {
    plan.steps.last().unwrap().body().to_vec()
}
