//! CEL as Kubernetes' admission policies have it.
//!
//! A [`Compiler`] type-checks one policy's expressions into [`Program`]s, and an [`Evaluation`] runs
//! them over one request's documents.
//!
//! ```
//! use podgate_cel::{Compiler, Evaluation, Inputs, Role, Scratch, Value};
//!
//! let arena = Scratch::new();
//! let mut compiler = Compiler::new(&arena, false);
//! compiler.define("limit", "quantity('1Gi')").unwrap();
//! let program = compiler.compile("quantity('512Mi').isLessThan(variables.limit)", Role::Condition).unwrap();
//! let variables = compiler.finish();
//!
//! let evaluation = Evaluation::new(&arena, &variables, Inputs::default());
//! assert!(matches!(evaluation.run(&program), Ok(Value::Bool(true))));
//! ```
//!
//! A caller can choose a release, and add its own [`Library`] and top-level variables, for which a
//! [`Host`] answers at run time. [`go_regex`] and [`go_duration`] read text as the libraries here do.
//!
//! # What comes from the `cel` crate
//!
//! The parser does. Its interpreter is not used, for four reasons:
//!
//! - It has no type checker, and the API server refuses a policy that does not type-check.
//! - It can count loop iterations, but not the time or memory that a function takes, and it has
//!   nothing like the API server's cost limit.
//! - Its errors have other words than cel-go's, and those words end up in denials.
//! - It needs each object copied into its own boxed values, which costs as much as a whole policy
//!   should. Here, values are `Copy` and borrow from the request's document.

#![deny(missing_docs)]

mod compile;
mod error;
mod eval;
mod go;
mod library;
mod program;
mod runtime;
mod types;
mod value;

/// Where a compiler keeps its types, and an evaluation the values that it builds.
pub use bumpalo::Bump as Scratch;
pub use compile::{CompileError, Compiler, Role};
pub use error::{Error, Limit, Result};
pub use eval::{Evaluation, Inputs};
pub use library::authorizer::{Access, Authorizer, Decision, Resource, ServiceAccount, Target};
pub use library::regex::go_regex;
pub use library::time::{Timestamp, parse_duration as go_duration};
pub use library::{Cost, Library, Overload, Run};
pub use program::{Call, Program, Variables};
pub use runtime::{Host, Runtime};
pub use types::Type;
pub use value::{List, Map, Object, Opaque, Value};
