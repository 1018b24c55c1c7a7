//! What a pod gets, and what it may not change.

use podgate_document::Value;
use podgate_engine::{Action, Answer, Finding, View};
use podgate_kubernetes::{Kind, Pod};

use super::identity;
use super::scope::{APP_ID, LEGACY_APP_ID, Scope, has_app_id_label};
use crate::common::edits::{Plan, as_label_value};

pub(super) const RULE: &str = "yunikorn/scheduling";
const QUEUE: &str = "yunikorn.apache.org/queue";
const LEGACY_QUEUE: &str = "queue";
/// On pods and on PriorityClasses.
const ALLOW_PREEMPTION: &str = "yunikorn.apache.org/allow-preemption";

/// YuniKorn cannot schedule its own pods.
fn is_processed(pod: &Pod<'_>, scope: &Scope<'_>) -> bool {
    scope.processes && pod.labels().value().get("app").text() != "yunikorn"
}

pub(super) fn plan<'a>(view: &View<'a>, pod: &Pod<'a>, scope: &Scope<'_>) -> Answer<Plan<'a>> {
    let mut plan = Plan::default();
    if !is_processed(pod, scope) {
        return Ok(plan);
    }
    plan.under(RULE).set(pod.spec.get("schedulerName"), "yunikorn");
    // A controller's own identity is added to its real pods, and has no place in a template.
    let is_wanted = identity::of(pod).is_none() && view.owner.is_none();
    let user = is_wanted.then(|| identity::for_requester(view, scope.config)).flatten();
    let mut preemption = None;
    if scope.labels {
        label(&mut plan, pod, scope);
        preemption = self::preemption(view, pod)?;
    }
    let annotations = [(identity::USER_INFO, user), (ALLOW_PREEMPTION, preemption)];
    let annotations = annotations.into_iter().filter_map(|(key, value)| Some((key, value?)));
    // Not `annotate`: a pod that leaves no room for its creator's identity is better refused.
    plan.set_keys(pod.annotations(), annotations);
    Ok(plan)
}

fn label<'a>(plan: &mut Plan<'a>, pod: &Pod<'a>, scope: &Scope<'_>) {
    let labels = pod.labels();
    for (canonical, legacy) in [(APP_ID, LEGACY_APP_ID), (QUEUE, LEGACY_QUEUE)] {
        match labels.value().get(canonical).text() {
            "" => {}
            value => plan.set(labels.get(legacy), value),
        }
    }
    if !has_app_id_label(pod) && pod.annotations().value().get(APP_ID).text().is_empty() {
        let id = generated_id(pod, scope);
        plan.set_keys(labels, [(APP_ID, id), (LEGACY_APP_ID, id)].into_iter());
    }
}

fn generated_id<'a>(pod: &Pod<'a>, scope: &Scope<'_>) -> &'a str {
    let (arena, namespace) = (pod.node.arena(), scope.namespace);
    as_label_value(match pod.metadata.value().get("uid").text() {
        _ if !scope.config.generate_unique_app_id => {
            arena.format(format_args!("yunikorn-{namespace}-autogen"))
        }
        // The API server has yet to choose a UID. The scheduler puts it in place of this suffix.
        "" => arena.format(format_args!("{namespace:.26}-uniqueautogen")),
        uid => arena.format(format_args!("{namespace:.26}-{uid}")),
    })
}

/// The annotation's value, unless the pod has a good one.
fn preemption<'a>(view: &View<'a>, pod: &Pod<'a>) -> Answer<Option<&'static str>> {
    if matches!(pod.annotations().value().get(ALLOW_PREEMPTION).text(), "true" | "false") {
        return Ok(None);
    }
    let class = match pod.spec.value().get("priorityClassName").text() {
        "" => Value::Null,
        name => view.cluster_object(Kind::new("scheduling.k8s.io/v1", "PriorityClass"), name)?,
    };
    let forbids = class.get("metadata").get("annotations").get(ALLOW_PREEMPTION).text() == "false";
    Ok(Some(if forbids { "false" } else { "true" }))
}

pub(super) fn check_new<'a>(
    view: &View<'a>,
    pod: &Pod<'a>,
    scope: &Scope<'_>,
) -> Option<Finding<'a>> {
    let finding = identity::check(view, pod, scope.config, is_processed(pod, scope))?;
    // YuniKorn admits a workload whose controller it does not trust, and refuses only its pods.
    let is_foreseen = view.owner.is_some() && !view.is_manifest();
    Some(if is_foreseen { Finding { action: Action::Warn, ..finding } } else { finding })
}

/// Unlike in YuniKorn, neither `app: yunikorn` nor a label dropped on the way lets a change through.
pub(super) fn check_update<'a>(
    view: &View<'a>,
    pod: &Pod<'a>,
    scope: &Scope<'_>,
) -> Option<Finding<'a>> {
    let old = view.previous.filter(|old| scope.includes(old) || scope.includes(pod))?;
    let is_changed =
        identity::of(&old).unwrap_or_default() != identity::of(pod).unwrap_or_default();
    let (place, message) =
        (identity::place(pod).path(), "user info annotation change is not allowed");
    is_changed.then(|| Finding::new("yunikorn/user-info-changed", place, message))
}
