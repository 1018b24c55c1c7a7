//! Telling manifests from the other YAML and JSON that a repository holds.

use podgate_document::Value;

const WORKLOADS: [&str; 9] = [
    "CronJob",
    "DaemonSet",
    "Deployment",
    "DeploymentConfig",
    "Job",
    "Pod",
    "ReplicaSet",
    "ReplicationController",
    "StatefulSet",
];

/// Whether a document is meant for Kubernetes. One that has lost its `kind` or `apiVersion` to a
/// slip still is, so that it gets an error.
pub(crate) fn is_manifest(document: Value<'_>) -> bool {
    let has = |name| document.entries().iter().any(|(key, _)| key.eq_ignore_ascii_case(name));
    let kind = document.get("kind").text();
    let has_pod = || has_containers(document.get("spec"));
    match (has("apiVersion"), has("kind")) {
        (true, true) => !kind.is_empty() || has("metadata") || has_pod(),
        (false, false) => false,
        (true, false) => has_pod(),
        // A chart's values may say `kind: Deployment` too.
        (false, true) => has_pod() || (WORKLOADS.contains(&kind) && has("metadata") && has("spec")),
    }
}

fn has_containers(value: Value<'_>) -> bool {
    !value.get("containers").items().is_empty()
        || value.entries().iter().any(|&(_, child)| has_containers(child))
}

/// Whether text that cannot be parsed looks like a workload.
pub(crate) fn holds_workload(text: &str) -> bool {
    // UTF-16 without its byte order mark has a NUL beside each letter.
    let text = text.replace('\0', "");
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let words = lines.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric()));
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    let has = |wanted: &str| words.iter().any(|word| word.eq_ignore_ascii_case(wanted));
    let names_workload = |pair: &[&str]| pair[0] == "kind" && WORKLOADS.contains(&pair[1]);
    let names_kind = words.windows(2).any(names_workload);
    (has("apiVersion") && has("kind") && has("containers"))
        || (names_kind && has("metadata") && has("spec"))
}
