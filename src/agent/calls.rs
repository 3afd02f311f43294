//! Runs the calls of one round, and notices those that a turn has made before.

use std::collections::HashMap;

use serde_json::Value;

use super::conversation::Call;
use crate::base::limits::WORKERS_PER_CELL;
use crate::base::{json, text, threads};
use crate::call::{Caller, Event, Failure, State};
use crate::cell::Catalog;
use crate::toolbox::Toolbox;

/// The same call with the same answer, this many times in a turn, means that the model is stuck.
const STUCK: usize = 3;
const REPEATED: &str = r#"{"repeated":"You made this very call before, and it gave the same. Use the answer or try something else.","#;

pub struct Calls<'a> {
    pub toolbox: &'a Toolbox,
    pub catalog: &'a Catalog,
    pub caller: &'a Caller,
    /// The tools that the model was offered, as MCP objects. It can call no other.
    pub offered: &'a [Value],
    /// How often each call has given each answer.
    pub made: HashMap<String, usize>,
}

impl Calls<'_> {
    /// Returns the answers in order. Evals, and tools that can only write, keep the model's order; the rest go side by side.
    pub fn run(&mut self, calls: &[Call]) -> Vec<String> {
        let mut lanes = vec![Vec::new(); 1 + WORKERS_PER_CELL];
        for (index, call) in calls.iter().enumerate() {
            let tool = self.catalog.declared().find(|tool| tool.name == call.name);
            let may_read = tool.is_some_and(|tool| !tool.can_only_write());
            lanes[if may_read { 1 + index % WORKERS_PER_CELL } else { 0 }].push(index);
        }
        lanes.retain(|lane| !lane.is_empty());
        let run_lane = |lane: Vec<usize>| -> Vec<_> {
            lane.into_iter().map(|index| (index, self.answer(&calls[index]))).collect()
        };
        let mut answers = threads::side_by_side(lanes, run_lane).concat();
        answers.sort();
        calls.iter().zip(answers).map(|(call, (_, answer))| self.marked_if_repeated(call, answer)).collect()
    }

    pub fn is_stuck(&self) -> bool {
        self.made.values().any(|times| *times >= STUCK)
    }

    fn answer(&self, call: &Call) -> String {
        let shown = format!("{} {}", call.name, json::plain(&call.arguments));
        let shown = text::excerpt(&text::one_line(&shown), 140);
        self.caller.tell(Event::Progress { message: shown.clone(), steps: None });
        let (answer, failure) = match self.refusal(call) {
            Some(failure) => (failure.clone().into_json().to_string(), Some(failure.state)),
            None => {
                let reply = self.toolbox.call(self.caller, &call.name, call.arguments.clone());
                (reply.text, reply.failure)
            }
        };
        self.caller.tell(Event::Note(format!("· {shown} → {}", failure.map_or("ok", State::name))));
        answer
    }

    fn refusal(&self, call: &Call) -> Option<Failure> {
        let names = || self.offered.iter().filter_map(|tool| tool["name"].as_str());
        if self.caller.cancel.is_cancelled() {
            return Some(Failure::failed("it wasn't run: the person stopped the turn"));
        }
        if names().all(|name| name != call.name) {
            let near = text::suggest(&call.name, names());
            return Some(invalid!("there is no tool {} here.{near}", text::excerpt(&call.name, 100)));
        }
        let problem = json::parse(call.arguments.as_str()?.as_bytes()).err()?;
        Some(invalid!("nothing was run, as the arguments aren't valid JSON: {problem}. Send one object"))
    }

    fn marked_if_repeated(&mut self, call: &Call, answer: String) -> String {
        // Each shortened answer has a number of its own, so only the data is compared.
        let data = answer.split_once(r#""data":"#).map_or(&*answer, |(_, data)| data);
        let times =
            self.made.entry(text::digest([&call.name, &json::canonical(&call.arguments), data])).or_default();
        *times += 1;
        if *times > 1 { answer.replacen('{', REPEATED, 1) } else { answer }
    }
}
