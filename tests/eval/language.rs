//! Definitions, keywords, and the Scheme that people expect.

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
fn any_name_can_be_defined_even_one_of_steels_builtins_or_macros() {
    let source = "(define (early) (first '(1 2))) (define first (+ 10 (first '(1)))) (define (late) first) (define first 12)
        (define (reset) 3) (define command 4) (set! command 5)
        (list (early) (late) (reset) command 'first `(first ,first) (case 'first [(first) 6] [else 7]))";
    assert_eq!(World::bare().eval(source), json!([1, 12, 3, 5, "first", ["first", 12], 6]));
}

#[test]
fn loops_and_inner_definitions_mean_what_they_do_in_any_scheme() {
    let cases = [
        ("(let loop ([i 0] [seen '()]) (if (< i 3) (loop (+ i 1) (cons i seen)) seen))", json!([2, 1, 0])),
        ("(let loop ([i 0]) (if (< i 2000000) (loop (+ i 1)) i))", json!(2_000_000)),
        ("(let ([n 5]) (let n ([i n]) (if (= i 0) 0 (+ i (n (- i 1))))))", json!(15)),
        (
            "(let outer ([i 2]) (let inner ([j 2]) (cond [(> j 0) (inner (- j 1))] [(> i 0) (outer (- i 1))] [else 7])))",
            json!(7),
        ),
        ("(let walk ([tree '(1 (2 3))]) (if (list? tree) (map walk tree) (* 2 tree)))", json!([2, [4, 6]])),
        ("(let loop ([loop 1]) loop)", json!(1)),
        ("(let loop ([i 0]) (let ([loop (+ i 4)]) loop))", json!(4)),
        ("(let loop () (set! loop 3) loop)", json!(3)),
        ("(length '(let loop ([i 0]) (loop i)))", json!(4)),
        ("(do ([i 0 (+ i 1)] [sum 0 (+ sum i)] [same 9]) ((= i 4) (list sum same)))", json!([6, 9])),
        (
            "((lambda (x) (define y (* x 2)) (define (down n) (if (= n 0) y (down (- n 1)))) (down 3)) 4)",
            json!(8),
        ),
        (
            "(let () (define (e? n) (or (= n 0) (o? (- n 1)))) (define (o? n) (and (> n 0) (e? (- n 1)))) (e? 4))",
            json!(true),
        ),
        ("(let () (define (get) late) (define late 6) (get))", json!(6)),
        (
            "(let () (define total 0) (define (add . ns) (set! total (apply + total ns))) (add 1 2) (add 3) total)",
            json!(6),
        ),
        ("(let () (define (pad [by 2]) (if (> by 3) by (pad 4))) (pad))", json!(4)),
        ("(let () (define fact (lambda (n) (if (= n 0) 1 (* n (fact (- n 1)))))) (fact 5))", json!(120)),
    ];
    let (forms, expected): (Vec<_>, Vec<_>) = cases.into_iter().unzip();
    assert_eq!(World::bare().eval(&format!("(list {})", forms.join(" "))), json!(expected));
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
        (r#"(guard (e [(error-object? e) (error-object-message e)]) (error "boom" 1))"#, json!("boom")),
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
        (
            r#"(list (delete-duplicates '("a" a "a" 1 1.0)) (length (delete-duplicates (list car cdr car))))"#,
            json!([["a", "a", 1, 1.0], 2]),
        ),
        (
            "(map number->string (list (exact 1e20) (inexact->exact -1e19) (exact 2.5)))",
            json!(["100000000000000000000", "-10000000000000000000", "5/2"]),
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
fn equal_compares_every_member_even_one_that_it_has_met_before() {
    let form = r#"
        (define (compared make)
          (let ([one (make 1)] [same (make 1)] [other (make 2)])
            (list (equal? (list one one) (list same same))
                  (equal? (list one one) (list other same))
                  (equal? (list one one) (list same other))
                  (and (member (list one one) (list (list other same))) #t)
                  (and (assoc (list one one) (list (list (list other same)))) #t))))
        (map compared (map (lambda (make) (lambda (n) (make n 5))) (list list cons vector immutable-vector hash hashset)))"#;
    assert_eq!(World::bare().eval(form), json!(vec![[true, false, false, false, false]; 6]));
}

#[test]
fn equal_ends_on_values_that_hold_themselves_or_double_at_every_level() {
    let form = "(define (ring) (let ([items (vector 1 2)]) (vector-set! items 0 items) items))
        (define (doubled) (foldl (lambda (_ half) (list half half)) '(1) (range 64)))
        (list (equal? (ring) (ring)) (equal? (doubled) (doubled)))";
    assert_eq!(World::bare().eval(form), json!([true, true]));
}

#[test]
fn a_list_is_not_taken_for_a_longer_one_that_was_made_of_it() {
    let form = "(let* ([short (range 8)] [long (append short short)])
        (list (eq? short long) (eq? short (push-back short 1)) (eq? long (take long 8))))";
    assert_eq!(World::bare().eval(form), json!([false, false, false]));
}

#[test]
fn json_ref_takes_an_index_into_any_list_or_vector_and_no_key() {
    let form = r#"(map (lambda (rows)
                         (list (map (lambda (index) (nlk:json-ref rows index)) '(0 29 39 40))
                               (with-handler error-object-message (nlk:json-ref rows "id"))))
                       (list (range 40)
                             (cdr (append '(99) (range 20) (range 20 40)))
                             (apply vector (range 40))
                             (apply immutable-vector (range 40))))"#;
    let each = json!([[0, 29, 39, false], r#"a list has no key "id"; use an index, or map over it"#]);
    assert_eq!(World::bare().eval(form), json!(vec![each; 4]));
}
