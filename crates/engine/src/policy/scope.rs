//! Which requests a policy covers.

use podgate_document::Value;
use podgate_kubernetes::{Pod, Selector, glob};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Action;
use crate::context::Context;
use crate::facts::Answer;

/// What every policy has, whatever its rules.
#[derive(Clone, Debug)]
pub(crate) struct Policy {
    pub name: String,
    pub action: Action,
    pub r#match: Match,
    pub exempt: Exempt,
    /// False for what the API server enforces itself, whatever podgate would allow.
    pub allows_exceptions: bool,
}

/// The pods to cover: all, unless narrowed here.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Match {
    /// Names of namespaces, where `*` stands for any text.
    pub namespaces: Vec<String>,
    /// Namespaces to leave out, written the same way.
    pub exclude_namespaces: Vec<String>,
    pub namespace_selector: Selector,
    pub pod_selector: Selector,
}

/// The requests to leave alone.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Exempt {
    users: Vec<String>,
    groups: Vec<String>,
    runtime_classes: Vec<String>,
}

impl Policy {
    /// The policy of the rules that are always on.
    pub const BUILT_IN: Self = Self {
        name: String::new(),
        action: Action::Deny,
        r#match: Match {
            namespaces: Vec::new(),
            exclude_namespaces: Vec::new(),
            namespace_selector: Selector::EVERYTHING,
            pod_selector: Selector::EVERYTHING,
        },
        exempt: Exempt { users: Vec::new(), groups: Vec::new(), runtime_classes: Vec::new() },
        allows_exceptions: false,
    };

    /// A policy that denies, and covers every request.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), allows_exceptions: true, ..Self::BUILT_IN }
    }

    pub fn covers(&self, cx: &Context<'_>) -> Answer<bool> {
        // As with a webhook's objectSelector, an update cannot slip out by changing its labels.
        let selects = |labels| self.r#match.pod_selector.matches(labels);
        let old_pod = || cx.previous.filter(|_| cx.pod().is_some() && cx.owner.is_none());
        let selected = !self.selects_by_label()
            || selects(cx.labels())
            || old_pod().is_some_and(|old| selects(old.labels().value()));
        Ok(selected && !self.exempt.applies(cx) && self.r#match.covers_namespace(cx)?)
    }

    /// Whether an update brings its template under the policy, by labels or by runtime class.
    pub fn is_entered(&self, cx: &Context<'_>) -> bool {
        let reaches = |pod: Pod<'_>| {
            self.r#match.pod_selector.matches(pod.labels().value()) && !self.exempt.has_class(&pod)
        };
        cx.previous.is_some_and(|old| !reaches(old))
            && cx.submitted.is_some_and(reaches)
            && self.r#match.covers_namespace(cx) != Ok(false)
    }

    pub fn selects_by_label(&self) -> bool {
        !self.r#match.pod_selector.is_everything()
    }
}

impl Match {
    pub fn covers_namespace(&self, cx: &Context<'_>) -> Answer<bool> {
        let names = |patterns: &[String]| glob::any_matches(patterns, cx.request.namespace);
        Ok((self.namespaces.is_empty() || names(&self.namespaces))
            && !names(&self.exclude_namespaces)
            && (self.namespace_selector.is_everything()
                || self.namespace_selector.matches(cx.namespace()?.get("metadata").get("labels"))))
    }
}

impl Exempt {
    fn applies(&self, cx: &Context<'_>) -> bool {
        let user = &cx.request.user;
        self.users.iter().any(|name| name == user.name)
            || self.groups.iter().any(|group| user.groups.contains(&group.as_str()))
            || cx.template().is_some_and(|pod| self.has_class(&pod))
    }

    fn has_class(&self, pod: &Pod<'_>) -> bool {
        let class = || pod.spec.value().get("runtimeClassName");
        self.runtime_classes.iter().any(|exempt| class() == Value::Str(exempt))
    }
}
