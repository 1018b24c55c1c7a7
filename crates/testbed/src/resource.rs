//! From an object's kind to its place in the API.

use serde_json::Value;

const CLUSTER_SCOPED: &[&str] = &[
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "IngressClass",
    "MutatingAdmissionPolicy",
    "MutatingAdmissionPolicyBinding",
    "MutatingWebhookConfiguration",
    "Namespace",
    "Node",
    "PersistentVolume",
    "PodPolicy",
    "PodSecurityPolicy",
    "PolicyException",
    "PriorityClass",
    "RuntimeClass",
    "SecurityContextConstraints",
    "StorageClass",
    "SubjectAccessReview",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
];

pub(crate) struct Resource<'a> {
    pub group: &'a str,
    pub version: &'a str,
    pub kind: &'a str,
    pub plural: String,
    /// `None` for a cluster-scoped kind.
    pub namespace: Option<&'a str>,
}

impl<'a> Resource<'a> {
    pub fn of(object: &'a Value) -> Self {
        let api_version = object["apiVersion"].as_str().expect("an object with an apiVersion");
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let kind = object["kind"].as_str().expect("an object with a kind");
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or("default");
        let namespace = (!CLUSTER_SCOPED.contains(&kind)).then_some(namespace);
        Self { group, version, kind, plural: plural(kind), namespace }
    }

    pub fn collection(&self) -> String {
        let Self { group, version, plural, namespace, .. } = self;
        let api = if group.is_empty() { "/api".into() } else { format!("/apis/{group}") };
        match namespace {
            Some(namespace) => format!("{api}/{version}/namespaces/{namespace}/{plural}"),
            None => format!("{api}/{version}/{plural}"),
        }
    }
}

/// An object's URL path, such as `/api/v1/namespaces/default/pods/web`.
pub fn path_of(object: &Value) -> String {
    let name = object["metadata"]["name"].as_str().expect("an object with a name");
    format!("{}/{name}", Resource::of(object).collection())
}

fn plural(kind: &str) -> String {
    let kind = kind.to_lowercase();
    match kind.as_bytes() {
        [.., b's', b's'] => kind + "es",
        [.., b's'] => kind,
        [.., b'c', b'y'] => format!("{}ies", &kind[..kind.len() - 1]),
        _ => kind + "s",
    }
}
