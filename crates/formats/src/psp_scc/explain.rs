//! How each candidate fared, for `podgate explain`.

use podgate_document::Arena;
use podgate_engine::{Answer, Attempt, Facts, Phase, PolicySet, View};
use podgate_kubernetes::patch::Fix;

use super::trial::{FaultKind, MayChange};
use super::{PolicyGroup, Rank};

/// How many of a candidate's faults and defaults are described.
const MOST: usize = 100;

/// How one system chose among its policies.
#[derive(Debug)]
pub struct Explanation<'a> {
    /// `PodSecurityPolicy` or `SecurityContextConstraints`.
    pub kind: &'static str,
    /// Why there are fewer candidates than policies.
    pub remark: Option<&'a str>,
    /// In the order that they are tried.
    pub candidates: Vec<Candidate<'a>>,
}

/// How one policy fared.
#[derive(Debug)]
pub struct Candidate<'a> {
    /// The policy's name.
    pub name: &'a str,
    /// An SCC's place in the order.
    pub rank: Option<Rank>,
    /// Who may use it, and through which grant.
    pub grant: Option<String>,
    /// Whether the pod meets it, with its defaults.
    pub passes: bool,
    /// Whether the pod is admitted under it.
    pub is_chosen: bool,
    /// What it would fill in. Paths start at the pod.
    pub defaults: Vec<Fix<'a>>,
    /// Why the pod does not meet it, in the original's words.
    pub errors: Vec<&'a str>,
    /// The errors that exceptions waive.
    pub waived: Vec<&'a str>,
    /// How many more errors there are.
    pub omitted: usize,
}

/// Explains the choice of each loaded system, from the trace of the decision on a manifest.
pub fn explain<'a>(
    arena: &'a Arena,
    policies: &'a PolicySet,
    trace: &[Attempt<'a>],
    facts: &'a dyn Facts,
) -> Answer<Vec<Explanation<'a>>> {
    let explain = |rule: &'a PolicyGroup| {
        let is_own = |attempt: &&Attempt| {
            attempt.policy == rule.system.kind() && attempt.request.kind.is("", "Pod")
        };
        let request = trace.iter().find(is_own)?.request;
        let (_, view) =
            policies.views(arena, request, facts).find(|(other, _)| std::ptr::eq(*other, rule))?;
        Some(rule.explain(&view))
    };
    policies.rules().filter_map(explain).collect()
}

impl PolicyGroup {
    fn explain<'a>(&'a self, view: &View<'a>) -> Answer<Explanation<'a>> {
        let kind = self.system.kind();
        let Some((pod, _)) = self.judged(view) else {
            let remark = Some("Windows pods are not judged");
            return Ok(Explanation { kind, remark, candidates: Vec::new() });
        };
        let (policies, objection) = self.candidates(view, &pod, Phase::Mutate);
        let is_pinned = policies.len() < self.policies.len();
        let remark = objection.map(|finding| finding.message);
        let remark =
            remark.or(is_pinned.then_some("openshift.io/required-scc names the only candidate"));

        let selection = self.selection(view, pod, policies)?;
        let (may_change, winner) = match pod.is_mirror() {
            true => (MayChange::Nothing, selection.confirm()?),
            false => (MayChange::Anything, selection.choose(MayChange::Anything)?),
        };
        let candidates = policies.iter().map(|policy| {
            let outcome = selection.case.examine(policy, may_change, MOST);
            let errors = |wanted: &[FaultKind]| -> Vec<_> {
                let faults =
                    outcome.faults.iter().filter(|fault| wanted.contains(&fault.fault_kind));
                faults.map(|fault| fault.objection.error).collect()
            };
            let edits = outcome.fills.iter().map(|fill| fill.edit);
            Ok(Candidate {
                name: &policy.name,
                rank: policy.rank,
                grant: selection.grantees.grant(policy)?,
                passes: outcome.failed == 0,
                is_chosen: winner.is_some_and(|winner| std::ptr::eq(winner.policy, policy)),
                defaults: edits.map(|edit| Fix { path: edit.path, value: edit.value }).collect(),
                errors: errors(&[FaultKind::Violation, FaultKind::Unfilled]),
                waived: errors(&[FaultKind::Waived]),
                omitted: outcome.omitted,
            })
        });
        Ok(Explanation { kind, remark, candidates: candidates.collect::<Answer<_>>()? })
    }
}
