//! The quick way to write a short string that needs no escape, which most keys and many values are.

use std::mem::MaybeUninit;

use wide::{i16x8, u8x16};

use super::specials;

/// A code unit of UTF-8 or UTF-16.
pub(super) trait Unit: Copy + From<u8> {
    /// A byte for each unit, and whether a JSON string holds every unit as that byte.
    fn narrow(units: [Self; 16]) -> ([u8; 16], bool);
}

impl Unit for u8 {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn narrow(units: [u8; 16]) -> ([u8; 16], bool) {
        (units, specials(units) == 0)
    }
}

impl Unit for u16 {
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn narrow(units: [u16; 16]) -> ([u8; 16], bool) {
        let [low, high]: [i16x8; 2] = wide::bytemuck::cast(units);
        // It saturates, so a unit outside ASCII gives zero or a byte with its top bit set.
        let bytes = u8x16::narrow_i16x8(low, high);
        (bytes.to_array(), specials(bytes.to_array()) | bytes.to_bitmask() == 0)
    }
}

/// Appends `text` in quotes and returns true, unless it is long or not plain.
/// A few pieces that overlap cover any length, with no loop and no call to `memcpy`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn write<U: Unit>(text: &[U], out: &mut Vec<u8>) -> bool {
    const LONGEST: usize = 48;
    let len = text.len();
    out.reserve(LONGEST + 2);
    let room = &mut out.spare_capacity_mut()[..LONGEST + 2];
    let to = &mut room[1..];
    let is_plain = if len <= 8 {
        match len {
            4.. => pieces::<U, 4, 2>(text, to, [0, len - 4]),
            1.. => pieces::<U, 1, 3>(text, to, [0, len / 2, len - 1]),
            0 => true,
        }
    } else if len <= 16 {
        pieces::<U, 8, 2>(text, to, [0, len - 8])
    } else {
        len <= LONGEST
            && pieces::<U, 16, 1>(text, to, [0])
                & pieces::<U, 16, 1>(text, to, [len / 2 - 8])
                & pieces::<U, 16, 1>(text, to, [len - 16])
    };
    if is_plain {
        room[0].write(b'"');
        room[len + 1].write(b'"');
        // SAFETY: the pieces wrote the `len` bytes between the two quotes.
        unsafe { out.set_len(out.len() + len + 2) };
    }
    is_plain
}

/// Copies `N` units from each of `starts`, through one vector.
#[cfg_attr(not(debug_assertions), inline(always))]
fn pieces<U: Unit, const N: usize, const COUNT: usize>(
    text: &[U],
    to: &mut [MaybeUninit<u8>],
    starts: [usize; COUNT],
) -> bool {
    let mut units = [U::from(b' '); 16];
    for index in 0..COUNT {
        units[index * N..][..N].copy_from_slice(&text[starts[index]..][..N]);
    }
    let (bytes, is_plain) = U::narrow(units);
    for index in 0..COUNT {
        let piece = bytes.map(MaybeUninit::new);
        to[starts[index]..][..N].copy_from_slice(&piece[index * N..][..N]);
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
            for (at, special) in
                (0..plain.len()).flat_map(|at| [0x1f, 0x22, 0x5c, 0x80, 0x141, 0x8041].map(|unit| (at, unit)))
            {
                let (mut text, mut out) = (plain.clone(), Vec::new());
                text[at] = special;
                assert!(!super::write(&text, &mut out) && out.is_empty());
            }
        }
    }
}
