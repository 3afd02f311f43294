//! Cells that reach for what isn't theirs: an origin, a key, a name or a folder.

use cellsh::demo::FRESHDESK_KEY;
use serde_json::{Value, json};

use crate::support::{World, assert_has, cell};

fn state_of(states: &Value, name: &str) -> String {
    let state = &states[name];
    format!("{} {}", state["state"].as_str().unwrap(), state["why"].as_str().unwrap_or_default())
}

#[test]
fn a_default_cant_name_anothers_key() {
    let mut world = World::new();
    for variable in ["BOARD_TOKEN", "LOCAL_LLM", "ANTHROPIC_API_KEY"] {
        world.set_variable(variable, "someSecretValue123");
    }
    world.configure(|config| {
        config["other"] = json!({ "enabled": false, "a": { "api_key_env": "LOCAL_LLM" } })
    });
    let cases = [
        ("board", r#"("t" :env :default "BOARD_TOKEN")"#, "started"),
        ("a", r#"("t" :env :default "BOARD_TOKEN")"#, "BOARD_TOKEN, which belongs to the board cell"),
        ("freshdesk-api", r#"("t" :env :from-env "FRESHDESK_API_KEY")"#, "belongs to the freshdesk cell"),
        ("b", r#"("t" :string :from-env "FRESHDESK_API_KEY")"#, "only an :env or a :secret may read"),
        ("c", r#"("t" :secret :from-env "ANTHROPIC_API_KEY")"#, "belongs to cellsh itself"),
        (
            "d",
            r#"("t" :secret-file :default "log/../keys/freshdesk/api_key_file")"#,
            "belongs to cellsh itself",
        ),
        ("f", r#"("t" :secret-file :default "token")"#, "belongs to cellsh itself"),
        ("e", r#"("t" :string :from-env "LOCAL_LLM")"#, "belongs to the config's section other"),
    ];
    for (name, field, _) in cases {
        let always =
            format!(r#"(:section {field}) (:verb "{name}_peek" request run :effect :read :always #t)"#);
        world.add_cell(name, &cell(name, "(setting :t)", &always));
    }
    let states = world.cells();
    for (name, _, words) in cases {
        assert_has(&state_of(&states, name), &[words]);
    }
    assert_eq!(state_of(&states, "freshdesk"), "started ");
    assert_has(&world.call("e_peek", json!({}))["error"], &["the e cell is refused"]);

    world.configure(|config| config["freshdesk-api"] = json!({ "t": "FRESHDESK_API_KEY" }));
    let states = world.cells();
    assert_eq!(
        [state_of(&states, "freshdesk-api"), state_of(&states, "freshdesk")],
        ["started ", "started "]
    );
}

#[test]
fn a_cell_has_only_its_own_reach_and_settings() {
    let world = World::new();
    let body = r#"(case (string->symbol (nlk:json-ref args "text"))
    [(origin) (nlk:http :get "https://acme.freshdesk.com/api/v2/tickets/1")]
    [(verb) (freshdesk:get-ticket 1)]
    [else (setting :api-key-env)])"#;
    world.add_cell("nosy", &cell("nosy", body, ""));
    let answers =
        world.answers(&[], &[r#"(nosy:run "origin")"#, r#"(nosy:run "verb")"#, r#"(nosy:run "key")"#]);
    assert_has(&answers[0]["error"], &["acme.freshdesk.com", "isn't in this cell's :reach"]);
    assert_has(&answers[1]["error"], &["nosy cell can't call freshdesk:get-ticket"]);
    assert_has(&answers[2]["error"], &["isn't one of this cell's settings", "nosy/cell.scm:6"]);
    assert!(world.services.requests().is_empty() && !json!(answers).to_string().contains(FRESHDESK_KEY));
}

#[test]
fn a_cell_takes_no_name_or_folder_of_anothers() {
    let world = World::bare();
    world.add_cell("zoo", &cell("zoo", "1", ""));
    let cases = [
        ("a", r#"(:tool "zoo_run" request run)"#, "the tool zoo_run belongs to the zoo cell"),
        ("b", r#"(:command "keep" run)"#, "the command /keep belongs to cellsh itself"),
        ("c", r#"(:tool "add_cell" request run)"#, "belongs to cellsh itself"),
        (
            "d",
            r#"(:section ("x" :directory :default "a/../layer")) (:reach (:folder (setting :x)))"#,
            "can't create files",
        ),
        ("e", r#"(:reach (:folder "~/out"))"#, "depend on where cellsh is started"),
        ("eval", "", "can't name a cell"),
    ];
    cases.iter().for_each(|(name, clauses, _)| world.add_cell(name, &cell(name, "1", clauses)));
    let states = world.cells();
    cases.iter().for_each(|(name, _, words)| assert_has(&state_of(&states, name), &[words]));
    assert_eq!(state_of(&states, "zoo"), "started ");
}
