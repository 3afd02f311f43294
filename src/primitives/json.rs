//! JSON for Scheme. Steel's own turns every number into a float and forgets the order of keys.

use std::cmp::Ordering;
use std::collections::HashSet;

use serde_json::{Map, Value};

use super::{Args, Group, elsewhere, pure};
use crate::json::{self, Handle, Step};
use crate::limits::JSON_DEPTH;
use crate::scheme::{Datum, Outcome};

pub const GROUP: Group = Group {
    topic: "json",
    title: "JSON",
    in_eval: true,
    primitives: &[
        pure(
            "(nlk:decode-json text)",
            "Parses JSON. An array becomes a list; an object is read with nlk:json-ref.",
            |args| {
                Ok(json::parse(args.text(0)?.as_bytes())
                    .map_err(|problem| format!("this isn't valid JSON: {problem}"))?
                    .into())
            },
        ),
        pure("(nlk:encode-json value [:pretty #t])", "The value as JSON text.", |args| {
            let value = args.json(0)?;
            Ok(if args.options(1, &["pretty"])?.flag("pretty")? {
                format!("{value:#}")
            } else {
                value.to_string()
            }
            .into())
        }),
        pure("(nlk:json-object key value …)", "An object with these members, in this order.", |args| {
            with_members(Map::new(), args.rest(0), |_| true)
        }),
        pure("(nlk:json-present key value …)", "An object without the members whose value is #f.", |args| {
            with_members(Map::new(), args.rest(0), |value| !value.is_false())
        }),
        pure(
            "(nlk:json-ref value key-or-index …)",
            "What is at that path, or #f where it is missing or null.",
            |args| Ok(follow(args)?.filter(|found| !found.is_void()).into()),
        ),
        pure(
            "(nlk:json-has? value key-or-index …)",
            "Whether anything but null is at that path. False counts.",
            |args| Ok(follow(args)?.is_some_and(|found| !found.is_void()).into()),
        ),
        pure("(nlk:json-keys object)", "The object's keys, in order.", |args| {
            Ok(Datum::list(members(&args.object(0)?).map(|(key, _)| key.as_str())))
        }),
        pure(
            "(nlk:json-set object key value …)",
            "A copy of the object with these members added or replaced.",
            |args| with_members(copy(&args.object(0)?), args.rest(1), |_| true),
        ),
        pure(
            "(nlk:json-merge object …)",
            "One object with the members of all. The last to have a key wins.",
            |args| {
                let objects =
                    (0..args.rest(0).len()).map(|index| args.object(index)).collect::<Result<Vec<_>, _>>()?;
                Ok(Value::Object(objects.iter().flat_map(copy).collect()).into())
            },
        ),
        pure("(nlk:json-pick object key …)", "A copy with only these members, in this order.", |args| {
            let object = args.object(0)?;
            let member = |key: String| object.value().get(&key).map(|value| (key, value.clone()));
            Ok(Value::Object(keys(args)?.into_iter().filter_map(member).collect()).into())
        }),
        pure("(nlk:json-without object key …)", "A copy without these members.", |args| {
            let (mut object, unwanted) = (copy(&args.object(0)?), keys(args)?);
            object.retain(|key, _| !unwanted.contains(key));
            Ok(Value::Object(object).into())
        }),
        pure("(nlk:json-object? value)", "Whether the value is a JSON object.", |args| {
            Ok(args.any(0)?.as_object().is_some().into())
        }),
        elsewhere("nlk:null", "JSON's null, as it stands in a list. It is the same as `void`."),
        elsewhere(
            "(nlk:field key-or-index …)",
            "A function that reads that path: `(map (nlk:field \"id\") rows)`.",
        ),
        elsewhere(
            "(nlk:sort-by key rows)",
            "The rows in rising order of `(key row)`: a number, a string or a list of them. Stable.",
        ),
        elsewhere("(nlk:count-by key rows)", "An object that says how many rows have each `(key row)`."),
        pure("(#%sort-by-keys keys rows)", "", |args| {
            let keys = args.list(0)?.iter().map(Datum::to_json).collect::<Result<Vec<_>, _>>()?;
            let mut rows: Vec<_> = keys.into_iter().zip(args.list(1)?).collect();
            rows.sort_by(|a, b| compare(&a.0, &b.0));
            Ok(Datum::list(rows.into_iter().map(|(_, row)| row)))
        }),
        pure("(#%once-each rows)", "", |args| {
            // A row that arrives during a listing pushes another onto the next page as well.
            let mut seen = HashSet::new();
            let id = |row: &Datum| Some(row.as_object()?.value().get("id")?.to_string());
            Ok(Datum::list(args.list(0)?.into_iter().filter(|row| id(row).is_none_or(|id| seen.insert(id)))))
        }),
        pure("(#%count-keys keys)", "", |args| {
            let mut counts = Map::new();
            for key in args.list(0)? {
                let count = counts.entry(key.displayed()).or_insert(0.into());
                *count = (count.as_u64().unwrap_or(0) + 1).into();
            }
            Ok(Value::Object(counts).into())
        }),
    ],
};

fn members(object: &Handle) -> impl Iterator<Item = (&String, &Value)> {
    object.value().as_object().into_iter().flatten()
}

fn copy(object: &Handle) -> Map<String, Value> {
    object.value().as_object().cloned().unwrap_or_default()
}

fn keys(args: &Args) -> Result<Vec<String>, String> {
    (1..=args.rest(1).len()).map(|index| args.name(index).map(str::to_owned)).collect()
}

fn with_members(mut object: Map<String, Value>, pairs: &[Datum], is_kept: fn(&Datum) -> bool) -> Outcome {
    for pair in pairs.chunks(2) {
        let key = pair[0]
            .as_name()
            .ok_or_else(|| format!("a key must be a string, and {} isn't", pair[0].describe()))?;
        let value = pair.get(1).ok_or_else(|| format!("the key {key:?} has no value"))?;
        if is_kept(value) {
            object.insert(key.to_owned(), value.to_json_within(JSON_DEPTH - 1)?);
        }
    }
    Ok(Value::Object(object).into())
}

fn follow(args: &Args) -> Result<Option<Datum>, String> {
    let mut steps = (1..=args.rest(1).len()).map(|index| {
        args.get(index, "a key or an index", |step| match step.as_integer() {
            Some(position) => position.try_into().ok().map(Step::Index),
            None => step.as_name().map(|key| Step::Key(key.to_owned())),
        })
    });
    let mut value = args.any(0)?.clone();
    loop {
        // Inside a handle the walk converts nothing until it arrives.
        if let Some(object) = value.as_object() {
            let steps = steps.collect::<Result<Vec<_>, _>>()?;
            return Ok(steps
                .into_iter()
                .try_fold(object, |handle, step| handle.child(step))
                .map(Datum::from));
        }
        value = match (steps.next().transpose()?, value.as_items()) {
            (None, _) => return Ok(Some(value)),
            (Some(Step::Index(index)), Some(mut items)) if index < items.len() => items.swap_remove(index),
            (Some(Step::Index(_)), Some(_)) => return Ok(None),
            _ if value.is_false() || value.is_void() => return Ok(None),
            (Some(Step::Key(key)), Some(_)) => {
                return Err(format!("a list has no key {key:?}; use an index, or map over it"));
            }
            _ => {
                return Err(format!(
                    "nlk:json-ref needs a JSON object or a list, and got {}",
                    value.describe()
                ));
            }
        };
    }
}

fn compare(a: &Value, b: &Value) -> Ordering {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => {
            a.as_f64().unwrap_or(0.0).total_cmp(&b.as_f64().unwrap_or(0.0))
        }
        (Value::String(a), Value::String(b)) => a.cmp(b),
        (Value::Bool(a), Value::Bool(b)) => a.cmp(b),
        (Value::Array(a), Value::Array(b)) => a
            .iter()
            .zip(b)
            .map(|(a, b)| compare(a, b))
            .find(|order| order.is_ne())
            .unwrap_or(a.len().cmp(&b.len())),
        _ => json::kind(a).cmp(json::kind(b)),
    }
}
