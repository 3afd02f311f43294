//! Time as both services keep it: whole seconds since 1970, in UTC.

use jiff::Timestamp;

pub(super) const HOUR: i64 = 3600;
pub(super) const DAY: i64 = 24 * HOUR;

pub(super) fn now() -> i64 {
    Timestamp::now().as_second()
}

/// As `2026-03-01T09:30:00Z`.
pub(super) fn stamp(time: i64) -> String {
    Timestamp::from_second(time).unwrap_or(Timestamp::MAX).to_string()
}

/// As `2026-03-01`.
pub(super) fn day(time: i64) -> String {
    stamp(time)[..10].to_owned()
}

/// The start of a day written as `2026-03-01`.
pub(super) fn parse_day(text: &str) -> Option<i64> {
    let start = format!("{text}T00:00:00Z").parse::<Timestamp>().ok()?;
    (text.len() == 10).then(|| start.as_second())
}

/// A day, or a timestamp with or without an offset.
pub(super) fn parse(text: &str) -> Option<i64> {
    parse_day(text).or_else(|| {
        let time = text.parse::<Timestamp>().or_else(|_| format!("{text}Z").parse());
        time.ok().map(Timestamp::as_second)
    })
}
