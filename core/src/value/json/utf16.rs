//! Turns UTF-16 into a JSON string in UTF-8, checking, converting and escaping in one pass on the processor's vectors.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x16, u16x16};

use super::string::SHORT_ESCAPES;

const BLOCK: usize = 16;
/// A block gives up to three bytes a unit, and its last store writes four more.
type Room = [u8; 4 * BLOCK];

/// Appends `text` in quotes and returns true, unless it has half of a surrogate pair or a control character with no
/// short escape.
pub(super) fn write(text: &[u16], out: &mut Vec<u8>) -> bool {
    write_on(Level::new(), text, out)
}

#[inline(never)]
fn write_on(level: Level, text: &[u16], out: &mut Vec<u8>) -> bool {
    dispatch!(level, simd => write_blocks(simd, text, out))
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn write_blocks<S: Simd>(simd: S, text: &[u16], out: &mut Vec<u8>) -> bool {
    let (start, (blocks, rest)) = (out.len(), text.as_chunks());
    let mut padded = [u16::from(b' '); BLOCK];
    padded[..rest.len()].copy_from_slice(rest);
    out.push(b'"');
    let (mut end, mut earlier) = (out.len(), u16x16::splat(simd, 0));
    for index in 0..=blocks.len() {
        if out.len() < end + size_of::<Room>() {
            out.resize(end + (3 * BLOCK * (blocks.len() - index)).min(4096) + size_of::<Room>(), 0);
        }
        let units = u16x16::load_array_ref(simd, blocks.get(index).unwrap_or(&padded));
        let before = std::mem::replace(&mut earlier, units).slide::<{ BLOCK - 1 }>(units);
        let Some(len) = convert(units, before, out[end..].first_chunk_mut().expect("room was made")) else {
            out.truncate(start);
            return false;
        };
        end += len;
    }
    out.truncate(end - (BLOCK - rest.len()));
    out.push(b'"');
    true
}

/// Writes one block, and gives its length. `before` has the unit before each of `units`.
#[cfg_attr(not(debug_assertions), inline(always))]
fn convert<S: Simd>(units: u16x16<S>, before: u16x16<S>, room: &mut Room) -> Option<usize> {
    let simd = units.simd;
    let (is_ascii, follows_high) = (units.simd_lt(0x80), (before & 0xfc00).simd_eq(0xd800));
    let is_escaped = units.simd_lt(0x20) | units.simd_eq(u16::from(b'"')) | units.simd_eq(u16::from(b'\\'));
    let is_plain = is_ascii & !is_escaped;
    if (is_plain & !follows_high).all_true() {
        let (low, high) = units.split();
        low.narrow(high).store_slice(&mut room[..BLOCK]);
        return Some(BLOCK);
    }
    let mut letter = units;
    for (control, name) in SHORT_ESCAPES {
        letter = units.simd_eq(u16::from(control)).select(u16x16::splat(simd, name.into()), letter);
    }
    let (is_high, is_low) = ((units & 0xfc00).simd_eq(0xd800), (units & 0xfc00).simd_eq(0xdc00));
    if (letter.simd_lt(0x20) | (is_low ^ follows_high)).any_true() {
        return None;
    }
    let (is_small, last, above, plane) =
        (units.simd_lt(0x800), units & 0x3f | 0x80, units >> 6, (units & 0x3ff) + 0x40);
    let mut pair = is_small.select(above | 0xc0 | last << 8, units >> 12 | (above & 0x3f) << 8 | 0x80e0);
    pair = is_escaped.select(letter << 8 | u16::from(b'\\'), is_ascii.select(units, pair));
    // Each half of a surrogate pair gives two of its four bytes.
    pair = is_high.select(plane >> 8 | (plane >> 2 & 0x3f) << 8 | 0x80f0, pair);
    pair = is_low.select((before & 3) << 4 | above & 0xf | 0x80 | last << 8, pair);

    let (has_second, has_third) = (!is_plain.to_bitmask(), !(is_small | is_high | is_low).to_bitmask());
    let ((first, second), (third, fourth)) = (pair.zip_low(last).split(), pair.zip_high(last).split());
    let mut len = 0;
    for (index, lanes) in [first, second, third, fourth].into_iter().enumerate() {
        let lengths = (has_second >> (4 * index) & 15 | (has_third >> (4 * index) & 15) << 4) as usize;
        let lanes: u8x16<S> = lanes.bitcast();
        lanes.swizzle_dyn(u8x16::load_array_ref(simd, &SQUEEZES[lengths])).store_slice(&mut room[len..][..16]);
        len += 4 + lengths.count_ones() as usize;
    }
    Some(len)
}

/// Where the bytes of four units are among their lanes of four, by which have a second byte and which a third.
static SQUEEZES: [[u8; 16]; 256] = {
    let (mut table, mut lengths) = ([[0; 16]; 256], 0);
    while lengths < 256 {
        let (mut from, mut to) = (0, 0);
        while from < 16 {
            let (lane, byte) = (from / 4, from % 4);
            if byte == 0 || lengths >> (4 * (byte - 1) + lane) & 1 == 1 {
                table[lengths][to] = from as u8;
                to += 1;
            }
            from += 1;
        }
        lengths += 1;
    }
    table
};

#[cfg(test)]
mod tests {
    use fearless_simd::Level;

    fn levels() -> Vec<Level> {
        let mut levels = vec![Level::new(), Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(
            [Level::new().as_avx2().map(Level::Avx2), Level::new().as_sse4_2().map(Level::Sse4_2)]
                .into_iter()
                .flatten(),
        );
        levels
    }

    fn written(level: Level, units: &[u16]) -> Option<String> {
        let mut out = b"[".to_vec();
        let is_written = super::write_on(level, units, &mut out);
        assert!(is_written || out == b"[");
        is_written.then(|| String::from_utf8(out.split_off(1)).unwrap())
    }

    #[test]
    fn every_character_is_written_as_serde_json_writes_it() {
        let characters = (' '..='\u{ffff}').chain(('\u{10000}'..=char::MAX).step_by(127)).chain([char::MAX]);
        let mixed = ["a", "\"", "é", "\n", "中", "\\", "🎉", "\r", "\t", ""];
        let text: String = characters.zip(mixed.iter().cycle()).map(|(own, other)| format!("{own}{other}")).collect();
        let (units, expected) = (Vec::from_iter(text.encode_utf16()), serde_json::to_string(&text).ok());
        assert!(levels().into_iter().all(|level| written(level, &units) == expected));
    }

    #[test]
    fn what_it_cannot_write_is_noticed_at_any_place() {
        for (level, len) in levels().into_iter().flat_map(|level| [1, 15, 16, 17, 32, 33].map(|len| (level, len))) {
            for (at, unit) in (0..len).flat_map(|at| [0, 0x1f, 0xd83c, 0xdf89].map(|unit| (at, unit))) {
                let mut units = vec![0x61; len];
                units[at] = unit;
                assert_eq!(written(level, &units), None);
            }
        }
    }
}
