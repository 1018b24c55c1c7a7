//! Numbers that do not fit an `i64`.
//!
//! OPA keeps a number as text. It compares exactly, but calculates in floating point with 64
//! significant bits, and writes the shortest text that reads back. So does this module.

use std::cmp::Ordering;

use num_bigint::{BigInt, Sign};

use crate::error::{Error, OrUndefined, Result, Stop, require};
use crate::runtime::Runtime;
use crate::value::Value;

const PRECISION: u64 = 64;
/// Every float of that precision reads back from this many digits.
const MAX_DIGITS: i64 = 21;
/// Limits a number's text and its exponent. The largest double has 309 digits.
const MAX_SIZE: usize = 400;
const STEPS_TO_READ: usize = 30;
const STEPS_TO_WRITE: usize = 2000;

/// An exact fraction, whose denominator is positive.
#[derive(Clone)]
pub(crate) struct Ratio {
    pub numerator: BigInt,
    pub denominator: BigInt,
}

/// Whether `text` is a number of a supported size, written as in JSON or with no 0 before its point.
pub(crate) fn is_literal(text: &str) -> bool {
    let unsigned = text.trim_start_matches('-');
    let json = [if unsigned.starts_with('.') { "0" } else { "" }, unsigned].concat();
    let is_json = serde_json::from_str::<serde_json::Number>(&json).is_ok();
    is_json && Ratio::parse(text).is_some()
}

pub(crate) fn compare<'a>(
    runtime: &Runtime<'a>,
    a: Value<'a>,
    b: Value<'a>,
) -> Result<Ordering, Error> {
    match (Ratio::of(runtime, a), Ratio::of(runtime, b)) {
        (Ok(a), Ok(b)) => Ok(a.minus(&b).numerator.cmp(&BigInt::ZERO)),
        (Err(Stop::Error(error)), _) | (_, Err(Stop::Error(error))) => Err(error),
        _ => Err(Error::OutOfMemory),
    }
}

/// A whole number in its smallest form.
pub(crate) fn whole<'a>(runtime: &Runtime<'a>, number: BigInt) -> Result<Value<'a>> {
    i64::try_from(&number).map(Value::Int).or_else(|_| from_text(runtime, &number.to_string()))
}

pub(crate) fn from_text<'a>(runtime: &Runtime<'a>, text: &str) -> Result<Value<'a>> {
    match text.parse() {
        Ok(int) => Ok(Value::Int(int)),
        Err(_) if text.len() > MAX_SIZE => Err(Error::OutOfMemory.into()),
        Err(_) => {
            Ratio::parse(text).or_undefined()?;
            runtime.string(text)?.str().map(Value::Decimal)
        }
    }
}

impl Ratio {
    pub fn of<'a>(runtime: &Runtime<'a>, number: Value<'a>) -> Result<Self> {
        runtime.step(STEPS_TO_READ)?;
        match number {
            Value::Int(int) => Some(Self::from(BigInt::from(int))),
            Value::Float(float) => Self::parse(&format!("{float:e}")),
            Value::Decimal(text) => {
                runtime.step(text.len())?;
                Self::parse(text)
            }
            _ => None,
        }
        .or_undefined()
    }

    /// Reads `-1.5e3`. A plus sign, and no digit on one side of the point, are allowed.
    pub fn parse(text: &str) -> Option<Self> {
        let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let unsigned = digits.strip_prefix(['+', '-']).unwrap_or(digits);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let exponent = i64::from(exponent.parse::<i32>().ok()?);
        let is_small = text.len().max(exponent.unsigned_abs() as usize) <= MAX_SIZE;
        if !is_small || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let number: BigInt = [whole, fraction].concat().parse().ok()?;
        let number = if text.starts_with('-') { -number } else { number };
        Some(Self::from(number).scaled(10, exponent - fraction.len() as i64))
    }

    /// This number times `base` to the power of `exponent`.
    pub fn scaled(&self, base: u8, exponent: i64) -> Self {
        let power = Self::from(BigInt::from(base).pow(exponent.unsigned_abs() as u32));
        self.times(&if exponent < 0 { power.inverse() } else { power })
    }

    fn inverse(&self) -> Self {
        let sign = if self.numerator.sign() == Sign::Minus { -1 } else { 1 };
        Self { numerator: &self.denominator * sign, denominator: &self.numerator * sign }
    }

    pub fn plus(&self, other: &Self) -> Self {
        let numerator = &self.numerator * &other.denominator + &other.numerator * &self.denominator;
        Self { numerator, denominator: &self.denominator * &other.denominator }
    }

    pub fn negated(&self) -> Self {
        Self { numerator: -&self.numerator, denominator: self.denominator.clone() }
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.negated())
    }

    pub fn times(&self, other: &Self) -> Self {
        let numerator = &self.numerator * &other.numerator;
        Self { numerator, denominator: &self.denominator * &other.denominator }
    }

    pub fn over(&self, other: &Self) -> Result<Self> {
        require(other.numerator != BigInt::ZERO).map(|()| self.times(&other.inverse()))
    }

    pub fn sign(&self) -> i32 {
        self.numerator.cmp(&BigInt::ZERO) as i32
    }

    pub fn truncated(&self) -> BigInt {
        &self.numerator / &self.denominator
    }

    /// The number, if it has no fraction.
    pub fn whole(&self) -> Option<BigInt> {
        (&self.numerator % &self.denominator == BigInt::ZERO).then(|| self.truncated())
    }

    /// The nearest whole number. A half goes away from zero, or else to the even one.
    pub fn nearest(&self, half_to_even: bool) -> BigInt {
        let (truncated, rest) = (self.truncated(), &self.numerator % &self.denominator * 2_u8);
        match rest.magnitude().cmp(self.denominator.magnitude()) {
            Ordering::Less => truncated,
            Ordering::Equal if half_to_even && !truncated.bit(0) => truncated,
            _ => truncated + self.sign(),
        }
    }

    /// The nearest float.
    pub fn rounded(&self) -> Self {
        let size = self.numerator.bits() as i64 - self.denominator.bits() as i64;
        let mut shift = PRECISION as i64 - size;
        if self.scaled(2, shift).truncated().bits() > PRECISION {
            shift -= 1;
        }
        Self::from(self.scaled(2, shift).nearest(true)).scaled(2, -shift)
    }

    /// The nearest float, as its shortest text.
    pub fn value<'a>(&self, runtime: &Runtime<'a>) -> Result<Value<'a>> {
        let float = self.rounded();
        if let Some(int) = float.whole().and_then(|whole| i64::try_from(whole).ok()) {
            return Ok(Value::Int(int));
        }
        let digits_of = |number: &BigInt| number.magnitude().to_string().len() as i64;
        let size = digits_of(&float.numerator) - digits_of(&float.denominator);
        runtime.step(STEPS_TO_WRITE * (1 + size.unsigned_abs() as usize / 20))?;
        let shortest = (0..=MAX_DIGITS + 1).map(|count| count - size).find_map(|shift| {
            let digits = float.scaled(10, shift).nearest(true);
            let back = Self::from(digits.clone()).scaled(10, -shift);
            (back.rounded().minus(&float).sign() == 0).then_some((digits, shift, back))
        });
        let (digits, shift, back) = shortest.or_undefined()?;
        if let Some(number) = back.whole() {
            return whole(runtime, number);
        }
        let (sign, digits) =
            (if self.sign() < 0 { "-" } else { "" }, digits.magnitude().to_string());
        let exponent = digits.len() as i64 - 1 - shift;
        from_text(runtime, &format!("{sign}{}", general(digits.trim_end_matches('0'), exponent, 6)))
    }
}

impl From<BigInt> for Ratio {
    fn from(numerator: BigInt) -> Self {
        Self { numerator, denominator: 1.into() }
    }
}

/// Go's `%g` for `d.ddd` times ten to the `exponent`, which is written out below `limit`.
pub(crate) fn general(digits: &str, exponent: i64, limit: i64) -> String {
    let pointed = |before: usize| match digits.split_at_checked(before) {
        Some((whole, fraction)) if !fraction.is_empty() => format!("{whole}.{fraction}"),
        _ => format!("{digits:0<before$}"),
    };
    match exponent {
        _ if exponent < -4 || exponent >= limit => format!("{}e{exponent:+03}", pointed(1)),
        ..0 => format!("0.{}{digits}", "0".repeat((-1 - exponent) as usize)),
        _ => pointed(exponent as usize + 1),
    }
}
