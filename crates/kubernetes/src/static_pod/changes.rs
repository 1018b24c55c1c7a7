//! Whether two versions of a static pod differ in anything that their author wrote.

use podgate_document::{Draft, Node, Value};

use super::{HASH, without_local};
use crate::api::{self, MadeUp};
use crate::plugins::{self, LIMIT_RANGER_ANNOTATION, Objects};
use crate::{Pod, Release};

/// What a cluster's PriorityClasses and RuntimeClasses decide.
const FROM_CLASSES: [&str; 3] = ["priority", "preemptionPolicy", "overhead"];
const NODE_LABELS: [&str; 2] = ["topology.kubernetes.io/zone", "topology.kubernetes.io/region"];

/// The hashes are not compared, since a real kubelet's is never podgate's.
pub(super) fn differ<'a>(
    release: Release,
    new: Node<'a>,
    mirror: Value<'a>,
    old: Node<'a>,
) -> bool {
    let arena = new.arena();
    if old.get("metadata").get("resourceVersion").is_null() {
        return written_part(new, &[]) != written_part(old, &[]);
    }
    // The API server has added to a mirror pod that it stores, so add the same to the new one.
    let (old, made_up) = (without_limit_range_defaults(release, old), &MadeUp::USUAL);
    let stored = plugins::mutate(arena, release, made_up, &Objects::default(), mirror);
    let stored = api::without_disabled_fields(arena, release, stored);
    let stored = Node::root(arena, api::prepared_for_create(arena, release, made_up, stored));
    let is_unwritten = |field: &&str| new.value().get("spec").get(field).is_null();
    let mut ignored: Vec<_> = FROM_CLASSES.into_iter().filter(is_unwritten).collect();
    // A class that the manifest does not name, and that is not built in, is the cluster's default.
    if !old.get("spec").get("priorityClassName").text().starts_with("system-") {
        ignored.extend(["priorityClassName"].into_iter().filter(is_unwritten));
    }
    written_part(stored, &ignored) != written_part(old, &ignored)
}

fn written_part<'a>(pod: Node<'a>, ignored: &[&str]) -> [Value<'a>; 3] {
    let (arena, pod) = (pod.arena(), Pod::new(pod));
    [
        pod.spec.without(arena, ignored),
        pod.labels().without(arena, &NODE_LABELS),
        without_local(pod.annotations()).without(arena, &[HASH, LIMIT_RANGER_ANNOTATION]),
    ]
}

/// Undoes what LimitRanger says it has set, as in `cpu, memory request for container etcd`.
fn without_limit_range_defaults(release: Release, object: Node<'_>) -> Node<'_> {
    let (arena, pod) = (object.arena(), Pod::new(object));
    let notes = pod.annotations().get(LIMIT_RANGER_ANNOTATION).text();
    let mut draft = Draft::new(object.value());
    for note in notes.trim_start_matches("LimitRanger plugin set: ").split("; ") {
        let container = note.rsplit(' ').next().and_then(|name| pod.container(name));
        for (words, side) in [(" request for ", "requests"), (" limit for ", "limits")] {
            if let (Some(container), Some((names, _))) = (container, note.split_once(words)) {
                let amounts = container.node.get("resources").get(side);
                names.split(", ").for_each(|name| draft.remove(amounts.get(name).path()));
            }
        }
    }
    Node::root(arena, api::with_defaults(arena, release, draft.finish(arena)))
}
