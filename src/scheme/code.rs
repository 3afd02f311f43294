//! Expanded code. No name is left in it: each variable is an object, and each global or constant a slot.

use std::cell::Cell;
use std::rc::Rc;

use steel::core::opcode::OpCode;

pub(super) const VOID: Code = Code::Push(OpCode::VOID);

/// The index of one of the engine's globals.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Slot(pub usize);

pub(super) enum Code {
    /// A value that has an instruction of its own.
    Push(OpCode),
    Global(Slot),
    Local(Rc<Variable>),
    SetGlobal(Slot, Box<Code>),
    SetLocal(Rc<Variable>, Box<Code>),
    If(Box<[Code; 3]>),
    /// Statements, the last one first, and then the value.
    Sequence(Vec<Code>, Box<Code>),
    Lambda(Lambda),
    Let(Vec<(Rc<Variable>, Code)>, Box<Code>),
    /// Definitions that need themselves or a later one, and the statements among them.
    Letrec(Vec<(Option<Rc<Variable>>, Code)>, Box<Code>),
    /// With the number of its place in the source, if it has one.
    Call(Option<u32>, Callee, Vec<Code>),
}

pub(super) enum Callee {
    /// A function that has an instruction of its own.
    Instruction(OpCode),
    Value(Box<Code>),
}

pub(super) struct Lambda {
    pub parameters: Vec<Rc<Variable>>,
    /// The last parameter takes all further arguments.
    pub has_rest: bool,
    pub body: Box<Code>,
}

#[derive(Default)]
pub(super) struct Variable {
    /// It then lives in a box, so that closures and continuations share it.
    pub is_assigned: Cell<bool>,
    /// It is used as a value that could be compared with itself.
    pub escapes: Cell<bool>,
    pub is_mentioned: Cell<bool>,
}

impl Code {
    pub fn call(place: Option<u32>, function: Self, arguments: Vec<Self>) -> Self {
        Self::Call(place, Callee::Value(function.into()), arguments)
    }

    pub fn then(self, rest: Self) -> Self {
        match rest {
            Self::Sequence(mut statements, last) => {
                statements.push(self);
                Self::Sequence(statements, last)
            }
            _ => Self::Sequence(vec![self], rest.into()),
        }
    }
}
