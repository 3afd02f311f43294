//! What a cell keeps beyond the end of the process.

use rusqlite::{OptionalExtension, params};
use serde_json::Value;

use super::{Store, StoreError};
use crate::base::json;
use crate::base::limits::{self, KEPT_BYTES};
use crate::call::Failure;

/// A cell's name, and its account.
type Owner<'a> = (&'a str, &'a str);

impl Store {
    pub fn kept(&self, (cell, account): Owner, key: &str) -> Result<Option<Value>, StoreError> {
        let read = "SELECT value FROM kept WHERE cell = ? AND account = ? AND key = ?";
        let value: Option<String> =
            self.inspect(|store| store.query_row(read, [cell, account, key], |row| row.get(0)).optional())?;
        Ok(value.and_then(|value| json::parse(value.as_bytes()).ok()))
    }

    pub fn keep(&self, (cell, account): Owner, key: &str, value: Option<&Value>) -> Result<(), Failure> {
        let value = value.map(Value::to_string);
        let others = "SELECT total(octet_length(key) + octet_length(value)) FROM kept WHERE cell = ? AND account = ? AND key != ?";
        let fits = self.transact(|store| {
            let others: f64 = store.query_row(others, [cell, account, key], |row| row.get(0))?;
            match &value {
                Some(value) if others as usize + key.len() + value.len() > KEPT_BYTES => return Ok(false),
                Some(value) => store
                    .execute("REPLACE INTO kept VALUES (?, ?, ?, ?)", params![cell, account, key, value])?,
                None => store.execute(
                    "DELETE FROM kept WHERE cell = ? AND account = ? AND key = ?",
                    [cell, account, key],
                )?,
            };
            Ok(true)
        });
        if fits.map_err(|error| failed!("{error}"))? {
            Ok(())
        } else {
            Err(failed!("what the cell keeps would be {}", limits::over(KEPT_BYTES)))
        }
    }
}
