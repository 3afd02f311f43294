//! One Steel engine: running units and functions in it, and turning its errors into failures.

use std::collections::HashSet;

use std::sync::Arc;

use steel::SteelVal;
use steel::gc::Gc;
use steel::rerrs::{ErrorKind, SteelErr};
use steel::steel_vm::engine::Engine;

use super::datum::{Datum, Function, Undefined, check_no_key_written};
use super::error::{Fault, Raise, failure_of, message_of, raise};
use super::unit::{OWN, Unit};
use super::{SourceFile, output, sandbox};
use crate::base::text;
use crate::call::Failure;

const FROM_OTHER_LANGUAGES: [(&str, &str); 4] =
    [("true", "#t"), ("false", "#f"), ("null", "nlk:null"), ("nil", "#f or '()")];

pub struct Vm {
    engine: Engine,
    /// Names with a slot of their own, which a definition assigns to.
    declared: HashSet<String>,
    /// Names of Steel's builtins and macros that the code here has defined for itself.
    own: HashSet<String>,
    /// Kept so that an error in one of their functions can be pointed at.
    loaded: Vec<Arc<Unit>>,
}

/// What a native function returns to Scheme.
pub type Outcome = Result<Datum, Raise>;

impl Vm {
    pub fn new() -> Self {
        let mut engine = sandbox::new_engine();
        // These are functions here, and a macro of the same name would win.
        for name in ["help", "with-handler"] {
            engine.in_scope_macros_mut().remove(&name.into());
        }
        Self { engine, declared: HashSet::new(), own: HashSet::new(), loaded: Vec::new() }
    }

    /// Binds `name` to a native function. Whoever already uses the name gets the new function.
    pub fn bind(&mut self, name: &str, native: impl Fn(&[Datum]) -> Outcome + Send + Sync + 'static) {
        let call = move |arguments: &[SteelVal]| {
            let arguments: Vec<Datum> = arguments.iter().cloned().map(Datum).collect();
            // It would otherwise be written into text, as if it were a value.
            if let Some(undefined) = arguments.iter().find(|value| value.downcast::<Undefined>().is_some()) {
                return Err(raise(undefined.written().into()));
            }
            check_no_key_written().map_err(|mistake| raise(mistake.into()))?;
            let (result, no_key) = (native(&arguments), check_no_key_written());
            result.and_then(|result| Ok(no_key.map(|()| result.0)?)).map_err(raise)
        };
        let mut function = SteelVal::anonymous_boxed_function(Arc::new(call));
        if let SteelVal::BoxedFunction(boxed) = &mut function {
            Gc::make_mut(boxed).name = Some(Arc::new(name.to_owned()));
        }
        self.declare(name);
        self.engine.update_value(name, function);
    }

    /// Gives `name` a slot, so that code can mention it before it is defined.
    /// A builtin of that name keeps its old slot, and the code that was compiled against it.
    pub fn declare(&mut self, name: &str) {
        if self.declared.insert(name.to_owned()) {
            self.engine.register_value(name, self.current_value(name));
        }
    }

    /// Runs one of the embedded preludes.
    pub fn load_prelude(&mut self, source: &'static str) {
        let file = SourceFile::new("prelude", source);
        let unit = Unit::of(&file, &file.forms().expect("the prelude reads"));
        self.run(&unit).expect("the prelude loads");
        // Later definitions of these names get new slots, and so can't break the prelude.
        self.declared.clear();
    }

    /// Runs a unit whose functions will be called later.
    pub fn load(&mut self, unit: Arc<Unit>) -> Result<Datum, Fault> {
        self.loaded.push(unit.clone());
        self.run(&unit)
    }

    /// Runs a unit and returns its last value.
    pub fn run(&mut self, unit: &Unit) -> Result<Datum, Fault> {
        for name in &unit.defined {
            self.make_assignable(name);
        }
        let text = unit.text_with_own(&self.own);
        self.guarded(Some(unit), |engine| {
            let program = super::numbers::alone(|| engine.emit_raw_program_no_path(text))?;
            Ok(engine.run_raw_program(program)?.pop().unwrap_or(SteelVal::Void))
        })
    }

    /// Steel refuses a `set!` of a builtin and would expand a macro, so such a name gets a twin.
    fn make_assignable(&mut self, name: &str) {
        if !sandbox::is_builtin(name) && !self.engine.in_scope_macros().contains_key(&name.into()) {
            self.declare(name);
        } else if self.own.insert(name.to_owned()) {
            self.engine.register_value(&format!("{name}{OWN}"), self.current_value(name));
        }
    }

    fn current_value(&self, name: &str) -> SteelVal {
        self.engine.extract_value(name).unwrap_or_else(|_| Datum::custom(Undefined(name.to_owned())).0)
    }

    /// As `run`, but a first definition that fails leaves its name unknown, and not merely declared.
    pub fn run_definition(&mut self, unit: &Unit, name: &str) -> Result<Datum, Fault> {
        let is_new = self.global(name).is_none() && !self.own.contains(name);
        let before = is_new.then(|| self.engine.environment_offset());
        let outcome = self.run(unit);
        if let Some(before) = before.filter(|_| outcome.is_err()) {
            let _ = self.engine.rollback_to_checkpoint(before);
            self.declared.remove(name);
            self.own.remove(name);
        }
        outcome
    }

    pub fn call(&mut self, function: &Function, arguments: Vec<Datum>) -> Result<Datum, Fault> {
        let arguments = arguments.into_iter().map(|argument| argument.0).collect();
        self.guarded(None, |engine| engine.call_function_with_args(function.0.value().clone(), arguments))
    }

    pub fn global(&self, name: &str) -> Option<Datum> {
        self.engine.extract_value(name).ok().map(Datum)
    }

    fn guarded(
        &mut self,
        unit: Option<&Unit>,
        work: impl FnOnce(&mut Engine) -> Result<SteelVal, SteelErr>,
    ) -> Result<Datum, Fault> {
        let outcome = work(&mut self.engine);
        let no_key = check_no_key_written().map_err(|mistake| raise(mistake.into()));
        let value = Datum(
            outcome.and_then(|value| no_key.map(|()| value)).map_err(|error| self.fault(&error, unit))?,
        );
        value.downcast().map_or(Ok(value), |Undefined(name)| Err(self.unbound(name, None)))
    }

    fn fault(&mut self, error: &SteelErr, unit: Option<&Unit>) -> Fault {
        let message = message_of(error);
        if let Some(failure) = Failure::from_json(&message) {
            return Fault { failure, place: None, unbound: None };
        }
        let place = self.place(error, unit);
        if let Some(overflow) = output::overflow() {
            return Fault { failure: Failure::failed(overflow), place, unbound: None };
        }
        let undefined = message
            .split_once("#<undefined ")
            .and_then(|(_, rest)| rest.split_once('>'))
            .map(|(name, _)| name);
        let free = (error.kind() == ErrorKind::FreeIdentifier).then(|| message.rsplit(' ').next()).flatten();
        match undefined.or(free) {
            Some(name) => self.unbound(name.trim_start_matches("##").to_owned(), place),
            None => Fault { failure: failure_of(error), place, unbound: None },
        }
    }

    fn unbound(&self, name: String, place: Option<String>) -> Fault {
        let globals: Vec<String> =
            self.engine.globals().iter().map(|global| global.resolve().to_owned()).collect();
        let is_offered =
            |global: &&str| *global != name && !global.contains(['#', '%', OWN]) && !global.contains("::");
        let near = match FROM_OTHER_LANGUAGES.iter().find(|(theirs, _)| *theirs == name) {
            Some((_, ours)) => format!(" Write {ours}"),
            None => text::did_you_mean(&name, globals.iter().map(String::as_str).filter(is_offered)),
        };
        Fault { failure: failed!("{name} is not defined.{near}"), place, unbound: Some(name) }
    }

    /// The innermost place on the way to the error that is in the user's source.
    fn place(&self, error: &SteelErr, unit: Option<&Unit>) -> Option<String> {
        let frames = error.stack_trace().iter().flat_map(|trace| trace.trace().iter().rev());
        let frames = frames.filter_map(|frame| *frame.span());
        error.span().into_iter().chain(frames.take(64)).find_map(|span| {
            let source = self.engine.get_source(&span.source_id?)?;
            let mut units = unit.into_iter().chain(self.loaded.iter().map(Arc::as_ref));
            units.find(|unit| unit.was_compiled_as(&source))?.point_at(span.start as usize)
        })
    }
}
