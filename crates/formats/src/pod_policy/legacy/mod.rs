//! Annotations that stood in for fields, and that today's API server drops or ignores.

mod convert;

use podgate_engine::{
    Action, Answer, Compiled, Edits, Event, Finding, Findings, Policy, Rule, Stage, View,
};
use podgate_kubernetes::Pod;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{PodPolicy, sections};
use crate::common::legacy::{
    AFFINITY, INIT_CONTAINERS, INIT_STATUSES, TOLERATIONS, is_convertible, is_dropped,
};

/// `convert` moves old init container, toleration and affinity annotations into their fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Settings {
    Warn,
    Convert,
}

pub(super) fn compile(policies: &[PodPolicy]) -> Vec<Compiled> {
    let sections =
        sections(policies, |spec| spec.legacy_annotations.filter(|&it| it == Settings::Convert));
    let converting = sections.flat_map(|(policy, _)| {
        // Another policy's labels can bring a pod under this one after the first stage has run.
        let again = policy.selects_by_label().then_some(Stage::Defaults);
        [Stage::Api]
            .into_iter()
            .chain(again)
            .map(move |at| Compiled::new(policy.clone(), at, Convert))
    });
    let warning = Policy { action: Action::Warn, ..Policy::named("") };
    converting.chain([Compiled::new(warning, Stage::Api, Warn)]).collect()
}

/// The field that replaces a legacy annotation.
fn successor(key: &str) -> Option<&'static str> {
    Some(match key {
        TOLERATIONS => "spec.tolerations",
        AFFINITY => "spec.affinity",
        "scheduler.alpha.kubernetes.io/critical-pod" => "spec.priorityClassName",
        "security.alpha.kubernetes.io/sysctls" | "security.alpha.kubernetes.io/unsafe-sysctls" => {
            "spec.securityContext.sysctls"
        }
        _ if INIT_CONTAINERS.contains(&key) => "spec.initContainers",
        _ if INIT_STATUSES.contains(&key) => "status.initContainerStatuses",
        _ => return None,
    })
}

struct Convert;

impl Rule for Convert {
    fn convert<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        if let Some(pod) = view.template().filter(|pod| !pod.is_mirror())
            && view.action() == Action::Deny
        {
            convert::into_fields(view, edits, &pod);
        }
        Ok(())
    }

    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        if let Some((pod, Event::Create)) = view.pod() {
            convert::into_fields(view, edits, &pod);
        }
        Ok(())
    }
}

struct Warn;

impl Rule for Warn {
    fn convert<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        // The webhook converts the others, but only a changed file saves the init containers.
        if let (Some(written), Some(converted)) = (view.submitted, view.template()) {
            warn(view, &mut edits.findings, &written, |key| {
                is_dropped(key) || converted.annotations().find(key).is_some()
            });
        }
        Ok(())
    }

    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        // A manifest has been seen already, as it was written.
        if let Some((pod, Event::Create)) = view.pod().filter(|_| !view.is_manifest()) {
            warn(view, findings, &pod, |_| true);
        }
        Ok(())
    }
}

fn warn<'a>(
    view: &View<'a>,
    findings: &mut Findings<'a>,
    pod: &Pod<'a>,
    is_wanted: impl Fn(&str) -> bool,
) {
    for &(key, _) in pod.annotations().value().entries() {
        let Some(field) = successor(key).filter(|_| is_wanted(key)) else { continue };
        let (rule, fate) = if is_dropped(key) {
            ("legacy/init-containers", "is silently dropped by the API server")
        } else {
            ("legacy/ignored", "has no effect")
        };
        let help = is_convertible(key)
            .then_some("with `legacyAnnotations: convert`, `podgate mutate` moves it there");
        let message = format_args!("annotation {key} {fate}; use {field}");
        let finding = view.finding(rule, pod.annotations().get(key).path(), message);
        findings.report(Finding { help, ..finding });
    }
}
