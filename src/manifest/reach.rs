//! Reads the entries of `:reach`, once the settings that they depend on are known.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::authority::net::{Address, Credential, Reach, Scheme};
use crate::scheme::{Datum, Options};

/// What `:settings` and `:reach` made of the settings.
#[derive(Serialize, Deserialize)]
pub struct Resolved {
    pub derived: Map<String, Value>,
    pub reach: Reach,
}

pub fn add_reach_entry(reach: &mut Reach, entry: &Datum) -> Result<(), String> {
    let parts = entry.as_items().unwrap_or_default();
    let (first, rest) = parts.split_first().ok_or("an entry of :reach is empty")?;
    let names =
        |parts: &[Datum]| Datum::names(parts).ok_or_else(|| format!("{} needs strings", first.describe()));
    match first.as_keyword() {
        Some("folder") => reach.folders.extend(names(rest)?.into_iter().map(Into::into)),
        Some("cell") => reach.cells.extend(names(rest)?),
        Some(other) => {
            bail!(":{other} isn't an entry of :reach. Use an address, :folder or :cell");
        }
        None => {
            let address = address(rest)?;
            let patterns = names(&first.as_items().unwrap_or_else(|| vec![first.clone()]))?;
            reach
                .addresses
                .extend(patterns.into_iter().map(|pattern| Address { pattern, ..address.clone() }));
        }
    }
    Ok(())
}

fn address(options: &[Datum]) -> Result<Address, String> {
    let options = Options::read(
        options,
        &["bearer", "basic", "password", "key", "header", "reads-by-post", "downloads", "shared"],
    )?;
    let schemes = [
        ("bearer", Scheme::Bearer),
        ("basic", Scheme::Basic { password: options.text("password")?.unwrap_or_default() }),
        ("key", Scheme::Header { name: options.text("header")?.unwrap_or_else(|| "X-Api-Key".into()) }),
    ];
    let setting_of =
        |value: &Datum| value.as_secret().or_else(|| Some(value.as_keyword()?.replace('-', "_")));
    let mut credential = None;
    for (keyword, scheme) in schemes {
        if let Some(setting) =
            options.get(keyword, "the keyword of a setting that holds a key, or its handle", setting_of)?
            && credential.replace(Credential { scheme, setting }).is_some()
        {
            bail!("an address takes one of :bearer, :basic and :key");
        }
    }
    Ok(Address {
        pattern: String::new(),
        credential,
        reads_by_post: options.flag("reads-by-post")?,
        downloads: options.flag("downloads")?,
        shared: options.flag("shared")?,
    })
}
