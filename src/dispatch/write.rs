//! Makes a write happen once. Its intent is in the journal before it leaves, its outcome is judged
//! by what was sent, and an unclear one is looked for and never sent again unasked.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;

use super::gate::Ruling;
use super::{Call, Event, Frame, json_of};
use crate::answer::{Answer, Failure, State, Success};
use crate::cell::Part;
use crate::net::{Ledger, Sent};
use crate::store::{Earlier, Intent, Outcome};
use crate::{json, text};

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

enum Looked {
    Found(Value),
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
    pub fn find_earlier(&self, earlier: &[Earlier]) -> Result<Option<Success>, Failure> {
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
    pub fn send(&self, approved_by: &str, despite: &[i64]) -> Result<Option<Answer>, Failure> {
        let Some((id, sent_at)) = self.call.core.store.begin_write(&self.intent, approved_by, despite)?
        else {
            return Ok(None);
        };
        let answer = self.run(Entry { id, sent_at });
        self.settle(id, &answer, despite);
        Ok(Some(answer))
    }

    fn run(&self, entry: Entry) -> Answer {
        let mut sends = 0;
        loop {
            sends += 1;
            let ledger = Arc::new(Ledger::default());
            let writes_before = self.call.caller.writes_made();
            let mut caller = self.call.caller.clone();
            caller.chain.writing.push(self.call.cell.name().to_owned());
            let mut frame = Frame::new(&self.call.core, &self.call.cell, caller);
            frame.link.ledger = Some(ledger.clone());
            let link = frame.link.clone();
            let result =
                frame.run(&self.call.slot(Part::Body), vec![self.arguments.into()]).and_then(json_of);
            let wrote_through_others = self.call.caller.writes_made() > writes_before;

            let wait = match (ledger.verdict(), result) {
                (None | Some(Sent::Accepted), Ok(data)) => return Ok(data.into()),
                (None | Some(Sent::Refused(_)), Err(failure)) if !wrote_through_others => {
                    return Err(failure);
                }
                (Some(Sent::Refused(words)), Ok(_)) if !wrote_through_others => {
                    return Err(Failure::new(State::Rejected, words));
                }
                // The cell has the record's id, and has already tried to read it back.
                (_, Err(failure)) if failure.details.contains_key("created_id") => {
                    return Err(Failure { state: State::WriteMayHaveSucceeded, ..failure });
                }
                (Some(Sent::Throttled(wait)), _) if !wrote_through_others => wait,
                (Some(Sent::Unclear(cause)), Ok(_)) => return self.resolve(entry, &cause),
                (_, result) => {
                    return self.resolve(
                        entry,
                        &result.err().map_or("part of it was refused".into(), |failure| failure.error),
                    );
                }
            };
            let throttled = "the service answered 429 Too Many Requests";
            let waited = self
                .call
                .core
                .block_on(link.caller.unless_cancelled(link.wait_as_asked("the service", wait)));
            if let Err(Failure { error, details, .. }) = waited {
                return Err(Failure {
                    details,
                    ..unknown(throttled, &format!("It couldn't be looked for: {error}."))
                });
            }
            match self.look_up(entry) {
                Looked::Absent if sends < SENDS_WHEN_THROTTLED => {}
                Looked::Absent => {
                    return Err(Failure::failed(format!(
                        "{throttled} twice, and the write isn't there. Try again later"
                    )));
                }
                looked => return self.conclude(looked, throttled),
            }
        }
    }

    fn resolve(&self, entry: Entry, cause: &str) -> Answer {
        self.conclude(self.look_up(entry), cause)
    }

    fn conclude(&self, looked: Looked, cause: &str) -> Answer {
        match looked {
            Looked::Found(record) => Ok(self.reconciled(record)),
            Looked::Absent => Err(unknown(cause, "It wasn't found, but may still arrive.")),
            Looked::Unable(why) => Err(unknown(cause, &format!("It couldn't be looked for: {why}."))),
        }
    }

    fn reconciled(&self, data: Value) -> Success {
        self.call.caller.tell(Event::Note(format!(
            "{} had an unclear outcome. It was found at the service, and not sent again.",
            self.intent.tool
        )));
        Success { data, reconciled: true }
    }

    fn look_up(&self, entry: Entry) -> Looked {
        let look = || {
            if !self.call.tool().has(Part::LookUp) {
                return Err(Failure::failed("this tool has no way to"));
            }
            let claimed = self
                .call
                .core
                .store
                .claimed_records(&self.intent, entry.id)
                .map_err(|error| Failure::failed(error.to_string()))?;
            let mut frame = self.call.reading_frame();
            frame.claimed_records = claimed.clone();
            let found = frame.run(
                &self.call.slot(Part::LookUp),
                vec![self.arguments.into(), entry.sent_at.to_string().into()],
            )?;
            let record = Some(json_of(found.clone())?).filter(|_| {
                !found.is_false()
                    && !found.is_void()
                    && found.as_items().is_none_or(|items| !items.is_empty())
            });
            // A look-up that only compares words would take an earlier write's record for this one's.
            Ok(record.filter(|record| record_id(record).is_none_or(|id| !claimed.contains(&id))))
        };
        match look() {
            Ok(record) => record.map_or(Looked::Absent, Looked::Found),
            Err(failure) => Looked::Unable(failure.error.trim_end_matches('.').to_owned()),
        }
    }

    fn settle(&self, id: i64, answer: &Answer, despite: &[i64]) {
        let (outcome, record) = match answer {
            Ok(Success { data, reconciled }) => {
                (if *reconciled { Outcome::Reconciled } else { Outcome::Succeeded }, record_id(data))
            }
            Err(failure) if !failure.retry_safe() => {
                (Outcome::Unknown, failure.details.get("created_id").map(json::plain))
            }
            Err(failure) => {
                (if failure.state == State::Rejected { Outcome::Rejected } else { Outcome::Failed }, None)
            }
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
fn record_id(record: &Value) -> Option<String> {
    if let Some(id) = record.get("id") {
        return (!id.is_null()).then(|| json::plain(id));
    }
    let mut wrapped = record.as_object()?.values().filter_map(record_id);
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
