//! The API server's own rules for mirror pod, AppArmor and seccomp annotations. Always on.

mod changes;
mod fields;
mod values;

use std::fmt::Display;

use podgate_document::{Node, Path};

use super::profile::is_seccomp_annotation;
use super::{Entry, Rule, Stage};
use crate::context::{Context, Event};
use crate::facts::Answer;
use crate::policy::{Input, Policy};
use crate::words::quoted;
use crate::{Finding, Pod, Reason};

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
                fields::check(cx, &pod, event.is_some());
            }
        }
        if let (Some(event), Some(previous)) = (event, cx.previous) {
            changes::check(cx, &previous, &pod, event);
        }
        Ok(())
    }
}

/// A field at fault, and what the API server's errors call it.
#[derive(Clone, Copy)]
struct Field<'a> {
    path: Path<'a>,
    name: &'a str,
}

impl<'a> Field<'a> {
    fn named(node: Node<'a>, name: impl Display) -> Self {
        Self { path: node.path(), name: node.arena().format(name) }
    }

    /// The server leaves `metadata` out of a template's path, and sets off only some keys.
    fn annotation(pod: &Pod<'a>, key: &'a str) -> Self {
        let holder = if pod.node.path().is_root() { pod.metadata } else { pod.node }.path();
        let (open, close) = if is_seccomp_annotation(key) { (".", "") } else { ("[", "]") };
        let arena = pod.node.arena();
        Self {
            path: pod.annotations().path().join(arena, key),
            name: arena.format(format_args!("{holder}.annotations{open}{key}{close}")),
        }
    }

    fn invalid(self, cx: &mut Context<'a>, rule: &'a str, value: &str, detail: impl Display) {
        self.report(cx, rule, format_args!("Invalid value: {}: {detail}", quoted(value)));
    }

    fn forbidden(self, cx: &mut Context<'a>, rule: &'a str, detail: impl Display) {
        self.report(cx, rule, format_args!("Forbidden: {detail}"));
    }

    fn report(self, cx: &mut Context<'a>, rule: &'a str, error: impl Display) {
        let finding = cx.finding(rule, self.path, format_args!("{}: {error}", self.name));
        cx.report(Finding { reason: Reason::Invalid, ..finding });
    }
}
