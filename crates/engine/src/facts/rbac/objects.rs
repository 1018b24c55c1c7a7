//! Roles and bindings, as they are written.

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::HashSet;
use podgate_document::{Invalid, Node, Value};
use podgate_kubernetes::Selector;
use podgate_kubernetes::words::quoted;
use serde::Deserialize;

use super::Rule;

/// The namespace is empty for what is cluster-wide.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Name<'a> {
    pub namespace: &'a str,
    pub name: &'a str,
}

impl<'a> Name<'a> {
    pub fn of<'n: 'a>(object: Node<'n>, default_namespace: &'a str) -> Self {
        let metadata = object.get("metadata");
        let namespace = match metadata.get("namespace").text() {
            _ if is_cluster_wide(object) => "",
            "" => default_namespace,
            written => written,
        };
        Self { namespace, name: metadata.get("name").text() }
    }
}

/// As the API server's reasons put it.
impl std::fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.namespace {
            "" => quoted(self.name).fmt(f),
            namespace => quoted(&format!("{}/{namespace}", self.name)).fmt(f),
        }
    }
}

fn is_cluster_wide(object: Node<'_>) -> bool {
    object.get("kind").text().starts_with("Cluster")
}

pub(super) struct Role<'a> {
    labels: Value<'a>,
    rules: Vec<Rule>,
    /// The ClusterRoles whose rules this one gathers.
    aggregates: Vec<Selector>,
}

impl<'a> Role<'a> {
    pub fn read(object: Node<'a>) -> Result<Self, Invalid<'a>> {
        let metadata = object.get("metadata");
        let mut rules: Vec<_> = object.get("rules").decode_or_default()?;
        let selectors = object.get("aggregationRule").get("clusterRoleSelectors");
        let mut aggregates: Vec<_> = selectors.decode_or_default()?;
        if !is_cluster_wide(object) {
            aggregates.clear();
        }
        // The controller overwrites an aggregate's rules. In a cluster's own copy it already has.
        if !aggregates.is_empty() && metadata.get("uid").is_null() {
            rules.clear();
        }
        Ok(Self { labels: metadata.get("labels").value(), rules, aggregates })
    }

    pub fn cluster_admin() -> Self {
        let [verbs, api_groups, resources, paths] = [(); 4].map(|()| vec!["*".into()]);
        let rule = Rule { verbs, api_groups, resources, paths, resource_names: Vec::new() };
        Self { labels: Value::Null, rules: vec![rule], aggregates: Vec::new() }
    }
}

/// The rules of a role and of all that it aggregates. A role that is not there has none.
pub(super) fn rules_of<'a>(name: Name<'a>, roles: &BTreeMap<Name<'a>, Role<'a>>) -> Arc<[Rule]> {
    let mut seen = HashSet::from_iter([name]);
    let (mut pending, mut rules) = (Vec::from_iter(roles.get(&name)), Vec::new());
    while let Some(role) = pending.pop() {
        rules.extend_from_slice(&role.rules);
        for selector in &role.aggregates {
            let cluster_roles = roles.iter().take_while(|(name, _)| name.namespace.is_empty());
            let selected = cluster_roles.filter(|(_, other)| selector.matches(other.labels));
            pending.extend(selected.filter(|(name, _)| seen.insert(**name)).map(|(_, role)| role));
        }
    }
    rules.into()
}

#[derive(Deserialize)]
pub(super) struct Binding<'a> {
    #[serde(borrow, rename = "roleRef")]
    pub role: RoleRef<'a>,
    #[serde(default)]
    pub subjects: Vec<Subject<'a>>,
}

#[derive(Deserialize)]
pub(super) struct RoleRef<'a> {
    pub kind: RoleKind,
    pub name: &'a str,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(super) enum RoleKind {
    Role,
    ClusterRole,
}

#[derive(Deserialize)]
pub(super) struct Subject<'a> {
    pub kind: SubjectKind,
    pub name: &'a str,
    #[serde(default)]
    pub namespace: &'a str,
}

#[derive(Debug, PartialEq, Deserialize)]
pub(super) enum SubjectKind {
    User,
    Group,
    ServiceAccount,
}

impl<'a> Binding<'a> {
    pub fn read(object: Node<'a>) -> Result<Self, Invalid<'a>> {
        let binding: Self = object.decode()?;
        if is_cluster_wide(object) && binding.role.kind == RoleKind::Role {
            let kind = object.get("roleRef").get("kind");
            return Err(kind.invalid("a ClusterRoleBinding can only bind a ClusterRole"));
        }
        for (subject, node) in binding.subjects.iter().zip(object.get("subjects").items()) {
            // Nobody in particular has the empty name, and must not gain by it.
            if subject.name.is_empty() {
                return Err(node.get("name").invalid("a name is required"));
            }
            let is_account = subject.kind == SubjectKind::ServiceAccount;
            if is_account && subject.namespace.is_empty() && is_cluster_wide(object) {
                return Err(node.invalid("a ServiceAccount needs its `namespace` here"));
            }
        }
        Ok(binding)
    }
}
