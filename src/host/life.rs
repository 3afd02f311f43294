//! Starting, restarting and stopping cells. Each change makes a new catalog and swaps it in whole.
//!
//! No cell can stop the host from starting, and an edit that breaks a running cell isn't taken.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::catalog::{Catalog, Entry};
use super::claims::{HOST_TOOLS, refuse_clashes, refuse_trespassers};
use super::{Core, STACK_BYTES};
use crate::answer::Failure;
use crate::cell::{Cell, Loader, Source, Status};
use crate::config::{Config, Stamp};
use crate::dispatch::{self, Caller, Event, Nobody};
use crate::scheme::SourceFile;
use crate::text;

const LOADED_SIDE_BY_SIDE: usize = 4;

/// Whose source to read again. Any other cell is made anew only if its section has changed.
#[derive(Clone, Copy)]
enum Reread<'a> {
    All,
    One(&'a str),
    /// As `One`, and what a person has typed into that cell is dropped.
    Untyped(&'a str),
    /// This cell has been made already, and takes the place of its namesake.
    Made(&'a Arc<Cell>),
    None,
}

impl Reread<'_> {
    fn covers(self, name: &str) -> bool {
        matches!(self, Self::All) || matches!(self, Self::One(one) | Self::Untyped(one) if one == name)
    }
}

impl Core {
    pub(super) fn start_cells(self: &Arc<Self>) -> Result<(), String> {
        let catalog = self.plan(Reread::All)?;
        self.switch_to(catalog, &Caller::new("start", Arc::new(Nobody)))
            .map(drop)
            .map_err(|failure| failure.error)
    }

    pub(super) fn stop_cells(self: &Arc<Self>) {
        self.catalog().started().for_each(|cell| drop(dispatch::stop(self, cell)));
    }

    /// Takes in a change to the config file, and tells the caller what is newly wrong.
    pub(super) fn follow_config(self: &Arc<Self>, caller: &Caller) {
        let mut stamp = self.config_stamp.lock().unwrap();
        let now = Stamp::of(&self.home.config_file());
        if *stamp == now {
            return;
        }
        let known = self.catalog().notices();
        if self.reload(Reread::None, caller).is_ok() || !caller.cancel.is_cancelled() {
            *stamp = now;
        }
        let news = self.catalog().notices().into_iter().filter(|notice| !known.contains(notice));
        news.for_each(|notice| caller.tell(Event::Note(notice)));
    }

    /// Rereads the config, and the source of one cell or of all. Returns once the old versions' calls have finished.
    pub fn restart_cells(
        self: &Arc<Self>,
        name: Option<&str>,
        caller: &Caller,
    ) -> Result<Arc<Catalog>, Failure> {
        let sources = self.sources();
        let catalog = self.catalog();
        let is_known = |name: &&str| sources.contains_key(*name) || catalog.entry(name).is_some();
        // Nodecode's cells go by their packages' names.
        let name = name.map(|name| {
            Some(name).filter(is_known).or(name.strip_prefix("nodecode-").filter(is_known)).ok_or(name)
        });
        let unknown = |name| {
            Failure::invalid(format!(
                "there is no cell {name}.{}",
                text::suggest(name, sources.keys().map(String::as_str))
            ))
        };
        let reread = name.transpose().map_err(unknown)?.map_or(Reread::All, Reread::One);
        self.replace_cells(reread, caller)
    }

    /// Loads a person's form into a running cell, as one more layer. If it fails, nothing changes.
    pub fn amend(self: &Arc<Self>, name: &str, typed: &str, caller: &Caller) -> Result<(), Failure> {
        let old = self.catalog().known(name)?.cell.clone();
        let mut source = (*old.source).clone();
        source.layers.push(SourceFile::new(Source::TYPED, typed));
        let cell = Arc::new(Cell::load(&self.loader(), source.into(), old.section.as_ref()));
        let broken = cell.status.reason().filter(|_| cell.status.is_broken() && cell.status != old.status);
        if let Some(problem) = cell.layer_problem().or(broken.map(str::to_owned)) {
            return Err(Failure::failed(not_taken(name, &problem)));
        }
        old.layer_problem().iter().for_each(|problem| cell.skip_layer(problem));
        let catalog = self.replace_cells(Reread::Made(&cell), caller)?;
        let warning = catalog.warnings.iter().find(|warning| warning.starts_with(&not_taken(name, "")));
        warning.map_or(Ok(()), |warning| Err(Failure::failed(warning)))
    }

    /// Restarts a cell from its files alone.
    pub fn drop_typed_layers(self: &Arc<Self>, name: &str, caller: &Caller) -> Result<(), Failure> {
        self.replace_cells(Reread::Untyped(name), caller).map(drop)
    }

    /// The cell as its files and this section would make it. It isn't started.
    pub fn load_afresh(&self, name: &str, section: Option<&serde_json::Value>) -> Cell {
        self.load_with_layers(name, self.sources().remove(name), section, &[])
    }

    pub fn loader(&self) -> Loader<'_> {
        Loader { home: &self.home, vault: &self.vault, launcher: &self.options.launcher }
    }

    fn replace_cells(self: &Arc<Self>, reread: Reread, caller: &Caller) -> Result<Arc<Catalog>, Failure> {
        let retired = {
            let mut stamp = self.config_stamp.lock().unwrap();
            *stamp = Stamp::of(&self.home.config_file());
            self.reload(reread, caller)?
        };
        retired.iter().try_for_each(|cell| self.finish_calls(cell, caller))?;
        Ok(self.catalog())
    }

    /// Returns the cells that were replaced.
    fn reload(self: &Arc<Self>, reread: Reread, caller: &Caller) -> Result<Vec<Arc<Cell>>, Failure> {
        match self.plan(reread) {
            Ok(catalog) => self.switch_to(catalog, caller),
            Err(problem) => {
                let warning = format!("The config wasn't taken, and the working one goes on: {problem}");
                let catalog = Catalog { warnings: vec![warning.clone()], ..(*self.catalog()).clone() };
                *self.catalog.write().unwrap() = Arc::new(catalog);
                Err(Failure::failed(warning))
            }
        }
    }

    fn sources(&self) -> BTreeMap<String, Result<Source, String>> {
        Source::discover((!self.options.pristine).then_some(&self.home))
    }

    /// The catalog that the files now describe. Nothing in it has been started.
    fn plan(&self, reread: Reread) -> Result<Catalog, String> {
        let (config, running) = (Config::read(&self.home.config_file())?, self.catalog());
        let mut sources: BTreeMap<String, Option<Result<Source, String>>> = running
            .entries
            .iter()
            .map(|entry| entry.cell.name())
            .filter(|name| !reread.covers(name))
            .map(|name| (name.to_owned(), None))
            .collect();
        if !matches!(reread, Reread::None | Reread::Made(_)) {
            sources.extend(
                self.sources()
                    .into_iter()
                    .filter(|(name, _)| reread.covers(name))
                    .map(|(name, source)| (name, Some(source))),
            );
        }
        let mut catalog = Catalog { config, eval_layer: running.eval_layer.clone(), ..Catalog::default() };
        if matches!(reread, Reread::All) {
            match self.layer("eval") {
                Ok(layer) => catalog.eval_layer = layer,
                Err(problem) => catalog.warnings.push(format!("The layer of eval is skipped: {problem}")),
            }
        }
        let load = |(name, source): (&String, &Option<_>)| match reread {
            Reread::Made(cell) if cell.name() == name => (cell.clone(), None),
            _ => self.load(name, source.clone(), &catalog.config, running.entry(name), reread),
        };
        for (cell, warning) in side_by_side(sources.iter().collect(), load) {
            catalog.entries.push(Entry { status: cell.status.clone(), cell });
            catalog.warnings.extend(warning);
        }
        self.refuse_intruders(&mut catalog, &running);
        hold_back_dependents(&mut catalog);
        catalog
            .warnings
            .extend(catalog.config.unclaimed(&sources.keys().map(String::as_str).collect::<Vec<_>>()));
        catalog.warnings.extend(self.check_permissions(&catalog)?);
        Ok(catalog)
    }

    /// Without a source, the cell keeps the one that it has. Also returns why a change wasn't taken.
    fn load(
        &self,
        name: &str,
        source: Option<Result<Source, String>>,
        config: &Config,
        running: Option<&Entry>,
        reread: Reread,
    ) -> (Arc<Cell>, Option<String>) {
        let section = config.block(name);
        let cell = match (source, running) {
            (None, Some(Entry { cell, .. })) if cell.section.as_ref() == section => {
                return (cell.clone(), None);
            }
            (None, Some(Entry { cell: old, .. })) if !old.source.files.is_empty() => {
                let cell = Cell::load(&self.loader(), old.source.clone(), section);
                old.layer_problem().iter().for_each(|problem| cell.skip_layer(problem));
                cell
            }
            (source, _) => {
                let keeps_typed = running.filter(|_| !matches!(reread, Reread::Untyped(_)));
                let typed: Vec<_> =
                    keeps_typed.iter().flat_map(|old| old.cell.source.typed_layers()).cloned().collect();
                self.load_with_layers(name, source.or_else(|| self.sources().remove(name)), section, &typed)
            }
        };
        let Some(running) = running.filter(|running| running.is_started()) else {
            return (cell.into(), None);
        };
        // Skipping a layer that is broken now would also drop the one that worked.
        let loses_layer = cell.status == Status::Started
            && running.cell.layer_problem().is_none()
            && running.cell.source.layers.iter().any(|layer| layer.name != Source::TYPED);
        let broken = cell.status.reason().filter(|_| cell.status.is_broken()).map(str::to_owned);
        match broken.or(cell.layer_problem().filter(|_| loses_layer)) {
            Some(problem) => (running.cell.clone(), Some(not_taken(name, &problem))),
            None => (cell.into(), None),
        }
    }

    fn load_with_layers(
        &self,
        name: &str,
        source: Option<Result<Source, String>>,
        section: Option<&serde_json::Value>,
        typed: &[Arc<SourceFile>],
    ) -> Cell {
        let mut source = match source.unwrap_or_else(|| Err("its folder is gone".into())) {
            Ok(source) => source,
            Err(problem) => {
                let source = Source { name: name.to_owned(), ..Source::default() };
                return Cell::unloaded(source.into(), section, Status::Failed(problem));
            }
        };
        let layer = self.layer(name);
        source.layers.extend(layer.iter().flatten().chain(typed).cloned());
        let cell = Cell::load(&self.loader(), Arc::new(source), section);
        // A layer can load and still fail in `:settings` or `:reach`. A refusal that it means stands.
        let is_in_layer =
            |why: &&str| cell.source.layers.iter().any(|layer| why.contains(&format!("at {}:", layer.name)));
        if let Some(problem) = cell.status.reason().filter(is_in_layer) {
            let bare = Cell::load(
                &self.loader(),
                Source { layers: Vec::new(), ..(*cell.source).clone() }.into(),
                section,
            );
            bare.skip_layer(problem);
            return bare;
        }
        layer.err().into_iter().for_each(|problem| cell.skip_layer(&problem));
        cell
    }

    /// The file in `layer/`, as it is now.
    pub fn layer(&self, name: &str) -> Result<Option<Arc<SourceFile>>, String> {
        let path = self.home.layer_file(name);
        (!self.options.pristine && path.exists()).then(|| SourceFile::read(&path)).transpose()
    }

    /// Refuses the cells that take another's name or key. Where that is an edit, the working version goes on.
    fn refuse_intruders(&self, catalog: &mut Catalog, running: &Catalog) {
        loop {
            refuse_clashes(catalog, running);
            refuse_trespassers(catalog, &self.home);
            let working = catalog.entries.iter().enumerate().find_map(|(index, entry)| {
                let old = running.entry(entry.cell.name()).filter(|old| old.is_started())?;
                (entry.status.is_broken() && !Arc::ptr_eq(&old.cell, &entry.cell)).then_some((index, old))
            });
            let Some((index, old)) = working else { return };
            let refused = std::mem::replace(&mut catalog.entries[index], old.clone());
            catalog.warnings.push(not_taken(old.cell.name(), refused.status.reason().unwrap_or_default()));
            catalog.entries.iter_mut().for_each(|entry| entry.status = entry.cell.status.clone());
        }
    }

    fn check_permissions(&self, catalog: &Catalog) -> Result<Vec<String>, String> {
        let operations = |tool: &crate::cell::Tool| {
            tool.operations.iter().map(|operation| format!("{}:{operation}", tool.name)).collect::<Vec<_>>()
        };
        let mut known: Vec<String> = catalog
            .declared()
            .map(|tool| tool.name.clone())
            .chain(catalog.declared().flat_map(operations))
            .collect();
        known.extend(HOST_TOOLS.map(str::to_owned));
        let unread = catalog
            .entries
            .iter()
            .filter(|entry| !entry.is_started() && entry.cell.declaration.tools.is_empty());
        let unread: Vec<String> =
            unread.map(|entry| format!("{}_", entry.cell.name().replace('-', "_"))).collect();
        let in_config = catalog.config.permissions.check(&known, &unread, "\"permissions\"");
        let mut warnings =
            in_config.map_err(|problem| format!("{}: {problem}", self.home.config_file().display()))?;
        warnings.extend(self.allowed.check(&known, &unread, "--allow")?);
        Ok(warnings)
    }

    /// Stops what the new catalog drops, starts what it adds, and returns the cells that it dropped.
    fn switch_to(self: &Arc<Self>, mut catalog: Catalog, caller: &Caller) -> Result<Vec<Arc<Cell>>, Failure> {
        let old = self.catalog();
        let runs_in =
            |catalog: &Catalog, cell: &Arc<Cell>| catalog.started().any(|other| Arc::ptr_eq(other, cell));
        let retired: Vec<Arc<Cell>> =
            old.started().filter(|cell| !runs_in(&catalog, cell)).cloned().collect();
        retired
            .iter()
            .filter(|cell| cell.declaration.starts)
            .try_for_each(|cell| self.finish_calls(cell, caller))?;
        for cell in &retired {
            catalog.warnings.extend(
                dispatch::stop(self, cell)
                    .err()
                    .map(|failure| format!("the on-stop of the {} cell failed: {failure}", cell.name())),
            );
        }
        // A `:start` may call other cells, so the catalog is in place before it runs.
        *self.catalog.write().unwrap() = Arc::new(catalog.clone());
        for entry in
            catalog.entries.iter_mut().filter(|entry| entry.is_started() && !runs_in(&old, &entry.cell))
        {
            let Err(failure) = dispatch::start(self, &entry.cell) else { continue };
            let problem = format!("its :start failed: {}", self.vault.mask(&failure.error));
            entry.cell.forget();
            match retired
                .iter()
                .find(|cell| cell.name() == entry.cell.name() && dispatch::start(self, cell).is_ok())
            {
                Some(working) => {
                    catalog.warnings.push(not_taken(working.name(), &problem));
                    entry.cell = working.clone();
                }
                None => entry.status = Status::Failed(problem),
            }
        }
        hold_back_dependents(&mut catalog);
        *self.catalog.write().unwrap() = Arc::new(catalog);
        Ok(retired)
    }

    fn finish_calls(&self, cell: &Cell, caller: &Caller) -> Result<(), Failure> {
        self.block_on(caller.cancel.run_until_cancelled(cell.pool.calls_finished()))
            .ok_or_else(Failure::cancelled)
    }
}

fn not_taken(cell: &str, problem: &str) -> String {
    format!("The change to the {cell} cell wasn't taken, and the working version goes on: {problem}")
}

/// With a cold cache each cell needs an engine, and each engine takes a tenth of a second or more.
fn side_by_side<T: Copy + Send + Sync, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let share = items.len().div_ceil(LOADED_SIDE_BY_SIDE).max(1);
    std::thread::scope(|scope| {
        let spawn = |items| {
            let work = &work;
            let work = move || <[T]>::iter(items).map(|item| work(*item)).collect::<Vec<R>>();
            std::thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, work)
                .expect("a thread can be made")
        };
        let threads: Vec<_> = items.chunks(share).map(spawn).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("loading reports its errors")).collect()
    })
}

/// A cell runs only while every cell in its `:reach` does.
fn hold_back_dependents(catalog: &mut Catalog) {
    let lacking = |catalog: &Catalog| {
        catalog.entries.iter().enumerate().filter(|(_, entry)| entry.is_started()).find_map(
            |(index, entry)| {
                let needed = entry
                    .cell
                    .grant
                    .reach
                    .cells
                    .iter()
                    .find(|name| !catalog.entry(name).is_some_and(Entry::is_started))?;
                Some((index, format!("it needs the {needed} cell, which isn't running")))
            },
        )
    };
    while let Some((index, reason)) = lacking(catalog) {
        catalog.entries[index].status = Status::Unconfigured(reason);
    }
}
