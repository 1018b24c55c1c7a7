//! What each system does in each phase, for each kind of request.

use podgate_document::{Path, Value};
use podgate_kubernetes::Pod;
use podgate_kubernetes::words::quoted;

use super::allocation::Allocation;
use super::choice::{Contest, Winner, fill_in};
use super::grants::Claimants;
use super::model::Constraint;
use super::subject::Subject;
use super::system::{Check, System};
use super::trial::{Case, Fill, Latitude};
use super::{Constraints, updates};
use crate::context::{Context, Event};
use crate::facts::Answer;
use crate::rules::Rule;
use crate::{Finding, Phase};

const REQUIRED_SCC: &str = "openshift.io/required-scc";
const SUBJECT_TYPE: &str = "security.openshift.io/validated-scc-subject-type";
const REQUIRED_RULE: &str = "scc/required-scc";

/// The winner and its defaults, or the findings that refuse the pod.
type Selection<'a> = Result<(Winner<'a>, Vec<Fill<'a>>), Vec<Finding<'a>>>;

impl Rule for Constraints {
    fn mutate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let Some((pod, event)) = self.judged(cx) else { return Ok(()) };
        let latitude = match (event, self.system) {
            (Event::Create, _) => Latitude::Anything,
            (Event::EphemeralContainers, _) => Latitude::AddedContainers,
            (_, System::Psp) => return Ok(()),
            (_, System::Scc) => Latitude::Nothing,
        };
        match self.select(cx, pod, latitude)? {
            Err(findings) => findings.into_iter().for_each(|finding| cx.report(finding)),
            Ok((Winner { policy, holder }, fills)) => {
                let mut draft = cx.draft();
                fill_in(&mut draft, &fills);
                // The API server discards what a subresource does to annotations.
                if matches!(event, Event::Create | Event::Update) {
                    let at = |key| pod.annotations().get(key).path();
                    draft.set(at(self.system.annotation()), policy.name.as_str());
                    if self.system == System::Scc {
                        draft.set(at(SUBJECT_TYPE), holder.as_str());
                    }
                }
                cx.apply(&draft);
                if self.system == System::Psp {
                    cx.decision.audit_annotations.push(("admit-policy", &policy.name));
                }
            }
        }
        Ok(())
    }

    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let request = cx.request;
        if self.system == System::Scc
            && request.resource.is("", "pods")
            && matches!(request.subresource, "exec" | "attach")
        {
            return self.validate_connection(cx);
        }
        let Some((pod, _)) = self.judged(cx) else { return Ok(()) };
        let (candidates, objection) = self.candidates(cx, &pod, Phase::Validate);
        let mut findings = Vec::from_iter(objection);
        if !candidates.is_empty() {
            let contest = self.contest(cx, pod, candidates)?;
            match contest.confirm()? {
                None => findings.extend(contest.refusal(Phase::Validate, Latitude::Nothing)?),
                Some(Winner { policy, .. }) => {
                    if contest.case.has_exceptions() {
                        findings.extend(contest.waived(policy));
                    }
                    let key = self.system.pick("validate-policy", "chosen");
                    cx.decision.audit_annotations.push((key, &policy.name));
                }
            }
        }
        findings.into_iter().for_each(|finding| cx.report(finding));
        Ok(())
    }
}

impl Constraints {
    /// The request's pod, unless the system passes over this request.
    pub(super) fn judged<'a>(&self, cx: &Context<'a>) -> Option<(Pod<'a>, Event)> {
        cx.pod().filter(|(pod, event)| match (self.system, event) {
            (_, Event::Status) | (System::Psp, Event::Resize) => false,
            (System::Scc, _) if pod.is_windows() => false,
            (_, Event::Create) => true,
            _ => !cx.previous.is_some_and(|old| updates::is_ignored(self.system, &old, pod)),
        })
    }

    pub(super) fn contest<'c, 'a>(
        &'a self,
        cx: &'c Context<'a>,
        pod: Pod<'a>,
        candidates: &'a [Constraint],
    ) -> Answer<Contest<'c, 'a>> {
        let (system, event) = (self.system, cx.pod().map(|(_, event)| event));
        let allocation = if self.reads_namespace {
            let own = cx.namespace()?.get("metadata").get("annotations");
            let fallback = self.fallback_annotations.as_ref().map(|stored| stored.open(cx.arena));
            Allocation::read(cx.arena, cx.request.namespace, own, fallback.unwrap_or_default())
        } else {
            Allocation::UNREAD
        };
        let added = match event {
            Some(Event::EphemeralContainers) => {
                cx.new_containers().iter().map(|c| c.name).collect()
            }
            _ => Default::default(),
        };
        let case = Case {
            system,
            cx,
            subject: Subject::read(system, pod, &added),
            allocation,
            is_new: event == Some(Event::Create),
            is_mirror: pod.is_mirror(),
        };
        let claimants = Claimants::new(system, cx, account_name(&pod), Some(cx.request.user));
        Ok(Contest { case, claimants, candidates })
    }

    /// The policies to try, and any objection that comes before trying them. With no policies
    /// there is always an objection.
    pub(super) fn candidates<'a>(
        &'a self,
        cx: &Context<'a>,
        pod: &Pod<'a>,
        phase: Phase,
    ) -> (&'a [Constraint], Option<Finding<'a>>) {
        if self.system == System::Psp {
            let none = "no providers available to validate pod request";
            let finding = || Finding::new(self.system.rule(Check::Grant), Path::ROOT, none);
            return (&self.policies, self.policies.is_empty().then(finding));
        }
        let annotation = |pod: &Pod<'a>, key| pod.annotations().value().get(key).text();
        let (required, recorded) =
            (annotation(pod, REQUIRED_SCC), annotation(pod, self.system.annotation()));
        let old = cx.previous.filter(|_| cx.owner.is_none());
        let problem = match self.policies.iter().find(|policy| policy.name == required) {
            _ if old.is_some_and(|old| annotation(&old, REQUIRED_SCC) != required) => {
                format!(
                    "invalid change of required security context constraint annotation: {REQUIRED_SCC}"
                )
            }
            _ if required.is_empty() => return (&self.policies, None),
            None => format!(
                "failed to retrieve the required SCC {0}: securitycontextconstraints.security.openshift.io {0} not found",
                quoted(required)
            ),
            Some(_) if phase == Phase::Validate && recorded != required && !pod.is_mirror() => {
                format!("required scc/{required} does not match the suggested scc/{recorded}")
            }
            Some(policy) => return (std::slice::from_ref(policy), None),
        };
        // An exception waives the requirement, and never the need to meet some SCC.
        let is_waived = cx.exception(REQUIRED_RULE, None).is_some();
        let finding =
            cx.finding(REQUIRED_RULE, pod.annotations().get(REQUIRED_SCC).path(), problem);
        (if is_waived { &self.policies } else { &[] }, Some(finding))
    }

    pub(super) fn select<'a>(
        &'a self,
        cx: &Context<'a>,
        pod: Pod<'a>,
        latitude: Latitude,
    ) -> Answer<Selection<'a>> {
        let (candidates, objection) = self.candidates(cx, &pod, Phase::Mutate);
        if candidates.is_empty() {
            return Ok(Err(Vec::from_iter(objection)));
        }
        let contest = self.contest(cx, pod, candidates)?;
        let Some(winner) = contest.choose(latitude)? else {
            return contest.refusal(Phase::Mutate, latitude).map(Err);
        };
        let fills = contest.case.examine(winner.policy, latitude, usize::MAX).fills;
        let conflicts = contest.conflicts(winner.policy, &fills);
        Ok(if conflicts.is_empty() { Ok((winner, fills)) } else { Err(conflicts) })
    }

    /// `cx` under this rule's own policy, so that exceptions count as they do in admission.
    pub(super) fn under_own_policy<'a>(&self, mut cx: Context<'a>) -> Context<'a> {
        let entry = cx.policies.entries().iter().find(|e| e.policy.name == self.system.kind());
        cx.policy = entry.map_or(cx.policy, |entry| &entry.policy);
        cx
    }
}

/// The context in which the requester of `cx` would be creating `pod`.
pub(super) fn creating<'a>(cx: &Context<'a>, pod: Value<'a>) -> Context<'a> {
    let request = cx.request.for_pod(pod, None);
    let mut creation = Context::new(cx.arena, cx.policies, cx.facts, cx.origin, request);
    creation.policy = cx.policy;
    creation
}

pub(super) fn account_name<'a>(pod: &Pod<'a>) -> &'a str {
    let spec = pod.spec.value();
    match spec.get("serviceAccountName").text() {
        "" => spec.get("serviceAccount").text(),
        name => name,
    }
}
