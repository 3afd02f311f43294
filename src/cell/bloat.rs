//! Whether an engine is worth replacing for the memory that it holds.
//!
//! Steel can't be asked. But an engine holds little that it wasn't given, and what it holds makes the process grow.

use crate::limits::MIB;
use crate::scheme::Wear;

const MOST_GROWTH: usize = 16 * MIB;

#[derive(Default)]
pub struct Bloat {
    pub wear: Wear,
    /// The size of the process when the engine had been made.
    resident_at_first: Option<usize>,
}

impl Bloat {
    pub fn from_now() -> Self {
        Self { wear: Wear::default(), resident_at_first: resident_bytes() }
    }

    /// Where the size of the process can't be known, wear is enough.
    pub fn is_likely(&mut self) -> bool {
        if !self.wear.is_worn_out() {
            return false;
        }
        self.wear = Wear::default();
        self.resident_at_first
            .zip(resident_bytes())
            .is_none_or(|(at_first, now)| now > at_first + MOST_GROWTH)
    }
}

/// Only Linux has this file.
fn resident_bytes() -> Option<usize> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes =
        status.lines().find_map(|line| line.strip_prefix("VmRSS:")?.trim().strip_suffix(" kB"))?;
    Some(kibibytes.parse::<usize>().ok()? * 1024)
}
