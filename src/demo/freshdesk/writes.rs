//! Creating and updating tickets.
//!
//! Each answer shows the write as it was made. Automations come after it, so only a later read shows them.

use serde_json::{Value, json};

use super::CLOSURE_FIELD;
use super::account::{self, PENDING};
use super::body::{self, Shape};
use super::desk::Desk;
use super::fields::{NESTED, custom_index};
use super::records::{Contact, Ticket};
use super::refusal::{Outcome, invalid, refuse, refuse_field};
use crate::demo::clock::{self, HOUR};
use crate::demo::{Answer, Request};

const TICKET_MEMBERS: [(&str, Shape); 14] = [
    ("subject", Shape::Line),
    ("description", Shape::Text),
    ("status", Shape::Status),
    ("priority", Shape::Priority),
    ("source", Shape::Source),
    ("type", Shape::Type),
    ("requester_id", Shape::Id),
    ("responder_id", Shape::Agent),
    ("group_id", Shape::Group),
    ("company_id", Shape::Company),
    ("tags", Shape::Lines),
    ("due_by", Shape::Time),
    ("fr_due_by", Shape::Time),
    ("custom_fields", Shape::CustomFields),
];

pub(super) fn create(desk: &mut Desk, request: &Request) -> Outcome {
    let only_at_creation =
        [("email", Shape::Address), ("name", Shape::Line), ("cc_emails", Shape::Addresses)];
    let members = [&TICKET_MEMBERS[..], &only_at_creation].concat();
    let body = body::read(request, &members, &["subject", "description", "status", "priority"])?;
    let mut unowned = Ticket::default();
    apply(&mut unowned, &body)?;
    let requester = requester(desk, &body)?;
    let mut ticket = Ticket::new(desk.next_ticket_id(), &requester, clock::now());
    apply(&mut ticket, &body)?;
    let answer = Answer::json(201, &desk.ticket_json(&ticket));
    desk.save(ticket);
    Ok(answer)
}

/// An address that the account hasn't seen becomes a contact.
fn requester(desk: &mut Desk, body: &Value) -> Result<Contact, Answer> {
    if let Some(id) = body["requester_id"].as_u64() {
        return desk.contact(id).cloned().ok_or_else(|| invalid("requester_id", "No contact has this id"));
    }
    let Some(email) = body["email"].as_str() else {
        return Err(refuse_field(
            "requester_id",
            "missing_field",
            "Either requester_id or email is required",
        ));
    };
    let name = body["name"].as_str().or(email.split('@').next()).unwrap_or(email);
    let known = desk.contact_at(email).cloned();
    Ok(known.unwrap_or_else(|| desk.add_contact(name, email, clock::now())))
}

pub(super) fn update(mut ticket: Ticket, desk: &mut Desk, request: &Request) -> Outcome {
    let body = body::read(request, &TICKET_MEMBERS, &[])?;
    if body == json!({}) {
        return Err(refuse(400, "missing_params", "The body names nothing to change"));
    }
    if body.get("requester_id").is_some() {
        requester(desk, &body)?;
    }
    let old = ticket.clone();
    apply(&mut ticket, &body)?;
    if ticket.priority != old.priority && ticket.due_by.is_some() && body.get("due_by").is_none() {
        ticket.due_by = Some(ticket.created_at + account::hours_for(ticket.priority) * HOUR);
    }
    if ticket != old {
        ticket.updated_at = clock::now();
    }
    let answer = Answer::json(200, &desk.ticket_json(&ticket));
    if !desk.ignores_updates {
        desk.save(ticket);
    }
    Ok(answer)
}

/// Puts a ticket in the trash, or takes it out.
pub(super) fn trash(ticket: Ticket, desk: &mut Desk, deleted: bool) -> Outcome {
    if ticket.deleted == deleted {
        return Err(Answer::status(if deleted { 405 } else { 404 }));
    }
    desk.save(Ticket { deleted, updated_at: clock::now(), ..ticket });
    Ok(Answer::status(204))
}

fn apply(ticket: &mut Ticket, body: &Value) -> Result<(), Answer> {
    if body.get("company_id").is_some() {
        return Err(refuse_field(
            "company_id",
            "inaccessible_field",
            "It needs the Multiple Companies feature",
        ));
    }
    ticket.apply(body);
    if let Some(group) = body["group_id"].as_u64() {
        ticket.responder_id.take_if(|agent| !account::is_in_group(*agent, group));
    }
    for (name, due) in [("due_by", ticket.due_by), ("fr_due_by", ticket.fr_due_by)] {
        if body.get(name).is_some()
            && (due < Some(ticket.created_at) || ticket.is_finished() || ticket.status == PENDING)
        {
            return Err(invalid(
                name,
                "It should be after the ticket's creation, and its timer should be running",
            ));
        }
    }
    let path = Vec::from_iter(ticket.custom[ticket.custom.len() - 3..].iter().map(Value::as_str));
    let is_under = |known: &[&str; 3]| {
        path.iter().zip(known).all(|(level, known)| level.is_none_or(|level| level == *known))
    };
    if body.get("custom_fields").is_some()
        && !(NESTED.iter().any(is_under) && path.is_sorted_by_key(Option::is_none))
    {
        return Err(invalid(
            "custom_fields.cf_category",
            "Each level should be a choice under the one above it",
        ));
    }
    let unfilled = custom_index(CLOSURE_FIELD).is_some_and(|index| ticket.custom[index].is_null());
    if ticket.is_finished() && unfilled {
        let field = format!("custom_fields.{CLOSURE_FIELD}");
        return Err(refuse_field(&field, "missing_field", "It is required to resolve or close a ticket"));
    }
    Ok(())
}
