//! The pod that a workload's controller would submit.

use foldhash::HashSet;
use podgate_document::{Arena, Entry, Value};

use crate::api::defaults::{with_defaults_around, workload::TEMPLATE_GENERATION};
use crate::api::edit::Edit;
use crate::api::resources::CONTAINER_LISTS;
use crate::api::{MadeUp, job_labels};
use crate::{Kind, Release};

const REVISION: &str = "controller-revision-hash";
const COMPLETION_INDEX: &str = "batch.kubernetes.io/job-completion-index";

/// The taints that a DaemonSet's controller has a pod tolerate for ever, each with its effect.
pub fn daemon_taints(spec: Value<'_>) -> &'static [(&'static str, &'static str)] {
    const TAINTS: [(&str, &str); 7] = [
        ("node.kubernetes.io/not-ready", "NoExecute"),
        ("node.kubernetes.io/unreachable", "NoExecute"),
        ("node.kubernetes.io/disk-pressure", "NoSchedule"),
        ("node.kubernetes.io/memory-pressure", "NoSchedule"),
        ("node.kubernetes.io/pid-pressure", "NoSchedule"),
        ("node.kubernetes.io/unschedulable", "NoSchedule"),
        ("node.kubernetes.io/network-unavailable", "NoSchedule"),
    ];
    // A pod on the host's network can do without the pods' own.
    if spec.get("hostNetwork").is_true() { &TAINTS } else { &TAINTS[..TAINTS.len() - 1] }
}

/// The controller of one workload.
#[derive(Clone, Copy)]
pub struct Controller<'a> {
    /// Where to build the pod.
    pub arena: &'a Arena,
    /// The cluster's release.
    pub release: Release,
    /// What stands in for hashes, UIDs and the like.
    pub made_up: &'a MadeUp,
    /// The workload, as the API server has stored it.
    pub workload: Value<'a>,
    /// The workload's namespace.
    pub namespace: &'a str,
}

/// The object that owns a pod: the workload, or one that the workload's controller makes.
#[derive(Clone, Copy)]
struct Owner<'a> {
    api_version: &'a str,
    kind: &'a str,
    name: &'a str,
    uid: &'a str,
}

impl<'a> Controller<'a> {
    /// The pod for one of the workload's templates, as the API server decodes it. `is_decoded`
    /// tells that the template has its defaults already.
    pub fn pod(&self, template: Value<'a>, is_decoded: bool) -> Value<'a> {
        let Self { arena, release, .. } = *self;
        let owner = self.owner();
        let reference = arena.map([
            ("apiVersion", owner.api_version.into()),
            ("kind", owner.kind.into()),
            ("name", owner.name.into()),
            ("uid", owner.uid.into()),
            ("controller", true.into()),
            ("blockOwnerDeletion", true.into()),
        ]);
        let identity = [
            ("generateName", arena.join(&[owner.name, "-"]).into()),
            ("namespace", self.namespace.into()),
            ("ownerReferences", arena.list([reference])),
        ];
        let copied = template.get("metadata").entries().iter().copied();
        let copied =
            copied.filter(|(key, _)| ["labels", "annotations", "finalizers"].contains(key));
        let spec = template.get("spec");
        let pod = arena.map([
            ("apiVersion", "v1".into()),
            ("kind", "Pod".into()),
            ("metadata", arena.map(identity.into_iter().chain(copied))),
            ("spec", spec),
        ]);
        let pod =
            with_defaults_around(arena, release, pod, if is_decoded { spec } else { Value::Null });
        Edit::apply(arena, release, pod, |pod| self.adapt(pod, owner))
    }

    /// The workload's kind, if it is one whose controller podgate knows.
    fn kind(&self) -> &'a str {
        match Kind::of(self.workload) {
            Kind { group: "" | "apps" | "batch" | "extensions", name, .. }
            | Kind { group: "apps.openshift.io", name: name @ "DeploymentConfig", .. }
            | Kind { group: "argoproj.io", name: name @ "Rollout", .. } => name,
            // Knative runs each revision as a Deployment.
            Kind { group: "serving.knative.dev", .. } => "Deployment",
            _ => "",
        }
    }

    fn owner(&self) -> Owner<'a> {
        let (MadeUp { uid, hash, minute, .. }, metadata) =
            (self.made_up, self.workload.get("metadata"));
        let name = metadata.get("name").as_str().unwrap_or("pod");
        let made = |api_version, kind, suffix| Owner {
            api_version,
            kind,
            name: self.arena.join(&[name, "-", suffix]),
            uid,
        };
        match self.kind() {
            "Deployment" | "Rollout" => made("apps/v1", "ReplicaSet", *hash),
            "DeploymentConfig" => made("v1", "ReplicationController", "1"),
            "CronJob" | "ScheduledJob" => made("batch/v1", "Job", self.arena.format(minute)),
            _ => Owner {
                api_version: self.workload.get("apiVersion").text(),
                kind: self.workload.get("kind").text(),
                name,
                uid: metadata.get("uid").as_str().unwrap_or(uid),
            },
        }
    }

    /// Makes the changes that are particular to the kind.
    fn adapt(&self, pod: &mut Edit<'a>, owner: Owner<'a>) {
        let (spec, hash) = (self.workload.get("spec"), self.made_up.hash);
        match self.kind() {
            "Deployment" => label(pod, &[("pod-template-hash", hash.into())]),
            "Rollout" => label(pod, &[("rollouts-pod-template-hash", hash.into())]),
            "DeploymentConfig" => {
                let config = self.workload.get("metadata").get("name");
                label(pod, &[("deployment", owner.name.into()), ("deploymentconfig", config)]);
            }
            "DaemonSet" => self.daemon(pod),
            "StatefulSet" => self.stateful(pod, owner.name),
            "Job" => self.of_job(pod, owner.name, spec),
            "CronJob" | "ScheduledJob" => {
                let job = spec.get("jobTemplate").get("spec");
                if !job.get("manualSelector").is_true() {
                    pod.fill_map(
                        "metadata.labels",
                        &job_labels(owner.name.into(), owner.uid.into()),
                    );
                }
                self.of_job(pod, owner.name, job);
            }
            _ => {}
        }
    }

    /// A daemon is tied to its node, and tolerates what may ail the node.
    fn daemon(&self, pod: &mut Edit<'a>) {
        let arena = self.arena;
        let generation = self.workload.get("metadata").get("annotations").find(TEMPLATE_GENERATION);
        label(
            pod,
            &[
                (REVISION, self.made_up.hash.into()),
                ("pod-template-generation", generation.unwrap_or("1".into())),
            ],
        );
        pod.within("spec", |spec| {
            let mut tolerations = spec.get("tolerations").items().to_vec();
            for &(key, effect) in daemon_taints(spec.value) {
                let endless = arena.map([
                    ("key", key.into()),
                    ("operator", "Exists".into()),
                    ("effect", effect.into()),
                ]);
                let is_same = |own: &&mut Value| {
                    ["key", "operator", "value", "effect"]
                        .iter()
                        .all(|field| own.get(field) == endless.get(field))
                };
                if tolerations.iter_mut().filter(is_same).map(|own| *own = endless).count() == 0 {
                    tolerations.push(endless);
                }
            }
            spec.set("tolerations", arena.list(tolerations));

            let names = arena.list([self.made_up.node.into()]);
            let named = arena.map([
                ("key", "metadata.name".into()),
                ("operator", "In".into()),
                ("values", names),
            ]);
            let terms = arena.list([arena.map([("matchFields", arena.list([named]))])]);
            spec.within(
                "affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution",
                |selector| {
                    selector.set("nodeSelectorTerms", terms);
                },
            );
        });
    }

    /// A StatefulSet's pod has a fixed name, and a volume for each claim template.
    fn stateful(&self, pod: &mut Edit<'a>, set: &'a str) {
        let (arena, own) = (self.arena, self.workload.get("spec"));
        let start = own.get("ordinals").get("start").as_int().unwrap_or_default();
        let ordinal = arena.format(start.saturating_add(self.made_up.index));
        let name = arena.join(&[set, "-", ordinal]);
        pod.within("metadata", |metadata| metadata.set("name", name));
        label(
            pod,
            &[
                (REVISION, arena.join(&[set, "-", self.made_up.hash]).into()),
                ("statefulset.kubernetes.io/pod-name", name.into()),
                ("apps.kubernetes.io/pod-index", ordinal.into()),
            ],
        );
        pod.within("spec", |spec| {
            spec.set("hostname", name);
            match own.get("serviceName").text() {
                "" => spec.remove("subdomain"),
                service => spec.set("subdomain", service),
            }
            let claims = own.get("volumeClaimTemplates").items().iter();
            let claims = claims.map(|claim| claim.get("metadata").get("name").text());
            if claims.len() == 0 {
                return;
            }
            let is_claimed: HashSet<_> = claims.clone().collect();
            let claimed = claims.map(|claim| {
                let source = arena.map([("claimName", arena.join(&[claim, "-", name]).into())]);
                arena.map([("name", claim.into()), ("persistentVolumeClaim", source)])
            });
            let others = spec.get("volumes").items().iter().copied();
            let others = others.filter(|volume| !is_claimed.contains(volume.get("name").text()));
            spec.set("volumes", arena.list(claimed.chain(others)));
        });
    }

    /// A Job's pod is kept until it is counted, and may be told its index.
    fn of_job(&self, pod: &mut Edit<'a>, job: &'a str, spec: Value<'a>) {
        const TRACKING: Value = Value::Str("batch.kubernetes.io/job-tracking");
        const VARIABLE: &str = r#"{"name": "JOB_COMPLETION_INDEX", "valueFrom": {"fieldRef": {"apiVersion": "v1",
            "fieldPath": "metadata.labels['batch.kubernetes.io/job-completion-index']"}}}"#;

        if !pod.get("metadata.finalizers").items().contains(&TRACKING) {
            pod.within("metadata", |metadata| metadata.append("finalizers", &[TRACKING]));
        }
        if spec.get("completionMode").text() != "Indexed" {
            return;
        }
        let (arena, index) = (self.arena, self.arena.format(self.made_up.index));
        label(pod, &[(COMPLETION_INDEX, index.into())]);
        pod.within("metadata", |metadata| {
            // The index must outlast the cut that the API server makes in a long prefix.
            let kept = &job[..job.floor_char_boundary(56 - index.len())];
            metadata.set("generateName", arena.join(&[kept, "-", index, "-"]));
            metadata.within("annotations", |annotations| {
                annotations.set(COMPLETION_INDEX, index);
                if !spec.get("backoffLimitPerIndex").is_null() {
                    annotations.set("batch.kubernetes.io/job-index-failure-count", "0");
                }
            });
        });
        let variable = pod.json(VARIABLE);
        pod.within("spec", |spec| {
            spec.set("hostname", arena.join(&[job, "-", index]));
            for list in CONTAINER_LISTS {
                spec.each(list, |container| {
                    if container
                        .get("env")
                        .items()
                        .iter()
                        .all(|own| own.get("name") != variable.get("name"))
                    {
                        container.append("env", &[variable]);
                    }
                });
            }
        });
    }
}

fn label<'a>(pod: &mut Edit<'a>, labels: &[Entry<'a>]) {
    pod.within("metadata.labels", |own| {
        labels.iter().for_each(|&(key, value)| own.set(key, value))
    });
}
