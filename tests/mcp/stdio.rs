//! The transport: stdout holds protocol alone, and bad input ends nothing.

use cellsh::demo::{Fault, Rule};
use serde_json::json;

use crate::support::{GREET, Mcp, OLD, World, answer_of, assert_has, family, kill, wait_until};

#[test]
fn every_failure_is_an_error_and_stdout_is_protocol_alone() {
    let world = World::new();
    world.add_cell("greet", &format!("(displayln \"loading\"){GREET}"));
    let mut mcp = world.mcp(&[]);
    assert_eq!(mcp.call("freshdesk_get_ticket", json!({"ticket_id": 1}))["data"]["id"], 1);
    for (tool, arguments, state) in [
        ("freshdesk_get_ticket", json!({"ticket_id": "one"}), "invalid_arguments"),
        ("freshdesk_get_ticket", json!({"ticket_id": 999_999}), "rejected"),
        ("freshdesk_reply_to_ticket", json!({"ticket_id": 1, "body": "Hi"}), "needs_approval"),
        ("eval", json!({}), "invalid_arguments"),
        ("eval", json!({"form": "1", "session": "x"}), "invalid_arguments"),
        ("eval", json!({"form": "(car '())"}), "failed"),
        ("eval", json!({"form": "(define kept 7) (make-vector 10000000000)"}), "failed"),
        ("help", json!({"topic": "nothing"}), "invalid_arguments"),
    ] {
        assert_eq!(mcp.call(tool, arguments)["state"], state, "{tool}");
    }
    assert_eq!(mcp.eval(r#"(display "aside") kept"#)["printed"], "aside");
    assert_eq!(mcp.eval("kept")["data"], 7);
    assert_eq!(mcp.call("greet_hello", json!({"name": "Ada"}))["data"], "Hello, Ada");
    assert_eq!(answer_of(&mcp.request("tools/call", json!({"name": "help"})))["success"], true);
    assert_eq!(mcp.leave(), Some(0));
    assert_has(&world.mcp_log(), &["greeting now"]);
}

#[test]
fn a_line_that_cant_be_taken_is_answered_and_the_next_is_served() {
    let world = World::new();
    let mut mcp = world.mcp(&[]);
    mcp.write("not json");
    assert_eq!(mcp.wait_for(|_| true)["error"]["code"], -32700);
    mcp.write(r#"["2.0", "tools/call", 99, {"name": "help"}]"#);
    assert_eq!(mcp.wait_for(|_| true)["error"]["code"], -32700);
    mcp.write(r#"{"jsonrpc": "2.0", "id": 100, "method": "tools/call", "params": [null, "help"]}"#);
    assert_eq!(mcp.response(100)["error"]["code"], -32600);
    let call = |id: u64, form: String| {
        format!(
            r#"{{"method":"tools/call","params":{{"name":"freshdesk_get_ticket","arguments":{{"ticket_id":{form}}}}},"jsonrpc":"2.0","id":{id}}}"#
        )
    };
    mcp.write(call(101, format!("{}{}", "[".repeat(5000), "]".repeat(5000))));
    assert_has(&mcp.response(101)["error"]["message"], &["nested more than 128"]);
    mcp.write(call(102, format!("{:?}", "x".repeat(9 << 20))));
    assert_has(&mcp.response(102)["error"]["message"], &["limit of 8 MiB"]);
    mcp.write(call(103, format!("{:?}", "x".repeat(2 << 20))));
    assert_has(&mcp.answer(103)["error"], &["limit of 1 MiB"]);
    mcp.write(format!("\r\n\u{feff}{}\r", call(104, "2".into())));
    assert_eq!(mcp.answer(104)["data"]["id"], 2);
}

#[test]
fn requests_that_come_with_the_end_of_input_are_answered() {
    let world = World::new();
    let mut mcp = world.mcp(&[]);
    let id = mcp.start_call("help", json!({"topic": "freshdesk"}));
    assert_eq!(mcp.leave(), Some(0));
    assert_has(&mcp.answer(id)["data"], &["freshdesk_get_ticket"]);
    let unspoken = world.run(&["mcp"]);
    assert_eq!((unspoken.code, unspoken.stdout.as_str()), (0, ""));
}

/// Steel prints to the real stdout when a recursion is endless, and a `:start` could hold one.
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
#[test]
fn stdout_is_out_of_the_reach_of_scheme_from_the_start() {
    let world = World::new();
    world.add_cell(
        "watch",
        r#"(define-cell watch (:reach (:cell "freshdesk")) (:start (lambda () (freshdesk:get-ticket 1))))"#,
    );
    world.services.inject(Rule::new(Fault::Hang));
    let mut child = world.command(&["mcp"]).spawn().unwrap();
    wait_until("the cell is starting", || !world.services.requests().is_empty());
    let workers = family(child.id()).into_iter().filter(|process| *process != child.id());
    let stdouts: Vec<_> =
        workers.filter_map(|worker| std::fs::read_link(format!("/proc/{worker}/fd/1")).ok()).collect();
    kill(&mut child);
    assert!(stdouts.len() > 2 && stdouts.iter().all(|stdout| stdout == "/dev/null"), "{stdouts:?}");
}

#[test]
fn requests_are_taken_from_a_file_and_from_a_line_that_comes_in_pieces() {
    let world = World::new();
    let hello = Mcp::message(OLD, &json!({}), 1, "initialize", Mcp::hello(OLD, &json!({})));
    world.write("requests", format!("\n{hello}\n"));
    assert_has(&world.sh("\"$0\" mcp < \"$CELLSH_HOME/requests\"").stdout, &["serverInfo"]);

    let mut mcp = world.mcp(&[]);
    let release = world.hold(|_| true);
    let read = mcp.start_call("freshdesk_get_ticket", json!({"ticket_id": 1}));
    mcp.write_part(r#"{"jsonrpc": "2.0", "id": 99, "#);
    drop(release);
    assert_eq!(mcp.answer(read)["data"]["id"], 1);
    mcp.write(r#""method": "ping"}"#);
    assert_eq!(mcp.response(99)["result"], json!({}));
}
