//! `approvals`, `approve` and `deny`: answering, at this terminal, a question that came up elsewhere.

use std::time::Instant;

use serde_json::json;

use super::shell::Shell;
use super::{print, render, say};
use crate::authority::store::{Approval, StoreError, Verdict};
use crate::base::limits::{APPROVAL_LIFE, QUESTION_TIME};
use crate::base::text;
use crate::call::{Decision, Failure, Question, State};

pub fn list(shell: &Shell) -> Result<(), Failure> {
    let row = |Approval { id, question, verdict, changed_at, .. }: Approval| {
        let about: Vec<&str> = question.preview.iter().map(|(_, value)| value.as_str()).collect();
        let about = if about.is_empty() { question.arguments.to_string() } else { about.join(" · ") };
        let since = changed_at.strftime("%T UTC").to_string();
        json!({ "id": id, "state": verdict.to_string(), "since": since, "call": question.name, "about": about })
    };
    let rows: Vec<_> = shell.core().store.approvals().map_err(unusable)?.into_iter().map(row).collect();
    if rows.is_empty() {
        say("No call is waiting for approval.");
    } else {
        print(&render::table(&rows));
    }
    Ok(())
}

pub fn approve(shell: &Shell, id: &str) -> Result<(), Failure> {
    shell.require_person("approve a call")?;
    let approvals = shell.core().store.approvals().map_err(unusable)?;
    let approval = approvals.into_iter().find(|approval| approval.id == id).ok_or_else(|| gone(id))?;
    let question = Question { offers_bulk: false, ..approval.question };
    let deadline = Instant::now() + QUESTION_TIME;
    let decision = shell.work("approve", |caller| {
        caller.operator.ask(&question, &|| !caller.cancel.is_cancelled() && Instant::now() < deadline)
    });
    if Instant::now() >= deadline {
        return Err(Failure::new(State::NeedsApproval, "no answer came in time, so the call still waits"));
    }
    if decision != Decision::AllowOnce {
        decide(shell, id, Verdict::Denied)?;
        return Err(Failure::new(State::Denied, "the call won't run"));
    }
    decide(shell, id, Verdict::Approved)?;
    say(&format!(
        "Approved. Nothing is sent yet: the same call runs once if it is made again within {} minutes.",
        APPROVAL_LIFE.as_secs() / 60
    ));
    Ok(())
}

pub fn deny(shell: &Shell, id: &str) -> Result<(), Failure> {
    decide(shell, id, Verdict::Denied)?;
    say("Denied.");
    Ok(())
}

fn decide(shell: &Shell, id: &str, verdict: Verdict) -> Result<(), Failure> {
    if shell.core().store.decide(id, verdict).map_err(unusable)? { Ok(()) } else { Err(gone(id)) }
}

fn gone(id: &str) -> Failure {
    failed!(
        "no call is waiting as {}: it may have run or expired. `cellsh approvals` lists those that wait",
        text::excerpt(id, 40)
    )
}

pub fn unusable(error: StoreError) -> Failure {
    Failure::failed(error.to_string())
}
