//! Makes a write happen once. Its intent is in the journal before it leaves, its outcome is judged
//! by what was sent, and an unclear one is looked for and never sent again unasked.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::ruling::Ruling;
use super::{Call, Event, Frame, json_of};
use crate::answer::{Done, Failure, State};
use crate::cell::Part;
use crate::json::{self, Shared};
use crate::net::{Ledger, Sent};
use crate::store::{Earlier, Intent, Outcome};
use crate::text;

/// A write that got a 429, and isn't there after the wait, is sent once more.
const SENDS_WHEN_THROTTLED: usize = 2;

pub(super) struct Write<'a> {
    call: &'a Call,
    arguments: &'a Value,
    intent: Intent,
}

/// A write's place in the journal.
#[derive(Clone, Copy)]
struct Entry {
    id: i64,
    sent_at: Timestamp,
}

enum Attempt {
    Settled(Result<Done, Failure>),
    /// For this cause.
    Unclear(String),
    /// It got a 429, with this time to wait.
    Throttled(Duration),
}

enum Looked {
    Found(Shared),
    Absent,
    /// Why it couldn't be looked for.
    Unable(String),
}

impl<'a> Write<'a> {
    pub fn new(
        call: &'a Call,
        ruling: &Ruling,
        arguments: &'a Value,
        called_at: Timestamp,
    ) -> Result<Self, Failure> {
        let (account, vault) = (call.cell.grant.account(), &call.core.vault);
        let target = call
            .consult(Part::Target, arguments)?
            .filter(|target| !target.is_false())
            .map(|target| target.displayed());
        let mut kept = arguments.clone();
        vault.mask_json(&mut kept);
        let intent = Intent {
            fingerprint: text::digest([account, &ruling.name, &json::canonical(&without_confirm(arguments))]),
            account: account.to_owned(),
            tool: ruling.name.clone(),
            target: vault.mask(&target.unwrap_or_default()).into_owned(),
            arguments: kept.to_string(),
            source: call.caller.source.to_string(),
            repeatable: ruling.repeatable,
            called_at,
        };
        Ok(Self { call, arguments, intent })
    }

    pub fn earlier(&self) -> Result<Vec<Earlier>, Failure> {
        Ok(self.call.core.store.earlier_writes(&self.intent)?)
    }

    /// Looks for the same write, if it was sent before and nobody was told that it succeeded.
    pub fn find_earlier(&self, earlier: &[Earlier]) -> Result<Option<Done>, Failure> {
        let open: Vec<&Earlier> = earlier.iter().filter(|write| write.is_same && write.is_open).collect();
        let (Some(first), Some(last)) = (open.first(), open.last()) else { return Ok(None) };
        let Looked::Found(record) = self.look_up(Entry { id: last.id, sent_at: first.sent_at }) else {
            return Ok(None);
        };
        let answer = Ok(self.reconciled(record));
        self.settle(last.id, &answer, &[]);
        answer.map(Some)
    }

    pub fn warnings(&self, earlier: &[Earlier]) -> Vec<String> {
        let warning = |write: &Earlier| {
            let when = format!("at {} (journal entry {})", write.sent_at.strftime("%F %T UTC"), write.id);
            let fate = if write.succeeded { "succeeded" } else { "may have succeeded" };
            let words = write
                .arguments
                .as_deref()
                .map(|arguments| format!(" Its arguments were {}.", text::excerpt(arguments, 200)));
            match write {
                Earlier { is_same: true, succeeded: true, .. } => {
                    format!("The same write succeeded {when}, so this would do it twice.")
                }
                Earlier { is_same: true, .. } => format!(
                    "The same write was sent {when}. It couldn't be found but {fate}, so this could do it twice."
                ),
                _ => format!(
                    "Another write to the same target was sent {when} and {fate}, so this could repeat it in other words.{}",
                    words.unwrap_or_default()
                ),
            }
        };
        earlier.iter().map(warning).collect()
    }

    /// While the same write is in doubt, `failed` would wrongly say that it hasn't happened.
    pub fn in_view_of(&self, earlier: &[Earlier], failure: Failure) -> Failure {
        let is_in_doubt = earlier.iter().any(|write| write.is_same && write.is_open);
        if is_in_doubt && matches!(failure.state, State::Failed | State::Rejected) {
            return unknown(&failure.error, "The same write was sent earlier, and this call sent nothing.");
        }
        failure
    }

    /// Returns nothing if another write has come into the journal, so that the gate must look again.
    pub fn send(&self, approved_by: &str, despite: &[i64]) -> Result<Option<Result<Done, Failure>>, Failure> {
        let Some((id, sent_at)) = self.call.core.store.begin_write(&self.intent, approved_by, despite)?
        else {
            return Ok(None);
        };
        let answer = self.run(Entry { id, sent_at });
        self.settle(id, &answer, despite);
        Ok(Some(answer))
    }

    fn run(&self, entry: Entry) -> Result<Done, Failure> {
        let throttled = "the service answered 429 Too Many Requests";
        for _ in 0..SENDS_WHEN_THROTTLED {
            let wait = match self.attempt() {
                Attempt::Settled(answer) => return answer,
                Attempt::Unclear(cause) => return self.conclude(self.look_up(entry), &cause),
                Attempt::Throttled(wait) => wait,
            };
            let caller = &self.call.caller;
            let waited =
                self.call.core.block_on(caller.unless_cancelled(caller.wait_as_asked("the service", wait)));
            if let Err(Failure { error, details, .. }) = waited {
                return Err(Failure {
                    details,
                    ..unknown(throttled, &format!("It couldn't be looked for: {error}."))
                });
            }
            match self.look_up(entry) {
                Looked::Absent => {}
                looked => return self.conclude(looked, throttled),
            }
        }
        Err(Failure::failed(format!("{throttled} twice, and the write isn't there. Try again later")))
    }

    /// Runs the body once, and judges it by what it sent.
    fn attempt(&self) -> Attempt {
        let (call, ledger) = (self.call, Arc::new(Ledger::default()));
        let writes_before = call.caller.writes_made();
        let mut caller = call.caller.clone();
        caller.chain.writing.push(call.cell.name().to_owned());
        let mut frame = Frame::new(&call.core, &call.cell, caller);
        frame.link.ledger = Some(ledger.clone());
        let result = frame.run(&call.slot(Part::Body), vec![self.arguments.into()]).and_then(json_of);
        let wrote_alone = call.caller.writes_made() == writes_before;

        match (ledger.verdict(), result) {
            (None | Some(Sent::Accepted), Ok(data)) => Attempt::Settled(Ok(data.into())),
            (None | Some(Sent::Refused(_)), Err(failure)) if wrote_alone => Attempt::Settled(Err(failure)),
            (Some(Sent::Refused(words)), Ok(_)) if wrote_alone => {
                Attempt::Settled(Err(Failure::new(State::Rejected, words)))
            }
            // The cell has the record's id, and has already tried to read it back.
            (_, Err(failure)) if failure.details.contains_key("created_id") => {
                Attempt::Settled(Err(Failure { state: State::WriteMayHaveSucceeded, ..failure }))
            }
            (Some(Sent::Throttled(wait)), _) if wrote_alone => Attempt::Throttled(wait),
            (Some(Sent::Unclear(cause)), Ok(_)) => Attempt::Unclear(cause),
            (_, Ok(_)) => Attempt::Unclear("part of it was refused".into()),
            (_, Err(failure)) => Attempt::Unclear(failure.error),
        }
    }

    fn conclude(&self, looked: Looked, cause: &str) -> Result<Done, Failure> {
        match looked {
            Looked::Found(record) => Ok(self.reconciled(record)),
            Looked::Absent => Err(unknown(cause, "It wasn't found, but may still arrive.")),
            Looked::Unable(why) => Err(unknown(cause, &format!("It couldn't be looked for: {why}."))),
        }
    }

    fn reconciled(&self, data: Shared) -> Done {
        self.call.caller.tell(Event::Note(format!(
            "{} had an unclear outcome. It was found at the service, and not sent again.",
            self.intent.tool
        )));
        Done { data, reconciled: true }
    }

    fn look_up(&self, entry: Entry) -> Looked {
        match self.ask_cell_for(entry) {
            Ok(record) => record.map_or(Looked::Absent, Looked::Found),
            Err(problem) => Looked::Unable(problem.to_string().trim_end_matches('.').to_owned()),
        }
    }

    fn ask_cell_for(&self, entry: Entry) -> Result<Option<Shared>, Box<dyn std::error::Error>> {
        if !self.call.tool().has(Part::LookUp) {
            return Err("this tool has no way to".into());
        }
        let claimed = self.call.core.store.claimed_records(&self.intent, entry.id)?;
        let mut frame = self.call.reading_frame();
        frame.claimed_records = claimed.clone();
        let arguments = vec![self.arguments.into(), entry.sent_at.to_string().into()];
        let found = json_of(frame.run(&self.call.slot(Part::LookUp), arguments)?)?;
        let is_nothing = [Shared::Null, Shared::Bool(false), Shared::List([].into())].contains(&found);
        // A look-up that only compares words would take an earlier write's record for this one's.
        let is_anothers = record_id(&found).is_some_and(|id| claimed.contains(&id));
        Ok((!is_nothing && !is_anothers).then_some(found))
    }

    fn settle(&self, id: i64, answer: &Result<Done, Failure>, despite: &[i64]) {
        let (outcome, record) = match answer {
            Ok(Done { data, reconciled: true }) => (Outcome::Reconciled, record_id(data)),
            Ok(Done { data, .. }) => (Outcome::Succeeded, record_id(data)),
            Err(failure) if !failure.retry_safe() => {
                (Outcome::Unknown, failure.details.get("created_id").map(json::plain))
            }
            Err(Failure { state: State::Rejected, .. }) => (Outcome::Rejected, None),
            Err(_) => (Outcome::Failed, None),
        };
        if !matches!(outcome, Outcome::Rejected | Outcome::Failed) {
            self.call.caller.count_write();
            self.call.caller.entries.lock().unwrap().push(id);
        }
        // The answer stands. The entry stays in flight, which errs towards asking.
        if let Err(error) = self.call.core.store.settle_write(id, outcome, record.as_deref(), despite) {
            self.call
                .caller
                .tell(Event::Note(format!("The write's outcome wasn't recorded, because {error}.")));
        }
    }
}

fn unknown(cause: &str, search: &str) -> Failure {
    let advice = "Don't send it again in other words: check at the service, or make the very same call, which looks for it first";
    Failure::new(
        State::WriteMayHaveSucceeded,
        format!("the write may have succeeded: {}. {search} {advice}", cause.trim_end_matches('.')),
    )
}

/// The record's `id`. An answer that only wraps one object, such as `{text, structured}`, has that object's.
fn record_id(record: &Shared) -> Option<String> {
    let record = record.as_object()?;
    if let Some(id) = record.get("id") {
        return (*id != Shared::Null).then(|| json::plain(&id.to_value()));
    }
    let mut wrapped = record.members().filter_map(|(_, member)| record_id(&member));
    wrapped.next().filter(|_| wrapped.next().is_none())
}

/// `confirm` says how sure the caller is, and not what is written.
fn without_confirm(value: &Value) -> Value {
    let Value::Object(members) = value else { return value.clone() };
    members
        .iter()
        .filter(|(key, _)| *key != "confirm")
        .map(|(key, member)| (key.clone(), without_confirm(member)))
        .collect()
}
