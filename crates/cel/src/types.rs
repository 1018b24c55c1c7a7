//! Static types.

use std::fmt;

/// The type of an expression. Nested types live in the compiler's arena, or are static.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type<'t> {
    /// Any type, known only when the expression runs.
    Dyn,
    /// `null`.
    Null,
    /// `bool`.
    Bool,
    /// `int`.
    Int,
    /// `uint`.
    Uint,
    /// `double`.
    Double,
    /// `string`.
    Str,
    /// `bytes`.
    Bytes,
    /// `duration`.
    Duration,
    /// `timestamp`.
    Timestamp,
    /// A list of such items.
    List(&'t Type<'t>),
    /// A map of such keys and values.
    Map(&'t Type<'t>, &'t Type<'t>),
    /// An optional value of this type.
    Optional(&'t Type<'t>),
    /// The type of a type, such as that of `int`.
    Meta(&'t Type<'t>),
    /// A library's type, which only its functions look into.
    Opaque(&'static str),
    /// An object with known fields.
    Struct(&'static str, &'static [(&'static str, Type<'static>)]),
    /// `Object`, `Object.spec` and so on, which take any field.
    Open(&'t str),
    /// A type parameter in a signature, numbered 0 or 1, or an unknown while checking.
    Var(usize),
}

impl<'t> Type<'t> {
    /// The name that `type()` gives, which has no parameters.
    pub fn name(self) -> &'t str {
        match self {
            Self::Dyn | Self::Var(_) => "dyn",
            Self::Null => "null_type",
            Self::Bool => "bool",
            Self::Int => "int",
            Self::Uint => "uint",
            Self::Double => "double",
            Self::Str => "string",
            Self::Bytes => "bytes",
            Self::Duration => "google.protobuf.Duration",
            Self::Timestamp => "google.protobuf.Timestamp",
            Self::List(_) => "list",
            Self::Map(..) => "map",
            Self::Optional(_) => "optional_type",
            Self::Meta(_) => "type",
            Self::Opaque(name) | Self::Struct(name, _) => name,
            Self::Open(name) => name,
        }
    }

    pub(crate) fn is_unknown(self) -> bool {
        matches!(self, Self::Dyn | Self::Var(_))
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Duration => f.write_str("duration"),
            Self::Timestamp => f.write_str("timestamp"),
            Self::List(inner) | Self::Optional(inner) | Self::Meta(inner) => {
                write!(f, "{}({inner})", self.name())
            }
            Self::Map(key, value) => write!(f, "map({key}, {value})"),
            _ => f.write_str(self.name()),
        }
    }
}
