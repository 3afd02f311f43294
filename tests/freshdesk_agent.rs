//! The freshdesk-agent cell: its six tools against the demo helpdesk, and its check of a model's answers.

mod answers;
mod command;
mod filters;
mod halves;
mod mail;
mod offers;
mod properties;
mod tickets;

use serde_json::{Value, json};

use crate::support::{World, rows};

/// The number of a ticket that doesn't exist.
const INVENTED: &str = "90210";

/// Calls the cell's verbs in one process, and gives each one's data, or its failure.
fn results(world: &World, calls: &[impl AsRef<str>]) -> Vec<Value> {
    let forms: Vec<String> =
        calls.iter().map(|call| format!("(freshdesk-agent:{})", call.as_ref())).collect();
    let answers = world.answers(&[], &forms);
    answers
        .into_iter()
        .map(|mut answer| if answer["success"] == true { answer["data"].take() } else { answer })
        .collect()
}

fn ids(tickets: &Value) -> Vec<u64> {
    rows(tickets).iter().map(|row| row["id"].as_u64().unwrap()).collect()
}

fn sorted_ids(rows: &Value) -> Vec<u64> {
    let mut ids = ids(rows);
    ids.sort_unstable();
    ids
}

/// The tickets that aren't archived and that `keep` takes, as the helpdesk itself has them.
fn truth(world: &World, keep: impl Fn(&Value) -> bool) -> Vec<u64> {
    let kept = ids(&world.live_tickets().into_iter().filter(keep).collect());
    assert!(!kept.is_empty(), "the case would prove nothing");
    kept
}

fn has_tag(ticket: &Value, tag: &str) -> bool {
    ticket["tags"].as_array().unwrap().contains(&json!(tag))
}
