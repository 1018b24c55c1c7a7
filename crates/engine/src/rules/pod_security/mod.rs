//! The Pod Security Standards, in the API server's words.

mod labels;

use std::ptr;

use foldhash::HashSet;
use podgate_kubernetes::pod_security::{
    Check, Level, Modes, Offence, Offences, Standard, Version, failed,
};
use podgate_kubernetes::profile::{APPARMOR_CONTAINER, SECCOMP_CONTAINER, SECCOMP_POD};
use podgate_kubernetes::{Container, Pod};
use schemars::JsonSchema;
use serde::Deserialize;

use self::labels::NamespaceLabels;
use super::{Entry, Rule, Stage};
use crate::context::{Context, Event};
use crate::facts::Answer;
use crate::policy::{Input, Policy};
use crate::{Action, Finding, Origin};

/// Holds pods to a level of the Pod Security Standards.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// Without one, the level of the namespace's `enforce` label.
    level: Option<Level>,
    /// `latest` or `v1.NN`. Without one, `latest`, or the namespace's along with its level.
    version: Option<Version>,
    /// Fills in unset fields so that a pod meets the level. What the author wrote stays.
    fix: bool,
}

pub(super) fn load(input: &mut Input<'_>) -> Vec<Entry> {
    let labels = Policy { name: "namespace-labels".into(), ..Policy::BUILT_IN };
    let sections = input.sections(|spec| spec.pod_security.clone());
    let policies = sections.map(|(policy, settings)| Entry::new(policy, Stage::Security, settings));
    std::iter::once(Entry::new(labels, Stage::Security, NamespaceLabels)).chain(policies).collect()
}

impl Settings {
    fn standard(&self, cx: &Context<'_>) -> Answer<Standard> {
        let given = match self.level {
            Some(level) => Standard { level, version: Version::Latest },
            None => Modes::of(cx.namespace()?).enforce,
        };
        Ok(Standard { version: self.version.unwrap_or(given.version), ..given })
    }
}

impl Rule for Settings {
    fn mutate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let Some((pod, event @ (Event::Create | Event::EphemeralContainers))) =
            cx.pod().filter(|_| self.fix)
        else {
            return Ok(());
        };
        let added: Option<HashSet<_>> =
            (event != Event::Create).then(|| cx.new_containers().iter().map(|c| c.name).collect());
        let mut draft = cx.draft();
        for (check, offences) in failed(&pod, self.standard(cx)?) {
            for offence in offences {
                let container = offence.container();
                let is_open =
                    added.as_ref().is_none_or(|added| container.is_some_and(|c| added.contains(c)));
                if let Some(fix) =
                    offence.fix.filter(|_| is_open && cx.exception(check.rule, container).is_none())
                {
                    draft.set(fix.path, fix.value);
                }
            }
        }
        cx.apply(&draft);
        Ok(())
    }

    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        if let Some((pod, _)) = cx.pod().filter(|_| is_judged(cx)) {
            report(cx, &pod, self.standard(cx)?, Action::Deny);
        }
        Ok(())
    }
}

/// A running pod is judged again only for a new image or container, and a template for a change
/// to its spec or its profiles.
fn is_judged<'a>(cx: &Context<'a>) -> bool {
    let arena = cx.arena;
    match cx.pod() {
        None | Some((_, Event::Status)) => false,
        Some((_, Event::Create)) => {
            let prefixes = [APPARMOR_CONTAINER, SECCOMP_CONTAINER, SECCOMP_POD];
            let profiles = |pod: &Pod<'a>| {
                let annotations = pod.annotations().value().entries().iter().copied();
                arena
                    .map(annotations.filter(|(key, _)| prefixes.iter().any(|p| key.starts_with(p))))
            };
            cx.changes(|pod| pod.spec.value()) || cx.changes(profiles)
        }
        Some((pod, _)) => cx.previous.is_none_or(|previous| {
            let identity = |c: &Container<'a>| (c.kind, c.name, c.image().text());
            let known: HashSet<_> = previous.containers.iter().map(identity).collect();
            pod.containers.iter().any(|container| !known.contains(&identity(container)))
        }),
    }
}

/// Reports each field that falls short of `standard`. Returns whether any did.
fn report<'a>(cx: &mut Context<'a>, pod: &Pod<'a>, standard: Standard, action: Action) -> bool {
    // What exceptions waive is worded apart, so that a denial names only what is denied.
    let (mut standing, mut waived) = (Vec::new(), Vec::new());
    for (check, mut offences) in failed(pod, standard) {
        let is_waived =
            |offence: &mut Offence| cx.exception(check.rule, offence.container()).is_some();
        waived.push((check, offences.extract_if(.., is_waived).collect()));
        standing.push((check, offences));
    }
    let falls_short = !standing.is_empty();
    report_as_one(cx, standing, standard, action.min(cx.action()));
    report_as_one(cx, waived, standard, Action::Audit);
    falls_short
}

fn report_as_one<'a>(
    cx: &mut Context<'a>,
    mut failed: Vec<(&Check, Vec<Offence<'a>>)>,
    standard: Standard,
    action: Action,
) {
    failed.retain(|(_, offences)| !offences.is_empty());
    if failed.is_empty() {
        return;
    }
    let messages: Vec<&str> = failed
        .iter_mut()
        .map(|(check, offences)| {
            check.hide_secondary(offences);
            (check.word)(cx.arena, Offences(offences))
        })
        .collect();
    let verb = if action == Action::Deny { "violates" } else { "would violate" };
    let summary =
        cx.arena.format(format_args!("{verb} PodSecurity \"{standard}\": {}", messages.join(", ")));
    for ((check, mut offences), message) in failed.into_iter().zip(messages) {
        // A response names no field, so there one finding speaks for all that fare alike.
        if cx.origin == Origin::Webhook {
            offences.dedup_by_key(|o| cx.exception(check.rule, o.container()).map(ptr::from_ref));
        }
        for offence in offences {
            cx.report(Finding {
                action,
                container: offence.container(),
                summary: Some(summary),
                help: Some(offence.help),
                fix: offence.fix,
                ..Finding::new(check.rule, offence.path, message)
            });
        }
    }
}
