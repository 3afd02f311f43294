//! The four things that a call can be to the gate.

use serde::{Deserialize, Serialize};

/// What a call does at its service.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Effect {
    /// Changes nothing.
    Read,
    /// Stays inside the account and can be undone.
    Write,
    /// Reaches a customer or an authority, moves money, deletes, or changes access.
    Irreversible,
    /// Nobody knows.
    #[default]
    Unclassified,
}
