//! How an evaluation fails.

use std::fmt;

/// A value, or why there is none.
pub type Result<'a, T = crate::Value<'a>> = std::result::Result<T, Error<'a>>;

/// What reading a text gives. The error is in Go's words.
pub(crate) type Parsed<T> = std::result::Result<T, String>;

/// Why an expression has no value. It displays in the API server's words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error<'a> {
    /// A field is absent. `||` and `&&` absorb this so often that its text is not built up front.
    NoSuchKey(&'a str),
    /// Any other error of the language or its libraries.
    Failed(&'a str),
    /// The expression ran out of something. No operator absorbs this.
    Exceeded(Limit),
    /// The [`Authorizer`](crate::Authorizer) or the [`Host`](crate::Host) has no answer yet. No operator absorbs this.
    Unanswered,
}

/// What an evaluation can run out of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// The API server's cost limit for one expression.
    Cost,
    /// Time, counted in steps.
    Steps,
    /// Memory for the values that it builds.
    Memory,
    /// The depth of a value.
    Nesting,
}

impl Limit {
    fn name(self) -> &'static str {
        match self {
            Self::Cost => "actual cost",
            Self::Steps => "step",
            Self::Memory => "memory",
            Self::Nesting => "nesting",
        }
    }
}

impl Error<'_> {
    /// A function was given a value of the wrong type.
    pub const NO_OVERLOAD: Error<'static> = Error::Failed("no such overload");

    /// Whether the error ends the whole expression, rather than acting as a value.
    pub(crate) fn is_fatal(self) -> bool {
        matches!(self, Self::Exceeded(_) | Self::Unanswered)
    }
}

impl fmt::Display for Error<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoSuchKey(key) => write!(f, "no such key: {key}"),
            Self::Failed(message) => f.write_str(message),
            Self::Exceeded(limit) => {
                write!(f, "operation cancelled: {} limit exceeded", limit.name())
            }
            Self::Unanswered => f.write_str("operation cancelled: a look-up gave no answer"),
        }
    }
}

impl std::error::Error for Error<'_> {}
