//! Refuses what the API server would, where a rule would read it as unset and let it through.

use foldhash::HashSet;
use podgate_document::{Invalid, Node, Path, Step, Value};
use podgate_kubernetes::image::build_type_errors;
use podgate_kubernetes::{Workload, api};

use super::Pipeline;
use super::catalog::{MALFORMED, NO_TEMPLATE};
use crate::policy::BUILT_IN;
use crate::{Action, Finding, Origin, Reason, View};

impl Pipeline<'_> {
    /// Denies an object with a wrongly typed field, or with containers where no rule looks.
    pub(crate) fn is_well_formed(&mut self) -> bool {
        let (view, templates) = (&self.view, self.view.templates());
        let in_templates = templates.iter().flat_map(|&template| api::type_errors(template));
        let mut errors: Vec<_> = in_templates.take(api::MAX_TYPE_ERRORS).collect();
        // A Pod is its own template.
        if !view.workload.is_some_and(Workload::is_pod) {
            errors.extend(errors_around_template(view));
        }
        if errors.is_empty() {
            errors.extend(misplaced_containers(view, templates));
        }
        let (request, kind) = (view.request, view.object().get("kind"));
        let is_for_pod = request.resource.is("", "pods") && request.subresource.is_empty();
        let is_pod = request.kind.is("", "Pod") && kind.as_str().is_none_or(|kind| kind == "Pod");
        if is_for_pod && request.writes() && !is_pod {
            errors.push(
                kind.invalid("Resource was marked with kind Pod but was unable to be converted"),
            );
        }
        if let Some(warning) = no_template(view, templates).filter(|_| errors.is_empty()) {
            self.report_own(warning);
        }
        for error in &errors {
            let finding = self.view.finding(MALFORMED, error.path, error);
            self.report_own(Finding { reason: Reason::BadRequest, ..finding });
        }
        self.view.policy = &BUILT_IN;
        errors.is_empty() || self.view.exception(MALFORMED, None).is_some()
    }
}

fn errors_around_template<'a>(view: &View<'a>) -> Vec<Invalid<'a>> {
    let mut errors = Vec::new();
    let is_read = view.workload.is_some() || view.policies.reads_whole_objects();
    // An API server has already decoded what it sends.
    if is_read && view.origin != Origin::Webhook {
        errors = api::Schema::metadata().type_errors(view.object().get("metadata"));
    }
    errors.extend(build_type_errors(view.request.kind, view.object()));
    errors
}

/// A warning that a kind which a policy calls a workload has no template where the policy says.
fn no_template<'a>(view: &View<'a>, templates: &[Node<'a>]) -> Option<Finding<'a>> {
    let workload = view.workload.filter(|it| {
        it.is_custom() && templates.is_empty() && view.request.subresource.is_empty()
    })?;
    let message =
        format_args!("no pod template is at `{}`, so no pod was judged", workload.paths().next()?);
    Some(Finding { action: Action::Warn, ..view.finding(NO_TEMPLATE, Path::ROOT, message) })
}

/// Containers outside every pod's spec. In a built-in kind they are an unknown field, for which
/// kubectl refuses the object and other clients lose the containers. An object with none anywhere
/// is let be: it is a patch, or refers to another's template.
fn misplaced_containers<'a>(view: &View<'a>, templates: &[Node<'a>]) -> Option<Invalid<'a>> {
    let (workload, object) =
        (view.workload.filter(|it| it.is_custom() || !it.is_operators())?, view.object());
    if !workload.is_custom() {
        let has_own = |template: &Node| !template.value().get("spec").get("containers").is_null();
        // An API server has already dropped unknown fields.
        if view.origin == Origin::Webhook && templates.iter().any(has_own) {
            return None;
        }
        let (path, stray) = (workload.paths().next()?, containers_outside(object, templates)?);
        let spec = if workload.is_pod() { "spec".into() } else { format!("{path}.spec") };
        return Some(
            stray.invalid(format_args!("containers belong in `{spec}`; check the indentation")),
        );
    }
    // A custom kind may well have other containers, so they matter only if a path finds none.
    let (path, stray) = (workload.fruitless_path(object)?, containers_outside(object, templates)?);
    // An old object must still be able to lose its finalizers.
    (view.request.old_object.at(stray.path()) != stray.value()).then(|| {
        stray.invalid(format_args!(
            "no policy would judge these containers: the `template` of a `workloads` entry must lead to a pod \
             template, which has its containers under `spec`, and `{path}` does not"
        ))
    })
}

/// The first list of containers in `object` that is not a field of a template's `spec`.
fn containers_outside<'a>(object: Node<'a>, templates: &[Node<'a>]) -> Option<Node<'a>> {
    let specs: HashSet<_> = templates.iter().map(|template| template.get("spec").path()).collect();
    let mut stray = None;
    each_container_list(object.value(), &mut Vec::new(), &mut |steps, key| {
        let holder = steps.iter().fold(Path::ROOT, |path, &step| path.join(object.arena(), step));
        if stray.is_none() && !specs.contains(&holder) {
            stray = Some(object.at(holder).get(key));
        }
    });
    stray
}

/// Calls `found` with the way to each map that holds containers, and their key in it.
fn each_container_list<'a>(
    value: Value<'a>,
    steps: &mut Vec<Step<'a>>,
    found: &mut dyn FnMut(&[Step<'a>], &'a str),
) {
    let items = value.items().iter().enumerate().map(|(index, &item)| (Step::Index(index), item));
    for (step, child) in
        items.chain(value.entries().iter().map(|&(key, child)| (Step::Key(key), child)))
    {
        if let (
            Step::Key(key @ ("containers" | "initContainers" | "ephemeralContainers")),
            Value::List([_, ..]),
        ) = (step, child)
        {
            found(steps, key);
        }
        // The server writes the first two, and a Rollout's plugins take any settings.
        let is_foreign =
            matches!(step, Step::Key("status" | "managedFields" | "plugin" | "plugins"));
        if matches!(child, Value::List(_) | Value::Map(_)) && !is_foreign {
            steps.push(step);
            each_container_list(child, steps, found);
            steps.pop();
        }
    }
}
