//! Sets what a pod must have, whatever it says itself.

use std::collections::BTreeMap;

use podgate_document::{Node, Value, bulk};
use podgate_kubernetes::{Pod, Selector};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Annotations, Labels, Plan, Toleration, pairs};
use crate::Finding;
use crate::context::{Context, Event};
use crate::facts::Answer;
use crate::rules::Rule;

/// What a pod gets whatever it says itself. Of several policies, the last by name wins.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Overrides {
    #[schemars(with = "BTreeMap<String, String>")]
    labels: Labels,
    #[schemars(with = "BTreeMap<String, String>")]
    #[serde(deserialize_with = "super::annotations")]
    annotations: Annotations,
    #[schemars(with = "BTreeMap<String, String>")]
    node_selector: Labels,
    /// These replace the pod's tolerations for the same keys. Its others stay.
    tolerations: Vec<Toleration>,
    /// For every container and image volume.
    image_pull_policy: Option<PullPolicy>,
}

#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
enum PullPolicy {
    Always,
    IfNotPresent,
    Never,
}

impl PullPolicy {
    fn as_str(self) -> &'static str {
        match self {
            Self::Always => "Always",
            Self::IfNotPresent => "IfNotPresent",
            Self::Never => "Never",
        }
    }
}

impl Rule for Overrides {
    fn mutate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        self.plan(cx).apply(cx);
        Ok(())
    }

    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        self.check_selector(cx);
        self.plan(cx).confirm(cx, self)
    }
}

impl Overrides {
    /// Whether a label or an annotation of this key is overridden.
    pub fn sets(&self, key: &str) -> bool {
        pairs(&self.labels).chain(pairs(&self.annotations)).any(|(own, _)| own == key)
    }

    fn plan<'a>(&'a self, cx: &Context<'a>) -> Plan<'a> {
        let mut plan = Plan::default();
        let Some((pod, event)) = cx.pod() else { return plan };
        let labels = in_force(cx, event, Pod::labels, pairs(&self.labels));
        plan.under("overrides/labels").set_keys(pod.labels(), labels);
        let annotations = in_force(cx, event, Pod::annotations, pairs(&self.annotations));
        plan.under("overrides/annotations").annotate(pod.annotations(), annotations);
        if event == Event::Create {
            plan.under("overrides/node-selector");
            plan.set_keys(pod.spec.get("nodeSelector"), pairs(&self.node_selector));
            let own = pod.spec.get("tolerations");
            let wanted = Toleration::overriding(&self.tolerations, cx.arena, own.value());
            plan.under("overrides/tolerations").set(own, wanted);
        }
        if let Some(policy) = self.image_pull_policy.map(PullPolicy::as_str) {
            plan.under("overrides/image-pull-policy");
            if event == Event::Create {
                let images = pod.volumes().filter_map(|volume| volume.get("image").present());
                images.for_each(|image| plan.set(image.get("pullPolicy"), policy));
            }
            for container in cx.new_containers() {
                plan.within(container.name).set(container.node.get("imagePullPolicy"), policy);
            }
        }
        plan
    }

    /// A controller disowns a pod that its selector does not match, and makes another, for ever.
    fn check_selector<'a>(&'a self, cx: &mut Context<'a>) {
        let (Some(owner), Some(written), Some(pod)) = (cx.owner, cx.submitted, cx.template())
        else {
            return;
        };
        let (arena, selector) = (cx.arena, owner.object.get("spec").get("selector"));
        if self.labels.is_empty() || !cx.changes(|pod| pod.labels().value()) {
            return;
        }
        let is_plain = selector.entries().iter().all(|(_, value)| matches!(value, Value::Str(_)));
        let selector = if is_plain { arena.map([("matchLabels", selector)]) } else { selector };
        let Ok(selector) = Node::root(arena, selector).decode::<Selector>() else { return };
        let own = Node::root(arena, written.labels().value());
        for (key, value) in pairs(&self.labels).filter(|(key, _)| selector.reads(key)) {
            let label = pod.labels().get(key);
            if label.as_str() == Some(value)
                && selector.matches(own.value())
                && !selector.matches(own.with(arena, own.get(key).path(), value))
            {
                let message = format_args!(
                    "label {key} is overridden to \"{value}\", so the workload's selector would \
                     not match its pods"
                );
                let help = Some("select by another label, or give this one the overriding value");
                let finding = cx.finding("overrides/selector", label.path(), message);
                cx.report(Finding { help, ..finding });
            }
        }
    }
}

/// The overrides of one map that hold for this request. A running pod is held only to the keys
/// that an update touches.
fn in_force<'a>(
    cx: &Context<'a>,
    event: Event,
    map: fn(&Pod<'a>) -> Node<'a>,
    overrides: impl Iterator<Item = (&'a str, &'a str)>,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let finder = |pod: Option<Pod<'a>>| pod.map(|pod| bulk::key_finder(map(&pod).value()));
    let versions = finder(cx.previous).zip(finder(cx.submitted));
    overrides.filter(move |(key, _)| match event {
        Event::Create => true,
        Event::Update | Event::Status => versions
            .as_ref()
            .is_none_or(|(old, new)| old(key).unwrap_or_default() != new(key).unwrap_or_default()),
        Event::EphemeralContainers | Event::Resize => false,
    })
}
