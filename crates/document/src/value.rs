use std::fmt;

use serde::{Serialize, Serializer};

use crate::bulk::key_finder;
use crate::{Path, Step};

/// A key of a map and its value.
pub type Entry<'a> = (&'a str, Value<'a>);

/// A JSON value. Maps keep their order, but compare without it.
///
/// Reading is total: a missing key is [`Value::Null`], and so is anything below it.
#[derive(Clone, Copy, Debug, Default)]
pub enum Value<'a> {
    /// Null, or a field that is not there.
    #[default]
    Null,
    /// A boolean.
    Bool(bool),
    /// A whole number.
    Int(i64),
    /// Any other number.
    Float(f64),
    /// A string.
    Str(&'a str),
    /// A list.
    List(&'a [Value<'a>]),
    /// A map, whose keys differ.
    Map(&'a [Entry<'a>]),
}

impl<'a> Value<'a> {
    /// A number as it comes out of Go's JSON encoder, where `1.0` is `1`.
    pub fn number(float: f64) -> Self {
        let whole = float.fract() == 0.0 && float.abs() < i64::MAX as f64;
        if whole { Self::Int(float as i64) } else { Self::Float(float) }
    }

    /// The value of a key, or null.
    #[inline]
    pub fn get(self, key: &str) -> Self {
        self.find(key).unwrap_or_default()
    }

    /// Like [`get`](Self::get), but tells a missing key from one set to null.
    #[inline]
    pub fn find(self, key: &str) -> Option<Self> {
        self.entries().iter().find(|(name, _)| *name == key).map(|&(_, value)| value)
    }

    /// The value at a path, or null.
    pub fn at(self, path: Path<'_>) -> Self {
        match path.split_last() {
            None => self,
            Some((parent, Step::Key(key))) => self.at(parent).get(key),
            Some((parent, Step::Index(index))) => {
                self.at(parent).items().get(index).copied().unwrap_or_default()
            }
        }
    }

    /// Whether it is null or missing.
    #[inline]
    pub fn is_null(self) -> bool {
        matches!(self, Self::Null)
    }

    /// Whether it is the boolean `true`.
    #[inline]
    pub fn is_true(self) -> bool {
        matches!(self, Self::Bool(true))
    }

    /// The boolean, if it is one.
    #[inline]
    pub fn as_bool(self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(value) } else { None }
    }

    /// The whole number, if it is one.
    #[inline]
    pub fn as_int(self) -> Option<i64> {
        if let Self::Int(value) = self { Some(value) } else { None }
    }

    /// The string, if it is one.
    #[inline]
    pub fn as_str(self) -> Option<&'a str> {
        if let Self::Str(value) = self { Some(value) } else { None }
    }

    /// The string, or the empty one: how Go reads an unset string field.
    #[inline]
    pub fn text(self) -> &'a str {
        self.as_str().unwrap_or_default()
    }

    /// The items of a list; none for anything else.
    #[inline]
    pub fn items(self) -> &'a [Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The entries of a map; none for anything else.
    #[inline]
    pub fn entries(self) -> &'a [Entry<'a>] {
        if let Self::Map(entries) = self { entries } else { &[] }
    }

    /// The type, as a message names it: "a string".
    pub fn type_name(self) -> &'static str {
        match self {
            Self::Null => "null",
            Self::Bool(_) => "a boolean",
            Self::Int(_) => "an integer",
            Self::Float(_) => "a number",
            Self::Str(_) => "a string",
            Self::List(_) => "a list",
            Self::Map(_) => "a map",
        }
    }

    /// Whether both are one and the same list or map in memory, and so equal at no cost.
    #[inline]
    pub fn is_shared_with(self, other: Value<'_>) -> bool {
        match (self, other) {
            (Self::List(a), Value::List(b)) => std::ptr::eq(a, b),
            (Self::Map(a), Value::Map(b)) => std::ptr::eq(a, b),
            _ => false,
        }
    }
}

impl PartialEq for Value<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Null, Self::Null) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Str(a), Self::Str(b)) => a == b,
            (a, b) if a.is_shared_with(b) => true,
            (Self::List(a), Self::List(b)) => a == b,
            (Self::Map(a), Self::Map(b)) if a.len() == b.len() => {
                let find = key_finder(*other);
                a.iter().all(|&(key, value)| find(key) == Some(value))
            }
            _ => false,
        }
    }
}

impl From<bool> for Value<'_> {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<i64> for Value<'_> {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(value: &'a str) -> Self {
        Self::Str(value)
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(value),
            Self::Int(value) => serializer.serialize_i64(value),
            Self::Float(value) => serializer.serialize_f64(value),
            Self::Str(value) => serializer.serialize_str(value),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(entries) => serializer.collect_map(entries.iter().copied()),
        }
    }
}

/// Compact JSON.
impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&serde_json::to_string(self).map_err(|_| fmt::Error)?)
    }
}
