//! What the host and a worker say to each other, as one line of JSON each.

use std::io::{self, BufRead, Read, Write};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::answer::Failure;
use crate::cell::{Settings, Source};
use crate::dispatch::VerbCall;
use crate::json::{self, Shared};
use crate::limits::{JSON_DEPTH, WORKER_MEMORY_BYTES};
use crate::secrets::Vault;

/// Room for a message's own brackets around a value of the greatest depth.
const ENVELOPE_DEPTH: usize = 16;

#[derive(Serialize, Deserialize)]
pub enum Order {
    Eval {
        source: String,
        now: i64,
        new_verbs: Vec<String>,
        wants_value: bool,
    },
    /// To the call that the worker has just reported.
    Answer(Result<Shared, Failure>),
    /// Loads a cell, to learn what it declares.
    Load(Arc<Source>),
    /// Runs the loaded cell's `:settings` and `:reach`.
    Resolve(Arc<Settings>),
}

/// What a worker says during an eval.
#[derive(Serialize, Deserialize)]
pub enum Report {
    Call(VerbCall),
    Done { result: Result<Evaluated, Failure>, printed: String },
}

/// A form's value.
#[derive(Serialize, Deserialize)]
pub struct Evaluated {
    /// The value as JSON, or why it can't be had as that.
    pub json: Result<Shared, String>,
    /// The value as Scheme writes it, where that reads better than JSON does.
    pub written: Option<String>,
}

impl Default for Evaluated {
    fn default() -> Self {
        Self { json: Ok(Shared::Null), written: None }
    }
}

impl Evaluated {
    pub(super) fn masked(self, vault: &Vault) -> Self {
        Self {
            json: self.json.map(|json| vault.mask_shared(json)),
            written: self.written.map(|text| vault.mask(&text).into_owned()),
        }
    }
}

pub fn send(pipe: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut pipe = io::BufWriter::new(pipe);
    serde_json::to_writer(&mut pipe, message)?;
    pipe.write_all(b"\n")?;
    pipe.flush()
}

/// The next line, or none at the end. One that is longer than a worker could hold counts as the end.
pub fn next_line(pipe: &mut impl BufRead) -> Option<Vec<u8>> {
    let mut line = Vec::new();
    pipe.take(WORKER_MEMORY_BYTES as u64 / 2).read_until(b'\n', &mut line).ok()?;
    line.ends_with(b"\n").then_some(line)
}

pub fn parse<T: DeserializeOwned>(line: &[u8]) -> Result<T, String> {
    json::parse_within(line, JSON_DEPTH + ENVELOPE_DEPTH)
}
