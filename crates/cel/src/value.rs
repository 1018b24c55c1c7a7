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
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    Str(&'a str),
    Bytes(&'a [u8]),
    /// In nanoseconds.
    Duration(i64),
    Timestamp(Timestamp),
    List(List<'a>),
    Map(Map<'a>),
    Object(&'a Object<'a>),
    Optional(Option<&'a Value<'a>>),
    Type(&'a str),
    Url(&'a Url<'a>),
    Ip(IpAddr),
    Cidr(Cidr),
    Quantity(&'a Quantity),
    Semver(&'a Semver<'a>),
    Format(&'static Format),
    Check(&'a Check<'a>),
    Decision(&'a Decision<'a>),
}

#[derive(Clone, Copy, Debug)]
pub enum List<'a> {
    Document(&'a [Document<'a>]),
    Built(&'a [Value<'a>]),
}

#[derive(Clone, Copy, Debug)]
pub enum Map<'a> {
    Document(&'a [(&'a str, Document<'a>)]),
    /// Sorted by key.
    Built(&'a [(Value<'a>, Value<'a>)]),
}

/// What `Object{...}` and `JSONPatch{...}` make.
#[derive(Debug)]
pub struct Object<'a> {
    pub type_name: &'a str,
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
        }
    }

    /// Whether an overload that wants `expected` takes this value. As in cel-go, a list is judged by
    /// its first item.
    pub(crate) fn fits(self, expected: Type<'_>) -> bool {
        match (self, expected) {
            (_, Type::Dyn | Type::Var(_))
            | (Self::Str(_), Type::Str)
            | (Self::Map(_), Type::Map(..))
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
    pub(crate) fn compare(self, other: Self) -> Result<'a, Ordering> {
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
    ($($name:ident: $variant:ident => $type:ty,)*) => {
        impl<'a> Value<'a> {
            $(pub(crate) fn $name(self) -> Result<'a, $type> {
                match self {
                    Self::$variant(value) => Ok(value),
                    _ => Err(Error::NO_OVERLOAD),
                }
            })*
        }
    };
}

accessors! {
    bool: Bool => bool,
    int: Int => i64,
    str: Str => &'a str,
    duration: Duration => i64,
    timestamp: Timestamp => Timestamp,
    list: List => List<'a>,
    optional: Optional => Option<&'a Value<'a>>,
    url: Url => &'a Url<'a>,
    ip: Ip => IpAddr,
    cidr: Cidr => Cidr,
    quantity: Quantity => &'a Quantity,
    semver: Semver => &'a Semver<'a>,
    format: Format => &'static Format,
    check: Check => &'a Check<'a>,
    decision: Decision => &'a Decision<'a>,
}

impl<'a> List<'a> {
    pub fn len(self) -> usize {
        match self {
            Self::Document(items) => items.len(),
            Self::Built(items) => items.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn get(self, index: usize) -> Option<Value<'a>> {
        (index < self.len()).then(|| self.at(index))
    }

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
    pub fn len(self) -> usize {
        match self {
            Self::Document(entries) => entries.len(),
            Self::Built(entries) => entries.len(),
        }
    }

    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    pub fn iter(self) -> impl ExactSizeIterator<Item = (Value<'a>, Value<'a>)> {
        (0..self.len()).map(move |index| match self {
            Self::Document(entries) => (Value::Str(entries[index].0), entries[index].1.into()),
            Self::Built(entries) => entries[index],
        })
    }
}

impl<'a> Object<'a> {
    pub fn get(&self, field: &str) -> Option<Value<'a>> {
        self.fields.iter().rev().find(|(name, _)| *name == field).map(|(_, value)| *value)
    }
}
