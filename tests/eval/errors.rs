//! What an error says, and what runs before and after it.

use crate::support::{World, assert_has};

#[test]
fn an_error_names_the_form_and_the_calls_already_made_and_stops_the_loop() {
    let world = World::new();
    let script = "(define seen 0)\n(for-each (lambda (id) (freshdesk:add-private-note id \"hi\"))\n  '(286 287 9999 285))\n(display \"after\")";
    let output = world.run(&["run", world.write("script.scm", script).to_str().unwrap()]);
    assert_eq!((output.code, output.stdout.as_str()), (1, ""));
    assert_has(
        &output.stderr,
        &[
            "rejected",
            "in (for-each",
            "line 2 of",
            "calls already made: freshdesk:add-private-note × 2 (succeeded)",
        ],
    );
    assert_eq!(world.freshdesk_writes().len(), 3);
}

#[test]
fn an_error_exits_as_call_would() {
    let world = World::new();
    for (source, code) in
        [("(car 1)", 1), ("(freshdesk:get-ticket 0)", 2), ("(freshdesk:reply-to-ticket 286 \"x\")", 3)]
    {
        assert_eq!(world.run(&["eval", source]).code, code, "{source}");
    }
}

#[test]
fn nothing_runs_unless_all_of_the_source_can_be_read() {
    let world = World::new();
    let output = world.run(&["eval", "(freshdesk:add-private-note 286 \"x\")\n(list [1 2)"]);
    assert_has(&output.stderr, &["expected ] here", ":2:11", "^"]);
    assert!(world.services.requests().is_empty());
}

#[test]
fn a_misspelt_name_in_a_function_is_an_error_and_never_a_value() {
    let world = World::new();
    let forms = [
        r#"(define (greet name) (freshdesk:add-private-note 286 (to-string "Dear" nmae)))"#,
        r#"(greet "Ada")"#,
        "(define (careful?) (if dry-rnu 'yes 'no))",
        "(careful?)",
        "(list dry-rnu)",
        "(define checks (list careful?))",
        "(define dry-rnu #f)",
        "((car checks))",
        "(define (ev? n) (or (= n 0) (od? (- n 1)))) (define (od? n) (and (> n 0) (ev? (- n 1)))) (ev? 4)",
        "(define (fixed) typo) (define (fixed) 1) (define typo 2) (fixed)",
    ];
    let output = world.pipe(&[], &forms.join("\n"));
    assert_eq!(output.stdout, "no\n#true\n1\n", "{output:#?}");
    assert_has(
        &output.stderr,
        &["greet can't run, because nmae is not", "dry-rnu is not", "in (list dry-rnu)"],
    );
    assert!(world.services.requests().is_empty());

    world.add_cell(
        "early",
        r#"(define words (nlk:text "Dear " name)) (define name "Ada") (define-cell early)"#,
    );
    assert_has(&world.run(&["cells"]).stdout, &["name is not defined"]);
}

#[test]
fn common_slips_name_their_repair() {
    let forms = [
        "(length (freshdesk:list-tickets))",
        "(map car (freshdesk:get-ticket 286))",
        "(nlk:http :get 1)",
        "(list true)",
    ];
    let errors = World::new().pipe(&[], &forms.join("\n")).stderr;
    assert_eq!(errors.matches("read a member with nlk:json-ref").count(), 2, "{errors}");
    assert_has(&errors, &["nlk:http is for cells alone", "Write #t"]);
    assert!(errors.len() < 1000, "{errors}");
}

#[test]
fn common_lisp_is_named_as_that() {
    assert_has(&World::bare().run(&["eval", "(defun f (x) x)"]).stderr, &["Common Lisp", "(define (name"]);
}

#[test]
fn a_stray_backslash_or_bar_is_one_error_and_swallows_no_later_line() {
    let output = World::bare()
        .pipe(&[], "(list a\\ 1)\n(list +|\n)\n(list |\n)\n(list #!x)\n(list 12;c\n 3'a '|b c|)");
    assert_eq!(output.stderr.matches("error: ").count(), 4, "{}", output.stderr);
    assert_eq!(output.stdout, "(12 3 a |b c|)\n");
}
