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

/// A cell whose tool fetches `page`, does `work`, and answers with how many calls its engine has had.
fn world_with_pages(work: &str) -> World {
    let world = World::new();
    let body = format!(
        r#"(set! calls (+ calls 1))
           (let ([page (nlk:response-json (nlk:http :get "https://cdn.freshdesk.com/page"))])
             (nlk:json-object "calls" calls "made" {work}))"#
    );
    let source = cell("pages", &body, r#"(:reach ("https://cdn.freshdesk.com/"))"#);
    world.add_cell("pages", &format!("(define calls 0) {source}"));
    world.services.inject(Rule::answer(Answer::json(200, &json!("a".repeat(MIB)))).always());
    world
}

#[test]
fn an_engine_that_was_given_64_mib_is_replaced_only_if_it_kept_them() {
    let keeps = "(let again ([times 2]) (if (= times 0) (string-length page) (again (- times 1))))";
    for (work, calls) in [(keeps, 1), ("(string-length page)", 65)] {
        let world = world_with_pages(work);
        let mut mcp = world.mcp(&[]);
        let last = (0..65).map(|_| mcp.call("pages_run", json!({}))).fold(json!(null), |_, answer| answer);
        assert_eq!(last["data"], json!({"calls": calls, "made": MIB}));
    }
}

#[test]
fn a_worker_that_was_given_64_mib_is_replaced_and_its_definitions_last() {
    let world = world_with_pages("page");
    let mut mcp = world.mcp(&[]);
    mcp.eval(r#"(define (fetch _) (string-length (nlk:json-ref (pages:run) "made")))"#);
    let worker = children_of(mcp.child.id());
    for (pages, is_same) in [(60, true), (4, true), (1, false)] {
        assert_eq!(mcp.eval(&format!("(apply + (map fetch (range {pages})))"))["data"], pages * MIB);
        assert_eq!(children_of(mcp.child.id()) == worker, is_same);
    }
}
