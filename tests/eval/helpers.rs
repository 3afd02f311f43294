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
