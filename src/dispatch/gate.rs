//! The gate: a call is prepared, then authorised, and only then committed.
//!
//! A write that a person approved is prepared again while the cell's other writes are held back,
//! and a difference brings a new question.

use jiff::Timestamp;
use serde_json::Value;

use super::authorise::Authoriser;

use super::prepare::{self, Step};

use super::{Call, commit, look_up, turn};
use crate::call::{Done, Failure};

pub(super) fn pass(call: &Call, given: Value) -> Result<Done, Failure> {
    let called_at = Timestamp::now();
    let mut arguments = prepare::arguments(call, &given)?;
    let (mut authoriser, mut turn) = (Authoriser::default(), None);
    loop {
        let step = Step::prepare(call, &given, arguments, called_at)?;
        let Some(write) = &step.write else {
            drop(turn);
            return commit::read(&step, &authoriser.authorise(&step, || {})?);
        };
        if let Some(found) = look_up::earlier(&step, write)? {
            return Ok(found);
        }
        let permit = authoriser.authorise(&step, || turn = None)?;
        if turn.is_none() {
            turn = Some(turn::take(call)?);
            if authoriser.has_consent() || step.may_be_outdated()? {
                arguments = permit.arguments;
                continue;
            }
        }
        match commit::write(&step, write, &permit)? {
            Some(done) => return Ok(done),
            None => arguments = permit.arguments,
        }
    }
}
