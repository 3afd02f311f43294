//! The host judges a call by what it sent, whatever its Scheme says.

use cellsh::demo::{Fault, Rule};
use serde_json::json;

use super::fail_write;
use crate::support::{UNKNOWN, World};

#[test]
fn a_careless_cell_is_judged_by_what_it_sent() {
    let world = World::with_probe_cell();
    let write = |then: &str, timeout: u64| {
        format!(
            r#"(probe:write :method "post" :url "https://acme.freshdesk.com/api/v2/tickets/286/notes" :json (nlk:json-object "body" "x") :then "{then}" :timeout {timeout})"#
        )
    };
    let cases = [
        (None, "crash", UNKNOWN),
        (None, "claim failure", UNKNOWN),
        (Some(Fault::status(500)), "return it", UNKNOWN),
        (Some(Fault::status(500)), "send again", UNKNOWN),
        (Some(Fault::Hang), "return it", UNKNOWN),
        (Some(Fault::status(403)), "return it", "rejected"),
    ];
    for (fault, then, state) in cases {
        let _ = std::fs::remove_file(world.path("store.sqlite"));
        world.services.clear_requests();
        let timeout = if matches!(fault, Some(Fault::Hang)) { 4 } else { 60 };
        fault.into_iter().for_each(|fault| fail_write(&world, fault));
        assert_eq!(world.answers(&[], &[write(then, timeout)])[0]["state"], state, "{then}");
        assert_eq!(world.freshdesk_writes().len(), 1, "{then}");
    }
}

#[test]
fn a_write_of_two_requests_whose_second_is_throttled_is_no_success() {
    let world = World::with_probe_cell();
    world.services.inject(Rule::new(Fault::status(429)).method("POST").skip(1));
    let url = "https://acme.freshdesk.com/api/v2/tickets/286/notes";
    let write = json!({"method": "post", "url": url, "json": {"body": "x"}, "then": "send again"});
    assert_eq!(world.call("probe_write", write)["state"], UNKNOWN);
    assert_eq!(world.freshdesk_writes().len(), 2);
}

#[test]
fn a_cell_that_fails_after_another_cells_write_doesnt_say_that_nothing_happened() {
    let world = World::new();
    world.add_cell(
        "wrapper",
        r#"(define-contract c) (define (go args) (freshdesk:add-private-note 286 "x") (car '()))
        (define-cell wrapper (:reach (:cell "freshdesk")) (:tool "wrapper_go" c go :effect :read))"#,
    );
    assert_eq!(world.call("wrapper_go", json!({}))["state"], UNKNOWN);
}

#[test]
fn an_eval_that_fails_after_a_write_tells_a_model_not_to_run_it_again() {
    let world = World::new();
    let mut model = world.mcp(&[]);
    assert_eq!(model.eval("(freshdesk:get-ticket 1) (car '())")["retry_safe"], true);
    let answer = model.eval(r#"(freshdesk:add-private-note 286 "x") (car '())"#);
    assert_eq!((&answer["retry_safe"], &answer["writes_made"]), (&json!(false), &json!(1)));
}
