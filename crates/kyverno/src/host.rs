//! What a rule asks of whoever runs it.

use podgate_document::Value;
use podgate_kubernetes::Request;

use crate::{Environment, ResourcePath, Result};

/// The request and the cluster, real or described by a test.
pub trait Host<'a>: Environment<'a> {
    /// The request. A [`Scope`](crate::Scope) has its own view of the objects.
    fn request(&self) -> &Request<'a>;

    /// The variable `request`, but for its objects and roles.
    fn request_document(&self) -> Value<'a>;

    /// The request's Namespace, or null.
    fn namespace(&self) -> Result<'a>;

    /// The roles that are bound to the requester.
    fn roles(&self) -> Result<'a, Roles<'a>>;

    /// The objects that `path` names, before its selectors are applied.
    fn objects(&self, path: &ResourcePath<'a>) -> Result<'a, Vec<Value<'a>>>;

    /// Whether somebody will see the path of a finding, and findings that an exception waives.
    fn explains(&self) -> bool {
        false
    }

    /// Whether a requester is known even though it has no name, as one with only roles in a test.
    fn has_requester(&self) -> bool {
        false
    }

    /// False in a test whose values stand in for every look-up.
    fn makes_look_ups(&self) -> bool {
        true
    }

    /// In a test, a map of variables that stand in for a rule's look-ups.
    fn stand_ins(&self, _policy: &str, _rule: &str) -> Option<Value<'a>> {
        None
    }
}

/// Names of roles.
#[derive(Clone, Copy, Debug, Default)]
pub struct Roles<'a> {
    /// Each is `NAMESPACE:NAME`.
    pub roles: &'a [Value<'a>],
    /// Each is a name.
    pub cluster_roles: &'a [Value<'a>],
}
