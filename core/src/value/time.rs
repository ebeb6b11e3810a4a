//! Dates and times, cut to microseconds.

use std::fmt;
use std::ops::Range;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::{Iso, Scalar};
use crate::{Error, Result};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const MICROS_A_SECOND: i64 = 1_000_000;
/// What a [`DateTime`] can hold, the years -9999 to 9999, in seconds from the epoch.
const LOCAL_SECONDS: Range<i64> = -377_705_116_800..253_402_300_800;

/// A point in time, to the microsecond, with the offset from UTC that it was given in.
// Not a `jiff::Timestamp`, which stops short of the common "never" value 9999-12-31T23:59:59Z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instant {
    unix_micros: i64,
    offset_seconds: i32,
}

impl Instant {
    /// The system clock's time, in UTC.
    pub fn now() -> Self {
        let since_epoch = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Self { unix_micros: 0, offset_seconds: 0 }.after(since_epoch).expect("the clock is set before the year 10000")
    }

    /// The instant `seconds` and `nanos` after the Unix epoch, shown at `offset_seconds` east of UTC.
    pub fn from_unix(seconds: i64, nanos: u32, offset_seconds: i32) -> Result<Self> {
        if offset_seconds.unsigned_abs() >= 86_400 {
            return Err(Error::input("the offset from UTC must be under 24 hours"));
        }
        let micros = i64::from(nanos / 1000);
        if !LOCAL_SECONDS.contains(&seconds.saturating_add(i64::from(offset_seconds) + micros / MICROS_A_SECOND)) {
            return Err(out_of_range());
        }
        Ok(Self { unix_micros: seconds * MICROS_A_SECOND + micros, offset_seconds })
    }

    /// The instant at which clocks at `offset_seconds` east of UTC show `local`.
    pub fn from_local(local: DateTime, offset_seconds: i32) -> Result<Self> {
        let local_seconds = local.duration_since(EPOCH).as_nanos().div_euclid(1_000_000_000) as i64;
        let seconds = local_seconds - i64::from(offset_seconds);
        Self::from_unix(seconds, local.subsec_nanosecond().unsigned_abs(), offset_seconds)
    }

    /// The instant `delay` later, in UTC.
    pub fn after(self, delay: Duration) -> Result<Self> {
        let micros = i64::try_from(delay.as_micros()).unwrap_or(i64::MAX).saturating_add(self.unix_micros());
        Self::from_unix(micros.div_euclid(MICROS_A_SECOND), micros.rem_euclid(MICROS_A_SECOND) as u32 * 1000, 0)
    }

    /// The time from `earlier` to this instant, or zero when that is not earlier.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_micros((self.unix_micros() - earlier.unix_micros()).try_into().unwrap_or(0))
    }

    /// Microseconds since the Unix epoch.
    pub fn unix_micros(self) -> i64 {
        self.unix_micros
    }

    /// Whole seconds since the Unix epoch, rounded down.
    pub fn unix_seconds(self) -> i64 {
        self.unix_micros().div_euclid(MICROS_A_SECOND)
    }

    /// What clocks at the offset show.
    pub fn local(self) -> DateTime {
        let micros = self.unix_micros + i64::from(self.offset_seconds) * MICROS_A_SECOND;
        // A timestamp converts faster than a duration is added, but lacks the first and last days.
        match Timestamp::from_microsecond(micros) {
            Ok(timestamp) => Offset::UTC.to_datetime(timestamp),
            Err(_) => EPOCH + SignedDuration::from_micros(micros),
        }
    }

    /// Seconds east of UTC.
    pub fn offset_seconds(self) -> i32 {
        self.offset_seconds
    }

    /// Whether its local year is one that Python has, which is from 1 on.
    pub(super) fn check_year(self) -> Result<()> {
        const YEAR_1: i64 = -62_135_596_800;
        if self.unix_seconds() + i64::from(self.offset_seconds) < YEAR_1 { Err(out_of_range()) } else { Ok(()) }
    }
}

impl fmt::Display for Instant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Iso::instant(*self))
    }
}

fn out_of_range() -> Error {
    Error::input("the year must be from 1 to 9999")
}

pub(super) fn check_year(date: Date) -> Result<()> {
    if date.year() < 1 { Err(out_of_range()) } else { Ok(()) }
}

/// The date that is `days` after 1970-01-01.
pub fn date_from_epoch_days(days: i64) -> Result<Date> {
    Ok(Instant::from_unix(days.saturating_mul(86_400), 0, 0)?.local().date())
}

/// The time of day that is `nanos` after midnight.
pub fn time_from_nanos(nanos: i64) -> Result<Time> {
    Time::MIN.checked_add(SignedDuration::from_micros(nanos / 1000)).map_err(|_| Error::input("not a time of day"))
}

/// Reads ISO 8601 text as a [`Scalar::Instant`] when it has an offset, and as a [`Scalar::DateTime`] when it has none.
pub fn parse_date_time(text: &str) -> Result<Scalar<'static>> {
    let pieces = Pieces::parse(text).map_err(|_| Error::input("not an ISO 8601 time, such as 2030-01-02T03:04:05Z"))?;
    let local = pieces.date().to_datetime(pieces.time().unwrap_or(Time::MIN));
    check_year(local.date())?;
    Ok(match pieces.to_numeric_offset() {
        Some(offset) => Scalar::Instant(Instant::from_local(local, offset.seconds())?),
        None => Scalar::DateTime(local),
    })
}
