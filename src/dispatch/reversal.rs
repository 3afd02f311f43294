//! Taking a write back: the calls that its tool names for that, and keeping those off later edits.

use serde_json::{Map, Value};

use super::role::{self, Role};
use super::{Call, json_of};
use crate::authority::store::Reverse;
use crate::base::{json, text};
use crate::call::{Done, Event, Failure};
use crate::manifest::Part;

/// What the tool's `:undo` makes of a write that succeeded. If that fails, the write stands all the same.
pub(super) fn of(call: &Call, arguments: &Value, done: &Done) -> Option<Vec<Reverse>> {
    let run = || -> Result<Vec<Reverse>, Failure> {
        // A stop that came just after the write mustn't cost it its undo.
        let mut frame = call.reading_frame();
        frame.link.caller.cancel = Default::default();
        let given = vec![arguments.into(), done.before.clone().into(), done.data.clone().into()];
        let mut said = json_of(frame.run(&call.slot(Part::Undo), given)?)?.to_value();
        call.dispatcher.vault.mask_json(&mut said);
        let parts = if let Value::Array(parts) = said { parts } else { vec![said] };
        let read = |part| {
            serde_json::from_value(part)
                .map_err(|_| Failure::failed("each part is an nlk:step or a sentence"))
        };
        parts.into_iter().filter(|part| !part.is_null() && *part != false).map(read).collect()
    };
    let failed = |failure: Failure| {
        let why = if failure.is_the_cells_mistake() {
            "it may only name calls, with nlk:step, and not make them"
        } else {
            &failure.error
        };
        let why = format!("its :undo failed: {}", call.dispatcher.vault.mask(why));
        call.caller.tell(Event::Note(format!("{} can't be undone, as {why}", call.tool().name)));
        vec![Reverse::Remark(why)]
    };
    call.tool().has(Part::Undo).then(|| run().unwrap_or_else(failed))
}

/// In an undo, takes out each field that no longer holds what the write left, and returns a sentence for each.
/// `before` is what the reverse call is about to replace.
pub(super) fn spare_later_edits(
    call: &Call,
    arguments: &mut Value,
    before: &mut Option<Value>,
) -> Result<Vec<String>, Failure> {
    let Role::Applied(mandate) = &call.role else { return Ok(Vec::new()) };
    let wanted = &mandate.shown.call;
    if wanted.expected.is_empty() {
        return Ok(Vec::new());
    }
    let now = before.as_mut().filter(|now| now.as_object().is_some_and(|now| !now.is_empty()));
    let now =
        now.ok_or_else(|| role::changed("it is as it was already, or what it holds now couldn't be read"))?;
    let (mut left, mut can_go_on) = (Vec::new(), true);
    for (path, ours) in &wanted.expected {
        let held = now.pointer(&format!("/{path}"));
        if held.is_some_and(|held| json::canonical(held) == json::canonical(ours)) {
            continue;
        }
        // A field that `before` lacks has its old value again, so there is nothing to restore.
        let edit = take(now, path);
        let is_field = take(
            arguments,
            &wanted.within.as_ref().map_or(path.clone(), |member| format!("{member}/{path}")),
        )
        .is_some();
        if let Some(edit) = edit {
            left.push(format!(
                "{path} has been changed since, to {}, and is left as it is.",
                text::excerpt(&edit.to_string(), 80)
            ));
            // Such as the time of a record that would be deleted.
            can_go_on &= is_field;
        }
    }
    if can_go_on && *now != Value::from(Map::new()) { Ok(left) } else { Err(role::changed(&left.join(" "))) }
}

/// Removes the member at `a/b`, and then `a` if that is left empty.
fn take(object: &mut Value, path: &str) -> Option<Value> {
    let members = object.as_object_mut()?;
    let Some((outer, inner)) = path.split_once('/') else { return members.shift_remove(path) };
    let taken = take(members.get_mut(outer)?, inner);
    members.retain(|name, member| name != outer || *member != Value::from(Map::new()));
    taken
}
