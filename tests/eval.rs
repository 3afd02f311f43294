//! Eval as a language: definitions, errors, keywords and JSON.

use serde_json::json;

use crate::support::{World, assert_has};

#[test]
fn redefining_works_as_in_any_lisp() {
    let lines = [
        "(define (outer) (* rate (inner)))",
        "(outer)",
        "(define (inner) 1) (define rate 10)",
        "(outer)",
        "(define (inner) 2) (set! rate 100)",
        "(outer)",
        "(define inner (car '()))",
        "(outer)",
        "(define never (car '()))",
        "(if never \"truthy\" \"falsy\")",
        "(define (length list) 'mine)",
        "(list (length 1) (nlk:count-by even? '(1 2 4)))",
    ];
    let output = World::bare().pipe(&[], &lines.join("\n"));
    let printed: String = output.stdout.split_whitespace().collect();
    assert_eq!(printed, ["10", "200", "200", r##"["mine",{"#false":1,"#true":2}]"##].concat());
    assert_has(&output.stderr, &["is not defined", "never is not defined"]);
}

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
fn a_handler_gets_the_answer_and_may_raise_inside_another() {
    let world = World::new();
    let nested = "(with-handler (lambda (outer) (list (error-object-message outer) (nlk:json-ref (nlk:error-answer outer) \"state\")))
                    (with-handler (lambda (inner) (with-handler (lambda (third) (raise inner)) (error \"x\")))
                      (freshdesk:get-ticket 0)))";
    assert_eq!(
        world.eval(nested),
        json!(["ticket_id: expected at least 1, got a number (0)", "invalid_arguments"])
    );
}

#[test]
fn keywords_are_rewritten_in_code_and_left_alone_in_text() {
    let source = r#"(define (f a #:by [by 1]) (+ a by))
        #| :x ( |# #;(:gone) (list :a ':b "c :d" #\: 'e:f (f 1 :by 2) "\u00e9\/\ud83d\ude00\x41;" (equal? :a '#:a)) ; :g ("#;
    assert_eq!(World::bare().eval(source), json!(["a", "b", "c :d", ":", "e:f", 3, "é/😀A", true]));
}

#[test]
fn macros_structs_and_string_ports_work() {
    let source = r#"(define-syntax swapped (syntax-rules () [(_ a b) (list b a)])) (defmacro (ten form) 10) (struct point (x y))
        (list (swapped 1 2) (ten) (point-y (point 3 4)) (with-output-to-string (lambda () (display 5))) (match '(6) [(list n) n]))"#;
    assert_eq!(World::bare().eval(source), json!([[2, 1], 10, 4, "5", 6]));
}

#[test]
fn cond_has_all_its_standard_clauses() {
    let source = "(define (down n) (cond [(= n 0) 'done] [(- n 1) => down]))
        (list (cond [(+ 1 1)] [else 0]) (cond [#f] [3]) (cond [#f 1] [(list 4) => car]) (cond [#f => car] [else 0 5])
              (cond [#f 1]) (cond [#t (define six 6) six]) (down 100000))";
    assert_eq!(World::bare().eval(source), json!([2, 3, 4, 5, null, 6, "done"]));
}

#[test]
fn the_scheme_that_people_write_from_memory_works() {
    let cases = [
        ("(guard (e [(symbol? e) (list e)]) (raise 'x))", json!(["x"])),
        (r#"(guard (e [(error-object? e) (error-object-message e)]) (error "boom" 1))"#, json!("boom 1")),
        ("(guard (e [else e]) (guard (inner [(string? inner) 0]) (raise 42)))", json!(42)),
        ("(guard (e [(error-object? e) 'real]) (guard (e [#t e]) (raise 1)) (car '()))", json!("real")),
        ("(let ([a 9]) (let-values ([(a b) (values 1 2)] [(c) (values a)]) (list a b c)))", json!([1, 2, 9])),
        ("(let*-values ([(a b) (partition even? '(1 2))] [(c) (car a)]) (list b c))", json!([[1], 2])),
        (
            "(let () (define-record-type point (make y x) point? (x px) (y py set-py!))
               (let ([p (make 1 2)]) (set-py! p 5) (list (px p) (py p) (point? p) (point? 1))))",
            json!([2, 5, true, false]),
        ),
        ("(list (reduce max 0 '(-1 -2)) (reduce + 0 '()) (fold-left - 0 '(1 2)))", json!([-1, 0, -3])),
        ("(list (hash-ref (hash 1 2) 1) (hash-ref (hash) 1 0) (hash-ref (hash) 1 list))", json!([2, 0, []])),
        ("(let ([n 0]) (for-each (lambda (a b) (set! n (+ n (* a b)))) '(1 2) '(3 4)) n)", json!(11)),
        (
            "(list (iota 2 1 5) (count odd? (iota 4)) (delete-duplicates '(1 2 1)))",
            json!([[1, 6], 2, [1, 2]]),
        ),
        (r#"(list (string-split "a,b" ",") (string-split " a b"))"#, json!([["a", "b"], ["a", "b"]])),
        (r#"(list (string-contains "héllo" "l") (string-prefix? "he" "hello"))"#, json!([2, true])),
        (r#"(list (format "~a ~s~%~~" "a" "b") (format #f "~a" 1.5))"#, json!(["a \"b\"\n~", "1.5"])),
    ];
    let forms: Vec<&str> = cases.iter().map(|(form, _)| *form).collect();
    for ((form, expected), answer) in cases.iter().zip(World::bare().answers(&[], &forms)) {
        assert_eq!(&answer["data"], expected, "{form}: {answer}");
    }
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
fn json_helpers_keep_null_false_and_missing_apart() {
    let source = r#"(define o (nlk:decode-json "{\"z\":null,\"f\":false,\"e\":[],\"rows\":[{\"id\":151000012345},null]}"))
        (list (map (lambda (key) (nlk:json-has? o key)) '("z" "f" "e" "missing")) (nlk:json-ref o "z" "deeper")
              (length (nlk:json-ref o "rows")) (nlk:url "https://a.example" (nlk:json-ref o "rows" 0 "id"))
              (nlk:json-pick o "f" "z") (equal? o (nlk:decode-json (nlk:encode-json o))) (equal? o (nlk:json-set o "f" 1))
              (nlk:sort-by car '((2 "a") (1 "b") (2 "c") (1 "d"))))"#;
    let sorted = json!([[1, "b"], [1, "d"], [2, "a"], [2, "c"]]);
    let expected = json!([[false, true, true, false], false, 2, "https://a.example/151000012345", {"f": false, "z": null}, true, false, sorted]);
    assert_eq!(World::bare().eval(source), expected);
}

#[test]
fn values_print_for_a_person_and_json_keeps_stdout_for_the_value() {
    let world = World::bare();
    let output = world.pipe(&[], "(list 1 \"a\" 'b)\n(nlk:json-object \"a\" '(1))\n(list (nlk:json-object \"id\" 1 \"name\" \"x\"))\n(define x 1)");
    assert_eq!(output.stdout, "(1 \"a\" b)\n{\n  \"a\": [\n    1\n  ]\n}\nid  name\n1   x\n1 row\n");
    let output = world.run(&["eval", "--json", "(display \"noise\") 1"]);
    assert_eq!((output.stdout.as_str(), output.stderr.as_str()), ("1\n", "noise\n"));
    assert_has(&world.run(&["eval", "--json", "car"]).stderr, &["a function can't be written as JSON"]);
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
fn help_covers_verbs_and_primitives_and_suggests() {
    let output = World::new()
        .pipe(&[], "(help)\n(help freshdesk:get-ticket)\n(help \"nlk:json-ref\")\n(help :freshdsk)");
    assert_has(
        &output.stdout,
        &["(help :freshdesk)", "(freshdesk:get-ticket :ticket-id …)", "(nlk:json-ref value key-or-index …)"],
    );
    assert_has(&output.stderr, &["Did you mean :freshdesk?"]);
}

#[test]
fn any_name_can_be_defined_even_one_of_steels_builtins_or_macros() {
    let source = "(define (early) (first '(1 2))) (define first (+ 10 (first '(1)))) (define (late) first) (define first 12)
        (define (reset) 3) (define command 4) (set! command 5)
        (list (early) (late) (reset) command 'first `(first ,first) (case 'first [(first) 6] [else 7]))";
    assert_eq!(World::bare().eval(source), json!([1, 12, 3, 5, "first", ["first", 12], 6]));
}

#[test]
fn a_defined_name_alone_shows_its_value() {
    assert_eq!(World::bare().pipe(&[], "(define total 42)\ntotal").stdout, "42\n");
}

#[test]
fn rows_that_are_too_wide_for_the_terminal_come_one_by_one() {
    let world = World::bare();
    let mut shell = world.shell(&[]);
    shell.enter(r#"(define (cell name) (list name (make-string 40 #\x)))"#);
    let shown =
        shell.enter(r#"(list (apply nlk:json-object (append-map cell '("a" "b" "c" "d" "e" "f" "last"))))"#);
    assert_has(&shown, &[&format!("last  {}", "x".repeat(40))]);
}

#[test]
fn a_stray_backslash_or_bar_is_one_error_and_swallows_no_later_line() {
    let output = World::bare()
        .pipe(&[], "(list a\\ 1)\n(list +|\n)\n(list |\n)\n(list #!x)\n(list 12;c\n 3'a '|b c|)");
    assert_eq!(output.stderr.matches("error: ").count(), 4, "{}", output.stderr);
    assert_eq!(output.stdout, "(12 3 a b c)\n");
}

#[test]
fn common_lisp_is_named_as_that() {
    assert_has(&World::bare().run(&["eval", "(defun f (x) x)"]).stderr, &["Common Lisp", "(define (name"]);
}

#[test]
fn functions_outlast_the_change_of_worker_that_keeps_memory_flat() {
    let world = World::bare();
    let forms: String = (0..1100).map(|number| format!("(twice {number})\n")).collect();
    let output = world.pipe(&[], &format!("(define (twice n) (* 2 n))\n{forms}"));
    assert_eq!((output.stdout.lines().count(), output.stdout.lines().last()), (1100, Some("2198")));
}
