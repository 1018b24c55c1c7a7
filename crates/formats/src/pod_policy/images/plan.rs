//! What the policies that cover a request, together, make of its images.

use std::sync::Arc;

use foldhash::HashMap;
use podgate_engine::{Answer, Finding, Unanswered, View};
use podgate_kubernetes::image::{ImageField, Reference};

use super::rewrite::rewrite;
use super::{ALLOW, DENY_TAGS, PIN, REWRITE, Section, finding};
use crate::common::image_changes::{is_never_pulled, is_placeholder};

/// The different tags that one request may have looked up.
const MAX_LOOK_UPS: usize = 128;

pub(super) struct Plan<'a> {
    sections: Vec<Section<'a>>,
    /// Answers by image, so that a repeated one is asked for once.
    digests: HashMap<String, Answer<Arc<str>>>,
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
        Self { sections: sections.collect(), digests: HashMap::default() }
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
        let pins = |section: &Section| section.settings.pin && !section.is_waived(view, PIN, field);
        // A node has already pulled its own pod's image, whatever the tag means now.
        let is_wanted =
            rewritten.failure.is_none() && image.digest.is_none() && !view.is_mirror_from_node();
        let Some(section) =
            self.sections.iter().copied().find(|section| is_wanted && pins(section))
        else {
            return rewritten;
        };
        if self.refuses(view, field, image) {
            return rewritten;
        }
        match self.digest(view, image) {
            Ok(digest) => Outcome {
                image: Some(image.pinned(view.arena.str(&digest))),
                failure: None,
                policies: [rewritten.policies[0], Some(section.policy)],
            },
            Err(Unanswered::Pending) => rewritten,
            Err(Unanswered::Failed(cause)) => {
                let failure =
                    finding(view, PIN, field, image, format_args!("cannot be pinned: {cause}"));
                Outcome {
                    failure: Some(Finding { policy: section.policy, ..failure }),
                    ..rewritten
                }
            }
        }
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
    pub fn answered(&self) -> Answer<()> {
        let waits = self.digests.values().any(|answer| *answer == Err(Unanswered::Pending));
        if waits { Err(Unanswered::Pending) } else { Ok(()) }
    }

    /// An image that will be denied anyway is no reason to contact anyone.
    fn refuses(&self, view: &View<'a>, field: &ImageField<'a>, image: &Reference<'a>) -> bool {
        self.sections.iter().any(|section| {
            !section.settings.allows(image) && !section.is_waived(view, ALLOW, field)
                || section.settings.denies_tag(image) && !section.is_waived(view, DENY_TAGS, field)
        })
    }

    fn digest(&mut self, view: &View<'a>, image: &Reference<'a>) -> Answer<Arc<str>> {
        let failed = |cause: String| Err(Unanswered::Failed(cause));
        let key = image.to_string();
        if let Some(answer) = self.digests.get(&key) {
            return answer.clone();
        }
        if self.digests.len() == MAX_LOOK_UPS {
            return failed(format!("one request may pin at most {MAX_LOOK_UPS} different tags"));
        }
        let registry = image.registry();
        let answer = match self.sections.iter().any(|section| section.settings.names(registry)) {
            true => view.facts.digest(image),
            false => failed("no `allow` entry or rewrite target names its registry".into()),
        };
        self.digests.insert(key, answer.clone());
        answer
    }
}
