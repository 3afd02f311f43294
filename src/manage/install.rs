//! Installing, updating and removing a cell. Each is all or nothing, and no edit of the person's is lost.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Bundle, Origin, unwritable};
use crate::authority::home::Home;
use crate::base::{files, text};
use crate::call::{Caller, Failure};
use crate::cell::{Cell, Installed, Want};
use crate::host::Core;
use crate::manifest::{Slot, Source};

/// A cell that has been fetched and read in a worker. Nothing of it is in the home yet.
pub struct Offer {
    pub name: String,
    /// What would be recorded.
    record: Installed,
    /// The record of the version that it would replace.
    earlier: Option<Installed>,
    /// Its `:reach` can't be worked out until it has settings.
    has_unknown_reach: bool,
    /// The config has a section of its name, which wasn't written for a cell from this source.
    inherits_section: bool,
    bundle: Bundle,
}

impl Offer {
    pub fn fetch(core: &Core, caller: &Caller, origin: &Origin) -> Result<Self, Failure> {
        let (bundle, commit) = origin
            .fetch(core, &caller.cancel)
            .map_err(|problem| failed!("nothing was installed: {problem}"))?;
        Self::of(core, bundle, origin.to_string(), commit)
    }

    pub fn of(core: &Core, bundle: Bundle, from: String, commit: Option<String>) -> Result<Self, Failure> {
        let read = || {
            let source = bundle.source()?;
            let name = source.name.clone();
            let catalog = core.catalog();
            let (declaration, wants, has_unknown_reach) =
                Cell::inspect(&core.loader(), Arc::new(source), catalog.config.block(&name))?;
            let tools = declaration.tools.iter().map(|tool| {
                let kind = if tool.is_listed { "tool" } else { "verb" };
                format!("{kind} {} ({})", tool.name, tool.effect_name())
            });
            let commands = declaration.commands.iter().map(|command| format!("command /{}", command.name));
            let start =
                declaration.has(Slot::Start).then(|| "work at each start, which can only read".to_owned());
            let record = Installed {
                from,
                commit,
                granted: wants.into_iter().collect(),
                tools: tools.chain(commands).chain(start).collect(),
                files: bundle.digests(),
            };
            let earlier = Installed::read(&core.home, &name)?;
            let inherits_section = catalog.config.block(&name).is_some()
                && earlier.as_ref().is_none_or(|earlier| earlier.from != record.from);
            Ok(Self { name, record, earlier, has_unknown_reach, inherits_section, bundle })
        };
        read().map_err(|problem: String| failed!("nothing was installed: {problem}"))
    }

    /// Whether these very files are installed already, from this source.
    pub fn is_installed(&self, home: &Home) -> bool {
        self.is_an_update()
            && self.earlier.as_ref().is_some_and(|earlier| earlier.files == self.record.files)
            && home.cells().join(&self.name).exists()
    }

    /// Whether `update` would fetch from where this came from.
    pub fn is_an_update(&self) -> bool {
        self.earlier.as_ref().is_some_and(|earlier| earlier.from == self.record.from)
    }

    /// All that the person agrees to. In an update, `+` marks what is new and `-` what has gone.
    pub fn describe(&self) -> String {
        let Self { name, record, earlier, .. } = self;
        let mut lines = vec![format!("The cell {name}, from {}", record.from)];
        let was = earlier.as_ref().and_then(|earlier| Some(format!(" (was {})", earlier.commit.as_ref()?)));
        lines.extend(
            record.commit.iter().map(|commit| format!("Commit {commit}{}", was.as_deref().unwrap_or(""))),
        );
        if Source::shipped_names().contains(&name.as_str()) {
            lines.push(format!(
                "It takes the place of the shipped {name} cell, and gets its settings and key."
            ));
        } else if self.inherits_section {
            lines.push(format!("It gets the settings, and any key, that the config already has for {name}."));
        }
        lines.push("It has".into());
        lines.extend(changes(&record.tools, earlier.as_ref().map(|earlier| &earlier.tools)));
        lines.push("It may".into());
        lines.extend(changes(&record.granted, earlier.as_ref().map(|earlier| &earlier.granted)));
        if self.has_unknown_reach {
            lines.push(
                "    call addresses that depend on its settings. You will be asked once it has those".into(),
            );
        } else if record.granted.is_empty() {
            lines.push("    reach no address, variable or file".into());
        }
        if let Some(earlier) = earlier {
            let paths: BTreeSet<&String> = record.files.keys().chain(earlier.files.keys()).collect();
            let changed =
                paths.into_iter().filter(|path| record.files.get(*path) != earlier.files.get(*path));
            lines.push(format!("Changed files: {}", changed.cloned().collect::<Vec<_>>().join(", ")));
        }
        // The cell wrote parts of these lines, and mustn't be able to add one.
        lines.iter().map(|line| line.replace(['\n', '\t'], " ")).collect::<Vec<_>>().join("\n")
    }

    /// Returns where the person's edits of the earlier version went, if they had made any.
    pub fn install(&self, core: &Core) -> Result<Option<PathBuf>, Failure> {
        let (home, name) = (&core.home, &self.name);
        let folder = home.cells().join(name);
        let replace = || {
            let stage = self.bundle.staged_beside(&folder)?;
            // The record comes first, since a folder without one is taken for the person's own cell.
            self.record.write(home, name)?;
            let old = set_aside(home, name, self.earlier.as_ref(), stage.path())?;
            match std::fs::rename(stage.path().join("cell"), &folder) {
                Ok(()) => Ok(old.filter(|old| !old.starts_with(stage.path()))),
                Err(error) => old.map_or(Ok(()), |old| std::fs::rename(old, &folder)).and(Err(error)),
            }
        };
        let kept = replace().inspect_err(|_| {
            let _ = match &self.earlier {
                Some(earlier) => earlier.write(home, name),
                None => std::fs::remove_file(home.grant_file(name)),
            };
        });
        let kept = kept.map_err(unwritable(&folder))?;
        if self.earlier.is_none() {
            super::undo_switching_off(core, name)?;
        }
        Ok(kept)
    }
}

fn changes<T: Ord + std::fmt::Display>(now: &BTreeSet<T>, before: Option<&BTreeSet<T>>) -> Vec<String> {
    let before = before.unwrap_or(now);
    let line = |item: &T| match (before.contains(item), now.contains(item)) {
        (true, true) => format!("    {item}"),
        (false, _) => format!("  + {item}"),
        (_, false) => format!("  - {item}"),
    };
    now.union(before).map(line).collect()
}

/// Records that the person has agreed to more.
pub fn grant_more(home: &Home, name: &str, more: &[Want]) -> Result<(), Failure> {
    let record = Installed::read(home, name)?;
    let mut record = record.ok_or_else(|| failed!("the {name} cell isn't installed"))?;
    record.granted.extend(more.iter().cloned());
    record.write(home, name).map_err(unwritable(&home.grant_file(name)))
}

/// Takes a cell's folder out of the home. Returns where it was kept, if it held the person's work.
pub fn remove(core: &Core, name: &str) -> Result<Option<PathBuf>, Failure> {
    let (home, folder) = (&core.home, core.home.cells().join(name));
    let take_out = || {
        let bin = tempfile::Builder::new().prefix(".old-").tempdir_in(home.cells())?;
        let old = set_aside(home, name, Installed::read(home, name).ok().flatten().as_ref(), bin.path())?;
        if home.grant_file(name).exists() {
            std::fs::remove_file(home.grant_file(name))?;
        }
        Ok(old.filter(|old| !old.starts_with(bin.path())))
    };
    let kept = take_out().map_err(unwritable(&folder))?;
    // Its settings stay for another day. Switched off, they draw no warning.
    if core.catalog().config.block(name).is_some() && super::shipped(name).is_err() {
        super::switch(core, name, false)?;
    }
    Ok(kept)
}

/// Moves a cell's folder into `bin` if it is just as it was installed, and else to where it is kept.
fn set_aside(
    home: &Home,
    name: &str,
    record: Option<&Installed>,
    bin: &Path,
) -> std::io::Result<Option<PathBuf>> {
    let folder = home.cells().join(name);
    if folder.symlink_metadata().is_err() {
        return Ok(None);
    }
    let is_untouched =
        !folder.is_symlink() && record.is_some_and(|record| Some(&record.files) == digests(&folder).as_ref());
    let place = if is_untouched {
        bin.join("old")
    } else {
        files::create_private_folder(&home.kept_cells())?;
        let mut places = (1..).map(|number| home.kept_cells().join(format!("{name}-{number}")));
        places.find(|place| place.symlink_metadata().is_err()).expect("the numbers have no end")
    };
    std::fs::rename(&folder, &place).map(|()| Some(place))
}

/// Of every file, hidden ones too, since a `.git` there is the person's work. None if one isn't a plain file.
fn digests(folder: &Path) -> Option<BTreeMap<String, String>> {
    let digest = |(path, entry): (String, walkdir::DirEntry)| {
        let content = entry.file_type().is_file().then(|| std::fs::read(entry.path()))?.ok()?;
        Some((path, text::digest([content])))
    };
    files::walk(folder, |_| false).map(|found| digest(found.ok()?)).collect()
}
