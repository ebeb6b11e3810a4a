//! The values that a task or job can carry, and their encodings.
//!
//! A binding lends its own data as a [`Source`]; [`copy`] checks it and streams it to a [`Sink`], with no tree in
//! between. [`Value`] is the owned form, for small things such as options and headers.

pub mod base64;
mod iso;
pub mod json;
mod limits;
pub mod number;
pub mod options;
pub mod php;
mod scalar;
mod stream;
pub mod time;
mod tree;

pub use iso::Iso;
pub use limits::Limits;
pub use scalar::{Scalar, Spelling};
pub(crate) use stream::utf8;
pub use stream::{Key, ObjectKind, Sink, Source, View, ascii, copy, fields, text};
pub use tree::{Builder, Value};
pub use uuid::Uuid;
