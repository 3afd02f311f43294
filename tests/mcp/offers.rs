//! What the server offers, and how it takes bad input.

use cellsh::demo::{Fault, Rule};
use serde_json::{Value, json};

use crate::support::{GREET, NEW, OLD, World, answer_of, assert_has, kill, wait_until};

fn names(items: &Value) -> Vec<&str> {
    items.as_array().unwrap().iter().map(|item| item["name"].as_str().unwrap()).collect()
}

#[test]
fn the_tools_are_honest_stable_and_few() {
    let world = World::new();
    let tools = world.mcp(&[]).tools();
    assert_eq!(tools, world.mcp_with(&[], NEW, json!({})).tools());
    let size = json!({"tools": tools}).to_string().len();
    assert!(size < 14_000, "the tool list takes {size} bytes");
    assert!(!json!(tools).to_string().contains(r#""type":["#));
    let cells = world.run(&["tools", "--json"]).json();
    assert_eq!(names(&json!(tools)), [names(&cells), vec!["eval", "help"]].concat());
    let hints = |name: &str| tools.iter().find(|tool| tool["name"] == name).unwrap()["annotations"].clone();
    assert_eq!(hints("freshdesk_get_ticket"), json!({"readOnlyHint": true}));
    for (tool, destroys, repeats) in [
        ("freshdesk_add_private_note", false, false),
        ("freshdesk_reply_to_ticket", true, false),
        ("freshdesk_update_ticket", true, true),
        ("eval", true, false),
    ] {
        assert_eq!(
            hints(tool),
            json!({"readOnlyHint": false, "destructiveHint": destroys, "idempotentHint": repeats})
        );
    }
    assert!(world.services.requests().is_empty());
}

#[test]
fn read_only_and_permissions_hold_for_a_client() {
    let world = World::new();
    let mut mcp = world.mcp(&["--read-only"]);
    assert!(!names(&json!(mcp.tools())).contains(&"freshdesk_add_private_note"));
    assert_eq!(mcp.eval(r#"(freshdesk:add-private-note :ticket-id 1 :body "x")"#)["state"], "denied");
    world.configure(|config| config["permissions"] = json!({"eval": "deny"}));
    assert!(!names(&json!(mcp.tools())).contains(&"eval"));
    assert_eq!(mcp.eval("1")["state"], "denied");
    assert!(world.freshdesk_writes().is_empty());
}

#[test]
fn summaries_primers_and_commands_are_offered() {
    let world = World::new();
    world.add_cell("greet", GREET);
    for version in [OLD, NEW] {
        let mut mcp = world.mcp_with(&[], version, json!({}));
        assert_has(&mcp.introduction["instructions"], &["greet: says hello", "freshdesk: find and read"]);
        assert_has(
            &mcp.request("resources/list", json!({})),
            &["cellsh://help/greet", "cellsh://help/freshdesk"],
        );
        let primer = mcp.request("resources/read", json!({"uri": "cellsh://help/greet"}));
        assert_eq!(primer["contents"][0]["text"], "Call greet_hello when someone wants a greeting.");
        assert_eq!(mcp.call("help", json!({"topic": "greet"}))["data"], primer["contents"][0]["text"]);

        assert!(names(&mcp.request("prompts/list", json!({}))["prompts"]).contains(&"greet"));
        let prompt = mcp.request("prompts/get", json!({"name": "greet", "arguments": {"text": "Ada"}}));
        assert_has(&prompt["messages"][0]["content"]["text"], &["/greet", "Hello, Ada"]);
        let typed = json!({"ref": {"type": "ref/prompt", "name": "greet"}, "argument": {"name": "text", "value": "A"}});
        assert_eq!(mcp.request("completion/complete", typed)["completion"]["values"], json!(["Ada", "Alan"]));

        for (method, params, problem) in [
            ("resources/read", json!({"uri": "cellsh://help/nothing"}), "there is no resource"),
            ("prompts/get", json!({"name": "nothing"}), "there is no command /nothing"),
            ("prompts/get", json!({"name": "greet", "arguments": {"text": "nobody"}}), "nobody to greet"),
            ("prompts/get", json!({"name": "greet", "arguments": {"who": "Ada"}}), "one argument"),
        ] {
            let id = mcp.send(method, params);
            assert_has(&mcp.response(id)["error"]["message"], &[problem]);
        }
    }
}

#[test]
fn every_failure_is_an_error_and_stdout_is_protocol_alone() {
    let world = World::new();
    world.add_cell("greet", &format!("(displayln \"loading\"){GREET}"));
    let mut mcp = world.mcp(&[]);
    assert_eq!(mcp.call("freshdesk_get_ticket", json!({"ticket_id": 1}))["data"]["id"], 1);
    for (tool, arguments, state) in [
        ("freshdesk_get_tickets", json!({}), "invalid_arguments"),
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

#[test]
fn a_restart_or_an_edit_of_the_config_is_announced() {
    for version in [OLD, NEW] {
        let world = World::new();
        let mut mcp = world.mcp_with(&[], version, json!({}));
        if version == NEW {
            let kinds =
                json!({"toolsListChanged": true, "promptsListChanged": true, "resourcesListChanged": true});
            mcp.send("subscriptions/listen", json!({"notifications": kinds}));
            mcp.wait_for(|message| message["method"] == "notifications/subscriptions/acknowledged");
        }
        assert!(!names(&json!(mcp.tools())).contains(&"greet_hello"));
        assert!(mcp.unread.is_empty());
        world.add_cell("greet", GREET);
        assert_eq!(mcp.eval(r#"(restart-cells "greet")"#)["success"], true);
        for list in ["tools", "prompts", "resources"] {
            mcp.wait_for(|message| message["method"] == format!("notifications/{list}/list_changed"));
        }
        assert!(names(&json!(mcp.tools())).contains(&"greet_hello"));

        mcp.unread.clear();
        world.configure(|config| config["greet"] = json!({"enabled": false}));
        mcp.wait_for(|message| message["method"] == "notifications/tools/list_changed");
        assert!(!names(&json!(mcp.tools())).contains(&"greet_hello"));
        assert_eq!(mcp.leave(), Some(0));
    }
}

/// Steel prints to the real stdout when a recursion is endless, and a `:start` could hold one.
#[cfg(target_os = "linux")]
#[test]
fn stdout_is_out_of_reach_before_any_cell_starts() {
    let world = World::new();
    world.add_cell(
        "watch",
        r#"(define-cell watch (:reach (:cell "freshdesk")) (:start (lambda () (freshdesk:get-ticket 1))))"#,
    );
    world.services.inject(Rule::new(Fault::Hang));
    let mut child = world.command(&["mcp"]).spawn().unwrap();
    wait_until("the cell is starting", || !world.services.requests().is_empty());
    let stdout = std::fs::read_link(format!("/proc/{}/fd/1", child.id()));
    kill(&mut child);
    assert_eq!(stdout.unwrap().to_str(), Some("/dev/null"));
}
