//! Ranked search over records that a cell has gathered: BM25, blind to case, accents and plurals.
//!
//! The records stay in the host, so a search costs what it matches and returns, and copies no corpus.

use crate::base::json::{Object, Shared};
use crate::base::limits::{self, INDEX_BYTES};
use crate::cell::{Index, Record};
use crate::dispatch::frame::Frame;
use crate::primitives::{Group, in_call};
use crate::scheme::{Args, Datum, Outcome};

pub const GROUP: Group<Frame> = Group {
    topic: "index",
    title: "Ranked search",
    in_eval: false,
    primitives: &[
        in_call(
            "(nlk:index-add! name entries)",
            "Adds to an index that lasts until the cell stops. An entry is `(id text labels record)`: an integer, the text to rank by, a list of strings to filter by, and any JSON. It replaces one with the same id.",
            add,
        ),
        in_call(
            "(nlk:index-search name words [:having groups] [:limit count])",
            "`{records, matches, size}`: the best records by BM25, how many had any of the words, and how many there are. Case, accents and English plurals don't count. A record needs one label from each list in `:having`. With no words, and among equals, the highest id comes first.",
            search,
        ),
        in_call("(nlk:index-clear! name)", "Empties an index.", |frame, args| {
            frame.cell.indexes.lock().unwrap().remove(args.name(0)?);
            Ok(Datum::VOID)
        }),
    ],
};

fn add(frame: &Frame, args: &Args) -> Outcome {
    let read = |entry: &Datum| {
        let [id, text, labels, record] = &entry.as_items()?[..] else { return None };
        let (labels, json) = (Datum::names(&labels.as_items()?)?, record.to_shared().ok()?);
        let text = text.as_str()?.to_owned();
        let size =
            1024 + text.len() + json.size() + labels.iter().map(|label| 24 + label.len()).sum::<usize>();
        Some((id.as_integer()?, text, Record { labels, json, size }))
    };
    let entries: Vec<_> =
        args.get(1, "a list of (id text labels record)", |list| list.as_items()?.iter().map(read).collect())?;
    if entries.is_empty() {
        return Ok(Datum::VOID);
    }
    let mut indexes = frame.cell.indexes.lock().unwrap();
    let sizes = indexes.iter().map(|(name, index)| name.len() + index.size);
    if sizes.chain(entries.iter().map(|(.., record)| record.size)).sum::<usize>() > INDEX_BYTES {
        bail!("the cell's indexes would be {}", limits::over(INDEX_BYTES));
    }
    let sample: Vec<&str> = entries.iter().map(|(_, text, _)| text.as_str()).collect();
    let index = indexes.entry(args.name(0)?.to_owned()).or_insert_with(|| Index::for_texts_like(&sample));
    for (id, text, record) in entries {
        index.add(id, &text, record);
    }
    Ok(Datum::VOID)
}

fn search(frame: &Frame, args: &Args) -> Outcome {
    let options = args.options(2, &["having", "limit"])?;
    let groups = |groups: &Datum| -> Option<Vec<_>> {
        groups.as_items()?.iter().map(|group| Datum::names(&group.as_items()?)).collect()
    };
    let having = options.get("having", "lists of strings", groups)?.unwrap_or_default();
    let limit = options.get("limit", "a count", |limit| limit.as_integer()?.try_into().ok())?;
    let words = args.text(1)?;

    let indexes = frame.cell.indexes.lock().unwrap();
    let index = indexes.get(args.name(0)?);
    let mut found = index.map(|index| index.ranked(words)).unwrap_or_default();
    found.retain(|record| having.iter().all(|group| group.iter().any(|label| record.labels.contains(label))));
    let best = found.iter().take(limit.unwrap_or(usize::MAX));
    let records = Shared::List(best.map(|record| record.json.clone()).collect());
    let size = index.map_or(0, |index| index.records.len());
    let count = |count: usize| Shared::Number(count.into());
    Ok(Object::from_iter([("records", records), ("matches", count(found.len())), ("size", count(size))])
        .into())
}
