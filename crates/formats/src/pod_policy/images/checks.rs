//! Judges the final images by one policy.

use std::sync::Arc;

use podgate_engine::{Action, Answer, Finding, Findings, LOOK_UP_FAILED, Rule, View};
use podgate_kubernetes::image::{DOCKER_IMAGE, ImageField, Reference, is_build};
use podgate_kubernetes::words::quoted;

use super::mutation::stays_as_written;
use super::plan::{Outcome, Plan};
use super::prefix::Prefix;
use super::{
    ALLOW, DENY_TAGS, PIN, REQUIRE_DIGEST, REWRITE, Section, Settings, VERIFY, finding, verify,
};
use crate::common::image_changes::{self, INVALID, Writable, is_never_pulled};
use crate::common::registry::{LookUps, already_failed};

/// A message lists this many allowed prefixes.
const LISTED_PREFIXES: usize = 8;

pub(super) struct Checks(pub Arc<Settings>);

impl Rule for Checks {
    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        if view.pod().is_none() && !is_build(view.request.kind) {
            return Ok(());
        }
        let (mut plan, writable) = (self.unapplied_plan(view)?, Writable::of(view));
        let failed = already_failed(view, findings, &[PIN, REWRITE, VERIFY, LOOK_UP_FAILED]);
        let sections = if self.0.verify.is_empty() { Vec::new() } else { self.sections(view)? };
        let mut look_ups = LookUps::default();
        for field in image_changes::changed(view).iter().filter(|field| !field.names_stream()) {
            let written = match parse(field) {
                Ok(written) => written,
                Err(cause) => {
                    let predicate = format_args!("is not valid: {cause}");
                    findings.report(finding(view, INVALID, field, field.image.text(), predicate));
                    continue;
                }
            };
            let mut is_explained = !failed.is_empty() && failed.contains(&field.image.path());
            let Outcome { image, failure, .. } = match &mut plan {
                Some(plan) if writable.includes(field) => plan.outcome(view, field),
                _ => Outcome::default(),
            };
            if let Some(failure) = failure.filter(|_| !is_explained) {
                findings.report(Finding { policy: "", ..failure });
                is_explained = true;
            }
            let image = image.unwrap_or(written);
            // An image that is denied anyway is no reason to contact anyone.
            let is_denied = self.judge(view, findings, field, &image, is_explained);
            let entries = self.0.verify.iter().filter(|entry| entry.covers(&image, &sections));
            let entries: Vec<_> = entries.collect();
            if !entries.is_empty() && !is_denied {
                verify::judge(view, findings, &mut look_ups, field, &image, &entries);
            }
        }
        plan.map_or(Ok(()), |plan| plan.finish(findings))?;
        look_ups.finish(findings)
    }
}

impl Checks {
    /// The changes to imagine before judging, where the object does not get them: a policy that
    /// only reports says what enforcing it would deny.
    fn unapplied_plan<'a>(&'a self, view: &View<'a>) -> Answer<Option<Plan<'a>>> {
        if view.policy().action == Action::Deny && !stays_as_written(view) {
            return Ok(None);
        }
        Ok(Some(Plan::new(self.sections(view)?.into_iter())))
    }

    /// The sections that change the request's images, were this one enforced too.
    fn sections<'a>(&'a self, view: &View<'a>) -> Answer<Vec<Section<'a>>> {
        let mut covering = view.covering::<Self>()?;
        covering.retain(|(policy, _)| policy.action == Action::Deny);
        covering.extend((view.policy().action != Action::Deny).then_some((view.policy(), self)));
        let sections = covering
            .into_iter()
            .map(|(policy, rule)| Section { policy: &policy.name, settings: &rule.0 });
        Ok(sections.collect())
    }

    /// `is_explained` tells that a finding already says why the image has no digest. Returns
    /// whether a finding, which no exception waives, now stands against the image.
    fn judge<'a>(
        &self,
        view: &View<'a>,
        findings: &mut Findings<'a>,
        field: &ImageField<'a>,
        image: &Reference<'a>,
        mut is_explained: bool,
    ) -> bool {
        let settings = &self.0;
        let mut report = |rule, predicate: std::fmt::Arguments<'_>, help| {
            findings.report(Finding {
                help: Some(help),
                ..finding(view, rule, field, image, predicate)
            });
            view.exception(rule, field.container()).is_none()
        };
        if !settings.allows(image) {
            let allowed = summed_up(&settings.allow.prefixes);
            let predicate = format_args!("is not from an allowed registry or path ({allowed})");
            is_explained |= report(ALLOW, predicate, "use an image under one of `images.allow`");
        }
        if settings.denies_tag(image) {
            let tag = quoted(image.effective_tag().unwrap_or_default());
            let has = if image.tag.is_some() { "has" } else { "has no tag, and so means" };
            let predicate = format_args!("{has} the denied tag {tag}");
            is_explained |= report(DENY_TAGS, predicate, "name a fixed version");
        }
        if image.digest.is_some() || settings.pin && is_explained {
            return is_explained;
        }
        if settings.require_digest {
            let help = "add `@sha256:...` to the image";
            is_explained |= report(REQUIRE_DIGEST, format_args!("has no digest"), help);
        } else if settings.pin && !is_never_pulled(view, field) && !view.is_mirror_from_node() {
            let help = "add `@sha256:...` to the image, or see why it was not mutated";
            is_explained |= report(PIN, format_args!("is not pinned to a digest"), help);
        }
        is_explained
    }
}

fn parse<'a>(field: &ImageField<'a>) -> Result<Reference<'a>, String> {
    match field.target() {
        target if target.kind == DOCKER_IMAGE => {
            Reference::parse(target.name).map_err(|error| error.to_string())
        }
        target => Err(format!("unknown kind {}", quoted(target.kind))),
    }
}

fn summed_up(prefixes: &[Prefix]) -> String {
    let listed: Vec<_> = prefixes.iter().take(LISTED_PREFIXES).map(Prefix::as_str).collect();
    match prefixes.len() - listed.len() {
        0 => listed.join(", "),
        more => format!("{} and {more} more", listed.join(", ")),
    }
}
