//! Decoding: the walk that the schema drives. Defaults that the schema cannot state, because they
//! depend on other fields, are in the modules below.

pub(super) mod other;
pub(super) mod pod;
pub(super) mod workload;

use podgate_document::{Arena, Entry, Value};

use super::edit::Edit;
use super::resources::respelled;
use super::schema::{Field, Schema, Struct, Type, Zero};
use super::types::time;
use crate::Quantity;

/// The object as kube-apiserver decodes it: defaults applied, quantities canonical, and zero values
/// dropped or added as Go would. An unknown kind is returned as it is.
pub fn with_defaults<'a>(arena: &'a Arena, object: Value<'a>) -> Value<'a> {
    with_defaults_around(arena, object, Value::Null)
}

/// The same, where `decoded` is a part of `object` that has its defaults already.
pub fn with_defaults_around<'a>(
    arena: &'a Arena,
    object: Value<'a>,
    decoded: Value<'a>,
) -> Value<'a> {
    let Some(kind) = Schema::of_object(object) else { return object };
    let object = Edit::apply(arena, object, workload::removed_version);
    Decoder { arena, decoded, entries: Vec::with_capacity(64) }.decode(kind.0, object)
}

/// Null decodes as the type's zero value.
pub(super) fn decode<'a>(arena: &'a Arena, of: &Type, value: Value<'a>) -> Value<'a> {
    Decoder { arena, decoded: Value::Null, entries: Vec::new() }.decode(of, value)
}

struct Decoder<'a> {
    arena: &'a Arena,
    decoded: Value<'a>,
    /// The entries of every struct that is being decoded, innermost last.
    entries: Vec<Entry<'a>>,
}

impl<'a> Decoder<'a> {
    fn decode(&mut self, of: &Type, value: Value<'a>) -> Value<'a> {
        let arena = self.arena;
        match (of, value) {
            _ if value.is_shared_with(self.decoded) => value,
            (Type::Struct(of), Value::Map(_) | Value::Null) => self.decode_struct(of, value),
            (Type::List(of, _), Value::List(items)) => {
                arena.list(items.iter().map(|&item| self.decode(of, item)))
            }
            (Type::Map(Type::Str, _), Value::Map(entries))
                if entries.iter().all(|e| !e.1.is_null()) =>
            {
                value
            }
            (Type::Map(of, _), Value::Map(entries)) => {
                arena.map(entries.iter().map(|&(key, value)| (key, self.decode(of, value))))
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

    fn decode_struct(&mut self, of: &Struct, written: Value<'a>) -> Value<'a> {
        let start = self.entries.len();
        for &(key, value) in written.entries() {
            let decoded = match of.field(key) {
                None => value,
                Some(field) if is_unset(field, value) => continue,
                Some(Field { of: Type::Str, .. }) => value,
                Some(field) => self.decode(field.of, value),
            };
            self.entries.push((key, decoded));
        }
        of.fields().filter(|field| field.is_filled()).for_each(|field| self.fill(field, written));
        let decoded = Value::Map(self.arena.copy(&self.entries[start..]));
        self.entries.truncate(start);
        of.then.map_or(decoded, |then| Edit::apply(self.arena, decoded, then))
    }

    /// Adds what the server puts in a field that `written` leaves unset.
    fn fill(&mut self, field: &Field, written: Value<'a>) {
        let filler = field.default.map_or(Value::Null, |default| default());
        for &name in field.names.iter().filter(|name| is_unset(field, written.get(name))) {
            let is_null = field.zero == Zero::Nullable;
            let value = if is_null { filler } else { self.decode(field.of, filler) };
            self.entries.push((name, value));
        }
    }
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
