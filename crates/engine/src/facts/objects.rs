//! Cluster objects that policies consult.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use podgate_document::{Arena, Node, Stored, Value};
use podgate_kubernetes::{Kind, NAME_LABEL, api};

use super::{Answer, Offline};

pub(crate) const DEFINITION: Kind =
    Kind { group: "apiextensions.k8s.io", version: "v1", name: "CustomResourceDefinition" };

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

    /// Whether the cluster has this kind in this version. With no cluster, any kind may be given.
    fn serves(&self, _kind: Kind<'_>) -> Answer<bool> {
        Ok(true)
    }

    /// Whether a cluster answers, so that an object which is not found does not exist.
    fn has_cluster(&self) -> bool {
        false
    }
}

/// The objects that were loaded beside the policies, and any among the checked files.
#[derive(Clone, Debug, Default)]
pub struct LoadedObjects {
    /// Those loaded with the policies come first. An object hides one of its name in an earlier layer.
    layers: Vec<Arc<Vec<LoadedKind>>>,
    /// Where kubectl would put an object that names no namespace.
    pub(crate) default_namespace: String,
    /// By group, then by kind.
    definitions: Arc<BTreeMap<String, BTreeMap<String, Defined>>>,
}

/// A custom kind's definition.
#[derive(Clone, Debug)]
pub(crate) struct Defined {
    pub definition: api::Definition,
    /// Whether it was loaded with the policies, rather than found among the checked files.
    pub is_given: bool,
}

#[derive(Clone, Debug)]
struct LoadedKind {
    group: String,
    name: String,
    /// By namespace as written, then by name.
    objects: BTreeMap<String, Names>,
}

type Names = BTreeMap<String, Stored>;

impl LoadedObjects {
    pub(crate) fn new(default_namespace: &str) -> Self {
        Self {
            layers: vec![Arc::default()],
            default_namespace: default_namespace.into(),
            ..Self::default()
        }
    }

    /// These objects, with room above them for more.
    pub(crate) fn with_new_layer(&self) -> Self {
        let mut layered = self.clone();
        layered.layers.push(Arc::default());
        layered
    }

    /// Adds an object, in place of an earlier one of its name.
    pub(crate) fn insert(&mut self, object: Node<'_>) {
        let is_global =
            api::built_in_resource(Kind::of(object.value())).is_some_and(|it| !it.namespaced);
        self.insert_in(
            if is_global { "" } else { object.get("metadata").get("namespace").text() },
            object,
        );
    }

    pub(crate) fn insert_in(&mut self, namespace: &str, object: Node<'_>) {
        if Kind::of(object.value()).is(DEFINITION.group, DEFINITION.name) {
            self.define(object.arena(), object.value().get("spec"));
        }
        let Some(layer) = self.layers.last_mut().map(Arc::make_mut) else { return };
        let (kind, name) = (Kind::of(object.value()), object.get("metadata").get("name").text());
        let index = layer.iter().position(|it| kind.is(&it.group, &it.name)).unwrap_or_else(|| {
            let (group, name) = (kind.group.into(), kind.name.into());
            layer.push(LoadedKind { group, name, objects: BTreeMap::new() });
            layer.len() - 1
        });
        let object = match kind.is("", "Namespace") {
            true => with_name_label(object.arena(), object.value(), name),
            false => object.value(),
        };
        layer[index]
            .objects
            .entry(namespace.into())
            .or_default()
            .insert(name.into(), Stored::new(object));
    }

    fn define(&mut self, arena: &Arena, spec: Value<'_>) {
        let (group, kind) = (spec.get("group").text(), spec.get("names").get("kind").text());
        let is_given = self.layers.len() == 1;
        let kinds = Arc::make_mut(&mut self.definitions).entry(group.into()).or_default();
        if is_given || kinds.get(kind).is_none_or(|earlier| !earlier.is_given) {
            let definition = api::Definition::read(arena, spec);
            kinds.insert(kind.into(), Defined { definition, is_given });
        }
    }

    /// No definition can replace a built-in kind.
    pub(crate) fn defined(&self, kind: Kind<'_>) -> Option<&Defined> {
        let defined = self.definitions.get(kind.group)?.get(kind.name)?;
        api::built_in_resource(kind).is_none().then_some(defined)
    }

    /// A custom resource with the defaults of its definition, if that is loaded. Any other object as it is.
    pub fn with_custom_defaults<'a>(&self, arena: &'a Arena, object: Value<'a>) -> Value<'a> {
        let kind = Kind::of(object);
        self.defined(kind)
            .map_or(object, |it| it.definition.with_defaults(arena, kind.version, object))
    }

    /// The object of this name.
    pub fn get(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Option<&Stored> {
        self.places(&self.layers, kind, namespace).find_map(|names| names.get(name))
    }

    /// The same, among those that were loaded with the policies.
    pub(crate) fn given(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Option<&Stored> {
        let namespace = if namespace.is_empty() { &self.default_namespace } else { namespace };
        self.places(self.layers.get(..1)?, kind, namespace).find_map(|names| names.get(name))
    }

    /// The objects of a kind in one namespace, by name.
    pub fn list(&self, kind: Kind<'_>, namespace: &str) -> impl Iterator<Item = &Stored> {
        let mut all: Vec<_> = self.places(&self.layers, kind, namespace).flatten().collect();
        all.sort_by_key(|&(name, _)| name);
        all.dedup_by_key(|&mut (name, _)| name);
        all.into_iter().map(|(_, object)| object)
    }

    /// The objects of a kind in every namespace.
    pub fn everywhere(&self, kind: Kind<'_>) -> impl Iterator<Item = &Stored> {
        let written = of_kind(&self.layers, kind).flat_map(BTreeMap::keys);
        let placed =
            written.map(|name| if name.is_empty() { &self.default_namespace } else { name });
        placed
            .collect::<BTreeSet<_>>()
            .into_iter()
            .flat_map(move |namespace| self.list(kind, namespace))
    }

    /// Whether any object is of this group and kind.
    pub fn has_kind(&self, group: &str, name: &str) -> bool {
        self.kinds().any(|kind| kind == (group, name))
    }

    /// The group and name of each kind that there are objects of. One may come more than once.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, &str)> {
        self.layers.iter().flat_map(|layer| layer.iter()).map(|kind| (&*kind.group, &*kind.name))
    }

    /// Where a namespace's objects can be, the latest layer first.
    fn places<'s>(
        &'s self,
        layers: &'s [Arc<Vec<LoadedKind>>],
        kind: Kind<'_>,
        namespace: &str,
    ) -> impl Iterator<Item = &'s Names> {
        let is_default = namespace == self.default_namespace;
        of_kind(layers, kind).flat_map(move |all| {
            all.get(namespace).into_iter().chain(all.get("").filter(|_| is_default))
        })
    }
}

fn of_kind<'s>(
    layers: &'s [Arc<Vec<LoadedKind>>],
    kind: Kind<'_>,
) -> impl Iterator<Item = &'s BTreeMap<String, Names>> {
    let kinds = layers.iter().rev().flat_map(|layer| layer.iter());
    kinds.filter(move |loaded| kind.is(&loaded.group, &loaded.name)).map(|loaded| &loaded.objects)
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
        let loaded = self.policies.loaded();
        Ok(match namespace {
            "" => loaded.everywhere(kind).cloned().collect(),
            _ => loaded.list(kind, namespace).cloned().collect(),
        })
    }

    fn fetch(&self, kind: Kind<'_>, namespace: &str, name: &str) -> Answer<Option<Stored>> {
        self.object(kind, namespace, name)
    }
}
