//! Decoding: the walk that the schema drives. Defaults that the schema cannot state, because they
//! depend on other fields, are in the modules below.

pub(super) mod other;
pub(super) mod pod;
pub(crate) mod workload;

use podgate_document::{Arena, Entry, Value};

use super::edit::{EMPTY, Edit};
use super::resources::respelled;
use super::schema::{Schema, Struct, Type, Zero};
use super::types::time;
use crate::{Quantity, Release};

/// The object as kube-apiserver decodes it: defaults applied, quantities canonical, zero values
/// dropped or added as Go would, and no field of another release. An unknown kind is returned as it is.
pub fn with_defaults<'a>(arena: &'a Arena, release: Release, object: Value<'a>) -> Value<'a> {
    with_defaults_around(arena, release, object, Value::Null)
}

/// The same, where `decoded` is a part of `object` that has its defaults already.
pub(crate) fn with_defaults_around<'a>(
    arena: &'a Arena,
    release: Release,
    object: Value<'a>,
    decoded: Value<'a>,
) -> Value<'a> {
    let Some(kind) = Schema::of_object(object) else { return object };
    let object = Edit::apply(arena, release, object, workload::removed_version);
    Decoder { arena, release, decoded, entries: Vec::with_capacity(64) }.decode(kind.of, object)
}

struct Decoder<'a> {
    arena: &'a Arena,
    release: Release,
    decoded: Value<'a>,
    /// The entries of every struct that is being decoded, innermost last.
    entries: Vec<Entry<'a>>,
}

impl<'a> Decoder<'a> {
    /// Null decodes as the type's zero value.
    fn decode(&mut self, of: &Type, value: Value<'a>) -> Value<'a> {
        let arena = self.arena;
        match (of, value) {
            _ if value.is_shared_with(self.decoded) => value,
            (Type::Object(of, _), Value::Map(_) | Value::Null) => self.decode_struct(of, value),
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
            (Type::Any, Value::Null) => EMPTY,
            (Type::Bool, Value::Null) => false.into(),
            (Type::Int32 | Type::Int64 | Type::IntOrString, Value::Null) => 0.into(),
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
        let (start, behaviour) = (self.entries.len(), of.behaviour());
        // A struct has at most 64 fields.
        let mut set = 0_u64;
        for &(key, value) in written.entries() {
            let Some(index) = of.position(key) else {
                self.entries.push((key, value));
                continue;
            };
            let (field, treatment) = (&of.fields[index], &behaviour.fields[index]);
            if is_unset(&field.of, treatment.zero, value) || !field.releases.contains(self.release)
            {
                continue;
            }
            set |= 1 << index;
            let decoded = match &field.of {
                Type::Str => value,
                Type::Any => Edit::apply(self.arena, self.release, value, |status| {
                    status.fill_all(treatment.default.entries());
                }),
                of => self.decode(of, value),
            };
            self.entries.push((key, decoded));
        }
        for &index in behaviour.filled.iter().filter(|&index| set & 1 << index == 0) {
            let (field, treatment) = (&of.fields[index], &behaviour.fields[index]);
            if field.releases.contains(self.release) {
                let value = match treatment.zero {
                    Zero::Nullable => Value::Null,
                    _ => self.decode(&field.of, treatment.default),
                };
                self.entries.push((field.name, value));
            }
        }
        let decoded = Value::Map(self.arena.copy(&self.entries[start..]));
        self.entries.truncate(start);
        behaviour.then.map_or(decoded, |then| Edit::apply(self.arena, self.release, decoded, then))
    }
}

fn is_unset(of: &Type, zero: Zero, value: Value<'_>) -> bool {
    match (of, value) {
        (_, Value::Null) => true,
        (Type::Bool, Value::Bool(false))
        | (Type::Int32 | Type::Int64 | Type::IntOrString, Value::Int(0))
        | (Type::Str | Type::IntOrString, Value::Str(""))
        | (Type::List(..), Value::List([]))
        | (Type::Map(..), Value::Map([])) => zero == Zero::Dropped,
        _ => false,
    }
}
