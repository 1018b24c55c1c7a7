//! What the policies that cover a request, together, make of its images.

use std::sync::Arc;

use podgate_engine::{Answer, Finding, Findings, View};
use podgate_kubernetes::image::{ImageField, Reference};

use super::rewrite::rewrite;
use super::{ALLOW, DENY_TAGS, PIN, REWRITE, Section, VERIFY, finding};
use crate::common::image_changes::{is_never_pulled, is_placeholder};
use crate::common::registry::{LookUps, Miss};

pub(super) struct Plan<'a> {
    sections: Vec<Section<'a>>,
    look_ups: LookUps<'a>,
}

/// What becomes of one field.
#[derive(Default)]
pub(super) struct Outcome<'a> {
    /// The image to write, if it changes.
    pub image: Option<Reference<'a>>,
    pub failure: Option<Finding<'a>>,
    /// The policy that rewrote it, and the one that pinned it.
    pub policies: [Option<&'a str>; 2],
}

impl<'a> Plan<'a> {
    /// `sections` are those that cover the request.
    pub fn new(sections: impl Iterator<Item = Section<'a>>) -> Self {
        Self { sections: sections.collect(), look_ups: LookUps::default() }
    }

    /// Rewrites the field's image, then pins it. What is no valid reference is left for the checks.
    pub fn outcome(&mut self, view: &View<'a>, field: &ImageField<'a>) -> Outcome<'a> {
        // Istio's webhook may come after podgate's, which is then called again.
        let is_open = is_placeholder(field) && view.may_be_reinvoked();
        let Some(written) = field.reference().filter(|_| !is_open && !is_never_pulled(view, field))
        else {
            return Outcome::default();
        };
        let rewritten = self.rewritten(view, field, &written);
        let image = rewritten.image.as_ref().unwrap_or(&written);
        // A node has already pulled its own pod's image, whatever the tag means now.
        let is_wanted =
            rewritten.failure.is_none() && image.digest.is_none() && !view.is_mirror_from_node();
        let Some((section, rule)) = is_wanted.then(|| self.pinned_by(view, field, image)).flatten()
        else {
            return rewritten;
        };
        if self.refuses(view, field, image) {
            return rewritten;
        }
        match self.digest(view, field, image, rule) {
            Ok(digest) => Outcome {
                image: Some(image.pinned(view.arena.str(&digest))),
                failure: None,
                policies: [rewritten.policies[0], Some(section.policy)],
            },
            Err(miss) => {
                let done = if rule == PIN { "pinned" } else { "verified" };
                let failure = miss.finding(|cause| Finding {
                    policy: section.policy,
                    ..finding(view, rule, field, image, format_args!("cannot be {done}: {cause}"))
                });
                Outcome { failure, ..rewritten }
            }
        }
    }

    /// The first section that wants the image pinned, and the rule for which it does.
    fn pinned_by(
        &self,
        view: &View<'a>,
        field: &ImageField<'a>,
        image: &Reference<'a>,
    ) -> Option<(Section<'a>, &'static str)> {
        let mut sections = self.sections.iter().copied();
        let verifies = |section: &Section| {
            section.settings.verify.iter().any(|entry| entry.covers(image, &self.sections))
                && !section.is_waived(view, VERIFY, field)
        };
        let pins = |section: &Section| section.settings.pin && !section.is_waived(view, PIN, field);
        let verifying = sections.clone().find(verifies).map(|section| (section, VERIFY));
        verifying.or_else(|| Some((sections.find(pins)?, PIN)))
    }

    /// The outcome without pinning.
    pub fn rewritten(
        &self,
        view: &View<'a>,
        field: &ImageField<'a>,
        image: &Reference<'a>,
    ) -> Outcome<'a> {
        let sections =
            self.sections.iter().filter(|section| !section.is_waived(view, REWRITE, field));
        let tables = sections.clone().map(|section| &section.settings.rewrite);
        let blamed =
            || sections.clone().find(|it| it.settings.rewrite.moves(image)).map(|it| it.policy);
        match rewrite(view.arena, tables, image).transpose() {
            None => Outcome::default(),
            Some(Ok(moved)) => {
                Outcome { image: Some(moved), failure: None, policies: [blamed(), None] }
            }
            Some(Err(error)) => {
                let predicate = format_args!("cannot be rewritten: {error}");
                let failure = finding(view, REWRITE, field, field.image.text(), predicate);
                Outcome {
                    failure: Some(Finding { policy: blamed().unwrap_or_default(), ..failure }),
                    ..Outcome::default()
                }
            }
        }
    }

    /// Waits once for all of the look-ups, which run side by side.
    pub fn finish(self, findings: &mut Findings<'a>) -> Answer<()> {
        self.look_ups.finish(findings)
    }

    /// An image that will be denied anyway is no reason to contact anyone.
    fn refuses(&self, view: &View<'a>, field: &ImageField<'a>, image: &Reference<'a>) -> bool {
        self.sections.iter().any(|section| {
            !section.settings.allows(image) && !section.is_waived(view, ALLOW, field)
                || section.settings.denies_tag(image) && !section.is_waived(view, DENY_TAGS, field)
        })
    }

    fn digest(
        &mut self,
        view: &View<'a>,
        field: &ImageField<'a>,
        image: &Reference<'a>,
        rule: &str,
    ) -> Result<Arc<str>, Miss> {
        let names = |section: &Section| section.settings.names(image.registry());
        match rule == VERIFY || self.sections.iter().any(names) {
            true => self.look_ups.digest(view, field.image.path(), image),
            false => {
                Err(Miss::Refused("no `allow` entry or rewrite target names its registry".into()))
            }
        }
    }
}
