//! OpenAI's chat completions.

use serde_json::{Value, json};

use super::{Dialect, Entry, Events, Parts, call_id, data, items, pieces, spelt_call, text};
use crate::support::Step;

const DIALECT: Dialect = Dialect::Completions;

pub(super) fn read(body: &Value) -> Parts {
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

pub(super) fn events(step: &Step) -> Events {
    let mut events = Vec::new();
    let delta =
        |delta: Value| data(json!({"choices": [{"index": 0, "delta": delta, "finish_reason": null}]}));
    events.extend(pieces(&step.text).map(|piece| delta(json!({"content": piece}))));
    for (index, (name, arguments)) in step.calls.iter().enumerate() {
        let function = json!({"name": name, "arguments": ""});
        let call = json!({"index": index, "id": call_id(DIALECT), "type": "function", "function": function});
        events.push(delta(json!({"tool_calls": [call]})));
        events.extend(
            pieces(arguments).map(|piece| {
                delta(json!({"tool_calls": [{"index": index, "function": {"arguments": piece}}]}))
            }),
        );
    }
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 10, "prompt_tokens_details": {"cached_tokens": 40}});
    let reason = if step.has_calls() { "tool_calls" } else { "stop" };
    let end = vec![
        data(json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})),
        data(json!({"choices": [], "usage": usage})),
        "data: [DONE]\n\n".into(),
    ];
    (events, end)
}
