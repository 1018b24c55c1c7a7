//! The API server's own rules for mirror pod, AppArmor and seccomp annotations. Always on.

mod changes;
mod values;

use std::fmt::Display;

use podgate_document::Node;

use super::{Entry, Rule, Stage};
use crate::context::{Context, Event};
use crate::facts::Answer;
use crate::policy::{Input, Policy};
use crate::words::quoted;
use crate::{Finding, Reason};

const MIRROR: &str = "annotations/mirror-pod";
const APPARMOR: &str = "annotations/apparmor";
const SECCOMP: &str = "annotations/seccomp";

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
        let is_template_changed = event.is_none() && cx.changes(|pod| pod.spec.value());
        if is_template_changed || cx.changes(|pod| pod.annotations().value()) {
            values::check(cx, &pod);
            if matches!(event, None | Some(Event::Create)) {
                values::check_against_fields(cx, &pod, event.is_some());
            }
        }
        if let (Some(event), Some(previous)) = (event, cx.previous) {
            changes::check(cx, &previous, &pod, event);
        }
        Ok(())
    }
}

/// Reports the API server's `Invalid value` error.
fn invalid<'a>(
    cx: &mut Context<'a>,
    rule: &'a str,
    at: Node<'a>,
    value: &str,
    detail: impl Display,
) {
    refuse(cx, rule, at, format_args!("{}: Invalid value: {}: {detail}", at.path(), quoted(value)));
}

/// Reports the API server's `Forbidden` error.
fn forbidden<'a>(cx: &mut Context<'a>, rule: &'a str, at: Node<'a>, detail: impl Display) {
    refuse(cx, rule, at, format_args!("{}: Forbidden: {detail}", at.path()));
}

fn refuse<'a>(cx: &mut Context<'a>, rule: &'a str, at: Node<'a>, message: impl Display) {
    cx.report(Finding { reason: Reason::Invalid, ..cx.finding(rule, at.path(), message) });
}
