//! `cellsh mcp`, through a raw client of each generation of the protocol.

mod calls;
pub mod offers;
mod questions;
mod sizing;

use serde_json::{Value, json};

use crate::support::World;

pub const NOTE: &str = "freshdesk_add_private_note";
pub const REPLY: &str = "freshdesk_reply_to_ticket";

pub fn saying(body: &str) -> Value {
    json!({"ticket_id": cellsh::demo::freshdesk::PLAIN_TICKET, "body": body})
}

/// One member of each entry in the journal.
pub fn journal(world: &World, member: &str) -> Vec<Value> {
    let entries = world.run(&["journal", "--json"]).json();
    entries.as_array().unwrap().iter().map(|entry| entry[member].clone()).collect()
}

/// How many requests with this in their path have reached the services.
pub fn requests_for(world: &World, path: &str) -> usize {
    world.services.requests().iter().filter(|request| request.target.contains(path)).count()
}
