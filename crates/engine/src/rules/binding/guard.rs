//! Holds a Binding to the rules that an update of its pod would meet.

use podgate_document::{Draft, Entry, Node, Value};
use podgate_kubernetes::patch::merge;
use podgate_kubernetes::{MIRROR_ANNOTATION, profile};

use super::Binding;
use crate::context::Context;
use crate::facts::Answer;
use crate::rules::edits::Overrides;
use crate::rules::{Rule, Stage, yunikorn};

/// What the API server copies from a Binding's `metadata` to the pod's. Labels follow since 1.35.
const COPIED: [&str; 2] = ["annotations", "labels"];

pub(super) struct Guard;

impl Rule for Guard {
    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let Some(binding) = Binding::of(cx) else { return Ok(()) };
        let mut copied = COPIED.iter().flat_map(|map| binding.metadata.value().get(map).entries());
        // An ordinary Binding costs no look-up, and does not fail with one.
        if !copied.any(|entry| is_guarded(cx, entry)) {
            return Ok(());
        }
        let (old_object, object) = before_and_after(binding, binding.pod(cx)?);
        let request = cx.request.for_pod(object, Some(old_object));
        let mut update = Context::new(cx.arena, cx.policies, cx.facts, cx.origin, request);
        // The other stages judge a pod's spec, or are policies written for real updates.
        let stages = [Stage::Api, Stage::Overrides, Stage::Scheduling];
        for entry in cx.policies.entries().iter().filter(|entry| stages.contains(&entry.stage)) {
            update.policy = &entry.policy;
            if entry.policy.covers(&update)? {
                entry.rule.validate(&mut update)?;
            }
        }
        // A label or an annotation has the same path in the Binding as in the pod.
        cx.decision.findings.extend(update.decision.findings);
        cx.decision.judged = true;
        Ok(())
    }
}

fn is_guarded(cx: &Context<'_>, &(key, _): &Entry<'_>) -> bool {
    key == MIRROR_ANNOTATION
        || profile::is_annotation(key)
        || yunikorn::guards(cx.policies, key)
        || cx.policies.rules::<Overrides>().any(|overrides| overrides.sets(key))
}

/// The pod on its node, without and with what the Binding carries. One that is not known has
/// nothing of its own, so all of that counts as added.
fn before_and_after<'a>(binding: Binding<'a>, pod: Value<'a>) -> (Value<'a>, Value<'a>) {
    let arena = binding.metadata.arena();
    let pod = Node::root(arena, pod);
    let before = pod.with(arena, pod.get("spec").get("nodeName").path(), binding.host);
    let mut after = Draft::new(before);
    for map in COPIED {
        let own = pod.get("metadata").get(map);
        let carried = binding.metadata.value().get(map);
        after.set(own.path(), merge::overlaid(arena, own.value(), carried));
    }
    (before, after.finish(arena))
}
