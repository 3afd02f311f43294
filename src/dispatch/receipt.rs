//! Goes with an answer to whoever waits for it, who may have left by then.

use std::sync::Arc;

use super::Caller;
use crate::host::Core;

/// If it is dropped on the way, the journal learns that nobody heard of the work's writes. Its
/// caller may well try again, so the same write is then looked for, and a reworded one asks.
pub struct Receipt {
    core: Arc<Core>,
    entries: Vec<i64>,
}

impl Receipt {
    /// For the writes that the work has made so far.
    pub fn new(core: &Arc<Core>, caller: &Caller) -> Self {
        Self { core: core.clone(), entries: caller.entries.lock().unwrap().clone() }
    }

    pub fn handed_on(mut self) {
        self.core.will_tell_of(self.entries.drain(..));
    }
}

impl Drop for Receipt {
    fn drop(&mut self) {
        self.entries.iter().for_each(|entry| _ = self.core.store.mark_lost(*entry));
    }
}
