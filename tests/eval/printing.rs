//! How a value is shown.

use crate::support::{World, assert_has};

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
fn a_defined_name_alone_shows_its_value() {
    assert_eq!(World::bare().pipe(&[], "(define total 42)\ntotal").stdout, "42\n");
}

#[test]
fn a_table_that_is_too_wide_loses_its_last_columns_and_says_so() {
    let world = World::bare();
    let mut shell = world.shell(&[]);
    shell.enter(r#"(define (cell name) (list name (make-string 40 #\x)))"#);
    let shown =
        shell.enter(r#"(list (apply nlk:json-object (append-map cell '("a" "b" "c" "d" "e" "f" "last"))))"#);
    assert_has(&shown, &[&format!("{0}  {0}", "x".repeat(40)), "4 of 7 columns"]);
}
