//! Who may do what.

use podgate_engine::facts::{Access, Answer, Authorizer, Permission};

use super::Asking;

pub struct ClusterAccess;

impl ClusterAccess {
    pub fn new(_: kube::Client) -> Self {
        Self
    }
}

impl Authorizer for Asking<'_> {
    fn authorize(&self, access: &Access<'_>) -> Answer<Permission> {
        self.offline.authorize(access)
    }
}
