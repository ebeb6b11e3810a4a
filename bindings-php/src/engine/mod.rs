//! What the API needs from PHP's engine and ext-php-rs lacks: union types, readonly properties and sensitive
//! parameters, and calls that survive a fatal error without leaking.

mod call;
mod class;
mod guard;
pub mod members;
mod object;
mod register;
pub mod sys;

pub use call::{Call, dispatch};
pub(crate) use class::method;
pub use class::{Class, Kind, Literal, Method, Type, Variable};
pub use guard::{Function, call_function, guard, run_interrupts};
pub use object::Object;
