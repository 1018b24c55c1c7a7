//! The ways in which Kubernetes changes an object.

pub mod apply;
pub mod json_patch;
pub mod merge;
mod shape;

use podgate_document::{Path, Value};
pub use shape::{Combine, Shape};

/// An edit that mends a fault and keeps all that the author wrote.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fix<'a> {
    /// The field to set.
    pub path: Path<'a>,
    /// Its new value.
    pub value: Value<'a>,
}
