//! Go's ways of reading and printing values, which show in results and error messages.

use std::fmt::{self, Display};

pub(crate) use podgate_kubernetes::go::{Quoted, parse_bool, short_escape};

use crate::value::Value;

/// What `strconv.Atoi` says of a text that is no number.
pub(crate) fn not_a_number(text: &str) -> String {
    format!("strconv.Atoi: parsing {}: invalid syntax", Quoted(text))
}

/// `%g`: the shortest digits that read back, with an exponent when it is below -4 or above 5.
pub(crate) struct Shortest(pub f64);

impl Display for Shortest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let value = self.0;
        if let Some(name) = non_finite(value) {
            return f.write_str(name);
        }
        if value == 0.0 || (1e-4..1e6).contains(&value.abs()) {
            return write!(f, "{value}");
        }
        let text = format!("{value:e}");
        let (digits, exponent) = split_exponent(&text);
        write!(f, "{digits}e{exponent:+03}")
    }
}

/// Splits what Rust's `{:e}` prints.
pub(crate) fn split_exponent(text: &str) -> (&str, i32) {
    text.split_once('e')
        .map_or((text, 0), |(digits, exponent)| (digits, exponent.parse().unwrap_or(0)))
}

pub(crate) fn non_finite(value: f64) -> Option<&'static str> {
    match value {
        f64::INFINITY => Some("+Inf"),
        f64::NEG_INFINITY => Some("-Inf"),
        _ => value.is_nan().then_some("NaN"),
    }
}

/// `%v` of a scalar, where null is the protobuf constant 0. Anything else shows as its type, so
/// that a message stays short.
pub(crate) struct Plain<'a>(pub Value<'a>);

impl Display for Plain<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Value::Null => f.write_str("0"),
            Value::Bool(value) => value.fmt(f),
            Value::Int(value) => value.fmt(f),
            Value::Uint(value) => value.fmt(f),
            Value::Double(value) => Shortest(value).fmt(f),
            Value::Str(text) => f.write_str(text),
            other => f.write_str(other.type_name()),
        }
    }
}

/// `%T`: the name of cel-go's type for a value.
pub(crate) fn type_of(value: Value<'_>) -> &str {
    match value {
        Value::Null => "types.Null",
        Value::Bool(_) => "types.Bool",
        Value::Int(_) => "types.Int",
        Value::Uint(_) => "types.Uint",
        Value::Double(_) => "types.Double",
        Value::Str(_) => "types.String",
        Value::Bytes(_) => "types.Bytes",
        Value::Duration(_) => "types.Duration",
        Value::Timestamp(_) => "types.Timestamp",
        Value::List(_) => "*types.baseList",
        Value::Map(_) => "*types.baseMap",
        Value::Optional(_) => "*types.Optional",
        other => other.type_name(),
    }
}
