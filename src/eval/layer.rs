//! Eval's side of the layer: `layer/eval.scm`, and a person's changes to a running cell.
//!
//! Only an evaluator that was made for a person changes a cell. A model's is refused.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use super::run::Run;
use super::{Evaluated, Evaluator};
use crate::call::{Caller, Event, Failure};
use crate::cell::{Catalog, Cell};
use crate::host::Core;
use crate::scheme::SourceFile;
use crate::scheme::reader::Form;

const DEFINERS: [&str; 6] = ["define", "set!", "define-syntax", "defmacro", "struct", "define-values"];

#[derive(Default)]
pub(super) struct Layering {
    is_persons: bool,
    /// `layer/eval.scm` as it was last loaded.
    loaded: Option<Arc<SourceFile>>,
    pub definitions: Vec<Definition>,
}

/// A definition that the person made in eval.
pub(super) struct Definition {
    pub name: String,
    pub source: String,
    pub mentions: BTreeSet<String>,
    /// It holds what a service answered. In a layer, it would make the call again at every start.
    pub rests_on_calls: bool,
    pub is_kept: bool,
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
        text: &str,
        form: &Form,
        is_last: bool,
    ) -> Result<Evaluated, Failure> {
        let catalog = self.core.catalog_for(run.caller);
        self.load_layer(&catalog, run.caller);
        if let Some(cell) = self.cell_changed_by(&catalog, form)? {
            let source = self.with_what_it_needs(&cell, form, text);
            self.core.amend(cell.name(), &source, run.caller)?;
            return Ok(Evaluated::default());
        }
        for name in form.symbols().into_iter().collect::<BTreeSet<_>>() {
            if let Some(primer) = primer_named(&catalog, name) {
                self.run_quietly(run.caller, &SourceFile::new(name, format!("(define {name} {primer})")))?;
            }
        }
        let calls_before = run.calls.len();
        let value = self.eval_form(run, text, form, is_last)?;
        self.layering.note(form, text, run.calls.len() > calls_before);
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
        let Some(cell) = on_top.clone().or_else(|| form.assigned_names().into_iter().find_map(owner)) else {
            return Ok(None);
        };
        match on_top {
            _ if !self.layering.is_persons => Err(failed!(
                "only a person can change the {} cell, at the shell or in its layer",
                cell.name()
            )),
            None => Err(failed!(
                "a change to the {} cell must be a form of its own, and not inside another",
                cell.name()
            )),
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
        let before =
            (self.session.as_mut().and_then(|session| session.duplicate().ok()), self.definitions.clone());
        if let Err(failure) = self.run_quietly(caller, layer) {
            (self.session, self.definitions) = before;
            let problem = self.core.vault.mask(&failure.error);
            caller.tell(Event::Note(format!("warning: the layer of eval is skipped: {problem}")));
        }
    }

    /// Runs forms that nobody asked for just now, so they may only read.
    pub(super) fn run_quietly(&mut self, caller: &Caller, source: &SourceFile) -> Result<(), Failure> {
        let caller = caller.reading_only();
        let mut run = Run::new(&caller);
        for form in source.forms()? {
            let outcome = self.eval_form(&mut run, source.text_of(&form), &form, false);
            outcome.map_err(|failure| Failure::failed(source.blame(&form, failure)))?;
        }
        Ok(())
    }
}

impl Layering {
    fn note(&mut self, form: &Form, text: &str, rests_on_calls: bool) {
        let is_definition = self.is_persons && form.head().is_some_and(|head| DEFINERS.contains(&head));

        let Some(name) = form.subject().filter(|_| is_definition) else { return };
        let mentions = if form.head() == Some("set!") { form.symbols() } else { form.needed_names() };
        let mentions = mentions.into_iter().map(str::to_owned).collect();
        let (name, source) = (name.into(), text.into());
        self.definitions.push(Definition { name, source, mentions, rests_on_calls, is_kept: false });
    }
}

/// For `greet:*primer*`, that cell's primer as a string literal.
fn primer_named(catalog: &Catalog, name: &str) -> Option<Value> {
    let cell = &catalog.entry(name.strip_suffix(":*primer*")?)?.cell;
    Some(cell.declaration.topics.first()?.primer.as_str().into())
}
