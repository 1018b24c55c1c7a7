//! OpenShift's ImagePolicyConfig: resolves references through image streams, and judges them.

mod config;
mod execution;
mod resolution;

use foldhash::{HashMap, HashSet};
use podgate_document::{Node, Value};
use podgate_kubernetes::image::{DOCKER_IMAGE, ImageField, Reference, Target};
use podgate_kubernetes::{Operation, Pod};

use self::config::{Config, Treatment};
use self::execution::{Subject, objection};
use self::resolution::{Catalog, Resolution, Resolver};
use super::INVALID;
use super::requested::{self, Writable};
use crate::context::Context;
use crate::facts::Answer;
use crate::policy::{Input, Policy};
use crate::rules::{Entry, Rule, Stage};
use crate::{Finding, Reason};

const KIND: &str = "ImagePolicyConfig";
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

pub(super) fn load(input: &mut Input<'_>) -> Vec<Entry> {
    let configs = input.take(
        |kind| kind.name == KIND,
        |object| {
            let name = object.get("metadata").get("name").as_str().unwrap_or(KIND);
            Ok((Policy::named(name), Config::read(object)?))
        },
    );
    let entry = |(policy, config)| {
        Entry::new(policy, Stage::Images, ImagePolicy { config, catalog: Catalog::new(input) })
    };
    configs.into_iter().map(entry).collect()
}

impl Rule for ImagePolicy {
    fn mutate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let rulings = self.rulings(cx)?;
        // Validation judges the final images, and would not see what these were.
        let would_be_hidden =
            |ruling: &Ruling| ruling.rewritten.is_some() && ruling.refusal.is_some();
        if rulings.iter().any(|(_, ruling)| would_be_hidden(ruling)) {
            report(cx, &rulings);
        }
        let mut draft = cx.draft();
        for (field, ruling) in &rulings {
            if let Some(image) = ruling.rewritten {
                field.set(&mut draft, image);
            }
        }
        cx.apply(&draft);
        Ok(())
    }

    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        let mut rulings = self.rulings(cx)?;
        for (_, ruling) in rulings.iter_mut().filter(|(_, ruling)| ruling.rewritten.is_some()) {
            let cause = Some("this image is prohibited by policy (changed after admission)");
            ruling.refusal.get_or_insert(Refusal { rule: RULE, cause, help: None });
        }
        report(cx, &rulings);
        Ok(())
    }
}

impl ImagePolicy {
    /// The fields that the request asks the policy to judge, each with its ruling.
    fn rulings<'a>(&'a self, cx: &Context<'a>) -> Answer<Vec<(ImageField<'a>, Ruling<'a>)>> {
        let Some(treatment) = self.config.treatment(cx.request.resource) else {
            return Ok(Vec::new());
        };
        let all_names_are_local = resolves_names(cx.request.object, cx.template());
        let is_switched = cx.request.operation == Operation::Update
            && cx.request.subresource.is_empty()
            && all_names_are_local != resolves_names(cx.request.old_object, cx.previous);
        let fields = if is_switched { requested::all(cx) } else { requested::changed(cx) };
        if fields.is_empty() {
            return Ok(Vec::new());
        }
        let ignored = cx.namespace()?.get("metadata").get("annotations").get(IGNORE_RULES).text();
        let resolver = Resolver::new(cx, &self.catalog, all_names_are_local);
        let of_owner = self.judged_with_owner(cx);

        let ruling_on = |target| -> Answer<Ruling<'a>> {
            let resolution = treatment.resolves.then(|| resolver.resolve(target)).transpose()?;
            let under = |treatment| self.rule(cx, treatment, target, resolution.as_ref(), ignored);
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
        let writable = if follows_template(cx) { Writable::Nothing } else { Writable::of(cx) };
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
        cx: &Context<'a>,
    ) -> Option<(Treatment<'a>, HashSet<Target<'a>>)> {
        let owner = cx.owner?;
        let treatment = self.config.treatment(owner.resource)?;
        let fields =
            ImageField::in_object(cx.policies.workloads(), Node::root(cx.arena, owner.object));
        Some((treatment, fields.iter().map(ImageField::target).collect()))
    }

    /// Judges one reference, which is not resolved at all if `resolution` is none.
    fn rule<'a>(
        &self,
        cx: &Context<'a>,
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
        let cause = || Some(cx.arena.str(resolution?.as_ref().err()?));
        let plain = (target.kind == DOCKER_IMAGE).then_some(target.name);
        let reference = match resolved.map(|r| r.name).or(plain).map(Reference::parse).transpose() {
            Ok(reference) => reference,
            Err(error) => return refused(INVALID, Some(cx.arena.format(error)), None),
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
            Some(why) => refused(RULE, cause(), Some(cx.arena.str(&why))),
            None => Ruling::default(),
        };
        Ruling { rewritten, ..ruling }
    }
}

/// Reports each refused reference once.
fn report<'a>(cx: &mut Context<'a>, rulings: &[(ImageField<'a>, Ruling<'a>)]) {
    let mut reported = HashSet::default();
    for (field, ruling) in rulings {
        let Some(Refusal { rule, cause, help }) = ruling.refusal else { continue };
        let (path, container) = (field.image.path(), field.container());
        // One container's exception must not hide the same image in another.
        if cx.exception(rule, container).is_none() && !reported.insert(field.target()) {
            continue;
        }
        let (colon, cause) = cause.map_or(("", ""), |cause| (": ", cause));
        let found = cx.finding(
            rule,
            path,
            format_args!("this image is prohibited by policy{colon}{cause}"),
        );
        let summary = Some(cx.arena.format(format_args!("{path}: Forbidden: {}", found.message)));
        cx.report(Finding { container, summary, help, reason: Reason::Invalid, ..found });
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
fn follows_template(cx: &Context<'_>) -> bool {
    let owners = cx.request.object.get("metadata").get("ownerReferences").items();
    cx.pod().is_none()
        && cx.template().is_some()
        && owners.iter().any(|owner| owner.get("controller").is_true())
}
