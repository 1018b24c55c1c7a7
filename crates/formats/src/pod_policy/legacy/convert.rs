//! Moving each annotation's JSON into its field.

use podgate_document::{Arena, Draft, Node, Value, read_json};
use podgate_engine::{Edits, Finding, Reason, View};
use podgate_kubernetes::{Pod, api};

use crate::common::edits::Toleration;
use crate::common::legacy::{
    AFFINITY, INIT_CONTAINERS, INIT_STATUSES, TOLERATIONS, is_convertible,
};

const UNREADABLE: &str = "legacy/unreadable";

/// An annotation that cannot be converted, and why.
struct Unreadable<'a>(&'a str, String);

/// Converts all of a pod's or template's legacy annotations, or reports one and converts none.
pub(super) fn into_fields<'a>(view: &View<'a>, edits: &mut Edits<'a>, pod: &Pod<'a>) {
    let annotations = pod.annotations();
    let all = annotations.value().entries();
    let is_reported = || edits.findings.so_far().iter().any(|finding| finding.rule == UNREADABLE);
    if !all.iter().any(|(key, _)| is_convertible(key)) || is_reported() {
        return;
    }
    let mut draft = edits.draft();
    if let Err(Unreadable(key, why)) = set_fields(&mut draft, pod, view.pod().is_some()) {
        let message = format_args!("annotation {key} cannot be converted: {why}");
        let finding = view.finding(UNREADABLE, annotations.get(key).path(), message);
        return edits.findings.report(Finding { reason: Reason::Invalid, ..finding });
    }
    match view.arena.map(all.iter().copied().filter(|(key, _)| !is_convertible(key))) {
        Value::Map([]) => draft.remove(annotations.path()),
        rest => draft.set(annotations.path(), rest),
    }
    edits.apply(&draft);
}

fn set_fields<'a>(
    draft: &mut Draft<'a>,
    pod: &Pod<'a>,
    has_status: bool,
) -> Result<(), Unreadable<'a>> {
    let (arena, annotations) = (pod.node.arena(), pod.annotations().value());
    let first_of = |keys: [&'a str; 2]| keys.into_iter().find(|k| annotations.find(k).is_some());
    let mut replace = |field: Node<'a>, list: Value<'a>| match list.items() {
        [] if field.is_null() => {}
        [] => draft.remove(field.path()),
        _ => draft.set(field.path(), list),
    };
    if let Some(key) = first_of(INIT_CONTAINERS) {
        replace(pod.spec.get("initContainers"), spec_field(pod, key, "initContainers")?);
    }
    if let Some(key) = first_of(INIT_STATUSES).filter(|_| has_status) {
        let statuses = parsed(arena, annotations, key)?;
        let is_list = matches!(statuses, Value::List(_) | Value::Null);
        if !is_list || !statuses.items().iter().all(|status| matches!(status, Value::Map(_))) {
            return Err(Unreadable(key, "expected a list of container statuses".into()));
        }
        replace(pod.node.get("status").get("initContainerStatuses"), statuses);
    }

    // For these two, an empty value means none.
    let is_set = |key| !annotations.get(key).is_null() && annotations.get(key) != Value::Str("");
    if is_set(TOLERATIONS) {
        let written = Node::root(arena, parsed(arena, annotations, TOLERATIONS)?);
        written
            .decode::<Option<Vec<Toleration>>>()
            .map_err(|invalid| Unreadable(TOLERATIONS, invalid.to_string()))?;
        let field = pod.spec.get("tolerations");
        let own = field.value().items().iter().map(|&own| identity(own));
        let mut seen: foldhash::HashSet<_> = own.collect();
        for &toleration in written.value().items().iter().filter(|&&t| seen.insert(identity(t))) {
            draft.push(field.path(), toleration);
        }
    }
    if is_set(AFFINITY) {
        let written = spec_field(pod, AFFINITY, "affinity")?;
        for kind in ["nodeAffinity", "podAffinity", "podAntiAffinity"] {
            let field = pod.spec.get("affinity").get(kind);
            if field.is_null() && !written.get(kind).is_null() {
                draft.set(field.path(), written.get(kind));
            }
        }
    }
    Ok(())
}

/// What makes two tolerations tolerate the same taints.
fn identity(toleration: Value<'_>) -> ([&str; 3], bool) {
    let texts = ["key", "value", "effect"].map(|field| toleration.get(field).text());
    (texts, toleration.get("operator").text() == "Exists")
}

fn parsed<'a>(
    arena: &'a Arena,
    annotations: Value<'a>,
    key: &'a str,
) -> Result<Value<'a>, Unreadable<'a>> {
    read_json(arena, annotations.get(key).text())
        .map_err(|error| Unreadable(key, error.to_string()))
}

/// An annotation's value, which must have the type of this field of a pod's spec.
fn spec_field<'a>(
    pod: &Pod<'a>,
    key: &'a str,
    field: &'a str,
) -> Result<Value<'a>, Unreadable<'a>> {
    let arena = pod.node.arena();
    let value = parsed(arena, pod.annotations().value(), key)?;
    let alone = arena.map([("spec", arena.map([(field, value)]))]);
    match api::type_errors(Node::root(arena, alone)).first() {
        Some(invalid) => Err(Unreadable(key, invalid.to_string())),
        None => Ok(value),
    }
}
