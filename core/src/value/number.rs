//! Numbers that are written as digits.

use std::borrow::Cow;

use super::Scalar;
use crate::{Error, Result};

/// Python refuses to read an integer with more digits than this.
pub const MOST_DIGITS: usize = 4300;

/// All that fit 64 bits.
pub(super) const POWERS_OF_TEN: [u64; 20] = {
    let (mut powers, mut at) = ([1; 20], 1);
    while at < powers.len() {
        powers[at] = powers[at - 1] * 10;
        at += 1;
    }
    powers
};

/// How many digits `bytes` starts with, if any, and their value. No branch depends on how many they are.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn leading_digits(bytes: [u8; 8]) -> Option<(usize, u64)> {
    const ONES: u64 = u64::MAX / 255;
    let values = u64::from_le_bytes(bytes) ^ (ONES * 0x30);
    let over_nine = (values.wrapping_add(ONES * (0x7f - 9)) | values) & (ONES * 0x80);
    let count = over_nine.trailing_zeros() / 8;
    let digits = values.checked_shl(64 - count * 8)?;
    // Each step joins neighbours: digits into pairs, pairs into fours, and those into the whole.
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some((count as usize, fours.wrapping_mul(10_000 << 32 | 1) >> 32))
}

/// The double nearest to `digits × 10^-places`, for under 19 places.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn nearest_double(digits: u64, places: usize) -> f64 {
    let power = POWERS_OF_TEN[places];
    if digits < 1 << f64::MANTISSA_DIGITS {
        // Both operands are exact as doubles, so the one division rounds correctly.
        return digits as i64 as f64 / power as i64 as f64;
    }
    // A quotient of 62 or 63 bits, whose last says whether anything remains, rounds as the exact one does.
    let shift = 62 + digits.leading_zeros() - power.leading_zeros();
    let (dividend, power) = (u128::from(digits) << shift, u128::from(power));
    let quotient = dividend / power;
    let marked = quotient as i64 | i64::from(quotient * power != dividend);
    marked as f64 * f64::from_bits(u64::from(1023 - shift) << 52)
}

fn split_sign(text: &str) -> (&'static str, &str) {
    match text.strip_prefix('-') {
        Some(rest) => ("-", rest),
        None => ("", text.strip_prefix('+').unwrap_or(text)),
    }
}

fn all_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Reads a decimal integer of any size, as [`Scalar::Int`] when it fits.
pub fn integer(text: &str) -> Result<Scalar<'static>> {
    if let Ok(int) = text.parse() {
        return Ok(Scalar::Int(int));
    }
    let (sign, digits) = split_sign(text);
    if digits.is_empty() || !all_digits(digits) {
        return Err(Error::input("not an integer; write decimal digits with an optional sign"));
    }
    Ok(Scalar::BigInt(format!("{sign}{}", digits.trim_start_matches('0')).into()))
}

/// A finite decimal: `sign digits × 10^-scale`.
pub(crate) struct Parts<'a> {
    pub sign: &'static str,
    /// The digits before the point, and those after it.
    pub digits: [&'a str; 2],
    pub scale: i64,
}

pub(crate) fn decimal_parts(text: &str) -> Option<Parts<'_>> {
    fn leading(text: &str) -> (&str, &str) {
        text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
    }
    let (sign, unsigned) = split_sign(text);
    let (whole, rest) = leading(unsigned);
    let (fraction, rest) = rest.strip_prefix('.').map_or(("", rest), leading);
    let exponent: i32 = if rest.is_empty() { 0 } else { rest.strip_prefix(['e', 'E'])?.parse().ok()? };
    let scale = fraction.len() as i64 - i64::from(exponent);
    (whole.len() + fraction.len() > 0).then_some(Parts { sign, digits: [whole, fraction], scale })
}

/// Checks that Python's `Decimal` reads `text`, which may also be `NaN` or `Infinity`.
pub fn check_decimal(text: &str) -> Result<()> {
    // Reading digits takes Java quadratic time.
    if text.len() > MOST_DIGITS {
        return Err(Error::input(format!("a decimal can have {MOST_DIGITS} characters; send it as text")));
    }
    if decimal_parts(text).is_some() || matches!(split_sign(text).1, "NaN" | "sNaN" | "Infinity") {
        return Ok(());
    }
    Err(Error::input("not a decimal number; write digits with an optional sign, point and exponent"))
}

/// The same decimal without an exponent, which PHP's bcmath does not read.
pub fn plain_decimal(text: &str) -> Result<Cow<'_, str>> {
    let has_exponent = text.bytes().any(|byte| matches!(byte, b'e' | b'E'));
    let Some(Parts { sign, digits, scale }) = has_exponent.then(|| decimal_parts(text)).flatten() else {
        return Ok(text.into());
    };
    let (digits, places) = (digits.concat(), scale.unsigned_abs() as usize);
    if places > digits.len() + MOST_DIGITS {
        return Err(Error::input("the decimal's exponent is too large to write out in digits; send it as text"));
    }
    let padded =
        if scale > 0 { format!("{digits:0>width$}", width = places + 1) } else { digits + &"0".repeat(places) };
    let (whole, fraction) = padded.split_at(padded.len() - if scale > 0 { places } else { 0 });
    let whole = Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0");
    Ok(format!("{sign}{whole}{}{fraction}", if fraction.is_empty() { "" } else { "." }).into())
}
