//! Makes a cell from its source and its section: what it declares, its settings, and then its grant.

use std::sync::Arc;

use serde_json::Value;

use super::probe::Probe;
use super::reading::Reading;
use super::status::Obstacle;
use super::{Cell, Declaration, Installed, Loader, Need, Resolved, Source, Status, Want};
use crate::home::Home;
use crate::net::{Grant, Reach};

impl Cell {
    /// Finds out what a cell declares and whether it can start. With a warm cache, no engine is made.
    pub fn load(loader: &Loader, source: Arc<Source>, section: Option<&Value>) -> Self {
        let is_off = section.is_some_and(|section| section["enabled"] == false);
        // A user's cell may be off because it can't be loaded.
        if is_off && !source.is_shipped {
            return Self::unloaded(source, section, Status::Off);
        }
        let mut probe = Probe::new(loader, source.clone());
        let mut cell = match probe.declaration() {
            Ok(declaration) => Self { declaration, ..Self::unloaded(source, section, Status::Off) },
            Err(problem) if source.layers.is_empty() => {
                return Self::unloaded(source, section, Status::Failed(problem));
            }
            Err(problem) => return Self::without_last_layer(loader, &source, section, problem),
        };
        if is_off {
            return cell;
        }
        if let Err(Obstacle { status, need }) = cell.configure(loader, &mut probe) {
            return Self { status, need, ..cell };
        }
        if let Some(engine) = probe.into_engine() {
            cell.pool.adopt(engine, &cell.settings);
        }
        Self { status: Status::Started, ..cell }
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

    /// The problem is the layer's only if the cell loads without it.
    fn without_last_layer(
        loader: &Loader,
        source: &Source,
        section: Option<&Value>,
        problem: String,
    ) -> Self {
        let mut source = source.clone();
        source.layers.pop();
        let mut cell = Self::load(loader, source.into(), section);
        if !matches!(cell.status, Status::Failed(_)) {
            cell.layer_problem.get_or_insert(problem);
        }
        cell
    }

    fn configure(&mut self, loader: &Loader, probe: &mut Probe) -> Result<(), Obstacle> {
        let (written, home) = (self.section.as_ref(), loader.home);
        self.keep_within_grant(Want::declared(&self.declaration, written, home), home)?;
        let mut reading = Reading::new(&self.declaration.section, written, loader.vault, home);
        let checked = reading.read();
        self.settings = Arc::new(reading.settings.clone());
        checked?;
        if !self.declaration.resolves {
            return Ok(());
        }
        let Resolved { derived, reach } =
            probe.resolve(&self.settings).map_err(Obstacle::failed)?.map_err(Obstacle::refused)?;
        Arc::make_mut(&mut self.settings).values.extend(derived);
        check_folders(&reach, home)?;
        self.keep_within_grant(Want::in_reach(&reach), home)?;
        for credential in reach.addresses.iter().filter_map(|address| address.credential.as_ref()) {
            reading.require(&credential.setting)?;
        }
        self.grant = Grant::new(reach, |setting| reading.secret(setting)).map_err(Obstacle::refused)?.into();
        Ok(())
    }

    /// An installed cell has only what a person has agreed to.
    fn keep_within_grant(&self, wanted: Vec<Want>, home: &Home) -> Result<(), Obstacle> {
        if self.source.is_shipped {
            return Ok(());
        }
        let installed = Installed::read(home, self.name()).map_err(Obstacle::refused)?;
        let more =
            installed.map(|record| record.excess(wanted, self.section.as_ref(), home)).unwrap_or_default();
        if more.is_empty() {
            return Ok(());
        }
        let list = more.iter().map(Want::to_string).collect::<Vec<_>>().join("; ");
        let reason = format!(
            "it wants more than it was granted: to {list}. To agree, run `cellsh update {}`",
            self.name()
        );
        Err(Obstacle { status: Status::Refused(reason), need: Need::Consent(more) })
    }
}

fn check_folders(reach: &Reach, home: &Home) -> Result<(), Obstacle> {
    for folder in &reach.folders {
        if let Some(why) = home.objection_to(folder) {
            return Err(Obstacle::refused(format!(
                "it can't create files in {}, {why}. Take the folder from a :directory setting that names one of its own",
                folder.display()
            )));
        }
    }
    Ok(())
}
