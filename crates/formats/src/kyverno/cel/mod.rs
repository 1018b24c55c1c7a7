//! ValidatingPolicy and MutatingPolicy, and the CEL inside a ClusterPolicy.

mod autogen;
mod exception;
mod library;
mod math;
mod resources;
mod run;
mod subrule;
mod variant;

use std::sync::Arc;

use podgate_document::{Node, Value};
use podgate_engine::{Action, Phase, Requests};
use podgate_kyverno::{Read, Reader, Result, Verdict, known_fields};
use serde::Deserialize;

pub(super) use self::exception::Exception;
pub(super) use self::run::Conditions;
pub(super) use self::subrule::Subrule;
use self::variant::Variant;
use super::cluster::Cluster;
use super::policy::{Exceptions, Header, Outcome, Report, RuleName};

const SHARED_FIELDS: &[&str] = &[
    "matchConstraints",
    "matchConditions",
    "variables",
    "failurePolicy",
    "autogen",
    "evaluation",
    "webhookConfiguration",
];

/// A policy as written, and its copies for workloads. Each request matches one of them at most.
pub(super) struct Rules {
    name: RuleName,
    phase: Phase,
    action: Action,
    variants: Vec<Variant>,
    exceptions: Vec<Arc<Exception>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
enum ValidationAction {
    Audit,
    Warn,
    Deny,
}

impl Rules {
    pub fn read<'d>(
        document: Node<'d>,
        header: &Header,
        exceptions: &Exceptions,
        reader: &mut Reader<'d>,
    ) -> Read<'d, Self> {
        let (spec, evaluation) = (document.get("spec"), document.get("spec").get("evaluation"));
        let (phase, own): (_, &[_]) = match header.kind.ends_with("MutatingPolicy") {
            true => (Phase::Mutate, &["mutations", "reinvocationPolicy", "targetMatchConstraints"]),
            false => (Phase::Validate, &["validations", "validationActions", "auditAnnotations"]),
        };
        known_fields(spec, &[SHARED_FIELDS, own].concat())?;
        known_fields(evaluation, &["admission", "background", "mode", "mutateExisting"])?;
        let (mode, existing) =
            (evaluation.get("mode"), evaluation.get("mutateExisting").get("enabled"));
        if mode.as_str().is_some_and(|mode| mode != "Kubernetes") {
            return Err(mode.invalid("podgate judges only Kubernetes objects"));
        }
        if let Some(field) =
            existing.is_true().then_some(existing).or(spec.get("targetMatchConstraints").present())
        {
            reader.refuse(field, "mutating existing objects");
        }
        let mut variants = vec![Variant::read(spec, phase, header, reader)?];
        for copy in autogen::copies(spec, phase)? {
            let copy = Node::root(spec.arena(), document.with(spec.arena(), spec.path(), copy))
                .get("spec");
            variants.push(Variant::read(copy, phase, header, &mut Reader::default())?);
        }
        let actions: Vec<ValidationAction> = spec.get("validationActions").decode_or_default()?;
        let action = match actions.into_iter().max() {
            // Kyverno admits an object that a mutation has failed on, whatever the failure policy.
            _ if phase == Phase::Mutate => Action::Warn,
            None | Some(ValidationAction::Deny) => Action::Deny,
            Some(ValidationAction::Warn) => Action::Warn,
            Some(ValidationAction::Audit) => Action::Audit,
        };
        let exceptions: Vec<_> =
            exceptions.cel.iter().filter(|exception| exception.names(header)).cloned().collect();
        exceptions.iter().for_each(|exception| {
            reader.uses.resources.extend(exception.uses.resources.iter().cloned())
        });
        Ok(Self {
            name: RuleName::new(&header.name, &header.name),
            phase,
            action,
            variants,
            exceptions,
        })
    }

    pub fn requests(&self) -> Vec<Requests> {
        self.variants.iter().flat_map(|variant| variant.matcher.requests(self.phase)).collect()
    }

    pub fn mutate<'a>(
        &'a self,
        header: &'a Header,
        cluster: &dyn Cluster<'a>,
        report: Report<'_, 'a>,
    ) -> Result<'a> {
        let mut object = cluster.request().object;
        if self.phase == Phase::Mutate {
            self.run(header, cluster, &mut object, report)?;
        }
        Ok(object)
    }

    pub fn validate<'a>(
        &'a self,
        header: &'a Header,
        cluster: &dyn Cluster<'a>,
        report: Report<'_, 'a>,
    ) -> Result<'a, ()> {
        match self.phase {
            Phase::Validate => self.run(header, cluster, &mut { cluster.request().object }, report),
            _ => Ok(()),
        }
    }

    fn run<'a>(
        &'a self,
        header: &'a Header,
        cluster: &dyn Cluster<'a>,
        object: &mut Value<'a>,
        report: Report<'_, 'a>,
    ) -> Result<'a, ()> {
        let request = cluster.request();
        let Some(variant) = self.variants.iter().find(|variant| variant.matcher.covers(request))
        else {
            return Ok(());
        };
        let mut exception = None;
        let result = (|| {
            if !variant.matcher.selects_with(request, || cluster.namespace())? {
                return Ok(None);
            }
            let granted = exception::granted(&self.exceptions, cluster, header, self.phase)?;
            exception = granted
                .waiver
                .filter(|waiver| !waiver.reports_pass)
                .map(|waiver| waiver.name.as_str());
            Ok(Some(match granted.waiver {
                Some(waiver) if waiver.reports_pass => Verdict::Pass,
                Some(_) if !cluster.explains() || self.phase == Phase::Mutate => Verdict::Skip,
                _ if self.phase == Phase::Mutate => variant.mutate(cluster, header, object)?,
                _ => variant.validate(cluster, header, granted.allowances)?,
            }))
        })();
        if let Some(result) = result.transpose() {
            report(Outcome {
                action: self.action,
                exception,
                ..Outcome::of(&self.name, result, cluster)?
            });
        }
        Ok(())
    }
}
