//! Text without the differences that a reader doesn't mean: case, accents and width.

use unicode_normalization::UnicodeNormalization;

/// A mark that makes another word, as in й, パ or Thai, stays.
pub fn fold(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    // By way of capitals, ß becomes ss and ς becomes σ.
    for letter in
        text.nfkd().filter(|c| *c != '\u{345}').flat_map(char::to_uppercase).flat_map(char::to_lowercase)
    {
        match letter {
            '\u{306}' if folded.ends_with(['и', 'у']) => folded.push(letter),
            '\u{308}' if folded.ends_with('і') => folded.push(letter),
            // Accents, and the optional vowel signs of Hebrew and Arabic.
            '\u{300}'..='\u{36f}' | '\u{5b0}'..='\u{5bd}' | '\u{5c1}' | '\u{5c2}' | '\u{64b}'..='\u{652}' => {
            }
            'ł' => folded.push('l'),
            'ø' => folded.push('o'),
            'đ' | 'ð' => folded.push('d'),
            'ħ' => folded.push('h'),
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            _ => folded.push(letter),
        }
    }
    folded.nfc().collect()
}
