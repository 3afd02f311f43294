//! What became of each write that one call sent. The host judges the call by this, not by its word.

use std::sync::Mutex;
use std::time::Duration;

use http::StatusCode;

/// In order of how much it leaves in doubt.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sent {
    /// The service said no, in these words.
    Refused(String),
    /// A 429, with the time to wait. It may or may not have been stored, but it won't be later.
    Throttled(Duration),
    Accepted,
    /// It left, and this is all that is known.
    Unclear(String),
}

impl Sent {
    pub fn from_status(status: StatusCode, retry_after: Duration) -> Self {
        let words = format!("the service answered {status}");
        match status.as_u16() {
            200..=299 => Self::Accepted,
            429 => Self::Throttled(retry_after),
            400..=407 | 409..=498 => Self::Refused(words),
            _ => Self::Unclear(words),
        }
    }
}

#[derive(Default)]
pub struct Ledger(Mutex<Vec<Option<Sent>>>);

/// A write on its way. It stays unclear unless it is settled, whatever stops the call.
pub struct Leaving<'a> {
    ledger: &'a Ledger,
    index: usize,
}

impl Ledger {
    pub fn leave(&self) -> Leaving<'_> {
        let mut writes = self.0.lock().unwrap();
        writes.push(Some(Sent::Unclear("no answer came".into())));
        Leaving { ledger: self, index: writes.len() - 1 }
    }

    /// Takes back the acceptance of the last write: its answer, or a read, showed that it did nothing.
    pub fn last_was_refused(&self, words: &str) {
        if let Some(last @ Some(Sent::Accepted)) = self.0.lock().unwrap().last_mut() {
            *last = Some(Sent::Refused(words.to_owned()));
        }
    }

    /// Whether a write was sent whose fate nobody knows yet.
    pub fn is_in_doubt(&self) -> bool {
        self.0
            .lock()
            .unwrap()
            .iter()
            .flatten()
            .any(|sent| matches!(sent, Sent::Unclear(_) | Sent::Throttled(_)))
    }

    /// The one that leaves most in doubt, if any left.
    pub fn verdict(&self) -> Option<Sent> {
        let worst = self.0.lock().unwrap().iter().flatten().max().cloned();
        match worst {
            // It can't be sent again, since part of it is stored, and it isn't a success either.
            Some(Sent::Accepted) if self.is_in_doubt() => {
                Some(Sent::Unclear("the service took part of it, and answered 429 to the rest".into()))
            }
            worst => worst,
        }
    }
}

impl Leaving<'_> {
    pub fn settle(self, sent: Sent) {
        self.ledger.0.lock().unwrap()[self.index] = Some(sent);
    }

    pub fn never_left(self) {
        self.ledger.0.lock().unwrap()[self.index] = None;
    }
}
