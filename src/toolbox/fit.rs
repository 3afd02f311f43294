//! Makes an answer fit a model's limit, as valid JSON that says what it lacks.
//!
//! What matters least goes first: columns that the call didn't name, then the ends of very long texts, and only then rows.

use std::collections::BTreeSet;
use std::io;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde_json::{Value, json};

use super::asked::Asked;
use crate::base::json::{self, Object, Shared};
use crate::base::text;
use crate::manifest::Table;

/// No text is made shorter than this while there are still rows to drop.
const LONG_TEXT: usize = 2000;
const SHORTEST_TEXT: usize = 80;
/// Without a table from the cell, a row keeps this many of its short members.
const GUESSED_COLUMNS: usize = 8;
const MOST_NOTES: usize = 6;

/// The JSON as text, if that is within the limit. A long one is given up on early.
pub fn written_within(json: &impl Serialize, limit: usize) -> Option<String> {
    struct Room(Vec<u8>, usize);
    impl io::Write for Room {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.write_all(bytes).map(|()| bytes.len())
        }

        fn write_all(&mut self, bytes: &[u8]) -> io::Result<()> {
            if self.0.len() + bytes.len() > self.1 {
                return Err(io::ErrorKind::WriteZero.into());
            }
            self.0.write_all(bytes)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    // The limit counts as UTF-16 does, and each of those units is at most three bytes.
    let mut room = Room(Vec::with_capacity(4096), 3 * limit);
    serde_json::to_writer(&mut room, json).ok()?;
    String::from_utf8(room.0)
        .ok()
        .filter(|text| text.len() <= limit || text.encode_utf16().nth(limit).is_none())
}

/// For an answer that isn't within the limit, and whose whole is kept under `number`.
pub fn shortened(answer: &Shared, arguments: &Value, limit: usize, tables: &[&Table], number: u64) -> String {
    let mut thinning = Thinning { tables, asked: Asked::by(arguments), notes: BTreeSet::new() };
    let answer = thinning.thin(answer, "");
    let fitting = Fitting { answer, tables, limit, number, thinned: thinning.notes };
    fitting
        .attempt(usize::MAX, usize::MAX)
        .or_else(|| largest(LONG_TEXT, limit, |length| fitting.attempt(usize::MAX, length)))
        .or_else(|| largest(1, limit, |rows| fitting.attempt(rows, LONG_TEXT)))
        .or_else(|| largest(SHORTEST_TEXT, LONG_TEXT, |length| fitting.attempt(1, length)))
        .unwrap_or_else(|| fitting.last_resort())
}

/// Where a model finds what was kept under this number.
pub fn place_of(number: u64) -> String {
    format!("(result {number}) in eval")
}

/// The result for the largest amount that has one.
fn largest(mut least: usize, mut most: usize, attempt: impl Fn(usize) -> Option<String>) -> Option<String> {
    let mut best = attempt(least)?;
    while least < most {
        let middle = (least + most).div_ceil(2);
        match attempt(middle) {
            Some(text) => (least, best) = (middle, text),
            None => most = middle - 1,
        }
    }
    Some(best)
}

struct Fitting<'a> {
    answer: Value,
    tables: &'a [&'a Table],
    limit: usize,
    number: u64,
    thinned: BTreeSet<String>,
}

impl Fitting<'_> {
    fn attempt(&self, rows: usize, length: usize) -> Option<String> {
        let mut notes = self.thinned.clone();
        let answer = self.cut(&self.answer, "", (rows, length), &mut notes);
        written_within(&self.annotated(answer, notes), self.limit)
    }

    fn cut(&self, value: &Value, path: &str, most: (usize, usize), notes: &mut BTreeSet<String>) -> Value {
        // That many rows can never fit, so more needn't be tried.
        let (rows, length) = (most.0.min(self.limit), most.1);
        match value {
            Value::String(whole) if whole.len() > length && whole.chars().nth(length).is_some() => {
                notes.insert(format!("{path}: text after the first {length} characters"));
                text::excerpt(whole, length).into()
            }
            Value::Array(items) => {
                let first = items.first().and_then(Value::as_object);
                let table =
                    first.and_then(|first| table_of(self.tables, |column| first.contains_key(column)));
                let keeps_last = table.is_some_and(|table| table.keeps_last);
                let (count, dropped) = (items.len(), items.len().saturating_sub(rows));
                if dropped > 0 {
                    notes.insert(format!(
                        "{path}: the {} {dropped} of {count} rows",
                        if keeps_last { "first" } else { "last" }
                    ));
                }
                let kept = if keeps_last { &items[dropped..] } else { &items[..count - dropped] };
                let path = format!("{path}[]");
                kept.iter().map(|item| self.cut(item, &path, most, notes)).collect()
            }
            Value::Object(members) => members
                .iter()
                .map(|(key, member)| (key.clone(), self.cut(member, &below(path, key), most, notes)))
                .collect(),
            _ => value.clone(),
        }
    }

    fn annotated(&self, mut answer: Value, notes: BTreeSet<String>) -> Value {
        // A shorter path is nearer the top, and so the greater loss.
        let mut notes: Vec<String> = notes.into_iter().collect();
        notes.sort_by_key(|note| note.find(": "));
        if notes.len() > MOST_NOTES {
            notes.splice(MOST_NOTES.., ["and more, further in".to_owned()]);
        }
        let data = answer.as_object_mut().and_then(|members| members.shift_remove("data"));
        answer["shortened"] = json!({ "left_out": notes, "whole": place_of(self.number) });
        if let Some(data) = data {
            answer["data"] = data;
        }
        answer
    }

    /// For data with too many members to shorten: the start of its text.
    fn last_resort(&self) -> String {
        let start = |(key, member): (&String, &Value)| match member {
            Value::Bool(_) | Value::Number(_) => (key.clone(), member.clone()),
            _ => (key.clone(), text::excerpt(&json::plain(member), self.limit / 128).into()),
        };
        let answer: Value = self.answer.as_object().into_iter().flatten().take(8).map(start).collect();
        let note = "all but the start of each member, which is given as text";
        self.annotated(answer, BTreeSet::from([note.to_owned()])).to_string()
    }
}

struct Thinning<'a> {
    tables: &'a [&'a Table],
    asked: Asked,
    notes: BTreeSet<String>,
}

impl Thinning<'_> {
    /// The value with only the telling columns of its rows, and those that were asked for.
    fn thin(&mut self, value: &Shared, path: &str) -> Value {
        match value {
            Shared::Object(object) => object
                .members()
                .map(|(key, member)| (key.to_string(), self.thin(&member, &below(path, key))))
                .collect(),
            Shared::List(items) => match items.iter().map(Shared::as_object).collect::<Option<Vec<_>>>() {
                Some(rows) if rows.len() > 1 => self.thin_rows(&rows, path),
                _ => items.iter().map(|item| self.thin(item, &format!("{path}[]"))).collect(),
            },
            _ => value.to_value(),
        }
    }

    fn thin_rows(&mut self, rows: &[&Object], path: &str) -> Value {
        let declared = table_of(self.tables, |column| rows[0].get(column).is_some());
        let mut columns =
            declared.map_or_else(|| guess_columns(rows[0]), |table| [&*table.columns, &*table.also].concat());
        if columns.is_empty() {
            return json!(rows);
        }
        let all: IndexSet<&str, FxBuildHasher> = rows.iter().flat_map(|row| row.keys()).collect();
        for column in all {
            if self.asked.names(column) && !columns.iter().any(|kept| kept == column) {
                columns.push(column.to_string());
            }
        }
        let kept = |row: &&Object| -> serde_json::Map<_, _> {
            columns.iter().filter_map(|column| Some((column.clone(), row.get(column)?.to_value()))).collect()
        };
        let thinned: Vec<_> = rows.iter().map(kept).collect();
        if rows.iter().zip(&thinned).any(|(row, thinned)| thinned.len() < row.keys().count()) {
            self.notes.insert(format!("{path}: all columns but {}", text::excerpt(&columns.join(", "), 200)));
        }
        thinned.into()
    }
}

fn table_of<'a>(tables: &[&'a Table], has_column: impl Fn(&str) -> bool) -> Option<&'a Table> {
    tables.iter().find(|table| table.fits(&has_column)).copied()
}

/// Few columns are all kept. Of many, the id and the first that hold a string or a number.
fn guess_columns(first: &Object) -> Vec<String> {
    if first.keys().count() <= GUESSED_COLUMNS {
        return Vec::new();
    }
    let short = first.members().filter(|(_, member)| matches!(member, Shared::Text(_) | Shared::Number(_)));
    let mut columns: Vec<String> = short.map(|(key, _)| key.to_string()).collect();
    columns.sort_by_key(|column| column != "id");
    columns.truncate(GUESSED_COLUMNS);
    columns
}

fn below(path: &str, key: &str) -> String {
    let key = text::excerpt(key, 40);
    if path.is_empty() { key } else { text::excerpt(&format!("{path}.{key}"), 120) }
}
