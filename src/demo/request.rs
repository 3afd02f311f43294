//! A request as it arrived, whole: what the services, the fault rules and the log all see.

use bytes::Bytes;
use http::HeaderMap;
use serde_json::Value;

/// One request, fully received.
#[derive(Clone, Debug)]
pub struct Request {
    /// In capitals.
    pub method: String,
    /// In lower case, without a port.
    pub host: String,
    /// The path and query, still percent-encoded.
    pub target: String,
    /// All of them, credentials included.
    pub headers: HeaderMap,
    /// Empty where there was none.
    pub body: Bytes,
    /// Which connection carried it, counting from 1.
    pub connection: u64,
}

impl Request {
    /// The target without its query.
    pub fn path(&self) -> &str {
        self.target.split_once('?').map_or(&self.target, |(path, _)| path)
    }

    /// The decoded parameters of the query, in order.
    pub fn query(&self) -> Vec<(String, String)> {
        let query = self.target.split_once('?').map_or("", |(_, query)| query);
        url::form_urlencoded::parse(query.as_bytes()).into_owned().collect()
    }

    /// One decoded parameter of the query.
    pub fn parameter(&self, name: &str) -> Option<String> {
        self.query().into_iter().rfind(|(key, _)| key == name).map(|(_, value)| value)
    }

    /// One header, if it is there and is text.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// The body as JSON, or null if it isn't JSON.
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap_or_default()
    }

    /// The JSON-RPC method, such as `tools/list`.
    pub fn rpc_method(&self) -> Option<String> {
        self.json()["method"].as_str().map(str::to_owned)
    }

    /// The operation that a `tools/call` names.
    pub fn operation(&self) -> Option<String> {
        let message = self.json();
        let name = message["params"]["name"].as_str()?;
        (message["method"] == "tools/call").then(|| name.to_owned())
    }

    pub(super) fn is_json(&self) -> bool {
        self.header("content-type").is_some_and(|kind| kind.starts_with("application/json"))
    }
}
