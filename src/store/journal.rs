//! The journal: each write's intent, made durable before it leaves, and then its outcome.

use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Row, Transaction, named_params, params};
use serde::Serialize;
use serde_json::Value;

use super::{Store, StoreError, ago, approvals, now, time_in};
use crate::limits::REPEAT_WINDOW;

/// How long the arguments of a write with an unknown outcome are kept, for the person who checks it.
const ARGUMENTS_LIFE: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// A write that is about to be made.
pub struct Intent {
    pub account: String,
    pub tool: String,
    pub target: String,
    pub fingerprint: String,
    pub arguments: String,
    pub source: String,
    pub repeatable: bool,
    /// When its call came in. A write that ended after that was in flight beside it.
    pub called_at: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    /// On its way, or its process died.
    InFlight,
    Unknown,
    Succeeded,
    /// Unclear at first, and then found at the service.
    Reconciled,
    Rejected,
    Failed,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::InFlight => "in_flight",
            Self::Unknown => "unknown",
            Self::Succeeded => "succeeded",
            Self::Reconciled => "reconciled",
            Self::Rejected => "rejected",
            Self::Failed => "failed",
        }
    }
}

/// A write that a new one might repeat.
pub struct Earlier {
    pub id: i64,
    pub sent_at: Timestamp,
    /// It has the same arguments, and not merely the same target.
    pub is_same: bool,
    /// Whoever makes the new write can't have been told that this one succeeded.
    pub is_open: bool,
    /// The journal knows that it was stored.
    pub succeeded: bool,
    pub arguments: Option<String>,
}

#[derive(Serialize)]
pub struct Entry {
    pub id: i64,
    pub time: String,
    pub outcome: String,
    pub tool: String,
    pub target: String,
    pub account: String,
    pub source: String,
    pub approved_by: String,
    pub record_id: Option<String>,
    pub arguments: Option<Value>,
}

impl Store {
    pub fn earlier_writes(&self, intent: &Intent) -> Result<Vec<Earlier>, StoreError> {
        self.inspect(|store| earlier(store, intent, self.owner))
    }

    /// Makes the intent durable and returns its entry. Returns none if the journal now holds an
    /// earlier write that isn't among those that a person has agreed to go on `despite`.
    pub fn begin_write(
        &self,
        intent: &Intent,
        approved_by: &str,
        despite: &[i64],
    ) -> Result<Option<(i64, Timestamp)>, StoreError> {
        self.transact(|store| {
            if earlier(store, intent, self.owner)?.iter().any(|write| !despite.contains(&write.id)) {
                return Ok(None);
            }
            forget_old_bodies(store)?;
            let Intent { account, tool, target, fingerprint, arguments, source, repeatable, .. } = intent;
            let sent_at = Timestamp::now();
            store.execute(
                "INSERT INTO journal (account, tool, target, fingerprint, arguments, source, repeatable, approved_by, owner, sent_at, outcome)
                 VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                params![
                    account, tool, target, fingerprint, arguments, source, repeatable, approved_by,
                    self.owner, sent_at.as_microsecond(), Outcome::InFlight.name()
                ],
            )?;
            Ok(Some((store.last_insert_rowid(), sent_at)))
        })
    }

    /// Records an outcome. A write that is known to be stored stays so, whoever settles it later.
    pub fn settle_write(
        &self,
        id: i64,
        outcome: Outcome,
        record_id: Option<&str>,
        despite: &[i64],
    ) -> Result<(), StoreError> {
        self.transact(|store| {
            store.execute(
                "UPDATE journal SET outcome = :outcome, settled_at = :now, record_id = coalesce(:record, record_id), owner = :owner,
                    told = :outcome IN ('rejected', 'failed', 'unknown'), arguments = iif(:outcome = 'unknown', arguments, NULL)
                 WHERE id = :id AND (outcome NOT IN ('succeeded', 'reconciled') OR :outcome = 'reconciled')",
                named_params! { ":outcome": outcome.name(), ":now": now(), ":record": record_id, ":owner": self.owner, ":id": id },
            )?;
            // A write that did nothing leaves the earlier ones as much in doubt as they were.
            for earlier in despite.iter().filter(|_| !matches!(outcome, Outcome::Rejected | Outcome::Failed)) {
                store.execute("UPDATE journal SET answered = 1 WHERE id = ?", [earlier])?;
            }
            Ok(())
        })
    }

    /// Notes that these entries' callers have their answers. Until then, other processes treat a
    /// success as in flight: if this one died now, its caller would try again, perhaps in other words.
    pub fn mark_told(&self, ids: &[i64]) -> Result<(), StoreError> {
        let told = "UPDATE journal SET told = 1 WHERE id = ? AND outcome IN ('succeeded', 'reconciled')";
        self.inspect(|store| ids.iter().try_for_each(|id| store.execute(told, [id]).map(drop)))
    }

    /// Notes that nobody will hear of a success, so that this process too treats it as in flight.
    pub fn mark_lost(&self, id: i64) -> Result<(), StoreError> {
        let lost = "UPDATE journal SET told = 0, owner = ~?1 WHERE id = ?2 AND outcome IN ('succeeded', 'reconciled')";
        self.inspect(|store| store.execute(lost, [self.owner, id]).map(drop))
    }

    /// Whether the last write to `account` ended after `time`, or hasn't ended.
    pub fn was_written_since(&self, account: &str, time: Timestamp) -> Result<bool, StoreError> {
        let last = "SELECT 1 FROM (SELECT settled_at FROM journal WHERE account = ? ORDER BY id DESC LIMIT 1)
                    WHERE settled_at IS NULL OR settled_at > ?";
        self.inspect(|store| store.prepare(last)?.exists(params![account, time.as_microsecond()]))
    }

    /// The records that other writes of the same kind are known to have made.
    pub fn claimed_records(&self, intent: &Intent, except: i64) -> Result<Vec<String>, StoreError> {
        let claimed = "SELECT record_id FROM journal
                       WHERE account = ? AND tool = ? AND target = ? AND id != ? AND record_id IS NOT NULL AND NOT repeatable";
        self.inspect(|store| {
            store
                .prepare(claimed)?
                .query_map(params![intent.account, intent.tool, intent.target, except], |row| row.get(0))?
                .collect()
        })
    }

    /// Every write: unknown outcomes first, and the newest first within that.
    pub fn journal(&self) -> Result<Vec<Entry>, StoreError> {
        self.inspect(|store| {
            forget_old_bodies(store)?;
            let all = "SELECT * FROM journal ORDER BY outcome IN ('in_flight', 'unknown') DESC, id DESC";
            store.prepare(all)?.query_map([], entry)?.collect()
        })
    }
}

fn earlier(store: &Transaction, intent: &Intent, owner: i64) -> rusqlite::Result<Vec<Earlier>> {
    if intent.repeatable {
        return Ok(Vec::new());
    }
    let query = "
        WITH related AS (
            SELECT *, fingerprint = :fingerprint AS is_same, outcome IN ('succeeded', 'reconciled') AS succeeded
            FROM journal
            WHERE (fingerprint = :fingerprint OR (account = :account AND tool = :tool AND target = :target))
                AND outcome NOT IN ('rejected', 'failed') AND NOT repeatable
        ), judged AS (
            SELECT *, NOT succeeded OR (NOT told AND owner != :owner) AS is_open FROM related
        )
        SELECT * FROM judged
        WHERE CASE WHEN is_same
            THEN settled_at > :recently AND succeeded
                OR is_open AND id > (SELECT coalesce(max(id), 0) FROM judged WHERE is_same AND NOT is_open)
            ELSE NOT answered AND (is_open OR settled_at > :called_at) END
        ORDER BY id";
    let parameters = named_params! {
        ":fingerprint": intent.fingerprint, ":account": intent.account, ":tool": intent.tool, ":target": intent.target,
        ":owner": owner, ":recently": ago(REPEAT_WINDOW), ":called_at": intent.called_at.as_microsecond(),
    };
    let earlier = |row: &Row| {
        Ok(Earlier {
            id: row.get("id")?,
            sent_at: time_in(row, "sent_at")?,
            is_same: row.get("is_same")?,
            is_open: row.get("is_open")?,
            succeeded: row.get("succeeded")?,
            arguments: row.get("arguments")?,
        })
    };
    store.prepare_cached(query)?.query_map(parameters, earlier)?.collect()
}

fn forget_old_bodies(store: &Transaction) -> rusqlite::Result<()> {
    store.execute(
        "UPDATE journal SET arguments = NULL WHERE arguments IS NOT NULL AND sent_at < ?",
        [ago(ARGUMENTS_LIFE)],
    )?;
    approvals::expire(store)
}

fn entry(row: &Row) -> rusqlite::Result<Entry> {
    Ok(Entry {
        id: row.get("id")?,
        time: format!("{:.0}", time_in(row, "sent_at")?),
        outcome: row.get("outcome")?,
        tool: row.get("tool")?,
        target: row.get("target")?,
        account: row.get("account")?,
        source: row.get("source")?,
        approved_by: row.get("approved_by")?,
        record_id: row.get("record_id")?,
        arguments: row
            .get::<_, Option<String>>("arguments")?
            .and_then(|text| crate::json::parse(text.as_bytes()).ok()),
    })
}
