//! What a cell keeps from one call to the next. Each of its workers has a copy, and is sent the changes.

use std::collections::{BTreeMap, HashMap};

use crate::base::json::{Object, Shared};
use crate::base::limits::{self, STATE_BYTES};

const REMOVED: Shared = Shared::Bool(false);
const MOST_REMOVED: usize = 1000;

#[derive(Default)]
pub struct State {
    /// By the version that set each.
    entries: BTreeMap<u64, (String, Shared)>,
    versions: HashMap<String, u64>,
    version: u64,
    /// A copy from before this version can't be told what has been removed, and is replaced.
    swept_at: u64,
    removed: usize,
    pub size: usize,
}

impl State {
    pub fn set(&mut self, key: &str, value: Shared) -> Result<(), String> {
        let size_of = |value: &Shared| if *value == REMOVED { 0 } else { 64 + key.len() + value.size() };
        let old_size = self.versions.get(key).map_or(0, |version| size_of(&self.entries[version].1));
        let size = self.size + size_of(&value) - old_size;
        if size > STATE_BYTES {
            bail!("the cell's state would be {}", limits::over(STATE_BYTES));
        }
        self.removed += if value == REMOVED { 1 + key.len() / 1024 } else { 0 };
        (self.size, self.version) = (size, self.version + 1);
        self.entries.insert(self.version, (key.to_owned(), value));
        self.versions.insert(key.to_owned(), self.version).map(|old| self.entries.remove(&old));
        if self.removed > MOST_REMOVED {
            self.entries.retain(|_, (_, value)| *value != REMOVED);
            self.versions.retain(|_, version| self.entries.contains_key(version));
            (self.swept_at, self.removed) = (self.version, 0);
        }
        Ok(())
    }

    pub fn clear(&mut self) {
        *self = Self { version: self.version + 1, swept_at: self.version + 1, ..Self::default() };
    }

    /// What a copy at `version` lacks, if anything, and whether that is all there is.
    pub fn since(&self, version: &mut u64) -> Option<(Object, bool)> {
        let known = Some(std::mem::replace(version, self.version)).filter(|known| *known < self.version)?;
        let is_whole = known < self.swept_at;
        let changed = self.entries.range(if is_whole { 0 } else { known + 1 }..);
        Some((changed.map(|(_, (key, value))| (key.as_str(), value.clone())).collect(), is_whole))
    }
}
