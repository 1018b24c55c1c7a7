//! Which kinds a release serves.

use super::schema::{BuiltInKind, generated, versions_of};
use crate::{Kind, Release, words};

/// The API versions that went before the oldest release that podgate knows: the first release
/// without each, and its kinds.
const REMOVED: &[(&str, u16, &str)] = &[
    ("extensions/v1beta1", 6, "Job"),
    ("batch/v2alpha1", 8, "ScheduledJob"),
    ("extensions/v1beta1", 16, "DaemonSet Deployment NetworkPolicy PodSecurityPolicy ReplicaSet"),
    ("apps/v1beta1", 16, "ControllerRevision Deployment StatefulSet"),
    ("apps/v1beta2", 16, "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"),
    ("batch/v2alpha1", 21, "CronJob"),
    ("extensions/v1beta1", 22, "Ingress"),
    (
        "admissionregistration.k8s.io/v1beta1",
        22,
        "MutatingWebhookConfiguration ValidatingWebhookConfiguration",
    ),
    ("apiextensions.k8s.io/v1beta1", 22, "CustomResourceDefinition"),
    ("apiregistration.k8s.io/v1beta1", 22, "APIService"),
    ("certificates.k8s.io/v1beta1", 22, "CertificateSigningRequest"),
    ("coordination.k8s.io/v1beta1", 22, "Lease"),
    ("networking.k8s.io/v1beta1", 22, "Ingress IngressClass"),
    ("rbac.authorization.k8s.io/v1beta1", 22, "ClusterRole ClusterRoleBinding Role RoleBinding"),
    ("scheduling.k8s.io/v1beta1", 22, "PriorityClass"),
    ("storage.k8s.io/v1beta1", 22, "CSIDriver CSINode StorageClass VolumeAttachment"),
    ("autoscaling/v2beta1", 25, "HorizontalPodAutoscaler"),
    ("batch/v1beta1", 25, "CronJob"),
    ("discovery.k8s.io/v1beta1", 25, "EndpointSlice"),
    ("events.k8s.io/v1beta1", 25, "Event"),
    ("node.k8s.io/v1beta1", 25, "RuntimeClass"),
    ("policy/v1beta1", 25, "PodDisruptionBudget PodSecurityPolicy"),
    ("autoscaling/v2beta2", 26, "HorizontalPodAutoscaler"),
    ("flowcontrol.apiserver.k8s.io/v1beta1", 26, "FlowSchema PriorityLevelConfiguration"),
    ("storage.k8s.io/v1beta1", 27, "CSIStorageCapacity"),
    ("flowcontrol.apiserver.k8s.io/v1beta2", 29, "FlowSchema PriorityLevelConfiguration"),
];

/// What discovery says of a kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource<'a> {
    /// Its name in a URL, such as `pods`.
    pub plural: &'a str,
    /// Whether its objects have a namespace.
    pub namespaced: bool,
}

/// The resource of a built-in kind, whatever its version and release.
pub fn built_in_resource(kind: Kind<'_>) -> Option<Resource<'static>> {
    let mut versions = versions_of(kind.name).iter();
    let known =
        versions.find(|known| group_of(known) == kind.group || kind.group == "extensions")?;
    Some(Resource { plural: known.plural, namespaced: known.namespaced })
}

/// Why `release` has no such kind in that API version, if the kind is one of Kubernetes' own.
pub fn why_not_served(release: Release, api_version: &str, kind: &str) -> Option<String> {
    let versions = versions_of(if kind == "ScheduledJob" { "CronJob" } else { kind });
    let exact =
        versions.iter().find(|known| known.api_version == api_version && known.name == kind);
    let removed = || {
        let is_it = |kinds: &str| kinds.split(' ').any(|name| name == kind);
        REMOVED.iter().find(|(version, _, kinds)| *version == api_version && is_it(kinds))
    };
    let group = Kind::new(api_version, kind).group;
    let fault = match exact.map(|known| known.releases) {
        Some(releases) if releases.contains(release) => return None,
        Some(releases) if release < releases.first => {
            format!("needs Kubernetes {}, not {release}", releases.first)
        }
        Some(releases) => format!("was removed in Kubernetes 1.{}", releases.last.minor() + 1),
        None => match removed() {
            Some(&(_, minor, _)) if release < Release::v1(minor) => return None,
            Some((_, minor, _)) => format!("was removed in Kubernetes 1.{minor}"),
            // A later release than podgate knows may have any version.
            None if versions.is_empty()
                || !is_built_in_group(group)
                || release > Release::NEWEST =>
            {
                return None;
            }
            None => format!("is not in Kubernetes {release}"),
        },
    };
    // The kind's own group comes first, then a stable version, then the latest.
    let rank = |known: &&BuiltInKind| {
        let is_stable = !known.api_version.contains("alpha") && !known.api_version.contains("beta");
        (group_of(known) == group, is_stable, known.api_version)
    };
    let served = versions.iter().filter(|known| known.releases.contains(release));
    Some(match served.max_by_key(rank) {
        Some(BuiltInKind { api_version: other, name, .. }) if *name != kind => {
            format!("{api_version} {kind} {fault}; use {other} {name}")
        }
        Some(other) => format!("{api_version} {kind} {fault}; use {}", other.api_version),
        None => format!("{api_version} {kind} {fault}"),
    })
}

/// The built-in kind that `kind` is a slip for, in a group that no custom resource can be in.
pub fn misspelt_kind(kind: Kind<'_>) -> Option<&'static str> {
    if !versions_of(kind.name).is_empty() || !is_built_in_group(kind.group) {
        return None;
    }
    let in_group =
        |known: &&BuiltInKind| group_of(known) == kind.group || kind.group == "extensions";
    words::slip_for(kind.name, generated::KINDS.iter().filter(in_group).map(|known| known.name))
}

fn is_built_in_group(group: &str) -> bool {
    let is_possible = !group.contains('.') || group.ends_with(".k8s.io");
    group == "extensions" || is_possible && generated::KINDS.iter().any(|it| group_of(it) == group)
}

fn group_of(kind: &BuiltInKind) -> &'static str {
    Kind::new(kind.api_version, kind.name).group
}
