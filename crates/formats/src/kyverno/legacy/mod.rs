//! ClusterPolicy and Policy.

mod action;
mod exception;
mod pod_security;
mod rule;
mod verify_images;

use podgate_document::{Invalid, Node, Value};
use podgate_engine::{Action, Requests};
use podgate_kyverno::{Error, Read, Reader, Result, Scope, Verdict, autogen, known_fields, list};
use serde::Deserialize;

pub(super) use self::exception::Exception;
use self::rule::{Body, Rule};
use super::cel::Conditions;
use super::cluster::Cluster;
use super::policy::{Exceptions, FailurePolicy, Header, Outcome, Report, RuleName, Status};
use crate::common::cel::read::distinct;

const SPEC_FIELDS: &[&str] = &[
    "rules",
    "applyRules",
    "failurePolicy",
    "validationFailureAction",
    "validationFailureActionOverrides",
    "emitWarning",
    "admission",
    "background",
    "schemaValidation",
    "webhookTimeoutSeconds",
    "webhookConfiguration",
    "mutateExistingOnPolicyUpdate",
    "generateExisting",
    "generateExistingOnPolicyUpdate",
    "useServerSideApply",
];

pub(super) struct Rules {
    mutations: Vec<Rule>,
    validations: Vec<Rule>,
    apply: ApplyRules,
    /// The `matchConditions` of its webhook.
    conditions: Conditions,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
enum ApplyRules {
    #[default]
    All,
    One,
}

impl Rules {
    pub fn read<'d>(
        document: Node<'d>,
        header: &Header,
        exceptions: &Exceptions,
        reader: &mut Reader<'d>,
    ) -> Read<'d, Self> {
        let (spec, webhook) =
            (document.get("spec"), document.get("spec").get("webhookConfiguration"));
        known_fields(spec, SPEC_FIELDS)?;
        known_fields(webhook, &["failurePolicy", "timeoutSeconds", "matchConditions"])?;
        let written = list(spec.get("rules"), Ok)?;
        if written.is_empty() {
            return Err(spec.get("rules").invalid("at least one rule is required"));
        }
        distinct(spec.get("rules"), "name")?;
        // A copy stands at its original's place, so that an error points there.
        let copies = autogen::rules(document).into_iter().map(|(index, copy)| {
            let original = written[index];
            (
                original,
                Node::root(spec.arena(), document.with(spec.arena(), original.path(), copy))
                    .at(original.path()),
            )
        });
        let (mut mutations, mut validations) = (Vec::new(), Vec::new());
        for (original, node) in written.iter().map(|&rule| (rule, rule)).chain(copies) {
            let [name, original] = [node, original].map(|rule| rule.get("name").text());
            let named = |invalid: &Invalid<'d>| Invalid {
                path: invalid.path,
                message: format!("rule `{original}`: {}", invalid.message),
            };
            let earlier = reader.unsupported.len();
            let mut rule = Rule::read(node, RuleName::new(name, original), spec, header, reader)
                .map_err(|invalid| named(&invalid))?;
            reader.unsupported[earlier..].iter_mut().for_each(|refusal| *refusal = named(refusal));
            rule.exceptions = exceptions
                .legacy
                .iter()
                .filter(|exception| exception.names(header, name))
                .cloned()
                .collect();
            reader.uses.roles |= rule.exceptions.iter().any(|exception| exception.uses_roles);
            if matches!(rule.body, Body::Mutation(_)) { &mut mutations } else { &mut validations }
                .push(rule);
        }
        let conditions = Conditions::read(webhook.get("matchConditions"), header, reader)?;
        Ok(Self {
            mutations,
            validations,
            apply: spec.get("applyRules").decode_or_default()?,
            conditions,
        })
    }

    pub fn names(&self) -> impl Iterator<Item = &RuleName> {
        self.mutations.iter().chain(&self.validations).map(|rule| &rule.name)
    }

    pub fn requests(&self) -> Vec<Requests> {
        let mut requests = Vec::new();
        for wanted in self.mutations.iter().chain(&self.validations).flat_map(Rule::requests) {
            requests.extend((!requests.contains(&wanted)).then_some(wanted));
        }
        requests
    }

    pub fn mutate<'a>(
        &'a self,
        header: &'a Header,
        cluster: &dyn Cluster<'a>,
        report: Report<'_, 'a>,
    ) -> Result<'a> {
        let mut object = cluster.request().object;
        for rule in &self.mutations {
            let Some(outcome) = self.run(rule, header, cluster, &mut object)? else { continue };
            // Kyverno admits the object without the policy's changes, unless the policy fails closed.
            let action = if header.failure_policy == FailurePolicy::Fail {
                Action::Deny
            } else {
                Action::Warn
            };
            report(Outcome { action, ..outcome });
            if outcome.is_fault() {
                return Ok(cluster.request().object);
            }
            if self.apply == ApplyRules::One && outcome.status == Status::Pass {
                break;
            }
        }
        self.pin_images(header, cluster, object)
    }

    /// `object` with the digests that `verifyImages` adds. Validation reports what goes wrong.
    fn pin_images<'a>(
        &'a self,
        header: &'a Header,
        cluster: &dyn Cluster<'a>,
        mut object: Value<'a>,
    ) -> Result<'a> {
        for rule in self.validations.iter().filter(|rule| matches!(rule.body, Body::Images(_))) {
            let scope = Scope::new(cluster, &header.tenant, None).with_object(object);
            let pinned = (|| {
                let applies =
                    rule.matches_request(scope)? && self.conditions.hold(cluster, header)?;
                if applies { rule.pin_images(scope, cluster) } else { Ok(object) }
            })();
            match pinned {
                Err(Error::Interrupted) if cluster.take_failure().is_none() => return pinned,
                _ => object = pinned.unwrap_or(object),
            }
        }
        Ok(object)
    }

    pub fn validate<'a>(
        &'a self,
        header: &'a Header,
        cluster: &dyn Cluster<'a>,
        report: Report<'_, 'a>,
    ) -> Result<'a, ()> {
        for rule in &self.validations {
            let Some(outcome) =
                self.run(rule, header, cluster, &mut { cluster.request().object })?
            else {
                continue;
            };
            let forgives = outcome.status == Status::Error
                && header.failure_policy == FailurePolicy::Ignore
                && !outcome.is_unverifiable;
            report(if forgives {
                Outcome { action: outcome.action.min(Action::Warn), ..outcome }
            } else {
                outcome
            });
            if self.apply == ApplyRules::One
                && outcome.exception.is_none()
                && matches!(outcome.status, Status::Pass | Status::Fail)
            {
                break;
            }
        }
        Ok(())
    }

    /// None where the rule does not match, or judges nothing.
    fn run<'a>(
        &'a self,
        rule: &'a Rule,
        header: &'a Header,
        cluster: &dyn Cluster<'a>,
        object: &mut Value<'a>,
    ) -> Result<'a, Option<Outcome<'a>>> {
        let scope =
            Scope::new(cluster, &header.tenant, cluster.stand_ins(&header.name, rule.name.name()))
                .with_object(*object);
        let mut exception = None;
        let result =
            (|| match rule.matches_request(scope)? && self.conditions.hold(cluster, header)? {
                true => rule.run(scope, cluster, header, object, &mut exception),
                false => Ok(None::<Verdict<'a>>),
            })();
        let Some(result) = result.transpose() else { return Ok(None) };
        let is_unverifiable =
            matches!((&rule.body, &result), (Body::Images(_), Err(Error::Interrupted)));
        let mut outcome =
            Outcome { exception, is_unverifiable, ..Outcome::of(&rule.name, result, cluster)? };
        if outcome.is_fault() {
            // If the Namespace cannot be read, the outcome is an error that denies.
            outcome = match rule.actions.in_namespace(cluster) {
                Ok(action) => Outcome { action, ..outcome },
                Err(error) => Outcome::of(&rule.name, Err(error), cluster)?,
            };
        }
        Ok(Some(outcome))
    }
}
