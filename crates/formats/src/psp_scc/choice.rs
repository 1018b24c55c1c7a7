//! Choosing among the candidates.

use podgate_document::{Draft, bulk};
use podgate_engine::Answer;

use super::grants::{Grantees, Holder};
use super::model::SecurityPolicy;
use super::system::System;
use super::trial::{Case, Fill, MayChange};

/// A pod, those who stand behind it, and the policies to try on it.
pub(super) struct Selection<'c, 'a> {
    pub case: Case<'c, 'a>,
    pub grantees: Grantees<'a>,
    /// In the system's order.
    pub candidates: &'a [SecurityPolicy],
}

#[derive(Clone, Copy)]
pub(super) struct Winner<'a> {
    pub policy: &'a SecurityPolicy,
    pub holder: Holder,
}

impl<'a> Selection<'_, 'a> {
    /// The mutating phase's choice.
    pub fn choose(&self, may_change: MayChange) -> Answer<Option<Winner<'a>>> {
        let unchanged = match (self.case.system, may_change) {
            (System::Psp, MayChange::Anything) => {
                self.first(self.candidates, MayChange::NothingAtAll)?
            }
            (System::Psp, MayChange::AddedContainers) => self.confirm()?,
            _ => None,
        };
        unchanged.map_or_else(|| self.first(self.candidates, may_change), |winner| Ok(Some(winner)))
    }

    /// The validating phase's: a policy that the pod meets as it is, the recorded one first.
    pub fn confirm(&self) -> Answer<Option<Winner<'a>>> {
        self.first(self.recorded_first(), MayChange::Nothing)
    }

    pub fn recorded_first(&self) -> impl Iterator<Item = &'a SecurityPolicy> + use<'a> {
        let annotations = self.case.subject.pod.annotations().value();
        let recorded = annotations.get(self.case.system.annotation()).text();
        let others = self.candidates.iter().filter(move |policy| policy.name != recorded);
        self.candidates.iter().find(|policy| policy.name == recorded).into_iter().chain(others)
    }

    /// Grants can cost a round trip, so only policies that pass are asked about: the first alone,
    /// as it usually wins, and then the rest together.
    fn first(
        &self,
        order: impl IntoIterator<Item = &'a SecurityPolicy>,
        may_change: MayChange,
    ) -> Answer<Option<Winner<'a>>> {
        let mut passing = order.into_iter().filter(|policy| self.case.passes(policy, may_change));
        let Some(first) = passing.next() else { return Ok(None) };
        let found = match self.grantees.first(&[first])? {
            None => self.grantees.first(&passing.collect::<Vec<_>>())?,
            found => found,
        };
        Ok(found.map(|(policy, holder)| Winner { policy, holder }))
    }
}

pub(super) fn fill_in<'a>(draft: &mut Draft<'a>, fills: &[Fill<'a>]) {
    bulk::set_all(draft, fills.iter().map(|Fill { edit, .. }| (edit.path, edit.value)));
}
