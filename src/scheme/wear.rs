//! How much an engine has been given, and so may still hold.
//!
//! What a named `let`, an inner `define` or an assigned variable refers to stays in Steel's heap, which
//! doubles instead of freeing it. Only dropping the engine gives that back.

use super::Datum;
use crate::limits::MIB;

const MOST_BYTES: usize = 64 * MIB;
/// What a call can leave behind though it was given nothing.
const CALL_BYTES: usize = 8 * 1024;

/// In bytes.
#[derive(Clone, Copy, Default)]
pub struct Wear(usize);

impl Wear {
    pub fn add(&mut self, bytes: usize) {
        self.0 = self.0.saturating_add(bytes);
    }

    pub fn add_all(&mut self, more: Self) {
        self.add(more.0);
    }

    pub fn add_call(&mut self, arguments: &[Datum]) {
        arguments.iter().map(Datum::size).chain([CALL_BYTES]).for_each(|bytes| self.add(bytes));
    }

    pub fn is_worn_out(self) -> bool {
        self.0 > MOST_BYTES
    }
}
