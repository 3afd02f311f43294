//! Tells whether Scheme that arrives a line at a time has come to its end.
//!
//! It passes over mistakes, so that the rest of a broken form is never taken for new forms.

use super::token::{self, Token};

#[derive(Default)]
pub struct Brackets {
    /// How much of the text has been gone through. None of it is read again.
    offset: usize,
    depth: usize,
    in_string: bool,
}

impl Brackets {
    /// Whether a list, a string or a comment is still open. `text` must start with the last call's.
    pub fn are_open(&mut self, text: &str) -> bool {
        while let Some(first) = text[self.offset..].chars().next() {
            let rest = &text[self.offset..];
            self.offset += match first {
                '"' => {
                    self.in_string = !self.in_string;
                    1
                }
                '\\' if self.in_string => match rest[1..].chars().next() {
                    Some(escaped) => 1 + escaped.len_utf8(),
                    None => return true,
                },
                _ if self.in_string || first.is_whitespace() => first.len_utf8(),
                _ => match self.token(rest) {
                    Some(length) => length,
                    None => return true,
                },
            };
        }
        self.depth > 0 || self.in_string
    }

    /// The length of the first token, or none if it isn't finished.
    fn token(&mut self, text: &str) -> Option<usize> {
        let (token, length) = token::first(text)?;
        match token {
            Token::Open => self.depth += 1,
            Token::Close => self.depth = self.depth.saturating_sub(1),
            _ => {}
        }
        Some(length)
    }
}
