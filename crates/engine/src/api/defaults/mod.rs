//! Decoding: the walk that the schema drives. Defaults that the schema cannot state, because they
//! depend on other fields, are in the modules below.

pub(super) mod other;
pub(super) mod pod;
pub(super) mod workload;

use podgate_document::{Arena, Value};

use super::Quantity;
use super::edit::{EMPTY, Edit};
use super::resources::respelled;
use super::schema::{Field, Schema, Struct, Type, Zero};
use super::types::time;

/// The object as kube-apiserver decodes it: defaults applied, quantities canonical, and zero values
/// dropped or added as Go would. An unknown kind is returned as it is.
pub fn with_defaults<'a>(arena: &'a Arena, object: Value<'a>) -> Value<'a> {
    match Schema::of(object.get("apiVersion").text(), object.get("kind").text()) {
        Some(kind) => decode(arena, kind.0, Edit::apply(arena, object, workload::removed_version)),
        None => object,
    }
}

/// Null decodes as the type's zero value.
pub(super) fn decode<'a>(arena: &'a Arena, of: &Type, value: Value<'a>) -> Value<'a> {
    match (of, value) {
        (Type::Struct(of), Value::Map(_) | Value::Null) => decode_struct(arena, of, value),
        (Type::List(of, _), Value::List(items)) => {
            arena.list(items.iter().map(|&item| decode(arena, of, item)))
        }
        (Type::Map(Type::Str, _), Value::Map(entries))
            if entries.iter().all(|e| !e.1.is_null()) =>
        {
            value
        }
        (Type::Map(of, _), Value::Map(entries)) => {
            arena.map(entries.iter().map(|&(key, value)| (key, decode(arena, of, value))))
        }
        (Type::Bool, Value::Null) => false.into(),
        (Type::Int32 | Type::Int64 | Type::IntOrStr, Value::Null) => 0.into(),
        (Type::Str, Value::Null) => "".into(),
        (Type::Quantity | Type::Amount, Value::Null) => "0".into(),
        (Type::Quantity, _) => respelled(arena, value, |exact| exact),
        (Type::Amount, _) => respelled(arena, value, Quantity::rounded_to_milli),
        (Type::Time, Value::Str(text)) => {
            time(text).map_or(value, |time| arena.format(format_args!("{time:.0}")).into())
        }
        _ => value,
    }
}

fn decode_struct<'a>(arena: &'a Arena, of: &Struct, written: Value<'a>) -> Value<'a> {
    let mut entries = Vec::with_capacity(written.entries().len() + 8);
    for &(key, value) in written.entries() {
        match of.field(key) {
            None => entries.push((key, value)),
            Some(field) if is_unset(field, value) => {}
            Some(field) => entries.push((key, decode(arena, field.of, value))),
        }
    }
    for field in of.fields() {
        let filler = match (field.default, field.zero) {
            (None, Zero::Dropped | Zero::Kept) => continue,
            (Some(default), _) => default(),
            (None, _) => Value::Null,
        };
        for &name in field.names.iter().filter(|name| is_unset(field, written.get(name))) {
            let is_null = field.zero == Zero::Nullable;
            entries.push((name, if is_null { filler } else { decode(arena, field.of, filler) }));
        }
    }
    let decoded = if entries.is_empty() { EMPTY } else { Value::Map(arena.copy(&entries)) };
    of.then.map_or(decoded, |then| Edit::apply(arena, decoded, then))
}

fn is_unset(field: &Field, value: Value<'_>) -> bool {
    match (field.of, value) {
        (_, Value::Null) => true,
        (Type::Bool, Value::Bool(false))
        | (Type::Int32 | Type::Int64 | Type::IntOrStr, Value::Int(0))
        | (Type::Str | Type::IntOrStr, Value::Str(""))
        | (Type::List(..), Value::List([]))
        | (Type::Map(..), Value::Map([])) => field.zero == Zero::Dropped,
        _ => false,
    }
}
