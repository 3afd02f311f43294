//! A write stays in doubt until its caller has been told of it.

use std::io::{BufRead, BufReader, Read, Write};

use cellsh::demo::{Fault, Rule};
use serde_json::json;

use super::note;
use crate::support::{Mcp, NEW, NOTE, Output, World, saying, wait_until};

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

#[test]
fn an_answer_that_leaves_tells_of_no_write_whose_own_answer_still_waits_behind_it() {
    let world = World::new();
    let mut server = world.command(&["mcp"]).spawn().unwrap();
    let mut eval = |id: u64, form: &str| {
        let params = json!({"name": "eval", "arguments": {"form": form}});
        writeln!(
            server.stdin.as_mut().unwrap(),
            "{}",
            Mcp::message(NEW, &json!({}), id, "tools/call", params)
        )
        .unwrap();
    };
    // Each of these answers is more than a pipe holds.
    for id in [1, 2] {
        eval(id, &format!(r"(freshdesk:get-ticket 10{id}) (make-string 30000 #\€)"));
        wait_until("the eval runs", || world.requests_for(&format!("/tickets/10{id}")) > 0);
    }
    eval(3, r#"(freshdesk:add-private-note 286 "x")"#);
    wait_until("the note is made", || world.run(&["journal"]).stdout.contains("succeeded"));

    let mut output = BufReader::new(server.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    output.read_exact(&mut [0]).unwrap();
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(note(&world, "x, reworded")["state"], "needs_approval");
}
