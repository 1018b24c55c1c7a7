//! What a workload asks of a policy, and the labels that select its pods.

use std::collections::{BTreeMap, BTreeSet};

use podgate_document::Value;
use podgate_kubernetes::Pod;
use podgate_kubernetes::pod_security::Level;

/// Labels that change with each release or each pod, and so would not select the next one.
const PASSING_LABELS: &[&str] = &[
    "app.kubernetes.io/version",
    "apps.kubernetes.io/pod-index",
    "batch.kubernetes.io/controller-uid",
    "batch.kubernetes.io/job-completion-index",
    "chart",
    "controller-revision-hash",
    "controller-uid",
    "helm.sh/chart",
    "pod-template-generation",
    "pod-template-hash",
    "rollouts-pod-template-hash",
    "statefulset.kubernetes.io/pod-name",
    "version",
];

/// The labels that workloads are usually named by. A pod without labels is selected by lacking them.
pub const NAMING_LABELS: [&str; 3] = ["app", "app.kubernetes.io/name", "k8s-app"];

pub type Labels = BTreeMap<String, String>;

/// A rule that must be waived: for one container or, without one, for the pod.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Need {
    pub rule: String,
    pub container: Option<String>,
    pub source: Source,
    /// The given policy to name, where the rule alone would waive others too.
    pub policy: Option<String>,
}

/// The policy under which a need arises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    Level(Level),
    Images,
    /// A policy that was given, or a check of Kubernetes' own.
    Any,
}

pub struct Profile {
    pub namespace: String,
    /// Such as `Deployment web`.
    pub title: String,
    /// The labels that all its pods have, and those of them that name it for good.
    pub labels: Labels,
    pub selector: Labels,
    pub needs: BTreeSet<Need>,
    /// What the allow list needs for its images.
    pub images: BTreeSet<String>,
    pub values: Values,
}

/// What an exception can be limited to.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Values {
    pub capabilities: BTreeSet<String>,
    pub host_paths: BTreeSet<String>,
    pub host_ports: BTreeSet<i64>,
    /// Patterns for the containers' images, with `*` for one that no other pattern would match.
    pub images: BTreeSet<String>,
}

impl Values {
    /// Adds the pod's capabilities, host paths and host ports.
    pub fn add_pod(&mut self, pod: &Pod<'_>) {
        let paths = pod.volumes().filter_map(|volume| volume.get("hostPath").get("path").as_str());
        self.host_paths.extend(paths.map(String::from));
        // The API server makes each port of such a pod a host port.
        let port = if pod.spec.get("hostNetwork").is_true() { "containerPort" } else { "hostPort" };
        for container in pod.containers {
            let added = container.security.get("capabilities").get("add").items();
            self.capabilities.extend(added.map(|name| name.text().into()));
            let ports = container
                .node
                .get("ports")
                .items()
                .flat_map(|it| [it.get(port), it.get("hostPort")]);
            self.host_ports
                .extend(ports.filter_map(|port| port.as_int()).filter(|&port| port != 0));
        }
    }

    pub fn extend(&mut self, other: &Self) {
        self.capabilities.extend(other.capabilities.iter().cloned());
        self.host_paths.extend(other.host_paths.iter().cloned());
        self.host_ports.extend(&other.host_ports);
        self.images.extend(other.images.iter().cloned());
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.capabilities.is_subset(&self.capabilities)
            && other.host_paths.is_subset(&self.host_paths)
            && other.host_ports.is_subset(&self.host_ports)
            && (self.images.contains("*") || other.images.is_subset(&self.images))
    }
}

impl Profile {
    /// Whether an exception for this workload would select `pod` too.
    pub fn stands_for(&self, pod: &Self) -> bool {
        selects(&self.selector, &pod.labels) && is_named(&self.labels) == is_named(&pod.labels)
    }

    /// Adds what one of the workload's running pods needs.
    pub fn absorb(&mut self, pod: Self) {
        self.labels.retain(|key, value| pod.labels.get(key) == Some(value));
        self.needs.extend(pod.needs);
        self.images.extend(pod.images);
        self.values.extend(&pod.values);
    }

    pub fn meets(&self, level: Level) -> bool {
        self.needs.iter().all(|need| need.source != Source::Level(level))
    }
}

pub fn selects(selector: &Labels, labels: &Labels) -> bool {
    match selector.is_empty() {
        true => !is_named(labels),
        false => selector.iter().all(|(key, value)| labels.get(key) == Some(value)),
    }
}

fn is_named(labels: &Labels) -> bool {
    NAMING_LABELS.iter().any(|&key| labels.contains_key(key))
}

pub fn labels(map: Value<'_>) -> Labels {
    map.entries().iter().map(|(key, value)| ((*key).into(), value.text().into())).collect()
}

/// The lasting labels of the workload's own selector, which cannot change, else of its pod.
pub fn selector(workload: Value<'_>, pod: &Labels) -> Labels {
    let mut lasting = pod.clone();
    lasting.retain(|key, _| !PASSING_LABELS.contains(&key.as_str()));
    let own = workload.get("spec").get("selector");
    let mut own = labels(own.find("matchLabels").unwrap_or(own));
    own.retain(|key, value| lasting.get(key) == Some(value));
    if own.is_empty() { lasting } else { own }
}
