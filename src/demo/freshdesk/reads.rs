//! Reading tickets, their threads and their time entries.

use serde_json::{Value, json};

use super::account::{self, COMPANY_NAMES};
use super::desk::Desk;
use super::input::{self, Outcome, invalid};
use super::records::{Contact, Ticket};
use crate::demo::clock::{self, DAY};
use crate::demo::{Answer, Request};

const LISTING_PARAMETERS: [&str; 9] = [
    "requester_id",
    "email",
    "company_id",
    "updated_since",
    "order_by",
    "order_type",
    "include",
    "page",
    "per_page",
];

pub(super) fn list(desk: &Desk, request: &Request) -> Outcome {
    input::allow_parameters(request, &LISTING_PARAMETERS)?;
    let includes = input::includes(request, &["requester", "company", "stats", "description"])?;
    let mut tickets = filtered(desk, request)?;
    let key: fn(&Ticket) -> i64 = match request.parameter("order_by").as_deref() {
        None | Some("created_at") => |ticket| ticket.created_at,
        Some("updated_at") => |ticket| ticket.updated_at,
        Some("due_by") => |ticket| ticket.due_by.unwrap_or(0),
        Some("status") => |ticket| ticket.status as i64,
        Some(_) => {
            return Err(invalid("order_by", "It should be created_at, updated_at, due_by or status"));
        }
    };
    tickets.sort_by_key(|ticket| key(ticket));
    match request.parameter("order_type").as_deref() {
        Some("asc") => {}
        None | Some("desc") => tickets.reverse(),
        Some(_) => return Err(invalid("order_type", "It should be asc or desc")),
    }
    let described = includes.iter().any(|name| name == "description");
    input::page(request, &tickets, |ticket| {
        let row = if described { ticket.described_row() } else { ticket.row() };
        embed(desk, ticket, &includes, row)
    })
}

fn filtered<'a>(desk: &'a Desk, request: &Request) -> Result<Vec<&'a Ticket>, Answer> {
    let requester = input::id_parameter(request, "requester_id")?;
    if requester.is_some_and(|id| desk.contact(id).is_none()) {
        return Err(invalid("requester_id", "No contact has this id"));
    }
    let company = input::id_parameter(request, "company_id")?;
    if company.is_some_and(|id| account::company_index(id).is_none()) {
        return Err(invalid("company_id", "No company has this id"));
    }
    let sender = request
        .parameter("email")
        .map(|email| desk.contact_at(&email).ok_or_else(|| invalid("email", "No contact has this address")))
        .transpose()?;
    let updated_since = request
        .parameter("updated_since")
        .map(|time| {
            clock::parse(&time)
                .ok_or_else(|| invalid("updated_since", "It should be a date and time in ISO 8601"))
        })
        .transpose()?;
    let created_since = (requester.is_none() && updated_since.is_none()).then(|| clock::now() - 30 * DAY);
    let wanted = |ticket: &&Ticket| {
        !ticket.archived
            && created_since.is_none_or(|since| ticket.created_at >= since)
            && updated_since.is_none_or(|since| ticket.updated_at >= since)
            && requester.is_none_or(|id| ticket.requester_id == id)
            && sender.is_none_or(|contact| ticket.requester_id == contact.id)
            && company.is_none_or(|id| ticket.company_id == Some(id))
    };
    Ok(desk.tickets.values().filter(wanted).collect())
}

pub(super) fn ticket(desk: &Desk, request: &Request, ticket: &Ticket) -> Outcome {
    input::allow_parameters(request, &["include"])?;
    let includes = input::includes(request, &["conversations", "requester", "company", "stats"])?;
    Ok(Answer::json(200, &embed(desk, ticket, &includes, desk.ticket_json(ticket))))
}

pub(super) fn thread(desk: &Desk, request: &Request, ticket: &Ticket) -> Outcome {
    input::allow_parameters(request, &["page", "per_page"])?;
    input::page(request, desk.thread(ticket.id), |entry| desk.conversation_json(entry))
}

pub(super) fn time_entries(desk: &Desk, request: &Request, ticket: &Ticket) -> Outcome {
    input::allow_parameters(request, &["page", "per_page"])?;
    input::page(request, &desk.time_entries_of(ticket.id), |entry| (*entry).clone())
}

fn embed(desk: &Desk, ticket: &Ticket, includes: &[String], mut shown: Value) -> Value {
    for name in includes {
        let embedded = match name.as_str() {
            "requester" => json!(desk.contact(ticket.requester_id).map(Contact::summary)),
            "company" => match ticket.company_id.and_then(account::company_index) {
                Some(index) => json!({"id": ticket.company_id, "name": COMPANY_NAMES[index]}),
                None => json!({}),
            },
            "stats" => ticket.stats(desk.thread(ticket.id)),
            // Freshdesk stops at the oldest ten, and doesn't say that there are more.
            "conversations" => {
                desk.thread(ticket.id).iter().take(10).map(|entry| desk.conversation_json(entry)).collect()
            }
            _ => continue,
        };
        shown[name] = embedded;
    }
    shown
}
