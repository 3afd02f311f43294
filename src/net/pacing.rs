//! What each origin's answers have said about its allowance and its clock.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use http::{HeaderMap, StatusCode, header};
use jiff::{SignedDuration, Timestamp};

/// How long to wait after a 429 that doesn't say.
const UNSTATED_WAIT: Duration = Duration::from_secs(2);
/// An allowance is counted by the minute unless its service says otherwise, by a 429.
const WINDOW: Duration = Duration::from_secs(60);
/// The slowest pace. It leaves room for the account's other users without seeming to hang.
const LONGEST_GAP: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Pacing(Mutex<HashMap<String, Origin>>);

#[derive(Default)]
struct Origin {
    blocked_until: Option<Instant>,
    /// While the allowance is low: the calls left, the gap to keep, and when the next may go.
    slowed: Option<(u64, Duration, Instant)>,
    clock_ahead: SignedDuration,
}

pub enum Wait {
    /// The service has said when it will answer again.
    Blocked(Duration),
    Slowed {
        gap: Duration,
        calls_left: u64,
    },
}

impl Pacing {
    pub fn clear(&self) {
        self.0.lock().unwrap().clear();
    }

    /// How long the next request to `origin` should wait. Its place in the queue is taken.
    pub fn turn(&self, origin: &str) -> Option<Wait> {
        let now = Instant::now();
        let mut origins = self.0.lock().unwrap();
        let origin = origins.get_mut(origin)?;
        if let Some(until) = origin.blocked_until.filter(|until| *until > now) {
            return Some(Wait::Blocked(until - now));
        }
        let (calls_left, gap, next) = origin.slowed.as_mut()?;
        let wait = next.saturating_duration_since(now).min(WINDOW);
        *next = now + wait + *gap;
        (!wait.is_zero()).then_some(Wait::Slowed { gap: wait, calls_left: *calls_left })
    }

    pub fn observe(&self, origin: String, status: StatusCode, headers: &HeaderMap, asked_at: Timestamp) {
        let now = Instant::now();
        let mut origins = self.0.lock().unwrap();
        let origin = origins.entry(origin).or_default();
        if let Some(date) = date(headers, header::DATE) {
            // A date is whole seconds, so clocks count as equal while it can't show that they differ.
            let is_plausible = date <= Timestamp::now() && date + SignedDuration::from_secs(1) > asked_at;
            origin.clock_ahead =
                if is_plausible { SignedDuration::ZERO } else { date.duration_since(Timestamp::now()) };
        }
        if status == StatusCode::TOO_MANY_REQUESTS {
            origin.blocked_until = now.checked_add(throttle_wait(headers));
            origin.slowed = None;
        } else if let Some(remaining) = number(headers, "x-ratelimit-remaining") {
            let total = number(headers, "x-ratelimit-total").or(number(headers, "x-ratelimit-limit"));
            let queued = origin.slowed.map_or(now, |(_, _, next)| next);
            origin.slowed = gap(remaining, total.unwrap_or(50.0))
                .map(|gap| (remaining as u64, gap, queued.max(now + gap)));
        }
    }

    /// How far the clock of `origin` is ahead of ours.
    pub fn clock_ahead(&self, origin: &str) -> SignedDuration {
        self.0.lock().unwrap().get(origin).map_or(SignedDuration::ZERO, |origin| origin.clock_ahead)
    }
}

/// In the last fifth of an allowance, the gap grows to twice the pace that could be kept up for ever.
fn gap(remaining: f64, total: f64) -> Option<Duration> {
    let used_up = 1.0 - remaining / (total / 5.0);
    (used_up > 0.0 && total >= 1.0).then(|| WINDOW.mul_f64(2.0 * used_up / total).min(LONGEST_GAP))
}

pub fn throttle_wait(headers: &HeaderMap) -> Duration {
    retry_after(headers).unwrap_or(UNSTATED_WAIT)
}

pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let until =
        || date(headers, header::RETRY_AFTER).map(|date| date.duration_since(Timestamp::now()).as_secs_f64());
    let seconds = number(headers, "retry-after").or_else(until)?;
    Some(Duration::from_secs_f64(seconds.clamp(0.0, 1e8)))
}

fn number(headers: &HeaderMap, name: &str) -> Option<f64> {
    headers
        .get(name)?
        .to_str()
        .ok()?
        .trim()
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && *number >= 0.0)
}

fn date(headers: &HeaderMap, name: header::HeaderName) -> Option<Timestamp> {
    jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(headers.get(name)?.as_bytes()).ok()
}
