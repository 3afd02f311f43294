//! One token of Scheme, as Steel's lexer sees it.
//!
//! That lexer keeps every name and number that it meets for as long as the process lives, and the host
//! reads all of a model's Scheme. So ordinary names and numbers are told apart here, without it.

use steel_parser::lexer::{Lexer, TokenError};
use steel_parser::tokens::TokenType;

use super::numbers;

#[derive(Debug, PartialEq)]
pub(super) enum Token {
    Open,
    Close,
    /// A quote, quasiquote or unquote mark.
    Mark,
    Comment,
    /// `#;`, which drops the next form.
    DatumComment,
    Name,
    /// `#:word`
    Keyword,
    /// A number, character or boolean.
    Literal,
    Text,
}

/// The token that `text` opens with, and its length. None if it is empty.
pub(super) fn first(text: &str) -> Option<(Result<Token, TokenError>, usize)> {
    ordinary(text).map(|(token, length)| (Ok(token), length)).or_else(|| lexed(text))
}

fn ordinary(text: &str) -> Option<(Token, usize)> {
    let word = text.split(|c: char| c.is_whitespace() || "()[]{}'\"`;,".contains(c)).next()?;
    let token = match word.chars().next()? {
        _ if word.contains(['\\', '|']) => return None,
        '0'..='9' | '+' | '-' | '.' if is_decimal(word) => Token::Literal,
        '0'..='9' | '+' | '-' | '.' | '#' => return None,
        _ => Token::Name,
    };
    Some((token, word.len()))
}

fn is_decimal(word: &str) -> bool {
    word.ends_with(|last: char| last.is_ascii_digit()) && word.parse::<f64>().is_ok()
}

fn lexed(text: &str) -> Option<(Result<Token, TokenError>, usize)> {
    use TokenType::*;
    let mut lexer = Lexer::new(text);
    let token = numbers::alone(|| lexer.next())?.map(|token| match token {
        OpenParen(..) => Token::Open,
        CloseParen(_) => Token::Close,
        QuoteTick | QuasiQuote | Unquote | UnquoteSplice => Token::Mark,
        QuoteSyntax | QuasiQuoteSyntax | UnquoteSyntax | UnquoteSpliceSyntax => Token::Mark,
        Comment => Token::Comment,
        DatumComment => Token::DatumComment,
        Keyword(_) => Token::Keyword,
        Number(_) | CharacterLiteral(_) | BooleanLiteral(_) => Token::Literal,
        StringLiteral(_) => Token::Text,
        _ => Token::Name,
    });
    Some((token, lexer.span().end))
}

#[cfg(test)]
mod tests {
    use proptest::strategy::{Strategy, ValueTree};
    use proptest::test_runner::TestRunner;

    use super::{lexed, ordinary};

    #[test]
    fn an_ordinary_token_is_what_steel_would_make_of_it() {
        let texts = r"([0-9]{1,25}|inf|nan|define|[-+.eE/@_:#|\\aiéλ]){1,5}([ \n\u{a0}()\[\]]a?)?";
        let (mut runner, mut compared) = (TestRunner::deterministic(), 0);
        let texts = proptest::string::string_regex(texts).unwrap();
        for _ in 0..20_000 {
            let text = texts.new_tree(&mut runner).unwrap().current();
            if let Some((token, length)) = ordinary(&text) {
                assert_eq!(lexed(&text), Some((Ok(token), length)), "{text:?}");
                compared += 1;
            }
        }
        assert!(compared > 5_000, "{compared}");
    }
}
