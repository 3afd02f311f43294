//! Values as `write` and `display` show them.

use std::fmt::{self, Write};

use steel::SteelVal::{self, *};

use super::datum::Datum;
use super::natives::{Kind, kind_of};
use super::{numerals, token};

const CHARACTERS: [(&str, char); 9] = [
    ("alarm", '\u{7}'),
    ("backspace", '\u{8}'),
    ("delete", '\u{7f}'),
    ("escape", '\u{1b}'),
    ("newline", '\n'),
    ("null", '\0'),
    ("return", '\r'),
    ("space", ' '),
    ("tab", '\t'),
];

pub(super) fn written(value: &SteelVal) -> String {
    start_of(value, usize::MAX)
}

/// As `written`, but it stops soon after so many bytes.
pub(super) fn start_of(value: &SteelVal, bytes: usize) -> String {
    Printer { text: String::new(), quotes: true, bytes, open: Vec::new() }.print(value)
}

pub(super) fn displayed(value: &SteelVal) -> String {
    Printer { text: String::new(), quotes: false, bytes: usize::MAX, open: Vec::new() }.print(value)
}

/// What follows `#\`.
pub(super) fn character_named(name: &str) -> Option<char> {
    let by_code = || char::from_u32(u32::from_str_radix(name.strip_prefix(['x', 'u'])?, 16).ok()?);
    name.parse()
        .ok()
        .or(CHARACTERS.iter().find(|(known, _)| *known == name).map(|(_, it)| *it))
        .or_else(by_code)
}

struct Printer {
    text: String,
    quotes: bool,
    bytes: usize,
    /// The vectors that are being printed, since one can hold itself.
    open: Vec<usize>,
}

impl Printer {
    fn print(mut self, value: &SteelVal) -> String {
        let _ = self.value(value);
        self.text
    }

    fn value(&mut self, value: &SteelVal) -> fmt::Result {
        match value {
            _ if self.text.len() > self.bytes => Err(fmt::Error),
            StringV(text) | SymbolV(text) if !self.quotes => self.text.write_str(text),
            CharV(character) if !self.quotes => self.text.write_char(*character),
            StringV(text) => self.quoted(text, '"'),
            SymbolV(name) if needs_bars(name) => self.quoted(name, '|'),
            CharV(character) => match CHARACTERS.iter().find(|(_, it)| it == character) {
                Some((name, _)) => write!(self.text, "#\\{name}"),
                None if character.is_control() => write!(self.text, "#\\x{:x}", u32::from(*character)),
                None => write!(self.text, "#\\{character}"),
            },
            ListV(items) => self.items("(", items.iter().cloned(), ")"),
            Pair(_) => {
                let (mut items, mut tail) = (Vec::new(), value.clone());
                while let Pair(pair) = tail {
                    items.push(pair.car());
                    tail = pair.cdr();
                }
                self.items("(", items, " . ").and_then(|()| self.items("", [tail], ")"))
            }
            _ if let Some(failure) = Datum(value.clone()).as_failure() => self.text.write_str(&failure.error),
            VectorV(items) => self.items("#(", items.iter().cloned(), ")"),
            MutableVector(items) if self.open.contains(&items.as_ptr_usize()) => {
                self.text.write_str("#<cycle>")
            }
            MutableVector(items) => {
                self.open.push(items.as_ptr_usize());
                self.vector_or_record(value, items.get()).inspect(|()| _ = self.open.pop())
            }
            HashMapV(map) => {
                let pair = |(key, value): (&SteelVal, &SteelVal)| {
                    super::lists::prepend(vec![key.clone()], value.clone())
                };
                self.items("#hash(", map.iter().map(pair), ")")
            }
            HashSetV(set) => self.items("#hashset(", set.iter().cloned(), ")"),
            ByteVector(_) => {
                let bytes = steel::primitives::bytevectors::steel_bytes_to_list(std::slice::from_ref(value));
                self.text.write_str("#u8").and_then(|()| self.value(&bytes.map_err(|_| fmt::Error)?))
            }
            IntV(_) | NumV(_) | Rational(_) | BigNum(_) | BigRational(_) => {
                self.text.write_str(&numerals::written(value, 10).unwrap_or_default())
            }
            _ if value.is_function() => self.text.write_str("#<function>"),
            _ => write!(self.text, "{value}"),
        }
    }

    fn vector_or_record(&mut self, value: &SteelVal, items: Vec<SteelVal>) -> fmt::Result {
        let Some(Kind { name, fields }) = kind_of(value).and_then(|kind| kind.downcast()) else {
            return self.items("#(", items, ")");
        };
        write!(self.text, "#<{name}")?;
        for (field, value) in fields.iter().zip(&items[1..]) {
            self.items(&format!(" {field}: "), [value.clone()], "")?;
        }
        self.text.write_char('>')
    }

    fn items(&mut self, open: &str, items: impl IntoIterator<Item = SteelVal>, close: &str) -> fmt::Result {
        self.text += open;
        for (index, item) in items.into_iter().enumerate() {
            self.text += if index == 0 { "" } else { " " };
            self.value(&item)?;
        }
        self.text.write_str(close)
    }

    fn quoted(&mut self, text: &str, quote: char) -> fmt::Result {
        self.text.push(quote);
        for character in text.chars() {
            match character {
                '\n' | '\t' | '\r' | '\\' => write!(self.text, "{}", character.escape_default()),
                _ if character == quote => write!(self.text, "\\{quote}"),
                _ if character.is_control() => write!(self.text, "\\x{:x};", u32::from(character)),
                _ => self.text.write_char(character),
            }?;
        }
        self.text.write_char(quote)
    }
}

/// Whether the name would be read back as something else.
fn needs_bars(name: &str) -> bool {
    matches!(name, "" | ".")
        || name.contains(|character| token::ends_word(character) || character == '|' || character == '\\')
        || (name.starts_with('#') && !name.starts_with("#:") && !name.starts_with("#%"))
        || numerals::is_numeral(name)
}
