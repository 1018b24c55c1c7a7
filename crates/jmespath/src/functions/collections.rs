//! Kyverno's functions on lists and maps.

use foldhash::HashMap;
use podgate_document::bulk::key_finder;
use podgate_document::{Arena, Entry, Value};

use super::{Call, Function, LIST, MAP, TEXT, TEXT_OR_NUMBER, Type, function};
use crate::go::{self, Plain};
use crate::{Result, weigh};

const MAP_OR_LIST: &[Type] = &[Type::Map, Type::List];

pub(super) static FUNCTIONS: &[Function] = &[
    function("items", &[MAP_OR_LIST, TEXT, TEXT], items),
    function("label_match", &[MAP, MAP], |call| {
        let (wanted, find) =
            (weigh(call.search.environment, call.arguments[0])?, key_finder(call.arguments[1]));
        Ok(wanted.entries().iter().all(|&(key, value)| find(key) == Some(value)).into())
    }),
    function("lookup", &[MAP_OR_LIST, TEXT_OR_NUMBER], |call| {
        match (call.arguments[0], call.arguments[1]) {
            (map @ Value::Map(_), Value::Str(key)) => Ok(map.get(key)),
            (Value::Map(_), _) => Err(call.refuse("argument #2 is not of type String")),
            (list, Value::Int(index)) => {
                Ok(list.items().get(index as usize).copied().unwrap_or_default())
            }
            _ => Err(call.refuse("argument #2 is not of type Number")),
        }
    }),
    function("object_from_lists", &[LIST, LIST], object_from_lists),
];

/// A map in which the last of a repeated key counts.
pub(super) fn map_of<'a>(
    arena: &'a Arena,
    entries: impl IntoIterator<Item = Entry<'a>>,
) -> Value<'a> {
    let (mut places, mut kept) = (HashMap::default(), Vec::new());
    for entry in entries {
        let place = *places.entry(entry.0).or_insert(kept.len());
        match kept.get_mut(place) {
            Some(earlier) => *earlier = entry,
            None => kept.push(entry),
        }
    }
    arena.map(kept)
}

fn items<'a>(call: &Call<'_, 'a>) -> Result<'a> {
    let pair = |key, value| map_of(call.arena, [(call.text(1), key), (call.text(2), value)]);
    let entries = go::sorted(call.arguments[0].entries()).into_iter();
    let items = (0..).map(Value::Int).zip(call.items(0).iter().copied());
    let pairs = entries.map(|(key, value)| (Value::Str(key), value)).chain(items);
    Ok(call.arena.list(pairs.map(|(key, value)| pair(key, value))))
}

fn object_from_lists<'a>(call: &Call<'_, 'a>) -> Result<'a> {
    let keys = call.items(0);
    if keys.iter().any(|key| matches!(key, Value::Null | Value::List(_) | Value::Map(_))) {
        return Err(call.refuse("argument #1 is not of type StringArray"));
    }
    let keys =
        keys.iter().map(|&key| key.as_str().unwrap_or_else(|| call.arena.format(Plain(key))));
    let values = call.items(1).iter().copied().chain(std::iter::repeat(Value::Null));
    Ok(map_of(call.arena, keys.zip(values)))
}
