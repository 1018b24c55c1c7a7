//! A template's OpenAPI schema, applied to a constraint's parameters as a CRD's would be.

use podgate_cel::go_regex;
use podgate_document::{Arena, Invalid, Node, Value, nearest};

use crate::common::cel::read::only_fields;

const PRESERVE: &str = "x-kubernetes-preserve-unknown-fields";

/// The schema of `spec.parameters`. It is null for a template that takes none.
#[derive(Clone, Copy)]
pub(in crate::gatekeeper) struct Schema<'a>(pub Value<'a>);

impl<'a> Schema<'a> {
    pub fn read(validation: Node<'a>, version: &str) -> Result<Self, Invalid<'a>> {
        if !validation.is_null() {
            only_fields(validation, &["openAPIV3Schema", "legacySchema"])?;
        }
        let is_legacy =
            validation.get("legacySchema").decode::<Option<bool>>()?.unwrap_or(version != "v1");
        let schema = validation.get("openAPIV3Schema").value();
        Ok(Self(if is_legacy { preserving(validation.arena(), schema) } else { schema }))
    }

    /// `value` with its defaults, or why the schema refuses it.
    pub fn apply(self, value: Node<'a>) -> Result<Value<'a>, Invalid<'a>> {
        let (Self(schema), arena) = (self, value.arena());
        let completed = match value.value() {
            Value::Null if schema.get("nullable").is_true() => return Ok(Value::Null),
            Value::Null if !schema.get("default").is_null() => {
                let default = Node::root(arena, schema.get("default"));
                return self.apply(default).map_err(|invalid| value.invalid(invalid));
            }
            Value::Map(_) => self.apply_to_fields(value)?,
            Value::List(_) if !schema.get("items").is_null() => {
                let items = value.items().map(|item| Self(schema.get("items")).apply(item));
                arena.list(items.collect::<Result<Vec<_>, _>>()?)
            }
            other => other,
        };
        self.objection(completed).map_or(Ok(completed), |objection| Err(value.invalid(objection)))
    }

    fn apply_to_fields(self, object: Node<'a>) -> Result<Value<'a>, Invalid<'a>> {
        let (properties, additional) =
            (self.0.get("properties"), self.0.get("additionalProperties"));
        let defaulted = properties.entries().iter().filter(|it| !it.1.get("default").is_null());
        let missing =
            defaulted.filter(|it| object.find(it.0).is_none()).map(|it| (it.0, object.get(it.0)));
        let mut fields = Vec::new();
        for (key, field) in object.entries().chain(missing) {
            let schema = properties.find(key).unwrap_or(additional);
            if !matches!(schema, Value::Map(_)) {
                if !self.0.get(PRESERVE).is_true() && !additional.is_true() && self.is_for("object")
                {
                    let known = nearest(key, properties.entries().iter().map(|it| it.0));
                    let hint = known
                        .map(|known| format!("; the nearest is `{known}`"))
                        .unwrap_or_default();
                    return Err(
                        field.invalid(format_args!("the template has no parameter `{key}`{hint}"))
                    );
                }
                fields.push((key, field.value()));
            // The API server drops a null, unless the schema has a use for it.
            } else if !field.is_null()
                || schema.get("nullable").is_true()
                || !schema.get("default").is_null()
            {
                fields.push((key, Self(schema).apply(field)?));
            }
        }
        Ok(object.arena().map(fields))
    }

    fn is_for(self, type_name: &str) -> bool {
        self.0.get("type").as_str().is_none_or(|declared| declared == type_name)
    }

    /// What the schema has against `value` itself, leaving aside the values inside it.
    fn objection(self, value: Value<'a>) -> Option<String> {
        let Self(schema) = self;
        let (has_type, size, [fewest, most]) = match value {
            Value::Null => (self.is_for(""), 0, [""; 2]),
            Value::Bool(_) => (self.is_for("boolean"), 0, [""; 2]),
            Value::Int(_) => (self.is_for("integer") || self.is_for("number"), 0, [""; 2]),
            Value::Float(_) => (self.is_for("number"), 0, [""; 2]),
            Value::Str(text) => {
                (self.is_for("string"), text.chars().count(), ["minLength", "maxLength"])
            }
            Value::List(items) => (self.is_for("array"), items.len(), ["minItems", "maxItems"]),
            Value::Map(entries) => {
                (self.is_for("object"), entries.len(), ["minProperties", "maxProperties"])
            }
        };
        if !has_type {
            return Some(format!(
                "must be of type {}, not {}",
                schema.get("type").text(),
                value.type_name()
            ));
        }
        let is_outside = |value: Value<'_>, bound, exclusive, side| {
            let order = number(value).zip(number(schema.get(bound))).map(|(a, b)| a.total_cmp(&b));
            order.is_some_and(|order| {
                order as i8 == side || (order.is_eq() && schema.get(exclusive).is_true())
            })
        };
        let is_match = |text| {
            go_regex(schema.get("pattern").text()).is_ok_and(|pattern| pattern.is_match(text))
        };
        let size = Value::Int(size as i64);
        let broken = [
            (fewest, is_outside(size, fewest, "", -1)),
            (most, is_outside(size, most, "", 1)),
            ("minimum", is_outside(value, "minimum", "exclusiveMinimum", -1)),
            ("maximum", is_outside(value, "maximum", "exclusiveMaximum", 1)),
            ("enum", !schema.get("enum").is_null() && !schema.get("enum").items().contains(&value)),
            ("pattern", !schema.get("pattern").is_null() && !value.as_str().is_none_or(is_match)),
            (
                "required",
                matches!(value, Value::Map(_))
                    && schema
                        .get("required")
                        .items()
                        .iter()
                        .any(|key| value.find(key.text()).is_none()),
            ),
        ];
        let (rule, _) = broken.into_iter().find(|&(_, is_broken)| is_broken)?;
        Some(format!("the template's schema asks for `{rule}: {}`", schema.get(rule)))
    }
}

fn number(value: Value<'_>) -> Option<f64> {
    match value {
        Value::Int(int) => Some(int as f64),
        Value::Float(float) => Some(float),
        _ => None,
    }
}

/// A legacy schema keeps the fields that it does not declare, at every level.
fn preserving<'a>(arena: &'a Arena, schema: Value<'a>) -> Value<'a> {
    let inner = schema.entries().iter().filter(|it| it.0 != PRESERVE).map(|&(key, value)| {
        match (key, value) {
            ("properties", _) => {
                (key, arena.map(value.entries().iter().map(|it| (it.0, preserving(arena, it.1)))))
            }
            ("items" | "additionalProperties", Value::Map(_)) => (key, preserving(arena, value)),
            _ => (key, value),
        }
    });
    let added = match schema.get("type").text() {
        "" | "object" => Some((PRESERVE, true.into())),
        "array" if schema.find("items").is_none() => {
            Some(("items", preserving(arena, Value::Null)))
        }
        _ => None,
    };
    arena.map(inner.chain(added))
}
