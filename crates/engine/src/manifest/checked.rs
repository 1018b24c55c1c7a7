//! The objects among the checked files, which count as they would once applied.

use podgate_document::{Arena, Node, Value};
use podgate_kubernetes::{Kind, glob, plugins};

use crate::facts::DEFINITION;
use crate::{PolicySet, Target};

const NAMESPACE: Kind = Kind::core("Namespace");

/// The groups whose objects give rights, and so could waive the check that they are part of.
const GRANTING: [&str; 3] =
    ["rbac.authorization.k8s.io", "authorization.openshift.io", "user.openshift.io"];

impl PolicySet {
    /// Whether an object of this kind, among the checked files, can bear on another's verdict.
    pub fn consults(&self, kind: Kind<'_>) -> bool {
        let is_wanted = |target: &Target| match target {
            Target::Pods => false,
            Target::Kind { group, kind: name } => {
                glob::matches(name, kind.name) && glob::matches(group, kind.group)
            }
            Target::Resource { group, resource } => {
                glob::matches(group, kind.group)
                    && glob::matches(resource, self.discover(&Arena::new(), kind).resource.name)
            }
        };
        [NAMESPACE, DEFINITION]
            .iter()
            .chain(&plugins::KINDS)
            .any(|own| kind.is(own.group, own.name))
            || self.looked_up().iter().any(is_wanted)
                && !GRANTING.contains(&kind.group)
                && !self.is_policy_kind(kind)
    }

    /// These policies, in a cluster that has `objects` too. It costs as much as those objects do.
    ///
    /// Only the kinds that it [`consults`](Self::consults) count: no policy, exception or grant.
    /// An object replaces an earlier checked one of its name, but never one that was loaded with
    /// the policies. To such a Namespace it adds the Pod Security modes that that one leaves unset.
    #[must_use]
    pub fn with_checked<'a>(
        &self,
        arena: &'a Arena,
        objects: impl IntoIterator<Item = Value<'a>>,
    ) -> Self {
        let mut loaded = self.loaded().with_new_layer();
        for object in objects.into_iter().filter(|&object| self.consults(Kind::of(object))) {
            let (kind, metadata) = (Kind::of(object), object.get("metadata"));
            let [namespace, name] = ["namespace", "name"].map(|key| metadata.get(key).text());
            let is_namespace = kind.is("", "Namespace");
            let namespace = if self.discover(arena, kind).namespaced { namespace } else { "" };
            let object = match loaded.given(kind, namespace, name) {
                None => object,
                Some(given) if is_namespace => {
                    with_unset_modes(arena, given.open(arena), metadata.get("labels"))
                }
                Some(_) => continue,
            };
            loaded.insert_in(namespace, Node::root(arena, object));
        }
        self.with_loaded(loaded)
    }
}

/// A level and its version go together, since an old version would weaken a given level.
fn with_unset_modes<'a>(arena: &'a Arena, namespace: Value<'a>, labels: Value<'a>) -> Value<'a> {
    fn mode<'k>(key: &&'k str) -> Option<&'k str> {
        Some(key.strip_prefix("pod-security.kubernetes.io/")?.trim_end_matches("-version"))
    }
    let own = Node::root(arena, namespace).get("metadata").get("labels");
    let set: Vec<_> = own.value().entries().iter().filter_map(|(key, _)| mode(key)).collect();
    let added =
        labels.entries().iter().filter(|(key, _)| mode(key).is_some_and(|it| !set.contains(&it)));
    namespace.with(arena, own.path(), arena.map(own.value().entries().iter().chain(added).copied()))
}
