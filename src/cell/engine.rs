//! One engine with one cell's source loaded into it.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, RwLock};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::clauses::Clauses;
use super::contract::Contract;
use super::declaration::{Declaration, Slot};
use super::section::Settings;
use super::source::{Placed, Source};
use crate::answer::Failure;
use crate::dispatch::{Frame, VerbCall};
use crate::net::Reach;
use crate::primitives::{self, Args};
use crate::scheme::reader::{Form, Shape};
use crate::scheme::{Datum, Fault, Function, Outcome, Unit, Vm};
use crate::text;

pub struct Engine {
    pub vm: Vm,
    functions: HashMap<Slot, Function>,
    /// The `:reach` clauses, and where each stands.
    reach: Vec<(Function, String)>,
    settings: Arc<RwLock<Option<Arc<Settings>>>>,
}

/// What `:settings` and `:reach` made of the settings.
#[derive(Serialize, Deserialize)]
pub struct Resolved {
    pub derived: Map<String, Value>,
    pub reach: Reach,
}

impl Engine {
    /// Loading has no authority: no settings, no network and no other cell are within its reach.
    pub fn load(source: &Source) -> Result<(Self, Declaration), String> {
        Self::load_into(primitives::eval_vm(), source)
    }

    /// As `load`, with an engine that has been made for eval and not yet used.
    pub fn load_into(vm: Vm, source: &Source) -> Result<(Self, Declaration), String> {
        let forms = source.forms()?;
        let cell_form = cell_form(&source.name, &forms)?;
        let mut engine = Self::empty(vm);
        engine.run(&forms)?;
        let defined: HashSet<&str> = forms.iter().filter_map(|(_, form)| form.defined_name()).collect();
        // A layer names the cell's definitions as they are known outside it: `greet:*primer*`.
        let own_name = |name: &str| {
            Some(
                name.strip_prefix(&source.name)?
                    .strip_prefix(':')
                    .filter(|name| defined.contains(name))?
                    .to_owned(),
            )
        };
        for layer in &source.layers {
            let mut forms = layer.forms()?;
            forms.iter_mut().for_each(|form| form.rename(&own_name));
            // Otherwise a misspelt name would be taken for a verb, and changed to no effect.
            let unknown = |form: &Form| {
                Some(form.changed_name()?.strip_prefix(&source.name)?.strip_prefix(':')?.to_owned())
            };
            if let Some((form, name)) = forms.iter().find_map(|form| Some((form, unknown(form)?))) {
                let near = text::did_you_mean(&name, defined.iter().copied());
                let place = layer.point_at(form.span.start);
                return Err(format!("the {} cell defines no {name}.{near}\n{place}", source.name));
            }
            engine.run(&forms.into_iter().map(|form| (layer.clone(), form)).collect::<Vec<_>>())?;
        }
        let declaration = engine.read_clauses(&source.name, cell_form)?;
        release_spare_memory();
        Ok((engine, declaration))
    }

    fn empty(mut vm: Vm) -> Self {
        let settings: Arc<RwLock<Option<Arc<Settings>>>> = Arc::default();
        let known = settings.clone();
        vm.bind("setting", move |arguments| {
            setting(known.read().unwrap().as_deref(), &Args::checked("(setting :name)", arguments)?)
        });
        vm.bind("#%contract", |parts| {
            let contract = Contract::read(&parts[1..])
                .map_err(|problem| format!("in the contract {}: {problem}", parts[0].displayed()))?;
            Ok(serde_json::json!(contract).into())
        });
        primitives::add_cell_primitives(&mut vm);
        Self { vm, functions: HashMap::new(), reach: Vec::new(), settings }
    }

    pub fn set_settings(&mut self, settings: &Arc<Settings>) {
        *self.settings.write().unwrap() = Some(settings.clone());
    }

    pub fn call(&mut self, slot: &Slot, arguments: Vec<Datum>) -> Result<Datum, Failure> {
        let function = self
            .functions
            .get(slot)
            .ok_or_else(|| Failure::failed("the cell declares other things each time it loads"))?;
        Ok(self.vm.call(function, arguments)?)
    }

    /// Runs `:settings` and `:reach`. An error is the reason why the cell is refused.
    pub fn resolve(&mut self, settings: &Arc<Settings>) -> Result<Resolved, String> {
        self.set_settings(settings);
        let mut derived = Map::new();
        if self.functions.contains_key(&Slot::Settings) {
            let verdict = self
                .call(&Slot::Settings, vec![Value::from(settings.values.clone()).into()])
                .map_err(|failure| failure.error)?;
            match verdict.to_json() {
                Ok(Value::String(refusal)) => return Err(refusal),
                Ok(Value::Object(more)) => derived = more,
                _ => {}
            }
            let mut settings = settings.clone();
            Arc::make_mut(&mut settings).values.extend(derived.clone());
            self.set_settings(&settings);
        }
        let mut reach = Reach::default();
        for (clause, place) in &self.reach {
            let entries =
                self.vm.call(clause, Vec::new()).map_err(|fault| explain(fault, || place.clone()))?;
            let added = entries
                .as_items()
                .iter()
                .flatten()
                .try_for_each(|entry| super::reach::add_entry(&mut reach, entry));
            added.map_err(|problem| format!("in the :reach clause: {problem}\n{place}"))?;
        }
        Ok(Resolved { derived, reach })
    }

    fn run(&mut self, forms: &[Placed]) -> Result<(), String> {
        let mut unit = Unit::default();
        for (file, form) in forms {
            unit.push(file, form);
            form.symbols().into_iter().for_each(|name| self.offer_verb(name));
        }
        match self.vm.load(Arc::new(unit)) {
            Ok(_) => Ok(()),
            Err(fault) if fault.place.is_some() || self.vm.is_broken() => Err(Failure::from(fault).error),
            // An error from inside a macro has no place of its own, so find the form that gives it.
            Err(fault) => {
                let fails = |(file, form): &&Placed| {
                    self.vm.run(&Unit::of(file, std::slice::from_ref(form))).is_err()
                };
                let culprit = forms.iter().find(fails);
                Err(explain(fault, || {
                    culprit.map(|(file, form)| file.point_at(form.span.start)).unwrap_or_default()
                }))
            }
        }
    }

    /// Takes any unknown `cell:name` for a verb. Whether the cell may call it is decided when it does.
    fn offer_verb(&mut self, name: &str) {
        let is_verb = name
            .split_once(':')
            .is_some_and(|(cell, verb)| cell != "nlk" && !verb.is_empty() && !verb.contains('*'));
        if is_verb && self.vm.global(name).is_none() {
            let verb = name.to_owned();
            self.vm.bind(name, move |arguments| {
                let call = VerbCall::read(&verb, arguments)?;
                Frame::with_current(&verb, |frame| Ok(frame.call_verb(call)?.data.into()))
            });
        }
    }

    fn read_clauses(&mut self, name: &str, (file, form): &Placed) -> Result<Declaration, String> {
        let mut clauses = Clauses::new(name);
        let thunks = self.vm.global("#%clauses").and_then(|clauses| clauses.as_items()).unwrap_or_default();
        for (thunk, written) in thunks.iter().filter_map(Datum::as_function).zip(&form.items()[2..]) {
            let (kind, place) =
                (clause_kind(written).unwrap_or_default(), || file.point_at(written.span.start));
            if kind == "reach" {
                clauses.declaration.resolves = true;
                self.reach.push((thunk, place()));
                continue;
            }
            let parts = self.vm.call(&thunk, Vec::new()).map_err(|fault| explain(fault, place))?;
            clauses
                .add(kind, &parts.as_items().unwrap_or_default())
                .map_err(|problem| format!("{problem}\n{}", place()))?;
        }
        self.functions = clauses.functions;
        Ok(clauses.declaration)
    }
}

/// The one `define-cell`, checked for the slips that would otherwise come out as macro errors.
fn cell_form<'a>(name: &str, forms: &'a [Placed]) -> Result<&'a Placed, String> {
    let mut found = forms.iter().filter(|(_, form)| form.head() == Some("define-cell"));
    let placed @ (file, form) =
        found.next().ok_or_else(|| format!("its cell.scm has no (define-cell {name} …)"))?;
    if let Some((file, second)) = found.next() {
        return Err(format!("a cell has one define-cell\n{}", file.point_at(second.span.start)));
    }
    if form.items().get(1).and_then(Form::symbol) != Some(name) {
        return Err(format!(
            "a cell has the name of its folder: write (define-cell {name} …)\n{}",
            file.point_at(form.span.start)
        ));
    }
    for clause in &form.items()[2..] {
        let usage = clause_kind(clause)
            .ok_or_else(|| "a clause is a list that opens with a keyword, such as (:tool …)".to_owned())
            .and_then(Clauses::usage);
        let usage = usage.map_err(|problem| format!("{problem}\n{}", file.point_at(clause.span.start)))?;
        let holds_lists = matches!(clause_kind(clause), Some("section" | "reach"));
        if let Some(entry) = clause.items()[1..].iter().find(|entry| holds_lists && entry.items().is_empty())
        {
            return Err(format!(
                "each entry of this clause is a list: {usage}\n{}",
                file.point_at(entry.span.start)
            ));
        }
    }
    Ok(placed)
}

fn clause_kind(clause: &Form) -> Option<&str> {
    match &clause.items().first()?.shape {
        Shape::Keyword(kind) => Some(kind),
        _ => None,
    }
}

fn explain(fault: Fault, otherwise_at: impl FnOnce() -> String) -> String {
    format!("{}\n{}", fault.failure.error, fault.place.unwrap_or_else(otherwise_at)).trim_end().to_owned()
}

fn setting(settings: Option<&Settings>, args: &Args) -> Outcome {
    let settings = settings.ok_or("settings aren't known while a cell loads; read them inside a function")?;
    let name = args.name(0)?.replace('-', "_");
    match settings.values.get(&name) {
        Some(value) => Ok(value.clone().into()),
        None if settings.secret_sources.contains_key(&name) => Ok(Datum::secret(&name)),
        None if settings.names.contains(&name) => Ok(false.into()),
        None => Err(format!(
            "{name} isn't one of this cell's settings.{}",
            text::did_you_mean(&name, settings.names.iter().map(String::as_str))
        )
        .into()),
    }
}

/// Compiling frees megabytes that glibc would otherwise keep.
fn release_spare_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and gives back only what has been freed.
    unsafe {
        libc::malloc_trim(0);
    }
}
