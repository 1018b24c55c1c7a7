//! What the policies that cover a request, together, make of its images.

use std::sync::Arc;

use foldhash::HashMap;
use podgate_kubernetes::image::{ImageField, Reference};

use super::rewrite::rewrite;
use super::{ALLOW, DENY_TAGS, PIN, REWRITE, Section, finding};
use crate::Finding;
use crate::context::Context;
use crate::facts::{Answer, Unanswered};

/// The different tags that one request may have looked up.
const MAX_LOOK_UPS: usize = 128;

pub(super) struct Plan<'a> {
    sections: Vec<&'a Section>,
    /// Answers by image, so that a repeated one is asked for once.
    digests: HashMap<String, Answer<Arc<str>>>,
}

/// What becomes of one field.
#[derive(Default)]
pub(super) struct Outcome<'a> {
    /// The image to write, if it changes.
    pub image: Option<Reference<'a>>,
    pub failure: Option<Finding<'a>>,
}

impl<'a> Plan<'a> {
    pub fn new(
        cx: &Context<'a>,
        sections: impl IntoIterator<Item = &'a Arc<Section>>,
    ) -> Answer<Self> {
        let mut covering = Vec::new();
        for section in sections {
            if section.policy.covers(cx)? {
                covering.push(&**section);
            }
        }
        Ok(Self { sections: covering, digests: HashMap::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.sections.is_empty()
    }

    /// Rewrites the field's image, then pins it. What is no valid reference is left for the checks.
    pub fn outcome(&mut self, cx: &Context<'a>, field: &ImageField<'a>) -> Outcome<'a> {
        let Some(written) = field.reference() else { return Outcome::default() };
        let rewritten = self.rewritten(cx, field, &written);
        let image = rewritten.image.as_ref().unwrap_or(&written);
        let pinning = self.sections.iter().copied().find(|section| section.settings.pin);
        let Some(section) = pinning.filter(|_| rewritten.failure.is_none()) else {
            return rewritten;
        };
        let is_waived = || cx.exception(PIN, field.container()).is_some();
        if image.digest.is_some() || is_waived() || self.refuses(cx, field, image) {
            return rewritten;
        }
        match self.digest(cx, image) {
            Ok(digest) => {
                Outcome { image: Some(image.pinned(cx.arena.str(&digest))), failure: None }
            }
            Err(Unanswered::Pending) => rewritten,
            Err(Unanswered::Failed(cause)) => {
                let failure =
                    finding(cx, PIN, field, image, format_args!("cannot be pinned: {cause}"));
                Outcome {
                    failure: Some(Finding { policy: &section.policy.name, ..failure }),
                    ..rewritten
                }
            }
        }
    }

    /// The outcome without pinning.
    pub fn rewritten(
        &self,
        cx: &Context<'a>,
        field: &ImageField<'a>,
        image: &Reference<'a>,
    ) -> Outcome<'a> {
        let tables = self.sections.iter().map(|section| &section.settings.rewrite);
        match rewrite(cx.arena, tables, image).transpose() {
            None => Outcome::default(),
            Some(_) if cx.exception(REWRITE, field.container()).is_some() => Outcome::default(),
            Some(Ok(image)) => Outcome { image: Some(image), failure: None },
            Some(Err(error)) => {
                let predicate = format_args!("cannot be rewritten: {error}");
                let failure = finding(cx, REWRITE, field, field.image.text(), predicate);
                let blamed = self.sections.iter().find(|s| s.settings.rewrite.moves(image));
                let policy = blamed.map_or("", |section| &section.policy.name);
                Outcome { image: None, failure: Some(Finding { policy, ..failure }) }
            }
        }
    }

    /// Waits once for all of the look-ups, which run side by side.
    pub fn answered(&self) -> Answer<()> {
        let waits = self.digests.values().any(|answer| *answer == Err(Unanswered::Pending));
        if waits { Err(Unanswered::Pending) } else { Ok(()) }
    }

    /// An image that will be denied anyway is no reason to contact anyone.
    fn refuses(&self, cx: &Context<'a>, field: &ImageField<'a>, image: &Reference<'a>) -> bool {
        let stands = |rule| cx.exception(rule, field.container()).is_none();
        self.sections.iter().any(|Section { settings, .. }| {
            !settings.allows(image) && stands(ALLOW)
                || settings.denies_tag(image) && stands(DENY_TAGS)
        })
    }

    fn digest(&mut self, cx: &Context<'a>, image: &Reference<'a>) -> Answer<Arc<str>> {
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
            true => cx.facts.digest(image),
            false => failed("no `allow` entry or rewrite target names its registry".into()),
        };
        self.digests.insert(key, answer.clone());
        answer
    }
}
