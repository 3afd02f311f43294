//! Gets a prepared call whatever consent it needs. Consent covers exact arguments and the preview
//! that was shown, once.

use serde_json::Value;

use super::consent::{self, Consent};
use super::prepare::Step;
use crate::authority::store::Standing;
use crate::call::{Failure, State};

/// A call that keeps changing under its questions is given up on.
const MOST_QUESTIONS: usize = 4;

/// Leave to make a call.
pub(super) struct Permit {
    /// What gave it, as the journal says that.
    pub by: String,
    /// Those that were approved. They differ from the step's if it is a waiting call in disguise.
    pub arguments: Value,
}

/// Keeps a person's word for one call, from one preparation of it to the next.
#[derive(Default)]
pub(super) struct Authoriser {
    consent: Option<Consent>,
    questions: usize,
}

impl Authoriser {
    pub fn has_consent(&self) -> bool {
        self.consent.is_some()
    }

    pub fn authorise(&mut self, step: &Step, before_asking: impl FnOnce()) -> Result<Permit, Failure> {
        let (ruling, caller) = (&step.ruling, &step.call.caller);
        let in_bulk = caller.allows_in_bulk(&ruling.name) && !self.has_consent();
        let by = ruling.allowed_by.or(in_bulk.then_some("a person, for the whole run"));
        match by.filter(|_| step.earlier().is_empty()) {
            Some(by) => Ok(Permit { by: by.to_owned(), arguments: step.arguments.clone() }),
            None => self.ask(step, before_asking).map_err(|failure| in_view_of_doubt(step, failure)),
        }
    }

    fn ask(&mut self, step: &Step, before_asking: impl FnOnce()) -> Result<Permit, Failure> {
        let (mut question, cover) = step.asking()?;
        match &self.consent {
            Some(consent) if consent.cover.digest != cover.digest => {
                question.warnings.push("This has changed since it was approved.".into());
            }
            Some(consent) if consent.cover.heeds(&cover.despite) => {
                return Ok(Permit { by: consent.by.clone(), arguments: step.arguments.clone() });
            }
            _ => {}
        }
        self.questions += 1;
        if self.questions > MOST_QUESTIONS {
            let name = &step.ruling.name;
            bail!("{name} wasn't run: its preview changed after every approval");
        }
        before_asking();
        let (asked, call) = (cover.digest.clone(), step.call);
        let consent = self.consent.insert(consent::obtain(&call.dispatcher, &call.caller, question, cover)?);
        let arguments = if consent.cover.digest == asked { &step.arguments } else { &consent.arguments };
        Ok(Permit { by: consent.by.clone(), arguments: arguments.clone() })
    }
}

/// While the same write is in doubt, `failed` would wrongly say that it hasn't happened.
pub(super) fn in_view_of_doubt(step: &Step, failure: Failure) -> Failure {
    let is_in_doubt = step.earlier().iter().any(|write| write.is_same && write.standing != Standing::Told);
    if is_in_doubt && matches!(failure.state, State::Failed | State::Rejected | State::InvalidArguments) {
        return super::look_up::unknown(
            &failure.error,
            "The same write was sent earlier, and this call sent nothing.",
        );
    }
    failure
}
