//! Tab completion of verbs, keywords and commands, and the rule for multi-line input.

use std::sync::Arc;

use rustyline::completion::Completer;

use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper, Highlighter, Hinter};

use super::input::Input;
use super::slash;
use crate::cell::Catalog;
use crate::scheme::{Brackets, reader};

#[derive(Helper, Highlighter, Hinter)]
pub struct Completion {
    pub catalog: Arc<Catalog>,
    /// The names that the person has defined.
    pub defined: Vec<String>,
}

impl Completion {
    /// What could stand as the word that follows `before`.
    fn candidates(&self, before: &str, word: &str) -> Vec<String> {
        let topics = || self.catalog.topics();
        match Input::of(before) {
            Input::Nothing => slash::all(&self.catalog).iter().map(|(name, _)| format!("/{name}")).collect(),
            Input::Command { name: "help", .. } => topics(),
            Input::Command { name, argument: "" } => {
                let command = self.catalog.commands().find(|command| command.name == name);
                command.map(|command| command.completions.clone()).unwrap_or_default()
            }
            Input::Scheme(_) => {
                let head = open_call(before);
                let tool = head.and_then(|head| self.catalog.callable().find(|tool| tool.is_named(head)));
                match tool {
                    Some(tool) if word.is_empty() || word.starts_with(':') => {
                        tool.contract.members.iter().map(|member| member.keyword()).collect()
                    }
                    _ if head == Some("help") => topics(),
                    _ => topics()
                        .into_iter()
                        .filter(|name| !name.starts_with(':'))
                        .chain(self.defined.clone())
                        .collect(),
                }
            }
            _ => Vec::new(),
        }
    }
}

/// The first word of the innermost list that is still open.
fn open_call(source: &str) -> Option<&str> {
    let open = reader::read(source).err().filter(|error| error.incomplete)?.offset;
    source[open..].strip_prefix('(')?.split_whitespace().next()
}

impl Completer for Completion {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        position: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let before =
            line[..position].trim_end_matches(|c: char| !c.is_whitespace() && !"()[]'\"".contains(c));
        let word = &line[before.len()..position];
        let mut candidates = self.candidates(before, word);
        candidates.retain(|candidate| candidate.starts_with(word));
        candidates.sort();
        candidates.dedup();
        if let [only] = candidates.as_mut_slice() {
            only.push(' ');
        }
        Ok((before.len(), candidates))
    }
}

impl Validator for Completion {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        Ok(if Input::goes_on(context.input(), &mut Brackets::default()) {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Valid(None)
        })
    }
}
