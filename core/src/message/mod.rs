//! What brokers carry, and the plan of a send. Nothing here knows Celery or Laravel.

mod content;
mod context;
mod description;
mod plain;
mod plan;
mod properties;
pub mod table;
mod topology;

pub use bytes::Bytes;
pub use content::Message;
pub use context::{Context, Fixed};
pub use plain::{Draft, Outgoing};
pub use plan::{End, Plan, Publish, Push, Step, Transport};
pub(crate) use properties::Field;
pub use properties::{Properties, Property};
pub use topology::{Declaration, ExchangeKind, QueueSettings, Topology, WhenMissing, check_name};
