//! What each system does in each phase, for each kind of request.

use podgate_document::{Path, Value};
use podgate_engine::{Answer, Edits, Event, Finding, Findings, Phase, Rule, View};
use podgate_kubernetes::Pod;
use podgate_kubernetes::words::quoted;

use super::allocation::Allocation;
use super::choice::{Selection, Winner, fill_in};
use super::grants::Grantees;
use super::model::SecurityPolicy;
use super::subject::Subject;
use super::system::{Check, System};
use super::trial::{Case, Fill, MayChange};
use super::{PolicyGroup, updates};

const REQUIRED_SCC: &str = "openshift.io/required-scc";
const SUBJECT_TYPE: &str = "security.openshift.io/validated-scc-subject-type";
const REQUIRED_RULE: &str = "scc/required-scc";

/// The winner and its defaults, or the findings that refuse the pod.
type Choice<'a> = Result<(Winner<'a>, Vec<Fill<'a>>), Vec<Finding<'a>>>;

impl Rule for PolicyGroup {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        let Some((pod, event)) = self.judged(view) else { return Ok(()) };
        let may_change = match (event, self.system) {
            (Event::Create, _) => MayChange::Anything,
            (Event::EphemeralContainers, _) => MayChange::AddedContainers,
            (_, System::Psp) => return Ok(()),
            (_, System::Scc) => MayChange::Nothing,
        };
        // Each container may get this many fields.
        const FIELDS: usize = 4;
        if !edits.reserve(Value::Null, FIELDS * view.new_containers().len()) {
            return Ok(());
        }
        match self.select(view, pod, may_change, edits.findings.locates())? {
            Err(refusal) => edits.findings.extend(refusal),
            Ok((Winner { policy, holder }, fills)) => {
                let mut draft = edits.draft();
                fill_in(&mut draft, &fills);
                // The API server discards what a subresource does to annotations.
                if matches!(event, Event::Create | Event::Update) {
                    let at = |key| pod.annotations().get(key).path();
                    draft.set(at(self.system.annotation()), policy.name.as_str());
                    if self.system == System::Scc {
                        draft.set(at(SUBJECT_TYPE), holder.as_str());
                    }
                }
                edits.replace_as(&policy.name, draft.finish(view.arena));
                if self.system == System::Psp {
                    edits.findings.annotate("admit-policy", &policy.name);
                }
            }
        }
        Ok(())
    }

    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        let request = view.request;
        if self.system == System::Scc
            && request.resource.is("", "pods")
            && matches!(request.subresource, "exec" | "attach")
        {
            return self.validate_connection(view, findings);
        }
        let Some((pod, _)) = self.judged(view) else { return Ok(()) };
        let (candidates, objection) = self.candidates(view, &pod, Phase::Validate);
        findings.extend(objection);
        if !candidates.is_empty() {
            let selection = self.selection(view, pod, candidates)?;
            match selection.confirm()? {
                None => findings.extend(selection.refusal(
                    Phase::Validate,
                    MayChange::Nothing,
                    findings.locates(),
                )?),
                Some(Winner { policy, .. }) => {
                    if view.has_exceptions() {
                        findings.extend(selection.waived(policy));
                    }
                    let key = self.system.pick("validate-policy", "chosen");
                    findings.annotate(key, &policy.name);
                }
            }
        }
        Ok(())
    }
}

impl PolicyGroup {
    /// The request's pod, unless the system passes over this request.
    pub(super) fn judged<'a>(&self, view: &View<'a>) -> Option<(Pod<'a>, Event)> {
        view.pod().filter(|(pod, event)| match (self.system, event) {
            (_, Event::Status) | (System::Psp, Event::Resize) => false,
            (System::Scc, _) if pod.is_windows() => false,
            (_, Event::Create) => true,
            _ => !view.previous.is_some_and(|old| updates::is_ignored(self.system, &old, pod)),
        })
    }

    pub(super) fn selection<'c, 'a>(
        &'a self,
        view: &'c View<'a>,
        pod: Pod<'a>,
        candidates: &'a [SecurityPolicy],
    ) -> Answer<Selection<'c, 'a>> {
        let (system, event) = (self.system, view.pod().map(|(_, event)| event));
        let allocation = if self.reads_namespace {
            let own = view.namespace()?.get("metadata").get("annotations");
            let fallback = self.fallback_annotations.as_ref().map(|stored| stored.open(view.arena));
            Allocation::read(view.arena, view.request.namespace, own, fallback.unwrap_or_default())
        } else {
            Allocation::UNREAD
        };
        let added = match event {
            Some(Event::EphemeralContainers) => {
                view.new_containers().iter().map(|c| c.name).collect()
            }
            _ => Default::default(),
        };
        let case = Case {
            system,
            view,
            subject: Subject::read(system, pod, &added),
            allocation,
            is_new: event == Some(Event::Create),
            is_mirror: pod.is_mirror(),
        };
        let grantees = Grantees::new(system, view, account_name(&pod), Some(view.request.user));
        Ok(Selection { case, grantees, candidates })
    }

    /// The policies to try, and any objection that comes before trying them. With no policies
    /// there is always an objection.
    pub(super) fn candidates<'a>(
        &'a self,
        view: &View<'a>,
        pod: &Pod<'a>,
        phase: Phase,
    ) -> (&'a [SecurityPolicy], Option<Finding<'a>>) {
        if self.system == System::Psp {
            let none = "no providers available to validate pod request";
            let finding = || Finding::new(self.system.rule(Check::Grant), Path::ROOT, none);
            return (&self.policies, self.policies.is_empty().then(finding));
        }
        let annotation = |pod: &Pod<'a>, key| pod.annotations().value().get(key).text();
        let (required, recorded) =
            (annotation(pod, REQUIRED_SCC), annotation(pod, self.system.annotation()));
        let old = view.previous;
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
        let is_waived = view.exception(REQUIRED_RULE, None).is_some();
        let finding =
            view.finding(REQUIRED_RULE, pod.annotations().get(REQUIRED_SCC).path(), problem);
        (if is_waived { &self.policies } else { &[] }, Some(finding))
    }

    pub(super) fn select<'a>(
        &'a self,
        view: &View<'a>,
        pod: Pod<'a>,
        may_change: MayChange,
        is_for_files: bool,
    ) -> Answer<Choice<'a>> {
        let (candidates, objection) = self.candidates(view, &pod, Phase::Mutate);
        if candidates.is_empty() {
            return Ok(Err(Vec::from_iter(objection)));
        }
        let selection = self.selection(view, pod, candidates)?;
        let Some(winner) = selection.choose(may_change)? else {
            return selection.refusal(Phase::Mutate, may_change, is_for_files).map(Err);
        };
        let fills = selection.case.examine(winner.policy, may_change, usize::MAX).fills;
        let conflicts = selection.conflicts(winner.policy, &fills);
        Ok(if conflicts.is_empty() { Ok((winner, fills)) } else { Err(conflicts) })
    }
}

pub(super) fn account_name<'a>(pod: &Pod<'a>) -> &'a str {
    let spec = pod.spec.value();
    match spec.get("serviceAccountName").text() {
        "" => spec.get("serviceAccount").text(),
        name => name,
    }
}
