//! Refusing a request in the shapes that Freshdesk does.

use serde_json::{Value, json};

use crate::demo::Answer;

/// An answer either way; the error is a refusal, so that `?` can leave early with it.
pub(super) type Outcome = Result<Answer, Answer>;

pub(super) fn field_error(field: &str, code: &str, message: &str) -> Value {
    json!({"field": field, "message": message, "code": code})
}

fn validation_failed(errors: &[Value]) -> Answer {
    Answer::json(400, &json!({"description": "Validation failed", "errors": errors}))
}

pub(super) fn refuse_field(field: &str, code: &str, message: &str) -> Answer {
    validation_failed(&[field_error(field, code, message)])
}

pub(super) fn invalid(field: &str, message: &str) -> Answer {
    refuse_field(field, "invalid_value", message)
}

pub(super) fn refuse(status: u16, code: &str, message: &str) -> Answer {
    Answer::json(status, &json!({"code": code, "message": message}))
}

pub(super) fn unexpected(field: &str) -> Value {
    field_error(field, "invalid_field", "This request takes no such field")
}

pub(super) fn refuse_any(errors: &[Value]) -> Result<(), Answer> {
    if errors.is_empty() { Ok(()) } else { Err(validation_failed(errors)) }
}

pub(super) fn missing(field: &str) -> Value {
    field_error(field, "missing_field", "It is required")
}

pub(super) fn refuse_missing(field: &str) -> Answer {
    validation_failed(&[missing(field)])
}
