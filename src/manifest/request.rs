//! A tool's body that is one request, as data. The host can then make it with no worker.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::scheme::Datum;

pub const REQUEST_FORMS: [&str; 6] = ["GET", "GET-ALL", "POST", "PUT", "PATCH", "DELETE"];

#[derive(Clone, Serialize, Deserialize)]
pub struct OneRequest {
    pub form: String,
    parts: Vec<Part>,
    /// It stands in `nlk:record`.
    pub wants_record: bool,
    /// It stands in a handler, so a failure isn't the tool's last word.
    pub is_handled: bool,
}

#[derive(Clone, Serialize, Deserialize)]
enum Part {
    Argument(String),
    Keyword(String),
    Constant(Value),
}

impl OneRequest {
    /// From `(GET part …)`, perhaps inside `(nlk:record …)` or `(with-handler …)`.
    pub(super) fn read(form: &Datum) -> Option<Self> {
        let items = form.as_items()?;
        let (head, parts) = items.split_first()?;
        let part = |part: &Datum| match part.as_name() {
            _ if let Some(word) = part.as_keyword() => Some(Part::Keyword(word.into())),
            Some(name) if part.as_str().is_none() => Some(Part::Argument(name.replace('-', "_"))),
            _ => part.to_json().ok().map(Part::Constant),
        };
        let inner = || Self::read(parts.first()?).filter(|inner| inner.form.starts_with("GET"));
        match head.as_name()? {
            "nlk:record" => Some(Self { wants_record: true, ..inner()? }),
            form if REQUEST_FORMS.contains(&form) => Some(Self {
                form: form.into(),
                parts: parts.iter().map(part).collect::<Option<_>>()?,
                wants_record: false,
                is_handled: false,
            }),
            _ => Some(Self { is_handled: true, ..inner()? }),
        }
    }

    /// What the body would give to the request's form.
    pub fn parts_for(&self, arguments: &Value) -> Vec<Datum> {
        let value = |(index, part): (usize, &Part)| match part {
            Part::Argument(name) if index > 0 && matches!(self.parts[index - 1], Part::Keyword(_)) => {
                (&arguments[name]).into()
            }
            Part::Argument(name) => arguments.get(name).into(),
            Part::Keyword(word) => Datum::keyword(word),
            Part::Constant(value) => value.into(),
        };
        self.parts.iter().enumerate().map(value).collect()
    }
}
