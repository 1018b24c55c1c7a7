//! MutatingAdmissionPolicy.

use podgate_cel::{Compiler, Program, Role};
use podgate_document::{Invalid, Node, Path, Value, rebase};
use serde::Deserialize;

use super::binding::Binding;
use super::policy::{Bound, Invocation, only_spec_fields};
use super::read::{each, expression, only_fields};
use super::session::{BUDGET, Session, Without};
use super::shape::Shape;
use super::{apply, convert, json_patch};
use crate::context::Context;
use crate::facts::{Answer, Unanswered};
use crate::rules::Rule;
use crate::{Finding, Origin, Reason, api};

pub struct MutatingPolicies(pub Vec<Bound<Mutating>>);

pub struct Mutating {
    mutations: Vec<(PatchType, Program)>,
    reinvocation: Reinvocation,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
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
        let mutations = each(
            spec.get("mutations"),
            &["patchType", "applyConfiguration", "jsonPatch"],
            |node| {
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
                Ok((patch_type, expression(compiler, node.get(field).get("expression"), role)?))
            },
        )?;
        if mutations.is_empty() {
            return Err(spec.get("mutations").invalid("at least one mutation is required"));
        }
        let reinvocation =
            spec.get("reinvocationPolicy").decode::<Option<_>>()?.unwrap_or_default();
        Ok(Self { mutations, reinvocation })
    }
}

/// One policy under one binding, with one parameter.
struct Call<'a> {
    policy: &'a Bound<Mutating>,
    binding: &'a Binding,
    param: Value<'a>,
}

/// The calls made so far in one pass over the policies, and what they have made of the object.
struct Pass<'a> {
    /// The object as the next expression sees it. Unlike the one in the context, it has the API's
    /// defaults for what has been added.
    seen: Value<'a>,
    /// The calls of the first pass that asked to run again.
    due: Vec<Call<'a>>,
    is_repeat: bool,
}

impl Rule for MutatingPolicies {
    fn mutate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let mut pass = Pass { seen: cx.request.object, due: Vec::new(), is_repeat: false };
        let earlier = cx.decision.findings.len();
        if self.run(cx, &mut pass)? && cx.decision.findings.len() == earlier && !pass.due.is_empty()
        {
            // The API server runs them once more, even after their own change, and no further.
            pass.is_repeat = true;
            self.run(cx, &mut pass)?;
        }
        Ok(())
    }
}

impl MutatingPolicies {
    /// Returns whether any mutation was applied, even if it changed nothing.
    fn run<'a>(&'a self, cx: &mut Context<'a>, pass: &mut Pass<'a>) -> Answer<bool> {
        // Selectors see the object as it was before the pass; match conditions, as it is by then.
        let mut calls = Vec::new();
        for policy in &self.0 {
            for Invocation { binding, params } in policy.invocations(cx)? {
                let call = |param| Call { policy, binding, param };
                match params {
                    Ok(params) => calls.extend(params.iter().copied().map(call)),
                    Err(cause) => call(Value::Null).fail(cx, cause, Reason::Forbidden),
                }
            }
        }
        let mut applied = false;
        for call in calls {
            if pass.is_repeat && !pass.due.iter().any(|due| due.is(&call)) {
                continue;
            }
            match call.policy.conditions_hold(&call.session(cx, pass.seen)) {
                Ok(true) => {}
                Ok(false) => continue,
                Err(unanswered) => {
                    call.fail(cx, &cause(unanswered)?, Reason::Invalid);
                    continue;
                }
            }
            applied |= call.mutate(cx, pass)?;
            if call.policy.body.reinvocation == Reinvocation::IfNeeded && !pass.is_repeat {
                pass.due.push(call);
            }
        }
        Ok(applied)
    }
}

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

    fn session<'c>(&self, cx: &'c Context<'a>, object: Value<'a>) -> Session<'c, 'a> {
        Session::new(cx, &self.policy.variables, object, self.param)
    }

    /// Returns whether any of the policy's mutations was applied.
    fn mutate(&self, cx: &mut Context<'a>, pass: &mut Pass<'a>) -> Answer<bool> {
        if pass.seen.is_null() {
            return Ok(false);
        }
        let (arena, shape, mut applied) = (cx.arena, Shape::of(cx), false);
        for (patch_type, program) in &self.policy.body.mutations {
            let patched = match self.patch(cx, pass.seen, shape, *patch_type, program) {
                Ok(patched) => patched,
                Err(unanswered) => {
                    self.fail(cx, &cause(unanswered)?, Reason::Invalid);
                    continue;
                }
            };
            applied = true;
            if patched == pass.seen {
                continue;
            }
            // The API server cannot decode the result, and gives up whatever the failure policy.
            if let Some(fault) = shape.fault(arena, pass.seen, patched) {
                self.report(
                    cx,
                    arena.format(format_args!("Internal error occurred: {fault}")),
                    Reason::InternalError,
                );
                return Ok(false);
            }
            let defaulted = api::with_defaults(arena, patched);
            if defaulted != pass.seen {
                cx.replace(rebase(arena, cx.request.object, pass.seen, patched));
                pass.seen = defaulted;
            }
        }
        Ok(applied)
    }

    fn patch(
        &self,
        cx: &Context<'a>,
        object: Value<'a>,
        shape: Shape<'a>,
        patch_type: PatchType,
        program: &'a Program,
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
        // The API server meets this error only when a workload's pods are created.
        if cx.owner.is_some() && cx.origin != Origin::Manifest {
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
