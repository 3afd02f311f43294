//! Has a cell look at its service for a write whose outcome is unclear.

use serde_json::Value;

use super::prepare::{Step, Write};
use super::{commit, json_of};
use crate::authority::store::{Earlier, Intent, Standing};
use crate::base::clock::Departure;
use crate::base::json::{self, Shared};
use crate::call::{Done, Event, Failure, State};
use crate::manifest::Part;

/// A write that has left.
pub(super) struct Sought<'a> {
    pub step: &'a Step<'a>,
    pub intent: &'a Intent,
    /// Its place in the journal.
    pub id: i64,
    pub departure: Departure,
    pub arguments: &'a Value,
}

/// The record if it is there, or why it couldn't be looked for.
type Looked = Result<Option<Shared>, Box<dyn std::error::Error>>;

/// Looks for the same write, if it was sent today and nobody was told that it succeeded.
pub(super) fn earlier(step: &Step, write: &Write) -> Result<Option<Done>, Failure> {
    let same = || write.earlier.iter().filter(|write| write.is_same);
    let open: Vec<&Earlier> = same().filter(|write| write.standing == Standing::Open).collect();
    let (Some(first), Some(last)) = (open.first(), open.last()) else { return Ok(None) };
    // A record may be the half of a write that was partly done.
    if same().any(|write| write.standing == Standing::Partial) {
        return Ok(None);
    }
    Ok(found(step, write, last, first.departure))
}

/// Looks for the write that a plan's step has sent as this entry.
pub(super) fn again(step: &Step, write: &Write, entry: i64) -> Result<Done, Failure> {
    let sent = step.call.dispatcher.store.write_in_doubt(entry)?;
    let found = sent.and_then(|sent| found(step, write, &sent, sent.departure));
    found.ok_or_else(|| unknown("it was sent earlier", "It wasn't found."))
}

fn found(step: &Step, write: &Write, sent: &Earlier, departure: Departure) -> Option<Done> {
    let arguments = sent.arguments.as_ref().unwrap_or(&step.arguments);
    let sought = Sought { step, intent: &write.intent, id: sent.id, departure, arguments };
    let answer = Ok(Done {
        before: sent.before.clone(),
        write_id: Some(sent.id),
        ..sought.reconciled(sought.look().ok()??)
    });
    commit::settle(step.call, sent.id, arguments, &answer, &[]);
    answer.ok()
}

impl Sought<'_> {
    pub fn conclude(&self, looked: Looked, cause: &str) -> Result<Done, Failure> {
        match looked {
            Ok(Some(record)) => Ok(self.reconciled(record)),
            Ok(None) => Err(unknown(cause, "It wasn't found, but may still arrive.")),
            Err(why) if !self.step.call.tool().has(Part::LookUp) => {
                let advice = format!(
                    "Check at the service. A person then runs `cellsh settle {} sent`, or `not-sent`",
                    self.id
                );
                Err(in_doubt(
                    cause,
                    &format!(
                        "It couldn't be looked for: {why}. Don't send it again in other words. {advice}"
                    ),
                ))
            }
            Err(why) => Err(unknown(
                cause,
                &format!("It couldn't be looked for: {}.", why.to_string().trim_end_matches('.')),
            )),
        }
    }

    fn reconciled(&self, data: Shared) -> Done {
        self.step.call.caller.tell(Event::Note(format!(
            "{} had an unclear outcome. It was found at the service, and not sent again.",
            self.intent.tool
        )));
        Done { reconciled: true, ..data.into() }
    }

    pub fn look(&self) -> Looked {
        let call = self.step.call;
        if !call.tool().has(Part::LookUp) {
            bail!("this tool has no way to");
        }
        let claimed = call.dispatcher.store.claimed_records(self.intent, self.id)?;
        let mut frame = call.reading_frame();
        (frame.claimed_records, frame.departure) = (claimed.clone(), Some(self.departure));
        frame.omitted = call.tool().contract.omitted_from(self.arguments);
        let arguments = vec![self.arguments.into(), self.departure.sent_at.to_string().into()];
        let found = json_of(frame.run(&call.slot(Part::LookUp), arguments)?)?;
        let is_nothing = [Shared::Null, Shared::Bool(false), Shared::List([].into())].contains(&found);
        // A look-up that only compares words would take an earlier write's record for this one's.
        let is_anothers = record_id(&found).is_some_and(|id| claimed.contains(&id));
        Ok((!is_nothing && !is_anothers).then_some(found))
    }
}

pub(super) fn unknown(cause: &str, search: &str) -> Failure {
    let advice = "Don't send it again in other words: check at the service, or make the very same call, which looks for it first";
    in_doubt(cause, &format!("{search} {advice}"))
}

fn in_doubt(cause: &str, rest: &str) -> Failure {
    Failure::new(
        State::WriteMayHaveSucceeded,
        format!("the write may have succeeded: {}. {rest}", cause.trim_end_matches('.')),
    )
}

/// The record's `id`. An answer that only wraps one object, such as `{text, structured}`, has that object's.
pub(super) fn record_id(record: &Shared) -> Option<String> {
    let record = record.as_object()?;
    if let Some(id) = record.get("id") {
        return (id != Shared::Null).then(|| json::plain(&id.to_value()));
    }
    let mut wrapped = record.members().filter_map(|(_, member)| record_id(&member));
    wrapped.next().filter(|_| wrapped.next().is_none())
}
