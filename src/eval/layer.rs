//! Eval's side of the layer: `layer/eval.scm`, a person's changes to a running cell, and `/keep`.
//!
//! Only an evaluator that was made for a person changes a cell. A model's is refused.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::history::Step;
use super::{Evaluated, Evaluator, Run};
use crate::answer::Failure;
use crate::cell::Cell;
use crate::dispatch::{Caller, Event};
use crate::host::{Catalog, Core};
use crate::scheme::SourceFile;
use crate::scheme::reader::Form;
use crate::{home, secrets, text};

const DEFINERS: [&str; 6] = ["define", "set!", "define-syntax", "defmacro", "struct", "define-values"];

#[derive(Default)]
pub(super) struct Layering {
    is_persons: bool,
    /// `layer/eval.scm` as it was last loaded.
    loaded: Option<Arc<SourceFile>>,
    definitions: Vec<Definition>,
}

/// A definition that the person made in eval.
struct Definition {
    name: String,
    source: String,
    mentions: BTreeSet<String>,
    /// It holds what a service answered. In a layer, it would make the call again at every start.
    rests_on_calls: bool,
    is_kept: bool,
}

impl Evaluator {
    /// An evaluator in which `(set! cell:name …)` changes the running cell.
    pub fn for_person(core: &Arc<Core>) -> Self {
        Self { layering: Layering { is_persons: true, ..Layering::default() }, ..Self::new(core) }
    }

    /// Evaluates one form, or hands it to the cell whose name it changes.
    pub(super) fn eval_or_amend(
        &mut self,
        run: &mut Run,
        step: Step,
        form: &Form,
        is_last: bool,
    ) -> Result<Evaluated, Failure> {
        let catalog = self.core.catalog_for(run.caller);
        self.load_layer(&catalog, run.caller);
        if let Some(cell) = self.cell_changed_by(&catalog, form)? {
            let source = self.with_what_it_needs(&cell, form, &step.source);
            self.core.amend(cell.name(), &source, run.caller)?;
            return Ok(Evaluated::default());
        }
        for name in form.symbols().into_iter().collect::<BTreeSet<_>>() {
            if let Some(primer) = primer_named(&catalog, name) {
                self.run_quietly(run.caller, &SourceFile::new(name, format!("(define {name} {primer})")))?;
            }
        }
        let (source, calls_before) = (step.source.clone(), run.calls.len());
        let value = self.eval_form(run, step, form, is_last)?;
        self.layering.note(form, source, run.calls.len() > calls_before);
        Ok(value)
    }

    fn cell_changed_by(&self, catalog: &Catalog, form: &Form) -> Result<Option<Arc<Cell>>, Failure> {
        let owner = |name: &str| {
            let (cell, own_name) = name.split_once(':')?;
            let cell = &catalog.entry(cell)?.cell;
            let is_verb = catalog.declared().any(|tool| tool.verbs.iter().any(|verb| verb == name));
            // A verb is a name in eval too, which anyone may rebind there.
            let is_cells = !is_verb || (self.layering.is_persons && cell.source.defines(own_name));
            (is_cells && (own_name.starts_with('*') || cell.source.defines(own_name))).then(|| cell.clone())
        };
        let on_top = form.changed_name().and_then(owner);
        let Some(cell) = on_top.clone().or_else(|| assigned_names(form).into_iter().find_map(owner)) else {
            return Ok(None);
        };
        match on_top {
            _ if !self.layering.is_persons => Err(Failure::failed(format!(
                "only a person can change the {} cell, at the shell or in its layer",
                cell.name()
            ))),
            None => Err(Failure::failed(format!(
                "a change to the {} cell must be a form of its own, and not inside another",
                cell.name()
            ))),
            cell => Ok(cell),
        }
    }

    /// The form runs inside the cell, so the person's definitions that it mentions go with it.
    fn with_what_it_needs(&self, cell: &Cell, form: &Form, source: &str) -> String {
        let mut needed: BTreeSet<&str> = form.symbols().into_iter().collect();
        let is_carried = |definition: &Definition, needed: &BTreeSet<&str>| {
            needed.contains(definition.name.as_str()) && !cell.source.defines(&definition.name)
        };
        let definitions = &self.layering.definitions;
        loop {
            let carried = definitions.iter().filter(|definition| is_carried(definition, &needed));
            let carried: Vec<&Definition> = carried.collect();
            let known = needed.len();
            needed.extend(carried.iter().flat_map(|definition| &definition.mentions).map(String::as_str));
            if needed.len() == known {
                let sources = carried.iter().map(|definition| definition.source.as_str());
                return sources.chain([source]).collect::<Vec<_>>().join("\n");
            }
        }
    }

    /// Loads `layer/eval.scm` if it is new to this evaluator. Nothing of a broken one stays.
    fn load_layer(&mut self, catalog: &Catalog, caller: &Caller) {
        if self.layering.loaded == catalog.eval_layer {
            return;
        }
        self.layering.loaded = catalog.eval_layer.clone();
        let Some(layer) = &catalog.eval_layer else { return };
        let before = self.history.steps().count();
        if let Err(failure) = self.run_quietly(caller, layer) {
            while self.history.steps().count() > before {
                self.history.forget(before);
            }
            self.session = None;
            let problem = self.core.vault.mask(&failure.error);
            caller.tell(Event::Note(format!("warning: the layer of eval is skipped: {problem}")));
        }
    }

    /// Runs forms that nobody asked for just now, so they may only read.
    fn run_quietly(&mut self, caller: &Caller, source: &SourceFile) -> Result<(), Failure> {
        let caller = caller.reading_only();
        let mut run = Run::new(&caller);
        for form in source.forms().map_err(Failure::failed)? {
            let text = source.text[form.span.clone()].to_owned();
            let step = Step { source: text, now: Timestamp::now().as_second(), exchanges: Vec::new() };
            self.eval_form(&mut run, step, &form, false).map_err(|failure| {
                Failure::failed(format!("{failure}\n{}", source.point_at(form.span.start)))
            })?;
        }
        Ok(())
    }

    /// Writes what the person has changed and defined to the layer. Returns what it did, in words.
    pub fn keep(&mut self, caller: &Caller) -> Result<Vec<String>, Failure> {
        let core = self.core.clone();
        if core.is_demo() || core.options.pristine {
            return Err(Failure::failed("there is no layer with --demo or --pristine, so nothing was kept"));
        }
        let holds_key = |source: &str| secrets::holds_key(source) || core.vault.mask(source) != source;
        let (mut report, mut additions) = (Vec::new(), BTreeMap::<String, Vec<String>>::new());
        for cell in core.catalog().entries.iter().map(|entry| &entry.cell) {
            for layer in cell.source.typed_layers() {
                if holds_key(&layer.text) {
                    return Err(Failure::failed(format!(
                        "nothing was kept: a change to the {} cell holds what looks like a key. /revert drops it",
                        cell.name()
                    )));
                }
                additions.entry(cell.name().to_owned()).or_default().push(layer.text.clone());
            }
        }
        // What is added to a file that is skipped would be skipped with it.
        let broken = |name: &str, problem: &str| {
            Failure::failed(format!(
                "nothing was kept: mend the layer of {name} first, and /keep again: {problem}"
            ))
        };
        for name in additions.keys() {
            let cell = core.load_afresh(name, core.catalog().config.block(name));
            cell.layer_problem().map_or(Ok(()), |problem| Err(broken(name, &problem)))?;
        }
        // Each definition is tried as the next start would run it, since one that fails there spoils the file.
        let mut next_start = Self::new(&core);
        if self.layering.definitions.iter().any(|definition| !definition.is_kept)
            && let Some(layer) = core.layer("eval").map_err(|problem| broken("eval", &problem))?
        {
            next_start.run_quietly(caller, &layer).map_err(|failure| broken("eval", &failure.error))?;
        }
        let mut left_out = BTreeSet::new();
        for definition in self.layering.definitions.iter().filter(|definition| !definition.is_kept) {
            let why = if definition.rests_on_calls {
                "it would call a service again at every start".into()
            } else if holds_key(&definition.source) {
                "it holds what looks like a key".into()
            } else if !definition.mentions.is_disjoint(&left_out) {
                "it needs a name that wasn't kept".into()
            } else if let Err(failure) =
                next_start.run_quietly(caller, &SourceFile::new(&definition.name, &definition.source))
            {
                let cause = failure.error.lines().next().unwrap_or_default();
                format!("it would fail at the next start ({})", core.vault.mask(cause.trim_end_matches('.')))
            } else {
                left_out.remove(&definition.name);
                additions.entry("eval".into()).or_default().push(definition.source.clone());
                continue;
            };
            left_out.insert(definition.name.clone());
            report.push(format!("Not kept: {}, as {why}.", definition.name));
        }
        for (name, sources) in &additions {
            let path = core.home.layer_file(name);
            home::append(&path, &sources.join("\n\n"))
                .map_err(|error| Failure::failed(format!("{} wasn't changed: {error}", path.display())))?;
            report.push(format!("Kept {} in {}.", text::count(sources.len(), "change"), path.display()));
            if name == "eval" {
                let kept = self.layering.definitions.iter_mut();
                kept.for_each(|definition| definition.is_kept |= sources.contains(&definition.source));
            } else {
                core.drop_typed_layers(name, caller)?;
            }
        }
        Ok(report)
    }
}

impl Layering {
    fn note(&mut self, form: &Form, source: String, rests_on_calls: bool) {
        let subject = form.items().get(1).and_then(|subject| subject.symbol().or(subject.head()));
        let is_definition = self.is_persons && form.head().is_some_and(|head| DEFINERS.contains(&head));
        if let Some(name) = subject.filter(|_| is_definition) {
            let mut mentions: BTreeSet<String> = form.symbols().into_iter().map(str::to_owned).collect();
            if form.head() != Some("set!")
                && form.symbols().iter().filter(|symbol| **symbol == name).count() == 1
            {
                mentions.remove(name);
            }
            self.definitions.push(Definition {
                name: name.into(),
                source,
                mentions,
                rests_on_calls,
                is_kept: false,
            });
        }
    }
}

/// The names that a `set!` or a definition anywhere in the form would change.
fn assigned_names(form: &Form) -> Vec<&str> {
    form.changed_name().into_iter().chain(form.items().iter().flat_map(assigned_names)).collect()
}

/// For `greet:*primer*`, that cell's primer as a string literal.
fn primer_named(catalog: &Catalog, name: &str) -> Option<Value> {
    let cell = &catalog.entry(name.strip_suffix(":*primer*")?)?.cell;
    Some(cell.declaration.topics.first()?.primer.as_str().into())
}
