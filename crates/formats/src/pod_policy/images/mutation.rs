//! Writes rewritten and pinned images into pods and builds.

use std::sync::Arc;

use podgate_engine::{Answer, Edits, Event, Rule, View};
use podgate_kubernetes::image::{ImageField, Reference, is_build};

use super::originals::Originals;
use super::plan::{Outcome, Plan};
use super::{Section, Settings};
use crate::common::image_changes::{self, Writable};

pub(super) struct Mutation(pub Arc<Settings>);

impl Rule for Mutation {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        if !(view.pod().is_some() || is_build(view.request.kind)) || stays_as_written(view) {
            return Ok(());
        }
        // One rule makes every policy's changes, so that none can undo or repeat another's.
        let joined = edits.join_next(view, self, |_| true)?;
        let mut plan = Plan::new(
            joined.iter().map(|(policy, rule)| Section { policy: &policy.name, settings: &rule.0 }),
        );
        let (changed, writable) = (image_changes::changed(view), Writable::of(view));
        let (mut draft, mut originals) = (edits.draft(), Originals::new(view, changed.len()));
        let mut authors = Vec::new();
        for field in changed.iter().filter(|field| writable.includes(field)) {
            let Outcome { image, failure, policies } = plan.outcome(view, field);
            authors.extend(policies.into_iter().flatten());
            match image {
                Some(image) => {
                    field.set(&mut draft, image.text(view.arena));
                    originals.record(field);
                }
                None if is_outdated(view, &plan, &originals, field) => originals.forget(field),
                None => {}
            }
            if let Some(failure) = failure {
                edits.findings.report(failure);
            }
        }
        plan.finish(&mut edits.findings)?;
        originals.write(&mut draft);
        let object = draft.finish(view.arena);
        authors.sort_unstable();
        authors.dedup();
        edits.replace_as_all(&authors, object);
        Ok(())
    }
}

/// A BuildConfig is to its Builds as a Deployment is to its pods: only its file is ever changed.
pub(super) fn stays_as_written(view: &View<'_>) -> bool {
    view.request.kind.name == "BuildConfig" && !view.is_manifest()
}

/// Whether an update has replaced the image that the field's recorded original led to.
fn is_outdated<'a>(
    view: &View<'a>,
    plan: &Plan<'a>,
    originals: &Originals<'a>,
    field: &ImageField<'a>,
) -> bool {
    let leads_elsewhere = || {
        let original = Reference::parse(originals.recorded(field)?).ok()?;
        let expected = plan.rewritten(view, field, &original).image.unwrap_or(original);
        let image = field.reference()?;
        Some((expected.name(), expected.effective_tag()) != (image.name(), image.effective_tag()))
    };
    matches!(view.pod(), Some((_, Event::Update))) && leads_elsewhere() == Some(true)
}
