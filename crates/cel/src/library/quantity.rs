//! Resource quantities, such as `500m` and `1.5Gi`.

use std::cmp::Ordering;

use super::{Library, one_pass};
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::types::Type::{self, *};
use crate::value::Value;

pub(crate) const QUANTITY: Type = Opaque("kubernetes.Quantity");

const BAD_FORMAT: &str =
    "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
/// A quantity is rounded up to a whole number of billionths.
const NANO: i64 = -9;
/// The significant digits that are kept.
const MAX_DIGITS: usize = 36;

/// `units` × 10^`scale`.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    units: i128,
    scale: i64,
    /// Whether Kubernetes would hold it in 64 bits. Only then can it be an integer: `1.5Gi` is not.
    compact: bool,
    sum: bool,
}

pub(super) fn declare(library: &mut Library) {
    library
        .function("quantity", &[Str], QUANTITY, |runtime, args| {
            Ok(Value::Quantity(
                runtime.keep(Quantity::parse(args[0].str()?).map_err(Error::Failed)?)?,
            ))
        })
        .costs(one_pass);
    library
        .function("isQuantity", &[Str], Bool, |_, args| {
            Ok(Value::Bool(Quantity::parse(args[0].str()?).is_ok()))
        })
        .costs(one_pass);
    library.function("sign", &[QUANTITY], Int, |_, args| {
        Ok(Value::Int(args[0].quantity()?.units.signum() as i64))
    });
    library.comparisons(QUANTITY);
    library.method("isInteger", &[QUANTITY], Bool, |_, args| {
        Ok(Value::Bool(args[0].quantity()?.integer().is_some()))
    });
    library.method("asInteger", &[QUANTITY], Int, |_, args| {
        args[0]
            .quantity()?
            .integer()
            .map(Value::Int)
            .ok_or(Error::Failed("cannot convert value to integer"))
    });
    library.method("asApproximateFloat", &[QUANTITY], Double, |_, args| {
        let Quantity { units, scale, .. } = args[0].quantity()?;
        Ok(Value::Double(*units as f64 * format!("1e{scale}").parse().unwrap_or(f64::NAN)))
    });
    for other in [QUANTITY, Int] {
        library.method("add", &[QUANTITY, other], QUANTITY, |runtime, args| add(runtime, args, 1));
        library.method("sub", &[QUANTITY, other], QUANTITY, |runtime, args| add(runtime, args, -1));
    }
}

fn add<'a>(runtime: &Runtime<'a>, args: &[Value<'a>], sign: i128) -> Result<'a> {
    let other = match args[1] {
        Value::Int(units) => Quantity { units: units.into(), scale: 0, compact: true, sum: false },
        other => *other.quantity()?,
    };
    Ok(Value::Quantity(
        runtime.keep(args[0].quantity()?.plus(Quantity { units: sign * other.units, ..other }))?,
    ))
}

/// What a suffix multiplies by.
#[derive(Clone, Copy)]
enum Suffix {
    PowerOfTen(i64),
    PowerOfTwo(u32),
}

impl Suffix {
    fn parse(text: &str) -> std::result::Result<Self, &'static str> {
        const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
        const BINARY: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
        if let Some(index) = DECIMAL.iter().position(|known| *known == text) {
            return Ok(Self::PowerOfTen(NANO + 3 * index as i64));
        }
        if let Some(index) = BINARY.iter().position(|known| *known == text) {
            return Ok(Self::PowerOfTwo(10 + 10 * index as u32));
        }
        let signed = text.trim_start_matches(|c| "eEinumkKMGTP".contains(c));
        if !split_digits(signed.strip_prefix(['+', '-']).unwrap_or(signed)).1.is_empty() {
            return Err(BAD_FORMAT);
        }
        let exponent = text.strip_prefix(['e', 'E']).and_then(|digits| digits.parse::<i32>().ok());
        exponent
            .map(|exponent| Self::PowerOfTen(exponent.into()))
            .ok_or("unable to parse quantity's suffix")
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

fn power_of_ten(exponent: i64) -> Option<i128> {
    10_i128.checked_pow(exponent.try_into().ok()?)
}

impl Quantity {
    fn parse(text: &str) -> std::result::Result<Self, &'static str> {
        if text.is_empty() {
            return Err(BAD_FORMAT);
        }
        let (written, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (whole, suffix) = (written.trim_start_matches('0'), Suffix::parse(suffix)?);
        let places = whole.len().max(1) + fraction.len();
        let (scale, shift, compact) = match suffix {
            Suffix::PowerOfTen(exponent) => {
                (exponent, 0, places <= 18 && exponent - fraction.len() as i64 >= NANO)
            }
            Suffix::PowerOfTwo(shift) => {
                (0, shift, fraction.is_empty() && places + shift as usize * 3 / 10 <= 14)
            }
        };
        if !compact && written.is_empty() && fraction.is_empty() {
            return Err("unable to parse numeric part of quantity");
        }

        // Digits that do not fit, with room for the shift, only round the rest up.
        let mut digits = whole.bytes().chain(fraction.bytes()).skip_while(|digit| *digit == b'0');
        let kept = digits.by_ref().take(MAX_DIGITS - shift as usize * 3 / 10);
        let units = kept.fold(0, |units, digit| units * 10 + i128::from(digit - b'0'));
        let (dropped, inexact) =
            digits.fold((0, false), |(count, any), digit| (count + 1, any || digit != b'0'));
        let (units, scale) =
            ((units + i128::from(inexact)) << shift, scale - fraction.len() as i64 + dropped);

        let mut size = Self { units, scale, compact, sum: false };
        if !compact {
            size = size.in_billionths();
            let largest = Self { units: i64::MAX.into(), scale: 0, ..size };
            if shift > 0 && size.compare(&largest).is_gt() {
                size = largest;
            }
        }
        Ok(Self { units: if text.starts_with('-') { -size.units } else { size.units }, ..size })
    }

    fn in_billionths(self) -> Self {
        let units = match power_of_ten(NANO - self.scale) {
            _ if self.scale > NANO => self.units_at(NANO),
            Some(divisor) => Some(self.units / divisor + i128::from(self.units % divisor != 0)),
            None => Some(self.units.signum()),
        };
        units.map_or(self, |units| Self { units, scale: NANO, ..self })
    }

    /// The units at a finer scale, if they fit.
    fn units_at(self, scale: i64) -> Option<i128> {
        if self.units == 0 {
            Some(0)
        } else {
            self.units.checked_mul(power_of_ten(self.scale - scale)?)
        }
    }

    fn integer(self) -> Option<i64> {
        self.units_at(0).filter(|_| self.compact && self.scale >= 0)?.try_into().ok()
    }

    pub(crate) fn compare(&self, other: &Self) -> Ordering {
        let scale = self.scale.min(other.scale);
        match (self.units_at(scale), other.units_at(scale)) {
            (Some(a), Some(b)) => a.cmp(&b),
            (None, _) => self.units.cmp(&0),
            (_, None) => 0.cmp(&other.units),
        }
    }

    fn plus(self, other: Self) -> Self {
        let both_compact = self.compact && other.compact;
        if both_compact && (self.units == 0 || other.units == 0) {
            return Self { sum: true, ..if other.units == 0 { self } else { other } };
        }
        let scale = self.scale.min(other.scale);
        if let (Some(a), Some(b)) = (self.units_at(scale), other.units_at(scale))
            && let Some(units) = a.checked_add(b).filter(|units| *units != i128::MIN)
        {
            let compact =
                both_compact && [a, b, units].into_iter().all(|part| i64::try_from(part).is_ok());
            return Self { units, scale, compact, sum: true };
        }
        // The sum has too many digits, so the finer operand loses its last.
        let (fine, coarse) = if self.scale <= other.scale { (self, other) } else { (other, self) };
        let scale = if fine.units == 0 { coarse.scale } else { fine.scale + 1 };
        Self { units: fine.units / 10, scale, compact: false, sum: true }.plus(coarse)
    }

    /// The API server cannot compare with the result of `add` or `sub` on the right of `==`.
    pub(crate) fn is_sum(&self) -> bool {
        self.sum
    }
}
