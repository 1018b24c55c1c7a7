//! `int()`, `string()` and their kind.

use super::operators::{INT_OVERFLOW, UINT_OVERFLOW};
use super::{A, Library, one_pass, time};
use crate::error::{Error, Result};
use crate::go;
use crate::runtime::Runtime;
use crate::types::Type::{self, *};
use crate::value::Value;

pub(super) fn declare(library: &mut Library) {
    library.function("type", &[A], Meta(&A), |_, args| Ok(Value::Type(args[0].type_name())));
    library.function("dyn", &[A], Dyn, |_, args| Ok(args[0]));
    for from in [Bool, Str] {
        library.function("bool", &[from], Bool, to_bool);
    }
    for from in [Int, Double, Duration, Str, Timestamp, Uint] {
        library.function("int", &[from], Int, to_int);
    }
    for from in [Uint, Double, Int, Str] {
        library.function("uint", &[from], Uint, to_uint);
        library.function("double", &[from], Double, to_double);
    }
    for from in [Str, Bool, Bytes, Double, Duration, Int, Timestamp, Uint] {
        library.function("string", &[from], Str, |runtime, args| {
            to_string(runtime, args[0]).map(Value::Str)
        });
    }
    library.function("bytes", &[Bytes], Bytes, |_, args| Ok(args[0]));
    library
        .function("bytes", &[Str], Bytes, |_, args| Ok(Value::Bytes(args[0].str()?.as_bytes())))
        .costs(one_pass);
}

pub(super) fn refused<'a>(runtime: &Runtime<'a>, value: Value<'a>, to: Type<'_>) -> Error<'a> {
    runtime.error(format_args!(
        "type conversion error from '{}' to '{}'",
        value.type_name(),
        to.name()
    ))
}

fn to_bool<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    let converted = match args[0] {
        Value::Bool(value) => Some(value),
        Value::Str(text) => go::parse_bool(text),
        _ => None,
    };
    converted.map(Value::Bool).ok_or_else(|| refused(runtime, args[0], Bool))
}

fn to_int<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    Ok(Value::Int(match args[0] {
        Value::Int(value) | Value::Duration(value) => value,
        Value::Uint(value) => value.try_into().map_err(|_| INT_OVERFLOW)?,
        Value::Double(value) if value.abs() < i64::MAX as f64 => value as i64,
        Value::Double(_) => return Err(INT_OVERFLOW),
        Value::Timestamp(time) => time.seconds(),
        other => other.str()?.parse().map_err(|_| refused(runtime, other, Int))?,
    }))
}

fn to_uint<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    Ok(Value::Uint(match args[0] {
        Value::Uint(value) => value,
        Value::Int(value) => value.try_into().map_err(|_| UINT_OVERFLOW)?,
        Value::Double(value) if (0.0..u64::MAX as f64).contains(&value) => value as u64,
        Value::Double(_) => return Err(UINT_OVERFLOW),
        Value::Str(text)
            if !text.starts_with('+')
                && let Ok(value) = text.parse() =>
        {
            value
        }
        other => return Err(refused(runtime, other, Uint)),
    }))
}

fn to_double<'a>(runtime: &Runtime<'a>, args: &[Value<'a>]) -> Result<'a> {
    Ok(Value::Double(match args[0] {
        Value::Double(value) => value,
        Value::Int(value) => value as f64,
        Value::Uint(value) => value as f64,
        // Digits that overflow are an error; only the word is infinite.
        Value::Str(text)
            if let Ok(value) = text.parse::<f64>()
                && (value.is_finite() || !text.contains(|c: char| c.is_ascii_digit())) =>
        {
            value
        }
        other => return Err(refused(runtime, other, Double)),
    }))
}

pub(super) fn to_string<'a>(runtime: &Runtime<'a>, value: Value<'a>) -> Result<'a, &'a str> {
    match value {
        Value::Str(text) | Value::Type(text) => Ok(text),
        Value::Bytes(bytes) => str::from_utf8(bytes)
            .map_err(|_| Error::Failed("invalid UTF-8 in bytes, cannot convert to string")),
        Value::Duration(nanoseconds) => {
            runtime.print(format_args!("{}s", time::seconds(nanoseconds)))
        }
        Value::Timestamp(time) => runtime.print(time),
        scalar => runtime.print(go::Plain(scalar)),
    }
}
