//! The gate: whether a call runs, asks or is refused.
//!
//! Consent covers exact arguments and the preview that was shown, once. Both are worked out again
//! while the cell's other writes are held back, and a difference brings a new question.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::turn::Turn;
use super::write::Write;
use super::{Call, Frame, Question, consent, json_of};
use crate::answer::{Answer, Failure, State};
use crate::cell::{Effect, Part};
use crate::config::Permission;
use crate::primitives::Options;
use crate::scheme::Datum;
use crate::{json, text};

/// A call that keeps changing under its questions is given up on.
const MOST_QUESTIONS: usize = 4;

/// What the cell says of one call, and what the owner's permissions make of that.
pub(super) struct Ruling {
    pub effect: Effect,
    pub name: String,
    pub repeatable: bool,
    /// What lets it run unasked, as the journal says it. None if it must ask.
    pub allowed_by: Option<&'static str>,
}

/// A person's word for one question.
struct Consent {
    digest: String,
    /// The earlier writes that the question warned of.
    despite: Vec<i64>,
    by: String,
}

pub(super) fn pass(call: &Call, arguments: Value) -> Answer {
    let called_at = Timestamp::now();
    // What is refused whatever its arguments is refused before the cell sends anything for it.
    let tool = call.tool();
    refuse_if_barred(call, &tool.name, tool.can_only_write())?;
    let arguments = match call.consult(Part::Prepare, &arguments)? {
        Some(prepared) => json_of(prepared)?,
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
            // A computed effect may rest on something that another write has just changed.
            if gate.consent.is_some()
                || (tool.effect.is_none()
                    && call.core.store.was_written_since(call.cell.grant.account(), ruled_at)?)
            {
                continue;
            }
        }
        if let Some(answer) = write.send(&approved_by, &despite)? {
            return answer;
        }
    }
}

fn refuse_if_barred(call: &Call, name: &str, writes: bool) -> Result<(), Failure> {
    let reason = if call.core.catalog().config.permissions.for_call(&call.tool().name, name)
        == Some(Permission::Deny)
    {
        "the config's permissions deny it"
    } else if writes && call.core.options.read_only {
        "it isn't a read, and cellsh was started with --read-only"
    } else if writes && call.caller.chain.reads_only {
        "it isn't a read, and was called from a preview, a look-up or other code that may only read"
    } else {
        return Ok(());
    };
    Err(Failure::new(State::Denied, format!("{name} wasn't run: {reason}")))
}

fn rule(call: &Call, arguments: &Value) -> Result<Ruling, Failure> {
    let tool = call.tool();
    let mut ruling = Ruling {
        effect: tool.effect.unwrap_or(Effect::Unclassified),
        name: tool.name.clone(),
        repeatable: tool.repeatable,
        allowed_by: None,
    };
    let mut cells_default = None;
    if let Some(said) = call.consult(Part::Effect, arguments)? {
        cells_default = read_effect(&said, &mut ruling)
            .map_err(|problem| Failure::failed(format!("the :effect of {} {problem}", tool.name)))?;
    }
    refuse_if_barred(call, &ruling.name, ruling.effect != Effect::Read)?;
    let configured = call.core.catalog().config.permissions.for_call(&tool.name, &ruling.name);
    ruling.allowed_by =
        match (call.core.allowed.for_call(&tool.name, &ruling.name), configured, cells_default) {
            (Some(_), ..) => Some("--allow"),
            (_, Some(permission), _) => (permission == Permission::Allow).then_some("permissions"),
            (.., Some((Permission::Deny, why))) => {
                return Err(Failure::new(State::Denied, format!("{} wasn't run: {why}", ruling.name)));
            }
            (.., Some((permission, _))) => (permission == Permission::Allow).then_some("the cell's setting"),
            _ => matches!(ruling.effect, Effect::Read | Effect::Write).then_some("default"),
        };
    Ok(ruling)
}

/// Reads an effect, alone or as `(effect :name text :default permission :because text :repeatable #t)`.
/// Returns the cell's own default for the call, and its reason.
fn read_effect(said: &Datum, ruling: &mut Ruling) -> Result<Option<(Permission, String)>, String> {
    let parts = said.as_items().unwrap_or_else(|| vec![said.clone()]);
    let effect = parts.first().and_then(Datum::as_keyword).and_then(Effect::named);
    ruling.effect = effect.ok_or_else(|| format!("returned {}, which isn't an effect", said.describe()))?;
    let options = Options::read(&parts[1..], &["name", "default", "because", "repeatable"])?;
    ruling.repeatable |= options.flag("repeatable")?;
    if let Some(name) = options.text("name")? {
        // Otherwise a cell could run under a permission that was given to another's tool.
        if !name.starts_with(&format!("{}:", ruling.name)) {
            return Err(format!("gave the name {name}, which must start with {}:", ruling.name));
        }
        ruling.name = name;
    }
    let default = options.get("default", ":allow, :ask or :deny", |word| {
        Permission::deserialize(Value::from(word.as_keyword())).ok()
    })?;
    let reason = options.text("because")?.unwrap_or_else(|| "its cell's settings deny it".into());
    Ok(default.map(|default| (default, reason)))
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
        let in_bulk = || {
            self.call
                .caller
                .bulk
                .lock()
                .unwrap()
                .allowed
                .contains(&ruling.name)
                .then_some("a person, for the whole run")
        };
        let has_own_consent = self.consent.is_some() && ruling.allowed_by.is_none();
        if let Some(by) =
            ruling.allowed_by.or_else(in_bulk).filter(|_| despite.is_empty() && !has_own_consent)
        {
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
        let mut preview =
            self.call.consult(Part::Preview, self.arguments)?.map(json_of).transpose()?.unwrap_or_default();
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
