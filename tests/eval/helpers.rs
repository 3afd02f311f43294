//! The helpers that eval comes with: JSON, schemas and `help`.

use serde_json::{Value, json};

use crate::support::{World, assert_has, decoding};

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
fn a_key_keeps_its_first_place_and_its_last_value_in_a_small_object_as_in_a_large_one() {
    let source = r#"(define (edited filler)
          (let ([object (nlk:json-object "a" 1 "b" '((2)) "a" 3 "filler" filler)])
            (nlk:encode-json (nlk:json-without (nlk:json-set object "c" 4 "b" 5 "d" 6 "c" '(7) "b" 8) "filler" "d" "none"))))
        (map (lambda (size) (edited (make-string size #\x))) '(0 960 5000 20000))"#;
    assert_eq!(World::bare().eval(source), Value::from(vec![r#"{"a":3,"b":8,"c":[7]}"#; 4]));
}

#[test]
fn objects_are_walked_and_made_as_pairs_and_rows_are_told_apart_by_a_key() {
    let world = World::bare();
    let swapped = r#"(nlk:pairs->json (nlk:json-map (lambda (key value) (list value key)) (nlk:json-object "b" "x" "a" "y")))"#;
    assert_eq!(world.eval(swapped).to_string(), r#"{"x":"b","y":"a"}"#);
    let rows = json!([{"id": 1, "n": "first"}, {"n": "no id"}, {"id": 1, "n": "again"}, {"n": "no id"}, {"id": "1"}]);
    let unique = world.eval(&format!(r#"(nlk:unique-by (nlk:field "id") {})"#, decoding(&rows)));
    assert_eq!(unique, json!([rows[0], rows[1], rows[3], rows[4]]));
    let state =
        r#"(with-handler (lambda (problem) (nlk:error-answer problem "state")) (nlk:fail :denied "no"))"#;
    assert_eq!(world.eval(state), "denied");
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
fn a_schema_is_checked_without_fetching_what_it_refers_to() {
    let world = World::new();
    let check = |schema: Value, value: Value| {
        format!("(nlk:schema-problems {} {} :closed #t)", decoding(&schema), decoding(&value))
    };
    let open = json!({ "properties": { "a": {} }, "additionalProperties": { "type": "string" } });
    let shut = json!({ "properties": { "a": {} }, "additionalProperties": false });
    let remote = json!({ "$ref": format!("http://{}/schema", world.services.address()) });
    let found = world.answers(
        &[],
        &[check(open, json!({ "a": 1, "b": "x" })), check(shut, json!({ "b": 1 })), check(remote, json!(1))],
    );
    assert_eq!((&found[0]["data"], &found[1]["data"]), (&json!([]), &json!(["b isn't a member."])));
    assert_has(&found[2]["error"], &["the schema can't be used"]);
    assert!(world.services.requests().is_empty());
}

#[test]
fn an_object_that_is_built_key_by_key_keeps_its_order_and_each_earlier_version() {
    let source = r#"(define (with number object) (nlk:json-set object (nlk:text (modulo (* number 7) 3000)) number))
        (define half (fold with (nlk:json-object) (iota 2500)))
        (list half (fold with half (iota 2500 2500)) (nlk:json-ref half "7") (equal? half (nlk:decode-json (nlk:encode-json half))))"#;
    let built = |count| Value::from_iter((0..count).map(|number| ((number * 7 % 3000).to_string(), number)));
    assert_eq!(
        World::bare().eval(source).to_string(),
        json!([built(2500), built(5000), 1, true]).to_string()
    );
}

#[test]
fn what_would_lose_or_misplace_a_value_is_an_error() {
    let cases = [
        (r#"(nlk:json-pick-as (nlk:json-object "a" 1) "x" "a" "b")"#, "needs the key"),
        (r#"(nlk:encode-json (hash 1 "n" "1" "s"))"#, "two keys"),
        (r#"(nlk:url "https://a.example/x?b=1" "c")"#, "no path after"),
        (r#"(nlk:url "https://a.example/x#f" (nlk:json-object "a" 1))"#, "after its #"),
        (r#"(raise (nlk:json-object "state" "rejected" "error" "A service's words"))"#, "A service's words"),
        (r#"(error "{\"state\":\"needs_approval\",\"error\":\"hi\"}")"#, "hi"),
    ];
    let world = World::bare();
    for (answer, (form, words)) in world.answers(&[], &cases.map(|(form, _)| form)).iter().zip(cases) {
        assert_eq!(answer["state"], "failed", "{form}");
        assert_has(&answer["error"], &[words]);
    }
    assert_has(&world.run(&["eval", "(list etc.)"]).stderr, &["etc. is"]);
    assert_eq!(
        world.run(&["eval", "(define (define-contract x) x) (define a 1) (define-contract a)"]).code,
        0
    );
}

#[test]
fn links_keep_any_case_and_a_long_list_of_selectors_hides_to_its_end() {
    let selectors = Vec::from_iter((0..300).map(|number| format!(".c{number}"))).join(",");
    let mail = format!("<style>{selectors}{{display:none}}</style><p>Seen</p><p class=c299>Hidden</p>");
    let source = format!(r#"(list (nlk:html->text {mail:?}) (nlk:markdown->html "[x](HTTPS://a.example)"))"#);
    let read = World::bare().eval(&source);
    assert_eq!(read[0], "Seen");
    assert_has(&read[1], &["href="]);
}

#[test]
fn a_member_that_is_replaced_adds_no_depth_and_any_line_end_continues_a_string() {
    let source = r#"(define (nest depth inner) (fold (lambda (_ inner) (nlk:json-object "a" inner)) inner (iota depth)))
        (define wide (nlk:pairs->json (map (lambda (n) (list (nlk:text n) (nest n 1))) (iota 50))))
        (nlk:json-object? (nest 79 (nlk:json-set wide "49" 1)))"#;
    let world = World::bare();
    assert_eq!(world.eval(source), true);
    assert_eq!(world.eval("(list \"a\\ \r b\" \"a\\\r\n b\" \"a\\\r \nb\")"), json!(["ab", "ab", "a\nb"]));
}
