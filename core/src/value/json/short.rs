//! The quick way to write a short string that needs no escape, which most keys and many values are.

use std::mem::MaybeUninit;

/// A code unit of UTF-8 or UTF-16.
pub(super) trait Unit: Copy {
    /// Whether a JSON string holds it as the one byte [`Self::byte`].
    fn is_plain(self) -> bool;
    fn byte(self) -> u8;
}

impl Unit for u8 {
    #[inline]
    fn is_plain(self) -> bool {
        (self >= 0x20) & (self != b'"') & (self != b'\\')
    }

    #[inline]
    fn byte(self) -> u8 {
        self
    }
}

impl Unit for u16 {
    #[inline]
    fn is_plain(self) -> bool {
        (self.wrapping_sub(0x20) < 0x60) & (self != u16::from(b'"')) & (self != u16::from(b'\\'))
    }

    #[inline]
    fn byte(self) -> u8 {
        self as u8
    }
}

/// Appends `text` in quotes and returns true, unless it is long or not plain.
/// A few blocks that overlap cover any length, with no loop and no call to `memcpy`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn write<U: Unit>(text: &[U], out: &mut Vec<u8>) -> bool {
    const LONGEST: usize = 48;
    let len = text.len();
    out.reserve(LONGEST + 2);
    let room = &mut out.spare_capacity_mut()[..LONGEST + 2];
    let to = &mut room[1..];
    let is_plain = match len {
        0 => true,
        1..4 => block::<U, 1>(text, to, 0) & block::<U, 1>(text, to, len / 2) & block::<U, 1>(text, to, len - 1),
        4..8 => block::<U, 4>(text, to, 0) & block::<U, 4>(text, to, len - 4),
        8..16 => block::<U, 8>(text, to, 0) & block::<U, 8>(text, to, len - 8),
        16..=LONGEST => {
            block::<U, 16>(text, to, 0) & block::<U, 16>(text, to, len / 2 - 8) & block::<U, 16>(text, to, len - 16)
        }
        _ => false,
    };
    if is_plain {
        room[0].write(b'"');
        room[len + 1].write(b'"');
        // SAFETY: the blocks wrote the `len` bytes between the two quotes.
        unsafe { out.set_len(out.len() + len + 2) };
    }
    is_plain
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn block<U: Unit, const N: usize>(text: &[U], to: &mut [MaybeUninit<u8>], at: usize) -> bool {
    let units: [U; N] = text[at..at + N].try_into().expect("the range has N units");
    let (to, mut is_plain) = (&mut to[at..at + N], true);
    for index in 0..N {
        to[index].write(units[index].byte());
        is_plain &= units[index].is_plain();
    }
    is_plain
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_length_is_copied_whole_and_any_special_unit_is_noticed() {
        for len in 0..=48 {
            let plain: Vec<u16> = (0..len).map(|index| 0x23 + index).collect();
            let mut out = b"[".to_vec();
            assert!(super::write(&plain, &mut out));
            assert_eq!(out, format!("[\"{}\"", String::from_utf16(&plain).unwrap()).as_bytes());
            for (at, special) in (0..plain.len()).flat_map(|at| [0x1f, 0x22, 0x5c, 0x80, 0x141].map(|unit| (at, unit)))
            {
                let (mut text, mut out) = (plain.clone(), Vec::new());
                text[at] = special;
                assert!(!super::write(&text, &mut out) && out.is_empty());
            }
        }
    }
}
