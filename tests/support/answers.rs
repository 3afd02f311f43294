//! JSON on its way into Scheme, and the answers that come back.

use serde_json::Value;

pub const UNKNOWN: &str = "write_may_have_succeeded";

/// Scheme whose value is this JSON.
pub fn decoding(json: &Value) -> String {
    format!("(nlk:decode-json {})", Value::from(json.to_string()))
}

/// `ok`, or the state of a failure.
pub fn state(answer: &Value) -> &str {
    answer["state"].as_str().unwrap_or("ok")
}

pub fn states(answers: &[Value]) -> Vec<&str> {
    answers.iter().map(state).collect()
}

#[track_caller]
pub fn rows(list: &Value) -> &[Value] {
    let Some(rows) = list.as_array() else { panic!("not an array: {list}") };
    rows
}

/// One member of each row.
#[track_caller]
pub fn column(list: &Value, member: &str) -> Vec<Value> {
    rows(list).iter().map(|row| row[member].clone()).collect()
}
