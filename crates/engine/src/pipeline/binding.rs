//! The API server copies a Binding's labels and annotations onto its pod, past all pod admission.
//! So a Binding is held to the rules that such an update of the pod would meet.

use podgate_document::{Draft, Node, Value};
use podgate_kubernetes::patch::merge;
use podgate_kubernetes::{Binding, Kind, glob};

use super::Pipeline;
use super::run::Hook;
use crate::{Answer, Pending, Unanswered, View};

/// What the API server copies from a Binding's `metadata` to the pod's. Labels follow since 1.35.
const COPIED: [&str; 2] = ["annotations", "labels"];

impl<'a> Pipeline<'a> {
    pub(super) fn judge_binding(&mut self) -> Result<(), Pending> {
        let Some(binding) = Binding::of(self.view.arena, &self.view.request) else { return Ok(()) };
        match self.as_update(binding) {
            Ok(None) => {}
            Ok(Some(view)) => {
                let mut update = Self::new(view)?;
                update.run_each(0, Hook::Validate, |rule| !rule.needs.guards.is_empty())?;
                // A label or an annotation has the same path in the Binding as in the pod.
                self.edits.findings.extend(update.finish().findings);
                self.edits.findings.mark_judged();
            }
            Err(Unanswered::Pending) => return Err(Pending),
            Err(Unanswered::Failed(cause)) => self.report_own(self.failed_look_up(&cause)),
        }
        Ok(())
    }

    /// The update that the Binding amounts to, if it carries a key that some rule guards.
    fn as_update(&self, binding: Binding<'a>) -> Answer<Option<View<'a>>> {
        let View { arena, facts, policies, origin, request, .. } = self.view;
        let mut copied = COPIED.iter().flat_map(|map| binding.metadata.value().get(map).entries());
        // An ordinary Binding costs no look-up, and does not fail with one.
        if !copied.any(|(key, _)| policies.guards().iter().any(|guard| glob::matches(guard, key))) {
            return Ok(None);
        }
        let pod = facts.fetch(Kind::POD, request.namespace, binding.pod_name)?;
        let (before, after) =
            before_and_after(binding, pod.map(|pod| pod.open(arena)).unwrap_or_default());
        Ok(Some(View::new(arena, policies, facts, origin, request.for_pod(after, Some(before)))))
    }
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
