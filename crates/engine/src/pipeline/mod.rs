//! The pipeline: mutate, then validate, and for a workload the same on the pod that it would make.

mod api_server;
mod binding;
mod catalog;
mod mutation;
mod reapply;
mod run;
mod size;
mod well_formed;
mod workload;

pub(crate) use catalog::MALFORMED;
pub use catalog::{LOOK_UP_FAILED, OF_KUBERNETES, RULES};
use foldhash::HashSet;
use podgate_document::{Arena, Value};
use podgate_kubernetes::{Request, api};
pub(crate) use workload::Prediction;

use self::api_server::BuiltIn;
use self::run::Hook;
use crate::{
    Action, Attempt, Compiled, Decision, Edits, Facts, Findings, Pending, PolicySet, Unanswered,
    View,
};

/// Which of its two webhooks the API server calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    /// Change the object.
    Mutate,
    /// Judge the object as it is.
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
        let mut pipeline = Pipeline::new(View::new(arena, self, facts, origin, *request))?;
        if pipeline.is_well_formed() {
            pipeline.decide(phase)?;
        }
        Ok(pipeline.finish())
    }
}

/// One request on its way through the rules.
pub(crate) struct Pipeline<'a> {
    pub view: View<'a>,
    /// What rules have changed and found.
    edits: Edits<'a>,
    trace: Vec<Attempt<'a>>,
    /// The object to answer with.
    result: Value<'a>,
    /// The arena's size before any rule ran.
    arena_bytes: usize,
    /// Set for a new pod that no API server has handed over.
    built_in: Option<BuiltIn<'a>>,
    /// Whether this is a copy of the request, for the policies that are on trial.
    is_trial: bool,
}

impl<'a> Pipeline<'a> {
    pub fn new(view: View<'a>) -> Result<Self, Pending> {
        // Fetch the Namespace first: exception matching cannot wait for it.
        if view.policies.exceptions().reads_namespace()
            && view.namespace() == Err(Unanswered::Pending)
        {
            return Err(Pending);
        }
        let (arena, object) = (view.arena, view.request.object);
        let findings = Findings {
            judged: view.workload.is_some(),
            locates: view.origin != Origin::Webhook,
            ..Findings::default()
        };
        let edits = Edits {
            findings,
            arena,
            object,
            changes: Vec::new(),
            policy: "",
            position: 0,
            reserved_bytes: 0,
        };
        Ok(Self {
            view,
            edits,
            trace: Vec::new(),
            result: object,
            arena_bytes: arena.capacity(),
            built_in: None,
            is_trial: false,
        })
    }

    /// Runs the rules. For a workload, returns the pods that it would make.
    pub fn decide(&mut self, phase: Phase) -> Result<Vec<Prediction<'a>>, Pending> {
        let submitted = self.view.request.object;
        // A rollout applies no patch, and a mirror pod only reflects what a node runs. Both are
        // judged as if they had been changed.
        let only_imagines =
            self.view.policies.action() != Action::Deny || self.view.is_mirror_from_node();
        self.result = submitted;
        let refused = match (phase, only_imagines) {
            (Phase::Mutate, true) => return Ok(Vec::new()),
            (Phase::Validate, false) => Vec::new(),
            _ => self.mutate()?,
        };
        if !self.fits(submitted) {
            return Ok(Vec::new());
        }
        match only_imagines {
            true => self.edits.changes.clear(),
            false => self.result = self.edits.object,
        }
        if phase == Phase::Mutate {
            return Ok(Vec::new());
        }
        let templates = self.view.templates();
        if !self.edits.object.is_shared_with(submitted) {
            self.reinvoke()?;
        }
        if self.view.origin == Origin::Manifest || self.view.owner.is_some() {
            self.prepare_for_create(submitted);
        }
        self.validate(&refused)?;
        self.run_trial()?;
        self.judge_binding()?;
        self.judge_templates(templates, submitted)
    }

    /// Changes the object as the API server would, on no policy's account.
    pub fn set_object(&mut self, object: Value<'a>) {
        self.edits.object = object;
        self.view.set_object(object);
    }

    pub fn finish(self) -> Decision<'a> {
        let Edits { findings, changes, .. } = self.edits;
        Decision {
            object: self.result,
            changes,
            findings: findings.list,
            audit_annotations: findings.audit_annotations,
            judged: findings.judged,
            trace: self.trace,
        }
    }

    fn validate(&mut self, refused: &[&Compiled]) -> Result<(), Pending> {
        let (earlier, is_trial) = (self.edits.findings.list.len(), self.is_trial);
        // A rule that has denied the request would only say so again.
        self.run_each(0, Hook::Validate, |rule| {
            rule.policy.is_on_trial == is_trial
                && !refused.iter().any(|&other| std::ptr::eq(rule, other))
        })?;
        self.drop_repeats(earlier);
        Ok(())
    }

    /// Reports what the policies on trial would deny once they had made their own changes.
    fn run_trial(&mut self) -> Result<(), Pending> {
        if !self.view.policies.has_trials() {
            return Ok(());
        }
        let (arena, object) = (self.view.arena, self.edits.object);
        let mut trial = Self { is_trial: true, ..Self::new(self.view.clone())? };
        trial.edits.findings.of_owner = self.edits.findings.of_owner;
        let refused = trial.mutate()?;
        if !trial.has_outgrown_memory() {
            if !trial.edits.object.is_shared_with(object) {
                trial.set_object(api::with_defaults(
                    arena,
                    self.view.release(),
                    trial.edits.object,
                ));
            }
            trial.validate(&refused)?;
        }
        let Decision { findings, audit_annotations, judged, mut trace, .. } = trial.finish();
        self.trace.append(&mut trace);
        self.edits.findings.judged |= judged;
        self.edits.findings.extend(findings);
        audit_annotations
            .into_iter()
            .for_each(|(key, value)| self.edits.findings.annotate(key, value));
        Ok(())
    }

    /// Drops the findings from `first` on that repeat one before it.
    fn drop_repeats(&mut self, first: usize) {
        let list = &mut self.edits.findings.list;
        if first > 0 && first < list.len() {
            let said: HashSet<_> = list[..first].iter().map(|finding| finding.identity()).collect();
            list.extract_if(first.., |finding| said.contains(&finding.identity())).for_each(drop);
        }
    }
}
