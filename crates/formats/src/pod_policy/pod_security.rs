//! The `podSecurity` section.

use foldhash::HashSet;
use podgate_engine::{Action, Answer, Edits, Event, Findings, Rule, View};
use podgate_kubernetes::pod_security::{Level, Modes, Standard, Version, failed};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::common::pod_security::{exception, is_judged, report};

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

impl Settings {
    fn standard(&self, view: &View<'_>) -> Answer<Standard> {
        let given = match self.level {
            Some(level) => Standard { level, version: Version::Latest },
            None => Modes::of(view.namespace()?).enforce,
        };
        Ok(Standard { version: self.version.unwrap_or(given.version), ..given })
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
        let mut draft = edits.draft();
        for (check, offences) in failed(&pod, self.standard(view)?) {
            for offence in offences {
                let container = offence.container();
                let is_open =
                    added.as_ref().is_none_or(|added| container.is_some_and(|c| added.contains(c)));
                if let Some(fix) =
                    offence.fix.filter(|_| is_open && exception(view, check, &offence).is_none())
                {
                    draft.set(fix.path, fix.value);
                }
            }
        }
        edits.apply(&draft);
        Ok(())
    }

    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        if let Some((pod, _)) = view.pod().filter(|_| is_judged(view)) {
            report(view, findings, &pod, self.standard(view)?, Action::Deny);
        }
        Ok(())
    }
}
