//! Waiting on a condition, and never for a length of time.

use std::time::{Duration, Instant};

/// How long any wait may last. It only ends a broken test.
pub(super) const PATIENCE: Duration = Duration::from_secs(120);

/// Waits for something that another process or thread will do.
#[track_caller]
pub fn wait_until(what: &str, happened: impl FnMut() -> bool) {
    assert!(comes_true(happened), "gave up waiting until {what}");
}

pub(super) fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    let began = Instant::now();
    while !condition() {
        if began.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}
