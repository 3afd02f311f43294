//! The store: one versioned SQLite file that several processes share.
//!
//! It is opened on first use, so reads never need it. One that is damaged, or from a newer
//! cellsh, is reported and left exactly as it is.

mod approvals;
mod conversations;
mod journal;

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Connection, Transaction, TransactionBehavior};

pub use approvals::{Approval, Verdict};
pub use journal::{Earlier, Entry, Intent, Outcome};

use crate::answer::Failure;
use crate::files;

/// The step at index N takes a store from version N to N + 1. A released step never changes.
const MIGRATIONS: [&str; 1] = [include_str!("schema-1.sql")];
const BUSY_WAIT: Duration = Duration::from_secs(15);

pub struct Store {
    path: PathBuf,
    /// Marks the journal entries that this process made.
    owner: i64,
    connection: Mutex<Option<Connection>>,
}

/// Why the store can't be used.
#[derive(Debug, thiserror::Error)]
#[error("the store {} can't be used: {reason}", path.display())]
pub struct StoreError {
    path: PathBuf,
    reason: String,
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        Self::failed(format!("nothing was sent, because {error}"))
    }
}

impl Store {
    pub fn at(path: PathBuf) -> Self {
        Self { path, owner: rand::random(), connection: Mutex::default() }
    }

    /// Runs `work` as one transaction, which no other process can come between.
    fn transact<T>(&self, work: impl FnOnce(&Transaction) -> rusqlite::Result<T>) -> Result<T, StoreError> {
        self.try_to_transact(work).map_err(|reason| StoreError { path: self.path.clone(), reason })
    }

    fn try_to_transact<T>(
        &self,
        work: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T, String> {
        let mut kept = self.connection.lock().unwrap();
        // A connection that has failed, or whose file was moved away, is not used again.
        let mut connection = kept.take().filter(|_| self.path.exists()).map_or_else(|| self.open(), Ok)?;
        let transaction =
            connection.transaction_with_behavior(TransactionBehavior::Immediate).map_err(explain)?;
        migrate(&transaction)?;
        let result = work(&transaction).map_err(explain)?;
        transaction.commit().map_err(explain)?;
        *kept = Some(connection);
        Ok(result)
    }

    /// As `transact`, but makes no store where there is none yet.
    fn inspect<T: Default>(
        &self,
        work: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> Result<T, StoreError> {
        if self.path.exists() { self.transact(work) } else { Ok(T::default()) }
    }

    fn open(&self) -> Result<Connection, String> {
        if !self.path.exists() {
            files::open_private(&self.path).map_err(|error| error.to_string())?;
        }
        let connection = Connection::open(&self.path).map_err(explain)?;
        connection.busy_timeout(BUSY_WAIT).map_err(explain)?;
        // What is erased must leave the file, and a commit must outlive a power cut.
        connection
            .execute_batch("PRAGMA secure_delete = ON; PRAGMA synchronous = EXTRA;")
            .map_err(explain)?;
        Ok(connection)
    }
}

/// Checked in every transaction, since a newer cellsh may upgrade the store while this one runs.
fn migrate(transaction: &Transaction) -> Result<(), String> {
    let version: u32 =
        transaction.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(explain)?;
    let Some(steps) = MIGRATIONS.get(version as usize..) else {
        return Err(format!(
            "a newer cellsh wrote it (format {version}; this one knows {}). Upgrade cellsh",
            MIGRATIONS.len()
        ));
    };
    let has_tables = || transaction.prepare("SELECT 1 FROM sqlite_schema")?.exists([]);
    if version == 0 && has_tables().map_err(explain)? {
        return Err("it is another program's database. Move it aside".into());
    }
    for (step, version) in steps.iter().zip(version + 1..) {
        transaction
            .execute_batch(step)
            .and_then(|()| transaction.pragma_update(None, "user_version", version))
            .map_err(explain)?;
    }
    Ok(())
}

fn explain(error: rusqlite::Error) -> String {
    use rusqlite::ErrorCode::*;
    match error.sqlite_error_code() {
        Some(DiskFull | SystemIoFailure) => format!("{error}. Is the disk full?"),
        Some(NotADatabase | DatabaseCorrupt) => {
            format!(
                "it is damaged ({error}). Restore it from a backup, or move it aside to start an empty journal"
            )
        }
        _ => error.to_string(),
    }
}

/// Times are stored as microseconds since 1970.
fn now() -> i64 {
    Timestamp::now().as_microsecond()
}

fn ago(span: Duration) -> i64 {
    now() - span.as_micros() as i64
}

fn time_in(row: &rusqlite::Row, column: &str) -> rusqlite::Result<Timestamp> {
    Ok(Timestamp::from_microsecond(row.get(column)?).unwrap_or_default())
}
