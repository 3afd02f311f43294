//! The bearer token. It is a key like any other: masked everywhere, and never printed.

use std::ffi::OsString;
use std::io::Write;

use tempfile::NamedTempFile;

use crate::authority::secrets::{Secret, unguessable};
use crate::base::files;
use crate::host::Core;
use crate::host::reserved::TOKEN_VARIABLE;

/// Where other machines can connect, they can also guess.
const SHORTEST_BEYOND_LOOPBACK: usize = 16;

pub struct Token {
    pub secret: Secret,
    /// Where a person finds it.
    pub place: String,
}

impl Token {
    /// The value of the variable, or else the stored one, which is made at first need.
    pub fn find(core: &Core, variable: Option<OsString>, is_loopback: bool) -> Result<Self, String> {
        let file = core.home.token_file();
        let (place, secret) = match variable.filter(|token| !token.is_empty()) {
            Some(token) => (TOKEN_VARIABLE.to_owned(), core.vault.keep(&token.to_string_lossy())),
            None => {
                let fill = |draft: &mut NamedTempFile| writeln!(draft, "{}{}", unguessable(), unguessable());
                let made =
                    files::create_once(&file, fill).map_err(|error| format!("it can't be made: {error}"));
                (file.display().to_string(), made.and_then(|()| core.vault.key_in_file(&file)))
            }
        };
        let secret = secret.map_err(|problem| format!("the token in {place} can't be used: {problem}"))?;
        if !is_loopback && secret.is_shorter_than(SHORTEST_BEYOND_LOOPBACK) {
            bail!(
                "the token in {place} is too short for an address that others can reach. \
                 Give it {SHORTEST_BEYOND_LOOPBACK} characters or more"
            );
        }
        Ok(Self { secret, place })
    }
}
