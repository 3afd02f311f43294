//! The cells' say in a turn: what they add to the prompt, note of each call, and make of the answer.
//!
//! These hooks only read, and run nowhere but here.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use regex::RegexSet;
use serde_json::{Value, json};

use super::conversation::Conversation;
use crate::call::{self, Caller, Done, Event, Failure};
use crate::cell::{Catalog, Cell};
use crate::dispatch;
use crate::host::Core;
use crate::manifest::{Hook, Slot};

/// A service that is down mustn't hold up a question about something else.
const PROMPT_TIME: Duration = Duration::from_secs(5);

pub struct Hooks {
    core: Arc<Core>,
    catalog: Arc<Catalog>,
    caller: Caller,
    evidence: Mutex<BTreeMap<String, Vec<Value>>>,
}

impl Hooks {
    pub fn new(core: &Arc<Core>, catalog: &Arc<Catalog>, caller: &Caller) -> Self {
        Self {
            core: core.clone(),
            catalog: catalog.clone(),
            caller: caller.reading_only(),
            evidence: Mutex::default(),
        }
    }

    /// Brings each cell's part of the prompt up to date. One that fails keeps the part that it had.
    pub fn update_prompt(&self, parts: &mut BTreeMap<String, String>) {
        parts.retain(|name, _| self.cells(Hook::Prompt).any(|cell| cell.name() == name));
        for cell in self.cells(Hook::Prompt) {
            let caller = self.caller.within(Some(PROMPT_TIME));
            match self.run(&caller, cell, Hook::Prompt, None) {
                Ok(part) => _ = parts.insert(cell.name().into(), part.as_str().unwrap_or_default().into()),
                Err(failure) => self.warn(cell, "added nothing to the prompt", &failure),
            }
        }
    }

    /// Hears of a call whose answer went to the model or to its eval.
    pub fn witness(&self, name: &str, arguments: Option<&Value>, answer: &Result<Done, Failure>) {
        let Ok((owner, tool)) = self.catalog.find_tool(name) else { return };
        for cell in self.cells(Hook::Evidence) {
            let call = json!({
                "tool": owner.declaration.tools[tool].name,
                "cell": owner.name(),
                "arguments": arguments,
                "reaches": owner.grant.reach.cells,
                "answer": call::into_json(answer.clone()),
            });
            let noted = match self.run(&self.caller, cell, Hook::Evidence, Some(call)) {
                Ok(Value::Bool(false) | Value::Null) => continue,
                Ok(noted) => noted,
                // A gap is kept as null, so that the cell can't take it for a call that wasn't its own.
                Err(failure) => {
                    self.warn(cell, "took no note of a call", &failure);
                    Value::Null
                }
            };
            self.evidence.lock().unwrap().entry(cell.name().into()).or_default().push(noted);
        }
    }

    /// All that this turn's calls have shown so far.
    pub fn evidence(&self) -> BTreeMap<String, Vec<Value>> {
        self.evidence.lock().unwrap().clone()
    }

    /// What may not be streamed, because an `:answer` hook could change it.
    pub fn holds(&self) -> Option<RegexSet> {
        let patterns =
            self.cells(Hook::Answer).map(|cell| cell.declaration.holds.as_deref().unwrap_or_default());
        RegexSet::new(patterns).ok()
    }

    /// Passes a message's text through every `:answer` hook. If one fails, nobody sees the text.
    pub fn amend(&self, text: String, about: &Value, conversation: &Conversation) -> Result<String, Failure> {
        let (evidence, earlier) =
            (self.evidence(), conversation.turns.split_last().map_or(&[][..], |(_, earlier)| earlier));
        self.cells(Hook::Answer).try_fold(text, |text, cell| {
            let mut message = about.clone();
            if !cell.declaration.commands.iter().any(|own| about["command"] == own.name) {
                message["command"] = Value::Null;
            }
            message["text"] = text.into();
            message["typed"] = conversation.typed().collect();
            message["evidence"] = evidence.get(cell.name()).cloned().unwrap_or_default().into();
            message["earlier"] =
                earlier.iter().filter_map(|turn| turn.evidence.get(cell.name())).flatten().cloned().collect();
            let problem = match self.run(&self.caller, cell, Hook::Answer, Some(message)) {
                Ok(Value::String(amended)) => return Ok(amended),
                Ok(_) => "it must return the text".to_owned(),
                Err(failure) => failure.error,
            };
            Err(failed!("the answer is withheld, as the {} cell couldn't check it: {problem}", cell.name()))
        })
    }

    fn cells(&self, hook: Hook) -> impl Iterator<Item = &Arc<Cell>> {
        self.catalog.started().filter(move |cell| cell.declaration.has(Slot::Hook(hook)))
    }

    fn run(
        &self,
        caller: &Caller,
        cell: &Arc<Cell>,
        hook: Hook,
        told: Option<Value>,
    ) -> Result<Value, Failure> {
        let arguments = told.into_iter().map(Into::into).collect();
        Ok(dispatch::run(&self.core.dispatcher, caller, cell, &Slot::Hook(hook), arguments)?.data.to_value())
    }

    fn warn(&self, cell: &Cell, what: &str, failure: &Failure) {
        if !self.caller.cancel.is_cancelled() {
            self.caller.tell(Event::Note(format!("warning: the {} cell {what}: {failure}", cell.name())));
        }
    }
}
