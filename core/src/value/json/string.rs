//! Writes UTF-8 as a JSON string.

use super::{BLOCK, short, specials};

/// Appends `text` as a JSON string. Text outside ASCII stays UTF-8.
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn write_string(text: &str, out: &mut Vec<u8>) {
    if !short::write(text.as_bytes(), out) {
        write_any(text.as_bytes(), out);
    }
}

/// Copies a whole block at a time, and takes back what comes after a byte that needs an escape.
#[inline(never)]
fn write_any(text: &[u8], out: &mut Vec<u8>) {
    out.reserve(text.len() + 2 * BLOCK);
    out.push(b'"');
    let rest = write_blocks(text, out);
    if let Some(last) = text.last_chunk::<BLOCK>().filter(|last| specials(**last) == 0) {
        // The part of the last block that is already written had no escapes, so it can be written again.
        out.truncate(out.len() + rest.len() - BLOCK);
        out.extend_from_slice(last);
        return out.push(b'"');
    }
    let mut padded = [b' '; 2 * BLOCK];
    padded[..rest.len()].copy_from_slice(rest);
    let padding_written = BLOCK - write_blocks(&padded[..rest.len() + BLOCK], out).len();
    out.truncate(out.len() - padding_written);
    out.push(b'"');
}

/// Gives what is left, which is less than a block.
#[cfg_attr(not(debug_assertions), inline(always))]
fn write_blocks<'t>(mut text: &'t [u8], out: &mut Vec<u8>) -> &'t [u8] {
    while let Some((block, after)) = text.split_first_chunk::<BLOCK>() {
        let (start, mut hits) = (out.len(), specials(*block));
        out.extend_from_slice(block);
        if hits == 0 {
            text = after;
            continue;
        }
        // One look serves for all of a block's escapes, as long as a whole block can be copied after each.
        let (mut plain_from, mut written_from) = (0, start);
        loop {
            let at = hits.trailing_zeros() as usize;
            out.truncate(written_from + at - plain_from);
            escape(text[at], out);
            (plain_from, written_from, hits) = (at + 1, out.len(), hits & (hits - 1));
            match text[plain_from..].first_chunk::<BLOCK>() {
                Some(block) if hits != 0 => out.extend_from_slice(block),
                _ => break,
            }
        }
        text = &text[plain_from..];
    }
    text
}

/// The control characters that have an escape of one letter in what we write.
pub(super) const SHORT_ESCAPES: [(u8, u8); 3] = [(b'\n', b'n'), (b'\r', b'r'), (b'\t', b't')];

#[cfg_attr(not(debug_assertions), inline(always))]
fn escape(byte: u8, out: &mut Vec<u8>) {
    if byte < 0x20 { escape_control(byte, out) } else { out.extend_from_slice(&[b'\\', byte]) }
}

#[inline(never)]
fn escape_control(byte: u8, out: &mut Vec<u8>) {
    match SHORT_ESCAPES.iter().find(|(control, _)| *control == byte).map_or(byte, |(_, letter)| *letter) {
        control @ ..0x20 => {
            let low = b"0123456789abcdef"[usize::from(control & 15)];
            out.extend_from_slice(&[b'\\', b'u', b'0', b'0', b'0' + (control >> 4), low]);
        }
        letter => out.extend_from_slice(&[b'\\', letter]),
    }
}
