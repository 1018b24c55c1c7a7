//! `match` and `applyTo`: which objects a constraint, a mutator or an ExpansionTemplate is about.

use podgate_document::{Invalid, Node, Value};
use podgate_engine::Answer;
use podgate_kubernetes::{Kind, Selector, glob};
use serde::Deserialize;

use super::review::World;

/// An object, as `match` sees it.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub object: Value<'a>,
    pub kind: Kind<'a>,
    /// Empty for a cluster-scoped object, which a Namespace is too.
    pub namespace: &'a str,
    pub source: Source,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
pub(super) enum Source {
    #[default]
    All,
    Original,
    /// Made by an ExpansionTemplate.
    Generated,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Match {
    kinds: Vec<Kinds>,
    scope: Scope,
    namespaces: Vec<Wildcard>,
    excluded_namespaces: Vec<Wildcard>,
    label_selector: Selector,
    namespace_selector: Selector,
    name: Wildcard,
    source: Source,
}

/// An empty list stands for `*`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Kinds {
    api_groups: Vec<String>,
    kinds: Vec<String>,
}

#[derive(Default, PartialEq, Eq, Deserialize)]
enum Scope {
    #[default]
    #[serde(rename = "*")]
    Any,
    Cluster,
    Namespaced,
}

/// A name that may start or end with `*`.
#[derive(Default, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Wildcard(String);

/// Each combination of a group, a version and a kind. There are no wildcards.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Versions {
    groups: Vec<String>,
    versions: Vec<String>,
    kinds: Vec<String>,
}

#[derive(Default)]
pub(super) struct ApplyTo(Vec<Versions>);

impl<'a> Subject<'a> {
    pub fn new(object: Value<'a>, kind: Kind<'a>, namespace: &'a str, source: Source) -> Self {
        let namespace = if kind.is("", "Namespace") { "" } else { namespace };
        Self { object, kind, namespace, source }
    }

    pub fn metadata(&self, field: &str) -> Value<'a> {
        self.object.get("metadata").get(field)
    }

    fn is_namespace(&self) -> bool {
        self.kind.is("", "Namespace")
    }

    /// What lists of namespaces are matched against: for a Namespace, its own name.
    pub fn namespace_name(&self) -> &'a str {
        if self.is_namespace() { self.metadata("name").text() } else { self.namespace }
    }
}

impl Match {
    pub fn matches<'a>(&self, subject: &Subject<'a>, world: &dyn World<'a>) -> Answer<bool> {
        let namespace = subject.namespace_name();
        let is_among = |patterns: &[Wildcard]| patterns.iter().any(|it| it.matches(namespace));
        let is_in_namespaces = (self.namespaces.is_empty() || is_among(&self.namespaces))
            && !is_among(&self.excluded_namespaces);
        let other_scope =
            if subject.namespace.is_empty() { Scope::Namespaced } else { Scope::Cluster };
        Ok(self.has_kind(subject.kind)
            && self.scope != other_scope
            && (namespace.is_empty() || is_in_namespaces)
            && self.label_selector.matches(subject.metadata("labels"))
            && self.selects_namespace(subject, world)?
            && self.has_name(subject)
            && (self.source == Source::All || self.source == subject.source))
    }

    pub fn has_kind(&self, kind: Kind<'_>) -> bool {
        self.kinds().any(|(group, name)| {
            (name == "*" || name == kind.name) && (group == "*" || group == kind.group)
        })
    }

    /// Each API group and kind, either of which may be `*`.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, &str)> {
        fn or_any(names: &[String]) -> impl Iterator<Item = &str> {
            names.iter().map(String::as_str).chain(names.is_empty().then_some("*"))
        }
        let listed = self.kinds.iter().flat_map(|entry| {
            or_any(&entry.api_groups)
                .flat_map(|group| or_any(&entry.kinds).map(move |kind| (group, kind)))
        });
        listed.chain(self.kinds.is_empty().then_some(("*", "*")))
    }

    /// The only namespaces that can match, if that is known. A cluster-scoped object matches
    /// whatever `namespaces` says, so it is known only for kinds that `is_namespaced` accepts.
    pub fn only_namespaces(&self, is_namespaced: impl Fn(&str) -> bool) -> Vec<String> {
        let is_known =
            self.scope == Scope::Namespaced || self.kinds().all(|(_, kind)| is_namespaced(kind));
        self.namespaces.iter().filter(|_| is_known).map(|pattern| pattern.0.clone()).collect()
    }

    fn selects_namespace<'a>(&self, subject: &Subject<'a>, world: &dyn World<'a>) -> Answer<bool> {
        if self.namespace_selector.is_everything() || subject.namespace_name().is_empty() {
            return Ok(true);
        }
        let namespace = if subject.is_namespace() { subject.object } else { world.namespace()? };
        Ok(self.namespace_selector.matches(namespace.get("metadata").get("labels")))
    }

    fn has_name(&self, subject: &Subject<'_>) -> bool {
        let Wildcard(pattern) = &self.name;
        pattern.is_empty()
            || self.name.matches(subject.metadata("name").text())
            || (pattern.ends_with('*')
                && self.name.matches(subject.metadata("generateName").text()))
    }
}

impl Wildcard {
    pub fn matches(&self, name: &str) -> bool {
        glob::matches(&self.0, name)
    }
}

impl TryFrom<String> for Wildcard {
    type Error = &'static str;

    fn try_from(pattern: String) -> Result<Self, Self::Error> {
        match pattern.trim_matches('*').contains('*') {
            true => Err("`*` may stand only at the start or the end"),
            false => Ok(Self(pattern)),
        }
    }
}

impl ApplyTo {
    pub fn read(list: Node<'_>) -> Result<Self, Invalid<'_>> {
        let entries: Vec<Versions> = list.decode_or_default()?;
        let lists = || entries.iter().flat_map(|it| [&it.groups, &it.versions, &it.kinds]);
        if entries.is_empty() || lists().any(Vec::is_empty) {
            return Err(list.invalid("applyTo must name at least one group, version and kind"));
        }
        if lists().flatten().any(|name| name == "*") {
            return Err(list.invalid("applyTo has no wildcards, so `*` would match nothing"));
        }
        Ok(Self(entries))
    }

    pub fn kinds(&self) -> impl Iterator<Item = Kind<'_>> {
        self.0.iter().flat_map(|Versions { groups, versions, kinds }| {
            let versions = groups
                .iter()
                .flat_map(move |group| versions.iter().map(move |version| (group, version)));
            versions.flat_map(move |(group, version)| {
                kinds.iter().map(move |name| Kind { group, version, name })
            })
        })
    }

    pub fn has(&self, kind: Kind<'_>) -> bool {
        self.kinds().any(|listed| listed == kind)
    }
}
