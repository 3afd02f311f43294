//! Runs forms one at a time, in a worker.
//!
//! As in any Lisp, a function may mention what is defined only later. Steel can't compile that, so
//! the definition waits, and calling it meanwhile is an error. A misspelt name is never a value.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::call::Failure;
use crate::scheme::{Datum, Fault, SourceFile, Unit, Vm};

/// About as long as a sweep takes. Large values take time to make, so little can pile up in it.
const SWEEP_AFTER: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct Toplevel {
    /// The definitions of functions that mention an unknown name, by the name that they define.
    waiting: BTreeMap<String, Unit>,
    /// The names that only a cell has.
    pub for_cells: Vec<String>,
    unswept: Duration,
}

impl Toplevel {
    /// Frees what forms have left in Steel's heap, once they have run for long enough.
    pub fn sweep_when_due(&mut self, vm: &mut Vm, ran_for: Duration) {
        self.unswept += ran_for;
        if self.unswept > SWEEP_AFTER {
            self.unswept = Duration::ZERO;
            vm.global("#%sweep").and_then(|sweep| vm.call(&sweep.as_function()?, Vec::new()).ok());
        }
    }

    pub fn evaluate(&mut self, vm: &mut Vm, source: String) -> Result<Datum, Failure> {
        let explain = |fault| explain(fault, &self.for_cells);
        self.waiting
            .retain(|name, unit| vm.run(unit).map_err(|fault| stand_in(vm, name, &explain(fault))).is_err());
        let file = SourceFile::new("form", source);
        let forms = file.forms()?;
        let (Some(form), unit) = (forms.first(), Unit::of(&file, &forms)) else { return Ok(Datum::VOID) };
        let outcome = match form.defined_name() {
            Some(name) => vm.run_definition(&unit, name),
            None => vm.run(&unit),
        };
        match (outcome, form.changed_name()) {
            (Ok(value), changed) => {
                self.waiting.retain(|name, _| changed != Some(name) && !unit.defines(name));
                // `set!` returns the old value, which would only confuse.
                Ok(if form.head() == Some("set!") { Datum::VOID } else { value })
            }
            (Err(fault), Some(name)) if fault.unbound.is_some() && form.defines_function() => {
                self.waiting.insert(name.to_owned(), unit);
                stand_in(vm, name, &explain(fault)).map(|()| Datum::VOID)
            }
            (Err(fault), _) => Err(explain(fault)),
        }
    }
}

/// Defines `name` as a function that raises the fault. A copy that outlives the wait passes its calls on.
fn stand_in(vm: &mut Vm, name: &str, cause: &Failure) -> Result<(), Failure> {
    let error = serde_json::json!(format!("{name} can't run, because {cause}"));
    let file = SourceFile::new(
        "form",
        format!(
            "(define {name} (letrec ([#%self (lambda #%arguments
               (if (eq? {name} #%self) (error {error}) (apply {name} #%arguments)))]) #%self))"
        ),
    );
    vm.run(&Unit::of(&file, &file.forms()?)).map(drop).map_err(|fault| fault.failure)
}

fn explain(fault: Fault, for_cells: &[String]) -> Failure {
    match fault.unbound.filter(|name| for_cells.contains(name)) {
        Some(name) => {
            failed!("{name} is for cells alone. Eval has their verbs: see (help :verbs)")
        }
        None => fault.failure,
    }
}
