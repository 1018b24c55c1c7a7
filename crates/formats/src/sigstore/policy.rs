//! Pins the images that one ClusterImagePolicy matches, and has an authority vouch for each.

use std::sync::Arc;

use podgate_engine::{
    Action, Answer, Edits, Finding, Findings, LOOK_UP_FAILED, Rule, Unanswered, View,
};
use podgate_kubernetes::image::{ImageField, Reference};

use super::authority::{Authority, Test, with_keys_of};
use super::spec::Spec;
use super::{POLICY, finding};
use crate::common::image_changes::{self, Writable, is_never_pulled, is_placeholder};
use crate::common::registry::{LookUps, Miss, already_failed};

pub(super) struct ImagePolicy(pub Arc<Spec>);

impl Rule for ImagePolicy {
    fn mutate<'a>(&'a self, view: &View<'a>, edits: &mut Edits<'a>) -> Answer<()> {
        let (mut draft, mut look_ups) = (edits.draft(), LookUps::default());
        let writable = Writable::of(view);
        for (field, image) in self.images(view) {
            let is_open = is_placeholder(&field) && view.may_be_reinvoked();
            if image.digest.is_some()
                || !writable.includes(&field)
                || is_open
                || is_never_pulled(view, &field)
                || view.is_mirror_from_node()
                || view.exception(POLICY, field.container()).is_some()
                || !self.needs_digest(&image)
            {
                continue;
            }
            match look_ups.digest(view, field.image.path(), &image) {
                Ok(digest) => {
                    field.set(&mut draft, image.pinned(view.arena.str(&digest)).text(view.arena))
                }
                Err(miss) => {
                    edits.findings.extend(miss.finding(|why| unpinned(view, &field, Some(why))))
                }
            }
        }
        look_ups.finish(&mut edits.findings)?;
        edits.apply(&draft);
        Ok(())
    }

    fn validate<'a>(&'a self, view: &View<'a>, findings: &mut Findings<'a>) -> Answer<()> {
        let failed = already_failed(view, findings, &[LOOK_UP_FAILED]);
        let mut look_ups = LookUps::default();
        for (field, image) in self.images(view) {
            // An exception must hold while the registry is down, so nothing is asked.
            if view.exception(POLICY, field.container()).is_some() {
                findings.report(failed_policy(view, &field, "is not verified"));
            } else if !failed.contains(&field.image.path()) {
                findings.extend(self.objection(view, &mut look_ups, &field, image));
            }
        }
        look_ups.finish(findings)
    }
}

impl ImagePolicy {
    /// The new images that the policy matches, or may match once they are pinned.
    fn images<'a>(&self, view: &View<'a>) -> Vec<(ImageField<'a>, Reference<'a>)> {
        let spec = &self.0;
        if view.pod().is_none() || !(spec.selects(view) || spec.selects_maker(view)) {
            return Vec::new();
        }
        let all =
            image_changes::changed(view).into_iter().filter_map(|it| Some((it, it.reference()?)));
        all.filter(|(_, image)| spec.images.matches(image) || spec.images.depends_on_digest(image))
            .collect()
    }

    /// Static authorities say the same of every digest.
    fn needs_digest(&self, image: &Reference<'_>) -> bool {
        let mut tests = self.0.authorities.iter().map(|authority| &authority.test);
        self.0.images.depends_on_digest(image)
            || !self.has_pass() && tests.any(|test| !matches!(test, Test::Fail(_)))
    }

    fn has_pass(&self) -> bool {
        self.0.authorities.iter().any(|authority| matches!(authority.test, Test::Pass))
    }

    fn objection<'a>(
        &'a self,
        view: &View<'a>,
        look_ups: &mut LookUps<'a>,
        field: &ImageField<'a>,
        mut image: Reference<'a>,
    ) -> Option<Finding<'a>> {
        if image.digest.is_none() && self.needs_digest(&image) {
            // Where nothing may be changed, the tag is taken for what it stands for now.
            if view.policy().action == Action::Deny && !view.is_mirror_from_node() {
                return Some(unpinned(view, field, None));
            }
            match look_ups.digest(view, field.image.path(), &image) {
                Ok(digest) => image = image.pinned(view.arena.str(&digest)),
                Err(miss) => return miss.finding(|why| unpinned(view, field, Some(why))),
            }
            if !self.0.images.matches(&image) {
                return None;
            }
        }
        if self.has_pass() {
            return None;
        }
        let (mut misses, was_pending) = (Vec::new(), look_ups.is_pending);
        for authority in &self.0.authorities {
            let Err(miss) = vouches(authority, view, look_ups, field, &image) else {
                // What the authorities before it will say no longer matters.
                look_ups.is_pending = was_pending;
                return None;
            };
            misses.push(miss);
        }
        let miss = Miss::of_all(misses);
        look_ups.is_pending |= matches!(miss, Miss::Pending);
        miss.finding(|why| failed_policy(view, field, why))
    }
}

/// Why not is in policy-controller's words.
fn vouches<'a>(
    authority: &'a Authority,
    view: &View<'a>,
    look_ups: &mut LookUps<'a>,
    field: &ImageField<'a>,
    image: &Reference<'a>,
) -> Result<(), Miss> {
    let requirement = match &authority.test {
        Test::Pass => return Ok(()),
        Test::Fail(why) => {
            return Err(Miss::Refused(format!("disallowed by static policy: {why}")));
        }
        Test::Signed(requirement) => requirement.clone(),
        Test::SignedBySecret(wanted, name) => match with_keys_of(view, wanted, name) {
            Ok(requirement) => requirement,
            Err(Unanswered::Pending) => return Err(Miss::Pending),
            Err(Unanswered::Failed(cause)) => return Err(Miss::Failed(cause)),
        },
    };
    look_ups.further_secrets = &authority.pull_secrets;
    let verified = look_ups.verify(view, field.image.path(), image, &requirement);
    look_ups.further_secrets = &[];
    verified.map(drop).map_err(|miss| {
        let what = if requirement.needs_signature() { "signature" } else { "attestation" };
        let how = if requirement.keys.is_empty() { "keyless" } else { "key" };
        let name = &authority.name;
        miss.map(|why| {
            format!("{what} {how} validation failed for authority {name} for {image}: {why}")
        })
    })
}

fn failed_policy<'a>(view: &View<'a>, field: &ImageField<'a>, why: &str) -> Finding<'a> {
    let summary = format_args!("failed policy: {}", view.policy().name);
    finding(view, POLICY, field, summary, format_args!("{} {why}", field.image.text()))
}

fn unpinned<'a>(view: &View<'a>, field: &ImageField<'a>, cause: Option<&str>) -> Finding<'a> {
    let summary = format_args!("invalid value: {} must be an image digest", field.image.text());
    finding(
        view,
        POLICY,
        field,
        summary,
        format_args!("({})", cause.unwrap_or("it was not pinned")),
    )
}
