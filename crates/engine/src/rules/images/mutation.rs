//! Writes rewritten and pinned images into pods and builds.

use std::sync::Arc;

use foldhash::HashSet;
use podgate_kubernetes::image::{ImageField, Reference, is_build};

use super::Section;
use super::originals::Originals;
use super::plan::{Outcome, Plan};
use super::requested::{self, Writable};
use crate::Origin;
use crate::context::{Context, Event};
use crate::facts::Answer;
use crate::rules::Rule;

pub(super) struct Mutation {
    pub enforced: Arc<[Arc<Section>]>,
}

impl Rule for Mutation {
    fn mutate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        if !(cx.pod().is_some() || is_build(cx.request.kind)) || stays_as_written(cx) {
            return Ok(());
        }
        let mut plan = Plan::new(cx, &*self.enforced)?;
        if plan.is_empty() {
            return Ok(());
        }
        let (changed, writable) = (requested::changed(cx), Writable::of(cx));
        let (mut draft, mut originals) = (cx.draft(), Originals::new(cx, changed.len()));
        for field in changed.iter().filter(|field| writable.includes(field)) {
            let Outcome { image, failure } = plan.outcome(cx, field);
            match image {
                Some(image) => {
                    field.set(&mut draft, image.text(cx.arena));
                    originals.record(field);
                }
                None if is_outdated(cx, &plan, &originals, field) => originals.forget(field),
                None => {}
            }
            if let Some(failure) = failure {
                cx.report(failure);
            }
        }
        plan.answered()?;
        // The pods of an updated template are all new, so other rules must see them rewritten
        // throughout. Only what changed can be a reason to refuse the update.
        for field in kept_by_template(cx, &changed) {
            let outcome = field.reference().map(|image| plan.rewritten(cx, &field, &image));
            if let Some(image) = outcome.and_then(|outcome| outcome.image) {
                field.set(&mut draft, image.text(cx.arena));
            }
        }
        originals.write(&mut draft);
        cx.apply(&draft);
        Ok(())
    }
}

/// A BuildConfig is to its Builds as a Deployment is to its pods: only its file is ever changed.
pub(super) fn stays_as_written(cx: &Context<'_>) -> bool {
    cx.request.kind.name == "BuildConfig" && cx.origin != Origin::Manifest
}

/// The fields that an update of a template leaves as they were.
fn kept_by_template<'a>(cx: &Context<'a>, changed: &[ImageField<'a>]) -> Vec<ImageField<'a>> {
    if cx.owner.is_none() || cx.previous.is_none() {
        return Vec::new();
    }
    let changed: HashSet<_> = changed.iter().map(|field| field.image.path()).collect();
    requested::all(cx).into_iter().filter(|field| !changed.contains(&field.image.path())).collect()
}

/// Whether an update has replaced the image that the field's recorded original led to.
fn is_outdated<'a>(
    cx: &Context<'a>,
    plan: &Plan<'a>,
    originals: &Originals<'a>,
    field: &ImageField<'a>,
) -> bool {
    let leads_elsewhere = || {
        let original = Reference::parse(originals.recorded(field)?).ok()?;
        let expected = plan.rewritten(cx, field, &original).image.unwrap_or(original);
        let image = field.reference()?;
        Some((expected.name(), expected.effective_tag()) != (image.name(), image.effective_tag()))
    };
    matches!(cx.pod(), Some((_, Event::Update))) && leads_elsewhere() == Some(true)
}
