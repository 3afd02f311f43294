//! Reads `style` attributes and style sheets, as far as they bear on what a reader sees.

use std::rc::Rc;

use cssparser::color::{parse_hash_color, parse_named_color};
use cssparser::{Delimiter, ParseError, Parser, Token};
use scraper::{ElementRef, Html, Selector};

pub type Rgb = [u8; 3];
type Parsed<T> = Result<T, ParseError<()>>;

const LONGEST_SELECTOR: usize = 200;

#[derive(Clone)]
pub struct Declaration {
    pub property: String,
    pub terms: Vec<Term>,
    pub is_important: bool,
}

#[derive(Clone, PartialEq)]
pub enum Term {
    /// In lower case.
    Word(String),
    Number(f32),
    Pixels(f32),
    /// `em` or `%`, where 1 is the whole.
    Share(f32),
    Colour(Rgb),
    Transparent,
    /// An image, a variable or a calculation.
    Other,
}

struct Rule {
    selector: Selector,
    weight: [usize; 2],
    declarations: Rc<[Declaration]>,
}

/// The rules that hold on any screen, the weakest first.
pub struct Sheet(Vec<Rule>);

impl Sheet {
    pub fn of(document: &Html) -> Self {
        let mut rules = Vec::new();
        for style in document.root_element().descendent_elements().filter(|tag| tag.value().name() == "style")
        {
            if style.attr("media").is_none_or(is_any_screen) {
                read_rules(&mut Parser::new(&style.text().collect::<String>()), &mut rules);
            }
        }
        rules.sort_by_key(|rule| rule.weight);
        Self(rules)
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    pub fn declarations_for(&self, element: ElementRef) -> impl Iterator<Item = &Declaration> {
        self.0.iter().filter(move |rule| rule.selector.matches(&element)).flat_map(|rule| &*rule.declarations)
    }
}

fn is_any_screen(media: &str) -> bool {
    ["", "all", "screen", "only screen"].iter().any(|any| any.eq_ignore_ascii_case(media.trim()))
}

fn read_rules(parser: &mut Parser, rules: &mut Vec<Rule>) {
    let mut head = String::new();
    loop {
        let start = parser.position();
        match parser.next_including_whitespace_and_comments().cloned() {
            Err(_) => return,
            Ok(Token::Comment(_)) => {}
            Ok(Token::Semicolon | Token::CDO | Token::CDC) => head.clear(),
            Ok(Token::CurlyBracketBlock) => {
                let head = std::mem::take(&mut head);
                let _: Parsed<()> = parser.parse_nested_block(|block| {
                    read_rule(head.trim(), block, rules);
                    Ok(())
                });
            }
            Ok(Token::SquareBracketBlock) => {
                let _: Parsed<()> = parser.parse_nested_block(|_| Ok(()));
                head += parser.slice_from(start);
            }
            Ok(_) => head += parser.slice_from(start),
        }
    }
}

fn read_rule(head: &str, block: &mut Parser, rules: &mut Vec<Rule>) {
    if head.strip_prefix("@media").is_some_and(is_any_screen) {
        return read_rules(block, rules);
    }
    let declarations = Rc::<[_]>::from(read_declarations(block));
    // Mail programs drop the other selectors, some of which search the whole document for each element.
    let is_plain = |text: &&str| text.len() <= LONGEST_SELECTOR && !text.contains([':', '~']);
    for text in head.split(',').filter(is_plain) {
        if let Ok(selector) = Selector::parse(text) {
            let weight = [text.matches('#').count(), text.matches(['.', '[']).count()];
            rules.push(Rule { selector, weight, declarations: declarations.clone() });
        }
    }
}

pub fn declarations(style: &str) -> Vec<Declaration> {
    read_declarations(&mut Parser::new(style))
}

/// The colour that an attribute such as `bgcolor` names, where the `#` may be left out.
pub fn colour(text: &str) -> Option<Rgb> {
    let hex = parse_hash_color(text.trim().trim_start_matches('#').as_bytes()).map(|(r, g, b, _)| (r, g, b));
    hex.or_else(|()| parse_named_color(text.trim())).ok().map(Rgb::from)
}

fn read_declarations(parser: &mut Parser) -> Vec<Declaration> {
    let mut declarations = Vec::new();
    while !parser.is_exhausted() {
        declarations.extend(parser.parse_until_after(Delimiter::Semicolon, read_declaration));
    }
    declarations
}

fn read_declaration(parser: &mut Parser) -> Parsed<Declaration> {
    let property = parser.expect_ident()?.to_ascii_lowercase();
    parser.expect_colon()?;
    let mut terms: Vec<Term> = std::iter::from_fn(|| read_term(parser)).collect();
    let is_important = terms.pop_if(|last| *last == Term::Word("important".into())).is_some();
    Ok(Declaration { property, terms, is_important })
}

fn read_term(parser: &mut Parser) -> Option<Term> {
    let is_punctuation = |token: &Token| matches!(token, Token::Delim(_) | Token::Comma);
    let token = std::iter::from_fn(|| parser.next().ok().cloned()).find(|token| !is_punctuation(token))?;
    Some(match token {
        Token::Ident(word) if word.eq_ignore_ascii_case("transparent") => Term::Transparent,
        Token::Ident(word) => parse_named_color(&word)
            .map_or_else(|()| Term::Word(word.to_ascii_lowercase()), |rgb| Term::Colour(rgb.into())),
        Token::Hash(hex) | Token::IDHash(hex) => {
            parse_hash_color(hex.as_bytes()).map_or(Term::Other, |(r, g, b, alpha)| painted([r, g, b], alpha))
        }
        Token::Number { value, .. } => Term::Number(value),
        Token::Percentage { unit_value, .. } => Term::Share(unit_value),
        Token::Dimension { value, unit, .. } => match unit.to_ascii_lowercase().as_str() {
            "px" => Term::Pixels(value),
            "pt" => Term::Pixels(value * 4.0 / 3.0),
            "em" => Term::Share(value),
            // Near enough for the rest, as only what is tiny or far away matters.
            _ => Term::Pixels(value * 16.0),
        },
        Token::Function(name) if name.to_ascii_lowercase().starts_with("rgb") => {
            parser.parse_nested_block(read_rgb).unwrap_or(Term::Other)
        }
        _ => Term::Other,
    })
}

fn read_rgb(parser: &mut Parser) -> Parsed<Term> {
    use Term::{Number, Share};
    Ok(match std::iter::from_fn(|| read_term(parser)).collect::<Vec<_>>()[..] {
        [Number(r), Number(g), Number(b)] => Term::Colour([r, g, b].map(|part| part as u8)),
        [Number(r), Number(g), Number(b), Number(alpha) | Share(alpha)] => {
            painted([r, g, b].map(|part| part as u8), alpha)
        }
        _ => Term::Other,
    })
}

fn painted(rgb: Rgb, alpha: f32) -> Term {
    match alpha {
        ..0.05 => Term::Transparent,
        1.0.. => Term::Colour(rgb),
        _ => Term::Other,
    }
}
