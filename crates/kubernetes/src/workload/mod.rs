//! Where each kind keeps its pod.

mod custom;
mod future_pod;
mod operators;
mod order;

pub use custom::CustomWorkload;
pub use future_pod::{Controller, daemon_taints};
pub use order::{Positions, in_written_order};
use podgate_document::{Arena, Node, Value};

use crate::{Kind, Pod, User};

/// A kind that runs pods.
#[derive(Clone, Copy, Debug)]
pub struct Workload<'a> {
    /// The paths to its pod templates, as [`CustomWorkload::template`] has them. A Pod is its own
    /// template, and a build holds none.
    known: &'a [&'a str],
    /// Further paths, which policies give.
    added: &'a [String],
    /// The namespace and name of the service account that creates the pods.
    controller: &'a str,
    is_operators: bool,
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

const SPEC_TEMPLATE: &[&str] = &["spec.template"];
const JOB_TEMPLATE: &[&str] = &["spec.jobTemplate.spec.template"];

/// Groups, kind, templates, controller.
const TABLE: &[(&[&str], &str, &[&str], &str)] = &[
    (BUILT_IN, "Pod", &[""], UNKNOWN),
    (BUILT_IN, "PodTemplate", &["template"], UNKNOWN),
    (BUILT_IN, "ReplicationController", SPEC_TEMPLATE, REPLICATION),
    (BUILT_IN, "ReplicaSet", SPEC_TEMPLATE, REPLICA_SETS),
    (BUILT_IN, "Deployment", SPEC_TEMPLATE, REPLICA_SETS),
    (BUILT_IN, "DaemonSet", SPEC_TEMPLATE, "kube-system:daemon-set-controller"),
    (BUILT_IN, "StatefulSet", SPEC_TEMPLATE, "kube-system:statefulset-controller"),
    (BUILT_IN, "Job", SPEC_TEMPLATE, JOBS),
    (BUILT_IN, "CronJob", JOB_TEMPLATE, JOBS),
    (BUILT_IN, "ScheduledJob", JOB_TEMPLATE, JOBS),
    (BUILT_IN, "JobTemplate", &["template.spec.template"], JOBS),
    (OPENSHIFT_APPS, "DeploymentConfig", SPEC_TEMPLATE, REPLICATION),
    (OPENSHIFT_SECURITY, "PodSecurityPolicyReview", SPEC_TEMPLATE, UNKNOWN),
    (OPENSHIFT_SECURITY, "PodSecurityPolicySelfSubjectReview", SPEC_TEMPLATE, UNKNOWN),
    (OPENSHIFT_SECURITY, "PodSecurityPolicySubjectReview", SPEC_TEMPLATE, UNKNOWN),
    (OPENSHIFT_BUILD, "Build", &[], BUILDS),
    (OPENSHIFT_BUILD, "BuildConfig", &[], BUILDS),
    (&["argoproj.io"], "Rollout", SPEC_TEMPLATE, REPLICA_SETS),
    (&["serving.knative.dev"], "Service", SPEC_TEMPLATE, REPLICA_SETS),
];

/// The built-in workload kinds, and those that policies add.
#[derive(Debug, Default)]
pub struct Workloads {
    added: Vec<Added>,
}

/// What policies say of one kind.
#[derive(Debug)]
struct Added {
    group: String,
    kind: String,
    templates: Vec<String>,
}

impl Workloads {
    /// Adds a kind, or one more template of a kind.
    pub fn add(&mut self, CustomWorkload { group, kind, template }: &CustomWorkload) {
        let id = Kind { group, version: "", name: kind };
        let path = template.trim_start_matches('.');
        if self.get(id).is_some_and(|it| it.is_pod() || it.paths().any(|known| known == path)) {
            return;
        }
        match self.added.iter_mut().find(|added| id.is(&added.group, &added.kind)) {
            Some(added) => added.templates.push(path.into()),
            None => self.added.push(Added {
                group: group.clone(),
                kind: kind.clone(),
                templates: vec![path.into()],
            }),
        }
    }

    /// What is known of a kind, if it runs pods.
    pub fn get(&self, kind: Kind<'_>) -> Option<Workload<'_>> {
        let added = self.added.iter().find(|added| kind.is(&added.group, &added.kind));
        let added = added.map_or(&[][..], |added| &added.templates);
        let row = TABLE
            .iter()
            .find(|(groups, name, ..)| *name == kind.name && groups.contains(&kind.group));
        match row {
            Some(&(.., known, controller)) => {
                Some(Workload { known, added, controller, is_operators: false })
            }
            None => {
                let operator = operators::OPERATORS.iter().find(|it| kind.is(it.0, it.1));
                let known = operator.map_or(&[][..], |it| it.2);
                (known.len() + added.len() > 0).then_some(Workload {
                    known,
                    added,
                    controller: UNKNOWN,
                    is_operators: operator.is_some(),
                })
            }
        }
    }

    /// The group and kind of each workload that a policy adds.
    pub fn added(&self) -> impl Iterator<Item = (&str, &str)> {
        self.added.iter().map(|added| (added.group.as_str(), added.kind.as_str()))
    }

    /// The pod, or each pod template, in `object`.
    pub fn pods<'a>(&'a self, object: Node<'a>) -> impl Iterator<Item = Pod<'a>> {
        let workload = self.get(Kind::of(object.value()));
        workload.map_or(&[][..], |it| it.templates(object)).iter().copied().map(Pod::new)
    }

    /// The built-in workload kind that `kind` is but for its case, or for marks around it.
    pub fn misspelt(kind: Kind<'_>) -> Option<&'static str> {
        let bare = kind.name.trim_matches(|c: char| !c.is_alphanumeric());
        let &(groups, name, ..) =
            TABLE.iter().find(|(_, name, ..)| name.eq_ignore_ascii_case(bare))?;
        (name != kind.name && groups.contains(&kind.group)).then_some(name)
    }

    /// Whether `kind` is a built-in workload in a group that neither has it nor can be a custom
    /// resource's, such as `app` or `core`.
    pub fn is_in_wrong_group(kind: Kind<'_>) -> bool {
        let is_reserved = !kind.group.contains('.')
            || kind.group.strip_suffix(".k8s.io").is_some_and(|group| BUILT_IN.contains(&group));
        let lacks_group = |groups: &[&str]| groups.contains(&"") && !groups.contains(&kind.group);
        is_reserved
            && TABLE.iter().any(|(groups, name, ..)| {
                name.eq_ignore_ascii_case(kind.name) && lacks_group(groups)
            })
    }

    /// Whether any group has a built-in workload kind of this name.
    pub fn is_built_in_name(name: &str) -> bool {
        TABLE.iter().any(|(_, known, ..)| *known == name)
    }
}

impl<'a> Workload<'a> {
    /// Whether the object is itself the pod.
    pub fn is_pod(self) -> bool {
        self.paths().next() == Some("")
    }

    /// Whether a policy says where its templates are.
    pub fn is_custom(self) -> bool {
        !self.added.is_empty()
    }

    /// Whether it is an operator's kind, which may keep more containers beside its templates.
    pub fn is_operators(self) -> bool {
        self.is_operators
    }

    /// The paths to its pod templates, such as `spec.workers[*].template`.
    pub fn paths(self) -> impl Iterator<Item = &'a str> {
        self.known.iter().copied().chain(self.added.iter().map(String::as_str))
    }

    /// The pod templates of `object`. A wrongly typed field on the way stands in for one, to be
    /// refused rather than read as unset.
    pub fn templates(self, object: Node<'a>) -> &'a [Node<'a>] {
        let mut found = Vec::new();
        self.paths().for_each(|path| follow(object, path, &mut found));
        object.arena().copy(&found)
    }

    /// The first of its paths that leads to no template with containers.
    pub fn fruitless_path(self, object: Node<'a>) -> Option<&'a str> {
        self.paths().find(|path| {
            let mut found = Vec::new();
            follow(object, path, &mut found);
            found.iter().all(|template| template.value().get("spec").get("containers").is_null())
        })
    }

    /// Who submits the workload's pods.
    pub fn controller(self, arena: &'a Arena) -> User<'a> {
        let name = arena.format(format_args!("system:serviceaccount:{}", self.controller));
        User::impersonated(arena, name, &[])
    }
}

fn follow<'a>(node: Node<'a>, path: &'a str, found: &mut Vec<Node<'a>>) {
    let path = path.trim_start_matches('.');
    match (path.strip_prefix("[*]"), node.value()) {
        (_, Value::Null) => {}
        (Some(rest), Value::List(_)) => node.items().for_each(|item| follow(item, rest, found)),
        (None, Value::Map(_)) if !path.is_empty() => {
            let (key, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
            match key {
                "*" => node.entries().for_each(|(_, value)| follow(value, rest, found)),
                key => follow(node.get(key), rest, found),
            }
        }
        // A map in place of a list would pass for an empty template.
        (Some(_), Value::Map(_)) => {}
        _ => found.push(node),
    }
}
