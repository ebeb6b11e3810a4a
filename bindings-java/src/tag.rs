//! What a value is, in requests and replies. `Tag.java` has the same numbers.
//!
//! A request is 16-bit units: each value is its tag, its size in two units, and that many more, low unit first.
//! A reply is bytes: each value is its tag and then its little-endian fields, with a length before text, bytes, a list or a
//! map. In both, a list or map starts with its count, and a map alternates keys and values. A request's key may be a [`NAME`].

pub const NULL: u8 = 0;
pub const FALSE: u8 = 1;
pub const TRUE: u8 = 2;
pub const INT: u8 = 3;
pub const FLOAT: u8 = 4;
pub const TEXT: u8 = 5;
pub const LIST: u8 = 6;
pub const MAP: u8 = 7;
pub const BIG_INT: u8 = 8;
pub const DECIMAL: u8 = 9;
pub const INSTANT: u8 = 10;
pub const DATE: u8 = 11;
pub const TIME: u8 = 12;
pub const DATE_TIME: u8 = 13;
pub const UUID: u8 = 14;
pub const BYTES: u8 = 15;
pub const PHP_ENUM: u8 = 16;
pub const PHP_MODEL: u8 = 17;
pub const PHP_COLLECTION: u8 = 18;
/// A value that has no form, with the reason; as a key, with the name of its class as bytes.
pub const REFUSED: u8 = 19;
/// Where Java stopped following a value.
pub const TOO_DEEP: u8 = 20;
/// In place of a request that outgrew the client's limit, with that limit.
pub const TOO_LARGE: u8 = 21;
/// In a reply: the next value is an error.
pub const ERROR: u8 = 22;
/// In place of a request that was spilled to native memory, with the id of that.
pub const SPILLED: u8 = 23;
/// In a reply: the body that the call returned as its array.
pub const BODY_APART: u8 = 24;
/// In a request: an integer of 32 bits, which stands in place of the size.
pub const SMALL_INT: u8 = 25;
/// In a request: added to the slot of a key that was learned, it stands for that key, in one unit.
pub const NAME: u16 = 0x8000;
