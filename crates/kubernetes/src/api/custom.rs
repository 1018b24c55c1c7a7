//! What a CustomResourceDefinition says of its kind.

use podgate_document::{Arena, Stored, Value};

use super::Resource;

/// Defaults can nest, so that a small definition adds without end. No API server stores more than this.
const MAX_ADDED_BYTES: usize = 3 << 20;

/// The little of a definition that admission needs. The whole can be megabytes.
#[derive(Clone, Debug)]
pub struct Definition {
    plural: String,
    namespaced: bool,
    /// Each version that has defaults, with the part of its schema that leads to them.
    defaults: Vec<(String, Stored)>,
}

impl Definition {
    /// Reads a definition's `spec`.
    pub fn read(arena: &Arena, spec: Value<'_>) -> Self {
        let defaults = spec.get("versions").items().iter().filter_map(|version| {
            let schema = only_defaults(arena, version.get("schema").get("openAPIV3Schema"))?;
            Some((version.get("name").text().into(), Stored::new(schema)))
        });
        Self {
            plural: spec.get("names").get("plural").text().into(),
            namespaced: spec.get("scope").text() != "Cluster",
            defaults: defaults.collect(),
        }
    }

    /// The kind's plural and scope.
    pub fn resource(&self) -> Resource<'_> {
        Resource { plural: &self.plural, namespaced: self.namespaced }
    }

    /// An object of the kind, with the defaults of its `version`.
    pub fn with_defaults<'a>(
        &self,
        arena: &'a Arena,
        version: &str,
        object: Value<'a>,
    ) -> Value<'a> {
        let Some((_, schema)) = self.defaults.iter().find(|(name, _)| name == version) else {
            return object;
        };
        Filler { arena, room: MAX_ADDED_BYTES }.fill(schema.open(arena), object)
    }
}

/// `None` if the schema holds no default.
fn only_defaults<'a>(arena: &'a Arena, schema: Value<'a>) -> Option<Value<'a>> {
    let within = |&(key, part): &(&'a str, Value<'a>)| Some((key, only_defaults(arena, part)?));
    let kept = schema.entries().iter().filter_map(|entry| match *entry {
        ("default", value) if !value.is_null() => Some(*entry),
        ("items" | "additionalProperties", _) => within(entry),
        ("properties", fields) => {
            let fields = arena.map(fields.entries().iter().filter_map(within));
            (!fields.entries().is_empty()).then_some(("properties", fields))
        }
        _ => None,
    });
    let kept: Vec<_> = kept.collect();
    let nullable = ("nullable", schema.get("nullable"));
    (!kept.is_empty()).then(|| arena.map(kept.into_iter().chain([nullable])))
}

struct Filler<'a> {
    arena: &'a Arena,
    /// How many more bytes defaults may add.
    room: usize,
}

impl<'a> Filler<'a> {
    fn fill(&mut self, schema: Value<'a>, value: Value<'a>) -> Value<'a> {
        let arena = self.arena;
        match value {
            _ if schema.is_null() => value,
            Value::Null if !schema.get("nullable").is_true() => {
                self.default(schema).unwrap_or_default()
            }
            Value::List(items) => {
                arena.list(items.iter().map(|&item| self.fill(schema.get("items"), item)))
            }
            Value::Map(entries) => {
                let (fields, other) =
                    (schema.get("properties"), schema.get("additionalProperties"));
                let mut filled = entries.to_vec();
                for (key, value) in &mut filled {
                    *value = self.fill(fields.find(key).unwrap_or(other), *value);
                }
                let absent = fields.entries().iter().filter(|(key, _)| value.find(key).is_none());
                filled.extend(absent.filter_map(|&(key, field)| Some((key, self.default(field)?))));
                arena.map(filled)
            }
            _ => value,
        }
    }

    /// A default gets the defaults of its own fields too.
    fn default(&mut self, schema: Value<'a>) -> Option<Value<'a>> {
        let default = schema.find("default").filter(|_| self.room > 0)?;
        self.room = self.room.saturating_sub(size(default));
        Some(self.fill(schema, default))
    }
}

/// Roughly its length as JSON.
fn size(value: Value<'_>) -> usize {
    let items = value.items().iter().map(|&item| size(item));
    let entries = value.entries().iter().map(|&(key, value)| key.len() + size(value));
    4 + value.text().len() + items.chain(entries).sum::<usize>()
}
