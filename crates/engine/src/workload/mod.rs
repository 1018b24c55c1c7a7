//! Where each kind keeps its pod.

mod custom;
mod future_pod;

pub(crate) use custom::CustomWorkload;
pub(crate) use future_pod::pod_from_template;
use podgate_document::{Arena, Node, Value};

use crate::{Kind, Pod, User};

/// A kind that runs pods.
#[derive(Clone, Copy, Debug)]
pub struct Workload<'a> {
    /// The keys that lead to the pod template, with dots between. Empty for a Pod, which is its
    /// own template; none for a build, which holds no pod.
    template: Option<&'a str>,
    /// The namespace and name of the service account that creates the pods.
    controller: &'a str,
    is_custom: bool,
}

/// These groups have traded kinds over the years, and any version of any of them is accepted: a
/// removed or mistyped `apiVersion` must not hide a workload.
const BUILT_IN: &[&str] = &["", "apps", "batch", "extensions"];
const OPENSHIFT_APPS: &[&str] = &["apps.openshift.io", ""];
const OPENSHIFT_BUILD: &[&str] = &["build.openshift.io", ""];
const OPENSHIFT_SECURITY: &[&str] = &["security.openshift.io", ""];

const REPLICA_SETS: &str = "kube-system:replicaset-controller";
const REPLICATION: &str = "kube-system:replication-controller";
const JOBS: &str = "kube-system:job-controller";
const BUILDS: &str = "openshift-infra:build-controller";
/// For a kind whose controller could run as anyone: it has only what every account has.
const UNKNOWN: &str = "unknown:controller";

const SPEC_TEMPLATE: Option<&str> = Some("spec.template");
const JOB_TEMPLATE: Option<&str> = Some("spec.jobTemplate.spec.template");

/// Groups, kind, template, controller.
const TABLE: &[(&[&str], &str, Option<&str>, &str)] = &[
    (BUILT_IN, "Pod", Some(""), UNKNOWN),
    (BUILT_IN, "PodTemplate", Some("template"), UNKNOWN),
    (BUILT_IN, "ReplicationController", SPEC_TEMPLATE, REPLICATION),
    (BUILT_IN, "ReplicaSet", SPEC_TEMPLATE, REPLICA_SETS),
    (BUILT_IN, "Deployment", SPEC_TEMPLATE, REPLICA_SETS),
    (BUILT_IN, "DaemonSet", SPEC_TEMPLATE, "kube-system:daemon-set-controller"),
    (BUILT_IN, "StatefulSet", SPEC_TEMPLATE, "kube-system:statefulset-controller"),
    (BUILT_IN, "Job", SPEC_TEMPLATE, JOBS),
    (BUILT_IN, "CronJob", JOB_TEMPLATE, JOBS),
    (BUILT_IN, "ScheduledJob", JOB_TEMPLATE, JOBS),
    (BUILT_IN, "JobTemplate", Some("template.spec.template"), JOBS),
    (OPENSHIFT_APPS, "DeploymentConfig", SPEC_TEMPLATE, REPLICATION),
    (OPENSHIFT_SECURITY, "PodSecurityPolicyReview", SPEC_TEMPLATE, UNKNOWN),
    (OPENSHIFT_SECURITY, "PodSecurityPolicySelfSubjectReview", SPEC_TEMPLATE, UNKNOWN),
    (OPENSHIFT_SECURITY, "PodSecurityPolicySubjectReview", SPEC_TEMPLATE, UNKNOWN),
    (OPENSHIFT_BUILD, "Build", None, BUILDS),
    (OPENSHIFT_BUILD, "BuildConfig", None, BUILDS),
    (&["argoproj.io"], "Rollout", SPEC_TEMPLATE, REPLICA_SETS),
    (&["serving.knative.dev"], "Service", SPEC_TEMPLATE, REPLICA_SETS),
];

/// The built-in workload kinds, and those that policies add.
#[derive(Debug, Default)]
pub struct Workloads {
    pub(crate) custom: Vec<CustomWorkload>,
}

impl Workloads {
    pub fn get(&self, kind: Kind<'_>) -> Option<Workload<'_>> {
        let built_in = TABLE
            .iter()
            .find(|(groups, name, ..)| *name == kind.name && groups.contains(&kind.group));
        if let Some(&(.., template, controller)) = built_in {
            return Some(Workload { template, controller, is_custom: false });
        }
        let custom = self.custom.iter().find(|custom| kind.is(&custom.group, &custom.kind))?;
        Some(Workload { template: Some(&custom.template), controller: UNKNOWN, is_custom: true })
    }

    /// The group and kind of each workload that a policy adds.
    pub fn added(&self) -> impl Iterator<Item = (&str, &str)> {
        self.custom.iter().map(|custom| (custom.group.as_str(), custom.kind.as_str()))
    }

    /// The pod or pod template in `object`.
    pub fn pod<'a>(&'a self, object: Node<'a>) -> Option<Pod<'a>> {
        self.get(Kind::of(object.value()))?.template(object).map(Pod::new)
    }

    /// The built-in workload kind that `kind` is but for its case, or for marks around it.
    pub(crate) fn misspelt(kind: Kind<'_>) -> Option<&'static str> {
        let bare = kind.name.trim_matches(|c: char| !c.is_alphanumeric());
        let &(groups, name, ..) =
            TABLE.iter().find(|(_, name, ..)| name.eq_ignore_ascii_case(bare))?;
        (name != kind.name && groups.contains(&kind.group)).then_some(name)
    }

    /// Whether `kind` is a built-in workload in a group that neither has it nor can be a custom
    /// resource's, such as `app` or `core`.
    pub(crate) fn is_in_wrong_group(kind: Kind<'_>) -> bool {
        let is_reserved = !kind.group.contains('.')
            || kind.group.strip_suffix(".k8s.io").is_some_and(|group| BUILT_IN.contains(&group));
        let lacks_group = |groups: &[&str]| groups.contains(&"") && !groups.contains(&kind.group);
        is_reserved
            && TABLE.iter().any(|(groups, name, ..)| {
                name.eq_ignore_ascii_case(kind.name) && lacks_group(groups)
            })
    }

    /// Whether any group has a built-in workload kind of this name.
    pub(crate) fn is_built_in_name(name: &str) -> bool {
        TABLE.iter().any(|(_, known, ..)| *known == name)
    }
}

impl<'a> Workload<'a> {
    pub(crate) fn is_pod(self) -> bool {
        self.template == Some("")
    }

    /// Whether a policy added the kind.
    pub(crate) fn is_custom(self) -> bool {
        self.is_custom
    }

    /// Where the pod's spec belongs.
    pub(crate) fn pod_spec_path(self) -> Option<String> {
        Some(if self.is_pod() { "spec".into() } else { format!("{}.spec", self.template?) })
    }

    /// The pod template of `object`, if it has one. A wrongly typed field on the way stands in for
    /// it, to be refused rather than read as unset.
    pub(crate) fn template(self, object: Node<'a>) -> Option<Node<'a>> {
        let mut keys = self.template?.split('.').filter(|key| !key.is_empty());
        keys.try_fold(object.present()?, |node, key| match node.value() {
            Value::Map(_) => node.get(key).present(),
            _ => Some(node),
        })
    }

    /// Who submits the workload's pods.
    pub fn controller(self, arena: &'a Arena) -> User<'a> {
        let name = arena.format(format_args!("system:serviceaccount:{}", self.controller));
        User::impersonated(arena, name, &[])
    }
}
