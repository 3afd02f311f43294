//! Anthropic's messages.

use serde_json::{Value, json};

use super::{Dialect, Entry, Events, Parts, call_id, items, pieces, require, signature, text, typed};
use crate::support::Step;

const DIALECT: Dialect = Dialect::Anthropic;

pub(super) fn read(body: &Value) -> Parts {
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

pub(super) fn events(step: &Step) -> Events {
    let mut events = Vec::new();
    let usage = json!({"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1});
    events.push(typed(json!({"type": "message_start", "message": {"role": "assistant", "usage": usage}})));
    let thought = vec![
        json!({"type": "thinking_delta", "thinking": "Hmm."}),
        json!({"type": "signature_delta", "signature": signature(DIALECT)}),
    ];
    let mut blocks = vec![(json!({"type": "thinking", "thinking": ""}), thought)];
    let words = pieces(&step.text).map(|piece| json!({"type": "text_delta", "text": piece})).collect();
    blocks.extend((!step.text.is_empty()).then_some((json!({"type": "text", "text": ""}), words)));
    blocks.extend(step.calls.iter().map(|(name, arguments)| {
        let deltas =
            pieces(arguments).map(|piece| json!({"type": "input_json_delta", "partial_json": piece}));
        (json!({"type": "tool_use", "id": call_id(DIALECT), "name": name, "input": {}}), deltas.collect())
    }));
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(typed(json!({"type": "content_block_start", "index": index, "content_block": block})));
        events.extend(
            deltas
                .into_iter()
                .map(|delta| typed(json!({"type": "content_block_delta", "index": index, "delta": delta}))),
        );
        events.push(typed(json!({"type": "content_block_stop", "index": index})));
    }
    let delta = json!({"stop_reason": if step.has_calls() { "tool_use" } else { "end_turn" }});
    let end = vec![
        typed(json!({"type": "message_delta", "delta": delta, "usage": {"output_tokens": 10}})),
        typed(json!({"type": "message_stop"})),
    ];
    (events, end)
}
