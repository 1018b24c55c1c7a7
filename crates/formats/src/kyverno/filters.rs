//! The requests that a default installation of Kyverno never shows to a policy.

use podgate_document::Node;
use podgate_engine::{Requests, Target};
use podgate_kubernetes::Request;
use podgate_kyverno::Read;
use serde::Deserialize;

const ANNOTATION: &str = "podgate.dev/resource-filters";
const NAMESPACES: [&str; 4] = ["kube-system", "kube-public", "kube-node-lease", "kyverno"];
/// Each kind, and its plural.
const KINDS: [(&str, &str); 8] = [
    ("APIService", "apiservices"),
    ("Binding", "bindings"),
    ("Event", "events"),
    ("Node", "nodes"),
    ("ReplicaSet", "replicasets"),
    ("SelfSubjectAccessReview", "selfsubjectaccessreviews"),
    ("SubjectAccessReview", "subjectaccessreviews"),
    ("TokenReview", "tokenreviews"),
];

/// Whether one policy is subject to Kyverno's default resource filters.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Filters {
    #[default]
    Default,
    None,
}

impl Filters {
    pub fn of(policy: Node<'_>) -> Read<'_, Self> {
        policy.get("metadata").get("annotations").get(ANNOTATION).decode_or_default()
    }

    pub fn hide(self, request: &Request<'_>) -> bool {
        let namespace =
            if request.kind.is("", "Namespace") { request.name } else { request.namespace };
        self == Self::Default
            && (NAMESPACES.contains(&namespace)
                || KINDS.iter().any(|&(_, resource)| resource == request.resource.name)
                || request.kind.is("", "Binding")
                || request.user.groups.contains(&"system:nodes"))
    }

    /// Drops the requests that would all be hidden. Returns a note if the policy's author is likely
    /// to miss them, which is not so for ReplicaSets, whose pods are judged.
    pub fn prune(self, name: &str, tenant: &str, requests: &mut Vec<Requests>) -> Option<String> {
        let hidden = |requests: &Requests| {
            let (Target::Kind { kind: name, .. } | Target::Resource { resource: name, .. }) =
                &requests.target
            else {
                return None;
            };
            let name = if requests.subresource == "binding" { "Binding" } else { name };
            KINDS.into_iter().find(|&(kind, resource)| {
                self == Self::Default && (name == kind || name == resource)
            })
        };
        let missed = requests
            .iter()
            .filter_map(hidden)
            .map(|(_, resource)| resource)
            .find(|&resource| resource != "replicasets");
        requests.retain(|requests| hidden(requests).is_none());
        let missed =
            missed.or((self == Self::Default && NAMESPACES.contains(&tenant)).then_some(tenant))?;
        Some(format!(
            "Kyverno's default resource filters hide `{missed}` from the policy `{name}`; to lift them, annotate it with `{ANNOTATION}: none`"
        ))
    }
}
