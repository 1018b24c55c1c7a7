//! Running a policy's expressions for one request: their inputs, budgets and access checks.
//!
//! Here [`Unanswered::Failed`] is any error that ends the policy's run, under its failure policy.

use std::cell::Cell;

use podgate_cel::{
    Access, Authorizer, Decision, Error, Evaluation, Inputs, Limit, Program, Resource, Scratch,
    Target, Variables,
};
use podgate_document::Value;
use podgate_engine::{Answer, Meter, Unanswered, View, facts};
use podgate_kubernetes::User;

use super::documents;

/// The API server's cost budget for a policy's validations together, or for one mutation.
pub(crate) const BUDGET: u64 = 10_000_000;
pub(crate) const OVER_BUDGET: &str =
    "validation failed due to running out of cost budget, no further validation rules will be run";

/// A policy's work on one object, under one binding and with one parameter.
pub(crate) struct Session<'c, 'a> {
    requester: Requester<'c, 'a>,
    variables: &'a Variables,
    object: Value<'a>,
    params: Value<'a>,
    /// What the expressions build, which is freed with the session.
    scratch: Scratch,
}

/// What the API server withholds from some of a policy's expressions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Without {
    Nothing,
    /// From match conditions.
    Namespace,
    /// From messages and audit annotations.
    Authorizer,
}

/// Expressions that share the values of the variables, and a cost budget.
pub(crate) struct Run<'s> {
    pub evaluation: Evaluation<'s>,
    budget: u64,
    meter: Meter<'s>,
    /// How many of this run's steps the meter has counted.
    paid: Cell<u64>,
}

impl<'c, 'a> Session<'c, 'a> {
    pub fn new(
        view: &'c View<'a>,
        variables: &'a Variables,
        object: Value<'a>,
        params: Value<'a>,
    ) -> Self {
        Self { requester: Requester(view), variables, object, params, scratch: Scratch::new() }
    }

    /// A run for these programs. The costly inputs are built only if one of them reads them.
    pub fn start<'p>(
        &self,
        programs: impl IntoIterator<Item = &'p Program> + Clone,
        without: Without,
        budget: u64,
    ) -> Answer<Run<'_>> {
        let (view, meter) = (self.requester.0, self.requester.0.meter());
        let reads = |input: fn(&Program) -> bool| programs.clone().into_iter().any(input);
        let has_namespace = without != Without::Namespace && reads(Program::reads_namespace);
        let inputs = Inputs {
            object: self.object,
            old_object: view.request.old_object,
            params: self.params,
            request: if reads(Program::reads_request) {
                documents::request(view.arena, &view.request)
            } else {
                Value::Null
            },
            namespace: if has_namespace { documents::namespace(view)? } else { Value::Null },
            authorizer: (without != Without::Authorizer).then_some(&self.requester),
            max_steps: meter.remaining(),
        };
        Ok(Run {
            evaluation: Evaluation::new(&self.scratch, self.variables, inputs),
            budget,
            meter,
            paid: Cell::new(0),
        })
    }
}

impl<'s> Run<'s> {
    /// The expression's value, or its error as the API server words it.
    pub fn evaluate(&self, program: &'s Program) -> Answer<Result<podgate_cel::Value<'s>, String>> {
        let result = self.evaluation.run(program);
        self.pay()?;
        let wording =
            |error| format!("expression '{}' resulted in error: {error}", program.source());
        match result {
            Err(Error::Unanswered) => Err(Unanswered::Pending),
            _ if self.evaluation.cost() > self.budget => {
                Err(Unanswered::Failed(OVER_BUDGET.into()))
            }
            // Steps and memory are the whole run's, so nothing after this could be evaluated.
            Err(error @ Error::Exceeded(Limit::Steps | Limit::Memory)) => {
                Err(Unanswered::Failed(wording(error)))
            }
            result => Ok(result.map_err(wording)),
        }
    }

    /// What is left of the cost budget.
    pub fn remaining(&self) -> u64 {
        self.budget.saturating_sub(self.evaluation.cost())
    }

    /// Counts the steps so far on the meter. Once that runs out, the decision must wait.
    pub fn pay(&self) -> Answer<()> {
        let steps = self.evaluation.steps();
        self.meter.spend(steps - self.paid.replace(steps))
    }
}

/// Asks what the request's user may do.
pub(crate) struct Requester<'c, 'a>(pub &'c View<'a>);

impl Authorizer for Requester<'_, '_> {
    fn request_resource(&self) -> Resource<'_> {
        let request = &self.0.request;
        Resource {
            group: request.resource.group,
            resource: request.resource.name,
            subresource: request.subresource,
            namespace: request.namespace,
            name: request.name,
        }
    }

    fn check(&self, access: &Access<'_>) -> Option<Decision<'_>> {
        let arena = self.0.arena;
        let user = access.service_account.map_or(self.0.request.user, |account| {
            let name = arena.format(format_args!(
                "system:serviceaccount:{}:{}",
                account.namespace, account.name
            ));
            // The API server asks with the account's own two groups, and not `system:authenticated`.
            let user = User::impersonated(arena, name, &[]);
            User { groups: &user.groups[..2], ..user }
        });
        let asker = facts::Access { user, verb: access.verb, ..Default::default() };
        let question = match access.target {
            Target::Path(path) => facts::Access { path: Some(path), ..asker },
            Target::Resource(Resource { group, resource, subresource, namespace, name }) => {
                facts::Access { group, resource, subresource, namespace, name, ..asker }
            }
        };
        match self.0.facts.authorize(&question) {
            Ok(permission) => Some(Decision {
                allowed: permission.allowed,
                reason: arena.str(&permission.reason),
                error: None,
            }),
            Err(Unanswered::Failed(cause)) => {
                Some(Decision { error: Some(arena.str(&cause)), ..Decision::default() })
            }
            Err(Unanswered::Pending) => None,
        }
    }
}
