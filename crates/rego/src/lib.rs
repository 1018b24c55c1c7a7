//! Rego, the language of Open Policy Agent (OPA), in its v0 and v1 dialects.
//!
//! [`Program::compile`] turns modules into a program, and [`Program::evaluate`] gives the value of
//! one rule for an input. What this crate cannot run as OPA does is refused by the compiler.
//!
//! | Stage | Module | Result |
//! | --- | --- | --- |
//! | Parse | `syntax` | Rules as they are written |
//! | Resolve | `compile::resolve` | Flat goals, whose variables are numbered |
//! | Plan | `compile::plan` | The goals in an order that binds each variable before it is read |
//! | Evaluate | `eval` | A value, which borrows from the input instead of copying it |
#![deny(missing_docs)]

mod builtins;
mod compile;
mod error;
mod eval;
mod number;
mod print;
mod program;
mod runtime;
mod syntax;
#[cfg(test)]
mod tests;
mod value;

pub use error::{CompileError, Error};
pub use eval::{Data, NoData};
pub use program::Program;
pub use runtime::Runtime;
pub use syntax::Dialect;
pub use value::Value;
