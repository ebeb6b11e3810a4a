//! The pure codecs, with Python as the judge of JSON.
#![allow(clippy::unwrap_used)]

mod json;
mod stencils;
#[path = "../support/mod.rs"]
mod support;
mod values;
mod vectors;
