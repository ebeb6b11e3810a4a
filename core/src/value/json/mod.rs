//! JSON as Python and PHP read and write it.

mod buffer;
mod document;
mod kombu;
mod read;
mod short;
mod write;

pub(crate) use buffer::Buffer;
pub(crate) use document::Bookmark;
pub use document::{Document, Node};
pub use write::{Writer, write_string};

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

/// The length of the run of bytes at the start of `bytes` that a JSON string holds as they are.
#[cfg_attr(not(debug_assertions), inline(always))]
fn plain_run(bytes: &[u8]) -> usize {
    const ONES: u64 = u64::MAX / 255;
    let is_special = |byte: u8| (byte < 0x20) | (byte == b'"') | (byte == b'\\');
    let mut at = 0;
    while let Some(word) = bytes[at..].first_chunk::<8>() {
        let word = u64::from_le_bytes(*word);
        let below = |word: u64, bound: u64| word.wrapping_sub(ONES * bound) & !word;
        let hits = (below(word, 0x20) | below(word ^ (ONES * 0x22), 1) | below(word ^ (ONES * 0x5c), 1)) & (ONES << 7);
        if hits != 0 {
            return at + hits.trailing_zeros() as usize / 8;
        }
        at += 8;
        // A run this long is prose or base64. The fold has no branches, so it compiles to vector instructions.
        while at >= 32
            && bytes[at..]
                .first_chunk::<32>()
                .is_some_and(|block| !block.iter().fold(false, |any, b| any | is_special(*b)))
        {
            at += 32;
        }
    }
    at + bytes[at..].iter().position(|byte| is_special(*byte)).unwrap_or(bytes.len() - at)
}
