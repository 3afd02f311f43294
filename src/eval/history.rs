//! The forms that a new worker must replay to be where the last one was.

use std::collections::BTreeSet;
use std::time::Duration;

use jiff::Timestamp;

use crate::answer::Failure;
use crate::dispatch::VerbCall;
use crate::json::Shared;
use crate::scheme::reader::Form;

const BRIEF_REPLAY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct History {
    steps: Vec<Step>,
    defined: BTreeSet<String>,
    /// Some earlier form holds a way to change things, so any later form may use it.
    has_mutators: bool,
    /// Some earlier form did more than define a function.
    has_computed: bool,
    /// Some earlier form has to do with hash maps or sets, whose order differs from one process to the next.
    has_hashes: bool,
    /// How long the steps computed for.
    time: Duration,
}

pub struct Step {
    pub source: String,
    /// The time that the form was told, in seconds.
    pub now: i64,
    pub exchanges: Vec<Exchange>,
}

pub struct Exchange {
    pub call: VerbCall,
    pub answer: Result<Shared, Failure>,
}

impl History {
    /// Whether the form could leave anything behind. Those that can't aren't kept, nor are their answers.
    pub fn would_keep(&self, form: &Form) -> bool {
        let symbols = form.symbols();
        let uses_own_names = || symbols.iter().any(|name| self.defined.contains(*name));
        symbols.iter().any(|name| defines(name) || mutates(name))
            || (self.has_mutators && (uses_own_names() || self.defined.contains(UNKNOWN_NAMES)))
    }

    pub fn add(&mut self, form: &Form, step: Step, time: Duration) {
        if !self.would_keep(form) {
            return;
        }
        let symbols = form.symbols();
        self.time += time;
        self.has_computed |= !form.defines_function();
        self.has_hashes |= symbols.iter().any(|name| name.contains("hash"));
        self.has_mutators |= symbols.iter().any(|name| mutates(name) || makes_macro(name));
        match form.defined_name() {
            Some(name) => _ = self.defined.insert(name.to_owned()),
            None if symbols.iter().any(|name| defines(name)) || form.head() == Some("set!") => {
                self.defined.insert(UNKNOWN_NAMES.to_owned());
            }
            None => {}
        }
        self.steps.push(step);
    }

    /// Whether a replay is sure to come out the same, and soon.
    pub fn replays_unnoticed(&self) -> bool {
        !self.has_computed || (!self.has_mutators && !self.has_hashes && self.time < BRIEF_REPLAY)
    }

    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    pub fn forget_from(&mut self, index: usize) {
        self.steps.truncate(index);
    }

    pub fn forget(&mut self, index: usize) -> String {
        self.steps.remove(index).source
    }

    pub fn defined(&self) -> impl Iterator<Item = &str> {
        self.defined.iter().map(String::as_str).filter(|name| *name != UNKNOWN_NAMES)
    }
}

/// Stands for the names that a macro or a struct defined, which can't be seen from outside.
const UNKNOWN_NAMES: &str = "";

fn defines(name: &str) -> bool {
    name.starts_with("def") || name.ends_with("define") || name == "struct"
}

fn makes_macro(name: &str) -> bool {
    matches!(name, "defmacro" | "define-syntax")
}

fn mutates(name: &str) -> bool {
    name.contains('!') || name.contains("-port") || name.starts_with("open-") || name == "make-parameter"
}

impl Step {
    pub fn new(source: &str) -> Self {
        Self { source: source.to_owned(), now: Timestamp::now().as_second(), exchanges: Vec::new() }
    }

    /// Answers each call as it was answered the first time, and sends nothing.
    pub fn replay(&self) -> impl FnMut(VerbCall) -> Result<Shared, Failure> {
        let mut unused: Vec<&Exchange> = self.exchanges.iter().collect();
        // A walk over a hash map can come in another order in another process.
        move |call| match unused.iter().position(|exchange| exchange.call == call) {
            Some(index) => unused.remove(index).answer.clone(),
            None => {
                Err(Failure::failed("this call wasn't made the first time, so it isn't made in a replay"))
            }
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.source.split(|c: char| !c.is_alphanumeric() && !":-".contains(c))
    }
}
