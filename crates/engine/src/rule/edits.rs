//! How rules change an object.

use podgate_document::{Arena, Draft, Path, Value, bulk};

use crate::{Answer, Change, Findings, Policy, Rule, View};

/// Collects a rule's changes, each with the policy that made it.
#[derive(Debug)]
pub struct Edits<'a> {
    /// Why the rule refuses the object, if it does.
    pub findings: Findings<'a>,
    pub(crate) arena: &'a Arena,
    pub(crate) object: Value<'a>,
    pub(crate) changes: Vec<Change<'a>>,
    /// The policy of the rule being run, and that rule's place among all.
    pub(crate) policy: &'a str,
    pub(crate) position: usize,
    pub(crate) reserved_bytes: usize,
}

impl<'a> Edits<'a> {
    /// The object with the changes made so far.
    pub fn object(&self) -> Value<'a> {
        self.object
    }

    /// A draft of [`Self::object`].
    pub fn draft(&self) -> Draft<'a> {
        Draft::new(self.object)
    }

    /// Makes `draft` the object that later rules see.
    pub fn apply(&mut self, draft: &Draft<'a>) {
        self.replace(draft.finish(self.arena));
    }

    /// Makes `object` the one that later rules see.
    pub fn replace(&mut self, object: Value<'a>) {
        self.replace_as(self.policy, object);
    }

    /// The same, for a rule that runs several policies.
    pub fn replace_as(&mut self, policy: &'a str, object: Value<'a>) {
        self.replace_as_all(&[policy], object);
    }

    /// The same, for a change that these policies made together. None stands for the current one.
    pub fn replace_as_all(&mut self, policies: &[&'a str], object: Value<'a>) {
        if !object.is_shared_with(self.object) {
            let change = Change {
                policy: self.policy,
                path: Path::ROOT,
                before: self.object,
                after: object,
            };
            self.changes.extend(policies.iter().map(|&policy| Change { policy, ..change }));
            self.changes.extend(policies.is_empty().then_some(change));
            self.object = object;
        }
    }

    /// Sets each change's field to its `after`. A change with no policy is the current one's.
    pub fn set_all(&mut self, changes: impl IntoIterator<Item = Change<'a>>) {
        let (first, own) = (self.changes.len(), self.policy);
        let named = |change: Change<'a>| Change {
            policy: if change.policy.is_empty() { own } else { change.policy },
            ..change
        };
        self.changes.extend(changes.into_iter().map(named));
        let mut draft = self.draft();
        bulk::set_all(
            &mut draft,
            self.changes[first..].iter().map(|change| (change.path, change.after)),
        );
        self.object = draft.finish(self.arena);
    }

    /// Takes over from the rules that would mutate next, for as long as they are `R`s that `joins`
    /// accepts. Returns those that cover the request, after `own`, for one edit of the object to
    /// serve them all.
    pub fn join_next<R: Rule>(
        &mut self,
        view: &View<'a>,
        own: &'a R,
        joins: impl Fn(&R) -> bool,
    ) -> Answer<Vec<(&'a Policy, &'a R)>> {
        let mut joined = vec![(view.policy(), own)];
        while let Some((position, next)) = view.next_candidate(self.position + 1)? {
            let Some(rule) = next.rule_as::<R>().filter(|rule| joins(rule)) else { break };
            if next.policy.mutates(view.policy().is_on_trial) && next.policy.covers(view)? {
                joined.push((&next.policy, rule));
            }
            self.position = position;
        }
        Ok(joined)
    }
}
