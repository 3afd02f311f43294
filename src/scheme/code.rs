//! Expanded code, and the text that Steel compiles it from. Nothing that anyone wrote is in that text:
//! each variable is a number, and each global or constant a slot.

use std::cell::{Cell, OnceCell};
use std::fmt::{self, Write};
use std::rc::Rc;

use smol_str::SmolStr;

use super::syntax::Place;

pub(super) const VOID: Code = Code::Atom(SmolStr::new_static("#%nothing"));

pub(super) enum Code {
    Atom(SmolStr),
    Local(Rc<Variable>),
    Assign(Rc<Variable>, Box<Code>),
    /// An `if`, a `begin`, or a `set!` of a slot.
    Form(&'static str, Vec<Code>),
    Lambda(Lambda),
    Let(Vec<(Rc<Variable>, Code)>, Box<Code>),
    /// Definitions that need themselves or a later one, and the statements among them.
    Letrec(Vec<(Option<Rc<Variable>>, Code)>, Box<Code>),
    Call(Option<Place>, Vec<Code>),
}

pub(super) struct Lambda {
    pub parameters: Vec<Rc<Variable>>,
    /// The last parameter takes all further arguments.
    pub has_rest: bool,
    pub body: Box<Code>,
}

#[derive(Default)]
pub(super) struct Variable {
    pub number: usize,
    /// It then lives in a box, so that closures and continuations share it.
    pub is_assigned: Cell<bool>,
    /// It is used as a value that could be compared with itself.
    pub escapes: Cell<bool>,
    pub is_mentioned: Cell<bool>,
    /// For a function that is passed to itself: all that are so passed, and how many other parameters it has.
    pub knot: OnceCell<(String, usize)>,
}

impl fmt::Display for Variable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.number)
    }
}

#[derive(Default)]
pub(super) struct Text {
    pub text: String,
    /// Where in the text each call begins, and where in the source.
    pub calls: Vec<(usize, Place)>,
}

impl Text {
    pub fn add(&mut self, code: &Code) -> fmt::Result {
        match code {
            Code::Atom(atom) => write!(self.text, " {atom}"),
            Code::Local(function) if let Some((knot, count)) = function.knot.get() => {
                let parameters: String = (0..*count).map(|index| format!(" p{index}")).collect();
                write!(self.text, " (#%same (lambda ({parameters}) ({function}{knot}{parameters})))")
            }
            Code::Local(variable) if variable.is_assigned.get() => {
                write!(self.text, " (#%prim.unbox {variable})")
            }
            Code::Local(variable) => write!(self.text, " {variable}"),
            Code::Assign(variable, value) => {
                self.list(format_args!("#%prim.set-box! {variable}"), [&**value])
            }
            Code::Form(head, parts) => self.list(head, parts),
            Code::Lambda(lambda) => self.lambda("", lambda),
            Code::Let(bindings, body) => {
                self.text += " (%plain-let (";
                for (variable, value) in bindings {
                    write!(self.text, "({variable}")?;
                    if variable.is_assigned.get() {
                        self.list("#%prim.box", [value])
                    } else {
                        self.add(value)
                    }?;
                    self.text += ")";
                }
                self.text += ")";
                self.close([&**body])
            }
            Code::Letrec(definitions, body) => self.letrec(definitions, body),
            Code::Call(place, parts) => {
                self.calls.extend(place.clone().map(|place| (self.text.len(), place)));
                match &parts[0] {
                    Code::Local(function)
                        if let Some((knot, _)) =
                            function.knot.get().filter(|knot| knot.1 + 1 == parts.len()) =>
                    {
                        self.list(format_args!("{function}{knot}"), &parts[1..])
                    }
                    _ => self.list("", parts),
                }
            }
        }
    }

    fn list<'a>(
        &mut self,
        head: impl fmt::Display,
        parts: impl IntoIterator<Item = &'a Code>,
    ) -> fmt::Result {
        write!(self.text, " ({head}")?;
        self.close(parts)
    }

    fn close<'a>(&mut self, parts: impl IntoIterator<Item = &'a Code>) -> fmt::Result {
        parts.into_iter().try_for_each(|part| self.add(part))?;
        self.text.write_char(')')
    }

    fn lambda(&mut self, knot: &str, Lambda { parameters, has_rest, body }: &Lambda) -> fmt::Result {
        let given = |it: &Rc<Variable>| format!(" {}{it}", if it.is_assigned.get() { "given-" } else { "" });
        let mut names: Vec<String> = parameters.iter().map(given).collect();
        match names.pop_if(|_| *has_rest) {
            Some(rest) if names.is_empty() => write!(self.text, " (lambda{rest}"),
            Some(rest) => write!(self.text, " (lambda ({} .{rest})", names.concat()),
            None => write!(self.text, " (lambda ({knot}{})", names.concat()),
        }?;
        let assigned = parameters.iter().filter(|parameter| parameter.is_assigned.get());
        let boxes: String = assigned.map(|it| format!("({it} (#%prim.box given-{it}))")).collect();
        if boxes.is_empty() {
            self.add(body)
        } else {
            self.list(format_args!("%plain-let ({boxes})"), [&**body])
        }?;
        self.close([])
    }

    /// A function in a box makes a cycle, which Steel hardly ever collects, and that keeps all that the
    /// function refers to. So where they can be, the functions are passed to each other instead.
    fn letrec(&mut self, definitions: &[(Option<Rc<Variable>>, Code)], body: &Code) -> fmt::Result {
        let functions = definitions.iter().map(|definition| match definition {
            (Some(it), Code::Lambda(lambda))
                if !(it.is_assigned.get() || it.escapes.get() || lambda.has_rest) =>
            {
                Some((it, lambda))
            }
            _ => None,
        });
        self.text += " (%plain-let (";
        if let Some(functions) = functions.collect::<Option<Vec<_>>>() {
            let knot: String = functions.iter().map(|(function, _)| format!(" {function}")).collect();
            for (function, lambda) in &functions {
                function.knot.get_or_init(|| (knot.clone(), lambda.parameters.len()));
            }
            for (function, lambda) in functions {
                write!(self.text, "({function}")?;
                self.lambda(&knot, lambda).and_then(|()| self.close([]))?;
            }
            self.text += ")";
            return self.close([body]);
        }
        for variable in definitions.iter().flat_map(|(variable, _)| variable) {
            variable.is_assigned.set(true);
            write!(self.text, "({variable} (#%prim.box #%unset))")?;
        }
        self.text += ") (begin";
        for (variable, value) in definitions {
            match variable {
                Some(variable) => self.list(format_args!("#%prim.set-box! {variable}"), [value])?,
                None => self.add(value)?,
            }
        }
        self.close([body]).and_then(|()| self.close([]))
    }
}
