//! Learns what a source declares: from the cache if it can, and else by running it.
//!
//! A user's source is run in a worker, so that it can't hang or abort the host.

use std::sync::Arc;

use super::cache::kept_or;
use super::{Declaration, Engine, Resolved, Settings, Source};
use crate::eval::{Launcher, Order, Worker};
use crate::home::Home;
use crate::secrets::Vault;

/// What loading a cell needs of the host.
pub struct Loader<'a> {
    pub home: &'a Home,
    pub vault: &'a Vault,
    pub launcher: &'a Launcher,
}

pub struct Probe<'a> {
    loader: &'a Loader<'a>,
    source: Arc<Source>,
    digest: String,
    running: Option<Running>,
}

enum Running {
    Here(Box<Engine>),
    Apart(Worker),
}

impl<'a> Probe<'a> {
    pub fn new(loader: &'a Loader, source: Arc<Source>) -> Self {
        Self { loader, digest: source.digest(), source, running: None }
    }

    pub fn declaration(&mut self) -> Result<Declaration, String> {
        kept_or(&self.loader.home.declarations(), &[&self.digest.clone()], || self.load())
    }

    /// The outer error is the cell's fault, and the inner one its refusal of the settings.
    pub fn resolve(&mut self, settings: &Arc<Settings>) -> Result<Result<Resolved, String>, String> {
        let (digest, written) = (self.digest.clone(), serde_json::json!(settings).to_string());
        kept_or(&self.loader.home.declarations(), &[&digest, &written], || self.run_against(settings))
    }

    fn run_against(&mut self, settings: &Arc<Settings>) -> Result<Result<Resolved, String>, String> {
        match &mut self.running {
            Some(Running::Here(engine)) => Ok(engine.resolve(settings)),
            Some(Running::Apart(worker)) => worker.probe(&Order::Resolve(settings.clone())),
            None => self.load().and_then(|_| self.run_against(settings)),
        }
    }

    /// The engine that had to be made, so that the first call needn't wait for another.
    pub fn into_engine(self) -> Option<Engine> {
        match self.running? {
            Running::Here(engine) => Some(*engine),
            Running::Apart(_) => None,
        }
    }

    fn load(&mut self) -> Result<Declaration, String> {
        let (running, declaration) = if self.source.is_trusted() {
            let (engine, declaration) = Engine::load(&self.source)?;
            (Running::Here(engine.into()), declaration)
        } else {
            let mut worker = self.loader.launcher.launch()?;
            let declaration =
                worker.probe::<Result<Declaration, String>>(&Order::Load(self.source.clone()))??;
            (Running::Apart(worker), declaration)
        };
        self.running = Some(running);
        Ok(declaration)
    }
}
