//! Where a cluster keeps the objects of one kind, and what podgate keeps of each.

use std::fmt;

use kube::api::DynamicObject;
use kube::core::{GroupVersionKind, TypeMeta};
use kube::{Api, Client};
use podgate_document::Stored;
use podgate_kubernetes::Kind;

/// The objects of one kind: in one namespace or, if that is empty, in the whole cluster.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Collection {
    kind: GroupVersionKind,
    namespace: String,
}

impl Collection {
    /// The objects of `kind` in `namespace`.
    pub fn new(kind: Kind<'_>, namespace: &str) -> Self {
        Self {
            kind: GroupVersionKind::gvk(kind.group, kind.version, kind.name),
            namespace: namespace.into(),
        }
    }

    pub(super) fn is(&self, kind: Kind<'_>, namespace: &str) -> bool {
        self.is_of(kind) && namespace == self.namespace
    }

    pub(super) fn is_of(&self, kind: Kind<'_>) -> bool {
        kind.is(&self.kind.group, &self.kind.kind) && kind.version == self.kind.version
    }

    /// A client for them, found by discovery.
    pub async fn api(&self, client: Client) -> kube::Result<Api<DynamicObject>> {
        let (resource, capabilities) = kube::discovery::pinned_kind(&client, &self.kind).await?;
        let is_namespaced = capabilities.scope == kube::discovery::Scope::Namespaced;
        Ok(match self.namespace.as_str() {
            namespace if is_namespaced && !namespace.is_empty() => {
                Api::namespaced_with(client, namespace, &resource)
            }
            _ => Api::all_with(client, &resource),
        })
    }

    /// The object without its bulk that no policy reads, and with the kind that lists leave out.
    pub(super) fn store(&self, mut object: DynamicObject) -> Option<Stored> {
        object.types =
            Some(TypeMeta { api_version: self.kind.api_version(), kind: self.kind.kind.clone() });
        object.metadata.managed_fields = None;
        if let ("Node", Some(fields)) = (self.kind.kind.as_str(), object.data.as_object_mut()) {
            fields.remove("status");
        }
        Stored::from_json(&serde_json::to_string(&object).ok()?).ok()
    }
}

impl fmt::Display for Collection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => f.write_str(&self.kind.kind),
            namespace => write!(f, "{} in namespace {namespace}", self.kind.kind),
        }
    }
}
