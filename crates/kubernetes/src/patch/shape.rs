//! What is known of a place in an object: from a built-in kind, or from a custom one's definition.

use podgate_document::{Arena, Invalid, Node, Value};

use crate::api::{Merge, Schema};
use crate::{Kind, Release};

/// A place in an object of any kind.
#[derive(Clone, Copy)]
pub enum Shape<'a> {
    /// A place in a built-in kind.
    BuiltIn(Schema),
    /// The top of any other kind, with its OpenAPI schema or null.
    Top(Value<'a>),
    /// An OpenAPI schema, or null where there is none. Then maps merge by key and lists are atomic.
    Custom(Value<'a>),
}

/// How a patch's list or map is combined with the object's.
pub enum Combine<'a> {
    /// The patch's value takes the place of the object's.
    Replace,
    /// A map by its keys, or a list by its whole items.
    Entries,
    /// A list by these fields of its items.
    ByFields(Vec<&'a str>),
}

impl<'a> Shape<'a> {
    /// The shape of an object. `definition` gives its CustomResourceDefinition or null, and is
    /// called only if the kind is not built in.
    pub fn of(release: Release, object: Value<'a>, definition: impl FnOnce() -> Value<'a>) -> Self {
        if let Some(schema) = Schema::of_object(object) {
            return Self::BuiltIn(schema.in_release(release));
        }
        let (definition, kind) = (definition(), Kind::of(object));
        let mut versions = definition.get("spec").get("versions").items().iter().copied();
        let version = versions.find(|version| version.get("name").text() == kind.version);
        Self::Top(version.unwrap_or_default().get("schema").get("openAPIV3Schema"))
    }

    /// `None` for a field that is known not to exist.
    pub fn field(self, name: &str) -> Option<Self> {
        const UNKNOWN: Shape = Shape::Custom(Value::Null);
        match (self, name) {
            (Self::BuiltIn(schema), _) => schema
                .field(name)
                .map(|it| if it.is_opaque() { UNKNOWN } else { Self::BuiltIn(it) }),
            (Self::Top(_), "metadata") => Some(Self::BuiltIn(Schema::metadata())),
            (Self::Top(_), "apiVersion" | "kind") => Some(UNKNOWN),
            (Self::Top(schema) | Self::Custom(schema), _) => {
                let is_open = schema.find("properties").is_none()
                    || schema.get("x-kubernetes-preserve-unknown-fields").is_true();
                let declared =
                    schema.get("properties").find(name).or(schema.find("additionalProperties"));
                declared.map(Self::Custom).or(is_open.then_some(UNKNOWN))
            }
        }
    }

    /// `None` where a list is known not to belong.
    pub fn item(self) -> Option<Self> {
        match self {
            Self::BuiltIn(schema) => schema.item().map(Self::BuiltIn),
            Self::Top(schema) | Self::Custom(schema) => Some(Self::Custom(schema.get("items"))),
        }
    }

    /// What a field is when left out.
    pub fn default_of(self, name: &str) -> Option<Value<'a>> {
        match self {
            Self::BuiltIn(schema) => schema.default_of(name),
            Self::Top(schema) | Self::Custom(schema) => {
                schema.get("properties").get(name).find("default")
            }
        }
    }

    /// How a patch's `value` is combined with what is here.
    pub fn combine(self, value: Value<'_>) -> Combine<'a> {
        match (self, value) {
            (Self::BuiltIn(schema), Value::List(_) | Value::Map(_)) => match schema.merge() {
                Merge::Atomic => Combine::Replace,
                Merge::Granular | Merge::Set => Combine::Entries,
                Merge::Keyed(fields) => Combine::ByFields(fields.into()),
            },
            (Self::Top(schema) | Self::Custom(schema), Value::List(_)) => {
                match schema.get("x-kubernetes-list-type").text() {
                    "set" => Combine::Entries,
                    "map" => {
                        let keys = schema.get("x-kubernetes-list-map-keys").items();
                        Combine::ByFields(keys.iter().map(|key| key.text()).collect())
                    }
                    _ => Combine::Replace,
                }
            }
            (Self::Top(schema) | Self::Custom(schema), Value::Map(_))
                if schema.get("x-kubernetes-map-type").text() != "atomic" =>
            {
                Combine::Entries
            }
            _ => Combine::Replace,
        }
    }

    /// The first value of the wrong type.
    pub fn type_error(self, node: Node<'a>) -> Option<Invalid<'a>> {
        let schema = match self {
            Self::BuiltIn(schema) => return schema.type_errors(node).into_iter().next(),
            Self::Top(schema) | Self::Custom(schema) => schema,
        };
        match (schema.get("type").text(), node.value()) {
            ("" | "object", Value::Map(_)) => {
                node.entries().find_map(|(key, value)| self.field(key)?.type_error(value))
            }
            ("array", Value::List(_)) => {
                node.items().find_map(|item| self.item()?.type_error(item))
            }
            ("", _) | ("string", Value::Str(_)) | ("boolean", Value::Bool(_)) => None,
            ("integer" | "number", Value::Int(_)) | ("number", Value::Float(_)) => None,
            (wanted, found) => {
                Some(node.invalid(format_args!("expected {wanted}, found {}", found.type_name())))
            }
        }
    }

    /// Why the API server could not decode a patched object. A custom one it would only prune.
    pub fn fault(self, arena: &'a Arena, before: Value<'a>, after: Value<'a>) -> Option<String> {
        let Self::BuiltIn(_) = self else { return None };
        let after = Node::root(arena, after);
        if let Some(error) = self.type_error(after) {
            return Some(error.to_string());
        }
        // A field that came with the request is of a newer API than podgate knows.
        let mut old = foldhash::HashSet::default();
        self.unknown_fields(Node::root(arena, before), &mut |key, _| _ = old.insert(key));
        let mut new = Vec::new();
        self.unknown_fields(after, &mut |key, field| {
            if !old.contains(key) {
                new.push(format!("unknown field \"{}\"", field.path()));
            }
        });
        (!new.is_empty()).then(|| format!("strict decoding error: {}", new.join(", ")))
    }

    fn unknown_fields(self, node: Node<'a>, found: &mut dyn FnMut(&'a str, Node<'a>)) {
        for (key, field) in node.entries() {
            match self.field(key) {
                Some(shape @ Self::BuiltIn(_)) => shape.unknown_fields(field, found),
                Some(_) => {}
                None => found(key, field),
            }
        }
        if let Some(shape) = self.item() {
            node.items().for_each(|item| shape.unknown_fields(item, found));
        }
    }
}
