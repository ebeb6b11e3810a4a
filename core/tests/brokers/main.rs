//! The connections, against real RabbitMQ 3.10 and 4 and real Redis.
#![cfg(feature = "client")]
#![allow(clippy::unwrap_used)]

mod connecting;
mod consuming;
mod deadlines;
mod faults;
mod fixtures;
mod host;
mod interop;
mod lists;
mod parking;
#[path = "../support/proxy.rs"]
mod proxy;
mod replication;
mod routing;
mod sending;
#[path = "../support/mod.rs"]
mod support;
mod turns;
