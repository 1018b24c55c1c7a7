//! The updates that each system lets through unjudged.

use podgate_document::{Arena, Value};
use podgate_kubernetes::Pod;

use super::system::System;

/// What garbage collection changes, and what the server sets by itself.
const BOOKKEEPING: &[&str] = &[
    "ownerReferences",
    "finalizers",
    "managedFields",
    "selfLink",
    "resourceVersion",
    "generation",
];

pub(super) fn is_ignored<'a>(system: System, old: &Pod<'a>, new: &Pod<'a>) -> bool {
    let arena = new.node.arena();
    // The API server lets an update only lift a gate, or narrow where a gated pod runs.
    let is_gated = !old.spec.value().get("schedulingGates").items().is_empty();
    let in_spec: &[_] = if is_gated {
        &["schedulingGates", "nodeSelector", "affinity"]
    } else {
        &["schedulingGates"]
    };
    let in_annotations = system.pick::<&[_]>(&[], &["k8s.ovn.org/pod-networks"]);
    let judged = |pod: &Pod<'a>| {
        [
            without(arena, without(arena, pod.metadata.value(), BOOKKEEPING), &["annotations"]),
            without(arena, pod.annotations().value(), in_annotations),
            without(arena, pod.spec.value(), in_spec),
        ]
    };
    judged(old) == judged(new)
}

fn without<'a>(arena: &'a Arena, map: Value<'a>, keys: &[&str]) -> Value<'a> {
    let entries = map.entries().iter().copied();
    arena.map(entries.filter(|(key, value)| !keys.contains(key) && !value.is_null()))
}
