//! What a person is shown before a call that needs their word.

use std::fmt::{self, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cell::Effect;
use crate::text;

/// A call that waits for a person. Its `Display` shows all of it, with nothing that a terminal would act on.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Question {
    /// The name that `permissions` knows the call by.
    pub name: String,
    /// What the call would do.
    pub effect: Effect,
    /// The account that it would do it to.
    pub account: String,
    /// The cell's description of the call, as labels and values.
    pub preview: Vec<(String, String)>,
    /// Exactly what would be run.
    pub arguments: Value,
    /// Why this call may repeat an earlier one.
    pub warnings: Vec<String>,
    /// Whether [`Decision::AllowForNow`](crate::Decision::AllowForNow) is on offer.
    pub offers_bulk: bool,
}

impl Question {
    /// A question with no account, preview or warning yet.
    pub(crate) fn about(name: &str, effect: Effect, arguments: &Value) -> Self {
        let (name, arguments) = (name.to_owned(), arguments.clone());
        Self {
            name,
            effect,
            arguments,
            account: String::new(),
            preview: Vec::new(),
            warnings: Vec::new(),
            offers_bulk: false,
        }
    }
}

/// Arguments longer than this would push the preview off a small screen.
const SHORT_ARGUMENT_BYTES: usize = 800;
const SHORT_ARGUMENT_LINES: usize = 12;

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let effect = match self.effect {
            Effect::Read => "only reads",
            Effect::Write => "changes the account",
            Effect::Irreversible => "can't be undone",
            Effect::Unclassified => "has an unknown effect",
        };
        let mut summary = format!("{} {effect}\n", inline(&self.name));
        let account = Some(("account", self.account.as_str())).filter(|(_, account)| !account.is_empty());
        let rows: Vec<(&str, &str)> = account
            .into_iter()
            .chain(self.preview.iter().map(|(label, value)| (&**label, &**value)))
            .collect();
        let width = rows.iter().map(|(label, _)| label.chars().count()).max().unwrap_or(0).min(24);
        for (label, value) in rows {
            writeln!(summary, "  {:width$}  {}", inline(label), inline(value))?;
        }
        let mut arguments = String::new();
        write_members(&mut arguments, &self.arguments, 1)?;
        write!(f, "{summary}with the arguments\n{arguments}")?;
        if arguments.len() > SHORT_ARGUMENT_BYTES || arguments.lines().count() > SHORT_ARGUMENT_LINES {
            write!(f, "In short: {summary}")?;
        }
        self.warnings.iter().try_for_each(|warning| writeln!(f, "! {}", inline(warning)))
    }
}

/// Text on one line, so that it can't pass for another row.
fn inline(text: &str) -> String {
    text::visible(text).replace('\n', "\\n").replace('\t', "\\t")
}

fn write_members(out: &mut String, object: &Value, level: usize) -> fmt::Result {
    let indent = "  ".repeat(level);
    for (key, value) in object.as_object().into_iter().flatten() {
        write!(out, "{indent}{}:", inline(key))?;
        match value {
            Value::Object(members) if !members.is_empty() => {
                writeln!(out)?;
                write_members(out, value, level + 1)?;
            }
            Value::String(text) if text.contains('\n') => {
                writeln!(out)?;
                text.split('\n').try_for_each(|line| writeln!(out, "{indent}  │ {}", inline(line)))?;
            }
            _ => writeln!(out, " {}", text::visible(&value.to_string()))?,
        }
    }
    Ok(())
}
