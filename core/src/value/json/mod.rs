//! JSON as Python and PHP read and write it.

mod buffer;
mod digits;
mod document;
mod kombu;
mod name;
mod read;
mod short;
mod string;
mod utf16;
mod write;

pub(crate) use buffer::Buffer;
pub(crate) use document::Bookmark;
pub use document::{Document, Node};
pub use name::Name;
pub use string::write_string;
pub use write::Writer;

use super::{Limits, Source};
use crate::Result;

/// Whose JSON this is, which decides what becomes of the values that JSON lacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// For Celery: typed values as kombu's `__type__` maps, bare `NaN`, integers of any size.
    Kombu,
    /// For Celery tasks that expect strings: typed values are written as text.
    KombuPlain,
    /// For `json_decode`: typed values as text; bytes, huge integers and `NaN` are refused.
    Php,
    /// As [`Dialect::Php`], for data that Laravel's Redis scripts re-encode: a number they would change is refused.
    PhpThroughLua,
    /// For people and other programs: reads what Python reads, writes typed values as text, and refuses no data.
    Plain,
}

impl Dialect {
    fn is_php(self) -> bool {
        matches!(self, Self::Php | Self::PhpThroughLua)
    }

    fn is_kombu(self) -> bool {
        matches!(self, Self::Kombu | Self::KombuPlain)
    }
}

/// Encodes one value.
pub fn to_vec<'a>(source: &impl Source<'a>, dialect: Dialect, limits: &Limits) -> Result<Vec<u8>> {
    let mut writer = Writer::new(dialect, limits.max_message_bytes);
    super::copy(source, &mut writer, limits.max_depth)?;
    Ok(writer.finish())
}

/// The most bytes that [`specials`] looks at.
const BLOCK: usize = 32;

/// A bit for each of 16 or 32 bytes that a JSON string cannot hold as it is: a quote, a backslash or a control character.
#[cfg_attr(not(debug_assertions), inline(always))]
fn specials<const N: usize>(block: [u8; N]) -> u32 {
    const { assert!(N == 16 || N == BLOCK) };
    block.as_chunks().0.iter().rev().fold(0, |later, half| {
        let (bytes, all) = (wide::u8x16::new(*half), wide::u8x16::splat);
        // Flipping this bit moves the quote to just after the control characters, and keeps those among themselves.
        let flipped = bytes ^ all(2);
        later << 16 | (flipped.min(all(0x20)).simd_eq(flipped) | bytes.simd_eq(all(b'\\'))).to_bitmask()
    })
}
