//! What the server sets on a new object between mutating and validating admission.

use foldhash::{HashMap, HashSet};
use podgate_document::{Arena, Entry, Value};

use super::MadeUp;
use super::defaults::{self, workload::TEMPLATE_GENERATION};
use super::edit::{EMPTY, Edit};
use super::resources::qos_class;
use super::schema::Schema;
use crate::Release;

// Fixed values for what the server allocates.
const CLUSTER_IP: &str = "10.96.0.100";
const FIRST_NODE_PORT: i64 = 30_000;

const KINDS_WITH_GENERATION: &[&str] = &[
    "PodTemplate",
    "ReplicationController",
    "ReplicaSet",
    "Deployment",
    "DaemonSet",
    "StatefulSet",
    "Job",
    "CronJob",
    "PodDisruptionBudget",
    "Ingress",
    "IngressClass",
    "NetworkPolicy",
    "PriorityClass",
];

/// A new, defaulted object as validating admission sees it. Where the server would make up a value
/// (a UID, a time, a name's suffix, an address, a node port) there is a fixed one.
///
/// A UID or creation time that the object has serves as well as a fixed one, and is kept.
pub fn prepared_for_create<'a>(
    arena: &'a Arena,
    release: Release,
    made_up: &MadeUp,
    object: Value<'a>,
) -> Value<'a> {
    let kind = object.get("kind").text();
    let schema = Schema::of_object(object);
    Edit::apply(arena, release, object, |object| {
        object.within("metadata", |metadata| {
            identify(metadata, made_up);
            let is_new_to_it = match kind {
                "Pod" => metadata.since(33),
                "HorizontalPodAutoscaler" => metadata.since(37),
                _ => false,
            };
            if schema.is_none() || is_new_to_it || KINDS_WITH_GENERATION.contains(&kind) {
                metadata.set("generation", 1);
            }
        });
        let Some(schema) = schema else { return };
        if schema.field("status").is_some() {
            object.set("status", schema.default_of("status").unwrap_or(EMPTY));
        }
        match kind {
            "Pod" => pod(object),
            "Job" => job(object),
            "DaemonSet" => object.within("metadata.annotations", |annotations| {
                if annotations.value.get(TEMPLATE_GENERATION).text() == "0" {
                    annotations.set(TEMPLATE_GENERATION, "1");
                }
            }),
            "Service" => object.within("spec", service),
            "Namespace" => {
                defaults::other::namespace(object);
                object.within("spec", |spec| add_finalizer(spec, "kubernetes"));
            }
            "PersistentVolumeClaim" => claim(object),
            "PersistentVolume" => {
                object.within("metadata", |own| add_finalizer(own, "kubernetes.io/pv-protection"));
                object
                    .within("status", |status| status.set("lastPhaseTransitionTime", made_up.time));
            }
            "ServiceAccount" => object.each("secrets", |secret| {
                secret.value = arena.map(secret.value.find("name").map(|name| ("name", name)));
            }),
            _ => {}
        }
    })
}

fn identify(metadata: &mut Edit<'_>, MadeUp { suffix, uid, time, .. }: &MadeUp) {
    let prefix = metadata.get("generateName").text();
    if metadata.get("name").text().is_empty() && !prefix.is_empty() {
        let prefix = &prefix[..prefix.floor_char_boundary(63 - suffix.len())];
        metadata.set("name", metadata.arena.format(format_args!("{prefix}{suffix}")));
    }
    metadata.fill("uid", *uid);
    metadata.fill("creationTimestamp", *time);
    for key in ["deletionTimestamp", "deletionGracePeriodSeconds", "selfLink"] {
        metadata.remove(key);
    }
}

fn pod(pod: &mut Edit<'_>) {
    const GATED: &str = r#"[{"type": "PodScheduled", "status": "False", "reason": "SchedulingGated",
        "message": "Scheduling is blocked due to non-empty scheduling gates",
        "lastProbeTime": null, "lastTransitionTime": null}]"#;

    let (metadata, spec) = (pod.get("metadata"), pod.get("spec"));
    pod.within("status", |status| {
        status.set("phase", "Pending");
        status.set("qosClass", qos_class(status.arena, spec));
        if !spec.get("schedulingGates").items().is_empty() {
            status.set("conditions", status.json(GATED));
            if status.since(32) {
                status.each("conditions", |gated| {
                    gated.set("lastTransitionTime", MadeUp::USUAL.time)
                });
            }
        }
    });
    pod.within("spec", |spec| {
        if spec.has("affinity") || spec.has("topologySpreadConstraints") {
            merge_label_keys(spec, metadata.get("labels"));
        }
    });
    super::app_armor::sync(pod);
}

/// Turns each term's `matchLabelKeys` and `mismatchLabelKeys` into requirements of its selector.
fn merge_label_keys<'a>(spec: &mut Edit<'a>, labels: Value<'a>) {
    let arena = spec.arena;
    let labels: HashMap<_, _> = labels.entries().iter().copied().collect();
    let merge = |term: &mut Edit<'a>| {
        if !term.has("labelSelector") {
            return;
        }
        // A pod that a cluster has stored has these requirements already.
        let existing = term.get("labelSelector.matchExpressions").items();
        let existing: HashSet<_> = existing.iter().map(|each| each.get("key").text()).collect();
        for (keys, operator) in [("matchLabelKeys", "In"), ("mismatchLabelKeys", "NotIn")] {
            let keys = term.get(keys).items().iter().filter(|key| !existing.contains(key.text()));
            let requirements = arena.collect(keys.filter_map(|&key| {
                let values = arena.list([*labels.get(key.text())?]);
                Some(arena.map([("key", key), ("operator", operator.into()), ("values", values)]))
            }));
            term.within("labelSelector", |selector| {
                selector.append("matchExpressions", requirements)
            });
        }
    };
    for side in ["affinity.podAffinity", "affinity.podAntiAffinity"] {
        spec.within(side, |terms| {
            terms.each("requiredDuringSchedulingIgnoredDuringExecution", merge);
            terms.each("preferredDuringSchedulingIgnoredDuringExecution", |weighted| {
                weighted.within("podAffinityTerm", merge);
            });
        });
    }
    if spec.since(34) {
        spec.each("topologySpreadConstraints", merge);
    }
}

/// Ties a Job to its pods by labels.
fn job(job: &mut Edit<'_>) {
    if job.get("spec.manualSelector").is_true() {
        return;
    }
    let (name, uid) = (job.get("metadata.name").text().into(), job.get("metadata.uid"));
    let labels = job_labels(name, uid);
    // Labels that the Job took from its template are, in the server, one and the same map.
    if job.get("metadata.labels").is_shared_with(job.get("spec.template.metadata.labels")) {
        job.fill_map("metadata.labels", &labels);
    }
    job.fill_map("spec.template.metadata.labels", &labels);
    job.fill_map("spec.selector.matchLabels", &labels[..1]);
}

/// The labels of a Job's pods. The Job selects them by the first.
pub(crate) fn job_labels<'a>(name: Value<'a>, uid: Value<'a>) -> [Entry<'a>; 4] {
    [
        ("batch.kubernetes.io/controller-uid", uid),
        ("batch.kubernetes.io/job-name", name),
        ("controller-uid", uid),
        ("job-name", name),
    ]
}

/// Allocates addresses and ports as a cluster with IPv4 alone does.
fn service(spec: &mut Edit<'_>) {
    let kind = spec.get("type").text();
    if kind == "ExternalName" {
        return;
    }
    spec.fill("clusterIP", CLUSTER_IP);
    spec.fill("clusterIPs", spec.arena.list([spec.get("clusterIP")]));
    let is_bare_name = spec.get("clusterIP").text() == "None" && !spec.has("selector");
    spec.fill("ipFamilyPolicy", if is_bare_name { "RequireDualStack" } else { "SingleStack" });
    let is_dual = is_bare_name && spec.get("ipFamilyPolicy").text() != "SingleStack";
    spec.fill("ipFamilies", spec.json(if is_dual { r#"["IPv4", "IPv6"]"# } else { r#"["IPv4"]"# }));

    let mut next = FIRST_NODE_PORT;
    if kind == "NodePort" || spec.get("allocateLoadBalancerNodePorts").is_true() {
        spec.each("ports", |port| {
            port.fill("nodePort", next);
            next += 1;
        });
    }
    if kind == "LoadBalancer" && spec.get("externalTrafficPolicy").text() == "Local" {
        spec.fill("healthCheckNodePort", next);
    }
}

fn claim(claim: &mut Edit<'_>) {
    claim.set("status", EMPTY);
    claim.within("metadata", |metadata| add_finalizer(metadata, "kubernetes.io/pvc-protection"));
    claim.within("spec", |spec| {
        if !spec.has("dataSourceRef.namespace") {
            spec.fill("dataSource", spec.get("dataSourceRef"));
        }
        spec.fill("dataSourceRef", spec.get("dataSource"));
    });
}

fn add_finalizer(holder: &mut Edit<'_>, name: &'static str) {
    if !holder.get("finalizers").items().contains(&name.into()) {
        holder.append("finalizers", &[name.into()]);
    }
}
