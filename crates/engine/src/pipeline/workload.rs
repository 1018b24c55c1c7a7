//! Judging the pods that a workload would make.

use podgate_document::{Arena, Node, Path, Value};
use podgate_kubernetes::api::{MadeUp, Schema};
use podgate_kubernetes::patch::Fix;
use podgate_kubernetes::plugins::Lookup;
use podgate_kubernetes::{Controller, Positions, Request, Workload};

use super::Pipeline;
use super::run::Hook;
use crate::{Change, Decision, Finding, Origin, Pending, Phase, Target, View};

/// The pod that a Pod's manifest, or one of a workload's templates, would become.
#[derive(Clone, Debug)]
pub(crate) struct Prediction<'a> {
    pub template: Path<'a>,
    /// The pod before and after podgate's changes.
    pub before: Value<'a>,
    pub after: Value<'a>,
    /// The pod as the API server would store it.
    pub admitted: Value<'a>,
    pub service_account: Lookup<'a>,
    /// The changes, with their paths in the workload.
    pub changes: Vec<Change<'a>>,
}

impl<'a> Pipeline<'a> {
    /// Judges each new or changed template as its controller would submit it. Any change to a
    /// template replaces its pods, so all of it counts, and not only the part that changed.
    pub(super) fn judge_templates(
        &mut self,
        templates: &[Node<'a>],
        submitted: Value<'a>,
    ) -> Result<Vec<Prediction<'a>>, Pending> {
        let mut predictions = Vec::new();
        let Some(workload) = self.view.workload.filter(|workload| !workload.is_pod()) else {
            return Ok(predictions);
        };
        let of_owner = self.view.arena.copy(&self.edits.findings.list);
        for (index, template) in templates.iter().enumerate() {
            // Every rule has seen the workload with its first template.
            if index > 0 {
                self.view.turn_to(template.path(), submitted);
                self.run_each(0, Hook::Validate, |rule| {
                    rule.needs.requests.iter().any(|it| it.target == Target::Pods)
                })?;
            }
            if self.view.request.subresource.is_empty() && self.view.changes(|pod| pod.node.value())
            {
                predictions.push(self.judge_pod(workload, template.path(), of_owner)?);
            }
        }
        // A policy about both workloads and pods says the same of each.
        self.drop_repeats(of_owner.len());
        Ok(predictions)
    }

    fn judge_pod(
        &mut self,
        workload: Workload<'a>,
        template: Path<'a>,
        of_owner: &'a [Finding<'a>],
    ) -> Result<Prediction<'a>, Pending> {
        let View { arena, facts, policies, origin, made_up, request: owner, .. } = self.view;
        let (release, written) = (policies.release(), owner.object.at(template));
        let controller = Controller {
            arena,
            release,
            made_up,
            workload: owner.object,
            namespace: owner.namespace,
        };
        // A built-in workload from a file has just been given its defaults, template and all.
        let is_manifest = origin == Origin::Manifest;
        let pod = controller.pod(written, is_manifest && Schema::of_object(owner.object).is_some());
        let mut user = workload.controller(arena);
        if *made_up != MadeUp::USUAL {
            user.name = arena.join(&[user.name, "-", made_up.suffix]);
        }
        let name = pod.get("metadata").get("name").text();
        let request = Request { name, user, options: Value::Null, ..owner.for_pod(pod, None) };
        let submit = |looks_up| {
            let mut view = View::new(arena, policies, facts, origin, request);
            (view.owner, view.submitted, view.made_up) =
                (Some(owner), self.view.submitted, made_up);
            let mut pipeline = Self { arena_bytes: self.arena_bytes, ..Self::new(view)? };
            pipeline.edits.findings.of_owner = of_owner;
            pipeline.run_plugins(looks_up)?;
            let before = pipeline.edits.object;
            pipeline
                .decide(Phase::Both)
                .map(|_| (pipeline.prediction(template, before), pipeline.finish()))
        };
        // The webhook asks for LimitRanges and the like only where they could lift a denial.
        let (mut prediction, mut decision) = submit(is_manifest)?;
        if !is_manifest && !decision.findings.is_empty() && policies.reads_cluster_defaults() {
            (prediction, decision) = submit(true)?;
        }

        let Decision { changes, mut findings, mut trace, .. } = decision;
        prediction.place(arena, written, &mut findings);
        let in_template =
            |change: Change<'a>| Change { path: template.concat(arena, change.path), ..change };
        prediction.changes = changes.into_iter().map(in_template).collect();
        self.trace.append(&mut trace);
        self.edits.findings.extend(findings);
        Ok(prediction)
    }

    /// What has become of the pipeline's pod, which was `before`.
    pub(crate) fn prediction(&self, template: Path<'a>, before: Value<'a>) -> Prediction<'a> {
        Prediction {
            template,
            before,
            after: self.result,
            admitted: self.edits.object,
            service_account: self.built_in.map(|it| it.objects.service_account).unwrap_or_default(),
            changes: Vec::new(),
        }
    }
}

impl<'a> Prediction<'a> {
    /// Moves findings from the pod to where their fields stand in `written`, its template.
    pub fn place(&self, arena: &'a Arena, written: Value<'a>, findings: &mut [Finding<'a>]) {
        if findings.is_empty() {
            return;
        }
        let positions = Positions::new(written, self.admitted);
        let placed = |path| self.template.concat(arena, positions.in_template(arena, path));
        for finding in findings {
            finding.path = placed(finding.path);
            finding.fix = finding.fix.map(|fix| Fix { path: placed(fix.path), ..fix });
        }
    }
}
