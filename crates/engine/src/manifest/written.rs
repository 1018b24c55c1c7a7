//! Which of the policies' changes may be written to a file.
//!
//! Both questions are settled by judging again. A change that differs when the made-up values do was
//! derived from one. A change after which the file gives another pod displaces something.

use foldhash::HashMap;
use podgate_document::Step::{Index, Key};
use podgate_document::{Arena, Draft, Node, Path, Value, bulk, rebase};
use podgate_kubernetes::api::MadeUp;
use podgate_kubernetes::plugins::Lookup;

use super::{Manifest, Verdict};
use crate::pipeline::Prediction;

/// The fields of a pod's spec that decide what the cluster puts in others.
const DECIDING: [&str; 6] = [
    "automountServiceAccountToken",
    "serviceAccountName",
    "serviceAccount",
    "runtimeClassName",
    "priorityClassName",
    "hostNetwork",
];
/// The fields of a spec or a container to which no controller or plugin adds.
const PLAIN: [&str; 4] = ["securityContext", "image", "imagePullPolicy", "schedulerName"];
const CONTAINERS: [&str; 2] = ["containers", "initContainers"];

/// A manifest with the changes that may be written to it.
#[derive(Clone, Debug)]
pub struct Written<'a> {
    /// The manifest as it was written, with those changes.
    pub object: Value<'a>,
    /// The fields whose changes are left to the webhook, each with the reason.
    pub withheld: Vec<(Path<'a>, Withheld)>,
}

/// Why a change is left to the webhook.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Withheld {
    /// It holds a value that podgate made up, or one derived from it.
    #[error("it depends on a value that only the cluster can choose")]
    MadeUp,
    /// Written down, it would change what a controller or a built-in plugin adds.
    #[error("writing it would change what the cluster adds to the pod")]
    Displaces,
    /// A pod with pull secrets of its own gets none from its ServiceAccount.
    #[error("it would displace the pull secrets of the ServiceAccount, which was not given")]
    UnknownAccount,
    /// Without the changes that are withheld, it would give another pod.
    #[error("it goes with another change that cannot be written")]
    Dependent,
}

impl<'a> Verdict<'a> {
    /// For `mutate`: [`Self::edited`], without what is derived from a made-up value.
    pub fn without_made_up(&self, arena: &'a Arena) -> Written<'a> {
        let mut written = self.agreed(arena);
        if !written.withheld.is_empty() {
            self.keep_the_pod(arena, &mut written);
        }
        written
    }

    /// For `--fix`: the same, and without what would make the file give another pod than it does now.
    pub fn for_fix(&self, arena: &'a Arena) -> Written<'a> {
        let mut written = self.agreed(arena);
        for pod in self.pods.iter().filter(|pod| matches!(pod.service_account, Lookup::Unknown)) {
            let field = Node::root(arena, self.unchanged(arena))
                .at(pod.template)
                .get("spec")
                .get("imagePullSecrets");
            if field.value().items().is_empty() {
                self.restore(arena, &mut written, [field.path()], Withheld::UnknownAccount);
            }
        }
        let is_plain = |pod: &Prediction<'a>| {
            let changed =
                differing_fields(Node::root(arena, pod.before).get("spec"), pod.after.get("spec"));
            changed.iter().all(|path| {
                PLAIN.iter().any(|&key| path.split_last().is_some_and(|it| it.1 == key.into()))
            })
        };
        if !written.withheld.is_empty() || !self.pods.iter().all(is_plain) {
            self.keep_the_pod(arena, &mut written);
        }
        written
    }

    /// The changes on which two predictions agree, whose made-up values all differ.
    fn agreed(&self, arena: &'a Arena) -> Written<'a> {
        let (base, edited) = (self.unchanged(arena), self.edited(arena));
        if self.changes().next().is_none() || edited == base {
            return Written { object: edited, withheld: Vec::new() };
        }
        // Most rules cannot read a made-up value, but one may still change an item that holds one.
        let other = match self.policies.reads_identity()
            || mentions_token(edited) && !mentions_token(base)
        {
            true => self
                .again(arena, self.manifest, &MadeUp::OTHER)
                .map_or(base, |other| other.edited(arena)),
            false => edited,
        };
        let mut withheld = Vec::new();
        let object = agreement(Node::root(arena, base), edited, other, &mut withheld);
        Written {
            object,
            withheld: withheld.into_iter().map(|path| (path, Withheld::MadeUp)).collect(),
        }
    }

    /// Withholds more and more, until the written object gives the pods that the manifest gives.
    fn keep_the_pod(&self, arena: &'a Arena, written: &mut Written<'a>) {
        let base = self.unchanged(arena);
        for attempt in 0..3 {
            if written.object == base {
                return;
            }
            // The file may have a Template's parameters where the object has their values.
            let object = rebase(arena, self.converted, base, written.object);
            let again = self.again(arena, Manifest::of(object), &MadeUp::USUAL);
            let others = again.as_ref().map_or(&[][..], |again| &again.pods);
            let mut is_same = others.len() == self.pods.len();
            for (own, other) in self.pods.iter().zip(others) {
                let spec = Node::root(arena, base).at(own.template).get("spec");
                let [own, other] =
                    [own, other].map(|pod| unordered(arena, "", pod.admitted.get("spec")));
                if own != other {
                    is_same = false;
                    let fields = match attempt {
                        0 => differing_fields(Node::root(arena, own), other)
                            .into_iter()
                            .map(|path| by_name(spec, own, path))
                            .collect(),
                        _ => DECIDING.map(|key| spec.get(key).path()).to_vec(),
                    };
                    self.restore(arena, written, fields, Withheld::Displaces);
                }
            }
            if is_same {
                return;
            }
        }
        self.restore(arena, written, self.templates.iter().copied(), Withheld::Dependent);
    }

    /// Puts fields back as the manifest has them.
    fn restore(
        &self,
        arena: &'a Arena,
        written: &mut Written<'a>,
        fields: impl IntoIterator<Item = Path<'a>>,
        why: Withheld,
    ) {
        let (base, mut draft) = (self.unchanged(arena), Draft::new(written.object));
        for path in fields.into_iter().filter(|&path| base.at(path) != written.object.at(path)) {
            match base.at(path) {
                Value::Null => draft.remove(path),
                own => draft.set(path, own),
            }
            written.withheld.push((path, why));
        }
        written.object = draft.finish(arena);
    }
}

fn mentions_token(value: Value<'_>) -> bool {
    value.text().strip_prefix("kube-api-access-") == Some(MadeUp::USUAL.suffix)
        || value.items().iter().any(|&item| mentions_token(item))
        || value.entries().iter().any(|&(_, value)| mentions_token(value))
}

/// `base` with the changes that `one` and `other` share. Null stands for no value. A new item of a
/// list is taken whole or not at all.
fn agreement<'a>(
    base: Node<'a>,
    one: Value<'a>,
    other: Value<'a>,
    withheld: &mut Vec<Path<'a>>,
) -> Value<'a> {
    let arena = base.arena();
    match (base.value(), one, other) {
        _ if one == other || one == base.value() => return one,
        (Value::Map(_) | Value::Null, Value::Map(entries), Value::Map(_) | Value::Null) => {
            let (in_one, in_other) = (bulk::key_finder(one), bulk::key_finder(other));
            let removed = base.value().entries().iter().filter(|(key, _)| in_one(key).is_none());
            let all = entries.iter().copied().chain(removed.map(|&(key, _)| (key, Value::Null)));
            let kept = arena.collect(all.filter_map(|(key, value)| {
                let other = in_other(key).unwrap_or_default();
                let agreed = if value == other {
                    value
                } else {
                    agreement(base.get(key), value, other, withheld)
                };
                (!agreed.is_null() || value.is_null() && in_one(key).is_some())
                    .then_some((key, agreed))
            }));
            return if kept.is_empty() && base.is_null() { Value::Null } else { Value::Map(kept) };
        }
        (Value::List(_) | Value::Null, Value::List(ones), Value::List(others))
            if ones.len() == others.len() =>
        {
            let name = |item: Value<'a>| item.get("name").as_str();
            let items: Vec<_> = base.items().collect();
            let named: HashMap<_, _> =
                items.iter().filter_map(|&item| Some((name(item.value())?, item))).collect();
            let kept = arena.collect(ones.iter().zip(others).enumerate().filter_map(
                |(index, (&one, &other))| {
                    let origin = match name(one) {
                        _ if one == other => return Some(one),
                        _ if items.len() == ones.len() => Some(items[index]),
                        own => named.get(own?).copied(),
                    };
                    Some(agreement(origin?, one, other, withheld))
                },
            ));
            if kept.len() < ones.len() {
                withheld.push(base.path());
            }
            return if kept.is_empty() && base.is_null() { Value::Null } else { Value::List(kept) };
        }
        _ => withheld.push(base.path()),
    }
    base.value()
}

/// The fields in which two specs differ. Containers that are in both are compared field by field.
fn differing_fields<'a>(one: Node<'a>, other: Value<'a>) -> Vec<Path<'a>> {
    let added = other.entries().iter().filter(|(key, _)| one.find(key).is_none());
    let keys = one.value().entries().iter().chain(added).map(|&(key, _)| key);
    let mut fields = Vec::new();
    for key in keys.filter(|key| one.value().get(key) != other.get(key)) {
        let (own, others) = (one.get(key), other.get(key).items());
        if CONTAINERS.contains(&key) && own.items().len() == others.len() {
            fields.extend(
                own.items().zip(others).flat_map(|(own, &other)| differing_fields(own, other)),
            );
        } else {
            fields.push(own.path());
        }
    }
    fields
}

/// A path in a pod's `spec` as a path in the manifest, where a container may stand elsewhere or not at all.
fn by_name<'a>(written: Node<'a>, spec: Value<'a>, path: Path<'a>) -> Path<'a> {
    let [Key(list), Index(index), Key(field)] = path.steps()[..] else {
        return written.at(path).path();
    };
    let name = |containers: Value<'a>| containers.items().get(index).map(|it| it.get("name"));
    let own = written.get(list);
    let is_in_place = name(own.value()) == name(spec.get(list))
        && own.items().len() == spec.get(list).items().len();
    if is_in_place {
        own.path().join(written.arena(), index).join(written.arena(), field)
    } else {
        own.path()
    }
}

/// A spec with its lists sorted where their order means nothing, since the cluster adds to their ends.
fn unordered<'a>(arena: &'a Arena, key: &str, value: Value<'a>) -> Value<'a> {
    match value {
        Value::List(items) if matches!(key, "tolerations" | "volumes" | "volumeMounts" | "env") => {
            let mut items = items.to_vec();
            items.sort_by_key(|item| {
                ["name", "mountPath", "key", "effect", "value"].map(|key| item.get(key).text())
            });
            arena.list(items)
        }
        Value::List(items) if CONTAINERS.contains(&key) => {
            arena.list(items.iter().map(|&item| unordered(arena, "", item)))
        }
        Value::Map(entries) if key.is_empty() => {
            arena.map(entries.iter().map(|&(key, value)| (key, unordered(arena, key, value))))
        }
        other => other,
    }
}
