//! `Equals` and the orderings. The key's type picks the comparison.

use std::cmp::Ordering;

use podgate_cel::go_duration;
use podgate_document::Value;
use podgate_jmespath::go::number;
use podgate_jmespath::wildcard;
use podgate_kubernetes::Quantity;
use semver::Version;

/// None where the two are neither equal nor unequal, so that both operators are false.
pub(super) fn equals(key: Value<'_>, value: Value<'_>) -> Option<bool> {
    match (key, value) {
        (Value::Null, _) => None,
        (Value::Int(_) | Value::Float(_), _) => Some(number(key) == numeric(value)),
        (Value::Str(text), _) => match (as_durations(key, value), value) {
            (Some(order), _) => Some(order.is_eq()),
            (None, Value::Str(pattern)) => match Quantity::parse(text) {
                Ok(amount) if !pattern.is_empty() => Some(amount == Quantity::parse(pattern).ok()?),
                _ => Some(wildcard::matches(pattern, text)),
            },
            (None, _) => Some(false),
        },
        _ => Some(key == value),
    }
}

pub(super) fn order(key: Value<'_>, value: Value<'_>) -> Option<Ordering> {
    let amount = |side: Value<'_>| Quantity::parse(side.text()).ok();
    let version = |side: Value<'_>| Version::parse(side.text()).ok();
    as_durations(key, value)
        .or_else(|| Some(amount(key)?.cmp(&amount(value)?)))
        .or_else(|| as_durations(Value::number(numeric(key)?), value))
        .or_else(|| numeric(key)?.partial_cmp(&numeric(value)?))
        .or_else(|| Some(version(key)?.cmp_precedence(&version(value)?)))
}

/// A number means seconds.
pub(super) fn duration_order(key: Value<'_>, value: Value<'_>) -> Option<Ordering> {
    let nanoseconds = |side: Value<'_>| match number(side) {
        Some(seconds) => Some((seconds as i64).wrapping_mul(1_000_000_000)),
        None => go_duration(side.text()),
    };
    Some(nanoseconds(key)?.cmp(&nanoseconds(value)?))
}

/// The order as durations, if one side is written as a duration. `"0"` is not.
fn as_durations(key: Value<'_>, value: Value<'_>) -> Option<Ordering> {
    let sides = [key, value].map(Value::as_str);
    let applies = sides.iter().flatten().any(|text| go_duration(text).is_some())
        && !sides.contains(&Some("0"));
    applies.then(|| duration_order(key, value)).flatten()
}

fn numeric(value: Value<'_>) -> Option<f64> {
    number(value).or_else(|| value.text().parse().ok())
}
