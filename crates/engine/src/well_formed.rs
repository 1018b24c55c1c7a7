//! Refuses what the API server would, where a rule would read it as unset and let it through.

use podgate_document::{Arena, Invalid, Path, Step, Value};
use podgate_kubernetes::image::build_type_errors;
use podgate_kubernetes::{Workload, api};

use crate::admission::MALFORMED;
use crate::context::{Context, TYPE_CHECK};
use crate::{Finding, Origin, Reason};

impl<'a> Context<'a> {
    /// Denies an object with a wrongly typed field, or with containers where no rule looks.
    pub(crate) fn is_well_typed(&mut self) -> bool {
        let mut errors = self.template().map(|pod| api::type_errors(pod.node)).unwrap_or_default();
        // A Pod is its own template.
        if !self.workload.is_some_and(Workload::is_pod) {
            errors.extend(self.errors_around_template());
        }
        if errors.is_empty() {
            errors.extend(self.misplaced_containers());
        }
        let (request, kind) = (self.request, self.object().get("kind"));
        let is_for_pod = request.resource.is("", "pods") && request.subresource.is_empty();
        let is_pod = request.kind.is("", "Pod") && kind.as_str().is_none_or(|kind| kind == "Pod");
        if is_for_pod && request.writes() && !is_pod {
            errors.push(
                kind.invalid("Resource was marked with kind Pod but was unable to be converted"),
            );
        }
        self.policy = &TYPE_CHECK;
        for error in &errors {
            let finding = self.finding(MALFORMED, error.path, error);
            self.report(Finding { reason: Reason::BadRequest, ..finding });
        }
        errors.is_empty() || self.exception(MALFORMED, None).is_some()
    }

    fn errors_around_template(&self) -> Vec<Invalid<'a>> {
        let mut errors = Vec::new();
        let is_read = self.workload.is_some() || self.policies.has_cel();
        // An API server has already decoded what it sends.
        if is_read && self.origin != Origin::Webhook {
            errors = api::Schema::metadata().type_errors(self.object().get("metadata"));
        }
        errors.extend(build_type_errors(self.request.kind, self.object()));
        errors
    }

    /// Containers outside the pod's spec: an unknown field, for which kubectl refuses the object
    /// and other clients lose the containers. An object with none anywhere is let be: it is a
    /// patch, or refers to another's template.
    fn misplaced_containers(&self) -> Option<Invalid<'a>> {
        let (workload, pod) = (self.workload?, self.template());
        let has_own = pod.is_some_and(|pod| !pod.spec.value().get("containers").is_null());
        // An API server has already dropped unknown fields, and a custom kind may well have other
        // containers elsewhere.
        if has_own && (self.origin == Origin::Webhook || workload.is_custom()) {
            return None;
        }
        if workload.is_custom() {
            let stray = pod?.node.get("containers").present()?;
            let problem = "the `template` of a `workloads` entry must lead to a pod template, \
                which has its containers under `spec`";
            return self.changes(|pod| pod.node.value()).then(|| stray.invalid(problem));
        }
        let spec = format!("{}.spec", workload.paths().next()?);
        let spec = spec.trim_start_matches('.');
        let stray = containers_outside(self.arena, Some(spec), self.request.object)?;
        let stray = self.object().at(stray);
        Some(stray.invalid(format_args!("containers belong in `{spec}`; check the indentation")))
    }
}

/// The way from `value` to the first list of containers that is not a field of the pod's spec.
/// `spec` is the dotted way to that, if it lies under `value`.
fn containers_outside<'a>(
    arena: &'a Arena,
    spec: Option<&str>,
    value: Value<'a>,
) -> Option<Path<'a>> {
    let below = |step: Step<'a>, child| {
        let rest = match (step, child) {
            (
                Step::Key("containers" | "initContainers" | "ephemeralContainers"),
                Value::List([_, ..]),
            ) if spec != Some("") => Path::ROOT,
            // The server writes the first two, and a Rollout's plugins take any settings.
            (Step::Key("status" | "managedFields" | "plugin" | "plugins"), _) => return None,
            (_, Value::List(_) | Value::Map(_)) => {
                let way = spec.map(|way| way.split_once('.').unwrap_or((way, "")));
                let way = way.filter(|&(next, _)| !next.is_empty() && step == Step::Key(next));
                containers_outside(arena, way.map(|(_, rest)| rest), child)?
            }
            _ => return None,
        };
        Some(Path::ROOT.join(arena, step).concat(arena, rest))
    };
    match value {
        Value::List(items) => (0..).zip(items).find_map(|(at, &item)| below(Step::Index(at), item)),
        _ => value.entries().iter().find_map(|&(key, child)| below(Step::Key(key), child)),
    }
}
