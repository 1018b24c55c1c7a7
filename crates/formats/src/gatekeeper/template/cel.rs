//! A template's CEL, which is a ValidatingAdmissionPolicy whose parameter is the constraint.

use podgate_cel::{Compiler, Error, Evaluation, Inputs, Program, Role, Scratch, Variables};
use podgate_document::{Invalid, Node, Path, Value};
use podgate_engine::{Answer, Unanswered};

use crate::common::cel::read::{FailurePolicy, define_variables, each, expression, only_fields};
use crate::common::cel::session::OVER_BUDGET;
use crate::common::cel::validation::Validation;
use crate::gatekeeper::review::{Review, Violation, World};

/// Gatekeeper's cost budget for a template's validations together.
const BUDGET: u64 = 1_000_000;

/// The variables that Gatekeeper puts before a template's own.
const GIVEN: [(&str, &str); 2] = [
    ("params", "has(params.spec) && has(params.spec.parameters) ? params.spec.parameters : null"),
    ("anyObject", "object == null ? oldObject : object"),
];

pub(super) struct Cel {
    variables: Variables,
    conditions: Vec<Program>,
    validations: Vec<Validation>,
    fails_closed: bool,
    reads_namespace: bool,
}

impl Cel {
    pub fn read(source: Node<'_>) -> Result<Self, Invalid<'_>> {
        // Gatekeeper's manual writes `matchConditions`, which Gatekeeper itself passes over.
        let known = [
            "validations",
            "variables",
            "matchCondition",
            "matchConditions",
            "failurePolicy",
            "generateVAP",
        ];
        only_fields(source, &known)?;
        let scratch = Scratch::new();
        let mut compiler = Compiler::new(&scratch, true).without_global("authorizer");
        for (name, expression) in GIVEN {
            compiler.define(name, expression).map_err(|error| source.invalid(error))?;
        }
        define_variables(&mut compiler, source.get("variables"))?;
        let conditions =
            each(source.get("matchCondition"), &["name", "expression"], |condition| {
                expression(&compiler, condition.get("expression"), Role::Condition)
            })?;
        let known = ["expression", "message", "messageExpression", "reason"];
        let validations =
            each(source.get("validations"), &known, |it| Validation::read(it, &compiler))?;
        if validations.is_empty() {
            return Err(source.get("validations").invalid("at least one validation is required"));
        }
        let programs =
            validations.iter().flat_map(|it| it.message_expression.iter().chain([&it.test]));
        let reads_namespace = programs.chain(&conditions).any(Program::reads_namespace);
        Ok(Self {
            reads_namespace,
            fails_closed: source.get("failurePolicy").decode_or_default::<FailurePolicy>()?
                == FailurePolicy::Fail,
            variables: compiler.finish(),
            conditions,
            validations,
        })
    }

    pub fn violations<'a>(
        &'a self,
        constraint: Value<'a>,
        review: &Review<'a>,
        world: &dyn World<'a>,
    ) -> Answer<Vec<Violation<'a>>> {
        let scratch = Scratch::new();
        let inputs = Inputs {
            object: if review.operation() == "DELETE" {
                Value::Null
            } else {
                review.subject.object
            },
            old_object: review.old_object,
            request: review.request,
            params: constraint,
            namespace: if self.reads_namespace { review.namespace(world)? } else { Value::Null },
            authorizer: None,
            max_steps: world.meter().remaining(),
        };
        let evaluation = Evaluation::new(&scratch, &self.variables, inputs);
        let violations = self.run(&evaluation, review);
        world.meter().spend(evaluation.steps())?;
        match violations {
            // Running out is never ignored.
            Err(Unanswered::Failed(cause)) => Ok(vec![Violation::new(review.arena.str(&cause))]),
            other => other,
        }
    }

    fn run<'a: 's, 's>(
        &'a self,
        evaluation: &Evaluation<'s>,
        review: &Review<'a>,
    ) -> Answer<Vec<Violation<'a>>> {
        let test = |program: &'s Program| {
            let wording =
                |error| format!("expression '{}' resulted in error: {error}", program.source());
            match evaluation.run(program) {
                Err(Error::Unanswered) => Err(Unanswered::Pending),
                _ if evaluation.cost() > BUDGET => Err(Unanswered::Failed(OVER_BUDGET.into())),
                Err(error @ Error::Exceeded(_)) => Err(Unanswered::Failed(wording(error))),
                Err(error) => Ok(Err(Violation::new(review.arena.str(&wording(error))))),
                Ok(value) => Ok(Ok(matches!(value, podgate_cel::Value::Bool(true)))),
            }
        };
        let conditions = self.conditions.iter().map(test).collect::<Answer<Vec<_>>>()?;
        if conditions.iter().any(|holds| matches!(holds, Ok(false))) {
            return Ok(Vec::new());
        }
        if let Some(error) = conditions.into_iter().find_map(Result::err) {
            return Ok(Vec::from_iter(self.fails_closed.then_some(error)));
        }
        let results =
            self.validations.iter().map(|it| test(&it.test)).collect::<Answer<Vec<_>>>()?;
        let violations =
            self.validations.iter().zip(results).filter_map(|(validation, result)| match result {
                Ok(true) => None,
                Err(error) => self.fails_closed.then_some(error),
                Ok(false) => {
                    let computed = validation
                        .message_expression
                        .as_ref()
                        .and_then(|it| evaluation.run(it).ok());
                    let path = if review.locates {
                        evaluation.blame(&validation.test, review.arena)
                    } else {
                        Path::ROOT
                    };
                    Some(Violation { message: validation.message(review.arena, computed), path })
                }
            });
        Ok(violations.collect())
    }
}
