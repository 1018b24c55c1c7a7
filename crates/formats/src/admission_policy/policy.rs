//! What validating and mutating policies share.

use podgate_cel::{Compiler, Program, Role, Scratch, Variables};
use podgate_document::{Invalid, Node, Value};
use podgate_engine::{Answer, Findings, FuturePod, LookUp, Needs, Phase, Policy, Unanswered, View};
use podgate_kubernetes::Release;

use super::binding::Binding;
use super::params::ParamKind;
use crate::common::cel::matching::{Matcher, is_exempt};
use crate::common::cel::read::{
    FailurePolicy, define_variables, distinct, each, expression, mentions, name_of, only_fields,
};
use crate::common::cel::session::{Session, Without};

/// The API server's cost budget for a policy's match conditions together.
const CONDITIONS_BUDGET: u64 = 2_500_000;

/// A policy with its bindings. `T` is what is particular to its kind.
pub(super) struct Bound<T> {
    pub policy: Policy,
    pub bindings: Vec<Binding>,
    pub fails_closed: bool,
    pub variables: Variables,
    pub body: T,
    constraints: Matcher,
    param_kind: Option<ParamKind>,
    conditions: Vec<Program>,
    asks_authorizer: bool,
}

/// Reads the part of a `spec` that is particular to its kind.
pub(super) type Reader<T> = for<'a> fn(Node<'a>, &Compiler<'_>) -> Result<T, Invalid<'a>>;

/// A binding that matches the request, with its parameters or why there are none.
pub(super) struct Invocation<'a> {
    pub binding: &'a Binding,
    pub params: Result<&'a [Value<'a>], &'a str>,
}

/// Refuses a field that neither every policy nor this kind has.
pub(super) fn only_spec_fields<'a>(spec: Node<'a>, own: [&str; 2]) -> Result<(), Invalid<'a>> {
    let shared = ["paramKind", "matchConstraints", "matchConditions", "variables", "failurePolicy"];
    only_fields(spec, &[&shared[..], &own].concat())
}

/// What policies need together, for their phase.
pub(super) fn needs<T>(policies: &[Bound<T>], phase: Phase) -> Needs {
    Needs {
        requests: policies.iter().flat_map(|bound| bound.constraints.requests(phase)).collect(),
        look_ups: policies.iter().flat_map(Bound::look_ups).collect(),
        asks_authorizer: policies.iter().any(|bound| bound.asks_authorizer),
        whole_object: true,
        future_pod: FuturePod::OnFiles,
        ..Needs::default()
    }
}

impl<T> Bound<T> {
    pub fn read<'a>(
        object: Node<'a>,
        definitions: &[Node<'a>],
        release: Release,
        read: Reader<T>,
    ) -> Result<Self, Invalid<'a>> {
        name_of(object)?;
        let (spec, arena) = (object.get("spec"), Scratch::new());
        let param_kind = ParamKind::read(spec.get("paramKind"), definitions)?;
        let mut compiler = Compiler::new(&arena, param_kind.is_some()).for_release(release);
        define_variables(&mut compiler, spec.get("variables"))?;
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
            policy: Policy::of(object)?,
            asks_authorizer: mentions(spec.value(), "authorizer"),
            bindings: Vec::new(),
            fails_closed: failure_policy == FailurePolicy::Fail,
            variables: compiler.finish(),
            body,
            constraints,
            param_kind,
            conditions,
        })
    }

    fn look_ups(&self) -> impl Iterator<Item = LookUp> {
        self.bindings.iter().filter_map(|binding| {
            Some(binding.param_ref.as_ref()?.look_up(self.param_kind.as_ref()?))
        })
    }

    /// The bindings under which the policy applies to the request.
    pub fn invocations<'a>(
        &'a self,
        view: &View<'a>,
        findings: &mut Findings<'a>,
    ) -> Answer<Vec<Invocation<'a>>> {
        let mut invocations = Vec::new();
        if !self.constraints.covers(&view.request) || is_exempt(view.request.resource) {
            return Ok(invocations);
        }
        findings.mark_judged();
        for binding in self.bindings.iter().filter(|binding| binding.matcher.covers(&view.request))
        {
            let params = match self.params_if_selected(view, binding) {
                Ok(None) => continue,
                Ok(Some(params)) => Ok(params),
                Err(Unanswered::Failed(cause)) => {
                    Err(view.arena.format(format_args!("failed to configure binding: {cause}")))
                }
                Err(pending) => return Err(pending),
            };
            invocations.push(Invocation { binding, params });
        }
        Ok(invocations)
    }

    fn params_if_selected<'a>(
        &self,
        view: &View<'a>,
        binding: &Binding,
    ) -> Answer<Option<&'a [Value<'a>]>> {
        let is_selected = self.constraints.selects(view)? && binding.matcher.selects(view)?;
        is_selected.then(|| binding.params(view, self.param_kind.as_ref())).transpose()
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
