//! The account's front door: the key, the rate limit and the table of routes.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::desk::Desk;
use super::records::Ticket;
use super::refusal::{Outcome, refuse};
use super::{ACCOUNT_HOST, directory, fields, reads, search, writes};
use crate::demo::{Answer, FRESHDESK_KEY, Request};

pub(super) fn answer(desk: &mut Desk, request: &Request) -> Answer {
    if request.host != ACCOUNT_HOST {
        return desk.files.answer(request);
    }
    if !has_key(request) {
        return refuse(401, "invalid_credentials", "Sign in with a valid API key first.");
    }
    if let Some(id) = request.path().strip_prefix("/helpdesk/attachments/") {
        return desk.files.answer_at_origin(request, id);
    }
    let Some(path) = request.path().strip_prefix("/api/v2/") else {
        return Answer::html(404, "<html><body><h1>No such page</h1></body></html>");
    };
    let answer = match desk.allowance.spend() {
        Ok(()) => route(desk, request, path).unwrap_or_else(|refusal| refusal),
        Err(wait) => Answer::status(429).retry_after(wait),
    };
    answer
        .header("x-ratelimit-total", format!("{}.0", desk.allowance.total))
        .header("x-ratelimit-remaining", format!("{}.0", desk.allowance.remaining()))
        .header("x-ratelimit-used-currentrequest", 1)
}

/// The key is the user name; Freshdesk ignores the password.
fn has_key(request: &Request) -> bool {
    let encoded = request.header("authorization").and_then(|value| value.strip_prefix("Basic "));
    let decoded = encoded.and_then(|encoded| BASE64_STANDARD.decode(encoded).ok());
    decoded.is_some_and(|pair| pair.starts_with(format!("{FRESHDESK_KEY}:").as_bytes()))
}

fn route(desk: &mut Desk, request: &Request, path: &str) -> Outcome {
    let segments: Vec<_> = path.split('/').collect();
    match (request.method.as_str(), segments.as_slice()) {
        ("GET", ["tickets"]) => reads::list(desk, request),
        ("GET", ["tickets", "archived", id]) => reads::ticket(desk, request, archived(desk, id)?),
        ("GET", ["tickets", "archived", id, "conversations"]) => {
            reads::thread(desk, request, archived(desk, id)?)
        }
        ("GET", ["tickets", id]) => reads::ticket(desk, request, live(desk, id)?),
        ("GET", ["tickets", id, "conversations"]) => reads::thread(desk, request, live(desk, id)?),
        ("GET", ["tickets", id, "time_entries"]) => reads::time_entries(desk, request, live(desk, id)?),
        ("GET", ["search", "tickets"]) => search::tickets(desk, request),
        ("GET", ["ticket_fields"]) => Ok(Answer::json(200, &fields::describe())),
        ("GET", ["contacts"]) => directory::contacts(desk, request),
        ("GET", ["contacts", "autocomplete"]) => directory::complete_contact(desk, request),
        ("GET", ["contacts", id]) => directory::contact(desk, number(id)?),
        ("GET", ["companies"]) => directory::companies(request),
        ("GET", ["companies", "autocomplete"]) => directory::complete_company(request),
        ("GET", ["companies", id]) => directory::company(number(id)?),
        ("GET", ["agents", "me"]) => Ok(directory::me()),
        (_, ["agents" | "groups", ..]) => Err(refuse(403, "access_denied", "Only an admin may do this.")),
        ("POST", ["tickets"]) => writes::create(desk, request),
        ("PUT", ["tickets", id]) => match live(desk, id)?.clone() {
            ticket if ticket.is_discarded() => {
                Err(refuse(405, "method_not_allowed", "A deleted or spam ticket can't be changed."))
            }
            ticket => writes::update(ticket, desk, request),
        },
        ("DELETE", ["tickets", id]) => writes::trash(live(desk, id)?.clone(), desk, true),
        ("PUT", ["tickets", id, "restore"]) => writes::trash(live(desk, id)?.clone(), desk, false),
        ("DELETE", ["conversations", id]) => deleted(desk.remove_conversation(number(id)?)),
        ("DELETE", ["time_entries", id]) => {
            let id = number(id)?;
            deleted(desk.time_entries.extract_if(.., |entry| entry["id"] == id).count() > 0)
        }
        ("POST", ["tickets", id, "notes"]) => writes::note(live(desk, id)?.clone(), desk, request),
        ("POST", ["tickets", id, "reply"]) => writes::reply(live(desk, id)?.clone(), desk, request),
        ("POST", ["tickets", id, "time_entries"]) => {
            writes::time_entry(live(desk, id)?.clone(), desk, request)
        }
        (
            method,
            ["tickets"]
            | ["tickets" | "conversations" | "time_entries", _]
            | ["tickets", _, "notes" | "reply" | "conversations" | "time_entries"],
        ) => Err(refuse(405, "method_not_allowed", &format!("{method} is not allowed here."))),
        _ => Err(Answer::status(404)),
    }
}

fn deleted(was_there: bool) -> Outcome {
    if was_there { Ok(Answer::status(204)) } else { Err(Answer::status(404)) }
}

fn number(segment: &str) -> Result<u64, Answer> {
    segment.parse().map_err(|_| Answer::status(404))
}

fn live<'a>(desk: &'a Desk, id: &str) -> Result<&'a Ticket, Answer> {
    desk.tickets().get(&number(id)?).filter(|ticket| !ticket.archived).ok_or(Answer::status(404))
}

fn archived<'a>(desk: &'a Desk, id: &str) -> Result<&'a Ticket, Answer> {
    desk.tickets().get(&number(id)?).filter(|ticket| ticket.archived).ok_or(Answer::status(404))
}
