//! How an operation ends, and the MCP tool result that says so.
//!
//! The opening words of each failure are the real endpoint's, since a client has to go by them.

use serde_json::{Value, json};

pub(super) type Outcome = Result<Success, Failure>;

pub(super) struct Success {
    pub text: String,
    pub structured: Value,
}

pub(super) enum Failure {
    /// The API behind the endpoint answered this status. The endpoint passes on little else.
    Api(u16),
    /// The endpoint refused by itself.
    Refused(String),
    /// The MCP layer refused, before the operation began.
    Protocol(String),
}

pub(super) const BAD_REQUEST: Failure = Failure::Api(400);
pub(super) const NOT_FOUND: Failure = Failure::Api(404);

pub(super) fn record(label: &str, record: Value) -> Outcome {
    Ok(Success { text: format!("{label}:\n{record:#}"), structured: record })
}

pub(super) fn tool_result(outcome: Outcome) -> Value {
    let content = |text: String| json!([{"type": "text", "text": text}]);
    let failure = match outcome {
        Ok(Success { text, structured }) => {
            return json!({"content": content(text), "structuredContent": structured});
        }
        Err(failure) => failure,
    };
    let text = match &failure {
        Failure::Protocol(text) => format!("MCP error -32602: {text}"),
        Failure::Refused(text) => format!("Error: {text}"),
        Failure::Api(400) => "Error: Bad request. Look over the arguments.".to_owned(),
        Failure::Api(401) => "Error: Authentication failed. The key is not accepted.".to_owned(),
        Failure::Api(404) => "Error: Resource not found.".to_owned(),
        Failure::Api(429) => "Error: Rate limit exceeded. Wait before the next call.".to_owned(),
        Failure::Api(500) => "Error: Internal server error.".to_owned(),
        Failure::Api(503) => "Error: Frihet could not confirm the outcome: the network failed.".to_owned(),
        Failure::Api(status) => format!("Error: API error {status}."),
    };
    let mut result = json!({"content": content(text), "isError": true});
    if let Failure::Api(status @ (408 | 500..)) = failure {
        result["_meta"] = json!({"io.frihet/operationOutcomeUnknown": true});
        if matches!(status, 408 | 503) {
            result["_meta"]["io.frihet/transportOutcomeUnknown"] = true.into();
        }
    }
    result
}
