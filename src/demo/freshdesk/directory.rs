//! Reading contacts, companies and the agent who holds the key.

use serde_json::{Value, json};

use super::ME;
use super::account::{self, AGENTS, COMPANY_DOMAINS, COMPANY_NAMES, FIRST_COMPANY, FOUNDED};
use super::desk::Desk;
use super::parameters;
use super::refusal::{Outcome, refuse_missing};
use crate::demo::{Answer, Request};

pub(super) fn contacts(desk: &Desk, request: &Request) -> Outcome {
    parameters::allow(request, &["email", "company_id", "page", "per_page"])?;
    let email = request.parameter("email").map(|email| email.to_lowercase());
    let company = parameters::id(request, "company_id")?;
    let wanted = desk.contacts.iter().filter(|contact| {
        email.as_ref().is_none_or(|email| contact.email == *email)
            && company.is_none_or(|id| contact.company_id == Some(id))
    });
    parameters::page(request, &wanted.collect::<Vec<_>>(), |contact| contact.json())
}

pub(super) fn contact(desk: &Desk, id: u64) -> Outcome {
    let contact = desk.contact(id).ok_or(Answer::status(404))?;
    Ok(Answer::json(200, &contact.json()))
}

pub(super) fn complete_contact(desk: &Desk, request: &Request) -> Outcome {
    let term = term(request, "term")?;
    let found = desk.contacts.iter().filter(|contact| completes(&term, &contact.name));
    Ok(Answer::json(200, &found.map(|contact| json!({"id": contact.id, "name": contact.name})).collect()))
}

pub(super) fn companies(request: &Request) -> Outcome {
    parameters::allow(request, &["page", "per_page"])?;
    let indexes: Vec<_> = (0..COMPANY_NAMES.len()).collect();
    parameters::page(request, &indexes, |index| company_json(*index))
}

pub(super) fn company(id: u64) -> Outcome {
    let index = account::company_index(id).ok_or(Answer::status(404))?;
    Ok(Answer::json(200, &company_json(index)))
}

pub(super) fn complete_company(request: &Request) -> Outcome {
    let term = term(request, "name")?;
    let found = (FIRST_COMPANY..).zip(COMPANY_NAMES).filter(|(_, name)| completes(&term, name));
    let found: Value = found.map(|(id, name)| json!({"id": id, "name": name})).collect();
    Ok(Answer::json(200, &json!({"companies": found})))
}

pub(super) fn me() -> Answer {
    let agent = json!({
        "id": ME,
        "available": true,
        "occasional": false,
        "ticket_scope": 1,
        "type": "support_agent",
        "signature": null,
        "contact": {
            "active": true,
            "name": AGENTS[0].0,
            "email": "dana@acme.example",
            "language": "en",
            "time_zone": "Madrid",
        },
        "created_at": FOUNDED,
        "updated_at": FOUNDED,
    });
    Answer::json(200, &agent)
}

fn company_json(index: usize) -> Value {
    json!({
        "id": FIRST_COMPANY + index as u64,
        "name": COMPANY_NAMES[index],
        "description": null,
        "note": null,
        "domains": [COMPANY_DOMAINS[index]],
        "custom_fields": {},
        "created_at": FOUNDED,
        "updated_at": FOUNDED,
    })
}

fn term(request: &Request, name: &str) -> Result<String, Answer> {
    parameters::allow(request, &[name])?;
    let term = request.parameter(name).map(|term| term.trim().to_lowercase());
    term.filter(|term| !term.is_empty()).ok_or_else(|| refuse_missing(name))
}

/// Autocomplete matches from the start of a word, never from its middle.
fn completes(term: &str, name: &str) -> bool {
    format!(" {}", name.to_lowercase()).contains(&format!(" {term}"))
}
