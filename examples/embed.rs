//! The cells in a program of your own: `cargo run --example embed`. It needs no account.

use cellsh::{Decision, Host, Operator, Question, State};
use serde_json::json;

/// Stands for your program's way of reaching its user. This one shows the question, and says no.
struct Wary;

impl Operator for Wary {
    fn ask(&self, question: &Question, _is_open: &dyn Fn() -> bool) -> Decision {
        println!("{question}");
        Decision::Deny
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    cellsh::init(); // First of all, to have eval and your own cells.
    let host = Host::builder().demo().operator(Wary).build()?;

    for tool in host.tools() {
        println!("{} takes {}", tool["name"], tool["inputSchema"]);
    }
    println!("{}", host.primer("freshdesk")?);

    let ticket = host.call("freshdesk_get_ticket", json!({"ticket_id": 286}))?.data;
    assert_eq!(ticket["id"], 286);

    // A reply reaches a customer, so the operator is asked.
    let reply = host.call("freshdesk_reply_to_ticket", json!({"ticket_id": 286, "body": "On its way."}));
    assert_eq!(reply.unwrap_err().state, State::Denied);

    // A model gets a conversation: the same tools, eval, and answers that fit it.
    let form = "(length (freshdesk:list-conversations :ticket-id 281))";
    let counted = host.conversation().call("eval", json!({"form": form}));
    assert!(counted.text.ends_with(r#""data":130}"#), "{}", counted.text);
    Ok(())
}
