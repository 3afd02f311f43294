//! The gate: a call gets its ruling and whatever consent that needs, and only then runs.
//!
//! Consent covers exact arguments and the preview that was shown, once. Both are worked out again
//! while the cell's other writes are held back, and a difference brings a new question.

use jiff::Timestamp;
use serde_json::Value;

use super::ruling::{Ruling, refuse_if_barred, rule};
use super::turn::Turn;
use super::write::Write;
use super::{Call, Frame, Question, consent, json_of};
use crate::answer::{Done, Failure};
use crate::cell::{Effect, Part};
use crate::{json, text};

/// A call that keeps changing under its questions is given up on.
const MOST_QUESTIONS: usize = 4;

/// A person's word for one question.
struct Consent {
    digest: String,
    /// The earlier writes that the question warned of.
    despite: Vec<i64>,
    by: String,
}

pub(super) fn pass(call: &Call, arguments: Value) -> Result<Done, Failure> {
    let called_at = Timestamp::now();
    // What is refused whatever its arguments is refused before the cell sends anything for it.
    let tool = call.tool();
    refuse_if_barred(call, &tool.name, tool.can_only_write())?;
    let arguments = match call.consult(Part::Prepare, &arguments)? {
        Some(prepared) => json_of(prepared)?.to_value(),
        None => arguments,
    };
    let mut gate = Gate { call, arguments: &arguments, consent: None, questions: 0 };
    let mut turn = None;
    loop {
        let ruled_at = Timestamp::now();
        let ruling = rule(call, &arguments)?;
        if ruling.effect == Effect::Read {
            drop(turn);
            gate.clear(&ruling, &[], &[], || {})?;
            let body = Frame::new(&call.core, &call.cell, call.caller.clone())
                .run(&call.slot(Part::Body), vec![arguments.into()])?;
            return Ok(json_of(body)?.into());
        }
        let write = Write::new(call, &ruling, &arguments, called_at)?;
        let earlier = write.earlier()?;
        if let Some(found) = write.find_earlier(&earlier)? {
            return Ok(found);
        }
        let despite: Vec<i64> = earlier.iter().map(|write| write.id).collect();
        let cleared = gate.clear(&ruling, &despite, &write.warnings(&earlier), || turn = None);
        let approved_by = cleared.map_err(|failure| write.in_view_of(&earlier, failure))?;
        if turn.is_none() {
            turn = Some(Turn::take(call)?);
            // An approved preview, or a computed effect, may rest on something that another write has just changed.
            let was_written = || call.core.store.was_written_since(call.cell.grant.account(), ruled_at);
            if gate.consent.is_some() || (tool.effect.is_none() && was_written()?) {
                continue;
            }
        }
        if let Some(answer) = write.send(&approved_by, &despite)? {
            return answer;
        }
    }
}

struct Gate<'a> {
    call: &'a Call,
    arguments: &'a Value,
    consent: Option<Consent>,
    questions: usize,
}

impl Gate<'_> {
    /// Gets whatever consent the call needs, and returns what approved it.
    fn clear(
        &mut self,
        ruling: &Ruling,
        despite: &[i64],
        warnings: &[String],
        before_asking: impl FnOnce(),
    ) -> Result<String, Failure> {
        let in_bulk = self.call.caller.allows_in_bulk(&ruling.name).then_some("a person, for the whole run");
        let has_own_consent = self.consent.is_some() && ruling.allowed_by.is_none();
        if let Some(by) = ruling.allowed_by.or(in_bulk).filter(|_| despite.is_empty() && !has_own_consent) {
            return Ok(by.to_owned());
        }
        let (mut question, digest) = self.question(ruling, warnings)?;
        match &self.consent {
            Some(consent)
                if consent.digest == digest && despite.iter().all(|id| consent.despite.contains(id)) =>
            {
                return Ok(consent.by.clone());
            }
            Some(consent) if consent.digest != digest => {
                question.warnings.push("This has changed since it was approved.".into())
            }
            _ => {}
        }
        self.questions += 1;
        if self.questions > MOST_QUESTIONS {
            return Err(Failure::failed(format!(
                "{} wasn't run: its preview changed after every approval",
                ruling.name
            )));
        }
        before_asking();
        let by = consent::obtain(&self.call.core, &self.call.caller, question, &digest, despite)?;
        self.consent = Some(Consent { digest, despite: despite.to_vec(), by: by.clone() });
        Ok(by)
    }

    /// The question, and a hash of all that consent to it would cover.
    fn question(&self, ruling: &Ruling, warnings: &[String]) -> Result<(Question, String), Failure> {
        let (grant, vault) = (&self.call.cell.grant, &self.call.core.vault);
        let preview = self.call.consult(Part::Preview, self.arguments)?.map(json_of).transpose()?;
        let mut preview = preview.unwrap_or_default().to_value();
        let digest = text::digest([
            grant.account(),
            grant.keys_fingerprint(),
            &ruling.name,
            &json::canonical(self.arguments),
            &preview.to_string(),
        ]);
        let mut arguments = self.arguments.clone();
        vault.mask_json(&mut arguments);
        vault.mask_json(&mut preview);
        let preview = match preview {
            Value::Null => Vec::new(),
            Value::Object(rows) => {
                rows.into_iter().map(|(label, value)| (label, json::plain(&value))).collect()
            }
            other => json::plain(&other).lines().map(|line| (String::new(), line.to_owned())).collect(),
        };
        let bare = Question::about(&ruling.name, ruling.effect, &arguments);
        Ok((
            Question { account: grant.account().to_owned(), preview, warnings: warnings.to_vec(), ..bare },
            digest,
        ))
    }
}
