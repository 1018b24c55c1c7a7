//! ValidatingAdmissionPolicy.

use podgate_cel::{Compiler, Program, Role};
use podgate_document::{Invalid, Node, Path, Value};
use podgate_engine::{Action, Answer, Finding, Findings, Reason, Rule, Unanswered, View};
use serde_json::json;

use super::binding::{Binding, ValidationAction};
use super::policy::{Bound, Invocation, only_spec_fields};
use crate::common::cel::read::{distinct, each, expression, required};
use crate::common::cel::session::{BUDGET, Run, Session, Without};
use crate::common::cel::validation::Validation;

/// The API server's limit on an audit annotation's value, in bytes.
const MAX_ANNOTATION: usize = 10 << 10;
/// The API server drops a webhook's audit annotation if its key is longer.
const MAX_ANNOTATION_KEY: usize = 63;

const FAILURE_KEY: &str = "validation_failure";

pub(super) struct Validating {
    validations: Vec<Validation>,
    annotations: Vec<(String, Program)>,
}

/// What a policy says of a request under one binding.
#[derive(Default)]
struct Outcome<'a> {
    failures: Vec<Failure<'a>>,
    annotations: Vec<(&'a str, &'a str)>,
}

struct Failure<'a> {
    finding: Finding<'a>,
    /// The validation's position. Without one, the failure denies whatever the binding's actions.
    index: Option<usize>,
}

impl Validating {
    pub fn read<'a>(spec: Node<'a>, compiler: &Compiler<'_>) -> Result<Self, Invalid<'a>> {
        only_spec_fields(spec, ["validations", "auditAnnotations"])?;
        let known = ["expression", "message", "messageExpression", "reason"];
        let validations =
            each(spec.get("validations"), &known, |node| Validation::read(node, compiler))?;
        let annotations =
            each(spec.get("auditAnnotations"), &["key", "valueExpression"], |node| {
                let key = required(node.get("key"))?.into();
                Ok((key, expression(compiler, node.get("valueExpression"), Role::Annotation)?))
            })?;
        distinct(spec.get("auditAnnotations"), "key")?;
        if validations.is_empty() && annotations.is_empty() {
            return Err(
                spec.invalid("validations or auditAnnotations must contain at least one item")
            );
        }
        Ok(Self { validations, annotations })
    }
}

impl Rule for Bound<Validating> {
    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        let mut annotations = Vec::new();
        for Invocation { binding, params } in self.invocations(view, findings)? {
            let mut outcome = Outcome::default();
            if let Err(cause) = params {
                self.fail(&mut outcome, cause, None);
            }
            for &param in params.unwrap_or_default() {
                let earlier = outcome.failures.len();
                match self.judge(view, param, findings.locates(), &mut outcome) {
                    Err(Unanswered::Failed(cause)) => {
                        outcome.failures.truncate(earlier);
                        self.fail(&mut outcome, view.arena.str(&cause), Some(0));
                    }
                    other => other?,
                }
            }
            outcome
                .failures
                .into_iter()
                .for_each(|failure| self.report(view, findings, binding, failure));
            annotations.append(&mut outcome.annotations);
        }
        self.publish(view, findings, &annotations);
        Ok(())
    }
}

impl Bound<Validating> {
    fn judge<'a>(
        &'a self,
        view: &View<'a>,
        param: Value<'a>,
        locates: bool,
        outcome: &mut Outcome<'a>,
    ) -> Answer<()> {
        let session = Session::new(view, &self.variables, view.request.object, param);
        if !self.conditions_hold(&session)? {
            return Ok(());
        }
        let validations = &self.body.validations;
        let tests = validations.iter().map(|validation| &validation.test);
        let run = session.start(tests, Without::Nothing, BUDGET)?;
        let mut failed = Vec::new();
        for (index, validation) in validations.iter().enumerate() {
            match run.evaluate(&validation.test)? {
                Ok(podgate_cel::Value::Bool(true)) => {}
                result => failed.push((index, validation, result.err())),
            }
        }
        if !failed.is_empty() {
            let programs =
                validations.iter().filter_map(|validation| validation.message_expression.as_ref());
            let messages = session.start(programs, Without::Authorizer, run.remaining())?;
            for (index, validation, error) in failed {
                match error {
                    Some(error) => self.fail(outcome, view.arena.str(&error), Some(index)),
                    None => {
                        let finding = validation.finding(view, &run, &messages, locates)?;
                        outcome.failures.push(Failure { finding, index: Some(index) });
                    }
                }
            }
        }
        self.annotate(view, &session, outcome)
    }

    fn annotate<'a>(
        &'a self,
        view: &View<'a>,
        session: &Session<'_, 'a>,
        outcome: &mut Outcome<'a>,
    ) -> Answer<()> {
        let annotations = &self.body.annotations;
        if annotations.is_empty() {
            return Ok(());
        }
        let programs = annotations.iter().map(|(_, program)| program);
        let run = session.start(programs, Without::Authorizer, BUDGET)?;
        for (key, program) in annotations {
            match run.evaluate(program)? {
                Ok(podgate_cel::Value::Str(value)) if !value.trim().is_empty() => {
                    let value = view.arena.str(cut(value.trim(), MAX_ANNOTATION));
                    outcome.annotations.push((key, value));
                }
                Ok(_) => {}
                Err(error) => self.fail(outcome, view.arena.str(&error), None),
            }
        }
        Ok(())
    }

    /// Applies the failure policy to an error.
    fn fail<'a>(&self, outcome: &mut Outcome<'a>, cause: &'a str, index: Option<usize>) {
        if self.fails_closed {
            let finding =
                Finding { reason: Reason::Invalid, ..Finding::new("cel/error", Path::ROOT, cause) };
            outcome.failures.push(Failure { finding, index });
        }
    }

    fn report<'a>(
        &'a self,
        view: &View<'a>,
        findings: &mut Findings<'a>,
        binding: &'a Binding,
        Failure { finding, index }: Failure<'a>,
    ) {
        let (arena, message) = (view.arena, finding.message);
        let action = index.map_or(Action::Deny, |_| binding.action());
        let source = format_args!(
            "ValidatingAdmissionPolicy '{}' with binding '{}'",
            self.policy.name, binding.name
        );
        let summary = match action.min(view.action()) {
            Action::Deny => arena.format(format_args!("{source} denied request: {message}")),
            _ => arena.format(format_args!("Validation failed for {source}: {message}")),
        };
        findings.report(Finding { action, summary: Some(summary), ..finding });
        // The API server records the first failure only.
        if let Some(index) = index
            && binding.actions.contains(&ValidationAction::Audit)
            && !findings.has_annotation(FAILURE_KEY)
        {
            let failure = json!([{
                "message": message,
                "policy": self.policy.name,
                "binding": binding.name,
                "expressionIndex": index,
                "validationActions": binding.actions,
            }]);
            findings.annotate(FAILURE_KEY, arena.format(failure));
        }
    }

    /// Records each key once, with the distinct values that the bindings and parameters gave it.
    fn publish<'a>(
        &self,
        view: &View<'a>,
        findings: &mut Findings<'a>,
        annotations: &[(&'a str, &'a str)],
    ) {
        for (key, _) in &self.body.annotations {
            let mut seen = foldhash::HashSet::default();
            let values =
                annotations.iter().filter(|(other, value)| other == key && seen.insert(value));
            let values: Vec<_> = values.map(|(_, value)| *value).collect();
            if !values.is_empty() {
                // The API server's `policy/key` cannot be used: it puts the webhook's name before a slash.
                let name = cut(&self.policy.name, MAX_ANNOTATION_KEY.saturating_sub(key.len() + 1));
                let key = view.arena.format(format_args!("{name}.{key}")).trim_start_matches('.');
                findings.annotate(key, view.arena.str(&values.join(", ")));
            }
        }
    }
}

impl Validation {
    /// The finding for a false test.
    fn finding<'a: 's, 's>(
        &'a self,
        view: &View<'a>,
        run: &Run<'s>,
        messages: &Run<'s>,
        locates: bool,
    ) -> Answer<Finding<'a>> {
        let computed = match self.message_expression.as_ref().map(|it| messages.evaluate(it)) {
            Some(Err(Unanswered::Pending)) => return Err(Unanswered::Pending),
            Some(Ok(Ok(value))) => Some(value),
            _ => None,
        };
        let message = self.message(view.arena, computed);
        let path = if locates { run.evaluation.blame(&self.test, view.arena) } else { Path::ROOT };
        Ok(Finding { reason: self.reason, ..Finding::new("cel/validation", path, message) })
    }
}

fn cut(text: &str, most: usize) -> &str {
    &text[..text.floor_char_boundary(most)]
}
