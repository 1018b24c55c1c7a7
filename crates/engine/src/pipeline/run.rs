//! Running rules, and applying actions and exceptions to what they find.

use podgate_document::{Draft, Path, bulk};

use super::Pipeline;
use super::catalog::LOOK_UP_FAILED;
use crate::policy::BUILT_IN;
use crate::{
    Action, Answer, Attempt, Compiled, Finding, FuturePod, Origin, Pending, Phase, Reason, Stage,
    Unanswered, View,
};

/// What calling a rule costs on the meter, and what each container adds to that.
const STEPS_PER_RULE: u64 = 40;
const STEPS_PER_CONTAINER: u64 = 10;

/// A method of [`Rule`](crate::Rule).
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hook {
    Convert,
    Mutate,
    Validate,
}

impl<'a> Pipeline<'a> {
    /// Runs the wanted rules from position `first` on. Returns those that denied the request.
    pub(super) fn run_each(
        &mut self,
        first: usize,
        hook: Hook,
        is_wanted: impl Fn(&Compiled) -> bool,
    ) -> Result<Vec<&'a Compiled>, Pending> {
        let (mut next, mut refused) = (first, Vec::new());
        while let Some((position, rule)) = self.view.next_candidate(next).map_err(|_| Pending)? {
            self.edits.position = position;
            if is_wanted(rule) && self.run(rule, hook)? {
                refused.push(rule);
            }
            if hook == Hook::Mutate && self.has_outgrown_memory() {
                break;
            }
            // The rule may have done the work of the next ones too.
            next = self.edits.position + 1;
        }
        Ok(refused)
    }

    /// Runs one hook of a rule if the request is one for it. Returns whether it denied.
    fn run(&mut self, rule: &'a Compiled, hook: Hook) -> Result<bool, Pending> {
        let (view, policy) = (&mut self.view, &rule.policy);
        if hook == Hook::Mutate && !policy.mutates(self.is_trial) {
            return Ok(false);
        }
        if view.policies.traces() && hook != Hook::Convert {
            let covered = policy.covers(view) != Ok(false);
            self.trace.push(Attempt { policy: &policy.name, covered, request: view.request });
        }
        let is_heard = view.owner.is_none()
            || rule.needs.future_pod == FuturePod::Always
            || view.is_manifest();
        if !is_needed(rule, view, hook) || (hook == Hook::Validate && !is_heard) {
            return Ok(false);
        }
        (view.policy, self.edits.policy) = (policy, &policy.name);
        let earlier = self.edits.findings.list.len();
        match self.call(rule, hook) {
            Ok(()) => {}
            Err(Unanswered::Pending) => return Err(Pending),
            Err(Unanswered::Failed(cause)) => {
                self.edits.findings.report(self.failed_look_up(&cause))
            }
        }
        if !is_heard {
            self.edits.findings.list.truncate(earlier);
        }
        self.report_missing()?;
        let has_denied = self.settle(earlier);
        self.view.set_object(self.edits.object);
        Ok(has_denied)
    }

    pub(super) fn failed_look_up(&self, cause: &str) -> Finding<'a> {
        let finding = self.view.finding(LOOK_UP_FAILED, Path::ROOT, cause);
        Finding { reason: Reason::InternalError, ..finding }
    }

    fn call(&mut self, compiled: &'a Compiled, hook: Hook) -> Answer<()> {
        let (view, Compiled { policy, rule, .. }) = (&self.view, compiled);
        if !policy.covers(view)? {
            return Ok(());
        }
        let containers = view.template().map_or(0, |pod| pod.containers.len() as u64);
        view.meter().spend(STEPS_PER_RULE + STEPS_PER_CONTAINER * containers)?;
        match hook {
            Hook::Convert => rule.convert(view, &mut self.edits),
            Hook::Mutate => rule.mutate(view, &mut self.edits),
            // To a policy that a running pod has just come under, all of the pod is new.
            Hook::Validate if policy.is_entered(view) => {
                rule.validate(&view.creating(view.request.object), &mut self.edits.findings)
            }
            Hook::Validate => rule.validate(view, &mut self.edits.findings),
        }
    }

    /// Reports the overrides that the object lacks, except where a later override would undo them.
    fn report_missing(&mut self) -> Result<(), Pending> {
        if self.edits.findings.missing.is_empty() {
            return Ok(());
        }
        let (missing, object) =
            (std::mem::take(&mut self.edits.findings.missing), self.edits.object);
        let mut draft = Draft::new(object);
        bulk::set_all(&mut draft, missing.iter().map(|(finding, wanted)| (finding.path, *wanted)));
        let view = self.view.with_object(draft.finish(self.view.arena));
        let mut trial = Self { is_trial: self.is_trial, ..Self::new(view)? };
        trial.run_each(self.edits.position + 1, Hook::Mutate, |rule| {
            rule.stage == Stage::Overrides
        })?;
        let (mut now, mut settled) =
            (bulk::path_finder(object), bulk::path_finder(trial.edits.object));
        let findings = missing.into_iter().map(|(finding, _)| finding);
        self.edits
            .findings
            .extend(findings.filter(|finding| settled(finding.path) != now(finding.path)));
        Ok(())
    }

    /// Reports a finding of the engine's own.
    pub(super) fn report_own(&mut self, finding: Finding<'a>) {
        self.view.policy = &BUILT_IN;
        self.edits.findings.report(finding);
        self.settle(self.edits.findings.list.len() - 1);
    }

    /// Gives the findings from `first` on the view's policy, its action and any exception. Returns
    /// whether one of them denies the request, or would but for a rollout.
    fn settle(&mut self, first: usize) -> bool {
        let (view, findings) = (&self.view, &mut self.edits.findings);
        let (policy, mut notices, mut has_denied) = (view.policy, Vec::<Finding>::new(), false);
        let (earlier, new) = findings.list.split_at_mut(first);
        for finding in new {
            findings.judged = true;
            if finding.policy.is_empty() {
                finding.policy = &policy.name;
            }
            if let Some(exception) =
                view.exception_for(finding).filter(|_| finding.exception.is_none())
            {
                (finding.action, finding.exception) =
                    (Action::Audit, Some(exception.name.as_str()));
                let is_said = |notice: &Finding| {
                    earlier.iter().chain(&notices).any(|it| it.message == notice.message)
                };
                let notice =
                    exception.expiry_notice(view.arena, view.facts.now()).filter(|it| !is_said(it));
                notices.extend(notice);
            } else if finding.exception.is_none() {
                finding.expired =
                    view.waiver(finding, false).map(|exception| exception.name.as_str());
            }
            let denies = finding.action == Action::Deny
                && (policy.action == Action::Deny || policy.is_on_trial);
            finding.action = finding.action.min(view.action());
            finding.would_deny = denies && finding.action != Action::Deny;
            has_denied |= denies;
        }
        if !notices.is_empty() {
            findings.list.splice(first..first, notices);
        }
        has_denied
    }
}

/// Whether the rule has declared that it wants the request.
fn is_needed(rule: &Compiled, view: &View<'_>, hook: Hook) -> bool {
    let needs = &rule.needs;
    let other_phase = if hook == Hook::Validate { Phase::Mutate } else { Phase::Validate };
    !(needs.predicts_api_server && view.origin == Origin::Webhook)
        && (view.owner.is_none() || needs.future_pod != FuturePod::Never)
        && needs.requests.iter().any(|requests| {
            requests.phase != other_phase
                && requests.include(&view.request, view.workload.is_some())
        })
}
