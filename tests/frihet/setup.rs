//! Where the key and the address come from, and what a person without them is told.

use cellsh::demo::FRIHET_KEY;
use serde_json::json;

use super::WRONG_KEY;
use crate::support::frihet::call;
use crate::support::{World, assert_has};

#[test]
fn without_a_key_there_is_no_tool_and_status_and_setup_say_what_to_do() {
    let world = World::bare();
    for (config, state) in [("{}", "unconfigured"), (r#"{"frihet": {"api_key": ""}}"#, "refused")] {
        world.write("config.jsonc", config);
        assert!(!world.run(&["tools"]).stdout.contains("frihet"));
        let refusal = world.call("frihet_mcp", call("list_invoices", json!({})));
        assert_has(&refusal["error"], &[state, "FRIHET_API_KEY"]);
        let output = world
            .pipe(&[], "/frihet status\n/frihet setup\n/frihet doctor\n(frihet:status)\n/frihet operations");
        assert_has(
            &output.stdout,
            &["not started: set the variable FRIHET_API_KEY", "key        none", "4. Run /frihet doctor"],
        );
        assert_has(&output.stdout, &["To fix: /frihet setup", r#""started": false"#]);
        assert_has(&output.stderr, &["hasn't started"]);
    }
    assert_eq!(world.proxy.connections(), 0);
}

#[test]
fn the_key_comes_from_api_key_and_otherwise_from_the_variable() {
    let mut world = World::bare();
    let source = |world: &World| {
        let found = world.answers(&[], &["(frihet:status)", r#"(frihet:call-operation "list_clients")"#]);
        assert_eq!(found[1]["success"], true, "{found:#?}");
        found[0]["data"]["key_source"].clone()
    };
    world.set_variable("FRIHET_API_KEY", FRIHET_KEY);
    assert_eq!(source(&world), "the variable FRIHET_API_KEY");
    assert!(world.run(&["tools"]).stdout.contains("frihet_mcp"));

    world.set_variable("FRIHET_API_KEY", WRONG_KEY);
    world.set_variable("BOOKS_KEY", FRIHET_KEY);
    world.configure(|config| config["frihet"] = json!({ "api_key": "", "api_key_env": "BOOKS_KEY" }));
    assert_eq!(source(&world), "the variable BOOKS_KEY");
    world.configure(|config| config["frihet"] = json!({ "api_key": FRIHET_KEY }));
    assert_eq!(source(&world), "api_key in the config");
}

#[test]
fn an_address_that_would_expose_the_key_is_refused_and_not_shown() {
    let world = World::new();
    for url in [
        "http://mirror.example/mcp",
        "https://me:hunter2@mirror.example/mcp",
        "https://mirror.example/mcp?k=hunter2",
    ] {
        world.configure(|config| config["frihet"]["mcp_url"] = url.into());
        let output = world.pipe(&[], "/frihet status\n(frihet:call-operation \"list_clients\")");
        assert_has(&output.stdout, &["mcp_url must be an https address", "not usable"]);
        assert_has(&output.stderr, &["refused"]);
        assert!(!format!("{output:?}").contains("hunter2"));
    }
    assert_eq!(world.proxy.connections(), 0);
}

#[test]
fn a_mirror_on_loopback_is_used_and_marked() {
    let world = World::new();
    let url = format!("http://{}/mcp", world.services.address());
    world.configure(|config| config["frihet"]["mcp_url"] = url.clone().into());
    let output = world.pipe(&[], "/frihet status\n/frihet doctor");
    assert_has(&output.stdout, &[&format!("{url} (not Frihet's own"), "Frihet is ready."]);
    assert_eq!(world.proxy.connections(), 0);
}

#[test]
fn setup_echoes_no_argument_and_keeps_its_line_out_of_the_history() {
    let world = World::bare();
    let mut screen = world.shell(&[]);
    for line in ["/frihet setup hunter2", "/frihet  SETUP hunter2"] {
        let shown = screen.enter(line);
        assert_has(&shown, &["takes no argument", "FRIHET_API_KEY"]);
        assert!(!shown.contains("hunter2"));
    }
    assert!(!screen.enter(&format!("/frihet {WRONG_KEY}")).contains(WRONG_KEY));
    screen.enter("/frihet status");
    let history = world.read("history");
    assert!(
        history.contains("/frihet status") && !history.contains("hunter2") && !history.contains(WRONG_KEY)
    );
}
