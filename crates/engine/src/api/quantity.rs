//! Kubernetes' fixed-point numbers, such as `250m` and `1.5Gi`.

use std::cmp::Ordering;
use std::fmt;
use std::ops::Add;
use std::str::FromStr;

const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY_SUFFIXES: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const NANO: i64 = -9;
const MAX_DIGITS: u32 = 37;

/// A quantity, exact to a billionth and to 37 digits. Finer parts are rounded away from zero.
///
/// Quantities compare by value, and print as the API server prints them.
#[derive(Clone, Debug, Default)]
pub struct Quantity {
    /// Has no trailing zeros.
    mantissa: i128,
    exponent: i64,
    format: Format,
    /// The text as written, where the server takes that for canonical.
    spelling: Option<Box<str>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Format {
    #[default]
    Decimal,
    Binary,
    Exponent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("not a quantity")]
pub struct InvalidQuantity;

impl Quantity {
    /// Rounded away from zero to thousandths, as the amounts in a list of resources are.
    pub fn rounded_to_milli(self) -> Self {
        if self.exponent >= -3 { self } else { Self::new(self.scaled(-3), -3, self.format) }
    }

    fn new(mut mantissa: i128, mut exponent: i64, format: Format) -> Self {
        while mantissa != 0 && mantissa % 10 == 0 {
            (mantissa, exponent) = (mantissa / 10, exponent + 1);
        }
        Self {
            mantissa,
            exponent: if mantissa == 0 { 0 } else { exponent },
            format,
            spelling: None,
        }
    }

    /// The power of ten just above the value.
    fn magnitude(&self) -> i64 {
        let digits = self.mantissa.unsigned_abs().checked_ilog10();
        digits.map_or(NANO, |log| self.exponent + i64::from(log) + 1)
    }

    /// The value in units of `10^exponent`, rounded away from zero and saturating.
    fn scaled(&self, exponent: i64) -> i128 {
        let power = u32::try_from(self.exponent.abs_diff(exponent)).unwrap_or(u32::MAX);
        let factor = 10_i128.saturating_pow(power);
        if self.exponent >= exponent {
            return self.mantissa.saturating_mul(factor);
        }
        self.mantissa / factor + (self.mantissa % factor).signum()
    }
}

impl FromStr for Quantity {
    type Err = InvalidQuantity;

    fn from_str(text: &str) -> Result<Self, InvalidQuantity> {
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (format, power) =
            read_suffix(suffix).filter(|_| !text.is_empty()).ok_or(InvalidQuantity)?;
        let whole = whole.trim_start_matches('0');

        // From the least significant up.
        let mut digits: Vec<u8> =
            whole.bytes().chain(fraction.bytes()).rev().map(|b| b - b'0').collect();
        let mut exponent = -(fraction.len() as i64);
        match format {
            Format::Binary => multiply(&mut digits, 1 << power),
            _ => exponent += power,
        }
        let length = digits.iter().rposition(|&digit| digit != 0).map_or(0, |last| last as i64 + 1);
        let excess = (NANO - exponent).max(length - i64::from(MAX_DIGITS)).max(0);
        let (lost, kept) = digits.split_at(digits.len().min(excess as usize));
        let mantissa = kept.iter().rev().fold(0, |sum, &digit| sum * 10 + i128::from(digit));
        let mantissa = mantissa + i128::from(lost.iter().any(|&digit| digit != 0));
        let mut quantity = Self::new(mantissa, exponent + excess, format);

        if format == Format::Binary {
            quantity = quantity.min(Self::new(i64::MAX.into(), 0, format));
            if quantity.mantissa != 0 && quantity.magnitude() <= 0 {
                quantity.format = Format::Decimal;
            }
        }
        if text.starts_with('-') {
            quantity.mantissa = -quantity.mantissa;
        }
        quantity.spelling = looks_canonical(whole, fraction, format, power).then(|| text.into());
        Ok(quantity)
    }
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

/// The format that a suffix sets, and its power of two or of ten.
fn read_suffix(suffix: &str) -> Option<(Format, i64)> {
    if let Some(index) = DECIMAL_SUFFIXES.iter().position(|known| *known == suffix) {
        return Some((Format::Decimal, NANO + 3 * index as i64));
    }
    if let Some(index) = BINARY_SUFFIXES.iter().position(|known| *known == suffix) {
        return Some((Format::Binary, 10 * index as i64));
    }
    // The server reads 64 bits and keeps 32.
    let power: i64 = suffix.strip_prefix(['e', 'E'])?.parse().ok()?;
    Some((Format::Exponent, (power as i32).into()))
}

fn multiply(digits: &mut Vec<u8>, factor: u64) {
    digits.extend([0; 20]);
    let mut carry = 0;
    for digit in digits {
        let product = u128::from(*digit) * u128::from(factor) + carry;
        (*digit, carry) = ((product % 10) as u8, product / 10);
    }
}

/// The server's quick test for text that it need not respell. `+1` and `1.500` pass it.
fn looks_canonical(whole: &str, fraction: &str, format: Format, power: i64) -> bool {
    if format == Format::Binary {
        return fraction.is_empty()
            && whole.len() as i64 + power * 3 / 10 <= 14
            && whole.parse::<u64>().is_ok_and(|number| number % 8 != 0);
    }
    let scale = power - fraction.len() as i64;
    let last_digits = whole.bytes().chain(fraction.bytes()).rev().take(3);
    !whole.is_empty()
        && whole.len() + fraction.len() <= 18
        && scale >= NANO
        && scale % 3 == 0
        && last_digits.ne(*b"000")
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(spelling) = &self.spelling {
            return f.write_str(spelling);
        }
        if self.format == Format::Binary && self.exponent >= 0 && self.mantissa != 0 {
            let whole = self.scaled(0);
            if whole.unsigned_abs() >= 1024 {
                let steps = (whole.trailing_zeros() as usize / 10).min(BINARY_SUFFIXES.len() - 1);
                return write!(f, "{}{}", whole >> (10 * steps), BINARY_SUFFIXES[steps]);
            }
        }
        let zeros = self.exponent.rem_euclid(3);
        let exponent = self.exponent - zeros;
        write!(f, "{}{}", self.mantissa, &"00"[..zeros as usize])?;
        match self.format {
            Format::Exponent if exponent != 0 => write!(f, "e{exponent}"),
            // Past the last suffix the server writes none, and so prints `1000E` as `1`.
            _ => f.write_str(DECIMAL_SUFFIXES.get((exponent - NANO) as usize / 3).unwrap_or(&"")),
        }
    }
}

/// The sum has the format of the first operand that is not zero.
impl Add for &Quantity {
    type Output = Quantity;

    fn add(self, other: Self) -> Quantity {
        let finest = self.magnitude().max(other.magnitude()) - i64::from(MAX_DIGITS);
        let exponent = self.exponent.min(other.exponent).max(finest);
        let format = if self.mantissa == 0 { other.format } else { self.format };
        Quantity::new(self.scaled(exponent) + other.scaled(exponent), exponent, format)
    }
}

impl Ord for Quantity {
    fn cmp(&self, other: &Self) -> Ordering {
        let exponent = self.exponent.min(other.exponent);
        self.scaled(exponent).cmp(&other.scaled(exponent))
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
