//! Kubernetes' fixed-point numbers, such as `500m` and `1.5Gi`.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Neg};

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const BAD_FORMAT: &str =
    "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'";
/// A quantity is rounded up to a whole number of billionths.
const NANO: i64 = -9;
/// The significant digits that are kept.
const MAX_DIGITS: usize = 36;

/// An exact amount: `units` × 10^`scale`. It compares by value, and prints in canonical form.
#[derive(Clone, Copy, Debug)]
pub struct Quantity {
    units: i128,
    scale: i64,
    /// Whether Kubernetes would hold it in 64 bits. Only then can it be an integer: `1.5Gi` is not.
    compact: bool,
    /// See [`Self::is_sum`].
    sum: bool,
    format: Format,
    /// See [`Self::is_verbatim`].
    verbatim: bool,
}

/// The family of suffixes that a quantity was written with, and is printed with.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    Decimal,
    Binary,
    Exponent,
}

impl Default for Quantity {
    /// Zero.
    fn default() -> Self {
        0.into()
    }
}

/// What a suffix multiplies by.
#[derive(Clone, Copy)]
enum Suffix {
    PowerOfTen(i64),
    PowerOfTwo(u32),
}

impl Suffix {
    fn parse(text: &str) -> Result<Self, &'static str> {
        if let Some(index) = DECIMAL.iter().position(|known| *known == text) {
            return Ok(Self::PowerOfTen(NANO + 3 * index as i64));
        }
        if let Some(index) = BINARY.iter().position(|known| *known == text) {
            return Ok(Self::PowerOfTwo(10 * index as u32));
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
    /// Reads a quantity, or gives the API server's words for why it is none.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        if text.is_empty() {
            return Err(BAD_FORMAT);
        }
        let (written, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let format = match suffix {
            _ if DECIMAL.contains(&suffix) => Format::Decimal,
            _ if BINARY.contains(&suffix) => Format::Binary,
            _ => Format::Exponent,
        };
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

        let verbatim = compact
            && match format {
                Format::Binary => (units >> shift) % 8 != 0,
                _ => !whole.is_empty() && scale % 3 == 0 && units % 1000 != 0,
            };
        let mut size = Self { units, scale, compact, sum: false, format, verbatim };
        if !compact {
            size = size.rounded_to(NANO);
            let largest = Self { units: i64::MAX.into(), scale: 0, ..size };
            if shift > 0 && size > largest {
                size = largest;
            }
        }
        Ok(Self { units: if text.starts_with('-') { -size.units } else { size.units }, ..size })
    }

    /// Whether the API server hands this back as it was written. Its quick test for canonical text
    /// lets `+1` and `1.500` through.
    pub fn is_verbatim(self) -> bool {
        self.verbatim
    }

    /// Rounded away from zero to thousandths, as the amounts in a list of resources are.
    pub fn rounded_to_milli(self) -> Self {
        let rounded = self.rounded_to(-3);
        if rounded == self { self } else { Self { verbatim: false, ..rounded } }
    }

    /// The exact product, if it fits.
    pub fn times(self, factor: Self) -> Option<Self> {
        let (units, scale) = (self.units.checked_mul(factor.units)?, self.scale + factor.scale);
        let product = Self { units, scale, verbatim: false, ..self };
        Some(if scale < NANO { product.rounded_to(NANO) } else { product })
    }

    /// The quotient, cut to the finer of the two scales, if it fits.
    pub fn divided_by(self, divisor: Self) -> Option<Self> {
        let scale = self.scale.min(divisor.scale);
        let dividend = self.units_at(scale + divisor.scale.min(0))?;
        let units = dividend.checked_div(divisor.units_at(divisor.scale.min(0))?)?;
        Some(Self { units, scale, verbatim: false, ..self })
    }

    /// This amount, printed with the family of suffixes that `other` has.
    pub fn in_format_of(self, other: Self) -> Self {
        Self { format: other.format, verbatim: false, ..self }
    }

    fn rounded_to(self, scale: i64) -> Self {
        let units = match power_of_ten(scale - self.scale) {
            _ if self.scale > scale => self.units_at(scale),
            Some(divisor) => Some(self.units / divisor + (self.units % divisor).signum()),
            None => Some(self.units.signum()),
        };
        units.map_or(self, |units| Self { units, scale, ..self })
    }

    /// The units at a finer scale, if they fit.
    fn units_at(self, scale: i64) -> Option<i128> {
        if self.units == 0 {
            Some(0)
        } else {
            self.units.checked_mul(power_of_ten(self.scale - scale)?)
        }
    }

    /// The amount as a whole number, where Kubernetes gives it as one.
    pub fn integer(self) -> Option<i64> {
        self.units_at(0).filter(|_| self.compact && self.scale >= 0)?.try_into().ok()
    }

    /// The nearest floating-point number.
    pub fn approximately(self) -> f64 {
        self.units as f64 * format!("1e{}", self.scale).parse().unwrap_or(f64::NAN)
    }

    /// The sum, but for its format.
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
            return Self { units, scale, compact, sum: true, ..self };
        }
        // The sum has too many digits, so the finer operand loses its last.
        let (fine, coarse) = if self.scale <= other.scale { (self, other) } else { (other, self) };
        let scale = if fine.units == 0 { coarse.scale } else { fine.scale + 1 };
        Self { units: fine.units / 10, scale, compact: false, ..fine }.plus(coarse)
    }

    /// The API server cannot compare with the result of `add` or `sub` on the right of `==`.
    pub fn is_sum(&self) -> bool {
        self.sum
    }
}

impl From<i64> for Quantity {
    fn from(units: i64) -> Self {
        let (units, format) = (units.into(), Format::Decimal);
        Self { units, scale: 0, compact: true, sum: false, format, verbatim: false }
    }
}

/// The sum has the format of the first operand that is not zero.
impl Add for Quantity {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let format = if self.units == 0 { other.format } else { self.format };
        Self { format, verbatim: false, ..self.plus(other) }
    }
}

impl Neg for Quantity {
    type Output = Self;

    fn neg(self) -> Self {
        Self { units: -self.units, verbatim: false, ..self }
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        let scale = self.scale.min(other.scale);
        match (self.units_at(scale), other.units_at(scale)) {
            (Some(a), Some(b)) => a.cmp(&b),
            (None, _) => self.units.cmp(&0),
            (_, None) => 0.cmp(&other.units),
        }
    }
}

impl PartialOrd for Quantity {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Quantity {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Quantity {}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.units == 0 {
            return f.write_str("0");
        }
        let whole = self.rounded_to(0);
        if self.format == Format::Binary
            && whole == *self
            && whole.scale == 0
            && whole.units.abs() >= 1024
        {
            let steps = (whole.units.trailing_zeros() as usize / 10).min(BINARY.len() - 1);
            return write!(f, "{}{}", whole.units >> (10 * steps), BINARY[steps]);
        }
        let (mut units, mut scale) = (self.units, self.scale);
        while units % 10 == 0 {
            (units, scale) = (units / 10, scale + 1);
        }
        let zeros = scale.rem_euclid(3);
        scale -= zeros;
        write!(f, "{units}{}", &"00"[..zeros as usize])?;
        match self.format {
            Format::Exponent if scale != 0 => write!(f, "e{scale}"),
            // Past the last suffix the server writes none, and so prints `1000E` as `1`.
            _ => f.write_str(DECIMAL.get((scale - NANO) as usize / 3).unwrap_or(&"")),
        }
    }
}
