//! The frihet cell, and the MCP client beneath it, against the demo endpoint.

mod classes;
mod endpoint;
mod for_a_model;
mod once;
mod real_operations;
mod setup;
mod surface;

use cellsh::demo::{Answer, Fault, Request};
use serde_json::{Value, json};

use crate::support::World;

pub const ALLOW_ALL: &[&str] = &["--allow", "frihet_mcp"];

/// The arguments of `frihet_mcp`.
pub fn call(operation: &str, arguments: Value) -> Value {
    json!({ "operation": operation, "arguments": arguments })
}

/// Scheme that gives `verb` this JSON.
pub fn form_of(verb: &str, arguments: &Value) -> String {
    format!("({verb} (nlk:decode-json {}))", Value::from(arguments.to_string()))
}

pub fn form(operation: &str, arguments: Value) -> String {
    form_of("frihet:call-operation", &call(operation, arguments))
}

/// The answers to these forms, from one process.
#[track_caller]
pub fn answers(world: &World, flags: &[&str], forms: &[String]) -> Vec<Value> {
    world.answers(flags, &forms.iter().map(String::as_str).collect::<Vec<_>>())
}

/// `ok`, or the state of a failure.
pub fn state(answer: &Value) -> &str {
    answer["state"].as_str().unwrap_or("ok")
}

pub fn states(answers: &[Value]) -> Vec<&str> {
    answers.iter().map(state).collect()
}

pub fn draft(client: &str, line: &str) -> Value {
    json!({ "clientName": client, "items": [{ "description": line, "quantity": 2, "unitPrice": 50.5 }] })
}

/// How many requests for this operation, or of this JSON-RPC method, have arrived.
pub fn sent(world: &World, name: &str) -> usize {
    let is_it = |request: &&Request| [request.operation(), request.rpc_method()].contains(&Some(name.into()));
    world.services.requests().iter().filter(is_it).count()
}

/// A JSON-RPC answer to `request`, whose `member` is `result` or `error`.
pub fn reply(request: &Request, member: &str, content: Value) -> Answer {
    Answer::json(200, &json!({ "jsonrpc": "2.0", "id": request.json()["id"], member: content }))
}

/// Has the endpoint give this result for every call of the operation.
pub fn answer_with(world: &World, operation: &'static str, result: Value) {
    world.services.inject_with(move |request| {
        (request.operation()? == operation).then(|| Fault::Answer(reply(request, "result", result.clone())))
    });
}

pub fn error_result(text: &str) -> Value {
    json!({ "isError": true, "content": [{ "type": "text", "text": text }] })
}
