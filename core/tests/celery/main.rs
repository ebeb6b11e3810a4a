//! The Celery client against real brokers and stock workers.
#![allow(clippy::unwrap_used)]

mod control;
mod decoding;
#[path = "../support/proxy.rs"]
mod proxy;
mod results;
mod sending;
mod setup;
#[path = "../support/mod.rs"]
mod support;
mod workflows;
