//! Writes numbers where they belong. Formatting one aside and copying it costs nearly twice as much.

use lexical_write_integer::ToLexical;

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn integer(int: i64, out: &mut Vec<u8>) {
    let start = out.len();
    let len = match u64::try_from(int) {
        Ok(small @ ..1000) => {
            let digits @ [.., len] = &SMALL[small as usize];
            out.extend_from_slice(digits);
            usize::from(*len)
        }
        Ok(middling @ ..100_000_000) => {
            let (digits, len) = eight_digits(middling);
            out.extend_from_slice(&digits);
            len
        }
        _ => return longer(int, out),
    };
    out.truncate(start + len);
}

/// The digits of each number under 1000, and then how many they are.
static SMALL: [[u8; 4]; 1000] = {
    let (mut table, mut number) = ([[0; 4]; 1000], 0);
    while number < table.len() {
        let ([a, b, c, ..], len) = eight_digits(number as u64);
        table[number] = [a, b, c, len as u8];
        number += 1;
    }
    table
};

#[inline(never)]
fn longer(int: i64, out: &mut Vec<u8>) {
    const LONGEST: usize = "-9223372036854775808".len();
    let start = out.len();
    out.extend_from_slice(&[0; LONGEST]);
    let len = int.to_lexical(&mut out[start..]).len();
    out.truncate(start + len);
}

/// The digits of a number under 10^8, and how many they are. Lengths vary too much to predict, so it has no branch.
#[inline]
const fn eight_digits(number: u64) -> ([u8; 8], usize) {
    // What is written next waits for the length, so that is not taken from the digits.
    let (mut len, mut power) = (1, 10);
    while power < 100_000_000 {
        (len, power) = (len + (number >= power) as usize, power * 10);
    }
    // Each step splits every lane of the word in two, dividing by multiplying.
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x7f_0000_007f;
    let pairs = hundreds | (fours - hundreds * 100) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000f_000f_000f_000f;
    let digits = tens | (pairs - tens * 10) << 8;
    (((digits | u64::from_le_bytes([b'0'; 8])) >> (64 - 8 * len)).to_le_bytes(), len)
}

/// Appends the shortest text that reads back as the finite `float`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn float(float: f64, out: &mut Vec<u8>) {
    // Many floats are amounts of money. No two decimals of up to 15 digits give the same float, so these are its own.
    let cents = (float * 100.0 + 0.5) as i64;
    if !(1..10_i64.pow(15)).contains(&cents) || cents as f64 / 100.0 != float {
        return any_float(float, out);
    }
    integer(cents / 100, out);
    let [_, tenths, hundredths, _] = SMALL[100 + (cents % 100) as usize];
    let end = out.len() + 2 + usize::from(hundredths != b'0');
    out.extend_from_slice(&[b'.', tenths, hundredths]);
    out.truncate(end);
}

#[inline(never)]
fn any_float(float: f64, out: &mut Vec<u8>) {
    const { assert!(align_of::<zmij::Buffer>() == 1) };
    out.reserve(size_of::<zmij::Buffer>());
    let end = out.spare_capacity_mut().as_mut_ptr().cast::<u8>();
    // SAFETY: the buffer fits the spare capacity, and its text is brought to the start of that before it is counted.
    unsafe {
        end.cast::<zmij::Buffer>().write(zmij::Buffer::new());
        let text = (*end.cast::<zmij::Buffer>()).format_finite(float);
        let (from, len) = (text.as_ptr(), text.len());
        if from != end {
            end.copy_from(from, len);
        }
        out.set_len(out.len() + len);
    }
}
