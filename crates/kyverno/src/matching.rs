//! `match` and `exclude`: the requests that a rule or an exception is about.

use std::collections::BTreeMap;

use podgate_document::{Node, Value};
use podgate_jmespath::wildcard::{self, any_matches};
use podgate_kubernetes::{Operation, Selector};
use serde::Deserialize;

use crate::{KindPattern, Read, Reader, Result, Scope, known_fields, list};

/// One `match` or `exclude`.
#[derive(Debug, Default)]
pub struct Match {
    filters: Vec<Filter>,
    needs_all: bool,
}

/// Whose word counts where a filter names requesters.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    /// The request's user.
    Requester,
    /// Such a filter holds for anybody.
    Anybody,
    /// Such a filter never holds.
    Nobody,
}

#[derive(Debug)]
struct Filter {
    resources: Resources,
    subjects: Vec<Account>,
    roles: Vec<String>,
    cluster_roles: Vec<String>,
    has_resources: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Resources {
    kinds: Vec<KindPattern>,
    name: String,
    names: Vec<String>,
    namespaces: Vec<String>,
    annotations: BTreeMap<String, String>,
    selector: Option<WildSelector>,
    namespace_selector: Option<WildSelector>,
    operations: Vec<Operation>,
}

/// A label selector whose `matchLabels` may hold wildcards.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct WildSelector {
    match_labels: BTreeMap<String, String>,
    #[serde(deserialize_with = "Selector::deserialize_expressions")]
    match_expressions: Selector,
}

#[derive(Debug, Deserialize)]
struct Account {
    kind: AccountKind,
    name: String,
    #[serde(default)]
    namespace: String,
}

#[derive(Debug, Deserialize)]
enum AccountKind {
    User,
    Group,
    ServiceAccount,
}

const FILTER_FIELDS: [&str; 4] = ["resources", "subjects", "roles", "clusterRoles"];

impl<'d> Reader<'d> {
    /// Compiles `any`, else `all`, else the block's own filter.
    pub fn match_block(&mut self, node: Node<'d>) -> Read<'d, Match> {
        known_fields(node, &[&["any", "all"], &FILTER_FIELDS[..]].concat())?;
        let mut read = |key| {
            list(node.get(key), |filter| {
                known_fields(filter, &FILTER_FIELDS).and_then(|()| self.filter(filter))
            })
        };
        Ok(match (read("any")?, read("all")?) {
            (filters, _) if !filters.is_empty() => Match { filters, needs_all: false },
            (_, filters) if !filters.is_empty() => Match { filters, needs_all: true },
            _ => Match {
                filters: Vec::from_iter(Some(self.filter(node)?).filter(|f| !f.is_empty())),
                needs_all: false,
            },
        })
    }

    fn filter(&mut self, node: Node<'d>) -> Read<'d, Filter> {
        let is_set = |value: Node<'d>| {
            !matches!(value.value(), Value::Null | Value::Str("") | Value::List([]))
        };
        let filter = Filter {
            resources: node.get("resources").decode_or_default()?,
            subjects: node.get("subjects").decode_or_default()?,
            roles: node.get("roles").decode_or_default()?,
            cluster_roles: node.get("clusterRoles").decode_or_default()?,
            has_resources: node.get("resources").entries().any(|(_, value)| is_set(value)),
        };
        self.uses.roles |= !filter.roles.is_empty() || !filter.cluster_roles.is_empty();
        Ok(filter)
    }
}

impl Match {
    /// Whether nothing can match.
    pub fn is_empty(&self) -> bool {
        self.filters.iter().all(Filter::is_empty)
    }

    /// The kinds that can match, each with its filter's operations. No operation means any.
    pub fn kinds(&self) -> Vec<(KindPattern, &[Operation])> {
        let has_kinds = self.filters.iter().any(|filter| !filter.resources.kinds.is_empty());
        let mut kinds = Vec::new();
        for Resources { kinds: named, operations, .. } in
            self.filters.iter().map(|filter| &filter.resources)
        {
            let any = (named.is_empty() && !(self.needs_all && has_kinds))
                .then(|| KindPattern::from("*".to_owned()));
            kinds
                .extend(named.iter().cloned().chain(any).map(|kind| (kind, operations.as_slice())));
        }
        kinds
    }

    /// Whether the scope's request matches.
    pub fn matches<'a>(&self, scope: Scope<'_, 'a>, subject: Subject) -> Result<'a, bool> {
        for filter in &self.filters {
            if filter.matches(scope, subject)? != self.needs_all {
                return Ok(!self.needs_all);
            }
        }
        Ok(self.needs_all)
    }
}

impl Filter {
    fn names_requesters(&self) -> bool {
        !(self.subjects.is_empty() && self.roles.is_empty() && self.cluster_roles.is_empty())
    }

    fn is_empty(&self) -> bool {
        !self.has_resources && !self.names_requesters()
    }

    fn matches<'a>(&self, scope: Scope<'_, 'a>, subject: Subject) -> Result<'a, bool> {
        if !self.resources.match_request(scope)? {
            return Ok(false);
        }
        if !self.names_requesters() || subject == Subject::Anybody {
            return Ok(self.has_resources);
        }
        let user = scope.host.request().user;
        let is_user = |account: &Account| match account.kind {
            AccountKind::User => wildcard::matches(&account.name, user.name),
            AccountKind::Group => {
                user.groups.iter().any(|group| wildcard::matches(&account.name, group))
            }
            AccountKind::ServiceAccount => wildcard::matches(
                &format!("system:serviceaccount:{}:{}", account.namespace, account.name),
                user.name,
            ),
        };
        if subject == Subject::Nobody
            || !(self.subjects.is_empty() || self.subjects.iter().any(is_user))
        {
            return Ok(false);
        }
        if self.roles.is_empty() && self.cluster_roles.is_empty() {
            return Ok(true);
        }
        let bound = scope.host.roles()?;
        let has = |wanted: &[String], held: &[Value<'_>]| {
            wanted.is_empty() || wanted.iter().any(|role| held.contains(&Value::Str(role)))
        };
        Ok(has(&self.roles, bound.roles) && has(&self.cluster_roles, bound.cluster_roles))
    }
}

impl Resources {
    fn match_request<'a>(&self, scope: Scope<'_, 'a>) -> Result<'a, bool> {
        let request = scope.host.request();
        let is_kind = self.kinds.is_empty() || self.kinds.iter().any(|kind| kind.matches(request));
        if !is_kind || !(self.operations.is_empty() || self.operations.contains(&scope.operation)) {
            return Ok(false);
        }
        let metadata = scope.subject().get("metadata");
        let name = || {
            let names =
                [metadata.get("name").text(), metadata.get("generateName").text(), request.name];
            names.into_iter().find(|name| !name.is_empty()).unwrap_or_default()
        };
        let is_namespace = request.kind.is("", "Namespace");
        let namespace = || if is_namespace { name() } else { request.namespace };
        let matches = (self.name.is_empty() || wildcard::matches(&self.name, name()))
            && (self.names.is_empty() || any_matches(&self.names, name()))
            && (self.namespaces.is_empty() || any_matches(&self.namespaces, namespace()))
            && (self.annotations.is_empty()
                || has_all(&self.annotations, metadata.get("annotations")))
            && self
                .selector
                .as_ref()
                .is_none_or(|selector| selector.matches(metadata.get("labels")));
        match &self.namespace_selector {
            Some(selector) if matches && !is_namespace => {
                Ok(selector.matches(scope.host.namespace()?.get("metadata").get("labels")))
            }
            selector => Ok(matches && selector.is_none()),
        }
    }
}

fn has_all(wanted: &BTreeMap<String, String>, found: Value<'_>) -> bool {
    wanted.iter().all(|(key, value)| {
        found.entries().iter().any(|(name, text)| {
            wildcard::matches(key, name) && wildcard::matches(value, text.text())
        })
    })
}

impl WildSelector {
    /// Whether it selects an object with these labels.
    pub fn matches(&self, labels: Value<'_>) -> bool {
        has_all(&self.match_labels, labels) && self.match_expressions.matches(labels)
    }
}
