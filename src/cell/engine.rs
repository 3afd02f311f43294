//! One engine with one cell's source loaded into it.

use std::collections::HashMap;
use std::sync::{Arc, RwLock};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::bloat::Bloat;
use super::clauses::Clauses;
use super::contract::Contract;
use super::declaration::{Declaration, Slot};
use super::outline;
use super::section::Settings;
use super::source::{Placed, Source};
use crate::answer::Failure;
use crate::dispatch::{Frame, VerbCall};
use crate::net::Reach;
use crate::primitives::{self, Args};
use crate::scheme::{Datum, Fault, Function, Outcome, Unit, Vm};
use crate::text;

pub struct Engine {
    pub vm: Vm,
    pub bloat: Bloat,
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
        let cell_form = outline::cell_form(&source.name, &forms)?;
        let mut engine = Self::empty(vm);
        engine.run(&forms)?;
        for layer in &source.layers {
            engine.run(&outline::layer_forms(&source.name, &forms, layer)?)?;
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
        Self { vm, bloat: Bloat::default(), functions: HashMap::new(), reach: Vec::new(), settings }
    }

    pub fn set_settings(&mut self, settings: &Arc<Settings>) {
        *self.settings.write().unwrap() = Some(settings.clone());
    }

    pub fn call(&mut self, slot: &Slot, arguments: Vec<Datum>) -> Result<Datum, Failure> {
        let function = self
            .functions
            .get(slot)
            .ok_or_else(|| Failure::failed("the cell declares other things each time it loads"))?;
        self.bloat.wear.add_call(&arguments);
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
            for entry in entries.as_items().unwrap_or_default() {
                let added = super::reach::add_entry(&mut reach, &entry);
                added.map_err(|problem| format!("in the :reach clause: {problem}\n{place}"))?;
            }
        }
        Ok(Resolved { derived, reach })
    }

    fn run(&mut self, forms: &[Placed]) -> Result<(), String> {
        let mut unit = Unit::default();
        for (file, form) in forms {
            unit.push(file, form);
            for name in form.symbols() {
                self.offer_verb(name);
            }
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
                (outline::clause_kind(written).unwrap_or_default(), || file.point_at(written.span.start));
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

fn explain(fault: Fault, otherwise_at: impl FnOnce() -> String) -> String {
    format!("{}\n{}", fault.failure.error, fault.place.unwrap_or_else(otherwise_at)).trim_end().to_owned()
}

fn setting(settings: Option<&Settings>, args: &Args) -> Outcome {
    let settings = settings.ok_or("settings aren't known while a cell loads; read them inside a function")?;
    let name = args.name(0)?.replace('-', "_");
    match settings.values.get(&name) {
        Some(value) => Ok(value.into()),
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
