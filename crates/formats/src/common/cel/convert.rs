//! From the value of a mutation's expression to a patch.

use base64::prelude::{BASE64_STANDARD, Engine};
use podgate_cel::{Evaluation, Map, Value as Cel};
use podgate_document::{Arena, MAX_DEPTH, Value};
use podgate_kubernetes::patch::json_patch::Operation;
use podgate_kubernetes::words::quoted;

pub(crate) struct Converter<'a, 'r, 'e> {
    pub arena: &'a Arena,
    pub evaluation: &'r Evaluation<'e>,
}

impl<'a, 'e> Converter<'a, '_, 'e> {
    pub fn configuration(&self, value: Cel<'e>) -> Result<Value<'a>, String> {
        self.document(value, Some("Object"), 0)
    }

    pub fn operations(&self, value: Cel<'e>) -> Result<Vec<Operation<'a>>, String> {
        const MISMATCH: &str =
            "type mismatch: JSONPatchType.expression should evaluate to array of JSONPatch";
        let Cel::List(items) = value else { return Err(MISMATCH.into()) };
        let operation = |item| {
            let Cel::Object(fields) = item else { return Err(MISMATCH.to_owned()) };
            let text = |name| match fields.get(name) {
                None => Ok(""),
                Some(text @ Cel::Str(_)) => self.document(text, None, 0).map(Value::text),
                Some(other) => Err(format!(
                    "unexpected type {} for JSONPatchType '{name}' field",
                    other.type_name()
                )),
            };
            let value = fields.get("value").map(|value| {
                // Here the outermost object may be of any type, and names those inside it.
                let own_name =
                    if let Cel::Object(object) = value { Some(object.type_name) } else { None };
                self.document(value, own_name, 0)
            });
            let value = value.transpose()?.unwrap_or_default();
            Ok(Operation { name: text("op")?, path: text("path")?, from: text("from")?, value })
        };
        items.iter().map(operation).collect()
    }

    /// An object here must be of the type `expected`, which is named for its path.
    fn document(
        &self,
        value: Cel<'e>,
        expected: Option<&str>,
        depth: usize,
    ) -> Result<Value<'a>, String> {
        self.evaluation.meter(value).map_err(|error| error.to_string())?;
        if depth > MAX_DEPTH {
            return Err(format!("the value is nested more than {MAX_DEPTH} levels deep"));
        }
        let arena = self.arena;
        let inner = |value| self.document(value, expected, depth + 1);
        Ok(match value {
            Cel::Null => Value::Null,
            Cel::Bool(value) => value.into(),
            Cel::Int(value) => value.into(),
            Cel::Uint(value) => i64::try_from(value).map_or(Value::Float(value as f64), Value::Int),
            Cel::Double(value) if value.is_finite() => Value::number(value),
            Cel::Str(text) => arena.str(text).into(),
            Cel::Bytes(bytes) => arena.str(&BASE64_STANDARD.encode(bytes)).into(),
            Cel::Duration(nanoseconds) => {
                arena.format(format_args!("{}s", nanoseconds as f64 / 1e9)).into()
            }
            Cel::Timestamp(time) => arena.format(time).into(),
            Cel::Optional(Some(value)) => inner(*value)?,
            Cel::List(items) => arena.list(items.iter().map(inner).collect::<Result<Vec<_>, _>>()?),
            Cel::Map(entries) => {
                let entry = |(key, value)| match inner(key)? {
                    Value::Str(key) => Ok((key, inner(value)?)),
                    other => Err(format!("map key {other} is {}, not a string", other.type_name())),
                };
                arena.map(entries.iter().map(entry).collect::<Result<Vec<_>, _>>()?)
            }
            Cel::Object(object) => {
                if let Some(expected) = expected.filter(|expected| *expected != object.type_name) {
                    let (found, expected) = (quoted(object.type_name), quoted(expected));
                    let rule = "which matches field name path from root Object type";
                    return Err(format!(
                        "type mismatch: unexpected type name {found}, expected {expected}, {rule}"
                    ));
                }
                let field = |&(name, value): &(&str, _)| {
                    check_field(name, value)?;
                    let expected = expected.map(|parent| format!("{parent}.{name}"));
                    Ok((arena.str(name), self.document(value, expected.as_deref(), depth + 1)?))
                };
                arena.map(object.fields.iter().map(field).collect::<Result<Vec<_>, String>>()?)
            }
            other => {
                return Err(format!(
                    "a value of type {} could not marshal to JSON",
                    other.type_name()
                ));
            }
        })
    }
}

/// Refuses what the API server cannot convert in a field of an `Object`.
fn check_field(name: &str, value: Cel<'_>) -> Result<(), String> {
    let is_literal = |item| matches!(item, Cel::Map(Map::Built(_)));
    let holds_literal = match value {
        Cel::Null => return Err(format!("field `{name}` of an Object cannot be null")),
        Cel::List(items) => items.iter().any(is_literal),
        Cel::Map(entries) => entries.iter().any(|(_, item)| is_literal(item)),
        _ => false,
    };
    if holds_literal {
        Err(format!("field `{name}` of an Object holds a map where it needs an Object"))
    } else {
        Ok(())
    }
}
