//! The four providers' wire formats: what each takes as a request, and how each streams an answer.

use std::collections::HashSet;
use std::time::Instant;

use serde_json::{Value, json};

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
        let own = whole.matches(&format!("{SIGNATURE}{}", self.sdk())).count();
        require(whole.matches(SIGNATURE).count() == own, "a signature is another provider's")?;

        let (prompt, tools, entries) = match self {
            Self::Completions => completions(&body)?,
            Self::Responses => responses(&body)?,
            Self::Anthropic => anthropic(&body)?,
            Self::Google => google(&body)?,
        };
        check_history(&entries, self != Self::Google)?;
        Ok(Heard { at, prompt, tools, entries, body })
    }

    /// The events that carry the message, and those that end it. Text and arguments come in small pieces.
    pub fn events(self, step: &Step) -> (Vec<String>, Vec<String>) {
        let number: u32 = rand::random();
        let id = |index: usize| format!("call_{}_{number}_{index}", self.sdk());
        let (calls, has_calls) = (step.calls.iter().enumerate(), !step.calls.is_empty());
        let signature = format!("{SIGNATURE}{}", self.sdk());
        let data = |value: Value| format!("data: {value}\n\n");
        let typed = |value: Value| format!("event: {}\ndata: {value}\n\n", text(&value["type"]));
        let mut events = Vec::new();
        let end = match self {
            Self::Completions => {
                let delta = |delta: Value| {
                    data(json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]}))
                };
                events.extend(pieces(&step.text).map(|piece| delta(json!({"content": piece}))));
                for (index, (name, arguments)) in calls {
                    let function = json!({"name": name, "arguments": ""});
                    events.push(delta(json!({"tool_calls": [{"index": index, "id": id(index), "type": "function", "function": function}]})));
                    events.extend(pieces(arguments).map(|piece| {
                        delta(json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}))
                    }));
                }
                let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 40}});
                vec![
                    data(
                        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": if has_calls { "tool_calls" } else { "stop" }}]}),
                    ),
                    data(json!({"choices": [], "usage": usage})),
                    "data: [DONE]\n\n".into(),
                ]
            }
            Self::Responses => {
                events.extend(pieces(&step.text).map(|piece| {
                    typed(json!({"type": "response.output_text.delta", "output_index": 0, "delta": piece}))
                }));
                for (index, (name, arguments)) in calls {
                    let item =
                        json!({"type": "function_call", "call_id": id(index), "name": name, "arguments": ""});
                    events.push(typed(json!({"type": "response.output_item.added", "output_index": index + 1, "item": item})));
                    let kind = "response.function_call_arguments.delta";
                    events.extend(pieces(arguments).map(|piece| {
                        typed(json!({"type": kind, "output_index": index + 1, "delta": piece}))
                    }));
                }
                let usage = json!({"input_tokens": 100, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 40}});
                let response = json!({"id": "resp_1", "status": "completed", "model": self.model(), "output": [], "usage": usage});
                vec![typed(json!({"type": "response.completed", "response": response}))]
            }
            Self::Anthropic => {
                let usage = json!({"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1});
                events.push(typed(
                    json!({"type": "message_start", "message": {"role": "assistant", "usage": usage}}),
                ));
                let thought = vec![
                    json!({"type": "thinking_delta", "thinking": "Hmm."}),
                    json!({"type": "signature_delta", "signature": signature}),
                ];
                let mut blocks = vec![(json!({"type": "thinking", "thinking": ""}), thought)];
                let words =
                    pieces(&step.text).map(|piece| json!({"type": "text_delta", "text": piece})).collect();
                blocks
                    .extend((!step.text.is_empty()).then_some((json!({"type": "text", "text": ""}), words)));
                blocks.extend(calls.map(|(index, (name, arguments))| {
                    let deltas = pieces(arguments)
                        .map(|piece| json!({"type": "input_json_delta", "partial_json": piece}));
                    (
                        json!({"type": "tool_use", "id": id(index), "name": name, "input": {}}),
                        deltas.collect(),
                    )
                }));
                for (index, (block, deltas)) in blocks.into_iter().enumerate() {
                    events.push(typed(
                        json!({"type": "content_block_start", "index": index, "content_block": block}),
                    ));
                    events.extend(deltas.into_iter().map(|delta| {
                        typed(json!({"type": "content_block_delta", "index": index, "delta": delta}))
                    }));
                    events.push(typed(json!({"type": "content_block_stop", "index": index})));
                }
                let delta = json!({"stop_reason": if has_calls { "tool_use" } else { "end_turn" }});
                vec![
                    typed(json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": 10}})),
                    typed(json!({"type": "message_stop"})),
                ]
            }
            Self::Google => {
                let part = |part: Value| {
                    data(json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]}))
                };
                events.extend(pieces(&step.text).map(|piece| part(json!({"text": piece}))));
                // Google sends a call whole, so the nearest that it comes to broken JSON is a string.
                events.extend(calls.map(|(_, (name, arguments))| {
                    let arguments = serde_json::from_str(arguments).unwrap_or_else(|_| json!(arguments));
                    part(json!({"functionCall": {"name": name, "args": arguments}, "thoughtSignature": signature}))
                }));
                let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": 10, "cachedContentTokenCount": 40});
                vec![data(
                    json!({"candidates": [{"content": {"role": "model"}, "finishReason": "STOP"}], "usageMetadata": usage}),
                )]
            }
        };
        (events, end)
    }
}

type Parts = Result<(String, Vec<String>, Vec<Entry>), String>;

fn completions(body: &Value) -> Parts {
    let mut entries = Vec::new();
    for message in &items(&body["messages"])[1..] {
        let content = text(&message["content"]);
        match text(&message["role"]).as_str() {
            "user" => entries.push(Entry::Person(content)),
            "tool" => entries.push(Entry::Answer { id: text(&message["tool_call_id"]), text: content }),
            "assistant" => {
                let calls = items(&message["tool_calls"]);
                entries.extend((!content.is_empty() || calls.is_empty()).then_some(Entry::Model(content)));
                entries.extend(calls.iter().map(|call| spelt_call(&call["id"], &call["function"])));
            }
            role => return Err(format!("the role {role} is out of place")),
        }
    }
    let tools = items(&body["tools"]).iter().map(|tool| text(&tool["function"]["name"]));
    Ok((text(&body["messages"][0]["content"]), tools.collect(), entries))
}

fn responses(body: &Value) -> Parts {
    let entry = |item: &Value| match (item["type"].as_str(), item["role"].as_str()) {
        (Some("function_call"), _) => Ok(spelt_call(&item["call_id"], item)),
        (Some("function_call_output"), _) => {
            Ok(Entry::Answer { id: text(&item["call_id"]), text: text(&item["output"]) })
        }
        (_, Some("user")) => Ok(Entry::Person(text(&item["content"]))),
        (_, Some("assistant")) => Ok(Entry::Model(text(&item["content"]))),
        _ => Err(format!("{item} is out of place")),
    };
    let tools = items(&body["tools"]);
    require(tools.iter().all(|tool| tool["strict"] == false), "a strict tool must require every argument")?;
    let entries = items(&body["input"])[1..].iter().map(entry).collect::<Result<_, _>>()?;
    Ok((text(&body["input"][0]["content"]), tools.iter().map(|tool| text(&tool["name"])).collect(), entries))
}

fn anthropic(body: &Value) -> Parts {
    require(body["max_tokens"].is_u64(), "max_tokens is required")?;
    let mut entries = Vec::new();
    for (index, message) in items(&body["messages"]).iter().enumerate() {
        let is_person = index % 2 == 0;
        require(message["role"] == if is_person { "user" } else { "assistant" }, "roles must alternate")?;
        let plain = [json!({"type": "text", "text": message["content"]})];
        let blocks = message["content"].as_array().map_or(&plain[..], Vec::as_slice);
        let is_own_call = |block: &Value| text(&block["id"]).starts_with("call_anthropic");
        require(
            !blocks.iter().any(is_own_call) || blocks[0]["type"] == "thinking",
            "thinking must come back",
        )?;
        for block in blocks.iter().filter(|block| block["type"] != "thinking") {
            entries.push(match text(&block["type"]).as_str() {
                "tool_use" => Entry::Call {
                    id: text(&block["id"]),
                    name: text(&block["name"]),
                    arguments: block["input"].clone(),
                },
                "tool_result" => {
                    Entry::Answer { id: text(&block["tool_use_id"]), text: text(&block["content"]) }
                }
                _ if is_person => Entry::Person(text(&block["text"])),
                _ => Entry::Model(text(&block["text"])),
            });
        }
    }
    Ok((
        text(&body["system"]),
        items(&body["tools"]).iter().map(|tool| text(&tool["name"])).collect(),
        entries,
    ))
}

fn google(body: &Value) -> Parts {
    let mut entries = Vec::new();
    for (index, content) in items(&body["contents"]).iter().enumerate() {
        let is_person = index % 2 == 0;
        require(content["role"] == if is_person { "user" } else { "model" }, "roles must alternate")?;
        entries.extend(items(&content["parts"]).iter().map(|part| {
            match (part.get("functionCall"), part.get("functionResponse")) {
                (Some(call), _) => Entry::Call {
                    id: text(&call["name"]),
                    name: text(&call["name"]),
                    arguments: call["args"].clone(),
                },
                (_, Some(answer)) => {
                    Entry::Answer { id: text(&answer["name"]), text: text(&answer["response"]["content"]) }
                }
                _ if is_person => Entry::Person(text(&part["text"])),
                _ => Entry::Model(text(&part["text"])),
            }
        }));
    }
    let tools = items(&body["tools"][0]["functionDeclarations"]).iter().map(|tool| text(&tool["name"]));
    Ok((text(&body["systemInstruction"]["parts"]), tools.collect(), entries))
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
    text.chars().collect::<Vec<_>>().chunks(3).map(String::from_iter).collect::<Vec<_>>().into_iter()
}
