//! A cell: its source, what it declares, its settings and grant, and the engines that run it.
//!
//! A [`Cell`] never changes. A restart makes a new one, and stopping is dropping it.

mod cache;
mod clauses;
mod contract;
mod declaration;
mod engine;
mod places;
mod pool;
mod probe;
mod reach;
mod section;
mod source;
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
pub use wants::{Installed, Want};

use crate::json::Shared;
use crate::net::Grant;
use crate::primitives::Index;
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

/// What a person could give a cell that didn't start.
#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    Nothing,
    /// Each is a choice of settings, none of which has a value.
    Settings(Vec<Vec<String>>),
    /// It is installed, and wants more than it was granted.
    Consent(Vec<Want>),
}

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
    layer_problem: Mutex<Option<String>>,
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
            need: Need::Nothing,
            declaration: Declaration::default(),
            settings: Arc::default(),
            grant: Arc::default(),
            pool: Pool::default(),
            state: Mutex::default(),
            indexes: Mutex::default(),
            queues: Mutex::default(),
            notices: Mutex::default(),
            layer_problem: Mutex::default(),
        }
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }

    /// What a source declares and wants, learnt in a worker without reading any variable or file.
    /// The flag says that its `:reach` can't be known until it has real settings.
    pub fn inspect(
        loader: &Loader,
        source: Arc<Source>,
        section: Option<&Value>,
    ) -> Result<(Declaration, Vec<Want>, bool), String> {
        let mut probe = Probe::new(loader, source);
        let declaration = probe.declaration()?;
        let mut wants = Want::declared(&declaration, None, loader.home);
        let settings = Arc::new(declaration.section.stand_ins(section, loader.home));
        let resolved = declaration.resolves.then(|| probe.resolve(&settings)).transpose()?;
        wants.extend(resolved.iter().flatten().flat_map(|resolved| Want::in_reach(&resolved.reach)));
        Ok((declaration, wants, matches!(resolved, Some(Err(_)))))
    }

    /// Drops all that its calls have stored.
    pub fn forget(&self) {
        self.state.lock().unwrap().clear();
        self.indexes.lock().unwrap().clear();
        self.notices.lock().unwrap().clear();
    }

    pub fn skip_layer(&self, problem: &str) {
        *self.layer_problem.lock().unwrap() = Some(problem.to_owned());
    }

    /// Why a layer of it was skipped.
    pub fn layer_problem(&self) -> Option<String> {
        self.layer_problem.lock().unwrap().clone()
    }

    /// What it has to say for as long as that holds.
    pub fn standing_notices(&self) -> Vec<String> {
        let layer = self.layer_problem().map(|problem| format!("its layer is skipped: {problem}"));
        layer.into_iter().chain(self.notices.lock().unwrap().values().cloned()).collect()
    }

    fn declare<'a>(&mut self, loader: &'a Loader, probe: &mut Probe<'a>) -> Result<(), Status> {
        match probe.declaration() {
            Err(problem) if !self.source.layers.is_empty() => {
                self.source = Arc::new(self.source.without_last_layer());
                *probe = Probe::new(loader, self.source.clone());
                self.declare(loader, probe)?;
                self.layer_problem.lock().unwrap().get_or_insert(problem);
            }
            declared => self.declaration = declared.map_err(Status::Failed)?,
        }
        Ok(())
    }

    fn configure(&mut self, loader: &Loader, probe: &mut Probe) -> Result<(), Status> {
        let (name, written, home) = (&self.source.name, self.section.as_ref(), loader.home);
        let installed = if self.source.is_shipped {
            None
        } else {
            Installed::read(home, name).map_err(Status::Refused)?
        };
        let within_grant = |wanted: Vec<Want>, need: &mut Need| {
            let more =
                installed.as_ref().map(|record| record.excess(wanted, written, home)).unwrap_or_default();
            if more.is_empty() {
                return Ok(());
            }
            let list = more.iter().map(Want::to_string).collect::<Vec<_>>().join("; ");
            *need = Need::Consent(more);
            Err(Status::Refused(format!(
                "it wants more than it was granted: to {list}. To agree, run `cellsh update {name}`"
            )))
        };
        within_grant(Want::declared(&self.declaration, written, home), &mut self.need)?;

        let mut reading = Reading::new(&self.declaration.section, written, loader.vault, home);
        let note_lack = |reading: &Reading, need: &mut Need| {
            *need = Some(reading.lacks.take())
                .filter(|lacks| !lacks.is_empty())
                .map_or(Need::Nothing, Need::Settings);
        };
        let checked = reading.read();
        self.settings = Arc::new(reading.settings.clone());
        checked.inspect_err(|_| note_lack(&reading, &mut self.need))?;
        if self.declaration.resolves {
            let Resolved { derived, reach } =
                probe.resolve(&self.settings).map_err(Status::Failed)?.map_err(Status::Refused)?;
            Arc::make_mut(&mut self.settings).values.extend(derived);
            if let Some((folder, why)) =
                reach.folders.iter().find_map(|folder| Some((folder, home.objection_to(folder)?)))
            {
                return Err(Status::Refused(format!(
                    "it can't create files in {}, {why}. Take the folder from a :directory setting that names one of its own",
                    folder.display()
                )));
            }
            within_grant(Want::in_reach(&reach), &mut self.need)?;
            let mut credentials = reach.addresses.iter().filter_map(|address| address.credential.as_ref());
            credentials
                .try_for_each(|credential| reading.require(&credential.setting))
                .inspect_err(|_| note_lack(&reading, &mut self.need))?;
            self.grant =
                Arc::new(Grant::new(reach, |setting| reading.secret(setting)).map_err(Status::Refused)?);
        }
        Ok(())
    }
}
