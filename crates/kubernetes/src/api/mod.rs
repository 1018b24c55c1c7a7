//! What the API server does to an object before admission sees it.
//!
//! A webhook gets its objects ready-made. One from a file takes the server's steps here:
//!
//! 1. [`type_errors`]: decoding refuses a wrongly typed field.
//! 2. [`with_defaults`]: decoding normalises the object and fills it in.
//! 3. [`with_builtin_plugins`]: a new pod gets a service account, tolerations and a priority.
//! 4. Mutating admission runs.
//! 5. [`prepared_for_create`]: the server sets the fields that are its own.
//! 6. Validating admission runs.
//!
//! No step fails, loses an unknown field or a wrongly typed value, or moves an item of a list.

mod create;
mod defaults;
mod edit;
mod plugins;
mod resources;
mod schema;
mod types;

pub use create::prepared_for_create;
pub use defaults::with_defaults;
pub use defaults::with_defaults_around;
pub use plugins::with_builtin_plugins;
pub use resources::quantity;
pub use schema::{Merge, Schema, volume_source_keys, volume_sources};
pub use types::{MAX_TYPE_ERRORS, type_errors};
