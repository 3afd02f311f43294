//! A cell: its source, what it declares, its settings and grant, and the engines that run it.
//!
//! A [`Cell`] never changes. A restart makes a new one, and stopping is dropping it.

mod bloat;
mod cache;
mod clauses;
mod contract;
mod declaration;
mod engine;
mod group;
mod load;
mod member;
mod outline;
mod places;
mod pool;
mod probe;
mod reach;
mod reading;
mod section;
mod source;
mod status;
mod wants;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use serde_json::Value;

pub use clauses::CLAUSES;
pub use contract::Contract;
pub use declaration::{Command, Declaration, Effect, Hook, Part, Slot, Table, Tool, Topic};
pub use engine::{Engine, Resolved};
pub use places::Place;
pub use pool::Pool;
pub use probe::Loader;
pub use section::{Field, Kind, Section, Settings};
pub use source::Source;
pub use status::{Need, Status};
pub use wants::{Installed, Want};

use crate::json::Shared;
use crate::net::Grant;
use crate::primitives::Index;

pub struct Cell {
    pub source: Arc<Source>,
    /// The config's section, as it was when the cell was made.
    pub section: Option<Value>,
    /// Whether it can start, by its own code and settings.
    pub status: Status,
    pub need: Need,
    /// Empty where the source wasn't loaded.
    pub declaration: Declaration,
    pub settings: Arc<Settings>,
    pub grant: Arc<Grant>,
    pub pool: Pool,
    pub state: Mutex<HashMap<String, Shared>>,
    pub indexes: Mutex<HashMap<String, Index>>,
    pub queues: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
    pub notices: Mutex<BTreeMap<String, String>>,
    /// Why a layer of it was skipped.
    pub layer_problem: Option<String>,
}

impl Cell {
    pub fn unloaded(source: Arc<Source>, section: Option<&Value>, status: Status) -> Self {
        Self {
            source,
            section: section.cloned(),
            status,
            need: Need::Nothing,
            declaration: Declaration::default(),
            settings: Arc::default(),
            grant: Arc::default(),
            pool: Pool::default(),
            state: Mutex::default(),
            indexes: Mutex::default(),
            queues: Mutex::default(),
            notices: Mutex::default(),
            layer_problem: None,
        }
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// Drops all that its calls have stored.
    pub fn forget(&self) {
        self.state.lock().unwrap().clear();
        self.indexes.lock().unwrap().clear();
        self.notices.lock().unwrap().clear();
    }

    /// What it has to say for as long as that holds.
    pub fn standing_notices(&self) -> Vec<String> {
        let layer = self.layer_problem.as_ref().map(|problem| format!("its layer is skipped: {problem}"));
        layer.into_iter().chain(self.notices.lock().unwrap().values().cloned()).collect()
    }
}
