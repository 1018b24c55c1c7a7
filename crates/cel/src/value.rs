//! Run-time values. They borrow from the request's documents, the program and the evaluation's arena.

use std::cmp::Ordering;
use std::net::IpAddr;

use podgate_document::Value as Document;
use podgate_kubernetes::Quantity;

use crate::error::{Error, Result};
use crate::library::authorizer::{self, Check, Decision};
use crate::library::named_formats::{self, Format};
use crate::library::net::{self, Cidr};
use crate::library::quantity;
use crate::library::semver::{self, Semver};
use crate::library::time::Timestamp;
use crate::library::url::{self, Url};
use crate::types::Type;

/// The result of an expression.
#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    /// `null`.
    Null,
    /// `bool`.
    Bool(bool),
    /// `int`.
    Int(i64),
    /// `uint`.
    Uint(u64),
    /// `double`.
    Double(f64),
    /// `string`.
    Str(&'a str),
    /// `bytes`.
    Bytes(&'a [u8]),
    /// `duration`, in nanoseconds.
    Duration(i64),
    /// `timestamp`.
    Timestamp(Timestamp),
    /// A list.
    List(List<'a>),
    /// A map.
    Map(Map<'a>),
    /// What a mutation builds.
    Object(&'a Object<'a>),
    /// An optional value.
    Optional(Option<&'a Value<'a>>),
    /// A type, by its name.
    Type(&'a str),
    /// What `url()` gives.
    Url(&'a Url<'a>),
    /// What `ip()` gives.
    Ip(IpAddr),
    /// What `cidr()` gives.
    Cidr(Cidr),
    /// What `quantity()` gives.
    Quantity(&'a Quantity),
    /// What `semver()` gives.
    Semver(&'a Semver<'a>),
    /// What the `format` library gives.
    Format(&'static Format),
    /// `authorizer`, or a question begun on it.
    Check(&'a Check<'a>),
    /// The authorizer's answer.
    Decision(&'a Decision<'a>),
    /// A value of a caller's own type.
    Opaque(&'a Opaque<'a>),
}

/// What [`Runtime::opaque`](crate::Runtime::opaque) makes. Two are equal if their parts are.
#[derive(Debug)]
pub struct Opaque<'a> {
    pub(crate) of: Type<'static>,
    pub(crate) parts: &'a [Value<'a>],
}

/// A list's items.
#[derive(Clone, Copy, Debug)]
pub enum List<'a> {
    /// From an input.
    Document(&'a [Document<'a>]),
    /// Made by an expression.
    Built(&'a [Value<'a>]),
}

/// A map's entries.
#[derive(Clone, Copy, Debug)]
pub enum Map<'a> {
    /// From an input.
    Document(&'a [(&'a str, Document<'a>)]),
    /// Made by an expression, and sorted by key.
    Built(&'a [(Value<'a>, Value<'a>)]),
}

/// What `Object{...}` and `JSONPatch{...}` make.
#[derive(Debug)]
pub struct Object<'a> {
    /// Such as `Object.spec`.
    pub type_name: &'a str,
    /// The fields that were set.
    pub fields: &'a [(&'a str, Value<'a>)],
}

impl<'a> From<Document<'a>> for Value<'a> {
    fn from(document: Document<'a>) -> Self {
        match document {
            Document::Null => Self::Null,
            Document::Bool(value) => Self::Bool(value),
            Document::Int(value) => Self::Int(value),
            Document::Float(value) => Self::Double(value),
            Document::Str(value) => Self::Str(value),
            Document::List(items) => Self::List(List::Document(items)),
            Document::Map(entries) => Self::Map(Map::Document(entries)),
        }
    }
}

impl<'a> Value<'a> {
    pub(crate) const NONE: Value<'static> = Value::Optional(None);

    /// The name of the value's CEL type.
    pub fn type_name(self) -> &'a str {
        self.shallow_type().name()
    }

    /// The value's type, with `dyn` for whatever it contains.
    pub(crate) fn shallow_type(self) -> Type<'a> {
        match self {
            Self::Null => Type::Null,
            Self::Bool(_) => Type::Bool,
            Self::Int(_) => Type::Int,
            Self::Uint(_) => Type::Uint,
            Self::Double(_) => Type::Double,
            Self::Str(_) => Type::Str,
            Self::Bytes(_) => Type::Bytes,
            Self::Duration(_) => Type::Duration,
            Self::Timestamp(_) => Type::Timestamp,
            Self::List(_) => Type::List(&Type::Dyn),
            Self::Map(_) => Type::Map(&Type::Dyn, &Type::Dyn),
            Self::Object(object) => Type::Open(object.type_name),
            Self::Optional(_) => Type::Optional(&Type::Dyn),
            Self::Type(_) => Type::Meta(&Type::Dyn),
            Self::Url(_) => url::URL,
            Self::Ip(_) => net::IP,
            Self::Cidr(_) => net::CIDR,
            Self::Quantity(_) => quantity::QUANTITY,
            Self::Semver(_) => semver::SEMVER,
            Self::Format(_) => named_formats::FORMAT,
            Self::Check(check) => check.stage,
            Self::Decision(_) => authorizer::DECISION,
            Self::Opaque(opaque) => opaque.of,
        }
    }

    /// Whether an overload that wants `expected` takes this value. As in cel-go, a list is judged by
    /// its first item.
    pub(crate) fn fits(self, expected: Type<'_>) -> bool {
        match (self, expected) {
            (_, Type::Dyn | Type::Var(_))
            | (Self::Str(_), Type::Str)
            | (Self::Map(_), Type::Map(..) | Type::Struct(..))
            | (Self::Optional(_), Type::Optional(_)) => true,
            (Self::List(list), Type::List(item)) => {
                list.get(0).is_none_or(|first| first.fits(*item))
            }
            _ => self.shallow_type() == expected,
        }
    }

    /// The size that the API server's cost model uses, though in bytes for a string.
    pub(crate) fn weight(self) -> usize {
        match self {
            Self::Str(text) => text.len(),
            Self::Bytes(bytes) => bytes.len(),
            Self::List(list) => list.len(),
            Self::Map(map) => map.len(),
            _ => 1,
        }
    }

    /// How much an operation may have to read. The cost model takes a URL or a version for one unit,
    /// however long its text.
    pub(crate) fn extent(self) -> usize {
        match self {
            Self::Url(url) => url.extent(),
            Self::Semver(version) => version.extent(),
            other => other.weight(),
        }
    }

    pub(crate) fn is_ordered(self) -> bool {
        self.is_key() || matches!(self, Self::Bytes(_) | Self::Duration(_) | Self::Timestamp(_))
    }

    pub(crate) fn is_key(self) -> bool {
        matches!(
            self,
            Self::Bool(_) | Self::Int(_) | Self::Uint(_) | Self::Double(_) | Self::Str(_)
        )
    }

    /// The order of two values of one type, or of any two numbers.
    pub fn compare(self, other: Self) -> Result<'a, Ordering> {
        let doubles =
            |a: f64, b: f64| a.partial_cmp(&b).ok_or(Error::Failed("NaN values cannot be ordered"));
        Ok(match (self, other) {
            (Self::Int(a), Self::Int(b)) | (Self::Duration(a), Self::Duration(b)) => a.cmp(&b),
            (Self::Str(a), Self::Str(b)) => a.cmp(b),
            (Self::Uint(a), Self::Uint(b)) => a.cmp(&b),
            (Self::Int(a), Self::Uint(b)) => i128::from(a).cmp(&b.into()),
            (Self::Double(a), Self::Double(b)) => doubles(a, b)?,
            (Self::Int(a), Self::Double(b)) => doubles(a as f64, b)?,
            (Self::Uint(a), Self::Double(b)) => doubles(a as f64, b)?,
            (Self::Uint(_), Self::Int(_)) | (Self::Double(_), Self::Int(_) | Self::Uint(_)) => {
                other.compare(self)?.reverse()
            }
            (Self::Bool(a), Self::Bool(b)) => a.cmp(&b),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            (Self::Timestamp(a), Self::Timestamp(b)) => a.nanoseconds().cmp(&b.nanoseconds()),
            _ => return Err(Error::NO_OVERLOAD),
        })
    }

    /// The total order that the keys of a built map are kept in.
    pub(crate) fn key_order(self, other: Self) -> Ordering {
        // Whole numbers compare exactly, whatever their type, so that the order is transitive.
        let place = |value| match value {
            Self::Bool(value) => (0, i128::from(value), 0, ""),
            Self::Int(value) => (1, value.into(), 0, ""),
            Self::Uint(value) => (1, value.into(), 0, ""),
            Self::Double(value) if value.fract() == 0.0 && value.abs() < 1e30 => {
                (1, value as i128, 0, "")
            }
            Self::Double(value) => (1, value.floor() as i128, value.to_bits(), ""),
            Self::Str(text) => (2, 0, 0, text),
            _ => (3, 0, 0, ""),
        };
        place(self).cmp(&place(other))
    }
}

/// Typed access to an argument.
macro_rules! accessors {
    ($($visibility:vis fn $name:ident: $variant:ident => $type:ty,)*) => {
        impl<'a> Value<'a> {
            $(
            #[doc = concat!("The inside of a [`Value::", stringify!($variant), "`]. Any other value is an error.")]
            $visibility fn $name(self) -> Result<'a, $type> {
                match self {
                    Self::$variant(value) => Ok(value),
                    _ => Err(Error::NO_OVERLOAD),
                }
            })*
        }
    };
}

accessors! {
    pub fn bool: Bool => bool,
    pub fn int: Int => i64,
    pub fn str: Str => &'a str,
    pub fn uint: Uint => u64,
    pub fn double: Double => f64,
    pub fn bytes: Bytes => &'a [u8],
    pub fn map: Map => Map<'a>,
    pub fn duration: Duration => i64,
    pub fn timestamp: Timestamp => Timestamp,
    pub fn list: List => List<'a>,
    pub fn optional: Optional => Option<&'a Value<'a>>,
    pub(crate) fn url: Url => &'a Url<'a>,
    pub(crate) fn ip: Ip => IpAddr,
    pub(crate) fn cidr: Cidr => Cidr,
    pub fn quantity: Quantity => &'a Quantity,
    pub(crate) fn semver: Semver => &'a Semver<'a>,
    pub(crate) fn format: Format => &'static Format,
    pub(crate) fn check: Check => &'a Check<'a>,
    pub(crate) fn decision: Decision => &'a Decision<'a>,
}

impl<'a> Value<'a> {
    /// The parts of a [`Value::Opaque`]. Any other value is an error.
    pub fn opaque(self) -> Result<'a, &'a [Value<'a>]> {
        if let Self::Opaque(opaque) = self { Ok(opaque.parts) } else { Err(Error::NO_OVERLOAD) }
    }
}

impl<'a> List<'a> {
    /// How many items it has.
    pub fn len(self) -> usize {
        match self {
            Self::Document(items) => items.len(),
            Self::Built(items) => items.len(),
        }
    }

    /// Whether it has none.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The item at `index`.
    pub fn get(self, index: usize) -> Option<Value<'a>> {
        (index < self.len()).then(|| self.at(index))
    }

    /// The items, in order.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Value<'a>> + ExactSizeIterator + Clone {
        (0..self.len()).map(move |index| self.at(index))
    }

    fn at(self, index: usize) -> Value<'a> {
        match self {
            Self::Document(items) => items[index].into(),
            Self::Built(items) => items[index],
        }
    }
}

impl<'a> Map<'a> {
    /// How many entries it has.
    pub fn len(self) -> usize {
        match self {
            Self::Document(entries) => entries.len(),
            Self::Built(entries) => entries.len(),
        }
    }

    /// Whether it has none.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The keys, with their values.
    pub fn iter(self) -> impl ExactSizeIterator<Item = (Value<'a>, Value<'a>)> {
        (0..self.len()).map(move |index| match self {
            Self::Document(entries) => (Value::Str(entries[index].0), entries[index].1.into()),
            Self::Built(entries) => entries[index],
        })
    }
}

impl<'a> Object<'a> {
    /// A field's value, if it was set.
    pub fn get(&self, field: &str) -> Option<Value<'a>> {
        self.fields.iter().rev().find(|(name, _)| *name == field).map(|(_, value)| *value)
    }
}
