//! The values that only a cluster can choose, and that a fix therefore never writes.

use foldhash::HashMap;
use podgate_document::{Arena, Value};
use podgate_engine::Verdict;

/// A key, after the key of the map that holds it.
type Field<'a> = (&'a str, &'a str);

/// The starts of the annotations that record how one pod was admitted.
const RECORDS: &[&str] = &[
    "kubernetes.io/psp",
    SCC,
    "original-image.podgate.dev/",
    "original-volume-image.podgate.dev/",
    "security.openshift.io/validated-scc-subject-type",
    "yunikorn.apache.org/user.info",
];
const SCC: &str = "openshift.io/scc";

/// An SCC can take each of these from the namespace.
const SCC_FIELDS: &[Field<'static>] = &[
    ("securityContext", "fsGroup"),
    ("securityContext", "runAsUser"),
    ("securityContext", "seLinuxOptions"),
    ("securityContext", "supplementalGroups"),
];

/// The namespace decides whether YuniKorn sets these. It and the PriorityClass give their values.
const YUNIKORN_FIELDS: &[Field<'static>] = &[
    ("annotations", "yunikorn.apache.org/allow-preemption"),
    ("labels", "applicationId"),
    ("labels", "queue"),
    ("labels", "yunikorn.apache.org/app-id"),
    ("spec", "schedulerName"),
];

/// The object with the policies' changes, but for those that are the cluster's to make.
pub fn without_cluster_choices<'a>(arena: &'a Arena, verdict: &Verdict<'a>) -> Value<'a> {
    let edited = verdict.for_fix(arena).object;
    let pod = edited.at(verdict.template.unwrap_or_default());
    let has_scc = pod.get("metadata").get("annotations").find(SCC).is_some();
    let has_yunikorn = pod.get("spec").get("schedulerName").text() == "yunikorn";
    let is_chosen = |field: Field<'a>| {
        (field.0 == "annotations" && RECORDS.iter().any(|record| field.1.starts_with(record)))
            || (has_scc && SCC_FIELDS.contains(&field))
            || (has_yunikorn && YUNIKORN_FIELDS.contains(&field))
    };
    restored(arena, "", verdict.converted, edited, &is_chosen)
}

/// `edited`, the value of the key `parent`, with each chosen field as it is in `written`.
fn restored<'a>(
    arena: &'a Arena,
    parent: &'a str,
    written: Value<'a>,
    edited: Value<'a>,
    is_chosen: &impl Fn(Field<'a>) -> bool,
) -> Value<'a> {
    match edited {
        _ if edited == written => edited,
        Value::Map(entries) => {
            let written: HashMap<_, _> = written.entries().iter().copied().collect();
            arena.map(entries.iter().filter_map(|&(key, value)| {
                let own = written.get(key).copied();
                if is_chosen((parent, key)) {
                    return Some((key, own?));
                }
                match restored(arena, key, own.unwrap_or_default(), value, is_chosen) {
                    // A map that was made only to hold such fields goes with them.
                    Value::Map([]) if !value.entries().is_empty() => {
                        Some((key, own.filter(|own| own.entries().is_empty())?))
                    }
                    kept => Some((key, kept)),
                }
            }))
        }
        Value::List(containers)
            if matches!(parent, "containers" | "initContainers" | "ephemeralContainers") =>
        {
            let name = |container: Value<'a>| container.get("name").text();
            let written: HashMap<_, _> = written.items().iter().map(|&c| (name(c), c)).collect();
            arena.list(containers.iter().map(|&container| {
                let own = written.get(name(container)).copied().unwrap_or_default();
                restored(arena, parent, own, container, is_chosen)
            }))
        }
        other => other,
    }
}
