//! A write stays in doubt until its caller has been told of it.

use cellsh::demo::{Fault, Rule};
use serde_json::json;

use super::note;
use crate::support::{NOTE, Output, World, saying, wait_until};

/// Runs cellsh with a stdout that nobody reads, from before it starts.
fn run_unheard(world: &World, arguments: &[&str]) {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Output::of(world.command(arguments).stdout(writer));
}

#[test]
fn a_success_that_its_caller_never_heard_of_still_guards_against_other_words() {
    let world = World::new();
    run_unheard(&world, &["call", NOTE, &saying("x").to_string()]);
    assert_eq!(note(&world, "x, reworded")["state"], "needs_approval");
    assert_eq!(note(&world, "x")["reconciled"], true);
    assert_eq!(note(&world, "another matter")["success"], true);
}

#[test]
fn an_eval_whose_value_nobody_took_has_told_of_no_write() {
    let world = World::new();
    run_unheard(&world, &["eval", r#"(freshdesk:add-private-note 286 "x")"#]);
    assert_eq!(note(&world, "x, reworded")["state"], "needs_approval");
}

#[test]
fn another_answer_doesnt_count_as_telling_of_the_writes_of_an_eval_that_still_runs() {
    let world = World::new();
    world.services.inject(Rule::new(Fault::Hang).path("/tickets/287"));
    let mut mcp = world.mcp(&[]);
    mcp.start_call(
        "eval",
        json!({"form": r#"(freshdesk:add-private-note 286 "x") (freshdesk:get-ticket 287)"#}),
    );
    wait_until("the eval has gone on", || world.requests_for("/tickets/287") > 0);
    assert_eq!(mcp.call(NOTE, json!({"ticket_id": 285, "body": "y"}))["success"], true);
    // The last answer is recorded as told before this one is written.
    mcp.tools();
    mcp.kill();
    assert_eq!(note(&world, "x, reworded")["state"], "needs_approval");
    assert_eq!(world.call(NOTE, json!({"ticket_id": 285, "body": "another matter"}))["success"], true);
}
