//! Whose eval is whose, and how many workers they may have between them.
//!
//! A client with a connection or a session has one toolbox. HTTP has neither from 2026-07-28 on, so
//! there each call starts with a new toolbox, and an answer that leaves something in it names it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, Weak};
use std::time::Instant;

use serde_json::Value;

use crate::answer::Failure;
use crate::limits::{EVAL_WORKERS, NAMED_SESSIONS, SESSION_LIFE};
use crate::model::Toolbox;

/// The toolboxes that go by name, the least recently used first.
#[derive(Default)]
pub struct Sessions(Mutex<VecDeque<(Instant, Arc<Toolbox>)>>);

impl Sessions {
    pub fn find(&self, name: &Value) -> Result<Arc<Toolbox>, Failure> {
        let sessions = self.0.lock().unwrap();
        let is_it = |(used, toolbox): &&(Instant, Arc<Toolbox>)| {
            toolbox.session() == name.as_str() && used.elapsed() < SESSION_LIFE
        };
        let unknown =
            "session: there is none of that name, or it has expired. Leave it out to start a new one";
        sessions
            .iter()
            .find(is_it)
            .map(|(_, toolbox)| toolbox.clone())
            .ok_or_else(|| Failure::invalid(unknown))
    }

    pub fn keep(&self, toolbox: Arc<Toolbox>) {
        let mut sessions = self.0.lock().unwrap();
        sessions.retain(|(used, kept)| !Arc::ptr_eq(kept, &toolbox) && used.elapsed() < SESSION_LIFE);
        if sessions.len() == NAMED_SESSIONS {
            sessions.pop_front();
        }
        sessions.push_back((Instant::now(), toolbox));
    }
}

/// The toolboxes that may have a worker, the least recently used first.
#[derive(Default)]
pub struct Workers(Mutex<Vec<Seat>>);

struct Seat {
    toolbox: Weak<Toolbox>,
    /// Each eval under way holds a clone.
    evals: Arc<()>,
}

impl Workers {
    /// Lets a toolbox have a worker for as long as the result is kept. An idle worker makes room at
    /// no loss, since its definitions are replayed into the next.
    pub fn reserve(&self, toolbox: &Arc<Toolbox>) -> Result<Arc<()>, Failure> {
        let (mut seats, toolbox) = (self.0.lock().unwrap(), Arc::downgrade(toolbox));
        seats.retain(|seat| seat.toolbox.strong_count() > 0);
        let own =
            seats.iter().position(|seat| seat.toolbox.ptr_eq(&toolbox)).map(|place| seats.remove(place));
        if seats.len() == EVAL_WORKERS {
            let idle = seats.iter().position(|seat| Arc::strong_count(&seat.evals) == 1).ok_or_else(|| {
                Failure::failed(format!(
                    "nothing was evaluated: {EVAL_WORKERS} other clients' evals are running, which is the limit. \
                     Try again shortly; the other tools work meanwhile"
                ))
            })?;
            seats.remove(idle).toolbox.upgrade().inspect(|toolbox| toolbox.end_worker());
        }
        let seat = own.unwrap_or(Seat { toolbox, evals: Arc::default() });
        let held = seat.evals.clone();
        seats.push(seat);
        Ok(held)
    }
}
