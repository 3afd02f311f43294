//! Google's `streamGenerateContent`.

use serde_json::{Value, json};

use super::{Dialect, Entry, Events, Parts, data, items, pieces, require, signature, text};
use crate::support::Step;

const DIALECT: Dialect = Dialect::Google;

pub(super) fn read(body: &Value) -> Parts {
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

pub(super) fn events(step: &Step) -> Events {
    let mut events = Vec::new();
    let part = |part: Value| data(json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]}));
    events.extend(pieces(&step.text).map(|piece| part(json!({"text": piece}))));
    // Google sends a call whole, so the nearest that it comes to broken JSON is a string.
    events.extend(step.calls.iter().map(|(name, arguments)| {
                    let arguments = serde_json::from_str(arguments).unwrap_or_else(|_| json!(arguments));
                    part(json!({"functionCall": {"name": name, "args": arguments}, "thoughtSignature": signature(DIALECT)}))
                }));
    let usage = json!({"promptTokenCount": 100, "candidatesTokenCount": 10, "cachedContentTokenCount": 40});
    let end = vec![data(
        json!({"candidates": [{"content": {"role": "model"}, "finishReason": "STOP"}], "usageMetadata": usage}),
    )];
    (events, end)
}
