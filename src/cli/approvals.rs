//! `approvals`, `approve` and `deny`: answering, at this terminal, a question that came up elsewhere.

use std::time::Instant;

use serde_json::json;

use super::shell::Shell;
use super::{print, render, say};
use crate::authority::store::{Approval, Cover, StoreError, Verdict};
use crate::base::limits::APPROVAL_LIFE;
use crate::base::text;
use crate::call::{Decision, Failure, Question, State};
use crate::dispatch::plan;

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
    let deadline = Instant::now() + question.time();
    let (decision, left_out) = shell.work("approve", |caller| {
        caller.operator.choose(&question, &|| !caller.cancel.is_cancelled() && Instant::now() < deadline)
    });
    if Instant::now() >= deadline {
        return Err(Failure::new(State::NeedsApproval, "no answer came in time, so the call still waits"));
    }
    if decision != Decision::AllowOnce {
        decide(shell, id, Verdict::Denied, None)?;
        return Err(Failure::new(State::Denied, "the call won't run"));
    }
    plan::leave_out(shell.core(), id, &left_out)?;
    decide(shell, id, Verdict::Approved, Some(&approval.cover))?;
    say(&format!(
        "Approved. Nothing is sent yet: it runs once if it is applied, or the same call is made again, within {} minutes.",
        APPROVAL_LIFE.as_secs() / 60
    ));
    Ok(())
}

pub fn deny(shell: &Shell, id: &str) -> Result<(), Failure> {
    // A plan that has begun has no question any more.
    if let Err(gone) = decide(shell, id, Verdict::Denied, None)
        && !shell.work("deny", |caller| plan::abandon(shell.core(), caller, id))?
    {
        return Err(gone);
    }
    say("Denied.");
    Ok(())
}

fn decide(shell: &Shell, id: &str, verdict: Verdict, shown: Option<&Cover>) -> Result<(), Failure> {
    if shell.core().store.decide(id, verdict, shown).map_err(unusable)? { Ok(()) } else { Err(gone(id)) }
}

fn gone(id: &str) -> Failure {
    failed!(
        "no call is waiting as {}: it may have run, changed or expired. `cellsh approvals` lists those that wait",
        text::excerpt(id, 40)
    )
}

pub fn unusable(error: StoreError) -> Failure {
    Failure::failed(error.to_string())
}
