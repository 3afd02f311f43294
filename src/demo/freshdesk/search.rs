//! `/search/tickets`: which fields can be searched, with what values, and what then matches.

use serde_json::{Value, json};

use super::account::{self, PRIORITIES, TYPES};
use super::desk::Desk;
use super::fields::{CUSTOM, Kind, custom_index};
use super::parameters;
use super::query::{self, Clause, Relation};
use super::records::Ticket;
use super::refusal::{Outcome, invalid, refuse_field, refuse_missing};
use crate::demo::clock::{self, DAY};
use crate::demo::{Answer, Request};

const PAGE_SIZE: usize = 30;
const LAST_PAGE: usize = 10;

type Test = Box<dyn Fn(&Ticket) -> bool>;

pub(super) fn tickets(desk: &mut Desk, request: &Request) -> Outcome {
    parameters::allow(request, &["query", "page"])?;
    let page = parameters::count(request, "page", 1, LAST_PAGE)?;
    let text = request.parameter("query").ok_or_else(|| refuse_missing("query"))?;
    let query = query::parse(&text).map_err(|message| invalid("query", message))?.try_map(test_for)?;
    desk.catch_up_index();
    let found: Vec<_> = desk.indexed().filter(|ticket| query.holds(&|test| test(ticket))).collect();
    let results = found.iter().skip((page - 1) * PAGE_SIZE).take(PAGE_SIZE);
    let results: Value = results.map(|ticket| ticket.described_row()).collect();
    Ok(Answer::json(200, &json!({"results": results, "total": found.len()})))
}

fn test_for(clause: Clause) -> Result<Test, Answer> {
    let code = clause.literal.as_u64();
    match clause.field.as_str() {
        "status" if !code.is_some_and(account::is_status) => Err(clause.wanted("one of 2,3,4,5,6,7")),
        "priority" if !code.is_some_and(|code| account::is_among(&PRIORITIES, code)) => {
            Err(clause.wanted("one of 1,2,3,4"))
        }
        "status" => clause.number(|ticket| Some(ticket.status as i64)),
        "priority" => clause.number(|ticket| Some(ticket.priority as i64)),
        "agent_id" => clause.number(|ticket| ticket.responder_id.map(|id| id as i64)),
        "group_id" => clause.number(|ticket| ticket.group_id.map(|id| id as i64)),
        "created_at" => clause.date(|ticket| Some(ticket.created_at)),
        "updated_at" => clause.date(|ticket| Some(ticket.updated_at)),
        "due_by" => clause.date(|ticket| ticket.due_by),
        "fr_due_by" => clause.date(|ticket| ticket.fr_due_by),
        "tag" => clause.text(|ticket| ticket.tags.iter().map(String::as_str).collect()),
        "type" => clause.among(&TYPES)?.text(|ticket| ticket.kind.as_deref().into_iter().collect()),
        "custom_string" => clause.text(custom_strings),
        _ => custom_test(&clause),
    }
}

fn custom_test(clause: &Clause) -> Result<Test, Answer> {
    let unknown = || refuse_field(&clause.field, "invalid_field", "This field cannot be searched");
    let index = custom_index(&clause.field).ok_or_else(unknown)?;
    let text =
        |clause: &Clause| clause.text(move |ticket| ticket.custom[index].as_str().into_iter().collect());
    match CUSTOM[index].2 {
        Kind::Text => text(clause),
        Kind::NewerText => clause.text(|_| Vec::new()),
        Kind::Dropdown(choices) => text(clause.among(choices)?),
        Kind::Number => clause.number(move |ticket| ticket.custom[index].as_i64()),
        Kind::Checkbox => match (clause.relation, clause.literal.as_bool()) {
            (Relation::Is, Some(wanted)) => {
                Ok(Box::new(move |ticket| (ticket.custom[index] == true) == wanted))
            }
            _ => Err(clause.wanted("true or false")),
        },
        Kind::Nested(_) => Err(unknown()),
    }
}

/// `custom_string` names no field, so it looks in every text field.
fn custom_strings(ticket: &Ticket) -> Vec<&str> {
    let values = CUSTOM.iter().zip(&ticket.custom);
    let texts = values.filter(|((.., kind), _)| matches!(kind, Kind::Text | Kind::NewerText));
    texts.filter_map(|(_, value)| value.as_str()).collect()
}

impl Clause {
    fn wanted(&self, what: &str) -> Answer {
        invalid(&self.field, &format!("It should be {what}"))
    }

    fn among(&self, choices: &[&str]) -> Result<&Clause, Answer> {
        match self.literal.as_str() {
            Some(text) if !choices.contains(&text) => {
                Err(self.wanted(&format!("one of {}", choices.join(","))))
            }
            _ => Ok(self),
        }
    }

    fn text(&self, read: impl Fn(&Ticket) -> Vec<&str> + 'static) -> Result<Test, Answer> {
        match (self.relation, self.literal.clone()) {
            (Relation::Is, Value::Null) => Ok(Box::new(move |ticket| read(ticket).is_empty())),
            (Relation::Is, Value::String(wanted)) => {
                Ok(Box::new(move |ticket| read(ticket).iter().any(|text| text.eq_ignore_ascii_case(&wanted))))
            }
            _ => Err(self.wanted("a string in single quotes, after a plain colon")),
        }
    }

    fn number(&self, read: impl Fn(&Ticket) -> Option<i64> + 'static) -> Result<Test, Answer> {
        self.ordered(self.literal.as_i64(), "an integer", read)
    }

    fn date(&self, read: fn(&Ticket) -> Option<i64>) -> Result<Test, Answer> {
        let day = |time: i64| time.div_euclid(DAY);
        let bound = self.literal.as_str().and_then(clock::parse_day).map(day);
        self.ordered(bound, "a date in the form 'yyyy-mm-dd'", move |ticket| read(ticket).map(day))
    }

    fn ordered(
        &self,
        bound: Option<i64>,
        what: &str,
        read: impl Fn(&Ticket) -> Option<i64> + 'static,
    ) -> Result<Test, Answer> {
        let relation = self.relation;
        if self.literal.is_null() && relation == Relation::Is {
            return Ok(Box::new(move |ticket| read(ticket).is_none()));
        }
        let bound = bound.ok_or_else(|| self.wanted(what))?;
        Ok(Box::new(move |ticket| {
            read(ticket).is_some_and(|value| match relation {
                Relation::Is => value == bound,
                Relation::AtLeast => value >= bound,
                Relation::AtMost => value <= bound,
            })
        }))
    }
}
