//! What every policy has, whatever its rules: a name, an action and a scope.

use podgate_document::{Invalid, Node, Value};
use podgate_kubernetes::{Pod, Selector, glob};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Action, Answer, View};

/// On a policy of any format, this annotation holds its action down to `warn` or `audit`.
const ACTION_ANNOTATION: &str = "podgate.dev/action";

/// The policy of what the engine finds by itself.
pub(crate) static BUILT_IN: Policy = Policy::UNNAMED;

/// What the engine knows of a rule's policy.
#[derive(Clone, Debug)]
pub struct Policy {
    /// The name that its findings carry.
    pub name: String,
    /// The most that its findings can lead to. Below `deny`, it changes nothing.
    pub action: Action,
    /// Whether `action` has been lowered from `deny` for a rollout.
    pub is_on_trial: bool,
    /// The requests that it covers.
    pub scope: Scope,
    /// Those of them that it leaves alone.
    pub exempt: Exempt,
    /// False for what the API server enforces itself, whatever podgate would allow.
    pub allows_exceptions: bool,
}

/// The pods to cover: those that meet every field given here. By default, all.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Match")]
pub struct Scope {
    /// Names of namespaces, where `*` stands for any text.
    pub namespaces: Vec<String>,
    /// Namespaces to leave out, where `*` stands for any text.
    pub exclude_namespaces: Vec<String>,
    /// Selects by the Namespace's labels.
    pub namespace_selector: Selector,
    /// Selects by the labels of the pod or pod template.
    pub pod_selector: Selector,
}

/// The requests to leave alone.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Exempt {
    /// Names of requesters. A workload's pods are requested by its controller, not by whoever
    /// applied it.
    users: Vec<String>,
    /// Groups of requesters.
    groups: Vec<String>,
    /// Values of `runtimeClassName`.
    runtime_classes: Vec<String>,
}

impl Policy {
    const UNNAMED: Self = Self {
        name: String::new(),
        action: Action::Deny,
        is_on_trial: false,
        scope: Scope {
            namespaces: Vec::new(),
            exclude_namespaces: Vec::new(),
            namespace_selector: Selector::EVERYTHING,
            pod_selector: Selector::EVERYTHING,
        },
        exempt: Exempt { users: Vec::new(), groups: Vec::new(), runtime_classes: Vec::new() },
        allows_exceptions: true,
    };

    /// A policy that denies, and covers every request.
    pub fn named(name: &str) -> Self {
        Self { name: name.into(), ..Self::UNNAMED }
    }

    /// The same, with the name of a document and the action that its annotation asks for.
    pub fn of(document: Node<'_>) -> Result<Self, Invalid<'_>> {
        let metadata = document.get("metadata");
        let mut policy = Self::named(metadata.get("name").text());
        policy.lower_to(metadata.get("annotations").get(ACTION_ANNOTATION).decode_or_default()?);
        Ok(policy)
    }

    /// Whether the policy covers a request.
    pub fn covers(&self, view: &View<'_>) -> Answer<bool> {
        // As with a webhook's objectSelector, an update cannot slip out by changing its labels.
        let selects = |labels| self.scope.pod_selector.matches(labels);
        let old_pod = || view.previous.filter(|_| view.pod().is_some());
        let selected = !self.selects_by_label()
            || selects(view.labels())
            || old_pod().is_some_and(|old| selects(old.labels().value()));
        Ok(selected && !self.exempt.applies(view) && self.scope.covers_namespace(view)?)
    }

    /// Whether a pod's labels decide if it is covered.
    pub fn selects_by_label(&self) -> bool {
        !self.scope.pod_selector.is_everything()
    }

    /// Whether its changes are made: to the object, or in a trial, to a copy.
    pub(crate) fn mutates(&self, is_trial: bool) -> bool {
        if is_trial { self.is_on_trial } else { self.action == Action::Deny }
    }

    /// Holds the action down for a rollout.
    pub(crate) fn lower_to(&mut self, action: Action) {
        self.is_on_trial |= self.action == Action::Deny && action != Action::Deny;
        self.action = self.action.min(action);
    }

    /// Whether an update's labels bring a running pod, which the policy covers, under it.
    pub(crate) fn is_entered(&self, view: &View<'_>) -> bool {
        let was_left_out = |old: Pod<'_>| !self.scope.pod_selector.matches(old.labels().value());
        self.selects_by_label() && view.pod().is_some() && view.previous.is_some_and(was_left_out)
    }
}

impl Scope {
    pub(crate) fn covers_namespace(&self, view: &View<'_>) -> Answer<bool> {
        let names = |patterns: &[String]| glob::any_matches(patterns, view.request.namespace);
        Ok((self.namespaces.is_empty() || names(&self.namespaces))
            && !names(&self.exclude_namespaces)
            && (self.namespace_selector.is_everything()
                || self
                    .namespace_selector
                    .matches(view.namespace()?.get("metadata").get("labels"))))
    }
}

impl Exempt {
    fn applies(&self, view: &View<'_>) -> bool {
        let user = &view.request.user;
        let class = || view.template().map(|pod| pod.spec.value().get("runtimeClassName"));
        self.users.iter().any(|name| name == user.name)
            || self.groups.iter().any(|group| user.groups.contains(&group.as_str()))
            || self.runtime_classes.iter().any(|exempt| class() == Some(Value::Str(exempt)))
    }
}
