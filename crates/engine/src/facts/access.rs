//! Who may do what.

use super::{Answer, Offline, Unanswered};
use crate::User;

/// The question of a SubjectAccessReview.
#[derive(Clone, Copy, Debug, Default)]
pub struct Access<'a> {
    pub user: User<'a>,
    pub verb: &'a str,
    pub group: &'a str,
    pub resource: &'a str,
    pub subresource: &'a str,
    pub namespace: &'a str,
    pub name: &'a str,
    /// A URL path that is no resource, asked about in place of the fields above.
    pub path: Option<&'a str>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Permission {
    pub allowed: bool,
    /// The authorizer's explanation, such as the binding that grants it.
    pub reason: String,
}

pub trait Authorizer {
    fn authorize(&self, access: &Access<'_>) -> Answer<Permission>;
}

impl Authorizer for Offline<'_> {
    fn authorize(&self, _: &Access<'_>) -> Answer<Permission> {
        Err(Unanswered::Failed("no authorizer is available".into()))
    }
}
