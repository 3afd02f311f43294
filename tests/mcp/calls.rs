//! Calls side by side, their progress, and what becomes of one whose client stops waiting.

use cellsh::demo::{Fault, Rule};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::{GREET, NEW, NOTE, OLD, World, assert_has, consent, saying, wait_until};

#[test]
fn eight_slow_reads_are_at_the_service_at_once() {
    let world = World::new();
    world.services.inject(Rule::new(Fault::Hang).path("/tickets/").times(8));
    world.configure(|config| config["freshdesk"]["timeout"] = 600.into());
    let mut mcp = world.mcp(&[]);
    let calls: Vec<u64> =
        (11..19).map(|id| mcp.start_call("freshdesk_get_ticket", json!({"ticket_id": id}))).collect();
    wait_until("all eight have arrived", || world.requests_for("/tickets/") == 8);
    // They hold all of the cell's engines, so the next is answered only if cancelling frees one.
    calls.into_iter().for_each(|id| mcp.cancel(id));
    assert_eq!(mcp.call("freshdesk_get_ticket", json!({"ticket_id": 1}))["data"]["id"], 1);
    assert!(mcp.unread.is_empty(), "{:?}", mcp.unread);
}

#[test]
fn a_call_that_only_computes_holds_up_neither_another_nor_its_own_cancelling() {
    let world = World::new();
    let mut mcp = world.mcp(&[]);
    let endless = mcp.start_call("eval", json!({"form": "(freshdesk:get-ticket 2) (let loop () (loop))"}));
    wait_until("the form is running", || world.requests_for("/tickets/2") == 1);
    assert_eq!(mcp.call("freshdesk_get_ticket", json!({"ticket_id": 1}))["data"]["id"], 1);
    mcp.cancel(endless);
    assert_eq!(mcp.eval("(+ 1 2)")["data"], 3);
    assert!(!mcp.has_answered(endless));
}

#[test]
fn a_flood_of_calls_waits_for_threads_and_is_all_answered() {
    let world = World::new();
    world.add_cell("greet", GREET);
    let mut mcp = world.asking_mcp(&[], OLD);
    world.configure(|config| config["permissions"] = json!({"greet_hello": "ask"}));
    let flood: Vec<u64> = (0..600).map(|_| mcp.start_call("greet_hello", json!({"name": "Ada"}))).collect();
    let is_question = |message: &Value| message["method"] == "elicitation/create";
    let open: Vec<Value> = (0..256).map(|_| mcp.wait_for(is_question)).collect();
    // This needs a thread too.
    assert!(!mcp.tools().is_empty() && !mcp.unread.iter().any(is_question));
    open.iter().for_each(|question| mcp.respond(question, consent(true)));
    for _ in open.len()..flood.len() {
        let question = mcp.wait_for(is_question);
        mcp.respond(&question, consent(true));
    }
    assert!(flood.into_iter().all(|id| mcp.answer(id)["data"] == "Hello, Ada"));
}

#[test]
fn progress_comes_to_those_who_ask_for_it() {
    let world = World::new();
    for version in [OLD, NEW] {
        let mut mcp = world.mcp_with(&[], version, json!({}));
        let mut call =
            json!({"name": "freshdesk_list_tickets", "arguments": {"updated_since": "2020-01-01"}});
        mcp.request("tools/call", call.clone());
        assert!(mcp.unread.is_empty());
        call["_meta"] = json!({"progressToken": "pages"});
        mcp.request("tools/call", call);
        let news: Vec<&Value> = mcp.unread.iter().map(|message| &message["params"]).collect();
        assert!(news.len() > 1 && news.iter().all(|news| news["progressToken"] == "pages"), "{news:?}");
        assert!(news.is_sorted_by(|a, b| a["progress"].as_f64() < b["progress"].as_f64()));
        assert_has(&news[1]["message"], &["reading page"]);
    }
}

#[test]
fn a_cancelled_eval_stops_and_keeps_its_definitions() {
    let world = World::new();
    let mut mcp = world.mcp(&[]);
    let form = "(define kept 7) (freshdesk:get-ticket 1) (let loop () (loop))";
    let id = mcp.start_call("eval", json!({"form": form}));
    wait_until("it is under way", || world.requests_for("/tickets/1") == 1);
    mcp.cancel(id);
    assert_eq!(mcp.eval("kept")["data"], 7);
}

#[test]
fn a_write_whose_client_stops_waiting_is_unclear_and_is_not_made_twice() {
    for way in ["cancel", "leave", "terminate"] {
        let world = World::new();
        world.services.inject(Rule::new(Fault::StoreThenHang).method("POST"));
        let mut mcp = world.mcp(&[]);
        let id = mcp.start_call(NOTE, saying("Called them"));
        wait_until("the note is stored", || world.plain_thread().len() == 1);
        match way {
            "cancel" => mcp.cancel(id),
            "leave" => assert_eq!(mcp.leave(), Some(0)),
            _ => kill_process(Pid::from_child(&mcp.child), Signal::TERM).unwrap(),
        }
        wait_until("the outcome is recorded", || world.journal("outcome") != ["in_flight"]);
        assert_eq!(world.journal("outcome"), ["unknown"], "{way}");
        let mut next = if way == "cancel" { mcp } else { world.mcp(&[]) };
        assert_eq!(next.call(NOTE, saying("I called them"))["state"], "needs_approval");
        assert_eq!(next.call(NOTE, saying("Called them"))["reconciled"], true);
        assert_eq!(world.freshdesk_writes().len(), 1);
    }
}

#[test]
fn a_success_that_the_client_never_heard_of_stays_in_doubt() {
    let world = World::new();
    world.services.inject(Rule::new(Fault::Hang).path("/contacts/"));
    let mut mcp = world.mcp(&[]);
    let form = r#"(freshdesk:add-private-note :ticket-id 286 :body "Called them") (freshdesk:get-contact 1)"#;
    let id = mcp.start_call("eval", json!({"form": form}));
    wait_until("the eval is past its write", || world.requests_for("/contacts/") == 1);
    mcp.cancel(id);
    assert_eq!(mcp.eval("1")["data"], 1);
    assert_eq!(mcp.call(NOTE, saying("I called them"))["state"], "needs_approval");
    assert_eq!(mcp.call(NOTE, saying("Called them"))["reconciled"], true);
    // That answer did arrive, so other processes may now write to the ticket unasked.
    assert_eq!(mcp.leave(), Some(0));
    assert_eq!(world.call(NOTE, saying("Something new"))["success"], true);
    assert_eq!(world.freshdesk_writes().len(), 2);
}
