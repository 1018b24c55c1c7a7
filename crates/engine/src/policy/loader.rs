//! The documents being loaded, from which each format takes its kinds.

use std::collections::BTreeMap;

use foldhash::HashMap;
use podgate_document::{Arena, Invalid, Node, Path, Value};
use podgate_kubernetes::{CustomWorkload, Kind, NAME_LABEL, Release, Workloads, api, glob};

use super::kinds;
use crate::facts::{Access, LoadedObjects, Rbac};
use crate::{Action, Compiled, Format, LoadOptions, Manifest, Policy, PolicyKind, Role};

/// Why a document cannot be loaded.
#[derive(Clone, Debug)]
pub struct LoadError<'a> {
    /// Its index among those given to load.
    pub document: usize,
    /// The field at fault, and what is wrong with it.
    pub invalid: Invalid<'a>,
}

/// A document that a format has taken. No two have the same group, kind, namespace and name.
#[derive(Clone, Debug)]
pub struct LoadedPolicy {
    /// Its kind's API group.
    pub group: &'static str,
    /// Its kind.
    pub kind: String,
    /// Empty for a cluster-scoped kind.
    pub namespace: String,
    /// Its name, or its kind if it has none.
    pub name: String,
    /// What it does.
    pub role: Role,
    /// The index of its document among those given to load.
    pub document: usize,
}

/// One object. Paths in its `node` start at the object, wherever it stands in its document.
struct Definition<'a> {
    document: usize,
    place: Path<'a>,
    kind: Kind<'a>,
    node: Node<'a>,
}

/// What a format compiles from.
pub struct Loader<'a> {
    pub(super) formats: &'static [&'static dyn Format],
    pub(super) options: LoadOptions,
    pub(super) policies: Vec<LoadedPolicy>,
    pub(super) workloads: Workloads,
    pub(super) rbac: Rbac,
    pub(super) notes: Vec<String>,
    pub(super) is_default: bool,
    has_policy: bool,
    untaken: Vec<Definition<'a>>,
    errors: Vec<LoadError<'a>>,
}

impl<'a> Loader<'a> {
    /// Reads the documents of one kind, in order of name and then namespace. One that `read`
    /// refuses, or that differs from another of the same identity, fails the load.
    pub fn take<T>(
        &mut self,
        kind: &PolicyKind,
        mut read: impl FnMut(Node<'a>) -> Result<T, Invalid<'a>>,
    ) -> Vec<T> {
        let default_namespace = self.options.namespace.as_str();
        let identity = |definition: &Definition<'a>| {
            let metadata = definition.node.value().get("metadata");
            let namespace = match metadata.get("namespace").text() {
                _ if !kind.namespaced => "",
                "" => default_namespace,
                written => written,
            };
            (metadata.get("name").text(), namespace, definition.kind.name)
        };
        let mut taken: Vec<_> = self.untaken.extract_if(.., |d| kind.claims(d.kind)).collect();
        taken.sort_by_cached_key(identity);
        let (mut seen, mut policies) = (HashMap::default(), Vec::new());
        for definition in taken {
            let (object, (name, namespace, kind_name)) = (definition.node, identity(&definition));
            let policy = match seen.insert((name, namespace, kind_name), object.value()) {
                Some(twin) if twin == object.value() => continue,
                Some(_) => Err(object
                    .get("metadata")
                    .get("name")
                    .invalid(format_args!("another {kind_name} is named `{name}`"))),
                None => read(object),
            };
            match policy {
                Ok(policy) => policies.push(policy),
                Err(invalid) => self.errors.push(definition.error(invalid)),
            }
            self.policies.push(LoadedPolicy {
                group: kind.group,
                kind: kind_name.into(),
                namespace: namespace.into(),
                name: if name.is_empty() { kind_name } else { name }.into(),
                role: kind.role,
                document: definition.document,
            });
        }
        policies
    }

    /// Fails the load for each document that no format has taken and that `why` has words for.
    pub fn refuse(&mut self, why: impl Fn(Node<'a>) -> Option<String>) {
        self.untaken.retain(|definition| {
            let Some(why) = why(definition.node) else { return true };
            self.errors.push(definition.error(definition.node.get("kind").invalid(why)));
            false
        });
    }

    /// The objects of the wanted kinds, which stay among the loaded objects.
    pub fn consult(&self, wanted: impl Fn(Kind<'a>) -> bool) -> impl Iterator<Item = Node<'a>> {
        self.untaken.iter().filter(move |d| wanted(d.kind)).map(|d| d.node)
    }

    /// Reads the objects of the wanted kinds, which stay among the loaded objects. One that `read`
    /// refuses fails the load.
    pub fn read<T>(
        &mut self,
        wanted: impl Fn(Kind<'a>) -> bool,
        read: impl Fn(Node<'a>) -> Result<T, Invalid<'a>>,
    ) -> Vec<T> {
        let definitions = self.untaken.iter().filter(|d| wanted(d.kind));
        definitions
            .filter_map(|d| read(d.node).map_err(|invalid| self.errors.push(d.error(invalid))).ok())
            .collect()
    }

    /// Counts as a policy, and lists among those in force, each object that `is_policy` accepts.
    pub fn count_as_policies(&mut self, is_policy: impl Fn(Value<'a>) -> bool) {
        for definition in self.untaken.iter().filter(|d| is_policy(d.node.value())) {
            self.has_policy = true;
            self.policies.push(LoadedPolicy {
                group: "",
                kind: definition.kind.name.into(),
                namespace: String::new(),
                name: definition.node.get("metadata").get("name").text().into(),
                role: Role::Policy,
                document: definition.document,
            });
        }
    }

    /// Whether the caller is to compile the default policy, since the documents hold no other.
    pub fn claim_default(&mut self) -> bool {
        self.is_default = self.options.default_policy && !self.has_policy;
        self.is_default
    }

    /// Has every policy judge the pod templates of a further kind.
    pub fn add_workload(&mut self, workload: &CustomWorkload) {
        self.workloads.add(workload);
    }

    /// Whether the loaded roles give anybody, anywhere, `access` to some name.
    pub fn grants_anyone(&self, access: &Access<'_>) -> bool {
        self.rbac.grants_anyone(access)
    }

    /// The namespace of objects that name none.
    pub fn default_namespace(&self) -> &str {
        &self.options.namespace
    }

    /// The release whose API server to predict.
    pub fn release(&self) -> Release {
        self.options.release
    }

    /// Tells the author something that does not fail the load.
    pub fn note(&mut self, note: impl Into<String>) {
        self.notes.push(note.into());
    }

    /// Lowers a policy's action if the options ask. The engine does so for each compiled rule.
    pub fn apply_options(&self, policy: &mut Policy) {
        if policy.allows_exceptions && glob::any_matches(&self.options.warn, &policy.name) {
            policy.lower_to(Action::Warn);
        }
    }

    pub(super) fn new(
        formats: &'static [&'static dyn Format],
        arena: &'a Arena,
        documents: &[Value<'a>],
        options: &LoadOptions,
    ) -> Self {
        let (mut untaken, mut errors) = (Vec::new(), Vec::new());
        for (document, &value) in documents.iter().enumerate() {
            match Manifest::all_in(Node::root(arena, value)) {
                Ok(manifests) => untaken.extend(manifests.iter().map(|manifest| Definition {
                    document,
                    place: manifest.path,
                    kind: Kind::of(manifest.object),
                    node: Node::root(arena, manifest.object),
                })),
                Err(invalid) => errors.push(LoadError { document, invalid }),
            }
        }
        // Tests are kept beside the policies that they try.
        untaken.retain(|definition| definition.kind.name != "PolicyTest");
        // A wrongly typed label or namespace would be read as unset.
        untaken.retain(|definition| {
            let faults = api::Schema::metadata().type_errors(definition.node.get("metadata"));
            let is_sound = faults.is_empty();
            errors.extend(faults.into_iter().map(|invalid| definition.error(invalid)));
            is_sound
        });
        let mut kinds = formats.iter().flat_map(|format| format.kinds());
        let has_policy = kinds
            .any(|kind| kind.role == Role::Policy && untaken.iter().any(|d| kind.claims(d.kind)));
        let mut loader = Self {
            formats,
            options: options.clone(),
            policies: Vec::new(),
            workloads: Workloads::default(),
            rbac: Rbac::default(),
            notes: Vec::new(),
            is_default: false,
            has_policy,
            untaken,
            errors,
        };
        loader.rbac = Rbac::load(&mut loader);
        loader
    }

    /// The name of every policy, as its document or its findings have it.
    pub(super) fn names<'s>(&'s self, compiled: &'s [Compiled]) -> impl Iterator<Item = &'s str> {
        let documents = self.policies.iter().filter(|policy| policy.role == Role::Policy);
        documents.map(|policy| &*policy.name).chain(compiled.iter().map(|rule| &*rule.policy.name))
    }

    pub(super) fn note_unused_options(&mut self, compiled: &[Compiled]) {
        for pattern in self.options.warn.clone() {
            if !self.names(compiled).any(|name| glob::matches(&pattern, name)) {
                self.note(format!("no policy named `{pattern}` is loaded, so none is put in warn"));
            }
        }
    }

    /// The objects that are no policy, or every fault.
    pub(super) fn finish(&mut self) -> Result<LoadedObjects, Vec<LoadError<'a>>> {
        let (mut loaded, mut namespaces) =
            (LoadedObjects::new(&self.options.namespace), HashMap::default());
        for definition in &self.untaken {
            let checked = kinds::check_untaken(self.formats, definition.node)
                .and_then(|()| check_namespace(definition.node, &mut namespaces));
            self.errors.extend(checked.err().map(|invalid| definition.error(invalid)));
            loaded.insert(definition.node);
        }
        self.errors.sort_by_key(|error| error.document);
        if self.errors.is_empty() { Ok(loaded) } else { Err(std::mem::take(&mut self.errors)) }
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
