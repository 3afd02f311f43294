//! Grouping, exact sums, money and CSV.

use serde_json::json;

use crate::support::{World, assert_has};

const ROWS: &str = r#"(define rows (nlk:decode-json "[{\"to\":\"b\",\"total\":0.1},{\"to\":\"a\",\"total\":\"19.99\"},
    {\"to\":\"b\",\"total\":0.2,\"dueDate\":\"x\"},{\"to\":\"a\",\"total\":null}]"))"#;

#[test]
fn rows_are_grouped_and_totalled_exactly() {
    let report = r#"(nlk:json-map (lambda (to group) (list to (length group) (nlk:sum-by (nlk:field "total") group)))
                                 (nlk:group-by (nlk:field "to") rows))"#;
    assert_eq!(World::bare().eval(&format!("{ROWS} {report}")), json!([["b", 2, 0.3], ["a", 2, 19.99]]));
}

#[test]
fn money_rounds_what_was_written_half_away_from_zero() {
    let source =
        "(append (map nlk:money (list 32.3 1.005 -2.675 -0.001 1/3 1e21 (* 21/100 (nlk:decimal 19.99))))
                          (list (nlk:money 2.5 0) (number->string (nlk:decimal 19.99))))";
    let expected =
        ["32.30", "1.01", "-2.68", "0.00", "0.33", "1000000000000000000000.00", "4.20", "3", "1999/100"];
    assert_eq!(World::bare().eval(source), json!(expected));
    for answer in World::bare()
        .answers(&[], &["(nlk:money #f)", "(nlk:decimal +nan.0)", r#"(nlk:sum-by id '("1,50"))"#])
    {
        assert_has(&answer, &["needs a finite number"]);
    }
}

#[test]
fn sorting_by_a_key_is_stable_and_exact() {
    let source = "(map cdr (nlk:sort-by car '((9007199254740993 . a) (9007199254740992 . b) (1/3 . c) (0.3333333333333333 . d) (#f . e) (1/3 . f))))";
    assert_eq!(World::bare().eval(source), json!(["e", "d", "c", "f", "b", "a"]));
}

#[test]
fn a_cell_of_a_csv_stays_text() {
    let source = r#"(list (nlk:csv '(("=1+1" " @a" "+34 600" "-x" -5 "-2.50") ("a,\"b\"\nc" 1/2)))
                          (nlk:csv (list (nlk:json-object "a" 1) (nlk:json-object "=b" #t))))"#;
    let expected =
        ["'=1+1,' @a,'+34 600,'-x,-5,-2.50\r\n\"a,\"\"b\"\"\nc\",0.5\r\n", "a,'=b\r\n1,\r\n,true\r\n"];
    assert_eq!(World::bare().eval(source), json!(expected));
}

#[test]
fn members_are_bound_by_name_and_a_day_stays_a_day() {
    let source = r#"(list (with-json (third rows) (to due-date missing) (list to due-date missing))
                          (nlk:add-days "2026-01-31" -30) (nlk:add-days "2026-01-31T10:00:00Z" 1))"#;
    let expected = json!([["b", "x", false], "2026-01-01", "2026-02-01T10:00:00Z"]);
    assert_eq!(World::bare().eval(&format!("{ROWS} {source}")), expected);
}
