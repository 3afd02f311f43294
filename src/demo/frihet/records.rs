//! Changing clients and expenses, which have none of an invoice's rules.

use serde_json::{Value, json};

use super::books::{Books, merge, today};
use super::outcome::{Outcome, record};

pub(super) fn create_client(books: &mut Books, arguments: &Value) -> Outcome {
    let client = books.clients.add(arguments);
    client["stage"] = "active".into();
    record("Client created", client.clone())
}

pub(super) fn update_client(books: &mut Books, arguments: &Value) -> Outcome {
    record("Client updated", books.clients.change(&arguments["id"], arguments)?.clone())
}

pub(super) fn create_expense(books: &mut Books, arguments: &Value) -> Outcome {
    let mut expense = json!({"date": today(), "taxDeductible": true});
    merge(&mut expense, arguments);
    record("Expense created", books.expenses.add(&expense).clone())
}

pub(super) fn delete_expense(books: &mut Books, arguments: &Value) -> Outcome {
    books.expenses.remove(&arguments["id"])?;
    record("Expense deleted", json!({"success": true, "id": arguments["id"]}))
}
