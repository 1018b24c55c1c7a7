//! The functions of the JMESPath specification.

use std::cmp::Ordering;

use podgate_document::Value;

use super::collections::map_of;
use super::{ANY, Call, Function, LIST, MAP, NUMBER, TEXT, Type, function};
use crate::go::{Json, number};
use crate::{Error, Result, weigh};

const SORTABLE: &[Type] = &[Type::Numbers, Type::Texts];
const LIST_OR_TEXT: &[Type] = &[Type::List, Type::Text];
const REFERENCE: &[Type] = &[Type::Reference];

pub(super) static FUNCTIONS: &[Function] = &[
    function("abs", &[NUMBER], |call| Ok(Value::number(call.number(0).abs()))),
    function("avg", &[&[Type::Numbers]], average),
    function("ceil", &[NUMBER], |call| Ok(Value::number(call.number(0).ceil()))),
    function("contains", &[LIST_OR_TEXT, ANY], contains),
    function("ends_with", &[TEXT, TEXT], |call| Ok(call.text(0).ends_with(call.text(1)).into())),
    function("floor", &[NUMBER], |call| Ok(Value::number(call.number(0).floor()))),
    function("join", &[TEXT, &[Type::Texts]], join),
    function("keys", &[MAP], |call| {
        Ok(call.arena.list(call.arguments[0].entries().iter().map(|entry| entry.0.into())))
    }),
    function("length", &[&[Type::Text, Type::List, Type::Map]], |call| {
        let value = call.arguments[0];
        let length = value.text().chars().count() + value.items().len() + value.entries().len();
        Ok(Value::Int(length as i64))
    }),
    function("map", &[REFERENCE, LIST], |call| call.mapped(0, call.items(1)).map(Value::List)),
    function("max", &[SORTABLE], |call| first(call, call.items(0), Ordering::reverse)),
    function("max_by", &[LIST, REFERENCE], |call| {
        first(call, call.mapped(1, call.items(0))?, Ordering::reverse)
    }),
    Function {
        is_variadic: true,
        ..function("merge", &[MAP], |call| {
            Ok(map_of(call.arena, call.arguments.iter().flat_map(|map| map.entries()).copied()))
        })
    },
    function("min", &[SORTABLE], |call| first(call, call.items(0), |order| order)),
    function("min_by", &[LIST, REFERENCE], |call| {
        first(call, call.mapped(1, call.items(0))?, |order| order)
    }),
    Function {
        is_variadic: true,
        ..function("not_null", &[ANY], |call| {
            Ok(call.arguments.iter().copied().find(|value| !value.is_null()).unwrap_or_default())
        })
    },
    function("reverse", &[LIST_OR_TEXT], |call| match call.arguments[0] {
        Value::Str(text) => call.string(String::from_iter(text.chars().rev())),
        list => Ok(call.arena.list(list.items().iter().rev().copied())),
    }),
    function("sort", &[SORTABLE], |call| sorted(call, call.items(0), |order| order)),
    function("sort_by", &[LIST, REFERENCE], |call| {
        sorted(call, call.mapped(1, call.items(0))?, |order| order)
    }),
    function("starts_with", &[TEXT, TEXT], |call| {
        Ok(call.text(0).starts_with(call.text(1)).into())
    }),
    function("to_array", &[ANY], |call| match call.arguments[0] {
        list @ Value::List(_) => Ok(list),
        _ => Ok(Value::List(call.arguments)),
    }),
    function("to_number", &[ANY], |call| {
        let number = number(call.arguments[0]).or_else(|| call.text(0).parse().ok());
        Ok(number.filter(|number| number.is_finite()).map_or(Value::Null, Value::number))
    }),
    function("to_string", &[ANY], |call| match call.arguments[0] {
        text @ Value::Str(_) => Ok(text),
        other => call.string(Json(weigh(call.search.environment, other)?)),
    }),
    function("type", &[ANY], |call| {
        Ok(Value::Str(match call.arguments[0] {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Int(_) | Value::Float(_) => "number",
            Value::Str(_) => "string",
            Value::List(_) => "array",
            Value::Map(_) => "object",
        }))
    }),
    function("values", &[MAP], |call| {
        Ok(call.arena.list(call.arguments[0].entries().iter().map(|entry| entry.1)))
    }),
];

fn average<'a>(call: &Call<'_, 'a>) -> Result<'a> {
    let (items, total) =
        (call.items(0), call.items(0).iter().copied().filter_map(number).sum::<f64>());
    Ok(if items.is_empty() { Value::Null } else { Value::number(total / items.len() as f64) })
}

fn contains<'a>(call: &Call<'_, 'a>) -> Result<'a> {
    Ok(Value::Bool(match (call.arguments[0], call.arguments[1]) {
        (Value::Str(text), Value::Str(part)) => text.contains(part),
        (list, item @ (Value::List(_) | Value::Map(_))) => {
            weigh(call.search.environment, list)?.items().contains(&item)
        }
        (list, item) => list.items().contains(&item),
    }))
}

fn join<'a>(call: &Call<'_, 'a>) -> Result<'a> {
    let texts: Vec<_> = call.items(1).iter().map(|item| item.text()).collect();
    call.search.reserve(texts.iter().map(|text| text.len() + call.text(0).len()).sum())?;
    Ok(call.arena.str(&texts.join(call.text(0))).into())
}

fn first<'a>(
    call: &Call<'_, 'a>,
    keys: &[Value<'a>],
    turn: fn(Ordering) -> Ordering,
) -> Result<'a> {
    Ok(sorted(call, keys, turn)?.items().first().copied().unwrap_or_default())
}

/// The first argument, in the order of `keys`.
fn sorted<'a>(
    call: &Call<'_, 'a>,
    keys: &[Value<'a>],
    turn: fn(Ordering) -> Ordering,
) -> Result<'a> {
    let are_numbers = keys.iter().all(|&key| number(key).is_some());
    if keys.len() > 1 && !are_numbers && !keys.iter().all(|key| key.as_str().is_some()) {
        return Err(Error::Failed("invalid type, must be number or string"));
    }
    let mut pairs: Vec<_> = keys.iter().zip(call.items(0)).collect();
    pairs.sort_by(|(a, _), (b, _)| {
        let numbers = number(**a).zip(number(**b));
        turn(numbers.map_or_else(|| a.text().cmp(b.text()), |(a, b)| a.total_cmp(&b)))
    });
    Ok(call.arena.list(pairs.into_iter().map(|(_, &item)| item)))
}
