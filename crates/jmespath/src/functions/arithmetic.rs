//! Arithmetic on numbers, quantities and durations.

use podgate_cel::go_duration;
use podgate_document::Value;
use podgate_kubernetes::Quantity;

use super::{ANY, Call, Function, LIST, NUMBER, function};
use crate::{Result, go};

const MISMATCH: &str = "Types mismatch";
const BY_ZERO: &str = "Zero divisor passed";
const OUT_OF_RANGE: &str = "the result is out of range";

pub(super) static FUNCTIONS: &[Function] = &[
    function("add", &[ANY, ANY], |call| fold(call, call.arguments, add)),
    function("divide", &[ANY, ANY], |call| fold(call, call.arguments, divide)),
    function("modulo", &[ANY, ANY], |call| fold(call, call.arguments, modulo)),
    function("multiply", &[ANY, ANY], |call| fold(call, call.arguments, multiply)),
    function("round", &[NUMBER, NUMBER], |call| match call.arguments[1] {
        Value::Int(places @ 0..) => {
            let shift = 10_f64.powi(places.min(100) as i32);
            Ok(Value::number((call.number(0) * shift).round() / shift))
        }
        _ => Err(call.refuse("Non-integer argument(s) passed for round off")),
    }),
    function("subtract", &[ANY, ANY], |call| {
        fold(call, call.arguments, |a, b| add(a, b.negated()))
    }),
    function("sum", &[LIST], |call| fold(call, call.items(0), add)),
];

#[derive(Clone, Copy)]
enum Operand {
    Number(f64),
    Quantity(Quantity),
    /// In nanoseconds.
    Duration(i64),
}

type Computed = std::result::Result<Operand, &'static str>;

/// Each step is written out and read again, as in Kyverno: `30s` plus `30s` is `1m0s`.
fn fold<'a>(
    call: &Call<'_, 'a>,
    values: &[Value<'a>],
    operation: fn(Operand, Operand) -> Computed,
) -> Result<'a> {
    let (&first, rest) = (values.split_first())
        .ok_or_else(|| call.refuse("at least one element in the array is required"))?;
    rest.iter().try_fold(first, |left, &right| {
        let computed = Operand::read(left).and_then(|left| operation(left, Operand::read(right)?));
        match computed.map_err(|cause| call.refuse(cause))? {
            Operand::Number(number) if number.is_finite() => Ok(Value::number(number)),
            Operand::Number(_) => Err(call.refuse(OUT_OF_RANGE)),
            Operand::Quantity(quantity) => call.string(quantity),
            Operand::Duration(nanoseconds) => call.string(go::Duration(nanoseconds)),
        }
    })
}

impl Operand {
    /// `5m` is a quantity, not five minutes.
    fn read(value: Value<'_>) -> Computed {
        (go::number(value).map(Self::Number))
            .or_else(|| Quantity::parse(value.text()).ok().map(Self::Quantity))
            .or_else(|| go_duration(value.text()).map(Self::Duration))
            .ok_or("invalid operand")
    }

    fn negated(self) -> Self {
        match self {
            Self::Number(number) => Self::Number(-number),
            Self::Quantity(quantity) => Self::Quantity(-quantity),
            Self::Duration(nanoseconds) => Self::Duration(nanoseconds.wrapping_neg()),
        }
    }

    fn approximately(self) -> f64 {
        match self {
            Self::Number(number) => number,
            Self::Quantity(quantity) => quantity.approximately(),
            Self::Duration(nanoseconds) => nanoseconds as f64 / 1e9,
        }
    }

    fn seconds(seconds: f64) -> Self {
        Self::Duration((seconds * 1e9) as i64)
    }
}

fn add(a: Operand, b: Operand) -> Computed {
    match (a, b) {
        (Operand::Number(a), Operand::Number(b)) => Ok(Operand::Number(a + b)),
        (Operand::Quantity(a), Operand::Quantity(b)) => Ok(Operand::Quantity(a + b)),
        (Operand::Duration(a), Operand::Duration(b)) => Ok(Operand::Duration(a.wrapping_add(b))),
        _ => Err(MISMATCH),
    }
}

fn multiply(a: Operand, b: Operand) -> Computed {
    match (a, b) {
        (Operand::Number(a), Operand::Number(b)) => Ok(Operand::Number(a * b)),
        (Operand::Number(_), _) => multiply(b, a),
        (Operand::Quantity(a), Operand::Number(b)) => {
            a.times(Quantity::parse(&b.to_string())?).map(Operand::Quantity).ok_or(OUT_OF_RANGE)
        }
        (Operand::Duration(_), Operand::Number(b)) => Ok(Operand::seconds(a.approximately() * b)),
        _ => Err(MISMATCH),
    }
}

fn divide(a: Operand, b: Operand) -> Computed {
    let ratio = a.approximately() / b.approximately();
    let is_alike = std::mem::discriminant(&a) == std::mem::discriminant(&b);
    match (a, b) {
        _ if !is_alike && !matches!(b, Operand::Number(_)) => Err(MISMATCH),
        _ if b.approximately() == 0.0 => Err(BY_ZERO),
        (Operand::Quantity(a), Operand::Number(b)) => a
            .divided_by(Quantity::parse(&b.to_string())?)
            .map(Operand::Quantity)
            .ok_or(OUT_OF_RANGE),
        (Operand::Duration(_), Operand::Number(_)) => Ok(Operand::seconds(ratio)),
        _ => Ok(Operand::Number(ratio)),
    }
}

fn modulo(a: Operand, b: Operand) -> Computed {
    let remainder = || match (Value::number(a.approximately()), Value::number(b.approximately())) {
        (Value::Int(a), Value::Int(b)) => a.checked_rem(b).ok_or(BY_ZERO),
        _ => Err("Non-integer argument(s) passed for modulo"),
    };
    match (a, b) {
        (Operand::Number(_), Operand::Number(_)) => Ok(Operand::Number(remainder()? as f64)),
        (Operand::Quantity(a), Operand::Quantity(_)) => {
            Ok(Operand::Quantity(Quantity::from(remainder()?).in_format_of(a)))
        }
        (Operand::Duration(a), Operand::Duration(b)) => {
            a.checked_rem(b).map(Operand::Duration).ok_or(BY_ZERO)
        }
        _ => Err(MISMATCH),
    }
}
