//! Judging the pods that a workload would make.

use podgate_document::{Node, Path, Value};
use podgate_kubernetes::patch::Fix;
use podgate_kubernetes::{Request, Workload, api, pod_from_template};

use super::Pipeline;
use super::run::Hook;
use crate::{Change, Decision, Finding, Origin, Pending, Phase, Target, View};

/// The pod that one of a workload's templates would become.
#[derive(Clone, Debug)]
pub(crate) struct Prediction<'a> {
    pub template: Path<'a>,
    /// The pod before and after podgate's changes.
    pub before: Value<'a>,
    pub after: Value<'a>,
    /// Those changes, with their paths in the workload.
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
        let View { arena, facts, policies, origin, request: owner, .. } = self.view;
        let pod =
            pod_from_template(arena, owner.object, owner.object.at(template), owner.namespace);
        // A built-in workload from a file has just been given its defaults, template and all.
        let is_decoded =
            origin == Origin::Manifest && api::Schema::of_object(owner.object).is_some();
        let decoded = if is_decoded { owner.object.at(template).get("spec") } else { Value::Null };
        let pod = api::with_builtin_plugins(arena, api::with_defaults_around(arena, pod, decoded));
        let request = Request {
            name: "",
            user: workload.controller(arena),
            options: Value::Null,
            ..owner.for_pod(pod, None)
        };
        let mut view = View::new(arena, policies, facts, origin, request);
        (view.owner, view.submitted) = (Some(owner), self.view.submitted);
        let mut pipeline = Self { arena_bytes: self.arena_bytes, ..Self::new(view)? };
        pipeline.edits.findings.of_owner = of_owner;
        pipeline.decide(Phase::Both)?;

        let Decision { object, mut changes, findings, mut trace, .. } = pipeline.finish();
        let in_template = |path| template.concat(arena, path);
        self.trace.append(&mut trace);
        self.edits.findings.extend(findings.into_iter().map(|finding| Finding {
            path: in_template(finding.path),
            fix: finding.fix.map(|fix| Fix { path: in_template(fix.path), ..fix }),
            ..finding
        }));
        changes.iter_mut().for_each(|change| change.path = in_template(change.path));
        Ok(Prediction { template, before: pod, after: object, changes })
    }
}
