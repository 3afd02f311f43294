//! One Steel engine: its names, running forms and functions in it, and turning its errors into failures.
//!
//! The engine starts bare. A name of the library is compiled when code first mentions it.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Mutex, PoisonError};

use indexmap::IndexMap;
use smol_str::{SmolStr, format_smolstr};
use steel::SteelVal;
use steel::gc::Gc;
use steel::rerrs::SteelErr;
use steel::steel_vm::engine::Engine;

use super::code::{Code, Text};
use super::datum::{Datum, Function, Undefined, check_no_key_written};
use super::error::{Fault, Raise, failure_of, message_of, raise};
use super::expand::{Expander, SPECIAL_FORMS, assignment, subject_and_value};
use super::reader::{self, Form};
use super::syntax::{Found, Meaning, Mistake, Place, Scope, Syntax};
use super::{Placed, hints, sandbox};
use crate::call::Failure;

const STANDARD_LIBRARY: [&str; 9] = [
    include_str!("library/syntax.scm"),
    include_str!("library/control.scm"),
    include_str!("library/numbers.scm"),
    include_str!("library/lists.scm"),
    include_str!("library/strings.scm"),
    include_str!("library/vectors.scm"),
    include_str!("library/tables.scm"),
    include_str!("library/ports.scm"),
    include_str!("library/steel.scm"),
];

pub struct Vm {
    engine: Engine,
    user: HashMap<SmolStr, Meaning>,
    library: IndexMap<SmolStr, Entry>,
    /// The library's definitions that have been mentioned and are yet to be run, each with its number and its slot.
    pending: Vec<(usize, SmolStr, Syntax)>,
    /// The slot of each symbol and keyword that code has quoted.
    symbols: HashMap<SmolStr, SmolStr>,
    /// The slot through which a user's functions have each name of the library's. Their own function of that name takes it over.
    pub(super) views: HashMap<SmolStr, SmolStr>,
    slots: usize,
    /// The places of the calls in each program that was loaded.
    programs: Vec<Vec<(usize, Place)>>,
    /// Names that exist elsewhere, each with why it isn't here.
    pub withheld: HashMap<String, String>,
}

struct Entry {
    source: Source,
    /// Once it has been mentioned.
    meaning: Option<Meaning>,
}

enum Source {
    Native(SteelVal),
    Scheme(Form),
    Special(&'static str),
}

/// What a native function returns to Scheme.
pub type Outcome = Result<Datum, Raise>;

impl Vm {
    pub fn new() -> Self {
        let (engine, natives) = sandbox::bare_engine();
        let natives = natives.into_iter().map(|(name, value)| (name, Source::Native(value)));
        let sources = natives.chain(SPECIAL_FORMS.map(|(name, _)| (name.into(), Source::Special(name))));
        let library = sources.map(|(name, source)| (name, Entry { source, meaning: None })).collect();
        let (user, pending, symbols, views, slots, programs, withheld) = Default::default();
        let mut vm = Self { engine, user, library, pending, symbols, views, slots, programs, withheld };
        STANDARD_LIBRARY.into_iter().for_each(|source| vm.add_library(source));
        vm
    }

    /// Adds definitions that no code can change. Those whose names open with `#%` are the library's own.
    pub fn add_library(&mut self, source: &str) {
        for form in reader::read(source).expect("the library reads") {
            let name = form.subject().expect("the library has only definitions").into();
            let earlier = self.library.insert(name, Entry { source: Source::Scheme(form), meaning: None });
            assert!(earlier.is_none(), "the library defines each name once");
        }
    }

    /// Adds a native function to the library. Whoever has been waiting for that name gets it too.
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
        if let Some(Meaning::Global(slot)) = self.user.get(name)
            && self.is_undefined(slot)
        {
            self.engine.update_value(slot, function.clone());
        }
        self.library.insert(name.into(), Entry { source: Source::Native(function), meaning: None });
    }

    pub fn knows(&self, name: &str) -> bool {
        self.user.contains_key(name) || self.library.contains_key(name)
    }

    /// Runs a program whose functions will be called later. An error in it is pointed at.
    pub fn load(&mut self, program: &[Placed]) -> Result<Datum, Fault> {
        let forms = program.iter().map(|(file, form)| Syntax::of(form, Some(file)));
        self.run_syntax(&forms.collect::<Result<Vec<_>, _>>()?, true)
    }

    pub fn evaluate(&mut self, form: &Form) -> Result<Datum, Fault> {
        self.run_syntax(&[Syntax::of(form, None)?], false)
    }

    pub fn call(&mut self, function: &Function, arguments: Vec<Datum>) -> Result<Datum, Fault> {
        let arguments = arguments.into_iter().map(|argument| argument.0).collect();
        let outcome = self.engine.call_function_with_args(function.0.value().clone(), arguments);
        self.checked(outcome)
    }

    pub fn library_value(&mut self, name: &str) -> Option<Datum> {
        let Meaning::Global(slot) = self.meaning(Found::Library(name.into()))? else { return None };
        self.run_pending().ok()?;
        self.engine.extract_value(&slot).ok().map(Datum)
    }

    pub(super) fn run_syntax(&mut self, forms: &[Syntax], is_whole_program: bool) -> Result<Datum, Fault> {
        let code = Expander::new(self, is_whole_program).top_level(forms)?;
        self.run_pending()?;
        self.run(&code, is_whole_program)
    }

    /// Has a `defmacro` rewrite a form.
    pub(super) fn transform(&mut self, procedure: &Function, form: &Syntax) -> Result<Syntax, Mistake> {
        let made = self
            .call(procedure, vec![Datum(form.datum())])
            .map_err(|fault| form.mistake(fault.failure.error))?;
        Ok(Syntax::from_datum(&made.0, &form.at))
    }

    /// Functions come first, since a value may be made by calling them. Values come in the library's order.
    fn run_pending(&mut self) -> Result<(), Fault> {
        let mut definitions = BTreeMap::new();
        while let Some((number, slot, form)) = self.pending.pop() {
            let code = Expander::new(self, false).expression(&form, &Scope::Library)?;
            definitions.insert((!matches!(code, Code::Lambda(_)), number), assignment(slot, code));
        }
        if definitions.is_empty() {
            Ok(())
        } else {
            self.run(&Vec::from_iter(definitions.into_values()), false).map(drop)
        }
    }

    fn run(&mut self, code: &[Code], keeps_places: bool) -> Result<Datum, Fault> {
        // Steel keeps number literals in one table for the whole process, where two threads can collide.
        static COMPILING: Mutex<()> = Mutex::new(());
        let mut text = Text::default();
        if keeps_places {
            text.text = format!(";{}\n", self.programs.len());
        }
        code.iter().try_for_each(|code| text.add(code)).expect("a string takes any text");
        self.programs.extend(keeps_places.then_some(text.calls));
        let turn = COMPILING.lock().unwrap_or_else(PoisonError::into_inner);
        let program = self.engine.emit_raw_program_no_path(text.text);
        drop(turn);
        let values = program.and_then(|program| self.engine.run_raw_program(program));
        self.checked(values.map(|mut values| values.pop().unwrap_or(SteelVal::Void)))
    }

    fn checked(&self, outcome: Result<SteelVal, SteelErr>) -> Result<Datum, Fault> {
        let no_key = check_no_key_written().map_err(|mistake| raise(mistake.into()));
        let value =
            Datum(outcome.and_then(|value| no_key.map(|()| value)).map_err(|error| self.fault(&error))?);
        value.downcast().map_or(Ok(value), |Undefined(name)| Err(Mistake(self.unknown(&name), None).into()))
    }

    fn fault(&self, error: &SteelErr) -> Fault {
        let message = message_of(error);
        let undefined = message.split_once("#<undefined ").and_then(|(_, rest)| rest.split_once('>'));
        match (Failure::from_json(&message), undefined) {
            (Some(failure), _) => {
                Fault { place: self.place(error).filter(|_| failure.is_the_cells_mistake()), failure }
            }
            (_, Some((name, _))) => {
                Fault { failure: Failure::failed(self.unknown(name)), place: self.place(error) }
            }
            _ => Fault { failure: failure_of(error), place: self.place(error) },
        }
    }

    /// The innermost call on the way to the error that is in a loaded program.
    fn place(&self, error: &SteelErr) -> Option<String> {
        let frames = error.stack_trace().iter().flat_map(|trace| trace.trace().iter().rev());
        error.span().into_iter().chain(frames.filter_map(|frame| *frame.span())).find_map(|span| {
            let source = self.engine.get_source(&span.source_id?)?;
            let calls =
                self.programs.get(source.strip_prefix(';')?.lines().next()?.parse::<usize>().ok()?)?;
            let (_, (file, offset)) =
                calls[..calls.partition_point(|(start, _)| *start <= span.start as usize)].last()?;
            Some(file.point_at(*offset))
        })
    }
}

/// The names, for the expander.
impl Vm {
    pub(super) fn meaning(&mut self, found: Found) -> Option<Meaning> {
        let name = match found {
            Found::Local(meaning) => return Some(meaning),
            Found::User(name) if self.user.contains_key(&name) => return self.user.get(&name).cloned(),
            found => self.library_name(found)?,
        };
        let meaning = match &self.library[&name] {
            Entry { meaning: Some(meaning), .. } => return Some(meaning.clone()),
            Entry { source: Source::Special(name), .. } => Meaning::Special(name),
            Entry { source: Source::Native(value), .. } => Meaning::Global(self.slot(value.clone())),
            Entry { source: Source::Scheme(form), .. } => {
                let (is_macro, (_, value)) =
                    (form.head() == Some("define-syntax"), subject_and_value(&Syntax::of(form, None).ok()?)?);
                match value.name() {
                    // Another name for the same thing.
                    Some(other) => self.meaning(Scope::Library.find(other))?,
                    None if is_macro => Expander::new(self, false).rules(&value, &Scope::Library).ok()?,
                    None => {
                        let slot = self.slot(SteelVal::Void);
                        self.pending.push((self.library.get_index_of(&name)?, slot.clone(), value));
                        Meaning::Global(slot)
                    }
                }
            }
        };
        Some(self.library.get_mut(&name)?.meaning.insert(meaning).clone())
    }

    /// The name, if it is the library's that is meant.
    pub(super) fn library_name(&self, found: Found) -> Option<SmolStr> {
        match found {
            Found::User(name) if self.user.contains_key(&name) || name.starts_with("#%") => None,
            Found::User(name) | Found::Library(name) => self.library.contains_key(&name).then_some(name),
            Found::Local(_) => None,
        }
    }

    pub(super) fn view(&mut self, found: Found, mention: &Syntax) -> Option<SmolStr> {
        let name = matches!(found, Found::User(_)).then(|| self.library_name(found))??;
        // A verb may be bound anew, and has a cell's name in its own.
        if name.contains(':') {
            return None;
        }
        if !self.views.contains_key(&name) {
            let slot = self.slot(SteelVal::Void);
            self.pending.push((self.library.len() + self.slots, slot.clone(), mention.library(&name)));
            self.views.insert(name.clone(), slot);
        }
        self.views.get(&name).cloned()
    }

    /// `append` for `append!`, which is only another name for it.
    pub(super) fn unchanging_twin<'a>(&self, name: &'a str) -> Option<&'a str> {
        let Source::Scheme(form) = &self.library[name].source else { return None };
        name.strip_suffix('!')
            .filter(|plain| *plain != "error" && form.items().get(2).and_then(Form::symbol) == Some(plain))
    }

    pub(super) fn is_written_in_scheme(&self, name: &str) -> bool {
        matches!(self.library[name].source, Source::Scheme(_))
    }

    /// The slot of a user's name. One that hides a name of the library starts with that value.
    pub(super) fn declare(&mut self, name: &SmolStr) -> SmolStr {
        let hidden = match self.meaning(Found::User(name.clone())) {
            Some(Meaning::Global(slot)) if self.user.contains_key(name) => return slot,
            Some(Meaning::Global(_)) => self.library_value(name),
            _ => None,
        };
        let slot = self.slot(hidden.unwrap_or_else(|| Datum::custom(Undefined(name.to_string()))).0);
        self.user.insert(name.clone(), Meaning::Global(slot.clone()));
        slot
    }

    pub(super) fn define_macro(&mut self, name: SmolStr, meaning: Meaning) {
        self.user.insert(name, meaning);
    }

    pub(super) fn is_undefined(&self, slot: &str) -> bool {
        self.engine.extract_value(slot).is_ok_and(|value| Datum(value).downcast::<Undefined>().is_some())
    }

    pub(super) fn slot(&mut self, value: SteelVal) -> SmolStr {
        self.slots += 1;
        let slot = format_smolstr!("g{}", self.slots);
        self.engine.register_value(&slot, value);
        slot
    }

    pub(super) fn constant(&mut self, value: SteelVal) -> Code {
        Code::Atom(match &value {
            SteelVal::BoolV(truth) => if *truth { "#t" } else { "#f" }.into(),
            SteelVal::IntV(number @ 0..1000) => format_smolstr!("{number}"),
            SteelVal::SymbolV(name) if let Some(slot) = self.symbols.get(name.as_str()) => slot.clone(),
            SteelVal::SymbolV(name) => {
                let slot = self.slot(value.clone());
                self.symbols.entry(name.as_str().into()).or_insert(slot).clone()
            }
            _ => self.slot(value),
        })
    }

    /// What to say of a name that means nothing.
    pub(super) fn unknown(&self, name: &str) -> String {
        // It stands for a value that is awaited, and says so itself.
        if name.ends_with('.') {
            return name.to_owned();
        }
        let known = self.user.keys().chain(self.library.keys()).map(SmolStr::as_str);
        let mut known = Vec::from_iter(known.filter(|known| *known != name && !known.starts_with('#')));
        known.sort_unstable();
        self.withheld.get(name).cloned().unwrap_or_else(|| hints::for_unknown(name, known))
    }
}
