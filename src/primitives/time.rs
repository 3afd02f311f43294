//! Dates and times. They are ISO 8601 strings in UTC, which sort and compare as text.

use std::cell::Cell;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::{Args, Group, pure};

pub const GROUP: Group = Group {
    topic: "time",
    title: "Dates",
    in_eval: true,
    primitives: &[
        pure(
            "(nlk:now)",
            "The time, as `2026-01-31T09:30:00Z`. In eval it stands still for each form.",
            |_| Ok(written(now()).into()),
        ),
        pure("(nlk:today)", "The day in UTC, as `2026-01-31`.", |_| {
            Ok(now().strftime("%F").to_string().into())
        }),
        pure(
            "(nlk:time text)",
            "A day or a timestamp as nlk:now writes it, or #f if it is neither.",
            |args| Ok(parse(args.text(0)?).map(written).into()),
        ),
        pure(
            "(nlk:add-days time days)",
            "The day or the time that many days later, or earlier if negative.",
            |args| {
                let later = time(args, 0)?
                    .checked_add(SignedDuration::from_secs(args.integer(1)?.saturating_mul(86_400)));
                let later = later.map_err(|_| "that is beyond the calendar")?;
                let is_day = args
                    .text(0)?
                    .parse::<Date>()
                    .is_ok_and(|day| Ok(day.to_string().as_str()) == args.text(0));
                Ok(if is_day { later.strftime("%F").to_string() } else { written(later) }.into())
            },
        ),
        pure(
            "(nlk:add-seconds time seconds)",
            "The time that many seconds later, or earlier if negative.",
            |args| {
                let later = time(args, 0)?.checked_add(SignedDuration::from_secs(args.integer(1)?));
                Ok(written(later.map_err(|_| "that is beyond the calendar")?).into())
            },
        ),
        pure("(nlk:seconds time)", "The time as seconds since 1970.", |args| {
            Ok(time(args, 0)?.as_second().into())
        }),
    ],
};

thread_local! {
    static FROZEN: Cell<Option<Timestamp>> = const { Cell::new(None) };
}

/// Stops this thread's clock at the present, so that all of a form sees one time.
pub fn freeze_clock() {
    FROZEN.set(Some(Timestamp::now()));
}

fn now() -> Timestamp {
    FROZEN.get().unwrap_or_else(Timestamp::now)
}

fn written(time: Timestamp) -> String {
    format!("{time:.0}")
}

/// A time without an offset is taken as UTC, and a day as its start. One with only a zone's name is refused,
/// since no zones are known here.
fn parse(text: &str) -> Option<Timestamp> {
    let civil = || text.parse::<DateTime>().ok().filter(|_| !text.contains('['));
    text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(civil()?).ok())
}

pub fn time(args: &Args, index: usize) -> Result<Timestamp, String> {
    args.get(index, "a day or a timestamp", |value| parse(value.as_str()?))
}
