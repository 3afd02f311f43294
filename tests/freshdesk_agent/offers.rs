//! When the cell runs, and what an MCP client gets of it.

use serde_json::json;

use crate::support::{World, assert_has};

#[test]
fn the_cell_runs_whenever_freshdesk_does_unless_it_is_switched_off() {
    let has_tools = |world: &World| world.run(&["tools"]).stdout.contains("search_tickets_advanced");
    let world = World::new();
    assert!(has_tools(&world) && !has_tools(&World::bare()));
    world.configure(|config| config["freshdesk-agent"] = json!({"enabled": false}));
    assert!(!has_tools(&world));
}

#[test]
fn an_mcp_client_gets_the_command_as_a_question_and_none_of_the_agents_hooks_run() {
    let world = World::new();
    let mut mcp = world.mcp(&[]);
    mcp.tools();
    assert_eq!(mcp.call("freshdesk_get_ticket", json!({"ticket_id": 1}))["data"]["id"], 1);
    let prompt = mcp.request("prompts/get", json!({"name": "freshdesk", "arguments": {"text": "any fax?"}}));
    assert_has(
        &prompt["messages"][0]["content"]["text"],
        &["search_tickets takes plain words", "\n\nany fax?"],
    );
    assert_eq!(world.services.requests().len(), 1);
}
