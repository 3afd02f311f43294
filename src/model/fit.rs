//! Makes an answer fit a model's limit, as valid JSON that says what it lacks.
//!
//! What matters least goes first: columns, then the ends of very long texts, and only then rows.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::cell::Table;
use crate::text;

/// No text is made shorter than this while there are still rows to drop.
const LONG_TEXT: usize = 2000;
const SHORTEST_TEXT: usize = 80;
/// Without a table from the cell, a row keeps this many of its short members.
const GUESSED_COLUMNS: usize = 8;
const MOST_NOTES: usize = 6;

/// `keep` stores the whole answer if anything is left out, and returns its number. It may add a member.
pub fn fit(
    mut answer: Value,
    limit: usize,
    tables: &[&Table],
    keep: impl FnOnce(&mut Value) -> u64,
) -> String {
    let whole = answer.to_string();
    if fits(&whole, limit) {
        return whole;
    }
    drop(whole);
    let number = keep(&mut answer);
    let mut fitting = Fitting { answer, tables, limit, number, thinned: BTreeSet::new() };
    thin(&mut fitting.answer, "", tables, &mut fitting.thinned);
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

fn fits(text: &str, limit: usize) -> bool {
    text.len() <= limit || text.encode_utf16().nth(limit).is_none()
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
        Some(self.annotated(answer, notes)).filter(|text| fits(text, self.limit))
    }

    fn cut(&self, value: &Value, path: &str, most: (usize, usize), notes: &mut BTreeSet<String>) -> Value {
        let (rows, length) = most;
        match value {
            Value::String(whole) if whole.len() > length && whole.chars().nth(length).is_some() => {
                notes.insert(format!("{path}: text after the first {length} characters"));
                text::excerpt(whole, length).into()
            }
            Value::Array(items) => {
                let keeps_last = table_of(items, self.tables).is_some_and(|table| table.keeps_last);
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

    fn annotated(&self, mut answer: Value, notes: BTreeSet<String>) -> String {
        // A shorter path is nearer the top, and so the greater loss.
        let mut notes: Vec<String> = notes.into_iter().collect();
        notes.sort_by_key(|note| note.find(": "));
        if notes.len() > MOST_NOTES {
            notes.splice(MOST_NOTES.., ["and more, further in".to_owned()]);
        }
        let data = answer.as_object_mut().and_then(|members| members.shift_remove("data"));
        answer["shortened"] = json!({ "left_out": notes, "whole": place_of(self.number) });
        data.into_iter().for_each(|data| answer["data"] = data);
        answer.to_string()
    }

    /// For data with too many members to shorten: the start of its text.
    fn last_resort(&self) -> String {
        let start = |(key, member): (&String, &Value)| match member {
            Value::Bool(_) | Value::Number(_) => (key.clone(), member.clone()),
            _ => (key.clone(), text::excerpt(&crate::json::plain(member), self.limit / 128).into()),
        };
        let answer: Value = self.answer.as_object().into_iter().flatten().take(8).map(start).collect();
        self.annotated(
            answer,
            BTreeSet::from(["all but the start of each member, which is given as text".to_owned()]),
        )
    }
}

fn thin(value: &mut Value, path: &str, tables: &[&Table], notes: &mut BTreeSet<String>) {
    match value {
        Value::Object(members) => {
            members.iter_mut().for_each(|(key, member)| thin(member, &below(path, key), tables, notes))
        }
        Value::Array(rows) if rows.len() > 1 && rows.iter().all(Value::is_object) => {
            let columns = table_of(rows, tables)
                .map_or_else(|| guess_columns(rows), |table| [&*table.columns, &*table.also].concat());
            for row in rows.iter_mut().filter_map(Value::as_object_mut).filter(|_| !columns.is_empty()) {
                let had = row.len();
                *row =
                    columns.iter().filter_map(|column| row.swap_remove_entry(column)).collect::<Map<_, _>>();
                if row.len() < had {
                    notes.insert(format!(
                        "{path}: all columns but {}",
                        text::excerpt(&columns.join(", "), 200)
                    ));
                }
            }
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|item| thin(item, &format!("{path}[]"), tables, notes))
        }
        _ => {}
    }
}

fn table_of<'a>(rows: &[Value], tables: &[&'a Table]) -> Option<&'a Table> {
    let first = rows.first()?.as_object()?;
    tables.iter().find(|table| table.fits(first)).copied()
}

/// Few columns are all kept. Of many, the id and the first that hold a string or a number.
fn guess_columns(rows: &[Value]) -> Vec<String> {
    let Some(first) = rows[0].as_object().filter(|first| first.len() > GUESSED_COLUMNS) else {
        return Vec::new();
    };
    let mut columns: Vec<String> = first
        .iter()
        .filter(|(_, member)| member.is_string() || member.is_number())
        .map(|(key, _)| key.clone())
        .collect();
    columns.sort_by_key(|column| column != "id");
    columns.truncate(GUESSED_COLUMNS);
    columns
}

fn below(path: &str, key: &str) -> String {
    let key = text::excerpt(key, 40);
    if path.is_empty() { key } else { text::excerpt(&format!("{path}.{key}"), 120) }
}
