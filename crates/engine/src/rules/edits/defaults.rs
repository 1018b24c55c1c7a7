//! Fills in what a new pod leaves unset.

use std::collections::BTreeMap;

use podgate_kubernetes::ContainerKind;
use schemars::JsonSchema;
use serde::Deserialize;

use super::names::ObjectName;
use super::{Annotations, Labels, Plan, Resources, Toleration, Variable, pairs};
use crate::Action;
use crate::context::{Context, Event};
use crate::facts::Answer;
use crate::rules::Rule;

/// What a new pod gets where it says nothing itself. Of several policies, the first by name wins.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Defaults {
    #[schemars(with = "BTreeMap<String, String>")]
    labels: Labels,
    #[schemars(with = "BTreeMap<String, String>")]
    #[serde(deserialize_with = "super::annotations")]
    annotations: Annotations,
    #[schemars(with = "BTreeMap<String, String>")]
    node_selector: Labels,
    /// Each is added unless the pod has a toleration for its key.
    tolerations: Vec<Toleration>,
    /// Each is added to every container that has no variable of its name.
    #[serde(deserialize_with = "super::distinct")]
    env: Vec<Variable>,
    /// For each container. A request above its limit, or a limit below its request, is left out.
    resources: Resources,
    #[serde(deserialize_with = "super::distinct")]
    image_pull_secrets: Vec<SecretName>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SecretName {
    #[schemars(with = "String")]
    name: ObjectName,
}

impl AsRef<str> for SecretName {
    fn as_ref(&self) -> &str {
        &self.name
    }
}

impl Rule for Defaults {
    fn mutate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        self.plan(cx).apply(cx);
        Ok(())
    }

    /// A pod is never denied for lacking a default, but a policy on trial says what it would fill.
    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        if cx.policy.action != Action::Deny {
            self.plan(cx).report(cx);
        }
        Ok(())
    }
}

impl Defaults {
    fn plan<'a>(&'a self, cx: &Context<'a>) -> Plan<'a> {
        let (arena, mut plan) = (cx.arena, Plan::default());
        let Some((pod, event)) = cx.pod() else { return plan };
        plan.under("defaults/unset");
        if event == Event::Create {
            plan.fill_keys(pod.labels(), pairs(&self.labels));
            plan.fill_annotations(pod.annotations(), pairs(&self.annotations));
            plan.fill_keys(pod.spec.get("nodeSelector"), pairs(&self.node_selector));
            let tolerations = Toleration::values(&self.tolerations, arena);
            plan.fill_items(pod.spec.get("tolerations"), "key", tolerations);
            let secrets = self.image_pull_secrets.iter();
            let secrets = secrets.map(|secret| arena.map([("name", secret.as_ref().into())]));
            plan.fill_items(pod.spec.get("imagePullSecrets"), "name", arena.collect(secrets));
        }
        let (env, shared) = (Variable::values(&self.env, arena), pod.spec.value().get("resources"));
        for container in cx.new_containers() {
            plan.within(container.name);
            plan.fill_items(container.node.get("env"), "name", env);
            if container.kind != ContainerKind::Ephemeral {
                self.resources.fill(&mut plan, container.node.get("resources"), shared);
            }
        }
        plan
    }
}
