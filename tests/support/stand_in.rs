//! A small MCP server on stdio, which goes wrong as a call's `how` says. It keeps its files where it is started.

use std::io::Write;
use std::time::Duration;

use serde_json::{Value, json};

/// Adds a line to a file.
fn log(file: &str, line: impl std::fmt::Display) {
    writeln!(std::fs::OpenOptions::new().create(true).append(true).open(file).unwrap(), "{line}").unwrap();
}

fn send(message: Value) {
    let _ = std::io::stdout().lock().write_all(format!("{message}\n").as_bytes());
}

/// Those in `more.json` are added, or take the place of their namesakes.
fn tools() -> Vec<Value> {
    let schema = json!({"type": "object", "properties": {"words": {"type": "string"}, "how": {"type": "string"}, "times": {"type": "integer", "minimum": 1}}});
    let more: Vec<Value> =
        std::fs::read("more.json").map_or(Vec::new(), |more| serde_json::from_slice(&more).unwrap());
    let own = [("look", true), ("note.add", false)].map(|(name, reads)| {
        json!({"name": name, "description": format!("The tool {name}."), "inputSchema": schema, "annotations": {"readOnlyHint": reads}})
    });
    own.into_iter()
        .filter(|tool| more.iter().all(|other| other["name"] != tool["name"]))
        .chain(more.clone())
        .collect()
}

pub fn serve() {
    log("starts", std::process::id());
    for line in std::io::stdin().lines() {
        let request: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let Some(id) = request.get("id").filter(|_| request["method"].is_string()).cloned() else { continue };
        let result = match request["method"].as_str().unwrap() {
            "initialize" => {
                json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "stand-in", "version": "1"}})
            }
            "tools/list" => json!({"tools": tools()}),
            "tools/call" => {
                call(id, &request["params"]);
                continue;
            }
            _ => json!({}),
        };
        send(json!({"jsonrpc": "2.0", "id": id, "result": result}));
    }
    if std::fs::exists("stubborn").unwrap() {
        std::thread::sleep(Duration::from_secs(300));
    }
}

#[expect(clippy::zombie_processes, reason = "the child is there to outlive it")]
fn call(id: Value, params: &Value) {
    let (arguments, text) = (&params["arguments"], |words: &str| json!([{"type": "text", "text": words}]));
    if params["name"] != "look" {
        log("notes", &arguments["words"]);
    }
    let result = match arguments["how"].as_str().unwrap_or_default() {
        "die" => {
            eprintln!("Error: out of luck");
            std::process::exit(3);
        }
        "hang" => return std::thread::sleep(Duration::from_secs(300)),
        "flood" => loop {
            print!("{}", "x".repeat(1 << 16));
        },
        "answer only after a restart" if !std::fs::exists("held").unwrap() => return log("held", &id),
        "refuse" => {
            return send(
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32602, "message": "Not like that"}}),
            );
        }
        "err" => json!({"isError": true, "content": text("It went wrong")}),
        "picture" => json!({"content": [{"type": "image", "mimeType": "image/png", "data": "iVBORw0KGgo="}]}),
        "variables" => json!({"content": [], "structuredContent": Value::from_iter(std::env::vars())}),
        "announce" => {
            send(json!({"jsonrpc": "2.0", "method": "notifications/tools/list_changed"}));
            json!({"content": text("Told")})
        }
        "spawn" => {
            let child = std::process::Command::new("sh")
                .args(["-c", "trap '' TERM; exec sleep 300"])
                .spawn()
                .unwrap();
            log("starts", child.id());
            json!({"content": text("Started")})
        }
        _ => json!({"content": text(&arguments.to_string()), "structuredContent": arguments}),
    };
    send(json!({"jsonrpc": "2.0", "id": id, "result": result}));
}
