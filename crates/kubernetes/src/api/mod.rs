//! What the API server does to an object around admission, in each release.
//!
//! A webhook gets its objects ready-made. One from a file takes the server's steps here:
//!
//! 1. [`why_not_served`], [`unknown_fields`] and [`type_errors`]: it may be refused outright.
//! 2. [`with_defaults`]: decoding normalises the object and fills it in.
//! 3. Mutating admission runs, with the built-in [`plugins`](crate::plugins) first.
//! 4. [`without_disabled_fields`] and [`prepared_for_create`]: the server sets what is its own.
//! 5. The server [validates](crate::validation) the object, and validating admission runs.
//!
//! No step here fails, loses an unknown field or a wrongly typed value, or moves an item of a list.

mod app_armor;
mod create;
mod custom;
pub(crate) mod defaults;
pub(crate) mod edit;
mod gates;
mod kinds;
mod made_up;
pub(crate) mod resources;
mod schema;
mod types;
mod unknown;

pub(crate) use create::job_labels;
pub use create::prepared_for_create;
pub use custom::Definition;
pub use defaults::with_defaults;
pub use gates::without_disabled_fields;
pub use kinds::{Resource, built_in_resource, misspelt_kind, why_not_served};
pub use made_up::MadeUp;
pub use resources::quantity;
pub use schema::{Merge, Schema, volume_source_keys, volume_sources};
pub use types::{MAX_TYPE_ERRORS, type_errors};
pub use unknown::{unknown_fields, unknown_security_fields};
