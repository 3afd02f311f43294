//! A rule across the members of a contract, or the settings of a section.

use serde::{Deserialize, Serialize};

use crate::base::text;
use crate::scheme::Datum;

/// Names of which one at least must be given.
#[derive(Clone, Debug, Serialize, Deserialize, derive_more::Display)]
#[display("{} one of {}", if *only_one { "exactly" } else { "at least" }, names.join(", "))]
pub struct Group {
    pub names: Vec<String>,
    pub only_one: bool,
}

impl Group {
    /// Reads `(:one-of name …)` or `(:any-of name …)`, if the entry is one of those.
    pub fn read(parts: &[Datum]) -> Option<Result<Self, String>> {
        let kind = parts.first()?.as_keyword().filter(|kind| matches!(*kind, "one-of" | "any-of"))?;
        let names = Datum::names(&parts[1..]).ok_or_else(|| format!(":{kind} takes names, as strings"));
        Some(names.map(|names| Self { names, only_one: kind == "one-of" }))
    }

    /// No name stands twice, and each group holds only those names.
    pub fn check_names(groups: &[Self], names: &[&str]) -> Result<(), String> {
        if let Some((_, twice)) =
            names.iter().enumerate().find(|(index, name)| names[..*index].contains(name))
        {
            bail!("{twice:?} is declared twice");
        }
        match groups.iter().flat_map(|group| &group.names).find(|name| !names.contains(&name.as_str())) {
            Some(name) => Err(format!(
                "{name:?} is in a group but isn't declared.{}",
                text::suggest(name, names.iter().copied())
            )),
            None => Ok(()),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.iter().any(|own| own == name)
    }

    pub fn is_met(&self, is_given: impl Fn(&str) -> bool) -> bool {
        let given = self.names.iter().filter(|name| is_given(name)).count();
        given == 1 || (given > 1 && !self.only_one)
    }
}
