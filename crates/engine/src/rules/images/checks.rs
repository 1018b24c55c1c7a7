//! Judges the final images by one policy.

use std::sync::Arc;

use foldhash::HashSet;
use podgate_document::Path;
use podgate_kubernetes::image::{DOCKER_IMAGE, ImageField, Reference, is_build};
use podgate_kubernetes::words::quoted;

use super::mutation::stays_as_written;
use super::plan::{Outcome, Plan};
use super::prefix::Prefix;
use super::requested::{self, Writable};
use super::{ALLOW, DENY_TAGS, INVALID, PIN, REQUIRE_DIGEST, REWRITE, Section, finding};
use crate::context::Context;
use crate::facts::Answer;
use crate::rules::Rule;
use crate::{Action, Finding};

/// A message lists this many allowed prefixes.
const LISTED_PREFIXES: usize = 8;

pub(super) struct Checks {
    pub section: Arc<Section>,
    pub enforced: Arc<[Arc<Section>]>,
}

impl Rule for Checks {
    fn validate<'a>(&'a self, cx: &mut Context<'a>) -> Answer<()> {
        if cx.pod().is_none() && !is_build(cx.request.kind) {
            return Ok(());
        }
        let (mut plan, writable) = (self.unapplied_plan(cx)?, Writable::of(cx));
        // A milder policy's finding must not stand in for this one's.
        let is_failure = |finding: &&Finding| {
            matches!(finding.rule, PIN | REWRITE) && finding.action >= cx.action()
        };
        let failed: HashSet<Path> =
            cx.decision.findings.iter().filter(is_failure).map(|finding| finding.path).collect();
        for field in requested::changed(cx).iter().filter(|field| !field.names_stream()) {
            let written = match parse(field) {
                Ok(written) => written,
                Err(cause) => {
                    let predicate = format_args!("is not valid: {cause}");
                    cx.report(finding(cx, INVALID, field, field.image.text(), predicate));
                    continue;
                }
            };
            let mut is_explained = !failed.is_empty() && failed.contains(&field.image.path());
            let Outcome { image, failure } = match &mut plan {
                Some(plan) if writable.includes(field) => plan.outcome(cx, field),
                _ => Outcome::default(),
            };
            if let Some(failure) = failure.filter(|_| !is_explained) {
                cx.report(Finding { policy: "", ..failure });
                is_explained = true;
            }
            self.judge(cx, field, &image.unwrap_or(written), is_explained);
        }
        plan.map_or(Ok(()), |plan| plan.answered())
    }
}

impl Checks {
    /// The changes to imagine before judging, where the object does not get them: a policy that
    /// only reports says what enforcing it would deny.
    fn unapplied_plan<'a>(&'a self, cx: &Context<'a>) -> Answer<Option<Plan<'a>>> {
        let own = (self.section.policy.action != Action::Deny).then_some(&self.section);
        let is_needed = own.is_some() || stays_as_written(cx);
        is_needed.then(|| Plan::new(cx, self.enforced.iter().chain(own))).transpose()
    }

    /// `is_explained` tells that a finding already says why the image has no digest.
    fn judge<'a>(
        &self,
        cx: &mut Context<'a>,
        field: &ImageField<'a>,
        image: &Reference<'a>,
        mut is_explained: bool,
    ) {
        let settings = &self.section.settings;
        let mut report = |rule, predicate: std::fmt::Arguments<'_>, help| {
            cx.report(Finding { help: Some(help), ..finding(cx, rule, field, image, predicate) });
            cx.exception(rule, field.container()).is_none()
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
            return;
        }
        if settings.require_digest {
            report(REQUIRE_DIGEST, format_args!("has no digest"), "add `@sha256:...` to the image");
        } else if settings.pin {
            let help = "add `@sha256:...` to the image, or see why it was not mutated";
            report(PIN, format_args!("is not pinned to a digest"), help);
        }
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
