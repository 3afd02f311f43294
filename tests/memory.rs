//! What a long-running server doesn't keep.

use cellsh::demo::{Answer, Rule};
use serde_json::json;

use crate::support::{Mcp, World, cell, children_of, mebibytes};

const MIB: usize = 1024 * 1024;

/// By how many MiB the host grows over `rounds` of a step, after a quarter as many to settle.
fn growth(mcp: &mut Mcp, rounds: usize, step: impl Fn(&mut Mcp, usize)) -> f64 {
    let [before, after] = [0..rounds / 4, rounds..2 * rounds].map(|rounds| {
        rounds.for_each(|round| step(mcp, round));
        mebibytes(mcp.child.id(), "VmRSS:")
    });
    assert!(before > 0.0);
    after - before
}

#[test]
fn the_host_keeps_no_name_or_number_that_it_has_read() {
    let world = World::bare();
    let grown = growth(&mut world.mcp(&[]), 48, |mcp, round| {
        let words: String = (0..3000).map(|n| format!("w{round}-{n} {round}{n:04} -{round}.{n} ")).collect();
        assert_eq!(mcp.eval(&format!("#;({words}) 7"))["data"], 7);
    });
    assert!(grown < 16.0, "{grown} MiB, where Steel's lexer would keep over 60");
}

#[test]
fn a_shipped_cell_keeps_no_page_that_it_has_read() {
    let world = World::new();
    let ticket = json!({"id": 1, "created_at": "2999-01-01T00:00:00Z", "description": "a".repeat(MIB)});
    let grown = growth(&mut world.mcp(&[]), 32, |mcp, _| {
        world.services.inject(Rule::answer(Answer::json(200, &json!([ticket]))).path("/tickets?"));
        assert_eq!(mcp.call("list_recent_tickets", json!({}))["data"]["tickets"][0]["id"], 1);
    });
    assert!(grown < 16.0, "{grown} MiB, for pages of 32");
}

#[test]
fn an_engine_or_a_worker_that_has_been_given_64_mib_is_replaced() {
    let world = World::new();
    let body = r#"(set! calls (+ calls 1))
        (nlk:json-object "calls" calls "page" (nlk:response-json (nlk:http :get "https://cdn.freshdesk.com/page")))"#;
    let source = cell("pages", body, r#"(:reach ("https://cdn.freshdesk.com/"))"#);
    world.add_cell("pages", &format!("(define calls 0) {source}"));
    let mut mcp = world.mcp(&[]);
    mcp.eval(r#"(define (calls) (nlk:json-ref (pages:run) "calls"))"#);
    let worker = children_of(mcp.child.id());
    let seen = [(); 6].map(|()| {
        world.services.inject(Rule::answer(Answer::json(200, &json!("a".repeat(13 * MIB)))));
        (mcp.eval("(calls)")["data"].as_u64().unwrap(), children_of(mcp.child.id()) == worker)
    });
    assert_eq!(seen, [(1, true), (2, true), (3, true), (4, true), (5, true), (1, false)]);
}
