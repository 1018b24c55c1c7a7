//! One policy resource of a cluster.

use std::sync::Arc;

use kube::api::{ApiResource, DynamicObject, GroupVersionKind};
use podgate_engine::Role;
use podgate_engine::policy::API_VERSION;
use podgate_input::File;
use podgate_kubernetes::Kind;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Status;

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// The kinds that podgate defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OwnKind {
    /// Rules for pods.
    PodPolicy,
    /// A waiver of some rules.
    PolicyException,
}

/// A kind of resource that holds policies.
#[derive(Clone, Debug, PartialEq)]
pub struct ResourceKind {
    /// Where the cluster serves it.
    pub resource: ApiResource,
    /// The name of its format. None for podgate's own kinds.
    pub format: Option<&'static str>,
    /// What its resources do.
    pub role: Role,
}

/// What matters of one resource.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicyResource {
    /// Its kind.
    pub kind: Arc<ResourceKind>,
    /// Empty for a cluster-scoped one.
    pub namespace: String,
    /// Its name.
    pub name: String,
    /// Tells it from an earlier resource of its name.
    pub uid: String,
    /// For writing its status.
    pub resource_version: String,
    /// What it says now.
    pub version: Version,
    /// As stored.
    pub status: Value,
}

/// A resource as it was at one generation.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Version {
    /// Its `metadata.generation`.
    pub generation: i64,
    /// All of it but its status and the API server's bookkeeping.
    pub document: Value,
}

impl OwnKind {
    /// Both kinds.
    pub const ALL: [Self; 2] = [Self::PodPolicy, Self::PolicyException];

    /// Its group, version and name.
    pub fn kind(self) -> Kind<'static> {
        let name = match self {
            Self::PodPolicy => "PodPolicy",
            Self::PolicyException => "PolicyException",
        };
        Kind::new(API_VERSION, name)
    }

    /// Where its CRD puts it.
    pub fn resource_kind(self) -> Arc<ResourceKind> {
        let kind = self.kind();
        let name = GroupVersionKind::gvk(kind.group, kind.version, kind.name);
        Arc::new(ResourceKind {
            resource: ApiResource::from_gvk_with_plural(&name, &kind.conventional_resource()),
            format: None,
            role: if self == Self::PodPolicy { Role::Policy } else { Role::Exception },
        })
    }
}

impl PolicyResource {
    /// Takes `object` apart.
    pub fn new(kind: &Arc<ResourceKind>, object: DynamicObject) -> Self {
        let DynamicObject { metadata: mut stored, data, .. } = object;
        stored.annotations.iter_mut().for_each(|all| _ = all.remove(LAST_APPLIED));
        let mut metadata = json!({
            "name": stored.name, "namespace": stored.namespace, "uid": stored.uid,
            "generation": stored.generation, "labels": stored.labels, "annotations": stored.annotations,
        });
        if let Some(fields) = metadata.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        let (api_version, name) = (&kind.resource.api_version, &kind.resource.kind);
        let mut document = json!({"apiVersion": api_version, "kind": name, "metadata": metadata});
        let mut status = Value::Null;
        for (key, value) in
            if let Value::Object(fields) = data { fields } else { Default::default() }
        {
            *(if key == "status" { &mut status } else { &mut document[key] }) = value;
        }
        Self {
            kind: Arc::clone(kind),
            namespace: stored.namespace.unwrap_or_default(),
            name: stored.name.unwrap_or_default(),
            uid: stored.uid.unwrap_or_default(),
            resource_version: stored.resource_version.unwrap_or_default(),
            version: Version { generation: stored.generation.unwrap_or_default(), document },
            status,
        }
    }

    /// Such as `PodPolicy/tenants`, or `Policy.kyverno.io/team/labels` for another system's kind.
    pub fn id(&self) -> String {
        let ApiResource { kind, group, .. } = &self.kind.resource;
        match (self.is_own(), self.namespace.as_str()) {
            (true, _) => format!("{kind}/{}", self.name),
            (false, "") => format!("{kind}.{group}/{}", self.name),
            (false, namespace) => format!("{kind}.{group}/{namespace}/{}", self.name),
        }
    }

    /// Whether it is of one of podgate's own kinds.
    pub fn is_own(&self) -> bool {
        self.kind.format.is_none()
    }

    /// What podgate has written in its status.
    pub fn own_status(&self) -> Status {
        Status::deserialize(&self.status).ok().filter(|_| self.is_own()).unwrap_or_default()
    }

    /// One version of it as a policy file, named by its [`id`](Self::id).
    pub fn file(&self, version: &Version) -> Arc<File> {
        File::embedded(&self.id(), version.document.to_string())
    }

    /// The last good version, as far as its status records one.
    pub(super) fn recorded(&self) -> Option<Version> {
        let (good, now) = (self.own_status().last_good?, &self.version.document);
        let document = json!({
            "apiVersion": now["apiVersion"], "kind": now["kind"], "metadata": now["metadata"],
            "spec": good.spec,
        });
        Some(Version { generation: good.generation, document })
    }
}
