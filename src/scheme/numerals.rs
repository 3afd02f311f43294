//! Numbers as text, and the exact number that a float was written as.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Pow, Signed, Zero};
use steel::SteelVal::{self, IntV, NumV};

use super::datum::Datum;
use super::numbers::{compare, float, of_ratio, ratio};

const SPECIAL: [(&str, f64); 4] =
    [("+inf.0", f64::INFINITY), ("-inf.0", f64::NEG_INFINITY), ("+nan.0", f64::NAN), ("-nan.0", f64::NAN)];

/// Whether a word is a decimal numeral. Nothing is computed, so it is quick whatever the word.
pub(super) fn is_numeral(word: &str) -> bool {
    let is_fraction = |(above, below): (&str, &str)| is_digits(unsigned(above), 10) && is_digits(below, 10);
    special(word).is_some() || is_decimal(word) || word.split_once('/').is_some_and(is_fraction)
}

pub(super) fn parse(text: &str, mut radix: u32) -> Option<SteelVal> {
    let (mut text, mut is_exact) = (text, None);
    while let [b'#', prefix, ..] = text.as_bytes() {
        match prefix.to_ascii_lowercase() {
            b'b' => radix = 2,
            b'o' => radix = 8,
            b'd' => radix = 10,
            b'x' => radix = 16,
            kind @ (b'e' | b'i') if is_exact.is_none() => is_exact = Some(kind == b'e'),
            _ => return None,
        }
        text = &text[2..];
    }
    let whole =
        |text: &str| BigInt::parse_bytes(text.as_bytes(), radix).filter(|_| is_digits(unsigned(text), radix));
    let exact = match (text.split_once('/'), whole(text)) {
        (_, Some(whole)) => whole.into(),
        (Some((above, below)), _) => BigRational::new(
            whole(above)?,
            whole(below).filter(|it| !it.is_zero() && is_digits(below, radix))?,
        ),
        _ if is_exact == Some(true) => decimal(text).filter(|_| radix == 10)?,
        _ => {
            return special(text)
                .or_else(|| text.parse().ok().filter(|_| radix == 10 && is_decimal(text)))
                .map(NumV);
        }
    };
    if is_exact == Some(false) { float(&of_ratio(exact)).ok().map(NumV) } else { Some(of_ratio(exact)) }
}

/// None for anything but a number, and for a float in any base but ten.
pub(super) fn written(number: &SteelVal, radix: u32) -> Option<String> {
    match number {
        IntV(number) if radix == 10 => Some(number.to_string()),
        NumV(number) if number.is_finite() => (radix == 10).then(|| format!("{number:?}")),
        NumV(number) => {
            Some(SPECIAL.iter().find(|(_, it)| it == number).map_or("+nan.0", |(word, _)| word).to_owned())
        }
        _ => {
            let (above, below) = ratio(number).ok()?.into_raw();
            let below =
                if below == 1.into() { String::new() } else { format!("/{}", below.to_str_radix(radix)) };
            Some(above.to_str_radix(radix) + &below)
        }
    }
}

fn special(word: &str) -> Option<f64> {
    SPECIAL.iter().find(|(known, _)| known.eq_ignore_ascii_case(word)).map(|(_, number)| *number)
}

fn unsigned(word: &str) -> &str {
    word.strip_prefix(['+', '-']).unwrap_or(word)
}

fn is_digits(word: &str, radix: u32) -> bool {
    !word.is_empty() && word.chars().all(|digit| digit.is_digit(radix))
}

fn is_decimal(word: &str) -> bool {
    unsigned(word).starts_with(|first: char| first.is_ascii_digit() || first == '.')
        && word.parse::<f64>().is_ok()
}

fn decimal(text: &str) -> Option<BigRational> {
    let (digits, exponent) =
        Some(text).filter(|text| is_decimal(text))?.split_once(['e', 'E']).unwrap_or((text, "0"));
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let scale = i64::from(exponent.parse::<i16>().ok()?) - fraction.len() as i64;
    Some(
        BigRational::from(format!("{whole}{fraction}").parse::<BigInt>().ok()?)
            * Pow::pow(BigRational::from(BigInt::from(10)), scale),
    )
}

impl Datum {
    /// The exact number that a float or a numeral was written as: 1999/100 for 19.99.
    pub fn as_decimal(&self) -> Option<Self> {
        match &self.0 {
            NumV(number) => decimal(&format!("{number:?}")),
            SteelVal::StringV(text) => decimal(text.trim()),
            exact => ratio(exact).ok(),
        }
        .map(|exact| Self(of_ratio(exact)))
    }

    /// That number with so many decimal places, a half being rounded away from zero.
    pub fn with_places(&self, places: usize) -> Option<String> {
        let units =
            (ratio(&self.as_decimal()?.0).ok()? * Pow::pow(BigInt::from(10), places)).round().to_integer();
        let digits = format!("{:0>1$}", units.abs().to_string(), places + 1);
        let ((whole, fraction), sign) =
            (digits.split_at(digits.len() - places), if units.is_negative() { "-" } else { "" });
        Some(format!("{sign}{whole}{}{fraction}", if places == 0 { "" } else { "." }))
    }

    /// None unless both are numbers.
    pub fn compare_number(&self, other: &Self) -> Option<Ordering> {
        compare(&self.0, &other.0).ok()?
    }
}
