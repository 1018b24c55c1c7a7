//! Holding a pod to a Pod Security standard.

use std::ptr;

use foldhash::HashSet;
use podgate_engine::policy::Exception;
use podgate_engine::{Action, Event, Finding, Findings, View};
use podgate_kubernetes::pod_security::{Check, Offence, Offences, Standard, Version, failed};
use podgate_kubernetes::{Container, Pod, api};

/// Whether the request's pod is to be judged. A running one is only for a new image or container.
pub fn is_judged<'a>(view: &View<'a>) -> bool {
    match view.pod() {
        None | Some((_, Event::Status)) => false,
        Some((pod, _)) => view.previous.is_none_or(|previous| {
            let identity = |c: &Container<'a>| (c.kind, c.name, c.image().text());
            let known: HashSet<_> = previous.containers.iter().map(identity).collect();
            pod.containers.iter().any(|container| !known.contains(&identity(container)))
        }),
    }
}

/// Reports each field that falls short of `standard`, whose checks are those of the `applied` version.
/// Returns whether any did.
pub fn report<'a>(
    view: &View<'a>,
    findings: &mut Findings<'a>,
    pod: &Pod<'a>,
    standard: Standard,
    applied: Version,
    action: Action,
) -> bool {
    // What exceptions waive is worded apart, so that a denial names only what is denied.
    let (mut enforced, mut waived) = (Vec::new(), Vec::new());
    for (check, mut offences) in failed(pod, Standard { version: applied, ..standard }) {
        let is_waived = |offence: &mut Offence<'a>| exception(view, check, offence).is_some();
        waived.push((check, offences.extract_if(.., is_waived).collect()));
        enforced.push((check, offences));
    }
    let falls_short = !enforced.is_empty();
    report_as_one(view, findings, enforced, standard, action);
    report_as_one(view, findings, waived, standard, Action::Audit);
    falls_short
}

/// Warns of each security setting that podgate does not know, since a later standard may forbid it.
pub fn warn_of_unknown<'a>(view: &View<'a>, findings: &mut Findings<'a>, pod: &Pod<'a>) {
    // In a file, a key that is plainly a slip has been denied as one.
    let is_in_file = view.is_manifest() && !view.facts.has_cluster();
    let unknown = api::unknown_security_fields(pod).into_iter();
    for field in unknown.filter(|field| !is_in_file || field.message.is_empty()) {
        let message = format_args!(
            "podgate does not know `{}`, so no Pod Security check has judged it",
            field.path
        );
        let finding = view.finding("pod-security/unknown-field", field.path, message);
        findings.report(Finding { action: Action::Warn, ..finding });
    }
}

fn report_as_one<'a>(
    view: &View<'a>,
    findings: &mut Findings<'a>,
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
            (check.word)(view.arena, Offences(offences))
        })
        .collect();
    let verb = if action.min(view.action()) == Action::Deny { "violates" } else { "would violate" };
    let summary = view
        .arena
        .format(format_args!("{verb} PodSecurity \"{standard}\": {}", messages.join(", ")));
    for ((check, mut offences), message) in failed.into_iter().zip(messages) {
        // A response names no field, so there one finding speaks for all that fare alike.
        if !findings.locates() {
            offences.dedup_by_key(|o| exception(view, check, o).map(ptr::from_ref));
        }
        for offence in offences {
            findings.report(Finding {
                action,
                message,
                summary: Some(summary),
                ..finding(check, &offence)
            });
        }
    }
}

/// The finding for one offence, without its words.
fn finding<'a>(check: &Check, offence: &Offence<'a>) -> Finding<'a> {
    Finding {
        container: offence.container(),
        is_exact: true,
        help: Some(offence.help),
        fix: offence.fix,
        ..Finding::new(check.rule, offence.path, "")
    }
}

/// The exception that waives an offence.
pub fn exception<'a>(
    view: &View<'a>,
    check: &Check,
    offence: &Offence<'a>,
) -> Option<&'a Exception> {
    view.has_exceptions().then(|| view.exception_for(&finding(check, offence)))?
}
