//! OpenShift's ImagePolicyConfig: resolves references through image streams, and judges them.

mod config;
mod execution;
mod resolution;

use foldhash::{HashMap, HashSet};
use podgate_document::{Node, Value};
use podgate_engine::{
    Answer, Compiled, Edits, Finding, Findings, Loader, LookUp, Needs, Policy, PolicyKind, Reason,
    Role, Rule, Stage, View,
};
use podgate_kubernetes::image::{DOCKER_IMAGE, ImageField, Reference, Target};
use podgate_kubernetes::{Operation, Pod};

use self::config::{Config, Treatment};
use self::execution::{Subject, objection};
use self::resolution::{Catalog, Resolution, Resolver};
use crate::common::image_changes::{self, INVALID, Writable};

pub(super) const KIND: PolicyKind =
    PolicyKind::new("image.openshift.io", "ImagePolicyConfig", Role::Policy).in_any_group();
const RULE: &str = "images/openshift-policy";
const RESOLVE_NAMES: &str = "alpha.image.policy.openshift.io/resolve-names";
const IGNORE_RULES: &str = "alpha.image.policy.openshift.io/ignore-rules";

struct ImagePolicy {
    config: Config,
    catalog: Catalog,
}

/// What the policy makes of one reference.
#[derive(Clone, Copy, Default)]
struct Ruling<'a> {
    /// The plain reference that should take its place.
    rewritten: Option<&'a str>,
    refusal: Option<Refusal<'a>>,
}

#[derive(Clone, Copy)]
struct Refusal<'a> {
    rule: &'static str,
    /// Why the reference was not resolved.
    cause: Option<&'a str>,
    help: Option<&'a str>,
}

pub(super) fn compile(loader: &mut Loader<'_>) -> Vec<Compiled> {
    let configs = loader.take(&KIND, |object| Ok((Policy::of(object)?, Config::read(object)?)));
    let compile = |(mut policy, config): (Policy, Config)| {
        if policy.name.is_empty() {
            policy.name = KIND.name.into();
        }
        let look_ups = ["Image", "ImageStream"].map(|kind| LookUp::get(KIND.group, kind)).into();
        Compiled::new(policy, Stage::Images, ImagePolicy { config, catalog: Catalog::new(loader) })
            .needing(Needs { look_ups, ..Needs::default() })
    };
    configs.into_iter().map(compile).collect()
}

impl Rule for ImagePolicy {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        let rulings = self.rulings(view)?;
        // Validation judges the final images, and would not see what these were.
        let would_be_hidden =
            |ruling: &Ruling| ruling.rewritten.is_some() && ruling.refusal.is_some();
        if rulings.iter().any(|(_, ruling)| would_be_hidden(ruling)) {
            report(view, &mut edits.findings, &rulings);
        }
        let mut draft = edits.draft();
        for (field, ruling) in &rulings {
            if let Some(image) = ruling.rewritten {
                field.set(&mut draft, image);
            }
        }
        edits.apply(&draft);
        Ok(())
    }

    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        let mut rulings = self.rulings(view)?;
        for (_, ruling) in rulings.iter_mut().filter(|(_, ruling)| ruling.rewritten.is_some()) {
            let cause = Some("this image is prohibited by policy (changed after admission)");
            ruling.refusal.get_or_insert(Refusal { rule: RULE, cause, help: None });
        }
        report(view, findings, &rulings);
        Ok(())
    }
}

impl ImagePolicy {
    /// The fields that the request asks the policy to judge, each with its ruling.
    fn rulings<'a>(&'a self, view: &View<'a>) -> Answer<Vec<(ImageField<'a>, Ruling<'a>)>> {
        let Some(treatment) = self.config.treatment(view.request.resource) else {
            return Ok(Vec::new());
        };
        let all_names_are_local = resolves_names(view.request.object, view.template());
        let is_switched = view.request.operation == Operation::Update
            && view.request.subresource.is_empty()
            && all_names_are_local != resolves_names(view.request.old_object, view.previous);
        let fields =
            if is_switched { image_changes::all(view) } else { image_changes::changed(view) };
        if fields.is_empty() {
            return Ok(Vec::new());
        }
        let ignored = view.namespace()?.get("metadata").get("annotations").get(IGNORE_RULES).text();
        let resolver = Resolver::new(view, &self.catalog, all_names_are_local);
        let of_owner = self.judged_with_owner(view);

        let ruling_on = |target| -> Answer<Ruling<'a>> {
            let resolution = treatment.resolves.then(|| resolver.resolve(target)).transpose()?;
            let under =
                |treatment| self.rule(view, treatment, target, resolution.as_ref(), ignored);
            let is_said = of_owner.as_ref().is_some_and(|(treatment, targets)| {
                targets.contains(&target) && under(treatment).refusal.is_some()
            });
            let ruling = under(&treatment);
            Ok(if is_said { Ruling { refusal: None, ..ruling } } else { ruling })
        };

        // Every look-up is started before any is waited for.
        let mut answers = HashMap::default();
        for target in fields.iter().map(ImageField::target) {
            answers.entry(target).or_insert_with(|| ruling_on(target));
        }
        let writable = if follows_template(view) { Writable::Nothing } else { Writable::of(view) };
        let ruled = fields.into_iter().map(|field| {
            let ruling = answers[&field.target()].clone()?;
            let rewritten = ruling.rewritten.filter(|_| writable.includes(&field));
            Ok((field, Ruling { rewritten, ..ruling }))
        });
        ruled.collect()
    }

    /// For a template's pod, the references of its workload and how they have just been treated.
    fn judged_with_owner<'a>(
        &'a self,
        view: &View<'a>,
    ) -> Option<(Treatment<'a>, HashSet<Target<'a>>)> {
        let owner = view.owner?;
        let treatment = self.config.treatment(owner.resource)?;
        let fields = ImageField::in_object(view.workloads(), Node::root(view.arena, owner.object));
        Some((treatment, fields.iter().map(ImageField::target).collect()))
    }

    /// Judges one reference, which is not resolved at all if `resolution` is none.
    fn rule<'a>(
        &self,
        view: &View<'a>,
        treatment: &Treatment<'_>,
        target: Target<'a>,
        resolution: Option<&Resolution<'a>>,
        ignored: &str,
    ) -> Ruling<'a> {
        let refused = |rule, cause, help| Ruling {
            rewritten: None,
            refusal: Some(Refusal { rule, cause, help }),
        };
        let resolved = resolution.and_then(|resolution| resolution.as_ref().ok());
        let cause = || Some(view.arena.str(resolution?.as_ref().err()?));
        let plain = (target.kind == DOCKER_IMAGE).then_some(target.name);
        let reference = match resolved.map(|r| r.name).or(plain).map(Reference::parse).transpose() {
            Ok(reference) => reference,
            Err(error) => return refused(INVALID, Some(view.arena.format(error)), None),
        };
        if treatment.must_resolve && resolved.is_none() {
            return refused(
                RULE,
                cause(),
                Some("`resolveImages` requires an image that the cluster knows"),
            );
        }
        let registry = reference.as_ref().map_or("", Reference::registry);
        let subject = Subject {
            registry,
            is_integrated: resolved.is_some_and(|resolved| resolved.through_stream)
                || self.catalog.is_integrated(registry),
            image: resolved.and_then(|resolved| resolved.image),
        };
        let rewritten = resolved
            .filter(|r| treatment.rewrites_all || treatment.rewrites_local_names && r.is_local)
            .map(|resolved| resolved.name)
            .filter(|&name| Some(name) != plain);
        let ruling = match objection(&treatment.rules, subject, ignored) {
            Some(why) => refused(RULE, cause(), Some(view.arena.str(&why))),
            None => Ruling::default(),
        };
        Ruling { rewritten, ..ruling }
    }
}

/// Reports each refused reference once.
fn report<'a>(
    view: &View<'a>,
    findings: &mut Findings<'a>,
    rulings: &[(ImageField<'a>, Ruling<'a>)],
) {
    let mut reported = HashSet::default();
    for (field, ruling) in rulings {
        let Some(Refusal { rule, cause, help }) = ruling.refusal else { continue };
        let (path, container) = (field.image.path(), field.container());
        // One container's exception must not hide the same image in another.
        if view.exception(rule, container).is_none() && !reported.insert(field.target()) {
            continue;
        }
        let (colon, cause) = cause.map_or(("", ""), |cause| (": ", cause));
        let found = view.finding(
            rule,
            path,
            format_args!("this image is prohibited by policy{colon}{cause}"),
        );
        let summary = Some(view.arena.format(format_args!("{path}: Forbidden: {}", found.message)));
        findings.report(Finding { container, summary, help, reason: Reason::Invalid, ..found });
    }
}

fn resolves_names(object: Value<'_>, template: Option<Pod<'_>>) -> bool {
    let asks = |holder: Value<'_>| {
        holder.get("metadata").get("annotations").get(RESOLVE_NAMES).text() == "*"
    };
    asks(object) || template.is_some_and(|template| asks(template.node.value()))
}

/// A controller that finds its ReplicaSet's template changed makes another, for ever. So an owned
/// workload is judged, but only its pods are rewritten.
fn follows_template(view: &View<'_>) -> bool {
    let owners = view.request.object.get("metadata").get("ownerReferences").items();
    view.pod().is_none()
        && view.template().is_some()
        && owners.iter().any(|owner| owner.get("controller").is_true())
}
