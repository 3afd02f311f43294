//! The four providers' wire formats: what each takes as a request, and how each streams an answer.

mod anthropic;
mod completions;
mod google;
mod responses;

use std::collections::HashSet;
use std::time::Instant;

use serde_json::Value;

use super::scripted::{MODEL_KEY, Step};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Dialect {
    Completions,
    Responses,
    Anthropic,
    Google,
}

pub const DIALECTS: [Dialect; 4] =
    [Dialect::Completions, Dialect::Responses, Dialect::Anthropic, Dialect::Google];

/// A request, in the same terms for every dialect.
#[derive(Clone, Debug)]
pub struct Heard {
    pub at: Instant,
    pub body: Value,
    pub prompt: String,
    pub tools: Vec<String>,
    pub entries: Vec<Entry>,
}

/// Google ties an answer to its call by name, so there the name is the id.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Person(String),
    Model(String),
    Call { id: String, name: String, arguments: Value },
    Answer { id: String, text: String },
}

/// Anthropic and Google sign their thinking, and take back no signature but their own.
const SIGNATURE: &str = "signed-by-";

impl Dialect {
    pub fn sdk(self) -> &'static str {
        match self {
            Self::Completions => "openai-completions",
            Self::Responses => "openai-responses",
            Self::Anthropic => "anthropic",
            Self::Google => "google",
        }
    }

    /// The OpenAI dialects get a name whose end looks like a reasoning effort, as some real ones do.
    pub fn model(self) -> &'static str {
        if matches!(self, Self::Completions | Self::Responses) { "scripted-max" } else { "scripted" }
    }

    pub fn read(self, head: &[String], body: Value, at: Instant) -> Result<Heard, String> {
        let (path, key_header) = match self {
            Self::Completions => ("/v1/chat/completions", "authorization: Bearer"),
            Self::Responses => ("/v1/responses", "authorization: Bearer"),
            Self::Anthropic => ("/v1/messages", "x-api-key:"),
            Self::Google => ("/v1beta/models/scripted:streamGenerateContent?alt=sse", "x-goog-api-key:"),
        };
        require(head[0] == format!("POST {path} HTTP/1.1"), &head[0])?;
        require(head.contains(&format!("{key_header} {MODEL_KEY}")), "the key is missing")?;
        require(
            self == Self::Google || (body["model"] == self.model() && body["stream"] == true),
            "wrong model",
        )?;
        require(
            body.get("reasoning").or(body.get("reasoning_effort")).is_none(),
            "this model doesn't reason",
        )?;
        let whole = body.to_string();
        let own = whole.matches(&signature(self)).count();
        require(whole.matches(SIGNATURE).count() == own, "a signature is another provider's")?;

        let (prompt, tools, entries) = match self {
            Self::Completions => completions::read(&body)?,
            Self::Responses => responses::read(&body)?,
            Self::Anthropic => anthropic::read(&body)?,
            Self::Google => google::read(&body)?,
        };
        check_history(&entries, self != Self::Google)?;
        Ok(Heard { at, prompt, tools, entries, body })
    }

    /// Text and arguments come in small pieces.
    pub fn events(self, step: &Step) -> Events {
        match self {
            Self::Completions => completions::events(step),
            Self::Responses => responses::events(step),
            Self::Anthropic => anthropic::events(step),
            Self::Google => google::events(step),
        }
    }
}

/// A request's prompt, the names of its tools, and its history; or why it is refused.
type Parts = Result<(String, Vec<String>, Vec<Entry>), String>;

/// The events that carry a message, and those that end it.
type Events = (Vec<String>, Vec<String>);

fn call_id(dialect: Dialect) -> String {
    format!("call_{}_{}", dialect.sdk(), rand::random::<u32>())
}

fn signature(dialect: Dialect) -> String {
    format!("{SIGNATURE}{}", dialect.sdk())
}

fn data(value: Value) -> String {
    format!("data: {value}\n\n")
}

/// An event that is named after its `type`.
fn typed(value: Value) -> String {
    format!("event: {}\n{}", text(&value["type"]), data(value))
}

/// It starts with a person, each call is answered before anything else is said, and it ends on their side.
fn check_history(entries: &[Entry], has_ids: bool) -> Result<(), String> {
    require(matches!(entries.first(), Some(Entry::Person(_))), "the history must start with the user")?;
    let is_plain = |name: &str| {
        (1..=64).contains(&name.len()) && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    let (mut open, mut seen) = (Vec::new(), HashSet::new());
    for entry in entries {
        match entry {
            Entry::Person(words) | Entry::Model(words) => {
                require(open.is_empty(), "a call has no answer")?;
                require(!words.trim().is_empty(), "a message is empty")?;
            }
            Entry::Call { id, name, arguments } => {
                require(
                    is_plain(id) && is_plain(name) && arguments.is_object(),
                    &format!("{entry:?} is malformed"),
                )?;
                require(seen.insert(id) || !has_ids, "two calls share an id")?;
                open.push(id);
            }
            Entry::Answer { id, .. } => {
                require(!open.is_empty() && open.remove(0) == id, "an answer has no call")?
            }
        }
    }
    require(
        open.is_empty() && !matches!(entries.last(), Some(Entry::Model(_))),
        "the history must end with the user",
    )
}

fn spelt_call(id: &Value, function: &Value) -> Entry {
    let arguments = serde_json::from_str(&text(&function["arguments"])).unwrap_or_default();
    Entry::Call { id: text(id), name: text(&function["name"]), arguments }
}

fn require(holds: bool, refusal: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(refusal.to_owned()) }
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// A string, or the texts of a list of blocks.
fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| items(value).iter().map(|block| text(&block["text"])).collect(), str::to_owned)
}

fn pieces(text: &str) -> impl Iterator<Item = String> {
    let characters: Vec<char> = text.chars().collect();
    let pieces: Vec<String> = characters.chunks(3).map(String::from_iter).collect();
    pieces.into_iter()
}
