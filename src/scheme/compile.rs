//! Turns expanded code into the instructions of Steel's virtual machine. Steel's own compiler is never used.
//!
//! A function is written from its end to its start. So at each read of a variable it is known whether another
//! follows, and the last can move the value, which lets a table that nothing else holds be changed in place.

use std::rc::Rc;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use steel::compiler::code_gen::fresh_function_id;
use steel::compiler::constants::ConstantMap;
use steel::compiler::program::RawProgramWithSymbols;
use steel::core::instructions::{Instruction, u24};
use steel::core::labels::Expr;
use steel::core::opcode::OpCode::{self, *};
use steel::parser::parser::{SourceId, SyntaxObject};
use steel::parser::span::Span;
use steel::parser::tokens::TokenType;

use super::code::{Callee, Code, Lambda, Slot, Variable};

type Identity = *const Variable;

/// Inner functions that are passed to each other, and how many other parameters the one in question has.
type Knot = (Rc<[Rc<Variable>]>, usize);

/// `unset` holds what an inner definition is until it has been run.
pub(super) fn program(forms: &[Code], unset: Slot) -> RawProgramWithSymbols {
    let mut compiler = Compiler { function: Function::default(), knots: FxHashMap::default(), unset };
    let mut top_level = |form| {
        compiler.add(POPPURE, 0);
        compiler.value(form, 0);
        std::mem::take(&mut compiler.function).finish()
    };
    RawProgramWithSymbols::new(forms.iter().map(&mut top_level).collect(), ConstantMap::new(), String::new())
}

/// The number of the place that a call was given.
pub(super) fn place_in(span: Span) -> Option<u32> {
    span.source_id.map(|_| span.start)
}

struct Compiler {
    function: Function,
    knots: FxHashMap<Identity, Knot>,
    unset: Slot,
}

#[derive(Default)]
struct Function {
    backwards: Vec<Instruction>,
    /// Where the jumps are. Until the function is finished, their targets count from its end.
    jumps: Vec<usize>,
    /// Where on the stack each of its own variables is.
    offsets: FxHashMap<Identity, usize>,
    captured: IndexMap<Identity, (), FxBuildHasher>,
    read_later: FxHashSet<Identity>,
}

impl Function {
    fn finish(mut self) -> Vec<Instruction> {
        let length = self.backwards.len();
        for jump in self.jumps {
            let target = &mut self.backwards[jump].payload_size;
            *target = u24::from_usize(length - target.to_usize());
        }
        self.backwards.reverse();
        self.backwards
    }
}

impl Compiler {
    fn value(&mut self, code: &Code, depth: usize) {
        self.code(code, depth, false);
    }

    /// Each is left on the stack.
    fn values(&mut self, codes: &[Code], depth: usize) {
        codes.iter().enumerate().rev().for_each(|(index, code)| self.value(code, depth + index));
    }

    /// The function has `depth` values on the stack before this code runs. In its tail, the code also returns.
    fn code(&mut self, code: &Code, depth: usize, is_tail: bool) {
        if is_tail && !matches!(code, Code::If(_) | Code::Sequence(..) | Code::Let(..) | Code::Letrec(..)) {
            self.add(POPPURE, 0);
        }
        match code {
            Code::Push(instruction) => self.add(*instruction, 0),
            Code::Global(Slot(index)) => self.add(PUSH, *index),
            Code::Local(variable) => self.local(variable, depth),
            Code::SetGlobal(..) | Code::SetLocal(..) => {
                self.add(VOID, 0);
                self.statement(code, depth);
            }
            Code::If(parts) => self.conditional(parts, depth, is_tail),
            Code::Sequence(statements, last) => {
                self.code(last, depth, is_tail);
                statements.iter().for_each(|statement| self.statement(statement, depth));
            }
            Code::Lambda(lambda) => self.lambda(&[], lambda),
            Code::Let(bindings, body) => {
                self.scope(bindings.iter().map(|(variable, _)| variable), body, depth, is_tail);
                for (index, (variable, value)) in bindings.iter().enumerate().rev() {
                    if variable.is_assigned.get() {
                        self.add_primitive(NEWBOX, None);
                    }
                    self.value(value, depth + index);
                }
            }
            Code::Letrec(definitions, body) => self.letrec(definitions, body, depth, is_tail),
            Code::Call(place, Callee::Instruction(instruction), arguments) => {
                self.add_primitive(*instruction, *place);
                self.values(arguments, depth);
            }
            Code::Call(place, Callee::Value(function), arguments) => {
                self.call(*place, function, arguments, depth, is_tail)
            }
        }
    }

    fn statement(&mut self, code: &Code, depth: usize) {
        self.add(POPSINGLE, 0);
        match code {
            Code::SetGlobal(Slot(index), value) => {
                self.add(SET, *index);
                self.value(value, depth);
            }
            Code::SetLocal(variable, value) => self.fill_box(variable, value, depth),
            _ => self.value(code, depth),
        }
    }

    fn conditional(&mut self, [test, then, otherwise]: &[Code; 3], depth: usize, is_tail: bool) {
        let (end, read_after) = (self.function.backwards.len(), self.function.read_later.clone());
        self.code(otherwise, depth, is_tail);
        let start_of_otherwise = self.function.backwards.len();
        let read_otherwise = std::mem::replace(&mut self.function.read_later, read_after);
        if !is_tail {
            self.add_jump(JMP, end);
        }
        self.code(then, depth, is_tail);
        self.function.read_later.extend(read_otherwise);
        self.add_jump(IF, start_of_otherwise);
        self.value(test, depth);
    }

    fn call(&mut self, place: Option<u32>, function: &Code, arguments: &[Code], depth: usize, is_tail: bool) {
        let (call, call_global) = if is_tail { (TAILCALL, CALLGLOBALTAIL) } else { (FUNC, CALLGLOBAL) };
        if let Code::Local(function) = function
            && let Some((knot, _)) =
                self.knots.get(&Rc::as_ptr(function)).filter(|(_, count)| *count == arguments.len()).cloned()
        {
            self.add_at(place, call, knot.len() + arguments.len());
            self.read(function);
            self.values(arguments, depth + knot.len());
            return knot.iter().rev().for_each(|member| self.read(member));
        }
        self.add_at(place, call, arguments.len());
        match function {
            Code::Global(Slot(index)) => self.add(call_global, *index),
            _ => self.value(function, depth + arguments.len()),
        }
        self.values(arguments, depth);
    }

    fn local(&mut self, variable: &Rc<Variable>, depth: usize) {
        if let Some((_, count)) = self.knots.get(&Rc::as_ptr(variable)) {
            // Whoever gets it as a value doesn't know to pass it the knot.
            let parameters = Vec::from_iter((0..*count).map(|_| Rc::<Variable>::default()));
            let arguments = parameters.iter().cloned().map(Code::Local).collect();
            let body = Code::call(None, Code::Local(variable.clone()), arguments).into();
            return self.value(&Code::Lambda(Lambda { parameters, has_rest: false, body }), depth);
        }
        if variable.is_assigned.get() {
            self.add_primitive(UNBOX, None);
        }
        self.read(variable);
    }

    fn read(&mut self, variable: &Rc<Variable>) {
        self.fetch(Rc::as_ptr(variable), [MOVEREADLOCAL, READLOCAL, READCAPTURED]);
    }

    /// A variable that isn't the function's own is captured.
    fn fetch(&mut self, variable: Identity, [last, earlier, captured]: [OpCode; 3]) {
        let function = &mut self.function;
        let (instruction, index) = match function.offsets.get(&variable) {
            Some(offset) => (if function.read_later.insert(variable) { last } else { earlier }, *offset),
            None => (captured, function.captured.insert_full(variable, ()).0),
        };
        self.add(instruction, index);
    }

    /// Leaves the old value on the stack.
    fn fill_box(&mut self, variable: &Rc<Variable>, value: &Code, depth: usize) {
        self.add_primitive(SETBOX, None);
        self.value(value, depth + 1);
        self.read(variable);
    }

    /// A body, for when the variables' values have just been put on the stack.
    fn scope<'a>(
        &mut self,
        variables: impl Iterator<Item = &'a Rc<Variable>>,
        body: &Code,
        depth: usize,
        is_tail: bool,
    ) {
        let inner_depth = self.lay_out(variables, depth);
        if !is_tail {
            self.add(LETENDSCOPE, depth);
        }
        self.code(body, inner_depth, is_tail);
    }

    /// Returns the depth above them.
    fn lay_out<'a>(&mut self, variables: impl Iterator<Item = &'a Rc<Variable>>, depth: usize) -> usize {
        variables.fold(depth, |offset, variable| {
            self.function.offsets.insert(Rc::as_ptr(variable), offset);
            offset + 1
        })
    }

    fn lambda(&mut self, knot: &[Rc<Variable>], Lambda { parameters, has_rest, body }: &Lambda) {
        let outer = std::mem::take(&mut self.function);
        let count = self.lay_out(knot.iter().chain(parameters), 0);
        let assigned =
            Vec::from_iter((knot.len()..count).zip(parameters).filter(|(_, it)| it.is_assigned.get()));
        self.scope(assigned.iter().map(|(_, parameter)| *parameter), body, count, true);
        for (given, _) in assigned.iter().rev() {
            self.add_primitive(NEWBOX, None);
            self.add(MOVEREADLOCAL, *given);
        }
        let mut inner = std::mem::replace(&mut self.function, outer);
        let captured = std::mem::take(&mut inner.captured);

        self.add(ECLOSURE, count);
        let end = self.function.backwards.len();
        self.function.backwards.extend(inner.finish().into_iter().rev());
        for variable in captured.keys().rev() {
            self.fetch(*variable, [COPYCAPTURESTACK, COPYCAPTURESTACK, COPYCAPTURECLOSURE]);
        }
        if !captured.is_empty() {
            self.add(NDEFS, captured.len());
        }
        self.add(PASS, fresh_function_id());
        self.add(PASS, usize::from(*has_rest));
        let length = self.function.backwards.len() + 1 - end;
        self.add(if captured.is_empty() { PUREFUNC } else { NEWSCLOSURE }, length);
    }

    /// A function in a box makes a cycle, which Steel hardly ever collects, and that keeps all that the
    /// function refers to. So where they can be, the functions are passed to each other instead.
    fn letrec(
        &mut self,
        definitions: &[(Option<Rc<Variable>>, Code)],
        body: &Code,
        depth: usize,
        is_tail: bool,
    ) {
        let variables = || definitions.iter().flat_map(|(variable, _)| variable);
        let lambdas = definitions.iter().map(|definition| match definition {
            (Some(it), Code::Lambda(lambda))
                if !(it.is_assigned.get() || it.escapes.get() || lambda.has_rest) =>
            {
                Some(lambda)
            }
            _ => None,
        });
        if let Some(lambdas) = lambdas.collect::<Option<Vec<_>>>() {
            let knot: Rc<[_]> = variables().cloned().collect();
            for (function, lambda) in knot.iter().zip(&lambdas) {
                self.knots.insert(Rc::as_ptr(function), (knot.clone(), lambda.parameters.len()));
            }
            self.scope(variables(), body, depth, is_tail);
            return lambdas.iter().rev().for_each(|lambda| self.lambda(&knot, lambda));
        }
        variables().for_each(|variable| variable.is_assigned.set(true));
        self.scope(variables(), body, depth, is_tail);
        let inner_depth = depth + variables().count();
        for definition in definitions.iter().rev() {
            match definition {
                (Some(variable), value) => {
                    self.add(POPSINGLE, 0);
                    self.fill_box(variable, value, inner_depth)
                }
                (None, statement) => self.statement(statement, inner_depth),
            }
        }
        for _ in variables() {
            self.add_primitive(NEWBOX, None);
            self.add(PUSH, self.unset.0);
        }
    }

    fn add(&mut self, instruction: OpCode, operand: usize) {
        self.add_at(None, instruction, operand);
    }

    /// An error in this instruction has the place's number for its span.
    fn add_at(&mut self, place: Option<u32>, instruction: OpCode, operand: usize) {
        assert!(operand < 1 << 24, "the code is too large");
        let span = place.map(|place| Span::new(place, place, Some(SourceId(0))));
        let contents = span.map(|span| Expr::Atom(SyntaxObject::new(TokenType::Dot, span)));
        self.function.backwards.push(Instruction::new_from_parts(
            instruction,
            u24::from_usize(operand),
            contents,
        ));
    }

    /// Steel skips what follows one of these.
    fn add_primitive(&mut self, instruction: OpCode, place: Option<u32>) {
        self.add(PASS, 0);
        self.add_at(place, instruction, 0);
    }

    fn add_jump(&mut self, instruction: OpCode, target_from_end: usize) {
        self.function.jumps.push(self.function.backwards.len());
        self.add(instruction, target_from_end);
    }
}
