//! The expressions of a ValidatingPolicy or a MutatingPolicy, for pods or for one family of workloads.

use podgate_cel::{Compiler, Program, Scratch, Variables};
use podgate_document::{Node, Value};
use podgate_engine::Phase;
use podgate_kyverno::{Error, Read, Reader, Result, Verdict};

use super::run::{Check, Given, Run, conditions, define_variables};
use super::{library, resources};
use crate::common::cel::matching::Matcher;
use crate::common::cel::mutation::Mutation;
use crate::kyverno::cluster::Cluster;
use crate::kyverno::policy::{FailurePolicy, Header};

pub(super) struct Variant {
    pub matcher: Matcher,
    variables: Variables,
    conditions: Vec<Program>,
    checks: Vec<Check>,
    mutations: Vec<Mutation>,
}

impl Variant {
    pub fn read<'d>(
        spec: Node<'d>,
        phase: Phase,
        header: &Header,
        reader: &mut Reader<'d>,
    ) -> Read<'d, Self> {
        let scratch = Scratch::new();
        let mut compiler: Compiler<'_> = library::compiler(&scratch, header);
        define_variables(&mut compiler, spec.get("variables"))?;
        let matcher = Matcher::read(spec.get("matchConstraints"))?;
        let body = spec.get(if phase == Phase::Mutate { "mutations" } else { "validations" });
        if !matcher.has_rules() {
            return Err(spec
                .get("matchConstraints")
                .get("resourceRules")
                .invalid("at least one rule is required"));
        }
        if body.items().len() == 0 {
            return Err(body.invalid("at least one is required"));
        }
        let variant = Self {
            matcher,
            conditions: conditions(&compiler, spec.get("matchConditions"))?,
            checks: Check::read_all(&compiler, spec.get("validations"))?,
            mutations: Mutation::read_all(spec.get("mutations"), &compiler)?,
            variables: compiler.finish(),
        };
        let calls = variant.programs().flat_map(Program::calls).chain(variant.variables.calls());
        resources::note_calls(calls, spec, reader);
        Ok(variant)
    }

    fn programs(&self) -> impl Iterator<Item = &Program> + Clone {
        let mutations = self.mutations.iter().map(|mutation| &mutation.program);
        self.conditions.iter().chain(self.checks.iter().flat_map(Check::programs)).chain(mutations)
    }

    /// Under `failurePolicy: Ignore`, a match condition that cannot be evaluated is false.
    fn applies<'a, 'r>(&'r self, run: &Run<'r, 'a>, header: &Header) -> Result<'a, bool> {
        match run.all_hold(&self.conditions) {
            Err(Error::Failed(_)) if header.failure_policy == FailurePolicy::Ignore => Ok(false),
            other => other,
        }
    }

    /// Only the first validation that fails is reported.
    pub fn validate<'a>(
        &'a self,
        cluster: &dyn Cluster<'a>,
        header: &'a Header,
        allowances: Value<'a>,
    ) -> Result<'a, Verdict<'a>> {
        let (arena, given) = (cluster.arena(), Given { allowances, ..Given::new(cluster, header) });
        let run = given.start(&self.variables, self.programs())?;
        let judge = || {
            if !self.applies(&run, header)? {
                return Ok(Verdict::Skip);
            }
            for (index, check) in self.checks.iter().enumerate() {
                if run.holds(&check.test)? {
                    continue;
                }
                let message = match check.wording.as_ref().map(|wording| run.text(wording)) {
                    None => Ok(check.message.as_str()),
                    Some(Err(Error::Failed(cause))) => {
                        Ok(arena.join(&["failed to evaluate message expression: ", cause]))
                    }
                    Some(worded) => worded,
                }?;
                let unworded = || {
                    arena.format(format_args!("CEL expression validation failed at index {index}"))
                };
                return Ok(Verdict::Fail {
                    message: if message.is_empty() { unworded() } else { message },
                    path: run.blame(&check.test),
                });
            }
            Ok(Verdict::Pass)
        };
        judge().map_err(|error: Error<'a>| error.within(arena, "failed to load context"))
    }

    /// Each mutation sees the changes of those before it. After an error, `object` has none.
    pub fn mutate<'a>(
        &'a self,
        cluster: &dyn Cluster<'a>,
        header: &'a Header,
        object: &mut Value<'a>,
    ) -> Result<'a, Verdict<'a>> {
        let (arena, shape, mut changed) = (cluster.arena(), cluster.shape(), *object);
        let failed = |error: Error<'a>| error.within(arena, "failed to evaluate policy");
        for (index, mutation) in self.mutations.iter().enumerate() {
            let given = Given { object: changed, ..Given::new(cluster, header) };
            let run = given.start(&self.variables, self.programs())?;
            if index == 0 && !self.applies(&run, header).map_err(failed)? {
                return Ok(Verdict::Skip);
            }
            let patch = run.value(&mutation.program).map_err(failed)?;
            let patched = mutation.apply(arena, &run.evaluation, patch, shape, changed);
            run.pay()?;
            changed = patched.map_err(|cause| failed(Error::failed(arena, cause)))?;
        }
        *object = changed;
        Ok(Verdict::Pass)
    }
}
