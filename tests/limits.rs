//! Each limit on input: at its edge, and far past it with the system capping memory and processor time.
//! There, a limit that was checked only after taking the input in would end in a kill.

use cellsh::demo::freshdesk::{ATTACHMENTS_TICKET, TICKET_ATTACHMENT};
use cellsh::demo::{Answer, Rule};
use serde_json::json;

use crate::support::{World, assert_has, cell};

/// More than the program may hold.
const FLOOD: usize = 320 * 1024 * 1024;

/// Runs a line of `sh`, in which `cellsh` has 300 MiB and 20 s of processor time.
#[track_caller]
fn assert_refused(world: &World, line: &str, cause: &str) {
    let script = format!("cellsh() {{ (ulimit -d 307200; ulimit -t 20; exec \"$0\" \"$@\"); }}; {line} 2>&1");
    let output = world.sh(&script);
    assert!((1..=2).contains(&output.code), "{line}: {output:?}");
    assert_has(&output.stdout, &[cause]);
}

#[test]
fn a_flood_from_a_service_is_refused() {
    let world = World::new();
    let flood = Answer::status(200).body(vec![b' '; FLOOD]);
    let download = format!(
        r#"cellsh call freshdesk_download_attachment '{{"ticket_id": {ATTACHMENTS_TICKET}, "attachment_id": {TICKET_ATTACHMENT}}}'"#
    );
    for flood in [flood.clone(), flood.chunked()] {
        world.services.inject(Rule::answer(flood.clone()).host("acme"));
        assert_refused(&world, r#"cellsh call freshdesk_get_ticket '{"ticket_id": 1}'"#, "16 MiB");
        world.services.inject(Rule::answer(flood.clone()).host("s3."));
        assert_refused(&world, &download, "25 MiB");
        world.services.inject(
            Rule::answer(flood.header("content-type", "application/json")).operation("list_invoices"),
        );
        assert_refused(&world, r#"cellsh call frihet_mcp '{"operation": "list_invoices"}'"#, "16 MiB");
    }
    world.services.inject(Rule::answer(Answer::status(200).body(vec![b'['; 15_000_000])));
    assert_refused(&world, r#"cellsh call freshdesk_get_ticket '{"ticket_id": 1}'"#, "128 deep");
}

#[test]
fn endless_or_bottomless_input_is_refused() {
    let world = World::new();
    let many = |bracket: char| format!("head -c 1000000 /dev/zero | tr '\\0' '{bracket}'");
    assert_refused(&world, "yes | cellsh call freshdesk_get_ticket -", "1 MiB");
    assert_refused(&world, "cellsh run /dev/zero", "1 MiB");
    assert_refused(&world, "cellsh < /dev/zero", "1 MiB");
    assert_refused(&world, "(echo '(list'; yes 1) | cellsh", "1 MiB");
    assert_refused(&world, &format!("{} | cellsh call freshdesk_get_ticket -", many('[')), "128 deep");
    assert_refused(&world, &format!("{} | cellsh", many('(')), "256 deep");
    assert_refused(&world, &format!("(printf '(list '; {}) | cellsh", many('`')), "256 deep");
    std::fs::remove_file(world.path("config.jsonc")).unwrap();
    assert_refused(&world, "ln -s /dev/zero \"$CELLSH_HOME/config.jsonc\"; cellsh tools", "1 MiB");
}

#[test]
fn each_limit_is_met_exactly_and_refused_one_past() {
    let world = World::new();
    let json_depth = |depth: usize| {
        format!(
            "(string-length (nlk:encode-json (nlk:decode-json \"{}{}\")))",
            "[".repeat(depth),
            "]".repeat(depth)
        )
    };
    let scheme_depth = |depth: usize| format!("{}0{}", "(+ 1 ".repeat(depth), ")".repeat(depth));
    let output = world.pipe(
        &[],
        &[
            json_depth(128),
            json_depth(129),
            scheme_depth(256),
            scheme_depth(257),
            "(display (make-string 1048577))".into(),
        ]
        .join("\n"),
    );
    assert_eq!(output.stdout, "256\n256\n");
    assert_has(&output.stderr, &["more than 128 deep", "more than 256 deep", "printed more than the limit"]);

    let large = world.write("large.scm", format!("\"{}\"", "a".repeat(1024 * 1024)));
    assert_has(&world.run(&["run", large.to_str().unwrap()]).stderr, &["over the limit of 1 MiB"]);
    let answer =
        world.answers(&[], &["(freshdesk:add-private-note 286 (make-string 1048576 #\\a))"]).remove(0);
    assert_has(&answer["error"], &["over the limit of 1 MiB"]);
    let output = world.pipe(&["call", "freshdesk_get_ticket", "-"], &" ".repeat(1024 * 1024 + 1));
    assert_eq!((output.code, &output.json()["state"]), (2, &json!("invalid_arguments")));
    assert!(world.services.requests().is_empty());
}

#[test]
fn a_cell_that_prints_past_the_limit_in_pieces_is_refused() {
    let world = World::new();
    let piece = r#"(display (make-string 600000 #\a))"#;
    world.add_cell("loud", &cell("loud", &format!(r#"{piece} (nlk:mask "") {piece} 1"#), ""));
    assert_has(&world.call("loud_run", json!({}))["error"], &["printed more than the limit"]);
}
