//! Who may do what.

use podgate_kubernetes::User;

use super::{Answer, Offline};

/// The question of a SubjectAccessReview.
#[derive(Clone, Copy, Debug, Default)]
pub struct Access<'a> {
    /// Who would act.
    pub user: User<'a>,
    /// Such as `get` or `use`.
    pub verb: &'a str,
    /// The resource's API group.
    pub group: &'a str,
    /// The resource's plural name.
    pub resource: &'a str,
    /// Empty for the object itself.
    pub subresource: &'a str,
    /// Empty for the whole cluster.
    pub namespace: &'a str,
    /// Empty for any object.
    pub name: &'a str,
    /// A URL path that is no resource, asked about in place of the fields above.
    pub path: Option<&'a str>,
}

/// An authorizer's answer.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Permission {
    /// Whether the access is granted.
    pub allowed: bool,
    /// The authorizer's explanation, such as the binding that grants it.
    pub reason: String,
}

/// Tells who may do what.
pub trait Authorizer {
    /// Whether `access` is allowed.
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
