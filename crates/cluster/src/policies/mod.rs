//! Policies as a cluster's resources: which are read, and which version of each is in force.

mod resolve;
mod resource;
mod source;
mod status;

pub use self::resolve::{Outcome, Resolved, Resolver};
pub use self::resource::{OwnKind, PolicyResource, ResourceKind, Version};
pub use self::source::{SourceArgs, format_named, format_names};
pub use self::status::{Condition, LastGood, Status};
