//! Writes numbers where they belong. Formatting one aside and copying it costs nearly twice as much.

use lexical_write_integer::ToLexical;

#[inline]
pub(super) fn integer(int: i64, out: &mut Vec<u8>) {
    const LONGEST: usize = "-9223372036854775808".len();
    let start = out.len();
    out.extend_from_slice(&[0; LONGEST]);
    let len = int.to_lexical(&mut out[start..]).len();
    out.truncate(start + len);
}

/// Appends the shortest text that reads back as the finite `float`.
#[inline]
pub(super) fn float(float: f64, out: &mut Vec<u8>) {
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
