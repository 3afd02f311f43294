//! A raw JSON-RPC client of `cellsh mcp`. It fails on any line of stdout that isn't protocol.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use super::waiting::PATIENCE;
use super::{World, kill, read};

/// The last version of the protocol with a handshake, and the first without.
pub const OLD: &str = "2025-11-25";
pub const NEW: &str = "2026-07-28";

pub struct Mcp {
    pub child: Child,
    /// The result of `initialize` or `server/discover`.
    pub introduction: Value,
    /// What has come and hasn't been waited for.
    pub unread: Vec<Value>,
    version: &'static str,
    capabilities: Value,
    input: Option<ChildStdin>,
    lines: Receiver<String>,
    last_id: u64,
}

impl World {
    /// A client that can't ask its user.
    pub fn mcp(&self, flags: &[&str]) -> Mcp {
        self.mcp_with(flags, OLD, json!({}))
    }

    /// A client with elicitation.
    pub fn asking_mcp(&self, flags: &[&str], version: &'static str) -> Mcp {
        self.mcp_with(flags, version, json!({"elicitation": {}}))
    }

    pub fn mcp_with(&self, flags: &[&str], version: &'static str, capabilities: Value) -> Mcp {
        self.mcp_from(self.command(&[flags, &["mcp"]].concat()), version, capabilities)
    }

    /// A client of whichever server the command starts.
    pub fn mcp_from(&self, mut server: Command, version: &'static str, capabilities: Value) -> Mcp {
        let log = std::fs::File::create(self.user_folder().join("mcp.log")).unwrap();
        let mut child = server.stderr(log).spawn().unwrap();
        let (input, output) = (child.stdin.take(), BufReader::new(child.stdout.take().unwrap()));
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let (introduction, unread) = (Value::Null, Vec::new());
        let mut mcp = Mcp { child, introduction, unread, version, capabilities, input, lines, last_id: 0 };
        if version == NEW {
            mcp.introduction = mcp.request("server/discover", json!({}));
        } else {
            mcp.introduction = mcp.request("initialize", Mcp::hello(version, &mcp.capabilities));
            mcp.notify("notifications/initialized", json!({}));
        }
        mcp
    }

    /// What the last `cellsh mcp` has written to stderr.
    pub fn mcp_log(&self) -> String {
        read(self.user_folder().join("mcp.log"))
    }
}

impl Mcp {
    /// The params of `initialize`.
    pub fn hello(version: &str, capabilities: &Value) -> Value {
        json!({"protocolVersion": version, "capabilities": capabilities, "clientInfo": {"name": "test", "version": "1"}})
    }

    /// A request as that version of the protocol has it.
    pub fn message(version: &str, capabilities: &Value, id: u64, method: &str, mut params: Value) -> Value {
        if version == NEW {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = NEW.into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities.clone();
            params["_meta"]["io.modelcontextprotocol/clientInfo"] = json!({"name": "test", "version": "1"});
        }
        json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
    }

    pub fn write(&mut self, line: impl std::fmt::Display) {
        self.write_part(&format!("{line}\n"));
    }

    pub fn write_part(&mut self, text: &str) {
        self.input.as_ref().unwrap().write_all(text.as_bytes()).unwrap();
    }

    fn notify(&mut self, method: &str, params: Value) {
        self.write(json!({"jsonrpc": "2.0", "method": method, "params": params}));
    }

    /// Sends a request, and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(Self::message(self.version, &self.capabilities, self.last_id, method, params));
        self.last_id
    }

    /// The first message that fits.
    #[track_caller]
    pub fn wait_for(&mut self, fits: impl Fn(&Value) -> bool) -> Value {
        loop {
            if let Some(place) = self.unread.iter().position(&fits) {
                return self.unread.remove(place);
            }
            let Ok(line) = self.lines.recv_timeout(PATIENCE) else {
                panic!(
                    "nothing more came, after {:#?}; the server's end: {:?}",
                    self.unread,
                    self.child.try_wait()
                )
            };
            let message: Value = serde_json::from_str(&line).unwrap_or_default();
            assert_eq!(message["jsonrpc"], "2.0", "stdout holds more than protocol: {line}");
            self.unread.push(message);
        }
    }

    /// The whole response: it has `result` or `error`.
    #[track_caller]
    pub fn response(&mut self, id: u64) -> Value {
        self.wait_for(|message| message["id"] == id && message["method"].is_null())
    }

    /// The result of a request that must have one.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let mut response = self.response(id);
        assert!(response["error"].is_null(), "{method}: {response}");
        response["result"].take()
    }

    pub fn tools(&mut self) -> Vec<Value> {
        serde_json::from_value(self.request("tools/list", json!({}))["tools"].take()).unwrap()
    }

    pub fn start_call(&mut self, tool: &str, arguments: Value) -> u64 {
        self.send("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// The answer, as a model reads it, to a call that asks no question.
    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Value {
        answer_of(&self.result(tool, arguments))
    }

    /// The same, which must take no more than `limit` characters.
    #[track_caller]
    pub fn call_within(&mut self, limit: usize, tool: &str, arguments: Value) -> Value {
        let result = self.result(tool, arguments);
        let size = result["content"][0]["text"].as_str().unwrap().encode_utf16().count();
        assert!(size <= limit, "{tool} took {size} characters");
        answer_of(&result)
    }

    /// A tool's result, as the protocol has it.
    #[track_caller]
    pub fn result(&mut self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
    }

    /// The answer to a call that has been started.
    #[track_caller]
    pub fn answer(&mut self, id: u64) -> Value {
        answer_of(&self.response(id)["result"])
    }

    pub fn cancel(&mut self, id: u64) {
        self.notify("notifications/cancelled", json!({"requestId": id}));
    }

    /// Answers one of the server's own requests.
    pub fn respond(&mut self, request: &Value, result: Value) {
        self.write(json!({"jsonrpc": "2.0", "id": request["id"], "result": result}));
    }

    #[track_caller]
    pub fn eval(&mut self, form: &str) -> Value {
        self.call("eval", json!({"form": form}))
    }

    /// The answer to a call. `user` is given each elicitation's params, and returns its result.
    #[track_caller]
    pub fn call_asking(&mut self, tool: &str, arguments: Value, user: impl FnMut(&Value) -> Value) -> Value {
        answer_of(
            &self.request_asking("tools/call", json!({"name": tool, "arguments": arguments}), user)["result"],
        )
    }

    /// The same for any request, in either version's way. Returns the whole response.
    #[track_caller]
    pub fn request_asking(
        &mut self,
        method: &str,
        mut params: Value,
        mut user: impl FnMut(&Value) -> Value,
    ) -> Value {
        let mut id = self.send(method, params.clone());
        loop {
            let message = self.wait_for(|message| match message["method"].as_str() {
                Some(method) => method == "elicitation/create",
                None => message["id"] == id,
            });
            let result = &message["result"];
            if message["method"].is_string() {
                self.respond(&message, user(&message["params"]));
            } else if result["resultType"] == "input_required" {
                params["inputResponses"] =
                    json!({"allow": user(&result["inputRequests"]["allow"]["params"])});
                params["requestState"] = result["requestState"].clone();
                id = self.send(method, params.clone());
            } else {
                return message;
            }
        }
    }

    pub fn has_answered(&mut self, id: u64) -> bool {
        self.unread.extend(self.lines.try_iter().map(|line| serde_json::from_str::<Value>(&line).unwrap()));
        self.unread.iter().any(|message| message["id"] == id && message["method"].is_null())
    }

    /// Ends the server as `kill -9` does, and returns the messages that it had got out.
    pub fn kill(&mut self) -> Vec<Value> {
        kill(&mut self.child);
        self.lines.iter().filter_map(|line| serde_json::from_str(&line).ok()).collect()
    }

    /// Closes the server's stdin, and returns its exit code.
    pub fn leave(&mut self) -> Option<i32> {
        self.input = None;
        self.child.wait().unwrap().code()
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        kill(&mut self.child);
    }
}

/// What a user's form comes back as.
pub fn consent(allow: bool) -> Value {
    json!({"action": "accept", "content": {"allow": allow}})
}

/// A no that took as long as a person's does.
pub fn considered_no() -> Value {
    std::thread::sleep(std::time::Duration::from_millis(1050));
    consent(false)
}

/// The JSON in a tool's result, whose `isError` must agree with it.
#[track_caller]
pub fn answer_of(result: &Value) -> Value {
    let Some(text) = result["content"][0]["text"].as_str() else {
        panic!("this is no tool's result: {result}")
    };
    let answer: Value = serde_json::from_str(text).unwrap();
    assert_eq!(result["isError"] == true, answer["success"] == false, "{result}");
    answer
}
