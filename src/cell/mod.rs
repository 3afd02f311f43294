//! A cell: its source, what it declares, its settings and grant, and the engines that run it.
//!
//! A [`Cell`] never changes. A restart makes a new one, and stopping is dropping it.

mod cache;
mod clauses;
mod contract;
mod declaration;
mod engine;
mod pool;
mod probe;
mod reach;
mod section;
mod source;

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex};

use serde_json::{Map, Value};

pub use clauses::CLAUSES;
pub use contract::Contract;
pub use declaration::{Command, Declaration, Effect, Hook, Part, Slot, Table, Tool, Topic};
pub use engine::{Engine, Resolved};
pub use pool::Pool;
pub use probe::Loader;
pub use section::Settings;
pub use source::Source;

use crate::home::Home;
use crate::json::Handle;
use crate::net::Grant;
use crate::primitives::Index;
use crate::secrets::Vault;
use probe::Probe;
use section::Reading;

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Started,
    Off,
    /// It has no section, and needs this before it can start.
    Unconfigured(String),
    /// Its settings are wrong.
    Refused(String),
    /// Its code is wrong.
    Failed(String),
}

impl Status {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Started => "started",
            Self::Off => "off",
            Self::Unconfigured(_) => "unconfigured",
            Self::Refused(_) => "refused",
            Self::Failed(_) => "failed",
        }
    }

    pub fn reason(&self) -> Option<&str> {
        match self {
            Self::Started => None,
            Self::Off => Some("its section says \"enabled\": false"),
            Self::Unconfigured(reason) | Self::Refused(reason) | Self::Failed(reason) => Some(reason),
        }
    }

    pub fn is_broken(&self) -> bool {
        matches!(self, Self::Refused(_) | Self::Failed(_))
    }
}

pub struct Cell {
    pub source: Arc<Source>,
    /// The config's section, as it was when the cell was made.
    pub section: Option<Value>,
    /// Whether it can start, by its own code and settings.
    pub status: Status,
    /// Empty where the source wasn't loaded.
    pub declaration: Declaration,
    pub settings: Arc<Settings>,
    pub grant: Arc<Grant>,
    pub pool: Pool,
    pub state: Mutex<HashMap<String, Handle>>,
    pub indexes: Mutex<HashMap<String, Index>>,
    pub queues: Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>,
    pub notices: Mutex<BTreeMap<String, String>>,
}

impl Cell {
    /// Finds out what a cell declares and whether it can start. With a warm cache, no engine is made.
    pub fn load(loader: &Loader, source: Arc<Source>, section: Option<&Value>) -> Self {
        let mut cell = Self::unloaded(source.clone(), section, Status::Started);
        let is_off = section.and_then(|section| section.get("enabled")) == Some(&Value::Bool(false));
        // A user's cell may be off because it can't be loaded.
        if is_off && !source.is_shipped {
            return Self { status: Status::Off, ..cell };
        }
        let mut probe = Probe::new(loader, source);
        let outcome = cell
            .declare(loader, &mut probe)
            .and_then(|()| if is_off { Err(Status::Off) } else { cell.configure(loader, &mut probe) });
        match outcome {
            Ok(()) => {
                probe.into_engine().into_iter().for_each(|engine| cell.pool.adopt(engine, &cell.settings))
            }
            Err(status) => cell.status = status,
        }
        cell
    }

    pub fn unloaded(source: Arc<Source>, section: Option<&Value>, status: Status) -> Self {
        Self {
            source,
            section: section.cloned(),
            status,
            declaration: Declaration::default(),
            settings: Arc::default(),
            grant: Arc::default(),
            pool: Pool::default(),
            state: Mutex::default(),
            indexes: Mutex::default(),
            queues: Mutex::default(),
            notices: Mutex::default(),
        }
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// The values of its section, even while it is off. Of a key there is only where it comes from.
    pub fn shown_settings(&self, vault: &Vault, home: &Home) -> Map<String, Value> {
        let mut reading = Reading::new(&self.declaration.section, self.section.as_ref(), vault, home);
        let _ = reading.read();
        let Settings { values, secret_sources, .. } = reading.settings;
        let keys = secret_sources.into_iter().map(|(name, source)| (name, format!("from {source}").into()));
        values.into_iter().chain(keys).collect()
    }

    pub fn skip_layer(&self, problem: &str) {
        self.notices.lock().unwrap().insert("layer".into(), format!("its layer is skipped: {problem}"));
    }

    fn declare<'a>(&mut self, loader: &'a Loader, probe: &mut Probe<'a>) -> Result<(), Status> {
        self.declaration = match probe.declaration() {
            Err(problem) if !self.source.layers.is_empty() => {
                self.source = Arc::new(self.source.without_layers());
                *probe = Probe::new(loader, self.source.clone());
                let declaration = probe.declaration().map_err(Status::Failed)?;
                self.skip_layer(&problem);
                declaration
            }
            declared => declared.map_err(Status::Failed)?,
        };
        Ok(())
    }

    fn configure(&mut self, loader: &Loader, probe: &mut Probe) -> Result<(), Status> {
        let mut reading =
            Reading::new(&self.declaration.section, self.section.as_ref(), loader.vault, loader.home);
        let checked = reading.read();
        self.settings = Arc::new(reading.settings.clone());
        checked?;
        if self.declaration.resolves {
            let Resolved { derived, reach } =
                probe.resolve(&self.settings).map_err(Status::Failed)?.map_err(Status::Refused)?;
            Arc::make_mut(&mut self.settings).values.extend(derived);
            let credentials = reach.addresses.iter().filter_map(|address| address.credential.as_ref());
            credentials.into_iter().try_for_each(|credential| reading.require(&credential.setting))?;
            self.grant =
                Arc::new(Grant::new(reach, |setting| reading.secret(setting)).map_err(Status::Refused)?);
        }
        Ok(())
    }
}
