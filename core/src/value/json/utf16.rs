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

/// The units that fill no block go first, padded with spaces. A whole block can then be loaded for them too.
#[cfg_attr(not(debug_assertions), inline(always))]
fn write_blocks<S: Simd>(simd: S, text: &[u16], out: &mut Vec<u8>) -> bool {
    const PLACES: [u16; BLOCK] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
    let (start, (odd, blocks)) = (out.len(), text.as_rchunks::<BLOCK>());
    let mut short = [0; BLOCK];
    let first = text.first_chunk().unwrap_or_else(|| {
        short[..text.len()].copy_from_slice(text);
        &short
    });
    let is_odd = u16x16::load_array_ref(simd, &PLACES).simd_lt(odd.len() as u16);
    let space = u16x16::splat(simd, b' '.into());
    let mut units = is_odd.select(u16x16::load_array_ref(simd, first), space);
    let mut before = is_odd.select(space.slide::<{ BLOCK - 1 }>(units), space);
    let (mut end, mut padding, mut blocks) = (start + 1, BLOCK - odd.len(), blocks.iter());
    let mut earlier = u16x16::splat(simd, odd.last().copied().unwrap_or_default());
    out.push(b'"');
    loop {
        if out.len() < end + size_of::<Room>() {
            out.extend_from_slice(&[0; 2 * size_of::<Room>()]);
        }
        let Some(len) = convert(units, before, out[end..].first_chunk_mut().expect("room was made")) else { break };
        end += len - std::mem::take(&mut padding);
        match blocks.next() {
            Some(block) => units = u16x16::load_array_ref(simd, block),
            None if text.last().is_some_and(|last| last & 0xfc00 == 0xd800) => break,
            None => {
                out.truncate(end);
                out.push(b'"');
                return true;
            }
        }
        before = std::mem::replace(&mut earlier, units).slide::<{ BLOCK - 1 }>(units);
    }
    out.truncate(start);
    false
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
    fn a_surrogate_pair_may_lie_anywhere() {
        for (level, len) in levels().into_iter().flat_map(|level| (0..50).map(move |len| (level, len))) {
            for at in 0..=len {
                let text = format!("{}🎉{}", "a".repeat(at), "é".repeat(len - at));
                assert_eq!(written(level, &Vec::from_iter(text.encode_utf16())), Some(format!("\"{text}\"")));
            }
        }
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
