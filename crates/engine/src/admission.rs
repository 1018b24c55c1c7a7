//! The pipeline: mutate, then validate, and for a workload the same on the pod that it would make.

use foldhash::HashSet;
use podgate_document::{Arena, Path, Value};
use podgate_kubernetes::api::Schema;
use podgate_kubernetes::patch::Fix;
use podgate_kubernetes::{Request, api, pod_from_template};

use crate::context::Context;
use crate::facts::{Answer, Unanswered};
use crate::rules::{Entry, Rule, Stage};
use crate::{Action, Decision, Facts, Finding, Pending, PolicySet, Reason, Turn};

pub(crate) const MALFORMED: &str = "request/malformed";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Mutate,
    Validate,
    /// Mutate, then validate the result.
    Both,
}

/// Where a request comes from, which tells what the API server does around podgate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// An API server is asking, and will run its own admission too.
    Webhook,
    /// A recorded request: predict the API server's answer to it.
    Review,
    /// An object from a file or a cluster: predict whether it and its pods would be admitted.
    Manifest,
}

/// The pod that a workload's template would become, before and after podgate's changes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FuturePod<'a> {
    pub template: Path<'a>,
    pub before: Value<'a>,
    pub after: Value<'a>,
}

impl PolicySet {
    /// Decides an admission request.
    pub fn admit<'a>(
        &'a self,
        arena: &'a Arena,
        request: &Request<'a>,
        phase: Phase,
        origin: Origin,
        facts: &'a dyn Facts,
    ) -> Result<Decision<'a>, Pending> {
        let mut cx = Context::new(arena, self, facts, origin, *request);
        if cx.is_well_typed() {
            cx.decide(phase)?;
        }
        Ok(cx.decision)
    }
}

impl<'a> Context<'a> {
    pub(crate) fn decide(&mut self, phase: Phase) -> Result<Option<FuturePod<'a>>, Pending> {
        let submitted = self.request.object;
        // Exceptions are looked for where nothing can wait, so what they read is asked for now.
        if self.policies.exceptions().read_namespace()
            && self.namespace() == Err(Unanswered::Pending)
        {
            return Err(Pending);
        }
        // A rollout applies no patch, yet reports only what would be denied once it does.
        let is_rollout = self.policies.action() != Action::Deny;
        let phase = match phase {
            Phase::Mutate if is_rollout => return Ok(None),
            _ if is_rollout => Phase::Both,
            phase => phase,
        };
        let refused = if phase == Phase::Validate { Vec::new() } else { self.mutate()? };
        self.decision.object = if is_rollout { submitted } else { self.request.object };
        if phase == Phase::Mutate {
            return Ok(None);
        }
        let template = self.template();
        // The API server decodes a changed object again before validation sees it.
        if !self.request.object.is_shared_with(submitted) {
            self.replace(api::with_defaults(self.arena, self.request.object));
        }
        if self.origin == Origin::Manifest || self.owner.is_some() {
            self.replace(api::prepared_for_create(self.arena, self.request.object));
        }
        for entry in self.policies.entries() {
            // A rule that has refused the object would only say so again.
            if !refused.iter().any(|&other| std::ptr::eq(entry, other)) {
                self.run(entry, Rule::validate)?;
            }
        }
        template.map_or(Ok(None), |pod| self.decide_future_pod(pod.node.path()))
    }

    /// Lets rules rewrite a manifest before the API server's decoding would drop parts of it.
    pub(crate) fn convert(&mut self) -> Result<(), Pending> {
        self.policies
            .entries()
            .iter()
            .try_for_each(|entry| self.run(entry, Rule::convert).map(drop))?;
        // No rule has yet seen the object as admission will.
        self.decision.trace.clear();
        Ok(())
    }

    /// Returns the entries whose rules refused the object.
    fn mutate(&mut self) -> Result<Vec<&'a Entry>, Pending> {
        // One policy's labels can bring the pod under another. This many rounds settle any real set.
        const MOST_ROUNDS: usize = 4;
        if self.pod().is_some_and(|(pod, _)| pod.is_mirror()) {
            return Ok(Vec::new());
        }
        let entries = self.policies.entries();
        let (once, repeatable) =
            entries.split_at(entries.partition_point(|e| e.stage <= Stage::Cel));
        let mut refused = self.mutate_with(once)?;
        let earlier = self.decision.findings.len();
        for round in 1.. {
            let labels = self.labels();
            let refused_now = self.mutate_with(repeatable)?;
            let selects = |entry: &Entry| entry.policy.selects_by_label();
            if round == MOST_ROUNDS || labels == self.labels() || !repeatable.iter().any(selects) {
                refused.extend(refused_now);
                break;
            }
            self.decision.findings.truncate(earlier);
        }
        Ok(refused)
    }

    fn mutate_with(&mut self, entries: &'a [Entry]) -> Result<Vec<&'a Entry>, Pending> {
        let mut refused = Vec::new();
        for entry in entries.iter().filter(|entry| entry.policy.action == Action::Deny) {
            if self.run(entry, Rule::mutate)? {
                refused.push(entry);
            }
        }
        Ok(refused)
    }

    /// Runs one hook of a rule if its policy covers the request. Returns whether it refused.
    fn run(
        &mut self,
        entry: &'a Entry,
        hook: impl Fn(&'a (dyn Rule + 'static), &mut Self) -> Answer<()>,
    ) -> Result<bool, Pending> {
        self.policy = &entry.policy;
        let earlier = self.decision.findings.len();
        let covers = entry.policy.covers(self);
        if self.policies.traces() {
            let (policy, covered) = (entry.policy.name.as_str(), covers != Ok(false));
            self.decision.trace.push(Turn { policy, covered, request: self.request });
        }
        let previous = self.previous;
        // To a policy that a template has just come under, all of it is new.
        if self.owner.is_some() && entry.policy.is_entered(self) {
            self.previous = None;
        }
        let answer =
            covers.and_then(|covers| if covers { hook(&*entry.rule, self) } else { Ok(()) });
        self.previous = previous;
        match answer {
            Ok(()) => {}
            Err(Unanswered::Pending) => return Err(Pending),
            Err(Unanswered::Failed(cause)) => {
                let finding = self.finding("request/look-up-failed", Path::ROOT, cause);
                self.report(Finding { reason: Reason::InternalError, ..finding });
            }
        }
        let refuses =
            |finding: &Finding| finding.action == self.action() || finding.exception.is_some();
        Ok(self.decision.findings[earlier..].iter().any(refuses))
    }

    /// Whether an update takes a template out of an exception or under an enforced policy. Its pod
    /// is then new to every rule, since one policy's changes decide what another sees.
    fn is_held_to_more(&self) -> bool {
        let mut policies = self.policies.entries().iter().map(|entry| &entry.policy);
        policies.any(|policy| policy.action == Action::Deny && policy.is_entered(self))
            || self.policies.exceptions().iter().any(|exception| exception.is_left(self))
    }

    /// Judges the pod that a new or changed template would become, as its controller submits it.
    fn decide_future_pod(&mut self, template: Path<'a>) -> Result<Option<FuturePod<'a>>, Pending> {
        let (arena, owner) = (self.arena, self.request);
        let Some(workload) = self.workload.filter(|workload| !workload.is_pod()) else {
            return Ok(None);
        };
        if !owner.subresource.is_empty() || !self.changes(|pod| pod.node.value()) {
            return Ok(None);
        }
        let pod =
            pod_from_template(arena, owner.object, owner.object.at(template), owner.namespace);
        // A built-in workload from a file has just been given its defaults, template and all.
        let is_decoded =
            self.origin == Origin::Manifest && Schema::of_object(owner.object).is_some();
        let decoded = if is_decoded { owner.object.at(template).get("spec") } else { Value::Null };
        let pod = api::with_builtin_plugins(arena, api::with_defaults_around(arena, pod, decoded));
        let request = Request {
            name: "",
            user: workload.controller(arena),
            options: Value::Null,
            ..owner.for_pod(pod, None)
        };
        let mut pod = Context::new(arena, self.policies, self.facts, self.origin, request);
        let previous = self.previous.filter(|_| !self.is_held_to_more());
        (pod.owner, pod.submitted, pod.previous) = (Some(owner), self.submitted, previous);
        pod.decide(Phase::Both)?;

        self.decision.trace.append(&mut pod.decision.trace);
        let in_template = |path| template.concat(arena, path);
        let findings = pod.decision.findings.iter().map(|finding| Finding {
            path: in_template(finding.path),
            fix: finding.fix.map(|fix| Fix { path: in_template(fix.path), ..fix }),
            ..*finding
        });
        // A policy about both workloads and pods says the same of each.
        let identity = |f: &Finding<'a>| (f.rule, f.policy, f.path, f.message);
        let said: HashSet<_> = self.decision.findings.iter().map(identity).collect();
        self.decision
            .findings
            .extend(findings.filter(|finding| !said.contains(&identity(finding))));
        Ok(Some(FuturePod { template, before: request.object, after: pod.decision.object }))
    }
}
