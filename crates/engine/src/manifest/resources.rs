//! What kubectl learns of a kind through discovery: its resource, and whether it has a namespace.

use podgate_document::Arena;
use podgate_kubernetes::Kind;

use crate::facts::LoadedObjects;

const CLUSTER_SCOPED: &[&str] = &[
    "APIService",
    "CSIDriver",
    "CSINode",
    "CertificateSigningRequest",
    "ClusterRole",
    "ClusterRoleBinding",
    "ClusterTrustBundle",
    "CustomResourceDefinition",
    "DeviceClass",
    "FlowSchema",
    "IPAddress",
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
    "PriorityLevelConfiguration",
    "ResourceSlice",
    "RuntimeClass",
    "SecurityContextConstraints",
    "ServiceCIDR",
    "StorageClass",
    "ValidatingAdmissionPolicy",
    "ValidatingAdmissionPolicyBinding",
    "ValidatingWebhookConfiguration",
    "VolumeAttachment",
    "VolumeAttributesClass",
];

/// How a kind is served.
#[derive(Clone, Copy, Debug)]
pub struct Discovered<'a> {
    /// The group, version and plural name.
    pub resource: Kind<'a>,
    /// Whether its objects live in namespaces.
    pub namespaced: bool,
}

impl LoadedObjects {
    /// From a given CustomResourceDefinition, else from what is built in and the API's conventions.
    pub fn discover<'a>(&self, arena: &'a Arena, kind: Kind<'a>) -> Discovered<'a> {
        let definitions = Kind::new("apiextensions.k8s.io/v1", "CustomResourceDefinition");
        // A definition can be huge, so open only those named for the kind's group.
        let candidates = self
            .named(definitions)
            .filter(|(name, _)| name.split_once('.').is_some_and(|(_, group)| group == kind.group));
        let mut specs = candidates.map(|(_, definition)| definition.open(arena).get("spec"));
        let (name, namespaced) =
            match specs.find(|s| s.get("names").get("kind").text() == kind.name) {
                Some(spec) => {
                    (spec.get("names").get("plural").text(), spec.get("scope").text() != "Cluster")
                }
                None => {
                    (arena.str(&kind.conventional_resource()), !CLUSTER_SCOPED.contains(&kind.name))
                }
            };
        Discovered { resource: Kind { name, ..kind }, namespaced }
    }
}
