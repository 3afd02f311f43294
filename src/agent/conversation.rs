//! A conversation as it is kept, in no provider's terms, and how much of it a model is sent.

use std::collections::BTreeMap;

use derive_more::{Add, AddAssign, Sum, TryUnwrap};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::provider::Dialect;
use crate::call::{Failure, State};

/// Errs towards more tokens, since JSON and most languages take more than English prose.
pub const BYTES_PER_TOKEN: usize = 3;
/// A turn holds JSON that may itself be as deep as the limit.
pub const STORED_DEPTH: usize = 2 * crate::base::limits::JSON_DEPTH;
const NO_ROOM: &str =
    "This answer was dropped to make room. Ask for less if you still need it, but repeat no write.";
const BLOCKED: &str = "This answer was dropped, as your provider refused to go on after it. Repeat no write.";

#[derive(Clone, Serialize, Deserialize, TryUnwrap)]
#[serde(rename_all = "snake_case")]
#[try_unwrap(ref, ref_mut)]
pub enum Message {
    Person(String),
    Model(Said),
    /// One for each call of the message before, in order.
    Answers(Vec<String>),
}

/// One message from a model.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Said {
    pub text: String,
    pub calls: Vec<Call>,
    /// The order in which all of it came, and what only the model that made it takes back.
    pub parts: Vec<Part>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// The next so many bytes of the text, and what the provider attached to them.
    Words { bytes: usize, extra: Value },
    /// The next call.
    Call { extra: Value },
    /// Reasoning, in its dialect's own form.
    Thought(Value),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub id: String,
    pub name: String,
    /// A string where the model's text wasn't JSON.
    pub arguments: Value,
}

/// Tokens, as the providers counted them.
#[derive(Clone, Copy, Default, Serialize, Deserialize, Add, AddAssign, Sum)]
pub struct Usage {
    pub requests: u64,
    pub input: u64,
    /// The part of the input that came from the provider's cache.
    pub cached: u64,
    pub output: u64,
}

/// A person's words, and all that followed from them.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turn {
    pub model: String,
    pub dialect: Option<Dialect>,
    pub messages: Vec<Message>,
    /// By cell, what its `:evidence` hook made of each call.
    pub evidence: BTreeMap<String, Vec<Value>>,
    pub usage: Usage,
    /// Its row in the store.
    #[serde(skip)]
    pub row: Option<i64>,
}

#[derive(Default)]
pub struct Conversation {
    /// Its row in the store.
    pub row: Option<i64>,
    pub turns: Vec<Turn>,
    /// How many of the oldest turns a model is no longer sent.
    pub left_behind: usize,
}

impl Said {
    pub fn words(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// Changes the text. Its parts stay as they are up to the first difference, and that one takes the rest.
    pub fn reword(&mut self, text: String) {
        if text == self.text {
            return;
        }
        let same = self.text.bytes().zip(text.bytes()).take_while(|(old, new)| old == new).count();
        if self.text.is_empty() {
            let first_call = self.parts.iter().position(|part| matches!(part, Part::Call { .. }));
            self.parts
                .insert(first_call.unwrap_or(self.parts.len()), Part::Words { bytes: 0, extra: Value::Null });
        }
        let (mut old_end, mut left) = (0, text.len());
        for part in &mut self.parts {
            if let Part::Words { bytes, .. } = part {
                old_end += *bytes;
                if old_end > same || old_end == self.text.len() {
                    *bytes = left;
                }
                left -= *bytes;
            }
        }
        self.text = text;
    }
}

impl Turn {
    /// Returns whether there was any.
    pub fn forget_reasoning(&mut self) -> bool {
        let said = self.messages.iter_mut().flat_map(Message::try_unwrap_model_mut);
        said.map(|said| std::mem::take(&mut said.parts).len()).sum::<usize>() > 0
    }

    /// Drops the answers that a provider has just objected to, or it would refuse every later question too.
    pub fn drop_last_answers(&mut self) -> bool {
        let Some(Message::Answers(answers)) = self.messages.last_mut() else { return false };
        for answer in answers {
            *answer = left_out(answer, BLOCKED);
        }
        true
    }

    /// Ends a turn that was cut off, so that every provider takes it as history.
    pub fn close(&mut self) {
        if let Some(Message::Model(said)) = self.messages.last() {
            if said.calls.is_empty() {
                return;
            }
            let unknown =
                "cellsh ended before this call's answer was kept. `cellsh journal` shows whether it wrote";
            let answer = Failure::new(State::WriteMayHaveSucceeded, unknown).into_json().to_string();
            self.messages.push(Message::Answers(vec![answer; said.calls.len()]));
        }
        self.messages.push(Message::Model(Said::words("[This turn was stopped before it was answered.]")));
    }

    fn bytes(&self) -> usize {
        let bytes = |message: &Message| match message {
            Message::Person(words) => words.len(),
            Message::Model(said) => serde_json::to_string(said).map_or(0, |json| json.len()),
            Message::Answers(answers) => answers.iter().map(String::len).sum(),
        };
        self.messages.iter().map(bytes).sum()
    }
}

impl Conversation {
    pub fn current(&mut self) -> &mut Turn {
        self.turns.last_mut().expect("a turn is under way")
    }

    pub fn in_context(&self) -> &[Turn] {
        &self.turns[self.left_behind.min(self.turns.len())..]
    }

    /// All that the person has said, the oldest first.
    pub fn typed(&self) -> impl Iterator<Item = &str> {
        self.messages().flat_map(Message::try_unwrap_person_ref).map(String::as_str)
    }

    fn messages(&self) -> impl Iterator<Item = &Message> {
        self.turns.iter().flat_map(|turn| &turn.messages)
    }

    pub fn bytes_in_context(&self) -> usize {
        self.in_context().iter().map(Turn::bytes).sum()
    }

    /// The highest `(result N)` that the model has been told of.
    pub fn last_result(&self) -> u64 {
        let place = Regex::new(r"\(result ([0-9]{1,9})\)").expect("it is a pattern");
        let answers = self.messages().flat_map(Message::try_unwrap_answers_ref).flatten();
        let places = answers.flat_map(|answer| place.captures_iter(answer));
        places.filter_map(|place| place[1].parse().ok()).max().unwrap_or(0)
    }

    pub fn usage(&self) -> Usage {
        self.turns.iter().map(|turn| turn.usage).sum()
    }

    /// Leaves the oldest turns behind, whole, until the rest take no more than `room` bytes. If the
    /// last alone is too much, its tools' answers go, the oldest first. Returns whether anything went.
    pub fn make_room(&mut self, room: usize) -> bool {
        let before = self.bytes_in_context();
        if before <= room {
            return false;
        }
        // Going well below the limit keeps the start the same, and so cached, for the next few turns.
        let mut bytes = before;
        while bytes > room / 4 * 3 && self.in_context().len() > 1 {
            bytes -= self.turns[self.left_behind].bytes();
            self.left_behind += 1;
        }
        for answer in self.current().messages.iter_mut().flat_map(Message::try_unwrap_answers_mut).flatten() {
            let stub = left_out(answer, NO_ROOM);
            if bytes > room && stub.len() < answer.len() {
                bytes -= answer.len() - stub.len();
                *answer = stub;
            }
        }
        bytes < before
    }
}

/// What stands for an answer that was dropped. It still says how the call ended, since it may have written.
fn left_out(answer: &str, why: &str) -> String {
    let answer: Value = crate::base::json::parse_within(answer.as_bytes(), STORED_DEPTH).unwrap_or_default();
    let mut stub = json!({ "left_out": why });
    for name in ["success", "state"].into_iter().filter(|name| !answer[name].is_null()) {
        stub[name] = answer[name].clone();
    }
    stub.to_string()
}
