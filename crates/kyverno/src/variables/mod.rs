//! `{{ variables }}`, and where their values come from.

mod context;
mod elements;
mod images;
mod references;
mod scope;
mod template;
mod text;

pub use context::Context;
pub(crate) use elements::{Element, elements};
pub use scope::{Frame, Scope, merged};
pub use template::Substituted;
pub(crate) use template::Template;
pub(crate) use text::Query;
