//! Who may do what.

use podgate_kubernetes::User;

use super::{Answer, Offline};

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

    /// Whether `access` is allowed with each of `names` as its name, for the price of one look-up.
    fn authorize_names(&self, access: &Access<'_>, names: &[&str]) -> Answer<Vec<bool>> {
        names.iter().map(|name| Ok(self.authorize(&Access { name, ..*access })?.allowed)).collect()
    }
}

impl Authorizer for Offline<'_> {
    fn authorize(&self, access: &Access<'_>) -> Answer<Permission> {
        Ok(self.policies.rbac().authorize(access))
    }

    fn authorize_names(&self, access: &Access<'_>, names: &[&str]) -> Answer<Vec<bool>> {
        Ok(self.policies.rbac().authorize_names(access, names))
    }
}
