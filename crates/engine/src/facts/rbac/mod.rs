//! Kubernetes' role-based access control, over the roles and bindings that were given.

mod objects;

use std::collections::BTreeMap;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use podgate_kubernetes::words::quoted;
use serde::Deserialize;

use self::objects::{Binding, Name, Role, RoleKind, SubjectKind, rules_of};
use super::{Access, Permission};
use crate::Loader;

const GROUP: &str = "rbac.authorization.k8s.io";
/// The API server lets this group do anything, before it asks any authorizer.
const SUPERUSERS: &str = "system:masters";

#[derive(Debug, Default)]
pub(crate) struct Rbac {
    cluster: Grants,
    namespaces: HashMap<String, Grants>,
}

#[derive(Debug, Default)]
struct Grants {
    users: HashMap<String, Vec<Grant>>,
    groups: HashMap<String, Vec<Grant>>,
}

/// What one binding gives to one of its subjects.
#[derive(Debug)]
struct Grant {
    rules: Arc<[Rule]>,
    reason: String,
}

/// A misspelt `resourceNames` would grant every name, so unknown fields are refused.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Rule {
    verbs: Vec<String>,
    api_groups: Vec<String>,
    resources: Vec<String>,
    resource_names: Vec<String>,
    #[serde(rename = "nonResourceURLs")]
    paths: Vec<String>,
}

impl Rbac {
    pub fn load(loader: &mut Loader<'_>) -> Self {
        let default = loader.default_namespace().to_owned();
        let roles = loader.read(
            |kind| kind.is(GROUP, "Role") || kind.is(GROUP, "ClusterRole"),
            |object| Ok((Name::of(object, &default), Role::read(object)?)),
        );
        let bindings = loader.read(
            |kind| kind.is(GROUP, "RoleBinding") || kind.is(GROUP, "ClusterRoleBinding"),
            |object| Ok((Name::of(object, &default), Binding::read(object)?)),
        );
        // As with `kubectl apply`, the later of two objects of one name replaces the earlier.
        let cluster_admin = (Name { namespace: "", name: "cluster-admin" }, Role::cluster_admin());
        let roles: BTreeMap<_, _> = [cluster_admin].into_iter().chain(roles).collect();
        let (mut rbac, mut resolved) = (Self::default(), BTreeMap::new());
        for (name, binding) in BTreeMap::from_iter(bindings) {
            let namespace = if binding.role.kind == RoleKind::Role { name.namespace } else { "" };
            let role = Name { namespace, name: binding.role.name };
            let rules = resolved.entry(role).or_insert_with(|| rules_of(role, &roles));
            rbac.bind(name, &binding, rules);
        }
        rbac
    }

    pub fn authorize(&self, access: &Access<'_>) -> Permission {
        let reason = if access.user.groups.contains(&SUPERUSERS) {
            Some(format!("the group {SUPERUSERS} may do anything"))
        } else {
            let allows = |rule: &Rule| rule.covers(access) && rule.covers_name(access.name);
            let grant = self.grants(access).find(|grant| grant.rules.iter().any(allows));
            grant.map(|grant| grant.reason.clone())
        };
        Permission { allowed: reason.is_some(), reason: reason.unwrap_or_default() }
    }

    pub fn authorize_names(&self, access: &Access<'_>, names: &[&str]) -> Vec<bool> {
        if access.user.groups.contains(&SUPERUSERS) {
            return vec![true; names.len()];
        }
        let mut allowed = HashSet::default();
        let rules = self.grants(access).flat_map(|grant| &*grant.rules);
        for rule in rules.filter(|rule| rule.covers(access)) {
            if rule.resource_names.is_empty() {
                return vec![true; names.len()];
            }
            allowed.extend(rule.resource_names.iter().map(String::as_str));
        }
        names.iter().map(|name| allowed.contains(name)).collect()
    }

    /// Whether any subject, in any namespace, has `access` to any name.
    pub fn grants_anyone(&self, access: &Access<'_>) -> bool {
        let scopes = self.namespaces.values().chain([&self.cluster]);
        let mut grants = scopes.flat_map(|s| s.users.values().chain(s.groups.values())).flatten();
        grants.any(|grant| grant.rules.iter().any(|rule| rule.covers(access)))
    }

    fn grants<'s>(&'s self, access: &Access<'s>) -> impl Iterator<Item = &'s Grant> {
        let user = access.user;
        let local = self.namespaces.get(access.namespace).filter(|_| access.path.is_none());
        [&self.cluster].into_iter().chain(local).flat_map(move |scope| {
            let of_groups = user.groups.iter().filter_map(|&group| scope.groups.get(group));
            scope.users.get(user.name).into_iter().chain(of_groups).flatten()
        })
    }

    fn bind(&mut self, name: Name<'_>, binding: &Binding<'_>, rules: &Arc<[Rule]>) {
        let (scope, kind) = match name.namespace {
            "" => (&mut self.cluster, "ClusterRoleBinding"),
            namespace => (self.namespaces.entry(namespace.into()).or_default(), "RoleBinding"),
        };
        for subject in &binding.subjects {
            let mut who = Name { namespace: "", name: subject.name };
            let (holders, key) = match subject.kind {
                SubjectKind::User => (&mut scope.users, who.name.into()),
                SubjectKind::Group => (&mut scope.groups, who.name.into()),
                SubjectKind::ServiceAccount => {
                    who.namespace = if subject.namespace.is_empty() {
                        name.namespace
                    } else {
                        subject.namespace
                    };
                    let user = format!("system:serviceaccount:{}:{}", who.namespace, who.name);
                    (&mut scope.users, user)
                }
            };
            let reason = format!(
                "RBAC: allowed by {kind} {name} of {:?} {} to {:?} {who}",
                binding.role.kind,
                quoted(binding.role.name),
                subject.kind,
            );
            holders.entry(key).or_default().push(Grant { rules: Arc::clone(rules), reason });
        }
    }
}

impl Rule {
    /// Whether the rule allows `access`, whatever its name.
    fn covers(&self, access: &Access<'_>) -> bool {
        let lists = |list: &[String], item: &str| list.iter().any(|own| own == item || own == "*");
        let is_resource = |own: &String| match own.split_once('/') {
            None => own == "*" || (own == access.resource && access.subresource.is_empty()),
            Some((_, "")) => false,
            Some((main, sub)) => {
                sub == access.subresource && [access.resource, "*"].contains(&main)
            }
        };
        lists(&self.verbs, access.verb)
            && match access.path {
                None => {
                    lists(&self.api_groups, access.group) && self.resources.iter().any(is_resource)
                }
                Some(path) => self.paths.iter().any(|own| {
                    own == path
                        || (own.ends_with('*') && path.starts_with(own.trim_end_matches('*')))
                }),
            }
    }

    fn covers_name(&self, name: &str) -> bool {
        self.resource_names.is_empty() || self.resource_names.iter().any(|own| own == name)
    }
}
