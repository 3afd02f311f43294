//! Cells' hooks around a call. A hook may refuse it or rewrite its arguments, and can't approve it:
//! the gate comes after them all, and sees what they made of the arguments.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Call, Frame, gate, json_of};
use crate::call::{Done, Failure, State};
use crate::cell::Cell;
use crate::manifest::{Hook, Slot};
use crate::scheme::Args;

/// What has become of the `next` that a hook was given.
enum Next {
    Unused(Call, Vec<Arc<Cell>>),
    Used(Result<Done, Failure>),
    Withdrawn,
}

pub(super) fn around(call: Call, mut hooked: Vec<Arc<Cell>>, arguments: Value) -> Result<Done, Failure> {
    let Some(cell) = hooked.pop() else { return gate::pass(&call, arguments) };
    let _under_way = cell.pool.enter();
    let op = json!({
        "tool": call.tool().name,
        "cell": call.cell.name(),
        "effect": call.tool().effect_name(),
        "arguments": arguments,
    });
    let mut caller = call.caller.clone();
    caller.chain.inside_hooks.push(cell.name().to_owned());
    let mut frame = Frame::new(&call.dispatcher, &cell, caller);

    let next = Rc::new(RefCell::new(Next::Unused(call, hooked)));
    let shared = next.clone();
    frame.next = Some(Box::new(move |values| {
        let op = Value::from(Args::checked("(next op)", values)?.object(0)?.to_map());
        Ok(pass_on(&shared, &op)?.data.into())
    }));
    let returned = frame.run(&Slot::Hook(Hook::Tool), vec![op.into()]);

    let outcome = next.replace(Next::Withdrawn);
    let blame = |failure: Failure| Failure {
        error: format!("the hook of the {} cell stopped the call: {failure}", cell.name()),
        ..failure
    };
    match outcome {
        // A hook can't make a success of a failure.
        Next::Used(Err(failure)) => Err(failure),
        Next::Used(Ok(done)) => Ok(Done { data: json_of(returned.map_err(blame)?)?, ..done }),
        _ => {
            Err(blame(returned.err().unwrap_or_else(|| Failure::new(State::Denied, "it didn't pass it on"))))
        }
    }
}

fn pass_on(next: &RefCell<Next>, op: &Value) -> Result<Done, Failure> {
    let taken = next.replace(Next::Withdrawn);
    let Next::Unused(call, hooked) = taken else {
        next.replace(taken);
        bail!("a hook can pass a call on only once");
    };
    let answer = if op["tool"] == call.tool().name {
        call.check(op["arguments"].clone()).and_then(|arguments| around(call, hooked, arguments))
    } else {
        Err(Failure::failed("a hook can rewrite a call's arguments, and not its tool"))
    };
    next.replace(Next::Used(answer.clone()));
    answer
}
