//! Values that a compiled policy owns.

use podgate_document::{Arena, Value};

/// A value outside any arena. Unlike a `Stored` one, it opens without being parsed.
#[derive(Clone, Debug)]
pub struct Constant(Tree);

#[derive(Clone, Debug)]
enum Tree {
    Scalar(Value<'static>),
    Str(Box<str>),
    List(Box<[Constant]>),
    Map(Box<[(Box<str>, Constant)]>),
}

impl Constant {
    /// Copies `value` out of its arena.
    pub fn new(value: Value<'_>) -> Self {
        Self(match value {
            Value::Null => Tree::Scalar(Value::Null),
            Value::Bool(value) => Tree::Scalar(value.into()),
            Value::Int(value) => Tree::Scalar(value.into()),
            Value::Float(value) => Tree::Scalar(Value::number(value)),
            Value::Str(text) => Tree::Str(text.into()),
            Value::List(items) => Tree::List(items.iter().copied().map(Self::new).collect()),
            Value::Map(entries) => Tree::Map(
                entries.iter().map(|&(key, item)| (key.into(), Self::new(item))).collect(),
            ),
        })
    }

    /// Copies the value into `arena`.
    pub fn open<'a>(&self, arena: &'a Arena) -> Value<'a> {
        match &self.0 {
            Tree::Scalar(value) => *value,
            Tree::Str(text) => arena.str(text).into(),
            Tree::List(items) => arena.list(items.iter().map(|item| item.open(arena))),
            Tree::Map(entries) => {
                arena.map(entries.iter().map(|(key, item)| (arena.str(key), item.open(arena))))
            }
        }
    }
}
