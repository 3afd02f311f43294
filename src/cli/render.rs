//! Values for a person to read: rows as a table, and objects indented.

use std::io::IsTerminal;

use comfy_table::{ColumnConstraint, ContentArrangement, Table, Width, presets};
use serde_json::{Map, Value};

use crate::base::{json, text};
use crate::cell::Catalog;

const MOST_COLUMNS: usize = 8;
const LONGEST_CELL: usize = 200;
/// A column of single words no wider than this is never wrapped, so that ids and dates stay whole.
const NARROW: u16 = 40;
const LEAST_WRAPPED: u16 = 16;
const WIDTH_WITHOUT_TERMINAL: u16 = 200;
/// An object with more beside its rows than this is a record, and not a page of rows.
const MOST_REMARKS: usize = 6;

/// JSON for a program, or indented where a person reads it.
pub fn json(value: &Value) -> String {
    if std::io::stdout().is_terminal() { format!("{value:#}") } else { value.to_string() }
}

/// None for no value at all.
pub fn value(value: &Value, catalog: &Catalog) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        Value::Object(members) if let Some(content) = tool_content(members) => self::value(content, catalog),
        _ => Some(
            rows(value, catalog)
                .or_else(|| page(value.as_object()?, catalog))
                .unwrap_or_else(|| format!("{value:#}")),
        ),
    }
}

/// An MCP tool's `{text, structured}` says the same twice. The structured form can be laid out.
fn tool_content(members: &Map<String, Value>) -> Option<&Value> {
    let (text, structured) = (members.get("text")?, members.get("structured")?);
    (members.len() == 2).then_some(if structured.is_null() { text } else { structured })
}

/// Rows with all their columns.
pub fn table(rows: &[Value]) -> String {
    draw(rows, &all_columns(rows), &Map::new())
}

/// A list of objects, in the columns that their cell calls telling. It says what it leaves out.
fn rows(value: &Value, catalog: &Catalog) -> Option<String> {
    let rows = as_rows(value)?;
    let all = all_columns(rows);
    let declared =
        catalog.tables().find(|table| table.fits(|column| rows.iter().all(|row| row.get(column).is_some())));
    let is_simple = |column: &&str| {
        all.len() <= MOST_COLUMNS || rows.iter().any(|row| row[column].is_string() || row[column].is_number())
    };
    let columns: Vec<&str> = match declared.filter(|_| all.len() > MOST_COLUMNS) {
        Some(table) => table.columns.iter().map(String::as_str).collect(),
        None => all.iter().copied().filter(is_simple).take(MOST_COLUMNS).collect(),
    };
    let left_out = match columns.len() {
        0 => return None,
        shown if shown == all.len() => String::new(),
        shown => format!(", {shown} of {} columns", all.len()),
    };
    let labels = declared.map(|table| table.labels.clone()).unwrap_or_default();
    Some(format!("{}\n{}{left_out}", draw(rows, &columns, &labels), text::count(rows.len(), "row")))
}

/// An object that is one list of rows and a few remarks on them, such as `{rows, truncated}`.
fn page(members: &Map<String, Value>, catalog: &Catalog) -> Option<String> {
    let (lists, remarks): (Vec<_>, Vec<_>) =
        members.iter().partition(|(_, member)| as_rows(member).is_some());
    let ([(_, list)], true) =
        (lists.as_slice(), remarks.len() <= MOST_REMARKS && !members.contains_key("id"))
    else {
        return None;
    };
    let remarks = remarks.iter().map(|(name, remark)| format!("\n{name}: {}", json::plain(remark)));
    Some(rows(list, catalog)? + &remarks.collect::<String>())
}

fn as_rows(value: &Value) -> Option<&[Value]> {
    value.as_array().filter(|rows| !rows.is_empty() && rows.iter().all(Value::is_object)).map(Vec::as_slice)
}

fn all_columns(rows: &[Value]) -> Vec<&str> {
    let columns = rows.iter().filter_map(Value::as_object).flat_map(Map::keys).map(String::as_str);
    Vec::from_iter(indexmap::IndexSet::<_>::from_iter(columns))
}

fn draw(rows: &[Value], columns: &[&str], labels: &Map<String, Value>) -> String {
    let tidy = |text: &str| text::visible(&text::excerpt(&text::one_line(text), LONGEST_CELL));
    let cell = |row: &Value, column: &str| {
        let text = if row[column].is_null() { String::new() } else { json::plain(&row[column]) };
        tidy(labels.get(column).and_then(|labels| labels[&text].as_str()).unwrap_or(&text))
    };
    let cells: Vec<Vec<String>> =
        rows.iter().map(|row| columns.iter().map(|column| cell(row, column)).collect()).collect();
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    if table.width().is_none_or(|width| width == 0) {
        table.set_width(WIDTH_WITHOUT_TERMINAL);
    }
    table.set_header(columns.iter().map(|column| tidy(column))).add_rows(&cells);
    let widths = table.column_max_content_widths();
    for (index, (column, width)) in table.column_iter_mut().zip(widths).enumerate() {
        let stays_whole =
            width <= LEAST_WRAPPED || (width <= NARROW && cells.iter().all(|row| !row[index].contains(' ')));
        column.set_padding((0, 2));
        column.set_constraint(if stays_whole {
            ColumnConstraint::ContentWidth
        } else {
            ColumnConstraint::LowerBoundary(Width::Fixed(LEAST_WRAPPED))
        });
    }
    let drawn = table.trim_fmt();
    let overflows = |width| drawn.lines().any(|line| line.chars().count() > usize::from(width));
    if std::io::stdout().is_terminal() && table.width().is_some_and(overflows) {
        return one_by_one(&columns.iter().map(|column| tidy(column)).collect::<Vec<_>>(), &cells);
    }
    drawn
}

/// For a table that a terminal would fold into nonsense.
fn one_by_one(columns: &[String], rows: &[Vec<String>]) -> String {
    let width = columns.iter().map(|column| column.chars().count()).max().unwrap_or_default();
    let record = |row: &Vec<String>| {
        let lines = columns.iter().zip(row).map(|(column, cell)| format!("{column:width$}  {cell}"));
        lines.collect::<Vec<_>>().join("\n")
    };
    rows.iter().map(record).collect::<Vec<_>>().join("\n\n")
}
