//! Questions that nobody could be asked, kept for a person at another terminal.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, Row, Transaction, params};
use serde::de::DeserializeOwned;

use super::{Store, StoreError, ago, now, time_in};
use crate::dispatch::Question;
use crate::limits::APPROVAL_LIFE;

pub struct Approval {
    pub id: String,
    pub question: Question,
    pub verdict: Verdict,
    pub changed_at: Timestamp,
    despite: Vec<i64>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Waiting,
    Approved,
    Denied,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Approved => "approved",
            Self::Denied => "denied",
        }
    }
}

impl Store {
    /// Uses up the approval for this very question, if there is one. Returns its id.
    pub fn take_approval(&self, digest: &str, despite: &[i64]) -> Result<Option<String>, StoreError> {
        self.inspect(|store| {
            let approval =
                fitting(store, digest, despite)?.filter(|approval| approval.verdict == Verdict::Approved);
            approval
                .map(|Approval { id, .. }| {
                    store.execute("DELETE FROM approvals WHERE id = ?", [&id]).map(|_| id)
                })
                .transpose()
        })
    }

    /// Leaves a question for later, unless it is there already. Returns its id and its verdict so far.
    pub fn request_approval(
        &self,
        digest: &str,
        despite: &[i64],
        question: &Question,
    ) -> Result<(String, Verdict), StoreError> {
        self.transact(|store| {
            if let Some(approval) = fitting(store, digest, despite)? {
                return Ok((approval.id, approval.verdict));
            }
            let id = format!("{:010x}", rand::random::<u64>() >> 24);
            let (question, despite) = (serde_json::json!(question).to_string(), serde_json::json!(despite).to_string());
            store.execute(
                "INSERT INTO approvals (id, digest, question, despite, verdict, changed_at) VALUES (?, ?, ?, ?, ?, ?)",
                params![id, digest, question, despite, Verdict::Waiting.name(), now()],
            )?;
            Ok((id, Verdict::Waiting))
        })
    }

    /// Drops the stored copies of a question that has now been answered in person.
    pub fn forget_approvals(&self, digest: &str) -> Result<(), StoreError> {
        self.inspect(|store| store.execute("DELETE FROM approvals WHERE digest = ?", [digest]).map(drop))
    }

    /// Gives the stored copies of a question the no that it has now had in person.
    pub fn deny_approvals(&self, digest: &str) -> Result<(), StoreError> {
        let deny = "UPDATE approvals SET verdict = ?, changed_at = ? WHERE digest = ?";
        self.inspect(|store| store.execute(deny, params![Verdict::Denied.name(), now(), digest]).map(drop))
    }

    /// The questions of the last quarter of an hour, oldest first.
    pub fn approvals(&self) -> Result<Vec<Approval>, StoreError> {
        self.inspect(|store| {
            expire(store)?;
            store.prepare("SELECT * FROM approvals ORDER BY changed_at")?.query_map([], approval)?.collect()
        })
    }

    /// Returns whether the question was still there.
    pub fn decide(&self, id: &str, verdict: Verdict) -> Result<bool, StoreError> {
        self.inspect(|store| {
            expire(store)?;
            Ok(store.execute(
                "UPDATE approvals SET verdict = ?, changed_at = ? WHERE id = ?",
                params![verdict.name(), now(), id],
            )? > 0)
        })
    }
}

/// The stored question that showed all that this one would.
fn fitting(store: &Transaction, digest: &str, despite: &[i64]) -> rusqlite::Result<Option<Approval>> {
    expire(store)?;
    let newest = store
        .query_row("SELECT * FROM approvals WHERE digest = ? ORDER BY rowid DESC", [digest], approval)
        .optional()?;
    Ok(newest.filter(|approval| despite.iter().all(|entry| approval.despite.contains(entry))))
}

pub(super) fn expire(store: &Transaction) -> rusqlite::Result<()> {
    store.execute("DELETE FROM approvals WHERE changed_at < ?", [ago(APPROVAL_LIFE)]).map(drop)
}

fn approval(row: &Row) -> rusqlite::Result<Approval> {
    let verdict: String = row.get("verdict")?;
    Ok(Approval {
        id: row.get("id")?,
        question: json_in(row, "question")?,
        verdict: [Verdict::Approved, Verdict::Denied]
            .into_iter()
            .find(|known| known.name() == verdict)
            .unwrap_or(Verdict::Waiting),
        changed_at: time_in(row, "changed_at")?,
        despite: json_in(row, "despite")?,
    })
}

fn json_in<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?)
        .map_err(|error| rusqlite::types::FromSqlError::Other(error.into()).into())
}
