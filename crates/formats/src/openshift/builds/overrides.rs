//! What a build gets whatever it says itself.

use podgate_document::Value;
use podgate_engine::{Answer, Edits, Findings, Rule, View};
use podgate_kubernetes::patch::merge;
use serde::Deserialize;

use super::build::{BUILD_NAME, BuildPod, OS_LABEL};
use super::config::ImageLabel;
use crate::common::edits;
use crate::common::edits::{Annotations, Labels, Plan, Toleration, pairs};

/// A `BuildOverridesConfig`, or the cluster's `buildOverrides` as one.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Overrides {
    pub force_pull: Option<bool>,
    #[serde(deserialize_with = "edits::distinct")]
    pub image_labels: Vec<ImageLabel>,
    pub node_selector: Labels,
    pub tolerations: Vec<Toleration>,
    #[serde(deserialize_with = "edits::annotations")]
    pub annotations: Annotations,
}

impl Rule for Overrides {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        self.requested_plan(view, &mut edits.findings).apply(view, edits);
        Ok(())
    }

    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        self.requested_plan(view, findings).require(view, findings);
        Ok(())
    }
}

impl Overrides {
    fn requested_plan<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Plan<'a> {
        let Some(pod) = BuildPod::requested(view) else { return Plan::default() };
        BuildPod::read(&pod).map(|target| self.plan(&target)).unwrap_or_else(|why| {
            let message = format_args!("unable to get build from pod: {why}");
            let place = pod.annotations().get(BUILD_NAME).path();
            findings.report(view.finding("builds/unreadable", place, message));
            Plan::default()
        })
    }

    pub fn plan<'a>(&'a self, target: &BuildPod<'a>) -> Plan<'a> {
        let (pod, arena, mut plan) = (target.pod, target.build.arena(), Plan::default());
        plan.under("builds/overrides").annotate(pod.annotations(), pairs(&self.annotations));
        let selector = pairs(&self.node_selector).filter(|pair| pair.0 != OS_LABEL);
        plan.set_keys(pod.spec.get("nodeSelector"), selector);
        if !self.tolerations.is_empty() {
            let own = pod.spec.get("tolerations");
            // The API server adds the built-in ones after OpenShift has replaced the list.
            let kept = own.value().items().iter().copied().filter(Toleration::is_built_in);
            let given = Value::List(Toleration::values(&self.tolerations, arena));
            plan.set(own, merge::filled(arena, given, "key", kept));
        }

        let mut build = Plan::default();
        let labels = ImageLabel::values(&self.image_labels, arena);
        build.set_items(target.image_labels(), "name", labels);
        if let (Some(strategy), Some(is_forced)) = (target.strategy, self.force_pull) {
            build.set(strategy.node.get("forcePull"), is_forced);
        }
        target.write(&mut plan, build.applied_to(arena, target.build.value()), &[]);

        if let Some(is_forced) = self.force_pull.filter(|_| target.is_custom()) {
            let policy = if is_forced { "Always" } else { "IfNotPresent" };
            for container in target.containers() {
                plan.within(container.name).set(container.node.get("imagePullPolicy"), policy);
            }
        }
        plan
    }
}
