//! Questions that nobody could be asked, kept for a person at another terminal.

use jiff::Timestamp;
use rusqlite::{OptionalExtension, Row, Transaction, params};
use serde::de::DeserializeOwned;

use super::{Store, StoreError, ago, now, time_in};
use crate::base::limits::APPROVAL_LIFE;
use crate::call::Question;

pub struct Approval {
    pub id: String,
    pub question: Question,
    pub verdict: Verdict,
    pub changed_at: Timestamp,
    pub cover: Cover,
}

/// What a yes to a question covers.
pub struct Cover {
    /// A hash of the account, the exact arguments and the preview.
    pub digest: String,
    /// The same, for the call in any disguise.
    pub likeness: String,
    /// The journal entries that the question warns of.
    pub despite: Vec<i64>,
}

impl Cover {
    pub fn heeds(&self, earlier: &[i64]) -> bool {
        earlier.iter().all(|entry| self.despite.contains(entry))
    }
}

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Waiting,
    Approved,
    Denied,
}

impl Store {
    /// Uses up the approval for this question, if there is one.
    pub fn take_approval(&self, cover: &Cover) -> Result<Option<Approval>, StoreError> {
        self.inspect(|store| {
            let approval = fitting(store, cover)?.filter(|approval| approval.verdict == Verdict::Approved);
            let take =
                |it: Approval| store.execute("DELETE FROM approvals WHERE id = ?", [&it.id]).map(|_| it);
            approval.map(take).transpose()
        })
    }

    /// Leaves a question for later, unless it is there already. Returns its id and its verdict so far.
    pub fn request_approval(
        &self,
        cover: &Cover,
        question: &Question,
    ) -> Result<(String, Verdict), StoreError> {
        self.transact(|store| {
            if let Some(approval) = fitting(store, cover)? {
                return Ok((approval.id, approval.verdict));
            }
            let id = format!("{:010x}", rand::random::<u64>() >> 24);
            let (question, despite) = (serde_json::json!(question).to_string(), serde_json::json!(cover.despite).to_string());
            store.execute(
                "INSERT INTO approvals (id, digest, likeness, question, despite, verdict, changed_at) VALUES (?, ?, ?, ?, ?, ?, ?)",
                params![id, cover.digest, cover.likeness, question, despite, Verdict::Waiting.to_string(), now()],
            )?;
            Ok((id, Verdict::Waiting))
        })
    }

    /// Drops the stored copies of a question that has now been answered in person.
    pub fn forget_approvals(&self, cover: &Cover) -> Result<(), StoreError> {
        let forget = "DELETE FROM approvals WHERE digest = ? OR likeness = ?";
        self.inspect(|store| store.execute(forget, [&cover.digest, &cover.likeness]).map(drop))
    }

    /// Gives the stored copies of a question the no that it has now had in person.
    pub fn deny_approvals(&self, cover: &Cover) -> Result<(), StoreError> {
        let deny = "UPDATE approvals SET verdict = 'denied', changed_at = ? WHERE digest = ? OR likeness = ?";
        self.inspect(|store| store.execute(deny, params![now(), cover.digest, cover.likeness]).map(drop))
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
            let decide = "UPDATE approvals SET verdict = ?, changed_at = ? WHERE id = ?";
            Ok(store.execute(decide, params![verdict.to_string(), now(), id])? > 0)
        })
    }
}

/// The stored question that showed all that this one would.
fn fitting(store: &Transaction, cover: &Cover) -> rusqlite::Result<Option<Approval>> {
    expire(store)?;
    let alike = "SELECT * FROM approvals WHERE digest = ? OR likeness = ? ORDER BY rowid DESC";
    let newest = store.query_row(alike, [&cover.digest, &cover.likeness], approval).optional()?;
    Ok(newest.filter(|approval| approval.cover.heeds(&cover.despite)))
}

pub(super) fn expire(store: &Transaction) -> rusqlite::Result<()> {
    store.execute("DELETE FROM approvals WHERE changed_at < ?", [ago(APPROVAL_LIFE)]).map(drop)
}

fn approval(row: &Row) -> rusqlite::Result<Approval> {
    Ok(Approval {
        id: row.get("id")?,
        question: json_in(row, "question")?,
        verdict: row.get::<_, String>("verdict")?.parse().unwrap_or(Verdict::Waiting),
        changed_at: time_in(row, "changed_at")?,
        cover: Cover {
            digest: row.get("digest")?,
            likeness: row.get("likeness")?,
            despite: json_in(row, "despite")?,
        },
    })
}

fn json_in<T: DeserializeOwned>(row: &Row, column: &str) -> rusqlite::Result<T> {
    serde_json::from_str(&row.get::<_, String>(column)?)
        .map_err(|error| rusqlite::types::FromSqlError::Other(error.into()).into())
}
