//! MutatingAdmissionPolicy.

use podgate_cel::Compiler;
use podgate_document::{Invalid, Node, Path, Value, rebase};
use podgate_engine::{Answer, Edits, Finding, Findings, Reason, Rule, Unanswered, View};
use podgate_kubernetes::patch::Shape;
use podgate_kubernetes::{Operation, api};
use serde::Deserialize;

use super::binding::Binding;
use super::policy::{Bound, Invocation, only_spec_fields};
use crate::common::cel::mutation::{Mutation, shape_of};
use crate::common::cel::session::{BUDGET, Session, Without};

pub(super) struct MutatingPolicies(pub Vec<Bound<Mutating>>);

pub(super) struct Mutating {
    mutations: Vec<Mutation>,
    reinvocation: Reinvocation,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Deserialize)]
enum Reinvocation {
    #[default]
    Never,
    IfNeeded,
}

impl Mutating {
    pub fn read<'a>(spec: Node<'a>, compiler: &Compiler<'_>) -> Result<Self, Invalid<'a>> {
        only_spec_fields(spec, ["mutations", "reinvocationPolicy"])?;
        let mutations = Mutation::read_all(spec.get("mutations"), compiler)?;
        if mutations.is_empty() {
            return Err(spec.get("mutations").invalid("at least one mutation is required"));
        }
        let reinvocation = spec.get("reinvocationPolicy").decode_or_default()?;
        Ok(Self { mutations, reinvocation })
    }
}

/// One policy under one binding, with one parameter.
struct Call<'a> {
    policy: &'a Bound<Mutating>,
    binding: &'a Binding,
    param: Value<'a>,
}

/// Left as the `uid` of a new object, to recognise it if the API server calls the webhook again. The
/// server sets that field after admission, so no stored object has this. Since 1.25 it also clears
/// the field before, so no author can forge it.
const MUTATED: &str = "00000000-0000-4000-8000-706f64676174";

/// What the calls have made of an object so far.
struct Progress<'a> {
    /// The object after each change, with the policy that made it.
    steps: Vec<(&'a str, Value<'a>)>,
    object: Value<'a>,
    /// The object as the next expression sees it: with the API's defaults for what has been added.
    seen: Value<'a>,
    failures: Vec<Finding<'a>>,
}

impl Rule for MutatingPolicies {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        let submitted = view.request.object;
        let may_return = view.may_be_reinvoked() && view.request.operation == Operation::Create;
        let has_returned = may_return && submitted.get("metadata").get("uid").text() == MUTATED;
        let mut progress = Progress {
            steps: Vec::new(),
            object: submitted,
            seen: submitted,
            failures: Vec::new(),
        };
        let findings = &mut edits.findings;
        let ran =
            self.run(view, findings, &mut progress, |call| !has_returned || call.repeats())?;
        if !has_returned && progress.failures.is_empty() {
            // The API server runs these once more, even after their own change, and no further.
            if ran.iter().any(Call::repeats) {
                self.run(view, findings, &mut progress, |call| {
                    call.repeats() && ran.iter().any(|other| other.is(call))
                })?;
            }
            if let Some(&(policy, object)) = progress.steps.last()
                && may_return
                && !self.is_settled(view, findings, &progress)?
            {
                let uid = view.object().get("metadata").get("uid").path();
                progress.steps.push((policy, object.with(view.arena, uid, MUTATED)));
            }
        }
        findings.extend(progress.failures);
        progress.steps.into_iter().for_each(|(policy, object)| edits.replace_as(policy, object));
        Ok(())
    }
}

impl MutatingPolicies {
    /// Makes the wanted calls, and returns those whose conditions held.
    fn run<'a>(
        &'a self,
        view: &View<'a>,
        findings: &mut Findings<'a>,
        progress: &mut Progress<'a>,
        wanted: impl Fn(&Call<'a>) -> bool,
    ) -> Answer<Vec<Call<'a>>> {
        // Selectors see the object as it was before the pass; match conditions, as it is by then.
        let (view, mut calls) = (&view.with_object(progress.object), Vec::new());
        for policy in &self.0 {
            for Invocation { binding, params } in policy.invocations(view, findings)? {
                let call = |param| Call { policy, binding, param };
                match params {
                    Ok(params) => calls.extend(params.iter().copied().map(call).filter(&wanted)),
                    Err(cause) => progress.failures.extend(call(Value::Null).failure(
                        view,
                        cause,
                        Reason::Forbidden,
                    )),
                }
            }
        }
        let mut ran = Vec::new();
        for call in calls {
            match call.policy.conditions_hold(&call.session(view, progress.seen)) {
                Ok(false) => {}
                Ok(true) => {
                    call.mutate(view, progress)?;
                    ran.push(call);
                }
                Err(unanswered) => progress.failures.extend(call.failure(
                    view,
                    &cause(unanswered)?,
                    Reason::Invalid,
                )),
            }
        }
        Ok(ran)
    }

    /// Whether the policies that are meant to run once could run again to no effect.
    fn is_settled<'a>(
        &'a self,
        view: &View<'a>,
        findings: &mut Findings<'a>,
        progress: &Progress<'a>,
    ) -> Answer<bool> {
        let mut again = Progress { steps: Vec::new(), failures: Vec::new(), ..*progress };
        self.run(view, findings, &mut again, |call| !call.repeats())?;
        Ok(again.steps.is_empty() && again.failures.is_empty())
    }
}

/// Why a call failed. One that only waits is passed on.
fn cause(unanswered: Unanswered) -> Answer<String> {
    match unanswered {
        Unanswered::Failed(cause) => Ok(cause),
        pending => Err(pending),
    }
}

impl<'a> Call<'a> {
    fn is(&self, other: &Self) -> bool {
        let name = |call: &Self| call.param.get("metadata").get("name");
        std::ptr::eq(self.binding, other.binding) && name(self) == name(other)
    }

    fn repeats(&self) -> bool {
        self.policy.body.reinvocation == Reinvocation::IfNeeded
    }

    fn session<'c>(&self, view: &'c View<'a>, object: Value<'a>) -> Session<'c, 'a> {
        Session::new(view, &self.policy.variables, object, self.param)
    }

    fn mutate(&self, view: &View<'a>, progress: &mut Progress<'a>) -> Answer<()> {
        if progress.seen.is_null() {
            return Ok(());
        }
        let (arena, shape) = (view.arena, shape_of(view));
        for mutation in &self.policy.body.mutations {
            let seen = progress.seen;
            let patched = match self.patch(view, seen, shape, mutation) {
                Ok(patched) if patched == seen => continue,
                Ok(patched) => patched,
                Err(unanswered) => {
                    progress.failures.extend(self.failure(
                        view,
                        &cause(unanswered)?,
                        Reason::Invalid,
                    ));
                    continue;
                }
            };
            // The API server cannot decode the result, and gives up whatever the failure policy.
            if let Some(fault) = shape.fault(arena, seen, patched) {
                let message = arena.format(format_args!("Internal error occurred: {fault}"));
                progress.failures.push(self.finding(view, message, Reason::InternalError));
                return Ok(());
            }
            let defaulted = api::with_defaults(arena, view.release(), patched);
            if defaulted != seen {
                progress.object = rebase(arena, progress.object, seen, patched);
                progress.steps.push((&self.policy.policy.name, progress.object));
                progress.seen = defaulted;
            }
        }
        Ok(())
    }

    /// `object` after one mutation.
    fn patch(
        &self,
        view: &View<'a>,
        object: Value<'a>,
        shape: Shape<'a>,
        mutation: &'a Mutation,
    ) -> Answer<Value<'a>> {
        let session = self.session(view, object);
        let run = session.start([&mutation.program], Without::Nothing, BUDGET)?;
        let value = run.evaluate(&mutation.program)?.map_err(Unanswered::Failed)?;
        let patched = mutation.apply(view.arena, &run.evaluation, value, shape, object);
        run.pay()?;
        patched.map_err(Unanswered::Failed)
    }

    /// Applies the failure policy to an error.
    fn failure(&self, view: &View<'a>, cause: &str, reason: Reason) -> Option<Finding<'a>> {
        self.policy.fails_closed.then(|| self.finding(view, view.arena.str(cause), reason))
    }

    fn finding(&self, view: &View<'a>, message: &'a str, reason: Reason) -> Finding<'a> {
        let (policy, binding) = (self.policy.policy.name.as_str(), &self.binding.name);
        let summary = view.arena.format(format_args!(
            "policy '{policy}' with binding '{binding}' denied request: {message}"
        ));
        Finding {
            policy,
            reason,
            summary: Some(summary),
            ..Finding::new("cel/mutation", Path::ROOT, message)
        }
    }
}
