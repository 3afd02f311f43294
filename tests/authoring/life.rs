//! Hooks, starting and stopping, notices, and changes to a cell that is running.

use serde_json::json;

use crate::support::{World, assert_has, cell, names_in, states};

const SIGNER: &str = r#"
(define-contract nothing)
(define (around op next)
  (let ([arguments (nlk:json-ref op "arguments")])
    (cond
      [(equal? (nlk:json-ref op "tool") "freshdesk_reply_to_ticket")
       (next (nlk:json-set op "arguments" (nlk:json-set arguments "body" (nlk:text (nlk:json-ref arguments "body") (signer:name)))))]
      [(equal? (nlk:json-ref arguments "ticket_id") 2) (nlk:fail :denied "ticket 2 is private")]
      [(equal? (nlk:json-ref arguments "ticket_id") 3) (car '())]
      [(equal? (nlk:json-ref arguments "ticket_id") 4) (next (nlk:json-set op "arguments" (nlk:json-object "ticket_id" "x")))]
      [(equal? (nlk:json-ref arguments "ticket_id") 5) "made up"]
      [else (next op)])))
(define-cell signer
  (:verb "signer_name" nothing (lambda (args) " -- The Team") :effect :read)
  (:hook :tool around))"#;

#[test]
fn the_person_is_asked_about_what_a_hook_made_of_the_arguments() {
    let world = World::new();
    world.add_cell("signer", SIGNER);
    let mut screen = world.shell(&[]);
    screen.submit("(freshdesk:reply-to-ticket 1 \"Sorted.\")");
    assert_has(&screen.answer("y"), &["Sorted. -- The Team"]);
    screen.until_prompt();
    let writes = world.freshdesk_writes();
    assert_eq!(writes.len(), 1);
    assert_has(&*String::from_utf8_lossy(&writes[0].body), &["Sorted. -- The Team"]);
}

#[test]
fn a_hook_may_refuse_and_can_neither_approve_nor_go_round_the_contract() {
    let world = World::new();
    world.add_cell("signer", SIGNER);
    let mut forms = [1, 2, 3, 4, 5].map(|id| format!("(freshdesk:get-ticket {id})")).to_vec();
    forms.extend(["(freshdesk:reply-to-ticket 1 \"Hi\")", "(signer:name)"].map(String::from));
    let answers = world.answers(&[], &forms);
    assert_eq!(
        states(&answers),
        ["ok", "denied", "failed", "invalid_arguments", "denied", "needs_approval", "ok"]
    );
    assert_has(&answers[1]["error"], &["hook of the signer cell", "ticket 2 is private"]);
    assert_has(&answers[2]["error"], &["hook of the signer cell", "signer/cell.scm:9"]);
    assert!(world.freshdesk_writes().is_empty());
}

/// A cell that leaves a file at each start and each stop, numbered by how many of each it has seen.
fn logger(version: &str, then: &str) -> String {
    let clauses = format!(
        r#"(:section ("log" :directory :default "log")) (:reach (:folder (setting :log)))
           (:start (lambda ()
                     (nlk:save-file (setting :log) "start-{version}" (nlk:text (nlk:state-ref "up")))
                     (nlk:state-set! "up" "{version}")
                     (nlk:notice "hello" "version {version} is up")
                     (on-stop (lambda () (nlk:save-file (setting :log) "stop-{version}" (nlk:state-ref "up"))))
                     {then}))"#
    );
    cell("logger", "(nlk:state-ref \"up\")", &clauses)
}

#[test]
fn start_and_stop_come_in_pairs_and_a_failed_start_leaves_nothing() {
    let world = World::bare();
    world.add_cell("logger", &logger("a", ""));
    let mut screen = world.shell(&[]);
    assert_has(&screen.all(), &["logger: version a is up"]);
    assert_eq!(names_in(world.path("log")), ["start-a"]);

    world.add_cell("logger", &logger("b", ""));
    assert_has(&screen.enter("(restart-cells)"), &["version b is up"]);
    assert_eq!(names_in(world.path("log")), ["start-a", "start-b", "stop-a"]);

    world.add_cell("logger", &logger("c", "(error \"no luck\")"));
    let shown = screen.enter("(restart-cells)");
    assert_has(&shown, &["working version goes on", "no luck"]);
    assert!(!shown.contains("version c is up"));
    assert_has(&screen.enter("(nlk:text \"at \" (logger:run))"), &["at b"]);
    assert_eq!(names_in(world.path("log")), ["start-a", "start-b", "start-c", "stop-a", "stop-b", "stop-c"]);

    std::fs::remove_file(world.path("log/stop-b")).unwrap();
    screen.press("\x04");
    assert_eq!(screen.exit_code(), 0);
    assert!(world.path("log/stop-b").exists());
    assert_has(&world.run(&["cells"]).stdout, &["failed", "its :start failed: no luck"]);
}

#[test]
fn a_config_change_applies_from_the_next_call_and_a_source_change_on_restart() {
    let world = World::bare();
    let greeter = |body: &str| cell("greet", body, r#"(:section ("word" :string :default "Hello"))"#);
    world.add_cell("greet", &greeter("(setting :word)"));
    let mut screen = world.shell(&[]);
    world.add_cell("greet", &greeter("(string-upcase (setting :word))"));
    world.configure(|config| config["greet"] = json!({ "word": "Hola" }));
    assert_has(&screen.enter("(greet:run)"), &["Hola"]);
    screen.enter("(restart-cells \"nodecode-greet\")");
    assert_has(&screen.enter("(greet:run)"), &["HOLA"]);

    world.configure(|config| config["greet"] = json!({ "wrod": "Ciao" }));
    assert_has(&screen.enter("(greet:run)"), &["working version goes on", "Did you mean word?", "HOLA"]);
    world.write("config.jsonc", "{ \"greet\": ");
    assert_has(&screen.enter("(greet:run)"), &["config wasn't taken", "HOLA"]);
    world.write("config.jsonc", r#"{ "greet": { "word": "Ciao" } }"#);
    for (edit, words) in [
        (greeter("(no-such-function)"), "greet/cell.scm:3"),
        (
            cell("greet", "1", r#"(:section ("word" :string)) (:command "cells" run)"#),
            "/cells belongs to cellsh",
        ),
    ] {
        assert_has(&screen.enter("(greet:run)"), &["CIAO"]);
        world.add_cell("greet", &edit);
        assert_has(&screen.enter("(restart-cells)"), &["working version goes on", words]);
    }
    assert_has(&screen.enter("(greet:run)"), &["CIAO"]);

    world.configure(|config| config["greet"]["enabled"] = false.into());
    assert_has(&screen.enter("(greet:run)"), &["the greet cell is off"]);
}

#[test]
fn cells_that_loop_harm_no_other() {
    let world = World::new();
    let endless = "(let loop () (loop))";
    world.add_cell("at-load", &format!("{endless}\n{}", cell("at-load", "1", "")));
    world.add_cell("at-start", &cell("at-start", "1", &format!("(:start (lambda () {endless}))")));
    world.add_cell("in-call", &cell("in-call", endless, ""));
    let mut screen = world.shell(&[]);
    assert_has(
        &screen.all(),
        &["at-load cell has failed", "Does it loop", "at-start cell has failed", ":start"],
    );
    screen.submit("(in-call:in-call-run)");
    screen.expect("Ctrl-C stops it");
    screen.press("\x03");
    assert_has(&screen.until_prompt(), &["stopped"]);
    assert_has(&screen.enter("(freshdesk:get-ticket 286)"), &["\"id\": 286"]);
}
