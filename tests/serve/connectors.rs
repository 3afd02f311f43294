//! The connector routes.

use cellsh::demo::{FRESHDESK_KEY, Fault, Rule};
use serde_json::{Value, json};

use crate::support::{GREET, NEW, OLD, Served, World, assert_has};

const GREET_AGENT: &str = r#"(define-contract nothing (:doc "Greet Ada."))
(define-cell greet-agent
  (:section ("patience" :integer :default 3))
  (:reach (:cell "greet"))
  (:tool "greet_agent_ada" nothing (lambda (_) (greet:hello :name "Ada")) :effect :read))"#;

#[track_caller]
fn route(served: &Served, method: &str, path: &str, body: &str, status: u16) -> Value {
    let response = served.fetch(&format!("{method} /api/connectors/{path}"), &[], body);
    assert_eq!(response.status, status, "{response:#?}");
    assert!(!response.body.contains(FRESHDESK_KEY));
    response.json()
}

#[track_caller]
fn switch(served: &Served, path: &str, enabled: bool) -> Value {
    route(served, "PATCH", path, &json!({"enabled": enabled}).to_string(), 200)
}

#[test]
fn any_cell_and_its_agent_are_switched_at_once_and_for_good() {
    let world = World::bare();
    world.write("config.jsonc", "// Mine.\n{\"greet\": {\"salutation\": \"Hi\"}}");
    world.add_cell("greet", GREET);
    world.add_cell("greet-agent", GREET_AGENT);
    let served = world.serve(&[]);
    let client = served.client(OLD);
    let on = json!({"enabled": true, "live_query": true, "state": "started", "settings": {"patience": 3, "salutation": "Hi"}});
    assert_eq!(route(&served, "GET", "greet", "", 200), on);

    let shown = switch(&served, "greet/live-query", false);
    assert_eq!((&shown["enabled"], &shown["live_query"]), (&json!(true), &json!(false)));
    assert_eq!(client.call("greet_agent_ada", json!({}))["success"], false);
    assert_eq!(switch(&served, "greet/live-query", true), on);
    assert_eq!(client.call("greet_agent_ada", json!({}))["data"], "Hi, Ada");

    let off = switch(&served, "greet", false);
    assert_eq!((&off["enabled"], &off["state"]), (&json!(false), &json!("off")));
    assert_has(&client.call("greet_hello", json!({"name": "Ada"}))["error"], &["is off"]);
    assert_eq!(route(&world.serve(&[]), "GET", "greet", "", 200), off);
    assert_has(&world.read("config.jsonc"), &["// Mine.", "\"enabled\": false"]);
    assert_eq!(switch(&served, "greet", true), on);
}

#[test]
fn a_cell_that_the_environment_configures_shows_no_key_and_comes_back_on() {
    let mut world = World::bare();
    world.set_variable("FRESHDESK_DOMAIN", "acme");
    world.set_variable("FRESHDESK_API_KEY", FRESHDESK_KEY);
    let served = world.serve(&[]);
    let off = switch(&served, "freshdesk", false);
    assert_eq!(off["settings"]["domain"], "acme");
    assert_has(&off["settings"]["api_key_env"], &["FRESHDESK_API_KEY"]);
    assert_eq!(switch(&served, "freshdesk", true)["state"], "started");

    let (client, recent) = (served.client(OLD), "list_recent_tickets");
    for enabled in [false, true] {
        assert_eq!(switch(&served, "freshdesk/live-query", enabled)["live_query"], enabled);
        assert_eq!(client.call(recent, json!({"days": 1}))["success"], enabled);
    }
}

#[test]
fn a_bad_request_changes_nothing() {
    let world = World::new();
    world.add_cell("greet", GREET);
    let config = world.read("config.jsonc");
    let (served, off) = (world.serve(&[]), r#"{"enabled": false}"#);
    for body in
        ["", "false", "[false]", "{}", r#"{"enabled": "false"}"#, r#"{"enabled": false, "domain": "x"}"#]
    {
        assert_has(&route(&served, "PATCH", "freshdesk", body, 400)["error"], &["must be"]);
    }
    for (method, path, problem) in [
        ("GET", "freshdsk", "freshdesk"),
        ("PATCH", "permissions", r#"no cell "permissions""#),
        ("PATCH", "greet/live-query", r#"no cell "greet-agent""#),
        ("POST", "nothing/test-connection", r#"no cell "nothing""#),
    ] {
        assert_has(&route(&served, method, path, off, 404)["error"], &[problem]);
    }
    assert_has(&route(&served, "GET", "freshdesk/test-connection", "", 405)["error"], &["POST"]);
    assert_has(
        &route(&world.serve(&["--read-only"]), "PATCH", "freshdesk", off, 403)["error"],
        &["--read-only"],
    );
    assert_eq!(world.read("config.jsonc"), config);

    world.write("config.jsonc", "{ half an edit");
    assert_has(&route(&served, "PATCH", "freshdesk", off, 409)["error"], &["wasn't changed", "line 1"]);
    world.write("config.jsonc", r#"{"permissions": {"freshdesk_reply_to_tikcet": "deny"}}"#);
    assert_has(&route(&served, "PATCH", "freshdesk", off, 409)["error"], &["not in force", "tikcet"]);
}

#[test]
fn the_connection_test_tells_the_faults_apart() {
    let mut world = World::new();
    world.set_variable("OTHER_KEY", "notTheRightKey1234");
    let served = world.serve(&[]);
    let test = || route(&served, "POST", "freshdesk/test-connection", "", 200);
    assert_eq!(test()["ok"], true);
    world.configure(|config| config["freshdesk"]["api_key_env"] = "OTHER_KEY".into());
    assert_eq!(test()["problem"], "wrong_key");
    world.configure(|config| config["freshdesk"]["domain"] = "nobody".into());
    assert_eq!(test()["problem"], "wrong_account");
    world.services.inject(Rule::new(Fault::DropBeforeStoring).always());
    assert_eq!(test()["problem"], "no_network");
    switch(&served, "freshdesk", false);
    assert_eq!((&test()["ok"], &test()["problem"]), (&json!(false), &json!("off")));
}

#[test]
fn the_live_query_route_switches_the_cell_and_shows_its_settings() {
    let world = World::new();
    let served = world.serve(&[]);
    for enabled in [false, true] {
        let body = json!({ "enabled": enabled }).to_string();
        let shown = served.fetch("PATCH /api/connectors/freshdesk/live-query", &[], &body).json();
        assert_eq!([&shown["live_query"], &shown["enabled"]], [enabled, true]);
        assert_eq!(shown["settings"]["connector_timeout"], 45, "{shown}");
        assert_eq!(served.client(NEW).call("search_tickets", json!({"query": "fax"}))["success"], enabled);
    }
}
