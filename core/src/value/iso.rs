//! Dates and times, spelled as Python's `isoformat` spells them. `format!` would cost several times the rest of a value.

use std::ops::Deref;

use super::time::{Date, DateTime, Instant, Time};

/// ISO 8601 text, which needs no escaping anywhere.
#[derive(Clone, Copy)]
pub struct Iso {
    bytes: [u8; "-009999-12-31T23:59:59.999999+23:59:59".len()],
    len: usize,
}

impl Iso {
    const EMPTY: Self = Self { bytes: [0; _], len: 0 };

    /// `2030-01-02`.
    pub fn date(date: Date) -> Self {
        let mut text = Self::EMPTY;
        text.push_date(date);
        text
    }

    /// `03:04:05`, with six more digits unless they would all be zero.
    pub fn time(time: Time) -> Self {
        let mut text = Self::EMPTY;
        text.push_time(time);
        text
    }

    /// The date, a `T` and the time.
    #[inline]
    pub fn date_time(local: DateTime) -> Self {
        let mut text = Self::date(local.date());
        text.push(*b"T");
        text.push_time(local.time());
        text
    }

    /// The local date and time, and the offset.
    pub fn instant(instant: Instant) -> Self {
        let mut text = Self::date_time(instant.local());
        text.push_offset(instant.offset_seconds());
        text
    }

    /// `+02:00`, with seconds only where it has them.
    pub fn offset(seconds: i32) -> Self {
        let mut text = Self::EMPTY;
        text.push_offset(seconds);
        text
    }

    #[inline]
    fn push<const N: usize>(&mut self, ascii: [u8; N]) {
        self.bytes[self.len..][..N].copy_from_slice(&ascii);
        self.len += N;
    }

    #[inline]
    fn push_date(&mut self, date: Date) {
        if date.year() < 0 {
            self.push(*b"-00");
        }
        let year = u32::from(date.year().unsigned_abs());
        let [[c1, c2], [y1, y2], [m1, m2], [d1, d2]] =
            [year / 100, year % 100, date.month() as u32, date.day() as u32].map(two_digits);
        self.push([c1, c2, y1, y2, b'-', m1, m2, b'-', d1, d2]);
    }

    #[inline]
    fn push_time(&mut self, time: Time) {
        let [[h1, h2], [m1, m2], [s1, s2]] =
            [time.hour(), time.minute(), time.second()].map(|part| two_digits(part as u32));
        self.push([h1, h2, b':', m1, m2, b':', s1, s2]);
        let micros = time.subsec_nanosecond().unsigned_abs() / 1000;
        if micros > 0 {
            let [[a, b], [c, d], [e, f]] = [micros / 10_000, micros / 100 % 100, micros % 100].map(two_digits);
            self.push([b'.', a, b, c, d, e, f]);
        }
    }

    #[inline]
    fn push_offset(&mut self, seconds: i32) {
        let (sign, total) = (if seconds < 0 { b'-' } else { b'+' }, seconds.unsigned_abs());
        let [[h1, h2], [m1, m2], [s1, s2]] = [total / 3600, total / 60 % 60, total % 60].map(two_digits);
        self.push([sign, h1, h2, b':', m1, m2]);
        if total % 60 > 0 {
            self.push([b':', s1, s2]);
        }
    }
}

#[inline]
fn two_digits(number: u32) -> [u8; 2] {
    [b'0' + (number / 10 % 10) as u8, b'0' + (number % 10) as u8]
}

impl Deref for Iso {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        // SAFETY: only ASCII is ever pushed.
        unsafe { std::str::from_utf8_unchecked(&self.bytes[..self.len]) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_jiff_over_the_whole_range() {
        for step in 0..20_000 {
            let (seconds, nanos) = (-377_705_000_000 + step * 31_555_357, (step % 3 * step * 24_000) as u32);
            let local = Instant::from_unix(seconds, nanos, 0).unwrap().local();
            let expected = if nanos == 0 { format!("{local:.0}") } else { format!("{local:.6}") };
            assert_eq!(&*Iso::date_time(local), expected);
        }
    }

    #[test]
    fn an_offset_has_seconds_only_where_they_count() {
        let spelled = [0, 19_800, -3_600, -86_399].map(|seconds| Iso::offset(seconds).to_string());
        assert_eq!(spelled, ["+00:00", "+05:30", "-01:00", "-23:59:59"]);
    }
}
