//! Calls of the freshdesk cell, and what the demo helpdesk has to show for them.

use cellsh::demo::Request;
use cellsh::demo::freshdesk::{ARCHIVED_TICKET, PLAIN_TICKET};
use serde_json::{Value, json};

use super::World;

pub const NOTE: &str = "freshdesk_add_private_note";
pub const REPLY: &str = "freshdesk_reply_to_ticket";

/// The arguments of a tool that takes only a ticket.
pub fn ticket(id: u64) -> Value {
    json!({"ticket_id": id})
}

/// The arguments of a note or a reply on the plain ticket.
pub fn saying(body: &str) -> Value {
    json!({"ticket_id": PLAIN_TICKET, "body": body})
}

impl World {
    /// The plain ticket's thread, which starts empty.
    pub fn plain_thread(&self) -> Vec<Value> {
        self.services.freshdesk().conversations(PLAIN_TICKET)
    }

    /// The tickets that a listing or a search can find.
    pub fn live_tickets(&self) -> Vec<Value> {
        let mut tickets = self.services.freshdesk().tickets();
        tickets.retain(|ticket| ticket["id"] != ARCHIVED_TICKET);
        tickets
    }

    /// The requests that reached Freshdesk and could change something.
    pub fn freshdesk_writes(&self) -> Vec<Request> {
        let is_write = |request: &Request| request.method != "GET" && request.host.ends_with("freshdesk.com");
        self.services.requests().into_iter().filter(is_write).collect()
    }
}
