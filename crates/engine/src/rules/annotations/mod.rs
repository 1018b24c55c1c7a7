//! The API server's own rules for mirror pod, AppArmor and seccomp annotations. Always on.

use podgate_kubernetes::annotations::{self, FieldError, Topic};

use super::{Entry, Rule, Stage};
use crate::context::{Context, Event};
use crate::facts::Answer;
use crate::policy::{Input, Policy};
use crate::{Finding, Reason};

pub(super) fn load(_: &mut Input<'_>) -> Vec<Entry> {
    vec![Entry::new(Policy::BUILT_IN, Stage::Api, Annotations)]
}

struct Annotations;

impl Rule for Annotations {
    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        // A workload's template is judged where it stands, as the API server judges it.
        let Some(pod) = cx.template().filter(|_| cx.owner.is_none()) else { return Ok(()) };
        let event = cx.pod().map(|(_, event)| event);
        // These subresources discard changes to annotations before anything judges them.
        if matches!(event, Some(Event::EphemeralContainers | Event::Resize)) {
            return Ok(());
        }
        let mut errors = Vec::new();
        let is_template_changed = event.is_none() && cx.changes(|pod| pod.spec.value());
        if is_template_changed || cx.changes(|pod| pod.annotations().value()) {
            annotations::check_values(&mut errors, &pod);
            if matches!(event, None | Some(Event::Create)) {
                annotations::check_fields(&mut errors, &pod, event.is_some());
            }
        }
        if let (Some(event), Some(previous)) = (event, cx.previous) {
            annotations::check_update(&mut errors, &previous, &pod, event == Event::Status);
        }
        for FieldError { topic, path, message } in errors {
            let rule = match topic {
                Topic::MirrorPod => "annotations/mirror-pod",
                Topic::AppArmor => "annotations/apparmor",
                Topic::Seccomp => "annotations/seccomp",
                Topic::NodeName => "annotations/node-name",
            };
            cx.report(Finding { reason: Reason::Invalid, ..cx.finding(rule, path, message) });
        }
        Ok(())
    }
}
