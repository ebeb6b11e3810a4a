//! The format of PHP's `serialize`, in which Laravel stores an ordinary job class.

mod read;
mod write;

pub use read::{Instance, read};
pub use write::Writer;
