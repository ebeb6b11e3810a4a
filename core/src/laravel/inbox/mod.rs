//! Adopts any producer's message as a Laravel job: what it is, what it may reach, and how it is kept between attempts.

mod content;
mod envelope;
mod job;
mod policy;
mod settings;

pub use envelope::{Amendment, Original};
pub use job::Adopted;
pub use policy::{Action, Policy, QueueRules, RedisSource};
