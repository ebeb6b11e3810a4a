//! RabbitMQ and Redis: connect, run a plan, consume. Nothing here knows Celery or Laravel.

mod completion;
pub mod runtime;

pub use completion::{Completion, Pending};
