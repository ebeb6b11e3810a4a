//! The format of PHP's `serialize`, in which Laravel stores an ordinary job class.

mod read;
mod write;

pub use read::{Document, Item, Members, Node};
pub use write::{Mark, Writer};
