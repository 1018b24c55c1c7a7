//! The fields that the API server's decoder would refuse.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use podgate_document::{Invalid, Node, Path, Step, Value};

use super::resources::quantity;
use super::schema::{Schema, Type};

/// How many errors [`type_errors`] reports at most.
pub const MAX_TYPE_ERRORS: usize = 20;

/// The fields whose values a message never repeats.
const SECRET: [&str; 6] = ["env", "args", "command", "httpHeaders", "data", "stringData"];

/// The known fields of a pod or pod template whose values have the wrong type.
///
/// Null is always right, and so is a quantity that is yet to be filled in, such as `${MEMORY}`.
pub fn type_errors<'a>(pod: Node<'a>) -> Vec<Invalid<'a>> {
    Schema::pod_template().type_errors(pod)
}

impl Schema {
    /// The same for any place in a built-in kind.
    pub fn type_errors<'a>(self, node: Node<'a>) -> Vec<Invalid<'a>> {
        let mut search = Search { root: node, errors: Vec::new() };
        search.visit(self.of, node.value(), None);
        search.errors
    }
}

struct Search<'a> {
    root: Node<'a>,
    errors: Vec<Invalid<'a>>,
}

/// The way down, kept on the stack: it becomes a [`Path`] only for an error.
pub(super) struct Trail<'t, 'a>(pub Option<&'t Self>, pub Step<'a>);

impl<'a> Trail<'_, 'a> {
    pub fn path(trail: Option<&Self>, root: Node<'a>) -> Path<'a> {
        trail.map_or(root.path(), |trail| Self::path(trail.0, root).join(root.arena(), trail.1))
    }
}

impl<'a> Search<'a> {
    /// Most values are strings, which need no call.
    #[inline(always)]
    fn visit(&mut self, of: &Type, value: Value<'a>, trail: Option<&Trail<'_, 'a>>) {
        if !matches!((of, value), (Type::Str, Value::Str(_))) {
            self.look_into(of, value, trail);
        }
    }

    fn look_into(&mut self, of: &Type, value: Value<'a>, trail: Option<&Trail<'_, 'a>>) {
        match (of, value) {
            (Type::Object(fields, _), Value::Map(entries)) => {
                for &(key, value) in entries {
                    if let Some(field) = fields.field(key) {
                        self.visit(&field.of, value, Some(&Trail(trail, key.into())));
                    }
                }
            }
            (Type::Map(of, _), Value::Map(entries)) => {
                for &(key, value) in entries {
                    self.visit(of, value, Some(&Trail(trail, key.into())));
                }
            }
            (Type::List(of, _), Value::List(items)) => {
                for (index, &item) in items.iter().enumerate() {
                    self.visit(of, item, Some(&Trail(trail, index.into())));
                }
            }
            _ if accepts(of, value) => {}
            _ => self.refuse(of, value, trail),
        }
    }

    #[cold]
    fn refuse(&mut self, of: &Type, value: Value<'a>, trail: Option<&Trail<'_, 'a>>) {
        if self.errors.len() < MAX_TYPE_ERRORS {
            let path = Trail::path(trail, self.root);
            let is_secret = path.steps().iter().any(|step| SECRET.map(Step::Key).contains(step));
            self.errors.push(Invalid { path, message: message(of, value, is_secret) });
        }
    }
}

pub(super) fn accepts(of: &Type, value: Value<'_>) -> bool {
    match (of, value) {
        (_, Value::Null)
        | (Type::Any, _)
        | (Type::Str | Type::IntOrString, Value::Str(_))
        | (Type::List(..), Value::List(_))
        | (Type::Map(..) | Type::Object(..), Value::Map(_))
        | (Type::Bool, Value::Bool(_))
        | (Type::Int64, Value::Int(_)) => true,
        (Type::Int32 | Type::IntOrString, Value::Int(number)) => i32::try_from(number).is_ok(),
        (Type::Quantity | Type::Amount, _) => {
            quantity(value).is_some() || is_placeholder(value.text())
        }
        (Type::Time, Value::Str(text)) => time(text).is_some(),
        (Type::Bytes, Value::Str(text)) => BASE64_STANDARD.decode(text).is_ok(),
        _ => false,
    }
}

fn is_placeholder(text: &str) -> bool {
    ["${", "$(", "{{"].iter().any(|opening| text.contains(opening))
}

/// An RFC 3339 time. jiff alone would take the rest of ISO 8601 too.
pub(super) fn time(text: &str) -> Option<Timestamp> {
    let has_seconds = text.get(10..11) == Some("T") && text.get(16..17) == Some(":");
    text.parse().ok().filter(|_| has_seconds)
}

fn message(of: &Type, value: Value<'_>, is_secret: bool) -> String {
    let expected = match (of, value) {
        (Type::Int32 | Type::IntOrString, Value::Int(_)) => "an integer that fits 32 bits",
        (Type::Int64, Value::Float(number)) if number.fract() == 0.0 => {
            "an integer that fits 64 bits"
        }
        (Type::Int32 | Type::Int64, _) => "an integer",
        (Type::Bool, _) => "a boolean",
        (Type::IntOrString, _) => "an integer or a string",
        (Type::Str, _) => "a string",
        (Type::Bytes, _) => "a base64 string",
        (Type::Time, _) => "a time such as 2006-01-02T15:04:05Z",
        (Type::Quantity | Type::Amount, _) => "a quantity such as 250m, 2 or 512Mi",
        (Type::List(..), _) => "a list",
        (Type::Map(..) | Type::Object(..) | Type::Any, _) => "a map",
    };
    let found = match value {
        _ if is_secret => value.type_name().to_owned(),
        Value::Str(text) if text.len() <= 40 => format!("the string {value}"),
        Value::Int(_) | Value::Float(_) => format!("the number {value}"),
        Value::Bool(_) => format!("the boolean {value}"),
        _ => value.type_name().to_owned(),
    };
    let advice = match (of, value) {
        (Type::Str, Value::Bool(_) | Value::Int(_) | Value::Float(_)) => "; put it in quotes",
        (Type::Bool, Value::Str("true" | "false" | "True" | "False")) => "; remove the quotes",
        (Type::Int32 | Type::Int64, Value::Str(text)) if text.parse::<i64>().is_ok() => {
            "; remove the quotes"
        }
        (Type::List(Type::Object(..), _), Value::Map(_)) => "; start each item with `- `",
        _ => "",
    };
    format!("expected {expected}, found {found}{advice}")
}
