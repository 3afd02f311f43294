//! Ranked search over records that a cell has gathered: BM25, blind to case, accents and plurals.
//!
//! The records stay here, so a search costs what it matches and returns, and copies no corpus.

use std::collections::{BTreeMap, BTreeSet};

use bm25::{Embedder, EmbedderBuilder, Scorer, Tokenizer};

use super::text::fold;
use super::{Args, Group, in_call};
use crate::dispatch::Frame;
use crate::json::{Object, Shared};
use crate::scheme::{Datum, Outcome};

pub const GROUP: Group = Group {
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

pub struct Index {
    embedder: Embedder<u64, Words>,
    scorer: Scorer<i64, u64>,
    records: BTreeMap<i64, Record>,
}

struct Record {
    labels: Vec<String>,
    json: Shared,
}

fn add(frame: &Frame, args: &Args) -> Outcome {
    let read = |entry: &Datum| {
        let [id, text, labels, record] = &entry.as_items()?[..] else { return None };
        let (labels, json) = (Datum::names(&labels.as_items()?)?, record.to_shared().ok()?);
        Some((id.as_integer()?, text.as_str()?.to_owned(), Record { labels, json }))
    };
    let entries: Vec<_> =
        args.get(1, "a list of (id text labels record)", |list| list.as_items()?.iter().map(read).collect())?;
    if entries.is_empty() {
        return Ok(Datum::VOID);
    }
    let mut indexes = frame.cell.indexes.lock().unwrap();
    let index = indexes.entry(args.name(0)?.to_owned()).or_insert_with(|| {
        // The first entries stand for the length of them all, so that later ones need no rebuild.
        let sample: Vec<&str> = entries.iter().map(|(_, text, _)| text.as_str()).collect();
        let embedder = EmbedderBuilder::with_tokenizer_and_fit_to_corpus(Words, &sample).build();
        Index { embedder, scorer: Scorer::new(), records: BTreeMap::new() }
    });
    for (id, text, record) in entries {
        index.scorer.upsert(&id, index.embedder.embed(&text));
        index.records.insert(id, record);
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

impl Index {
    fn ranked(&self, words: &str) -> Vec<&Record> {
        let (mut query, mut seen) = (self.embedder.embed(words), BTreeSet::new());
        query.0.retain(|word| seen.insert(word.index));
        if query.is_empty() {
            return self.records.values().rev().collect();
        }
        let mut scored = self.scorer.matches(&query);
        scored.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.id.cmp(&a.id)));
        scored.iter().map(|scored| &self.records[&scored.id]).collect()
    }
}

struct Words;

impl Tokenizer for Words {
    fn tokenize(&self, text: &str) -> Vec<String> {
        // Chinese, Japanese and Thai put no space between words, so each of their characters is one.
        let is_unspaced = |c: char| matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}');
        let mut words = Vec::new();
        for run in fold(text).split(|c: char| !c.is_alphanumeric()) {
            words.extend(run.split(is_unspaced).filter(|word| !word.is_empty()).map(singular));
            words.extend(run.matches(is_unspaced).map(str::to_owned));
        }
        words
    }
}

/// A stem that a word shares with its plural. It need not be a word itself.
fn singular(word: &str) -> String {
    let cut = |word: &str, ending: char| {
        word.strip_suffix(ending).filter(|stem| stem.len() > 2 && !word.ends_with("ss")).map(str::to_owned)
    };
    let word = cut(word, 's').unwrap_or_else(|| word.to_owned());
    let is_added_e = ["xe", "che", "she", "sse", "ie"].iter().any(|ending| word.ends_with(ending));
    let stem = if is_added_e { cut(&word, 'e') } else { cut(&word, 'y').map(|stem| stem + "i") };
    stem.unwrap_or(word)
}
