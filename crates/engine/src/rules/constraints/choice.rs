//! Choosing among the candidates.

use podgate_document::{Draft, bulk};

use super::grants::{Claimants, Holder};
use super::model::Constraint;
use super::system::System;
use super::trial::{Case, Fill, Latitude};
use crate::facts::Answer;

/// A pod, those who stand behind it, and the policies to try on it.
pub(super) struct Contest<'c, 'a> {
    pub case: Case<'c, 'a>,
    pub claimants: Claimants<'a>,
    /// In the system's order.
    pub candidates: &'a [Constraint],
}

#[derive(Clone, Copy)]
pub(super) struct Winner<'a> {
    pub policy: &'a Constraint,
    pub holder: Holder,
}

impl<'a> Contest<'_, 'a> {
    /// The mutating phase's choice.
    pub fn choose(&self, latitude: Latitude) -> Answer<Option<Winner<'a>>> {
        let unchanged = match (self.case.system, latitude) {
            (System::Psp, Latitude::Anything) => {
                self.first(self.candidates, Latitude::Untouched)?
            }
            (System::Psp, Latitude::AddedContainers) => self.confirm()?,
            _ => None,
        };
        unchanged.map_or_else(|| self.first(self.candidates, latitude), |winner| Ok(Some(winner)))
    }

    /// The validating phase's: a policy that the pod meets as it is, the recorded one first.
    pub fn confirm(&self) -> Answer<Option<Winner<'a>>> {
        self.first(self.recorded_first(), Latitude::Nothing)
    }

    pub fn recorded_first(&self) -> impl Iterator<Item = &'a Constraint> + use<'a> {
        let annotations = self.case.subject.pod.annotations().value();
        let recorded = annotations.get(self.case.system.annotation()).text();
        let others = self.candidates.iter().filter(move |policy| policy.name != recorded);
        self.candidates.iter().find(|policy| policy.name == recorded).into_iter().chain(others)
    }

    /// Grants can cost a round trip, so only policies that pass are asked about: the first alone,
    /// as it usually wins, and then the rest together.
    fn first(
        &self,
        order: impl IntoIterator<Item = &'a Constraint>,
        latitude: Latitude,
    ) -> Answer<Option<Winner<'a>>> {
        let mut passing = order.into_iter().filter(|policy| self.case.passes(policy, latitude));
        let Some(first) = passing.next() else { return Ok(None) };
        let found = match self.claimants.first(&[first])? {
            None => self.claimants.first(&passing.collect::<Vec<_>>())?,
            found => found,
        };
        Ok(found.map(|(policy, holder)| Winner { policy, holder }))
    }
}

pub(super) fn fill_in<'a>(draft: &mut Draft<'a>, fills: &[Fill<'a>]) {
    bulk::set_all(draft, fills.iter().map(|Fill { edit, .. }| (edit.path, edit.value)));
}
