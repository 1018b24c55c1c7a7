//! Finds the policies that may cover a request, without trying those that cannot.
//!
//! Each policy is filed under keys of which every request that it covers has at least one. A key
//! is kept as a hash: two that collide only make a policy be tried, and found not to cover.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::fast::FixedState;
use podgate_document::Value;
use podgate_kubernetes::Selector;

use crate::{Answer, Requests, Scope, Target, Unanswered, View};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Namespace(&'a str),
    NamespacePrefix(&'a [u8]),
    NamespaceSuffix(&'a [u8]),
    NamespaceLabel(&'a str, &'a str),
    PodLabel(&'a str, &'a str),
    Kind(&'a str),
    Resource(&'a str),
    Pods,
}

/// Positions in a list of policies or exceptions.
#[derive(Debug, Default)]
pub(crate) struct Index {
    /// Those that every request must try.
    always: Vec<usize>,
    by_key: HashMap<u64, Vec<usize>>,
    /// The lengths of the prefixes and suffixes among the keys.
    affixes: BTreeSet<usize>,
    /// Those that are filed under a Namespace's label.
    by_namespace_label: Vec<usize>,
    reads_pod_labels: bool,
}

impl Index {
    pub fn new<'p>(policies: impl Iterator<Item = (&'p Scope, &'p [Requests])> + Clone) -> Self {
        let mut index = Self::default();
        // Up to this many, trying each costs less than looking them up.
        if let count @ ..=8 = policies.clone().count() {
            return Self::of_all(count);
        }
        let all: Vec<_> = policies.map(|(scope, requests)| key_sets(scope, requests)).collect();
        let mut uses = HashMap::<_, usize>::default();
        all.iter().flatten().flatten().for_each(|&key| *uses.entry(key).or_default() += 1);
        for (position, key_sets) in all.into_iter().enumerate() {
            // The keys that the fewest others share narrow it most.
            match key_sets.into_iter().min_by_key(|keys| keys.iter().map(|key| uses[key]).max()) {
                Some(keys) => keys.into_iter().for_each(|key| index.insert(key, position)),
                None => index.always.push(position),
            }
        }
        index
    }

    /// An index that leaves out none of `count` policies.
    pub fn of_all(count: usize) -> Self {
        Self { always: (0..count).collect(), ..Self::default() }
    }

    /// Whether a change to a pod's labels can change its candidates.
    pub fn reads_pod_labels(&self) -> bool {
        self.reads_pod_labels
    }

    /// The positions of those that may cover the request, in order.
    pub fn candidates<'a>(&'a self, view: &View<'a>) -> Answer<&'a [usize]> {
        if self.by_key.is_empty() {
            return Ok(&self.always);
        }
        let (request, mut found) = (&view.request, self.always.clone());
        let mut namespace_labels = Value::Null;
        if !self.by_namespace_label.is_empty() {
            match view.namespace() {
                Ok(namespace) => namespace_labels = namespace.get("metadata").get("labels"),
                // Each of these policies must report the failure.
                Err(Unanswered::Failed(_)) => found.extend(&self.by_namespace_label),
                Err(pending) => return Err(pending),
            }
        }
        let mut add = |key| found.extend(self.by_key.get(&hash(key)).into_iter().flatten());
        add(Key::Namespace(request.namespace));
        add(Key::Kind(request.kind.name));
        add(Key::Resource(request.resource.name));
        if view.workload.is_some() {
            add(Key::Pods);
        }
        let name = request.namespace.as_bytes();
        for &length in self.affixes.range(..=name.len()) {
            add(Key::NamespacePrefix(&name[..length]));
            add(Key::NamespaceSuffix(&name[name.len() - length..]));
        }
        for (key, value) in namespace_labels.entries() {
            add(Key::NamespaceLabel(key, value.text()));
        }
        if self.reads_pod_labels {
            let old = view.previous.map(|pod| pod.labels().value()).unwrap_or_default();
            for (key, value) in view.labels().entries().iter().chain(old.entries()) {
                add(Key::PodLabel(key, value.text()));
            }
        }
        found.sort_unstable();
        found.dedup();
        Ok(view.arena.copy(&found))
    }

    fn insert(&mut self, key: Key<'_>, position: usize) {
        match key {
            Key::NamespacePrefix(affix) | Key::NamespaceSuffix(affix) => {
                _ = self.affixes.insert(affix.len())
            }
            Key::NamespaceLabel(..) => self.by_namespace_label.push(position),
            Key::PodLabel(..) => self.reads_pod_labels = true,
            _ => {}
        }
        self.by_key.entry(hash(key)).or_default().push(position);
    }
}

fn hash(key: Key<'_>) -> u64 {
    FixedState::default().hash_one(key)
}

/// Each set of keys that a policy could be filed under.
fn key_sets<'p>(scope: &'p Scope, requests: &'p [Requests]) -> Vec<Vec<Key<'p>>> {
    let names = Some(&scope.namespaces).filter(|patterns| !patterns.is_empty());
    let by_name = names.and_then(|patterns| patterns.iter().map(|it| namespace_key(it)).collect());
    let by_label = |selector: &'p Selector, key: fn(&'p str, &'p str) -> Key<'p>| {
        selector
            .required()
            .map(move |(label, values)| values.iter().map(|value| key(label, value)).collect())
    };
    let target_key = |requests: &'p Requests| match &requests.target {
        Target::Pods => Some(Key::Pods),
        Target::Kind { kind, .. } => (!kind.contains('*')).then_some(Key::Kind(kind)),
        Target::Resource { resource, .. } => {
            (!resource.contains('*')).then_some(Key::Resource(resource))
        }
    };
    Option::into_iter(by_name)
        .chain(by_label(&scope.namespace_selector, Key::NamespaceLabel))
        .chain(by_label(&scope.pod_selector, Key::PodLabel))
        .chain(requests.iter().map(target_key).collect::<Option<_>>())
        .collect()
}

fn namespace_key(pattern: &str) -> Option<Key<'_>> {
    match (pattern.split_once('*'), pattern.rsplit_once('*')) {
        (Some(("", _)), Some((_, ""))) => None,
        (Some((prefix, _)), Some((_, suffix))) if prefix.len() < suffix.len() => {
            Some(Key::NamespaceSuffix(suffix.as_bytes()))
        }
        (Some((prefix, _)), _) => Some(Key::NamespacePrefix(prefix.as_bytes())),
        _ => Some(Key::Namespace(pattern)),
    }
}
