//! A template carries its creator's identity, which the controller then copies to each pod.

use podgate_engine::{Finding, View};
use podgate_kubernetes::Pod;

use super::identity;
use super::pods::RULE;
use super::scope::Scope;
use crate::common::edits::Plan;

/// The kinds that YuniKorn annotates.
const KINDS: [(&str, &str); 6] = [
    ("apps", "Deployment"),
    ("apps", "DaemonSet"),
    ("apps", "StatefulSet"),
    ("apps", "ReplicaSet"),
    ("batch", "Job"),
    ("batch", "CronJob"),
];

/// A Deployment whose ReplicaSet's template changed would make new ones for ever.
fn is_looked_at(view: &View<'_>, template: &Pod<'_>, scope: &Scope<'_>) -> bool {
    let request = &view.request;
    let is_managed =
        request.kind.name == "ReplicaSet" && scope.config.system_users.matches(request.user.name);
    request.subresource.is_empty() && !is_managed && scope.includes(template)
}

fn is_annotated_kind(view: &View<'_>) -> bool {
    KINDS.iter().any(|(group, name)| view.request.kind.is(group, name))
}

pub(super) fn plan<'a>(view: &View<'a>, template: &Pod<'a>, scope: &Scope<'_>) -> Plan<'a> {
    let mut plan = Plan::default();
    if is_annotated_kind(view)
        && is_looked_at(view, template, scope)
        && identity::of(template).is_none()
    {
        // An update that leaves it out, as `kubectl replace` does, would hand the pods to the
        // controller's identity and roll them out again.
        let user = match view.previous {
            Some(old) => identity::of(&old).filter(|_| !scope.config.bypass_auth),
            None => identity::for_requester(view, scope.config),
        };
        if let Some(user) = user {
            plan.under(RULE).set(identity::place(template), user);
        }
    }
    plan
}

/// Unlike in YuniKorn, this holds for updates and for every kind, since any controller would carry
/// a borrowed identity to its pods.
pub(super) fn check<'a>(
    view: &View<'a>,
    template: &Pod<'a>,
    scope: &Scope<'_>,
) -> Option<Finding<'a>> {
    let is_unchanged =
        |old: Pod| scope.includes(&old) && identity::of(&old) == identity::of(template);
    if !is_looked_at(view, template, scope) || view.previous.is_some_and(is_unchanged) {
        return None;
    }
    identity::check(view, template, scope.config, is_annotated_kind(view))
}
