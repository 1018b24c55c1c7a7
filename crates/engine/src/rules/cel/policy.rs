//! What validating and mutating policies share.

use podgate_cel::{Compiler, Program, Role, Scratch, Variables};
use podgate_document::{Invalid, Node, Value};
use serde::Deserialize;

use super::binding::Binding;
use super::matching::{Matcher, is_exempt};
use super::params::ParamKind;
use super::read::{distinct, each, expression, miscompiled, name_of, only_fields, required};
use super::session::{Session, Without};
use crate::Origin;
use crate::context::Context;
use crate::facts::{Answer, Unanswered};

/// The API server's cost budget for a policy's match conditions together.
const CONDITIONS_BUDGET: u64 = 2_500_000;

/// A policy with its bindings. `T` is what is particular to its kind.
pub(super) struct Bound<T> {
    pub name: String,
    pub bindings: Vec<Binding>,
    pub fails_closed: bool,
    pub variables: Variables,
    pub body: T,
    constraints: Matcher,
    param_kind: Option<ParamKind>,
    conditions: Vec<Program>,
}

/// Reads the part of a `spec` that is particular to its kind.
pub(super) type Reader<T> = for<'a> fn(Node<'a>, &Compiler<'_>) -> Result<T, Invalid<'a>>;

/// A binding that matches the request, with its parameters or why there are none.
pub(super) struct Invocation<'a> {
    pub binding: &'a Binding,
    pub params: Result<&'a [Value<'a>], &'a str>,
}

#[derive(Default, PartialEq, Eq, Deserialize)]
enum FailurePolicy {
    #[default]
    Fail,
    Ignore,
}

/// Refuses a field that neither every policy nor this kind has.
pub(super) fn only_spec_fields<'a>(spec: Node<'a>, own: [&str; 2]) -> Result<(), Invalid<'a>> {
    let shared = ["paramKind", "matchConstraints", "matchConditions", "variables", "failurePolicy"];
    only_fields(spec, &[&shared[..], &own].concat())
}

/// Whether this is a workload's future pod, which the API server would see only once it is created.
pub(super) fn waits_for_pod(cx: &Context<'_>) -> bool {
    cx.owner.is_some() && cx.origin != Origin::Manifest
}

fn is_identifier(name: &str) -> bool {
    !name.starts_with(|c: char| c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

impl<T> Bound<T> {
    pub fn read<'a>(
        object: Node<'a>,
        definitions: &[Node<'a>],
        read: Reader<T>,
    ) -> Result<Self, Invalid<'a>> {
        let (name, spec, arena) = (name_of(object)?, object.get("spec"), Scratch::new());
        let param_kind = ParamKind::read(spec.get("paramKind"), definitions)?;
        let mut compiler = Compiler::new(&arena, param_kind.is_some());
        each(spec.get("variables"), &["name", "expression"], |variable| {
            let (name, source) = (required(variable.get("name"))?, variable.get("expression"));
            if !is_identifier(name) {
                return Err(variable.get("name").invalid("name is not a valid CEL identifier"));
            }
            compiler.define(name, required(source)?).map_err(|error| miscompiled(source, &error))
        })?;
        let conditions = each(spec.get("matchConditions"), &["name", "expression"], |condition| {
            expression(&compiler, condition.get("expression"), Role::Condition)
        })?;
        distinct(spec.get("matchConditions"), "name")?;
        let body = read(spec, &compiler)?;
        let constraints = Matcher::read(spec.get("matchConstraints"))?;
        if !constraints.has_rules() {
            let rules = spec.get("matchConstraints").get("resourceRules");
            return Err(rules.invalid("at least one rule is required"));
        }
        let failure_policy = spec.get("failurePolicy").decode_or_default::<FailurePolicy>()?;
        Ok(Self {
            name: name.into(),
            bindings: Vec::new(),
            fails_closed: failure_policy == FailurePolicy::Fail,
            variables: compiler.finish(),
            body,
            constraints,
            param_kind,
            conditions,
        })
    }

    /// The bindings under which the policy applies to the request.
    pub fn invocations<'a>(&'a self, cx: &mut Context<'a>) -> Answer<Vec<Invocation<'a>>> {
        let mut invocations = Vec::new();
        if !self.constraints.covers(&cx.request) || is_exempt(cx.request.resource) {
            return Ok(invocations);
        }
        cx.decision.judged = true;
        for binding in self.bindings.iter().filter(|binding| binding.matcher.covers(&cx.request)) {
            let params = match self.params_if_selected(cx, binding) {
                Ok(None) => continue,
                Ok(Some(params)) => Ok(params),
                Err(Unanswered::Failed(cause)) => {
                    Err(cx.arena.format(format_args!("failed to configure binding: {cause}")))
                }
                Err(pending) => return Err(pending),
            };
            invocations.push(Invocation { binding, params });
        }
        Ok(invocations)
    }

    fn params_if_selected<'a>(
        &self,
        cx: &Context<'a>,
        binding: &Binding,
    ) -> Answer<Option<&'a [Value<'a>]>> {
        let is_selected = self.constraints.selects(cx)? && binding.matcher.selects(cx)?;
        is_selected.then(|| binding.params(cx, self.param_kind.as_ref())).transpose()
    }

    /// Whether the match conditions hold. One that is false outweighs the errors of the others.
    pub fn conditions_hold(&self, session: &Session<'_, '_>) -> Answer<bool> {
        if self.conditions.is_empty() {
            return Ok(true);
        }
        let run = session.start(&self.conditions, Without::Namespace, CONDITIONS_BUDGET)?;
        let mut errors = Vec::new();
        for condition in &self.conditions {
            match run.evaluate(condition)? {
                Ok(podgate_cel::Value::Bool(false)) => return Ok(false),
                Err(error) if !errors.contains(&error) => errors.push(error),
                _ => {}
            }
        }
        match errors.len() {
            0 => Ok(true),
            1 => Err(Unanswered::Failed(errors.concat())),
            _ => Err(Unanswered::Failed(format!("[{}]", errors.join(", ")))),
        }
    }
}
