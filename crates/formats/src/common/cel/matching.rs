//! `matchConstraints` and `matchResources`.

use podgate_document::{Invalid, Node, Value};
use podgate_engine::{Answer, Phase, Requests, Target, View};
use podgate_kubernetes::{Kind, Request, Selector};
use serde::Deserialize;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Matcher {
    namespace_selector: Selector,
    object_selector: Selector,
    resource_rules: Vec<ResourceRule>,
    exclude_resource_rules: Vec<ResourceRule>,
    match_policy: MatchPolicy,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct ResourceRule {
    operations: Vec<Operation>,
    api_groups: Vec<String>,
    api_versions: Vec<String>,
    resources: Vec<String>,
    #[serde(default)]
    resource_names: Vec<String>,
    #[serde(default)]
    scope: Scope,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Operation {
    Create,
    Update,
    Delete,
    Connect,
    #[serde(rename = "*")]
    Any,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
enum Scope {
    Cluster,
    Namespaced,
    #[default]
    #[serde(rename = "*")]
    Any,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
enum MatchPolicy {
    Exact,
    #[default]
    Equivalent,
}

impl Matcher {
    pub fn read(node: Node<'_>) -> Result<Self, Invalid<'_>> {
        let matcher = node.decode_or_default::<Self>()?;
        let rules =
            node.get("resourceRules").items().chain(node.get("excludeResourceRules").items());
        let mut lists = rules.flat_map(|rule| {
            ["operations", "apiGroups", "apiVersions", "resources"].map(|key| rule.get(key))
        });
        match lists.find(|list| list.items().len() == 0) {
            Some(empty) => Err(empty.invalid("at least one value is required")),
            None => Ok(matcher),
        }
    }

    /// The requests that its rules name, to be sent for `phase`.
    pub fn requests(&self, phase: Phase) -> Vec<Requests> {
        self.resource_rules.iter().flat_map(|rule| rule.requests(phase)).collect()
    }

    pub fn has_rules(&self) -> bool {
        !self.resource_rules.is_empty()
    }

    /// Whether the request is for one of the resources, whatever its labels.
    pub fn covers(&self, request: &Request<'_>) -> bool {
        let any = |rules: &[ResourceRule]| {
            rules.iter().any(|rule| rule.matches(request, self.match_policy))
        };
        (!self.has_rules() || any(&self.resource_rules)) && !any(&self.exclude_resource_rules)
    }

    pub fn selects(&self, view: &View<'_>) -> Answer<bool> {
        self.selects_with(&view.request, || view.namespace())
    }

    /// The same, where `namespace` fetches the request's Namespace.
    pub fn selects_with<'a, E>(
        &self,
        request: &Request<'a>,
        namespace: impl FnOnce() -> Result<Value<'a>, E>,
    ) -> Result<bool, E> {
        let Request { object, old_object, .. } = *request;
        // An object that cannot have labels, such as the options of an `exec`, is never selected.
        let is_selected = |object: Value| {
            object
                .find("metadata")
                .is_some_and(|metadata| self.object_selector.matches(metadata.get("labels")))
        };
        let by_object =
            self.object_selector.is_everything() || is_selected(object) || is_selected(old_object);
        let namespace = match is_namespace(request) {
            _ if !by_object || self.namespace_selector.is_everything() => return Ok(by_object),
            true if request.writes() && request.subresource.is_empty() => request.object,
            true => request.old_object,
            false if request.namespace.is_empty() => return Ok(true),
            false => namespace()?,
        };
        Ok(self.namespace_selector.matches(namespace.get("metadata").get("labels")))
    }
}

impl ResourceRule {
    fn requests(&self, phase: Phase) -> impl Iterator<Item = Requests> {
        use podgate_kubernetes::Operation::{Connect, Create, Delete, Update};
        let is_named = |operation: &_| self.operations.iter().any(|own| own.includes(*operation));
        let operations: Vec<_> =
            [Create, Update, Delete, Connect].into_iter().filter(is_named).collect();
        let version = match self.api_versions.as_slice() {
            [only] if only != "*" => Some(only.clone()),
            _ => None,
        };
        let pairs = self
            .api_groups
            .iter()
            .flat_map(|group| self.resources.iter().map(move |it| (group, it)));
        pairs.map(move |(group, pattern)| {
            let (resource, subresource) = pattern.split_once('/').unwrap_or((pattern, ""));
            let requests =
                Requests::new(Target::resource(group, resource), subresource, &operations);
            Requests { version: version.clone(), phase, ..requests }
        })
    }

    fn matches(&self, request: &Request<'_>, policy: MatchPolicy) -> bool {
        let Kind { group, version, name } = request.resource;
        let is = |pattern: &str, value| pattern == value || pattern == "*";
        let is_resource = |pattern: &String| {
            let (resource, subresource) = pattern.split_once('/').unwrap_or((pattern, ""));
            is(resource, name) && is(subresource, request.subresource)
        };
        let is_version = |other: &String| {
            is(other, version)
                || (policy == MatchPolicy::Equivalent && may_also_serve(group, other))
        };
        let is_namespaced = !request.namespace.is_empty() && !is_namespace(request);
        self.resources.iter().any(is_resource)
            && self.api_groups.iter().any(|other| is(other, group))
            && self.api_versions.iter().any(is_version)
            && self.operations.iter().any(|operation| operation.includes(request.operation))
            && (self.resource_names.is_empty()
                || self.resource_names.iter().any(|name| name == request.name))
            && match self.scope {
                Scope::Cluster => !is_namespaced,
                Scope::Namespaced => is_namespaced,
                Scope::Any => true,
            }
    }
}

impl Operation {
    fn includes(self, operation: podgate_kubernetes::Operation) -> bool {
        use podgate_kubernetes::Operation::*;
        matches!(
            (self, operation),
            (Self::Any, _)
                | (Self::Create, Create)
                | (Self::Update, Update)
                | (Self::Delete, Delete)
                | (Self::Connect, Connect)
        )
    }
}

/// Whether a group's resources may be served in this version beside the requested one.
fn may_also_serve(group: &str, version: &str) -> bool {
    !is_built_in(group) || (group == "autoscaling" && matches!(version, "v1" | "v2"))
}

/// A custom resource's group has a dot. Of the `k8s.io` groups, only these are commonly custom.
pub(crate) fn is_built_in(group: &str) -> bool {
    let is_custom = matches!(
        group,
        "gateway.networking.k8s.io" | "snapshot.storage.k8s.io" | "autoscaling.k8s.io"
    );
    !group.contains('.') || (group.ends_with(".k8s.io") && !is_custom)
}

pub(crate) fn is_namespace(request: &Request<'_>) -> bool {
    request.resource.is("", "namespaces")
}

/// No policy sees these: one could lock out its own repair, or break authorization.
pub(crate) fn is_exempt(resource: Kind<'_>) -> bool {
    match resource.group {
        super::GROUP => resource.name.contains("admissionpolic"),
        "authentication.k8s.io" | "authorization.k8s.io" => resource.name.ends_with("reviews"),
        _ => false,
    }
}
