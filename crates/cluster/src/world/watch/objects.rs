//! The objects of a watched collection.

use std::collections::BTreeMap;

use podgate_document::Stored;

/// By namespace and then by name. Cluster-scoped objects have the empty namespace.
#[derive(Default)]
pub struct Objects {
    namespaces: BTreeMap<String, BTreeMap<String, Stored>>,
    bytes: usize,
}

impl Objects {
    /// One object. A cluster-scoped one is found whatever the namespace.
    pub fn get(&self, namespace: &str, name: &str) -> Option<&Stored> {
        self.namespaces.get(namespace).or_else(|| self.namespaces.get(""))?.get(name)
    }

    /// The objects of one namespace or, if that is empty or their kind has none, all of them.
    pub fn within(&self, namespace: &str) -> impl Iterator<Item = &Stored> {
        let is_all = namespace.is_empty() || self.namespaces.contains_key("");
        let all = is_all.then(|| self.namespaces.values()).into_iter().flatten();
        all.chain(self.namespaces.get(namespace).filter(|_| !is_all)).flat_map(BTreeMap::values)
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    /// With no `object`, removes the one that is there.
    pub(super) fn set(&mut self, namespace: String, name: String, object: Option<Stored>) {
        let size = |stored: Option<&Stored>| stored.map_or(0, |stored| stored.as_json().len());
        let names = self.namespaces.entry(namespace.clone()).or_default();
        self.bytes = self.bytes + size(object.as_ref()) - size(names.remove(&name).as_ref());
        names.extend(object.map(|object| (name, object)));
        if names.is_empty() {
            self.namespaces.remove(&namespace);
        }
    }
}
