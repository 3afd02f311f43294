//! Seeded programs of closures, assignments and loops give what a plain interpreter gives.

use std::cell::Cell;
use std::rc::Rc;

use proptest::prelude::*;
use proptest::test_runner::TestRunner;

use crate::support::{World, draw};

/// A variable or a function is picked from those in scope by its number, wrapping round.
#[derive(Clone, Debug)]
enum Program {
    Number(i64),
    Variable(usize),
    Add(Box<[Program; 2]>),
    If(Box<[Program; 3]>),
    Let(Box<[Program; 3]>),
    Set(usize, Box<[Program; 2]>),
    /// How it is defined, its body, and what follows.
    Function(usize, Box<[Program; 2]>),
    /// Which function, and how it is called.
    Call(usize, usize, Box<Program>),
    Loop(Box<[Program; 2]>),
}

use Program::*;

fn any_program() -> impl Strategy<Value = Program> {
    let leaf = prop_oneof![1 => (0..9i64).prop_map(Number), 3 => (0..9usize).prop_map(Variable)];
    leaf.prop_recursive(7, 60, 3, |inner| {
        let two = || [inner.clone(), inner.clone()].prop_map(Box::new);
        let three = || [inner.clone(), inner.clone(), inner.clone()].prop_map(Box::new);
        prop_oneof![
            two().prop_map(Add),
            three().prop_map(If),
            three().prop_map(Let),
            (0..9usize, two()).prop_map(|(variable, parts)| Set(variable, parts)),
            (0..4usize, two()).prop_map(|(way, parts)| Function(way, parts)),
            (0..9usize, 0..4usize, inner.clone()).prop_map(|(which, way, given)| Call(
                which,
                way,
                given.into()
            )),
            two().prop_map(Loop),
        ]
    })
}

/// With `v` variables and `f` functions in scope.
fn scheme(program: &Program, v: usize, f: usize) -> String {
    let here = |part| scheme(part, v, f);
    match program {
        Number(number) => number.to_string(),
        Variable(which) => format!("v{}", which % v),
        Add(parts) => format!("(modulo (+ {} {}) 997)", here(&parts[0]), here(&parts[1])),
        If(parts) => format!("(if (odd? {}) {} {})", here(&parts[0]), here(&parts[1]), here(&parts[2])),
        Let(parts) => {
            format!(
                "(let ([v{v} {}] [v{} {}]) {})",
                here(&parts[0]),
                v + 1,
                here(&parts[1]),
                scheme(&parts[2], v + 2, f)
            )
        }
        Set(which, parts) => format!("(begin (set! v{} {}) {})", which % v, here(&parts[0]), here(&parts[1])),
        Function(way, parts) => {
            let (body, rest) = (scheme(&parts[0], v + 1, f), scheme(&parts[1], v, f + 1));
            match way {
                0 => format!("(let ([f{f} (lambda (v{v}) {body})]) {rest})"),
                1 => format!("(let () (define (f{f} v{v} . more) {body}) {rest})"),
                2 => format!("(let () (define (f{f} v{v}) (if (< v{v} 0) (f{f} 0) {body})) {rest})"),
                _ => format!(
                    "(let () (define (f{f} x) (g x)) (define (g v{v}) (if (< v{v} 0) (f{f} 0) {body})) {rest})"
                ),
            }
        }
        Call(_, _, given) if f == 0 => here(given),
        Call(which, way, given) => match (way, which % f, here(given)) {
            (0, which, given) => format!("(apply f{which} (list {given}))"),
            (1, which, given) => format!("((car (list f{which})) {given})"),
            (2, which, given) => format!("(call/cc (lambda (out) (out (f{which} {given}))))"),
            (_, which, given) => format!("(f{which} {given})"),
        },
        Loop(parts) => format!(
            "(let loop ([n 2] [v{v} {}]) (if (= n 0) v{v} (loop (- n 1) {})))",
            here(&parts[0]),
            scheme(&parts[1], v + 1, f)
        ),
    }
}

#[derive(Clone)]
struct Scope<'a> {
    variables: Vec<Rc<Cell<i64>>>,
    functions: Vec<Rc<(&'a Program, Scope<'a>)>>,
}

impl<'a> Scope<'a> {
    fn with(&self, value: i64) -> Self {
        let mut inner = self.clone();
        inner.variables.push(Rc::new(value.into()));
        inner
    }

    fn value_of(&self, program: &'a Program) -> i64 {
        let variable = |which: &usize| &self.variables[which % self.variables.len()];
        match program {
            Number(number) => *number,
            Variable(which) => variable(which).get(),
            Add(parts) => (self.value_of(&parts[0]) + self.value_of(&parts[1])) % 997,
            If(parts) => self.value_of(&parts[if self.value_of(&parts[0]) % 2 == 1 { 1 } else { 2 }]),
            Let(parts) => {
                self.with(self.value_of(&parts[0])).with(self.value_of(&parts[1])).value_of(&parts[2])
            }
            Set(which, parts) => {
                variable(which).set(self.value_of(&parts[0]));
                self.value_of(&parts[1])
            }
            Function(_, parts) => {
                let mut inner = self.clone();
                inner.functions.push(Rc::new((&parts[0], self.clone())));
                inner.value_of(&parts[1])
            }
            Call(_, _, given) if self.functions.is_empty() => self.value_of(given),
            Call(which, _, given) => {
                let (body, own) = &*self.functions[which % self.functions.len()];
                own.with(self.value_of(given)).value_of(body)
            }
            Loop(parts) => {
                (0..2).fold(self.value_of(&parts[0]), |value, _| self.with(value).value_of(&parts[1]))
            }
        }
    }
}

#[test]
fn a_program_gives_what_an_interpreter_gives_at_the_top_and_in_a_function() {
    let programs = draw(&mut TestRunner::deterministic(), &any_program(), 1000);
    let both_ways =
        |program| format!("(list (let ([v0 5]) {0}) ((lambda (v0) {0}) 5))", scheme(program, 1, 0));
    let world = World::bare();
    for batch in programs.chunks(250) {
        let answers = world.answers(&[], &Vec::from_iter(batch.iter().map(both_ways)));
        for (program, answer) in batch.iter().zip(answers) {
            let expected = Scope { variables: Vec::new(), functions: Vec::new() }.with(5).value_of(program);
            assert_eq!(answer["data"], serde_json::json!([expected, expected]), "{}", both_ways(program));
        }
    }
}

#[test]
fn a_continuation_that_is_entered_again_finds_its_variables_and_a_tail_call_takes_no_stack() {
    let again = "(let ([seen '()] [again #f])
                   (let* ([table (hash 'a 1)] [n (call/cc (lambda (k) (set! again k) 0))])
                     (set! seen (cons (hash-length (hash-insert table n n)) seen))
                     (if (< n 2) (again (+ n 1)) seen)))";
    let endless = "(let loop ([n 3000000]) (cond [(= n 0) 'done] [(odd? n) (apply loop (list (- n 1)))] [else (loop (- n 1))]))";
    assert_eq!(
        World::bare().eval(&format!("(list {again} {endless})")),
        serde_json::json!([[2, 2, 2], "done"])
    );
}
