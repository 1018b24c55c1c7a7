//! Quantities and semantic versions.

use super::{ANY, BOOLEAN, Builtin, NUMBER, STRING, builtin};
use crate::error::{OrUndefined, Result, require};
use crate::number::{self, Ratio};
use crate::runtime::Runtime;
use crate::value::Value;

/// How many decimals OPA gives a quantity that is not whole.
const DECIMALS: usize = 10;
const STEPS_PER_QUANTITY: usize = 100;

pub(super) const BUILTINS: &[Builtin] = &[
    builtin("units.parse", &[STRING], NUMBER, |rt, &[text, ..]| {
        let (amount, unit) = split_unit(rt, text.str()?)?;
        let amount = if unit == "m" { amount.scaled(10, -3) } else { scaled(&amount, &unit)? };
        if let Some(whole) = amount.whole() {
            return number::whole(rt, whole);
        }
        let digits = amount.scaled(10, DECIMALS as i64).nearest(false);
        let digits = format!("{:0>1$}", digits.magnitude(), DECIMALS + 1);
        let (whole, fraction) = digits.split_at(digits.len() - DECIMALS);
        number::from_text(
            rt,
            &format!("{}{whole}.{fraction}", if amount.sign() < 0 { "-" } else { "" }),
        )
    }),
    builtin("units.parse_bytes", &[STRING], NUMBER, |rt, &[text, ..]| {
        let (amount, unit) = split_unit(rt, text.str()?)?;
        let unit = unit.strip_suffix(['b', 'B']).filter(|unit| !unit.is_empty()).unwrap_or(&unit);
        number::whole(rt, scaled(&amount.rounded(), unit)?.rounded().truncated())
    }),
    builtin("semver.is_valid", &[ANY], BOOLEAN, |_, it| {
        Ok(it[0].str().and_then(Version::parse).is_ok().into())
    }),
    builtin("semver.compare", &[STRING; 2], NUMBER, |_, &[a, b, ..]| {
        Ok(Value::Int(Version::parse(a.str()?)?.cmp(&Version::parse(b.str()?)?) as i64))
    }),
];

fn split_unit(runtime: &Runtime<'_>, text: &str) -> Result<(Ratio, String)> {
    runtime.step(STEPS_PER_QUANTITY)?;
    let text = text.replace('"', "");
    let (amount, unit) =
        text.split_at(text.trim_end_matches(|c: char| c.is_ascii_alphabetic()).len());
    Ok((Ratio::parse(amount).or_undefined()?, unit.into()))
}

fn scaled(amount: &Ratio, unit: &str) -> Result<Ratio> {
    let power = |prefix| {
        b"kmgtpe".iter().position(|&it| it == prefix).map(|at| at as i64 + 1).or_undefined()
    };
    match *unit.to_ascii_lowercase().as_bytes() {
        [] => Ok(amount.clone()),
        [prefix] => Ok(amount.scaled(10, 3 * power(prefix)?)),
        [prefix, b'i'] => Ok(amount.scaled(2, 10 * power(prefix)?)),
        _ => None.or_undefined(),
    }
}

/// The fields are in the order of their precedence.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Version<'a> {
    numbers: Vec<u64>,
    is_release: bool,
    /// A number, which is `Ok`, sorts before a word.
    pre_release: Vec<Result<u64, &'a str>>,
}

impl<'a> Version<'a> {
    /// OPA allows a leading `v` and leading zeros.
    fn parse(text: &'a str) -> Result<Self> {
        let text = text.strip_prefix('v').unwrap_or(text);
        let (text, build) = text.split_once('+').unwrap_or((text, ""));
        let (numbers, pre_release) = text.split_once('-').unwrap_or((text, ""));
        let identifiers = |text: &'a str| text.split('.').filter(move |_| !text.is_empty());
        let is_valid = |it: &str| {
            !it.is_empty() && it.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'-')
        };
        require(identifiers(pre_release).chain(identifiers(build)).all(is_valid))?;
        let numbers: Option<Vec<u64>> = numbers.split('.').map(|it| it.parse().ok()).collect();
        Ok(Self {
            numbers: numbers.filter(|numbers| numbers.len() == 3).or_undefined()?,
            is_release: pre_release.is_empty(),
            pre_release: identifiers(pre_release).map(|it| it.parse().map_err(|_| it)).collect(),
        })
    }
}
