//! Annotations that stood in for fields, and that today's API server drops or ignores.

mod convert;

use podgate_kubernetes::Pod;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Entry, Rule, Stage};
use crate::context::{Context, Event};
use crate::facts::Answer;
use crate::policy::{Input, Policy};
use crate::{Action, Finding, Origin};

/// In each pair, beta comes first and wins.
const INIT_CONTAINERS: [&str; 2] =
    ["pod.beta.kubernetes.io/init-containers", "pod.alpha.kubernetes.io/init-containers"];
const INIT_STATUSES: [&str; 2] = [
    "pod.beta.kubernetes.io/init-container-statuses",
    "pod.alpha.kubernetes.io/init-container-statuses",
];
const TOLERATIONS: &str = "scheduler.alpha.kubernetes.io/tolerations";
const AFFINITY: &str = "scheduler.alpha.kubernetes.io/affinity";

/// What to do about init container, toleration and affinity annotations.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Settings {
    Warn,
    Convert,
}

pub(super) fn load(input: &mut Input<'_>) -> Vec<Entry> {
    let sections =
        input.sections(|spec| spec.legacy_annotations.filter(|&it| it == Settings::Convert));
    let converting = sections.flat_map(|(policy, _)| {
        // Another policy's labels can bring a pod under this one after the first stage has run.
        let again = policy.selects_by_label().then_some(Stage::Defaults);
        [Stage::Api].into_iter().chain(again).map(move |at| Entry::new(policy.clone(), at, Convert))
    });
    let warning = Policy { action: Action::Warn, ..Policy::named("") };
    converting.chain([Entry::new(warning, Stage::Api, Warn)]).collect()
}

/// Whether `legacyAnnotations: convert` moves this annotation into a field.
pub(crate) fn is_convertible(key: &str) -> bool {
    is_dropped(key) || key == TOLERATIONS || key == AFFINITY
}

fn is_dropped(key: &str) -> bool {
    INIT_CONTAINERS.contains(&key) || INIT_STATUSES.contains(&key)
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
    fn convert<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        if let Some(pod) = cx.template().filter(|pod| !pod.is_mirror())
            && cx.action() == Action::Deny
        {
            convert::into_fields(cx, &pod);
        }
        Ok(())
    }

    fn mutate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        if let Some((pod, Event::Create)) = cx.pod() {
            convert::into_fields(cx, &pod);
        }
        Ok(())
    }
}

struct Warn;

impl Rule for Warn {
    fn convert<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        // The webhook converts the others, but only a changed file saves the init containers.
        if let (Some(written), Some(converted)) = (cx.submitted, cx.template()) {
            warn(cx, &written, |key| {
                is_dropped(key) || converted.annotations().find(key).is_some()
            });
        }
        Ok(())
    }

    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        // A manifest has been seen already, as it was written.
        if let Some((pod, Event::Create)) = cx.pod().filter(|_| cx.origin != Origin::Manifest) {
            warn(cx, &pod, |_| true);
        }
        Ok(())
    }
}

fn warn<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, is_wanted: impl Fn(&str) -> bool) {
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
        let finding = cx.finding(rule, pod.annotations().get(key).path(), message);
        cx.report(Finding { help, ..finding });
    }
}
