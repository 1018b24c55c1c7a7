//! JMESPath as Kyverno has it: its functions, and its rule that a missing key is an error.
//!
//! The `jmespath` crate parses an expression. Its interpreter is not used, because it copies each
//! input into a tree of its own, reads a missing key as null, and cannot count its steps.
//!
//! ```
//! use podgate_document::{Arena, Value, read_json};
//! use podgate_jmespath::{Environment, Expression, Result};
//!
//! struct Unlimited<'a>(&'a Arena);
//!
//! impl<'a> Environment<'a> for Unlimited<'a> {
//!     fn arena(&self) -> &'a Arena { self.0 }
//!     fn spend(&self, _: usize) -> Result<'a, ()> { Ok(()) }
//!     fn now(&self) -> jiff::Timestamp { jiff::Timestamp::now() }
//! }
//!
//! let arena = Arena::new();
//! let limits = read_json(&arena, r#"[{"memory": "1Gi"}, {"memory": "512Mi"}]"#).unwrap();
//! let total = Expression::parse("sum([].memory)").unwrap().search(&Unlimited(&arena), limits);
//! assert_eq!(total, Ok(Value::Str("1536Mi")));
//! ```
#![deny(missing_docs)]

mod compile;
mod constant;
mod eval;
pub mod functions;
pub mod go;
pub mod wildcard;

use std::fmt;

use podgate_document::{Arena, Value};

pub use compile::hole;
pub use constant::Constant;
pub use eval::weigh;

use crate::compile::Node;
use crate::eval::Search;

/// A value, or why there is none.
pub type Result<'a, T = Value<'a>> = std::result::Result<T, Error<'a>>;

/// Why a search has no result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Error<'a> {
    /// A plain path names a key that its map lacks. Most operators read this as null.
    UnknownKey(&'a str),
    /// A function refused its arguments.
    Failed(&'a str),
    /// A variable could not be loaded. No operator hides this.
    Variable(&'a str),
    /// The environment stopped the search, and knows why.
    Interrupted,
}

/// What a search needs from its caller.
pub trait Environment<'a> {
    /// Where results are built.
    fn arena(&self) -> &'a Arena;

    /// Counts steps of work, and may stop the search.
    fn spend(&self, steps: usize) -> Result<'a, ()>;

    /// The time that the `time_` functions take for the present.
    fn now(&self) -> jiff::Timestamp;
}

/// A root map whose entries are loaded when they are read.
pub trait Variables<'a> {
    /// The value that `path` starts with, and the rest of the path.
    fn resolve<'p>(&self, path: &'p [Box<str>]) -> Result<'a, (Value<'a>, &'p [Box<str>])>;
}

/// A compiled expression.
#[derive(Debug)]
pub struct Expression(Node);

impl Expression {
    /// Compiles an expression, or says what is wrong with it.
    pub fn parse(source: &str) -> std::result::Result<Self, String> {
        compile::parse(source, 0).map(Self)
    }

    /// Compiles an expression whose quoted texts and keys contain `count` [`hole`]s. What fills a
    /// hole is always text, and never syntax.
    pub fn parse_with_holes(source: &str, count: usize) -> std::result::Result<Self, String> {
        compile::parse(source, count).map(Self)
    }

    /// Searches `data`.
    pub fn search<'a>(&self, environment: &dyn Environment<'a>, data: Value<'a>) -> Result<'a> {
        self.run(environment, Root::Data(data), &[])
    }

    /// Searches `root`, with the texts of the expression's holes.
    pub fn run<'a>(
        &self,
        environment: &dyn Environment<'a>,
        root: Root<'_, 'a>,
        holes: &[&'a str],
    ) -> Result<'a> {
        environment.spend(1)?;
        Search { environment, arena: environment.arena(), holes }.eval(&self.0, root)
    }

    /// Each plain path that the expression follows from its root, in the order written.
    pub fn paths(&self) -> Vec<&[Box<str>]> {
        let mut paths = Vec::new();
        self.0.collect_paths(&mut paths);
        paths
    }
}

/// What `@` stands for.
#[derive(Clone, Copy)]
pub enum Root<'v, 'a> {
    /// A document.
    Data(Value<'a>),
    /// Variables. They can be read by name, but not as one map.
    Variables(&'v dyn Variables<'a>),
}

impl<'a> Error<'a> {
    /// [`Error::Failed`], with its message built in `arena`.
    pub fn failed(arena: &'a Arena, message: impl fmt::Display) -> Self {
        Self::Failed(arena.format(message))
    }

    /// This error after `context` and a colon. An interruption stays what it is.
    pub fn within(self, arena: &'a Arena, context: impl fmt::Display) -> Self {
        match self {
            Self::Interrupted => self,
            _ => Self::failed(arena, format_args!("{context}: {self}")),
        }
    }
}

impl fmt::Display for Error<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::UnknownKey(key) => write!(f, "Unknown key \"{key}\" in path"),
            Self::Failed(message) | Self::Variable(message) => f.write_str(message),
            Self::Interrupted => f.write_str("the evaluation was interrupted"),
        }
    }
}
