//! Sets what a pod must have, whatever it says itself.

use std::collections::BTreeMap;

use foldhash::HashSet;
use podgate_document::{Node, Value, bulk};
use podgate_engine::{
    Answer, Compiled, Edits, Event, Finding, Findings, Needs, Policy, Rule, Stage, View,
};
use podgate_kubernetes::words::quoted;
use podgate_kubernetes::{Pod, Selector};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{PodPolicy, daemon_set, sections};
use crate::common::edits::{Annotations, Labels, Plan, Toleration, pairs};

/// Sets fields, whatever the pod says. If policies disagree, the last by name wins.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Overrides {
    /// Labels to set. Other keys stay.
    #[schemars(with = "BTreeMap<String, String>")]
    labels: Labels,
    /// Annotations to set. Other keys stay.
    #[schemars(with = "BTreeMap<String, String>")]
    #[serde(deserialize_with = "crate::common::edits::annotations")]
    annotations: Annotations,
    /// Node selector entries to set. Other keys stay.
    #[schemars(with = "BTreeMap<String, String>")]
    node_selector: Labels,
    /// These replace the pod's tolerations for the same keys. Its others stay.
    tolerations: Vec<Toleration>,
    /// The pull policy of every container and image volume.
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

pub(super) fn compile(policies: &[PodPolicy]) -> Vec<Compiled> {
    let compile = |(policy, overrides): (Policy, Overrides)| {
        let keys = pairs(&overrides.labels).chain(pairs(&overrides.annotations));
        let needs = Needs { guards: keys.map(|(key, _)| key.into()).collect(), ..Needs::default() };
        Compiled::new(policy, Stage::Overrides, overrides).needing(needs)
    };
    sections(policies, |spec| spec.overrides.clone()).map(compile).collect()
}

impl Rule for Overrides {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        self.plan(view).apply(view, edits);
        Ok(())
    }

    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        self.check_selector(view, findings);
        self.check_added_tolerations(view, findings);
        daemon_set::check_node_selector(view, findings, pairs(&self.node_selector));
        self.plan(view).require(view, findings);
        Ok(())
    }
}

impl Overrides {
    fn plan<'a>(&'a self, view: &View<'a>) -> Plan<'a> {
        let mut plan = Plan::default();
        let Some((pod, event)) = view.pod() else { return plan };
        let labels = in_force(view, event, Pod::labels, pairs(&self.labels));
        plan.under("overrides/labels").set_keys(pod.labels(), labels);
        let annotations = in_force(view, event, Pod::annotations, pairs(&self.annotations));
        plan.under("overrides/annotations").annotate(pod.annotations(), annotations);
        if event == Event::Create {
            plan.under("overrides/node-selector");
            plan.set_keys(pod.spec.get("nodeSelector"), pairs(&self.node_selector));
            let own = pod.spec.get("tolerations");
            let wanted =
                Toleration::overriding(view.arena, self.tolerations_for(view), own.value());
            plan.under("overrides/tolerations").set(own, wanted);
        }
        if let Some(policy) = self.image_pull_policy.map(PullPolicy::as_str) {
            plan.under("overrides/image-pull-policy");
            if event == Event::Create {
                let images = pod.volumes().filter_map(|volume| volume.get("image").present());
                images.for_each(|image| plan.set(image.get("pullPolicy"), policy));
            }
            for container in view.new_containers() {
                plan.within(container.name).set(container.node.get("imagePullPolicy"), policy);
            }
        }
        plan
    }

    /// The policy's tolerations, but that a DaemonSet's pod keeps those of its controller: it is
    /// meant to stay on a node that is in trouble.
    fn tolerations_for<'a>(&'a self, view: &View<'a>) -> &'a [Value<'a>] {
        let (all, mut kept) = (Toleration::values(&self.tolerations, view.arena), Vec::new());
        view.arena.collect(all.iter().filter_map(|&toleration| {
            match daemon_set::own_toleration(view, toleration.get("key").text()) {
                Some(own) if kept.contains(&own) => None,
                Some(own) => Some(*kept.push_mut(own)),
                None => Some(toleration),
            }
        }))
    }

    /// A running pod can gain tolerations, and change how long they last.
    fn check_added_tolerations<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) {
        let (Some((pod, Event::Update)), Some(previous)) = (view.pod(), view.previous) else {
            return;
        };
        let (own, old) = (pod.spec.get("tolerations"), previous.spec.value().get("tolerations"));
        if self.tolerations.is_empty() || own.value() == old {
            return;
        }
        let wanted = Toleration::values(&self.tolerations, view.arena);
        let allowed: HashSet<_> =
            wanted.iter().chain(old.items()).map(|&it| Toleration::identity(it)).collect();
        for toleration in
            own.items().filter(|it| !allowed.contains(&Toleration::identity(it.value())))
        {
            let key = toleration.value().get("key").text();
            if wanted.iter().any(|wanted| wanted.get("key").text() == key) {
                let message = format_args!(
                    "{} may not be added: the policy overrides the tolerations for {}",
                    toleration.path(),
                    quoted(key)
                );
                findings.report(view.finding("overrides/tolerations", toleration.path(), message));
            }
        }
    }

    /// A controller disowns a pod that its selector does not match, and makes another, for ever.
    fn check_selector<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) {
        let (Some(owner), Some(written), Some(pod)) = (view.owner, view.submitted, view.template())
        else {
            return;
        };
        let (arena, selector) = (view.arena, owner.object.get("spec").get("selector"));
        if self.labels.is_empty() {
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
                let finding = view.finding("overrides/selector", label.path(), message);
                findings.report(Finding { help, ..finding });
            }
        }
    }
}

/// The overrides of one map that hold for this request. A running pod is held only to the keys
/// that an update touches.
fn in_force<'a>(
    view: &View<'a>,
    event: Event,
    map: fn(&Pod<'a>) -> Node<'a>,
    overrides: impl Iterator<Item = (&'a str, &'a str)>,
) -> impl Iterator<Item = (&'a str, &'a str)> {
    let finder = |pod: Option<Pod<'a>>| pod.map(|pod| bulk::key_finder(map(&pod).value()));
    let versions = finder(view.previous).zip(finder(view.submitted));
    overrides.filter(move |(key, _)| match event {
        Event::Create => true,
        Event::Update | Event::Status => versions
            .as_ref()
            .is_none_or(|(old, new)| old(key).unwrap_or_default() != new(key).unwrap_or_default()),
        Event::EphemeralContainers | Event::Resize => false,
    })
}
