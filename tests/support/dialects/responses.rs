//! OpenAI's responses.

use serde_json::{Value, json};

use super::{Dialect, Entry, Events, Parts, call_id, items, pieces, require, spelt_call, text, typed};
use crate::support::Step;

const DIALECT: Dialect = Dialect::Responses;

pub(super) fn read(body: &Value) -> Parts {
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

pub(super) fn events(step: &Step) -> Events {
    let mut events = Vec::new();
    events.extend(pieces(&step.text).map(|piece| {
        typed(json!({"type": "response.output_text.delta", "output_index": 0, "delta": piece}))
    }));
    for (index, (name, arguments)) in step.calls.iter().enumerate() {
        let item =
            json!({"type": "function_call", "call_id": call_id(DIALECT), "name": name, "arguments": ""});
        events.push(typed(
            json!({"type": "response.output_item.added", "output_index": index + 1, "item": item}),
        ));
        let kind = "response.function_call_arguments.delta";
        events.extend(
            pieces(arguments)
                .map(|piece| typed(json!({"type": kind, "output_index": index + 1, "delta": piece}))),
        );
    }
    let usage =
        json!({"input_tokens": 100, "output_tokens": 10, "input_tokens_details": {"cached_tokens": 40}});
    let response = json!({"id": "resp_1", "status": "completed", "model": DIALECT.model(), "output": [], "usage": usage});
    let end = vec![typed(json!({"type": "response.completed", "response": response}))];
    (events, end)
}
