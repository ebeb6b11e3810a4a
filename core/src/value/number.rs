//! Integers and decimals that are carried as digits.

use std::borrow::Cow;

use super::Scalar;
use crate::{Error, Result};

/// Python refuses to read an integer with more digits than this.
pub const MOST_DIGITS: usize = 4300;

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
pub(crate) struct Parts {
    pub sign: &'static str,
    pub digits: String,
    pub scale: i64,
}

pub(crate) fn decimal_parts(text: &str) -> Option<Parts> {
    let (sign, unsigned) = split_sign(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = format!("{whole}{fraction}");
    let scale = fraction.len() as i64 - i64::from(exponent.parse::<i32>().ok()?);
    (!digits.is_empty() && all_digits(&digits)).then_some(Parts { sign, digits, scale })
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
    let Some(Parts { sign, digits, scale }) = decimal_parts(text).filter(|_| text.contains(['e', 'E'])) else {
        return Ok(text.into());
    };
    let places = scale.unsigned_abs() as usize;
    if places > digits.len() + MOST_DIGITS {
        return Err(Error::input("the decimal's exponent is too large to write out in digits; send it as text"));
    }
    let padded =
        if scale > 0 { format!("{digits:0>width$}", width = places + 1) } else { digits + &"0".repeat(places) };
    let (whole, fraction) = padded.split_at(padded.len() - if scale > 0 { places } else { 0 });
    let whole = Some(whole.trim_start_matches('0')).filter(|whole| !whole.is_empty()).unwrap_or("0");
    Ok(format!("{sign}{whole}{}{fraction}", if fraction.is_empty() { "" } else { "." }).into())
}
