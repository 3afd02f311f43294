//! The layer: a person's own words and functions over a cell's, in files and typed at the shell.

use serde_json::json;

use crate::support::{World, assert_has, cell, read};

#[test]
fn a_layer_rewords_a_primer_and_replaces_a_function_in_every_engine() {
    let world = World::new();
    let layer = "\u{feff}(set! freshdesk:*primer* (string-append \"Be brief.\\n\" freshdesk:*primer*))\r\n\
                 (define (get-contact args) (nlk:json-object \"hidden\" (setting :account)))\r\n";
    world.write("layer/freshdesk.scm", layer);
    let both = world.eval("(list (help :freshdesk) (freshdesk:get-contact 1))");
    assert_has(&both[0], &["Be brief.\nFreshdesk is"]);
    assert_eq!(both[1]["hidden"], "acme");
    assert!(!world.run(&["--pristine", "eval", "(help :freshdesk)"]).stdout.contains("Be brief"));
}

#[test]
fn a_broken_layer_is_reported_and_skipped() {
    let world = World::new();
    world.write("layer/freshdesk.scm", "(set! freshdesk:*primer* \"half\")\n(set! freshdesk:get-tiket 1)");
    world.write("layer/eval.scm", "(define early 1)\n(car '())");
    world.write("layer/frihet.scm", "(define (check-url settings)\n  (error \"a slip\"))");
    let typed = "(help :freshdesk)\n(+ early 1)\n(* 6 7)\n(list (nlk:json-ref (frihet:status) \"started\"))";
    let output = world.pipe(&[], typed);
    assert_has(&output.stdout, &["(#true)"]);
    assert_has(&output.stderr, &["frihet: its layer is skipped: a slip", "frihet.scm:2"]);
    assert_has(&output.stdout, &["Freshdesk is the company's helpdesk", "42"]);
    assert_has(
        &output.stderr,
        &[
            "layer is skipped",
            "Did you mean get-ticket?",
            "freshdesk.scm:2:1",
            "eval.scm:2:1",
            "early is not defined",
        ],
    );
}

#[test]
fn a_typed_change_applies_at_once_and_lasts_only_if_kept() {
    let world = World::new();
    let typed = "(define words \"Answer in Spanish.\")\n(define (shout text) (string-upcase text))\n\
                 (set! freshdesk:*primer* (shout words))\n(restart-cells)\n(help :freshdesk)\n";
    assert_has(&world.pipe(&[], typed).stdout, &["ANSWER IN SPANISH."]);
    assert!(!world.path("layer").exists());

    world.write("layer/eval.scm", "; mine\n(define old 1)");
    let more = "(define first (freshdesk:get-ticket 1))\n(define id (nlk:json-ref first \"id\"))\n\
                (define secret \"fri_9f8Qw7Er6Ty5Ui4Op3As2Df1\")\n/keep\n/keep\n";
    let kept = world.pipe(&[], &format!("{typed}{more}"));
    assert_eq!((kept.code, kept.stderr.as_str()), (0, ""));
    assert_has(
        &kept.stdout,
        &["Kept 1 change in", "Kept 2 changes in", "Not kept: first", "Not kept: id", "Not kept: secret"],
    );
    assert_eq!(world.read("layer/freshdesk.scm").matches("*primer*").count(), 1);
    assert!(world.read("layer/eval.scm").starts_with("; mine\n(define old 1)\n\n(define words"));

    world.services.clear_requests();
    let later = world.eval("(list (help :freshdesk) freshdesk:*primer* (shout \"a\") old)");
    assert_eq!(later, json!(["ANSWER IN SPANISH.", "ANSWER IN SPANISH.", "A", 1]));
    assert!(world.services.requests().is_empty());
}

#[test]
fn a_typed_change_that_fails_changes_nothing_and_revert_drops_the_rest() {
    let world = World::bare();
    world.add_cell("echo", &format!("(define (word) \"old\")\n{}", cell("echo", "(word)", "")));
    let typed = "(define (echo:word) \"new\")\n(echo:run)\n(set! echo:word (car '()))\n(set! echo:*nothing* 1)\n\
                 (when #t (set! echo:word 1))\n(echo:run)\n/revert\n(echo:run)";
    let output = world.pipe(&[], typed);
    assert_eq!(output.stdout, "new\nnew\nThe echo cell is as its files have it.\nold\n", "{output:?}");
    assert_has(&output.stderr, &["working version goes on", "defines no *nothing*", "a form of its own"]);
}

#[test]
fn a_restart_takes_a_changed_layer_unless_it_is_broken() {
    let world = World::bare();
    world.add_cell("echo", &cell("echo", "\"plain\"", ""));
    world.write("layer/echo.scm", "(define (run args) \"first\")");
    let mut screen = world.shell(&[]);
    world.write("layer/echo.scm", "(define (run args) \"second\")");
    world.write("layer/eval.scm", "(define (twice x) (* 2 x))");
    assert_has(&screen.enter("(echo:run)"), &["first"]);
    screen.enter("(restart-cells)");
    assert_has(&screen.enter("(list (echo:run) (twice 2100))"), &["second", "4200"]);

    world.write("layer/echo.scm", "(define (run args) \"third\"");
    assert_has(&screen.enter("(restart-cells \"echo\")"), &["working version goes on", "echo.scm:1:1"]);
    assert_has(&screen.enter("(echo:run)"), &["second"]);
}

#[test]
fn the_demo_has_no_layer_to_keep() {
    let output =
        World::bare().pipe(&["--demo"], "(set! freshdesk:*primer* \"Mine.\")\n(help :freshdesk)\n/keep");
    assert_eq!((output.code, output.stdout.as_str()), (1, "Mine.\n"));
    assert_has(&output.stderr, &["nothing was kept"]);
}

#[test]
fn keep_neither_breaks_a_layer_nor_adds_to_a_broken_one() {
    let world = World::bare();
    world.add_cell("echo", &format!("(define (word) \"old\")\n{}", cell("echo", "(word)", "")));
    let mut screen = world.shell(&[]);
    screen.enter("(define (echo:word) \"new\") (begin (define a 1)) (define b (+ a 1)) (define c 3)");
    for name in ["echo", "eval"] {
        let path = world.write(&format!("layer/{name}.scm"), "(car 1)");
        assert_has(&screen.enter("/keep"), &["nothing was kept", &format!("{name}.scm:1")]);
        assert_eq!(read(&path), "(car 1)");
        std::fs::remove_file(path).unwrap();
    }
    assert_has(&screen.enter("/keep"), &["Not kept: b", "a is not defined"]);
    assert_eq!(world.eval("(list (echo:run) c)"), json!(["new", 3]));
}
