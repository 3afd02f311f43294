//! Arithmetic. An exact result is exact whatever its size, and comparing never rounds.
//!
//! Steel's own keeps a small fraction in 32 bits, where it overflows or panics.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_integer::Integer;
use num_rational::{BigRational, Rational32};
use num_traits::{FromPrimitive, Pow, Signed, ToPrimitive, Zero};
use steel::SteelVal::{self, BigNum, IntV, NumV, Rational, StringV};
use steel::gc::Gc;

use super::datum::Datum;
use super::natives::Natives;
use super::numerals;

type Number = Result<SteelVal, String>;

/// Folds an operator over numbers: small integers where they fit, and else the narrowest kind that holds both.
macro_rules! fold {
    ($first:expr, $rest:expr, $small:ident, $operator:tt) => {
        $rest.iter().try_fold(number($first)?.clone(), |left, right| -> Number {
            Ok(match (&left, right) {
                (IntV(a), IntV(b)) if let Some(result) = a.$small(*b) => IntV(result),
                (IntV(_) | BigNum(_), IntV(_) | BigNum(_)) => of_integer(integer(&left)? $operator integer(right)?),
                (NumV(_), _) | (_, NumV(_)) => NumV(float(&left)? $operator float(right)?),
                _ => of_ratio(ratio(&left)? $operator ratio(right)?),
            })
        })?
    };
}

pub(super) const NATIVES: Natives = natives! {
    "number?" [value] => is_number(value),
    "exact-integer?" [value] => matches!(value, IntV(_) | BigNum(_)),
    "inexact?" [value] => matches!(number(value)?, NumV(_)),

    "+" all => fold!(all.first().unwrap_or(&IntV(0)), all.get(1..).unwrap_or_default(), checked_add, +),
    "*" all => fold!(all.first().unwrap_or(&IntV(1)), all.get(1..).unwrap_or_default(), checked_mul, *),
    "-" all @ [first, rest @ ..] => match (first, rest) {
        (NumV(only), []) => NumV(-only),
        (_, []) => fold!(&IntV(0), all, checked_sub, -),
        _ => fold!(first, rest, checked_sub, -),
    },
    "/" [first, rest @ ..] => if rest.is_empty() { divide(IntV(1), first) } else { rest.iter().try_fold(first.clone(), divide) }?,

    "=" all @ [_, ..] => are_ordered(all, Ordering::is_eq)?,
    "<" all @ [_, ..] => are_ordered(all, Ordering::is_lt)?,
    ">" all @ [_, ..] => are_ordered(all, Ordering::is_gt)?,
    "<=" all @ [_, ..] => are_ordered(all, Ordering::is_le)?,
    ">=" all @ [_, ..] => are_ordered(all, Ordering::is_ge)?,

    "quotient" [a, b] => divide_wholly(a, b, isize::checked_div, |a, b| a / b)?,
    "remainder" [a, b] => divide_wholly(a, b, isize::checked_rem, |a, b| a % b)?,
    "floor-quotient" [a, b] => divide_wholly(a, b, |a, b| (b > 0).then(|| a.div_euclid(b)), Integer::div_floor)?,
    "modulo" [a, b] => divide_wholly(a, b, |a, b| (b > 0).then(|| a.rem_euclid(b)), Integer::mod_floor)?,
    "#%gcd" [a, b] => as_exact_as(&[a, b], of_integer(integer(a)?.gcd(&integer(b)?)))?,
    "#%integer-sqrt" [n] => of_integer(Some(exact_integer(n)?).filter(|n| !n.is_negative()).ok_or("expects no negative number")?.sqrt()),

    "floor" [x] => rounded(x, f64::floor, BigRational::floor)?,
    "ceiling" [x] => rounded(x, f64::ceil, BigRational::ceil)?,
    "truncate" [x] => rounded(x, f64::trunc, BigRational::trunc)?,
    "round" [x] => rounded(x, f64::round_ties_even, round_ties_even)?,
    "numerator" [x] => as_exact_as(&[x], of_integer(ratio(x)?.into_raw().0))?,
    "denominator" [x] => as_exact_as(&[x], of_integer(ratio(x)?.into_raw().1))?,
    "exact" [x] => of_ratio(ratio(x)?),
    "inexact" [x] => float(x)?,

    "expt" [base, exponent] => power(base, exponent)?,
    "#%sqrt" [x] => real(x, f64::sqrt)?,
    "exp" [x] => real(x, f64::exp)?,
    "#%log" [x] => real(x, f64::ln)?,
    "sin" [x] => real(x, f64::sin)?,
    "cos" [x] => real(x, f64::cos)?,
    "tan" [x] => real(x, f64::tan)?,
    "asin" [x] => real(x, f64::asin)?,
    "acos" [x] => real(x, f64::acos)?,
    "#%atan" [y, x] => float(y)?.atan2(float(x)?),

    "bitwise-and" all => bitwise(all, -1, |a, b| a & b)?,
    "bitwise-ior" all => bitwise(all, 0, |a, b| a | b)?,
    "bitwise-xor" all => bitwise(all, 0, |a, b| a ^ b)?,
    "arithmetic-shift" [n, IntV(by)] => {
        of_integer(if *by < 0 { exact_integer(n)? >> by.unsigned_abs() } else { exact_integer(n)? << by.unsigned_abs() })
    },

    "#%number->string" [x, IntV(radix @ 2..=36)] => numerals::written(number(x)?, *radix as u32).ok_or("writes an inexact number only in base 10")?,
    "#%string->number" [StringV(text), IntV(radix @ 2..=36)] => numerals::parse(text, *radix as u32).unwrap_or(false.into()),
};

pub(super) fn is_number(value: &SteelVal) -> bool {
    matches!(value, IntV(_) | NumV(_) | Rational(_) | BigNum(_) | SteelVal::BigRational(_))
}

fn number(value: &SteelVal) -> Result<&SteelVal, String> {
    if is_number(value) { Ok(value) } else { Err(expects("a number", value)) }
}

fn expects(wanted: &str, value: &SteelVal) -> String {
    format!("expects {wanted}, and got: {}", Datum(value.clone()).describe())
}

/// The very value of a number, even of a float.
pub(super) fn ratio(value: &SteelVal) -> Result<BigRational, String> {
    match number(value)? {
        IntV(number) => Some(BigInt::from(*number).into()),
        BigNum(number) => Some((**number).clone().into()),
        Rational(ratio) => Some(BigRational::new_raw((*ratio.numer()).into(), (*ratio.denom()).into())),
        SteelVal::BigRational(ratio) => Some((**ratio).clone()),
        NumV(number) => BigRational::from_f64(*number),
        _ => None,
    }
    .ok_or_else(|| expects("a finite number", value))
}

pub(super) fn float(value: &SteelVal) -> Result<f64, String> {
    match value {
        NumV(number) => Ok(*number),
        IntV(number) => Ok(*number as f64),
        _ => Ok(ratio(value)?.to_f64().unwrap_or(f64::NAN)),
    }
}

fn integer(value: &SteelVal) -> Result<BigInt, String> {
    Some(ratio(value)?)
        .filter(BigRational::is_integer)
        .map(|it| it.into_raw().0)
        .ok_or_else(|| expects("an integer", value))
}

fn exact_integer(value: &SteelVal) -> Result<BigInt, String> {
    if matches!(value, NumV(_)) { Err(expects("an exact integer", value)) } else { integer(value) }
}

/// Each number has one form, the narrowest, so that equal numbers are alike as keys too.
fn of_integer(number: BigInt) -> SteelVal {
    number.to_isize().map_or_else(|| BigNum(Gc::new(number)), IntV)
}

pub(super) fn of_ratio(ratio: BigRational) -> SteelVal {
    match (ratio.numer().to_i32(), ratio.denom().to_i32()) {
        _ if ratio.is_integer() => of_integer(ratio.into_raw().0),
        (Some(numerator), Some(denominator)) => Rational(Rational32::new_raw(numerator, denominator)),
        _ => SteelVal::BigRational(Gc::new(ratio)),
    }
}

fn as_exact_as(operands: &[&SteelVal], result: SteelVal) -> Number {
    if operands.iter().any(|operand| matches!(operand, NumV(_))) {
        float(&result).map(NumV)
    } else {
        Ok(result)
    }
}

/// None where one isn't a number at all, as `+nan.0` isn't.
pub(super) fn compare(left: &SteelVal, right: &SteelVal) -> Result<Option<Ordering>, String> {
    const EXACT_AS_FLOAT: usize = 1 << 53;
    let is_float = |value: &SteelVal| {
        matches!(value, NumV(_)) || matches!(value, IntV(it) if it.unsigned_abs() <= EXACT_AS_FLOAT)
    };
    Ok(match (number(left)?, number(right)?) {
        (IntV(a), IntV(b)) => Some(a.cmp(b)),
        _ if is_float(left) && is_float(right) => float(left)?.partial_cmp(&float(right)?),
        (NumV(a), _) if !a.is_finite() => a.partial_cmp(&0.0),
        (_, NumV(b)) if !b.is_finite() => 0.0.partial_cmp(b),
        _ => Some(ratio(left)?.cmp(&ratio(right)?)),
    })
}

fn are_ordered(all: &[SteelVal], holds: fn(Ordering) -> bool) -> Result<bool, String> {
    number(&all[0])?;
    all.array_windows()
        .try_fold(true, |so_far, [left, right]| Ok(compare(left, right)?.is_some_and(holds) && so_far))
}

fn divide(left: SteelVal, right: &SteelVal) -> Number {
    match (&left, right) {
        (_, IntV(0)) => Err("can't divide by zero".into()),
        (NumV(_), _) | (_, NumV(_)) => Ok(NumV(float(&left)? / float(right)?)),
        _ => Ok(of_ratio(ratio(&left)? / ratio(right)?)),
    }
}

fn divide_wholly(
    left: &SteelVal,
    right: &SteelVal,
    small: fn(isize, isize) -> Option<isize>,
    large: fn(&BigInt, &BigInt) -> BigInt,
) -> Number {
    if let (IntV(a), IntV(b)) = (left, right)
        && let Some(result) = small(*a, *b)
    {
        return Ok(IntV(result));
    }
    let divisor = Some(integer(right)?).filter(|divisor| !divisor.is_zero()).ok_or("can't divide by zero")?;
    as_exact_as(&[left, right], of_integer(large(&integer(left)?, &divisor)))
}

fn rounded(value: &SteelVal, inexact: fn(f64) -> f64, exact: fn(&BigRational) -> BigRational) -> Number {
    if let NumV(number) = value { Ok(NumV(inexact(*number))) } else { Ok(of_ratio(exact(&ratio(value)?))) }
}

fn round_ties_even(ratio: &BigRational) -> BigRational {
    let away = ratio.round();
    if *ratio.denom() == 2.into() && away.numer().is_odd() { ratio.trunc() } else { away }
}

fn power(base: &SteelVal, exponent: &SteelVal) -> Number {
    match (number(base)?, number(exponent)?) {
        (_, IntV(0)) => Ok(if matches!(base, NumV(_)) { NumV(1.0) } else { IntV(1) }),
        (IntV(0), IntV(..0)) => Err("can't divide by zero".into()),
        (NumV(_), _) | (_, NumV(_) | Rational(_) | SteelVal::BigRational(_)) => {
            let exponent = float(exponent)?;
            if exponent.is_nan() { Ok(NumV(exponent)) } else { real(base, |base| base.powf(exponent)) }
        }
        (_, IntV(exponent)) => Ok(of_ratio(Pow::pow(ratio(base)?, *exponent))),
        _ => Err("can't hold so large a power".into()),
    }
}

/// Where the true result is a complex number, it is an error and not `+nan.0`.
fn real(value: &SteelVal, function: impl Fn(f64) -> f64) -> Number {
    let argument = float(value)?;
    if argument.is_infinite() && !matches!(value, NumV(_)) {
        return Err(expects("a number that a float can hold", value));
    }
    let result = Some(function(argument)).filter(|result| !result.is_nan() || argument.is_nan());
    result
        .map(NumV)
        .ok_or_else(|| format!("has no real value for {argument}, and there are no complex numbers"))
}

fn bitwise(all: &[SteelVal], unit: isize, combine: fn(BigInt, BigInt) -> BigInt) -> Number {
    all.iter().try_fold(unit.into(), |so_far, next| Ok(combine(so_far, exact_integer(next)?))).map(of_integer)
}
