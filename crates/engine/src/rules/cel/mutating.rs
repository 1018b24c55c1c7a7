//! MutatingAdmissionPolicy.

use podgate_cel::{Compiler, Program, Role};
use podgate_document::{Invalid, Node, Path, Value, rebase};
use podgate_kubernetes::patch::{Shape, apply, json_patch};
use podgate_kubernetes::{Kind, Operation, api};
use serde::Deserialize;

use super::binding::Binding;
use super::convert;
use super::policy::{Bound, Invocation, only_spec_fields, waits_for_pod};
use super::read::{each, expression, only_fields};
use super::session::{BUDGET, Session, Without};
use crate::context::Context;
use crate::facts::{Answer, Unanswered};
use crate::rules::Rule;
use crate::{Finding, Origin, Reason};

pub(super) struct MutatingPolicies(pub Vec<Bound<Mutating>>);

pub(super) struct Mutating {
    mutations: Vec<Mutation>,
    reinvocation: Reinvocation,
}

struct Mutation {
    patch_type: PatchType,
    program: Program,
}

#[derive(Clone, Copy, Deserialize)]
enum PatchType {
    ApplyConfiguration,
    #[serde(rename = "JSONPatch")]
    JsonPatch,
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
        let known = ["patchType", "applyConfiguration", "jsonPatch"];
        let mutations = each(spec.get("mutations"), &known, |node| Mutation::read(node, compiler))?;
        if mutations.is_empty() {
            return Err(spec.get("mutations").invalid("at least one mutation is required"));
        }
        let reinvocation = spec.get("reinvocationPolicy").decode_or_default()?;
        Ok(Self { mutations, reinvocation })
    }
}

impl Mutation {
    fn read<'a>(node: Node<'a>, compiler: &Compiler<'_>) -> Result<Self, Invalid<'a>> {
        let patch_type = node.get("patchType").decode()?;
        let (field, other, role) = match patch_type {
            PatchType::ApplyConfiguration => {
                ("applyConfiguration", "jsonPatch", Role::ApplyConfiguration)
            }
            PatchType::JsonPatch => ("jsonPatch", "applyConfiguration", Role::JsonPatch),
        };
        if let Some(other) = node.get(other).present() {
            return Err(other.invalid(format_args!("this `patchType` takes `{field}`")));
        }
        only_fields(node.get(field), &["expression"])?;
        let program = expression(compiler, node.get(field).get("expression"), role)?;
        Ok(Self { patch_type, program })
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

impl Rule for MutatingPolicies {
    fn mutate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let (submitted, earlier) = (cx.request.object, cx.decision.findings.len());
        let may_return = cx.origin == Origin::Webhook
            && cx.owner.is_none()
            && cx.request.operation == Operation::Create;
        let has_returned = may_return && submitted.get("metadata").get("uid").text() == MUTATED;
        let mut seen = submitted;
        let ran = self.run(cx, &mut seen, |call| !has_returned || call.repeats())?;
        if has_returned || cx.decision.findings.len() > earlier {
            return Ok(());
        }
        // The API server runs these once more, even after their own change, and no further.
        if ran.iter().any(Call::repeats) {
            self.run(cx, &mut seen, |call| {
                call.repeats() && ran.iter().any(|other| other.is(call))
            })?;
        }
        if may_return
            && !cx.request.object.is_shared_with(submitted)
            && !self.is_settled(cx, seen)?
        {
            let uid = cx.object().get("metadata").get("uid").path();
            cx.replace(cx.request.object.with(cx.arena, uid, MUTATED));
        }
        Ok(())
    }
}

impl MutatingPolicies {
    /// Makes the wanted calls, and returns those whose conditions held.
    ///
    /// `seen` is the object as the next expression sees it. Unlike the one in the context, it has the
    /// API's defaults for what has been added.
    fn run<'a>(
        &'a self,
        cx: &mut Context<'a>,
        seen: &mut Value<'a>,
        wanted: impl Fn(&Call<'a>) -> bool,
    ) -> Answer<Vec<Call<'a>>> {
        // Selectors see the object as it was before the pass; match conditions, as it is by then.
        let mut calls = Vec::new();
        for policy in &self.0 {
            for Invocation { binding, params } in policy.invocations(cx)? {
                let call = |param| Call { policy, binding, param };
                match params {
                    Ok(params) => calls.extend(params.iter().copied().map(call).filter(&wanted)),
                    Err(cause) => call(Value::Null).fail(cx, cause, Reason::Forbidden),
                }
            }
        }
        let mut ran = Vec::new();
        for call in calls {
            match call.policy.conditions_hold(&call.session(cx, *seen)) {
                Ok(false) => {}
                Ok(true) => {
                    call.mutate(cx, seen)?;
                    ran.push(call);
                }
                Err(unanswered) => call.fail(cx, &cause(unanswered)?, Reason::Invalid),
            }
        }
        Ok(ran)
    }

    /// Whether the policies that are meant to run once could run again to no effect.
    fn is_settled<'a>(&'a self, cx: &mut Context<'a>, mut seen: Value<'a>) -> Answer<bool> {
        let (object, findings) = (cx.request.object, cx.decision.findings.len());
        self.run(cx, &mut seen, |call| !call.repeats())?;
        let is_settled =
            cx.request.object.is_shared_with(object) && cx.decision.findings.len() == findings;
        cx.replace(object);
        cx.decision.findings.truncate(findings);
        Ok(is_settled)
    }
}

fn shape_of<'a>(cx: &Context<'a>) -> Shape<'a> {
    Shape::of(cx.request.object, || {
        let definitions = Kind::new("apiextensions.k8s.io/v1", "CustomResourceDefinition");
        let name = format!("{}.{}", cx.request.resource.name, cx.request.resource.group);
        cx.policies.given().get(definitions, "", &name).map_or(Value::Null, |it| it.open(cx.arena))
    })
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

    fn session<'c>(&self, cx: &'c Context<'a>, object: Value<'a>) -> Session<'c, 'a> {
        Session::new(cx, &self.policy.variables, object, self.param)
    }

    fn mutate(&self, cx: &mut Context<'a>, seen: &mut Value<'a>) -> Answer<()> {
        if seen.is_null() {
            return Ok(());
        }
        let (arena, shape) = (cx.arena, shape_of(cx));
        for mutation in &self.policy.body.mutations {
            let patched = match self.patch(cx, *seen, shape, mutation) {
                Ok(patched) => patched,
                Err(unanswered) => {
                    self.fail(cx, &cause(unanswered)?, Reason::Invalid);
                    continue;
                }
            };
            if patched == *seen {
                continue;
            }
            // The API server cannot decode the result, and gives up whatever the failure policy.
            if let Some(fault) = shape.fault(arena, *seen, patched) {
                let message = arena.format(format_args!("Internal error occurred: {fault}"));
                self.report(cx, message, Reason::InternalError);
                return Ok(());
            }
            let defaulted = api::with_defaults(arena, patched);
            if defaulted != *seen {
                cx.replace(rebase(arena, cx.request.object, *seen, patched));
                *seen = defaulted;
            }
        }
        Ok(())
    }

    /// `object` after one mutation.
    fn patch(
        &self,
        cx: &Context<'a>,
        object: Value<'a>,
        shape: Shape<'a>,
        Mutation { patch_type, program }: &'a Mutation,
    ) -> Answer<Value<'a>> {
        let session = self.session(cx, object);
        let run = session.start([program], Without::Nothing, BUDGET)?;
        let value = run.evaluate(program)?.map_err(Unanswered::Failed)?;
        let converter = convert::Converter { arena: cx.arena, evaluation: &run.evaluation };
        let patched = match patch_type {
            PatchType::JsonPatch => converter
                .operations(value)
                .and_then(|patch| json_patch::apply(cx.arena, object, &patch)),
            PatchType::ApplyConfiguration => converter
                .configuration(value)
                .and_then(|patch| apply::apply(cx.arena, shape, object, patch)),
        };
        run.pay()?;
        patched.map_err(Unanswered::Failed)
    }

    /// Applies the failure policy to an error.
    fn fail(&self, cx: &mut Context<'a>, cause: &str, reason: Reason) {
        if self.policy.fails_closed {
            self.report(cx, cx.arena.str(cause), reason);
        }
    }

    fn report(&self, cx: &mut Context<'a>, message: &'a str, reason: Reason) {
        if waits_for_pod(cx) {
            return;
        }
        let (policy, binding) = (self.policy.name.as_str(), &self.binding.name);
        let summary = cx.arena.format(format_args!(
            "policy '{policy}' with binding '{binding}' denied request: {message}"
        ));
        cx.report(Finding {
            policy,
            reason,
            summary: Some(summary),
            ..Finding::new("cel/mutation", Path::ROOT, message)
        });
    }
}
