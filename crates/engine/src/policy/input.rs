//! The documents being loaded, from which each rule family takes its kinds.

use std::collections::BTreeMap;

use foldhash::HashMap;
use podgate_document::{Arena, Invalid, Node, Path, Value};
use podgate_kubernetes::{Kind, NAME_LABEL, api};

use super::pod_policy::{PodPolicy, PodPolicySpec};
use super::{Policy, kinds};
use crate::Manifest;
use crate::facts::{Given, Rbac};
use crate::rules::{Entry, Rule, Stage};

/// A fault in the document at this index of those given to load.
#[derive(Clone, Debug)]
pub struct LoadError<'a> {
    pub document: usize,
    pub invalid: Invalid<'a>,
}

/// One object. Paths in its `node` start at the object, wherever it stands in its document.
struct Definition<'a> {
    document: usize,
    place: Path<'a>,
    node: Node<'a>,
}

pub(crate) struct Input<'a> {
    /// The PodPolicies, by name.
    pub pod_policies: Vec<PodPolicy>,
    /// What the given roles and bindings grant.
    pub rbac: Rbac,
    /// The objects that are no policy: Namespaces, RBAC, parameters and the like.
    given: Given,
    untaken: Vec<Definition<'a>>,
    errors: Vec<LoadError<'a>>,
    notes: Vec<String>,
}

impl<'a> Input<'a> {
    pub(super) fn new(arena: &'a Arena, documents: &[Value<'a>], namespace: &str) -> Self {
        let (mut untaken, mut errors) = (Vec::new(), Vec::new());
        for (document, &value) in documents.iter().enumerate() {
            match Manifest::all_in(Node::root(arena, value)) {
                Ok(manifests) => untaken.extend(manifests.iter().map(|manifest| Definition {
                    document,
                    place: manifest.path,
                    node: Node::root(arena, manifest.object),
                })),
                Err(invalid) => errors.push(LoadError { document, invalid }),
            }
        }
        // Tests are kept beside the policies that they try.
        untaken.retain(|definition| Kind::of(definition.node.value()).name != "PolicyTest");
        // A wrongly typed label or namespace would be read as unset.
        untaken.retain(|definition| {
            let faults = api::Schema::metadata().type_errors(definition.node.get("metadata"));
            let is_sound = faults.is_empty();
            errors.extend(faults.into_iter().map(|invalid| definition.error(invalid)));
            is_sound
        });
        let given = Given::new(namespace);
        let mut input = Self {
            pod_policies: Vec::new(),
            rbac: Rbac::default(),
            given,
            untaken,
            errors,
            notes: Vec::new(),
        };
        input.pod_policies = input.take(|kind| kind.name == "PodPolicy", PodPolicy::read);
        input.rbac = Rbac::load(&mut input);
        input
    }

    /// Reads the policies of the wanted kinds, in name order. One that `read` refuses, or that
    /// differs from another of its kind and name, fails the load.
    pub fn take<T>(
        &mut self,
        wanted: impl Fn(Kind<'a>) -> bool,
        mut read: impl FnMut(Node<'a>) -> Result<T, Invalid<'a>>,
    ) -> Vec<T> {
        let name = |definition: &Definition<'a>| definition.node.get("metadata").get("name");
        let mut taken: Vec<_> =
            self.untaken.extract_if(.., |d| wanted(Kind::of(d.node.value()))).collect();
        taken.sort_by_key(|definition| name(definition).text());
        let mut seen = HashMap::default();
        let mut policies = Vec::new();
        for definition in taken {
            let (object, name) = (definition.node.value(), name(&definition));
            let kind = object.get("kind").text();
            let policy = match seen.insert((kind, name.text()), object) {
                Some(twin) if twin == object => continue,
                Some(_) => {
                    Err(name.invalid(format_args!("another {kind} is named `{}`", name.text())))
                }
                None => read(definition.node),
            };
            match policy {
                Ok(policy) => policies.push(policy),
                Err(invalid) => self.errors.push(definition.error(invalid)),
            }
        }
        policies
    }

    /// The objects of the wanted kinds, which stay among the given ones.
    pub fn consult(&self, wanted: impl Fn(Kind<'a>) -> bool) -> impl Iterator<Item = Node<'a>> {
        self.untaken.iter().map(|d| d.node).filter(move |node| wanted(Kind::of(node.value())))
    }

    /// Reads the objects of the wanted kinds, which stay among the given ones. One that `read`
    /// refuses fails the load.
    pub fn read<T>(
        &mut self,
        wanted: impl Fn(Kind<'a>) -> bool,
        read: impl Fn(Node<'a>) -> Result<T, Invalid<'a>>,
    ) -> Vec<T> {
        let definitions = self.untaken.iter().filter(|d| wanted(Kind::of(d.node.value())));
        definitions
            .filter_map(|d| read(d.node).map_err(|invalid| self.errors.push(d.error(invalid))).ok())
            .collect()
    }

    /// One section of each PodPolicy that has it, by the policy's name.
    pub fn sections<T>(
        &self,
        section: impl Fn(&PodPolicySpec) -> Option<T>,
    ) -> impl Iterator<Item = (Policy, T)> {
        self.pod_policies.iter().filter_map(move |p| Some((p.policy.clone(), section(&p.spec)?)))
    }

    /// An entry for each PodPolicy that has this section, which is itself a rule.
    pub fn entries<R: Rule>(
        &self,
        stage: Stage,
        section: impl Fn(&PodPolicySpec) -> Option<R>,
    ) -> Vec<Entry> {
        self.sections(section).map(|(policy, rule)| Entry::new(policy, stage, rule)).collect()
    }

    pub fn default_namespace(&self) -> &str {
        self.given.default_namespace()
    }

    /// Tells the author something that does not fail the load.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    pub(super) fn finish(mut self) -> Result<(Given, Vec<String>), Vec<LoadError<'a>>> {
        let mut namespaces = HashMap::default();
        for definition in &self.untaken {
            let checked = kinds::check_untaken(definition.node)
                .and_then(|()| check_namespace(definition.node, &mut namespaces));
            self.errors.extend(checked.err().map(|invalid| definition.error(invalid)));
            self.given.insert(definition.node);
        }
        self.errors.sort_by_key(|error| error.document);
        if self.errors.is_empty() { Ok((self.given, self.notes)) } else { Err(self.errors) }
    }
}

/// Refuses a Namespace that policies would read otherwise than an earlier one of its name.
fn check_namespace<'a>(
    object: Node<'a>,
    seen: &mut HashMap<&'a str, Node<'a>>,
) -> Result<(), Invalid<'a>> {
    if !Kind::of(object.value()).is("", "Namespace") {
        return Ok(());
    }
    let metadata = object.get("metadata");
    let name = metadata.get("name");
    let first = *seen.entry(name.text()).or_insert(metadata);
    let pairs = |map: Node<'a>| -> BTreeMap<_, _> {
        // The API server sets this label, whatever is written.
        let written = map.entries().filter(|(key, _)| *key != NAME_LABEL);
        written.map(|(key, value)| (key, value.text())).collect()
    };
    let differs = |field: &&'a str| pairs(first.get(field)) != pairs(metadata.get(field));
    ["labels", "annotations"].into_iter().find(differs).map_or(Ok(()), |field| {
        let problem = format!("another Namespace is named `{}`, with other {field}", name.text());
        Err(name.invalid(problem))
    })
}

impl<'a> Definition<'a> {
    fn error(&self, invalid: Invalid<'a>) -> LoadError<'a> {
        let path = self.place.concat(self.node.arena(), invalid.path);
        LoadError { document: self.document, invalid: Invalid { path, ..invalid } }
    }
}
