//! An answer is whole, or says at its top what it lacks.

use cellsh::demo::Options;
use serde_json::json;

use crate::support::{World, assert_has, cell};

const COUNT: &str = r#"(length (nlk:json-ref (freshdesk:list-tickets) "tickets"))"#;

#[test]
fn a_count_of_some_tickets_says_so_to_a_model_and_to_a_person() {
    let world = World::with(Options { tickets: 1000, ..Options::default() });
    world.configure(|config| config["freshdesk"]["max_pages"] = json!(2));
    assert_has(
        &world.run(&["eval", COUNT]).stderr,
        &["incomplete: Only tickets created in the last 30 days"],
    );

    let mut model = world.mcp(&[]);
    let listing = model.call("freshdesk_list_tickets", json!({"updated_since": "2020-01-01"}));
    assert_has(&listing["incomplete"][0], &["max_pages"]);
    let lacks = [
        (COUNT, "30 days"),
        (r#"(nlk:json-keys (result 1))"#, "max_pages"),
        (
            r#"(length (nlk:json-ref (freshdesk:search-tickets :created-after "2020-01-01") "results"))"#,
            "60 of the",
        ),
        (
            r#"(define rows (nlk:json-ref (freshdesk:list-tickets :updated-since "2020-01-01") "tickets"))"#,
            "max_pages",
        ),
        ("(define (size) (length rows))", "max_pages"),
        ("(size)", "max_pages"),
        ("(freshdesk:ticket-page)", "one page"),
        ("(define a 0) (define (inner) a) (define (outer) (inner)) (set! a rows)", "max_pages"),
        ("(outer)", "max_pages"),
        (
            "(define b 0) (define (keep x) (set! b x)) (define c (box 0)) (keep rows) (set-box! c rows)",
            "max_pages",
        ),
        ("b", "max_pages"),
        ("(unbox c)", "max_pages"),
    ];
    for (form, lack) in lacks {
        assert_has(&model.eval(form)["incomplete"][0], &[lack]);
    }
    for whole in [
        "(+ 1 1)",
        "(freshdesk:get-ticket 1)",
        "(define rows '())",
        "(length rows)",
        "(freshdesk:ticket-page :page 99)",
    ] {
        assert_eq!(model.eval(whole).get("incomplete"), None, "{whole}");
    }
}

#[test]
fn any_cell_can_mark_its_answer_and_a_mark_passes_through_the_cells_that_use_it() {
    let world = World::bare();
    world.add_cell("source", &cell("source", r#"(nlk:partial! "Only some.") 1"#, ""));
    let body = r#"(source:run) (when (equal? (nlk:json-ref args "text") "mended") (nlk:partial! #f)) 2"#;
    world.add_cell("user", &cell("user", body, r#"(:reach (:cell "source"))"#));
    let output = world.run(&["call", "user_run"]);
    assert_eq!(output.stdout.trim(), r#"{"success":true,"incomplete":["Only some."],"data":2}"#);
    assert_eq!(output.stderr.trim(), "incomplete: Only some.");
    assert_eq!(world.call("user_run", json!({"text": "mended"})), json!({"success": true, "data": 2}));
}

#[test]
fn a_mistaken_mark_raises_in_its_place_and_too_many_fail_the_call() {
    let world = World::bare();
    let caught = r#"(map (lambda (try) (with-handler error-object-message (try)))
                         (list (lambda () (nlk:partial! 7)) (lambda () (nlk:partial! (make-string 10001 #\x)))
                               (lambda () (nlk:time-limit! -1)) (lambda () (nlk:partial! "Some.") "went on")))"#;
    let many = "(for-each (lambda (n) (nlk:partial! (nlk:text n))) (range 0 (string->number (nlk:json-ref args \"text\")))) #t";
    world.add_cell("caught", &cell("caught", caught, ""));
    world.add_cell("many", &cell("many", many, ""));
    world.add_cell("early", &format!("(nlk:time-limit! 5)\n{}", cell("early", "1", "")));
    let mut mcp = world.mcp(&[]);
    let answer = mcp.call("caught_run", json!({}));
    assert_has(&answer["data"], &["needs a string", "10,000 bytes", "needs seconds", "went on"]);
    assert_eq!(answer["incomplete"], json!(["Some."]));
    assert_has(&mcp.call("many_run", json!({"text": "1001"}))["error"], &["1,000 notices or marks"]);
    assert_eq!(mcp.call("many_run", json!({"text": "2"}))["incomplete"], json!(["0", "1"]));
    assert_has(&world.cells()["early"], &["only inside a call", "cell.scm:1"]);
}
