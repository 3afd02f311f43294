//! A cell's engines. They are made when first needed, so that slow calls can run side by side.

use std::sync::{Arc, Mutex};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};

use super::bloat::Bloat;
use super::{Engine, Settings, Source};
use crate::answer::Failure;
use crate::limits::ENGINES_PER_CELL;
use crate::scheme::Function;

pub struct Pool {
    idle: Mutex<Vec<Engine>>,
    turns: Arc<Semaphore>,
    /// Each call under way holds a receiver.
    calls: watch::Sender<()>,
    /// The engine that ran `:start`, and what it asked to have run at the stop.
    pub stopper: Mutex<Option<(Engine, Vec<Function>)>>,
}

impl Default for Pool {
    fn default() -> Self {
        Self {
            idle: Mutex::default(),
            turns: Semaphore::new(ENGINES_PER_CELL).into(),
            calls: watch::Sender::new(()),
            stopper: Mutex::default(),
        }
    }
}

impl Pool {
    /// Counts a call as under way for as long as the result is kept.
    pub fn enter(&self) -> impl Sized + use<> {
        self.calls.subscribe()
    }

    pub async fn calls_finished(&self) {
        self.calls.closed().await;
    }

    /// Waits until fewer than the limit of engines are at work.
    pub async fn turn(&self) -> Option<OwnedSemaphorePermit> {
        self.turns.clone().acquire_owned().await.ok()
    }

    pub fn take(&self, source: &Source, settings: &Arc<Settings>) -> Result<Engine, Failure> {
        if let Some(engine) = self.idle.lock().unwrap().pop() {
            return Ok(engine);
        }
        let (engine, _) = Engine::load(source).map_err(Failure::failed)?;
        Ok(ready_for_calls(engine, settings))
    }

    pub fn adopt(&self, engine: Engine, settings: &Arc<Settings>) {
        self.give_back(ready_for_calls(engine, settings));
    }

    pub fn give_back(&self, mut engine: Engine) {
        if engine.vm.is_broken() || engine.bloat.is_likely() {
            return;
        }
        let mut idle = self.idle.lock().unwrap();
        if idle.len() < ENGINES_PER_CELL {
            idle.push(engine);
        }
    }
}

fn ready_for_calls(mut engine: Engine, settings: &Arc<Settings>) -> Engine {
    engine.set_settings(settings);
    engine.bloat = Bloat::from_now();
    engine
}
