//! What Scheme can call. One table binds the primitives and documents them, so the two can't differ.

mod arguments;
mod control;
mod files;
mod frame;
mod html;
mod http;
mod index;
mod json;
mod kit;
mod mcp;
mod schema;
mod text;
mod time;
mod url;

pub use arguments::{Args, Options};
pub use index::Index;
pub use time::freeze_clock;

use crate::dispatch::Frame;
use crate::scheme::{Outcome, Vm};

pub struct Group {
    /// The name that `help` knows it by.
    pub topic: &'static str,
    pub title: &'static str,
    /// Eval has it too. Otherwise it is for cells alone.
    pub in_eval: bool,
    pub primitives: &'static [Primitive],
}

pub struct Primitive {
    /// A call of it, such as `(nlk:json-keys object)`.
    pub usage: &'static str,
    pub doc: &'static str,
    body: Body,
}

#[derive(Clone, Copy)]
enum Body {
    Pure(fn(&Args) -> Outcome),
    /// Needs the call that it is part of, and with it the cell's grant.
    InCall(fn(&Frame, &Args) -> Outcome),
    /// Defined in a prelude, or bound by whoever makes the engine.
    Elsewhere,
}

pub const GROUPS: [Group; 14] = [
    json::GROUP,
    schema::GROUP,
    text::GROUP,
    time::GROUP,
    html::GROUP,
    url::GROUP,
    control::GROUP,
    control::SHELL,
    http::GROUP,
    mcp::GROUP,
    files::GROUP,
    index::GROUP,
    frame::GROUP,
    kit::GROUP,
];

const fn pure(usage: &'static str, doc: &'static str, body: fn(&Args) -> Outcome) -> Primitive {
    Primitive { usage, doc, body: Body::Pure(body) }
}

const fn in_call(usage: &'static str, doc: &'static str, body: fn(&Frame, &Args) -> Outcome) -> Primitive {
    Primitive { usage, doc, body: Body::InCall(body) }
}

const fn elsewhere(usage: &'static str, doc: &'static str) -> Primitive {
    Primitive { usage, doc, body: Body::Elsewhere }
}

impl Primitive {
    pub fn name(&self) -> &'static str {
        self.usage.split(['(', ' ', ')']).find(|word| !word.is_empty()).unwrap_or_default()
    }

    fn bind(&'static self, vm: &mut Vm) {
        match self.body {
            Body::Pure(body) => vm.bind(self.name(), move |values| body(&Args::checked(self.usage, values)?)),
            Body::InCall(body) => vm.bind(self.name(), move |values| {
                let arguments = Args::checked(self.usage, values)?;
                Frame::with_current(self.name(), |frame| body(frame, &arguments))
            }),
            Body::Elsewhere => {}
        }
    }
}

/// An engine for eval: pure Scheme and the helpers that hold no authority.
pub fn eval_vm() -> Vm {
    let mut vm = Vm::new();
    bind_groups(&mut vm, true);
    vm.load_prelude(include_str!("prelude.scm"));
    vm.load_prelude(include_str!("standard.scm"));
    vm
}

pub fn is_for_cells_alone(name: &str) -> bool {
    let primitives = GROUPS.iter().filter(|group| !group.in_eval).flat_map(|group| group.primitives);
    primitives.map(Primitive::name).any(|primitive| primitive == name)
}

/// Adds what only a cell has.
pub fn add_cell_primitives(vm: &mut Vm) {
    bind_groups(vm, false);
    vm.load_prelude(include_str!("cell-prelude.scm"));
}

fn bind_groups(vm: &mut Vm, in_eval: bool) {
    let groups: &'static [Group] = &GROUPS;
    for group in groups.iter().filter(|group| group.in_eval == in_eval) {
        for primitive in group.primitives {
            primitive.bind(vm);
        }
    }
}
