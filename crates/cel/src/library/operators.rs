//! Arithmetic, comparison, membership and size.

use std::cmp::Ordering;

use cel::common::ast::operators::*;

use super::{A, B, Library, ORDERED, Run, count, traversal};
use crate::error::{Error, Result};
use crate::runtime::Runtime;
use crate::types::Type::*;
use crate::value::Value;

pub(super) const INT_OVERFLOW: Error = Error::Failed("integer overflow");
pub(super) const UINT_OVERFLOW: Error = Error::Failed("unsigned integer overflow");

pub(super) fn declare(library: &mut Library) {
    library.intrinsic(CONDITIONAL, &[Bool, A, A], A);
    library.intrinsic(LOGICAL_NOT, &[Bool], Bool);
    library.intrinsic(EQUALS, &[A, A], Bool);
    library.intrinsic(NOT_EQUALS, &[A, A], Bool);
    library.intrinsic(INDEX, &[List(&A), Int], A);
    library.intrinsic(INDEX, &[Map(&A, &B), A], B);

    for number in [Double, Int, Uint] {
        for (name, run) in
            [(ADD, add as Run), (SUBSTRACT, subtract), (MULTIPLY, multiply), (DIVIDE, divide)]
        {
            library.function(name, &[number, number], number, run).unguarded();
        }
    }
    for whole in [Int, Uint] {
        library.function(MODULO, &[whole, whole], whole, remainder).unguarded();
    }
    for signed in [Double, Int] {
        library.function(NEGATE, &[signed], signed, negate).unguarded();
    }
    for text in [Str, Bytes] {
        let both = |args: &[Value]| traversal(args[0].weight() + args[1].weight());
        library.function(ADD, &[text, text], text, add).unguarded().costs(both);
    }
    library.function(ADD, &[List(&A), List(&A)], List(&A), add).unguarded();
    for (a, b, result) in [
        (Duration, Duration, Duration),
        (Duration, Timestamp, Timestamp),
        (Timestamp, Duration, Timestamp),
    ] {
        library.function(ADD, &[a, b], result, add).unguarded();
    }
    for (a, b, result) in [
        (Duration, Duration, Duration),
        (Timestamp, Timestamp, Duration),
        (Timestamp, Duration, Timestamp),
    ] {
        library.function(SUBSTRACT, &[a, b], result, subtract).unguarded();
    }

    let comparisons: [(_, Run); 4] = [
        (LESS, |runtime, args| compare(runtime, LESS, args, Ordering::is_lt)),
        (LESS_EQUALS, |runtime, args| compare(runtime, LESS_EQUALS, args, Ordering::is_le)),
        (GREATER, |runtime, args| compare(runtime, GREATER, args, Ordering::is_gt)),
        (GREATER_EQUALS, |runtime, args| compare(runtime, GREATER_EQUALS, args, Ordering::is_ge)),
    ];
    let mixed =
        [(Int, Uint), (Int, Double), (Uint, Int), (Uint, Double), (Double, Int), (Double, Uint)];
    for (name, run) in comparisons {
        for (a, b) in ORDERED.iter().map(|same| (*same, *same)).chain(mixed) {
            library
                .function(name, &[a, b], Bool, run)
                .unguarded()
                .costs(|args| shorter(args[0], args[1]));
        }
    }

    library.function(IN, &[A, List(&A)], Bool, contains).unguarded();
    library.function(IN, &[A, Map(&A, &B)], Bool, contains).unguarded();
    for sized in [Str, Bytes, List(&A), Map(&A, &B)] {
        library.function("size", &[sized], Int, size).unguarded();
        library.method("size", &[sized], Int, size).unguarded();
    }
}

fn shorter(a: Value<'_>, b: Value<'_>) -> usize {
    traversal(a.weight().min(b.weight()))
}

/// `==` when `wanted`, otherwise `!=`.
pub(crate) fn equality<'a>(
    runtime: &Runtime<'a>,
    wanted: bool,
    a: Value<'a>,
    b: Value<'a>,
) -> Result<'a> {
    runtime.charge(shorter(a, b))?;
    // Kubernetes' own types refuse to be compared with another type, and `!=` takes that as unequal.
    let refused = match (a, b) {
        (_, Value::Null) => false,
        (Value::Quantity(_), Value::Quantity(other)) => other.is_sum(),
        (Value::Check(_) | Value::Decision(_), _) => true,
        (
            Value::Url(_)
            | Value::Ip(_)
            | Value::Cidr(_)
            | Value::Quantity(_)
            | Value::Semver(_)
            | Value::Format(_),
            _,
        ) => a.shallow_type() != b.shallow_type(),
        _ => false,
    };
    match refused {
        true if wanted => Err(Error::NO_OVERLOAD),
        true => Ok(Value::Bool(true)),
        false => Ok(Value::Bool(runtime.equal(a, b)? == wanted)),
    }
}

/// cel-go names the operator only when the first operand's type has no such operator, and no methods.
pub(super) fn unsupported<'a>(runtime: &Runtime<'a>, name: &str, first: Value<'a>) -> Error<'a> {
    let supported = match first {
        Value::Str(_) | Value::Duration(_) | Value::Timestamp(_) => true,
        Value::Int(_) | Value::Uint(_) => !name.starts_with(char::is_alphabetic) && name != NEGATE,
        Value::Double(_) => !name.starts_with(char::is_alphabetic) && name != MODULO,
        Value::Bytes(_) | Value::List(_) => name == ADD,
        _ => false,
    };
    if supported {
        Error::NO_OVERLOAD
    } else {
        runtime.error(format_args!("no such overload: {name}"))
    }
}

pub(super) fn add<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    match (args[0], args[1]) {
        (Value::Int(a), Value::Int(b)) => a.checked_add(b).map(Value::Int).ok_or(INT_OVERFLOW),
        (Value::Uint(a), Value::Uint(b)) => a.checked_add(b).map(Value::Uint).ok_or(UINT_OVERFLOW),
        (Value::Double(a), Value::Double(b)) => Ok(Value::Double(a + b)),
        (Value::Str(a), Value::Str(b)) => runtime.string(format_args!("{a}{b}")),
        (Value::Bytes(a), Value::Bytes(b)) => {
            Ok(Value::Bytes(runtime.collect(a.iter().chain(b).copied())?))
        }
        (list @ Value::List(_), Value::List(empty))
        | (Value::List(empty), list @ Value::List(_))
            if empty.is_empty() =>
        {
            Ok(list)
        }
        (Value::List(a), Value::List(b)) => runtime.list(a.iter().chain(b.iter())),
        (Value::Duration(a), Value::Duration(b)) => {
            a.checked_add(b).map(Value::Duration).ok_or(INT_OVERFLOW)
        }
        (Value::Timestamp(time), Value::Duration(span))
        | (Value::Duration(span), Value::Timestamp(time)) => time.shifted(span.into()),
        (first, _) => Err(unsupported(runtime, ADD, first)),
    }
}

fn subtract<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    match (args[0], args[1]) {
        (Value::Int(a), Value::Int(b)) => a.checked_sub(b).map(Value::Int).ok_or(INT_OVERFLOW),
        (Value::Uint(a), Value::Uint(b)) => a.checked_sub(b).map(Value::Uint).ok_or(UINT_OVERFLOW),
        (Value::Double(a), Value::Double(b)) => Ok(Value::Double(a - b)),
        (Value::Duration(a), Value::Duration(b)) => {
            a.checked_sub(b).map(Value::Duration).ok_or(INT_OVERFLOW)
        }
        (Value::Timestamp(time), Value::Duration(span)) => time.shifted(-i128::from(span)),
        (Value::Timestamp(a), Value::Timestamp(b)) => (a.nanoseconds() - b.nanoseconds())
            .try_into()
            .map(Value::Duration)
            .map_err(|_| INT_OVERFLOW),
        (first, _) => Err(unsupported(runtime, SUBSTRACT, first)),
    }
}

fn multiply<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    match (args[0], args[1]) {
        (Value::Int(a), Value::Int(b)) => a.checked_mul(b).map(Value::Int).ok_or(INT_OVERFLOW),
        (Value::Uint(a), Value::Uint(b)) => a.checked_mul(b).map(Value::Uint).ok_or(UINT_OVERFLOW),
        (Value::Double(a), Value::Double(b)) => Ok(Value::Double(a * b)),
        (first, _) => Err(unsupported(runtime, MULTIPLY, first)),
    }
}

fn divide<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    match (args[0], args[1]) {
        (Value::Int(_), Value::Int(0)) | (Value::Uint(_), Value::Uint(0)) => {
            Err(Error::Failed("division by zero"))
        }
        (Value::Int(a), Value::Int(b)) => a.checked_div(b).map(Value::Int).ok_or(INT_OVERFLOW),
        (Value::Uint(a), Value::Uint(b)) => Ok(Value::Uint(a / b)),
        (Value::Double(a), Value::Double(b)) => Ok(Value::Double(a / b)),
        (first, _) => Err(unsupported(runtime, DIVIDE, first)),
    }
}

fn remainder<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    match (args[0], args[1]) {
        (Value::Int(_), Value::Int(0)) | (Value::Uint(_), Value::Uint(0)) => {
            Err(Error::Failed("modulus by zero"))
        }
        (Value::Int(a), Value::Int(b)) => a.checked_rem(b).map(Value::Int).ok_or(INT_OVERFLOW),
        (Value::Uint(a), Value::Uint(b)) => Ok(Value::Uint(a % b)),
        (first, _) => Err(unsupported(runtime, MODULO, first)),
    }
}

fn negate<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    match args[0] {
        Value::Int(value) => value.checked_neg().map(Value::Int).ok_or(INT_OVERFLOW),
        Value::Double(value) => Ok(Value::Double(-value)),
        Value::Duration(value) => value.checked_neg().map(Value::Duration).ok_or(INT_OVERFLOW),
        Value::Bool(_) => Err(Error::NO_OVERLOAD),
        other => Err(unsupported(runtime, NEGATE, other)),
    }
}

fn compare<'a>(
    runtime: &Runtime<'a>,
    name: &str,
    args: &[Value<'a>],
    holds: fn(Ordering) -> bool,
) -> Result<'a> {
    if !args[0].is_ordered() {
        return Err(unsupported(runtime, name, args[0]));
    }
    Ok(Value::Bool(holds(args[0].compare(args[1])?)))
}

fn contains<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    match args[1] {
        Value::List(list) => Ok(Value::Bool(runtime.position(list.iter(), args[0])?.is_some())),
        Value::Map(map) => Ok(Value::Bool(runtime.lookup(map, args[0])?.is_some())),
        _ => Err(Error::NO_OVERLOAD),
    }
}

fn size<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    match args[0] {
        Value::Str(text) => Ok(count(text.chars().count())),
        sized @ (Value::Bytes(_) | Value::List(_) | Value::Map(_)) => Ok(count(sized.weight())),
        other => Err(unsupported(runtime, "size", other)),
    }
}
