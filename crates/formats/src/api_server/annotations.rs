//! The API server's own rules for mirror pod, AppArmor and seccomp annotations. Always on.

use podgate_engine::{Answer, Event, Finding, Findings, Reason, Rule, View};
use podgate_kubernetes::annotations::{self, FieldError, Topic};

pub(super) struct Annotations;

impl Rule for Annotations {
    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        let Some(pod) = view.template() else { return Ok(()) };
        let event = view.pod().map(|(_, event)| event);
        // These subresources discard changes to annotations before anything judges them.
        if matches!(event, Some(Event::EphemeralContainers | Event::Resize)) {
            return Ok(());
        }
        let mut errors = Vec::new();
        let is_template_changed = event.is_none() && view.changes(|pod| pod.spec.value());
        if is_template_changed || view.changes(|pod| pod.annotations().value()) {
            annotations::check_values(&mut errors, &pod);
            if matches!(event, None | Some(Event::Create)) {
                annotations::check_fields(&mut errors, &pod, event.is_some());
            }
        }
        if let (Some(event), Some(previous)) = (event, view.previous) {
            annotations::check_update(&mut errors, &previous, &pod, event == Event::Status);
        }
        for FieldError { topic, path, message } in errors {
            let rule = match topic {
                Topic::MirrorPod => "annotations/mirror-pod",
                Topic::AppArmor => "annotations/apparmor",
                Topic::Seccomp => "annotations/seccomp",
                Topic::NodeName => "annotations/node-name",
            };
            findings
                .report(Finding { reason: Reason::Invalid, ..view.finding(rule, path, message) });
        }
        Ok(())
    }
}
