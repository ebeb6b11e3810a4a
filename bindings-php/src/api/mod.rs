//! A type for each class in the stubs, with a function for each method. The stubs document them.

mod celery;
mod consumer;
mod descriptions;
mod driver;
mod encoders;
mod envelope;
mod laravel;
mod pending;
mod publisher;
mod results;
mod values;

pub use celery::Celery;
pub use consumer::{Consumer, Delivery, Message};
pub use descriptions::{Canvas, Job};
pub use driver::{AliasRoutes, QueueDriver, ReservedJob};
pub use encoders::{CeleryEncoder, LaravelEncoder, Plan};
pub use envelope::Envelope;
pub use laravel::Laravel;
pub use pending::{Completions, Pending};
pub use publisher::Publisher;
pub use results::{AsyncResult, Updates};
pub use values::TypedValue;
