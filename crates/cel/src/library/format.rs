//! `'%s'.format([...])`, in the revision that Kubernetes pins.

use super::conversions::to_string;
use super::{Library, one_pass};
use crate::error::{Error, Parsed, Result};
use crate::go::{self, Quoted};
use crate::runtime::{Runtime, Text};
use crate::types::Type;
use crate::value::{Map, Value};

const DEFAULT_PRECISION: usize = 6;
/// A double has no digits beyond this.
const MAX_PRECISION: usize = 1100;

pub(super) fn declare(library: &mut Library) {
    library
        .method("format", &[Type::Str, Type::List(&Type::Dyn)], Type::Str, |runtime, args| {
            let (text, _) = interpolate(runtime, args[0].str()?, args[1].list()?.iter().map(Some))?;
            Ok(Value::Str(text))
        })
        .costs(one_pass);
}

/// Checks a constant template against a literal list, of which only some values are known.
pub(crate) fn verify<'a>(
    runtime: &Runtime<'a>,
    template: &str,
    arguments: impl ExactSizeIterator<Item = Option<Value<'a>>>,
) -> Result<'a, ()> {
    let given = arguments.len();
    match interpolate(runtime, template, arguments)? {
        (_, used) if used < given => {
            let counts = format_args!("expected {used}, got {given}");
            Err(runtime
                .error(format_args!("too many arguments supplied to string.format ({counts})")))
        }
        _ => Ok(()),
    }
}

/// The filled template, and how many arguments it took. One that is not known is left out.
fn interpolate<'a>(
    runtime: &Runtime<'a>,
    template: &str,
    mut arguments: impl Iterator<Item = Option<Value<'a>>>,
) -> Result<'a, (&'a str, usize)> {
    let (mut out, mut rest, mut used) = (runtime.text(), template, 0);
    while let Some((literal, clause)) = rest.split_once('%') {
        out.push(literal)?;
        if let Some(after) = clause.strip_prefix('%') {
            out.push("%")?;
            rest = after;
            continue;
        }
        let argument = arguments
            .next()
            .ok_or_else(|| runtime.error(format_args!("index {used} out of range")))?;
        used += 1;
        if clause.is_empty() {
            return Err(Error::Failed("unexpected end of string"));
        }
        let (precision, verb, after) = parse_clause(clause).map_err(|why| {
            runtime.error(format_args!("could not parse formatting clause: {why}"))
        })?;
        if let Some(value) = argument {
            write_clause(runtime, &mut out, verb, precision, value).map_err(
                |error| match error {
                    Error::Failed(why) => {
                        runtime.error(format_args!("error during formatting: {why}"))
                    }
                    other => other,
                },
            )?;
        }
        rest = after;
    }
    out.push(rest)?;
    Ok((out.finish(), used))
}

/// The precision and verb that follow a `%`, and the rest of the template.
fn parse_clause(clause: &str) -> Parsed<(usize, char, &str)> {
    let (precision, rest) = match clause.strip_prefix('.') {
        None => (DEFAULT_PRECISION, clause),
        Some(text) => {
            parse_precision(text).map_err(|why| format!("error while parsing precision: {why}"))?
        }
    };
    match rest.bytes().next().map_or(' ', char::from) {
        verb @ ('s' | 'd' | 'f' | 'e' | 'b' | 'x' | 'X' | 'o') => Ok((precision, verb, &rest[1..])),
        other => Err(format!("unrecognized formatting clause \"{other}\"")),
    }
}

fn parse_precision(text: &str) -> Parsed<(usize, &str)> {
    let end = text.find(|c: char| !c.is_ascii_digit());
    let (digits, rest) = text.split_at(end.ok_or("could not find end of precision specifier")?);
    let precision: usize = digits.parse().map_err(|_| {
        format!("error while converting precision to integer: {}", go::not_a_number(digits))
    })?;
    Ok((precision.min(MAX_PRECISION), rest))
}

fn write_clause<'a>(
    runtime: &Runtime<'a>,
    out: &mut Text<'_, 'a>,
    verb: char,
    precision: usize,
    value: Value<'a>,
) -> Result<'a, ()> {
    let whole = match value {
        Value::Int(value) => Some((if value < 0 { "-" } else { "" }, value.unsigned_abs())),
        Value::Uint(value) => Some(("", value)),
        _ => None,
    };
    let double = match value {
        Value::Double(value) => Some(value),
        Value::Str(name @ ("NaN" | "Infinity" | "-Infinity")) => name.parse().ok(),
        _ => None,
    };
    let mut hex = |bytes: &[u8]| {
        bytes.iter().try_for_each(|byte| match verb {
            'x' => out.print(format_args!("{byte:02x}")),
            _ => out.print(format_args!("{byte:02X}")),
        })
    };
    match (verb, value, whole, double) {
        ('x' | 'X', Value::Str(text), ..) => hex(text.as_bytes()),
        ('x' | 'X', Value::Bytes(bytes), ..) => hex(bytes),
        ('x', _, Some((sign, size)), _) => out.print(format_args!("{sign}{size:x}")),
        ('X', _, Some((sign, size)), _) => out.print(format_args!("{sign}{size:X}")),
        ('d', _, Some((sign, size)), _) => out.print(format_args!("{sign}{size}")),
        ('o', _, Some((sign, size)), _) => out.print(format_args!("{sign}{size:o}")),
        ('b', _, Some((sign, size)), _) => out.print(format_args!("{sign}{size:b}")),
        ('b', Value::Bool(value), ..) => out.print(u8::from(value)),
        ('f' | 'e', .., Some(value)) if value.is_nan() => out.push("NaN"),
        ('f' | 'e', .., Some(value)) if value.is_infinite() => {
            out.push(if value < 0.0 { "-∞" } else { "∞" })
        }
        ('f', .., Some(value)) => out.print(grouped(value, precision)),
        ('e', .., Some(value)) => out.print(format_args!("{:>precision$}", scientific(value))),
        ('s', Value::Null | Value::List(_) | Value::Map(_), ..) => {
            write_literal(runtime, out, value)
        }
        ('s', ..) if value.is_ordered() || matches!(value, Value::Type(_)) => {
            out.push(to_string(runtime, value)?)
        }
        _ => Err(runtime.error(format_args!(
            "{}, was given {}",
            requirement(verb),
            value.type_name()
        ))),
    }
}

fn requirement(verb: char) -> &'static str {
    match verb {
        'd' => "decimal clause can only be used on integers",
        'f' => "fixed-point clause can only be used on doubles",
        'e' => "scientific clause can only be used on doubles",
        'b' => "only integers and bools can be formatted as binary",
        'o' => "octal clause can only be used on integers",
        'x' | 'X' => "only integers, byte buffers, and strings can be formatted as hex",
        _ => concat!(
            "string clause can only be used on strings, bools, bytes, ints, doubles, maps, lists, types, ",
            "durations, and timestamps"
        ),
    }
}

/// A number with commas between its thousands.
fn grouped(value: f64, precision: usize) -> String {
    let mut text = format!("{:.precision$}", value.abs());
    let mut end = text.find('.').unwrap_or(text.len());
    while end > 3 {
        end -= 3;
        text.insert(end, ',');
    }
    if value < 0.0 { format!("-{text}") } else { text }
}

/// `1.500000×10⁰³`. This revision takes the clause's precision as a width.
fn scientific(value: f64) -> String {
    const SUPERSCRIPTS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let text = format!("{value:.DEFAULT_PRECISION$e}");
    let (digits, exponent) = go::split_exponent(&text);
    let raised: String = format!("{:02}", exponent.abs())
        .bytes()
        .map(|digit| SUPERSCRIPTS[usize::from(digit - b'0')])
        .collect();
    format!("{digits}×10{}{raised}", if exponent < 0 { "⁻" } else { "" })
}

/// A value inside a list or map, written much as CEL would read it.
fn write_literal<'a>(
    runtime: &Runtime<'a>,
    out: &mut Text<'_, 'a>,
    value: Value<'a>,
) -> Result<'a, ()> {
    match value {
        Value::Null => out.push("null"),
        Value::Str(text) => out.print(Quoted(text)),
        Value::Bytes(_) => out.print(format_args!("b{}", Quoted(to_string(runtime, value)?))),
        Value::Double(value) => match go::non_finite(value) {
            Some(name) => out.print(Quoted(name)),
            None => out.print(format_args!("{value:.DEFAULT_PRECISION$}")),
        },
        Value::Timestamp(time) => out.print(format_args!("timestamp(\"{time}\")")),
        Value::Duration(_) => {
            out.print(format_args!("duration(\"{}\")", to_string(runtime, value)?))
        }
        Value::Bool(_) | Value::Int(_) | Value::Uint(_) | Value::Type(_) => {
            out.push(to_string(runtime, value)?)
        }
        Value::List(list) => runtime.descend(|| {
            out.push("[")?;
            for (index, item) in list.iter().enumerate() {
                out.push(if index == 0 { "" } else { ", " })?;
                write_literal(runtime, out, item)?;
            }
            out.push("]")
        }),
        Value::Map(map) => runtime.descend(|| write_map(runtime, out, map)),
        other => {
            Err(runtime.error(format_args!("no formatting function for {}", other.type_name())))
        }
    }
}

fn write_map<'a>(runtime: &Runtime<'a>, out: &mut Text<'_, 'a>, map: Map<'a>) -> Result<'a, ()> {
    let entries = runtime.collect(map.iter())?;
    for (key, _) in entries.iter_mut() {
        if let Value::Double(_) = key {
            return Err(Error::Failed("no formatting function for map key of type double"));
        }
        let mut written = runtime.text();
        write_literal(runtime, &mut written, *key)?;
        *key = Value::Str(written.finish());
    }
    runtime.sort_entries(entries)?;
    out.push("{")?;
    for (index, (key, value)) in entries.iter().enumerate() {
        out.print(format_args!("{}{}:", if index == 0 { "" } else { ", " }, key.str()?))?;
        write_literal(runtime, out, *value)?;
    }
    out.push("}")
}
