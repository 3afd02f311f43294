//! Creating and updating tickets, and adding notes, replies and time entries.
//!
//! Each answer shows the write as it was made. Automations and bounces come after it, so only a
//! later read shows them.

use serde_json::{Value, json};

use super::account::WEB_CHAT;
use super::body::{self, Shape};
use super::desk::Desk;
use super::fields::custom_index;
use super::records::{Contact, Conversation, Ticket, addresses, source};
use super::refusal::{Outcome, invalid, refuse, refuse_field};
use super::{CLOSURE_FIELD, ME, html};
use crate::demo::{Answer, Request, clock};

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
    unowned.apply(&body);
    check_closure(&unowned)?;
    let requester = requester(desk, &body)?;
    let mut ticket = Ticket::new(desk.next_ticket_id(), &requester, clock::now());
    ticket.apply(&body);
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
    ticket.apply(&body);
    check_closure(&ticket)?;
    ticket.updated_at = clock::now();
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

fn check_closure(ticket: &Ticket) -> Result<(), Answer> {
    let unfilled = custom_index(CLOSURE_FIELD).is_some_and(|index| ticket.custom[index].is_null());
    if ticket.is_finished() && unfilled {
        let field = format!("custom_fields.{CLOSURE_FIELD}");
        return Err(refuse_field(&field, "missing_field", "It is required to resolve or close a ticket"));
    }
    Ok(())
}

pub(super) fn note(ticket: Ticket, desk: &mut Desk, request: &Request) -> Outcome {
    let members = [
        ("body", Shape::Text),
        ("private", Shape::Boolean),
        ("incoming", Shape::Boolean),
        ("user_id", Shape::Id),
        ("notify_emails", Shape::Addresses),
    ];
    let body = body::read(request, &members, &["body"])?;
    let note = Conversation {
        source: source::NOTE,
        private: body["private"] != false,
        incoming: body["incoming"] == true,
        to_emails: addresses(&body["notify_emails"]),
        ..conversation(&ticket, &body)
    };
    Ok(Answer::json(201, &post(desk, ticket, note)))
}

pub(super) fn reply(ticket: Ticket, desk: &mut Desk, request: &Request) -> Outcome {
    let reply = if ticket.source == WEB_CHAT {
        let members = [("structured_body", Shape::StructuredBody), ("user_id", Shape::Id)];
        let body = body::read(request, &members, &["structured_body"])?;
        Conversation {
            source: source::CHAT_FROM_AGENT,
            body: html::from_text(&body::chat_text(&body["structured_body"]).unwrap_or_default()),
            ..conversation(&ticket, &body)
        }
    } else {
        let members = [
            ("body", Shape::Text),
            ("user_id", Shape::Id),
            ("cc_emails", Shape::Addresses),
            ("bcc_emails", Shape::Addresses),
        ];
        let body = body::read(request, &members, &["body"])?;
        Conversation {
            source: source::REPLY,
            to_emails: desk
                .contact(ticket.requester_id)
                .iter()
                .map(|contact| contact.email.clone())
                .collect(),
            cc_emails: body.get("cc_emails").map_or_else(|| ticket.cc_emails.clone(), addresses),
            bcc_emails: addresses(&body["bcc_emails"]),
            ..conversation(&ticket, &body)
        }
    };
    let mut shown = post(desk, ticket, reply);
    if let Some(members) = shown.as_object_mut() {
        members.retain(|name, _| {
            !matches!(name.as_str(), "private" | "incoming" | "source" | "delivery_details")
        });
    }
    Ok(Answer::json(201, &shown))
}

fn conversation(ticket: &Ticket, body: &Value) -> Conversation {
    Conversation {
        ticket_id: ticket.id,
        body: html::stored(body["body"].as_str().unwrap_or_default()),
        user_id: body["user_id"].as_u64().unwrap_or(ME),
        created_at: clock::now(),
        ..Conversation::default()
    }
}

fn post(desk: &mut Desk, ticket: Ticket, mut conversation: Conversation) -> Value {
    let mut shown = desk.conversation_json(&conversation);
    let automation = &desk.conversation_automation;
    conversation.private = automation["private"].as_bool().unwrap_or(conversation.private);
    conversation.body = automation["body"].as_str().map_or(conversation.body, html::stored);
    desk.save(ticket);
    shown["id"] = desk.add_conversation(conversation).into();
    shown
}

pub(super) fn time_entry(ticket: Ticket, desk: &mut Desk, request: &Request) -> Outcome {
    let members = [
        ("time_spent", Shape::TimeSpent),
        ("note", Shape::AnyText),
        ("billable", Shape::Boolean),
        ("agent_id", Shape::Agent),
        ("timer_running", Shape::Boolean),
        ("executed_at", Shape::Time),
    ];
    let body = body::read(request, &members, &[])?;
    let now = clock::stamp(clock::now());
    let executed_at = body["executed_at"].as_str().and_then(clock::parse).map(clock::stamp);
    let entry = json!({
        "billable": body["billable"] != false,
        "note": body["note"],
        "id": desk.next_id(),
        // A timer starts unless the request says not to, so a client can't leave this to chance.
        "timer_running": body["timer_running"] != false,
        "agent_id": body["agent_id"].as_u64().unwrap_or(ME),
        "ticket_id": ticket.id,
        "company_id": ticket.company_id,
        "time_spent": body::time_spent(body["time_spent"].as_str().unwrap_or("00:00")),
        "executed_at": executed_at.as_ref().unwrap_or(&now),
        "start_time": now,
        "created_at": now,
        "updated_at": now,
    });
    let answer = Answer::json(201, &entry);
    desk.time_entries.push(entry);
    Ok(answer)
}
