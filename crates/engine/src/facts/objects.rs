//! Cluster objects that policies consult.

use std::collections::BTreeMap;

use podgate_document::{Arena, Node, Stored, Value};
use podgate_kubernetes::{Kind, NAME_LABEL};

use super::{Answer, Offline};

/// In each question, `namespace` is empty for a cluster-scoped kind.
pub trait ObjectStore {
    /// A Namespace, which must exist.
    fn namespace(&self, name: &str) -> Answer<Stored>;

    /// An object that is asked for again and again, and so is worth watching.
    fn object(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Answer<Option<Stored>>;

    /// Every object of a kind that is worth watching, by name.
    fn objects(&self, kind: Kind<'_>, namespace: &str) -> Answer<Vec<Stored>>;

    /// One of too many objects to watch, such as a Pod, as it is now.
    fn fetch(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Answer<Option<Stored>>;

    /// The kind of the objects at a resource such as `configmaps`, if a cluster serves that.
    fn kind_of(&self, _resource: Kind<'_>) -> Answer<Option<String>> {
        Ok(None)
    }
}

/// The objects that were loaded beside the policies.
#[derive(Debug, Default)]
pub struct LoadedObjects {
    kinds: Vec<LoadedKind>,
    /// Where kubectl would put an object that names no namespace.
    default_namespace: String,
}

#[derive(Debug)]
struct LoadedKind {
    group: String,
    name: String,
    /// By namespace as written, then by name.
    objects: BTreeMap<String, BTreeMap<String, Stored>>,
}

impl LoadedObjects {
    pub(crate) fn new(default_namespace: &str) -> Self {
        Self { kinds: Vec::new(), default_namespace: default_namespace.into() }
    }

    /// Adds an object, in place of an earlier one of its name.
    pub(crate) fn insert(&mut self, object: Node<'_>) {
        let kind = Kind::of(object.value());
        let index = self.position(kind).unwrap_or_else(|| {
            let (group, name) = (kind.group.into(), kind.name.into());
            self.kinds.push(LoadedKind { group, name, objects: BTreeMap::new() });
            self.kinds.len() - 1
        });
        let [namespace, name] =
            ["namespace", "name"].map(|key| object.get("metadata").get(key).text());
        let (namespace, object) = match kind.is("", "Namespace") {
            true => ("", with_name_label(object.arena(), object.value(), name)),
            false => (namespace, object.value()),
        };
        let names = self.kinds[index].objects.entry(namespace.into()).or_default();
        names.insert(name.into(), Stored::new(object));
    }

    /// The object of this name.
    pub fn get(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Option<&Stored> {
        self.places(kind, namespace).find_map(|names| names.get(name))
    }

    /// The objects of a kind in one namespace.
    pub fn list(&self, kind: Kind<'_>, namespace: &str) -> impl Iterator<Item = &Stored> {
        self.places(kind, namespace).flat_map(BTreeMap::values)
    }

    /// Whether any object is of this group and kind.
    pub fn has_kind(&self, group: &str, name: &str) -> bool {
        self.kinds.iter().any(|kind| kind.group == group && kind.name == name)
    }

    /// The objects of a cluster-scoped kind, with their names.
    pub(crate) fn named(&self, kind: Kind<'_>) -> impl Iterator<Item = (&String, &Stored)> {
        self.places(kind, "").flatten()
    }

    fn position(&self, kind: Kind<'_>) -> Option<usize> {
        self.kinds.iter().position(|given| kind.is(&given.group, &given.name))
    }

    fn places(
        &self,
        kind: Kind<'_>,
        namespace: &str,
    ) -> impl Iterator<Item = &BTreeMap<String, Stored>> {
        let within = |namespace| self.kinds[self.position(kind)?].objects.get(namespace);
        let unplaced = if namespace == self.default_namespace { within("") } else { None };
        within(namespace).into_iter().chain(unplaced)
    }
}

fn with_name_label<'a>(arena: &'a Arena, namespace: Value<'a>, name: &'a str) -> Value<'a> {
    let labels = Node::root(arena, namespace).get("metadata").get("labels");
    namespace.with(arena, labels.get(NAME_LABEL).path(), name)
}

impl ObjectStore for Offline<'_> {
    fn namespace(&self, name: &str) -> Answer<Stored> {
        let given = self.policies.loaded().get(Kind::core("Namespace"), "", name);
        Ok(given.cloned().unwrap_or_else(|| {
            let arena = Arena::new();
            let metadata = arena.map([("name", name.into())]);
            let bare =
                [("apiVersion", "v1".into()), ("kind", "Namespace".into()), ("metadata", metadata)];
            Stored::new(with_name_label(&arena, arena.map(bare), name))
        }))
    }

    fn object(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Answer<Option<Stored>> {
        Ok(self.policies.loaded().get(kind, namespace, name).cloned())
    }

    fn objects(&self, kind: Kind<'_>, namespace: &str) -> Answer<Vec<Stored>> {
        Ok(self.policies.loaded().list(kind, namespace).cloned().collect())
    }

    fn fetch(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Answer<Option<Stored>> {
        self.object(kind, namespace, name)
    }
}
