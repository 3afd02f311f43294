//! Stops a cell's Scheme when its call is cancelled, or when it has computed for too long.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::answer::Failure;
use crate::limits::RUNNING_TIME;
use crate::scheme::Interrupter;

const SAMPLE: Duration = Duration::from_millis(100);
/// Steel can lose an interrupt, so it is sent again and again.
const NAG: Duration = Duration::from_millis(5);

pub struct Watchdog {
    task: JoinHandle<()>,
    state: Arc<Mutex<State>>,
}

enum State {
    Watching,
    Interrupted(Failure),
    Dismissed,
}

impl Watchdog {
    /// Time counts only while `waiting` is false.
    pub fn watch(
        runtime: &tokio::runtime::Handle,
        engine: Interrupter,
        cancel: CancellationToken,
        waiting: Arc<AtomicBool>,
    ) -> Self {
        let state = Arc::new(Mutex::new(State::Watching));
        let shared = state.clone();
        let task = runtime.spawn(async move {
            let overran = || {
                Failure::failed(format!(
                    "it computed for more than {} s, and was stopped",
                    RUNNING_TIME.as_secs()
                ))
            };
            let reason = cancel
                .run_until_cancelled(run_out(&waiting))
                .await
                .map_or_else(Failure::cancelled, |()| overran());
            while interrupt(&shared, &engine, &reason) {
                tokio::time::sleep(NAG).await;
            }
        });
        Self { task, state }
    }

    /// Returns why the engine was interrupted, if it was. After this it never will be.
    pub fn dismiss(self) -> Option<Failure> {
        self.task.abort();
        match std::mem::replace(&mut *self.state.lock().unwrap(), State::Dismissed) {
            State::Interrupted(reason) => Some(reason),
            _ => None,
        }
    }
}

async fn run_out(waiting: &AtomicBool) {
    let mut computed = Duration::ZERO;
    while computed < RUNNING_TIME {
        tokio::time::sleep(SAMPLE).await;
        if !waiting.load(Ordering::Relaxed) {
            computed += SAMPLE;
        }
    }
}

fn interrupt(state: &Mutex<State>, engine: &Interrupter, reason: &Failure) -> bool {
    let mut state = state.lock().unwrap();
    let is_running = !matches!(*state, State::Dismissed);
    if is_running {
        *state = State::Interrupted(reason.clone());
        engine.interrupt();
    }
    is_running
}
