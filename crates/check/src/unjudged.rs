//! Objects that lead to pods which podgate cannot see.

use podgate_document::{Node, Path, Step, Value};
use podgate_engine::Verdict;
use podgate_kubernetes::Kind;

/// Their `containers` are patterns and schemas, and run nothing.
const ABOUT_PODS: [&str; 6] = [
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "gatekeeper.sh",
    "kustomize.config.k8s.io",
    "kyverno.io",
    "podgate.dev",
];

/// Why some of the object's pods were not judged, if that is so.
pub fn reason(object: Node<'_>, verdict: &Verdict<'_>) -> Option<String> {
    let (kind, spec) = (Kind::of(object.value()), object.value().get("spec"));
    let is_ordinary = !kind.group.contains('.');
    let reason = match (kind.group, kind.name) {
        // In these, containers outside the template are denied.
        _ if is_ordinary => return None,
        (group, _) if ABOUT_PODS.iter().any(|about| group.ends_with(about)) => return None,
        ("helm.toolkit.fluxcd.io", "HelmRelease") | ("helm.cattle.io", "HelmChart") => {
            "its chart is rendered in the cluster"
        }
        ("argoproj.io", "Application" | "ApplicationSet") => "Argo CD renders its manifests",
        ("kustomize.toolkit.fluxcd.io", "Kustomization") => {
            let changes =
                ["patches", "images", "components"].map(|key| spec.get(key).items().len());
            (changes != [0; 3])
                .then_some("Flux changes the manifests at its path before it applies them")?
        }
        _ => {
            let path = stray_containers(object, verdict.templates)?;
            return Some(format!(
                "podgate does not know what pod `{path}` becomes; \
                 if that is part of a pod template, list it under `workloads` in a PodPolicy"
            ));
        }
    };
    Some(reason.into())
}

/// The first containers under `node` that are in none of `templates`.
fn stray_containers<'a>(node: Node<'a>, templates: &[Path<'_>]) -> Option<Path<'a>> {
    let is_container = |value: &Value<'_>| value.get("image").as_str().is_some();
    let items = node.value().items();
    let holds_containers = match node.path().split_last() {
        _ if templates.contains(&node.path()) => return None,
        Some((_, Step::Key("status" | "managedFields"))) => return None,
        Some((_, Step::Key("containers" | "initContainers"))) => {
            items.iter().any(|item| item.find("name").is_some() || is_container(item))
        }
        // As Tekton and Argo Workflows have them.
        Some((_, Step::Key("steps" | "sidecars"))) => items.iter().any(is_container),
        Some((_, Step::Key("container" | "script"))) => is_container(&node),
        _ => false,
    };
    let mut children = node.items().chain(node.entries().map(|(_, child)| child));
    holds_containers
        .then(|| node.path())
        .or_else(|| children.find_map(|it| stray_containers(it, templates)))
}

/// Whether a workload lacks so much that it can only be a patch for another.
pub fn is_patch(object: Value<'_>, templates: &[Path<'_>]) -> bool {
    let lacks_image = |template: &Path<'_>| {
        let containers = object.at(*template).get("spec").get("containers").items();
        containers.is_empty() || containers.iter().any(|it| it.get("image").is_null())
    };
    let lacks_selector =
        Kind::of(object).group == "apps" && object.get("spec").get("selector").is_null();
    lacks_selector || templates.iter().any(lacks_image)
}
