//! `/keep`: writes what a person has changed and defined to the layer, but nothing that would spoil it.

use std::collections::{BTreeMap, BTreeSet};

use super::Evaluator;
use super::layer::Definition;
use crate::base::{files, text};
use crate::call::{Caller, Failure};
use crate::host::Core;
use crate::scheme::SourceFile;

/// The forms to add to each layer, by its name.
type Additions = BTreeMap<String, Vec<String>>;

impl Evaluator {
    /// Returns what it did, in words.
    pub fn keep(&mut self, caller: &Caller) -> Result<Vec<String>, Failure> {
        let core = self.core.clone();
        if core.is_demo || core.options.pristine {
            bail!("there is no layer with --demo or --pristine, so nothing was kept");
        }
        let mut additions = changes_to_cells(&core)?;
        let mut report = self.add_definitions(caller, &mut additions)?;
        for (name, sources) in &additions {
            let path = core.home.layer_file(name);
            files::append(&path, &sources.join("\n\n"))
                .map_err(|error| failed!("{} wasn't changed: {error}", path.display()))?;
            report.push(format!("Kept {} in {}.", text::count(sources.len(), "change"), path.display()));
            if name == "eval" {
                for definition in &mut self.layering.definitions {
                    definition.is_kept |= sources.contains(&definition.source);
                }
            } else {
                core.drop_typed_layers(name, caller)?;
            }
        }
        Ok(report)
    }

    /// Returns a line for each that is left out.
    fn add_definitions(&self, caller: &Caller, additions: &mut Additions) -> Result<Vec<String>, Failure> {
        let new: Vec<_> = self.layering.definitions.iter().filter(|definition| !definition.is_kept).collect();
        // Each is tried as the next start would run it, since one that fails there spoils the file.
        let mut next_start = Self::new(&self.core);
        if !new.is_empty()
            && let Some(layer) = self.core.layer("eval").map_err(|problem| mend_first("eval", &problem))?
        {
            next_start.run_quietly(caller, &layer).map_err(|failure| mend_first("eval", &failure.error))?;
        }
        let (mut report, mut left_out) = (Vec::new(), BTreeSet::new());
        for definition in new {
            if let Some(why) = next_start.objection_to(definition, &left_out, caller) {
                left_out.insert(definition.name.clone());
                report.push(format!("Not kept: {}, as {why}.", definition.name));
            } else {
                left_out.remove(&definition.name);
                additions.entry("eval".into()).or_default().push(definition.source.clone());
            }
        }
        Ok(report)
    }

    fn objection_to(
        &mut self,
        definition: &Definition,
        left_out: &BTreeSet<String>,
        caller: &Caller,
    ) -> Option<String> {
        if definition.rests_on_calls {
            return Some("it would call a service again at every start".into());
        }
        if self.core.vault.suspects(&definition.source) {
            return Some("it holds what looks like a key".into());
        }
        if !definition.mentions.is_disjoint(left_out) {
            return Some("it needs a name that wasn't kept".into());
        }
        let failure =
            self.run_quietly(caller, &SourceFile::new(&definition.name, &definition.source)).err()?;
        let cause = failure.error.lines().next().unwrap_or_default().trim_end_matches('.');
        Some(format!("it would fail at the next start ({})", self.core.vault.mask(cause)))
    }
}

fn changes_to_cells(core: &Core) -> Result<Additions, Failure> {
    let (catalog, mut additions) = (core.catalog(), Additions::new());
    for cell in catalog.entries.iter().map(|entry| &entry.cell) {
        let name = cell.name();
        let typed: Vec<String> = cell.source.typed_layers().map(|layer| layer.text.clone()).collect();
        if typed.is_empty() {
            continue;
        }
        if typed.iter().any(|text| core.vault.suspects(text)) {
            bail!(
                "nothing was kept: a change to the {name} cell holds what looks like a key. /revert drops it"
            );
        }
        if let Some(problem) = core.load_afresh(name, catalog.config.block(name)).layer_problem {
            return Err(mend_first(name, &problem));
        }
        additions.insert(name.to_owned(), typed);
    }
    Ok(additions)
}

/// What is added to a file that is skipped would be skipped with it.
fn mend_first(layer: &str, problem: &str) -> Failure {
    failed!("nothing was kept: mend the layer of {layer} first, and /keep again: {problem}")
}
