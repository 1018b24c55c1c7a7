//! The fields that the API server drops from a new object, since their feature gates are off.

use podgate_document::{Arena, Value};

use super::schema::{Schema, Type};
use crate::Release;

/// A decoded object without the fields that `release` does not store by default. The server drops
/// them between mutating and validating admission.
pub fn without_disabled_fields<'a>(
    arena: &'a Arena,
    release: Release,
    object: Value<'a>,
) -> Value<'a> {
    let schema = Schema::of_object(object);
    schema.and_then(|schema| pruned(arena, release, schema.of, object)).unwrap_or(object)
}

/// `None` if nothing is dropped, which is usual and copies nothing.
fn pruned<'a>(
    arena: &'a Arena,
    release: Release,
    of: &Type,
    value: Value<'a>,
) -> Option<Value<'a>> {
    match (of, value) {
        (Type::List(of @ Type::Object(..), _), Value::List(items)) => {
            let mut copy = None;
            for (index, &item) in items.iter().enumerate() {
                if let Some(changed) = pruned(arena, release, of, item) {
                    copy.get_or_insert_with(|| items.to_vec())[index] = changed;
                }
            }
            copy.map(|items| arena.list(items))
        }
        (Type::Object(of, _), Value::Map(entries)) => {
            let mut copy: Option<Vec<_>> = None;
            for (at, &(key, value)) in entries.iter().enumerate().rev() {
                let Some(index) = of.position(key) else { continue };
                let changed = match (key, value) {
                    _ if of.behaviour().fields[index].enabled > release => {
                        // The server resets this one field rather than drop it.
                        Some(if key == "procMount" { "Default".into() } else { Value::Null })
                    }
                    (_, Value::List(_) | Value::Map(_)) => {
                        pruned(arena, release, &of.fields[index].of, value)
                    }
                    _ => None,
                };
                match changed {
                    None => {}
                    Some(Value::Null) => _ = copy.get_or_insert_with(|| entries.into()).remove(at),
                    Some(changed) => copy.get_or_insert_with(|| entries.into())[at].1 = changed,
                }
            }
            copy.map(|entries| arena.map(entries))
        }
        _ => None,
    }
}
