//! The order in which rules change an object.

use super::Pipeline;
use super::run::Hook;
use crate::{Compiled, Pending, Stage};

/// One policy's labels can bring the pod under another. This many rounds settle any real set.
const MOST_ROUNDS: usize = 4;

impl<'a> Pipeline<'a> {
    /// Lets rules rewrite a manifest before the API server's decoding would drop parts of it.
    pub(crate) fn convert(&mut self) -> Result<(), Pending> {
        let (written, templates) = (self.edits.object, self.view.templates());
        // The first template comes last, and so stays in view.
        for template in templates.iter().rev() {
            if templates.len() > 1 {
                self.view.turn_to(template.path(), written);
            }
            self.run_each(0, Hook::Convert, |rule| rule.stage == Stage::Api)?;
        }
        Ok(())
    }

    /// Returns the rules that denied the request.
    pub(super) fn mutate(&mut self) -> Result<Vec<&'a Compiled>, Pending> {
        if self.view.pod().is_some_and(|(pod, _)| pod.is_mirror())
            && !self.view.is_mirror_from_node()
        {
            return Ok(Vec::new());
        }
        if !self.is_trial {
            self.keep_earlier_changes()?;
        }
        let all = self.view.policies.compiled();
        let first_repeatable = all.partition_point(|rule| rule.stage <= Stage::General);
        let mut refused = self.run_each(0, Hook::Mutate, |rule| rule.stage <= Stage::General)?;
        let earlier = self.edits.findings.list.len();
        for round in 1.. {
            let labels = self.view.labels();
            let refused_now = self.run_each(first_repeatable, Hook::Mutate, |_| true)?;
            if round == MOST_ROUNDS
                || !self.view.policies.selects_by_label()
                || labels == self.view.labels()
            {
                refused.extend(refused_now);
                break;
            }
            self.edits.findings.list.truncate(earlier);
        }
        Ok(refused)
    }
}
