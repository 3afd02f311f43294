//! What a person typed: Scheme, a command or words, and whether it is finished.

use crate::scheme::reader;

#[derive(Debug, PartialEq)]
pub enum Input<'a> {
    Nothing,
    Scheme(&'a str),
    Command { name: &'a str, argument: &'a str },
    Words(&'a str),
}

impl<'a> Input<'a> {
    pub fn of(typed: &'a str) -> Self {
        let typed = typed.trim_start_matches('\u{feff}').trim();
        match typed.chars().next() {
            None => Self::Nothing,
            Some('(' | ';') => Self::Scheme(typed),
            Some('/') => {
                let (name, argument) =
                    typed[1..].split_once(char::is_whitespace).unwrap_or((&typed[1..], ""));
                Self::Command { name, argument: argument.trim() }
            }
            Some(_) => Self::Words(typed),
        }
    }

    /// Whether the next line belongs to this one. A mistake is finished, so that it gets reported.
    pub fn goes_on(&self) -> bool {
        matches!(self, Self::Scheme(source) if reader::read(source).is_err_and(|error| error.incomplete))
    }
}
