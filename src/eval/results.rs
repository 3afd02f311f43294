//! The whole of each answer that a model was sent only part of, for `(result N)`.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::base::json::Shared;
use crate::base::limits::MIB;
use crate::call::{Done, Failure};

/// The oldest results go once there are more than this, or more bytes. The newest always stays.
const MOST_RESULTS: usize = 32;
const MOST_BYTES: usize = 64 * MIB;

#[derive(Default)]
pub struct Results {
    kept: Mutex<VecDeque<Kept>>,
    last: AtomicU64,
}

struct Kept {
    number: u64,
    size: usize,
    done: Done,
}

impl Results {
    pub fn skip_to(&self, last: u64) {
        self.last.fetch_max(last, Ordering::Relaxed);
    }

    /// Returns its number.
    pub fn keep(&self, json: &Shared, incomplete: Vec<String>) -> u64 {
        let mut kept = self.kept.lock().unwrap();
        let number = self.last.fetch_add(1, Ordering::Relaxed) + 1;
        kept.push_back(Kept { number, size: json.size(), done: Done { incomplete, ..json.clone().into() } });
        while kept.len() > MOST_RESULTS
            || (kept.len() > 1 && kept.iter().map(|kept| kept.size).sum::<usize>() > MOST_BYTES)
        {
            kept.pop_front();
        }
        number
    }

    pub fn get(&self, number: Option<u64>) -> Result<Done, Failure> {
        let kept = self.kept.lock().unwrap();
        let found = kept.iter().find(|kept| Some(kept.number) == number).map(|kept| kept.done.clone());
        found.ok_or_else(|| match kept.front().zip(kept.back()) {
            Some((Kept { number: first, .. }, Kept { number: last, .. })) => {
                invalid!("there is no such result; {first} to {last} are kept")
            }
            None => {
                Failure::invalid("there is no result yet: one is kept, until cellsh ends, when an answer is too long for a model")
            }
        })
    }
}
