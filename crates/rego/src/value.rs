//! Values, and the sets of types that the compiler checks.

use std::fmt;

use podgate_document::{Entry, Value as Document};

use crate::error::{OrUndefined, Result, Stop};
use crate::syntax::{Scalar, Shape};

/// A key of an object and its value.
pub(crate) type Pair<'a> = (Value<'a>, Value<'a>);

/// A Rego value. Parts of the input stay where they are, so arrays and objects have two forms.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A whole number that fits 64 bits.
    Int(i64),
    /// Another number of a document.
    Float(f64),
    /// Any other number, as text, which is how OPA keeps and prints it.
    Decimal(&'a str),
    /// A string.
    Str(&'a str),
    /// An array that the program built.
    Array(&'a [Value<'a>]),
    /// An array of a document.
    List(&'a [Document<'a>]),
    /// An object that the program built, sorted by key.
    Object(&'a [(Value<'a>, Value<'a>)]),
    /// An object of a document, in any order.
    Map(&'a [Entry<'a>]),
    /// A set, sorted.
    Set(&'a [Value<'a>]),
}

impl<'a> Value<'a> {
    /// The string, if it is one.
    pub fn as_str(self) -> Option<&'a str> {
        if let Self::Str(text) = self { Some(text) } else { None }
    }

    /// The value of an object's key.
    pub fn field(self, name: &str) -> Option<Self> {
        match self {
            Self::Map(entries) => Document::Map(entries).find(name).map(Self::from),
            Self::Object(pairs) => {
                pairs.iter().find(|it| it.0.as_str() == Some(name)).map(|it| it.1)
            }
            _ => None,
        }
    }

    /// Whether it is a set, or an object such as `name[key] if ...` builds.
    pub fn has_members(self) -> bool {
        matches!(self, Self::Set(_) | Self::Object(_))
    }

    /// Each `x` for which `self[x]` holds, of a value that [`has_members`](Self::has_members).
    pub fn members(self) -> Vec<Self> {
        match self {
            Self::Set(members) => members.into(),
            Self::Object(pairs) => pairs
                .iter()
                .filter(|it| !matches!(it.1, Self::Bool(false)))
                .map(|it| it.0)
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The items of an array, the members of a set or the values of an object, in no set order.
    pub(crate) fn items(self) -> impl Iterator<Item = Self> + Clone {
        (0..self.len()).filter_map(move |index| self.item(index))
    }

    #[inline]
    pub(crate) fn item(self, index: usize) -> Option<Self> {
        match self {
            Self::Array(items) | Self::Set(items) => items.get(index).copied(),
            Self::List(items) => items.get(index).copied().map(Self::from),
            Self::Object(pairs) => pairs.get(index).map(|pair| pair.1),
            Self::Map(entries) => entries.get(index).map(|entry| entry.1.into()),
            _ => None,
        }
    }

    /// The size of a collection; 0 for anything else.
    #[inline]
    pub(crate) fn len(self) -> usize {
        match self {
            Self::Array(items) | Self::Set(items) => items.len(),
            Self::List(items) => items.len(),
            Self::Object(pairs) => pairs.len(),
            Self::Map(entries) => entries.len(),
            _ => 0,
        }
    }

    #[inline]
    pub(crate) fn types(self) -> Types {
        match self {
            Self::Null => Types::NULL,
            Self::Bool(_) => Types::BOOLEAN,
            Self::Int(_) | Self::Float(_) | Self::Decimal(_) => Types::NUMBER,
            Self::Str(_) => Types::STRING,
            Self::Array(_) | Self::List(_) => Types::ARRAY,
            Self::Object(_) | Self::Map(_) => Types::OBJECT,
            Self::Set(_) => Types::SET,
        }
    }

    #[inline]
    pub(crate) fn is(self, types: Types) -> bool {
        self.types().overlaps(types)
    }

    #[inline]
    pub(crate) fn str(self) -> Result<&'a str> {
        self.as_str().or_undefined()
    }

    /// A whole number that is written as one.
    #[inline]
    pub(crate) fn int(self) -> Result<i64> {
        if let Self::Int(int) = self { Ok(int) } else { Err(Stop::Undefined) }
    }
}

impl<'a> From<Document<'a>> for Value<'a> {
    #[inline]
    fn from(document: Document<'a>) -> Self {
        match document {
            Document::Null => Self::Null,
            Document::Bool(value) => Self::Bool(value),
            Document::Int(value) => Self::Int(value),
            Document::Float(value) => {
                Document::number(value).as_int().map_or(Self::Float(value), Self::Int)
            }
            Document::Str(value) => Self::Str(value),
            Document::List(items) => Self::List(items),
            Document::Map(entries) => Self::Map(entries),
        }
    }
}

impl<'a> From<&'a Scalar> for Value<'a> {
    #[inline]
    fn from(scalar: &'a Scalar) -> Self {
        match scalar {
            Scalar::Null => Self::Null,
            Scalar::Bool(value) => Self::Bool(*value),
            Scalar::Int(value) => Self::Int(*value),
            Scalar::Decimal(text) => Self::Decimal(text),
            Scalar::Str(text) => Self::Str(text),
        }
    }
}

impl From<bool> for Value<'_> {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl From<usize> for Value<'_> {
    fn from(count: usize) -> Self {
        Self::Int(count as i64)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Str(text)
    }
}

/// A set of types. Single types are ordered as Rego orders their values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Types(u8);

const TYPE_NAMES: [&str; 7] = ["null", "boolean", "number", "string", "array", "object", "set"];

impl Types {
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(1 << 1);
    pub const NUMBER: Self = Self(1 << 2);
    pub const STRING: Self = Self(1 << 3);
    pub const ARRAY: Self = Self(1 << 4);
    pub const OBJECT: Self = Self(1 << 5);
    pub const SET: Self = Self(1 << 6);
    pub const ARRAY_OR_SET: Self = Self::ARRAY.or(Self::SET);
    pub const COLLECTION: Self = Self::ARRAY_OR_SET.or(Self::OBJECT);
    pub const ANY: Self = Self((1 << 7) - 1);

    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn names(self) -> impl Iterator<Item = &'static str> {
        (0..).zip(TYPE_NAMES).filter(move |(bit, _)| self.0 >> bit & 1 == 1).map(|(_, name)| name)
    }
}

impl From<Shape> for Types {
    fn from(shape: Shape) -> Self {
        match shape {
            Shape::Array => Self::ARRAY,
            Shape::Set => Self::SET,
            Shape::Object => Self::OBJECT,
        }
    }
}

impl fmt::Display for Types {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.names().collect::<Vec<_>>().join(" or ");
        write!(f, "{} {names}", if names.starts_with(['a', 'o']) { "an" } else { "a" })
    }
}
