//! Passes a model's words on as they come, but none that would have to be taken back.
//!
//! Words go whole, so that a key which comes in pieces is still masked. From the word in which a
//! cell's `:holds` pattern first matches, the rest waits for that cell's check.

use regex::RegexSet;

use super::Listener;
use crate::authority::secrets::Vault;

pub struct Relay<'a> {
    listener: &'a dyn Listener,
    vault: &'a Vault,
    /// None holds everything.
    holds: Option<&'a RegexSet>,
    /// What has come and isn't yet a whole word.
    pending: String,
    shown: String,
    is_held: bool,
}

impl<'a> Relay<'a> {
    pub fn new(listener: &'a dyn Listener, vault: &'a Vault, holds: Option<&'a RegexSet>) -> Self {
        let (pending, shown) = Default::default();
        Self { listener, vault, holds, pending, shown, is_held: holds.is_none() }
    }

    pub fn push(&mut self, chunk: &str) {
        if self.is_held {
            return;
        }
        self.pending += chunk;
        let ends_word = |c: char| !c.is_ascii_graphic();
        let whole = self.pending.trim_end_matches(|c| !ends_word(c)).len();
        let words = self.vault.mask(self.pending.drain(..whole).as_str()).into_owned();
        let start = self.shown.len();
        for word in words.split_inclusive(ends_word) {
            self.shown += word;
            self.is_held = self.holds.is_none_or(|holds| holds.is_match(&self.shown));
            if self.is_held {
                self.shown.truncate(self.shown.len() - word.len());
                break;
            }
        }
        self.listener.hear(&self.shown[start..]);
    }

    /// Shows what remains of the message, now that it has been checked.
    pub fn finish(self, text: &str, is_answer: bool) {
        // A check may have dropped the space at the end of what was shown.
        let rest = text.strip_prefix(&self.shown).or_else(|| text.strip_prefix(self.shown.trim_end()));
        if rest.is_none() {
            self.listener.end("", false);
        }
        self.listener.end(rest.unwrap_or(text), is_answer);
    }

    /// The message will come again from its beginning.
    pub fn start_again(&mut self) {
        if !std::mem::replace(self, Self::new(self.listener, self.vault, self.holds)).abandon().is_empty() {
            self.listener.end("[That broke off.]", false);
        }
    }

    /// Gives up on the message, and returns the part that was shown.
    pub fn abandon(self) -> String {
        self.listener.end("", false);
        self.shown
    }
}
