//! A standard name gives the standard's value, or an error.

use std::process::Command;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Signed, Zero};
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::support::{World, assert_has, read};

/// Each check prints one line.
const CHECKS: &str = r#"
(define (say holds? form value) (write (if holds? 'ok (list form value))) (newline))
(define-syntax is
  (syntax-rules () [(_ form expected) (let ([value form]) (say (equal? value 'expected) 'form value))]))
(define-syntax refused
  (syntax-rules () [(_ form ...) (let ([all (list (guard (e [#t 'refused]) form) ...)]) (say (every symbol? all) '(form ...) all))]))
"#;

fn assert_all_hold(mut run: impl FnMut(&str) -> String) {
    for name in ["syntax", "numbers", "lists", "text"] {
        let checks = read(format!("{}/tests/eval/standard/{name}.scm", env!("CARGO_MANIFEST_DIR")));
        let count =
            checks.lines().filter(|line| line.starts_with("(is ") || line.starts_with("(refused ")).count();
        assert_eq!(run(&format!("{CHECKS}{checks}")).replace("ok\n", "."), ".".repeat(count), "{name}");
    }
}

#[test]
fn the_standards_own_examples_hold() {
    let world = World::bare();
    assert_all_hold(|source| {
        let output = world.run(&["run", world.write("checks.scm", source).to_str().unwrap()]);
        output.stdout + &output.stderr
    });
}

#[test]
#[ignore = "checks the checks, and needs Guile 3"]
fn guile_agrees_with_what_is_expected() {
    let world = World::bare();
    let imports = "(import (scheme base) (scheme char) (scheme lazy) (scheme inexact) (scheme case-lambda))
        (use-modules ((srfi srfi-1) #:hide (map for-each member assoc list-copy)) (srfi srfi-69))
        (read-enable 'r7rs-symbols) (read-enable 'r6rs-hex-escapes) (read-enable 'hungry-eol-escapes)\n";
    assert_all_hold(|source| {
        let file = world.write("checks.scm", format!("{imports}{}", source.replace("#u8(", "#vu8(")));
        let output = Command::new("guile").arg("--no-auto-compile").arg(file).output().unwrap();
        let complaints = if output.status.success() { Vec::new() } else { output.stderr };
        String::from_utf8([output.stdout, complaints].concat()).unwrap()
    });
}

#[test]
fn every_definition_of_the_library_compiles() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/scheme/library")).unwrap();
    let library: String = files.map(|file| read(file.unwrap().path())).collect();
    let names = library.lines().filter_map(|line| line.strip_prefix("(define (")?.split([' ', ')']).next());
    let names: Vec<&str> = names.filter(|name| !name.starts_with('#')).collect();
    assert!(names.len() > 300);
    assert_eq!(World::bare().eval(&format!("(count procedure? (list {}))", names.join(" "))), names.len());
}

#[test]
fn exact_arithmetic_agrees_with_num_rational_round_the_edges_of_32_and_64_bits() {
    let mut random = StdRng::seed_from_u64(15);
    let mut integer = || {
        let edge =
            BigInt::from(1) << [0, 4, 15, 16, 31, 31, 32, 53, 63, 63, 64, 100][random.random_range(0..12)];
        (edge + random.random_range(-2..=2)) * if random.random() { 1 } else { -1 }
    };
    let mut number = |is_whole| {
        let below: BigInt = if is_whole { 1.into() } else { integer() };
        BigRational::new(integer(), if below.is_zero() { 100.into() } else { below })
    };
    let mut cases = Vec::new();
    for round in 0..600 {
        let (a, b) = (number(round % 2 == 0), number(round % 4 < 2));
        let order = BigRational::from(BigInt::from(a.cmp(&b) as i8));
        let mut results = vec![
            &a + &b,
            &a - &b,
            &a * &b,
            -&a,
            a.abs(),
            a.floor(),
            a.ceil(),
            a.trunc(),
            a.clone().max(b.clone()),
            order,
        ];
        if !b.is_zero() {
            results.push(&a / &b);
            if a.is_integer() && b.is_integer() {
                results.extend([(&a / &b).trunc(), &a % &b, &a - &b * (&a / &b).floor()]);
            }
        }
        cases.push((format!("({a} {b})"), Vec::from_iter(results.iter().map(ToString::to_string))));
    }
    let source = format!(
        "(define (results a b)
           (append (list (+ a b) (- a b) (* a b) (- a) (abs a) (floor a) (ceiling a) (truncate a) (max a b) (cond [(< a b) -1] [(= a b) 0] [(> a b) 1]))
                   (if (zero? b) '() (list (/ a b)))
                   (if (and (integer? a) (integer? b) (not (zero? b))) (list (quotient a b) (remainder a b) (modulo a b)) '())))
         (map (lambda (pair) (map number->string (apply results pair))) '({}))",
        cases.iter().map(|(pair, _)| pair.as_str()).collect::<String>()
    );
    let answers = World::bare().eval(&source);
    for (index, (pair, expected)) in cases.iter().enumerate() {
        assert_eq!(answers[index], json!(expected), "{pair}");
    }
}

#[test]
fn steels_own_names_give_right_values_too() {
    let source = r#"(define (object) (nlk:json-object "a" 1 "b" 2))
        (struct point (x y) #:mutable)
        (list (hashset->list (hashset-difference (hashset 1 2) (hashset 2 3)))
              (hashset-length (hashset (object) (object) (nlk:json-object "b" 2 "a" 1)))
              (number->string (arithmetic-shift 1 64))
              (transduce '(2147483647/100 1/3000000000) (mapping (lambda (x) (* x 300))) (into-max))
              (let ([p (point 1 2)]) (set-point-x! p 3) (list (point-x p) (point? p)))
              (match '(1 2 3 4) [(list 2 _ ...) 'no] [(list a rest ... (? even? z)) (list a rest z)])
              (~>> '(1 2) (map add1) sum)
              (case "open" [("open") 1] [else 0]))"#;
    assert_eq!(
        World::bare().eval(source),
        json!([[1], 1, "18446744073709551616", 6442450941_u64, [3, true], [1, [2, 3], 4], 5, 1])
    );
}

#[test]
fn a_name_from_another_lisp_gets_ours() {
    let errors = World::bare().pipe(&[], "(mapcar car '())\n(hash-set! 1 2 3)\n(set-car! '(1) 2)").stderr;
    assert_has(
        &errors,
        &["mapcar is not defined. Write map", "Write hash-table-set!", "pairs and strings can't be changed"],
    );
}

#[test]
fn a_helper_below_its_caller_wins_over_the_librarys_name_and_no_change_is_lost_in_silence() {
    let source = "(import (scheme base) (srfi 1))
        (define (main) (list (sum '(1 2)) (map round '(1.5)) (bump!) (map (cut - <> 1) '(5)) (and-let* ([x 1] [(odd? x)]) x)))
        (define (bump!) (set! count (+ count 1)) count)
        (define (sum items) (* 10 (apply + items))) (define (round x) 'mine) (define count 0) (main)";
    assert_eq!(World::bare().eval(source), json!([30, ["mine"], 1, [4], 1]));
    let output = World::bare()
        .pipe(&[], "(define rows (list 1))\n(append! rows (list 2))\n(append! (list 1) (list 2))");
    assert_has(&output.stderr, &["(set! name (append …))"]);
    assert_eq!(output.stdout, "(1 2)\n");
}
