//! The `podSecurity` section.

use foldhash::HashSet;
use podgate_document::{Path, Step};
use podgate_engine::Finding;
use podgate_engine::{Action, Answer, Edits, Event, Findings, Rule, View};
use podgate_kubernetes::Pod;
use podgate_kubernetes::pod_security::{Level, Modes, Standard, Version, failed};
use podgate_kubernetes::words::{listed, plural, quoted};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::common::pod_security::{exception, is_judged, report, warn_of_unknown};

/// Holds pods to a level of the Pod Security Standards.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    /// The level to meet. By default, that of the namespace's `enforce` label.
    level: Option<Level>,
    /// `latest` or `v1.NN`. By default `latest` or, if `level` is left out too, the namespace's.
    version: Option<Version>,
    /// Fills in unset fields so that a pod meets the level. What the author wrote stays, and is
    /// denied if it falls short.
    fix: bool,
}

impl Settings {
    /// The standard as it is named, and the version whose checks apply.
    fn standard(&self, view: &View<'_>) -> Answer<(Standard, Version)> {
        let given = match self.level {
            Some(level) => Standard { level, version: Version::Latest },
            None => Modes::of(view.namespace()?).enforce,
        };
        Ok(match self.version {
            Some(version) => (Standard { version, ..given }, version.or_release(view.release())),
            None => (given, given.version.capped_at(view.release())),
        })
    }
}

impl Rule for Settings {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        let Some((pod, event @ (Event::Create | Event::EphemeralContainers))) =
            view.pod().filter(|_| self.fix)
        else {
            return Ok(());
        };
        let added: Option<HashSet<_>> = (event != Event::Create)
            .then(|| view.new_containers().iter().map(|c| c.name).collect());
        let (mut draft, mut may_be_root) = (edits.draft(), Vec::new());
        let (standard, version) = self.standard(view)?;
        for (check, offences) in failed(&pod, Standard { version, ..standard }) {
            let mut fixes = offences.iter().filter_map(|offence| offence.fix);
            if fixes.next().is_some_and(|fix| !edits.reserve(fix.value, 1 + fixes.count())) {
                return Ok(());
            }
            for offence in offences {
                let container = offence.container();
                let is_open =
                    added.as_ref().is_none_or(|added| container.is_some_and(|c| added.contains(c)));
                if let Some(fix) =
                    offence.fix.filter(|_| is_open && exception(view, check, &offence).is_none())
                {
                    draft.set(fix.path, fix.value);
                    if fix
                        .path
                        .split_last()
                        .is_some_and(|(_, key)| key == Step::Key("runAsNonRoot"))
                    {
                        may_be_root.extend(container.map(|name| (name, fix.path)));
                    }
                }
            }
        }
        edits.apply(&draft);
        edits.findings.extend(root_image_warning(view, &pod, may_be_root));
        Ok(())
    }

    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        if let Some((pod, _)) = view.pod().filter(|_| is_judged(view)) {
            let (standard, version) = self.standard(view)?;
            report(view, findings, &pod, standard, version, Action::Deny);
            if self.level.is_some() || standard.level > Level::Privileged {
                warn_of_unknown(view, findings, &pod);
            }
        }
        Ok(())
    }
}

/// Without a user ID, the kubelet holds `runAsNonRoot` against the image's own user. `fixed` are
/// the containers that have just been given that field, and its path.
fn root_image_warning<'a>(
    view: &View<'a>,
    pod: &Pod<'a>,
    mut fixed: Vec<(&'a str, Path<'a>)>,
) -> Option<Finding<'a>> {
    if fixed.is_empty() || !pod.security.value().get("runAsUser").is_null() {
        return None;
    }
    let with_user =
        pod.containers.iter().filter(|it| !it.security.value().get("runAsUser").is_null());
    let with_user: HashSet<_> = with_user.map(|container| container.name).collect();
    fixed.retain(|(name, _)| !with_user.contains(name));
    let &(_, path) = fixed.first()?;
    let message = format_args!(
        "runAsNonRoot=true is filled in for container{} {} with no runAsUser: an image that runs as root will not start",
        plural(fixed.len()),
        listed(fixed.iter().map(|(name, _)| quoted(name))),
    );
    let help = Some("set `runAsUser`, or `runAsNonRoot: true` if the image has a numeric user");
    Some(Finding {
        action: Action::Warn,
        help,
        ..view.finding("pod-security/root-image", path, message)
    })
}
