//! Text as the words that a search goes by.

use std::cell::RefCell;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;
use unicode_normalization::char::is_combining_mark;

use super::fold;

/// Raise it when a text's stems change. Each mirror is then indexed again, from what it holds.
pub const VERSION: u32 = 1;
const STEMS_REMEMBERED: usize = 25_000;

const STOP_WORDS: &str = "a about all also am an and any anyone anything are aren as at be been being but by can could \
    couldn d did didn do does doesn doing don for from had has hasn have haven having he her here hers him his how i if \
    in into is isn it its just ll m me my no nor not of on or our ours please re s she should so some someone something \
    such t than that the their them then there these they this those to too us ve very was wasn we were what when where \
    which while who whom whose why will with won would you your yours";

/// Where each word is. In a script without spaces, or with particles, each character is a word.
pub fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut characters = text.char_indices().peekable();
    std::iter::from_fn(move || {
        let (start, first) = characters.find(|(_, c)| c.is_alphanumeric())?;
        let goes_on = |&(_, c): &(usize, char)| {
            is_mark(c) || (c.is_alphanumeric() && !is_unspaced(first) && !is_unspaced(c))
        };
        while characters.next_if(goes_on).is_some() {}
        Some(start..characters.peek().map_or(text.len(), |(end, _)| *end))
    })
}

/// What a word has in common with its other forms, by the rules of English.
pub fn stem(word: &str) -> SmolStr {
    thread_local! {
        static KNOWN: RefCell<FxHashMap<SmolStr, SmolStr>> = RefCell::default();
    }
    KNOWN.with_borrow_mut(|known| {
        if let Some(stem) = known.get(word) {
            return stem.clone();
        }
        let mut folded = fold(word);
        folded.retain(|c| c.is_alphanumeric() || is_combining_mark(c));
        let is_english = folded.len() < 40 && folded.bytes().all(|byte| byte.is_ascii_lowercase());
        let stem = if is_english { Stemmer::create(Algorithm::English).stem(&folded) } else { folded.into() };
        if known.len() == STEMS_REMEMBERED {
            known.clear();
        }
        known.entry(word.into()).or_insert(stem.into()).clone()
    })
}

pub fn stems(text: &str) -> Vec<SmolStr> {
    spans(text).map(|span| stem(&text[span])).collect()
}

/// Whether it is so common in English that it tells no text from another.
pub fn is_stop_word(word: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP_WORDS.split_whitespace().collect());
    ALL.contains(fold(word).as_str())
}

pub fn is_hangul(character: char) -> bool {
    matches!(character, '\u{1100}'..='\u{11ff}' | '\u{ac00}'..='\u{d7a3}')
}

/// Thai, Lao, Burmese, Khmer, Japanese, Chinese and Korean.
pub fn is_unspaced(character: char) -> bool {
    !character.is_ascii()
        && (is_hangul(character)
            || matches!(character, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}'
                | '\u{3005}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{ff66}'..='\u{ff9f}' | '\u{20000}'..='\u{323af}'))
}

/// It belongs to the character before it: also a soft hyphen, a joiner, or a later part of a Korean syllable.
fn is_mark(character: char) -> bool {
    !character.is_ascii()
        && (is_combining_mark(character)
            || matches!(
                character,
                '\u{ad}' | '\u{200c}' | '\u{200d}' | '\u{ff9e}' | '\u{ff9f}' | '\u{1160}'..='\u{11ff}'
            ))
}
