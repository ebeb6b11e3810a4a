//! A type for each class in the stubs, with a function for each method. The stubs document them.

mod descriptions;
mod encoders;
mod envelope;
mod values;

pub use descriptions::{Canvas, Job};
pub use encoders::{CeleryEncoder, LaravelEncoder, Plan};
pub use envelope::Envelope;
pub use values::TypedValue;
