//! Compiled expressions: names are resolved, overloads narrowed and constant patterns built.

use crate::library::Overload;
use crate::library::regex::{Pattern, Search};
use crate::value::Value;

/// One compiled expression.
#[derive(Debug)]
pub struct Program {
    pub(crate) source: Box<str>,
    pub(crate) root: Node,
    /// Bit `n` is set if the expression, or a variable that it uses, reads the input numbered `n`.
    pub(crate) reads: u8,
    pub(crate) calls: Vec<Call>,
}

/// A call of a function from a caller's [`Library`](crate::Library).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The function's name.
    pub name: &'static str,
    /// Each argument that is a constant string. A receiver is the first.
    pub constants: Vec<Option<Box<str>>>,
}

impl Program {
    /// The expression as it was written.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// Its calls of added functions, without those that the variables make.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.calls.iter()
    }

    /// Whether it, or a variable that it uses, reads `request`.
    pub fn reads_request(&self) -> bool {
        self.reads & Input::Request.bit() != 0
    }

    /// Whether it, or a variable that it uses, reads `namespaceObject`.
    pub fn reads_namespace(&self) -> bool {
        self.reads & Input::Namespace.bit() != 0
    }
}

/// A policy's `variables`, which its programs refer to by position.
#[derive(Debug, Default)]
pub struct Variables(pub(crate) Vec<(Box<str>, Program)>);

impl Variables {
    /// Their calls of added functions.
    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.0.iter().flat_map(|(_, program)| program.calls())
    }
}

#[derive(Debug)]
pub(crate) enum Node {
    Scalar(Scalar),
    Str(Box<str>),
    Bytes(Box<[u8]>),
    Type(Box<str>),
    Input(Input),
    /// A variable whose value the host gives.
    Global(&'static str),
    Variable(usize),
    /// A loop variable, counted outwards from the innermost.
    Local(usize),
    Select(Box<Node>, Box<str>, Absent),
    Has(Box<Node>, Box<str>),
    Index(Box<[Node; 2]>, Absent),
    /// `&&` when the decisive value is false, `||` when it is true.
    Junction {
        decisive: bool,
        terms: Vec<Node>,
    },
    Not(Box<Node>),
    /// `==` when `wanted`, otherwise `!=`.
    Equal {
        wanted: bool,
        operands: Box<[Node; 2]>,
    },
    Conditional(Box<[Node; 3]>),
    /// `or` and `orValue`, which look at their argument only when they need it.
    Or {
        unwrap: bool,
        operands: Box<[Node; 2]>,
    },
    /// A call, with the overloads that the static types leave open. A receiver is the first argument.
    Call(Box<[&'static Overload]>, Box<[Node]>),
    /// A search with a constant pattern, on a text and perhaps a limit.
    Search(Search, Box<Pattern>, Box<[Node]>),
    List(Box<[Element]>),
    Map(Box<[(Node, Element)]>),
    Object(Box<str>, Box<[(Box<str>, Element)]>),
    Loop(Box<Loop>),
    /// `cel.bind`: a value, and the body that has it as a local.
    Bind(Box<[Node; 2]>),
    /// `optMap` when it wraps the result, otherwise `optFlatMap`.
    OptionalMap {
        wrap: bool,
        operands: Box<[Node; 2]>,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Scalar {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Input {
    Object,
    OldObject,
    Request,
    Params,
    Namespace,
    Authorizer,
    RequestResource,
}

impl Input {
    pub fn bit(self) -> u8 {
        1 << self as u8
    }
}

/// What a missing field or index gives: `a.b` is an error, `a.?b` is `optional.none()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Absent {
    Error,
    None,
}

/// An item of a literal. An optional one, `?x`, is left out when it has no value.
#[derive(Debug)]
pub(crate) struct Element {
    pub value: Node,
    pub optional: bool,
}

/// A comprehension macro.
#[derive(Debug)]
pub(crate) struct Loop {
    pub fold: Fold,
    pub range: Node,
    /// Whether both the index or key and the value are bound.
    pub two_variables: bool,
    pub filter: Option<Node>,
    pub body: Node,
}

/// What a loop makes of the values of its body.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fold {
    All,
    Exists,
    ExistsOne,
    List,
    Map,
    MapEntries,
    SortBy,
}

impl Node {
    /// The value of a literal scalar.
    pub fn constant(&self) -> Option<Value<'_>> {
        match self {
            Self::Scalar(scalar) => Some((*scalar).into()),
            Self::Str(text) => Some(Value::Str(text)),
            Self::Bytes(bytes) => Some(Value::Bytes(bytes)),
            _ => None,
        }
    }

    /// Whether the API server builds this value when it compiles, so that it costs nothing.
    pub fn is_literal(&self) -> bool {
        match self {
            Self::List(items) => items.iter().all(|item| item.value.is_literal()),
            Self::Map(entries) => {
                entries.iter().all(|(key, item)| key.is_literal() && item.value.is_literal())
            }
            _ => self.constant().is_some(),
        }
    }
}

impl From<Scalar> for Value<'_> {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Null => Self::Null,
            Scalar::Bool(value) => Self::Bool(value),
            Scalar::Int(value) => Self::Int(value),
            Scalar::Uint(value) => Self::Uint(value),
            Scalar::Double(value) => Self::Double(value),
        }
    }
}
